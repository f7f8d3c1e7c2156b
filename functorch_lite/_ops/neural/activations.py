"""The activation functions of neural networks.

`inplace=True` is accepted. It is `fl.functionalize`, and not the op, that writes to the input.
"""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._ops._scalars import scalar
from functorch_lite._ops.elementwise._saturation import FLAT, flat_at, smooth_softplus, wide
from functorch_lite._rules import (
    FLOATS,
    INEXACT,
    REAL_NUMBERS,
    Array,
    Scalar,
    Tensor,
    composite,
    define_op,
    require,
    scale,
    wrap,
)
from functorch_lite._rules.promotion import HALVES
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes._dims import normalize_dim

_SELU_ALPHA = 1.6732632423543772848170429916717
_SELU_SCALE = 1.0507009873554804934193349852946


@define_op(
    promote="common", accepts=REAL_NUMBERS, widen=False, elementwise=True, places="F fl Tensor"
)
def relu(input: Array, inplace: bool = False) -> Array:
    """`max(input, 0)`. Its slope at 0 is 0.

    Args:
        input: a tensor of real numbers.
        inplace: whether to overwrite the input, which happens only under `fl.functionalize`.

    Examples:
        >>> F.relu(fl.tensor([-1.0, 0.0, 2.0]))
        tensor([0., 0., 2.])
    """
    # On a CPU, XLA does not vectorise a `maximum` that it has fused with the addition of a bias.
    return jnp.where(input <= 0, 0, input)


@relu.defvjp
def relu_vjp(g: Tensor, out: Tensor, input: Tensor, inplace: bool) -> Tensor:
    return g.masked_fill(out <= 0, 0)


def _if_in_order(given: dict[str, Any]) -> str:
    """Bounds that may be refused stay constants, so that checking them waits for no device."""
    low, high = given.get("min_val", -1), given.get("max_val", 1)
    is_signed = getattr(getattr(given.get("input"), "dtype", None), "kind", "u") != "u"
    are_numbers = isinstance(low, int | float) and isinstance(high, int | float)
    return "min_val max_val" if is_signed and are_numbers and low <= high else ""


@composite(
    promote="common",
    accepts=REAL_NUMBERS,
    widen=False,
    elementwise=True,
    places="F",
    varies=_if_in_order,
)
def hardtanh(
    input: Tensor,
    min_val: Scalar | float = -1.0,
    max_val: Scalar | float = 1.0,
    inplace: bool = False,
) -> Tensor:
    """Clamp to `[min_val, max_val]`. Unlike that of `clamp`, its slope on a bound is 0."""
    reason = "min_val={} cannot be greater than max_val={}."
    if isinstance(min_val, int | float) and isinstance(max_val, int | float) and min_val > max_val:
        raise ArgumentError(reason.format(min_val, max_val))
    if isinstance(min_val, Tensor) or isinstance(max_val, Tensor):
        require(min_val <= max_val, ArgumentError, reason, min_val, max_val)
    if input.dtype.kind == "u" and isinstance(min_val, int | float) and min_val <= -1:
        raise ArgumentError(f"min_val={min_val} does not fit in {input.dtype}.", "pass min_val=0.")
    low, high = scalar("min_val", min_val, input.dtype), scalar("max_val", max_val, input.dtype)
    return input.masked_fill(input <= low, low).masked_fill(input >= high, high)


@composite(promote="common", accepts=REAL_NUMBERS, widen=False, elementwise=True, places="F")
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """`min(max(input, 0), 6)`."""
    return hardtanh(input, 0, 6)


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """`relu6(input + 3) / 6`."""
    return (hardtanh(input, -3, 3) + 3) / 6


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """`input * hardsigmoid(input)`."""
    return input * hardsigmoid(input)


@composite(promote="common", accepts=REAL_NUMBERS, elementwise=True, places="F fl")
def threshold(input: Tensor, threshold: Scalar, value: Scalar, inplace: bool = False) -> Tensor:
    """`input` where it is above `threshold`, and `value` elsewhere."""
    return input.masked_fill(input <= threshold, value)


@define_op(elementwise=True)
def _leaky(x: Array, slope: Array) -> Array:
    return jnp.where(x > 0, x, x * slope)


@_leaky.defvjp
def _leaky_vjp(g: Tensor, out: Tensor, x: Tensor, slope: Tensor) -> tuple[Tensor, Tensor]:
    return g.where(x > 0, scale(g, slope)), scale(g, x).masked_fill(x > 0, 0)


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def leaky_relu(input: Tensor, negative_slope: Scalar = 0.01, inplace: bool = False) -> Tensor:
    """`input` above 0, and `negative_slope * input` elsewhere."""
    return _leaky(input, scalar("negative_slope", negative_slope, input.dtype))


@composite(promote="same", accepts=FLOATS, places="F fl Tensor")
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a learnt slope: one in all, or one for each channel (dimension 1)."""
    channels = input.shape[1] if input.ndim > 1 else 1
    if weight.shape not in ((), (1,), (channels,)):
        raise ShapeError(
            f"an input of shape {input.shape} takes one slope, or one for each of its "
            f"{channels} channels, but weight has shape {weight.shape}.",
            f"pass a weight of shape [{channels}].",
        )
    shape = (weight.numel(), *[1] * (input.ndim - 2)) if input.ndim else ()
    return _leaky(input, weight.reshape(shape))


@define_op(elementwise=True)
def _elu_curve(x: Array) -> Array:
    return jnp.expm1(x)


@_elu_curve.defvjp
def _elu_curve_vjp(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return scale(g, x.exp())  # that of expm1 is `out + 1`, which keeps few digits far below 0


def _exponential_unit(input: Tensor, exponent: Tensor, alpha: Tensor) -> Tensor:
    curve = _elu_curve(exponent)
    is_flat = (alpha * curve).to(input.dtype) == -alpha.to(input.dtype)
    return input.where(input > 0, (alpha * curve.where(~is_flat, curve.detach())).to(input.dtype))


@composite(
    promote="common", accepts=FLOATS, widen=False, elementwise=True, places="F", differs=FLAT
)
def elu(input: Tensor, alpha: Scalar = 1.0, inplace: bool = False) -> Tensor:
    """`input` above 0, and `alpha * (exp(input) - 1)` elsewhere."""
    x = wide(input)
    alpha = scalar("alpha", alpha, x.dtype)
    return _exponential_unit(input, x, alpha)


@composite(
    promote="common", accepts=FLOATS, widen=False, elementwise=True, places="F fl", differs=FLAT
)
def celu(input: Tensor, alpha: Scalar = 1.0, inplace: bool = False) -> Tensor:
    """`input` above 0, and `alpha * (exp(input / alpha) - 1)` elsewhere."""
    x = wide(input)
    alpha = scalar("alpha", alpha, x.dtype)
    reason = "alpha cannot be 0, since the input is divided by it."
    require(alpha != 0, ArgumentError, reason, hint="use F.relu.")
    return _exponential_unit(input, x / alpha, alpha)


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F fl")
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """The scaled `elu` of self-normalising networks."""
    return _SELU_SCALE * input.where(input > 0, _SELU_ALPHA * _elu_curve(input))


@define_op(promote="common", accepts=INEXACT, elementwise=True, places="F")
def silu(input: Array, inplace: bool = False) -> Array:
    """`input * sigmoid(input)`, also called swish."""
    return input * lax.logistic(input)


@silu.defjax
def silu_for_jax(input: Array, inplace: bool = False) -> Array:
    return jax.nn.silu(input)  # which folx knows by name


@silu.defvjp
def silu_vjp(g: Tensor, out: Tensor, input: Tensor, inplace: bool) -> Tensor:
    gate = input.sigmoid()
    return scale(g, scale(gate, 1 + scale(input, 1 - gate)))


@composite(promote="common", accepts=FLOATS, places="F")
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """`a * sigmoid(b)`, where `a` and `b` are the two halves of `input` along `dim`."""
    dim = normalize_dim(dim, input.ndim)
    if not input.ndim or input.shape[dim] % 2:
        raise ShapeError(f"cannot halve dimension {dim} of shape {input.shape}: it must be even.")
    half = input.shape[dim] // 2
    return input.narrow(dim, 0, half) * input.narrow(dim, half, half).sigmoid()


@define_op(elementwise=True)
def _log1p_exp(x: Array) -> Array:
    return jnp.maximum(x, 0) + jnp.log1p(jnp.exp(-jnp.abs(x)))


@_log1p_exp.defjax
def _log1p_exp_for_jax(x: Array) -> Array:
    return smooth_softplus(x)


@_log1p_exp.defvjp
def _log1p_exp_vjp(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return scale(g, x.sigmoid())


@define_op(elementwise=True)
def _softplus(x: Array, beta: Array, threshold: Array) -> Array:
    return jnp.where(x * beta > threshold, x, _log1p_exp(wrap(x * beta)).array / beta)


@_softplus.defjax
def _softplus_for_jax(x: Array, beta: Array, threshold: Array) -> Array:
    return smooth_softplus(x * beta, threshold) / beta


@_softplus.defvjp
def _softplus_vjp(g: Tensor, out: Tensor, x: Tensor, beta: Tensor, threshold: Tensor) -> Any:
    is_straight, gate = x * beta > threshold, (x * beta).sigmoid()
    by_beta = ((scale(x, gate) - out) / beta).masked_fill(is_straight, 0)
    return scale(g, gate.masked_fill(is_straight, 1)), scale(g, by_beta), None


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def softplus(input: Tensor, beta: Scalar = 1.0, threshold: Scalar = 20.0) -> Tensor:
    """`log(1 + exp(beta * input)) / beta`, and `input` where `beta * input > threshold`."""
    beta = scalar("beta", beta, input.dtype)
    return _softplus(input, beta, scalar("threshold", threshold, input.dtype))


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def logsigmoid(input: Tensor) -> Tensor:
    """`log(sigmoid(input))`, accurate in both tails."""
    return -_log1p_exp(-input)


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """`input * tanh(softplus(input))`."""
    return input * _log1p_exp(input).tanh()


@define_op(elementwise=True)
def _softsign(x: Array) -> Array:
    return x / (1 + jnp.abs(x))


@_softsign.defvjp
def _softsign_vjp(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return scale(g, (1 + x.abs()) ** -2)  # the quotient rule would cancel far from 0


@composite(
    promote="float", widen=False, elementwise=True, places="F", differs=f"in half precision, {FLAT}"
)
def softsign(input: Tensor) -> Tensor:
    """`input / (1 + abs(input))`."""
    if input.is_complex():
        return input / (1 + input.abs())
    result = _softsign(wide(input)).to(input.dtype)
    # Where float32 saturates, the slope is below 4e-15, which no epsilon makes large.
    return flat_at(flat_at(result, 1), -1) if input.dtype in HALVES else result


@composite(promote="float", elementwise=True, places="F")
def tanhshrink(input: Tensor) -> Tensor:
    """`input - tanh(input)`."""
    return input - input.tanh()


@composite(promote="common", accepts=FLOATS, widen=False, elementwise=True, places="F fl Tensor")
def hardshrink(input: Tensor, lambd: Scalar = 0.5) -> Tensor:
    """0 within `lambd` of 0, and `input` elsewhere."""
    return input.masked_fill(input.abs() <= lambd, 0)


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def softshrink(input: Tensor, lambd: Scalar = 0.5) -> Tensor:
    """Move each element `lambd` closer to 0, but not past it."""
    lambd = scalar("lambd", lambd, input.dtype)
    fits = (lambd >= 0) & lambd.isfinite()
    require(fits, ArgumentError, "lambd must be finite and at least 0, not {}.", lambd)
    return (input - input.sign() * lambd).masked_fill(input.abs() <= lambd, 0)
