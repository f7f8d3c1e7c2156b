"""Attention for a CPU: a few heads at a time, in blocks of scores that stay in cache.

The whole matrix of scores is never built, so temporary memory is linear in the length. The backward
pass recomputes each block. A causal mask lets both passes skip most of the blocks that it hides.
The operands are as in `plain`, but in full precision and with the query already scaled.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from functorch_lite._kernels.attention.plain import (
    apply_mask,
    batch_shape,
    exponentiate,
    row_dots,
)
from functorch_lite._rules.opaque import difference

# `python -m benchmarks.sweep --dtype float64` measures the choices below.
_TILE = 2**18  # the number of scores to work on at a time
_MIN_BLOCK = 192  # thinner matrix products lose speed
# Each stage of a causal pass skips more than the one before, but is compiled separately.
_MAX_STAGES = 4
_MAX_ROUNDING = 2**-11  # of a score, for a peak that was found in another layout to serve


def is_faster(heads: int, queries: int, keys: int, causal: bool) -> bool:
    """Whether blocks beat the plain formulation, which is quick while its scores fit in cache."""
    scores, shortest = heads * queries * keys, min(queries, keys)
    if causal and shortest >= 640:  # long enough for many blocks to be skipped
        return scores >= 2**20
    return shortest >= 64 and scores >= (2**22 if shortest >= 512 else 2**23)


class _Stage(NamedTuple):
    """A run of blocks of `size` rows each, the first of which begins at `start`."""

    start: int
    size: int
    blocks: int

    @property
    def stop(self) -> int:
        return self.start + self.size * self.blocks

    def starts(self) -> Array:
        return jnp.arange(self.start, self.stop, self.size, dtype=jnp.int32)


def _plan(rows: int, columns: int, causal: bool) -> list[_Stage]:
    """Split `rows` into stages, whose number does not grow with the length."""
    target = _MIN_BLOCK if causal else max(_MIN_BLOCK, _TILE // columns)
    size = math.ceil(rows / max(1, round(rows / target)))
    size = min(rows, 16 * math.ceil(size / 16))  # whole vector registers
    blocks, rest = divmod(rows, size)
    per_stage = math.ceil(blocks / _MAX_STAGES) if causal else blocks
    stages = [
        _Stage(first * size, size, min(per_stage, blocks - first))
        for first in range(0, blocks, per_stage)
    ]
    return [*stages, _Stage(blocks * size, rest, 1)] if rest else stages


def _map_heads(
    function: Callable[..., Sequence[Array]],
    operands: Sequence[Array | None],
    shapes: Sequence[tuple[int, ...]],
    tile: int,
    latest: Array,
) -> list[Array]:
    """Apply `function` to groups of heads, each operand as [heads, rows, columns].

    `shapes` are those of one head's results, `tile` is the number of scores in a block of one head,
    and `latest` is the operand that the program computes last. An operand that is shared between
    heads is read through an index, and so is never repeated in memory.
    """
    batch = batch_shape(*operands)
    heads = math.prod(batch)
    steps = math.ceil(heads / max(1, _TILE // tile))
    group = math.ceil(heads / steps)

    def reader(x: Array | None) -> Callable[[Array], Array | None]:
        if x is None:
            return lambda chosen: None
        flat = x.reshape(-1, *x.shape[-2:])
        if len(flat) == 1:
            return lambda chosen: flat
        if len(flat) == heads:
            return lambda chosen: flat.take(chosen, axis=0, mode="clip")
        owners = jnp.broadcast_to(jnp.arange(len(flat)).reshape(x.shape[:-2]), batch).ravel()
        return lambda chosen: flat.take(owners.take(chosen, mode="clip"), axis=0, mode="clip")

    readers = [reader(x) for x in operands]

    def step(number: Array, results: list[Array]) -> list[Array]:
        first = jnp.minimum(number * group, heads - group)  # the last group may overlap another
        parts = function(*(read(first + jnp.arange(group)) for read in readers))
        return [
            lax.dynamic_update_slice_in_dim(result, part, first, 0, allow_negative_indices=False)
            for result, part in zip(results, parts)
        ]

    # Every element gets overwritten. Zeros would depend on nothing, so XLA would set them aside for
    # all the layers as the program starts; an element of `latest` delays that until it is needed.
    blanks = [jnp.broadcast_to(latest[(0,) * latest.ndim], (heads, *shape)) for shape in shapes]
    results = lax.fori_loop(0, steps, step, blanks)
    return [y.reshape(*batch, *y.shape[1:]) for y in results]


def _dots(a: Array, b: Array) -> Array:
    """`a @ b.mT`, which XLA would compute from a transposed copy."""
    return jnp.einsum("hif,hjf->hij", a, b)


def _window(x: Array, axis: int, start: Array | int, size: int) -> Array:
    return lax.dynamic_slice_in_dim(x, start, size, axis, allow_negative_indices=False)


def _mask_window(
    mask: Array | None, queries: tuple[Array | int, int], keys: tuple[Array | int, int]
) -> Array | None:
    """The part of the mask for the given (start, size) of queries and of keys."""
    if mask is None:
        return None
    for axis, (start, size) in ((1, queries), (2, keys)):
        if mask.shape[axis] > 1:
            mask = _window(mask, axis, start, size)
    return mask


def _join(blocks: Array) -> Array:
    """[blocks, heads, rows, columns] as [heads, blocks * rows, columns]."""
    return blocks.swapaxes(0, 1).reshape(blocks.shape[1], -1, blocks.shape[3])


def _scores_of_queries(
    query: Array, key: Array, mask: Array | None, start: Array, size: int, causal: bool
) -> Array:
    """The scores of `size` queries, from `start` on."""
    keys = key.shape[1]
    scores = _dots(_window(query, 1, start, size), key)
    scores = apply_mask(scores, _mask_window(mask, (start, size), (0, keys)))
    return apply_mask(
        scores, start + jnp.arange(size)[:, None] >= jnp.arange(keys) if causal else None
    )


def _forward_heads(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    *,
    stages: list[_Stage],
    causal: bool,
) -> list[Array]:
    def block(stage: _Stage, start: Array) -> tuple[Array, Array, Array]:
        seen = min(stage.stop, key.shape[1]) if causal else key.shape[1]
        scores = _scores_of_queries(query, key[:, :seen], mask, start, stage.size, causal)
        weights, peak, total = exponentiate(scores)
        return weights @ value[:, :seen] / total, peak, total

    parts = [lax.map(partial(block, stage), stage.starts()) for stage in stages]
    return [jnp.concatenate([_join(y) for y in output], 1) for output in zip(*parts)]


def forward(
    query: Array, key: Array, value: Array, mask: Array | None, *, causal: bool
) -> list[Array]:
    """The output, and each row's peak and total as from `exponentiate`, by blocks of queries."""
    stages = _plan(query.shape[-2], key.shape[-2], causal)
    query = jnp.broadcast_to(query, (*batch_shape(query, key, value, mask), *query.shape[-2:]))
    heads = partial(_forward_heads, stages=stages, causal=causal)
    shapes = [(query.shape[-2], columns) for columns in (value.shape[-1], 1, 1)]
    tile = stages[0].size * key.shape[-2]
    return _map_heads(heads, (query, key, value, mask), shapes, tile, latest=query)


def _backward_by_keys(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    peak: Array,
    g: Array,
    offset: Array,
    *,
    stages: list[_Stage],
    causal: bool,
) -> list[Array]:
    # XLA's fast matrix product contracts the last axis of its left operand. So the scores are laid
    # out [keys, queries], and the queries' gradient is built transposed, to transpose no block.
    def block(first: int, size: int, query_grad: Array, start: Array) -> tuple[Array, list[Array]]:
        queries, gs = query[:, first:], g[:, first:]
        keys, values = _window(key, 1, start, size), _window(value, 1, start, size)
        count = queries.shape[1]
        visible = _mask_window(mask, (first, count), (start, size))
        scores = apply_mask(_dots(keys, queries), None if visible is None else visible.mT)
        if causal:
            scores = apply_mask(
                scores, start + jnp.arange(size)[:, None] <= first + jnp.arange(count)
            )
        weights = jnp.exp(difference(scores, peak[:, first:].mT))
        scores_grad = weights * (_dots(values, gs) - offset[:, first:].mT)
        query_grad += lax.optimization_barrier(keys.mT) @ scores_grad
        return query_grad, [scores_grad @ queries, weights @ gs]

    query_grad = jnp.zeros_like(query, shape=(len(g), query.shape[2], query.shape[1]))
    parts = []
    for stage in stages:
        first = stage.start if causal else 0
        step = partial(block, first, stage.size)
        share, grads = lax.scan(step, jnp.zeros_like(query_grad[:, :, first:]), stage.starts())
        query_grad += jnp.pad(share, ((0, 0), (0, 0), (first, 0)))
        parts.append(grads)
    return [query_grad.mT, *(jnp.concatenate([_join(y) for y in grad], 1) for grad in zip(*parts))]


def _backward_by_queries(
    query: Array, key: Array, value: Array, mask: Array | None, g: Array, *, causal: bool
) -> list[Array]:
    """A slower pass, which finds each row's peak anew and so suits scores of any size."""
    heads, queries = g.shape[:2]
    size = _plan(queries, key.shape[1], causal)[0].size

    def block(number: Array, grads: list[Array]) -> list[Array]:
        start = jnp.minimum(number * size, queries - size)  # the last block may overlap another
        weights, _, total = exponentiate(_scores_of_queries(query, key, mask, start, size, causal))
        probs, gs = weights / total, _window(g, 1, start, size)
        probs_grad = _dots(gs, value)
        scores_grad = probs * difference(probs_grad, row_dots(probs, probs_grad))
        is_new = (start + jnp.arange(size) >= number * size)[:, None]
        return [
            lax.dynamic_update_slice_in_dim(grads[0], scores_grad @ key, start, 1),
            grads[1] + scores_grad.mT @ jnp.where(is_new, _window(query, 1, start, size), 0),
            grads[2] + probs.mT @ jnp.where(is_new, gs, 0),
        ]

    zeros = [jnp.zeros_like(x, shape=(heads, *x.shape[1:])) for x in (query, key, value)]
    return lax.fori_loop(0, math.ceil(queries / size), block, zeros)


def _backward_heads(*operands: Any, stages: list[_Stage], causal: bool) -> list[Array]:
    # The two passes lay their products out differently, so a score may differ in its last digit.
    # Where that digit is worth much, exp(score - peak) could be anything from 0 to inf.
    *inputs, total = operands
    query, key, value, mask, peak, g, _ = inputs
    seen = stages[-1].stop
    return lax.cond(
        jnp.abs(peak).max() * jnp.finfo(peak.dtype).eps > _MAX_ROUNDING,
        lambda: _backward_by_queries(
            query, key[:, :seen], value[:, :seen], mask, g * total, causal=causal
        ),
        lambda: _backward_by_keys(*inputs, stages=stages, causal=causal),
    )


def backward(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None,
    g: Array,
    out: Array,
    peak: Array,
    total: Array,
    *,
    causal: bool,
) -> list[Array]:
    """The gradients of query, key and value for each head, by blocks of keys.

    With weights = exp(scores - peak), and g divided by `total` in place of every weight, the
    scores' gradient is weights * (g @ value.mT - offset), where `offset` is g's product with `out`.
    """
    g = g / total
    offset = row_dots(g, out)
    queries, keys = query.shape[-2], key.shape[-2]
    seen = min(queries, keys) if causal else keys
    stages = _plan(seen, queries, causal)
    batch = batch_shape(query, key, value, mask, peak, g, offset)
    g = jnp.broadcast_to(g, (*batch, *g.shape[-2:]))
    operands = (query, key, value, mask, peak, g, offset, total)
    heads = partial(_backward_heads, stages=stages, causal=causal)
    shapes = query.shape[-2:], (seen, key.shape[-1]), (seen, value.shape[-1])
    query_grad, *others = _map_heads(heads, operands, shapes, stages[0].size * queries, latest=g)
    unseen = [*[(0, 0)] * len(batch), (0, keys - seen), (0, 0)]
    return [query_grad, *(jnp.pad(grad, unseen) for grad in others)]
