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


def _unmatched(short: Dims, long: Dims, stretch: bool) -> list[int] | None:
    """The dimensions of `long` that are left when those of `short` are found in it, from the right.

    With `stretch`, a size of 1 in `short` matches any size.
    """
    left: list[int] = []
    rest = list(short)
    for axis in reversed(range(len(long))):
        if rest and (rest[-1] == long[axis] or (stretch and rest[-1] == 1)):
            rest.pop()
        else:
            left.insert(0, axis)
    return None if rest else left


def _repetition(actual: Dims, expected: Dims, name: str) -> str | None:
    new = _unmatched(actual, expected, stretch=True)
    if new is None:
        return None
    if new != list(range(len(new))):  # `expand` adds leading dimensions by itself
        name += "".join(f".unsqueeze({axis})" for axis in new)
    return f"to repeat the values, use {call(name, 'expand', expected)}."


def _reduction(actual: Dims, expected: Dims, name: str) -> str | None:
    if not (extra := _unmatched(expected, actual, stretch=False)):
        return None
    dims = tuple(extra) if extra[1:] else extra[0]
    return f"to add up what is extra, use {name}.sum({dims}), or index it to pick one entry."


def suggest_fix(actual: Dims, expected: Dims, *, name: str = "x") -> str:
    """The hint for a tensor `name` of shape `actual` where `expected` was wanted.

    It gives the code that adds, drops, reorders, repeats or reduces dimensions to get there.
    Where no such code exists, it says which sizes are wrong.

    Args:
        actual: The shape that the tensor has.
        expected: The shape that it should have.
        name: What to call the tensor in the code.

    Examples:
        >>> fl.shapes.suggest_fix((2, 3), (2, 3, 4))
        '[2, 3] is 2-D but should be 3-D: to repeat the values, use x.unsqueeze(2).expand(2, 3, 4).'
    """
    actual, expected = tuple(actual), tuple(expected)
    if actual == expected:
        return f"nothing to change: both shapes are {show(actual)}."
    if hint := rearrangement(actual, expected, name):
        return hint
    fix = _repetition(actual, expected, name) or _reduction(actual, expected, name)
    if len(actual) == len(expected):
        differences = "; ".join(
            f"dimension {axis} has size {size} but should have size {wanted}"
            for axis, (size, wanted) in enumerate(zip(actual, expected))
            if size != wanted
        )
        return f"{differences}: {fix}" if fix else f"{differences}."
    if math.prod(actual) == math.prod(expected):
        return f"the number of elements is right: use {call(name, 'reshape', expected)}."
    fix = fix or (
        f"its {math.prod(actual)} elements cannot fill {show(expected)}, "
        f"so change the code that makes {name}."
    )
    return f"{show(actual)} is {len(actual)}-D but should be {len(expected)}-D: {fix}"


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
