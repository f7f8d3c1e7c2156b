"""Eigenvalues and eigenvectors."""

from __future__ import annotations

import functools
from typing import NamedTuple

import jax.numpy as jnp

from functorch_lite._ops.linalg.common import (
    check_choice,
    check_square,
    hermitian_part,
    in_adjoint_form,
    mirror_lower,
    on_finite,
    require_finite,
)
from functorch_lite._ops.linalg.gaps import (
    guard_defective,
    guard_repeated,
    over_differences,
    recompose,
)
from functorch_lite._ops.linalg.solves import solve_ex
from functorch_lite._rules import INEXACT, Array, Tensor, composite, define_op

_REPEATED = "a gradient is NaN only where it reaches the vectors of a repeated eigenvalue"


class Eig(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


def _with_lower_triangle(a: Tensor, uplo: str) -> Tensor:
    check_square(a)
    check_choice("UPLO", uplo, ("L", "U", "l", "u"))
    return a if uplo.upper() == "L" else a.mH


@define_op()
def _eigh(a: Array) -> tuple[Array, Array]:
    decompose = functools.partial(jnp.linalg.eigh, symmetrize_input=False)
    values, vectors = on_finite(decompose, mirror_lower(a))
    return values, vectors


# With F = V^H dA V, dw = diag F, and V^H dV = F / (w_j - w_i) off the diagonal.
@_eigh.defvjp
@in_adjoint_form
def _eigh_vjp(g: tuple[Tensor, Tensor], out: tuple[Tensor, Tensor], a: Tensor) -> Tensor:
    w, v = out
    turn = over_differences(v.mH @ guard_repeated(g[1], w), w)
    return v @ (hermitian_part(turn) + g[0].diag_embed()) @ v.mH


@composite(promote="same", accepts=INEXACT, places="linalg", differs=_REPEATED)
def eigh(input: Tensor, UPLO: str = "L") -> Eig:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns.

    It reads the triangle `UPLO`. Its gradient is Hermitian, as the input is taken to be.
    """
    return Eig(*_eigh(_with_lower_triangle(input, UPLO)))


@define_op()
def _eigvalsh(a: Array) -> Array:
    return _eigh(a)[0]


@_eigvalsh.defvjp
def _eigvalsh_vjp(g: Tensor, out: Tensor, a: Tensor) -> Tensor:
    v = _eigh(a)[1]
    return recompose(v.conj(), g, v.mT)


@composite(promote="real", accepts=INEXACT, places="linalg")
def eigvalsh(input: Tensor, UPLO: str = "L") -> Tensor:
    """The eigenvalues of a Hermitian matrix, in ascending order."""
    return _eigvalsh(_with_lower_triangle(input, UPLO))


@define_op()
def _eig(a: Array) -> tuple[Array, Array]:
    values, vectors = on_finite(jnp.linalg.eig, a)
    return values, vectors


# With F = V^-1 dA V, dw = diag F. Let D = V (F / (w_j - w_i)), with zeros for i = j. Each vector
# keeps its unit length, so dV = D - V diag(Re V^H D).
@_eig.defvjp
@in_adjoint_form
def _eig_vjp(g: tuple[Tensor, Tensor], out: tuple[Tensor, Tensor], a: Tensor) -> Tensor:
    w, v = out
    g_v = guard_repeated(g[1], w)
    g_d = g_v - v * (v.conj() * g_v).real.sum(-2, keepdim=True)
    g_f = over_differences(v.mH @ g_d, w.conj()) + guard_defective(g[0], w, v).diag_embed()
    grad = solve_ex(v.mH, g_f @ v.mH).result
    return grad if a.is_complex() else grad.real


@composite(promote="same", accepts=INEXACT, places="linalg", differs=_REPEATED)
def eig(input: Tensor) -> Eig:
    """The complex eigenvalues of a square matrix, in no set order, and unit eigenvectors."""
    check_square(input)
    require_finite(input)
    return Eig(*_eig(input))


@composite(
    promote="same",
    accepts=INEXACT,
    places="linalg",
    differs="the gradient of a defective eigenvalue is NaN",
)
def eigvals(input: Tensor) -> Tensor:
    """The complex eigenvalues of a square matrix, in no set order."""
    return eig(input).eigenvalues
