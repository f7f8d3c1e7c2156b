"""Powers and roots."""

from __future__ import annotations

import math
import numbers
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from functorch_lite._kernels.squares import in_units, root_of, sum_of_squares, unit_of
from functorch_lite._ops._scalars import cast
from functorch_lite._ops.elementwise import _complex_limits as limits
from functorch_lite._rules import (
    FLOATS,
    Array,
    Operand,
    Scalar,
    Tensor,
    composite,
    define_op,
    if_complex,
    scale,
)
from functorch_lite._rules.opaque import opaque
from functorch_lite.dtypes import Category, category, result_type
from functorch_lite.dtypes._types import complex128, float64, is_inexact, stored
from functorch_lite.errors import DomainError

# Rounding errors grow with each multiplication, so larger powers of floats go to `pow`.
_MULTIPLIED = range(-2, 9)
_SPECIAL = frozenset([*_MULTIPLIED, 0.5, -0.5])


@define_op(promote="float", elementwise=True)
def reciprocal(input: Array) -> Array:
    """`1 / input`."""
    return 1 / opaque(input)


@reciprocal.defvjp
def reciprocal_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(scale(g, out), -out)


@define_op(promote="float", elementwise=True)
def sqrt(input: Array) -> Array:
    """The square root.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.
            A negative real number gives NaN.

    Examples:
        >>> fl.tensor([4, 9]).sqrt()
        tensor([2., 3.])
    """
    return limits.sqrt(opaque(input))


@sqrt.defvjp
def sqrt_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(g, reciprocal(out) * 0.5)


@define_op(promote="float", elementwise=True)
def rsqrt(input: Array) -> Array:
    """`1 / sqrt(input)`."""
    return lax.rsqrt(opaque(input))


@rsqrt.defvjp
def rsqrt_vjp(g: Tensor, out: Tensor, input: Tensor) -> Tensor:
    return scale(scale(g, out), out * out * -0.5)  # the cube alone could underflow


def _integer_power(base: Array, exponent: Array) -> Array:
    """Square and multiply over every bit of the exponent; `jnp.power` reads only the low six."""
    base, exponent = jnp.broadcast_arrays(base, exponent)

    def step(_: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        result, square, bits = state
        return jnp.where(bits & 1, result * square, result), square * square, bits >> 1

    start = (jnp.ones_like(base), base, exponent)
    result = lax.fori_loop(0, jnp.iinfo(base.dtype).bits, step, start)[0]
    return jnp.where((exponent < 0) & (jnp.abs(base) != 1), 0, result)


@define_op(elementwise=True, keeps_rule=if_complex)
def _pow(base: Array, exponent: Array) -> Array:
    if base.dtype == bool:
        return base | ~exponent
    return (limits.power if is_inexact(base.dtype) else _integer_power)(opaque(base), exponent)


@_pow.defvjp
def _pow_vjp(g: Tensor, out: Tensor, base: Tensor, exponent: Tensor) -> tuple[Tensor, Tensor]:
    is_flat = (base == 0) & (exponent.real >= 0)
    by_base = scale(exponent, _pow(base, exponent - 1))
    return scale(g, by_base), scale(g, scale(out, base.log().masked_fill(is_flat, 0)))


@define_op(elementwise=True, linear=lambda times: "base" if times == 1 else "")
def _multiplied(base: Array, *, times: int) -> Array:
    # XLA has a fast sum of squares, and no rewrite of a square that changes its value.
    return lax.integer_pow(base if times == 2 else opaque(base), times)


@_multiplied.defvjp
def _multiplied_vjp(g: Tensor, out: Tensor, base: Tensor, *, times: int) -> Tensor | None:
    return scale(g, times * _multiplied(base, times=times - 1)) if times else None


def _unless_special(given: dict[str, Any]) -> str:
    """An exponent with a formula of its own stays a constant. So does one unfit for integers."""
    exponent, dtype = given.get("exponent"), getattr(given.get("input"), "dtype", None)
    if not isinstance(exponent, numbers.Real) or exponent in _SPECIAL:
        return ""
    is_float = isinstance(dtype, np.dtype) and is_inexact(dtype)
    is_unfit = isinstance(exponent, numbers.Integral) and not 0 <= int(exponent) < 128
    return "" if is_unfit and not is_float else "exponent"


@composite(promote="common", elementwise=True, tensors="either", varies=_unless_special)
def pow(input: Operand, exponent: Tensor | float) -> Tensor:
    """`input ** exponent`. A small whole exponent compiles to multiplications.

    Args:
        input: the base, a tensor or a number.
        exponent: a tensor or a number that broadcasts with `input`. An integer tensor cannot be
            raised to a negative Python int.

    Examples:
        >>> fl.tensor([1.0, 2.0, 3.0]).pow(2)
        tensor([1., 4., 9.])
        >>> 2 ** fl.arange(4)
        tensor([1, 2, 4, 8])
    """
    if isinstance(exponent, Tensor) or input.dtype == bool:
        return _pow(input, cast(exponent, input.dtype))
    is_integer = not is_inexact(input.dtype)
    if is_integer and exponent < 0:
        reason = f"cannot raise integers to the negative power {exponent}."
        raise DomainError(reason, f"use the float exponent {float(exponent)}.")
    if is_integer or exponent in _MULTIPLIED:
        return _multiplied(input, times=int(exponent))
    if abs(exponent) == 0.5:
        return sqrt(input) if exponent > 0 else rsqrt(input)
    return _pow(input, cast(exponent, input.dtype))


@composite(promote="common", elementwise=True)
def square(input: Tensor) -> Tensor:
    """`input ** 2`."""
    return pow(input, 2)


@composite(differs="without JAX's x64 flag it computes in single precision", tensors="either")
def float_power(input: Scalar, exponent: Scalar) -> Tensor:
    """`input ** exponent` in double precision, whatever the operands' dtypes."""
    is_complex = category(result_type(input, exponent)) == Category.COMPLEX
    dtype = stored(complex128 if is_complex else float64)
    return pow(cast(input, dtype), cast(exponent, dtype))


@define_op(
    promote="common",
    accepts=FLOATS,
    elementwise=True,
    differs="at the origin the gradient is 0, as for a norm, not NaN",
    tensors="both",
)
def hypot(input: Array, other: Array) -> Array:
    """`sqrt(input ** 2 + other ** 2)`, without overflow."""
    return jnp.hypot(input, other)


@hypot.defjax
def hypot_for_jax(input: Array, other: Array) -> Array:
    pair = jnp.stack(jnp.broadcast_arrays(input, other))  # jnp.hypot branches on which is larger
    unit = unit_of(pair, (0,))
    length = root_of(sum_of_squares(in_units(pair, unit), (0,))) * unit
    return jnp.where(jnp.isinf(pair).any(0), jnp.inf, length[0])


@hypot.defvjp
def hypot_vjp(g: Tensor, out: Tensor, input: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    length = out.masked_fill(out == 0, math.inf)
    return scale(g, input / length), scale(g, other / length)
