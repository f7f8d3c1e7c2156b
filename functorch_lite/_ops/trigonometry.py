"""Circular and hyperbolic functions, and their inverses."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._rules import Array, Tensor, define_op, scale


@define_op(promote="float", elementwise=True)
def sin(input: Array) -> Array:
    """The sine of an angle in radians."""
    return jnp.sin(input)


@sin.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, cos(input))


@define_op(promote="float", elementwise=True)
def cos(input: Array) -> Array:
    """The cosine of an angle in radians."""
    return jnp.cos(input)


@cos.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, -sin(input))
