"""Functions of one element."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._rules import NUMBERS, Array, Tensor, define_op, scale


@define_op(promote="common", accepts=NUMBERS, elementwise=True, aliases="negative Tensor.__neg__")
def neg(input: Array) -> Array:
    """`-input`."""
    return -input


@neg.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return -g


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
