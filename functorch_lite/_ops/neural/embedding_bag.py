"""Reducing bags of embeddings."""

from __future__ import annotations

import jax
import jax.numpy as jnp

from functorch_lite._ops.neural.embedding import check_padding, embedding
from functorch_lite._ops.shaping.joining import cat
from functorch_lite._rules import FLOATS, Array, Index, Scalar, Tensor, composite, require, wrap
from functorch_lite.errors import ArgumentError, OutOfRangeError, ShapeError


def _bags(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> tuple[Array, int]:
    """The bag of each index in the flattened input, and the number of bags."""
    if input.ndim == 2 and offsets is None:
        return jnp.indices(input.shape)[0].ravel(), input.shape[0]
    if input.ndim != 1 or offsets is None or offsets.ndim != 1:
        given = "no offsets" if offsets is None else f"offsets of {offsets.shape}"
        raise ShapeError(
            f"needs 1-D input and offsets, or 2-D input alone, but got {input.shape} and {given}."
        )
    if include_last_offset and not offsets.shape[0]:
        raise ShapeError("with include_last_offset, offsets must not be empty.")
    starts, total = offsets.array, input.shape[0]
    require(starts[:1] == 0, OutOfRangeError, "offsets must start at 0, not {}.", starts[:1])
    require(starts <= total, OutOfRangeError, f"offset {{}} is past the {total} indices.", starts)
    reason = "offsets must not decrease, but {} follows {}."
    require(starts[1:] >= starts[:-1], OutOfRangeError, reason, starts[1:], starts[:-1])
    bags = jnp.searchsorted(starts, jnp.arange(total), side="right") - 1
    return bags.clip(0), offsets.shape[0] - bool(include_last_offset)


def _maxima(rows: Tensor, bags: Array, count: int) -> Tensor:
    """Each bag's first largest entry in each column, or zero for an empty bag."""
    values, total = rows.detach().array, rows.shape[0]
    is_top = (values == jax.ops.segment_max(values, bags, count + 1)[bags]) | jnp.isnan(values)
    places = jnp.where(is_top, jnp.arange(total)[:, None], total)
    first = jax.ops.segment_min(places, bags, count).clip(max=total)
    return cat([rows, rows.new_zeros(1, rows.shape[1])]).gather(0, wrap(first))


@composite(
    places="F",
    promote="same",
    accepts=FLOATS,
    differs="`max_norm` leaves `weight` as it is; `scale_grad_by_freq` divides by each index's own "
    "count, where PyTorch can use another's",
)
def embedding_bag(
    input: Index,
    weight: Tensor,
    offsets: Index | None = None,
    max_norm: Scalar | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The "sum", "mean" or "max" of the rows of `weight` in each bag of indices.

    A bag is a row of 2-D `input`, or the part of 1-D `input` from one offset to the next.
    """
    if mode not in ("sum", "mean", "max"):
        raise ArgumentError(f"mode must be 'sum', 'mean' or 'max', not {mode!r}.")
    if mode == "max" and scale_grad_by_freq:
        raise ArgumentError("scale_grad_by_freq needs mode 'sum' or 'mean'.")
    bags, count = _bags(input, offsets, include_last_offset)
    index = input.flatten()
    rows = embedding(index, weight, None, max_norm, norm_type, scale_grad_by_freq, sparse)
    check_padding(padding_idx, weight.shape[0])
    if padding_idx is not None:  # padding goes to one more bag, which is dropped
        bags = jnp.where((index == padding_idx % weight.shape[0]).array, count, bags)
    if per_sample_weights is not None:
        if mode != "sum":
            raise ArgumentError(f"per_sample_weights needs mode 'sum', not {mode!r}.")
        if per_sample_weights.shape != input.shape:
            shapes = f"{per_sample_weights.shape}, but the input has {input.shape}"
            raise ShapeError(f"per_sample_weights has shape {shapes}.")
        rows = rows * per_sample_weights.flatten().unsqueeze(1)
    if mode == "max":
        return _maxima(rows, bags, count)
    totals = rows.new_zeros(count + 1, rows.shape[1]).index_add(0, wrap(bags), rows)
    if mode == "mean":
        totals = totals / wrap(jnp.bincount(bags, length=count + 1).clip(1)[:, None])
    return totals.narrow(0, 0, count)
