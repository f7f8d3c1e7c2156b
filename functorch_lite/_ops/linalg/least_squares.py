"""Rank, the pseudo-inverse and least squares: which count small singular values as zero."""

from __future__ import annotations

from typing import NamedTuple

import jax.numpy as jnp

from functorch_lite._ops.linalg.common import (
    adjoint,
    check_choice,
    check_matrix,
    check_square,
    constant,
    mirror_lower,
    require_each,
    require_finite,
    spoil_unless,
    times,
)
from functorch_lite._ops.linalg.eigen import eigvalsh
from functorch_lite._ops.linalg.qr import qr
from functorch_lite._ops.linalg.singular_values import svd_arrays, svdvals
from functorch_lite._ops.linalg.systems import is_vector_case
from functorch_lite._ops.linalg.triangular import solve_triangular
from functorch_lite._rules import (
    DEGENERATE,
    INEXACT,
    Array,
    Scalar,
    Tensor,
    composite,
    define_op,
    wrap,
)
from functorch_lite.dtypes._types import int64, real_type, stored
from functorch_lite.errors import ArgumentError, DTypeError, ShapeError
from functorch_lite.shapes import infer_expand


class Lstsq(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


def _tolerances(a: Tensor, atol: Scalar, rtol: Scalar) -> tuple[Array, Array]:
    """The absolute and the relative tolerance, for each matrix in the batch."""

    def read(value: Scalar) -> Array:
        array = constant(value) if isinstance(value, Tensor) else jnp.asarray(value)
        if jnp.iscomplexobj(array):
            raise DTypeError(f"a tolerance must be real, not {array.dtype}.")
        shape = infer_expand(array.shape, a.shape[:-2])
        return jnp.broadcast_to(array.astype(real_type(a.dtype)), shape)

    absolute = read(0 if atol is None else atol)
    if rtol is None:
        rounding = read(max(a.shape[-2:])) * jnp.finfo(a.dtype).eps
        return absolute, jnp.where(absolute > 0, 0, rounding)
    return absolute, read(rtol)


def _significant(s: Array, atol: Array, rtol: Array) -> Array:
    return ~(s <= jnp.maximum(atol, rtol * s.max(-1, initial=0))[..., None])  # NaN is kept


def _count(kept: Array) -> Array:
    return kept.sum(-1, stored(int64))


@composite(promote="index", accepts=INEXACT, places="linalg")
def matrix_rank(
    input: Tensor,
    tol: Scalar | None = None,
    hermitian: bool = False,
    *,
    atol: Scalar | None = None,
    rtol: Scalar | None = None,
) -> Tensor:
    """How many singular values exceed both `atol` and `rtol` times the largest.

    Unless `atol` is positive, `rtol` defaults to `max(m, n)` roundings. `tol` means `atol` alone.
    """
    check_matrix(input)
    if tol is not None:
        if atol is not None or rtol is not None:
            raise ArgumentError("tol cannot be given with atol or rtol.", "use atol for tol.")
        atol, rtol = tol, 0
    s = eigvalsh(input).abs() if hermitian else svdvals(input)
    return wrap(_count(_significant(constant(s), *_tolerances(input, atol, rtol))))


@define_op(keeps_rule=DEGENERATE)
def _pinv(a: Array, atol: Array, rtol: Array, *, hermitian: bool) -> tuple[Array, Array]:
    u, s, vh = svd_arrays(mirror_lower(a) if hermitian else a)
    kept = _significant(s, atol, rtol)
    return times(adjoint(vh) * jnp.where(kept, 1 / s, 0)[..., None, :], adjoint(u)), _count(kept)


# While the rank stays the same, dP = -P dA P + P P^H dA^H (I - A P) + (I - P A) dA^H P^H P.
# No singular vector appears, so repeated singular values do no harm at any order.
@_pinv.defvjp
def _pinv_vjp(
    g: tuple[Tensor, None],
    out: tuple[Tensor, Tensor],
    a: Tensor,
    *tolerances: Tensor,
    hermitian: bool,
) -> tuple[Tensor, None, None]:
    is_wide = a.shape[-2] < a.shape[-1]  # then work on transposes, to keep the squares small
    a, p, g_p = (a.mT, out[0].mT, g[0].mT) if is_wide else (a, out[0], g[0])
    ph, gh = p.mH, g_p.mT
    left = gh @ (p @ ph)
    right = p @ gh
    grad = left - a @ (p @ left) + ph @ (right - right @ (p @ a) - gh.mH @ ph)
    return grad.mH if is_wide else grad.conj(), None, None


@composite(promote="same", accepts=INEXACT, places="linalg")
def pinv(
    input: Tensor,
    rcond: Scalar | None = None,
    hermitian: bool = False,
    *,
    atol: Scalar | None = None,
    rtol: Scalar | None = None,
) -> Tensor:
    """The pseudo-inverse. The tolerances are those of `matrix_rank`, and `rcond` means `rtol`."""
    (check_square if hermitian else check_matrix)(input)
    if rcond is not None and (atol is not None or rtol is not None):
        raise ArgumentError("rcond cannot be given with atol or rtol.", "use rtol for rcond.")
    require_finite(input)
    tolerances = _tolerances(input, atol, rtol if rcond is None else rcond)
    return _pinv(input, *map(wrap, tolerances), hermitian=hermitian)[0]


@composite(promote="same", accepts=INEXACT)
def pinverse(input: Tensor, rcond: Scalar = 1e-15) -> Tensor:
    """`linalg.pinv`, with a default tolerance that keeps nearly every singular value."""
    return pinv(input, rcond)


def _solve_at_full_rank(a: Tensor, b: Tensor) -> Tensor:
    """Least squares by QR, which is exact however unevenly the columns are scaled."""
    is_wide = a.shape[-2] < a.shape[-1]
    q, r = qr(a.mH if is_wide else a)
    ok = (constant(r).diagonal(0, -2, -1) != 0).all(-1)
    require_each(ok, "does not have full rank.", hint='use driver="gelsd", which takes any rank.')
    if is_wide:
        return spoil_unless(ok, q @ solve_triangular(r.mH, b, upper=False))
    return spoil_unless(ok, solve_triangular(r, q.mH @ b, upper=True))


@composite(
    promote="same",
    accepts=INEXACT,
    places="linalg",
    differs='"gelsy" uses the SVD; `residuals` is not emptied when the rank is deficient',
)
def lstsq(
    input: Tensor, b: Tensor, rcond: Scalar | None = None, *, driver: str | None = None
) -> Lstsq:
    """The shortest `X` that minimises `norm(input @ X - b)`.

    Singular values below `rcond` times the largest count as zero, unless `driver` is "gels", which
    takes the matrix to have full rank. `driver` also chooses which other fields are filled: `rank`
    unless it is "gels"; `residuals`, for a tall matrix, unless it is "gelsy" (the default);
    `singular_values` for "gelsd" and "gelss".
    """
    check_matrix(input)
    check_choice("driver", driver, (None, "gels", "gelsy", "gelsd", "gelss"))
    is_vector = is_vector_case(input, b)
    columns = b.unsqueeze(-1) if is_vector else b
    if columns.ndim != input.ndim or columns.shape[-2] != input.shape[-2]:
        raise ShapeError(f"cannot solve A X = B for A of shape {input.shape} and B of {b.shape}.")
    require_finite(input)
    if driver == "gels":
        x, rank = _solve_at_full_rank(input, columns), wrap(jnp.zeros(0, stored(int64)))
    else:
        inverse, rank = _pinv(input, *map(wrap, _tolerances(input, None, rcond)), hermitian=False)
        x = inverse @ columns
        rank = rank.expand(x.shape[:-2])
    residuals = singular_values = wrap(jnp.zeros(0, real_type(input.dtype)))
    if driver not in (None, "gelsy") and input.shape[-2] > input.shape[-1]:
        error = input @ x - columns
        residuals = (error * error.conj()).real.sum(-2)
    if driver in ("gelsd", "gelss"):
        singular_values = svdvals(input).expand(*x.shape[:-2], -1)
    return Lstsq(x.squeeze(-1) if is_vector else x, residuals, rank, singular_values)
