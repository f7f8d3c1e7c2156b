"""Races functorch_lite against hand-written JAX and PyTorch: `python -m benchmarks --help`."""
