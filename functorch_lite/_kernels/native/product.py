"""A contraction of two arrays as a stack of matrix products, with nothing transposed first."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jax import Array

from functorch_lite._kernels.native import library
from functorch_lite._kernels.native.library import Axis

_MIN_MULTIPLY_ADDS = 2**14  # below this, XLA compiles the product into the code around it
_SIDES_FOR_XLA = range(128, 1024)  # on two matrices with such sides, its kernel is a little faster
_LANES = 8
_A, _B, _RESULT = range(3)


def _size(axes: Sequence[Axis]) -> int:
    return math.prod(axis.size for axis in axes)


class _Plan(NamedTuple):
    """The columns are one axis of the right operand. Its other axes count as batch."""

    batch: list[Axis]
    rows: list[Axis]
    inner: list[Axis]
    columns: list[Axis]

    def cycles(self) -> float:
        """A rough cost: the tiles, the copy of the right operand, and the stores."""
        batch, rows, inner, columns = map(_size, self)
        (_, read, written), is_transpose = self.columns[0].strides, self.inner[-1].strides[_B] == 1
        tiles = max(rows, 4) * max(-(-columns // _LANES), 1.4) * inner / 2
        packing = inner * columns * (0.25 if read == 1 else 0.4 if is_transpose else 2)
        return batch * (200 + tiles + packing + rows * columns * (0.1 if written == 1 else 2))


def _plans(shapes: Sequence[Sequence[int]], spec: Sequence[str]) -> Iterator[_Plan]:
    sizes = dict(zip(spec[_A] + spec[_B], (*shapes[_A], *shapes[_B])))
    strides = [dict(zip(labels, library.strides_of(s))) for labels, s in zip(spec, shapes)]

    def axes(order: int, lacking: int | None) -> list[Axis]:
        pattern = [side != lacking for side in range(3)]
        chosen = (c for c in spec[order] if [c in labels for labels in spec] == pattern)
        return library.merged(Axis(sizes[c], tuple(s.get(c, 0) for s in strides)) for c in chosen)

    shared, rows, inner = axes(_RESULT, None), axes(_RESULT, _B), axes(_B, _RESULT)
    free = axes(_RESULT, _A) if inner else []
    if not rows:  # XLA fuses a product with a vector well, unless it must transpose the other side
        free, rows = free if len(free) > 1 else [], [Axis(1, (0, 0, 0))]
    for i, columns in enumerate(free):
        yield _Plan(shared + free[:i] + free[i + 1 :], rows, inner, [columns])


def contract(a: Array, b: Array, spec: tuple[str, str, str]) -> Any:
    """The einsum `spec`. It declines outer products and those with a vector, which XLA fuses."""
    sizes = dict(zip(spec[_A] + spec[_B], a.shape + b.shape))
    if math.prod(sizes.values()) < _MIN_MULTIPLY_ADDS or not library.takes(a, b):
        return NotImplemented
    if set(map(len, spec)) == {2} and all(size in _SIDES_FOR_XLA for size in sizes.values()):
        return NotImplemented
    shape = tuple(sizes[label] for label in spec[_RESULT])
    options = [
        (plan, (left, right))
        for left, right, labels in ((a, b, spec), (b, a, (spec[_B], spec[_A], spec[_RESULT])))
        for plan in _plans((left.shape, right.shape, shape), labels)
    ]
    if not options:
        return NotImplemented
    plan, operands = min(options, key=lambda option: option[0].cycles())
    listed = (number for axes in plan for number in library.listed(axes))
    return library.call("product", operands, [shape], listed)[0].astype(a.dtype)
