"""Counting elements in bins."""

from __future__ import annotations

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops._checks import lacks_int64, nan_unless, require_no_wrap
from functorch_lite._ops.reducing._axes import binned
from functorch_lite._ops.reducing.searching import searchsorted
from functorch_lite._rules import (
    FLOATS,
    ORDERED,
    REAL_NUMBERS,
    Index,
    Scalar,
    Tensor,
    composite,
    host_value,
    require,
    wrap,
)
from functorch_lite._rules.promotion import convert
from functorch_lite.dtypes._types import float32, float64, int64, stored
from functorch_lite.errors import ArgumentError, DomainError, ShapeError
from functorch_lite.shapes._dims import as_int


class Histogram(NamedTuple):
    """The result of `histogram`."""

    hist: Tensor
    bin_edges: Tensor


def _totals(bins: Tensor, weights: Tensor | None, size: int) -> Tensor:
    """Counts are integers, since float32 stops counting at 2 ** 24."""
    amounts = wrap(jnp.ones(bins.shape, stored(int64))) if weights is None else weights
    return binned(amounts, bins.to(int64), dim=0, size=size)


@composite(accepts=ORDERED, eager=True, differs="It has a gradient for `weights`.")
def bincount(input: Index, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each of 0, 1, 2... occurs in a vector; or the sum of the `weights` at each."""
    if input.ndim != 1:
        raise ShapeError(f"takes a vector, not {input.shape}.", "use x.flatten().")
    if weights is not None and weights.shape != input.shape:
        raise ShapeError(f"weights has shape {weights.shape}, but the input has {input.shape}.")
    if as_int(minlength, "minlength") < 0:
        raise ArgumentError(f"minlength cannot be negative, but is {minlength}.")
    values = host_value(input, hint="for n bins, use fl.zeros(n).index_add(0, x, weights).")
    if values.min(initial=0) < 0:
        raise DomainError(f"cannot count the negative value {values.min()}.")
    size = max(minlength, int(values.max()) + 1 if values.size else 0)
    if weights is None or weights.dtype == float32:
        return _totals(input, weights, size)
    if lacks_int64(weights, None):  # nor is there float64, and float32 would drop small weights
        require_no_wrap(lambda w: _totals(input, wrap(w), size).array, weights)
        return _totals(input, weights.to(int64), size).to(float32)
    return _totals(input, weights.to(stored(float64)), size)


def _bin_count(bins: int) -> int:
    if as_int(bins, "bins") < 1:
        raise ArgumentError(f"bins must be positive, not {bins}.")
    return bins


def _own_range(x: Tensor, if_empty: tuple[int, int]) -> tuple[Tensor, Tensor]:
    if x.numel() == 0:
        return convert(if_empty[0], x.dtype), convert(if_empty[1], x.dtype)
    return x.amin(), x.amax()


def _usable_range(low: Tensor, high: Tensor, padding: float) -> tuple[Tensor, Tensor]:
    """The range, padded if it is a single point. Its ends are NaN if it is not a range."""
    ok = low.isfinite() & high.isfinite() & (low <= high)
    require(ok, DomainError, "the range [{}, {}] must be finite and in order.", low, high)
    room = nan_unless(ok, (low == high).to(low.dtype) * padding)
    return low - room, high + room


def _tally(
    x: Tensor, bins: Tensor, weights: Tensor | None, size: int, ends: tuple[Tensor, Tensor]
) -> Tensor:
    """The totals of the elements between the ends. The last bin includes its right edge."""
    low, high = ends
    bins = bins.clamp(0, size - 1).where((x >= low) & (x <= high), size)
    return _totals(bins, weights, size + 1).narrow(0, 0, size)


@composite(
    promote="common",
    accepts=REAL_NUMBERS,
    differs="Half precision is binned in float32, so rounding moves no element to another bin.",
)
def histc(input: Tensor, bins: int = 100, min: Scalar = 0, max: Scalar = 0) -> Tensor:
    """The counts in equal bins from `min` to `max`; if those are equal, over the data's range."""
    size, x = _bin_count(bins), input.detach().reshape(input.numel())
    x = x if x.is_floating_point() else x.to(stored(float64))
    low, high = convert(min, x.dtype).detach(), convert(max, x.dtype).detach()
    own_low, own_high = _own_range(x, (0, 0))
    low, high = _usable_range(own_low.where(low == high, low), own_high.where(low == high, high), 1)
    # The barrier keeps a true division: by a reciprocal, an element on an edge may fall short.
    width = lax.optimization_barrier(jnp.broadcast_to((high - low).array, x.shape))
    places = ((x - low) * size / wrap(width)).to(int64)
    counts = _tally(x, places, None, size, (low, high)).to(input.dtype)
    return nan_unless(~low.isnan(), counts) if input.is_floating_point() else counts


def _equal_edges(x: Tensor, size: int, range: tuple[float, float] | None) -> Tensor:
    if range is None:
        low, high = _own_range(x, (0, 1))
    elif len(range) == 2:
        low, high = (convert(end, x.dtype) for end in range)
    else:
        raise ArgumentError(f"range must be (low, high), not {range}.")
    low, high = _usable_range(low, high, 0.5)
    # Each half counts from its own end, so both ends are exact.
    steps, step = wrap(jnp.arange(size + 1)), (high - low) / size
    return (low + steps * step).where(steps < (size + 1) // 2, high - (size - steps) * step)


@composite(
    promote="same",
    accepts=FLOATS,
    differs="It has gradients, and refuses edges that are out of order.",
)
def histogram(
    input: Tensor,
    bins: Tensor | int = 100,
    *,
    range: tuple[float, float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Histogram:
    """The counts in each bin, and the bins' edges. `bins` is those edges, or a number of bins.

    With `density`, the counts are scaled so that the histogram's area is 1.
    """
    if weight is not None and weight.shape != input.shape:
        raise ShapeError(f"weight has shape {weight.shape}, but the input has {input.shape}.")
    x = input.reshape(input.numel())
    if not isinstance(bins, Tensor):
        edges = _equal_edges(x, _bin_count(bins), range)
    elif range is not None:
        raise ArgumentError("takes a range only with a number of bins, not with their edges.")
    elif bins.ndim != 1 or bins.numel() < 2:
        raise ShapeError(f"bins must be an int or a vector of 2 or more edges, not {bins.shape}.")
    else:
        edges = bins
    size = edges.numel() - 1
    widths = edges[1:] - edges[:-1]
    if edges is bins:
        require(
            widths >= 0, DomainError, "the edges must increase, but {} is out of order.", edges[1:]
        )
    places = searchsorted(edges, x, right=True) - 1
    weights = None if weight is None else weight.reshape(x.shape)
    hist = _tally(x, places, weights, size, (edges[0], edges[-1])).to(x.dtype)
    hist = nan_unless((widths >= 0).all(), hist)
    return Histogram(hist / hist.sum() / widths if density else hist, edges)
