"""Tensor and Var, and the ways data and randomness get into them."""
