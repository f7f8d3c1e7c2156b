"""Comparing elements, and choosing between them."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._rules import ORDERED, Array, Mask, Raw, Scalar, Tensor, composite, define_op
from functorch_lite._rules.promotion import convert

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


_predicate = define_op(promote="compare", elementwise=True, nondifferentiable=BOOLEAN)


@_predicate
def isnan(input: Array) -> Array:
    """Whether the element is NaN."""
    return jnp.isnan(input)


@_predicate
def isinf(input: Array) -> Array:
    """Whether the element is infinite."""
    return jnp.isinf(input)


@_predicate
def isfinite(input: Array) -> Array:
    """Whether the element is neither infinite nor NaN."""
    return jnp.isfinite(input)


@composite(name="where", places="Tensor")
def _where_method(input: Raw, condition: Mask, other: Scalar) -> Tensor:
    """This tensor where `condition` holds, and `other` elsewhere."""
    return where(condition, input, other)


@composite()
def masked_fill(input: Tensor, mask: Mask, value: Scalar) -> Tensor:
    """`input`, with `value` where `mask` holds. The dtype stays that of `input`."""
    fill = value.to(input.dtype) if isinstance(value, Tensor) else convert(value, input.dtype)
    return where(mask, fill, input)
