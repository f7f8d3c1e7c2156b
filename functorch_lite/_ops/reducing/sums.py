"""Sums, means and tests of truth over dimensions."""

from __future__ import annotations

import math
from typing import Any

from functorch_lite._ops._checks import lacks_int64, require_no_wrap
from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._rules import INEXACT, Array, Dims, DType, Tensor, composite, define_op, wrap
from functorch_lite.dtypes._types import uint8
from functorch_lite.shapes import infer_reduction
from functorch_lite.shapes._dims import known_less, normalize_dims


def count_over(x: Tensor, dims: tuple[int, ...]) -> int:
    """How many elements go into each result of a reduction over `dims`."""
    return math.prod(x.shape[d] for d in dims)


@define_op(linear="x")
def _sum(x: Array, *, dims: tuple[int, ...], keepdim: bool) -> Array:
    return x.sum(dims, x.dtype, keepdims=keepdim)


@_sum.defvjp
def _sum_vjp(g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...], keepdim: bool) -> Tensor:
    return g.reshape(infer_reduction(x.shape, dims, keepdim=True)).expand(x.shape)


def require_sum_fits(input: Tensor, dims: tuple[int, ...], accumulate: Any) -> None:
    """Check a sum of integers, unless their dtype is too narrow for it to reach 2 ** 31."""
    bits = 8 * input.dtype.itemsize if input.dtype.kind in "biu" else 31
    if not known_less(count_over(input, dims) * 2**bits, 2**31):
        require_no_wrap(accumulate, input)


def _check_sum(input: Any, dim: Dims = None, *_: Any, dtype: Any = None, **__: Any) -> None:
    if lacks_int64(input, dtype):
        dims = normalize_dims(dim, input.ndim)
        require_sum_fits(input, dims, lambda x: x.sum(dims))


@composite(promote="accumulate", validate=_check_sum)
def sum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The sum over `dim`, or over all elements.

    Half precision is added up in float32. Booleans and integers give int64, which is int32 unless
    JAX's x64 flag is on; a sum that does not fit then raises, wherever values are known.

    Args:
        input: The tensor to add up.
        dim: The dimension or dimensions to reduce. By default, all of them.
        keepdim: Whether each reduced dimension stays, with size 1.
        dtype: The dtype that `input` is converted to first, and that the result has.

    Examples:
        >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
        >>> x.sum().item()
        21.0
        >>> x.sum(dim=1, keepdim=True).tolist()
        [[9.0], [12.0]]
    """
    return _sum(input, dims=normalize_dims(dim, input.ndim), keepdim=keepdim)


@composite(promote="common", accepts=INEXACT)
def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The mean over `dim`, or over all elements.

    Args:
        input: A floating or complex tensor. For any other, pass `dtype`.
        dim: The dimension or dimensions to reduce. By default, all of them.
        keepdim: Whether each reduced dimension stays, with size 1.
        dtype: The dtype that `input` is converted to first, and that the result has.

    Examples:
        >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
        >>> x.mean(dim=0).tolist()
        [2.5, 3.5, 4.5]
        >>> (x > 3).mean(dtype=fl.float32).item()
        0.5
    """
    dims = normalize_dims(dim, input.ndim)
    return _sum(input, dims=dims, keepdim=keepdim) / count_over(input, dims)


@composite(promote="accumulate", validate=_check_sum)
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
