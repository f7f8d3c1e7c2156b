"""Hints for shapes that do not fit. Each spells out code that makes the call work."""

import math
from collections.abc import Sequence
from typing import Any

from functorch_lite.shapes._dims import show

Dims = Sequence[Any]


def call(name: str, method: str, args: Dims) -> str:
    """The source text of `name.method(*args)`."""
    return f"{name}.{method}({', '.join(map(str, args)) or '()'})"


def broadcastable(a: Dims, b: Dims) -> bool:
    return all(m == n or m == 1 or n == 1 for m, n in zip(reversed(a), reversed(b)))


def transposed(dims: Dims) -> tuple[Any, ...]:
    return (*dims[:-2], dims[-1], dims[-2])


def channels_first(ndim: int, batched: bool = True) -> tuple[int, ...]:
    """The permutation that moves a last channel dimension ahead of the spatial ones."""
    return (*range(batched), ndim - 1, *range(batched, ndim - 1))


def _permutation(actual: Dims, expected: Dims) -> tuple[int, ...] | None:
    unused = list(range(len(actual)))
    order = []
    for size in expected:
        axis = next((axis for axis in unused if actual[axis] == size), None)
        if axis is None:
            return None
        unused.remove(axis)
        order.append(axis)
    return None if unused else tuple(order)


def _reordering(actual: Dims, expected: Dims, name: str) -> str | None:
    ndim = len(actual)
    order = _permutation(actual, expected)
    if order is None:
        return None
    if transposed(actual) == expected:
        return f"the last two dimensions are swapped: use {name}.mT."
    for batched in (True, False):
        first = channels_first(ndim, batched)
        if tuple(actual[axis] for axis in first) == expected:
            return f"the channels come last, not first: use {call(name, 'permute', first)}."
    return f"the dimensions are in another order: use {call(name, 'permute', order)}."


def rearrangement(actual: Dims, expected: Dims, name: str = "x") -> str | None:
    """How to turn `actual` into `expected` by adding, dropping or moving dimensions, if at all."""
    actual, expected = tuple(actual), tuple(expected)
    if actual == expected:
        return None
    for axis in range(len(expected)):
        if (*actual[:axis], 1, *actual[axis:]) == expected:
            return f"add a dimension of size 1: use {name}.unsqueeze({axis})."
    for axis in range(len(actual)):
        if (*expected[:axis], 1, *expected[axis:]) == actual:
            return f"drop a dimension of size 1: use {name}.squeeze({axis})."
    if reordering := _reordering(actual, expected, name):
        return reordering
    if [size for size in actual if size != 1] == [size for size in expected if size != 1]:
        return f"only dimensions of size 1 differ: use {call(name, 'reshape', expected)}."
    return None


def suggest_fix(actual: Dims, expected: Dims, *, name: str = "x") -> str:
    """The hint for a tensor `name` of shape `actual` where `expected` was wanted.

    It says to add a dimension, drop one, transpose or permute, or else which dimension differs.
    """
    actual, expected = tuple(actual), tuple(expected)
    if actual == expected:
        return f"nothing to change: both shapes are {show(actual)}."
    if hint := rearrangement(actual, expected, name):
        return hint
    if len(actual) == len(expected):
        differences = (
            f"dimension {axis} has size {size} but should have size {wanted}"
            for axis, (size, wanted) in enumerate(zip(actual, expected))
            if size != wanted
        )
        return f"{'; '.join(differences)}."
    if math.prod(actual) == math.prod(expected):
        return f"the number of elements is right: use {call(name, 'reshape', expected)}."
    return f"{show(actual)} is {len(actual)}-D but should be {len(expected)}-D: {show(expected)}."


def broadcast_hint(shapes: Sequence[Dims]) -> str | None:
    """A change to one operand, named `a`, `b`, ... in order, after which all of them broadcast."""

    def fits(position: int, changed: Dims) -> bool:
        trial = [*shapes[:position], changed, *shapes[position + 1 :]]
        return all(broadcastable(a, b) for a in trial for b in trial)

    ndim = max(map(len, shapes))
    # An op may have further operands, so only a pair can be named without doubt.
    for position in reversed(range(len(shapes))):
        dims = tuple(shapes[position])
        name = "ab"[position] if len(shapes) == 2 else "x"
        subject = f"the operand {name} of shape {show(dims)}"
        for extra in range(1, ndim - len(dims) + 1):
            if fits(position, dims + (1,) * extra):
                return (
                    f"sizes are matched from the right, and {subject} fits further left: "
                    f"use {name}[...{', None' * extra}]."
                )
        if len(dims) >= 2 and fits(position, transposed(dims)):
            return f"{subject} fits when transposed: use {name}.mT."
    return None
