"""The activation functions of neural networks. `inplace=True` is accepted, and changes nothing."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._rules import REAL_NUMBERS, Array, Tensor, define_op


@define_op(
    promote="common", accepts=REAL_NUMBERS, widen=False, elementwise=True, places="F fl Tensor"
)
def relu(input: Array, inplace: bool = False) -> Array:
    """`max(input, 0)`. Its slope at 0 is 0."""
    return jnp.maximum(input, 0)


@relu.defvjp
def _(g: Tensor, out: Tensor, input: Tensor, inplace: bool) -> Tensor:
    return g.masked_fill(out <= 0, 0)
