"""Checks on values, for ops that would otherwise give a plausible number under `jit`."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp

from functorch_lite._rules import Scalar, Tensor, require, wrap
from functorch_lite._tensor.tensor import unwrap
from functorch_lite.errors import ArgumentError


def nan_unless(ok: Any, x: Tensor) -> Tensor:
    """`x`, with NaN for its value and its gradient where `ok` is false."""
    return x * wrap(jnp.where(unwrap(ok), 1, jnp.nan).astype(x.dtype))


def require_setting(ok: Any, template: str, value: Scalar) -> None:
    """Check a number such as a margin: always if it is static, and otherwise where it is known."""
    if not isinstance(ok, bool):
        require(ok, ArgumentError, template, value)
    elif not ok:
        raise ArgumentError(template.format(value))
