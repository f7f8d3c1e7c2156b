"""Reductions over dimensions."""

from __future__ import annotations

import math

from functorch_lite._rules import INEXACT, Array, Dims, DType, Tensor, composite, define_op
from functorch_lite.shapes import infer_reduction
from functorch_lite.shapes._dims import normalize_dims


@define_op()
def _sum(x: Array, *, dims: tuple[int, ...], keepdim: bool) -> Array:
    return x.sum(dims, x.dtype, keepdims=keepdim)


@_sum.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...], keepdim: bool) -> Tensor:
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
    return _sum(input, dims=dims, keepdim=keepdim) / math.prod(input.shape[d] for d in dims)
