"""The cross entropy of a linear layer, a block of classes at a time, in both passes.

Blocks of rows would add up a gradient as large as the weight at each step, and would cut across a
batch that is sharded. A block of classes writes its own part of that gradient once.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.linalg.half_products import wide_product
from functorch_lite._ops.linalg.products import linear
from functorch_lite._rules import Array, DType, Index, Tensor, define_op, scale, wrap
from functorch_lite._rules.opaque import difference
from functorch_lite._rules.promotion import HALVES
from functorch_lite.errors import ArgumentError

# Enough for efficient products, and about as many logits for each row as it has features.
BLOCK_CLASSES = 1024


class LinearCrossEntropyOptions(NamedTuple):
    """PyTorch's settings for `F.linear_cross_entropy`, which here saves memory without them.

    Args:
        batch_chunk_size: Hold no more logits at a time than this many rows have.
        acc_dtype: The least precision of the sums. They are never narrower than float32.
        allow_retain_graph, chunking_method, acc_policy: These have no effect.

    Examples:
        >>> options = nn.LinearCrossEntropyOptions(batch_chunk_size=2)
        >>> x, weight, labels = fl.ones(8, 3), fl.ones(4, 3), fl.arange(8) % 4
        >>> F.linear_cross_entropy(x, weight, labels, options=options)
        tensor(1.3863)
    """

    allow_retain_graph: bool = False
    batch_chunk_size: int | None = None
    chunking_method: str | None = "auto"
    acc_policy: str = "auto"
    acc_dtype: DType | None = None


def block_width(options: Any, input: Tensor, classes: int) -> int:
    """How many classes to take at a time."""
    if options is None:
        return BLOCK_CLASSES
    if not isinstance(options, tuple) or len(options) != len(LinearCrossEntropyOptions._fields):
        raise ArgumentError(
            f"options must be an nn.LinearCrossEntropyOptions, not {options!r}.", "leave it out."
        )
    _, chunk, _, _, sums = LinearCrossEntropyOptions(*options)  # a step passes plain tuples
    if sums is not None and jnp.dtype(sums).itemsize > max(4, input.dtype.itemsize):
        reason = f"cannot sum {input.dtype} in {jnp.dtype(sums)}."
        raise ArgumentError(reason, "convert the operands with .double(), or leave acc_dtype out.")
    if chunk is not None and (type(chunk) is not int or chunk < 1):
        raise ArgumentError(f"batch_chunk_size must be a positive int or None, not {chunk!r}.")
    rows = input.shape[:-1].numel()
    if chunk is None or not isinstance(rows * classes, int) or chunk >= rows:
        return BLOCK_CLASSES
    return min(BLOCK_CLASSES, max(1, chunk * classes // rows))


class _Block(NamedTuple):
    start: Any
    size: int

    def of(self, x: Array) -> Array:
        """Its part of an array that has the classes along axis 0."""
        return lax.dynamic_slice_in_dim(x, self.start, self.size, allow_negative_indices=False)

    def put(self, x: Array, part: Array) -> Array:
        return lax.dynamic_update_slice_in_dim(
            x, part.astype(x.dtype), self.start, 0, allow_negative_indices=False
        )

    def is_label(self, labels: Array) -> Array:
        return labels - self.start == jnp.arange(self.size, dtype=labels.dtype)

    def logits(self, input: Array, weight: Array, bias: Array | None) -> Tensor:
        x, rows, dtype = wrap(input), wrap(self.of(weight)), weight.dtype
        product = wide_product(x, rows.mT, dtype) if dtype in HALVES else linear(x, rows)
        return product if bias is None else product + wrap(self.of(bias))


def _fold(step: Callable[[Any, _Block], Any], carry: Any, classes: int, width: int) -> Any:
    """Pass `carry` through `step` for each block. The last may be narrower."""
    count, rest = divmod(classes, width)
    starts = jnp.arange(count, dtype=jnp.int32) * width
    carry, _ = lax.scan(lambda c, start: (step(c, _Block(start, width)), None), carry, starts)
    return step(carry, _Block(classes - rest, rest)) if rest else carry


def _finite(peak: Array) -> Array:
    """What to subtract from logits. All so far may be -inf, in a row whose later ones are not."""
    return jnp.where(peak == -jnp.inf, 0, peak)


@define_op(name="linear_cross_entropy", hidden=2)
def _blocked_cross_entropy(
    input: Array,
    weight: Array,
    bias: Array | None,
    shares: Array | None,
    labels: Index,
    *,
    width: int,
) -> tuple[Array, ...]:
    """Each row's cross entropy with its label, and with `shares`, which has one for each class.

    `input` is [rows, features], and `labels` and the results are [rows, 1]. Only `weight` may be in
    half precision. The hidden outputs are those of `cross_entropy`.
    """

    def step(carry: Any, block: _Block) -> Any:
        old_peak, total, picked, gaps, mass = carry
        logits = block.logits(input, weight, bias).array
        peak = jnp.maximum(old_peak, logits.max(1, keepdims=True))
        shifted = difference(logits, _finite(peak))
        total = total * jnp.exp(old_peak - _finite(peak)) + jnp.exp(shifted).sum(1, keepdims=True)
        place = labels - block.start
        found = jnp.take_along_axis(logits, place, 1, mode="clip")
        picked = jnp.where((place >= 0) & (place < block.size), found, picked)
        if shares is not None:  # `gaps` adds up share * (peak - logit), and `mass` the shares
            gaps += mass * (_finite(peak) - _finite(old_peak))
            gaps -= (shifted * block.of(shares)).sum(1, keepdims=True)
            mass += block.of(shares).sum()
        return peak, total, picked, gaps, mass

    zeros = jnp.zeros_like(input.sum(1, keepdims=True) + labels, input.dtype)  # sharded as the rows
    start = zeros - jnp.inf, zeros, zeros, zeros, zeros
    peak, total, picked, gaps, mass = _fold(step, start, len(weight), width)
    log_total = lax.log(total)
    return log_total - difference(picked, peak), gaps + mass * log_total, peak, log_total


@_blocked_cross_entropy.defvjp
def _blocked_cross_entropy_vjp(
    g: Any,
    out: Any,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    shares: Tensor | None,
    labels: Tensor,
    *,
    width: int,
) -> tuple[Tensor | None, ...]:
    # As in `cross_entropy`, `peak` counts as a constant and `log_total` has the whole derivative.
    (g_label, g_shares, _, g_log_total), (_, _, peak, log_total) = g, out
    g_total = g_label + g_log_total
    if shares is not None:
        g_total = g_total + g_shares * shares.sum()
    # Rounded to float16, the gradient of most logits would be zero.
    dtype = input.dtype if weight.dtype == jnp.float16 else weight.dtype

    def gradients(block: _Block) -> list[Tensor | None]:
        logits = block.logits(input.array, weight.array, None if bias is None else bias.array)
        log_probs, shares_grad = logits - peak - log_total, None
        grad = scale(g_total, log_probs.exp()) - g_label.where(
            wrap(block.is_label(labels.array)), 0
        )
        if shares is not None:
            grad = grad - g_shares * wrap(block.of(shares.array))
            shares_grad = -scale(g_shares, log_probs).sum(0)
        rows = wrap(block.of(weight.array)).to(input.dtype)
        products = wide_product(grad, rows, dtype), wide_product(grad.mT, input, dtype)
        return [*products, grad.sum(0), shares_grad]

    def step(totals: Any, block: _Block) -> Any:
        # Without the checkpoint, a derivative of this rule would keep every block's logits.
        again = jax.checkpoint(
            lambda start: gradients(_Block(start, block.size)), prevent_cse=False
        )
        input_grad, *parts = again(block.start)
        return totals[0] + input_grad, *(
            None if x is None else wrap(block.put(x.array, part.array))
            for x, part in zip(totals[1:], parts)
        )

    def stored_as(dtype: DType) -> tuple[Tensor | None, ...]:
        zeros = jax.tree.map(jnp.zeros_like, (input, weight.to(dtype), bias, shares))
        input_grad, weight_grad, *others = _fold(step, zeros, len(weight), width)
        return input_grad, weight_grad.to(weight.dtype), *others, None

    if weight.dtype != jnp.bfloat16:
        return stored_as(weight.dtype)
    # To write a part of a bfloat16 array, XLA's CPU backend converts all of it there and back.
    return lax.platform_dependent(
        cpu=lambda: stored_as(input.dtype), default=lambda: stored_as(weight.dtype)
    )


@_blocked_cross_entropy.defbatch
def _blocked_cross_entropy_batch(mapped: tuple[bool, ...], *inputs: Any, width: int) -> Any:
    # Examples that share the layer are only more rows.
    (input, *layer, labels), (has_inputs, *has_layers, _) = inputs, mapped
    if any(has_layers):
        return NotImplemented
    shape = (input if has_inputs else labels).shape[:2]
    input, labels = (x.expand(*shape, x.shape[-1]).flatten(0, 1) for x in (input, labels))
    results = _blocked_cross_entropy.with_hidden(input, *layer, labels, width=width)
    return tuple(y.reshape(*shape, 1) for y in results)


def blocked_cross_entropy(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    shares: Tensor | None,
    labels: Tensor,
    width: int,
) -> tuple[Tensor, Tensor]:
    """The two losses, shaped like `labels`, for a weight [classes, ..., features]."""
    rows, (_, *places, features) = input.shape[:-1].numel(), weight.shape
    input = input.reshape(rows, features)

    def losses(weight: Tensor, bias: Tensor | None, labels: Tensor) -> Any:
        return _blocked_cross_entropy(input, weight, bias, shares, labels, width=width)

    for _ in places:
        losses = jax.vmap(losses, -1, -1)
    by_class = weight.movedim(-1, 1)
    by_label, by_shares = losses(by_class, bias, labels.reshape(rows, 1, *places))
    return by_label.reshape(labels.shape), by_shares.reshape(labels.shape)
