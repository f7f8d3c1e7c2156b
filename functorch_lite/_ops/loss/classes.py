"""Losses over classes: negative log-likelihood and cross entropy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops._checks import require_setting
from functorch_lite._ops.linalg.products import linear
from functorch_lite._ops.loss._reduction import chosen_reduction, reduced
from functorch_lite._ops.loss.class_blocks import (
    LinearCrossEntropyOptions,
    block_width,
    blocked_cross_entropy,
)
from functorch_lite._ops.neural.embedding import embedding
from functorch_lite._ops.neural.softmax import log_softmax
from functorch_lite._rules import (
    FLOATS,
    Array,
    DType,
    Index,
    Raw,
    Scalar,
    Tensor,
    composite,
    define_op,
    require,
    scale,
    wrap,
)
from functorch_lite._rules.opaque import difference
from functorch_lite.dtypes import Category, category
from functorch_lite.errors import ArgumentError, DTypeError, OutOfRangeError, ShapeError
from functorch_lite.shapes import Shape, suggest_fix

_IGNORED_BY_DEFAULT = -100


def _at_labels(x: Array, labels: Array, axis: int) -> Array:
    return jnp.take_along_axis(x, labels, axis, mode="fill")


def _spread(g: Tensor, labels: Tensor, shape: Shape, axis: int) -> Tensor:
    """`g` at each label's class, and zero elsewhere. A comparison fuses; a scatter would not."""
    is_label = lax.broadcasted_iota(labels.dtype, shape, axis) == labels.array
    return g.where(wrap(is_label), 0)


@define_op(name="nll_loss", linear="log_probs")
def _label_nll(log_probs: Array, labels: Index, *, axis: int) -> Array:
    """`labels` and the result have size 1 along `axis`."""
    return -_at_labels(log_probs, labels, axis)


@_label_nll.defvjp
def _label_nll_vjp(g: Tensor, out: Tensor, log_probs: Tensor, labels: Tensor, *, axis: int) -> Any:
    return _spread(-g, labels, log_probs.shape, axis), None


@define_op(name="cross_entropy", hidden=2)
def _label_cross_entropy(logits: Array, labels: Index, *, axis: int) -> tuple[Array, ...]:
    """`_label_nll` of `log_softmax`, which saves two numbers for each row and not the row."""
    peak = logits.max(axis, keepdims=True, initial=-jnp.inf)
    log_total = lax.log(jnp.exp(difference(logits, peak)).sum(axis, keepdims=True))
    return log_total - difference(_at_labels(logits, labels, axis), peak), peak, log_total


@_label_cross_entropy.defvjp
def _label_cross_entropy_vjp(
    g: Any, out: Any, logits: Tensor, labels: Tensor, *, axis: int
) -> tuple[Tensor, None]:
    # The log-sum-exp is kept as peak + log_total, as their sum would lose large logits' digits.
    # Only the sum matters, so `peak` counts as a constant and `log_total` has the whole derivative.
    (g_loss, _, g_log_total), (_, peak, log_total) = g, out
    probs = (logits - peak - log_total).exp()
    return scale(g_loss + g_log_total, probs) - _spread(g_loss, labels, logits.shape, axis), None


def _class_axis(shape: Shape, weight: Tensor | None) -> int:
    if not shape.ndim:
        raise ShapeError("input must be [classes] or [batch, classes, ...], but is a scalar.")
    axis = min(1, shape.ndim - 1)
    if weight is not None and weight.shape != (shape[axis],):
        raise ShapeError(
            f"weight must have one entry for each of {shape[axis]} classes, "
            f"but has shape {weight.shape}."
        )
    return axis


def _check_labels(shape: Shape, target: Tensor, axis: int) -> None:
    expected = shape[:axis] + shape[axis + 1 :]
    if target.shape != expected and (shape.ndim, target.shape) != (1, (1,)):
        hint = suggest_fix(target.shape, expected, name="target")
        if shape.ndim > 2 and target.shape == shape[:-1]:
            hint = "the classes belong in dimension 1: use input.movedim(-1, 1)."
        raise ShapeError(
            f"input of shape {shape} needs labels of shape {expected}, not {target.shape}.",
            hint,
        )
    if category(target.dtype) != Category.INTEGER:
        reason = f"class labels must be integers, not {target.dtype}."
        raise DTypeError(reason, "convert them with target.long().")


def _by_class(weight: Tensor, input: Tensor, axis: int) -> Tensor:
    return weight.reshape(weight.shape + (1,) * (input.ndim - axis - 1))


def _label_loss(
    item_losses: Callable[[Tensor, Tensor], Tensor],
    scores: Shape,
    dtype: DType,
    target: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
) -> Tensor:
    """Check the labels, then reduce `item_losses(labels, their weights)` over those that count."""
    axis = _class_axis(scores, weight)
    _check_labels(scores, target, axis)
    classes, shape = scores[axis], scores[:axis] + scores[axis + 1 :]
    labels = target.array.astype(jnp.promote_types(target.dtype, jnp.int32))
    labels = jnp.expand_dims(labels.reshape(shape), axis)
    counts, valid = labels != ignore_index, (labels >= 0) & (labels < classes)
    template = f"label {{}} is out of range for {classes} classes."
    require(valid | ~counts, OutOfRangeError, template, labels)

    # Where a bad label cannot raise, its NaN weight spoils both the loss and the gradient.
    weights = wrap(jnp.where(counts, jnp.where(valid, 1, jnp.nan), 0).astype(dtype))
    safe = wrap(jnp.where(valid, labels, 0))
    if weight is not None:
        weights = scale(weights, embedding(safe, weight.unsqueeze(1)).squeeze(-1))
    losses = item_losses(safe, weights).where(wrap(counts), 0).reshape(shape)
    return losses.sum() / weights.sum() if reduction == "mean" else reduced(losses, reduction)


@composite(
    promote="same", accepts=FLOATS, places="F", differs="Half precision is summed in float32."
)
def nll_loss(
    input: Tensor,
    target: Raw,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = _IGNORED_BY_DEFAULT,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-probability of each label. For logits, use `cross_entropy`.

    Args:
        input: Log-probabilities [classes] or [batch, classes, ...].
        target: Integer labels, in the input's shape without its dimension of classes.
        weight: A weight for each class. The mean divides by the sum of the labels' weights.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        ignore_index: A label that adds nothing to the loss, and is not counted in the mean.
        reduction: "mean", "sum", or "none" for the loss of each label.

    Examples:
        >>> log_probs = fl.tensor([[-0.5, -1.0], [-2.0, -0.25]])
        >>> F.nll_loss(log_probs, fl.tensor([0, 1])).item()
        0.375
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    axis = _class_axis(input.shape, weight)

    def item_losses(labels: Tensor, weights: Tensor) -> Tensor:
        return _label_nll(input, labels, axis=axis) * weights

    shape, dtype = input.shape, input.dtype
    return _label_loss(item_losses, shape, dtype, target, weight, ignore_index, reduction)


def _if_in_range(given: dict[str, Any]) -> str:
    """A bad `label_smoothing` stays a constant, so that it raises under `vmap` too."""
    share = given.get("label_smoothing")
    return "label_smoothing" if isinstance(share, int | float) and 0 <= share <= 1 else ""


def _check_smoothing(share: Scalar) -> None:
    require_setting(
        (share >= 0) & (share <= 1), "label_smoothing must be in [0, 1], not {}.", share
    )


def _smooths(share: Scalar) -> bool:
    """A traced share may be anything."""
    return not isinstance(share, int | float) or share != 0


def _smoothed(losses: Tensor, uniform: Tensor, share: Scalar) -> Tensor:
    return losses * (1 - share) + scale(uniform, share)


def _probability_loss(
    input: Tensor, target: Tensor, weight: Tensor | None, reduction: str, smoothing: Scalar
) -> Tensor:
    axis = _class_axis(input.shape, weight)
    if category(target.dtype) != Category.FLOATING:
        raise DTypeError(
            f"a target with the input's shape {input.shape} holds probabilities, "
            f"so it must be floating, not {target.dtype}.",
            "convert it with target.float().",
        )
    target = target.to(jnp.promote_types(target.dtype, input.dtype))
    target = target * (1 - smoothing) + smoothing / max(input.shape[axis], 1)
    if weight is not None:
        target = target * _by_class(weight, input, axis)
    return reduced(-scale(log_softmax(input, axis), target).sum(axis), reduction)


@composite(
    promote="same",
    accepts=FLOATS,
    places="F",
    varies=_if_in_range,
    differs="A class of target probability 0 adds 0 even if its logit is -inf; PyTorch gives NaN.",
)
def cross_entropy(
    input: Tensor,
    target: Raw,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = _IGNORED_BY_DEFAULT,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: Scalar | float = 0.0,
) -> Tensor:
    """The cross entropy of logits against labels or probabilities.

    With labels it is `nll_loss` of `log_softmax`. A label out of range raises wherever values are
    known, and gives NaN under `jit`.

    Args:
        input: Logits [classes] or [batch, classes, ...]. The classes are in dimension 1, not last.
        target: Integer labels, in the input's shape without its dimension of classes; or
            probabilities, in the input's shape.
        weight: A weight for each class. The mean divides by the sum of the labels' weights.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        ignore_index: A label that adds nothing to the loss, and is not counted in the mean.
        reduction: "mean", "sum", or "none" for the loss of each label.
        label_smoothing: The share of a uniform distribution to mix into the target, in [0, 1].

    Examples:
        >>> logits, labels = fl.zeros(2, 4), fl.tensor([3, -100])
        >>> round(F.cross_entropy(logits, labels).item(), 4)  # log(4), from the first row alone
        1.3863
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    axis = _class_axis(input.shape, weight)
    _check_smoothing(label_smoothing)
    if target.shape == input.shape:
        if ignore_index >= 0:
            raise ArgumentError("ignore_index needs labels, but the target holds probabilities.")
        return _probability_loss(input, target, weight, reduction, label_smoothing)

    def item_losses(labels: Tensor, weights: Tensor) -> Tensor:
        losses = _label_cross_entropy(input, labels, axis=axis) * weights
        if not _smooths(label_smoothing):
            return losses
        log_probs = log_softmax(input, axis)
        if weight is not None:
            log_probs = log_probs * _by_class(weight, input, axis)
        return _smoothed(losses, -log_probs.mean(axis, keepdim=True), label_smoothing)

    shape, dtype = input.shape, input.dtype
    return _label_loss(item_losses, shape, dtype, target, weight, ignore_index, reduction)


def _logits_shape(input: Tensor, weight: Tensor, bias: Tensor | None) -> Shape:
    if (
        input.ndim not in (1, 2)
        or weight.ndim < 2
        or input.ndim < 2 < weight.ndim
        or input.shape[-1] != weight.shape[-1]
    ):
        hint = None
        if input.ndim > 2 == weight.ndim:
            hint = "for sequences, pass input.flatten(0, -2) and target.flatten()."
        elif weight.ndim == 2 and input.shape[-1:] == weight.shape[:1]:
            hint = "the weight fits when transposed: use linear_weight.T."
        raise ShapeError(
            "takes [features] or [batch, features] with a weight [classes, features], or "
            "[batch, features] with a weight [classes, ..., features], "
            f"not {input.shape} with {weight.shape}.",
            hint,
        )
    if bias is not None and bias.shape != weight.shape[:-1]:
        raise ShapeError(f"linear_bias must have shape {weight.shape[:-1]}, not {bias.shape}.")
    return input.shape[:-1] + weight.shape[:-1]


@composite(
    promote="same",
    accepts=FLOATS,
    widen=False,
    places="F",
    varies=_if_in_range,
    differs="It works in blocks even without `options`, and those keep half precision in float32.",
)
def linear_cross_entropy(
    input: Tensor,
    linear_weight: Tensor,
    target: Raw,
    *,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: Scalar | float = 0.0,
    options: LinearCrossEntropyOptions | None = None,
) -> Tensor:
    """`cross_entropy` of a linear layer, without the memory for all of its logits.

    With labels, it holds the logits of 1,024 classes at a time, and each derivative computes them
    again. A target of probabilities is as large as the logits, so then they are built whole.

    Args:
        input: Features [batch, features], or [features].
        linear_weight: The layer's weight [classes, features]. A weight [classes, ..., features]
            gives logits [batch, classes, ...].
        target: Integer labels [batch, ...], or probabilities in the shape of the logits.
        linear_bias: The layer's bias [classes, ...].
        weight: A weight for each class. The mean divides by the sum of the labels' weights.
        reduction: "mean", "sum", or "none" for the loss of each label.
        ignore_index: A label that adds nothing to the loss, and is not counted in the mean. By
            default it is -100.
        label_smoothing: The share of a uniform distribution to mix into the target, in [0, 1].
        options: An `nn.LinearCrossEntropyOptions`, which can ask for smaller blocks.

    Examples:
        >>> hidden, table = fl.ones(2, 8), fl.zeros(5000, 8)
        >>> F.linear_cross_entropy(hidden, table, fl.tensor([7, 4999]))  # log(5000)
        tensor(8.5172)
    """
    shape, classes = _logits_shape(input, linear_weight, linear_bias), linear_weight.shape[0]
    if ignore_index is not None and target.shape == shape:
        raise ArgumentError("ignore_index needs labels, but the target holds probabilities.")
    ignored = _IGNORED_BY_DEFAULT if ignore_index is None else ignore_index
    width = block_width(options, input, classes)
    if target.shape == shape or not isinstance(classes, int) or classes <= width:
        logits = linear(input, linear_weight.flatten(0, -2)).reshape(shape)
        logits = logits if linear_bias is None else logits + linear_bias
        return cross_entropy(
            logits, target, weight, None, ignored, None, reduction, label_smoothing
        )

    reduction = chosen_reduction(None, None, reduction)
    _check_smoothing(label_smoothing)
    dtype = jnp.promote_types(input.dtype, jnp.float32)
    bias, weight = (None if x is None else x.to(dtype) for x in (linear_bias, weight))

    def item_losses(labels: Tensor, weights: Tensor) -> Tensor:
        shares = None
        if _smooths(label_smoothing):
            shares = (wrap(jnp.ones(classes, dtype)) if weight is None else weight) / classes
        operands = input.to(dtype), linear_weight, bias, shares, labels
        losses, uniform = blocked_cross_entropy(*operands, width)
        losses = losses * weights
        return losses if shares is None else _smoothed(losses, uniform, label_smoothing)

    loss = _label_loss(item_losses, shape, dtype, target, weight, ignored, reduction)
    return loss.to(input.dtype)
