"""Sums, means and tests of truth over dimensions."""

from __future__ import annotations

import math

from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._rules import INEXACT, Array, Dims, DType, Tensor, composite, define_op, wrap
from functorch_lite.dtypes._types import uint8
from functorch_lite.shapes import infer_reduction
from functorch_lite.shapes._dims import normalize_dims


def count_over(x: Tensor, dims: tuple[int, ...]) -> int:
    """How many elements go into each result of a reduction over `dims`."""
    return math.prod(x.shape[d] for d in dims)


@define_op(linear="x")
def _sum(x: Array, *, dims: tuple[int, ...], keepdim: bool) -> Array:
    return x.sum(dims, x.dtype, keepdims=keepdim)


@_sum.defvjp
def _sum_vjp(g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...], keepdim: bool) -> Tensor:
    return g.reshape(infer_reduction(x.shape, dims, keepdim=True)).expand(x.shape)


@composite(promote="accumulate")
def sum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The sum over `dim`, or over all elements."""
    return _sum(input, dims=normalize_dims(dim, input.ndim), keepdim=keepdim)


@composite(promote="common", accepts=INEXACT)
def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The mean over `dim`, or over all elements."""
    dims = normalize_dims(dim, input.ndim)
    return _sum(input, dims=dims, keepdim=keepdim) / count_over(input, dims)


@composite(promote="accumulate")
def nansum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The sum of the elements that are not NaN."""
    return sum(where(input == input, input, 0), dim, keepdim, dtype=input.dtype)


@composite(promote="common", accepts=INEXACT)
def nanmean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The mean of the elements that are not NaN."""
    return nansum(input, dim, keepdim) / sum(input == input, dim, keepdim)


@composite(promote="index")
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements are not zero."""
    return sum(input.to(bool), dim)


def _truth_dims(dim: Dims, ndim: int) -> tuple[int, ...]:
    return () if dim == () else normalize_dims(dim, ndim)


@composite(promote="truth")
def any(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether some element is not zero."""
    result = wrap(input.to(bool).array.any(_truth_dims(dim, input.ndim), keepdims=keepdim))
    return result.to(uint8) if input.dtype == uint8 else result


@composite(promote="truth")
def all(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether no element is zero."""
    result = wrap(input.to(bool).array.all(_truth_dims(dim, input.ndim), keepdims=keepdim))
    return result.to(uint8) if input.dtype == uint8 else result
