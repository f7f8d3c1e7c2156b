"""Whole quotients, remainders and common divisors."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops.signs import STEPS
from functorch_lite._rules import (
    REAL_NUMBERS,
    Array,
    Operand,
    Tensor,
    composite,
    define_op,
    require,
    scale,
)
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import DomainError


def _check_divisor(divisor: Tensor) -> None:
    if not is_inexact(divisor.dtype):
        hint = "convert an operand with x.float() to get inf or NaN there."
        require(divisor != 0, DomainError, "ZeroDivisionError: an integer divisor is 0.", hint=hint)


@define_op(elementwise=True, nondifferentiable=STEPS)
def _floor_divide(a: Array, b: Array) -> Array:
    quotient = jnp.floor_divide(a, b)
    return jnp.where(b == 0, a / b, quotient) if is_inexact(a.dtype) else quotient


@composite(promote="common", accepts=REAL_NUMBERS, elementwise=True)
def floor_divide(input: Operand, other: Operand) -> Tensor:
    """`input // other`: the quotient, rounded down."""
    _check_divisor(other)
    return _floor_divide(input, other)


@define_op(elementwise=True)
def _remainder(a: Array, b: Array) -> Array:
    return jnp.remainder(a, b)


@_remainder.defvjp
def _(g: Tensor, out: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return g, scale(g, -_floor_divide(a, b))


@composite(promote="common", accepts=REAL_NUMBERS, elementwise=True)
def remainder(input: Operand, other: Operand) -> Tensor:
    """`input % other`, which has the sign of `other`."""
    _check_divisor(other)
    return _remainder(input, other)
