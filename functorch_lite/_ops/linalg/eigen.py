"""Eigenvalues and eigenvectors."""

from __future__ import annotations

import functools
from typing import NamedTuple

import jax.numpy as jnp

from functorch_lite._ops.linalg.common import (
    check_choice,
    check_square,
    constant,
    hermitian_part,
    in_adjoint_form,
    mirror_lower,
    on_finite,
    require_finite,
)
from functorch_lite._ops.linalg.gaps import Spectrum, probe_of, values_gradient
from functorch_lite._ops.linalg.mixing import unless_mixed, watched
from functorch_lite._ops.linalg.solves import solve_ex
from functorch_lite._rules import DEGENERATE, INEXACT, Array, Tensor, composite, define_op

_REPEATED = "repeated eigenvalues spoil a gradient only if the loss may depend on their vectors"


class Eig(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


def _with_lower_triangle(a: Tensor, uplo: str) -> Tensor:
    check_square(a)
    check_choice("UPLO", uplo, ("L", "U", "l", "u"))
    return a if uplo.upper() == "L" else a.mH


def _with_probes(values: Array, vectors: Array) -> tuple[Array, ...]:
    probe = probe_of(values)
    return values, vectors, probe, probe


def _watched_pair(values: Tensor, vectors: Tensor, *probes: Tensor) -> Eig:
    return Eig(watched(values, probes[0]), watched(vectors, probes[1]))


@define_op(hidden=2, keeps_rule=DEGENERATE)
def _eigh(a: Array) -> tuple[Array, ...]:
    decompose = functools.partial(jnp.linalg.eigh, symmetrize_input=False)
    return _with_probes(*on_finite(decompose, mirror_lower(a)))


# With F = V^H dA V, dw = diag F, and V^H dV = F / (w_j - w_i) off the diagonal.
@_eigh.defvjp
@in_adjoint_form
def _eigh_vjp(g: tuple[Tensor, ...], out: tuple[Tensor, ...], a: Tensor) -> Tensor:
    w, v = out[0], watched(out[1], out[3])
    spectrum = Spectrum(mirror_lower(constant(a)), v, w, v)
    turns = hermitian_part(spectrum.over_differences(v.mH @ spectrum.guard_repeated(g[1])))
    return v @ spectrum.in_own_basis(turns, unless_mixed(*g), g[1]) @ v.mH


@composite(promote="same", accepts=INEXACT, places="linalg", differs=_REPEATED)
def eigh(input: Tensor, UPLO: str = "L") -> Eig:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns.

    Its gradient is Hermitian, as the input is taken to be. The sign of each vector is arbitrary.
    The vectors of a repeated eigenvalue have no derivative, so a loss that uses them gets NaN.

    Args:
        input: Symmetric or Hermitian matrices [..., n, n].
        UPLO: The triangle to read: "L" for the lower one, or "U" for the upper.

    Examples:
        >>> a = fl.tensor([[2.0, 1.0], [1.0, 2.0]])
        >>> w, V = fl.linalg.eigh(a)
        >>> w.round().tolist(), fl.allclose((V * w) @ V.mT, a)
        ([1.0, 3.0], True)
    """
    return _watched_pair(*_eigh.with_hidden(_with_lower_triangle(input, UPLO)))


@define_op(hidden=1, keeps_rule=DEGENERATE)
def _eigvalsh(a: Array) -> tuple[Array, Array]:
    values = _eigh(a)[0]
    return values, probe_of(values)


@_eigvalsh.defvjp
def _eigvalsh_vjp(g: tuple[Tensor, Tensor], out: tuple[Tensor, Tensor], a: Tensor) -> Tensor:
    v = _eigh(a)[1]
    return values_gradient(g, out, v.conj(), v.mT)


@composite(promote="real", accepts=INEXACT, places="linalg")
def eigvalsh(input: Tensor, UPLO: str = "L") -> Tensor:
    """The eigenvalues of a Hermitian matrix, in ascending order."""
    return _eigvalsh(_with_lower_triangle(input, UPLO))


@define_op(hidden=2, keeps_rule=DEGENERATE)
def _eig(a: Array) -> tuple[Array, ...]:
    return _with_probes(*on_finite(jnp.linalg.eig, a))


# With F = V^-1 dA V, dw = diag F. Let D = V (F / (w_j - w_i)), with zeros for i = j. Each vector
# keeps its unit length, so dV = D - V diag(Re V^H D).
@_eig.defvjp
@in_adjoint_form
def _eig_vjp(g: tuple[Tensor, ...], out: tuple[Tensor, ...], a: Tensor) -> Tensor:
    w, v = out[0], watched(out[1], out[3])
    spectrum = Spectrum(constant(a), v, w, v, strict=True)
    g_v = spectrum.guard_repeated(g[1])
    g_d = g_v - v * (v.conj() * g_v).real.sum(-2, keepdim=True)
    slopes = spectrum.guard_defective(unless_mixed(*g), v)
    g_f = spectrum.in_own_basis(spectrum.over_differences(v.mH @ g_d), slopes, g[1])
    grad = solve_ex(v.mH, g_f @ v.mH).result
    return grad if a.is_complex() else grad.real


@composite(promote="same", accepts=INEXACT, places="linalg", differs=_REPEATED)
def eig(input: Tensor) -> Eig:
    """The complex eigenvalues of a square matrix, in no set order, and unit eigenvectors."""
    check_square(input)
    require_finite(input)
    return _watched_pair(*_eig.with_hidden(input))


@composite(
    promote="same",
    accepts=INEXACT,
    places="linalg",
    differs="the gradient of a defective eigenvalue is NaN",
)
def eigvals(input: Tensor) -> Tensor:
    """The complex eigenvalues of a square matrix, in no set order."""
    return eig(input).eigenvalues
