"""Multi-head attention with its projections, as `nn.MultiheadAttention` computes it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from functorch_lite._kernels.attention.plain import AttentionSettings
from functorch_lite._naming.editors import in_attention
from functorch_lite._ops.creating.factories import zeros
from functorch_lite._ops.linalg.products import linear, matmul_precision
from functorch_lite._ops.neural.attention import (
    attend_with_weights,
    check_mask_type,
    drops,
    name_operands,
    scaled_dot_product_attention,
)
from functorch_lite._ops.shaping.joining import cat
from functorch_lite._rules import FLOATS, Key, Raw, Scalar, Tensor, composite
from functorch_lite.errors import ArgumentError, ShapeError


def _check_shape(name: str, x: Tensor, *allowed: Sequence[Any]) -> None:
    if all(x.shape != tuple(shape) for shape in allowed):
        expected = " or ".join(str(list(shape)) for shape in allowed)
        raise ShapeError(f"{name} must have shape {expected}, not {x.shape}.")


def _check_sequences(query: Tensor, key: Tensor, value: Tensor, width: int, heads: int) -> None:
    shapes = f"query {query.shape}, key {key.shape} and value {value.shape}"
    if query.ndim not in (2, 3) or {key.ndim, value.ndim} != {query.ndim}:
        raise ShapeError(f"{shapes} must all be [length, batch, features] or [length, features].")
    if key.shape[:-1] != value.shape[:-1] or key.shape[1:-1] != query.shape[1:-1]:
        raise ShapeError(f"{shapes} need one batch size, and key and value one length.")
    if query.shape[-1] != width:
        raise ShapeError(f"query {query.shape} must have {width} features.")
    if heads < 1 or width % heads:
        raise ShapeError(f"{width} features do not divide into {heads} heads.")


def _thirds(name: str, packed: Tensor, *shape: int) -> list[Tensor]:
    _check_shape(name, packed, (3 * shape[0], *shape[1:]))
    return list(packed.chunk(3))


def _as_heads(x: Tensor, heads: int) -> Tensor:
    """[length, batch, features] as [batch, heads, length, features of a head]."""
    return x.reshape((*x.shape[:2], heads, x.shape[2] // heads)).permute(1, 2, 0, 3)


def _static_heads(name: str, x: Tensor, query: Tensor) -> Tensor:
    batch, heads, _, features = query.shape
    length = x.shape[1] if x.ndim == 3 else "length"
    _check_shape(name, x, (batch * heads, length, features))
    return x.reshape(batch, heads, x.shape[1], features)


def _append(x: Tensor, row: Tensor) -> Tensor:
    return cat([x, row.expand((*x.shape[:2], 1, x.shape[3]))], 2)


def _read_mask(name: str, mask: Tensor, like: Tensor) -> Tensor:
    """A mask as `scaled_dot_product_attention` takes it, where True means the opposite."""
    check_mask_type(name, mask)
    return ~mask if mask.dtype == bool else mask.to(like.dtype)


def _both(a: Tensor, b: Tensor) -> Tensor:
    if a.dtype == b.dtype:
        return a & b if a.dtype == bool else a + b
    allowed, bias = (a, b) if a.dtype == bool else (b, a)
    return bias.where(allowed, -math.inf)


def _merged_mask(
    attn_mask: Tensor | None, padding: Tensor | None, query: Tensor, keys: int, batched: bool
) -> Tensor | None:
    """Both masks as one that broadcasts to [batch, heads, queries, keys]."""
    batch, heads, queries, _ = query.shape
    mask = None
    if attn_mask is not None:
        _check_shape("attn_mask", attn_mask, (queries, keys), (batch * heads, queries, keys))
        mask = _read_mask("attn_mask", attn_mask, query)
        mask = mask if mask.ndim == 2 else mask.reshape(batch, heads, queries, keys)
    if padding is not None:
        _check_shape("key_padding_mask", padding, (batch, keys) if batched else (keys,))
        padding = _read_mask("key_padding_mask", padding, query).reshape(batch, 1, 1, keys)
        mask = padding if mask is None else _both(mask, padding)
    return mask


def _draws(*args: Any, **kwargs: Any) -> bool:
    training = args[13] if len(args) > 13 else kwargs.get("training", True)
    return bool(training) and drops(args[10] if len(args) > 10 else kwargs.get("dropout_p", 0))


@composite(
    promote="same",
    accepts=FLOATS,
    widen=False,
    draws=_draws,
    eager=in_attention,
    places="F",
    differs="A query that may see nothing gets weights of 0 with `need_weights=True` too, not NaN.",
)
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: Scalar | float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Raw | None = None,
    need_weights: bool = True,
    attn_mask: Raw | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
    *,
    dropout_key: Key = None,
) -> tuple[Tensor, Tensor | None]:
    """Project [length, batch, features] into heads, attend, and project back.

    Gives the output and the attention weights; with `need_weights=False` the weights are None, and
    the tuned attention runs. A boolean mask is True where attention is forbidden. `is_causal`
    promises that `attn_mask` is the causal mask. `dropout_key` stands in for a random scope.
    """
    width, batched = embed_dim_to_check, query.ndim == 3
    _check_sequences(query, key, value, width, num_heads)
    if is_causal and attn_mask is None:
        raise ArgumentError(
            "is_causal only describes attn_mask, which is missing.",
            "also pass attn_mask=fl.ones(queries, keys, dtype=fl.bool).triu(1).",
        )
    if (bias_k is None) != (bias_v is None):
        raise ArgumentError("bias_k and bias_v must be given together.")
    if bias_k is not None and (static_k is not None or static_v is not None):
        raise ArgumentError("bias_k and bias_v cannot be added to a static key or value.")

    weights = [q_proj_weight, k_proj_weight, v_proj_weight]
    if not use_separate_proj_weight:
        if in_proj_weight is None:
            raise ArgumentError("in_proj_weight is needed, unless use_separate_proj_weight is set.")
        weights = [*_thirds("in_proj_weight", in_proj_weight, width, width)]
    biases = [None] * 3 if in_proj_bias is None else _thirds("in_proj_bias", in_proj_bias, width)
    projected = []
    for letter, x, weight, bias in zip("qkv", (query, key, value), weights, biases):
        if weight is None:
            raise ArgumentError(f"use_separate_proj_weight needs {letter}_proj_weight.")
        _check_shape(f"the {letter} projection's weight", weight, (width, x.shape[-1]))
        projected.append(
            _as_heads(linear(x if batched else x.unsqueeze(1), weight, bias), num_heads)
        )
    q, k, v = projected
    k = k if static_k is None else _static_heads("static_k", static_k, q)
    v = v if static_v is None else _static_heads("static_v", static_v, q)

    keys = k.shape[2]
    mask = _merged_mask(attn_mask, key_padding_mask, q, keys, batched)
    if bias_k is not None and bias_v is not None:
        k, v = (_append(x, row.reshape(num_heads, 1, -1)) for x, row in ((k, bias_k), (v, bias_v)))
    if add_zero_attn:
        k, v = (_append(x, zeros((), dtype=x.dtype)) for x in (k, v))
    if mask is not None and k.shape[2] != keys:  # every query sees the appended rows
        seen = mask.new_full((*mask.shape[:-1], k.shape[2] - keys), mask.dtype == bool)
        mask = cat([mask, seen], -1)

    dropout_p, probs = dropout_p if training else 0.0, None
    if need_weights:
        q, k, v = name_operands(q, k, v)
        options = AttentionSettings(False, q.shape[-1] ** -0.5, matmul_precision())
        mixed, probs = attend_with_weights(q, k, v, mask, options, dropout_p, dropout_key)
        probs = (probs.mean(1) if average_attn_weights else probs).to(v.dtype)
    else:
        causal = is_causal and key_padding_mask is None
        mixed = scaled_dot_product_attention(
            q, k, v, None if causal else mask, dropout_p, causal, dropout_key=dropout_key
        )
    merged = mixed.permute(2, 0, 1, 3).reshape(q.shape[2], q.shape[0], width)
    out = linear(merged, out_proj_weight, out_proj_bias)
    if batched:
        return out, probs
    return out.squeeze(1), None if probs is None else probs.squeeze(0)
