"""The singular value decomposition."""

from __future__ import annotations

import functools
from typing import NamedTuple

import jax.numpy as jnp

from functorch_lite._ops.linalg.common import (
    check_matrix,
    in_adjoint_form,
    on_diagonal,
    on_finite,
    require_finite,
)
from functorch_lite._ops.linalg.gaps import (
    guard_repeated,
    over_differences,
    over_gap,
    recompose,
    undetermined,
)
from functorch_lite._rules import INEXACT, Array, Tensor, composite, define_op
from functorch_lite.errors import ArgumentError


class SVD(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def svd_arrays(a: Array, full: bool = False) -> tuple[Array, Array, Array]:
    u, s, vh = on_finite(functools.partial(jnp.linalg.svd, full_matrices=full), a)
    return u, s, vh


@define_op()
def _svd(a: Array, *, full: bool) -> tuple[Array, Array, Array]:
    return svd_arrays(a, full)


def _outside_span(basis: Tensor, g: Tensor, s: Tensor) -> Tensor:
    """What the longer vectors add by leaving their own span: X, where the gradient is X V^H.

    `basis` is U of a tall matrix, thin or full, and `g` is its cotangent.
    """
    k, row = s.shape[-1], s.unsqueeze(-2)
    u, extra = basis[..., :k], basis[..., k:]
    scaled = over_gap(g[..., :k], row, s)
    outside = scaled - u @ (u.mH @ scaled)
    if not extra.shape[-1]:
        return outside
    # One extra column is fixed by being orthogonal to U. Several are an arbitrary basis.
    g_extra = undetermined(g[..., k:], extra.shape[-1] > 1)
    return outside - extra @ over_gap(g_extra.mH @ u, row, s)


# With F = U^H dA V, dS = Re diag F, and off the diagonal
#     U^H dU + V^H dV = (F + F^H) / (s_j - s_i),    U^H dU - V^H dV = (F - F^H) / (s_j + s_i).
# The rule is the adjoint of these. For complex input the second holds on the diagonal too.
@_svd.defvjp
@in_adjoint_form
def _svd_vjp(g: tuple[Tensor, ...], out: tuple[Tensor, ...], a: Tensor, *, full: bool) -> Tensor:
    (m, n), s = a.shape[-2:], out[1]
    k = s.shape[-1]
    u, v = out[0][..., :k], out[2].mH[..., :k]
    p = u.mH @ guard_repeated(g[0][..., :k], s)
    q = v.mH @ guard_repeated(g[2].mH[..., :k], s)
    together = over_differences(p + q, s)
    opposed = p - q if a.is_complex() else (p - q).masked_fill(on_diagonal(p), 0)
    apart = over_gap(opposed, s.unsqueeze(-2) + s.unsqueeze(-1), s)
    inner = (together + together.mH + apart - apart.mH) * 0.5 + g[1].diag_embed()
    if m < n:
        return u @ (inner @ v.mH + _outside_span(out[2].mH, g[2].mH, s).mH)
    return (u @ inner + _outside_span(out[0], g[0], s) if m > n else u @ inner) @ v.mH


def _check(a: Tensor, driver: str | None) -> None:
    check_matrix(a)
    if driver is not None:
        raise ArgumentError("XLA chooses the algorithm, so driver must be None.")
    require_finite(a)


@composite(
    promote="same",
    accepts=INEXACT,
    places="linalg",
    differs="a gradient through vectors that are not unique is NaN, and one through the single "
    "extra vector of `full_matrices` is exact; PyTorch ignores the extra vectors",
)
def svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> SVD:
    """`A = U @ diag(S) @ Vh`, with `S` descending. The signs of the vectors are arbitrary."""
    _check(A, driver)
    return SVD(*_svd(A, full=full_matrices))


@define_op()
def _svdvals(a: Array) -> Array:
    return on_finite(functools.partial(jnp.linalg.svd, compute_uv=False), a)


@_svdvals.defvjp
def _svdvals_vjp(g: Tensor, out: Tensor, a: Tensor) -> Tensor:
    u, _, vh = _svd(a, full=False)
    return recompose(u, g, vh).conj()


@composite(promote="real", accepts=INEXACT, places="linalg")
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The singular values, in descending order."""
    _check(A, driver)
    return _svdvals(A)
