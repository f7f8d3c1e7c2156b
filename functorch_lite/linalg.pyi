# Written by tools/generate.py from the op declarations. Do not edit.
import builtins

from functorch_lite._ops.linalg.singular_values import SVD
from functorch_lite._rules import Dims, DType
from functorch_lite._rules.arguments import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

__all__ = ["diagonal", "matrix_norm", "norm", "svd", "svdvals", "vector_norm"]

def diagonal(
    A: TensorLike, *, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1
) -> Tensor:
    """The diagonals of a batch of matrices."""

def matrix_norm(
    input: TensorLike,
    ord: builtins.float | str = "fro",
    dim: Dims = ...,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """A norm of the matrices in the two dimensions `dim`."""

def norm(
    input: TensorLike,
    ord: builtins.float | str | None = None,
    dim: Dims = None,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """`vector_norm` over one dimension, or `matrix_norm` over two."""

def svd(A: TensorLike, full_matrices: builtins.bool = True, *, driver: str | None = None) -> SVD:
    """`A = U @ diag(S) @ Vh`, with `S` descending. The signs of the vectors are arbitrary."""

def svdvals(A: TensorLike, *, driver: str | None = None) -> Tensor:
    """The singular values, in descending order."""

def vector_norm(
    input: TensorLike,
    ord: builtins.float = 2,
    dim: Dims = None,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """`sum(abs(input) ** ord) ** (1 / ord)` over `dim`, or over all elements."""
