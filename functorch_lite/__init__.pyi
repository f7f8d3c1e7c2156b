# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Sequence
from typing import Any

from functorch_lite import dtypes, errors, fft, func, linalg, nn, shapes, special
from functorch_lite._rules import Dims, DType, Scalar
from functorch_lite._rules.arguments import TensorLike
from functorch_lite._rules.custom import define_op
from functorch_lite._rules.no_grad import enable_grad, is_grad_enabled, no_grad
from functorch_lite._tensor.random_scope import manual_seed, rng
from functorch_lite._tensor.tensor import Tensor, Var, is_tensor
from functorch_lite._tensor.tensor import Tensor as Tensor
from functorch_lite.dtypes import can_cast, promote_types, result_type
from functorch_lite.dtypes._types import (
    bfloat16,
    bool,
    cdouble,
    cfloat,
    complex64,
    complex128,
    double,
    float,
    float16,
    float32,
    float64,
    half,
    int,
    int8,
    int16,
    int32,
    int64,
    long,
    short,
    uint8,
    uint16,
    uint32,
    uint64,
)
from functorch_lite.errors import *
from functorch_lite.shapes import Shape

Size = Shape
__all__ = [
    "ArgumentError",
    "DTypeError",
    "DimError",
    "DomainError",
    "Error",
    "LinAlgError",
    "MutationError",
    "OutOfRangeError",
    "RandomnessError",
    "Shape",
    "ShapeError",
    "Size",
    "Tensor",
    "TransformError",
    "Var",
    "add",
    "bfloat16",
    "bool",
    "can_cast",
    "cat",
    "cdouble",
    "cfloat",
    "clone",
    "complex128",
    "complex64",
    "concat",
    "concatenate",
    "define_op",
    "detach",
    "div",
    "divide",
    "double",
    "dtypes",
    "enable_grad",
    "eq",
    "errors",
    "exp",
    "fft",
    "float",
    "float16",
    "float32",
    "float64",
    "func",
    "ge",
    "gt",
    "half",
    "int",
    "int16",
    "int32",
    "int64",
    "int8",
    "is_grad_enabled",
    "is_tensor",
    "le",
    "linalg",
    "log",
    "long",
    "lt",
    "manual_seed",
    "matmul",
    "mean",
    "mul",
    "multiply",
    "narrow",
    "ne",
    "neg",
    "negative",
    "nn",
    "no_grad",
    "not_equal",
    "ones",
    "ones_like",
    "permute",
    "promote_types",
    "reciprocal",
    "reshape",
    "result_type",
    "rng",
    "scale",
    "shapes",
    "short",
    "special",
    "sqrt",
    "squeeze",
    "stack",
    "sub",
    "subtract",
    "sum",
    "tanh",
    "tensor",
    "transpose",
    "true_divide",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "unsqueeze",
    "where",
    "zeros",
    "zeros_like",
]

def add(input: TensorLike, other: TensorLike, *, alpha: Scalar = 1) -> Tensor:
    """`input + alpha * other`."""

def cat(tensors: Sequence[TensorLike], dim: builtins.int = 0) -> Tensor:
    """Join tensors along an existing dimension."""

def clone(input: TensorLike) -> Tensor:
    """The same values. Gradients flow through it."""

def concat(tensors: Sequence[TensorLike], dim: builtins.int = 0) -> Tensor:
    """Join tensors along an existing dimension."""

def concatenate(tensors: Sequence[TensorLike], dim: builtins.int = 0) -> Tensor:
    """Join tensors along an existing dimension."""

def detach(input: TensorLike) -> Tensor:
    """The same values, as a constant to every transform and at every order."""

def div(input: TensorLike, other: TensorLike) -> Tensor:
    """`input / other`."""

def divide(input: TensorLike, other: TensorLike) -> Tensor:
    """`input / other`."""

def eq(input: TensorLike, other: TensorLike) -> Tensor:
    """`input == other`."""

def exp(input: TensorLike) -> Tensor:
    """The exponential."""

def ge(input: TensorLike, other: TensorLike) -> Tensor:
    """`input >= other`."""

def gt(input: TensorLike, other: TensorLike) -> Tensor:
    """`input > other`."""

def le(input: TensorLike, other: TensorLike) -> Tensor:
    """`input <= other`."""

def log(input: TensorLike) -> Tensor:
    """The natural logarithm."""

def lt(input: TensorLike, other: TensorLike) -> Tensor:
    """`input < other`."""

def matmul(input: TensorLike, other: TensorLike) -> Tensor:
    """The matrix product. Either operand may be a vector, and batch dimensions broadcast."""

def mean(
    input: TensorLike,
    dim: Dims = None,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """The mean over `dim`, or over all elements."""

def mul(input: TensorLike, other: TensorLike) -> Tensor:
    """`input * other`."""

def multiply(input: TensorLike, other: TensorLike) -> Tensor:
    """`input * other`."""

def narrow(
    input: TensorLike, dim: builtins.int, start: builtins.int, length: builtins.int
) -> Tensor:
    """`length` consecutive entries along `dim`, from `start`."""

def ne(input: TensorLike, other: TensorLike) -> Tensor:
    """`input != other`."""

def neg(input: TensorLike) -> Tensor:
    """`-input`."""

def negative(input: TensorLike) -> Tensor:
    """`-input`."""

def not_equal(input: TensorLike, other: TensorLike) -> Tensor:
    """`input != other`."""

def ones(
    *size: Any, dtype: DType | None = None, device: Any = None, requires_grad: builtins.bool = False
) -> Tensor:
    """A tensor of ones."""

def ones_like(
    input: TensorLike,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Ones in the shape of `input`, and by default in its dtype."""

def permute(input: TensorLike, *dims: Any) -> Tensor:
    """Reorder the dimensions."""

def reciprocal(input: TensorLike) -> Tensor:
    """`1 / input`."""

def reshape(input: TensorLike, *shape: Any) -> Tensor:
    """The same elements in another shape. One size may be -1."""

def scale(input: TensorLike, other: TensorLike) -> Tensor:
    """`input * other`, except that a zero in either factor wins over inf and NaN."""

def sqrt(input: TensorLike) -> Tensor:
    """The square root."""

def squeeze(input: TensorLike, dim: builtins.int | Sequence[builtins.int] | None = None) -> Tensor:
    """Drop the dimensions of size 1, or those among `dim`."""

def stack(tensors: Sequence[TensorLike], dim: builtins.int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension."""

def sub(input: TensorLike, other: TensorLike, *, alpha: Scalar = 1) -> Tensor:
    """`input - alpha * other`."""

def subtract(input: TensorLike, other: TensorLike, *, alpha: Scalar = 1) -> Tensor:
    """`input - alpha * other`."""

def sum(
    input: TensorLike,
    dim: Dims = None,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """The sum over `dim`, or over all elements."""

def tanh(input: TensorLike) -> Tensor:
    """The hyperbolic tangent."""

def tensor(
    data: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A copy of `data`: a number, nested lists, or an array of NumPy, pandas, JAX or PyTorch."""

def transpose(input: TensorLike, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """Swap two dimensions."""

def true_divide(input: TensorLike, other: TensorLike) -> Tensor:
    """`input / other`."""

def unsqueeze(input: TensorLike, dim: builtins.int) -> Tensor:
    """Insert a dimension of size 1 at `dim`."""

def where(condition: TensorLike, input: TensorLike, other: TensorLike) -> Tensor:
    """`input` where `condition` holds, and `other` elsewhere."""

def zeros(
    *size: Any, dtype: DType | None = None, device: Any = None, requires_grad: builtins.bool = False
) -> Tensor:
    """A tensor of zeros."""

def zeros_like(
    input: TensorLike,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Zeros in the shape of `input`, and by default in its dtype."""
