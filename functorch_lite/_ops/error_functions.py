"""The error function and the normal distribution."""

from __future__ import annotations

import math

from jax import lax

from functorch_lite._rules import FLOATS, Array, Tensor, define_op, scale


@define_op(promote="float", accepts=FLOATS, elementwise=True, aliases="special.erf")
def erf(input: Array) -> Array:
    """The error function."""
    return lax.erf(input)


@erf.defvjp
def _(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, (-input * input).exp() * (2 / math.sqrt(math.pi)))
