"""Slices along one dimension: taking them, replacing them, and sliding windows."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops._eager import if_number
from functorch_lite._ops.indexing.lookup import Addressing, checked, read_along, write
from functorch_lite._ops.indexing.subscripts import position_in, read_box, write_box
from functorch_lite._ops.shaping.boxes import Box, crop_along, slice_extent
from functorch_lite._ops.shaping.views import at_least
from functorch_lite._rules import Index, Raw, Tensor, composite, require
from functorch_lite.errors import ArgumentError, OutOfRangeError, ShapeError
from functorch_lite.shapes import Shape, suggest_fix
from functorch_lite.shapes._dims import as_size, known_less, normalize_dim


def _check_single(index: Tensor, name: str) -> None:
    if index.ndim:
        raise ShapeError(f"{name} must be one integer, not a tensor of shape {index.shape}.")


@composite(eager=if_number("start", 2))
def narrow(input: Tensor, dim: int, start: Index | int, length: int) -> Tensor:
    """`length` consecutive entries along `dim`, from `start`, which may be traced."""
    dim, length = normalize_dim(dim, input.ndim), as_size(length, "length")
    size = input.shape.size(dim)
    if known_less(length, 0):
        raise ArgumentError(f"length must not be negative, but it is {length}.")
    misfit = f"{length} entries from {{}} do not fit in dimension {dim} of {input.shape}."
    if isinstance(start, Tensor):
        _check_single(start, "start")
        given = start.array.astype(int)
        first = jnp.where(given < 0, given + size, given)
        require((first >= 0) & (first <= size - length), OutOfRangeError, misfit, start)
        return read_along(input, dim, first + jnp.arange(length))
    offset = start + size if start < 0 else start
    if known_less(offset, 0) or known_less(size, offset + length):
        raise OutOfRangeError(misfit.format(start))
    box = Box.of(input.shape).along(dim, offset, length)
    return read_box(input, box, box.lengths)


@composite(eager=if_number("index", 2))
def select(input: Tensor, dim: int, index: Index | int) -> Tensor:
    """The slice at `index` along `dim`, without that dimension."""
    dim = normalize_dim(dim, input.ndim)
    size = input.shape.size(dim)
    if isinstance(index, Tensor):
        _check_single(index, "index")
        return read_along(input, dim, checked(index, size, dim, negative=True))
    box = Box.of(input.shape).along(dim, position_in(index, size, dim), 1)
    return read_box(input, box, box.lengths[:dim] + box.lengths[dim + 1 :])


def replacement(src: Tensor, shape: Shape, input: Tensor) -> Tensor:
    """`src` in the dtype of `input`, if it has the `shape` of the part that it replaces."""
    if src.shape != shape:
        raise ShapeError(
            f"src is {src.shape}, but the part of {input.shape} that it replaces is {shape}.",
            suggest_fix(src.shape, shape, name="src"),
        )
    return src.to(input.dtype)


@composite(eager=if_number("index", 3))
def select_scatter(input: Tensor, src: Raw, dim: int, index: Index | int) -> Tensor:
    """A copy with `src` in place of `input.select(dim, index)`."""
    dim = normalize_dim(dim, input.ndim)
    size = input.shape.size(dim)
    values = replacement(src, input.shape[:dim] + input.shape[dim + 1 :], input)
    if isinstance(index, Tensor):
        _check_single(index, "index")
        position = checked(index, size, dim, negative=True)
        return write(input, [position], values, Addressing((dim,)), "set")
    box = Box.of(input.shape).along(dim, position_in(index, size, dim), 1)
    return write_box(input, values, box)


@composite(eager=if_number("start", 3))
def slice_scatter(
    input: Tensor,
    src: Raw,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    """A copy with `src` in place of the slice `start:end:step` along `dim`."""
    dim = normalize_dim(dim, input.ndim)
    box = Box.of(input.shape).along(dim, *slice_extent(start, end, step, input.shape.size(dim)))
    return write_box(input, replacement(src, Shape(box.lengths), input), box)


@composite(places="Tensor")
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Windows of `size` entries, `step` apart along `dimension`. Each lies in a new last one."""
    dim, table = normalize_dim(dimension, input.ndim), at_least(input, 1)
    size, step = as_size(size, "size"), as_size(step, "step")
    if known_less(size, 0) or known_less(step, 1):
        raise ArgumentError(f"size must be at least 0 and step at least 1, not {size} and {step}.")
    if known_less(table.shape[dim], size):
        raise ShapeError(f"a window of {size} does not fit in dimension {dim} of {input.shape}.")
    if not input.ndim:
        return crop_along(table, 0, 0, size)
    count = (input.shape[dim] - size) // step + 1
    if step == size:
        windows = crop_along(input, dim, 0, count * size).unflatten(dim, (count, size))
    else:
        windows = read_along(input, dim, step * jnp.arange(count)[:, None] + jnp.arange(size))
    return windows.movedim(dim + 1, -1)
