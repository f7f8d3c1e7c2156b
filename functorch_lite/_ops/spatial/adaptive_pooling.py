"""Pooling to a given output size, and undoing a max pool."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from functorch_lite._ops.spatial._taps import Taps, apply_taps, cached
from functorch_lite._rules import FLOATS, Index, Tensor, composite, require, wrap
from functorch_lite.dtypes._types import int64, stored
from functorch_lite.errors import ArgumentError, OutOfRangeError, ShapeError
from functorch_lite.shapes._dims import as_int, per_axis, show

_average = composite(places="F", promote="common", accepts=FLOATS)
_maximum = composite(
    places="F",
    promote="common",
    accepts=FLOATS,
    widen=False,
    differs="of several NaNs in a window, the index is the first one's",
)
_unpool = composite(places="F", promote="common", widen=False)


def _check_layout(input: Tensor, n: int) -> None:
    if input.ndim - n not in (1, 2):
        names = ", ".join("L" if n == 1 else "DHW"[-n:])
        raise ShapeError(f"needs [N, C, {names}] or [C, {names}], but got {input.shape}.")
    if 0 in input.shape[-n:]:
        raise ShapeError(f"cannot pool over an empty dimension of {input.shape}.")


def _output_sizes(input: Tensor, output_size: Any, n: int) -> tuple[int, ...]:
    """One size for each pooled dimension. None keeps the input's."""
    _check_layout(input, n)
    given = output_size if isinstance(output_size, tuple) else (output_size,) * n
    if len(given) != n:
        raise ArgumentError(f"output_size must be one size, or {n} of them, not {show(given)}.")
    if any(size is not None and as_int(size, "output_size") < 0 for size in given):
        raise ArgumentError(f"output_size must not be negative, but is {show(given)}.")
    return tuple(old if new is None else new for old, new in zip(input.shape[-n:], given))


def _windows(old: int, new: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions that each output covers, as `[new, widest]`, and where each window ends."""
    edges = np.arange(new + 1) * old
    starts, stops = edges[:-1, None] // max(new, 1), -(-edges[1:, None] // max(new, 1))
    return starts + np.arange((stops - starts).max(initial=1)), stops


@cached
def _averaging_taps(old: int, new: int) -> Taps:
    positions, stops = _windows(old, new)
    weights = (positions < stops) / (stops - positions[:, :1])
    return Taps(np.arange(new)[:, None], positions, weights, (new, old))


def adaptive_average(input: Tensor, output_size: Any, n: int) -> Tensor:
    """The mean over each adaptive window of the last `n` dimensions."""
    sizes = _output_sizes(input, output_size, n)
    if all(new == 1 for new in sizes):
        return input.mean(tuple(range(-n, 0)), keepdim=True)
    for dim, new in enumerate(sizes, input.ndim - n):
        if new != input.shape[dim]:
            input = apply_taps(input, _averaging_taps(input.shape[dim], new), dim)
    return input


@_average
def adaptive_avg_pool1d(input: Tensor, output_size: int | Sequence[int]) -> Tensor:
    """Average `[N, C, L]` over windows that give it the length `output_size`."""
    return adaptive_average(input, output_size, 1)


@_average
def adaptive_avg_pool2d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """Average `[N, C, H, W]` over windows that give it the size `output_size`."""
    return adaptive_average(input, output_size, 2)


@_average
def adaptive_avg_pool3d(input: Tensor, output_size: int | Sequence[int | None]) -> Tensor:
    """Average `[N, C, D, H, W]` over windows that give it the size `output_size`."""
    return adaptive_average(input, output_size, 3)


def _adaptive_maximum(input: Tensor, output_size: Any, return_indices: bool, n: int) -> Any:
    sizes = _output_sizes(input, output_size, n)
    # The flat positions in each window, in row-major order: [outputs, window]. A narrow window
    # repeats its last position, which changes neither the maximum nor which one comes first.
    table = jnp.zeros((1, 1), stored(int64))
    for old, new in zip(input.shape[-n:], sizes):
        positions, stops = _windows(old, new)
        table = table[:, None, :, None] * old + np.minimum(positions, stops - 1)[:, None, :]
        table = table.reshape(table.shape[0] * new, table.shape[2] * table.shape[3])
    flat = input.flatten(-n)
    best = flat.detach().array[..., table].argmax(-1)
    indices = wrap(table[jnp.arange(len(table)), best])
    shape = (*input.shape[:-n], *sizes)
    values = flat.gather(-1, indices).reshape(shape)
    return (values, indices.reshape(shape)) if return_indices else values


@_maximum
def adaptive_max_pool1d(
    input: Tensor, output_size: int | Sequence[int], return_indices: bool = False
) -> Any:
    """The maxima of `[N, C, L]` over windows that give it the length `output_size`."""
    return _adaptive_maximum(input, output_size, return_indices, 1)


@_maximum
def adaptive_max_pool2d(
    input: Tensor, output_size: int | Sequence[int | None], return_indices: bool = False
) -> Any:
    """The maxima of `[N, C, H, W]` over windows that give it the size `output_size`."""
    return _adaptive_maximum(input, output_size, return_indices, 2)


@_maximum
def adaptive_max_pool3d(
    input: Tensor, output_size: int | Sequence[int | None], return_indices: bool = False
) -> Any:
    """The maxima of `[N, C, D, H, W]` over windows that give it the size `output_size`."""
    return _adaptive_maximum(input, output_size, return_indices, 3)


def _unpooled_sizes(
    pooled: Sequence[int], kernel_size: Any, stride: Any, padding: Any, output_size: Any
) -> tuple[int, ...]:
    n = len(pooled)
    kernel, pads = per_axis(kernel_size, n, "kernel_size"), per_axis(padding, n, "padding")
    strides = kernel if stride is None else per_axis(stride, n, "stride")
    least = tuple((m - 1) * s + k - 2 * p for m, s, k, p in zip(pooled, strides, kernel, pads))
    if output_size is not None and len(output_size) not in (n, n + 2):
        raise ArgumentError(f"output_size must have {n} or {n + 2} sizes: {show(output_size)}.")
    sizes = least if output_size is None else output_size[-n:]
    if any(size < 0 or abs(size - m) >= s for size, m, s in zip(sizes, least, strides)):
        raise ShapeError(
            f"pooling {show(sizes)} with these windows does not give {show(pooled)}.",
            "pass the pool's own kernel_size, stride and padding, and its input's shape.",
        )
    return sizes


def _max_unpool(input: Tensor, indices: Tensor, n: int, *options: Any) -> Tensor:
    _check_layout(input, n)
    if indices.shape != input.shape:
        raise ShapeError(f"the input has shape {input.shape}, but indices has {indices.shape}.")
    sizes = _unpooled_sizes(input.shape[-n:], *options)
    total = math.prod(sizes)
    inside = (indices >= 0) & (indices < total)
    require(inside, OutOfRangeError, f"index {{}} is outside an output of {show(sizes)}.", indices)
    canvas = input.new_zeros(*input.shape[:-n], total)
    return canvas.scatter(-1, indices.flatten(-n), input.flatten(-n)).unflatten(-1, sizes)


@_unpool
def max_unpool1d(
    input: Tensor,
    indices: Index,
    kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Put the maxima from `max_pool1d` back at their `indices`, among zeros."""
    return _max_unpool(input, indices, 1, kernel_size, stride, padding, output_size)


@_unpool
def max_unpool2d(
    input: Tensor,
    indices: Index,
    kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Put the maxima from `max_pool2d` back at their `indices`, among zeros."""
    return _max_unpool(input, indices, 2, kernel_size, stride, padding, output_size)


@_unpool
def max_unpool3d(
    input: Tensor,
    indices: Index,
    kernel_size: int | Sequence[int],
    stride: int | Sequence[int] | None = None,
    padding: int | Sequence[int] = 0,
    output_size: Sequence[int] | None = None,
) -> Tensor:
    """Put the maxima from `max_pool3d` back at their `indices`, among zeros."""
    return _max_unpool(input, indices, 3, kernel_size, stride, padding, output_size)
