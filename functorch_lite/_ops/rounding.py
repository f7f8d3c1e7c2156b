"""Rounding, and the parts of a floating-point number."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops.signs import STEPS
from functorch_lite._rules import REAL_NUMBERS, Array, define_op


@define_op(promote="common", accepts=REAL_NUMBERS, elementwise=True, nondifferentiable=STEPS)
def floor(input: Array) -> Array:
    """Round down."""
    return jnp.floor(input)
