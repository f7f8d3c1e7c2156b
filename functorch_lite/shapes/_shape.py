"""`Shape`, the tuple of sizes that `Tensor.shape` returns."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, overload

from jax.core import max_dim

from functorch_lite.errors import ArgumentError, DimError, ShapeError
from functorch_lite.shapes._dims import (
    as_size,
    is_sequence,
    known_less,
    normalize_dim,
    normalize_dims,
    reported_as,
    show,
)
from functorch_lite.shapes._hints import broadcast_hint, broadcastable

_MOST_ELEMENTS = 2**59  # of 16 bytes each. XLA ends the process when such a size overflows.


class Shape(tuple[int, ...]):
    """An immutable tuple of sizes, equal to the plain tuple. Sizes may be zero or symbolic."""

    __slots__ = ()

    def __new__(cls, dims: Iterable[Any] = ()) -> Shape:
        if type(dims) is cls:
            return dims
        if isinstance(dims, str) or not isinstance(dims, Iterable):
            raise ArgumentError(f"a shape is a sequence of sizes, but got {dims!r}.", op="Shape")
        given = tuple(dims)
        try:
            checked = [as_size(size) for size in given]
        except ArgumentError as error:
            raise ShapeError(
                f"{show(given)} is not a shape: {error.reason}", error.hint, op="Shape"
            ) from None
        if any(known_less(size, 0) for size in checked):
            raise ShapeError(f"{show(given)} is not a shape: a size is negative.", op="Shape")
        if math.prod(size for size in checked if type(size) is int and size) >= _MOST_ELEMENTS:
            reason = f"{show(given)} is too large: its size in bytes would overflow 64 bits."
            raise ShapeError(reason, op="Shape")
        return super().__new__(cls, checked)

    @classmethod
    def scalar(cls) -> Shape:
        """The shape with no dimensions."""
        return cls()

    @classmethod
    def nonempty(cls, dims: Iterable[Any]) -> Shape:
        """The strict constructor, which also refuses a size of zero."""
        shape = cls(dims)
        if shape.is_empty:
            raise ShapeError(
                f"dimension {shape.index(0)} of {shape} has size 0.",
                f"to allow an empty shape, use Shape({shape}).",
                op="Shape.nonempty",
            )
        return shape

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self)

    def numel(self) -> int:
        """The number of elements."""
        return math.prod(self)

    def size(self, dim: int) -> int:
        """The size of dimension `dim`, which may be negative."""
        with reported_as("size"):
            if not self:
                raise DimError(f"dimension {dim} was asked for, but a scalar has no dimensions.")
            return self[normalize_dim(dim, len(self))]

    @property
    def strides(self) -> tuple[int, ...]:
        """Row-major strides, in elements. An empty dimension counts as size 1."""
        spans = [max_dim(size, 1) for size in self]
        return tuple(math.prod(spans[axis + 1 :]) for axis in range(len(self)))

    @property
    def is_scalar(self) -> bool:
        """Whether there are no dimensions."""
        return len(self) == 0

    @property
    def is_vector(self) -> bool:
        """Whether there is one dimension."""
        return len(self) == 1

    @property
    def is_matrix(self) -> bool:
        """Whether there are two dimensions."""
        return len(self) == 2

    @property
    def is_empty(self) -> bool:
        """Whether there are no elements."""
        return 0 in self

    @property
    def is_contiguous(self) -> bool:
        """Always true: no tensor is a strided view of another."""
        return True

    def is_broadcastable_with(self, other: Sequence[int]) -> bool:
        """Whether the two shapes broadcast."""
        return broadcastable(self, Shape(other))

    def broadcast_with(self, other: Sequence[int]) -> Shape:
        """The shape that the two broadcast to."""
        with reported_as("broadcast"):
            return broadcast([self, Shape(other)])

    def squeeze(self, dim: int | Sequence[int] | None = None) -> Shape:
        """Without the dimensions of size 1 among `dim` (default: all). Other sizes stay."""
        if is_sequence(dim) and not len(dim):  # type: ignore[arg-type]
            return self
        with reported_as("squeeze"):
            axes = normalize_dims(dim, len(self))
        return unchecked(size for axis, size in enumerate(self) if size != 1 or axis not in axes)

    def unsqueeze(self, dim: int) -> Shape:
        """With a new dimension of size 1 at `dim`."""
        with reported_as("unsqueeze"):
            axis = normalize_dim(dim, len(self) + 1)
        return unchecked((*self[:axis], 1, *self[axis:]))

    @overload
    def __getitem__(self, index: SupportsIndex, /) -> int: ...
    @overload
    def __getitem__(self, index: slice, /) -> Shape: ...
    def __getitem__(self, index: Any, /) -> Any:
        try:
            item = tuple.__getitem__(self, index)
        except IndexError:
            return self.size(index)  # raises, with the valid range
        return unchecked(item) if type(index) is slice else item

    # Joining does not validate, since `x.shape[:-1] + (-1,)` is a common target for `reshape`.
    def __add__(self, other: Any, /) -> Shape:
        return unchecked((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any, /) -> Shape:
        return unchecked((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, count: SupportsIndex, /) -> Shape:
        return unchecked(tuple(self) * count)

    __rmul__ = __mul__

    def __str__(self) -> str:
        return show(self)

    def __repr__(self) -> str:
        return f"Shape({show(self)})"


def unchecked(dims: Iterable[Any]) -> Shape:
    """A Shape of sizes that are known to be valid."""
    return tuple.__new__(Shape, dims)


def broadcast(shapes: Sequence[Shape]) -> Shape:
    """The shape that all of `shapes` broadcast to."""
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, size in enumerate(shape, -len(shape)):
            if result[axis] == 1:
                result[axis] = size
            elif size != 1 and size != result[axis]:
                listed = f"{', '.join(map(str, shapes[:-1]))} with {shapes[-1]}"
                raise ShapeError(
                    f"cannot broadcast {listed}: sizes {result[axis]} and {size} "
                    f"differ at dimension {axis}, and neither is 1.",
                    broadcast_hint(shapes),
                )
    return unchecked(result)
