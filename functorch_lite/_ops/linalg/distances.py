"""Distances and angles between vectors."""

from __future__ import annotations

from functorch_lite._ops.linalg.norms import vector_norm
from functorch_lite._rules import FLOATS, INEXACT, Scalar, Tensor, composite
from functorch_lite.shapes import infer_broadcast
from functorch_lite.shapes._dims import normalize_dim


@composite(promote="real", accepts=INEXACT, elementwise=True)
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of `input - other`."""
    return vector_norm(input - other, p)


@composite(promote="float", elementwise=True, places="F fl")
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: Scalar = 1e-6, keepdim: bool = False
) -> Tensor:
    """The `p`-norm of `x1 - x2 + eps` along the last dimension."""
    return vector_norm(x1 - x2 + eps, p, -1, keepdim)


@composite(
    promote="common",
    accepts=FLOATS,
    elementwise=True,
    places="F fl",
    differs="for a vector shorter than `eps`, the gradient is that of the value returned",
)
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: Scalar = 1e-8) -> Tensor:
    """The cosine of the angle between vectors along `dim`. No length counts as less than `eps`."""
    shape = infer_broadcast(x1.shape, x2.shape)
    dim = normalize_dim(dim, shape.ndim)

    def direction(x: Tensor) -> Tensor:
        own = (1,) * (shape.ndim - x.ndim) + x.shape
        x = x.expand([shape[d] if d == dim else size for d, size in enumerate(own)])
        return x / vector_norm(x, 2, dim, keepdim=True).clamp(min=eps)

    return (direction(x1) * direction(x2)).sum(dim)
