"""`x[index]` and `x.at[index]`, for every form of index that PyTorch takes.

A subscript is read before the step begins, into a static Route and its index arrays. That is where
a mask becomes positions. Outside `jit`, the starts of slices are data too, so that a loop over
`x[i]` or `x[i : i + 32]` compiles once.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from functorch_lite._ops._scalars import scalar
from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._ops.indexing.lookup import Addressing, checked, read, write
from functorch_lite._ops.shaping.boxes import Box, crop, paste, slice_extent
from functorch_lite._rules import Array, Index, Mask, Raw, Scalar, Tensor, composite, wrap
from functorch_lite._rules.declare import plain_function
from functorch_lite._tensor.convert import is_array, to_array
from functorch_lite._tensor.tensor import host_value, unwrap
from functorch_lite._tracing import concrete, is_staging
from functorch_lite._warnings import warn
from functorch_lite.dtypes import can_cast, result_type
from functorch_lite.dtypes._types import int64, is_inexact, uint8
from functorch_lite.errors import (
    ArgumentError,
    DimError,
    DTypeError,
    OutOfRangeError,
    ShapeError,
    TransformError,
)
from functorch_lite.shapes import Shape, infer_broadcast, infer_expand
from functorch_lite.shapes._dims import known_less, show

FIXED_SIZE_HINT = (
    "keep the size fixed with fl.where(mask, x, 0) or x.at[mask].set(0), "
    "or index with fl.nonzero_static(mask, size=n)."
)
_LONGEST_TUPLE_AS_LIST = 31  # PyTorch reads a list of up to this many subscripts as a tuple
_ELEMENTWISE = {"add": "add", "multiply": "mul", "min": "minimum", "max": "maximum"}


class SubscriptError(ArgumentError, IndexError):
    """Something that is not an index was used as one."""


@dataclass(frozen=True)
class Route:
    """The static part of a subscript: crop `box`, reshape it to `view`, then look up arrays."""

    box: Box
    view: tuple[Any, ...]
    dims: tuple[int, ...]  # the dimensions of the view that arrays index
    named: tuple[int, ...]  # the same dimensions, as the user counts them
    at: int  # where the arrays' dimensions go in the result

    @property
    def addressing(self) -> Addressing:
        return Addressing(self.dims, self.at)

    def positions(self, indices: Sequence[Tensor]) -> list[Array]:
        try:
            infer_broadcast(*(index.shape for index in indices))
        except ShapeError as error:
            raise DimError(f"the index tensors do not match: {error.reason}", error.hint) from None
        return [
            checked(index, self.view[dim], named, negative=True)
            for index, dim, named in zip(indices, self.dims, self.named)
        ]


def _as_tuple(index: Any) -> tuple[Any, ...]:
    if isinstance(index, tuple):
        return index
    is_short_list = isinstance(index, list) and len(index) <= _LONGEST_TUPLE_AS_LIST
    if is_short_list and not all(isinstance(item, int | float | np.generic) for item in index):
        warn(
            "As in PyTorch, a list of lists, tensors or slices indexes several dimensions. "
            "Write x[tuple(index)] for that, or x[fl.tensor(index)] to index the first."
        )
        return tuple(index)
    return (index,)


def _as_item(item: Any) -> Any:
    """One subscript as None, an ellipsis, a slice, an integer or a Tensor."""
    if item is None or item is ... or type(item) in (int, slice):
        return item
    if jax.export.is_symbolic_dim(item):
        return item
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return int(item)
    if not (isinstance(item, bool | np.bool_ | list | tuple | range) or is_array(item)):
        raise SubscriptError(
            f"{item!r} is not an index: use integers, slices, None, ..., or tensors of integers "
            "or booleans."
        )
    array = to_array(item)
    if not is_array(item) and array.size == 0:
        array = to_array(item, int64)
    if is_inexact(array.dtype):
        raise SubscriptError(
            f"an index must hold integers or booleans, not {array.dtype}.",
            "convert it with index.long().",
        )
    if array.dtype == uint8:
        warn("As in PyTorch, a uint8 index is a mask. Write index.bool() or index.long().")
        return wrap(array).to(np.dtype(bool))
    return wrap(array)


def _is_mask(item: Any) -> bool:
    return isinstance(item, Tensor) and item.dtype == bool


def _without_ellipsis(items: list[Any], shape: Shape) -> list[Any]:
    """The subscripts, with a full slice for each dimension that they leave out."""
    gaps = [i for i, item in enumerate(items) if item is ...]
    if len(gaps) > 1:
        raise SubscriptError("an index can have only one ellipsis (...).")
    used = sum(x.ndim if _is_mask(x) else x is not None and x is not ... for x in items)
    if used > shape.ndim:
        raise DimError(
            f"too many indices: {used} for the {shape.ndim} dimensions of {shape}.",
            None if shape else "to read the number in a 0-d tensor, use x.item().",
        )
    gap = gaps[0] if gaps else len(items)
    return [*items[:gap], *[slice(None)] * (shape.ndim - used), *items[gap + 1 :]]


def position_in(index: Any, size: Any, dim: int) -> Any:
    """A static index, counted from the front."""
    position = index + size if index < 0 else index
    if known_less(position, 0) or known_less(size - 1, position):
        raise OutOfRangeError(f"index {index} is out of range for dimension {dim}, of size {size}.")
    return position


def _extent(item: slice, size: Any) -> tuple[Any, Any, int]:
    bounds = (item.start, item.stop, item.step)
    if any(concrete(unwrap(bound)) is None for bound in bounds if bound is not None):
        raise TransformError(
            "a slice's bounds set the size of the result, so they cannot be traced.",
            "for a traced start and a fixed length, use x.narrow(dim, start, length).",
        )
    return slice_extent(*bounds, size)


def _grid_position(dims: list[int], scalars: list[int]) -> int:
    """Where the indices' dimensions go: in their place if they are adjacent, or else in front.

    Unlike NumPy, PyTorch selects with integers first, so those never come between two others.
    """
    spots = [dim - sum(s < dim for s in scalars) for dim in dims if dim not in scalars]
    return spots[0] if spots and spots[-1] - spots[0] == len(spots) - 1 else 0


def _parse(shape: Shape, items: Sequence[Any]) -> tuple[Route, list[Tensor]]:
    """The route for these subscripts, and their index tensors and masks in order."""
    box, dim = Box.of(shape), 0
    view: list[Any] = []
    arrays, dims, named, scalars = [], [], [], []
    for item in _without_ellipsis([_as_item(item) for item in items], shape):
        if item is None:
            view.append(1)
        elif isinstance(item, slice):
            box = box.along(dim, *_extent(item, shape[dim]))
            view.append(box.lengths[dim])
            dim += 1
        elif isinstance(item, Tensor):
            count = item.ndim if _is_mask(item) else 1
            sizes = shape[dim : dim + count]
            if _is_mask(item) and item.shape != sizes:
                raise DimError(
                    f"the mask has shape {item.shape}, but from dimension {dim} on, "
                    f"{shape} has {sizes}."
                )
            if not item.ndim and count:
                scalars.append(len(view))
            for offset, size in enumerate(sizes or [1]):  # a 0-d mask indexes a new dimension
                dims.append(len(view))
                named.append(dim + offset)
                view.append(size)
            arrays.append(item)
            dim += count
        else:
            box = box.along(dim, position_in(item, shape[dim], dim), 1)
            dim += 1
    return Route(box, tuple(view), tuple(dims), tuple(named), _grid_position(dims, scalars)), arrays


def true_positions(mask: Tensor, hint: str = FIXED_SIZE_HINT) -> tuple[np.ndarray, ...]:
    """Along each dimension, the positions of a mask's true entries. A 0-d mask counts as 1-D."""
    return np.nonzero(np.atleast_1d(host_value(mask, hint=hint)))


def _indices(input: Tensor, route: Route, arrays: list[Tensor]) -> list[Any]:
    """An index for each of the route's dimensions, with every mask turned into positions."""
    indices = [index for x in arrays for index in (true_positions(x) if _is_mask(x) else [x])]
    if concrete(input.array) is None:  # the step cannot raise here, not even for `x[[0, 99]]`
        for index, dim, named in zip(indices, route.dims, route.named):
            known = concrete(unwrap(index))
            if known is not None and known.size:
                for extreme in (np.asarray(known).min(), np.asarray(known).max()):
                    position_in(int(extreme), route.view[dim], named)
    return indices


def _movable(input: Tensor, route: Route) -> tuple[Route, tuple[int | None, ...]]:
    """Outside `jit`, the route with its box at the origin, and the offsets that put it back."""
    box, shape = route.box, input.array.shape
    if box.lengths == shape or is_staging():
        return route, ()
    offsets = [None if n == size else at for at, n, size in zip(box.starts, box.lengths, shape)]
    return Route(box.at_origin(), route.view, route.dims, route.named, route.at), tuple(offsets)


@composite(name="__getitem__")
def _getitem(
    input: Tensor, indices: Sequence[Index], route: Route, offsets: Sequence[Index | None]
) -> Tensor:
    region = crop(input, route.box, offsets).reshape(route.view)
    return read(region, route.positions(indices), route.addressing) if indices else region


@plain_function(places="Tensor")
def __getitem__(input: Tensor, index: Any) -> Tensor:
    """The entries that integers, slices, None, `...`, index tensors and masks pick.

    The size of what a mask picks depends on its values, so under `jit` use `fl.where`. To change
    entries, write `x = x.at[index].set(value)`.

    Args:
        input: The tensor to read from.
        index: One subscript, or a tuple with one for each leading dimension. None adds a dimension,
            and `...` stands for all that are left out. A slice's step must be positive.

    Examples:
        >>> x = fl.arange(6).reshape(2, 3)
        >>> x[:, -1].tolist(), x[[0, 1], [2, 0]].tolist(), x[x > 3].tolist()
        ([2, 5], [2, 3], [4, 5])
        >>> x.at[0].set(9).tolist()
        [[9, 9, 9], [3, 4, 5]]
    """
    route, arrays = _parse(input.shape, _as_tuple(index))
    indices = _indices(input, route, arrays)
    return _getitem(input, indices, *_movable(input, route))


def read_box(input: Tensor, box: Box, shape: Sequence[int]) -> Tensor:
    """The entries in `box`, reshaped. Outside `jit`, a box in a new place compiles nothing."""
    return _getitem(input, (), *_movable(input, Route(box, tuple(shape), (), (), 0)))


def _fitted(value: Scalar, dtype: Any, shape: Sequence[int], mode: str) -> Tensor:
    """`value` in `dtype`, with as many dimensions as the `shape` that it must broadcast to."""
    if mode != "set" and not can_cast(result_type(value), dtype):
        raise DTypeError(
            f"cannot {mode} in place with a {result_type(value)} value, as the tensor is {dtype}.",
            "convert the tensor first, with x.to(dtype).",
        )
    values = value.to(dtype) if isinstance(value, Tensor) else scalar("value", value, dtype)
    sizes = values.shape
    while sizes.ndim > len(shape) and sizes[0] == 1:
        sizes = sizes[1:]
    try:
        infer_expand(sizes, shape)
    except ShapeError:
        raise ShapeError(
            f"a value of shape {values.shape} does not broadcast to {show(shape)}, "
            "the shape that the index picks."
        ) from None
    return values.reshape((1,) * (len(shape) - sizes.ndim) + sizes)


def _combined(region: Tensor, values: Tensor, mode: str) -> Tensor:
    if mode == "set":
        return values.expand(region.shape)
    return getattr(region, _ELEMENTWISE[mode])(values)


def _update(
    input: Tensor,
    indices: Sequence[Index],
    mask: Mask | None,
    value: Scalar,
    mode: str,
    route: Route,
    offsets: Sequence[Index | None],
) -> Tensor:
    region, addressing = crop(input, route.box, offsets).reshape(route.view), route.addressing
    if mask is not None:
        values = _fitted(value, input.dtype, addressing.values_shape(route.view, [1]), mode)
        ones = (1,) * len(route.dims)
        values = values.reshape(values.shape[: route.at] + ones + values.shape[route.at + 1 :])
        mask = mask.reshape(mask.shape + (1,) * (region.ndim - route.dims[-1] - 1))
        region = where(mask, _combined(region, values, mode), region)
    elif indices:
        positions = route.positions(indices)
        shape = addressing.values_shape(route.view, infer_broadcast(*(x.shape for x in indices)))
        region = write(
            region, positions, _fitted(value, input.dtype, shape, mode), addressing, mode
        )
    else:
        region = _combined(region, _fitted(value, input.dtype, route.view, mode), mode)
    return paste(input, region.reshape(route.box.lengths), route.box, offsets)


_update_step = composite(name="at_update")(_update)


def write_box(input: Tensor, values: Tensor, box: Box) -> Tensor:
    """A copy with `values` in place of `read_box(input, box, values.shape)`."""
    route = Route(box, tuple(values.shape), (), (), 0)
    return _update_step(input, (), None, values, "set", *_movable(input, route))


def _apply_update(step: Any, input: Tensor, items: Sequence[Any], value: Any, mode: str) -> Tensor:
    route, arrays = _parse(input.shape, items)
    if len(arrays) == 1 and _is_mask(arrays[0]):
        # A value that is the same for every true entry does not need to know how many there are.
        sizes = getattr(value, "shape", ())
        from_end = len(route.view) - route.dims[-1]
        if len(sizes) < from_end or sizes[-from_end] == 1:
            return step(input, (), arrays[0], value, mode, *_movable(input, route))
    return step(input, _indices(input, route, arrays), None, value, mode, *_movable(input, route))


@plain_function(places="internal")
def at_update(input: Tensor, index: Any, value: Any, mode: str) -> Tensor:
    """A copy of `input`, with `value` set, added, multiplied or compared in at `index`."""
    if isinstance(value, list | tuple):
        exact = mode == "set" or is_inexact(input.dtype)
        value = wrap(to_array(value, input.dtype if exact else None))
    return _apply_update(_update_step, input, _as_tuple(index), value, mode)


def _has_mask(input: Any, indices: Any = (), *args: Any, **kwargs: Any) -> bool:
    items = indices if isinstance(indices, list | tuple) else [indices]
    return any(result_type(x) in (np.dtype(bool), uint8) for x in items if is_array(x))


@composite(eager=_has_mask, differs="of values put at one position, only the last gets a gradient")
def index_put(
    input: Tensor, indices: Sequence[Raw | None], values: Tensor, accumulate: bool = False
) -> Tensor:
    """A copy with `values` at `indices`, a tensor for each dimension; or added, to `accumulate`."""
    if not isinstance(indices, tuple):
        raise ArgumentError("indices must be a tuple of tensors.", "for one, write (index,).")
    if values.dtype != input.dtype:
        raise DTypeError(
            f"values is {values.dtype}, but the input is {input.dtype}.",
            "convert it with values.to(input.dtype).",
        )
    items = [slice(None) if index is None else index for index in indices]
    return _apply_update(_index_put_step, input, items, values, "add" if accumulate else "set")


_index_put_step = composite(name="index_put")(_update)
