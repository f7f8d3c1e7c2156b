"""Triangular solves, and the Cholesky decomposition."""

from __future__ import annotations

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.linalg.common import (
    check_square,
    constant,
    hermitian_part,
    identity_like,
    identity_unless,
    in_adjoint_form,
    mirror_lower,
    require_each,
    spoil_unless,
)
from functorch_lite._ops.linalg.systems import batch_rule, check_system, solve_broadcast
from functorch_lite._rules import INEXACT, Array, Tensor, composite, define_op, wrap

_TRIANGLE_ONLY = "the triangle of the factor that is never read gets no gradient"


class CholeskyEx(NamedTuple):
    L: Tensor
    info: Tensor


@define_op(linear="b")
def _substitute(a: Array, b: Array, *, upper: bool, unit: bool) -> Array:
    return lax.linalg.triangular_solve(a, b, left_side=True, lower=not upper, unit_diagonal=unit)


@_substitute.defvjp
def _substitute_vjp(
    g: Tensor, out: Tensor, a: Tensor, b: Tensor, *, upper: bool, unit: bool
) -> tuple[Tensor, Tensor]:
    grad_b = _substitute(a.mT, g, upper=not upper, unit=unit)
    grad_a = -grad_b @ out.mT
    return grad_a.triu(int(unit)) if upper else grad_a.tril(-int(unit)), grad_b


_substitute.defbatch(batch_rule(_substitute))


@composite(promote="common", accepts=INEXACT, places="linalg")
def solve_triangular(
    input: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    """Solve `A X = B`, or `X A = B` if not `left`, reading only one triangle of `A`.

    A zero on the diagonal gives inf or NaN, as a division would.
    """
    check_system(input, B, left)
    if not left:
        return solve_triangular(input.mT, B.mT, upper=not upper, unitriangular=unitriangular).mT
    return solve_broadcast(
        lambda b: _substitute(input, b, upper=upper, unit=unitriangular), input, B
    )


def _factor(a: Array) -> Array:
    return jnp.tril(lax.linalg.cholesky(mirror_lower(a), symmetrize_input=False))


def _succeeded(factor: Array) -> Array:
    return (factor.diagonal(0, -2, -1).real > 0).all(-1)


def _first_bad_minor(a: Array, ok: Array) -> Array:
    """The order of the first leading minor that is not positive definite, or 0, by bisection."""
    n = a.shape[-1]
    reach = jnp.maximum(jnp.arange(n)[:, None], jnp.arange(n))

    def halve(bounds: tuple[Array, Array]) -> tuple[Array, Array]:
        good, bad = bounds
        middle = (good + bad) // 2
        minor = jnp.where(reach < middle[..., None, None], a, jnp.eye(n, dtype=a.dtype))
        works = _succeeded(_factor(minor))
        return jnp.where(works, middle, good), jnp.where(works, bad, middle)

    bad = jnp.where(ok, 0, n).astype(jnp.int32)
    return lax.while_loop(lambda b: (b[1] - b[0] > 1).any(), halve, (jnp.zeros_like(bad), bad))[1]


@define_op()
def _cholesky(a: Array) -> tuple[Array, Array]:
    factor = _factor(a)
    ok = _succeeded(factor)
    return identity_unless(ok, factor), ok


# L^-1 dA L^-H = F + F^H with F = L^-1 dL, which is lower triangular with a real diagonal. So F is
# the lower triangle of the left side, with half its diagonal.
@_cholesky.defvjp
@in_adjoint_form
def _cholesky_vjp(g: tuple[Tensor, None], out: tuple[Tensor, Tensor], a: Tensor) -> Tensor:
    factor = out[0]
    inner = factor.mH @ g[0]
    inner = hermitian_part(inner.tril() + inner.tril(-1)) * 0.5
    half = solve_triangular(factor.mH, inner, upper=True)
    return solve_triangular(factor, half, upper=False, left=False)


@composite(
    promote="same",
    accepts=INEXACT,
    places="linalg",
    differs="a factor that fails is NaN, not a partial result",
)
def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> CholeskyEx:
    """`cholesky`, with `info`: 0, or the order of the first minor that is not positive definite."""
    check_square(input)
    a = input.mH if upper else input
    factor, ok = _cholesky(a)
    factor = spoil_unless(ok.array, factor)
    info = _first_bad_minor(constant(a), ok.array)
    if check_errors:
        require_each(
            info == 0,
            "is not positive-definite: its leading minor of order {} is not.",
            info,
            hint="if rounding is the cause, add a small multiple of the identity.",
        )
    return CholeskyEx(factor.mH if upper else factor, wrap(info))


@composite(promote="same", accepts=INEXACT, places="linalg")
def cholesky(input: Tensor, *, upper: bool = False) -> Tensor:
    """The lower triangular `L` with `L @ L.mH == input`, or `L.mH` if `upper`.

    It reads one triangle. Its gradient is Hermitian, as the input is taken to be.
    """
    return cholesky_ex(input, upper=upper, check_errors=True).L


@composite(promote="same", accepts=INEXACT, differs=_TRIANGLE_ONLY)
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    """Solve `A X = input`, given `input2`, the Cholesky factor of `A`."""
    lower = input2.mH if upper else input2
    return solve_triangular(lower.mH, solve_triangular(lower, input, upper=False), upper=True)


@composite(
    promote="same",
    accepts=INEXACT,
    differs=f"{_TRIANGLE_ONLY}; forward mode agrees with reverse mode, which PyTorch's does not",
)
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    """The inverse of the matrix whose Cholesky factor is `input`."""
    check_square(input)
    ok = (constant(input).diagonal(0, -2, -1) != 0).all(-1)
    require_each(ok, "is singular: it has a zero on its diagonal.")
    root = solve_triangular(input.mH if upper else input, identity_like(input), upper=False)
    return spoil_unless(ok, root.mH @ root)
