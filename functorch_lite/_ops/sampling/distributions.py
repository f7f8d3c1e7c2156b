"""Draws from distributions whose parameters are tensors, and activations that draw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.creating.factories import dtype_or
from functorch_lite._ops.sampling import _draws
from functorch_lite._ops.sampling.random import at_least_single, randn
from functorch_lite._rules import (
    FLOATS,
    DType,
    Key,
    Operand,
    Scalar,
    Tensor,
    composite,
    require,
    wrap,
)
from functorch_lite._rules.promotion import convert
from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes import result_type
from functorch_lite.errors import ArgumentError, DomainError, ShapeError
from functorch_lite.shapes import infer_broadcast, infer_expand
from functorch_lite.shapes._dims import as_int, normalize_dim


@composite(places="fl", factory=True, draws=True)
def normal(
    mean: Scalar = 0.0,
    std: Scalar = 1.0,
    size: Sequence[int] | None = None,
    *,
    key: Key = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Normal values. `mean` and `std` are tensors that broadcast, or numbers with a `size`.

    As in PyTorch, no gradient flows back to them; `mean + std * fl.randn_like(mean)` has one.
    """
    given = result_type(mean, std)
    dtype = dtype_or(dtype, given if t.is_inexact(given) else t.float32)
    centre, spread = convert(mean).detach(), convert(std).detach()
    require(spread >= 0, DomainError, "std must not be negative, but is {}.", spread)
    shape = infer_broadcast(centre.shape, spread.shape)
    shape = shape if size is None else infer_expand(shape, size)
    noise = randn(shape, key=key, dtype=at_least_single(dtype) if t.is_inexact(dtype) else dtype)
    return (centre + spread * noise).to(dtype)


@composite(draws=True)
def bernoulli(input: Tensor, p: Operand | None = None, *, key: Key = None) -> Tensor:
    """Ones with the probabilities in `input`, and otherwise zeros. `p` replaces those."""
    chance = (input if p is None else p.expand(input.shape)).detach().array
    reason = "probabilities must lie in [0, 1], but one is {}."
    require((chance >= 0) & (chance <= 1), DomainError, reason, chance)
    precision = t.float64 if input.dtype == t.float64 else t.float32
    return wrap(_draws.happens(key, chance, precision).astype(input.dtype))


_LARGE_RATE = 1e4  # above this, JAX's rejection test cancels in single precision


@composite(places="fl", promote="common", accepts=FLOATS, draws=True)
def poisson(input: Tensor, *, key: Key = None) -> Tensor:
    """Counts from Poisson distributions with the rates in `input`, in its dtype."""
    rate = input.detach().array
    require(rate >= 0, DomainError, "rates must not be negative, but one is {}.", rate)
    small_key, large_key = jax.random.split(key)
    is_small = (rate >= 0) & (rate < _LARGE_RATE)
    small = jax.random.poisson(small_key, jnp.where(is_small, rate, 0))
    # A normal draw, corrected for skewness. Its probabilities are off by less than 1 / rate.
    z = jax.random.normal(large_key, rate.shape, rate.dtype)
    large = jnp.round(rate + (jnp.sqrt(rate) * z + (z * z - 1) / 6))
    return wrap(jnp.where(is_small, small, large))


@composite(
    promote="common",
    accepts=FLOATS,
    draws=True,
    differs="raises rather than draw an entry of weight zero",
)
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, key: Key = None
) -> Tensor:
    """Indices drawn from each row of `input`, with chances in proportion to its entries.

    Args:
        input: A vector of weights, or a matrix with a row for each distribution. They need not add
            up to 1. For logits, pass `logits.softmax(-1)`.
        num_samples: How many indices to draw from each row.
        replacement: Whether an index may be drawn more than once.
        key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.

    Examples:
        >>> weights = fl.tensor([[0.0, 5.0, 0.0], [0.0, 0.0, 0.1]])
        >>> fl.multinomial(weights, 2, replacement=True, key=0).tolist()
        [[1, 1], [2, 2]]
    """
    if input.ndim not in (1, 2) or not input.shape[-1]:
        raise ShapeError(f"needs a non-empty vector or matrix of weights, not {input.shape}.")
    hint = "pass replacement=True, or draw fewer."
    if as_int(num_samples, "num_samples") < 1:
        raise ArgumentError(f"num_samples must be positive, but is {num_samples}.")
    if not replacement and num_samples > input.shape[-1]:
        raise ArgumentError(f"cannot draw {num_samples} distinct entries from {input.shape}.", hint)
    weights = input.detach().array
    reason = "weights must be finite and not negative, but one is {}."
    require(jnp.isfinite(weights) & (weights >= 0), DomainError, reason, weights)
    positive = (weights > 0).sum(-1)
    require(positive > 0, DomainError, "a row has no positive weight.")
    if replacement:
        return wrap(_draws.categorical(key, weights, num_samples).astype(t.stored(t.int64)))
    reason = f"cannot draw {num_samples} distinct entries from a row with {{}} positive weights."
    require(positive >= num_samples, DomainError, reason, positive, hint=hint)
    scores = jnp.log(weights) + _draws.gumbel(key, weights.shape, weights.dtype)
    return wrap(lax.top_k(scores, num_samples)[1].astype(t.stored(t.int64)))


_UNUSED_EPS = 1e-10


@composite(places="F", promote="common", accepts=FLOATS, draws=True)
def gumbel_softmax(
    logits: Tensor,
    tau: Scalar = 1.0,
    hard: bool = False,
    eps: float = _UNUSED_EPS,
    dim: int = -1,
    *,
    key: Key = None,
) -> Tensor:
    """A relaxed one-hot draw. With `hard` it is exactly one-hot, and keeps the relaxed gradient."""
    if eps != _UNUSED_EPS:
        raise ArgumentError("eps has no effect, here or in PyTorch.", "leave it out.")
    axis = normalize_dim(dim, logits.ndim)
    scores = (logits + wrap(jax.random.gumbel(key, logits.shape, logits.dtype))) / tau
    soft = scores.softmax(axis)
    if not hard or not logits.ndim:
        return soft
    winner = scores.detach().array.argmax(axis)
    one_hot = jax.nn.one_hot(winner, logits.shape[axis], dtype=soft.dtype, axis=axis)
    return wrap(one_hot) + (soft - soft.detach())


def _in_training(
    input: Any = None, lower: Any = 0, upper: Any = 0, training: Any = False, *_: Any, **__: Any
) -> bool:
    return bool(training)


@composite(places="F fl", promote="common", accepts=FLOATS, draws=_in_training)
def rrelu(
    input: Tensor,
    lower: Scalar = 1 / 8,
    upper: Scalar = 1 / 3,
    training: bool = False,
    inplace: bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """A leaky ReLU whose slopes are uniform in [lower, upper] in training, and else the mean."""
    require(lower <= upper, ArgumentError, "lower {} is greater than upper {}.", lower, upper)
    share = wrap(jax.random.uniform(key, input.shape, input.dtype)) if training else 0.5
    return input.where(input > 0, input * (lower + (upper - lower) * share))
