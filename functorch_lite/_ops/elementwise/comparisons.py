"""Comparing elements, and choosing between them."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp

from functorch_lite._ops._scalars import cast, check_one_dtype, if_positive, scalar
from functorch_lite._rules import (
    ORDERED,
    Array,
    Mask,
    Operand,
    Raw,
    Scalar,
    Tensor,
    composite,
    define_op,
    host_value,
)
from functorch_lite._rules.opaque import difference
from functorch_lite.dtypes._types import float32, is_inexact
from functorch_lite.errors import ArgumentError, ShapeError

BOOLEAN = "it returns booleans"


def _comparison(aliases: str = "", *, ordered: bool = False) -> Any:
    options: dict[str, Any] = {"accepts": ORDERED} if ordered else {}
    return define_op(
        promote="compare",
        elementwise=True,
        tensors="first",
        nondifferentiable=BOOLEAN,
        aliases=aliases,
        **options,
    )


@_comparison()
def eq(input: Array, other: Array) -> Array:
    """`input == other`."""
    return input == other


@_comparison("not_equal")
def ne(input: Array, other: Array) -> Array:
    """`input != other`."""
    return input != other


@_comparison("less", ordered=True)
def lt(input: Array, other: Array) -> Array:
    """`input < other`."""
    return input < other


@_comparison("less_equal", ordered=True)
def le(input: Array, other: Array) -> Array:
    """`input <= other`."""
    return input <= other


@_comparison("greater", ordered=True)
def gt(input: Array, other: Array) -> Array:
    """`input > other`."""
    return input > other


@_comparison("greater_equal", ordered=True)
def ge(input: Array, other: Array) -> Array:
    """`input >= other`."""
    return input >= other


@_comparison()
def isnan(input: Array) -> Array:
    """Whether the element is NaN."""
    return jnp.isnan(input)


@_comparison()
def isinf(input: Array) -> Array:
    """Whether the element is infinite."""
    return jnp.isinf(input)


@_comparison(ordered=True)
def isposinf(input: Array) -> Array:
    """Whether the element is positive infinity."""
    return jnp.isposinf(input)


@_comparison(ordered=True)
def isneginf(input: Array) -> Array:
    """Whether the element is negative infinity."""
    return jnp.isneginf(input)


@_comparison()
def isfinite(input: Array) -> Array:
    """Whether the element is neither infinite nor NaN."""
    return jnp.isfinite(input)


@_comparison()
def isreal(input: Array) -> Array:
    """Whether the element's imaginary part is 0."""
    return jnp.isreal(input)


def _check_close(
    input: Operand, other: Operand, rtol: float = 0, atol: float = 0, equal_nan: bool = False
) -> None:
    check_one_dtype(input, other)
    for name, tolerance in ("rtol", rtol), ("atol", atol):
        if isinstance(tolerance, int | float) and tolerance < 0:
            raise ArgumentError(f"tolerances cannot be negative, but {name}={tolerance}.")


@define_op(elementwise=True, nondifferentiable=BOOLEAN)
def _isclose(a: Array, b: Array, rtol: Array, atol: Array, *, equal_nan: bool) -> Array:
    same = (a == b) | (equal_nan & jnp.isnan(a) & jnp.isnan(b))
    a, b = a.astype(jnp.result_type(a, rtol)), b.astype(jnp.result_type(b, rtol))
    error = jnp.abs(difference(a, b))
    is_near = jnp.isfinite(error) & (error <= atol + rtol * jnp.abs(b))
    return same | (is_near & ((rtol > 0) | (atol > 0)))  # large integers may round to one float


@composite(
    promote="compare",
    elementwise=True,
    validate=_check_close,
    tensors="both",
    varies=if_positive("rtol atol"),
)
def isclose(
    input: Operand,
    other: Operand,
    rtol: Scalar | float = 1e-05,
    atol: Scalar | float = 1e-08,
    equal_nan: bool = False,
) -> Tensor:
    """Whether `abs(input - other) <= atol + rtol * abs(other)`, or the two are equal."""
    dtype = jnp.finfo(input.dtype).dtype if is_inexact(input.dtype) else float32
    return _isclose(input, other, cast(rtol, dtype), cast(atol, dtype), equal_nan=equal_nan)


@composite(eager=True)
def allclose(
    input: Scalar, other: Scalar, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere, as a Python bool."""
    hint = "use fl.isclose(a, b).all(), which stays a tensor."
    return bool(host_value(isclose(input, other, rtol, atol, equal_nan), hint=hint).all())


@composite(eager=True)
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the two have the same shape and elements, as a Python bool."""
    hint = "use (a == b).all(), which stays a tensor."
    return input.shape == other.shape and bool(host_value(input == other, hint=hint).all())


@define_op(elementwise=True, linear="a + b")
def _where(condition: Mask, a: Array, b: Array) -> Array:
    return jnp.where(condition, a, b)


@_where.defvjp
def _where_vjp(
    g: Tensor, out: Tensor, condition: Tensor, a: Tensor, b: Tensor
) -> tuple[None, Tensor, Tensor]:
    return None, where(condition, g, 0), where(condition, 0, g)


def _finds_indices(condition: Any = None, input: Any = None, *_: Any, **__: Any) -> bool:
    return input is None


@composite(promote="common", widen=False, elementwise=True, places="fl", eager=_finds_indices)
def where(condition: Raw, input: Operand | None = None, other: Operand | None = None) -> Any:
    """`input` where `condition` holds, and `other` elsewhere.

    The branch that is not taken adds nothing to the gradient, not even NaN. With only a
    condition, this is `nonzero(condition, as_tuple=True)`.

    Args:
        condition: a tensor of booleans.
        input, other: tensors or numbers. All three arguments broadcast together.

    Examples:
        >>> x = fl.tensor([-1.0, 4.0])
        >>> fl.where(x > 0, x.sqrt(), 0)
        tensor([0., 2.])
    """
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    if input is None or other is None:
        raise ArgumentError("takes both input and other, or neither.")
    return _where(condition, input, other)


@composite(name="where", places="Tensor")
def _where_method(input: Tensor, condition: Mask, other: Scalar) -> Tensor:
    """This tensor where `condition` holds, and `other` elsewhere."""
    return where(condition, input, other)


@composite(elementwise=True)
def masked_fill(input: Tensor, mask: Mask, value: Scalar) -> Tensor:
    """`input`, with `value` where `mask` holds. The dtype stays that of `input`.

    Args:
        input: a tensor.
        mask: a tensor of booleans that broadcasts with `input`.
        value: a number or a 0-d tensor.

    Examples:
        >>> fl.tensor([1, 2, 3]).masked_fill(fl.tensor([True, False, True]), 0)
        tensor([0, 2, 0])
    """
    if isinstance(value, Tensor) and value.ndim:
        reason = f"value must be a number or a 0-d tensor, not of shape {value.shape}."
        raise ShapeError(reason, "use fl.where(mask, value, x).")
    return _where(mask, scalar("value", value, input.dtype), input)
