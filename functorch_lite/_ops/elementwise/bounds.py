"""The larger or smaller of two numbers, and clamping to a range."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops.elementwise import complex_numbers
from functorch_lite._rules import (
    ORDERED,
    Array,
    Operand,
    Scalar,
    Tensor,
    composite,
    define_op,
    require,
)
from functorch_lite.dtypes import Category, category, result_type
from functorch_lite.errors import ArgumentError, DomainError

_choice = define_op(
    promote="common", accepts=ORDERED, widen=False, elementwise=True, tensors="both"
)


@_choice
def maximum(input: Array, other: Array) -> Array:
    """The larger of each pair, or NaN if either is. A tie splits the gradient evenly."""
    return jnp.maximum(input, other)


@maximum.defvjp
def maximum_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    share = g.where(input != other, g * 0.5)
    return share.masked_fill(input < other, 0), share.masked_fill(input > other, 0)


@_choice
def minimum(input: Array, other: Array) -> Array:
    """The smaller of each pair, or NaN if either is. A tie splits the gradient evenly."""
    return jnp.minimum(input, other)


@minimum.defvjp
def minimum_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    share = g.where(input != other, g * 0.5)
    return share.masked_fill(input > other, 0), share.masked_fill(input < other, 0)


@_choice
def fmax(input: Array, other: Array) -> Array:
    """The larger of each pair, ignoring a NaN. A tie gives the gradient to `input`."""
    return jnp.where((input >= other) | jnp.isnan(other), input, other)


@fmax.defvjp
def fmax_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    is_first = (input >= other) | other.isnan()
    return g.where(is_first, 0), g.masked_fill(is_first, 0)


@_choice
def fmin(input: Array, other: Array) -> Array:
    """The smaller of each pair, ignoring a NaN. A tie gives the gradient to `input`."""
    return jnp.where((input <= other) | jnp.isnan(other), input, other)


@fmin.defvjp
def fmin_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    is_first = (input <= other) | other.isnan()
    return g.where(is_first, 0), g.masked_fill(is_first, 0)


@define_op(elementwise=True)
def _at_least(x: Array, low: Array) -> Array:
    return jnp.maximum(x, low)


@_at_least.defvjp
def _at_least_vjp(g: Tensor, out: Tensor, x: Tensor, low: Tensor) -> tuple[Tensor, Tensor]:
    return g.where(x >= low, 0), g.where(x < low, 0)


@define_op(elementwise=True)
def _at_most(x: Array, high: Array) -> Array:
    return jnp.minimum(x, high)


@_at_most.defvjp
def _at_most_vjp(g: Tensor, out: Tensor, x: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    return g.where(x <= high, 0), g.where(x > high, 0)


@composite(promote="common", accepts=ORDERED, widen=False, elementwise=True)
def _clamp(x: Tensor, low: Operand | None, high: Operand | None) -> Tensor:
    raised = x if low is None else _at_least(x, low)
    return raised if high is None else _at_most(raised, high)


def _representable(x: Tensor, low: Scalar, high: Scalar) -> tuple[Scalar, Scalar]:
    """The bounds, with numbers moved into a narrow integer dtype's range, lest they wrap round."""
    dtype = result_type(*(operand for operand in (x, low, high) if operand is not None))
    if category(dtype) != Category.INTEGER or dtype.itemsize >= 4:
        return low, high
    limits, reason = jnp.iinfo(dtype), f"the bound {{}} is beyond every {dtype}."
    hint = "convert the tensor with x.long()."
    if low is not None and not isinstance(low, Tensor):
        require(low <= limits.max, DomainError, reason, low, hint=hint)
        low = jnp.maximum(low, limits.min)
    if high is not None and not isinstance(high, Tensor):
        require(high >= limits.min, DomainError, reason, high, hint=hint)
        high = jnp.minimum(high, limits.max)
    return low, high


_BEYOND = "a bound beyond the dtype's range has no effect, where PyTorch raises or wraps it round"


@composite(
    promote="common",
    accepts=ORDERED,
    widen=False,
    aliases="clip",
    differs=f"{_BEYOND}; below `min == max`, `min` gets the gradient that PyTorch drops",
    tensors="first",
)
def clamp(input: Tensor, min: Scalar | None = None, max: Scalar | None = None) -> Tensor:
    """Limit each element to `[min, max]`. On a bound, `input` gets the whole gradient.

    Where `min > max`, the result is `max`.

    Args:
        input: a tensor of real numbers.
        min, max: numbers or tensors, which broadcast with `input`. One of them may be None.

    Examples:
        >>> fl.tensor([-2.0, 0.5, 3.0]).clamp(0, 1)
        tensor([0.0000, 0.5000, 1.0000])
        >>> fl.tensor([1, 5, 9]).clamp(max=6)
        tensor([1, 5, 6])
    """
    if min is None and max is None:
        raise ArgumentError("at least one of min and max must not be None.")
    return _clamp(input, *_representable(input, min, max))


@composite(promote="common", accepts=ORDERED, widen=False, differs=_BEYOND, tensors="first")
def clamp_min(input: Tensor, min: Scalar) -> Tensor:
    """`clamp(input, min=min)`."""
    return clamp(input, min=min)


@composite(promote="common", accepts=ORDERED, widen=False, differs=_BEYOND, tensors="first")
def clamp_max(input: Tensor, max: Scalar) -> Tensor:
    """`clamp(input, max=max)`."""
    return clamp(input, max=max)


@composite(promote="common", widen=False, elementwise=True)
def nan_to_num(
    input: Tensor,
    nan: Scalar | None = 0.0,
    posinf: Scalar | None = None,
    neginf: Scalar | None = None,
) -> Tensor:
    """Replace NaN and the infinities; by default, with 0 and the dtype's extremes."""
    if input.is_complex():
        parts = (nan_to_num(part, nan, posinf, neginf) for part in (input.real, input.imag))
        return complex_numbers.complex(*parts)
    if not input.is_floating_point():
        return input
    largest = float(jnp.finfo(input.dtype).max)
    return (
        input.masked_fill(input.isnan(), 0 if nan is None else nan)
        .masked_fill(input.isposinf(), largest if posinf is None else posinf)
        .masked_fill(input.isneginf(), -largest if neginf is None else neginf)
    )
