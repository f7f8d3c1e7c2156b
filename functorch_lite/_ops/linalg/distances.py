"""Distances and angles between vectors."""

from __future__ import annotations

import math
from typing import Any

import jax.numpy as jnp

from functorch_lite._kernels.squares import in_units, root_of, sum_of_squares, unit_of
from functorch_lite._ops.linalg.common import check_choice, check_matrix, constant
from functorch_lite._ops.linalg.norms import check_order, norm_gradient, vector_norm
from functorch_lite._rules import (
    FLOATS,
    INEXACT,
    Array,
    Scalar,
    Tensor,
    composite,
    define_op,
    scale,
    wrap,
)
from functorch_lite._rules.opaque import opaque
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes import infer_broadcast
from functorch_lite.shapes._dims import normalize_dim

_COMPUTE_MODES = (
    "use_mm_for_euclid_dist_if_necessary",
    "use_mm_for_euclid_dist",
    "donot_use_mm_for_euclid_dist",
)


@composite(promote="real", accepts=INEXACT, elementwise=True)
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of `input - other`."""
    return vector_norm(input - other, p)


@composite(
    promote="float",
    elementwise=True,
    places="F fl",
    differs="integers are converted first, so they do not wrap around",
)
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
    """The cosine of the angle between vectors along `dim`.

    Args:
        x1, x2: Tensors that broadcast together.
        dim: The dimension that each vector lies along. The default is 1, not -1.
        eps: No vector's length counts as less than this, so a zero vector gives 0.

    Examples:
        >>> x = fl.tensor([[2.0, 0.0], [0.0, 4.0], [-1.0, 0.0]])
        >>> F.cosine_similarity(x, fl.tensor([[1.0, 0.0]])).tolist()
        [1.0, 0.0, -1.0]
    """
    shape = infer_broadcast(x1.shape, x2.shape)
    dim = normalize_dim(dim, shape.ndim)

    def direction(x: Tensor) -> Tensor:
        own = (1,) * (shape.ndim - x.ndim) + x.shape
        x = x.expand([shape[d] if d == dim else size for d, size in enumerate(own)])
        return x / vector_norm(x, 2, dim, keepdim=True).clamp_min(eps)

    return (direction(x1) * direction(x2)).sum(dim)


def _offsets(x1: Tensor, x2: Tensor) -> Tensor:
    return x1.unsqueeze(-2) - x2.unsqueeze(-3)


def _common_unit(x1: Array, x2: Array) -> Array:
    """A unit for both sets of points in which no square overflows, and few underflow."""
    first, second = (unit_of(jnp.where(jnp.isfinite(x), x, 0), (-2, -1)) for x in (x1, x2))
    info = jnp.finfo(x1.dtype)
    return jnp.maximum(jnp.maximum(first, second) * 2.0 ** (-info.maxexp // 4), info.tiny)


# As one op it saves only its inputs, not the offset of every pair.
@define_op()
def _cdist(x1: Array, x2: Array, *, p: float) -> Array:
    if p != 2:
        return vector_norm(_offsets(wrap(x1), wrap(x2)), p, -1).array
    unit = _common_unit(x1, x2)  # one for each pair would take a second pass over the offsets
    offsets = _offsets(*(wrap(in_units(opaque(x), unit)) for x in (x1, x2))).array
    return root_of(sum_of_squares(offsets, (-1,)).squeeze(-1)) * unit


@_cdist.defvjp
def _cdist_vjp(g: Tensor, out: Tensor, x1: Tensor, x2: Tensor, *, p: float) -> tuple[Any, Any]:
    if p == 0:
        return None, None
    g, out, offsets = g.unsqueeze(-1), out.unsqueeze(-1), _offsets(x1, x2)
    if p == 1:
        each = scale(g, offsets.sign())
    elif p == math.inf:
        each = scale(g, offsets.sign() * (offsets.abs() == out))
    else:
        each = norm_gradient(g, out, offsets, p)
    return each.sum(-2), -each.sum(-3)


def _euclidean_by_matmul(x1: Tensor, x2: Tensor) -> Tensor:
    centre = x2.detach().mean(-2, keepdim=True)  # so that a large mean does not cancel
    x1, x2 = x1 - centre, x2 - centre
    unit = wrap(jnp.maximum(*(unit_of(constant(x), (-2, -1)) for x in (x1, x2))))
    x1, x2 = x1 / unit, x2 / unit
    squares = (x1 * x1).sum(-1).unsqueeze(-1) + (x2 * x2).sum(-1).unsqueeze(-2) - 2 * (x1 @ x2.mT)
    return squares.sqrt().masked_fill(squares <= 0, 0) * unit


@composite(
    promote="same",
    accepts=FLOATS,
    places="fl",
    differs="the default mode never uses a matrix product, which loses small distances",
)
def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The `p`-norm distance from each row of `x1` to each row of `x2`.

    For `p=2`, `compute_mode="use_mm_for_euclid_dist"` is faster on long rows. It blurs distances
    below the points' spread times the square root of the dtype's rounding.
    """
    check_matrix(x1, "x1")
    check_matrix(x2, "x2")
    check_order(p)
    check_choice("compute_mode", compute_mode, _COMPUTE_MODES)
    if p < 0:
        raise ArgumentError(f"p must not be negative, but is {p}.")
    if x1.shape[-1] != x2.shape[-1]:
        raise ShapeError(f"the rows of {x1.shape} and {x2.shape} differ in length.")
    infer_broadcast(x1.shape[:-2], x2.shape[:-2])
    if p == 2 and compute_mode == "use_mm_for_euclid_dist":
        return _euclidean_by_matmul(x1, x2)
    return _cdist(x1, x2, p=p if x1.shape[-1] else 0)


@composite(promote="same", accepts=FLOATS, places="F fl")
def pdist(input: Tensor, p: float = 2) -> Tensor:
    """The distance between each pair of rows: the upper triangle of `cdist(input, input, p)`."""
    if input.ndim != 2:
        raise ShapeError(f"needs a matrix, but the shape is {input.shape}.")
    rows, columns = jnp.triu_indices(input.shape[0], 1)
    return cdist(input, input, p)[wrap(rows), wrap(columns)]
