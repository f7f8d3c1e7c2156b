"""Pooling and its transposes, in the plain formulation. Channels are last throughout.

An index is a flat position in the spatial axes of the input, as in PyTorch.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from functorch_lite._kernels.windows import Sizes, Windows, pad_spatial

Candidate = tuple[jax.Array, jax.Array]  # a value and its index


def lowest(dtype: Any) -> np.ndarray:
    is_integer = jnp.issubdtype(dtype, jnp.integer)
    return np.array(jnp.iinfo(dtype).min if is_integer else -np.inf, dtype)


def positions(size: Sizes) -> jax.Array:
    """The index of every position: `[1, *size, 1]`."""
    return jnp.arange(math.prod(size), dtype=jnp.int32).reshape(1, *size, 1)


def _reduce_windows(operands: Any, initial: Any, combine: Any, windows: Windows) -> Any:
    return lax.reduce_window(
        operands,
        initial,
        combine,
        (1, *windows.kernel_size, 1),
        (1, *windows.stride, 1),
        ((0, 0), *((before, _at_least_zero(after)) for before, after in windows.padding), (0, 0)),
        window_dilation=(1, *windows.dilation, 1),
    )


def _at_least_zero(size: Any) -> Any:
    return jax.core.max_dim(size, 0)


def _better(a: Candidate, b: Candidate) -> Candidate:
    """As in PyTorch, the first of equal maxima wins, but the last NaN beats them all."""
    (value, index), (rival, rival_index) = a, b
    wins_on_value = (rival > value) | ((rival == value) & (rival_index < index))
    wins_as_nan = (rival != rival) & ((value == value) | (rival_index > index))
    wins = wins_on_value | wins_as_nan
    return lax.select(wins, rival, value), lax.select(wins, rival_index, index)


def window_max(x: jax.Array, windows: Windows) -> Candidate:
    """The largest element of each window, and its index."""
    indices = jnp.zeros_like(x, jnp.int32) + positions(windows.input_size)
    nothing = lowest(x.dtype), np.int32(np.iinfo(np.int32).max)
    # Two reductions, so that a program that needs no indices keeps only the cheap one.
    values = _reduce_windows(x, nothing[0], lax.max, windows)
    return values, _reduce_windows((lax.stop_gradient(x), indices), nothing, _better, windows)[1]


def read_winners(x: jax.Array, indices: jax.Array) -> jax.Array:
    """The element of `x` at each index."""
    flat_x, flat_indices = lax.collapse(x, 1, -1), lax.collapse(indices, 1, -1)
    values = jnp.take_along_axis(flat_x, flat_indices, 1, mode="fill", fill_value=0)
    return values.reshape(indices.shape)


def route_to_winners(g: jax.Array, indices: jax.Array, windows: Windows) -> jax.Array:
    """The transpose of `read_winners`: each element of `g` is added at its index."""

    def one_plane(values: jax.Array, at: jax.Array) -> jax.Array:
        zeros = jnp.zeros_like(values, shape=math.prod(windows.input_size))
        return zeros.at[at].add(values, mode="drop").reshape(windows.input_size)

    return jax.vmap(jax.vmap(one_plane, -1, -1))(g, indices)


def window_sum(x: jax.Array, windows: Windows) -> jax.Array:
    return _reduce_windows(x, np.zeros((), x.dtype), lax.add, windows)


def spread_over_windows(g: jax.Array, windows: Windows) -> jax.Array:
    """The transpose of `window_sum`: each element of `g` is added to all of its window."""
    spread = pad_spatial(g, windows.transposed_padding, spread=windows.stride)
    kernel, dilation = (1, *windows.kernel_size, 1), (1, *windows.dilation, 1)
    zero = np.zeros((), g.dtype)
    return lax.reduce_window(spread, zero, lax.add, kernel, window_dilation=dilation)
