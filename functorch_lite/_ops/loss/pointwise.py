"""Losses that compare each element of an input with one of a target."""

from __future__ import annotations

import math

import jax.numpy as jnp

from functorch_lite._kernels.scans import times
from functorch_lite._ops._checks import nan_unless, require_setting
from functorch_lite._ops._scalars import if_positive
from functorch_lite._ops.elementwise._saturation import smooth_softplus
from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._ops.loss._reduction import chosen_reduction, reduced
from functorch_lite._rules import (
    FLOATS,
    NUMBERS,
    Array,
    Operand,
    Scalar,
    Tensor,
    composite,
    define_op,
    require,
    scale,
)
from functorch_lite._warnings import warn
from functorch_lite.errors import DimError, DomainError, ShapeError
from functorch_lite.shapes import infer_broadcast, suggest_fix

_LOWEST_LOG = -100
_SATURATED_SLOPE = 1e12
_HALF_LOG_TAU = math.log(math.tau) / 2


def _error(input: Tensor, target: Tensor, op: str) -> Tensor:
    if input.shape != target.shape:
        shape = infer_broadcast(input.shape, target.shape)
        warn(
            f"{op}: the target size {target.shape} is different to the input size {input.shape}. "
            f"They broadcast to {shape}, which is likely a mistake."
        )
    return input - target


def _check_shape(x: Tensor, name: str, input: Tensor) -> None:
    if x.shape != input.shape:
        raise ShapeError(
            f"{name} must have the input's shape {input.shape}, but has {x.shape}.",
            suggest_fix(x.shape, input.shape, name=name),
        )


def _check_expands(x: Tensor | None, name: str, input: Tensor) -> None:
    if x is not None and infer_broadcast(input.shape, x.shape) != input.shape:
        raise ShapeError(f"{name} of shape {x.shape} does not expand to the input's {input.shape}.")


def _weighted(losses: Tensor, weight: Tensor | None, input: Tensor, reduction: str) -> Tensor:
    """Reduce the losses, of which the mean is a weighted one."""
    if weight is None:
        return reduced(losses, reduction)
    _check_shape(weight, "weight", input)
    losses = losses * weight
    return losses.sum() / weight.sum() if reduction == "mean" else reduced(losses, reduction)


@composite(promote="common", accepts=FLOATS, places="F")
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The squared error, `(input - target) ** 2`.

    Args:
        input: The predictions.
        target: The true values. If its shape is not the input's, they broadcast, with a warning.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.
        weight: A weight for each element. The mean then divides by the sum of the weights.

    Examples:
        >>> input, target = fl.tensor([1.0, 5.0]), fl.tensor([2.0, 2.0])
        >>> F.mse_loss(input, target).item()
        5.0
        >>> F.mse_loss(input, target, reduction="none").tolist()
        [1.0, 9.0]
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    return _weighted(_error(input, target, "mse_loss").square(), weight, input, reduction)


@composite(promote="real", accepts=NUMBERS, places="F")
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """The absolute error, `abs(input - target)`.

    Args:
        input: The predictions.
        target: The true values. If its shape is not the input's, they broadcast, with a warning.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.
        weight: A weight for each element. The mean then divides by the sum of the weights.

    Examples:
        >>> input, target = fl.tensor([1.0, 5.0]), fl.tensor([2.0, 2.0])
        >>> F.l1_loss(input, target).item()
        2.0
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    weight = None if weight is None else weight.real
    return _weighted(_error(input, target, "l1_loss").abs(), weight, input, reduction)


def _rounded_abs(error: Tensor, width: Scalar) -> Tensor:
    size = error.abs()
    return where(size < width, error * (error / width) / 2, size - width / 2)


@composite(promote="common", accepts=FLOATS, places="F", varies=if_positive("beta"))
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: Scalar | float = 1.0,
) -> Tensor:
    """The absolute error less `beta / 2`, rounded into a parabola where it is below `beta`.

    Args:
        input: The predictions.
        target: The true values. If its shape is not the input's, they broadcast, with a warning.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.
        beta: The error at which the parabola meets the line. With 0, this is `l1_loss`.

    Examples:
        >>> input, target = fl.tensor([1.0, 5.0]), fl.tensor([2.0, 2.0])
        >>> F.smooth_l1_loss(input, target, reduction="none", beta=2.0).tolist()
        [0.25, 2.0]
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    require_setting(beta >= 0, "beta cannot be negative, but is {}.", beta)
    return reduced(_rounded_abs(_error(input, target, "smooth_l1_loss"), beta), reduction)


@composite(promote="common", accepts=FLOATS, places="F", varies=if_positive("delta"))
def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: Scalar | float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    """Half the squared error up to an error of `delta`, and a straight line from there on."""
    reduction = chosen_reduction(None, None, reduction)
    require_setting(delta > 0, "delta must be positive, not {}.", delta)
    error = _error(input, target, "huber_loss")
    losses = where(error.abs() < delta, error.square() / 2, (error.abs() - delta / 2) * delta)
    if weight is not None:
        _check_shape(weight, "weight", input)
    return reduced(losses if weight is None else losses * weight, reduction)


@composite(
    promote="common",
    accepts=FLOATS,
    elementwise=True,
    places="F",
    differs="A class of target probability 0 adds 0 even if its input is -inf; PyTorch gives NaN.",
)
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """`target * (log(target) - input)`, for log-probabilities `input`.

    The Kullback-Leibler divergence of each row, averaged, is `reduction="batchmean"`.

    Args:
        input: The model's log-probabilities, as `log_softmax` gives them.
        target: The true probabilities.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "batchmean" divides the sum by the size of dimension 0. "mean" divides it by the
            number of elements, and warns. "sum" and "none" are as in other losses.
        log_target: Whether `target` holds log-probabilities too.

    Examples:
        >>> input, target = fl.tensor([[0.5, 0.5]]).log(), fl.tensor([[1.0, 0.0]])
        >>> round(F.kl_div(input, target, reduction="batchmean").item(), 4)  # log(2)
        0.6931
    """
    is_plain = size_average is None and reduce is None
    if is_plain and reduction == "mean":
        warn(
            "kl_div: reduction='mean' also divides by the number of classes; 'batchmean' does not."
        )
    if log_target:
        losses = scale(target.exp(), target - input)
    else:
        losses = scale(target, target.log() - input)
    if is_plain and reduction == "batchmean":
        return losses.sum() / (input.shape[0] if input.ndim else 1)
    return reduced(losses, chosen_reduction(size_average, reduce, reduction))


@define_op(elementwise=True)
def _log_loss(p: Array, target: Array) -> Array:
    log_yes, log_no = jnp.maximum(jnp.log(p), _LOWEST_LOG), jnp.maximum(jnp.log1p(-p), _LOWEST_LOG)
    return (target - 1) * log_no - target * log_yes


@_log_loss.defvjp
def _log_loss_vjp(g: Tensor, out: Tensor, p: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    log_yes, log_no = p.log().clamp(min=_LOWEST_LOG), (-p).log1p().clamp(min=_LOWEST_LOG)
    slope = scale(1 - target, (1 - p).reciprocal()) - scale(target, p.reciprocal())
    # Where a logarithm is cut off, the slope still points the right way, and is finite.
    is_saturated = (p <= math.exp(_LOWEST_LOG)) | (p == 1)
    slope = where(is_saturated, (p - target) * _SATURATED_SLOPE, slope)
    return scale(g, slope), scale(g, log_no - log_yes)


@composite(
    promote="common",
    accepts=FLOATS,
    places="F",
    differs="The gradient is exact for probabilities below 1e-12, and finite for the target.",
)
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`-target * log(input) - (1 - target) * log(1 - input)`, with logarithms of at least -100.

    After a sigmoid, use `binary_cross_entropy_with_logits` instead. A probability that has rounded
    to 0 or 1 no longer tells how wrong it is, so its logit stops learning.

    Args:
        input: The predicted probabilities, in [0, 1].
        target: The true probabilities, in [0, 1] and of the input's shape.
        weight: A factor for each element's loss, which broadcasts to the input's shape.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.

    Examples:
        >>> input, target = fl.tensor([0.5, 1.0]), fl.tensor([1.0, 0.0])
        >>> losses = F.binary_cross_entropy(input, target, reduction="none")
        >>> [round(loss, 4) for loss in losses.tolist()]
        [0.6931, 100.0]
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    _check_shape(target, "target", input)
    _check_expands(weight, "weight", input)
    input_ok, target_ok = ((x >= 0) & (x <= 1) for x in (input, target))
    hint = "for logits, use F.binary_cross_entropy_with_logits."
    require(input_ok, DomainError, "input must be in [0, 1], but holds {}.", input, hint=hint)
    require(target_ok, DomainError, "target must be in [0, 1], but holds {}.", target)
    losses = nan_unless(input_ok & target_ok, _log_loss(input, target))
    return reduced(losses if weight is None else losses * weight, reduction)


@define_op(promote="common", elementwise=True, linear="yes + no")
def _logistic_loss(x: Array, yes: Array, no: Array) -> Array:
    """`-yes * log(sigmoid(x)) - no * log(sigmoid(-x))`, as a sum in which nothing cancels."""
    size = jnp.abs(x)
    return times(jnp.where(x > 0, no, yes), size) + (yes + no) * jnp.log1p(jnp.exp(-size))


@_logistic_loss.defjax
def _logistic_loss_for_jax(x: Array, yes: Array, no: Array) -> Array:
    return yes * smooth_softplus(-x) + no * smooth_softplus(x)


@_logistic_loss.defvjp
def _logistic_loss_vjp(
    g: Tensor, out: Tensor, x: Tensor, yes: Tensor, no: Tensor
) -> tuple[Tensor, ...]:
    slopes = (
        no * x.sigmoid() - yes * (-x).sigmoid(),
        _logistic_loss(x, 1, 0),
        _logistic_loss(x, 0, 1),
    )
    return tuple(scale(g, slope) for slope in slopes)


@composite(
    promote="common",
    accepts=FLOATS,
    places="F",
    differs="An infinite logit gives the limit, not NaN. Mixed dtypes promote as in arithmetic.",
)
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(input)`, which stays accurate for logits of any size.

    Args:
        input: The logits.
        target: The true probabilities, of the input's shape.
        weight: A factor for each element's loss, which broadcasts to the input's shape.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.
        pos_weight: A factor for the positive term alone, usually one for each class.

    Examples:
        >>> input, target = fl.tensor([0.0, 500.0]), fl.tensor([1.0, 0.0])
        >>> losses = F.binary_cross_entropy_with_logits(input, target, reduction="none")
        >>> [round(loss, 4) for loss in losses.tolist()]
        [0.6931, 500.0]
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    _check_shape(target, "target", input)
    _check_expands(weight, "weight", input)
    _check_expands(pos_weight, "pos_weight", input)
    losses = _logistic_loss(
        input, target if pos_weight is None else target * pos_weight, 1 - target
    )
    return reduced(losses if weight is None else losses * weight, reduction)


@composite(promote="common", accepts=FLOATS, places="F", differs="Large logits do not overflow.")
def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`log(1 + exp(-target * input))`, for targets of 1 or -1."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    _check_expands(target, "target", input)
    return reduced(_logistic_loss(input * target, 1, 0), reduction)


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`binary_cross_entropy_with_logits`, averaged over the classes in the last dimension."""
    reduction = chosen_reduction(size_average, reduce, reduction)
    if not input.ndim:
        raise DimError("input needs a dimension of classes, but is 0-d.")
    losses = _logistic_loss(input, target, 1 - target)
    losses = losses if weight is None else losses * weight
    return reduced(losses.sum(input.ndim - 1) / input.shape[-1], reduction)


def _with_stirling(input: Tensor, count: Tensor, log_input: bool, eps: Scalar) -> Tensor:
    """The Poisson loss plus `k log k - k + log(2 pi k) / 2`, whose large terms cancel on paper."""
    if log_input:
        log_ratio = input - count.log()
        deviance = count * (log_ratio.expm1() - log_ratio)
    else:
        ratio = (input + eps) / count
        deviance = count * (ratio - 1 - ratio.log()) - eps
    return deviance + count.log() / 2 + _HALF_LOG_TAU


@composite(
    promote="float",
    accepts=FLOATS,
    elementwise=True,
    places="F",
    differs="A target of 0 gives finite values and gradients where PyTorch gives NaN.",
)
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: Scalar = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`rate - target * log(rate)`, where `input` is the rate or, by default, its logarithm.

    `full` adds Stirling's approximation to `log(target!)` where the target is above 1.
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    rate, log_rate = (input.exp(), input) if log_input else (input, (input + eps).log())
    losses = rate - scale(target, log_rate)
    if full:
        losses = where(
            target > 1, _with_stirling(input, target.clamp(min=1), log_input, eps), losses
        )
    return reduced(losses, reduction)


@composite(promote="common", accepts=FLOATS, places="F")
def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Operand,
    full: bool = False,
    eps: Scalar = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    """`(log(var) + (input - target) ** 2 / var) / 2`. `full` adds the constant term.

    `var` may lack the last dimension. It is raised to `eps`, which its gradient ignores.
    """
    reduction = chosen_reduction(None, None, reduction)
    if input.ndim and var.shape == input.shape[:-1]:
        var = var.unsqueeze(-1)
    if var.ndim not in (0, input.ndim):
        raise ShapeError(
            f"var must have the input's shape {input.shape}, perhaps with sizes of 1 or without "
            f"the last dimension, but has {var.shape}."
        )
    _check_expands(var, "var", input)
    require(~(var < 0), DomainError, "var cannot be negative, but holds {}.", var)
    var = nan_unless(var >= 0, where(var < eps, var - var.detach() + eps, var))
    losses = (var.log() + (input - target).square() / var) / 2
    return reduced(losses + _HALF_LOG_TAU if full else losses, reduction)
