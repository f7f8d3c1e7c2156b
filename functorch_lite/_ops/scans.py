"""Running sums, and products, whose derivatives are all running sums of products."""

from __future__ import annotations

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops._axes import at_least_1d, merged
from functorch_lite._rules import Array, DType, Tensor, composite, define_op, scale
from functorch_lite.shapes import infer_reduction
from functorch_lite.shapes._dims import normalize_dim, normalize_dims

Pair = tuple[Tensor, Tensor]


@define_op()
def _cumsum(x: Array, *, dim: int, reverse: bool) -> Array:
    return lax.cumsum(x, dim, reverse)


@_cumsum.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, dim: int, reverse: bool) -> Tensor:
    return _cumsum(g, dim=dim, reverse=not reverse)


@composite(promote="accumulate")
def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running sum along `dim`."""
    dim = normalize_dim(dim, input.ndim)
    return _cumsum(at_least_1d(input), dim=dim, reverse=False).reshape(input.shape)


@define_op()
def _previous(x: Array, *, dim: int, reverse: bool, first: int) -> Array:
    """At each place, the element that a scan meets just before it."""
    pads = [(0, 0, 0)] * x.ndim
    pads[dim] = (-1, 1, 0) if reverse else (1, -1, 0)
    return lax.pad(x, jnp.asarray(first, x.dtype), pads) if x.size else x


@_previous.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, dim: int, reverse: bool, first: int) -> Tensor:
    return _previous(g, dim=dim, reverse=not reverse, first=0)


def _times(a: Array, b: Array) -> Array:
    """`scale`, on arrays."""
    return jnp.where((a == 0) | (b == 0), 0, a * b)


@define_op()
def _recurrence(a: Array, b: Array, *, dim: int, reverse: bool) -> Array:
    """`h[k] = a[k] * h[k - 1] + b[k]`, starting from zero."""

    def join(early: tuple[Array, Array], late: tuple[Array, Array]) -> tuple[Array, Array]:
        return _times(early[0], late[0]), _times(late[0], early[1]) + late[1]

    return lax.associative_scan(join, (a, b), reverse, dim)[1]


def _carried_back(g: Tensor, a: Tensor, dim: int, reverse: bool) -> Tensor:
    """`s[k] = g[k] + a[k + 1] * s[k + 1]`: all that `h[k]` passes on to the loss."""
    following = _previous(a, dim=dim, reverse=not reverse, first=0)
    return _recurrence(following, g, dim=dim, reverse=not reverse)


@_recurrence.defvjp
def _(g: Tensor, out: Tensor, a: Tensor, b: Tensor, *, dim: int, reverse: bool) -> Pair:
    carried = _carried_back(g, a, dim, reverse)
    return scale(carried, _previous(out, dim=dim, reverse=reverse, first=0)), carried


@define_op()
def _cumprod(x: Array, *, dim: int, reverse: bool) -> Array:
    return lax.cumprod(x, dim, reverse)


# y[k] = x[k] * y[k - 1] is a recurrence. Nothing is divided, so zeros are exact at every order.
@_cumprod.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, dim: int, reverse: bool) -> Tensor:
    before = _previous(out, dim=dim, reverse=reverse, first=1)
    return scale(_carried_back(g, x, dim, reverse), before)


@composite(promote="accumulate")
def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    """The running product along `dim`."""
    dim = normalize_dim(dim, input.ndim)
    return _cumprod(at_least_1d(input), dim=dim, reverse=False).reshape(input.shape)


@define_op()
def _prod(x: Array) -> Array:
    return x.prod(-1, x.dtype, keepdims=True)


@_prod.defvjp
def _(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    dim = x.ndim - 1
    before, after = (
        _previous(_cumprod(x, dim=dim, reverse=back), dim=dim, reverse=back, first=1)
        for back in (False, True)
    )
    return scale(g, scale(before, after))


@composite(promote="accumulate")
def prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    """The product along `dim`, or of all elements."""
    shape = infer_reduction(input.shape, dim, keepdim)
    return _prod(merged(input, normalize_dims(dim, input.ndim))).reshape(shape)
