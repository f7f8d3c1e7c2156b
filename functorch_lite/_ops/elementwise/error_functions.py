"""The error function and the normal distribution."""

from __future__ import annotations

import math

import jax.numpy as jnp
import jax.scipy.special
from jax import lax

from functorch_lite._ops.elementwise import _exact
from functorch_lite._ops.elementwise._saturation import FLAT, flat_at, rounded_once, wide
from functorch_lite._ops.elementwise._series import horner, polynomial
from functorch_lite._rules import BRANCHES, FLOATS, Array, Tensor, composite, define_op, scale
from functorch_lite._rules.opaque import opaque

_ROOT_PI = math.sqrt(math.pi)
_ROOT_HALF = math.sqrt(0.5)
# From _TAIL on, sqrt(pi) x erfcx(x) is this series in 1 / x ** 2, to double precision.
_TAIL = 8
_TAIL_SERIES = tuple(math.prod(0.5 - j for j in range(1, k + 1)) for k in range(18))


def _bell(x: Tensor) -> Tensor:
    return (-wide(x).square()).exp() * (2 / _ROOT_PI)


@define_op(
    promote="float",
    accepts=FLOATS,
    widen=False,
    elementwise=True,
    aliases="special.erf",
    differs=FLAT,
)
def erf(input: Array) -> Array:
    """The error function."""
    return rounded_once(lax.erf, input)


@erf.defvjp
def erf_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, _bell(input).masked_fill(out.abs() == 1, 0))


@define_op(
    promote="float",
    accepts=FLOATS,
    widen=False,
    elementwise=True,
    aliases="special.erfc",
    differs=FLAT,
)
def erfc(input: Array) -> Array:
    """`1 - erf(input)`, accurate far above 0."""
    return rounded_once(lax.erfc, input)


_exact.refine(erfc, _exact.erfc, lax.erfc)


@erfc.defvjp
def erfc_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, -_bell(input).masked_fill(out == 2, 0))


@define_op(promote="float", elementwise=True, accepts=FLOATS, aliases="special.erfinv")
def erfinv(input: Array) -> Array:
    """The inverse of `erf`."""
    return lax.erf_inv(input)


_exact.refine(erfinv, _exact.erfinv, lax.erf_inv)


@erfinv.defvjp
def erfinv_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, (out * out).exp() * (_ROOT_PI / 2))


def _erfcx(x: Array) -> Array:
    # jax.scipy's version changes to the series only after erfc has underflowed in float32.
    inverse = 1 / x
    tail = horner(inverse * inverse, _TAIL_SERIES) * inverse / _ROOT_PI
    return jnp.where(x < _TAIL, jnp.exp(x * x) * lax.erfc(x), tail)


@define_op(promote="float", accepts=FLOATS, elementwise=True, places="special", keeps_rule=BRANCHES)
def erfcx(input: Array) -> Array:
    """`exp(input ** 2) * erfc(input)`, without overflow."""
    return _erfcx(input)


@erfcx.defvjp
def erfcx_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    # The slope is 2 x erfcx(x) - 2 / sqrt(pi), whose second term cancels the series' first.
    tail = polynomial(input**-2, coefficients=(0.0, *_TAIL_SERIES[1:])) / _ROOT_PI
    return scale(g, 2 * (input * out - 1 / _ROOT_PI).where(input < _TAIL, tail))


@composite(
    promote="float", accepts=FLOATS, widen=False, elementwise=True, places="special", differs=FLAT
)
def ndtr(input: Tensor) -> Tensor:
    """The distribution function of the standard normal distribution."""
    return flat_at((erfc(wide(input) * -_ROOT_HALF) * 0.5).to(input.dtype), 1)


@define_op(promote="float", accepts=FLOATS, elementwise=True, places="special", keeps_rule=BRANCHES)
def log_ndtr(input: Array) -> Array:
    """`log(ndtr(input))`, accurate in both tails."""
    t = opaque(input) * _ROOT_HALF
    return jnp.where(input < -1, jnp.log(_erfcx(-t) / 2) - t * t, jnp.log1p(-lax.erfc(t) / 2))


@log_ndtr.defvjp
def log_ndtr_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    # The density over the distribution function, with exp(-x ** 2 / 2) divided out of both.
    return scale(g, math.sqrt(2 / math.pi) / erfcx(input * -_ROOT_HALF))


@define_op(promote="float", elementwise=True, accepts=FLOATS, places="special")
def ndtri(input: Array) -> Array:
    """The inverse of `ndtr`: the quantile of the standard normal distribution."""
    return jax.scipy.special.ndtri(input)


@ndtri.defvjp
def ndtri_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, (out * out * 0.5).exp() * math.sqrt(2 * math.pi))
