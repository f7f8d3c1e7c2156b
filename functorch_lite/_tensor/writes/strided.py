"""`stride` and `as_strided`, which exist only in a scope, since that follows PyTorch's layouts."""

import operator
from collections.abc import Sequence
from typing import Any

from functorch_lite._registry import find
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._tensor.writes import strides as layouts
from functorch_lite._tensor.writes.places import PLACES, strides_of
from functorch_lite._tensor.writes.state import suspended, writing
from functorch_lite._tensor.writes.views import View, as_made_now
from functorch_lite.errors import ArgumentError, TransformError
from functorch_lite.shapes._dims import normalize_dim

_INSTEAD = "take the elements with unfold, diagonal or indexing."


def stride(input: Tensor, dim: int | None = None) -> Any:
    """The step in PyTorch's memory along each dimension, or along `dim`."""
    steps = _known_steps(input, "stride")
    return steps if dim is None else steps[normalize_dim(dim, input.ndim)]


def as_strided(
    input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    """The view with this size and these steps in PyTorch's memory. It must stay inside `input`."""
    size, stride = tuple(map(operator.index, size)), tuple(map(operator.index, stride))
    offset = operator.index(storage_offset or 0)
    if len(size) != len(stride) or min(*size, *stride, offset, 0) < 0:
        reason = f"size {size} and stride {stride} need one length, and nothing may be negative."
        raise ArgumentError(reason, op="as_strided")
    steps = _known_steps(input, "as_strided")
    order = sorted(range(input.ndim), key=lambda dim: -steps[dim])
    in_memory = input.permute(order)
    last = offset + sum((n - 1) * step for n, step in zip(size, stride))
    is_beyond = 0 not in size and last >= input.numel()
    if (
        is_beyond
        or not in_memory.is_contiguous()
        or (storage_offset is not None and _is_part(input))
    ):
        raise TransformError(
            f"size {size} and stride {stride} may reach memory outside this tensor, whose shape "
            f"is {input.shape} and whose strides are {steps}.",
            f"call it on the whole of the base, or {_INSTEAD}",
            op="as_strided",
        )

    def addresses() -> Any:
        total = find("full").function((), offset)
        for n, step in zip(size, stride):
            total = total[..., None] + find("arange").function(n) * step
        return total

    def put(base: Any, new: Any) -> Any:
        return base.at[addresses()].set(new)

    repeats = _may_repeat(size, stride)
    view = View(lambda x: x[addresses()], None if repeats else put, layouts.Strides(stride))
    flat = in_memory.view(-1)
    with suspended():
        result = view.read(flat)
    writing.scope.add_view(result, flat, as_made_now(view))
    return result


def _known_steps(tensor: Tensor, op: str) -> tuple[int, ...]:
    strides = strides_of(tensor)
    if not strides.is_known or not all(isinstance(n, int) for n in tensor.shape):
        raise TransformError(
            "the layout that PyTorch would give this tensor is not known.",
            f"call .contiguous() first, or {_INSTEAD}",
            op=op,
        )
    return strides.steps


def _is_part(tensor: Tensor) -> bool:
    """Whether its first element may not be the first in memory."""
    place = PLACES.get(tensor)
    while place and place.base:
        place = place.base
    if place is None:
        return False
    outer = place.memory.outer
    sizes = [place.array.size, *(x.numel() for x in outer)]
    return any(size != tensor.numel() for size in sizes) or any(map(_is_part, outer))


def _may_repeat(size: Sequence[int], stride: Sequence[int]) -> bool:
    reach = 0
    for step, n in sorted(zip(stride, size)):
        if n > 1 and step <= reach:
            return True
        reach += (n - 1) * step
    return False
