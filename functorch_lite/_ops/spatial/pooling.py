"""Max and average pooling. The private ops take their channels last."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._kernels.pooling import cpu as pooling_cpu
from functorch_lite._kernels.pooling import plain
from functorch_lite._kernels.windows import Windows
from functorch_lite._rules import (
    NO_JAX_RULE,
    REAL_NUMBERS,
    Array,
    Tensor,
    composite,
    define_op,
    wrap,
)
from functorch_lite._rules.promotion import HALVES
from functorch_lite.dtypes._types import int64, is_inexact, stored
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes import Shape, infer_pool
from functorch_lite.shapes._dims import as_int, known_less, per_axis

PerAxis = int | Sequence[int]
Pooled = Any  # a Tensor, or with return_indices a pair of them
_MAX_POSITIONS = 2**31 - 1  # indices are int32


@define_op(keeps_rule=lambda _, windows: NO_JAX_RULE if set(windows.dilation) - {1} else "")
def _window_max(input: Array, *, windows: Windows) -> tuple[Array, Array]:
    return plain.window_max(input, windows)


@_window_max.defvjp
def _window_max_vjp(
    g: tuple[Tensor, None], out: tuple[Tensor, Tensor], input: Tensor, *, windows: Windows
) -> Tensor:
    return _to_winners(g[0], out[1], windows)


@_window_max.defkernel("cpu", sharded=True)
def _window_max_on_cpu(input: Array, *, windows: Windows) -> tuple[Array, Array]:
    return pooling_cpu.window_max(input, windows)


@define_op(linear="values")
def _route_to_winners(values: Array, indices: Array, *, windows: Windows) -> Array:
    return plain.route_to_winners(values, indices, windows)


@_route_to_winners.defvjp
def _route_to_winners_vjp(
    g: Tensor, out: Tensor, values: Tensor, indices: Tensor, *, windows: Windows
) -> tuple[Tensor, None]:
    return _read_winners(g, indices, windows=windows), None


@_route_to_winners.defkernel("cpu", sharded=True)
def _route_to_winners_on_cpu(values: Array, indices: Array, *, windows: Windows) -> Array:
    return pooling_cpu.route_to_winners(values, indices, windows)


def _to_winners(g: Tensor, indices: Tensor, windows: Windows) -> Tensor:
    """One element may win many windows, whose gradients half precision could not add up."""
    return _route_to_winners(g.float() if g.dtype in HALVES else g, indices, windows=windows)


@define_op(linear="input")
def _read_winners(input: Array, indices: Array, *, windows: Windows) -> Array:
    return plain.read_winners(input, indices)


@_read_winners.defvjp
def _read_winners_vjp(
    g: Tensor, out: Tensor, input: Tensor, indices: Tensor, *, windows: Windows
) -> tuple[Tensor, None]:
    return _to_winners(g, indices, windows), None


@define_op(linear="input")
def _window_sum(input: Array, *, windows: Windows) -> Array:
    return plain.window_sum(input, windows)


@_window_sum.defvjp
def _window_sum_vjp(g: Tensor, out: Tensor, input: Tensor, *, windows: Windows) -> Tensor:
    return _spread_over_windows(g, windows=windows)


@_window_sum.defkernel("cpu", sharded=True)
def _window_sum_on_cpu(input: Array, *, windows: Windows) -> Array:
    return pooling_cpu.window_sum(input, windows)


@define_op(linear="values")
def _spread_over_windows(values: Array, *, windows: Windows) -> Array:
    return plain.spread_over_windows(values, windows)


@_spread_over_windows.defvjp
def _spread_over_windows_vjp(g: Tensor, out: Tensor, values: Tensor, *, windows: Windows) -> Tensor:
    return _window_sum(g, windows=windows)


@_spread_over_windows.defkernel("cpu", sharded=True)
def _spread_over_windows_on_cpu(values: Array, *, windows: Windows) -> Array:
    return pooling_cpu.spread_over_windows(values, windows)


def _pooling_windows(
    rank: int,
    shape: Shape,
    kernel_size: PerAxis,
    stride: PerAxis | None,
    padding: PerAxis,
    dilation: PerAxis,
    ceil_mode: bool,
) -> Windows:
    pooled = infer_pool(shape, kernel_size, stride, padding, dilation, ceil_mode, spatial=rank)
    return Windows(
        input_size=tuple(shape[-rank:]),
        output_size=tuple(pooled[-rank:]),
        kernel_size=per_axis(kernel_size, rank, "kernel_size"),
        stride=per_axis(kernel_size if stride in (None, ()) else stride, rank, "stride"),
        dilation=per_axis(dilation, rank, "dilation"),
        before=per_axis(padding, rank, "padding"),
    )


def _channels_last(input: Tensor, rank: int) -> Tensor:
    batched = input if input.ndim == rank + 2 else input.unsqueeze(0)
    return batched.permute(0, *range(2, rank + 2), 1)


def _laid_out_like(input: Tensor, pooled: Tensor) -> Tensor:
    batched = pooled.permute(0, -1, *range(1, pooled.ndim - 1))
    return batched if input.ndim == pooled.ndim else batched.squeeze(0)


def _max_pool(input: Tensor, windows: Windows, return_indices: bool) -> Pooled:
    if known_less(_MAX_POSITIONS, math.prod(windows.input_size)):
        raise ShapeError(f"each channel of {input.shape} has more than {_MAX_POSITIONS} elements.")
    values, indices = _window_max(_channels_last(input, windows.rank), windows=windows)
    if not return_indices:
        return _laid_out_like(input, values)
    return _laid_out_like(input, values), _laid_out_like(input, indices.to(stored(int64)))


def _window_sizes(windows: Windows, count_include_pad: bool) -> Array:
    """The elements in each window, `[*output_size, 1]`. What ceil_mode adds never counts."""
    sizes = jnp.ones((), jnp.int32)
    axes = zip(windows.input_size, windows.output_size, windows.kernel_size, windows.stride)
    for (size, count, kernel, step), padding in zip(axes, windows.before):
        margin = padding if count_include_pad else 0
        start = jnp.arange(count, dtype=jnp.int32) * step - padding
        covered = jnp.minimum(start + kernel, size + margin) - jnp.maximum(start, -margin)
        sizes = sizes[..., None] * covered
    return sizes[..., None]


def _avg_pool(
    input: Tensor, windows: Windows, count_include_pad: bool, divisor_override: int | None
) -> Tensor:
    if divisor_override is None:
        divisor = _window_sizes(windows, count_include_pad)
    elif as_int(divisor_override, "divisor_override") == 0:
        raise ArgumentError("divisor_override must not be zero.", "leave it out for the mean.")
    else:
        divisor = jnp.asarray(divisor_override)
    sums = _window_sum(_channels_last(input, windows.rank), windows=windows)
    divisor = divisor.astype(input.dtype)
    if is_inexact(input.dtype):
        means = sums / wrap(divisor)
    else:  # rounds towards zero
        means = wrap(lax.div(sums.array, jnp.broadcast_to(divisor, sums.shape)))
    return _laid_out_like(input, means)


_max_pooling = composite(promote="same", accepts=REAL_NUMBERS, widen=False, places="F fl")
_avg_pooling = composite(promote="same", accepts=REAL_NUMBERS, places="F")


@_max_pooling
def max_pool1d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Pooled:
    """The largest element in each window of `[batch, channels, length]`."""
    windows = _pooling_windows(1, input.shape, kernel_size, stride, padding, dilation, ceil_mode)
    return _max_pool(input, windows, return_indices)


@_max_pooling
def max_pool2d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Pooled:
    """The largest element in each window of `[batch, channels, height, width]`.

    Args:
        input: The images. The batch dimension may be left out.
        kernel_size: The window's size. Like the other sizes, it is one number or a (height, width)
            pair.
        stride: The step from one window to the next, by default `kernel_size`.
        padding: How many elements to add on each side. They are never the maximum.
        dilation: The step between the elements of a window.
        ceil_mode: Whether to keep a last window that reaches past the end.
        return_indices: Whether to return each maximum's flat position in its image too.

    Examples:
        >>> F.max_pool2d(fl.arange(8.0).view(1, 1, 2, 4), 2)
        tensor([[[[5., 7.]]]])
    """
    windows = _pooling_windows(2, input.shape, kernel_size, stride, padding, dilation, ceil_mode)
    return _max_pool(input, windows, return_indices)


@_max_pooling
def max_pool3d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Pooled:
    """The largest element in each window of `[batch, channels, depth, height, width]`."""
    windows = _pooling_windows(3, input.shape, kernel_size, stride, padding, dilation, ceil_mode)
    return _max_pool(input, windows, return_indices)


@_avg_pooling
def avg_pool1d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    """The mean of each window of `[batch, channels, length]`."""
    windows = _pooling_windows(1, input.shape, kernel_size, stride, padding, 1, ceil_mode)
    return _avg_pool(input, windows, count_include_pad, None)


@_avg_pooling
def avg_pool2d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window of `[batch, channels, height, width]`.

    Args:
        input: The images. The batch dimension may be left out.
        kernel_size: The window's size. Like the other sizes, it is one number or a (height, width)
            pair.
        stride: The step from one window to the next, by default `kernel_size`.
        padding: How many zeros to add on each side.
        ceil_mode: Whether to keep a last window that reaches past the end.
        count_include_pad: Whether the padding counts in the divisor.
        divisor_override: A divisor to use in place of the window's size.

    Examples:
        >>> F.avg_pool2d(fl.arange(8.0).view(1, 1, 2, 4), 2)
        tensor([[[[2.5000, 4.5000]]]])
    """
    windows = _pooling_windows(2, input.shape, kernel_size, stride, padding, 1, ceil_mode)
    return _avg_pool(input, windows, count_include_pad, divisor_override)


@_avg_pooling
def avg_pool3d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    """The mean of each window of `[batch, channels, depth, height, width]`."""
    windows = _pooling_windows(3, input.shape, kernel_size, stride, padding, 1, ceil_mode)
    return _avg_pool(input, windows, count_include_pad, divisor_override)
