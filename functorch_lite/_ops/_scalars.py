"""Arguments that take a tensor's dtype and have no say in it, such as a value to fill with."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp

from functorch_lite._rules import DType, Operand, Scalar, Tensor, require
from functorch_lite._rules.promotion import convert
from functorch_lite.dtypes import Category, category, result_type
from functorch_lite.dtypes._kinds import check_same
from functorch_lite.dtypes._types import float16
from functorch_lite.errors import DomainError, DTypeError, ShapeError


def cast(value: Scalar, dtype: DType) -> Tensor:
    """A number or a tensor as a tensor of `dtype`. Gradients flow through it."""
    return value.to(dtype) if isinstance(value, Tensor) else convert(value, dtype)


def scalar(name: str, value: Scalar, dtype: DType) -> Tensor:
    """The argument `name` as a 0-d tensor of `dtype`, which must be able to hold it."""
    if isinstance(value, Tensor) and value.ndim:
        raise ShapeError(f"{name} must be a number or a 0-d tensor, not of shape {value.shape}.")
    given = category(result_type(value))
    if given == Category.COMPLEX and category(dtype) not in (Category.COMPLEX, Category.BOOL):
        raise DTypeError(f"{name} is complex, but the tensor is {dtype}.", "pass its real part.")
    if not isinstance(value, Tensor) and given != Category.BOOL:
        _check_fits(name, value, dtype)
    return cast(value, dtype)


def _check_fits(name: str, number: Scalar, dtype: DType) -> None:
    is_float = category(result_type(number)) == Category.FLOATING
    if dtype == float16:
        limit, info = float(jnp.finfo(dtype).max), "finfo"
    elif category(dtype) == Category.INTEGER and (is_float or dtype.itemsize < 4):
        limit, info = float(jnp.iinfo(dtype).max), "iinfo"
    else:
        return
    value = jnp.asarray(number, float)
    if dtype == float16:
        fits = (abs(value) <= limit) | ~jnp.isfinite(value)
    else:  # as in PyTorch, a negative number wraps round in an unsigned dtype
        fits = (-limit - 1 <= value) & (value <= limit)
    hint = f"stay between fl.{info}(x.dtype).min and .max."
    require(fits, DomainError, f"{name}={{}} does not fit in {dtype}.", value, hint=hint)


def if_positive(names: str) -> Callable[[dict[str, Any]], str]:
    """For `varies=`. Other values stay constants, so that checking them waits for no device."""

    def varying(given: dict[str, Any]) -> str:
        found = [(name, given.get(name)) for name in names.split()]
        return " ".join(name for name, x in found if isinstance(x, numbers.Real) and float(x) > 0)

    return varying


def check_one_dtype(*operands: Operand) -> None:
    """The tensors among `operands` must agree in dtype. Numbers may be of any."""
    check_same([x.dtype for x in operands if isinstance(x, Tensor)])
