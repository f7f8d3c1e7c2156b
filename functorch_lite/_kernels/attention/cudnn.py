"""cuDNN's fused attention, for half precision on a recent NVIDIA GPU."""

import math
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from functorch_lite._kernels.attention.plain import AttentionSettings, batch_shape

_MAX_FEATURES = 128
_MAX_HEADS = 2**16 - 1  # the size of a CUDA grid


def _has_recent_gpu() -> bool:
    """A program may be lowered for CUDA on a machine that has no cuDNN to trace with."""
    device = jax.local_devices()[0]
    return "cuda" in device.client.platform_version and float(device.compute_capability) >= 8


def applies(
    query: Array, key: Array, value: Array, mask: Array | None, *more: Array, causal: bool
) -> bool:
    (queries, features), keys = query.shape[-2:], key.shape[-2]
    return (
        query.dtype in (jnp.float16, jnp.bfloat16)
        and mask is None
        and features == value.shape[-1]
        and features in range(8, _MAX_FEATURES + 1, 8)
        and min(queries, keys) > 1
        and (queries == keys or not causal)
        and 0 < math.prod(batch_shape(query, key, value, *more)) <= _MAX_HEADS
        and _has_recent_gpu()
    )


def _as_sequences(*operands: Array) -> list[Array]:
    """Each operand as [batch, length, 1 head, features], which needs no transpose."""
    batch = batch_shape(*operands)
    full = [jnp.broadcast_to(x, (*batch, *x.shape[-2:])) for x in operands]
    return [x.reshape(-1, x.shape[-2], 1, x.shape[-1]) for x in full]


def _as_heads(x: Array, batch: tuple[int, ...]) -> Array:
    return x.reshape(*batch, x.shape[1], x.shape[3])


def _fused(options: AttentionSettings, query: Array, key: Array, value: Array) -> Array:
    return jax.nn.dot_product_attention(
        query, key, value, scale=options.scale, is_causal=options.causal, implementation="cudnn"
    )


def forward(query: Array, key: Array, value: Array, options: AttentionSettings) -> Array:
    out = _fused(options, *_as_sequences(query, key, value))
    return _as_heads(out, batch_shape(query, key, value))


def backward(
    query: Array, key: Array, value: Array, g: Array, options: AttentionSettings
) -> list[Array]:
    """The gradients for each head. JAX reaches cuDNN's backward kernel only through `vjp`."""
    *inputs, cotangent = _as_sequences(query, key, value, g)
    grads = jax.vjp(partial(_fused, options), *inputs)[1](cotangent)
    return [_as_heads(grad, batch_shape(query, key, value, g)) for grad in grads]
