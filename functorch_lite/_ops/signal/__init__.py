"""Fourier transforms, and calculus on sampled values."""
