# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Sequence
from typing import Any

from functorch_lite._rules import Dims, DType, Scalar
from functorch_lite._rules.arguments import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

class Methods:
    def __neg__(self, /) -> Tensor:
        """`-input`."""
    def add(self, /, other: TensorLike, *, alpha: Scalar = 1) -> Tensor:
        """`input + alpha * other`."""
    def clone(self, /) -> Tensor:
        """The same values. Gradients flow through it."""
    def detach(self, /) -> Tensor:
        """The same values, as a constant to every transform and at every order."""
    def div(self, /, other: TensorLike) -> Tensor:
        """`input / other`."""
    def divide(self, /, other: TensorLike) -> Tensor:
        """`input / other`."""
    def eq(self, /, other: TensorLike) -> Tensor:
        """`input == other`."""
    def exp(self, /) -> Tensor:
        """The exponential."""
    def expand(self, /, *size: Any) -> Tensor:
        """Broadcast to `size`, in which -1 keeps a dimension as it is."""
    def ge(self, /, other: TensorLike) -> Tensor:
        """`input >= other`."""
    def gt(self, /, other: TensorLike) -> Tensor:
        """`input > other`."""
    def le(self, /, other: TensorLike) -> Tensor:
        """`input <= other`."""
    def log(self, /) -> Tensor:
        """The natural logarithm."""
    def lt(self, /, other: TensorLike) -> Tensor:
        """`input < other`."""
    def matmul(self, /, other: TensorLike) -> Tensor:
        """The matrix product. Either operand may be a vector, and batch dimensions broadcast."""
    def mean(
        self, /, dim: Dims = None, keepdim: builtins.bool = False, *, dtype: DType | None = None
    ) -> Tensor:
        """The mean over `dim`, or over all elements."""
    def mul(self, /, other: TensorLike) -> Tensor:
        """`input * other`."""
    def multiply(self, /, other: TensorLike) -> Tensor:
        """`input * other`."""
    def narrow(self, /, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
        """`length` consecutive entries along `dim`, from `start`."""
    def ne(self, /, other: TensorLike) -> Tensor:
        """`input != other`."""
    def neg(self, /) -> Tensor:
        """`-input`."""
    def negative(self, /) -> Tensor:
        """`-input`."""
    def not_equal(self, /, other: TensorLike) -> Tensor:
        """`input != other`."""
    def permute(self, /, *dims: Any) -> Tensor:
        """Reorder the dimensions."""
    def reciprocal(self, /) -> Tensor:
        """`1 / input`."""
    def reshape(self, /, *shape: Any) -> Tensor:
        """The same elements in another shape. One size may be -1."""
    def sqrt(self, /) -> Tensor:
        """The square root."""
    def squeeze(self, /, dim: builtins.int | Sequence[builtins.int] | None = None) -> Tensor:
        """Drop the dimensions of size 1, or those among `dim`."""
    def sub(self, /, other: TensorLike, *, alpha: Scalar = 1) -> Tensor:
        """`input - alpha * other`."""
    def subtract(self, /, other: TensorLike, *, alpha: Scalar = 1) -> Tensor:
        """`input - alpha * other`."""
    def sum(
        self, /, dim: Dims = None, keepdim: builtins.bool = False, *, dtype: DType | None = None
    ) -> Tensor:
        """The sum over `dim`, or over all elements."""
    def tanh(self, /) -> Tensor:
        """The hyperbolic tangent."""
    def to(self, /, dtype: Any) -> Tensor:
        """The tensor in another dtype."""
    def transpose(self, /, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions."""
    def true_divide(self, /, other: TensorLike) -> Tensor:
        """`input / other`."""
    def unsqueeze(self, /, dim: builtins.int) -> Tensor:
        """Insert a dimension of size 1 at `dim`."""
    @property
    def mT(self, /) -> Tensor:
        """The last two dimensions swapped."""
