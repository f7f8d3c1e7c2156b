"""The LU decomposition with partial pivoting."""

from __future__ import annotations

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.linalg.common import (
    check_matrix,
    constant,
    identity_like,
    require_each,
    spoil_unless,
)
from functorch_lite._ops.linalg.systems import check_system, solve_broadcast
from functorch_lite._ops.linalg.triangular import solve_triangular
from functorch_lite._ops.shaping.joining import cat
from functorch_lite._rules import (
    INEXACT,
    NO_JAX_RULE,
    Array,
    Index,
    Tensor,
    composite,
    define_op,
    require,
    wrap,
)
from functorch_lite.errors import ArgumentError, OutOfRangeError, ShapeError


class LUFactor(NamedTuple):
    LU: Tensor
    pivots: Tensor


class LUFactorEx(NamedTuple):
    LU: Tensor
    pivots: Tensor
    info: Tensor


class PLU(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor


def first_zero_pivot(packed: Array) -> Array:
    """The position of the first zero on the diagonal of U, counted from 1; or 0."""
    regular = jnp.cumprod(packed.diagonal(0, -2, -1) != 0, -1).sum(-1)
    return jnp.where(regular == min(packed.shape[-2:]), 0, regular + 1).astype(jnp.int32)


def require_regular(info: Array, hint: str | None = None) -> None:
    problem = "is singular: diagonal element {} of its LU factor is zero."
    require_each(info == 0, problem, info, hint=hint)


def _triangles(packed: Tensor) -> tuple[Tensor, Tensor]:
    k = min(packed.shape[-2:])
    lower = packed[..., :k]
    return lower.tril(-1) + identity_like(lower), packed[..., :k, :].triu()


def _take_rows(x: Tensor, order: Array) -> Tensor:
    return x.take_along_dim(wrap(order[..., None]), -2)


@define_op(hidden=1, keeps_rule=NO_JAX_RULE)
def _lu(a: Array) -> tuple[Array, Array, Array]:
    packed, pivots, order = lax.linalg.lu(a)
    return packed, pivots + 1, order


# For square A[order] = L U, let F = L^-1 dA[order] U^-1. Then dL = L tril(F, -1), and
# dU = L^-1 dA[order] - tril(F, -1) U. The rest of a wide U is L^-1 A, and of a tall L is A U^-1.
@_lu.defvjp
def _lu_vjp(g: tuple[Tensor, ...], out: tuple[Tensor, ...], a: Tensor) -> Tensor:
    packed, _, order = out
    (m, n), k = a.shape[-2:], min(a.shape[-2:])
    lower, upper = _triangles(packed[..., :k, :k])
    g_lower = g_upper = g[0][..., :k, :k]
    if n > m:
        rest = solve_triangular(lower.mT, g[0][..., k:], upper=True)
        g_lower = g_lower - rest @ packed[..., k:].mT
    elif m > n:
        rest = solve_triangular(upper.mT, g[0][..., k:, :], upper=False, left=False)
        g_upper = g_upper - packed[..., k:, :].mT @ rest
    g_upper = g_upper.triu()
    g_f = (lower.mT @ g_lower.tril(-1) - g_upper @ upper.mT).tril(-1)
    # The last column of g_f is zero, so the last pivot is not needed, and may be zero itself.
    regular = upper.masked_fill(wrap(jnp.arange(k)[:, None] == k - 1), 1)
    inner = g_upper + solve_triangular(regular.mT, g_f, upper=False, left=False)
    grad = solve_triangular(lower.mT, inner, upper=True)
    if m != n:
        grad = cat([grad, rest], -1 if n > m else -2)
    return _take_rows(grad, order.array.argsort(-1))


@composite(promote="same", accepts=INEXACT, places="linalg")
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> LUFactorEx:
    """`lu_factor`, with `info`: 0, or the position of the first zero pivot, counted from 1."""
    check_matrix(A)
    if not pivot:
        raise ArgumentError("LU without pivoting is not supported.", "leave out pivot=False.")
    packed, pivots = _lu(A)
    info = first_zero_pivot(constant(packed))
    if check_errors:
        require_regular(info, "linalg.lu and linalg.lu_factor_ex accept a singular matrix.")
        packed = spoil_unless(info == 0, packed)
    return LUFactorEx(packed, pivots, wrap(info))


@composite(promote="same", accepts=INEXACT, places="linalg")
def lu_factor(A: Tensor, *, pivot: bool = True) -> LUFactor:
    """`L` and `U` packed in one matrix, and the row swaps, counted from 1, for `lu_solve`."""
    return LUFactor(*lu_factor_ex(A, pivot=pivot, check_errors=True)[:2])


def _row_order(packed: Tensor, pivots: Tensor) -> tuple[Array, Tensor]:
    """The permutation that the swaps add up to, and a mask of the matrices whose swaps are bad."""
    rows, expected = packed.shape[-2], (*packed.shape[:-2], min(packed.shape[-2:]))
    if pivots.shape != expected:
        raise ShapeError(
            f"a factor of shape {packed.shape} needs pivots of shape {list(expected)}, "
            f"not {pivots.shape}."
        )
    ok = (pivots.array >= 1) & (pivots.array <= rows)
    require(ok, OutOfRangeError, f"pivots must be from 1 to {rows}, but one is {{}}.", pivots)
    swaps = jnp.where(ok, pivots.array - 1, 0).astype(jnp.int32)
    return lax.linalg.lu_pivots_to_permutation(swaps, rows), wrap(~ok.all(-1)[..., None, None])


@composite(promote="same", places="fl")
def lu_unpack(
    LU_data: Tensor, LU_pivots: Index, unpack_data: bool = True, unpack_pivots: bool = True
) -> PLU:
    """`P`, `L` and `U` from the result of `linalg.lu_factor`. An unwanted part is empty."""
    check_matrix(LU_data)
    permutation = lower = upper = wrap(jnp.zeros(0, LU_data.dtype))
    if unpack_data:
        lower, upper = _triangles(LU_data)
    if unpack_pivots:
        order, bad = _row_order(LU_data, LU_pivots)
        ones = order[..., None, :] == jnp.arange(LU_data.shape[-2])[:, None]
        permutation = wrap(jnp.where(bad.array, jnp.nan, ones).astype(LU_data.dtype))
    return PLU(permutation, lower, upper)


@composite(promote="same", accepts=INEXACT, places="linalg")
def lu(A: Tensor, *, pivot: bool = True) -> PLU:
    """`A = P @ L @ U`: a permutation, a unit lower triangle and an upper triangle."""
    return lu_unpack(*lu_factor_ex(A, pivot=pivot)[:2])


@composite(promote="same", accepts=INEXACT, places="linalg")
def lu_solve(
    LU: Tensor, pivots: Index, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    """Solve `A X = B`, or `X A = B` if not `left`, from `lu_factor(A)`. `adjoint` uses `A.mH`."""
    check_system(LU, B, left)
    if not left:
        return lu_solve(LU, pivots, B.mH, adjoint=not adjoint).mH
    order, bad = _row_order(LU, pivots)

    def solve(b: Tensor) -> Tensor:
        if adjoint:
            y = solve_triangular(LU.mH, b, upper=False)
            y = solve_triangular(LU.mH, y, upper=True, unitriangular=True)
            return _take_rows(y, order.argsort(-1))
        y = solve_triangular(LU, _take_rows(b, order), upper=False, unitriangular=True)
        return solve_triangular(LU, y, upper=True)

    return solve_broadcast(solve, LU, B).masked_fill(bad, jnp.nan)
