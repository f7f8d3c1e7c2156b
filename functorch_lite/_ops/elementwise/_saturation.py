"""Helpers for ops whose result rounds to a limit, as that of `sigmoid` rounds to 1.

What follows such an op sees the rounded result. If that is `log(1 - p + eps)`, its slope is
`1 / eps`, which times the exact slope of `sigmoid` can be millions. So the op's slope must vanish
with the rounded `1 - p`. These ops are declared with `widen=False`, so that their rules see the
result in half precision too.
"""

from collections.abc import Callable

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import Array, Operand, Tensor
from functorch_lite._rules.promotion import HALVES, narrowed

FLAT = "the slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up"


def rounded_once(function: Callable[[Array], Array], x: Array) -> Array:
    """`function(x)`, computed in float32 if `x` is in half precision."""
    return narrowed(function(x.astype(jnp.float32)), x.dtype) if x.dtype in HALVES else function(x)


def wide(x: Tensor) -> Tensor:
    """`x`, in float32 if it is in half precision."""
    return x.float() if x.dtype in HALVES else x


def flat_at(result: Tensor, limit: Operand) -> Tensor:
    """`result`, with no slope where it equals `limit`."""
    return result.where(result != limit, result.detach())


def smooth_softplus(x: Array, threshold: Array | float = jnp.inf) -> Array:
    """`log(1 + exp(x))`, or `x` above `threshold`, with no branch for JAX to differentiate."""
    fixed = jnp.minimum(lax.stop_gradient(x), jnp.finfo(x.dtype).max)
    is_straight = fixed > threshold
    peak = jnp.where(is_straight, fixed, jnp.maximum(fixed, 0))
    return peak + jnp.log1p(jnp.where(is_straight, -1, jnp.expm1(-peak)) + jnp.exp(x - peak))
