"""Padding the last dimensions with a constant, or with the tensor's own entries."""

from __future__ import annotations

from collections.abc import Sequence

from jax.core import max_dim

from functorch_lite._ops._scalars import scalar
from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._ops.shaping.boxes import Box, covered, crop_along, embed
from functorch_lite._ops.shaping.joining import cat
from functorch_lite._rules import Scalar, Tensor, composite, require
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes._dims import known_less, show, sizes


def _trim(x: Tensor, dim: int, before: int, after: int) -> Tensor:
    """`x` without the entries that negative amounts cut off."""
    start = max_dim(-before, 0)
    length = x.shape[dim] - start - max_dim(-after, 0)
    if known_less(length, 0):
        raise ShapeError(
            f"the amounts {before} and {after} cut off more than all of dimension {dim}."
        )
    return crop_along(x, dim, start, length)


def _constant(x: Tensor, amounts: dict[int, tuple[int, int]], value: Scalar) -> Tensor:
    for dim, (before, after) in amounts.items():
        x = _trim(x, dim, before, after)
    box, shape = Box.of(x.shape), list(x.shape)
    for dim, (before, after) in amounts.items():
        box = box.along(dim, max_dim(before, 0), shape[dim])
        shape[dim] += max_dim(before, 0) + max_dim(after, 0)
    padded = embed(x, box, shape)
    if value is None:
        return padded
    return where(covered(box, shape), padded, scalar("value", value, x.dtype))


def _check_room(x: Tensor, dim: int, amounts: Sequence[int], most: int, mode: str) -> None:
    if any(known_less(max_dim(most, 0), amount) for amount in amounts):
        raise ShapeError(
            f"{mode} padding can add at most {max_dim(most, 0)} on each side of dimension {dim} "
            f"of {x.shape}, but the amounts are {show(amounts)}."
        )


def _reflect(x: Tensor, dim: int, before: int, after: int) -> Tensor:
    size, left, right = x.shape[dim], max_dim(before, 0), max_dim(after, 0)
    _check_room(x, dim, (before, after), size - 1, "reflect")
    head, tail = crop_along(x, dim, 1, left), crop_along(x, dim, size - 1 - right, right)
    return _trim(cat([head.flip(dim), x, tail.flip(dim)], dim), dim, before, after)


def _replicate(x: Tensor, dim: int, before: int, after: int) -> Tensor:
    def edge(position: int, count: int) -> Tensor:
        shape = (*x.shape[:dim], max_dim(count, 0), *x.shape[dim + 1 :])
        return crop_along(x, dim, position, 1).expand(shape)

    padded = cat([edge(0, before), x, edge(x.shape[dim] - 1, after)], dim)
    return _trim(padded, dim, before, after)


def _circular(x: Tensor, dim: int, before: int, after: int) -> Tensor:
    kept = _trim(x, dim, before, after)  # this mode alone wraps what is left after trimming
    size, left, right = kept.shape[dim], max_dim(before, 0), max_dim(after, 0)
    _check_room(kept, dim, (before, after), size, "circular")
    head, tail = crop_along(kept, dim, size - left, left), crop_along(kept, dim, 0, right)
    return cat([head, kept, tail], dim)


_MODES = {"reflect": _reflect, "replicate": _replicate, "circular": _circular}


@composite(places="F", differs="every mode pads any number of dimensions")
def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: Scalar | None = None
) -> Tensor:
    """Add entries at the ends of dimensions. A negative amount removes them.

    Args:
        input: The tensor.
        pad: A pair (before, after) for the last dimension, then a pair for the one before it, and
            so on. For images that is (left, right, top, bottom).
        mode: "constant", "reflect", "replicate" or "circular".
        value: The constant, by default 0.

    Examples:
        >>> x = fl.tensor([1.0, 2.0, 3.0])
        >>> F.pad(x, (1, 2))
        tensor([0., 1., 2., 3., 0., 0.])
        >>> F.pad(x, (1, 2), mode="reflect")
        tensor([2., 1., 2., 3., 2., 1.])
    """
    widths = sizes([pad])
    if len(widths) % 2 or len(widths) > 2 * input.ndim:
        raise ShapeError(
            f"pad must list a pair of amounts for each of up to {input.ndim} dimensions of "
            f"{input.shape}, but it is {show(widths)}."
        )
    amounts = dict(zip(reversed(range(input.ndim)), zip(widths[::2], widths[1::2])))
    if mode == "constant":
        return _constant(input, amounts, value)
    if mode not in _MODES:
        raise ArgumentError(f"mode must be one of {['constant', *_MODES]}, not {mode!r}.")
    if value is not None:
        require(value == 0, ArgumentError, f"{mode} padding takes no value, but got {{}}.", value)
    for dim, (before, after) in amounts.items():
        if input.shape[dim] == 0:
            raise ShapeError(f"dimension {dim} of {input.shape} has no entries to pad with.")
        input = _MODES[mode](input, dim, before, after)
    return input
