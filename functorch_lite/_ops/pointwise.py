"""Functions of one element."""

from __future__ import annotations

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import NUMBERS, Array, Tensor, composite, define_op, scale


@define_op(promote="common", accepts=NUMBERS, elementwise=True, aliases="negative Tensor.__neg__")
def neg(input: Array) -> Array:
    """`-input`."""
    return -input


@neg.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return -g


@composite(promote="common", accepts=NUMBERS, widen=False, aliases="Tensor.__pos__")
def positive(input: Tensor) -> Tensor:
    """`+input`."""
    return input


@define_op(promote="float", elementwise=True)
def reciprocal(input: Array) -> Array:
    """`1 / input`."""
    return 1 / input


@reciprocal.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, -scale(out, out))


@define_op(promote="float", elementwise=True)
def exp(input: Array) -> Array:
    """The exponential."""
    return jnp.exp(input)


@exp.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, out)


@define_op(promote="float", elementwise=True)
def log(input: Array) -> Array:
    """The natural logarithm."""
    return jnp.log(input)


@log.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, reciprocal(input))


@define_op(promote="float", elementwise=True)
def sqrt(input: Array) -> Array:
    """The square root."""
    return jnp.sqrt(input)


@sqrt.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, reciprocal(out) * 0.5)


@define_op(promote="float", elementwise=True)
def tanh(input: Array) -> Array:
    """The hyperbolic tangent."""
    return jnp.tanh(input)


@tanh.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, 1 - out * out)


@define_op(promote="float", elementwise=True)
def rsqrt(input: Array) -> Array:
    """`1 / sqrt(input)`."""
    return lax.rsqrt(input)


@rsqrt.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, out**3 * -0.5)


@define_op(promote="float", elementwise=True, aliases="special.expm1")
def expm1(input: Array) -> Array:
    """`exp(input) - 1`, accurate near 0."""
    return jnp.expm1(input)


@expm1.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, exp(input))  # out + 1 would cancel far below 0


@define_op(promote="float", elementwise=True, aliases="special.log1p")
def log1p(input: Array) -> Array:
    """`log(1 + input)`, accurate near 0."""
    return jnp.log1p(input)


@log1p.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, reciprocal(1 + input))


@define_op(promote="float", elementwise=True, aliases="special.expit F.sigmoid")
def sigmoid(input: Array) -> Array:
    """The logistic function, `1 / (1 + exp(-input))`."""
    return lax.logistic(input)


@sigmoid.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, out * (1 - out))
