"""Reversing, rotating and repeating entries, and grids of their combinations."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from functorch_lite._ops.indexing.lookup import read_along
from functorch_lite._ops.shaping.boxes import Box, crop
from functorch_lite._ops.shaping.joining import cat, stack
from functorch_lite._ops.shaping.views import listed_dims, spread
from functorch_lite._rules import (
    Array,
    Index,
    Tensor,
    composite,
    define_op,
    host_value,
    require,
    wrap,
)
from functorch_lite._tensor.convert import is_array
from functorch_lite.errors import ArgumentError, DomainError, DTypeError, ShapeError
from functorch_lite.shapes._dims import as_int, as_size, known_less, normalize_dim, show, sizes


@define_op(linear="x")
def _flip(x: Array, *, dims: tuple[int, ...]) -> Array:
    return lax.rev(x, dims)


@_flip.defvjp
def _flip_vjp(g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...]) -> Tensor:
    return _flip(g, dims=dims)


@composite()
def flip(input: Tensor, dims: int | Sequence[int], *more: int) -> Tensor:
    """Reverse the order of the entries along `dims`."""
    return _flip(input, dims=listed_dims(sizes([dims, *more]), input.ndim))


@composite()
def fliplr(input: Tensor) -> Tensor:
    """Reverse dimension 1."""
    return flip(input, 1)


@composite()
def flipud(input: Tensor) -> Tensor:
    """Reverse dimension 0."""
    if not input.ndim:
        raise ShapeError("a scalar has no dimension to reverse.")
    return flip(input, 0)


@composite()
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """Turn by `k` right angles, from the first of `dims` towards the second."""
    plane = listed_dims(dims, input.ndim)
    if len(plane) != 2:
        raise ArgumentError(f"dims must name two dimensions of {input.shape}, but it is {dims}.")
    turns = as_int(k, "k") % 4
    flipped = flip(input, [(), plane[1:], plane, plane[:1]][turns])
    return flipped.transpose(*plane) if turns % 2 else flipped


@composite(varies="shifts")
def roll(
    input: Tensor, shifts: Index | int | Sequence[int], dims: int | Sequence[int] | None = None
) -> Tensor:
    """Shift entries along `dims`, wrapping around the end. Without `dims`, as one vector."""
    amounts = shifts if isinstance(shifts, tuple) else (shifts,)
    if isinstance(shifts, Tensor) and shifts.ndim == 1:
        amounts = shifts.unbind()
    axes = () if dims is None else sizes([dims])
    if len(amounts) != max(len(axes), 1):
        raise ArgumentError(f"{len(amounts)} shifts were given for the dimensions {show(axes)}.")
    if not axes:
        return _roll_along(input.flatten(), amounts[0], 0).reshape(input.shape)
    for amount, dim in zip(amounts, axes):
        input = _roll_along(input, amount, normalize_dim(dim, input.ndim))
    return input


def _roll_along(x: Tensor, shift: Any, dim: int) -> Tensor:
    size = x.shape.size(dim)
    if size == 0:
        return x
    if isinstance(shift, Tensor):
        if shift.ndim:
            raise ShapeError(f"a shift must be one integer, not a tensor of shape {shift.shape}.")
        start = wrap(size - shift.array.astype(int) % size)
        offsets = [start if d == dim else None for d in range(x.ndim)]
        return crop(cat([x, x], dim), Box.of(x.shape), offsets)
    moved = as_size(shift, "a shift") % size
    return cat(x.split([size - moved, moved], dim)[::-1], dim)


def _counts(given: Sequence[Any]) -> tuple[int, ...]:
    counts = sizes(given)
    if any(known_less(count, 0) for count in counts):
        raise ArgumentError(f"a number of repeats must not be negative, but got {show(counts)}.")
    return counts


@composite()
def tile(input: Tensor, dims: int | Sequence[int], *more: int) -> Tensor:
    """Copies of the whole tensor side by side, so many along each of the last dimensions."""
    counts = _counts([dims, *more])
    shape = (1,) * (len(counts) - input.ndim) + input.shape
    pairs = list(zip((1,) * (input.ndim - len(counts)) + counts, shape))
    spaced = input.reshape([n for _, size in pairs for n in (1, size)])
    copies = spaced.expand([n for pair in pairs for n in pair])
    return copies.reshape([count * size for count, size in pairs])


@composite(places="Tensor")
def repeat(input: Tensor, repeats: int | Sequence[int], *more: int) -> Tensor:
    """Copies of the whole tensor side by side, so many along each dimension."""
    counts = _counts([repeats, *more])
    if len(counts) < input.ndim:
        raise ShapeError(
            f"{show(counts)} does not give a count for each dimension of {input.shape}.",
            "to repeat only the last dimensions use x.tile, and for NumPy's repeat "
            "x.repeat_interleave.",
        )
    return tile(input, counts)


def _size_depends_on_values(
    input: Any = None, repeats: Any = None, *args: Any, output_size: Any = None, **kwargs: Any
) -> bool:
    is_one_count = isinstance(repeats, int | np.integer) or not (
        repeats is None or is_array(repeats) or isinstance(repeats, list | tuple)
    )
    return output_size is None and not is_one_count


@composite(eager=_size_depends_on_values)
def repeat_interleave(
    input: Tensor,
    repeats: Index | int | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """Repeat each slice along `dim`, or each element, `repeats` times before the next.

    With a tensor of `repeats`, `jit` needs their sum as `output_size`. Given only the repeats,
    it repeats 0, 1, 2, ...
    """
    if repeats is None:
        counter = wrap(jnp.arange(input.numel(), dtype=input.dtype))
        return repeat_interleave(counter, input, dim, output_size=output_size)
    if isinstance(repeats, Tensor):
        return _repeat_each(input, repeats, dim, output_size)
    input, dim = _along(input, dim)
    (count,), shape = _counts([repeats]), input.shape
    if output_size not in (None, count * shape[dim]):
        raise ShapeError(f"output_size is {output_size}, but the result has {count * shape[dim]}.")
    copies = input.unsqueeze(dim + 1).expand(*shape[: dim + 1], count, *shape[dim + 1 :])
    return copies.flatten(dim, dim + 1)


def _along(input: Tensor, dim: int | None) -> tuple[Tensor, int]:
    return (input.flatten(), 0) if dim is None else (input, normalize_dim(dim, input.ndim))


def _repeat_each(input: Tensor, repeats: Tensor, dim: int | None, total: int | None) -> Tensor:
    size = input.numel() if dim is None else input.shape.size(dim)
    if repeats.shape not in ((), (1,), (size,)):
        raise ShapeError(
            f"repeats must be one count, or one for each of {size} entries, not {repeats.shape}."
        )
    if total is None:
        known = host_value(repeats, hint="pass the sum of the repeats as output_size.")
        total = int(np.broadcast_to(known.clip(0), size).sum())
        return repeat_interleave(input, repeats, dim, output_size=total)
    counts = jnp.broadcast_to(repeats.array.astype(int), (size,))
    adds_up = counts.sum() == total
    require(counts >= 0, DomainError, "a number of repeats must not be negative: {}.", counts)
    require(adds_up, DomainError, f"the repeats add up to {{}}, not {total}.", counts.sum())
    starts = jnp.zeros(total, int).at[jnp.cumsum(counts)].add(1, mode="drop")
    positions = jnp.where(adds_up & (counts >= 0).all(), jnp.cumsum(starts), -1)
    return read_along(*_along(input, dim), positions)


@composite(places="fl")
def meshgrid(
    *tensors: Tensor | Sequence[Tensor], indexing: str | None = None
) -> tuple[Tensor, ...]:
    """Each vector spread over the grid that they span. "xy" indexing swaps the first two axes."""
    vectors = spread(tensors)
    if indexing not in (None, "ij", "xy"):
        raise ArgumentError(f"indexing must be 'ij' or 'xy', not {indexing!r}.")
    if not vectors or any(x.ndim > 1 for x in vectors):
        raise ShapeError(f"needs one or more vectors, not {show(x.shape for x in vectors)}.")
    if len({x.dtype for x in vectors}) > 1:
        raise DTypeError(f"the dtypes must agree, but they are {show(x.dtype for x in vectors)}.")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis].numel() for axis in axes]
    return tuple(
        x.reshape([size if d == axis else 1 for d, size in enumerate(shape)]).expand(shape)
        for x, axis in zip(vectors, axes)
    )


@composite(places="fl")
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """Every way to pick one entry from each vector, one to a row."""
    if any(x.ndim != 1 for x in tensors):
        raise ShapeError(f"needs vectors, not {show(x.shape for x in tensors)}.")
    columns = [grid.flatten() for grid in meshgrid(*tensors)]
    return stack(columns, 1) if columns[1:] else columns[0]


@composite(places="fl")
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """Every way to pick `r` entries of a vector, in order, one to a row."""
    if input.ndim != 1:
        raise ShapeError(f"needs a vector, not {input.shape}.")
    if as_int(r, "r") < 0:
        raise ArgumentError(f"r must not be negative, but it is {r}.")
    if r == 0:
        return input.narrow(0, 0, 0)
    pick = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    rows = np.fromiter(pick(range(len(input)), r), np.dtype((np.int32, (r,))))
    return read_along(input, 0, jnp.asarray(rows))
