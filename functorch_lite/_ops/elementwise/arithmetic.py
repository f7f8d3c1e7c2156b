"""Sums and products of two or three operands."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops._scalars import check_one_dtype, scalar
from functorch_lite._rules import (
    INEXACT,
    NUMBERS,
    Array,
    Operand,
    Scalar,
    Tensor,
    composite,
    define_op,
    scale,
)
from functorch_lite._rules.opaque import addition, difference, opaque
from functorch_lite.dtypes import Category, category, result_type
from functorch_lite.dtypes._kinds import check_subtractable
from functorch_lite.errors import DTypeError


def _check_alpha(input: Operand, other: Operand, *, alpha: Scalar = None) -> None:
    dtype = result_type(input, other)
    if alpha is not None and category(result_type(alpha)) > max(category(dtype), Category.INTEGER):
        raise DTypeError(
            f"alpha is {category(result_type(alpha)).name.lower()}, but the result is {dtype}.",
            "multiply the second operand by alpha instead.",
        )


def _check_sub(input: Operand, other: Operand, *, alpha: Scalar = None) -> None:
    check_subtractable([result_type(input), result_type(other)])
    _check_alpha(input, other, alpha=alpha)


def _times(x: Tensor, alpha: Scalar) -> Tensor:
    return x if isinstance(alpha, int) and alpha == 1 else (x * alpha).to(x.dtype)


@define_op(elementwise=True, linear="a + b")
def _add(a: Array, b: Array) -> Array:
    return addition(a, b)


@_add.defvjp
def _add_vjp(g: Tensor, out: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return g, g


@composite(promote="common", elementwise=True, validate=_check_alpha)
def add(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """`input + alpha * other`.

    Args:
        input, other: tensors or numbers, which broadcast together.
        alpha: a number that multiplies `other`.

    Examples:
        >>> fl.add(fl.tensor([1, 2]), fl.tensor([[10], [20]]), alpha=2)
        tensor([[21, 22],
                [41, 42]])
    """
    return _add(input, _times(other, alpha))


@define_op(elementwise=True, linear="a + b")
def _sub(a: Array, b: Array) -> Array:
    return difference(a, b)


@_sub.defvjp
def _sub_vjp(g: Tensor, out: Tensor, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return g, -g


@composite(
    promote="common", accepts=NUMBERS, elementwise=True, validate=_check_sub, aliases="subtract"
)
def sub(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """`input - alpha * other`."""
    return _sub(input, _times(other, alpha))


@composite(
    promote="common",
    accepts=NUMBERS,
    elementwise=True,
    validate=_check_sub,
    places="fl",
    tensors="first",
)
def rsub(input: Operand, other: Operand, *, alpha: Scalar = 1) -> Tensor:
    """`other - alpha * input`."""
    return _sub(other, _times(input, alpha))


@define_op(promote="common", elementwise=True, aliases="multiply", linear="input, other")
def mul(input: Array, other: Array) -> Array:
    """`input * other`.

    Args:
        input, other: tensors or numbers, which broadcast together.

    Examples:
        >>> fl.mul(fl.tensor([1, 2]), 0.5)
        tensor([0.5000, 1.0000])
    """
    return opaque(input) * opaque(other)


@mul.defvjp
def mul_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    return scale(g, other), scale(g, input)


@composite(promote="common", accepts=NUMBERS, elementwise=True)
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    return input + scalar("value", value, input.dtype) * tensor1 * tensor2


def _check_quotient(input: Operand, tensor1: Operand, tensor2: Operand, **_: Scalar) -> None:
    if category(result_type(tensor1, tensor2)) < Category.FLOATING:
        hint = "convert tensor1 with tensor1.float()."
        raise DTypeError("tensor1 and tensor2 cannot both hold integers.", hint)


@composite(promote="common", accepts=INEXACT, elementwise=True, validate=_check_quotient)
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Scalar = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    return input + scalar("value", value, input.dtype) * tensor1 / tensor2


def _check_lerp(input: Operand, end: Operand, weight: Operand) -> None:
    check_one_dtype(input, end, weight if getattr(weight, "ndim", 0) else None)


@define_op(
    promote="common", accepts=INEXACT, elementwise=True, validate=_check_lerp, linear="input + end"
)
def lerp(input: Array, end: Array, weight: Array) -> Array:
    """`input + weight * (end - input)`, which is exactly `end` at weight 1."""
    gap = difference(end, input)
    return jnp.where(jnp.abs(weight) < 0.5, input + weight * gap, end - gap * (1 - weight))


@lerp.defvjp
def lerp_vjp(
    g: Tensor, out: Tensor, start: Tensor, end: Tensor, weight: Tensor
) -> tuple[Tensor, ...]:
    return scale(g, 1 - weight), scale(g, weight), scale(g, end - start)
