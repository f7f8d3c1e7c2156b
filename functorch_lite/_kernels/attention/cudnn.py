"""cuDNN's fused attention, for half precision on a recent NVIDIA GPU.

The operands are as in `plain`. No matrix of scores is built: a boolean mask of keys becomes a
length for each sequence, and any other mask becomes a bias, which heads and examples share as far
as the mask does.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from functorch_lite._jax import cudnn_log_totals, cudnn_pullback
from functorch_lite._kernels.attention import partitioning
from functorch_lite._kernels.attention.plain import (
    AttentionSettings,
    apply_mask,
    batch_shape,
    causal_mask,
)

_MAX_FEATURES = 128
_MAX_HEADS = 2**16 - 1  # the size of a CUDA grid
# The bias that hides a key. As in JAX's own masks it is finite, since cuDNN subtracts such values.
_HIDDEN = {"float16": -(2.0**15), "bfloat16": -(2.0**41)}


def _has_recent_gpu() -> bool:
    """A program may be lowered for CUDA on a machine that has no cuDNN to trace with."""
    device = jax.local_devices()[0]
    return "cuda" in device.client.platform_version and float(device.compute_capability) >= 8


def _is_padding(mask: Array, causal: bool) -> bool:
    """Whether the mask only chooses keys, whose order then does not matter."""
    return mask.dtype == jnp.bool_ and mask.shape[-2] == 1 and not causal


def applies(
    query: Array, key: Array, value: Array, mask: Array | None, *more: Array, causal: bool
) -> bool:
    (queries, features), keys = query.shape[-2:], key.shape[-2]
    return (
        query.dtype in (jnp.float16, jnp.bfloat16)
        and features == value.shape[-1]
        and features in range(8, _MAX_FEATURES + 1, 8)
        and min(queries, keys) > 1
        and (queries == keys or not causal)
        and 0 < math.prod(batch_shape(query, key, value, mask, *more)) <= _MAX_HEADS
        and partitioning.applies()
        and _has_recent_gpu()
    )


class _Call:
    """One call of cuDNN, which takes [sequences, length, heads, features]."""

    def __init__(
        self, query: Array, key: Array, mask: Array | None, options: AttentionSettings
    ) -> None:
        self.batch, self.options = query.shape[:-2], options
        self.split = min(1, len(self.batch))  # the dimensions before this make up `sequences`
        self.masking: dict[str, Array] = {}
        self.sees: Array | bool = True  # which queries may see any key; the others give zeros
        self.kept: Array | None = None  # for padding, which keys are not
        if mask is not None and _is_padding(mask, options.causal):
            self._set_lengths(mask, query)
        elif mask is not None:
            self._set_bias(mask, (query.shape[-2], key.shape[-2]), query.dtype)

    def _set_lengths(self, mask: Array, query: Array) -> None:
        varying = [axis + 1 for axis, size in enumerate(mask.shape[:-2]) if size > 1]
        self.split = max([self.split, *varying])
        self.kept = self._merged(mask, whole=True)[:, 0, 0]
        self.sees = mask.any(-1, keepdims=True)
        lengths = self.kept.sum(-1, dtype=jnp.int32).clip(1)
        self.masking["key_value_seq_lengths"] = lengths
        self.masking["query_seq_lengths"] = jnp.full_like(lengths, query.shape[-2])

    def _set_bias(self, mask: Array, scores: tuple[int, int], dtype: Any) -> None:
        bias = apply_mask(jnp.zeros(scores, jnp.float32), mask)
        bias = apply_mask(bias, causal_mask(*scores) if self.options.causal else None)
        # Softmax ignores a shift, and with 0 as each row's largest the rounding matters least.
        peak = bias.max(-1, keepdims=True)
        self.sees = peak != -jnp.inf
        bias = jnp.where(self.sees, bias - peak, 0).clip(_HIDDEN[dtype.name]).astype(dtype)
        splits = [self.split, *range(len(self.batch) + 1)]
        self.split = min(splits, key=lambda split: math.prod(self._extent(mask, split)))
        self.masking["bias"] = self._merged(bias)

    def _extent(self, mask: Array, split: int, whole: bool = False) -> tuple[int, ...]:
        """The mask's leading sizes, once it has all of the sequences or one, and likewise heads."""
        own = mask.shape[:-2]
        sequences = self.batch if whole or math.prod(own[:split]) > 1 else own
        heads = self.batch if math.prod(own[split:]) > 1 else own
        return *sequences[:split], *heads[split:]

    def _merged(self, x: Array, whole: bool = False) -> Array:
        """[sequences, heads, rows, columns]. Without `whole`, one sequence may stand for all."""
        extent = self._extent(x, self.split, whole)
        x = jnp.broadcast_to(x, (*extent, *x.shape[-2:]))
        return x.reshape(math.prod(extent[: self.split]), -1, *x.shape[-2:])

    def _places(self) -> Array:
        """Where each key goes when those that are kept come first."""
        assert self.kept is not None
        kept, padding = (x.cumsum(-1, dtype=jnp.int32) for x in (self.kept, ~self.kept))
        return jnp.where(self.kept, kept, kept[:, -1:] + padding) - 1

    def rows_in(self, x: Array) -> Array:
        return self._merged(x).swapaxes(1, 2)

    def rows_out(self, x: Array) -> Array:
        return x.swapaxes(1, 2).reshape(*self.batch, x.shape[1], x.shape[3])

    def keys_in(self, x: Array) -> Array:
        x = self.rows_in(x)
        if self.kept is None:
            return x
        return jax.vmap(lambda rows, order: rows[order])(x, self._places().argsort(-1))

    def keys_out(self, x: Array) -> Array:
        if self.kept is not None:  # cuDNN need not write the gradient of padding
            x = jax.vmap(lambda rows, places: rows[places])(x, self._places())
            x = jnp.where(self.kept[:, :, None, None], x, 0)
        return self.rows_out(x)

    def operands(self, query: Array, key: Array, value: Array) -> list[Any]:
        return [self.rows_in(query), self.keys_in(key), self.keys_in(value), self.masking]

    def vjp(self, query: Array, key: Array, value: Array, masking: dict[str, Any]) -> Any:
        fused = partial(
            jax.nn.dot_product_attention,
            scale=self.options.scale,
            is_causal=self.options.causal,
            implementation="cudnn",
            **masking,
        )
        return jax.vjp(fused, query, key, value)


def _lengthened(x: Array, axis: int = -2, fill: float = 0) -> Array:
    """`x` with an even size along `axis`: JAX refuses to train on any other length."""
    widths = [(0, 0)] * x.ndim
    widths[axis] = (0, x.shape[axis] % 2)
    return jnp.pad(x, widths, constant_values=fill) if x.shape[axis] % 2 else x


def _lengthened_mask(mask: Array | None, key: Array, causal: bool) -> Array | None:
    """The mask for lengthened operands, which hides the added key from every real query."""
    keys = key.shape[-2]
    if mask is None and keys % 2 and not causal:
        mask = jnp.ones((1,) * key.ndim, bool)
    if mask is None:
        return None
    mask = jnp.broadcast_to(mask, (*mask.shape[:-1], keys))
    mask = _lengthened(mask, -1, False if mask.dtype == jnp.bool_ else -jnp.inf)
    return mask if mask.shape[-2] == 1 else _lengthened(mask)


def _forward(
    query: Array, key: Array, value: Array, mask: Array | None = None, *, options: AttentionSettings
) -> list[Array]:
    queries, mask = query.shape[-2], _lengthened_mask(mask, key, options.causal)
    query, key, value = map(_lengthened, (query, key, value))
    call = _Call(query, key, mask, options)
    out, pullback = call.vjp(*call.operands(query, key, value))
    log_totals = cudnn_log_totals(pullback).reshape(*query.shape[:-1], 1)
    return [x[..., :queries, :] for x in (jnp.where(call.sees, call.rows_out(out), 0), log_totals)]


def _backward(
    query: Array,
    key: Array,
    value: Array,
    g: Array,
    out: Array,
    log_totals: Array,
    mask: Array | None = None,
    *,
    options: AttentionSettings,
) -> list[Array]:
    lengths = [x.shape[-2] for x in (query, key, value)]
    mask = _lengthened_mask(mask, key, options.causal)
    query, key, value, g, out, log_totals = map(
        _lengthened, (query, key, value, g, out, log_totals)
    )
    call = _Call(query, key, mask, options)
    operands = call.operands(query, key, value)
    pullback = cudnn_pullback(call.vjp, operands, call.rows_in(out), log_totals)
    query_grad, *others = pullback(call.rows_in(jnp.where(call.sees, g, 0)))
    grads = call.rows_out(query_grad), *map(call.keys_out, others)
    return [grad[..., :length, :] for grad, length in zip(grads, lengths)]


def _run(function: Callable[..., list[Array]], *operands: Array, mask: Array | None) -> list[Array]:
    batch = batch_shape(*operands, mask)
    full = [jnp.broadcast_to(x, (*batch, *x.shape[-2:])) for x in operands]
    return partitioning.on_each_device(function, *full, *([] if mask is None else [mask]))


def forward(
    query: Array, key: Array, value: Array, mask: Array | None, options: AttentionSettings
) -> list[Array]:
    """The output, and the logarithm of each row's total weight, which only `backward` can use."""
    return _run(partial(_forward, options=options), query, key, value, mask=mask)


def backward(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    g: Array,
    out: Array,
    log_totals: Array,
    options: AttentionSettings,
) -> list[Array]:
    """The gradients of query, key and value for each head."""
    operands = query, key, value, g, out, log_totals
    return _run(partial(_backward, options=options), *operands, mask=mask)
