# Written by tools/generate.py from the op declarations. Do not edit.
import builtins

from functorch_lite._rules import Dims, DType
from functorch_lite._rules.arguments import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

__all__ = ["erf", "expit", "expm1", "log1p", "log_softmax", "logsumexp", "softmax"]

def erf(input: TensorLike) -> Tensor:
    """The error function."""

def expit(input: TensorLike) -> Tensor:
    """The logistic function, `1 / (1 + exp(-input))`."""

def expm1(input: TensorLike) -> Tensor:
    """`exp(input) - 1`, accurate near 0."""

def log1p(input: TensorLike) -> Tensor:
    """`log(1 + input)`, accurate near 0."""

def log_softmax(input: TensorLike, dim: builtins.int, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow. `dtype` converts the input first."""

def logsumexp(input: TensorLike, dim: Dims, keepdim: builtins.bool = False) -> Tensor:
    """`log(exp(input).sum(dim))`, without overflow. A row of -inf has a zero gradient."""

def softmax(input: TensorLike, dim: builtins.int, dtype: DType | None = None) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`. `dtype` converts the input first."""
