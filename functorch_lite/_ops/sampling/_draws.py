"""Draws on JAX arrays, for where those of `jax.random` are too coarse to be unbiased.

Each makes the draw that `jax.random` makes from the same key, and takes more bits only to settle
what that one would get wrong.
"""

from __future__ import annotations

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from functorch_lite._rules import Array, DType

# One float32 draw has 2**23 values. Shared among more entries than this, they fall unevenly.
_MOST_INVERTED = 2**18


def uniform(key: Array, shape: Sequence[int], dtype: DType) -> Array:
    """Values in [0, 1), for which `P(value < p)` is `p` in half precision too."""
    if dtype.itemsize >= 4:
        return jax.random.uniform(key, shape, dtype)
    # Clearing the low bits rounds down, so no value becomes 1.
    spare = jnp.finfo(jnp.float32).nmant - jnp.finfo(dtype).nmant
    bits = jax.random.uniform(key, shape, jnp.float32).view(jnp.uint32)
    return (bits >> spare << spare).view(jnp.float32).astype(dtype)


def _fine_uniform(key: Array, shape: Sequence[int], dtype: DType) -> tuple[Array, Array]:
    """A uniform value with twice the digits, as a coarse part and the remainder to add to it."""
    remainder = jax.random.uniform(jax.random.fold_in(key, 1), shape, dtype) * jnp.finfo(dtype).eps
    return jax.random.uniform(key, shape, dtype), remainder


def happens(key: Array, chance: Array, dtype: DType) -> Array:
    """True with probability `chance`, even one that a single draw of `dtype` cannot resolve."""
    coarse, remainder = _fine_uniform(key, chance.shape, dtype)
    return remainder < chance - coarse


def gumbel(key: Array, shape: Sequence[int], dtype: DType) -> Array:
    """Gumbel noise whose upper tail is fine enough to rank many millions of entries."""
    coarse, remainder = _fine_uniform(key, shape, dtype)
    low = jnp.log(jnp.maximum(coarse + remainder, jnp.finfo(dtype).tiny))
    return -jnp.log(-jnp.where(coarse < 0.5, low, jnp.log1p(remainder - (1 - coarse))))


def below(key: Array, shape: Sequence[int], span: Array) -> Array:
    """Integers in [0, span), in the unsigned dtype of `span`."""
    dtype, span = span.dtype, jnp.broadcast_to(span, shape)
    first, second = jax.vmap(lambda key: jax.random.bits(key, shape, dtype))(jax.random.split(key))
    third = jax.random.bits(key, shape, dtype)
    # A span of up to half a word: the remainder of a number of two words.
    half_word = np.array(2 ** (4 * dtype.itemsize), dtype)
    word = (half_word % span) * (half_word % span) % span
    narrow = ((first % span) * word + second % span) % span
    # A wider one: the remainder of one word is uniform, unless the word lies in the last,
    # incomplete run of `span` values. There, scale a fraction of two other words by the span.
    remainder = second % span
    is_in_whole_run = second - remainder <= -span
    low = first * span
    scaled = lax.mulhi(first, span) + (low + lax.mulhi(third, span) < low)
    return jnp.where(span <= half_word, narrow, jnp.where(is_in_whole_run, remainder, scaled))


def categorical(key: Array, weights: Array, count: int) -> Array:
    """For a vector of weights or each row of a matrix, `count` indices with replacement."""
    scaled = weights / weights.max(-1, keepdims=True).clip(max=1e30)  # no overflow or underflow
    shape = (*weights.shape[:-1], count)
    if weights.dtype.itemsize == 4 and weights.shape[-1] > _MOST_INVERTED:
        return _by_halving(key, scaled, shape)
    # Inverts the cumulative sum. Rounding must not make it rise at a weight of zero.
    totals = lax.cummax(jnp.where(weights > 0, scaled.cumsum(-1), 0), axis=weights.ndim - 1)
    search = jnp.searchsorted if weights.ndim == 1 else jax.vmap(jnp.searchsorted)
    return search(totals, totals[..., -1:] * (1 - jax.random.uniform(key, shape, weights.dtype)))


def _by_halving(key: Array, weights: Array, shape: Sequence[int]) -> Array:
    """Walk down a binary tree of sums, with a fresh draw at each level."""
    *rows, size = weights.shape
    depth = (size - 1).bit_length()
    levels = [jnp.pad(weights, [(0, 0)] * len(rows) + [(0, 2**depth - size)])]
    for _ in range(depth):
        levels.append(levels[-1].reshape(*rows, -1, 2).sum(-1))
    tree = jnp.concatenate(levels[::-1], -1)  # node i has the children 2i + 1 and 2i + 2

    def descend(level: Array, node: Array) -> Array:
        left, right = (jnp.take_along_axis(tree, 2 * node + side, -1) for side in (1, 2))
        draw = jax.random.uniform(jax.random.fold_in(key, level), shape, weights.dtype)
        return 2 * node + 1 + (draw * (left + right) >= left)

    root = jnp.zeros_like(weights, jnp.int32, shape)
    return lax.fori_loop(0, depth, descend, root) - (2**depth - 1)
