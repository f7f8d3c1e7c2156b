"""Convolution on one CPU device where the native kernels cannot run, as in float64.

XLA's grouped convolution is many times slower than its dense one, and `vmap` makes every
convolution a grouped one. So these formulations avoid it. Channels are last throughout.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._kernels.convolution import depthwise, plain
from functorch_lite._kernels.convolution.plain import Convolution, Formulation, Operand
from functorch_lite._kernels.windows import Windows

_MAX_DEPTHWISE_TAPS = 128  # each is a term to compile


def solve(conv: Convolution, wanted: Operand, given: tuple[jax.Array, jax.Array]) -> Any:
    """As the plain `solve`."""
    dtype = given[0].dtype
    if not jnp.issubdtype(dtype, jnp.floating):
        return NotImplemented
    first, second = (x.astype(jnp.promote_types(dtype, jnp.float32)) for x in given)
    return plain.solve_with(conv, wanted, (first, second), *_TUNED[wanted]).astype(dtype)


def _is_depthwise(inputs_per_group: int, windows: Windows, groups: int) -> bool:
    return groups > 1 and inputs_per_group == 1 and windows.tap_count <= _MAX_DEPTHWISE_TAPS


def _by_group(
    single: Formulation, first: jax.Array, second: jax.Array, windows: Windows, groups: int
) -> jax.Array:
    """A grouped convolution, or either gradient, as a stack of convolutions with one group."""
    first, second = (
        jnp.moveaxis(x.reshape(*x.shape[:-1], groups, -1), -2, 0) for x in (first, second)
    )
    results = _looped(single)(first, second, windows, 1)
    return jnp.moveaxis(results, 0, -2).reshape(*results.shape[1:-1], -1)


def _looped(single: Formulation) -> Formulation:
    """One convolution after another, where `vmap` would make a slow grouped convolution."""

    def stack(first: jax.Array, second: jax.Array, windows: Windows, groups: int) -> jax.Array:
        return lax.map(lambda pair: single(pair[0], pair[1], windows, groups), (first, second))

    return stack


def forward(x: jax.Array, weight: jax.Array, windows: Windows, groups: int) -> jax.Array:
    if _is_depthwise(weight.shape[-2], windows, groups):
        return depthwise.forward(x, weight, windows)
    if groups > 1:
        return _by_group(plain.forward, x, weight, windows, groups)
    return plain.forward(x, weight, windows, groups)


def input_gradient(weight: jax.Array, g: jax.Array, windows: Windows, groups: int) -> jax.Array:
    if _is_depthwise(weight.shape[-2], windows, groups):
        each_output = depthwise.input_gradient(weight, g, windows)
        return each_output.reshape(*each_output.shape[:-1], groups, -1).sum(-1)
    if groups > 1:
        return _by_group(plain.input_gradient, weight, g, windows, groups)
    return plain.input_gradient(weight, g, windows, groups)


def weight_gradient(x: jax.Array, g: jax.Array, windows: Windows, groups: int) -> jax.Array:
    if _is_depthwise(x.shape[-1] // groups, windows, groups):
        return depthwise.weight_gradients(x, g, windows).sum(0)
    if groups > 1:
        return _by_group(plain.weight_gradient, x, g, windows, groups)
    return plain.weight_gradient(x, g, windows, groups)


def weight_gradients(x: jax.Array, g: jax.Array, windows: Windows, groups: int) -> jax.Array:
    """A stack of weight gradients: one for each example, or for each model."""
    if _is_depthwise(x.shape[-1] // groups, windows, groups):
        images = depthwise.weight_gradients(lax.collapse(x, 0, 2), lax.collapse(g, 0, 2), windows)
        return images.reshape(*x.shape[:2], *images.shape[1:]).sum(1)
    return _looped(weight_gradient)(x, g, windows, groups)


_TUNED: dict[Operand, tuple[Formulation, Formulation]] = {
    "output": (forward, _looped(forward)),
    "input": (input_gradient, _looped(input_gradient)),
    "weight": (weight_gradient, weight_gradients),
}
