# Written by tools/generate.py from the op declarations. Do not edit.
import builtins

from functorch_lite._rules.arguments import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

__all__ = ["linear", "relu", "sigmoid"]

def linear(input: TensorLike, weight: TensorLike, bias: TensorLike | None = None) -> Tensor:
    """`input @ weight.T + bias`."""

def relu(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`max(input, 0)`. Its slope at 0 is 0."""

def sigmoid(input: TensorLike) -> Tensor:
    """The logistic function, `1 / (1 + exp(-input))`."""
