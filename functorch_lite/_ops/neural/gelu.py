"""The Gaussian error linear unit."""

from __future__ import annotations

import math

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import FLOATS, Array, Tensor, define_op, scale
from functorch_lite.errors import ArgumentError

_SQRT_HALF = math.sqrt(0.5)
_DENSITY_AT_ZERO = 1 / math.sqrt(2 * math.pi)
# The tanh form replaces erf(x / sqrt(2)) by tanh(x * (_LINEAR + _CUBIC * x**2)).
_LINEAR = math.sqrt(2 / math.pi)
_CUBIC = 0.044715 * _LINEAR


def _validate(input: Tensor, approximate: str = "none") -> None:
    if approximate not in ("none", "tanh"):
        raise ArgumentError(f"approximate must be 'none' or 'tanh', not {approximate!r}.")


@define_op(promote="common", accepts=FLOATS, elementwise=True, validate=_validate, places="F")
def gelu(input: Array, approximate: str = "none") -> Array:
    """`x * Phi(x)`, with Phi the normal distribution function or its "tanh" approximation.

    Args:
        input: a floating-point tensor.
        approximate: "none" for the exact function, or "tanh" for the form that GPT-2 uses.

    Examples:
        >>> F.gelu(fl.tensor([-1.0, 0.0, 1.0]))
        tensor([-0.1587,  0.0000,  0.8413])
    """
    if approximate == "tanh":
        return input * (0.5 + 0.5 * jnp.tanh(input * (_LINEAR + _CUBIC * input * input)))
    return input * (0.5 + 0.5 * lax.erf(input * _SQRT_HALF))


@define_op(elementwise=True)
def _quick_tanh(x: Array) -> Array:
    """XLA's own, as in the forward function. `fl.tanh` pays for last digits that are lost here."""
    return jnp.tanh(x)


@_quick_tanh.defvjp
def _quick_tanh_vjp(g: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return scale(g, 1 - out * out)


@gelu.defvjp
def gelu_vjp(g: Tensor, out: Tensor, x: Tensor, approximate: str) -> Tensor:
    # The slope is Phi(x) + x * Phi'(x). Phi is taken as 1 - Phi(-x): were it spelled as in the
    # forward function, XLA would keep that array in memory, which costs more than recomputing it.
    if approximate == "tanh":
        mirrored = _quick_tanh(x * (-_LINEAR - _CUBIC * x * x))
        density = scale(0.5 - 0.5 * mirrored * mirrored, _LINEAR + 3 * _CUBIC * x * x)
    else:
        mirrored = (x * -_SQRT_HALF).erf()
        density = (-0.5 * x * x).exp() * _DENSITY_AT_ZERO
    return scale(g, 0.5 - 0.5 * mirrored + scale(x, density))
