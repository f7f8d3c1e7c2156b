"""Attention and its gradient. The operands are as `attention.plain` describes."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

from functorch_lite._kernels.attention.plain import AttentionSettings, batch_shape
from functorch_lite._kernels.native import library
from functorch_lite._kernels.native.library import Axis

_MIN_QUERIES = 4  # they lie along the lanes


def _run(
    kernel: str,
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    g: Array | None,
    results: Sequence[tuple[int, ...]],
    options: AttentionSettings,
) -> Any:
    """`results` are the shapes for one head."""
    batch, queries = batch_shape(query, key, value, mask, g), query.shape[-2]
    if queries < _MIN_QUERIES or 0 in batch or not library.takes(query, key, value):
        return NotImplemented
    kind = 0 if mask is None else 1 if mask.dtype == jnp.bool_ else 2
    if mask is not None and kind == 2:
        mask = mask.astype(jnp.float32)
    operands = [query if x is None else x for x in (query, key, value, mask, g)]
    strides = [library.strides_of(x.shape) for x in operands]
    heads = library.merged(map(Axis, batch, zip(*strides)))
    sizes = queries, *key.shape[-2:], value.shape[-1], options.causal, kind, *strides[3][-2:]
    shapes = [(*batch, *shape) for shape in results]
    return library.call(kernel, operands, shapes, [*library.listed(heads), *sizes], options.scale)


def forward(
    query: Array, key: Array, value: Array, mask: Array | None, options: AttentionSettings
) -> Any:
    shapes = [(query.shape[-2], columns) for columns in (value.shape[-1], 1, 1)]
    results = _run("attention", query, key, value, mask, None, shapes, options)
    return results if results is NotImplemented else (results[0].astype(value.dtype), *results[1:])


def backward(
    query: Array, key: Array, value: Array, mask: Array | None, g: Array, options: AttentionSettings
) -> Any:
    shapes = [x.shape[-2:] for x in (query, key, value)]
    grads = _run("attention_backward", query, key, value, mask, g, shapes, options)
    return grads if grads is NotImplemented else [grad.astype(value.dtype) for grad in grads]
