"""Sliding windows over channels-last arrays, `[batch, *spatial, channels]`."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

Sizes = tuple[int, ...]
Padding = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Windows:
    """Where a kernel's windows lie. Each field has one entry for each spatial axis.

    Tap `t` of window `o` reads the input at `o * stride + t * dilation - before`.
    """

    input_size: Sizes
    output_size: Sizes
    kernel_size: Sizes
    stride: Sizes
    dilation: Sizes
    before: Sizes  # the padding at the start; a negative amount crops

    @property
    def rank(self) -> int:
        return len(self.kernel_size)

    @property
    def tap_count(self) -> int:
        return math.prod(self.kernel_size)

    @property
    def span(self) -> Sizes:
        """How much of the input one window covers."""
        return tuple((size - 1) * gap + 1 for size, gap in zip(self.kernel_size, self.dilation))

    @property
    def padding(self) -> Padding:
        """The padding that makes the input end exactly where the last window does."""
        axes = zip(self.input_size, self.output_size, self.stride, self.span, self.before)
        return tuple(
            (before, (windows - 1) * step + span - size - before)
            for size, windows, step, span, before in axes
        )

    @property
    def transposed_padding(self) -> Padding:
        """The padding of the output, once spread `stride` apart, for the transposed windows."""
        return tuple(
            (span - 1 - before, span - 1 - after)
            for span, (before, after) in zip(self.span, self.padding)
        )

    def taps(self) -> Iterator[Sizes]:
        """Every position in the kernel, in row-major order."""
        return itertools.product(*map(range, self.kernel_size))

    def pad(self, x: jax.Array, value: Any = 0) -> jax.Array:
        return pad_spatial(x, self.padding, value)

    def read(self, padded: jax.Array, tap: Sizes) -> jax.Array:
        """What one tap reads in every window."""
        start = [index * gap for index, gap in zip(tap, self.dilation)]
        return slice_spatial(padded, start, self.output_size, self.stride)


def pad_spatial(
    x: jax.Array, padding: Sequence[tuple[int, int]], value: Any = 0, spread: Sizes | None = None
) -> jax.Array:
    """Pad or crop the spatial axes, after setting their elements `spread` apart."""
    steps = spread or (1,) * len(padding)
    spatial = [(before, after, step - 1) for (before, after), step in zip(padding, steps)]
    return lax.pad(x, jnp.asarray(value, x.dtype), [(0, 0, 0), *spatial, (0, 0, 0)])


def slice_spatial(
    x: jax.Array, start: Sequence[int], count: Sequence[int], step: Sequence[int]
) -> jax.Array:
    """`count` elements that are `step` apart, along each spatial axis."""
    stop = [first + (n - 1) * gap + 1 for first, n, gap in zip(start, count, step)]
    return lax.slice(x, (0, *start, 0), (x.shape[0], *stop, x.shape[-1]), (1, *step, 1))
