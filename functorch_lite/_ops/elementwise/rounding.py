"""Rounding, and the parts of a floating-point number."""

from __future__ import annotations

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from functorch_lite._ops.elementwise.division import quotient
from functorch_lite._ops.elementwise.exponentials import LN2
from functorch_lite._ops.elementwise.signs import STEPS
from functorch_lite._rules import (
    BRANCHES,
    FLOATS,
    NO_JAX_RULE,
    REAL_NUMBERS,
    Array,
    Tensor,
    composite,
    define_op,
    scale,
)
from functorch_lite.dtypes._types import int32, is_inexact
from functorch_lite.errors import DTypeError
from functorch_lite.shapes._dims import as_int

_WIDEST_EXPONENT = 4096  # takes any float to 0 or inf


@define_op(promote="common", accepts=REAL_NUMBERS, elementwise=True, nondifferentiable=STEPS)
def floor(input: Array) -> Array:
    """Round down."""
    return jnp.floor(input)


@define_op(promote="common", accepts=REAL_NUMBERS, elementwise=True, nondifferentiable=STEPS)
def ceil(input: Array) -> Array:
    """Round up."""
    return jnp.ceil(input)


@define_op(
    promote="common", accepts=REAL_NUMBERS, elementwise=True, nondifferentiable=STEPS, aliases="fix"
)
def trunc(input: Array) -> Array:
    """Round towards 0."""
    return jnp.trunc(input)


@define_op(
    promote="common",
    accepts=REAL_NUMBERS,
    elementwise=True,
    nondifferentiable=STEPS,
    aliases="special.round",
    differs="`decimals` never makes a finite number overflow",
)
def round(input: Array, decimals: int = 0) -> Array:
    """Round to the nearest multiple of `10 ** -decimals`. A tie goes to the even one."""
    if not is_inexact(input.dtype):
        if as_int(decimals, "decimals") < 0:
            reason = f"cannot round {input.dtype} to {decimals} decimals."
            raise DTypeError(reason, "convert with x.float().")
        return input
    if not as_int(decimals, "decimals"):
        return jnp.round(input)
    with np.errstate(over="ignore"):
        unit = jnp.asarray(np.power(10.0, abs(decimals)).astype(input.dtype))
    if decimals > 0:
        return jnp.where(jnp.isfinite(input * unit), quotient(jnp.round(input * unit), unit), input)
    count = jnp.round(quotient(input, unit))
    return jnp.where(count == 0, count, count * unit)


@composite(promote="common", accepts=FLOATS, elementwise=True)
def frac(input: Tensor) -> Tensor:
    """The fractional part, with the sign of `input`."""
    return input - trunc(input)


class MantissaExponent(NamedTuple):
    """The result of `frexp`."""

    mantissa: Tensor
    exponent: Tensor


@define_op(elementwise=True)
def _frexp(x: Array) -> tuple[Array, Array]:
    return jnp.frexp(x)


@_frexp.defvjp
def _frexp_vjp(g: tuple[Tensor, None], out: tuple[Tensor, Tensor], x: Tensor) -> Tensor:
    return ldexp(g[0], -out[1])


@composite(promote="common", accepts=FLOATS, elementwise=True)
def frexp(input: Tensor) -> MantissaExponent:
    """A mantissa of magnitude in `[0.5, 1)` and an int32 exponent, which `ldexp` puts together."""
    return MantissaExponent(*_frexp(input))


@define_op(promote="float", elementwise=True, tensors="both", linear="input", keeps_rule=BRANCHES)
def ldexp(input: Array, other: Array) -> Array:
    """`input * 2 ** other`, even where the power alone would overflow."""
    if jnp.iscomplexobj(input):
        return input * jnp.exp2(other)
    whole = jnp.clip(jnp.trunc(other), -_WIDEST_EXPONENT, _WIDEST_EXPONENT)
    return jnp.ldexp(input, whole.astype(int32)) * jnp.power(2, other - whole)


@ldexp.defvjp
def ldexp_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    return scale(g, other.exp2()), scale(g, out * LN2)


@define_op(
    promote="common",
    accepts=FLOATS,
    widen=False,
    elementwise=True,
    tensors="both",
    keeps_rule=NO_JAX_RULE,
)
def nextafter(input: Array, other: Array) -> Array:
    """The next floating-point number after `input`, in the direction of `other`."""
    return jnp.nextafter(input, other)


@nextafter.defvjp
def nextafter_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, None]:
    return g.where(input != other, 0), None
