"""The gamma function's logarithm and its derivatives, its incomplete forms, and zeta."""

from __future__ import annotations

import math
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import FLOATS, Array, Operand, Tensor, composite, define_op, scale
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes._dims import as_int


@define_op(promote="float", accepts=FLOATS, elementwise=True, aliases="special.gammaln")
def lgamma(input: Array) -> Array:
    """The logarithm of the gamma function's absolute value."""
    return lax.lgamma(input)


@lgamma.defvjp
def lgamma_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, digamma(input))


@composite(promote="float", accepts=FLOATS, aliases="special.multigammaln")
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""
    if as_int(p, "p") < 1:
        raise ArgumentError(f"p must be at least 1, not {p}.")
    terms = lgamma(input.unsqueeze(-1) - jnp.arange(p, dtype=input.dtype) / 2)
    return terms.sum(-1) + p * (p - 1) / 4 * math.log(math.pi)


@define_op(promote="float", accepts=FLOATS, elementwise=True, aliases="special.digamma special.psi")
def digamma(input: Array) -> Array:
    """The derivative of `lgamma`."""
    return jnp.where(input == 0, -1 / input, lax.digamma(input))


@digamma.defvjp
def digamma_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, polygamma(1, input))


def _hurwitz(s: Array, q: Array) -> Array:
    """The sum of `(q + k) ** -s` over k >= 0.

    XLA's is wrong once q is below about -9. For q < 0, the positive terms start at q - floor(q),
    and the negative ones mirror those from ceil(q) - q up to, but without, 1 - q.
    """
    s, q = jnp.broadcast_arrays(s, q)
    mirrored = (q < 0) & (q != jnp.floor(q)) & (s == jnp.floor(s)) & (s > 1)
    starts = jnp.stack([jnp.where(mirrored, q - jnp.floor(q), q), jnp.ceil(q) - q, 1 - q])
    positive, negative, beyond = lax.zeta(jnp.broadcast_to(s, starts.shape), starts)
    total = jnp.where(mirrored, positive + (1 - 2 * (s % 2)) * (negative - beyond), positive)
    is_pole = (q <= 0) & (q == jnp.floor(q))
    return jnp.where(s < 1, jnp.nan, jnp.where(is_pole, jnp.inf, total))


@define_op(promote="float", accepts=FLOATS, elementwise=True, places="special", tensors="either")
def zeta(input: Array, other: Array) -> Array:
    """The Hurwitz zeta function. As in PyTorch, only `other` can be differentiated."""
    return _hurwitz(input, other)


@zeta.defvjp
def zeta_vjp(g: Tensor, out: Tensor, s: Tensor, q: Tensor) -> tuple[Any, Tensor]:
    return NotImplemented, scale(g, -s * zeta(s + 1, q))


_POLES = "with `n=1` it is inf at the negative integers and accurate near them; PyTorch is neither"


@composite(promote="float", accepts=FLOATS, elementwise=True, places="fl special", differs=_POLES)
def polygamma(n: int, input: Tensor) -> Tensor:
    """The `n`th derivative of `digamma`."""
    if as_int(n, "n") < 0:
        raise ArgumentError(f"n cannot be negative, but it is {n}.")
    if n == 0:
        return digamma(input)
    if n == 1:
        return zeta(2, input).masked_fill(input == math.inf, 0)
    return zeta(n + 1, input) * float((-1) ** (n + 1) * math.factorial(n))


@composite(name="polygamma", promote="float", accepts=FLOATS, places="Tensor", differs=_POLES)
def _polygamma_method(input: Tensor, n: int) -> Tensor:
    """The `n`th derivative of `digamma`."""
    return polygamma(n, input)


@define_op(elementwise=True)
def _incomplete(a: Array, x: Array, *, upper: bool) -> Array:
    a, x = jnp.broadcast_arrays(a, x)
    share = lax.igammac(a, x) if upper else lax.igamma(a, x)
    at_infinity = jnp.where(x < jnp.inf, float(upper), jnp.nan)
    return jnp.where((a == jnp.inf) & (x >= 0), at_infinity, share)


def _density(a: Tensor, x: Tensor) -> Tensor:
    """The gamma distribution's, which is the slope of `igamma` in x."""
    return ((a - 1).xlogy(x) - x - lgamma(a)).exp()


@_incomplete.defvjp
def _incomplete_vjp(
    g: Tensor, out: Tensor, a: Tensor, x: Tensor, *, upper: bool
) -> tuple[Tensor, Tensor]:
    g = -g if upper else g
    return scale(g, _igamma_by_shape(a, x)), scale(g, _density(a, x))


@define_op(elementwise=True)
def _igamma_by_shape(a: Array, x: Array) -> Array:
    return lax.igamma_grad_a(*jnp.broadcast_arrays(a, x))


@_igamma_by_shape.defvjp
def _igamma_by_shape_vjp(g: Tensor, out: Tensor, a: Tensor, x: Tensor) -> tuple[Any, Tensor]:
    return NotImplemented, scale(g, scale(_density(a, x), x.log() - digamma(a)))


_SHAPE = "`input` has a first derivative, which PyTorch lacks; its second raises"


@composite(
    promote="common",
    accepts=FLOATS,
    elementwise=True,
    aliases="special.gammainc",
    differs=_SHAPE,
    tensors="both",
)
def igamma(input: Operand, other: Operand) -> Tensor:
    """The regularised lower incomplete gamma function, of shape `input` at the point `other`."""
    return _incomplete(input, other, upper=False)


@composite(
    promote="common",
    accepts=FLOATS,
    elementwise=True,
    aliases="special.gammaincc",
    differs=_SHAPE,
    tensors="both",
)
def igammac(input: Operand, other: Operand) -> Tensor:
    """`1 - igamma(input, other)`, accurate in the upper tail."""
    return _incomplete(input, other, upper=True)
