"""The steps that `fl.distributions` needs beyond the public ops."""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._ops.elementwise.gamma_functions import _density, _igamma_by_shape, _log_density
from functorch_lite._rules import (
    FLOATS,
    Array,
    Key,
    Mask,
    Raw,
    Tensor,
    composite,
    define_op,
    require,
    scale,
    wrap,
)
from functorch_lite.errors import DomainError


@composite(places="internal")
def constrained(value: Raw, ok: Mask, reason: str) -> Tensor:
    """`value`, if `ok` holds for its leading dimensions. Otherwise an error, or NaN under `jit`."""
    if ok.shape == value.shape:
        require(ok, DomainError, f"{reason}, but one element is {{}}.", value)
    else:
        require(ok, DomainError, f"{reason}.")
    if not value.is_floating_point():
        return value
    return value.where(ok.reshape(*ok.shape, *[1] * (value.ndim - ok.ndim)), math.nan)


@composite(places="internal", promote="float", accepts=FLOATS, elementwise=True)
def gamma_log_density(shape: Tensor, x: Tensor) -> Tensor:
    """That of the gamma distribution with rate 1. It keeps its digits for a large shape."""
    return _log_density(shape, x)


@define_op(elementwise=True, keeps_rule="its gradient is implicit")
def _at_fixed_quantile(shape: Array, log_x: Array) -> Array:
    return log_x


# A draw x keeps its quantile P(shape, x) as the shape changes, so dx = -(dP / dshape) / density.
# For a tiny x, which may have underflowed, P is x ** shape / gamma(shape + 1).
@_at_fixed_quantile.defvjp
def _at_fixed_quantile_vjp(g: Tensor, out: Tensor, shape: Tensor, log_x: Tensor) -> tuple[Any, ...]:
    is_tiny = out < math.log(jnp.finfo(out.dtype).eps)
    x = out.masked_fill(is_tiny, 0).exp()
    slope = -_igamma_by_shape(shape, x) / (x * _density(shape, x))
    return scale(g, slope.where(~is_tiny, ((shape + 1).digamma() - out) / shape)), None


@composite(places="internal", promote="common", accepts=FLOATS, draws=True)
def log_gamma_draw(shape: Tensor, *, key: Key = None) -> Tensor:
    """The logarithm of a draw from each gamma distribution, with its implicit gradient."""
    a = shape.detach().array
    log_x = jax.random.loggamma(key, jnp.where(a > 0, a, 1), dtype=a.dtype)
    return _at_fixed_quantile(shape, wrap(jnp.where(a > 0, log_x, jnp.nan)))


@composite(places="internal", promote="common", accepts=FLOATS, draws=True)
def binomial_draw(count: Tensor, chance: Tensor, *, key: Key = None) -> Tensor:
    """How many of `count` trials succeed."""
    n, p = count.detach().array, chance.detach().array
    return wrap(jax.random.binomial(key, n, p, dtype=p.dtype))
