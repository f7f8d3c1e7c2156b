"""The gamma function's logarithm and its derivatives, its incomplete forms, and zeta."""

from __future__ import annotations

import math
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.elementwise import _gamma
from functorch_lite._rules import (
    BRANCHES,
    FLOATS,
    Array,
    Operand,
    Tensor,
    composite,
    define_op,
    scale,
)
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes._dims import as_int


@define_op(promote="float", accepts=FLOATS, elementwise=True, aliases="special.gammaln")
def lgamma(input: Array) -> Array:
    """The logarithm of the gamma function's absolute value."""
    return _gamma.lgamma(input)


@lgamma.defjax
def lgamma_for_jax(input: Array) -> Array:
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
    return _gamma.digamma(input)


@digamma.defjax
def digamma_for_jax(input: Array) -> Array:
    return jnp.where(input == 0, -1 / input, lax.digamma(input))


@digamma.defvjp
def digamma_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, polygamma(1, input))


@define_op(
    promote="float",
    accepts=FLOATS,
    elementwise=True,
    places="special",
    tensors="either",
    keeps_rule=BRANCHES,
)
def zeta(input: Array, other: Array) -> Array:
    """The Hurwitz zeta function. As in PyTorch, only `other` can be differentiated."""
    return _gamma.hurwitz(input, other)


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


@define_op(elementwise=True, keeps_rule=BRANCHES)
def _incomplete(a: Array, x: Array, *, upper: bool) -> Array:
    return _gamma.incomplete(a, x, upper)


@define_op(elementwise=True, keeps_rule=BRANCHES)
def _log_density(a: Array, x: Array) -> Array:
    return _gamma.log_density(a, x)


@_log_density.defvjp
def _log_density_vjp(g: Tensor, out: Tensor, a: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
    return scale(g, x.log() - digamma(a)), scale(g, scale(a - 1, x.reciprocal()) - 1)


def _density(a: Tensor, x: Tensor) -> Tensor:
    """The gamma distribution's, which is the slope of `igamma` in x."""
    return _log_density(a, x).exp()


@_incomplete.defvjp
def _incomplete_vjp(
    g: Tensor, out: Tensor, a: Tensor, x: Tensor, *, upper: bool
) -> tuple[Tensor, Tensor]:
    g = -g if upper else g
    return scale(g, _igamma_by_shape(a, x)), scale(g, _density(a, x))


@define_op(elementwise=True, keeps_rule=BRANCHES)
def _igamma_by_shape(a: Array, x: Array) -> Array:
    return _gamma.incomplete_by_shape(a, x)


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
