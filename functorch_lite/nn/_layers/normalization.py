"""Normalisation layers."""

from collections.abc import Sequence
from typing import Any, ClassVar

from functorch_lite._ops.neural.normalization import batch_norm_with_stats, instance_norm_with_stats
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.dtypes._types import int64
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.nn import functional as F
from functorch_lite.nn import init
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.base import FunctionLayer, Sizes, as_sizes, filled, parameter, wraps


class _Affine(Module):
    """A norm that may learn a scale and a shift."""

    weight: Var | None
    bias: Var | None

    def _add_parameters(self, shape: Sequence[int], affine: bool, bias: bool, **where: Any) -> None:
        self.weight = parameter(*shape, **where) if affine else None
        self.bias = parameter(*shape, **where) if affine and bias else None

    def reset_parameters(self) -> None:
        if self.weight is not None:
            init.ones_(self.weight)
        if self.bias is not None:
            init.zeros_(self.bias)


class _ChannelNorm(_Affine):
    """A norm for each channel, which may keep running statistics."""

    running_mean: Tensor | None
    running_var: Tensor | None
    num_batches_tracked: Tensor
    _input_ndims: ClassVar[tuple[int, ...]]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        self._add_parameters([num_features], affine, bias, device=device, dtype=dtype)
        statistics = {
            "running_mean": filled(0, num_features, device=device, dtype=dtype),
            "running_var": filled(1, num_features, device=device, dtype=dtype),
            "num_batches_tracked": filled(0, device=device, dtype=int64),
        }
        for name, value in statistics.items():
            self.register_buffer(name, value if track_running_stats else None)
        self.reset_parameters()

    def _check_ndim(self, input: Tensor) -> None:
        if input.ndim not in self._input_ndims:
            wanted = " or ".join(map(str, self._input_ndims))
            reason = f"the input needs {wanted} dimensions, but its shape is {list(input.shape)}."
            raise ShapeError(reason, op=type(self).__name__)

    def extra_repr(self) -> str:
        return (
            f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, affine={self.affine}, "
            f"bias={self.bias is not None}, track_running_stats={self.track_running_stats}"
        )


class _BatchNorm(_ChannelNorm):
    def forward(self, input: Tensor) -> Tensor:
        self._check_ndim(input)
        has_statistics = self.running_mean is not None
        updates = self.training and self.track_running_stats and has_statistics
        running = (
            (self.running_mean, self.running_var) if updates or not self.training else (None, None)
        )
        momentum: Tensor | float = self.momentum or 0.0
        if updates and self.momentum is None:  # the plain average so far
            momentum = 1 / (self.num_batches_tracked + 1)
        uses_batch = self.training or not has_statistics
        output, mean, var = batch_norm_with_stats(
            input, *running, self.weight, self.bias, uses_batch, momentum, self.eps
        )
        if updates:
            self.running_mean, self.running_var = mean, var
            self.num_batches_tracked = self.num_batches_tracked + 1
        return output


class _InstanceNorm(_ChannelNorm):
    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = False,
        track_running_stats: bool = False,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(
            num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias
        )

    def forward(self, input: Tensor) -> Tensor:
        self._check_ndim(input)
        is_single = input.ndim == self._input_ndims[0]
        output, mean, var = instance_norm_with_stats(
            input[None] if is_single else input,
            self.running_mean,
            self.running_var,
            self.weight,
            self.bias,
            self.training or not self.track_running_stats,
            self.momentum or 0.0,
            self.eps,
        )
        if self.training and self.running_mean is not None:
            self.running_mean, self.running_var = mean, var
        return output[0] if is_single else output


class BatchNorm1d(_BatchNorm):
    """Batch norm over [batch, channels], with or without a length. Train with `stateful_call`.

    Args:
        num_features: The number of channels.
        eps: What is added to the variance, so that the divisor is never 0.
        momentum: The weight of each new batch in the running statistics. With None they are the
            plain average of all batches.
        affine: Whether to learn a scale and a shift for each channel.
        track_running_stats: Whether to keep running statistics. Without them, evaluation uses each
            batch's own.
        device, dtype: Where the parameters live, and their type, by default float32.
        bias: Whether `affine` includes the shift.

    Examples:
        >>> x = fl.tensor([[1.0], [3.0]])
        >>> y, norm = nn.stateful_call(nn.BatchNorm1d(1), x)
        >>> norm.running_mean
        Var([0.2000], requires_grad=False)
    """

    _input_ndims = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Batch norm over [batch, channels, height, width]. Train with `stateful_call`.

    In training mode it normalises with the batch's statistics, and `stateful_call` returns the
    layer with new running statistics. In evaluation mode it uses those, and can be called directly.

    Args:
        num_features: The number of channels.
        eps: What is added to the variance, so that the divisor is never 0.
        momentum: The weight of each new batch in the running statistics. With None they are the
            plain average of all batches.
        affine: Whether to learn a scale and a shift for each channel.
        track_running_stats: Whether to keep running statistics. Without them, evaluation uses each
            batch's own.
        device, dtype: Where the parameters live, and their type, by default float32.
        bias: Whether `affine` includes the shift.

    Examples:
        >>> x = fl.full((4, 2, 3, 3), 5.0)
        >>> y, norm = nn.stateful_call(nn.BatchNorm2d(2), x)
        >>> norm.running_mean
        Var([0.5000, 0.5000], requires_grad=False)
        >>> norm.with_mode(False)(x).shape
        Shape([4, 2, 3, 3])
    """

    _input_ndims = (4,)


class BatchNorm3d(_BatchNorm):
    """Batch norm over [batch, channels, depth, height, width]. Train with `stateful_call`."""

    _input_ndims = (5,)


class InstanceNorm1d(_InstanceNorm):
    """Normalises each channel of each example over its length."""

    _input_ndims = (2, 3)


class InstanceNorm2d(_InstanceNorm):
    """Normalises each channel of each image."""

    _input_ndims = (3, 4)


class InstanceNorm3d(_InstanceNorm):
    """Normalises each channel of each volume."""

    _input_ndims = (4, 5)


class GroupNorm(_Affine):
    """Normalises each group of channels of each example.

    Args:
        num_groups: The number of groups, which must divide `num_channels`.
        num_channels: The size of the input's second dimension.
        eps: What is added to the variance, so that the divisor is never 0.
        affine: Whether to learn a scale and a shift for each channel.
        device, dtype: Where the parameters live, and their type, by default float32.
        bias: Whether `affine` includes the shift.

    Examples:
        >>> nn.GroupNorm(2, 4)(fl.tensor([[0.0, 2.0, 10.0, 30.0]]))
        tensor([[-1.0000,  1.0000, -1.0000,  1.0000]])
    """

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if num_groups < 1 or num_channels % num_groups:
            reason = f"num_groups={num_groups} must divide num_channels={num_channels}."
            raise ArgumentError(reason, op="GroupNorm")
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine
        self._add_parameters([num_channels], affine, bias, device=device, dtype=dtype)
        self.reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return F.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        sizes = f"{self.num_groups}, {self.num_channels}"
        return f"{sizes}, eps={self.eps}, affine={self.affine}, bias={self.bias is not None}"


class LayerNorm(_Affine):
    """Normalises over the last dimensions, which have `normalized_shape`.

    Args:
        normalized_shape: The size of the last dimension, or the sizes of the last few.
        eps: What is added to the variance, so that the divisor is never 0.
        elementwise_affine: Whether to learn a scale and a shift for each element.
        bias: Whether `elementwise_affine` includes the shift.
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> nn.LayerNorm(3)(fl.tensor([[1.0, 2.0, 3.0]]))
        tensor([[-1.2247,  0.0000,  1.2247]])
    """

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.normalized_shape = as_sizes(normalized_shape)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self._add_parameters(
            self.normalized_shape, elementwise_affine, bias, device=device, dtype=dtype
        )
        self.reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        affine = f"elementwise_affine={self.elementwise_affine}, bias={self.bias is not None}"
        return f"{self.normalized_shape}, eps={self.eps}, {affine}"


class RMSNorm(_Affine):
    """Divides by the root mean square over the last dimensions, which have `normalized_shape`.

    Args:
        normalized_shape: The size of the last dimension, or the sizes of the last few.
        eps: What is added to the mean square, by default the machine epsilon.
        elementwise_affine: Whether to learn a scale for each element.
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> nn.RMSNorm(2)(fl.tensor([3.0, 4.0]))
        tensor([0.8485, 1.1314])
    """

    def __init__(
        self,
        normalized_shape: Sizes,
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.normalized_shape = as_sizes(normalized_shape)
        self.eps, self.elementwise_affine = eps, elementwise_affine
        self._add_parameters(
            self.normalized_shape, elementwise_affine, False, device=device, dtype=dtype
        )
        self.reset_parameters()

    def forward(self, input: Tensor) -> Tensor:
        return F.rms_norm(input, self.normalized_shape, self.weight, self.eps)

    def extra_repr(self) -> str:
        affine = f"elementwise_affine={self.elementwise_affine}"
        return f"{self.normalized_shape}, eps={self.eps}, {affine}"


@wraps("F.local_response_norm", "{size}, alpha={alpha}, beta={beta}, k={k}")
class LocalResponseNorm(FunctionLayer):
    size: int
    alpha: float = 1e-4
    beta: float = 0.75
    k: float = 1.0
