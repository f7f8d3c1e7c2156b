"""Formulations of attention: the plain one, and those for a CPU and for cuDNN."""
