"""Pooling on a CPU, as elementwise work on shifted slices. Channels are last throughout.

Nothing here loops over the batch, so it also suits a sharded one.
"""

import functools
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._kernels.fusion import computed_once
from functorch_lite._kernels.pooling import plain
from functorch_lite._kernels.windows import Sizes, Windows, pad_spatial, slice_spatial

_MAX_TERMS = 32  # each is a slice to compile


def _window_starts(windows: Windows) -> list[jax.Array]:
    """Where each window starts on each axis, before its padding is skipped."""
    shape = (1, *windows.output_size, 1)
    return [
        lax.broadcasted_iota(jnp.int32, shape, axis + 1) * step - before
        for axis, (step, before) in enumerate(zip(windows.stride, windows.before))
    ]


def _flat_index(coordinates: Sequence[Any], size: Sizes) -> Any:
    return sum(at * math.prod(size[axis + 1 :]) for axis, at in enumerate(coordinates))


def window_max(x: jax.Array, windows: Windows) -> tuple[jax.Array, jax.Array]:
    if windows.tap_count > _MAX_TERMS:
        return plain.window_max(x, windows)
    starts, size = _window_starts(windows), windows.input_size
    # Padding never wins, so a window of nothing but the lowest value gives its first real element.
    skipped = [jnp.where(at < 0, at % gap - at, 0) for at, gap in zip(starts, windows.dilation)]
    padded = windows.pad(x, plain.lowest(x.dtype))
    first, *others = windows.taps()
    best, offset = windows.read(padded, first), _flat_index(skipped, size)
    for tap in others:
        rival = windows.read(padded, tap)
        wins = (rival > best) | (rival != rival)
        tap_offset = _flat_index([index * gap for index, gap in zip(tap, windows.dilation)], size)
        best, offset = jnp.where(wins, rival, best), jnp.where(wins, tap_offset, offset)
    return best, computed_once(jnp.broadcast_to(_flat_index(starts, size) + offset, best.shape))


def window_sum(x: jax.Array, windows: Windows) -> jax.Array:
    if windows.tap_count > _MAX_TERMS:
        return plain.window_sum(x, windows)
    padded = windows.pad(x)
    return functools.reduce(operator.add, (windows.read(padded, tap) for tap in windows.taps()))


def _overlap(windows: Windows) -> Sizes:
    """How many windows can reach one position, on each axis."""
    return tuple(-(-span // step) for span, step in zip(windows.span, windows.stride))


def _reaching(y: jax.Array, windows: Windows) -> Iterator[tuple[Sizes, jax.Array]]:
    """For each `back`, the array that holds at input position p the element of `y` for window
    `(p + before) // stride - back`, or zero where there is no such window."""
    overlap, ones = _overlap(windows), (1,) * windows.rank
    axes = zip(windows.input_size, windows.before, windows.stride)
    blocks = [-(-(size + before) // step) for size, before, step in axes]
    padding = [(n - 1, count - size) for n, count, size in zip(overlap, blocks, y.shape[1:])]
    padded = pad_spatial(y, padding)
    for back in itertools.product(*map(range, overlap)):
        start = [n - 1 - steps for n, steps in zip(overlap, back)]
        repeated = slice_spatial(padded, start, blocks, ones)
        for axis, step in enumerate(windows.stride):
            repeated = jnp.repeat(repeated, step, axis + 1)
        yield back, slice_spatial(repeated, windows.before, windows.input_size, ones)


def route_to_winners(g: jax.Array, indices: jax.Array, windows: Windows) -> jax.Array:
    """Each position asks the few windows that reach it whether it won, so nothing is scattered."""
    if math.prod(_overlap(windows)) > min(_MAX_TERMS, 2 * g.shape[-1]):  # it needs vectors to win
        return plain.route_to_winners(g, indices, windows)
    own = plain.positions(windows.input_size)
    pairs = zip(_reaching(g, windows), _reaching(indices, windows))
    terms = (jnp.where(winner == own, share, 0) for (_, share), (_, winner) in pairs)
    return functools.reduce(operator.add, terms)


def spread_over_windows(g: jax.Array, windows: Windows) -> jax.Array:
    """Only for windows that are not dilated."""
    if math.prod(_overlap(windows)) > _MAX_TERMS:
        return plain.spread_over_windows(g, windows)

    def where_covered(back: Sizes, share: jax.Array) -> jax.Array:
        axes = zip(back, windows.stride, windows.before, windows.kernel_size)
        for axis, (steps, step, before, size) in enumerate(axes):
            if (steps + 1) * step > size:
                position = lax.broadcasted_iota(jnp.int32, share.shape, axis + 1)
                tap = (position + before) % step + steps * step
                share = jnp.where(tap < size, share, 0)
        return share

    return functools.reduce(operator.add, itertools.starmap(where_covered, _reaching(g, windows)))
