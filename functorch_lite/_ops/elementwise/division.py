"""Quotients, remainders and common divisors."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.elementwise.logic import WHOLE
from functorch_lite._ops.elementwise.signs import STEPS
from functorch_lite._rules import (
    INTEGERS,
    REAL_NUMBERS,
    Array,
    Operand,
    Scalar,
    Tensor,
    composite,
    define_op,
    require,
    scale,
    wrap,
)
from functorch_lite._rules.opaque import opaque
from functorch_lite._tensor.tensor import unwrap
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, DomainError


def quotient(a: Array, b: Array) -> Array:
    """`a / b`, correctly rounded.

    XLA turns a division by a constant or a broadcast value into a product with its reciprocal,
    which makes 41 / 41 less than 1. A divisor that depends on `a` is safe from that.
    """
    return opaque(a) / (opaque(b) if jnp.iscomplexobj(a) else jnp.where(jnp.isnan(a), a, b))


@define_op(promote="float", elementwise=True, linear="input")
def true_divide(input: Array, other: Array) -> Array:
    """`input / other`."""
    return quotient(input, other)


@true_divide.defjax
def true_divide_for_jax(input: Array, other: Array) -> Array:
    return input / other


@true_divide.defvjp
def true_divide_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    inverse = other.reciprocal()
    return scale(g, inverse), scale(g, -scale(out, inverse))


@composite(
    promote="float",
    aliases="divide",
    differs="In half precision, `trunc` cuts the float32 quotient; PyTorch rounds it first.",
)
def div(input: Scalar, other: Scalar, *, rounding_mode: str | None = None) -> Tensor:
    """`input / other`. With `rounding_mode` "floor" or "trunc", integers stay integers."""
    # The operands arrive unpromoted, because the mode decides their dtype.
    modes: dict[Any, Any] = {None: true_divide, "floor": floor_divide, "trunc": _trunc_divide}
    if rounding_mode not in modes:
        reason = f"rounding_mode must be None, 'floor' or 'trunc', not {rounding_mode!r}."
        raise ArgumentError(reason)
    return wrap(unwrap(modes[rounding_mode](input, other)))  # two numbers would give a bare array


def _check_divisor(divisor: Tensor) -> None:
    if not is_inexact(divisor.dtype):
        hint = "convert an operand with x.float() to get inf or NaN there."
        require(divisor != 0, DomainError, "ZeroDivisionError: an integer divisor is 0.", hint=hint)


@define_op(elementwise=True, nondifferentiable=STEPS)
def _floor_divide(a: Array, b: Array) -> Array:
    if not is_inexact(a.dtype):
        return jnp.floor_divide(a, b)
    # As in Python, the quotient agrees with the remainder: 1 // 0.1 is 9, though 1 / 0.1 is 10.
    rest = jnp.fmod(a, b)
    whole = jnp.round(quotient(a - rest, b)) - ((rest != 0) & ((rest < 0) != (b < 0)))
    return jnp.where(b == 0, a / b, whole)


@composite(promote="common", accepts=REAL_NUMBERS, elementwise=True)
def floor_divide(input: Operand, other: Operand) -> Tensor:
    """`input // other`: the quotient, rounded down."""
    _check_divisor(other)
    return _floor_divide(input, other)


@define_op(elementwise=True, nondifferentiable=STEPS)
def _truncated_quotient(a: Array, b: Array) -> Array:
    if is_inexact(a.dtype):
        return jnp.trunc(quotient(a, b))
    return lax.div(*jnp.broadcast_arrays(a, b))


@composite(promote="common", accepts=REAL_NUMBERS, elementwise=True)
def _trunc_divide(input: Operand, other: Operand) -> Tensor:
    _check_divisor(other)
    return _truncated_quotient(input, other)


@define_op(elementwise=True)
def _remainder(a: Array, b: Array) -> Array:
    return jnp.remainder(a, b)


@_remainder.defvjp
def _remainder_vjp(g: Tensor, out: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return g, scale(g, -_floor_divide(a, b))


@composite(promote="common", accepts=REAL_NUMBERS, elementwise=True, tensors="either")
def remainder(input: Operand, other: Operand) -> Tensor:
    """`input % other`, which has the sign of `other`."""
    _check_divisor(other)
    return _remainder(input, other)


@define_op(elementwise=True)
def _fmod(a: Array, b: Array) -> Array:
    return jnp.fmod(a, b)


@_fmod.defvjp
def _fmod_vjp(g: Tensor, out: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return g, scale(g, -((a - out) / b).round())


@composite(promote="common", accepts=REAL_NUMBERS, elementwise=True, tensors="first")
def fmod(input: Operand, other: Operand) -> Tensor:
    """The remainder that has the sign of `input`, as in C."""
    _check_divisor(other)
    return _fmod(input, other)


def _euclid(a: Array, b: Array) -> Array:
    # jnp.gcd never ends on a dtype's most negative integer.
    def step(pair: list[Array]) -> list[Array]:
        a, b = pair
        return [jnp.where(b == 0, a, b), jnp.where(b == 0, b, lax.rem(a, b))]

    start = list(jnp.broadcast_arrays(a, b))
    return jnp.abs(lax.while_loop(lambda pair: pair[1].any(), step, start)[0])


@define_op(
    promote="common", accepts=INTEGERS, elementwise=True, nondifferentiable=WHOLE, tensors="both"
)
def gcd(input: Array, other: Array) -> Array:
    """The greatest common divisor. That of 0 and 0 is 0."""
    return _euclid(input, other)


@define_op(
    promote="common", accepts=INTEGERS, elementwise=True, nondifferentiable=WHOLE, tensors="both"
)
def lcm(input: Array, other: Array) -> Array:
    """The least common multiple, and 0 where either operand is 0."""
    divisor = _euclid(input, other)
    # PyTorch multiplies narrow integers in 32 bits, so an overflow comes after the absolute value.
    wide = jnp.int32 if input.dtype.itemsize < 4 else input.dtype
    quotient = input.astype(wide) // jnp.where(divisor == 0, 1, divisor).astype(wide)
    return jnp.abs(quotient * other.astype(wide)).astype(input.dtype)
