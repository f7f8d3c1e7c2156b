"""Fixed sparse linear maps along one dimension: resizing, adaptive averages and patches.

Each output is a weighted sum of a few inputs, its taps. The adjoint is a map of the same kind, so
both passes only gather. Unlike a dense matrix product, this costs no more than the taps do, and a
NaN spoils only the outputs that read it.
"""

from __future__ import annotations

import functools
import operator
from typing import Any

import jax.numpy as jnp
import numpy as np

from functorch_lite._rules import Array, Tensor, define_op

_UNROLLED = 8  # up to this many taps, a sum of gathers fuses into one pass
cached = functools.lru_cache(256)  # for functions that build Taps, which are equal by identity


class Taps:
    """The map `y[rows] += weights * x[columns]`, with the shape `(outputs, inputs)`.

    The three arrays broadcast. Entries whose column is out of range read zero.
    """

    def __init__(self, rows: Any, columns: Any, weights: Any, shape: tuple[int, int]) -> None:
        rows, columns, weights = map(np.ravel, np.broadcast_arrays(rows, columns, weights))
        used = (columns >= 0) & (columns < shape[1]) & (weights != 0)
        width = max(shape[1], 1)
        cells, cell = np.unique(rows[used] * width + columns[used], return_inverse=True)
        self.rows, self.columns = np.divmod(cells, width)
        self.weights = np.bincount(cell, weights[used])
        self.shape = shape

    def __repr__(self) -> str:
        return f"Taps({self.shape[1]} -> {self.shape[0]})"

    @functools.cached_property
    def adjoint(self) -> Taps:
        return Taps(self.columns, self.rows, self.weights, self.shape[::-1])

    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """Columns and weights as `[tap, output]`. An unused tap points past the end."""
        outputs, inputs = self.shape
        slot = np.arange(self.rows.size) - np.searchsorted(self.rows, self.rows)
        columns = np.full((slot.max(initial=0) + 1, outputs), inputs, np.int32)
        weights = np.ones(columns.shape)
        columns[slot, self.rows], weights[slot, self.rows] = self.columns, self.weights
        return columns, weights


@define_op(linear="x")
def _apply_taps(x: Array, *, taps: Taps, dim: int) -> Array:
    if not taps.rows.size:
        return jnp.zeros((*x.shape[:dim], taps.shape[0], *x.shape[dim + 1 :]), x.dtype)

    def read(columns: np.ndarray, weights: np.ndarray) -> Array:
        mode = "fill" if columns.max() == x.shape[dim] else "clip"
        picked = jnp.take(x, columns, dim, mode=mode, fill_value=0)
        if (weights == 1).all():
            return picked
        return picked * weights.astype(x.dtype).reshape(weights.shape + (1,) * (x.ndim - dim - 1))

    columns, weights = taps.table()
    if len(columns) > _UNROLLED:
        return read(columns, weights).sum(dim, x.dtype)
    return functools.reduce(operator.add, map(read, columns, weights))


@_apply_taps.defvjp
def _apply_taps_vjp(g: Tensor, out: Tensor, x: Tensor, *, taps: Taps, dim: int) -> Tensor:
    return _apply_taps(g, taps=taps.adjoint, dim=dim)


def apply_taps(x: Tensor, taps: Taps, dim: int) -> Tensor:
    """`x` mapped along `dim`."""
    return _apply_taps(x, taps=taps, dim=dim % x.ndim)


@cached
def window_taps(size: int, kernel: int, count: int, stride: int, start: int, gap: int) -> Taps:
    """Lays `count` sliding windows out as `[kernel, count]`, flattened."""
    columns = start + gap * np.arange(kernel)[:, None] + stride * np.arange(count)
    return Taps(np.arange(kernel * count), columns.ravel(), 1.0, (kernel * count, size))
