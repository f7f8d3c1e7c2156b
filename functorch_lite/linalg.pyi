# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Sequence

from functorch_lite._ops.linalg.determinants import Slogdet
from functorch_lite._ops.linalg.eigen import Eig
from functorch_lite._ops.linalg.least_squares import Lstsq
from functorch_lite._ops.linalg.lu import PLU, LUFactor, LUFactorEx
from functorch_lite._ops.linalg.qr import QR
from functorch_lite._ops.linalg.singular_values import SVD
from functorch_lite._ops.linalg.solves import InvEx, SolveEx
from functorch_lite._ops.linalg.triangular import CholeskyEx
from functorch_lite._rules import Dims, DType, Scalar
from functorch_lite._rules.arguments import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor
from functorch_lite.errors import LinAlgError

__all__ = [
    "LinAlgError",
    "cholesky",
    "cholesky_ex",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "inv_ex",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_factor_ex",
    "lu_solve",
    "matmul",
    "matrix_exp",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "multi_dot",
    "norm",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_ex",
    "solve_triangular",
    "svd",
    "svdvals",
    "tensorinv",
    "tensorsolve",
    "vander",
    "vecdot",
    "vector_norm",
]

def cholesky(input: TensorLike, *, upper: builtins.bool = False) -> Tensor:
    """The lower triangular `L` with `L @ L.mH == input`, or `L.mH` if `upper`."""

def cholesky_ex(
    input: TensorLike, *, upper: builtins.bool = False, check_errors: builtins.bool = False
) -> CholeskyEx:
    """`cholesky`, with `info`: 0, or the order of the first minor that is not positive definite."""

def cond(input: TensorLike, p: builtins.float | str | None = None) -> Tensor:
    """The condition number in the matrix norm `p`, by default 2. It is inf if singular."""

def cross(input: TensorLike, other: TensorLike, *, dim: builtins.int = -1) -> Tensor:
    """The cross products of the 3-vectors along `dim`. The other dimensions broadcast."""

def det(A: TensorLike) -> Tensor:
    """The determinant."""

def diagonal(
    A: TensorLike, *, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1
) -> Tensor:
    """The diagonals of a batch of matrices."""

def eig(input: TensorLike) -> Eig:
    """The complex eigenvalues of a square matrix, in no set order, and unit eigenvectors."""

def eigh(input: TensorLike, UPLO: str = "L") -> Eig:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns."""

def eigvals(input: TensorLike) -> Tensor:
    """The complex eigenvalues of a square matrix, in no set order."""

def eigvalsh(input: TensorLike, UPLO: str = "L") -> Tensor:
    """The eigenvalues of a Hermitian matrix, in ascending order."""

def inv(A: TensorLike) -> Tensor:
    """The inverse. To multiply by it, `solve` is faster and more exact."""

def inv_ex(A: TensorLike, *, check_errors: builtins.bool = False) -> InvEx:
    """`inv`, with `info`: 0, or the position of the first zero pivot, counted from 1."""

def lstsq(
    input: TensorLike, b: TensorLike, rcond: Scalar | None = None, *, driver: str | None = None
) -> Lstsq:
    """The shortest `X` that minimises `norm(input @ X - b)`."""

def lu(A: TensorLike, *, pivot: builtins.bool = True) -> PLU:
    """`A = P @ L @ U`: a permutation, a unit lower triangle and an upper triangle."""

def lu_factor(A: TensorLike, *, pivot: builtins.bool = True) -> LUFactor:
    """`L` and `U` packed in one matrix, and the row swaps, counted from 1, for `lu_solve`."""

def lu_factor_ex(
    A: TensorLike, *, pivot: builtins.bool = True, check_errors: builtins.bool = False
) -> LUFactorEx:
    """`lu_factor`, with `info`: 0, or the position of the first zero pivot, counted from 1."""

def lu_solve(
    LU: TensorLike,
    pivots: TensorLike,
    B: TensorLike,
    *,
    left: builtins.bool = True,
    adjoint: builtins.bool = False,
) -> Tensor:
    """Solve `A X = B`, or `X A = B` if not `left`, from `lu_factor(A)`. `adjoint` uses `A.mH`."""

def matmul(input: TensorLike, other: TensorLike) -> Tensor:
    """The matrix product. Either operand may be a vector, and batch dimensions broadcast."""

def matrix_exp(input: TensorLike) -> Tensor:
    """The exponential of a square matrix: the sum of `A ** k / k!`."""

def matrix_norm(
    input: TensorLike,
    ord: builtins.float | str = "fro",
    dim: Dims = ...,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """A norm of the matrices in the two dimensions `dim`."""

def matrix_power(input: TensorLike, n: builtins.int) -> Tensor:
    """The product of `n` copies of a square matrix, or of `-n` copies of its inverse."""

def matrix_rank(
    input: TensorLike,
    tol: Scalar | None = None,
    hermitian: builtins.bool = False,
    *,
    atol: Scalar | None = None,
    rtol: Scalar | None = None,
) -> Tensor:
    """How many singular values exceed both `atol` and `rtol` times the largest."""

def multi_dot(tensors: Sequence[TensorLike]) -> Tensor:
    """The product of a chain of matrices, in the cheapest order. Either end may be a vector."""

def norm(
    input: TensorLike,
    ord: builtins.float | str | None = None,
    dim: Dims = None,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """`vector_norm` over one dimension, or `matrix_norm` over two."""

def pinv(
    input: TensorLike,
    rcond: Scalar | None = None,
    hermitian: builtins.bool = False,
    *,
    atol: Scalar | None = None,
    rtol: Scalar | None = None,
) -> Tensor:
    """The pseudo-inverse. The tolerances are those of `matrix_rank`, and `rcond` means `rtol`."""

def qr(A: TensorLike, mode: str = "reduced") -> QR:
    """`A = Q @ R`, with orthonormal columns in `Q` and an upper triangular `R`."""

def slogdet(A: TensorLike) -> Slogdet:
    """The sign of the determinant and the logarithm of its size; 0 and -inf if singular."""

def solve(A: TensorLike, B: TensorLike, *, left: builtins.bool = True) -> Tensor:
    """Solve `A X = B`, or `X A = B` if not `left`."""

def solve_ex(
    A: TensorLike, B: TensorLike, *, left: builtins.bool = True, check_errors: builtins.bool = False
) -> SolveEx:
    """`solve`, with `info`: 0, or the position of the first zero pivot, counted from 1."""

def solve_triangular(
    input: TensorLike,
    B: TensorLike,
    *,
    upper: builtins.bool,
    left: builtins.bool = True,
    unitriangular: builtins.bool = False,
) -> Tensor:
    """Solve `A X = B`, or `X A = B` if not `left`, reading only one triangle of `A`."""

def svd(A: TensorLike, full_matrices: builtins.bool = True, *, driver: str | None = None) -> SVD:
    """`A = U @ diag(S) @ Vh`, with `S` descending. The signs of the vectors are arbitrary."""

def svdvals(A: TensorLike, *, driver: str | None = None) -> Tensor:
    """The singular values, in descending order."""

def tensorinv(input: TensorLike, ind: builtins.int = 2) -> Tensor:
    """The inverse under `tensordot(inverse, input, ind)`."""

def tensorsolve(
    input: TensorLike, other: TensorLike, dims: Sequence[builtins.int] | None = None
) -> Tensor:
    """Solve `tensordot(input, X, X.ndim) == other`, after moving `dims` of `input` to its end."""

def vander(x: TensorLike, *, N: builtins.int | None = None) -> Tensor:
    """The powers 0 to `N - 1` of `x`, along a new last dimension. By default it is square."""

def vecdot(x: TensorLike, y: TensorLike, *, dim: builtins.int = -1) -> Tensor:
    """The dot products of the vectors along `dim`, with `x` conjugated."""

def vector_norm(
    input: TensorLike,
    ord: builtins.float = 2,
    dim: Dims = None,
    keepdim: builtins.bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """`sum(abs(input) ** ord) ** (1 / ord)` over `dim`, or over all elements."""
