"""Functions that keep their limits at a complex infinity, as in C and PyTorch; XLA gives NaN there.

A number with one infinite part is infinite, even if the other is NaN. Real inputs cost nothing.
"""

import jax.numpy as jnp
from jax import Array, lax


def _from_parts(like: Array, real: Array | float, imag: Array | float) -> Array:
    return lax.complex(jnp.full_like(like.real, real), jnp.full_like(like.real, imag))


def abs(z: Array) -> Array:
    return jnp.where(jnp.isinf(z), jnp.inf, jnp.abs(z)) if jnp.iscomplexobj(z) else jnp.abs(z)


def exp(z: Array) -> Array:
    if not jnp.iscomplexobj(z):
        return jnp.exp(z)
    has_no_angle = (z.real == jnp.inf) & ~jnp.isfinite(z.imag)
    result = jnp.where(has_no_angle, _from_parts(z, jnp.inf, jnp.nan), jnp.exp(z))
    return jnp.where(z.real == -jnp.inf, 0, result)


def log(z: Array) -> Array:
    if not jnp.iscomplexobj(z):
        return jnp.log(z)
    return jnp.where(jnp.isinf(z), _from_parts(z, jnp.inf, jnp.angle(z)), jnp.log(z))


def sqrt(z: Array) -> Array:
    if not jnp.iscomplexobj(z):
        return jnp.sqrt(z)
    is_left, is_right = (jnp.isnan(z) & (z.real == end) for end in (-jnp.inf, jnp.inf))
    result = jnp.where(is_left, _from_parts(z, jnp.nan, jnp.inf), jnp.sqrt(z))
    return jnp.where(is_right | jnp.isinf(z.imag), _from_parts(z, jnp.inf, z.imag), result)


def _angle_or_nan(angle: Array, along: Array, across: Array) -> Array:
    return jnp.where(jnp.isnan(along) | (jnp.isnan(across) & ~jnp.isinf(along)), jnp.nan, angle)


def atan(z: Array) -> Array:
    """XLA makes up an angle for a NaN."""
    w = jnp.arctan(z)
    return lax.complex(_angle_or_nan(w.real, z.real, z.imag), w.imag) if jnp.iscomplexobj(z) else w


def atanh(z: Array) -> Array:
    w = jnp.arctanh(z)
    return lax.complex(w.real, _angle_or_nan(w.imag, z.imag, z.real)) if jnp.iscomplexobj(z) else w


def _product(a: Array, b: Array) -> Array:
    """`a * b`. If an infinite factor makes both parts NaN, the directions are multiplied."""

    def direction(z: Array) -> Array:
        parts = (
            jnp.where(jnp.isinf(z), jnp.copysign(jnp.isinf(x), x), jnp.nan_to_num(x))
            for x in (z.real, z.imag)
        )
        return lax.complex(*parts)

    product, way = a * b, direction(a) * direction(b)
    is_lost = jnp.isnan(product.real) & jnp.isnan(product.imag) & (jnp.isinf(a) | jnp.isinf(b))
    return jnp.where(is_lost, lax.complex(way.real * jnp.inf, way.imag * jnp.inf), product)


def power(base: Array, exponent: Array) -> Array:
    result = jnp.power(base, exponent)
    if not jnp.iscomplexobj(result):
        return result
    return jnp.where(jnp.isnan(result), exp(_product(exponent, log(base))), result)
