"""Sampling images and volumes at given points."""

from __future__ import annotations

import math
from collections.abc import Sequence

import jax.numpy as jnp

from functorch_lite._ops.creating.ranges import linspace
from functorch_lite._ops.neural.embedding import embedding
from functorch_lite._ops.shaping.joining import cat, stack
from functorch_lite._ops.spatial.interpolation import cubic_far, cubic_near
from functorch_lite._rules import FLOATS, Array, Tensor, composite, wrap
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes import Shape

_REACH = 3  # no filter reads a pixel from this far away


def _padded(x: Tensor, size: int, padding_mode: str, align_corners: bool) -> Tensor:
    """Pixel coordinates, folded or clamped into the image."""
    if padding_mode == "zeros":
        return x
    low, span = (0.0, size - 1) if align_corners else (-0.5, size)
    if padding_mode == "reflection" and span:
        phase = (x - low).abs().fmod(2 * span)
        x = phase.where(phase < span, 2 * span - phase) + low
    # As in PyTorch, a point on the border has no gradient.
    return x.masked_fill(x <= 0, 0).masked_fill(x >= size - 1, size - 1)


def _axis_taps(
    grid: Tensor, size: int, mode: str, padding_mode: str, align_corners: bool
) -> tuple[Array, Tensor]:
    """The pixels that each point reads along one axis, and their weights: `[taps, *points]`."""
    if align_corners and size == 1:  # every finite point is then the one pixel
        x = (grid * 0).where(~grid.isinf(), grid)
    else:
        x = (grid + 1) * ((size - 1) / 2) if align_corners else (grid + 1) * (size / 2) - 0.5
    # An infinite coordinate would give weights of NaN. Where it has no limit, PyTorch reads -1.
    if padding_mode != "zeros":
        is_lost = x.isnan() if padding_mode == "border" else ~x.isfinite()
        x = x.masked_fill(is_lost, 0.0 if align_corners else -0.5)
    if padding_mode != "reflection":
        x = x.masked_fill(x < -_REACH, -_REACH).masked_fill(x > size + _REACH, size + _REACH)
    if mode != "bicubic":
        x = _padded(x, size, padding_mode, align_corners)
    if mode == "nearest":
        return x.detach().array.round()[None], x.new_ones(1, *x.shape)
    left = jnp.floor(x.detach().array)
    t = x - wrap(left)
    if mode == "bilinear":
        return jnp.stack([left, left + 1]), stack([1 - t, t])
    pixels = wrap(jnp.stack([left - 1, left + 2, left, left + 1]))
    weights = cat([cubic_far(stack([t + 1, 2 - t])), cubic_near(stack([t, 1 - t]))])
    return _padded(pixels, size, padding_mode, align_corners).array, weights


def _check_sampling(input: Tensor, grid: Tensor, mode: str, padding_mode: str) -> None:
    if mode not in ("bilinear", "nearest", "bicubic"):
        raise ArgumentError(f"mode must be 'bilinear', 'nearest' or 'bicubic', not {mode!r}.")
    if padding_mode not in ("zeros", "border", "reflection"):
        reason = f"padding_mode must be 'zeros', 'border' or 'reflection', not {padding_mode!r}."
        raise ArgumentError(reason)
    fits = input.ndim in (4, 5) and grid.ndim == input.ndim and grid.shape[-1] == input.ndim - 2
    if not fits or grid.shape[0] != input.shape[0]:
        raise ShapeError(
            "needs [N, C, H, W] with a grid of [N, h, w, 2], or [N, C, D, H, W] with "
            f"[N, d, h, w, 3], but got {input.shape} and {grid.shape}."
        )
    if 0 in input.shape[2:]:
        raise ShapeError(f"cannot sample the empty image {input.shape}.")
    if mode == "bicubic" and input.ndim == 5:
        raise ArgumentError("mode 'bicubic' is for images, not volumes.", "use mode='bilinear'.")


@composite(
    places="F",
    promote="same",
    accepts=FLOATS,
    differs="Half-precision points are located in float32, and so more exactly. A point at "
    "infinity reads the padding in an image too, where PyTorch gives NaN on a CPU. A NaN that "
    "is padded counts as -1 in a volume too, where PyTorch reads +1 on a CPU.",
)
def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    """Sample `[N, C, H, W]` or `[N, C, D, H, W]` at the (x, y[, z]) points of `grid`.

    The coordinates -1 and 1 are the image's edges, or with `align_corners` its outermost pixels.
    With "border" or "reflection" padding, a coordinate of NaN counts as -1.
    """
    _check_sampling(input, grid, mode, padding_mode)
    batch, channels, *sizes = input.shape
    if len(sizes) == 3 and padding_mode == "zeros":  # in PyTorch, NaN lies outside a volume
        grid = grid.masked_fill(grid.isnan(), math.inf)
    # Each axis puts its taps in a new leading dimension, so that together they span the corners.
    index, inside = jnp.indices(grid.shape[:-1], sparse=True)[0], jnp.array(True)
    weight = grid.new_ones(())
    for axis, size in enumerate(sizes):
        coordinate = grid.select(-1, -1 - axis)
        pixels, weights = _axis_taps(coordinate, size, mode, padding_mode, bool(align_corners))
        shape = (len(pixels), *[1] * axis, *coordinate.shape)
        pixels = pixels.reshape(shape)
        in_range = (pixels >= 0) & (pixels <= size - 1)
        index = index * size + jnp.where(in_range, pixels, 0).astype(index.dtype)
        inside, weight = inside & in_range, weight * weights.reshape(shape)
    # With the channels last, each corner reads one contiguous row.
    rows = input.movedim(1, -1).reshape(batch * math.prod(sizes), channels)
    corners = embedding(wrap(index), rows).where(wrap(inside[..., None]), 0)
    return (corners * weight.unsqueeze(-1)).sum(tuple(range(len(sizes)))).movedim(-1, 1)


@composite(places="F", promote="common", accepts=FLOATS)
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid for `grid_sample` that applies the affine maps `theta` to an output of `size`."""
    shape = Shape(size)
    rank = shape.ndim - 2
    if rank not in (2, 3) or shape.is_empty or theta.shape != (shape[0], rank, rank + 1):
        raise ShapeError(
            "needs theta [N, 2, 3] with a non-empty size [N, C, H, W], or [N, 3, 4] with "
            f"[N, C, D, H, W], but got {theta.shape} and {shape}."
        )
    coordinates = [theta.new_ones(shape[2:])]
    for axis, n in enumerate(shape[2:]):
        edge = 1.0 if align_corners and n > 1 else (n - 1) / n
        line = linspace(-edge, edge, n, dtype=theta.dtype).reshape(n, *[1] * (rank - 1 - axis))
        coordinates.insert(0, line.expand(shape[2:]))
    points = stack(coordinates, -1).flatten(0, -2)
    return (points @ theta.mT).reshape(shape[0], *shape[2:], rank)
