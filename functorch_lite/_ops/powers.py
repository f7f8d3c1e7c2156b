"""Raising to a power."""

from __future__ import annotations

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import Array, Operand, Tensor, composite, define_op, scale
from functorch_lite._rules.promotion import convert
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import DomainError

# Rounding errors grow with each multiplication, so larger powers of floats go to `pow`.
_MULTIPLIED = range(-2, 9)


def _integer_power(base: Array, exponent: Array) -> Array:
    """Square and multiply over every bit of the exponent; `jnp.power` reads only the low six."""
    base, exponent = jnp.broadcast_arrays(base, exponent)

    def step(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        result, square, bits = state
        return jnp.where(bits & 1, result * square, result), square * square, bits >> 1

    start = (jnp.ones_like(base), base, exponent)
    result = lax.fori_loop(0, jnp.iinfo(base.dtype).bits, step, start)[0]
    return jnp.where((exponent < 0) & (jnp.abs(base) != 1), 0, result)


@define_op(elementwise=True)
def _pow(base: Array, exponent: Array) -> Array:
    if base.dtype == bool:
        return base | ~exponent
    return jnp.power(base, exponent) if is_inexact(base.dtype) else _integer_power(base, exponent)


@_pow.defvjp
def _(g: Tensor, out: Tensor, base: Tensor, exponent: Tensor) -> tuple[Tensor, Tensor]:
    is_flat = (base == 0) & (exponent.real >= 0)
    by_base = scale(exponent, _pow(base, exponent - 1))
    return scale(g, by_base), scale(g, scale(out, base.log().masked_fill(is_flat, 0)))


@define_op(elementwise=True)
def _multiplied(base: Array, *, times: int) -> Array:
    return lax.integer_pow(base, times)


@_multiplied.defvjp
def _(g: Tensor, out: Tensor, base: Tensor, *, times: int) -> Tensor | None:
    return scale(g, times * _multiplied(base, times=times - 1)) if times else None


@composite(promote="common", elementwise=True)
def pow(input: Operand, exponent: Tensor | float) -> Tensor:
    """`input ** exponent`. A small whole exponent compiles to multiplications."""
    if isinstance(exponent, Tensor) or input.dtype == bool:
        return _pow(input, convert(exponent, input.dtype))
    is_integer = not is_inexact(input.dtype)
    if is_integer and exponent < 0:
        reason = f"cannot raise integers to the negative power {exponent}."
        raise DomainError(reason, f"use the float exponent {float(exponent)}.")
    if is_integer or exponent in _MULTIPLIED:
        return _multiplied(input, times=int(exponent))
    if abs(exponent) == 0.5:
        return input.sqrt() if exponent > 0 else input.rsqrt()
    return _pow(input, convert(exponent, input.dtype))


@composite(promote="common", elementwise=True)
def square(input: Tensor) -> Tensor:
    """`input ** 2`."""
    return pow(input, 2)
