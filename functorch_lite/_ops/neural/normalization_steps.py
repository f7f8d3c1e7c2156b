"""The ops that every normalisation layer is made of: statistics, then an affine map.

Their rules chain into the textbook gradient: one pass for two sums, and one for the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import jax.numpy as jnp

from functorch_lite._kernels import normalization as kernels
from functorch_lite._kernels.scans import times
from functorch_lite._rules import Array, Tensor, define_op, scale
from functorch_lite._rules.opaque import difference

Axes = tuple[int, ...]  # negative, so that they keep their meaning when vmap adds an axis
Pair = tuple[Tensor, Tensor]
PairedSums = Callable[[Array, Array, Axes], tuple[Array, Array]]


def _plain_paired_sums(first: Array, second: Array, axes: Axes) -> tuple[Array, Array]:
    return first.sum(axes, keepdims=True), second.sum(axes, keepdims=True)


def count(x: Tensor | Array, axes: Axes) -> int:
    return math.prod(x.shape[axis] for axis in axes)


def _two_pass_moments(x: Array, axes: Axes, paired_sums: PairedSums) -> tuple[Array, Array]:
    # The squares are of deviations, so a large mean cannot cancel the variance. The deviations'
    # own mean is what rounding took from the first estimate.
    n = jnp.asarray(count(x, axes), x.dtype)
    estimate = x.sum(axes, keepdims=True) / n
    deviation = difference(x, estimate)
    error, square = (total / n for total in paired_sums(deviation, deviation * deviation, axes))
    return estimate + error, jnp.maximum(square - error * error, 0)


@define_op(places="", name="moments")
def moments(x: Array, *, axes: Axes) -> tuple[Array, Array]:
    """The mean and the biased variance, keeping the axes."""
    return _two_pass_moments(x, axes, _plain_paired_sums)


@moments.defjax
def moments_for_jax(x: Array, *, axes: Axes) -> tuple[Array, Array]:
    mean = x.mean(axes, keepdims=True)
    return mean, jnp.square(x - mean).mean(axes, keepdims=True)


@moments.defvjp
def moments_vjp(g: Pair, out: Pair, x: Tensor, *, axes: Axes) -> Tensor:
    share = 1 / max(count(x, axes), 1)
    return scale(x - out[0], g[1] * (2 * share)) + g[0] * share


@moments.defbatch
def moments_batch(mapped: tuple[bool], x: Tensor, *, axes: Axes) -> Pair:
    return moments(x, axes=axes)


@moments.defkernel("cpu")
def moments_on_cpu(x: Array, *, axes: Axes) -> tuple[Array, Array]:
    return _two_pass_moments(x, axes, kernels.paired_sums)


@define_op(linear="a")
def _sum_and_dot(a: Array, b: Array, *, axes: Axes) -> tuple[Array, Array]:
    """The sums of `a` and of `a * b`, keeping the axes. `b` broadcasts to `a`."""
    return _plain_paired_sums(a, times(a, b), axes)


@_sum_and_dot.defjax
def _sum_and_dot_for_jax(a: Array, b: Array, *, axes: Axes) -> tuple[Array, Array]:
    return _plain_paired_sums(a, a * b, axes)


@_sum_and_dot.defvjp
def _sum_and_dot_vjp(g: Pair, out: Pair, a: Tensor, b: Tensor, *, axes: Axes) -> Pair:
    return g[0] + scale(g[1], b), scale(g[1], a)


@_sum_and_dot.defbatch
def _sum_and_dot_batch(mapped: tuple[bool, bool], a: Tensor, b: Tensor, *, axes: Axes) -> Pair:
    is_aligned = mapped[0] and (not mapped[1] or a.ndim == b.ndim)
    return _sum_and_dot(a, b, axes=axes) if is_aligned else NotImplemented


@_sum_and_dot.defkernel("cpu")
def _sum_and_dot_on_cpu(a: Array, b: Array, *, axes: Axes) -> tuple[Array, Array]:
    return kernels.paired_sums(a, times(a, b), axes)


@define_op(places="", name="affine", elementwise=True, linear="x + centre + shift, factor + shift")
def affine(x: Array, centre: Array | None, factor: Array, shift: Array | None) -> Array:
    """`(x - centre) * factor + shift`, where all but `x` are small."""
    scaled = (x if centre is None else difference(x, centre)) * factor
    return scaled if shift is None else scaled + shift


@affine.defvjp
def affine_vjp(
    g: Tensor, out: Tensor, x: Tensor, centre: Tensor | None, factor: Tensor, shift: Tensor | None
) -> tuple[Tensor, ...]:
    small = [operand.shape for operand in (centre, factor, shift) if operand is not None]
    axes = tuple(
        axis
        for axis in range(-g.ndim, 0)
        if all(len(shape) < -axis or shape[axis] == 1 for shape in small)
    )
    total, dot = _sum_and_dot(g, x if centre is None else x - centre, axes=axes)
    return scale(g, factor), -scale(total, factor), dot, total
