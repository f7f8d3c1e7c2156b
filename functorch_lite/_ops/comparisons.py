"""Comparing elements, and choosing between them."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._rules import ORDERED, Array, Mask, Tensor, define_op

BOOLEAN = "it returns booleans"


@define_op(promote="compare", elementwise=True, nondifferentiable=BOOLEAN)
def eq(input: Array, other: Array) -> Array:
    """`input == other`."""
    return input == other


@define_op(promote="compare", elementwise=True, nondifferentiable=BOOLEAN, aliases="not_equal")
def ne(input: Array, other: Array) -> Array:
    """`input != other`."""
    return input != other


_ordering = define_op(
    promote="compare", accepts=ORDERED, elementwise=True, nondifferentiable=BOOLEAN
)


@_ordering
def lt(input: Array, other: Array) -> Array:
    """`input < other`."""
    return input < other


@_ordering
def le(input: Array, other: Array) -> Array:
    """`input <= other`."""
    return input <= other


@_ordering
def gt(input: Array, other: Array) -> Array:
    """`input > other`."""
    return input > other


@_ordering
def ge(input: Array, other: Array) -> Array:
    """`input >= other`."""
    return input >= other


@define_op(promote="common", widen=False, elementwise=True, places="fl")
def where(condition: Mask, input: Array, other: Array) -> Array:
    """`input` where `condition` holds, and `other` elsewhere."""
    return jnp.where(condition, input, other)  # type: ignore[arg-type]


@where.defvjp
def _(
    g: Tensor, out: Tensor, condition: Tensor, a: Tensor, b: Tensor
) -> tuple[None, Tensor, Tensor]:
    return None, where(condition, g, 0), where(condition, 0, g)
