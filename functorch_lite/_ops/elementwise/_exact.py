"""Real functions that XLA computes less exactly than PyTorch does, as kernels for their ops.

The ops' forward functions stay single primitives, which the tools behind `to_jax` know.
"""

import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from functorch_lite._ops.elementwise._saturation import rounded_once
from functorch_lite._ops.elementwise._series import horner

# tanh(x) is x + x ** 3 times this polynomial in x ** 2: a fit below _TANH_NEAR, for float32.
_TANH_NEAR = 0.75
_TANH_FIT = (-0.333333321, 0.133331796, -0.0539358536, 0.0216153189, -0.00793380765, 0.00190950247)


def refine(op: Any, exact: Callable[[Array], Array], plain: Callable[[Array], Array]) -> None:
    """Have `op` run `exact` on CPUs and GPUs. Complex numbers go to `plain`."""

    def kernel(x: Array) -> Array:
        return plain(x) if jnp.iscomplexobj(x) else rounded_once(exact, x)

    for platform in ("cpu", "cuda"):
        op.defkernel(platform, sharded=True)(kernel)


def tanh(x: Array) -> Array:
    """XLA's is several roundings off near 1, which is most of the slope, and is 1 from 8 on.

    This ends in a division, which XLA stores. It would repeat a cheaper end in every reader.
    """
    size, square, eps = jnp.abs(x), x * x, float(jnp.finfo(x.dtype).eps)
    # Up to `last`, `total - 2` is exact. From there to `one`, tanh is the last number below 1.
    last, one = math.log(3.5 / eps) / 2, math.log(8 / eps) / 2
    is_near = size < _TANH_NEAR
    total = jnp.where(is_near, 1, jnp.exp(2 * jnp.where(size > last, last, size)) + 1)
    far = jnp.copysign(jnp.where(size > one, total, total - 2), x)
    near = x * (1 + square * horner(square, _TANH_FIT)) if x.dtype == jnp.float32 else jnp.tanh(x)
    return jnp.where(is_near, near, far) / total


def _hyperbolic(size: Array, sign: int) -> Array:
    """`(exp(size) + sign * exp(-size)) / 2`. XLA adds `log(1/2)` to `size`, which rounds."""
    is_huge = size > math.log(jnp.finfo(size.dtype).max) - 1
    grown = jnp.exp(jnp.where(is_huge, size * 0.5, size))
    return jnp.where(is_huge, (0.5 * grown) * grown, 0.5 * grown + sign * 0.5 / grown)


def sinh(x: Array) -> Array:
    return jnp.where(jnp.abs(x) < 1, jnp.sinh(x), jnp.copysign(_hyperbolic(jnp.abs(x), -1), x))


def cosh(x: Array) -> Array:
    return _hyperbolic(jnp.abs(x), 1)


def erfc(x: Array) -> Array:
    """XLA's has the factor `exp(-x * x)`, which magnifies the square's rounding.

    This starts from a point just below whose square is exact, and integrates the slope from there.
    """
    is_tail, grid = (x > 1) & (x < 30), 2.0 ** (8 if x.dtype == jnp.float32 else 21)
    head = jnp.where(is_tail, jnp.floor(x * grid) / grid, x)
    start, step = lax.erfc(head), x - head
    u = head * step
    area = step * (horner(u, (1, -1, 2 / 3, -1 / 3)) - step * step / 3)
    # As a share of `start`, since the change itself may be subnormal.
    fall = jnp.exp(-head * head) / start * area * (2 / math.sqrt(math.pi))
    return start * (1 - jnp.where(is_tail & (start > 0), fall, 0))


def erfinv(x: Array) -> Array:
    """XLA's rounds `x * x` before it subtracts that from 1. One Newton step makes up for it."""
    size, estimate = jnp.abs(x), jnp.abs(lax.erf_inv(x))
    step = (lax.erfc(estimate) - (1 - size)) * jnp.exp(estimate**2) * (math.sqrt(math.pi) / 2)
    return jnp.copysign(jnp.where((size > 0.9) & (size < 1), estimate + step, estimate), x)
