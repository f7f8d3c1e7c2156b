"""Changing a tensor's dtype or device, and its part in differentiation."""

from __future__ import annotations

from typing import Any

from functorch_lite._rules import Array, DType, Tensor, composite, define_op
from functorch_lite._tensor.convert import to_array
from functorch_lite.dtypes._types import requested


@define_op()
def _cast(x: Array, *, to: DType) -> Array:
    return to_array(x, to)


@_cast.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, to: DType) -> Tensor:
    return g  # the engine casts gradients back


@composite(places="Tensor")
def to(input: Tensor, dtype: Any) -> Tensor:
    """The tensor in another dtype."""
    target = requested(dtype)
    return input if input.dtype == target else _cast(input, to=target)


@define_op(elementwise=True, nondifferentiable="stopping gradients is its purpose")
def detach(input: Array) -> Array:
    """The same values, as a constant to every transform and at every order."""
    return input


@composite()
def clone(input: Tensor) -> Tensor:
    """The same values. Gradients flow through it."""
    return input
