"""The modified Bessel functions of the first kind, of orders 0 and 1."""

from __future__ import annotations

import math

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.elementwise._series import polynomial
from functorch_lite._rules import BRANCHES, FLOATS, Array, Tensor, define_op, scale

_TAIL = 30  # from here on, the asymptotic series is good to double precision
# i1(x) / x, as a series in x ** 2.
_I1_OVER_X = tuple(0.5 / (4**k * math.factorial(k) * math.factorial(k + 1)) for k in range(10))


def _unscaled(scaled: Array, x: Array) -> Array:
    half = jnp.exp(jnp.abs(x) / 2)  # exp(|x|) overflows before the result does
    return half * scaled * half


def _tail_slope(order: int, size: Tensor) -> Tensor:
    """The slope of `exp(-x) I(x)` at a large x > 0, where the closed formula cancels.

    That function is the sum of `a[k] x ** (-k - 1/2) / sqrt(2 pi)`, where
    `a[k] / a[k - 1] = ((2k - 1) ** 2 - 4 order ** 2) / 8k`.
    """
    ratios = [((2 * k - 1) ** 2 - 4 * order**2) / (8 * k) for k in range(1, 16)]
    slopes = tuple(-(k + 0.5) * math.prod(ratios[:k]) for k in range(16))
    inverse = size.reciprocal()
    return polynomial(inverse, coefficients=slopes) * inverse * (inverse / (2 * math.pi)).sqrt()


@define_op(
    promote="float", accepts=FLOATS, elementwise=True, aliases="special.i0", keeps_rule=BRANCHES
)
def i0(input: Array) -> Array:
    """The modified Bessel function of the first kind, of order 0."""
    return _unscaled(lax.bessel_i0e(input), input)


@i0.defvjp
def i0_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, i1(input))


@define_op(promote="float", accepts=FLOATS, elementwise=True, places="special", keeps_rule=BRANCHES)
def i1(input: Array) -> Array:
    """The modified Bessel function of the first kind, of order 1."""
    return _unscaled(lax.bessel_i1e(input), input)


@i1.defvjp
def i1_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    near_zero = polynomial(input * input, coefficients=_I1_OVER_X)
    return scale(g, i0(input) - near_zero.where(input.abs() < 1, out / input))


@define_op(promote="float", accepts=FLOATS, elementwise=True, places="special", keeps_rule=BRANCHES)
def i0e(input: Array) -> Array:
    """`exp(-abs(input)) * i0(input)`, without overflow."""
    return lax.bessel_i0e(input)


@i0e.defvjp
def i0e_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    size, sign = input.abs(), input.sign()
    return scale(g, (i1e(input) - sign * out).where(size < _TAIL, sign * _tail_slope(0, size)))


@define_op(promote="float", accepts=FLOATS, elementwise=True, places="special", keeps_rule=BRANCHES)
def i1e(input: Array) -> Array:
    """`exp(-abs(input)) * i1(input)`, without overflow."""
    return lax.bessel_i1e(input)


@i1e.defvjp
def i1e_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    size = input.abs()
    near_zero = polynomial(input * input, coefficients=_I1_OVER_X) * (-size).exp()
    slope = i0e(input) - near_zero.where(size < 1, out / input) - out.abs()
    return scale(g, slope.where(size < _TAIL, _tail_slope(1, size)))
