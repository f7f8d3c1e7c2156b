"""Reading and replacing a box: evenly spaced entries along each dimension."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import lax
from jax.core import max_dim, min_dim

from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._rules import Array, Index, Tensor, define_op, wrap
from functorch_lite._rules.meshes import joint_split, split_as, split_of
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes._dims import as_size, known_less


@dataclass(frozen=True)
class Box:
    """Along each dimension, `length` entries from `start`, `step` apart."""

    starts: tuple[Any, ...]
    lengths: tuple[Any, ...]
    steps: tuple[int, ...]

    @classmethod
    def of(cls, lengths: Sequence[Any]) -> Box:
        """The box of this shape at the origin."""
        return cls((0,) * len(lengths), tuple(lengths), (1,) * len(lengths))

    def along(self, dim: int, start: Any, length: Any, step: int = 1) -> Box:
        """This box, with another extent along `dim`."""
        fields = zip((self.starts, self.lengths, self.steps), (start, length, step))
        return Box(*((*old[:dim], new, *old[dim + 1 :]) for old, new in fields))

    def at_origin(self) -> Box:
        return Box((0,) * len(self.starts), self.lengths, self.steps)

    @property
    def spans(self) -> tuple[Any, ...]:
        """The number of entries from the first to the last."""
        return tuple(max_dim((n - 1) * step + 1, 0) for n, step in zip(self.lengths, self.steps))


def slice_extent(start: Any, stop: Any, step: Any, size: Any) -> tuple[Any, Any, int]:
    """The start, length and step of `start:stop:step` in a dimension, which may be symbolic."""

    def position(bound: Any, default: Any) -> Any:
        if bound is None:
            return default
        bound = as_size(bound, "a slice's bound")
        return max_dim(bound + size, 0) if bound < 0 else min_dim(bound, size)

    step = 1 if step is None else as_size(step, "a slice's step")
    if known_less(step, 1):
        raise ArgumentError(
            f"a slice's step must be positive, but it is {step}.",
            "to reverse a dimension, use x.flip(dim)." if step else None,
        )
    first = position(start, 0)
    return first, max_dim((position(stop, size) - first + step - 1) // step, 0), step


@define_op(view=True)
def _slice(x: Array, *, box: Box) -> Array:
    stops = [start + span for start, span in zip(box.starts, box.spans)]
    return split_as(split_of(x), lambda x: lax.slice(x, box.starts, stops, box.steps), x)


@_slice.defvjp
def _slice_vjp(g: Tensor, out: Tensor, x: Tensor, *, box: Box) -> Tensor:
    return embed(g, box, x.shape)


@define_op(linear="x")
def _embed(x: Array, *, box: Box, shape: tuple[int, ...]) -> Array:
    widths = [
        (start, size - start - span, step - 1)
        for start, span, step, size in zip(box.starts, box.spans, box.steps, shape)
    ]
    return split_as(split_of(x), lambda x: lax.pad(x, jnp.zeros((), x.dtype), widths), x)


@_embed.defvjp
def _embed_vjp(g: Tensor, out: Tensor, x: Tensor, *, box: Box, shape: tuple[int, ...]) -> Tensor:
    return _slice(g, box=box)


def embed(x: Tensor, box: Box, shape: Sequence[int]) -> Tensor:
    """Zeros of `shape`, with `x` in `box`: the adjoint of `crop`."""
    return x if box.lengths == tuple(shape) else _embed(x, box=box, shape=shape)


def covered(box: Box, shape: Sequence[int]) -> Tensor:
    """The mask of `shape` that is true in `box`."""
    return embed(wrap(jnp.ones(box.lengths, bool)), box, shape)


@define_op(view=True)
def _window(x: Array, corner: Index, *, shape: tuple[int, ...]) -> Array:
    def read(x: Array, corner: Array) -> Array:
        return lax.dynamic_slice(x, list(corner), shape, allow_negative_indices=False)

    return split_as(split_of(x), read, x, corner)


@_window.defvjp
def _window_vjp(
    g: Tensor, out: Tensor, x: Tensor, corner: Tensor, *, shape: tuple[int, ...]
) -> Any:
    return _overwrite(wrap(jnp.zeros(x.shape, x.dtype)), g, corner), None


@define_op(linear="x + patch")
def _overwrite(x: Array, patch: Array, corner: Index) -> Array:
    def update(x: Array, patch: Array, corner: Array) -> Array:
        return lax.dynamic_update_slice(x, patch, list(corner), allow_negative_indices=False)

    return split_as(joint_split([x, patch]), update, x, patch, corner)


@_overwrite.defvjp
def _overwrite_vjp(g: Tensor, out: Tensor, x: Tensor, patch: Tensor, corner: Tensor) -> Any:
    hole = wrap(jnp.zeros(patch.shape, patch.dtype))
    return _overwrite(g, hole, corner), _window(g, corner, shape=patch.shape), None


def _corner(box: Box, offsets: Sequence[Tensor | None]) -> Tensor:
    starts = [0 if offset is None else offset.array for offset in offsets] or box.starts
    return wrap(jnp.stack([jnp.asarray(start, int) for start in starts]))


def crop(x: Tensor, box: Box, offsets: Sequence[Tensor | None] = ()) -> Tensor:
    """The entries of `x` in `box`. `offsets` move a box at the origin, and must keep it inside."""
    if offsets:
        x = _window(x, _corner(box, offsets), shape=box.spans)
    return x if box.lengths == x.shape else _slice(x, box=box)


def crop_along(x: Tensor, dim: int, start: Any, length: Any) -> Tensor:
    """`length` entries of `x` along `dim`, which the caller knows to fit."""
    return crop(x, Box.of(x.shape).along(dim, start, length))


def paste(x: Tensor, patch: Tensor, box: Box, offsets: Sequence[Tensor | None] = ()) -> Tensor:
    """`x`, with `patch` in place of `crop(x, box, offsets)`."""
    if box.lengths == x.shape:
        return patch
    corner, spans = _corner(box, offsets), box.spans
    if spans != box.lengths:
        comb = box.at_origin()
        between = _window(x, corner, shape=spans)
        patch = where(covered(comb, spans), embed(patch, comb, spans), between)
    return _overwrite(x, patch, corner)
