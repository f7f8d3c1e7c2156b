"""Tuned formulations of ops, as plain functions on JAX arrays."""
