"""softmax and its kin."""

from __future__ import annotations

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.elementwise._saturation import FLAT, rounded_once, wide
from functorch_lite._rules import (
    FLOATS,
    Array,
    Dims,
    DType,
    Tensor,
    composite,
    define_op,
    scale,
)
from functorch_lite._rules.opaque import difference
from functorch_lite._warnings import warn
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes._dims import normalize_dim, normalize_dims

Axes = tuple[int, ...]


def _peak(x: Array, axes: Axes) -> Array:
    return lax.stop_gradient(x.real).max(axes, keepdims=True, initial=-jnp.inf)


def _finite_peak(x: Array, axes: Axes) -> Array:
    peak = _peak(x, axes)
    return jnp.where(jnp.isinf(peak), 0, peak)


def _total(x: Tensor, axes: Axes) -> Tensor:
    return x.sum(axes, keepdim=True) if axes else x


def _axes(input: Tensor, dim: int) -> Axes:
    axis = normalize_dim(dim, input.ndim)
    return (axis,) if input.ndim else ()


@define_op(name="softmax")
def _softmax(x: Array, *, axes: Axes, safe: bool) -> Array:
    """If `safe`, a row of -inf gives zeros, not NaN."""

    def shares(x: Array) -> Array:
        weights = jnp.exp(difference(x, (_finite_peak if safe else _peak)(x, axes)))
        total = weights.sum(axes, keepdims=True)
        return weights / (jnp.where(total == 0, 1, total) if safe else total)

    return rounded_once(shares, x)


@_softmax.defvjp
def _softmax_vjp(g: Tensor, out: Tensor, x: Tensor, *, axes: Axes, safe: bool) -> Tensor:
    g, out = wide(g), wide(out)
    if not safe:  # attention takes no logarithm of its weights
        g = g.masked_fill(out == 1, 0)
    return scale(g - _total(scale(g, out), axes), out)


def safe_softmax(scores: Tensor) -> Tensor:
    """softmax over the last dimension, in which a wholly masked row gives zeros."""
    return _softmax(scores, axes=(scores.ndim - 1,), safe=True)


@define_op(name="log_softmax")
def _log_softmax(x: Array, *, axes: Axes) -> Array:
    shifted = difference(x, _peak(x, axes))
    return shifted - lax.log(jnp.exp(shifted).sum(axes, keepdims=True))


@_log_softmax.defvjp
def _log_softmax_vjp(g: Tensor, out: Tensor, x: Tensor, *, axes: Axes) -> Tensor:
    return g - scale(_total(g, axes), out.exp())


@define_op(name="logsumexp")
def _logsumexp(x: Array, *, axes: Axes) -> Array:
    peak = _finite_peak(x, axes)
    total = jnp.exp(difference(x, peak.astype(x.dtype))).sum(axes, keepdims=True)
    is_empty = total == 0  # where the slope of the logarithm would give NaN under `to_jax`
    return lax.log(total + is_empty) + jnp.where(is_empty, -jnp.inf, peak)


@_logsumexp.defvjp
def _logsumexp_vjp(g: Tensor, out: Tensor, x: Tensor, *, axes: Axes) -> Tensor:
    # exp(x - out) would be cheaper, but rounding `out` spoils it when x is large.
    return scale(g, _softmax(x, axes=axes, safe=True))


@composite(promote="common", accepts=FLOATS, widen=False, places="fl Tensor special", differs=FLAT)
def softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`.

    Args:
        input: a floating-point tensor. An element of -inf gets no share.
        dim: the dimension along which the shares sum to 1.
        dtype: the dtype to compute in and to return. By default, that of `input`.

    Examples:
        >>> fl.tensor([[0.0, 0.0], [0.0, 1.0]]).softmax(dim=1)
        tensor([[0.5000, 0.5000],
                [0.2689, 0.7311]])
    """
    return _softmax(input, axes=_axes(input, dim), safe=False)


@composite(promote="common", accepts=FLOATS, places="fl Tensor special")
def log_softmax(input: Tensor, dim: int, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow.

    Args:
        input: a floating-point tensor. An element of -inf gets no share.
        dim: the dimension along which the shares sum to 1.
        dtype: the dtype to compute in and to return. By default, that of `input`.

    Examples:
        >>> fl.tensor([0.0, 200.0]).log_softmax(dim=0)
        tensor([-200.,    0.])
    """
    return _log_softmax(input, axes=_axes(input, dim))


@composite(
    promote="float", places="fl Tensor special", differs="A row of -inf has gradient 0, not NaN."
)
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """`log(exp(input).sum(dim))`, without overflow. A row of -inf has a zero gradient."""
    if dim is None:
        raise ArgumentError(
            "dim must be given.", "to reduce all dimensions, use x.flatten(), dim=0."
        )
    axes = normalize_dims(dim, input.ndim)
    result = _logsumexp(input, axes=axes)
    if keepdim:
        return result
    return result.reshape([size for axis, size in enumerate(input.shape) if axis not in axes])


def _chosen_dim(input: Tensor, dim: int | None, op: str) -> int:
    if dim is not None:
        return dim
    implicit = 0 if input.ndim in (0, 1, 3) else 1
    warn(f"{op}: no dim was given, so dim={implicit} is used.")
    return implicit


@composite(name="softmax", promote="common", accepts=FLOATS, widen=False, places="F", differs=FLAT)
def functional_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType | None = None
) -> Tensor:
    """`fl.softmax`. With no `dim`, it warns and picks one as PyTorch does.

    Args:
        input: a floating-point tensor. An element of -inf gets no share.
        dim: the dimension along which the shares sum to 1.
        _stacklevel: has no effect. It is there because PyTorch has it.
        dtype: the dtype to compute in and to return. By default, that of `input`.

    Examples:
        >>> F.softmax(fl.tensor([0.0, 1.0]), dim=0)
        tensor([0.2689, 0.7311])
    """
    return softmax(input, _chosen_dim(input, dim, "softmax"))


@composite(name="log_softmax", promote="common", accepts=FLOATS, places="F")
def functional_log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType | None = None
) -> Tensor:
    """`fl.log_softmax`. With no `dim`, it warns and picks one as PyTorch does.

    Args:
        input: a floating-point tensor. An element of -inf gets no share.
        dim: the dimension along which the shares sum to 1.
        _stacklevel: has no effect. It is there because PyTorch has it.
        dtype: the dtype to compute in and to return. By default, that of `input`.

    Examples:
        >>> F.log_softmax(fl.tensor([0.0, 1.0]), dim=0)
        tensor([-1.3133, -0.3133])
    """
    return log_softmax(input, _chosen_dim(input, dim, "log_softmax"))


@composite(places="F", differs=FLAT)
def softmin(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType | None = None
) -> Tensor:
    """`softmax(-input)`. As in PyTorch, `dtype` converts after the negation."""
    return softmax(-input, _chosen_dim(input, dim, "softmin"), dtype)
