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
    return power_of_two_below(abs(lax.stop_gradient(x)).max(dims, keepdims=True, initial=0))


def in_units(x: Array, unit: Array) -> Array:
    return x * (1 / unit)


def sum_of_squares(x: Array, dims: tuple[int, ...]) -> Array:
    return (x * x.conj()).real.sum(dims, keepdims=True)


def root_of(total: Array, p: float = 2) -> Array:
    """The `p`-th root of a sum. At zero it has a slope of zero, also if JAX differentiates it."""
    is_zero = (total == 0) & (p > 0)
    return (jnp.sqrt(total + is_zero) if p == 2 else (total + is_zero) ** (1 / p)) * ~is_zero


def unless_extreme(total: Array, quick: Array, careful: Callable[[], Array]) -> Array:
    """`quick`, unless a plain sum of squares in `total` may have overflowed or lost small terms.

    Finding a unit takes one more pass over the data, which a CPU can skip.
    """
    info = jnp.finfo(total.dtype)
    is_usual = (total > info.tiny / info.eps**2) & (total < jnp.inf)
    return lax.cond(is_usual.all(), lambda: quick, careful)
