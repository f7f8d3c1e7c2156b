"""Looking values up among others, and finding the distinct ones."""

from __future__ import annotations

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._ops.reducing._axes import picked
from functorch_lite._ops.reducing.sorting import msort
from functorch_lite._rules import (
    ORDERED,
    Index,
    Operand,
    Tensor,
    composite,
    host_value,
    require,
    wrap,
)
from functorch_lite._tensor.convert import to_array
from functorch_lite.dtypes._types import float32, int32, int64, stored
from functorch_lite.errors import ArgumentError, DimError, OutOfRangeError, ShapeError
from functorch_lite.shapes._dims import known_less, normalize_dim

_FEW_CANDIDATES = 16  # comparing with each of these beats a binary search


def _in_order(sequence: Tensor, sorter: Tensor) -> Tensor:
    if sorter.shape != sequence.shape:
        raise ShapeError(f"sorter has shape {sorter.shape}, but the sequence has {sequence.shape}.")
    size = sequence.shape[-1]
    template = f"sorter holds {{}}, which is out of range for {size} elements."
    require((sorter >= 0) & (sorter < size), OutOfRangeError, template, sorter)
    return picked(sequence, sorter.clamp(0, size - 1), dim=sequence.ndim - 1)


@composite(promote="index", accepts=ORDERED, places="fl")
def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Index | None = None,
) -> Tensor:
    """Where each value would go in the last dimension of `sorted_sequence`, to keep it sorted.

    That is before any equal elements, or after them if `right`. `sorter` sorts the sequence first.
    """
    if side not in (None, "left", "right") or (side == "left" and right):
        raise ArgumentError(f"side must be 'left' or 'right' and agree with right, not {side!r}.")
    batch = sorted_sequence.shape[:-1]
    if not sorted_sequence.ndim or (batch and input.shape[:-1] != batch):
        raise ShapeError(
            f"cannot search {sorted_sequence.shape} for {input.shape}: the sequence must be a "
            "vector, or match the values in all but the last dimension."
        )
    sequence = sorted_sequence if sorter is None else _in_order(sorted_sequence, sorter)
    search: Any = functools.partial(jnp.searchsorted, side=side or ("right" if right else "left"))
    for _ in batch:
        search = jax.vmap(search)
    places = search(sequence.detach().array, input.detach().array)
    return wrap(places.astype(int32 if out_int32 else stored(int64)))


@composite(promote="index", accepts=ORDERED, places="fl")
def bucketize(
    input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    """The bucket of each value: `searchsorted` in a vector of `boundaries`."""
    if boundaries.ndim != 1:
        raise ShapeError(f"boundaries must be a vector, but has shape {boundaries.shape}.")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@composite(promote="compare", accepts=ORDERED, places="fl")
def isin(
    elements: Operand, test_elements: Operand, *, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    """Whether each of `elements` is among `test_elements`. It never needs `assume_unique`."""
    count = test_elements.numel()
    candidates = test_elements.reshape(count)
    if known_less(count, _FEW_CANDIDATES + 1):
        found = (elements.unsqueeze(-1) == candidates).any(-1)
    else:
        candidates, flat = msort(candidates), elements.reshape(elements.numel())
        nearest = picked(candidates, searchsorted(candidates, flat).clamp(max=count - 1), dim=0)
        found = (nearest == flat).reshape(elements.shape)
    return ~found if invert else found


def _slices(input: Tensor, dim: int | None) -> np.ndarray:
    """A row of values for each slice along `dim`, or for each element."""
    hint = "for a fixed size, use jnp.unique(x.array, size=n), or sort and compare neighbours."
    values = host_value(input, hint=hint)
    if input.is_floating_point() and input.element_size() < 4:
        values = values.astype(float32)
    if dim is None:
        return values.reshape(values.size, 1)
    if not input.ndim:
        raise DimError("a 0-d tensor has no dimension to take slices along.", "use dim=None.")
    width = (input.shape[:dim] + input.shape[dim + 1 :]).numel()
    if not width:
        raise ShapeError(f"the slices of {input.shape} along dimension {dim} are empty.")
    return np.moveaxis(values, dim, 0).reshape(input.shape[dim], width)


def _distinct(
    input: Tensor, dim: int | None, sort: bool, return_inverse: bool, return_counts: bool
) -> Any:
    dim = None if dim is None else normalize_dim(dim, input.ndim)
    rows = _slices(input, dim)
    order = np.lexsort(rows.T[::-1]) if sort else np.arange(len(rows))
    rows = rows[order]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[1:] != rows[:-1]).any(1)
    starts = np.flatnonzero(is_new)

    source = input.reshape(input.numel()) if dim is None else input
    results = [source.index_select(dim or 0, wrap(to_array(order[starts])))]
    if return_inverse:
        inverse = np.empty_like(order)
        inverse[order] = is_new.cumsum() - 1
        results.append(wrap(to_array(inverse.reshape(input.shape) if dim is None else inverse)))
    if return_counts:
        results.append(wrap(to_array(np.diff(starts, append=len(rows)))))
    return tuple(results) if results[1:] else results[0]


_FIRST = "The gradient goes to each value's first occurrence; PyTorch has none."


@composite(promote="common", accepts=ORDERED, widen=False, eager=True, differs=_FIRST)
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`, always sorted. No two NaNs are equal.

    The inverse is the place in the result of each element or slice of `input`.
    """
    return _distinct(input, dim, True, return_inverse, return_counts)


@composite(promote="common", accepts=ORDERED, widen=False, eager=True, differs=_FIRST)
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """The first of each run of equal elements, or of equal slices along `dim`."""
    return _distinct(input, dim, False, return_inverse, return_counts)
