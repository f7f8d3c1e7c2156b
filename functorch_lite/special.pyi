# Written by tools/generate.py from the op declarations. Do not edit.

from functorch_lite._rules.arguments import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

__all__ = ["erf", "expit", "expm1", "log1p"]

def erf(input: TensorLike) -> Tensor:
    """The error function."""

def expit(input: TensorLike) -> Tensor:
    """The logistic function, `1 / (1 + exp(-input))`."""

def expm1(input: TensorLike) -> Tensor:
    """`exp(input) - 1`, accurate near 0."""

def log1p(input: TensorLike) -> Tensor:
    """`log(1 + input)`, accurate near 0."""
