"""What reductions, scans and sorts share: picking elements along a dimension."""

from __future__ import annotations

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import Array, Index, Tensor, define_op
from functorch_lite.dtypes._types import int64, stored


class ValuesIndices(NamedTuple):
    """Elements picked along a dimension, and where they were."""

    values: Tensor
    indices: Tensor


def positions(shape: tuple[int, ...], dim: int) -> Array:
    """Each element's index along `dim`."""
    return lax.broadcasted_iota(stored(int64), shape, dim)


def vectorized(x: Tensor) -> Tensor:
    """PyTorch treats a 0-d tensor as one element along dimension 0."""
    return x if x.ndim else x.reshape(1)


def merged(x: Tensor, dims: tuple[int, ...]) -> Tensor:
    """`x` with `dims` merged into one last dimension."""
    kept = [d for d in range(x.ndim) if d not in dims]
    size = math.prod(x.shape[d] for d in dims)
    return x.permute([*kept, *sorted(dims)]).reshape([*(x.shape[d] for d in kept), size])


@define_op(places="", linear="x")
def picked(x: Array, index: Index, *, dim: int) -> Array:
    """`gather`, for indices that are known to be in range. The other dimensions agree."""
    return jnp.take_along_axis(x, index, dim, mode="promise_in_bounds")


@picked.defvjp
def picked_vjp(
    g: Tensor, out: Tensor, x: Tensor, index: Tensor, *, dim: int
) -> tuple[Tensor, None]:
    return binned(g, index, dim=dim, size=x.shape[dim]), None


@define_op(places="", linear="x")
def binned(x: Array, index: Index, *, dim: int, size: int) -> Array:
    """The adjoint of `picked`: each element added into one of `size` bins along `dim`."""
    others = tuple(d for d in range(x.ndim) if d != dim)
    layout = lax.ScatterDimensionNumbers((), (dim,), (dim,), others, others)
    bins = jnp.zeros_like(x, shape=(*x.shape[:dim], size, *x.shape[dim + 1 :]))
    return lax.scatter_add(bins, index[..., None], x, layout, mode="promise_in_bounds")


@binned.defvjp
def binned_vjp(
    g: Tensor, out: Tensor, x: Tensor, index: Tensor, *, dim: int, size: int
) -> tuple[Tensor, None]:
    return picked(g, index, dim=dim), None
