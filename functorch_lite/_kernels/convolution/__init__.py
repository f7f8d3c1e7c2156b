"""Formulations of convolution and its two gradients."""
