"""Power series, for where a closed formula of a function or of its slope cancels."""

from __future__ import annotations

from collections.abc import Sequence

import jax.numpy as jnp

from functorch_lite._rules import Array, Tensor, define_op, scale


def horner(x: Array, coefficients: Sequence[float | Array]) -> Array:
    """The sum of `coefficients[k] * x ** k`."""
    total = jnp.zeros_like(x)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


@define_op(elementwise=True, places="")
def polynomial(x: Array, *, coefficients: tuple[float, ...]) -> Array:
    """`horner` as an op, for use in rules."""
    return horner(x, coefficients)


@polynomial.defvjp
def polynomial_vjp(g: Tensor, out: Tensor, x: Tensor, *, coefficients: tuple[float, ...]) -> Tensor:
    derivative = tuple(k * coefficient for k, coefficient in enumerate(coefficients))[1:]
    return scale(g, polynomial(x, coefficients=derivative))
