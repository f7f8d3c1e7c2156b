"""Windows that taper a stretch of a signal, as `stft` takes them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp

from functorch_lite._ops.creating.factories import dtype_or
from functorch_lite._ops.elementwise.bessel_functions import i0e
from functorch_lite._rules import FLOATS, DType, Scalar, Tensor, composite, wrap
from functorch_lite.dtypes._kinds import check_accepted
from functorch_lite.dtypes._types import float32
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes._dims import as_int

_window_factory = composite(places="fl", factory=True)


def _window(
    profile: Callable[[Tensor], Tensor], length: int, periodic: bool, dtype: DType | None
) -> Tensor:
    """`profile` at even steps from -1 to 1. A periodic window stops one step short of 1."""
    dtype = dtype_or(dtype)
    check_accepted(dtype, FLOATS)
    if as_int(length, "window_length") < 0:
        raise ArgumentError(f"window_length must not be negative, but is {length}.")
    if length <= 1:
        return wrap(jnp.ones(length, dtype))
    steps = jnp.arange(length, dtype=jnp.promote_types(dtype, float32))
    places = 2 * steps / (length if periodic else length - 1) - 1
    return profile(wrap(places.clip(max=1))).to(dtype)


@_window_factory
def hann_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """A raised cosine. A `periodic` one, which suits `stft`, leaves out its last zero."""
    return _window(lambda x: 0.5 + 0.5 * (math.pi * x).cos(), window_length, periodic, dtype)


@_window_factory
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: Scalar = 0.54,
    beta: Scalar = 0.46,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`alpha - beta * cos`, over one period. See `hann_window` for `periodic`."""
    return _window(lambda x: alpha + beta * (math.pi * x).cos(), window_length, periodic, dtype)


@_window_factory
def blackman_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """A sum of two cosines, with lower side lobes than `hann_window`."""

    def profile(x: Tensor) -> Tensor:
        return 0.42 + 0.5 * (math.pi * x).cos() + 0.08 * (math.tau * x).cos()

    return _window(profile, window_length, periodic, dtype)


@_window_factory
def bartlett_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """A triangle. See `hann_window` for `periodic`."""
    return _window(lambda x: 1 - x.abs(), window_length, periodic, dtype)


@composite(places="fl", factory=True, differs="a large `beta` does not overflow")
def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: Scalar = 12.0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`i0(beta * sqrt(1 - x**2)) / i0(beta)`, for `x` from -1 to 1."""

    def profile(x: Tensor) -> Tensor:
        peak = (x.new_ones(()) * beta).abs()
        height = peak * ((1 - x) * (1 + x)).sqrt()
        return (height - peak).exp() * i0e(height) / i0e(peak)

    return _window(profile, window_length, periodic, dtype)
