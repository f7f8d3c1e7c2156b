"""Divided differences of a function, which stay accurate as their points come together.

`f[x0, ..., xk]` has two forms. The quotient `(f[x1, ..., xk] - f[x0, ..., xk-1]) / (xk - x0)`
loses its digits as the points meet. The mean of `f^(k) / k!` over the simplex between them does
not, but a rule of quadrature for it is poor when they are far apart. How near is near depends on
`f` (compare `log` at 1e-6 with `exp` at 50), so each form comes with an estimate of its error.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp

from functorch_lite._rules import Array

Function = Callable[[Array], Array]


class _Estimate(NamedTuple):
    """Differences over each run of consecutive points, along the first axis."""

    value: Array
    error: Array  # if `f` is computed to its last digit
    doubt: Array  # if it rounds terms of size 1 on the way, as `exp(x) - 1` does
    is_mean: Array  # so `f` is known to be smooth there


def slope_of(f: Function) -> Function:
    """The derivative of an elementwise function."""
    return lambda x: jax.jvp(f, (x,), (jnp.ones_like(x),))[1]


def divided_difference(f: Function, points: Sequence[Array]) -> Array:
    """`f[points]` for an elementwise `f`, where the real points broadcast against each other."""
    x = jnp.stack(_in_order(jnp.broadcast_arrays(*points)))
    count, eps = len(points), jnp.finfo(x.dtype).eps
    value, slope = jax.jvp(f, (x,), (jnp.ones_like(x),))
    steepness = jnp.where(jnp.isfinite(slope), abs(slope), 0)
    error = eps * (abs(value) + steepness * abs(x))
    table = _Estimate(value, error, error + eps * steepness, jnp.zeros(x.shape, bool))
    for order in range(1, count):
        f = slope_of(f)
        centres = _over_runs(x, order + 1)
        heights = f(jnp.concatenate([x, centres])) / math.factorial(order)
        at_corners, at_centres = _over_runs(heights[:count], order + 1), heights[count:]
        table = _next_order(table, x[order:] - x[:-order], at_corners, at_centres, order)
    return table.value[0]


def _in_order(points: Sequence[Array]) -> list[Array]:
    ordered = list(points)
    for end in range(len(ordered) - 1, 0, -1):
        for i in range(end):
            low, high = ordered[i : i + 2]
            ordered[i : i + 2] = jnp.minimum(low, high), jnp.maximum(low, high)
    return ordered


def _over_runs(x: Array, length: int) -> Array:
    """The mean of each run of consecutive rows. It is exact for equal ones."""
    first, *rest = (x[i : len(x) - length + 1 + i] for i in range(length))
    return first + sum(jnp.where(y == first, 0, y - first) for y in rest) / length


def _next_order(
    lower: _Estimate, gap: Array, at_corners: Array, at_centre: Array, order: int
) -> _Estimate:
    eps = jnp.finfo(gap.dtype).eps
    quotient = (lower.value[1:] - lower.value[:-1]) / gap
    error, doubt = ((bound[1:] + bound[:-1]) / gap for bound in (lower.error, lower.doubt))

    # This rule is exact for quadratics. On an interval it is Simpson's, and exact for cubics.
    mean = (at_corners + (order + 1) * at_centre) / (order + 2)
    spread, size = abs(at_corners - at_centre), abs(mean)
    bend = jnp.where(spread < size, spread / size, 1)
    mean_error = spread * (bend if order == 1 else jnp.sqrt(bend)) / 8 + eps * size

    is_better = (mean_error <= error) | (bend <= eps ** (1 / 3))
    # The rule cannot see a step between the places that it reads. So the quotient has to agree
    # with it, here or at a lower order.
    agrees = abs(mean - quotient) <= 4 * (doubt + mean_error)
    agrees |= lower.is_mean[1:] & lower.is_mean[:-1]
    use_mean = (gap == 0) | (is_better & agrees & jnp.isfinite(mean))
    return _Estimate(
        jnp.where(use_mean, mean, quotient),
        jnp.where(use_mean, mean_error, error),
        jnp.where(use_mean, mean_error + eps * size, doubt),
        use_mean,
    )
