"""Scaled dot-product attention: one op for each pass, so that each can have its own kernels."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._kernels.attention import blocked, cudnn, plain
from functorch_lite._kernels.attention.plain import AttentionSettings
from functorch_lite._kernels.native import attention as native
from functorch_lite._naming.editors import attention_part, in_attention, wants_part
from functorch_lite._ops.linalg.half_products import wide_product
from functorch_lite._ops.linalg.products import matmul_precision
from functorch_lite._ops.neural.dropout import dropout
from functorch_lite._ops.neural.softmax import safe_softmax
from functorch_lite._rules import (
    FLOATS,
    Array,
    Key,
    Raw,
    Scalar,
    Tensor,
    composite,
    define_op,
    wrap,
)
from functorch_lite._rules.promotion import HALVES
from functorch_lite.errors import DTypeError, ShapeError
from functorch_lite.shapes import Shape

# The two ops' operands are as `plain` describes. `peak` and `total` are the statistics of
# each row of scores, which only spare a tuned backward kernel from finding them again.


@define_op(name="attention", hidden=2, linear="value")
def _attend(
    query: Array, key: Array, value: Array, mask: Array | None, **options: Any
) -> tuple[Array, ...]:
    return plain.forward(query, key, value, mask, AttentionSettings(**options))


@define_op(name="attention_backward", linear="g")
def _attend_backward(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    g: Array,
    out: Array,
    peak: Array,
    total: Array,
    **options: Any,
) -> tuple[Array, ...]:
    return plain.backward(query, key, value, mask, g, out, AttentionSettings(**options))


def _widened(*tensors: Tensor) -> list[Tensor]:
    return [x.to(plain.accumulator_type(x.array)) for x in tensors]


def _probabilities(
    query: Tensor, key: Tensor, mask: Tensor | None, options: AttentionSettings
) -> Tensor:
    if query.dtype in HALVES:  # scaling the query would round it again
        scores = wide_product(query, key.mT, query.dtype) * options.scale
    else:
        scores = (query * options.scale) @ key.mT
    if mask is not None:
        scores = scores.where(mask, -math.inf) if mask.dtype == bool else scores + mask
    if options.causal:
        scores = scores.where(wrap(plain.causal_mask(*scores.shape[-2:])), -math.inf)
    return safe_softmax(scores)


def attend_with_weights(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    options: AttentionSettings,
    dropout_p: Any,
    dropout_key: Any,
    shape: Sequence[int] | None = None,
) -> tuple[Tensor, Tensor]:
    """Attention made of simpler ops, and its weights after dropout, in float32 or wider.

    `shape` is that of the weights as the user knows them, if their heads are split here.
    """
    probs = _probabilities(query, key, mask, options).to(plain.accumulator_type(value.array))
    if drops(dropout_p):
        probs = probs.expand(probs.shape[:-2].broadcast_with(value.shape[:-2]) + probs.shape[-2:])
        probs = dropout(probs, dropout_p, key=dropout_key)
    if wants_part("weights"):
        probs = probs.expand(probs.shape[:-2].broadcast_with(value.shape[:-2]) + probs.shape[-2:])
        shown = probs.reshape(shape or probs.shape)
        probs = (
            attention_part("weights", shown).to(probs.dtype).expand_as(shown).reshape(probs.shape)
        )
    return wide_product(probs, value, value.dtype).to(value.dtype), probs


def name_operands(query: Tensor, key: Tensor, value: Tensor) -> list[Tensor]:
    parts = {"queries": query, "keys": key, "values": value}
    return [attention_part(part, x) for part, x in parts.items()]


def _gradients_by_ops(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    g: Tensor,
    options: AttentionSettings,
) -> tuple[Tensor, ...]:
    """The gradients of query, key, value and scores, made of simpler ops.

    With P = softmax(S) and out = P @ V: dV = P.T @ g, dP = g @ V.T, dS = P * (dP - sum(P * dP)).
    """
    query, key, value, g = _widened(query, key, value, g)
    probs = _probabilities(query, key, mask, options)
    probs_grad = g @ value.mT
    scores_grad = probs * (probs_grad - (probs * probs_grad).sum(-1, keepdim=True))
    query_grad, key_grad = scores_grad @ key, scores_grad.mT @ query
    return query_grad * options.scale, key_grad * options.scale, probs.mT @ g, scores_grad


@_attend.defvjp
def _attend_vjp(
    gs: Any,
    outs: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    **options: Any,
) -> tuple[Tensor | None, ...]:
    # The statistics' cotangents are always zero, as the rule below sends them none.
    operands = query, key, value, mask, gs[0]
    is_bias = mask is not None and mask.dtype != bool
    mask_grad = _gradients_by_ops(*operands, AttentionSettings(**options))[3] if is_bias else None
    return *_attend_backward(*operands, *(x.detach() for x in outs), **options), mask_grad


@_attend_backward.defjax
def _attend_backward_for_jax(*operands: Any, **options: Any) -> tuple[Array, ...]:
    query, key, value, mask, g = operands[:5]  # `out` comes detached, so it is computed again
    settings = AttentionSettings(**options)
    out = plain.forward(query, key, value, mask, settings)[0]
    return plain.backward(query, key, value, mask, g, out, settings)


@_attend_backward.defvjp
def _attend_backward_vjp(
    gs: Sequence[Tensor], outs: Any, *inputs: Any, **options: Any
) -> tuple[Tensor | None, ...]:
    # `out`, `peak` and `total` follow from the other inputs, which get the whole derivative.
    def gradients(*operands: Any) -> list[Tensor]:
        grads = _gradients_by_ops(*operands, AttentionSettings(**options))  # type: ignore[call-arg]
        return [grad.to(g.dtype).expand(g.shape) for grad, g in zip(grads, gs)]

    query, key, value, mask, g = inputs[:5]
    if mask is not None and mask.dtype != bool:
        return *jax.vjp(gradients, query, key, value, mask, g)[1](list(gs)), None, None, None

    def with_fixed_mask(query: Tensor, key: Tensor, value: Tensor, g: Tensor) -> list[Tensor]:
        return gradients(query, key, value, mask, g)

    *qkv_grads, g_grad = jax.vjp(with_fixed_mask, query, key, value, g)[1](list(gs))
    return *qkv_grads, None, g_grad, None, None, None


def _batch_by_broadcasting(op: Any) -> Callable[..., Any]:
    def rule(mapped: Sequence[bool], *inputs: Tensor | None, **options: Any) -> Any:
        aligned = (
            x if x is None or is_mapped else x.unsqueeze(0) for x, is_mapped in zip(inputs, mapped)
        )
        return op.with_hidden(*aligned, **options)

    return rule


_attend.defbatch(_batch_by_broadcasting(_attend))
_attend_backward.defbatch(_batch_by_broadcasting(_attend_backward))


def _suits_blocks(query: Array, key: Array, *others: Array | None, causal: bool) -> bool:
    heads = math.prod(plain.batch_shape(query, key, *others))
    has_features = all(x is None or x.size for x in (query, *others))
    return has_features and blocked.is_faster(heads, query.shape[-2], key.shape[-2], causal)


@_attend.defkernel("cpu")
def _attend_natively(
    query: Array, key: Array, value: Array, mask: Array | None, **static: Any
) -> Sequence[Array]:
    return native.forward(query, key, value, mask, AttentionSettings(**static))


@_attend_backward.defkernel("cpu")
def _attend_backward_natively(
    query: Array, key: Array, value: Array, mask: Array | None, g: Array, *_: Array, **static: Any
) -> Sequence[Array]:
    return native.backward(query, key, value, mask, g, AttentionSettings(**static))


@_attend.defkernel("cpu")
def _attend_on_cpu(
    query: Array, key: Array, value: Array, mask: Array | None, **static: Any
) -> Sequence[Array]:
    options = AttentionSettings(**static)
    if not _suits_blocks(query, key, value, mask, causal=options.causal):
        return NotImplemented
    q, k, v = (x.astype(plain.accumulator_type(x)) for x in (query, key, value))
    out, peak, total = blocked.forward(q * options.scale, k, v, mask, causal=options.causal)
    return out.astype(value.dtype), peak, total


@_attend_backward.defkernel("cpu")
def _attend_backward_on_cpu(
    query: Array, key: Array, value: Array, mask: Array | None, *saved: Array, **static: Any
) -> Sequence[Array]:
    options, (g, out, peak, total) = AttentionSettings(**static), saved
    if not _suits_blocks(query, key, value, mask, g, causal=options.causal):
        return NotImplemented
    q, k, v = (x.astype(total.dtype) for x in (query, key, value))
    query_grad, *others = blocked.backward(
        q * options.scale, k, v, mask, g, out, peak, total, causal=options.causal
    )
    return [grad.astype(value.dtype) for grad in (query_grad * options.scale, *others)]


@_attend.defkernel("cuda", sharded=True)
def _attend_on_cuda(
    query: Array, key: Array, value: Array, mask: Array | None, **static: Any
) -> Sequence[Array]:
    options = AttentionSettings(**static)
    if not cudnn.applies(query, key, value, mask, causal=options.causal):
        return NotImplemented
    out, log_totals = cudnn.forward(query, key, value, mask, options)
    return out, log_totals, jnp.ones_like(log_totals)


@_attend_backward.defkernel("cuda", sharded=True)
def _attend_backward_on_cuda(
    query: Array, key: Array, value: Array, mask: Array | None, *saved: Array, **static: Any
) -> Sequence[Array]:
    options, (g, out, peak, total) = AttentionSettings(**static), saved
    if not cudnn.applies(query, key, value, mask, g, causal=options.causal):
        return NotImplemented
    return cudnn.backward(query, key, value, mask, g, out, peak + jnp.log(total), options)


def _with_rank(x: Tensor, rank: int) -> Tensor:
    return x.reshape((1,) * (rank - x.ndim) + tuple(x.shape))


def _heads_per_group(query: Tensor, key: Tensor, value: Tensor) -> tuple[int, int]:
    """How many of the query's heads share each head of the key, and of the value."""
    if min(query.ndim, key.ndim, value.ndim) < 3:
        raise ShapeError("enable_gqa needs operands [..., heads, length, features].")
    heads = query.shape[-3]
    if any(not x.shape[-3] or heads % x.shape[-3] for x in (key, value)):
        raise ShapeError(
            f"the query's {heads} heads must be a multiple of the key's {key.shape[-3]} "
            f"and the value's {value.shape[-3]}."
        )
    return heads // key.shape[-3], heads // value.shape[-3]


def _scores_shape(query: Tensor, key: Tensor, value: Tensor, grouped: bool) -> Shape:
    shapes = f"query {query.shape}, key {key.shape} and value {value.shape}"
    if min(query.ndim, key.ndim, value.ndim) < 2:
        raise ShapeError(f"{shapes} must each be [..., length, features].")
    if query.shape[-1] != key.shape[-1]:
        raise ShapeError(f"query {query.shape} and key {key.shape} differ in their features.")
    if key.shape[-2] != value.shape[-2]:
        raise ShapeError(f"key {key.shape} and value {value.shape} differ in their lengths.")
    batch = query.shape[:-2]
    for x in (key, value):
        own = Shape((*x.shape[:-3], 1)) if grouped else x.shape[:-2]
        if not batch.is_broadcastable_with(own):
            shares_heads = batch[:-1] == own[:-1] and own[-1] and not batch[-1] % own[-1]
            hint = "to share keys and values between heads, pass enable_gqa=True."
            raise ShapeError(
                f"the leading sizes of {shapes} do not broadcast.",
                hint if shares_heads and key.shape[:-2] == value.shape[:-2] else None,
            )
        batch = batch.broadcast_with(own)
    return Shape((*batch, query.shape[-2], key.shape[-2]))


def check_mask_type(name: str, mask: Tensor) -> None:
    if mask.dtype != bool and not jnp.issubdtype(mask.dtype, jnp.floating):
        reason = f"{name} must be boolean or floating, not {mask.dtype}."
        raise DTypeError(reason, f"convert it with {name}.bool().")


def _check_mask(mask: Tensor, scores: Shape) -> None:
    check_mask_type("attn_mask", mask)
    if not mask.shape.is_broadcastable_with(scores) or mask.shape.broadcast_with(scores) != scores:
        is_padding = scores.ndim == 4 and mask.shape == (scores[0], scores[-1])
        raise ShapeError(
            f"attn_mask {mask.shape} does not broadcast to the scores' shape {scores}.",
            "for a mask of each sequence's keys, use mask[:, None, None]." if is_padding else None,
        )


def _split_heads(x: Tensor, groups: int) -> Tensor:
    """[..., heads, rows, columns] with its heads in `groups` groups. One head serves all."""
    heads = (1, 1) if x.shape[-3] == 1 else (groups, x.shape[-3] // groups)
    return x.reshape((*x.shape[:-3], *heads, *x.shape[-2:]))


def _repeat_heads(x: Tensor, times: int) -> Tensor:
    repeated = x.unsqueeze(-3).expand((*x.shape[:-2], times, *x.shape[-2:]))
    return repeated.reshape((*x.shape[:-3], x.shape[-3] * times, *x.shape[-2:]))


def drops(probability: Any) -> bool:
    """Whether dropout needs a key. A traced probability may be anything."""
    return not isinstance(probability, int | float) or probability != 0


def _draws(*args: Any, **kwargs: Any) -> bool:
    return drops(args[4] if len(args) > 4 else kwargs.get("dropout_p", 0))


@composite(
    promote="same", accepts=FLOATS, widen=False, draws=_draws, eager=in_attention, places="F"
)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Raw | None = None,
    dropout_p: Scalar | float = 0.0,
    is_causal: bool = False,
    scale: Scalar | float | None = None,
    enable_gqa: bool = False,
    *,
    dropout_key: Key = None,
) -> Tensor:
    """`softmax(query @ key.mT * scale + attn_mask) @ value`, on [..., length, features].

    A query that may see nothing gives zeros.

    On one CPU device, the value and gradient of long sequences take memory linear in the length.
    So does half precision on a recent NVIDIA GPU, with no mask or a boolean mask of keys.
    Dropout, the gradient of a floating mask, forward mode and higher orders build all the scores.

    Args:
        query: `[..., heads, queries, features]`. The leading dimensions of all operands broadcast.
        key: `[..., heads, keys, features]`.
        value: `[..., heads, keys, features of the output]`.
        attn_mask: Booleans that are True where a query may attend, or floats to add to the scores.
            It broadcasts to `[..., queries, keys]`.
        dropout_p: The probability of dropping a weight. It applies whenever it is not 0, so pass 0
            for evaluation.
        is_causal: Whether query `i` sees only the keys up to `i`.
        scale: The scores' factor, by default 1 / sqrt(features).
        enable_gqa: Whether groups of the query's heads share a head of the key and value.
        dropout_key: The random key, by default the scope's next.

    Examples:
        >>> query, value = fl.zeros(3, 2), fl.tensor([[2.0], [4.0], [9.0]])
        >>> F.scaled_dot_product_attention(query, query, value, is_causal=True)
        tensor([[2.],
                [3.],
                [5.]])
    """
    query, key, value = name_operands(query, key, value)
    sharing = _heads_per_group(query, key, value) if enable_gqa else (1, 1)
    scores = _scores_shape(query, key, value, enable_gqa)
    if attn_mask is not None:
        _check_mask(attn_mask, scores)
    if scale is None:
        features = query.shape[-1]
        scale = max(features, 1) ** -0.5 if isinstance(features, int) else jnp.sqrt(1 / features)
    if not isinstance(scale, int | float):
        query, scale = (query * scale).to(query.dtype), 1.0
    options = AttentionSettings(bool(is_causal), float(scale), matmul_precision())

    if sharing[0] != sharing[1]:
        key, value, sharing = (
            _repeat_heads(key, sharing[0]),
            _repeat_heads(value, sharing[1]),
            (1, 1),
        )
    operands: list[Any] = [
        x if x is None else _with_rank(x, scores.ndim) for x in (query, key, value, attn_mask)
    ]
    if sharing[0] > 1:
        operands = [x if x is None else _split_heads(x, key.shape[-3]) for x in operands]
    q, k, v, mask = operands
    if drops(dropout_p) or wants_part("weights"):
        out = attend_with_weights(q, k, v, mask, options, dropout_p, dropout_key, scores)[0]
    else:
        out = _attend(q, k, v, mask, **options._asdict())
    return out.reshape((*scores[:-1], value.shape[-1]))
