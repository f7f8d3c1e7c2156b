"""Depthwise convolution and its gradients, as sums of shifted slices.

XLA turns each sum into one loop, vectorised over the output channels. Channels are last throughout.
The terms are many, so they are written with `lax`, which traces faster than `jax.numpy`.
"""

import functools
import itertools
import math
from collections.abc import Iterable
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from functorch_lite._kernels.fusion import computed_once
from functorch_lite._kernels.windows import Sizes, Windows, pad_spatial, slice_spatial

_TILE_POSITIONS = 16  # the terms in one step of the weight gradient's loop, each to compile


def _sum_of_taps(padded: jax.Array, weight: jax.Array, windows: Windows, order: int) -> jax.Array:
    """An `order` of -1 mirrors the kernel."""
    # Without the barrier, XLA would compute the central tap again from before the padding.
    padded = lax.optimization_barrier(padded)
    weight = computed_once(weight)  # or each step would gather it from PyTorch's layout
    pixels = (windows.read(padded, tap) for tap in windows.taps())
    rows = [
        lax.slice(weight, (*index, 0), (*(i + 1 for i in index), weight.shape[-1]))
        for index in np.ndindex(weight.shape[:-1])
    ]
    return computed_once(functools.reduce(lax.add, map(lax.mul, pixels, rows[::order])))


def _padded(x: jax.Array, outputs: int, windows: Windows) -> jax.Array:
    """With a copy of each channel for every output that reads it."""
    return windows.pad(jnp.repeat(x, outputs // x.shape[-1], axis=-1))


def forward(x: jax.Array, weight: jax.Array, windows: Windows) -> jax.Array:
    return _sum_of_taps(_padded(x, weight.shape[-1], windows), weight, windows, 1)


def input_gradient(weight: jax.Array, g: jax.Array, windows: Windows) -> jax.Array:
    """What each output channel gives its input channel."""
    transposed = replace(
        windows,
        input_size=windows.output_size,
        output_size=windows.input_size,
        stride=(1,) * windows.rank,
        before=tuple(before for before, _ in windows.transposed_padding),
    )
    padded = pad_spatial(g, windows.transposed_padding, spread=windows.stride)
    return _sum_of_taps(padded, weight, transposed, -1)


def weight_gradients(x: jax.Array, g: jax.Array, windows: Windows) -> jax.Array:
    """The weight gradient of each image: `[batch, *kernel, 1, channels]`.

    Each output position adds its window of the input, times its cotangent. A loop takes the
    positions a tile at a time, so the running sums stay in cache and nothing large is stored.
    """
    padded, tile = _padded(x, g.shape[-1], windows), _choose_tile(windows)
    reach = [(n - 1) * step + span for n, step, span in zip(tile, windows.stride, windows.span)]
    starts = itertools.product(*(range(0, size, n) for size, n in zip(windows.output_size, tile)))
    last_start = np.subtract(windows.output_size, tile, dtype=np.int32)

    # With the padding that the input's gradient gives `g`, XLA stores one array for both.
    is_shared = set(windows.stride) == {1} and np.min(windows.transposed_padding) >= 0
    padding = windows.transposed_padding if is_shared else ((0, 0),) * windows.rank
    g, margin = pad_spatial(g, padding), np.array(padding, np.int32)[:, 0]

    def add_tile(total: jax.Array, start: jax.Array) -> tuple[jax.Array, None]:
        # A tile that would cross the edge moves back, and ignores the positions already counted.
        corner = jnp.minimum(start, last_start)
        inputs = _window(padded, corner * np.array(windows.stride, np.int32), reach)
        cotangents = _window(g, corner + margin, tile)
        for axis, (size, n) in enumerate(zip(windows.output_size, tile)):
            if size % n:
                offset = lax.broadcasted_iota(jnp.int32, cotangents.shape, axis + 1)
                cotangents = jnp.where(corner[axis] + offset >= start[axis], cotangents, 0)
        ones = (1,) * windows.rank
        for position in itertools.product(*map(range, tile)):
            first = [index * step for index, step in zip(position, windows.stride)]
            window = slice_spatial(inputs, first, windows.kernel_size, windows.dilation)
            total = lax.add(total, lax.mul(window, slice_spatial(cotangents, position, ones, ones)))
        return total, None

    zeros = jnp.zeros_like(g, shape=(len(g), *windows.kernel_size, g.shape[-1]))
    return lax.scan(add_tile, zeros, jnp.array(list(starts), np.int32))[0][..., None, :]


def _window(x: jax.Array, corner: jax.Array, size: Iterable[int]) -> jax.Array:
    zero = np.int32(0)
    return lax.dynamic_slice(
        x, (zero, *corner, zero), (len(x), *size, x.shape[-1]), allow_negative_indices=False
    )


def _choose_tile(windows: Windows) -> Sizes:
    """The tile that moves the least data: products, the copy of its input, and the running sums."""

    def cost(tile: Sizes) -> int:
        steps = math.prod(-(-size // n) for size, n in zip(windows.output_size, tile))
        reach = ((n - 1) * step + span for n, step, span in zip(tile, windows.stride, windows.span))
        return steps * ((math.prod(tile) + 4) * windows.tap_count + 4 * math.prod(reach))

    sides = (range(1, min(size, _TILE_POSITIONS) + 1) for size in windows.output_size)
    tiles = (tile for tile in itertools.product(*sides) if math.prod(tile) <= _TILE_POSITIONS)
    return min(tiles, key=cost)
