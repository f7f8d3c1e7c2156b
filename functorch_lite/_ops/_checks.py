"""Checks on values, for ops that would otherwise give a plausible number under `jit`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import Array, Scalar, Tensor, require, wrap
from functorch_lite._tensor.tensor import unwrap
from functorch_lite.dtypes import Category, category
from functorch_lite.dtypes._types import X64_HINT, as_dtype, float32, int32, int64, stored
from functorch_lite.errors import ArgumentError, DomainError


def nan_unless(ok: Any, x: Tensor) -> Tensor:
    """`x`, with NaN for its value and its gradient where `ok` is false."""
    return x * wrap(jnp.where(unwrap(ok), 1, jnp.nan).astype(x.dtype))


def require_setting(ok: Any, template: str, value: Scalar) -> None:
    """Check a number such as a margin: always if it is static, and otherwise where it is known."""
    if not isinstance(ok, bool):
        require(ok, ArgumentError, template, value)
    elif not ok:
        raise ArgumentError(template.format(value))


def lacks_int64(input: Any, dtype: Any) -> bool:
    """Whether PyTorch would accumulate `input` in int64, and JAX has only int32."""
    if not isinstance(input, Tensor) or stored(int64) == int64:
        return False
    if dtype is None:
        return category(input.dtype) == Category.INTEGER
    return as_dtype(dtype) == int64 and category(input.dtype) != Category.COMPLEX


def require_no_wrap(accumulate: Callable[..., Array], *operands: Tensor) -> None:
    """Check that `accumulate`, a function of arrays, does not wrap around in int32.

    A result that wraps is off by a multiple of 2 ** 32, which float32 is precise enough to see.
    """
    exact, rough = (
        accumulate(*(jnp.trunc(lax.stop_gradient(x.array)).astype(dtype) for x in operands))
        for dtype in (int32, float32)
    )
    require(
        ~(abs(rough - exact.astype(float32)) > 2.0**31),
        DomainError,
        "a result of about {} does not fit in int32, which stands in for int64 while JAX's x64 "
        "flag (jax_enable_x64) is off.",
        rough,
        hint=f"convert the integers with .float(), or {X64_HINT}",
    )
