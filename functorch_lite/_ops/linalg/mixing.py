"""Finding losses that depend on how the vectors of equal values mix, but send them no cotangent.

`(V * w.log()) @ V.mT` at the identity is one: log(1) is 0, so the cotangent of `V` is zero, just as
if `V` were unused. No rule can recover that part of the gradient, so it has to be NaN.

A rule cannot tell an unused output from a zero cotangent, but the rule of an unused op never runs.
So a decomposition has hidden outputs, its probes, which are 1 at each value that is tied with
another. Each visible output passes through `watched` with its probe. If the loss uses that output
at all, the probe's cotangent is NaN at the ties, and otherwise it is 0.
"""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops.linalg.common import times
from functorch_lite._rules import Array, Tensor, define_op, scale


@define_op(places="")
def watched(x: Array, probe: Array) -> Array:
    """`x`, whose use shows in the cotangent of `probe`."""
    return x


@watched.defvjp
def watched_vjp(g: Tensor, out: Tensor, x: Tensor, probe: Tensor) -> tuple[Tensor, Tensor]:
    return g, _seen(g, probe)


@define_op(linear="g")
def _seen(g: Array, probe: Array) -> Array:
    """`g` times NaN where `probe` is set, and times zero elsewhere."""
    return jnp.where(probe != 0, jnp.nan, jnp.zeros_like(probe))


@_seen.defvjp
def _seen_vjp(c: Tensor, out: Tensor, g: Tensor, probe: Tensor) -> tuple[None, None]:
    return None, None


@define_op(places="", linear="slopes + vectors_seen")
def unless_sloped(slopes: Array, vectors_seen: Array) -> Array:
    """The slopes in the values, with NaN for a nonzero one at a tie whose vectors are used."""
    return jnp.where((slopes != 0) & jnp.isnan(vectors_seen), jnp.nan, slopes)


@unless_sloped.defvjp
def unless_sloped_vjp(g: Tensor, out: Tensor, *inputs: Tensor) -> tuple[Tensor, None]:
    return g, None


@define_op(linear="slopes + g_vectors + values_seen + vectors_seen")
def _unless_silent(
    slopes: Array, g_vectors: Array, values_seen: Array, vectors_seen: Array
) -> Array:
    is_silent = (g_vectors == 0).all((-2, -1))[..., None]
    return jnp.where(is_silent & jnp.isnan(values_seen) & jnp.isnan(vectors_seen), jnp.nan, slopes)


@_unless_silent.defvjp
def _unless_silent_vjp(g: Tensor, out: Tensor, *inputs: Tensor) -> tuple[Tensor, None, None, None]:
    return g, None, None, None


def unless_mixed(
    slopes: Tensor, g_vectors: Tensor, values_seen: Tensor, vectors_seen: Tensor
) -> Tensor:
    """The slopes in the values, with NaN at ties whose mixing may matter to the loss.

    That is where the loss uses the vectors, and either has a slope in a tied value, or uses the
    values too and yet sends nothing to any vector.
    """
    slopes = unless_sloped(slopes, vectors_seen)
    return _unless_silent(slopes, g_vectors, values_seen, vectors_seen)


@define_op(linear="slopes")
def _beside(slopes: Array, vectors: Array) -> Array:
    """`slopes`, whose tangent is NaN where it is not zero and that of `vectors` is NaN."""
    return slopes


@_beside.defvjp
def _beside_vjp(g: Tensor, out: Tensor, slopes: Tensor, vectors: Tensor) -> tuple[Tensor, None]:
    return g, None


@_beside.defjvp
def _beside_jvp(tangents: tuple[Tensor, Tensor], out: Tensor, *inputs: Tensor) -> Tensor:
    return unless_sloped(*tangents)


@define_op(linear="left, values, right")
def _recompose(left: Array, values: Array, right: Array) -> Array:
    return times(left * values[..., None, :], right)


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


def recompose(left: Tensor, slopes: Tensor, right: Tensor) -> Tensor:
    """`left @ diag(slopes) @ right`, the gradient of a loss that uses only the values.

    A slope that is zero, and stays zero, hides its vectors from forward mode too. So the Hessian of
    one simple eigenvalue is finite even though other eigenvalues repeat.
    """
    return _recompose(left, _beside(slopes, left.sum(-2) + right.sum(-1)), right)
