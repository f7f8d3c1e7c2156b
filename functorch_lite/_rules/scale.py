"""The product that elementwise rules multiply by their slopes with."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._rules.declare import define_op
from functorch_lite._rules.roles import Array
from functorch_lite._tensor.tensor import Tensor


@define_op(promote="common", elementwise=True, places="fl", linear="input, other")
def scale(input: Array, other: Array) -> Array:
    """`input * other`, except that a zero in either factor wins over inf and NaN.

    A rule that multiplies its cotangent by its slope with this keeps a zero cotangent zero, so a
    branch that `where` drops cannot spoil the gradient.
    """
    return jnp.where((input == 0) | (other == 0), jnp.zeros((), input.dtype), input * other)


@scale.defjax
def scale_for_jax(input: Array, other: Array) -> Array:
    product = input * other
    return jnp.where(jnp.isnan(product) & ((input == 0) | (other == 0)), 0, product)


@scale.defvjp
def scale_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    return scale(g, other), scale(g, input)
