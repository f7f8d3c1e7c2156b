"""The sign and the magnitude of a number."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops.elementwise import _complex_limits as limits
from functorch_lite._ops.elementwise.comparisons import BOOLEAN
from functorch_lite._rules import (
    FLOATS,
    NUMBERS,
    ORDERED,
    Array,
    Operand,
    Tensor,
    composite,
    define_op,
    if_complex,
    scale,
)

STEPS = "it is piecewise constant"


@define_op(
    promote="common",
    accepts=NUMBERS,
    elementwise=True,
    aliases="negative Tensor.__neg__",
    linear="input",
)
def neg(input: Array) -> Array:
    """`-input`."""
    return -input


@neg.defvjp
def neg_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return -g


@composite(promote="common", accepts=NUMBERS, widen=False, aliases="Tensor.__pos__")
def positive(input: Tensor) -> Tensor:
    """`+input`."""
    return input


@define_op(promote="real", accepts=NUMBERS, elementwise=True, aliases="absolute Tensor.__abs__")
def abs(input: Array) -> Array:
    """The absolute value. Its slope at 0 is 0."""
    return limits.abs(input)


@abs.defvjp
def abs_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, sgn(input).conj())


def _sign(x: Array) -> Array:
    return x if x.dtype == bool else (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype)


@define_op(promote="common", accepts=ORDERED, elementwise=True, nondifferentiable=STEPS)
def sign(input: Array) -> Array:
    """-1, 0 or 1. The sign of NaN is 0."""
    return _sign(input)


@define_op(promote="common", elementwise=True, keeps_rule=if_complex)
def sgn(input: Array) -> Array:
    """`input / abs(input)`, and 0 at 0: `sign`, extended to complex numbers."""
    return jnp.sign(input) if jnp.iscomplexobj(input) else _sign(input)


@sgn.defvjp
def sgn_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor | None:
    if not input.is_complex():
        return None
    # Only the angle matters: d out = i out d angle, and d angle = Re(-i d input / input).
    return scale(scale(g, out).imag * 1j, input.reciprocal())


@define_op(promote="compare", accepts=ORDERED, elementwise=True, nondifferentiable=BOOLEAN)
def signbit(input: Array) -> Array:
    """Whether the sign bit is set, as it is in -0.0."""
    return jnp.signbit(input)


@define_op(promote="float", accepts=FLOATS, elementwise=True, tensors="first")
def copysign(input: Array, other: Array) -> Array:
    """The magnitude of `input`, with the sign of `other`."""
    return jnp.copysign(input, other)


@copysign.defvjp
def copysign_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, None]:
    return scale(g, sign(input) * sign(out)), None


@composite(promote="same", accepts=ORDERED, widen=False, elementwise=True, tensors="both")
def heaviside(input: Tensor, values: Operand) -> Tensor:
    """The step function: 0 below 0, `values` at 0, and 1 above."""
    return values.where(input == 0, (input > 0).to(input.dtype))
