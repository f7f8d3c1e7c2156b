"""Variances and covariances."""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._kernels.squares import in_units, sum_of_squares, unit_of, unless_extreme
from functorch_lite._ops._checks import nan_unless
from functorch_lite._ops.reducing.sums import count_over
from functorch_lite._rules import (
    INEXACT,
    Array,
    Dims,
    Index,
    Tensor,
    composite,
    define_op,
    require,
    scale,
    wrap,
)
from functorch_lite._rules.opaque import difference, opaque
from functorch_lite._warnings import warn
from functorch_lite.errors import ArgumentError, DomainError, DTypeError, ShapeError
from functorch_lite.shapes import infer_reduction
from functorch_lite.shapes._dims import known_less, normalize_dims


def _any_element(x: Array, dims: tuple[int, ...]) -> Array:
    """The first over `dims`; or the largest, since an explicitly sharded axis cannot be sliced."""
    spec = jax.typeof(x).sharding.spec
    if any(spec[d] for d in dims):
        return x.max(dims, keepdims=True)
    return lax.slice(x, [0] * x.ndim, [1 if d in dims else n for d, n in enumerate(x.shape)])


def _deviations(x: Array, dims: tuple[int, ...]) -> Array:
    # Subtracting one of the elements is exact when the mean is large beside the spread. What is
    # left has a small mean, which rounds finely; and equal elements give exactly zero.
    if not x.size:
        return x
    x = difference(x, _any_element(x, dims))
    return x - x.mean(dims, keepdims=True)


@define_op(linear="x")
def _centered(x: Array, *, dims: tuple[int, ...]) -> Array:
    return _deviations(x, dims)


@_centered.defvjp
def _centered_vjp(g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...]) -> Tensor:
    return _centered(g, dims=dims)


def _scaled_spread(x: Array, dims: tuple[int, ...], freedom: float, root: bool) -> Array:
    unit = unit_of(x, dims)
    unit = jnp.where(unit > jnp.finfo(unit.dtype).tiny, unit, 1)  # for the slope at zero
    variance = sum_of_squares(_deviations(in_units(opaque(x), unit), dims), dims) / freedom
    return jnp.sqrt(variance) * unit if root else opaque(variance * unit) * unit


@define_op()
def _spread(x: Array, *, dims: tuple[int, ...], freedom: float, root: bool) -> Array:
    """The variance, or its `root`, which may fit the dtype where the variance does not."""
    return _scaled_spread(x, dims, freedom, root)


@_spread.defkernel("cpu")
def _spread_on_cpu(x: Array, *, dims: tuple[int, ...], freedom: float, root: bool) -> Array:
    total = sum_of_squares(_deviations(x, dims), dims)
    quick = jnp.sqrt(total / freedom) if root else total / freedom
    return unless_extreme(total, quick, lambda: _scaled_spread(x, dims, freedom, root))


@_spread.defbatch
def _spread_batch(mapped: tuple[bool], x: Tensor, *, dims: tuple[int, ...], **static: Any) -> Any:
    # The generic vmap would run both branches of the kernel.
    return _spread(x, dims=tuple(d + 1 for d in dims), **static)


@_spread.defvjp
def _spread_vjp(
    g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...], freedom: float, root: bool
) -> Tensor:
    centered = _centered(x, dims=dims).conj()
    if root:  # with a subgradient of zero at zero
        return scale(g / freedom, centered / out.masked_fill(out == 0, math.inf))
    return scale(2 * g / freedom, centered)


def _freedom(count: int, correction: float) -> float:
    """The degrees of freedom, which are never negative."""
    if not isinstance(count, int) or known_less(correction, count):
        return count - correction
    warn(f"degrees of freedom is <= 0: {count} elements, with a correction of {correction}.")
    return 0


def _spread_over(
    input: Tensor, dim: Dims, unbiased: bool | None, keepdim: bool, correction: Any, root: bool
) -> Tensor:
    if isinstance(dim, bool) and unbiased is None:
        dim, unbiased = None, dim
    if unbiased is not None and correction is not None:
        raise ArgumentError("takes unbiased or correction, but not both.")
    if correction is None:
        correction = 1 if unbiased is None else int(unbiased)
    dims = normalize_dims(dim, input.ndim)
    freedom = _freedom(count_over(input, dims), correction)
    result = _spread(input, dims=dims, freedom=freedom, root=root)
    return result.reshape(infer_reduction(input.shape, dim, keepdim))


@composite(promote="real", accepts=INEXACT)
def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The variance over `dim`: squared deviations over `n - correction`, by default `n - 1`.

    Args:
        input: A floating or complex tensor.
        dim: The dimension or dimensions to reduce. By default, all of them.
        unbiased: The older spelling of `correction`: True for 1, and False for 0.
        keepdim: Whether each reduced dimension stays, with size 1.
        correction: What to subtract from the number of elements. The default is 1, where NumPy's
            is 0.

    Examples:
        >>> x = fl.tensor([1.0, 3.0])
        >>> x.var().item(), x.var(correction=0).item()
        (2.0, 1.0)
    """
    return _spread_over(input, dim, unbiased, keepdim, correction, root=False)


@composite(promote="real", accepts=INEXACT)
def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The standard deviation over `dim`: the square root of `var`.

    It is accurate even where the variance would overflow or underflow. If all the elements are
    equal, it is 0 and so is its gradient.

    Args:
        input: A floating or complex tensor.
        dim: The dimension or dimensions to reduce. By default, all of them.
        unbiased: The older spelling of `correction`: True for 1, and False for 0.
        keepdim: Whether each reduced dimension stays, with size 1.
        correction: What to subtract from the number of elements. The default is 1, where NumPy's
            is 0.

    Examples:
        >>> fl.tensor([[1.0, 3.0, 5.0], [7.0, 7.0, 7.0]]).std(dim=1).tolist()
        [2.0, 0.0]
    """
    return _spread_over(input, dim, unbiased, keepdim, correction, root=True)


@composite(promote="common", accepts=INEXACT, places="fl")
def var_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """`var` and `mean` over `dim`."""
    variance = var(input, dim, unbiased, keepdim, correction=correction)
    return variance, input.mean(None if isinstance(dim, bool) else dim, keepdim)


@composite(promote="common", accepts=INEXACT, places="fl")
def std_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """`std` and `mean` over `dim`."""
    deviation = std(input, dim, unbiased, keepdim, correction=correction)
    return deviation, input.mean(None if isinstance(dim, bool) else dim, keepdim)


def _check_aweights(input: Any, *, aweights: Any = None, **_: Any) -> None:
    if isinstance(aweights, Tensor) and not aweights.is_floating_point():
        raise DTypeError(
            f"aweights must be floating, not {aweights.dtype}.",
            "pass counts as fweights, or use aweights.float().",
        )


def _observation_weights(weights: Tensor, name: str, rows: Tensor) -> Tensor:
    count = rows.shape[1]
    if weights.ndim > 1 or weights.numel() != count:
        raise ShapeError(
            f"{name} must have one entry for each of {count} observations, "
            f"but has shape {weights.shape}."
        )
    weights = weights.real.reshape(count).to(rows.real.dtype)
    require(weights >= 0, DomainError, f"{name} cannot be negative, but holds {{}}.", weights)
    return nan_unless(weights >= 0, weights)


@composite(promote="float", validate=_check_aweights)
def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Index | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariance matrix of the rows of `input`, whose columns are observations.

    `fweights` says how often each observation occurs, and `aweights` how much it matters.
    """
    if input.ndim > 2:
        raise ShapeError(f"takes [variables, observations], not {input.shape}.")
    rows = input if input.ndim == 2 else input.reshape(1, input.numel())
    if fweights is None and aweights is None:
        centered = _centered(rows, dims=(1,))
        return (centered @ centered.conj().mT / _freedom(rows.shape[1], correction)).squeeze()

    counts: Any = 1 if fweights is None else _observation_weights(fweights, "fweights", rows)
    shares: Any = 1 if aweights is None else _observation_weights(aweights, "aweights", rows)
    weights = counts * shares
    total = weights.sum()
    require(total != 0, DomainError, "the weights sum to zero.")
    for _ in range(2):  # the second pass removes what rounding left of a large mean
        rows = rows - (rows * weights).sum(1, keepdim=True) / total
    freedom = total - correction * (weights * shares).sum() / total
    return ((rows * weights) @ rows.conj().mT / freedom.clamp(min=0)).squeeze()


@composite(promote="float")
def corrcoef(input: Tensor) -> Tensor:
    """Pearson's correlations between the rows of `input`, whose columns are observations."""
    # No row's unit matters, so each gets one in which its squares fit the dtype.
    covariance = cov(input / wrap(unit_of(input.detach().array, (-1,) if input.ndim else ())))
    if not covariance.ndim:
        return covariance / covariance
    deviation = covariance.diagonal().real.sqrt()
    result = covariance / deviation.unsqueeze(1) / deviation

    def bounded(x: Tensor) -> Tensor:
        """Undo rounding past 1, without losing the derivatives there."""
        return x + (x.clamp(-1, 1) - x).detach()

    return (
        bounded(result.real) + bounded(result.imag) * 1j if input.is_complex() else bounded(result)
    )
