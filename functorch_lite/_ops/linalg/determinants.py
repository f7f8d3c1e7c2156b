"""Determinants. As polynomials they have every derivative, at singular matrices too."""

from __future__ import annotations

import itertools
import string
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.linalg.common import adjoint, check_square, times
from functorch_lite._ops.linalg.products import matmul_precision
from functorch_lite._ops.linalg.singular_values import svd_arrays
from functorch_lite._ops.linalg.solves import inv_ex, substitute_lu
from functorch_lite._rules import DEGENERATE, INEXACT, Array, Tensor, composite, define_op, scale


class Slogdet(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


def _parity(pivots: Array, dtype: Any) -> Array:
    swaps = (pivots != jnp.arange(pivots.shape[-1])).sum(-1)
    return (1 - 2 * (swaps % 2)).astype(dtype)


def _det_of_factors(packed: Array, pivots: Array) -> Array:
    return _parity(pivots, packed.dtype) * packed.diagonal(0, -2, -1).prod(-1)


@define_op(keeps_rule=DEGENERATE)
def _det(a: Array) -> Array:
    return _det_of_factors(*lax.linalg.lu(a)[:2])


@_det.defvjp
def _det_vjp(g: Tensor, out: Tensor, a: Tensor) -> Tensor:
    return scale(g[..., None, None], _cofactors(a))


def _products_of_others(s: Array, count: int) -> Array:
    """The product of `s` without `count` of its entries, with an axis for each one left out.

    It is 0 where an entry is named twice. Zeros are counted, since they cannot be divided out.
    """
    is_zero = s == 0
    logs = jnp.log(jnp.where(is_zero, 1, s))
    grid = jnp.indices((s.shape[-1],) * count, sparse=True)

    def total_of_others(x: Array) -> Array:
        return x.sum(-1).reshape(*s.shape[:-1], *[1] * count) - sum(x[..., i] for i in grid)

    alive = total_of_others(is_zero.astype(int)) == 0
    for i, j in itertools.combinations(grid, 2):
        alive &= i != j
    return jnp.where(alive, jnp.exp(total_of_others(logs)), 0)


# For A = U S V^H, det(A + E) = det(U V^H) det(S + U^H E V). By Leibniz's formula, the derivative of
# det at S along X_0 ... X_k sums, over distinct indices i_0 ... i_k and their permutations p,
#     sign(p) X_0[i_0, p(i_0)] ... X_k[i_k, p(i_k)] (the product of the other singular values).
def _cofactors_by_svd(a: Array, directions: Sequence[Array]) -> Array:
    u, s, vh = svd_arrays(a)
    turned = [times(adjoint(u), e, adjoint(vh)) for e in directions]
    rows = string.ascii_lowercase[: len(directions) + 1]
    weights = _products_of_others(s, len(rows)).astype(a.dtype)
    inner = jnp.zeros_like(a)
    for columns in itertools.permutations(rows):
        free, *bound = (f"...{i}{j}" for i, j in zip(rows, columns))
        on_diagonal = columns[0] == rows[0]
        spec = f"{','.join([f'...{rows}', *bound])}->{free[:-1] if on_diagonal else free}"
        term = jnp.einsum(spec, weights, *turned, precision=matmul_precision())
        if on_diagonal:
            term = term[..., None] * jnp.eye(a.shape[-1], dtype=a.dtype)
        inner += (-1) ** sum(i > j for i, j in itertools.combinations(columns, 2)) * term
    phase = _det_of_factors(*lax.linalg.lu(times(u, vh))[:2])
    return phase[..., None, None] * times(u, inner.conj(), vh).conj()


@define_op(linear="each directions", keeps_rule=DEGENERATE)
def _cofactors(a: Array, *directions: Array) -> Array:
    """The gradient of the determinant, differentiated once along each of `directions`."""
    if directions or not a.size:
        return _cofactors_by_svd(a, directions) if a.size else a
    # det(A) A^-T is accurate however ill-conditioned A is, as both come from the same factors.
    packed, pivots, order = lax.linalg.lu(a)
    det = _det_of_factors(packed, pivots)[..., None, None]
    identity = jnp.broadcast_to(jnp.eye(a.shape[-1], dtype=a.dtype), a.shape)
    quick = det * substitute_lu(packed, order, identity, transposed=True)
    usable = (jnp.isfinite(quick) & (det != 0)).all((-2, -1), keepdims=True)
    return lax.cond(
        usable.all(), lambda: quick, lambda: jnp.where(usable, quick, _cofactors_by_svd(a, ()))
    )


# A derivative is symmetric in its directions, and the cotangent is one more of them.
@_cofactors.defvjp
def _cofactors_vjp(g: Tensor, out: Tensor, a: Tensor, *directions: Tensor) -> list[Tensor]:
    others = [directions[:i] + directions[i + 1 :] for i in range(len(directions))]
    return [_cofactors(a, *kept, g) for kept in (directions, *others)]


@_cofactors.defbatch
def _cofactors_batch(mapped: tuple[bool, ...], *matrices: Tensor) -> Any:
    return _cofactors(*matrices) if all(mapped) else NotImplemented  # keeps the branch a branch


@composite(
    promote="same",
    accepts=INEXACT,
    places="linalg fl Tensor",
    differs="derivatives of every order are exact at singular matrices",
)
def det(A: Tensor) -> Tensor:
    """The determinant."""
    check_square(A)
    return _det(A)


@define_op()
def _slogdet(a: Array) -> tuple[Array, Array]:
    packed, pivots, _ = lax.linalg.lu(a)
    diagonal = packed.diagonal(0, -2, -1)
    return _parity(pivots, a.dtype) * jnp.sign(diagonal).prod(-1), jnp.log(abs(diagonal)).sum(-1)


# With z = tr(A^-1 dA), log|det| changes by Re z, and the sign by i sign Im z.
@_slogdet.defjax
def _slogdet_for_jax(a: Array) -> tuple[Array, Array]:
    return jnp.linalg.slogdet(a)  # which folx knows by name


@_slogdet.defvjp
def _slogdet_vjp(g: tuple[Tensor, Tensor], out: tuple[Tensor, Tensor], a: Tensor) -> Tensor:
    weight = g[1] + 1j * (g[0] * out[0]).imag if a.is_complex() else g[1]
    return scale(weight[..., None, None], inv_ex(a).inverse.mT)


@composite(promote="same", accepts=INEXACT, places="linalg fl Tensor")
def slogdet(A: Tensor) -> Slogdet:
    """The sign of the determinant and the logarithm of its size; 0 and -inf if singular."""
    check_square(A)
    return Slogdet(*_slogdet(A))


@composite(promote="same", accepts=INEXACT)
def logdet(input: Tensor) -> Tensor:
    """The logarithm of the determinant. It is NaN for a negative one, unless `input` is complex."""
    sign, size = slogdet(input)
    return size + (sign.log() if input.is_complex() else sign.detach().log())
