"""Circular and hyperbolic functions, and their inverses."""

from __future__ import annotations

import math

import jax.numpy as jnp

from functorch_lite._ops.elementwise import _complex_limits as limits
from functorch_lite._ops.elementwise import _exact
from functorch_lite._ops.elementwise._saturation import rounded_once, wide
from functorch_lite._ops.elementwise._series import polynomial
from functorch_lite._rules import FLOATS, Array, Tensor, composite, define_op, if_complex, scale
from functorch_lite._rules.opaque import rounded


@define_op(promote="float", elementwise=True)
def sin(input: Array) -> Array:
    """The sine of an angle in radians.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([0.0, 30.0, 90.0]).deg2rad().sin()
        tensor([0.0000, 0.5000, 1.0000])
    """
    return jnp.sin(input)


@sin.defvjp
def sin_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, cos(input))


@define_op(promote="float", elementwise=True)
def cos(input: Array) -> Array:
    """The cosine of an angle in radians."""
    return jnp.cos(input)


@cos.defvjp
def cos_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, -sin(input))


@define_op(promote="float", elementwise=True)
def tan(input: Array) -> Array:
    """The tangent of an angle in radians."""
    return jnp.tan(input)


@tan.defvjp
def tan_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, 1 + out * out)


@define_op(promote="float", elementwise=True, aliases="arcsin")
def asin(input: Array) -> Array:
    """The inverse sine."""
    return jnp.arcsin(rounded(input))


@asin.defvjp
def asin_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, ((1 - input) * (1 + input)).rsqrt())


@define_op(promote="float", elementwise=True, aliases="arccos")
def acos(input: Array) -> Array:
    """The inverse cosine."""
    return jnp.arccos(rounded(input))


@acos.defvjp
def acos_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, -((1 - input) * (1 + input)).rsqrt())


@define_op(promote="float", elementwise=True, aliases="arctan")
def atan(input: Array) -> Array:
    """The inverse tangent."""
    return limits.atan(input)


@atan.defvjp
def atan_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, (1 + input * input).reciprocal())


@define_op(promote="float", accepts=FLOATS, elementwise=True, aliases="arctan2", tensors="both")
def atan2(input: Array, other: Array) -> Array:
    """The angle of the point `(other, input)`, in `[-pi, pi]`. At the origin its gradient is 0."""
    return jnp.arctan2(input, other)


@atan2.defvjp
def atan2_vjp(g: Tensor, out: Tensor, y: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    radius = y.hypot(x)  # its square could overflow
    inverse = radius.masked_fill(radius == 0, math.inf).reciprocal()
    return scale(g, scale(x, inverse) * inverse), scale(g, -scale(y, inverse) * inverse)


@define_op(promote="float", elementwise=True)
def sinh(input: Array) -> Array:
    """The hyperbolic sine."""
    return jnp.sinh(input)


_exact.refine(sinh, _exact.sinh, jnp.sinh)


@sinh.defvjp
def sinh_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, cosh(input))


@define_op(promote="float", elementwise=True)
def cosh(input: Array) -> Array:
    """The hyperbolic cosine."""
    return jnp.cosh(input)


_exact.refine(cosh, _exact.cosh, jnp.cosh)


@cosh.defvjp
def cosh_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, sinh(input))


@define_op(promote="float", widen=False, elementwise=True, aliases="F.tanh")
def tanh(input: Array) -> Array:
    """The hyperbolic tangent.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([-1.0, 0.0, 20.0]).tanh()
        tensor([-0.7616,  0.0000,  1.0000])
    """
    return rounded_once(jnp.tanh, input)


_exact.refine(tanh, _exact.tanh, jnp.tanh)


@tanh.defvjp
def tanh_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, 1 - wide(out).square())


@define_op(promote="float", elementwise=True, aliases="arcsinh")
def asinh(input: Array) -> Array:
    """The inverse hyperbolic sine."""
    return jnp.arcsinh(input)


@asinh.defvjp
def asinh_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    root = (1 + input * input).sqrt() if input.is_complex() else input.hypot(1)
    return scale(g, root.reciprocal())


@define_op(promote="float", elementwise=True, aliases="arccosh", keeps_rule=if_complex)
def acosh(input: Array) -> Array:
    """The inverse hyperbolic cosine."""
    return jnp.arccosh(rounded(input))


@acosh.defvjp
def acosh_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, (input - 1).rsqrt() * (input + 1).rsqrt())


@define_op(promote="float", elementwise=True, aliases="arctanh")
def atanh(input: Array) -> Array:
    """The inverse hyperbolic tangent."""
    return limits.atanh(rounded(input))


@atanh.defvjp
def atanh_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, ((1 - input) * (1 + input)).reciprocal())


@define_op(promote="float", elementwise=True, aliases="special.sinc")
def sinc(input: Array) -> Array:
    """`sin(pi * input) / (pi * input)`, and 1 at 0."""
    return jnp.sinc(input)


# The derivative of sin(t) / t is t times this series in t ** 2.
_SINC_SLOPE = tuple((-1) ** k * 2 * k / math.factorial(2 * k + 1) for k in range(1, 11))


@sinc.defvjp
def sinc_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    t = input * math.pi
    near_zero = t * polynomial(t * t, coefficients=_SINC_SLOPE) * math.pi
    return scale(g, near_zero.where(t.abs() < 1, (cos(t) - out) / input))


@composite(promote="float", accepts=FLOATS, elementwise=True)
def deg2rad(input: Tensor) -> Tensor:
    """Degrees to radians."""
    return input * (math.pi / 180)


@composite(promote="float", accepts=FLOATS, elementwise=True)
def rad2deg(input: Tensor) -> Tensor:
    """Radians to degrees."""
    return input * (180 / math.pi)
