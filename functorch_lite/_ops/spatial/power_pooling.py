"""Pooling by a sum of powers, which lies between a sum and a maximum."""

from __future__ import annotations

import math

from functorch_lite._ops.spatial import pooling
from functorch_lite._ops.spatial.pooling import PerAxis
from functorch_lite._rules import FLOATS, Tensor, composite
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes._dims import per_axis

_AVERAGES = {1: pooling.avg_pool1d, 2: pooling.avg_pool2d, 3: pooling.avg_pool3d}
_MAXIMA = {1: pooling.max_pool1d, 2: pooling.max_pool2d, 3: pooling.max_pool3d}

_power_pooling = composite(
    promote="same",
    accepts=FLOATS,
    places="F",
    differs="integers are refused; with `norm_type=1`, a sum of zero keeps its gradient",
)


def _lp_pool(
    rank: int, input: Tensor, p: float, kernel: PerAxis, stride: PerAxis | None, ceil_mode: bool
) -> Tensor:
    if p == 0:
        raise ArgumentError("norm_type must not be zero.")
    if math.isinf(p):
        sign = math.copysign(1, p)
        return sign * _MAXIMA[rank](sign * input.abs(), kernel, stride, ceil_mode=ceil_mode)
    means = _AVERAGES[rank](input**p, kernel, stride, ceil_mode=ceil_mode)
    sums = means * math.prod(per_axis(kernel, rank, "kernel_size"))
    return sums if p == 1 else sums.where(sums != 0, 0) ** (1 / p)


@_power_pooling
def lp_pool1d(
    input: Tensor,
    norm_type: float,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` over each window of `[batch, channels, length]`."""
    return _lp_pool(1, input, norm_type, kernel_size, stride, ceil_mode)


@_power_pooling
def lp_pool2d(
    input: Tensor,
    norm_type: float,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` over each window of `[batch, channels, height, width]`."""
    return _lp_pool(2, input, norm_type, kernel_size, stride, ceil_mode)


@_power_pooling
def lp_pool3d(
    input: Tensor,
    norm_type: float,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    ceil_mode: bool = False,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` over each window of `[batch, channels, depth, height, width]`."""
    return _lp_pool(3, input, norm_type, kernel_size, stride, ceil_mode)
