"""Running sums, products and extrema; and `prod`, whose derivatives are running products."""

from __future__ import annotations

import math
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._kernels import scans as kernels
from functorch_lite._ops._checks import lacks_int64, require_no_wrap
from functorch_lite._ops.reducing._axes import ValuesIndices, picked, positions, vectorized
from functorch_lite._ops.reducing.sums import require_sum_fits
from functorch_lite._rules import (
    BRANCHES,
    INEXACT,
    NUMBERS,
    ORDERED,
    Array,
    DType,
    Tensor,
    composite,
    define_op,
    scale,
    wrap,
)
from functorch_lite.shapes import infer_reduction
from functorch_lite.shapes._dims import normalize_dim

Pair = tuple[Tensor, Tensor]


@define_op(linear="x")
def _cumsum(x: Array, *, dim: int, reverse: bool) -> Array:
    return kernels.cumsum(x, dim, reverse)


@_cumsum.defkernel("cpu")
def _cumsum_on_cpu(x: Array, *, dim: int, reverse: bool) -> Array:
    return kernels.cumsum_cpu(x, dim, reverse)


@_cumsum.defvjp
def _cumsum_vjp(g: Tensor, out: Tensor, x: Tensor, *, dim: int, reverse: bool) -> Tensor:
    return _cumsum(g, dim=dim, reverse=not reverse)


def _check_cumsum(input: Any, dim: int, *, dtype: Any = None) -> None:
    if lacks_int64(input, dtype) and input.ndim:
        axis = normalize_dim(dim, input.ndim)
        require_sum_fits(input, (axis,), lambda x: lax.cumsum(x, axis))


@composite(promote="accumulate", accepts=NUMBERS, validate=_check_cumsum)
def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running sum along `dim`.

    If no element is negative, rounding never makes it fall, and a zero leaves it unchanged.

    Args:
        input: The tensor to add up.
        dim: The dimension to run along.
        dtype: The dtype that `input` is converted to first, and that the result has.

    Examples:
        >>> fl.tensor([0.5, 0.25, 0.0, 0.25]).cumsum(0).tolist()
        [0.5, 0.75, 0.75, 1.0]
    """
    dim = normalize_dim(dim, input.ndim)
    return _cumsum(vectorized(input), dim=dim, reverse=False).reshape(input.shape)


@define_op(linear=lambda first, **_: "" if first else "x")
def _previous(x: Array, *, dim: int, reverse: bool, first: int) -> Array:
    return kernels.previous(x, dim, reverse, first)


@_previous.defvjp
def _previous_vjp(
    g: Tensor, out: Tensor, x: Tensor, *, dim: int, reverse: bool, first: int
) -> Tensor:
    return _previous(g, dim=dim, reverse=not reverse, first=0)


@define_op(linear="b", keeps_rule=BRANCHES)
def _recurrence(a: Array, b: Array, *, dim: int, reverse: bool) -> Array:
    """`h[k] = a[k] * h[k - 1] + b[k]`, starting from zero."""
    return kernels.recurrence(a, b, dim, reverse)


@_recurrence.defkernel("cpu")
def _recurrence_on_cpu(a: Array, b: Array, *, dim: int, reverse: bool) -> Array:
    return kernels.recurrence_cpu(a, b, dim, reverse)


def _carried_back(g: Tensor, a: Tensor, dim: int, reverse: bool) -> Tensor:
    """`s[k] = g[k] + a[k + 1] * s[k + 1]`: all that `h[k]` passes on to the loss."""
    following = _previous(a, dim=dim, reverse=not reverse, first=0)
    return _recurrence(following, g, dim=dim, reverse=not reverse)


@_recurrence.defvjp
def _recurrence_vjp(
    g: Tensor, out: Tensor, a: Tensor, b: Tensor, *, dim: int, reverse: bool
) -> Pair:
    carried = _carried_back(g, a, dim, reverse)
    return scale(carried, _previous(out, dim=dim, reverse=reverse, first=0)), carried


@define_op()
def _cumprod(x: Array, *, dim: int, reverse: bool) -> Array:
    return kernels.cumprod(x, dim, reverse)


@_cumprod.defkernel("cpu")
def _cumprod_on_cpu(x: Array, *, dim: int, reverse: bool) -> Array:
    return kernels.cumprod_cpu(x, dim, reverse)


# y[k] = x[k] * y[k - 1] is a recurrence. Nothing is divided, so zeros are exact at every order.
@_cumprod.defvjp
def _cumprod_vjp(g: Tensor, out: Tensor, x: Tensor, *, dim: int, reverse: bool) -> Tensor:
    before = _previous(out, dim=dim, reverse=reverse, first=1)
    return scale(_carried_back(g, x, dim, reverse), before)


def _check_cumprod(input: Any, dim: int, *, dtype: Any = None) -> None:
    if lacks_int64(input, dtype) and input.ndim:
        require_no_wrap(lambda x: lax.cumprod(x, normalize_dim(dim, x.ndim)), input)


@composite(promote="accumulate", accepts=NUMBERS, validate=_check_cumprod)
def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running product along `dim`."""
    dim = normalize_dim(dim, input.ndim)
    return _cumprod(vectorized(input), dim=dim, reverse=False).reshape(input.shape)


@define_op(keeps_rule=BRANCHES)
def _product_of_others(x: Array, total: Array, *, dim: int) -> Array:
    """A function of `x` alone. `total`, its product, only offers a short cut."""
    return kernels.product_of_others(x, dim)


@_product_of_others.defkernel("cpu")
def _product_of_others_on_cpu(x: Array, total: Array, *, dim: int) -> Array:
    return kernels.product_of_others_cpu(x, total, dim)


@_product_of_others.defbatch
def _product_of_others_batch(
    mapped: tuple[bool, bool], x: Tensor, total: Tensor, *, dim: int
) -> Any:
    # The generic vmap would run both branches of the kernel.
    return _product_of_others(x, total, dim=dim + 1) if all(mapped) else NotImplemented


# out = before * after, and each factor is a running product that has been shifted by one place.
@_product_of_others.defvjp
def _product_of_others_vjp(
    g: Tensor, out: Tensor, x: Tensor, total: Tensor, *, dim: int
) -> tuple[Tensor, None]:
    before, after = (
        _previous(_cumprod(x, dim=dim, reverse=reverse), dim=dim, reverse=reverse, first=1)
        for reverse in (False, True)
    )

    def through(factor: Tensor, other: Tensor, reverse: bool) -> Tensor:
        unshifted = _previous(scale(g, other), dim=dim, reverse=not reverse, first=0)
        return scale(_carried_back(unshifted, x, dim, reverse), factor)

    return through(before, after, False) + through(after, before, True), None


@define_op()
def _prod(x: Array, *, dim: int) -> Array:
    return x.prod(dim, x.dtype, keepdims=True)


@_prod.defvjp
def _prod_vjp(g: Tensor, out: Tensor, x: Tensor, *, dim: int) -> Tensor:
    return scale(g, _product_of_others(x, out.detach(), dim=dim))


def _check_prod(input: Any, dim: int | None = None, *_: Any, dtype: Any = None, **__: Any) -> None:
    if lacks_int64(input, dtype) and input.ndim:
        axis = None if dim is None else normalize_dim(dim, input.ndim)
        require_no_wrap(lambda x: x.prod(axis), input)


@composite(promote="accumulate", validate=_check_prod)
def prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The product along `dim`, or of all elements."""
    axis = None if dim is None else normalize_dim(dim, input.ndim)
    x = input.reshape(input.numel()) if axis is None else vectorized(input)
    return _prod(x, dim=axis or 0).reshape(infer_reduction(input.shape, axis, keepdim))


def _record_holders(x: Tensor, dim: int, largest: bool) -> Tensor:
    """At each place, the index of the latest extreme so far. NaN beats every number."""
    values = x.detach().array
    values = values.astype(jnp.uint8) if x.dtype == bool else values
    best = (lax.cummax if largest else lax.cummin)(values, dim)
    is_record = (values == best) | jnp.isnan(values)
    return wrap(lax.cummax(jnp.where(is_record, positions(x.shape, dim), 0), dim))


def _running_extreme(input: Tensor, dim: int, largest: bool) -> ValuesIndices:
    dim, x = normalize_dim(dim, input.ndim), vectorized(input)
    indices = _record_holders(x, dim, largest)
    values = picked(x, indices, dim=dim)
    return ValuesIndices(values.reshape(input.shape), indices.reshape(input.shape))


@composite(promote="common", accepts=ORDERED)
def cummax(input: Tensor, dim: int) -> ValuesIndices:
    """The running maximum along `dim`, and the latest index that attains it."""
    return _running_extreme(input, dim, largest=True)


@composite(promote="common", accepts=ORDERED)
def cummin(input: Tensor, dim: int) -> ValuesIndices:
    """The running minimum along `dim`, and the latest index that attains it."""
    return _running_extreme(input, dim, largest=False)


@composite(
    promote="common",
    accepts=INEXACT,
    differs="Its derivatives keep their digits at large logits, and are 0 at -inf.",
)
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """`log(cumsum(exp(input)))`, without overflow. An element of -inf has a zero gradient."""
    # The sum is kept relative to the running peak, and shrinks whenever the peak rises. The result
    # does not depend on that choice of unit, so the peak is a constant.
    dim, x = normalize_dim(dim, input.ndim), vectorized(input)
    peak = picked(x.detach(), _record_holders(x.real, dim, largest=True), dim=dim)
    unit = peak.where(peak.isfinite(), 0)
    shrink = (_previous(peak, dim=dim, reverse=False, first=0) - unit).exp()
    total = _recurrence(shrink, (x - unit).exp(), dim=dim, reverse=False)
    result = (total.log() + unit).masked_fill(total == 0, -math.inf)
    if not x.is_complex():  # rounding at a change of unit must not make it fall
        rough = result.detach().array
        fall = lax.cummax(rough, dim) - rough
        result = result + wrap(jnp.where(jnp.isfinite(fall), fall, 0))
    return result.reshape(input.shape)
