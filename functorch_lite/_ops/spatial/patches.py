"""Rearranging images: sliding patches, pixel and channel shuffles; and response normalisation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from functorch_lite._ops.spatial._taps import Taps, apply_taps, cached, window_taps
from functorch_lite._rules import REAL_NUMBERS, Scalar, Tensor, composite
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes._dims import as_int, per_axis, show

_rearranging = composite(places="F fl", promote="common", widen=False)


def _patch_taps(
    sizes: Sequence[int], kernel_size: Any, dilation: Any, padding: Any, stride: Any
) -> tuple[list[Taps], tuple[int, ...], list[int]]:
    """For the height and the width: the map to windows, the kernel's size, the windows' number."""
    kernel, gaps = per_axis(kernel_size, 2, "kernel_size"), per_axis(dilation, 2, "dilation")
    pads, strides = per_axis(padding, 2, "padding"), per_axis(stride, 2, "stride")
    if min(*kernel, *gaps, *strides) < 1 or min(pads) < 0:
        raise ArgumentError(
            f"kernel_size {show(kernel)}, dilation {show(gaps)} and stride {show(strides)} must be "
            f"positive, and padding {show(pads)} must not be negative."
        )
    axes = list(zip(sizes, kernel, strides, pads, gaps))
    counts = [(n + 2 * p - d * (k - 1) - 1) // s + 1 for n, k, s, p, d in axes]
    if min(counts) < 1:
        raise ShapeError(
            f"a kernel of {show(kernel)} with dilation {show(gaps)} does not fit in an image of "
            f"{show(sizes)} with padding {show(pads)}."
        )
    taps = [window_taps(n, k, count, s, -p, d) for (n, k, s, p, d), count in zip(axes, counts)]
    return taps, kernel, counts


@composite(places="F", promote="common")
def unfold(
    input: Tensor,
    kernel_size: int | Sequence[int],
    dilation: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    stride: int | Sequence[int] = 1,
) -> Tensor:
    """The sliding patches of `[N, C, H, W]`, as the columns of `[N, C * kernel area, patches]`."""
    if input.ndim not in (3, 4) or 0 in input.shape[-3:]:
        raise ShapeError(f"needs non-empty [N, C, H, W] or [C, H, W], but got {input.shape}.")
    taps, kernel, counts = _patch_taps(input.shape[-2:], kernel_size, dilation, padding, stride)
    *batch, channels = input.shape[:-2]
    windows = apply_taps(apply_taps(input, taps[1], -1), taps[0], -2)
    windows = windows.reshape(*batch, channels, kernel[0], counts[0], kernel[1], counts[1])
    shape = (*batch, channels * math.prod(kernel), math.prod(counts))
    return windows.transpose(-3, -2).reshape(shape)


@composite(places="F", promote="common")
def fold(
    input: Tensor,
    output_size: int | Sequence[int],
    kernel_size: int | Sequence[int],
    dilation: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    stride: int | Sequence[int] = 1,
) -> Tensor:
    """Add patches up into an image of `output_size`: the adjoint of `unfold`."""
    sizes = per_axis(output_size, 2, "output_size")
    taps, kernel, counts = _patch_taps(sizes, kernel_size, dilation, padding, stride)
    area, patches = math.prod(kernel), math.prod(counts)
    if input.ndim not in (2, 3) or input.shape[-2] % area or input.shape[-1] != patches:
        raise ShapeError(
            f"these windows need [N, C * {area}, {patches}] or [C * {area}, {patches}], "
            f"but got {input.shape}."
        )
    lead = (*input.shape[:-2], input.shape[-2] // area)
    windows = input.reshape(*lead, *kernel, *counts).transpose(-3, -2)
    windows = windows.reshape(*lead, kernel[0] * counts[0], kernel[1] * counts[1])
    return apply_taps(apply_taps(windows, taps[0].adjoint, -2), taps[1].adjoint, -1)


def _positive(value: Any, name: str) -> int:
    if as_int(value, name) < 1:
        raise ArgumentError(f"{name} must be positive, but is {value}.")
    return value


def _check_channels(input: Tensor, layout: str) -> None:
    if input.ndim < 3:
        raise ShapeError(f"needs at least 3 dimensions, {layout}, but got {input.shape}.")


@_rearranging
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    """Spread `[..., C * r * r, H, W]` out to `[..., C, H * r, W * r]`."""
    _check_channels(input, "[..., C, H, W]")
    r = _positive(upscale_factor, "upscale_factor")
    *batch, channels, height, width = input.shape
    if channels % r**2:
        raise ShapeError(f"the {channels} channels of {input.shape} are not a multiple of {r**2}.")
    blocks = input.reshape(*batch, channels // r**2, r, r, height, width)
    blocks = blocks.movedim((-4, -3), (-3, -1))
    return blocks.reshape(*batch, channels // r**2, height * r, width * r)


@_rearranging
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    """Pack `[..., C, H * r, W * r]` into `[..., C * r * r, H, W]`."""
    _check_channels(input, "[..., C, H, W]")
    r = _positive(downscale_factor, "downscale_factor")
    *batch, channels, height, width = input.shape
    if height % r or width % r:
        raise ShapeError(f"the height and width of {input.shape} must be multiples of {r}.")
    blocks = input.reshape(*batch, channels, height // r, r, width // r, r)
    blocks = blocks.movedim((-3, -1), (-4, -3))
    return blocks.reshape(*batch, channels * r**2, height // r, width // r)


@_rearranging
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    """Interleave the channels of `[N, C, ...]`, taking one from each group in turn."""
    _check_channels(input, "[N, C, ...]")
    channels = input.shape[1]
    if channels % _positive(groups, "groups"):
        raise ShapeError(f"the {channels} channels of {input.shape} do not form {groups} groups.")
    return input.unflatten(1, (groups, channels // groups)).transpose(1, 2).reshape(input.shape)


@cached
def _neighbour_taps(channels: int, size: int) -> Taps:
    rows = np.arange(channels)[:, None]
    return Taps(rows, rows + np.arange(size) - size // 2, 1.0, (channels, channels))


@composite(places="F", promote="common", accepts=REAL_NUMBERS)
def local_response_norm(
    input: Tensor, size: int, alpha: Scalar = 1e-4, beta: Scalar = 0.75, k: Scalar = 1.0
) -> Tensor:
    """Divide by `(k + alpha * mean square) ** beta`, over `size` neighbouring channels."""
    _check_channels(input, "[N, C, ...]")
    if input.shape.is_empty:  # as in PyTorch, even its dtype stays
        return input
    total = apply_taps(input * input, _neighbour_taps(input.shape[1], _positive(size, "size")), 1)
    mean = total / size if input.is_floating_point() else total // size  # as an average pool does
    return input / (mean * alpha + k) ** beta
