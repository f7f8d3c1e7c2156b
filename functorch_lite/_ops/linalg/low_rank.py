"""Randomised approximations of the leading singular vectors."""

from __future__ import annotations

from functorch_lite._ops.sampling.random import randn
from functorch_lite._registry import find
from functorch_lite._rules import INEXACT, Key, Tensor, composite
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes._dims import as_int


def _check(A: Tensor, q: int | None, niter: int | None) -> None:
    if A.ndim < 2:
        raise ShapeError(f"needs a matrix or a batch of them, not {A.shape}.")
    for name, value in {"q": q, "niter": niter}.items():
        if value is not None and as_int(value, name) < 0:
            raise ArgumentError(f"{name} cannot be negative, but it is {value}.")


@composite(places="fl", promote="same", accepts=INEXACT, draws=True)
def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None, *, key: Key = None
) -> tuple[Tensor, Tensor, Tensor]:
    """`U, S, V` of rank `q`, such that `U @ S.diag_embed() @ V.mH` is close to `A - M`.

    It projects onto `q` random directions, refined by `niter` steps of subspace iteration.
    """
    _check(A, q, niter)
    qr, svd = find("linalg.qr").function, find("linalg.svd").function
    A = A if M is None else A - M.expand(A.shape)
    is_wide = A.shape[-2] < A.shape[-1]
    tall = A.mH if is_wide else A
    basis = qr(tall @ randn(tall.shape[-1], 6 if q is None else q, dtype=A.dtype, key=key))[0]
    for _ in range(2 if niter is None else niter):
        basis = qr(tall @ qr(tall.mH @ basis)[0])[0]
    U, S, Vh = svd(basis.mH @ tall, full_matrices=False)
    return (Vh.mH, S, basis @ U) if is_wide else (basis @ U, S, Vh.mH)


@composite(places="fl", promote="same", accepts=INEXACT, draws=True)
def pca_lowrank(
    A: Tensor, q: int | None = None, center: bool = True, niter: int = 2, *, key: Key = None
) -> tuple[Tensor, Tensor, Tensor]:
    """`svd_lowrank` of the centred rows of `A`. The columns of `V` are the principal directions."""
    _check(A, q, niter)
    most = min(A.shape[-2:])
    if q is not None and q > most:
        raise ArgumentError(f"q is {q}, but a matrix of shape {A.shape} has rank {most} at most.")
    mean = A.mean(-2, keepdim=True) if center else None
    return svd_lowrank(A, min(6, most) if q is None else q, niter, mean, key=key)
