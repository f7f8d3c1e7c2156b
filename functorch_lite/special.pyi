# Written by tools/generate.py from the op declarations. Do not edit.

from functorch_lite._tensor.tensor import Tensor as Tensor

__all__ = []
