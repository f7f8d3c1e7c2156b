"""Layers that add noise in training. Each takes `key=`, or else the random scope's next key."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax

from functorch_lite._ops._eager import if_number
from functorch_lite._rules import INEXACT, Key, Raw, Scalar, Tensor, composite, require, wrap
from functorch_lite._tensor.tensor import unwrap
from functorch_lite.dtypes._kinds import check_accepted
from functorch_lite.dtypes._types import float32
from functorch_lite.errors import ArgumentError, ShapeError


def _drops(by_default: bool) -> Callable[..., bool]:
    """Whether a call draws a mask, for a function whose `training` has this default."""

    def drops(
        input: Any = None, p: Any = 0.5, training: Any = by_default, *_: Any, **__: Any
    ) -> bool:
        return bool(training) and not (isinstance(p, int | float) and p == 0)

    return drops


_dropout = composite(places="F", draws=_drops(True), eager=if_number("p", 1))
_alpha_dropout = composite(places="F", draws=_drops(False), eager=if_number("p", 1))


def _is_active(input: Tensor, p: Any, training: bool) -> bool:
    """Whether the call drops anything, once its arguments are checked."""
    reason = "p must be a probability, but is {}."
    if isinstance(p, Tensor):
        require((p >= 0) & (p <= 1), ArgumentError, reason, p)
    elif not 0 <= p <= 1:
        raise ArgumentError(reason.format(p))
    if is_active := _drops(True)(input, p, training):
        check_accepted(input.dtype, INEXACT)
    return is_active


def _kept(input: Tensor, p: Any, key: Any, dims: int) -> Tensor:
    """Which elements stay, chosen once for each entry of the first `dims` dimensions."""
    shape = input.shape[:dims] + (1,) * (input.ndim - dims)
    return wrap(jax.random.uniform(key, shape, float32) >= unwrap(p))


@composite(name="dropout", promote="common")
def _masked(input: Tensor, p: Scalar, key: Key, dims: int, share: Scalar) -> Tensor:
    return (input / share).where(_kept(input, p, key, dims), 0)


def _drop(input: Tensor, p: Any, training: bool, key: Any, dims: int) -> Tensor:
    if not _is_active(input, p, training):
        return input
    share = 1 - p + (p == 1)  # when nothing is kept, any divisor will do
    return _masked(input, p, key, dims, share)


@_dropout
def dropout(
    input: Tensor,
    p: Raw | float = 0.5,
    training: bool = True,
    inplace: bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Zero each element with probability `p`, and scale the others by `1 / (1 - p)`.

    Args:
        input: A floating tensor of any shape.
        p: The chance that an element is dropped, as a number or a 0-d tensor.
        training: If False, the input is returned as it is, and no key is needed.
        inplace: Whether to overwrite the input, which happens only under `fl.functionalize`.
        key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.

    Examples:
        >>> sorted(set(F.dropout(fl.ones(100), 0.2, key=0).tolist()))
        [0.0, 1.25]
        >>> F.dropout(fl.ones(3), 0.2, training=False)
        tensor([1., 1., 1.])
    """
    return _drop(input, p, training, key, input.ndim)


def _channel_dims(input: Tensor, spatial: int) -> int:
    """How many leading dimensions pick a channel: 2 with a batch, 1 without."""
    if input.ndim - spatial not in (1, 2):
        raise ShapeError(
            f"needs channels and {spatial} more dimension{'s' * (spatial > 1)}, with or without "
            f"a batch, but got {input.shape}.",
            "use F.dropout to drop single elements.",
        )
    return input.ndim - spatial


@_dropout
def dropout1d(
    input: Tensor,
    p: Raw | float = 0.5,
    training: bool = True,
    inplace: bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Dropout of whole channels of `[N, C, L]` or `[C, L]`."""
    return _drop(input, p, training, key, _channel_dims(input, 1))


@_dropout
def dropout2d(
    input: Tensor,
    p: Raw | float = 0.5,
    training: bool = True,
    inplace: bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Dropout of whole channels of `[N, C, H, W]`. As in PyTorch, 3-D input is `[N, C, L]`."""
    return _drop(input, p, training, key, _batch_and_channel(input))


@_dropout
def dropout3d(
    input: Tensor,
    p: Raw | float = 0.5,
    training: bool = True,
    inplace: bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Dropout of whole channels of `[N, C, D, H, W]` or `[C, D, H, W]`."""
    return _drop(input, p, training, key, _channel_dims(input, 3))


def _batch_and_channel(input: Tensor) -> int:
    if input.ndim < 2:
        raise ShapeError(f"needs a batch and channels, but got {input.shape}.")
    return 2


_SELU_FLOOR = -1.7580993408473766  # the limit of selu at -inf


@composite(name="alpha_dropout", promote="common")
def _floored(input: Tensor, p: Scalar, key: Key, dims: int, mean: Scalar, std: Scalar) -> Tensor:
    return (input.where(_kept(input, p, key, dims), _SELU_FLOOR) - mean) / std


def _alpha_drop(input: Tensor, p: Any, training: bool, key: Any, dims: int) -> Tensor:
    if not _is_active(input, p, training):
        return input
    # For input of mean 0 and variance 1, setting a share p to `floor` gives mean p * floor and
    # variance (1 - p) * (1 + p * floor**2).
    variance = (1 - p) * (1 + p * _SELU_FLOOR**2) + (p == 1)
    return _floored(input, p, key, dims, p * _SELU_FLOOR, variance**0.5)


@_alpha_dropout
def alpha_dropout(
    input: Tensor,
    p: Raw | float = 0.5,
    training: bool = False,
    inplace: bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Dropout for SELU networks, which keeps a mean of 0 and a variance of 1."""
    return _alpha_drop(input, p, training, key, input.ndim)


@_alpha_dropout
def feature_alpha_dropout(
    input: Tensor,
    p: Raw | float = 0.5,
    training: bool = False,
    inplace: bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Alpha dropout of whole channels of `[N, C, ...]`."""
    return _alpha_drop(input, p, training, key, _batch_and_channel(input))
