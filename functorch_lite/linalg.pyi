# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from functorch_lite._ops.linalg.determinants import Slogdet
from functorch_lite._ops.linalg.eigen import Eig
from functorch_lite._ops.linalg.least_squares import Lstsq
from functorch_lite._ops.linalg.lu import PLU, LUFactor, LUFactorEx
from functorch_lite._ops.linalg.polar import Polar
from functorch_lite._ops.linalg.qr import QR
from functorch_lite._ops.linalg.singular_values import SVD
from functorch_lite._ops.linalg.solves import InvEx, SolveEx
from functorch_lite._ops.linalg.triangular import CholeskyEx
from functorch_lite._rules.roles import TensorLike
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
    "matrix_function",
    "matrix_log",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_sqrt",
    "multi_dot",
    "norm",
    "pinv",
    "polar",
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
    """The lower triangular `L` with `L @ L.mH == input`, or `L.mH` if `upper`.

    It reads one triangle. Its gradient is Hermitian, as the input is taken to be.
    """

def cholesky_ex(
    input: TensorLike, *, upper: builtins.bool = False, check_errors: builtins.bool = False
) -> CholeskyEx:
    """`cholesky`, with `info`: 0, or the order of the first minor that is not positive definite.

    Differences from PyTorch:
        A factor that fails is NaN, not a partial result.
    """

def cond(input: TensorLike, p: builtins.float | str | None = None) -> Tensor:
    """The condition number in the matrix norm `p`, by default 2. It is inf if singular."""

def cross(input: TensorLike, other: TensorLike, *, dim: builtins.int = -1) -> Tensor:
    """The cross products of the 3-vectors along `dim`. The other dimensions broadcast."""

def det(A: TensorLike) -> Tensor:
    """The determinant.

    Differences from PyTorch:
        Derivatives of every order are exact at singular matrices.
    """

def diagonal(
    A: TensorLike, *, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1
) -> Tensor:
    """The diagonals of a batch of matrices."""

def eig(input: TensorLike) -> Eig:
    """The complex eigenvalues of a square matrix, in no set order, and unit eigenvectors.

    Differences from PyTorch:
        Repeated eigenvalues spoil a gradient only if the loss may depend on their vectors.
    """

def eigh(input: TensorLike, UPLO: str = "L") -> Eig:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns.

    Its gradient is Hermitian, as the input is taken to be. The sign of each vector is arbitrary.
    The vectors of a repeated eigenvalue have no derivative, so a loss that uses them gets NaN.

    Args:
        input: Symmetric or Hermitian matrices [..., n, n].
        UPLO: The triangle to read: "L" for the lower one, or "U" for the upper.

    Differences from PyTorch:
        Repeated eigenvalues spoil a gradient only if the loss may depend on their vectors.

    Examples:
        >>> a = fl.tensor([[2.0, 1.0], [1.0, 2.0]])
        >>> w, V = fl.linalg.eigh(a)
        >>> w.round().tolist(), fl.allclose((V * w) @ V.mT, a)
        ([1.0, 3.0], True)
    """

def eigvals(input: TensorLike) -> Tensor:
    """The complex eigenvalues of a square matrix, in no set order.

    Differences from PyTorch:
        The gradient of a defective eigenvalue is NaN.
    """

def eigvalsh(input: TensorLike, UPLO: str = "L") -> Tensor:
    """The eigenvalues of a Hermitian matrix, in ascending order."""

def inv(A: TensorLike) -> Tensor:
    """The inverse. To multiply by it, `solve` is faster and more exact."""

def inv_ex(A: TensorLike, *, check_errors: builtins.bool = False) -> InvEx:
    """`inv`, with `info`: 0, or the position of the first zero pivot, counted from 1.

    Differences from PyTorch:
        The result for a singular matrix is NaN throughout.
    """

def lstsq(
    input: TensorLike,
    b: TensorLike,
    rcond: TensorLike | builtins.float | None = None,
    *,
    driver: str | None = None,
) -> Lstsq:
    """The shortest `X` that minimises `norm(input @ X - b)`.

    Singular values below `rcond` times the largest count as zero, unless `driver` is "gels", which
    takes the matrix to have full rank. `driver` also chooses which other fields are filled: `rank`
    unless it is "gels"; `residuals`, for a tall matrix, unless it is "gelsy" (the default);
    `singular_values` for "gelsd" and "gelss".

    Differences from PyTorch:
        "gelsy" uses the SVD; `residuals` is not emptied when the rank is deficient.
    """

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
    """The matrix product, `input @ other`. Batch dimensions broadcast.

    It has full float32 precision on every platform, unless `jax.default_matmul_precision` says
    otherwise.

    Args:
        input: Matrices [..., n, k], or a vector [k].
        other: Matrices [..., k, m], or a vector [k], of the same dtype.

    Examples:
        >>> fl.matmul(fl.tensor([[1.0, 2.0], [3.0, 4.0]]), fl.tensor([1.0, 1.0])).tolist()
        [3.0, 7.0]
        >>> tuple((fl.ones(5, 2, 3) @ fl.ones(3, 4)).shape)
        (5, 2, 4)
    """

def matrix_exp(input: TensorLike) -> Tensor:
    """The exponential of a square matrix: the sum of `A ** k / k!`.

    Differences from PyTorch:
        Half precision is computed in float32, where PyTorch may give NaN.
    """

def matrix_function(A: TensorLike, fn: Callable[[TensorLike], TensorLike]) -> Tensor:
    """`V @ diag(fn(w)) @ V.mH`, for a Hermitian matrix with eigenvalues `w` and eigenvectors `V`.

    Unlike that formula, it has the right derivatives where eigenvalues repeat or nearly do. Its
    gradient is Hermitian. It can also be differentiated for what `fn` closes over.

    Args:
        A: Symmetric or Hermitian matrices [..., n, n].
        fn: An elementwise function of a real tensor, which may give a complex one. It is compiled,
            so it cannot read values.

    Examples:
        >>> corner = lambda A: fl.linalg.matrix_function(A, lambda w: w**3)[0, 1]
        >>> fl.grad(corner)(fl.eye(2)).tolist()
        [[0.0, 1.5], [1.5, 0.0]]
    """

def matrix_log(A: TensorLike) -> Tensor:
    """The Hermitian logarithm of a positive definite matrix, which `matrix_exp` undoes.

    Its derivatives hold where eigenvalues repeat, and its gradient is Hermitian.

    Args:
        A: Symmetric or Hermitian matrices [..., n, n].

    Examples:
        >>> fl.grad(lambda A: fl.linalg.matrix_log(A)[0, 1])(fl.eye(2)).tolist()
        [[0.0, 0.5], [0.5, 0.0]]
    """

def matrix_norm(
    input: TensorLike,
    ord: builtins.float | str = "fro",
    dim: builtins.int | Sequence[builtins.int] | None = ...,
    keepdim: builtins.bool = False,
    *,
    dtype: np.dtype[Any] | None = None,
) -> Tensor:
    """A norm of the matrices in the two dimensions `dim`.

    `ord` is "fro", "nuc" (the sum of singular values), 2 (the largest of them), 1 (the largest
    column sum) or inf (the largest row sum). A negative order takes the smallest instead.
    """

def matrix_power(input: TensorLike, n: builtins.int) -> Tensor:
    """The product of `n` copies of a square matrix, or of `-n` copies of its inverse."""

def matrix_rank(
    input: TensorLike,
    tol: TensorLike | builtins.float | None = None,
    hermitian: builtins.bool = False,
    *,
    atol: TensorLike | builtins.float | None = None,
    rtol: TensorLike | builtins.float | None = None,
) -> Tensor:
    """How many singular values exceed both `atol` and `rtol` times the largest.

    Unless `atol` is positive, `rtol` defaults to `max(m, n)` roundings. `tol` means `atol` alone.
    """

def matrix_sqrt(A: TensorLike) -> Tensor:
    """The positive semidefinite square root of a positive semidefinite matrix.

    Its derivatives hold where eigenvalues repeat, and its gradient is Hermitian. An eigenvalue that
    is negative only by rounding counts as zero, where the slope is infinite.

    Args:
        A: Symmetric or Hermitian matrices [..., n, n].

    Examples:
        >>> fl.linalg.matrix_sqrt(fl.tensor([[5.0, 4.0], [4.0, 5.0]])).round().tolist()
        [[2.0, 1.0], [1.0, 2.0]]
    """

def multi_dot(tensors: Sequence[TensorLike]) -> Tensor:
    """The product of a chain of matrices, in the cheapest order. Either end may be a vector."""

def norm(
    input: TensorLike,
    ord: builtins.float | str | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: np.dtype[Any] | None = None,
) -> Tensor:
    """`vector_norm` over one dimension, or `matrix_norm` over two.

    With neither `ord` nor `dim`, it is the 2-norm of all elements.

    Args:
        input: A floating or complex tensor.
        ord: The order of the norm. The default is 2 for vectors, and "fro" for matrices.
        dim: One dimension for a vector norm, or two for a matrix norm. By default, all of them.
        keepdim: Whether each reduced dimension stays, with size 1.
        dtype: A wider dtype to compute in.

    Examples:
        >>> x = fl.tensor([[3.0, -4.0], [6.0, 8.0]])
        >>> fl.linalg.norm(x, dim=1).tolist()
        [5.0, 10.0]
        >>> fl.linalg.norm(x, 1).item()  # the largest sum of a column's sizes
        12.0
    """

def pinv(
    input: TensorLike,
    rcond: TensorLike | builtins.float | None = None,
    hermitian: builtins.bool = False,
    *,
    atol: TensorLike | builtins.float | None = None,
    rtol: TensorLike | builtins.float | None = None,
) -> Tensor:
    """The pseudo-inverse. The tolerances are those of `matrix_rank`, and `rcond` means `rtol`."""

def polar(A: TensorLike) -> Polar:
    """`A = U @ H`, where `U` has orthonormal columns and `H` is positive semidefinite.

    `U` is the nearest such matrix to `A`. If `A` is wide, it has orthonormal rows instead. The
    derivatives hold where singular values repeat, as long as `A` has full rank.

    Args:
        A: Matrices [..., m, n]. `U` has the same shape, and `H` is [..., n, n].

    Examples:
        >>> U, H = fl.linalg.polar(fl.tensor([[0.0, -3.0], [2.0, 0.0]]))
        >>> U.round().int().tolist(), H.round().int().tolist()
        ([[0, -1], [1, 0]], [[2, 0], [0, 3]])
    """

def qr(A: TensorLike, mode: str = "reduced") -> QR:
    """`A = Q @ R`, with orthonormal columns in `Q` and an upper triangular `R`.

    Mode "complete" makes `Q` square, and "r" leaves it empty. The derivative exists where the
    first `min(m, n)` columns of `A` are independent.

    Differences from PyTorch:
        Every mode is differentiable, save through two or more extra columns of a complete Q.
    """

def slogdet(A: TensorLike) -> Slogdet:
    """The sign of the determinant and the logarithm of its size; 0 and -inf if singular."""

def solve(A: TensorLike, B: TensorLike, *, left: builtins.bool = True) -> Tensor:
    """Solve `A X = B`, or `X A = B` if not `left`.

    A singular matrix raises `LinAlgError` wherever values are known, and gives NaN under `jit`.

    Args:
        A: Square matrices [..., n, n].
        B: Vectors, if it has one dimension or the shape `A.shape[:-1]`, and otherwise matrices
            [..., n, k], whose batch dimensions broadcast with those of `A`.
        left: Whether `A` stands to the left of `X`.

    Examples:
        >>> A = fl.tensor([[2.0, 1.0], [0.0, 4.0]])
        >>> fl.linalg.solve(A, fl.tensor([4.0, 8.0])).tolist()
        [1.0, 2.0]
    """

def solve_ex(
    A: TensorLike, B: TensorLike, *, left: builtins.bool = True, check_errors: builtins.bool = False
) -> SolveEx:
    """`solve`, with `info`: 0, or the position of the first zero pivot, counted from 1.

    Differences from PyTorch:
        The result for a singular matrix is NaN throughout.
    """

def solve_triangular(
    input: TensorLike,
    B: TensorLike,
    *,
    upper: builtins.bool,
    left: builtins.bool = True,
    unitriangular: builtins.bool = False,
) -> Tensor:
    """Solve `A X = B`, or `X A = B` if not `left`, reading only one triangle of `A`.

    A zero on the diagonal gives inf or NaN, as a division would.
    """

def svd(A: TensorLike, full_matrices: builtins.bool = True, *, driver: str | None = None) -> SVD:
    """`A = U @ diag(S) @ Vh`, with `S` descending. The signs of the vectors are arbitrary.

    The vectors of a repeated singular value have no derivative, so a loss that uses them gets NaN.

    Args:
        A: Matrices [..., m, n].
        full_matrices: Whether `U` and `Vh` are square. Otherwise each has `min(m, n)` vectors.
        driver: Must be None, since XLA chooses the algorithm.

    Differences from PyTorch:
        A gradient through vectors that are not unique is NaN, and one through the single extra
        vector of `full_matrices` is exact; PyTorch ignores the extra vectors.

    Examples:
        >>> A = fl.tensor([[0.0, 2.0], [3.0, 0.0], [0.0, 0.0]])
        >>> U, S, Vh = fl.linalg.svd(A, full_matrices=False)
        >>> tuple(U.shape), S.round().tolist(), fl.allclose((U * S) @ Vh, A, atol=1e-6)
        ((3, 2), [3.0, 2.0], True)
    """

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
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: np.dtype[Any] | None = None,
) -> Tensor:
    """`sum(abs(input) ** ord) ** (1 / ord)` over `dim`, or over all elements.

    `ord=0` counts the nonzero elements, and `inf` and `-inf` give the largest and smallest size.
    """
