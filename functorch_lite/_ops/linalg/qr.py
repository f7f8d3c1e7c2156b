"""The QR decomposition."""

from __future__ import annotations

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.linalg.common import (
    check_choice,
    check_matrix,
    hermitian_part,
    in_adjoint_form,
)
from functorch_lite._ops.linalg.gaps import undetermined
from functorch_lite._ops.linalg.triangular import solve_triangular
from functorch_lite._ops.shaping.joining import cat
from functorch_lite._rules import INEXACT, Array, Tensor, composite, define_op, wrap


class QR(NamedTuple):
    Q: Tensor
    R: Tensor


@define_op()
def _qr(a: Array, *, complete: bool) -> tuple[Array, Array]:
    q, r = lax.linalg.qr(a, full_matrices=complete)
    return q, r


# Q^H dA R^-1 = Q^H dQ + dR R^-1 is a skew-Hermitian matrix plus an upper triangular one with a real
# diagonal, which tells the two apart. The rest of a wide R is Q^H A.
@_qr.defvjp
@in_adjoint_form
def _qr_vjp(
    g: tuple[Tensor, Tensor], out: tuple[Tensor, Tensor], a: Tensor, *, complete: bool
) -> Tensor:
    k = min(a.shape[-2:])
    q, extra, r = out[0][..., :k], out[0][..., k:], out[1][..., :k, :k]
    g_q, g_r, g_rest = g[0][..., :k], g[1][..., :k, :k].triu(), g[1][..., :k, k:]
    if g_rest.shape[-1]:
        g_q = g_q + a[..., k:] @ g_rest.mH
    mixed = r @ g_r.mH - g_q.mH @ q
    scaled = g_q + q @ hermitian_part(mixed.tril() + mixed.tril(-1))
    if extra.shape[-1]:
        # One extra column is fixed by being orthogonal to Q. Several are an arbitrary basis.
        scaled = scaled - extra @ (undetermined(g[0][..., k:], extra.shape[-1] > 1).mH @ q)
    grad = solve_triangular(r.mH, scaled, upper=False, left=False)
    return cat([grad, q @ g_rest], -1) if g_rest.shape[-1] else grad


@composite(
    promote="same",
    accepts=INEXACT,
    places="linalg",
    differs="every mode is differentiable, save through two or more extra columns of a complete Q",
)
def qr(A: Tensor, mode: str = "reduced") -> QR:
    """`A = Q @ R`, with orthonormal columns in `Q` and an upper triangular `R`.

    Mode "complete" makes `Q` square, and "r" leaves it empty. The derivative exists where the
    first `min(m, n)` columns of `A` are independent.
    """
    check_matrix(A)
    check_choice("mode", mode, ("reduced", "complete", "r"))
    q, r = _qr(A, complete=mode == "complete")
    return QR(wrap(jnp.zeros(0, A.dtype)) if mode == "r" else q, r)
