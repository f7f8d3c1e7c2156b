"""Attention with the whole matrix of scores, which suits every platform.

All operands have the same rank, and their leading dimensions broadcast. `mask` is None, boolean
(True to attend) or added to the scores; its last two dimensions broadcast too. Half precision is
multiplied as it is and accumulated in float32.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from functorch_lite._rules.opaque import addition, difference


class AttentionSettings(NamedTuple):
    causal: bool
    scale: float
    precision: str


def batch_shape(*operands: Array | None) -> tuple[int, ...]:
    return jnp.broadcast_shapes(*(x.shape[:-2] for x in operands if x is not None))


def accumulator_type(x: Array) -> Any:
    return jnp.promote_types(x.dtype, jnp.float32)


def apply_mask(scores: Array, mask: Array | None) -> Array:
    if mask is None:
        return scores
    if mask.dtype == jnp.bool_:
        return jnp.where(mask, scores, -jnp.inf)
    return addition(scores, mask.astype(scores.dtype))


def causal_mask(queries: int, keys: int) -> Array:
    return jnp.arange(queries)[:, None] >= jnp.arange(keys)


def exponentiate(scores: Array) -> tuple[Array, Array, Array]:
    """exp(scores - peak), each row's peak, and each row's total: softmax is weights / total.

    A row that is wholly masked gets weights of 0, a peak of 0 and a total of 1.
    """
    peak = scores.max(-1, keepdims=True, initial=-jnp.inf)
    peak = jnp.where(peak == -jnp.inf, 0, peak)
    weights = jnp.exp(difference(scores, peak))
    total = weights.sum(-1, keepdims=True)
    return weights, peak, jnp.where(total == 0, 1, total)


def row_dots(a: Array, b: Array) -> Array:
    wide = accumulator_type(a)
    return (a.astype(wide) * b.astype(wide)).sum(-1, keepdims=True)


def _multiply(a: Array, b: Array, options: AttentionSettings) -> Array:
    wide = accumulator_type(b)
    a = a.astype(b.dtype)
    return jnp.matmul(a, b, precision=options.precision, preferred_element_type=wide)


def _scores(query: Array, key: Array, mask: Array | None, options: AttentionSettings) -> Array:
    scores = apply_mask(_multiply(query, key.mT, options) * options.scale, mask)
    return apply_mask(scores, causal_mask(*scores.shape[-2:]) if options.causal else None)


def forward(
    query: Array, key: Array, value: Array, mask: Array | None, options: AttentionSettings
) -> tuple[Array, Array, Array]:
    """The output, and each row's peak and total."""
    weights, peak, total = exponentiate(_scores(query, key, mask, options))
    out = _multiply(weights, value, options) / total
    rows = (*out.shape[:-1], 1)
    return out.astype(value.dtype), jnp.broadcast_to(peak, rows), jnp.broadcast_to(total, rows)


def backward(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    g: Array,
    out: Array,
    options: AttentionSettings,
) -> tuple[Array, Array, Array]:
    """The gradients of query, key and value for each head."""
    # Where both passes are in one program, XLA finds that the forward pass has these already.
    weights, _, total = exponentiate(_scores(query, key, mask, options))
    # A key that takes its row's whole weight has no slope, where the sum below would leave noise.
    has_slope = weights != jnp.where(total == 1, 1.0, 2.0)
    if value.dtype == weights.dtype:
        g = g / total  # it is smaller than the weights, but in half precision it could underflow
    else:
        weights = weights / total
    offset = row_dots(g, out)
    slopes = jnp.where(has_slope, _multiply(g, value.mT, options) - offset, 0)
    scores_grad = weights * slopes * options.scale
    return (
        _multiply(scores_grad, key, options).astype(query.dtype),
        _multiply(scores_grad.mT, query, options).astype(key.dtype),
        _multiply(weights.mT, g, options).astype(value.dtype),
    )
