"""Arithmetic on two operands."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._rules import (
    NUMBERS,
    Array,
    Operand,
    Scalar,
    Tensor,
    composite,
    define_op,
    scale,
)
from functorch_lite.dtypes import Category, category, result_type
from functorch_lite.errors import DTypeError


def _check_alpha(input: Operand, other: Operand, *, alpha: Scalar = None) -> None:
    dtype = result_type(input, other)
    if alpha is not None and category(result_type(alpha)) > max(category(dtype), Category.INTEGER):
        raise DTypeError(
            f"alpha is {category(result_type(alpha)).name.lower()}, but the result is {dtype}.",
            "multiply the second operand by alpha instead.",
        )


def _check_sub(input: Operand, other: Operand, *, alpha: Scalar = None) -> None:
    if Category.BOOL in (category(result_type(input)), category(result_type(other))):
        hint = "use a ^ b or ~mask on booleans, or convert them with x.long()."
        raise DTypeError("cannot subtract with a bool operand.", hint)
    _check_alpha(input, other, alpha=alpha)


def _times(x: Tensor, alpha: Scalar) -> Tensor:
    return x if isinstance(alpha, int) and alpha == 1 else (x * alpha).to(x.dtype)


@define_op(elementwise=True)
def _add(a: Array, b: Array) -> Array:
    return a + b


@_add.defvjp
def _(g: Tensor, out: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return g, g


@composite(promote="common", elementwise=True, validate=_check_alpha)
def add(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """`input + alpha * other`."""
    return _add(input, _times(other, alpha))


@define_op(elementwise=True)
def _sub(a: Array, b: Array) -> Array:
    return a - b


@_sub.defvjp
def _(g: Tensor, out: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return g, -g


@composite(
    promote="common", accepts=NUMBERS, elementwise=True, validate=_check_sub, aliases="subtract"
)
def sub(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """`input - alpha * other`."""
    return _sub(input, _times(other, alpha))


@define_op(promote="common", elementwise=True, aliases="multiply")
def mul(input: Array, other: Array) -> Array:
    """`input * other`."""
    return input * other


@mul.defvjp
def _(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    return scale(g, other), scale(g, input)


@define_op(promote="float", elementwise=True, aliases="divide true_divide")
def div(input: Array, other: Array) -> Array:
    """`input / other`."""
    return jnp.true_divide(input, other)


@div.defvjp
def _(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    inverse = other.reciprocal()
    return scale(g, inverse), scale(g, -scale(out, inverse))
