"""Dividing by the gaps in a spectrum, which close where eigenvalues or singular values repeat."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops.linalg.common import constant, on_diagonal, times
from functorch_lite._rules import Array, Tensor, define_op, scale, wrap

# A decomposition returns equal values as ones that differ by a few roundings of the largest.
_ROUNDINGS = 8


@define_op(elementwise=True, linear="x")
def _over_gap(x: Array, gap: Array) -> Array:
    """`x / gap`, where 0 / 0 is 0 and anything else over 0 is NaN."""
    closed = gap == 0
    return jnp.where(closed & (x != 0), jnp.nan, x / jnp.where(closed, 1, gap))


# The op is its own adjoint. So a rule that calls it stays linear as far as JAX can see, and
# forward mode, which transposes that rule, gives NaN for the same vectors as reverse mode.
@_over_gap.defvjp
def _over_gap_vjp(g: Tensor, out: Tensor, x: Tensor, gap: Tensor) -> tuple[Tensor, Tensor]:
    return _over_gap(g, gap), -_over_gap(scale(g, out), gap)


def _negligible(gap: Tensor, values: Tensor) -> Array:
    largest = abs(constant(values)).max(-1, initial=0)[..., None, None]
    return abs(constant(gap)) <= _ROUNDINGS * jnp.finfo(values.dtype).eps * largest


def over_gap(x: Tensor, gap: Tensor, values: Tensor) -> Tensor:
    """`x / gap` for matrices. A gap that is mere rounding in `values` counts as closed."""
    return _over_gap(x, gap.masked_fill(wrap(_negligible(gap, values)), 0))


def differences(values: Tensor) -> Tensor:
    """The matrix of `values[j] - values[i]`."""
    return values.unsqueeze(-2) - values.unsqueeze(-1)


def over_differences(x: Tensor, values: Tensor) -> Tensor:
    """`x[i, j] / (values[j] - values[i])`, with zeros on the diagonal."""
    return over_gap(x.masked_fill(on_diagonal(x), 0), differences(values), values)


def undetermined(g: Tensor, columns: Array | bool = True) -> Tensor:
    """The cotangent of some vectors, with NaN where it reaches the ones that `columns` marks."""
    return _over_gap(g, wrap(jnp.logical_not(columns).astype(g.dtype)))


def guard_repeated(g: Tensor, values: Tensor) -> Tensor:
    """The cotangent of a vector for each value, with NaN where it reaches one that repeats."""
    equal = _negligible(differences(values), values)
    return undetermined(g, equal.sum(-2, keepdims=True) > 1)


def guard_defective(g: Tensor, values: Tensor, vectors: Tensor) -> Tensor:
    """The cotangent of eigenvalues, with NaN where it reaches equal ones that share a vector."""
    cosines = abs(constant(vectors.mH @ vectors))
    parallel = cosines >= 1 - _ROUNDINGS * jnp.finfo(values.dtype).eps
    shared = parallel & _negligible(differences(values), values) & ~on_diagonal(vectors).array
    return undetermined(g, shared.any(-1))


@define_op(linear="left, values, right")
def _recompose(left: Array, values: Array, right: Array) -> Array:
    return times(left * values[..., None, :], right)


# As an op of its own, a zero value hides its vectors from forward mode too. So the Hessian of one
# simple eigenvalue is finite even though other eigenvalues repeat.
@_recompose.defvjp
def _recompose_vjp(
    g: Tensor, out: Tensor, left: Tensor, values: Tensor, right: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    onto_left = g @ right.mT
    return (
        scale(onto_left, values.unsqueeze(-2)),
        (onto_left * left).sum(-2),
        scale(left.mT @ g, values.unsqueeze(-1)),
    )


def recompose(left: Tensor, values: Tensor, right: Tensor) -> Tensor:
    """`left @ diag(values) @ right`."""
    return _recompose(left, values, right)
