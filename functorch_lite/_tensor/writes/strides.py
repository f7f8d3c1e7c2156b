"""The strides that PyTorch would give a tensor. They decide whether `reshape` is a view there."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

_SYMBOLIC = 1009  # stands for a size that is not known, as in an exported program


class Strides(NamedTuple):
    """Steps that are not known have gaps, so whatever is a view of those is a view of any."""

    steps: tuple[int, ...]
    is_known: bool = True


def sizes_of(shape: Sequence[Any]) -> list[int]:
    return [n if isinstance(n, int) else _SYMBOLIC for n in shape]


def dense(shape: Sequence[Any], order: Sequence[int] | None = None, gap: int = 0) -> Strides:
    """Elements side by side, with the dimensions nested in `order`, from the outside in."""
    sizes, steps, step = sizes_of(shape), [0] * len(shape), 1 + gap
    for dim in reversed(range(len(shape)) if order is None else order):
        steps[dim], step = step, step * max(sizes[dim], 1) + gap
    return Strides(tuple(steps), not gap)


def unknown(shape: Sequence[Any]) -> Strides:
    return dense(shape, gap=1)


def _spread(shape: Sequence[Any], strides: Strides) -> list[tuple[int, int, int]]:
    """The dimension, size and step wherever the size is not 1."""
    every = zip(range(len(shape)), sizes_of(shape), strides.steps)
    return [entry for entry in every if entry[1] != 1]


def is_contiguous(shape: Sequence[Any], strides: Strides) -> bool:
    wanted = _spread(shape, dense(shape))
    return 0 in sizes_of(shape) or _spread(shape, strides) == wanted


def reshaped(shape: Sequence[Any], strides: Strides, new: Sequence[Any]) -> Strides | None:
    """The strides of a view in the `new` shape, or None if there is no such view."""
    if is_contiguous(shape, strides):
        return dense(new)
    if math.prod(sizes_of(shape)) != math.prod(sizes_of(new)):
        return None
    runs: list[list[int]] = []  # the length and step of each evenly spaced run, innermost first
    for _, size, step in reversed(_spread(shape, strides)):
        if runs and step == runs[-1][0] * runs[-1][1]:
            runs[-1][0] *= size
        else:
            runs.append([size, step])
    steps, left, step = [], 1, 1
    for size in reversed(sizes_of(new)):
        if left == 1 and size != 1:
            left, step = runs.pop(0)
        if left % size:
            return None
        steps.append(step)
        left, step = left // size, step * size
    return Strides(tuple(reversed(steps)), strides.is_known)


def of_result(
    shape: Sequence[Any], operands: Sequence[tuple[Sequence[Any], Strides]], keeps_order: bool
) -> Strides | None:
    """The strides of a new tensor, or None for a contiguous one.

    PyTorch's elementwise ops keep the order in which their operands lie in memory. Other ops give
    a contiguous result if the operands are in the usual order, and otherwise it depends on the op.
    """
    if sum(size != 1 for size in sizes_of(shape)) < 2:
        return None
    orders = []
    for own, strides in operands:
        moving = sorted((x for x in _spread(own, strides) if x[2]), key=lambda x: -x[2])
        if len(moving) > 1 and not strides.is_known:
            return unknown(shape)
        orders.append([dim + len(shape) - len(own) for dim, _, _ in moving])
    if all(order == sorted(order) for order in orders):
        return None
    longest = max(orders, key=len)
    ones = [dim for dim, size in enumerate(sizes_of(shape)) if size == 1]
    agree = all(order == [dim for dim in longest if dim in order] for order in orders)
    if keeps_order and agree and sorted(ones + longest) == list(range(len(shape))):
        return dense(shape, ones + longest)
    return unknown(shape)
