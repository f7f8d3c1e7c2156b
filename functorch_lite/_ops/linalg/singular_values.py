"""The singular value decomposition."""

from __future__ import annotations

import functools
from typing import NamedTuple

import jax.numpy as jnp

from functorch_lite._ops.linalg.common import (
    check_matrix,
    constant,
    in_adjoint_form,
    on_diagonal,
    on_finite,
    require_finite,
)
from functorch_lite._ops.linalg.gaps import (
    Spectrum,
    over_gap,
    probe_of,
    undetermined,
    values_gradient,
)
from functorch_lite._ops.linalg.mixing import unless_mixed, watched
from functorch_lite._ops.shaping.joining import cat
from functorch_lite._rules import DEGENERATE, INEXACT, Array, Tensor, composite, define_op
from functorch_lite.errors import ArgumentError


class SVD(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def svd_arrays(a: Array, full: bool = False) -> tuple[Array, Array, Array]:
    u, s, vh = on_finite(functools.partial(jnp.linalg.svd, full_matrices=full), a)
    return u, s, vh


def _probe(s: Array, a: Array) -> Array:
    """The longer vector of a zero value mixes with those that a thin decomposition leaves out."""
    return probe_of(s, also_zero=a.shape[-2] != a.shape[-1])


@define_op(hidden=2, keeps_rule=DEGENERATE)
def _svd(a: Array, *, full: bool) -> tuple[Array, ...]:
    u, s, vh = svd_arrays(a, full)
    probe = _probe(s, a)
    return u, s, vh, probe, probe


def _outside_span(basis: Tensor, g: Tensor, spectrum: Spectrum) -> Tensor:
    """What the longer vectors add by leaving their own span: X, where the gradient is X V^H.

    `basis` is U of a tall matrix, thin or full, and `g` is its cotangent.
    """
    row, is_zero = spectrum.values.unsqueeze(-2), spectrum.is_zero[..., None, :]
    k = row.shape[-1]
    u, extra = basis[..., :k], basis[..., k:]
    scaled = over_gap(g[..., :k], row, is_zero)
    outside = scaled - u @ (u.mH @ scaled)
    if not extra.shape[-1]:
        return outside
    # One extra column is fixed by being orthogonal to U. Several are an arbitrary basis.
    g_extra = undetermined(g[..., k:], extra.shape[-1] > 1)
    if extra.shape[-1] > 1:  # their tangent is NaN, which must not reach a loss that ignores them
        extra = extra.detach()
    return outside - extra @ over_gap(g_extra.mH @ u, row, is_zero)


# With F = U^H dA V, dS = Re diag F, and off the diagonal
#     U^H dU + V^H dV = (F + F^H) / (s_j - s_i),    U^H dU - V^H dV = (F - F^H) / (s_j + s_i).
# The rule is the adjoint of these. For complex input the second holds on the diagonal too.
@_svd.defvjp
@in_adjoint_form
def _svd_vjp(g: tuple[Tensor, ...], out: tuple[Tensor, ...], a: Tensor, *, full: bool) -> Tensor:
    (m, n), s = a.shape[-2:], out[1]
    k = s.shape[-1]
    left, right = watched(out[0], out[4]), watched(out[2].mH, out[4])
    u, v, g_u, g_v = (x[..., :k] for x in (left, right, g[0], g[2].mH))
    spectrum = Spectrum(constant(a), u, s, v)
    p, q = u.mH @ spectrum.guard_repeated(g_u), v.mH @ spectrum.guard_repeated(g_v)
    together = spectrum.over_differences(p + q)
    opposed = p - q if a.is_complex() else (p - q).masked_fill(on_diagonal(p), 0)
    both_zero = spectrum.is_zero[..., None, :] & spectrum.is_zero[..., None]
    apart = over_gap(opposed, s.unsqueeze(-2) + s.unsqueeze(-1), both_zero)
    turns, g_vectors = (together + together.mH + apart - apart.mH) * 0.5, cat([g_u, g_v], -2)
    inner = spectrum.in_own_basis(turns, unless_mixed(g[1], g_vectors, *g[3:]), g_vectors)
    if m < n:
        return u @ (inner @ v.mH + _outside_span(right, g[2].mH, spectrum).mH)
    return (u @ inner + _outside_span(left, g[0], spectrum) if m > n else u @ inner) @ v.mH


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
    """`A = U @ diag(S) @ Vh`, with `S` descending. The signs of the vectors are arbitrary.

    The vectors of a repeated singular value have no derivative, so a loss that uses them gets NaN.

    Args:
        A: Matrices [..., m, n].
        full_matrices: Whether `U` and `Vh` are square. Otherwise each has `min(m, n)` vectors.
        driver: Must be None, since XLA chooses the algorithm.

    Examples:
        >>> A = fl.tensor([[0.0, 2.0], [3.0, 0.0], [0.0, 0.0]])
        >>> U, S, Vh = fl.linalg.svd(A, full_matrices=False)
        >>> tuple(U.shape), S.round().tolist(), fl.allclose((U * S) @ Vh, A, atol=1e-6)
        ((3, 2), [3.0, 2.0], True)
    """
    _check(A, driver)
    u, s, vh, of_values, of_vectors = _svd.with_hidden(A, full=full_matrices)
    return SVD(watched(u, of_vectors), watched(s, of_values), watched(vh, of_vectors))


@define_op(hidden=1, keeps_rule=DEGENERATE)
def _svdvals(a: Array) -> tuple[Array, Array]:
    s = on_finite(functools.partial(jnp.linalg.svd, compute_uv=False), a)
    return s, _probe(s, a)


@_svdvals.defvjp
def _svdvals_vjp(g: tuple[Tensor, Tensor], out: tuple[Tensor, Tensor], a: Tensor) -> Tensor:
    u, _, vh = _svd(a, full=False)
    return values_gradient(g, out, u, vh).conj()


@composite(promote="real", accepts=INEXACT, places="linalg")
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    """The singular values, in descending order."""
    _check(A, driver)
    return _svdvals(A)
