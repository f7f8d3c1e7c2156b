"""Losses that ask for a margin between scores or distances."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops._checks import nan_unless, require_setting
from functorch_lite._ops._scalars import if_positive
from functorch_lite._ops.loss._reduction import chosen_reduction, reduced
from functorch_lite._ops.reducing._axes import picked, positions
from functorch_lite._rules import (
    FLOATS,
    NO_JAX_RULE,
    Array,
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
from functorch_lite._rules.promotion import convert
from functorch_lite.dtypes._types import int64
from functorch_lite.errors import ArgumentError, OutOfRangeError, ShapeError
from functorch_lite.shapes import infer_broadcast

_NORM_FLOOR = 1e-6  # its square is added to each squared norm in a cosine
_NO_WRAP = "Integers are converted first, so they do not wrap around."


def _check_alike(**tensors: Tensor) -> None:
    if len({x.ndim for x in tensors.values()}) > 1:
        shapes = ", ".join(f"{name} {x.shape}" for name, x in tensors.items())
        raise ShapeError(f"the tensors must have the same number of dimensions, but are {shapes}.")
    infer_broadcast(*(x.shape for x in tensors.values()))


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def hinge_embedding_loss(
    input: Tensor,
    target: Raw,
    margin: Scalar = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`input` where the target is 1, and `max(0, margin - input)` where it is -1."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    shortfall = (margin - input).clamp(min=0)
    return reduced(input.where(target != -1, 0) + shortfall.where(target != 1, 0), reduction)


@composite(promote="float", accepts=FLOATS, places="F")
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Raw,
    margin: Scalar = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`1 - cos` for rows whose target is 1, and `max(0, cos - margin)` where it is -1."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    if target.ndim > 1 or not input1.ndim == input2.ndim == target.ndim + 1:
        raise ShapeError(
            "takes two [batch, features] inputs with a [batch] target, or two vectors with a 0-d "
            f"target, not {input1.shape} and {input2.shape} with {target.shape}."
        )
    first, second = (x / x.norm(2, -1, keepdim=True).hypot(_NORM_FLOOR) for x in (input1, input2))
    cosine = (first * second).sum(-1)
    excess = (cosine - margin).clamp(min=0)
    return reduced((1 - cosine).where(target == 1, 0) + excess.where(target == -1, 0), reduction)


@composite(promote="float", accepts=FLOATS, places="F", differs=_NO_WRAP)
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: Scalar = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`max(0, margin - target * (input1 - input2))`, for targets of 1 or -1."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    _check_alike(input1=input1, input2=input2, target=target)
    return reduced((margin - target * (input1 - input2)).clamp(min=0), reduction)


def _score_rows(input: Tensor) -> Tensor:
    if input.ndim > 2 or input.shape[-1:] == (0,):
        raise ShapeError(
            f"input must be [classes] or [batch, classes] with some classes, not {input.shape}."
        )
    return input if input.ndim == 2 else input.reshape(1, input.numel())


def _require_labels(labels: Tensor, lowest: int, classes: int) -> Tensor:
    """Whether each row's labels are all in range."""
    ok = (labels >= lowest) & (labels < classes)
    require(ok, OutOfRangeError, f"label {{}} is out of range for {classes} classes.", labels)
    return ok.all(1)


@composite(promote="same", accepts=FLOATS, places="F")
def multi_margin_loss(
    input: Tensor,
    target: Index,
    p: int = 1,
    margin: Scalar = 1.0,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The sum of `max(0, margin - x[label] + x[i]) ** p` over other classes, over their number."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    if p not in (1, 2):
        raise ArgumentError(f"p must be 1 or 2, not {p!r}.")
    scores = _score_rows(input)
    batch, classes = scores.shape
    if target.ndim > 1 or target.numel() != batch:
        raise ShapeError(f"input {input.shape} needs {batch} labels, not shape {target.shape}.")
    if weight is not None and weight.shape != (classes,):
        raise ShapeError(f"weight must have shape [{classes}], not {weight.shape}.")
    labels = target.to(int64).reshape(batch, 1)
    ok = _require_labels(labels, 0, classes)
    labels = labels.clamp(0, classes - 1)

    shortfalls = (scores - picked(scores, labels, dim=1) + margin).relu() ** p
    losses = shortfalls.where(wrap(positions(scores.shape, 1)) != labels, 0).mean(1)
    if weight is not None:
        losses = losses * picked(weight, labels.squeeze(1), dim=0)
    return reduced(nan_unless(ok, losses).reshape(target.shape), reduction)


@define_op(hidden=1, keeps_rule=NO_JAX_RULE)
def _pairwise_hinges(scores: Array, labels: Index) -> tuple[Array, Array]:
    """For each row, the sum of `max(0, 1 - x[label] + x[other])`, and its whole-number slopes.

    It takes one label at a time, so that no [classes, classes] array is made.
    """
    labels, classes = jnp.asarray(labels), positions(scores.shape, 1)
    is_listed = lax.cummin(labels, 1) >= 0
    marked = jnp.where(is_listed, labels, scores.shape[1])
    is_other = (
        jnp.ones_like(scores, bool).at[positions(scores.shape, 0), marked].set(False, mode="drop")
    )

    def add_label(j: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        total, slopes = state
        label = labels[:, j, None]
        hinges = jnp.maximum(scores - jnp.take_along_axis(scores, label, 1) + 1, 0)
        hinges = jnp.where(is_other & is_listed[:, j, None], hinges, 0)
        active = (hinges > 0).astype(slopes.dtype)
        slopes += active - (classes == label) * active.sum(1, keepdims=True)
        return total + hinges.sum(1), slopes

    start = jnp.zeros_like(scores[:, 0]), jnp.zeros_like(labels)
    return lax.fori_loop(0, is_listed.sum(1).max(initial=0), add_label, start)


@_pairwise_hinges.defvjp
def _pairwise_hinges_vjp(g: Any, out: Any, scores: Tensor, labels: Tensor) -> tuple[Tensor, None]:
    return scale(g[0].unsqueeze(1), out[1]), None


@composite(promote="common", accepts=FLOATS, places="F")
def multilabel_margin_loss(
    input: Tensor,
    target: Index,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The sum of `max(0, 1 - x[label] + x[other])` over all pairs, over the number of classes.

    Each row of `target` lists its labels, up to the first -1.
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    scores = _score_rows(input)
    if (target.shape or (1,)) != (input.shape or (1,)):
        raise ShapeError(f"target must have the input's shape {input.shape}, not {target.shape}.")
    classes = scores.shape[1]
    labels = target.to(int64).reshape(scores.shape)
    ok = _require_labels(labels, -1, classes)
    losses = _pairwise_hinges(scores, labels) / classes
    return reduced(nan_unless(ok, losses).reshape(input.shape[:-1]), reduction)


def _triplet(
    distance: Callable[[Tensor, Tensor], Any],
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: Scalar,
    swap: bool,
) -> Tensor:
    require_setting(margin > 0, "margin must be positive, not {}.", margin)
    _check_alike(anchor=anchor, positive=positive, negative=negative)
    near, far = convert(distance(anchor, positive)), convert(distance(anchor, negative))
    if swap:
        far = far.minimum(distance(positive, negative))
    return (near - far + margin).clamp(min=0)


@composite(promote="float", places="F", varies=if_positive("margin"), differs=_NO_WRAP)
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: Scalar | float = 1.0,
    p: float = 2,
    eps: Scalar = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`max(0, d(anchor, positive) - d(anchor, negative) + margin)`, in the `p`-norm.

    With `swap`, the negative's distance is to the nearer of the other two.
    """
    reduction = chosen_reduction(size_average, reduce, reduction)

    def distance(a: Tensor, b: Tensor) -> Tensor:
        return (a - b + eps).norm(p, -1)

    return reduced(_triplet(distance, anchor, positive, negative, margin, swap), reduction)


def _has_distance(*args: Any, distance_function: Any = None, **kwargs: Any) -> bool:
    return distance_function is not None


@composite(places="F", eager=_has_distance, varies=if_positive("margin"), differs=_NO_WRAP)
def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[..., Any] | None = None,
    margin: Scalar | float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_loss`, with any function of two Tensors for the distance."""
    if distance_function is None:
        return triplet_margin_loss(
            anchor, positive, negative, margin, swap=swap, reduction=reduction
        )
    reduction = chosen_reduction(None, None, reduction)
    return reduced(_triplet(distance_function, anchor, positive, negative, margin, swap), reduction)
