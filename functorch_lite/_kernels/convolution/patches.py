"""Weight gradients as matrix products of the cotangent and the input's patches, on a CPU.

Patches are gathered an axis at a time, which takes fewer and longer copies, and for a few images at
a time, so that they stay in cache. Arguments have their channels last, and one group.
"""

import math
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._kernels.windows import Windows

_MAX_SLICES = 32  # each is a copy to compile
_MAX_IMAGE_ELEMENTS = 2**23  # in the patches of one image
_CHUNK_ELEMENTS = 2**17  # in the patches of one step of a loop
_LONG_RUN = 16  # elements that make a copy efficient


def _image_elements(inputs: int, windows: Windows) -> int:
    return math.prod(windows.output_size) * windows.tap_count * inputs


def suits(inputs: int, windows: Windows) -> bool:
    few_slices = sum(windows.kernel_size) <= _MAX_SLICES
    return few_slices and _image_elements(inputs, windows) <= _MAX_IMAGE_ELEMENTS


def suits_stack(batch: int, inputs: int, windows: Windows) -> bool:
    return suits(inputs, windows) and batch * _image_elements(inputs, windows) <= _CHUNK_ELEMENTS


def weight_gradient(x: jax.Array, g: jax.Array, windows: Windows) -> jax.Array:
    inputs, outputs = x.shape[-1], g.shape[-1]
    if windows.tap_count * inputs <= outputs // 2:
        return product(x, g, windows)  # the patches are smaller than what a loop would copy

    def add_chunk(total: jax.Array, chunk: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, None]:
        return total + product(*chunk, windows), None

    zeros = jnp.zeros_like(g, shape=(*windows.kernel_size, inputs, outputs))
    return lax.scan(add_chunk, zeros, _in_chunks(x, g, _image_elements(inputs, windows)))[0]


def weight_gradients(x: jax.Array, g: jax.Array, windows: Windows) -> jax.Array:
    """The same for each element of a leading axis."""
    batch, inputs, outputs = x.shape[1], x.shape[-1], g.shape[-1]
    elements = batch * _image_elements(inputs, windows)

    def each(single: Callable[..., jax.Array]) -> jax.Array:
        several = jax.vmap(partial(single, windows=windows))
        chunks = lax.map(lambda chunk: several(*chunk), _in_chunks(x, g, elements))
        return lax.collapse(chunks, 0, 2)

    if windows.tap_count * inputs * outputs < x[0].size:
        return each(product)
    # Gradients that outweigh the input are made in the order in which the caller will want them.
    return jnp.moveaxis(each(_product_outputs_first), (1, 2), (-1, -2))


def _in_chunks(x: jax.Array, g: jax.Array, elements_each: int) -> tuple[jax.Array, jax.Array]:
    """Split the first axis of both into equal chunks whose patches fit in the cache."""
    most = min(max(_CHUNK_ELEMENTS // elements_each, 1), len(x))
    size = next(size for size in range(most, 0, -1) if len(x) % size == 0)
    return x.reshape(-1, size, *x.shape[1:]), g.reshape(-1, size, *g.shape[1:])


def _patch_rows(x: jax.Array, windows: Windows) -> jax.Array:
    """`[windows, taps * inputs]`, by copies that run along the channels."""
    patches = windows.pad(x)
    for axis in reversed(range(windows.rank)):
        patches = jnp.concatenate(windows.read_along(patches, axis, axis + 1), -1)
    return lax.collapse(patches, 0, -1)


def _patch_columns(x: jax.Array, windows: Windows) -> jax.Array:
    """`[inputs * taps, windows]`, by copies that run along the rows of the image."""
    patches = jnp.moveaxis(windows.pad(x), -1, 0)
    for axis in reversed(range(windows.rank)):
        patches = jnp.stack(
            windows.read_along(patches, axis, patches.ndim - windows.rank + axis), 1
        )
    return patches.reshape(x.shape[-1] * windows.tap_count, -1)


def product(x: jax.Array, g: jax.Array, windows: Windows) -> jax.Array:
    """The gradient, `[*kernel, inputs, outputs]`, in one step."""
    inputs, rows = x.shape[-1], lax.collapse(g, 0, -1)
    if windows.tap_count == 1 or inputs >= min(windows.output_size[-1], _LONG_RUN):
        return (_patch_rows(x, windows).T @ rows).reshape(*windows.kernel_size, inputs, -1)
    matrix = _patch_columns(x, windows) @ rows
    return jnp.moveaxis(matrix.reshape(inputs, *windows.kernel_size, -1), 0, -2)


def _product_outputs_first(x: jax.Array, g: jax.Array, windows: Windows) -> jax.Array:
    """`[outputs, inputs, *kernel]`."""
    # Without the barriers, XLA would fold the transpose into a slower product.
    rows = lax.optimization_barrier(lax.collapse(g, 0, -1).T)
    matrix = lax.optimization_barrier(jnp.einsum("ow,pw->op", rows, _patch_columns(x, windows)))
    return matrix.reshape(-1, x.shape[-1], *windows.kernel_size)
