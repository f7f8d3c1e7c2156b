"""The larger or smaller of two numbers, and clamping to a range."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._rules import ORDERED, Array, Operand, Tensor, composite, define_op
from functorch_lite.errors import ArgumentError

_choice = define_op(promote="common", accepts=ORDERED, widen=False, elementwise=True)


@_choice
def maximum(input: Array, other: Array) -> Array:
    """The larger of each pair, or NaN if either is. A tie splits the gradient evenly."""
    return jnp.maximum(input, other)


@maximum.defvjp
def _(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    share = g.where(input != other, g * 0.5)
    return share.masked_fill(input < other, 0), share.masked_fill(input > other, 0)


@_choice
def minimum(input: Array, other: Array) -> Array:
    """The smaller of each pair, or NaN if either is. A tie splits the gradient evenly."""
    return jnp.minimum(input, other)


@minimum.defvjp
def _(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    share = g.where(input != other, g * 0.5)
    return share.masked_fill(input > other, 0), share.masked_fill(input < other, 0)


@define_op(elementwise=True)
def _at_least(x: Array, low: Array) -> Array:
    return jnp.maximum(x, low)


@_at_least.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, low: Tensor) -> tuple[Tensor, Tensor]:
    return g.where(x >= low, 0), g.where(x < low, 0)


@define_op(elementwise=True)
def _at_most(x: Array, high: Array) -> Array:
    return jnp.minimum(x, high)


@_at_most.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    return g.where(x <= high, 0), g.where(x > high, 0)


@composite(promote="common", accepts=ORDERED, widen=False, elementwise=True, aliases="clip")
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    """Limit each element to `[min, max]`. Where `min > max`, the result is `max`."""
    if min is None and max is None:
        raise ArgumentError("at least one of min and max must not be None.")
    raised = input if min is None else _at_least(input, min)
    return raised if max is None else _at_most(raised, max)
