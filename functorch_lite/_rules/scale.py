"""The product that elementwise rules multiply by their slopes with."""

from __future__ import annotations

import jax.numpy as jnp
import numpy as np
from jax import lax

from functorch_lite._rules.declare import define_op
from functorch_lite._rules.roles import Array
from functorch_lite._tensor.tensor import Tensor


@define_op(promote="common", elementwise=True, places="fl", linear="input, other")
def scale(input: Array, other: Array) -> Array:
    """`input * other`, except that a zero in either factor wins over inf and NaN.

    A rule that multiplies its cotangent by its slope with this keeps a zero cotangent zero, so a
    branch that `where` drops cannot spoil the gradient.
    """
    # Most rules call this, and `lax` traces several times as fast as `jax.numpy`.
    a, b = (lax.broadcast_to_rank(x, max(input.ndim, other.ndim)) for x in (input, other))
    zero, product = np.zeros((), a.dtype), (lax.bitwise_and if a.dtype == bool else lax.mul)(a, b)
    is_zero = lax.bitwise_or(lax.eq(a, zero), lax.eq(b, zero))
    return lax.select(is_zero, lax.full_like(product, 0), product)


@scale.defjax
def scale_for_jax(input: Array, other: Array) -> Array:
    product = input * other
    return jnp.where(jnp.isnan(product) & ((input == 0) | (other == 0)), 0, product)


@scale.defvjp
def scale_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    return scale(g, other), scale(g, input)
