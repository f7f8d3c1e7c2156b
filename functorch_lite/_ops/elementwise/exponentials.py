"""Exponentials, logarithms and the logistic function."""

from __future__ import annotations

import math

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops._scalars import scalar
from functorch_lite._ops.elementwise import _complex_limits as limits
from functorch_lite._ops.elementwise._saturation import rounded_once, wide
from functorch_lite._rules import (
    FLOATS,
    INEXACT,
    Array,
    Operand,
    Scalar,
    Tensor,
    composite,
    define_op,
    scale,
)
from functorch_lite._rules.opaque import difference, opaque, rounded

LN2 = math.log(2)


@define_op(promote="float", elementwise=True)
def exp(input: Array) -> Array:
    """The exponential.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([0.0, 1.0]).exp()
        tensor([1.0000, 2.7183])
    """
    return limits.exp(input)


@exp.defvjp
def exp_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, out)


@define_op(promote="float", widen=False, elementwise=True, aliases="special.expm1")
def expm1(input: Array) -> Array:
    """`exp(input) - 1`, accurate near 0."""
    return rounded_once(jnp.expm1, input)


@expm1.defvjp
def expm1_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, wide(out) + 1)  # and not exp(input): see `_saturation`


@define_op(promote="float", elementwise=True)
def log(input: Array) -> Array:
    """The natural logarithm.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.
            Zero gives -inf, and a negative real number gives NaN.

    Examples:
        >>> fl.tensor([1.0, 10.0]).log()
        tensor([0.0000, 2.3026])
    """
    return limits.log(opaque(input))


@log.defvjp
def log_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, input.reciprocal())


@define_op(promote="float", elementwise=True, aliases="special.log1p")
def log1p(input: Array) -> Array:
    """`log(1 + input)`, accurate near 0."""
    return jnp.log1p(rounded(input))


@log1p.defvjp
def log1p_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, (1 + input).reciprocal())


@define_op(promote="float", elementwise=True, aliases="special.exp2")
def exp2(input: Array) -> Array:
    """`2 ** input`."""
    if jnp.iscomplexobj(input):
        return limits.exp(lax.complex(input.real * LN2, input.imag * LN2))
    return jnp.power(2, input)  # jnp.exp2 is exp(input * log(2)), which misses the powers of two


@exp2.defvjp
def exp2_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, out * LN2)


def _logarithm(x: Array, base: int) -> Array:
    """Exact at the powers of `base`, so that rounding it down counts digits."""
    natural, factor = limits.log(opaque(x)), 1 / math.log(base)
    if jnp.iscomplexobj(x):  # a complex product would turn an infinite part into NaN
        return lax.complex(natural.real * factor, natural.imag * factor)
    estimate = natural * factor
    whole = jnp.round(estimate)
    slope = (natural - lax.stop_gradient(natural)) * factor  # zero, but `to_jax` differentiates it
    return jnp.where((jnp.power(base, whole) == x) & jnp.isfinite(whole), whole + slope, estimate)


@define_op(promote="float", elementwise=True)
def log2(input: Array) -> Array:
    """The logarithm to base 2."""
    return _logarithm(input, 2)


@log2.defvjp
def log2_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, input.reciprocal() * (1 / LN2))


@define_op(promote="float", elementwise=True)
def log10(input: Array) -> Array:
    """The logarithm to base 10."""
    return _logarithm(input, 10)


@log10.defvjp
def log10_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, input.reciprocal() * (1 / math.log(10)))


@define_op(promote="float", widen=False, elementwise=True, aliases="special.expit F.sigmoid")
def sigmoid(input: Array) -> Array:
    """The logistic function, `1 / (1 + exp(-input))`.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([-2.0, 0.0, 2.0]).sigmoid()
        tensor([0.1192, 0.5000, 0.8808])
    """
    return rounded_once(lax.logistic, input)


@sigmoid.defvjp
def sigmoid_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    p = wide(out)
    return scale(g, p * (1 - p))  # and not p * sigmoid(-input): see `_saturation`


@define_op(elementwise=True)
def _logit(p: Array) -> Array:
    return jnp.log(opaque(p) / difference(jnp.ones_like(p), p))


@_logit.defvjp
def _logit_vjp(g: Tensor, out: Tensor, p: Tensor) -> Tensor:
    return scale(g, (p * (1 - p)).reciprocal().masked_fill(out.isnan(), math.nan))


@composite(promote="float", accepts=FLOATS, elementwise=True, aliases="special.logit")
def logit(input: Tensor, eps: Scalar | None = None) -> Tensor:
    """The inverse of `sigmoid`. With `eps`, the input is first clamped to `[eps, 1 - eps]`."""
    if eps is None:
        return _logit(input)
    low = scalar("eps", eps, input.dtype)
    low = low.masked_fill(low < 0, -math.inf)  # as in PyTorch, a negative eps clamps nothing
    return _logit(input.masked_fill(input > 1 - low, 1 - low).masked_fill(input < low, low))


def _log_of_sum(a: Array, b: Array, log_base: float) -> Array:
    is_first = a.real >= b.real
    high, low = jnp.where(is_first, a, b), jnp.where(is_first, b, a)
    gap = jnp.where((low == high) & jnp.isinf(low), 0, low - high)  # equal infinities have no gap
    return high + jnp.log1p(jnp.exp(gap * log_base)) * (1 / log_base)


def _shares(g: Tensor, out: Tensor, a: Tensor, b: Tensor, log_base: float) -> tuple[Tensor, Tensor]:
    """Each term's gradient is its share of the sum. If both are -inf, neither has a share."""
    gap = (a - b).masked_fill((a == b) & a.isinf(), 0) * log_base
    g = g.masked_fill(out.real == -math.inf, 0)
    return scale(g, sigmoid(gap)), scale(g, sigmoid(-gap))


_NO_SHARES = "where both operands are -inf the gradient is 0, not NaN"


@define_op(promote="common", accepts=INEXACT, elementwise=True, differs=_NO_SHARES, tensors="both")
def logaddexp(input: Array, other: Array) -> Array:
    """`log(exp(input) + exp(other))`, without overflow."""
    return _log_of_sum(input, other, 1)


@logaddexp.defvjp
def logaddexp_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    return _shares(g, out, input, other, 1)


@define_op(promote="common", accepts=FLOATS, elementwise=True, differs=_NO_SHARES, tensors="both")
def logaddexp2(input: Array, other: Array) -> Array:
    """`log2(2 ** input + 2 ** other)`, without overflow."""
    return _log_of_sum(input, other, LN2)


@logaddexp2.defvjp
def logaddexp2_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    return _shares(g, out, input, other, LN2)


@define_op(elementwise=True, linear="x")
def _times_log(x: Array, y: Array, *, shifted: bool) -> Array:
    logarithm = jnp.log1p(rounded(y)) if shifted else jnp.log(opaque(y))
    return jnp.where((x == 0) & ~jnp.isnan(y), 0, x * logarithm)


@_times_log.defjax
def _times_log_for_jax(x: Array, y: Array, *, shifted: bool) -> Array:
    y = jnp.where((x == 0) & ((y <= -shifted) | jnp.isinf(y)), 1, y)
    return x * (jnp.log1p(y) if shifted else jnp.log(y))


@_times_log.defvjp
def _times_log_vjp(
    g: Tensor, out: Tensor, x: Tensor, y: Tensor, *, shifted: bool
) -> tuple[Tensor, Tensor]:
    argument, logarithm = (1 + y, log1p(y)) if shifted else (y, log(y))
    by_x = logarithm.masked_fill((x == 0) & (argument <= 0), 0)
    return scale(g, by_x), scale(g, scale(x, argument.reciprocal()))


_FLAT = "where `input` is 0, the gradient of `other` is 0 even at the pole, not NaN"


@composite(
    promote="float",
    accepts=FLOATS,
    elementwise=True,
    aliases="special.xlogy",
    differs=_FLAT,
    tensors="either",
)
def xlogy(input: Operand, other: Operand) -> Tensor:
    """`input * log(other)`, and 0 where `input` is 0."""
    return _times_log(input, other, shifted=False)


@composite(
    promote="float",
    accepts=FLOATS,
    elementwise=True,
    places="special",
    differs=_FLAT,
    tensors="either",
)
def xlog1py(input: Operand, other: Operand) -> Tensor:
    """`input * log1p(other)`, and 0 where `input` is 0."""
    return _times_log(input, other, shifted=True)


@define_op(promote="float", accepts=FLOATS, elementwise=True, places="special")
def entr(input: Array) -> Array:
    """The entropy term `-input * log(input)`: 0 at 0, and -inf below."""
    return jnp.select([input == 0, input < 0], [0.0, -jnp.inf], -input * jnp.log(opaque(input)))


@entr.defvjp
def entr_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, -1 - log(input))
