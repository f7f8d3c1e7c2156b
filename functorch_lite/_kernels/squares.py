"""Sums of squares that neither overflow nor underflow, by a change of unit that rounds nothing."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax


def power_of_two_below(size: Array) -> Array:
    """The largest power of two up to `size`, among those whose reciprocal is a normal number."""
    info = jnp.finfo(size.dtype)
    size = jnp.clip(lax.stop_gradient(size), info.tiny, 1 / info.tiny)
    bits = lax.bitcast_convert_type(size, jnp.dtype(f"uint{info.bits}"))
    return lax.bitcast_convert_type(bits >> info.nmant << info.nmant, size.dtype)


def unit_of(x: Array, dims: tuple[int, ...]) -> Array:
    """A power of two near the largest size in `x` over `dims`, which are kept."""
    return power_of_two_below(abs(x).max(dims, keepdims=True, initial=0))


def in_units(x: Array, unit: Array) -> Array:
    return x * (1 / unit)


def sum_of_squares(x: Array, dims: tuple[int, ...]) -> Array:
    return (x * x.conj()).real.sum(dims, keepdims=True)


def unless_extreme(total: Array, quick: Array, careful: Callable[[], Array]) -> Array:
    """`quick`, unless a plain sum of squares in `total` may have overflowed or lost small terms.

    Finding a unit takes one more pass over the data, which a CPU can skip.
    """
    info = jnp.finfo(total.dtype)
    is_usual = (total > info.tiny / info.eps**2) & (total < jnp.inf)
    return lax.cond(is_usual.all(), lambda: quick, careful)
