"""What reductions, scans and sorts share: results with indices, and moving dimensions about."""

from __future__ import annotations

import math
from typing import NamedTuple

from jax import lax

from functorch_lite._rules import Array, Tensor
from functorch_lite.dtypes._types import int64, stored


class ValuesIndices(NamedTuple):
    """Elements picked along a dimension, and where they were."""

    values: Tensor
    indices: Tensor


def positions(shape: tuple[int, ...], dim: int) -> Array:
    """Each element's index along `dim`."""
    return lax.broadcasted_iota(stored(int64), shape, dim)


def at_least_1d(x: Tensor) -> Tensor:
    """PyTorch treats a 0-d tensor as one element along dimension 0."""
    return x if x.ndim else x.reshape(1)


def merged(x: Tensor, dims: tuple[int, ...]) -> Tensor:
    """`x` with `dims` merged into one last dimension."""
    kept = [d for d in range(x.ndim) if d not in dims]
    size = math.prod(x.shape[d] for d in dims)
    return x.permute([*kept, *sorted(dims)]).reshape([*(x.shape[d] for d in kept), size])
