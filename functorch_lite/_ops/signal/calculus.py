"""Differences, slopes and integrals of sampled values."""

from __future__ import annotations

from typing import Any

from functorch_lite._ops.shaping.joining import cat
from functorch_lite._rules import Dims, Nested, Raw, Scalar, Tensor, composite
from functorch_lite.dtypes._types import int64, is_inexact
from functorch_lite.errors import ArgumentError, DimError, ShapeError
from functorch_lite.shapes import infer_broadcast
from functorch_lite.shapes._dims import as_int, known_less, normalize_dim, normalize_dims

_NO_WRAP = "Integers do not wrap around in its sums and differences."


def _part(x: Tensor, dim: int, start: int | None, stop: int | None) -> Tensor:
    return x[(*[slice(None)] * dim, slice(start, stop))]


def _neighbours(x: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    return _part(x, dim, None, -1), _part(x, dim, 1, None)


def _sampled_dim(x: Tensor, dim: int) -> int:
    if not x.ndim:
        raise DimError("needs at least one dimension, but the tensor is 0-d.")
    return normalize_dim(dim, x.ndim)


@composite(promote="common")
def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """Each element minus the one before it along `dim`, `n` times over."""
    dim = _sampled_dim(input, dim)
    if as_int(n, "n") < 0:
        raise ArgumentError(f"the order n cannot be negative, but is {n}.")
    joined = cat([x for x in (prepend, input, append) if x is not None], dim)
    result = joined if n else input
    for _ in range(n):
        if result.shape[dim] == 0:
            break
        before, after = _neighbours(result, dim)
        result = after != before if input.dtype == bool else after - before
    return result


def _gaps(points: Tensor, dim: int) -> Tensor:
    """Integers, such as time stamps, are subtracted before they are rounded to floats."""
    return diff(points if is_inexact(points.dtype) else points.to(int64), dim=dim)


def _along(vector: Tensor, dim: int, ndim: int) -> Tensor:
    return vector.reshape([vector.numel() if d == dim else 1 for d in range(ndim)])


def _slopes(f: Tensor, spacing: Any, dim: int, edge_order: int) -> Tensor:
    """The slope at each point of the parabola through it and its neighbours."""
    size = f.shape[dim]
    if known_less(size, edge_order + 1):
        raise ShapeError(f"dimension {dim} of {f.shape} needs at least {edge_order + 1} points.")
    if getattr(spacing, "ndim", 0) == 0:
        chords = diff(f, dim=dim) / spacing
        inner = (_part(f, dim, 2, None) - _part(f, dim, None, -2)) / spacing / 2
    elif spacing.shape == (size,):
        gaps = _along(_gaps(spacing, 0), dim, f.ndim)
        chords = diff(f, dim=dim) / gaps
        (left, right), (left_gap, right_gap) = _neighbours(chords, dim), _neighbours(gaps, dim)
        inner = (left * right_gap + right * left_gap) / (left_gap + right_gap)
    else:
        raise ShapeError(
            f"dimension {dim} of {f.shape} needs {size} coordinates, not {spacing.shape}."
        )
    first, last = _part(chords, dim, None, 1), _part(chords, dim, -1, None)
    if edge_order == 2:  # a parabola's chord has the mean of the slopes at its ends
        first, last = 2 * first - _part(inner, dim, None, 1), 2 * last - _part(inner, dim, -1, None)
    return cat([first, inner, last], dim)


@composite(promote="float", widen=False, places="fl", differs=_NO_WRAP)
def gradient(
    input: Tensor, *, spacing: Nested = None, dim: Dims = None, edge_order: int = 1
) -> tuple[Tensor, ...]:
    """Central differences along each `dim`, and one-sided ones of `edge_order` at the ends.

    `spacing` is one number, or a list with a number or a vector of coordinates for each `dim`.
    """
    if edge_order not in (1, 2):
        raise ArgumentError(f"edge_order must be 1 or 2, not {edge_order!r}.")
    dims = normalize_dims(dim, input.ndim)
    if not isinstance(spacing, list | tuple):
        spacing = [1 if spacing is None else spacing] * len(dims)
    if len(spacing) != len(dims):
        raise ArgumentError(f"got {len(spacing)} spacings for {len(dims)} dimensions.")
    return tuple(_slopes(input, h, d, edge_order) for h, d in zip(spacing, dims))


def _areas(y: Tensor, x: Tensor | None, dx: Scalar, dim: int) -> Tensor:
    left, right = _neighbours(y, dim)
    heights = left / 2 + right / 2
    if x is None:
        return heights if dx is None else heights * dx
    if dx is not None:
        raise ArgumentError("takes x or dx, but not both.")
    if not 0 < x.ndim <= y.ndim:
        raise ShapeError(
            f"x must have from 1 to {y.ndim} dimensions, but has shape {x.shape}.",
            None if x.ndim else "pass a constant spacing as dx.",
        )
    x = _along(x, dim, y.ndim) if x.ndim == 1 else x.reshape((1,) * (y.ndim - x.ndim) + x.shape)
    if x.shape[dim] != y.shape[dim]:
        raise ShapeError(
            f"y has {y.shape[dim]} points in dimension {dim}, but x has {x.shape[dim]}."
        )
    infer_broadcast(y.shape, x.shape)
    return heights * _gaps(x, dim)


@composite(promote="float", widen=False, places="fl", aliases="trapz", differs=_NO_WRAP)
def trapezoid(
    y: Tensor, x: Raw | None = None, *, dx: Scalar | None = None, dim: int = -1
) -> Tensor:
    """The integral along `dim` by the trapezoid rule, at points `x` or a spacing `dx` (or 1)."""
    dim = _sampled_dim(y, dim)
    return _areas(y, x, dx, dim).sum(dim)


@composite(promote="float", widen=False, places="fl", differs=_NO_WRAP)
def cumulative_trapezoid(
    y: Tensor, x: Raw | None = None, *, dx: Scalar | None = None, dim: int = -1
) -> Tensor:
    """`trapezoid` up to each point after the first."""
    dim = _sampled_dim(y, dim)
    return _areas(y, x, dx, dim).cumsum(dim)
