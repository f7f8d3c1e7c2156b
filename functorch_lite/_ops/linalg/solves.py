"""Square systems and inverses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.linalg.common import (
    check_choice,
    check_matrix,
    check_square,
    constant,
    identity_like,
    identity_unless,
    spoil_unless,
)
from functorch_lite._ops.linalg.lu import first_zero_pivot, require_regular
from functorch_lite._ops.linalg.norms import MATRIX_ORDERS, matrix_norm
from functorch_lite._ops.linalg.singular_values import svdvals
from functorch_lite._ops.linalg.systems import (
    batch_rule,
    check_system,
    is_vector_case,
    solve_broadcast,
)
from functorch_lite._rules import INEXACT, Array, Raw, Tensor, composite, define_op, wrap
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes._dims import normalize_dims, show

_SINGULAR_IS_NAN = "the result for a singular matrix is NaN throughout"


class SolveEx(NamedTuple):
    result: Tensor
    info: Tensor


class InvEx(NamedTuple):
    inverse: Tensor
    info: Tensor


def substitute_lu(packed: Array, order: Array, b: Array, transposed: bool = False) -> Array:
    """Solve `A X = B`, or `A.mT X = B`, where `A[order] = L U`."""

    def triangle(b: Array, lower: bool) -> Array:
        return lax.linalg.triangular_solve(
            packed, b, left_side=True, lower=lower, unit_diagonal=lower, transpose_a=transposed
        )

    if transposed:
        x = triangle(triangle(b, False), True)
        return jnp.take_along_axis(x, order.argsort(-1)[..., None], -2)
    return triangle(triangle(jnp.take_along_axis(b, order[..., None], -2), True), False)


# The forward function reads only the factors, and the rule gives their whole derivative to `a`. So
# one factorisation serves every order.
@define_op(linear="b")
def _solve(a: Array, packed: Array, order: Raw, b: Array, *, transposed: bool) -> Array:
    return substitute_lu(packed, order, b, transposed)  # type: ignore[arg-type]


@_solve.defjax
def _solve_for_jax(a: Array, packed: Array, order: Raw, b: Array, *, transposed: bool) -> Array:
    return jnp.linalg.solve(a.mT if transposed else a, b)


@_solve.defvjp
def _solve_vjp(
    g: Tensor, out: Tensor, a: Tensor, packed: Tensor, order: Tensor, b: Tensor, *, transposed: bool
) -> tuple[Tensor, None, None, Tensor]:
    grad_b = _solve(a, packed, order, g, transposed=not transposed)
    return -out @ grad_b.mT if transposed else -grad_b @ out.mT, None, None, grad_b


_solve.defbatch(batch_rule(_solve))


@composite(promote="same", accepts=INEXACT, places="linalg", differs=_SINGULAR_IS_NAN)
def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> SolveEx:
    """`solve`, with `info`: 0, or the position of the first zero pivot, counted from 1."""
    is_vector = is_vector_case(A, B)
    if is_vector and not left:
        reason = f"with left=False, B must be a matrix, but its shape {B.shape} is a vector's."
        raise ShapeError(reason, "use B.unsqueeze(-2).")
    b = B.unsqueeze(-1) if is_vector else B
    check_system(A, b, left)
    packed, _, order = lax.linalg.lu(constant(A))
    info = first_zero_pivot(packed)
    if check_errors:
        require_regular(info, "linalg.lstsq and linalg.pinv accept a singular matrix.")
    packed = identity_unless(info == 0, packed)

    def by_columns(b: Tensor) -> Tensor:
        return _solve(A, wrap(packed), wrap(order), b, transposed=not left)

    x = solve_broadcast(by_columns, A, b) if left else solve_broadcast(by_columns, A, b.mT).mT
    x = spoil_unless(info == 0, x)
    return SolveEx(x.squeeze(-1) if is_vector else x, wrap(info))


@composite(promote="same", accepts=INEXACT, places="linalg")
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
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
    return solve_ex(A, B, left=left, check_errors=True).result


@composite(promote="same", accepts=INEXACT, places="linalg", differs=_SINGULAR_IS_NAN)
def inv_ex(A: Tensor, *, check_errors: bool = False) -> InvEx:
    """`inv`, with `info`: 0, or the position of the first zero pivot, counted from 1."""
    check_square(A)
    return InvEx(*solve_ex(A, identity_like(A), check_errors=check_errors))


@composite(promote="same", accepts=INEXACT, places="linalg", aliases="fl.inverse Tensor.inverse")
def inv(A: Tensor) -> Tensor:
    """The inverse. To multiply by it, `solve` is faster and more exact."""
    return inv_ex(A, check_errors=True).inverse


@composite(promote="same", accepts=INEXACT, places="linalg")
def tensorinv(input: Tensor, ind: int = 2) -> Tensor:
    """The inverse under `tensordot(inverse, input, ind)`."""
    if ind <= 0:
        raise ArgumentError(f"ind must be positive, not {ind}.")
    rows, columns = input.shape[:ind], input.shape[ind:]
    size = math.prod(rows)
    if size != math.prod(columns):
        raise ShapeError(f"{show(rows)} and {show(columns)} must hold equally many elements.")
    return inv(input.reshape(size, size)).reshape(*columns, *rows)


@composite(promote="same", accepts=INEXACT, places="linalg")
def tensorsolve(input: Tensor, other: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    """Solve `tensordot(input, X, X.ndim) == other`, after moving `dims` of `input` to its end."""
    if dims:
        moved = normalize_dims(dims, input.ndim)
        input = input.permute([d for d in range(input.ndim) if d not in moved] + list(moved))
    shape, size = input.shape[other.ndim :], other.numel()
    if math.prod(shape) != size or input.numel() != size * size:
        raise ShapeError(f"{input.shape} is not a square system for a right side of {other.shape}.")
    return solve(input.reshape(size, size), other.reshape(size)).reshape(shape)


@composite(promote="real", accepts=INEXACT, places="linalg")
def cond(input: Tensor, p: float | str | None = None) -> Tensor:
    """The condition number in the matrix norm `p`, by default 2. It is inf if singular."""
    check_matrix(input)
    check_choice("p", p, (None, *MATRIX_ORDERS))
    if 0 in input.shape[-2:]:
        return input.abs().sum((-2, -1))
    if p in (None, 2, -2):
        s = svdvals(input)
        return s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    assert p is not None
    inverse, info = inv_ex(input)
    singular = info != 0
    inverse = inverse.masked_fill(singular[..., None, None], 0)
    return (matrix_norm(input, p) * matrix_norm(inverse, p)).masked_fill(singular, math.inf)
