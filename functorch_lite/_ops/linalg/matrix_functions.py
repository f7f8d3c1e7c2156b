"""Powers and the exponential of a square matrix."""

from __future__ import annotations

import math
from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.linalg.common import check_square, identity_like, nan_unless, times
from functorch_lite._ops.linalg.solves import inv
from functorch_lite._rules import INEXACT, NO_JAX_RULE, NUMBERS, Array, Tensor, composite, define_op
from functorch_lite.shapes._dims import as_int

_BLOCK = 4  # the Taylor series is summed as a polynomial in A ** _BLOCK


@composite(promote="same", accepts=NUMBERS, places="linalg fl Tensor")
def matrix_power(input: Tensor, n: int) -> Tensor:
    """The product of `n` copies of a square matrix, or of `-n` copies of its inverse."""
    check_square(input)
    if as_int(n, "n") == 0:
        return identity_like(input)
    result = base = inv(input) if n < 0 else input
    for bit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if bit == "1" else result @ result
    return result


def _one_norm(a: Array) -> Array:
    return abs(a).sum(-2).max(-1, initial=0)


def _taylor(a: Array) -> Array:
    """The exponential of matrices of norm at most 1, for which the terms left out round away."""
    terms = 20 if jnp.finfo(a.dtype).bits == 64 else 12
    powers = [jnp.eye(a.shape[-1], dtype=a.dtype), a]
    while len(powers) <= _BLOCK:
        powers.append(times(powers[-1], a))

    def block(start: int) -> Array:
        return sum(powers[i] * (1 / math.factorial(start + i)) for i in range(_BLOCK))  # type: ignore[return-value]

    total = block(terms - _BLOCK)
    for start in reversed(range(0, terms - _BLOCK, _BLOCK)):
        total = block(start) + times(powers[_BLOCK], total)
    return total


def _exponential(a: Array) -> Array:
    """exp(A) = exp(A / 2^k) squared k times, with its own k for each matrix."""
    size = _one_norm(a)
    halvings = jnp.maximum(jnp.frexp(size)[1], 0)[..., None, None]

    def square(step: Array, x: Array) -> Array:
        return jnp.where(step < halvings, times(x, x), x)

    start = _taylor(a * jnp.ldexp(jnp.ones((), size.dtype), -halvings))
    return nan_unless(jnp.isfinite(size), lax.fori_loop(0, halvings.max(initial=0), square, start))


# f([[A, E], [0, A]]) has the derivative of f along E as its upper right block. E is scaled to
# norm 1 first, so that its size has no say in the number of squarings.
def _differentiated(a: Array, directions: Sequence[Array]) -> Array:
    if not directions:
        return _exponential(a)
    n, zeros = a.shape[-1], jnp.zeros_like(a)
    size = _one_norm(directions[0])[..., None, None]
    doubled = jnp.block([[a, directions[0] / jnp.where(size > 0, size, 1)], [zeros, a]])
    others = [jnp.block([[e, zeros], [zeros, e]]) for e in directions[1:]]
    return _differentiated(doubled, others)[..., :n, n:] * size


@define_op(linear="each directions", keeps_rule=NO_JAX_RULE)
def _matrix_exp(a: Array, *directions: Array) -> Array:
    """The exponential, differentiated once along each of `directions`."""
    return _differentiated(a, directions)


# exp(A) is the transposed gradient of tr exp(A), whose derivatives are symmetric in their
# directions. So the transposed cotangent is one more of them.
@_matrix_exp.defvjp
def _matrix_exp_vjp(g: Tensor, out: Tensor, a: Tensor, *directions: Tensor) -> list[Tensor]:
    others = [directions[:i] + directions[i + 1 :] for i in range(len(directions))]
    return [_matrix_exp(a, *kept, g.mT).mT for kept in (directions, *others)]


@composite(
    promote="same",
    accepts=INEXACT,
    places="linalg fl Tensor",
    differs="half precision is computed in float32, where PyTorch may give NaN",
)
def matrix_exp(input: Tensor) -> Tensor:
    """The exponential of a square matrix: the sum of `A ** k / k!`."""
    check_square(input)
    return _matrix_exp(input)
