"""The polar decomposition. Its derivatives divide by sums of singular values, and never by gaps."""

from __future__ import annotations

from typing import NamedTuple

import jax.numpy as jnp

from functorch_lite._ops.linalg.common import (
    adjoint,
    check_matrix,
    hermitian_part,
    require_finite,
    times,
)
from functorch_lite._ops.linalg.singular_values import svd
from functorch_lite._ops.linalg.solves import solve_ex
from functorch_lite._rules import DEGENERATE, INEXACT, Array, Tensor, composite, define_op


class Polar(NamedTuple):
    U: Tensor
    H: Tensor


@define_op(linear="c", keeps_rule=DEGENERATE)
def _rotation(h: Array, c: Array, s: Array, vh: Array) -> Array:
    """The X with `h X + X h = c - c^H`, where `h = vh^H diag(s) vh`."""
    turned = times(vh, c, adjoint(vh))
    skew, sums = turned - adjoint(turned), s[..., None] + s[..., None, :]
    return times(adjoint(vh), jnp.where(skew == 0, 0, skew / sums), vh)


# The op is its own adjoint in `c`, and `dh` moves X as `dc = -(dh X + X dh) / 2` would.
@_rotation.defvjp
def _rotation_vjp(
    g: Tensor, out: Tensor, h: Tensor, c: Tensor, s: Tensor, vh: Tensor
) -> tuple[Tensor, Tensor, None, None]:
    y = _rotation(h, g.conj(), s, vh)
    return hermitian_part(y @ out).conj(), y.conj(), None, None


@define_op(keeps_rule=DEGENERATE)
def _unitary_factor(a: Array, u: Array, s: Array, vh: Array) -> Array:
    """U for a tall or square matrix, given its thin singular value decomposition."""
    return times(u, vh)


# X = U^H dU solves H X + X H = U^H dA - dA^H U, and dU = U X + (I - U U^H) dA H^-1.
@_unitary_factor.defvjp
def _unitary_factor_vjp(
    g: Tensor, out: Tensor, a: Tensor, u: Tensor, s: Tensor, vh: Tensor
) -> tuple[Tensor, None, None, None]:
    g, h = g.conj(), hermitian_part(out.mH @ a)
    inside = out.mH @ g
    grad = out @ _rotation(h, inside, s, vh)
    if a.shape[-2] > a.shape[-1]:
        grad = grad + solve_ex(h, g - out @ inside, left=False).result
    return grad.conj(), None, None, None


@composite(promote="same", accepts=INEXACT, places="linalg")
def polar(A: Tensor) -> Polar:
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
    check_matrix(A)
    require_finite(A)
    is_wide = A.shape[-2] < A.shape[-1]
    tall = A.mH if is_wide else A
    factor = _unitary_factor(tall, *svd(tall.detach(), full_matrices=False))
    unitary = factor.mH if is_wide else factor
    return Polar(unitary, hermitian_part(unitary.mH @ A))
