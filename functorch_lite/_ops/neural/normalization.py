"""Batch, instance, group, layer and RMS normalisation."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import jax.numpy as jnp

from functorch_lite._ops._scalars import if_positive
from functorch_lite._ops.elementwise._saturation import wide
from functorch_lite._ops.neural.normalization_steps import Axes, affine, count, moments
from functorch_lite._rules import FLOATS, INEXACT, Raw, Scalar, Tensor, composite, plain_function
from functorch_lite.dtypes import promote_types
from functorch_lite.dtypes._types import float32
from functorch_lite.errors import ArgumentError, DTypeError, ShapeError
from functorch_lite.shapes import Shape, suggest_fix
from functorch_lite.shapes._dims import as_int

WithStats = tuple[Tensor, Tensor | None, Tensor | None]


def _parameters(input: Tensor, shape: Sequence[int], **given: Tensor | None) -> list[Tensor | None]:
    """Check and widen a layer's tensors. Those of a half-precision input may be float32."""
    widest = promote_types(input.dtype, float32)
    for name, value in given.items():
        if value is not None and value.shape != tuple(shape):
            reason = (
                f"{name} must be {Shape(shape)} for the input {input.shape}, not {value.shape}."
            )
            raise ShapeError(reason, suggest_fix(value.shape, shape, name=name))
        if value is not None and value.dtype not in (input.dtype, widest):
            reason = f"{name} is {value.dtype}, but the input is {input.dtype}."
            raise DTypeError(reason, f"convert it with {name}.to(fl.{input.dtype}).")
    return [None if value is None else value.to(widest) for value in given.values()]


# Layers with a weight for each channel. They work with the channels last, as convolutions do.


def _channels_last(input: Tensor) -> Tensor:
    if input.ndim < 2:
        raise ShapeError(f"the input must be [batch, channels, ...], but it is {input.shape}.")
    return wide(input).permute(0, *range(2, input.ndim), 1)


def _normalize_channels(
    input: Tensor, x: Tensor, mean: Tensor, factor: Tensor, weight: Raw | None, bias: Raw | None
) -> Tensor:
    """Normalise `x`, which is `_channels_last(input)`, and lay the result out like `input`."""
    weight, bias = _parameters(input, x.shape[-1:], weight=weight, bias=bias)
    output = affine(x, mean, factor if weight is None else factor * weight, bias)
    return output.permute(0, -1, *range(1, x.ndim - 1)).to(input.dtype)


def _check_several_values(input: Tensor, values: int, of_what: str) -> None:
    if values == 1:
        raise ShapeError(
            f"a variance needs more than one value, but the input {input.shape} has only one in "
            f"each {of_what}."
        )


def _moving_average(running: Tensor, current: Tensor, momentum: Scalar) -> Tensor:
    """`running`, moved towards the mean of `current` over the batch."""
    target = current.detach().reshape(-1, running.shape[0]).mean(0)
    return (wide(running) * (1 - momentum) + target * momentum).to(running.dtype)


def _tracked_norm(
    input: Tensor,
    axes: Axes | None,
    running: tuple[Tensor | None, Tensor | None],
    weight: Tensor | None,
    bias: Tensor | None,
    momentum: Scalar,
    eps: Scalar | float,
) -> WithStats:
    """Normalise by the statistics over `axes`, with channels last, or else by the running ones."""
    x, (running_mean, running_var) = _channels_last(input), running
    mean, var = _parameters(input, x.shape[-1:], running_mean=running_mean, running_var=running_var)
    if (mean is None) != (var is None):
        raise ArgumentError("running_mean and running_var must both be given, or both be None.")
    if axes is not None:
        mean, var = moments(x, axes=axes)
        if running_mean is not None and running_var is not None and not input.shape.is_empty:
            n = count(x, axes)
            running_mean = _moving_average(running_mean, mean, momentum)
            running_var = _moving_average(running_var, var * n / (n - 1), momentum)
    elif mean is None or var is None:
        raise ArgumentError(
            "needs running_mean and running_var when it does not use the input's own statistics.",
            "pass both, or use the input's: training=True, or use_input_stats=True.",
        )
    output = _normalize_channels(input, x, mean, (var + eps).rsqrt(), weight, bias)
    return output, running_mean, running_var


@composite(
    name="batch_norm",
    places="internal",
    promote="same",
    accepts=FLOATS,
    widen=False,
    varies=if_positive("eps"),
)
def batch_norm_with_stats(
    input: Tensor,
    running_mean: Raw | None,
    running_var: Raw | None,
    weight: Raw | None = None,
    bias: Raw | None = None,
    training: bool = False,
    momentum: Scalar = 0.1,
    eps: Scalar | float = 1e-5,
) -> WithStats:
    """`batch_norm`, with the new running mean and variance."""
    if isinstance(eps, int | float) and (eps < 0 or (training and eps == 0)):
        raise ArgumentError(f"eps must be positive (or zero outside training), but it is {eps}.")
    if input.shape == (0,):  # an empty list of examples, which PyTorch accepts
        return input, running_mean, running_var
    if training:
        values = count(input, (0, *range(2, input.ndim))) if input.ndim > 1 else 0
        _check_several_values(input, values, "channel")
    axes = tuple(range(-input.ndim, -1)) if training else None
    return _tracked_norm(input, axes, (running_mean, running_var), weight, bias, momentum, eps)


@composite(
    name="instance_norm",
    places="internal",
    promote="same",
    accepts=FLOATS,
    widen=False,
    varies=if_positive("eps"),
)
def instance_norm_with_stats(
    input: Tensor,
    running_mean: Raw | None = None,
    running_var: Raw | None = None,
    weight: Raw | None = None,
    bias: Raw | None = None,
    use_input_stats: bool = True,
    momentum: Scalar = 0.1,
    eps: Scalar | float = 1e-5,
) -> WithStats:
    """`instance_norm`, with the new running mean and variance."""
    if use_input_stats:
        _check_several_values(input, input.shape[2:].numel(), "channel of an example")
    axes = tuple(range(1 - input.ndim, -1)) if use_input_stats else None
    return _tracked_norm(input, axes, (running_mean, running_var), weight, bias, momentum, eps)


def _warn_not_updated(op: str, module: str) -> None:
    warnings.warn(
        f"{op}: running_mean and running_var were not updated, because tensors are immutable. "
        f"Use {module}, which can return its new statistics, or pass None for both.",
        stacklevel=4,
    )


@plain_function(places="F")
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalise each channel, by the batch's statistics in training, else by the running ones."""
    arguments = input, running_mean, running_var, weight, bias, training, momentum, eps
    output = batch_norm_with_stats(*arguments)[0]
    if training and running_mean is not None:
        _warn_not_updated("batch_norm", "nn.BatchNorm1d, 2d or 3d")
    return output


@plain_function(places="F")
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Normalise each channel of each example."""
    arguments = input, running_mean, running_var, weight, bias, use_input_stats, momentum, eps
    output = instance_norm_with_stats(*arguments)[0]
    if use_input_stats and running_mean is not None:
        _warn_not_updated("instance_norm", "nn.InstanceNorm1d, 2d or 3d")
    return output


def _group_moments(x: Tensor, groups: int) -> tuple[Tensor, Tensor]:
    """The mean and variance of each channel's group, for a channels-last `x`."""
    # The passes over x keep whole channels, which vectorise. The law of total variance joins them.
    means, variances = moments(x, axes=tuple(range(1 - x.ndim, -1)))
    grouped = (*means.shape[:-1], groups, x.shape[-1] // groups)
    mean, between = moments(means.reshape(grouped), axes=(-1,))
    var = between + variances.reshape(grouped).mean(-1, keepdim=True)
    return mean.expand(grouped).reshape(means.shape), var.expand(grouped).reshape(means.shape)


@composite(places="F fl", promote="same", accepts=FLOATS, widen=False, varies=if_positive("eps"))
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Raw | None = None,
    bias: Raw | None = None,
    eps: Scalar | float = 1e-5,
) -> Tensor:
    """Normalise each group of channels of each example."""
    x = _channels_last(input)
    if as_int(num_groups, "num_groups") < 1 or x.shape[-1] % num_groups:
        raise ShapeError(
            f"the {x.shape[-1]} channels of the input {input.shape} do not divide into "
            f"num_groups={num_groups} equal groups."
        )
    _check_several_values(input, input.shape.numel() // num_groups, "group")
    mean, var = _group_moments(x, num_groups)
    return _normalize_channels(input, x, mean, (var + eps).rsqrt(), weight, bias)


# Layers with a weight for each element of the last dimensions.


def _trailing_axes(input: Tensor, normalized_shape: int | Sequence[int]) -> Axes:
    shape = Shape(
        normalized_shape if isinstance(normalized_shape, Sequence) else [normalized_shape]
    )
    if not shape or input.shape[-len(shape) :] != shape:
        raise ShapeError(
            f"normalized_shape must be the last one or more sizes of the input {input.shape}, but "
            f"it is {shape}."
        )
    return tuple(range(-len(shape), 0))


def _scale_and_shift(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    if weight is not None:
        return affine(x, None, weight, bias)
    return x if bias is None else x + bias


@composite(places="F fl", promote="same", accepts=FLOATS, widen=False, varies=if_positive("eps"))
def layer_norm(
    input: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Raw | None = None,
    bias: Raw | None = None,
    eps: Scalar | float = 1e-5,
) -> Tensor:
    """Normalise over the last dimensions, whose sizes are `normalized_shape`.

    Args:
        input: a floating-point tensor.
        normalized_shape: the last one or more sizes of `input`.
        weight, bias: a factor and an offset for the result, each of `normalized_shape`, or None.
        eps: added to the variance before its root is taken.

    Examples:
        >>> F.layer_norm(fl.tensor([[1.0, 2.0, 3.0]]), (3,))
        tensor([[-1.2247,  0.0000,  1.2247]])
    """
    axes, x = _trailing_axes(input, normalized_shape), wide(input)
    weight, bias = _parameters(input, x.shape[axes[0] :], weight=weight, bias=bias)
    mean, var = moments(x, axes=axes)
    normalized = affine(x, mean, (var + eps).rsqrt(), None)
    return _scale_and_shift(normalized, weight, bias).to(input.dtype)


@composite(places="F fl", promote="same", accepts=INEXACT, widen=False, varies=if_positive("eps"))
def rms_norm(
    input: Tensor,
    normalized_shape: int | Sequence[int],
    weight: Raw | None = None,
    eps: Scalar | float | None = None,
) -> Tensor:
    """Divide by the root mean square over the last dimensions, whose sizes are given."""
    axes, x = _trailing_axes(input, normalized_shape), wide(input)
    (weight,) = _parameters(
        x, x.shape[axes[0] :], weight=None if weight is None else weight.to(x.dtype)
    )
    eps = float(jnp.finfo(x.dtype).eps) if eps is None else eps
    factor = (x.square().mean(axes, keepdim=True) + eps).rsqrt()
    return _scale_and_shift(affine(x, None, factor, None), weight, None).to(input.dtype)
