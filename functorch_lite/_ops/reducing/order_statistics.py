"""Elements chosen by their rank: medians, modes and quantiles."""

from __future__ import annotations

import math
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops._checks import nan_unless
from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._ops.reducing._axes import ValuesIndices, merged, picked, positions
from functorch_lite._ops.reducing.extrema import shared_among_ties
from functorch_lite._ops.reducing.sorting import argsort, checked_k
from functorch_lite._rules import (
    FLOATS,
    ORDERED,
    Array,
    Operand,
    Tensor,
    composite,
    define_op,
    require,
    scale,
    wrap,
)
from functorch_lite.dtypes import result_type
from functorch_lite.dtypes._kinds import check_accepted
from functorch_lite.errors import ArgumentError, DomainError, ShapeError
from functorch_lite.shapes import Shape, infer_reduction
from functorch_lite.shapes._dims import normalize_dim, normalize_dims

_INTERPOLATIONS = ("linear", "lower", "higher", "midpoint", "nearest")


class _Ranked:
    """The rows of a tensor along `dim` (None: all elements in one row), and their order."""

    def __init__(self, input: Tensor, dim: int | None, keepdim: bool) -> None:
        dim = None if dim is None else normalize_dim(dim, input.ndim)
        self.shape = infer_reduction(input.shape, dim, keepdim, op="max")
        self.rows = merged(input, normalize_dims(dim, input.ndim))
        self.last, self.length = self.rows.ndim - 1, self.rows.shape[-1]
        self.order = argsort(self.rows)

    def count_numbers(self) -> Array:
        """How many elements of each row are not NaN. They come first in the order."""
        return (~self.rows.isnan()).array.sum(-1, keepdims=True)

    def at(self, ranks: Array | int) -> ValuesIndices:
        """The elements with these ranks, which lie along the last dimension."""
        ranks = jnp.atleast_1d(ranks)
        ranks = jnp.broadcast_to(ranks, (*self.rows.shape[:-1], ranks.shape[-1]))
        indices = picked(self.order, wrap(ranks), dim=self.last)
        return ValuesIndices(picked(self.rows, indices, dim=self.last), indices)

    def reduced_to(self, rank: Array | int) -> ValuesIndices:
        return ValuesIndices(*(x.reshape(self.shape) for x in self.at(rank)))


@composite(promote="common", accepts=ORDERED, widen=False)
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> ValuesIndices:
    """The `k`-th smallest element along `dim`, counting from 1."""
    ranked = _Ranked(input, normalize_dim(dim, input.ndim), keepdim)
    return ranked.reduced_to(checked_k(k, 1, input, normalize_dim(dim, input.ndim)) - 1)


@define_op(keeps_rule="its value does not come from the input that gets the gradient")
def _chosen_from(x: Array, value: Array) -> Array:
    """`value`, as one of the elements of `x`."""
    return value


@_chosen_from.defvjp
def _chosen_from_vjp(g: Tensor, out: Tensor, x: Tensor, value: Tensor) -> tuple[Tensor, None]:
    return shared_among_ties(g, out, x, tuple(range(x.ndim))), None


def _median(input: Tensor, dim: int | None, keepdim: bool, skip_nan: bool) -> Any:
    if dim is None and keepdim:
        raise ArgumentError("keepdim needs a dimension.", "pass dim.")
    if dim is None and input.numel() == 0 and input.is_floating_point():
        return input.sum() + math.nan
    ranked = _Ranked(input, dim, keepdim)
    numbers = ranked.count_numbers()
    middle = jnp.maximum(numbers - 1, 0) // 2
    result = ranked.reduced_to(jnp.where(skip_nan | (numbers == ranked.length), middle, numbers))
    return _chosen_from(input, result.values.detach()) if dim is None else result


_EMPTY = "It raises for an empty tensor of integers."


@composite(promote="common", accepts=ORDERED, widen=False, differs=_EMPTY)
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The middle element, or the lower of two; NaN if there is one. With `dim`, its index too."""
    return _median(input, dim, keepdim, skip_nan=False)


@composite(promote="common", accepts=ORDERED, widen=False, differs=_EMPTY)
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """`median` of the elements that are not NaN."""
    return _median(input, dim, keepdim, skip_nan=True)


@composite(promote="common", accepts=ORDERED, widen=False)
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> ValuesIndices:
    """The smallest of the most frequent elements along `dim`, and its last index."""
    ranked = _Ranked(input, normalize_dim(dim, input.ndim), keepdim)
    ordered = picked(ranked.rows.detach(), ranked.order, dim=ranked.last).array
    ranks = positions(ordered.shape, ranked.last)
    is_new = ordered != jnp.roll(ordered, 1, -1)
    run_so_far = ranks - lax.cummax(jnp.where(is_new, ranks, 0), ranked.last)
    return ranked.reduced_to(run_so_far.argmax(-1, keepdims=True))


def _between(low: Tensor, high: Tensor, share: Tensor) -> Tensor:
    # The first form is exact for equal ends. The second is for infinite ones.
    gap = high - low
    return where(
        gap.isfinite(), low + scale(share, gap), scale(1 - share, low) + scale(share, high)
    )


def _interpolated(ranked: _Ranked, ranks: Tensor, interpolation: str) -> Tensor:
    def element(rounding: Any) -> Tensor:
        whole = rounding(ranks.detach().array).astype(int)
        return ranked.at(jnp.clip(whole, 0, ranked.length - 1)).values

    if rounding := {"lower": jnp.floor, "higher": jnp.ceil, "nearest": jnp.rint}.get(interpolation):
        return element(rounding)
    share = (
        ranks - ranks.floor() if interpolation == "linear" else wrap(jnp.asarray(0.5, ranks.dtype))
    )
    return _between(element(jnp.floor), element(jnp.ceil), share)


def _quantile(
    input: Tensor, q: Tensor, dim: int | None, keepdim: bool, interpolation: str, skip_nan: bool
) -> Tensor:
    if interpolation not in _INTERPOLATIONS:
        raise ArgumentError(f"interpolation must be in {_INTERPOLATIONS}, not {interpolation!r}.")
    if q.ndim > 1:
        raise ShapeError(f"q must be a number or a vector, but has shape {q.shape}.")
    levels = q.reshape(q.numel())
    in_range = (levels >= 0) & (levels <= 1)
    require(in_range, DomainError, "q must be in [0, 1], not {}.", levels)

    ranked = _Ranked(input, dim, keepdim)
    numbers = wrap(ranked.count_numbers())
    ranks = levels * (numbers - 1).clamp(min=0)
    if not skip_nan:  # a row with a NaN ends with one
        ranks = ranks.masked_fill(numbers < ranked.length, ranked.length - 1)
    result = nan_unless(in_range, _interpolated(ranked, ranks, interpolation))
    return result.permute([ranked.last, *range(ranked.last)]).reshape(Shape(q.shape + ranked.shape))


def _check_floating(input: Any, *args: Any, **kwargs: Any) -> None:
    check_accepted(result_type(input), FLOATS)


_AT_INF = "Next to an infinite element it gives that infinity, not NaN."


@composite(promote="common", accepts=FLOATS, validate=_check_floating, differs=_AT_INF)
def quantile(
    input: Tensor,
    q: Operand,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """The `q`-th quantile along `dim`, or of all elements. A vector `q` adds a first dimension."""
    return _quantile(input, q, dim, keepdim, interpolation, skip_nan=False)


@composite(promote="common", accepts=FLOATS, validate=_check_floating, differs=_AT_INF)
def nanquantile(
    input: Tensor,
    q: Operand,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """`quantile` of the elements that are not NaN."""
    return _quantile(input, q, dim, keepdim, interpolation, skip_nan=True)
