"""Convolutions and their transposes."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from functorch_lite._tensor.tensor import Tensor
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.nn import functional as F
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.base import Sizes, changed_settings, parameter, per_dimension
from functorch_lite.nn._layers.linear import fill_uniformly


class _ConvNd(Module):
    transposed: ClassVar[bool] = False
    _ndim: ClassVar[int]
    _function: ClassVar[Callable[..., Tensor]]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = per_dimension(kernel_size, self._ndim, "kernel_size")
        self.stride = per_dimension(stride, self._ndim, "stride")
        self.dilation = per_dimension(dilation, self._ndim, "dilation")
        self.padding: Any = (
            padding if isinstance(padding, str) else per_dimension(padding, self._ndim, "padding")
        )
        self.output_padding = (0,) * self._ndim
        self.padding_mode = padding_mode
        if reason := self._fault():
            raise ArgumentError(reason, op=type(self).__name__)
        whole, grouped = (
            (in_channels, out_channels) if self.transposed else (out_channels, in_channels)
        )
        self.weight = parameter(
            whole, grouped // groups, *self.kernel_size, device=device, dtype=dtype
        )
        self.bias = parameter(out_channels, device=device, dtype=dtype) if bias else None
        self.reset_parameters()

    def _fault(self) -> str | None:
        if self.groups < 1 or self.in_channels % self.groups or self.out_channels % self.groups:
            return (
                f"groups={self.groups} must divide in_channels={self.in_channels} "
                f"and out_channels={self.out_channels}."
            )
        modes = ["zeros"] if self.transposed else ["zeros", "reflect", "replicate", "circular"]
        if self.padding_mode not in modes:
            return f"padding_mode must be one of {modes}, not {self.padding_mode!r}."
        if isinstance(self.padding, str) and (
            self.transposed or self.padding not in ("same", "valid")
        ):
            return f"{self.padding!r} is not a padding that this layer takes."
        if self.padding == "same" and set(self.stride) != {1}:
            return f'padding="same" needs a stride of 1, not {self.stride}.'
        return None

    def reset_parameters(self) -> None:
        fill_uniformly(math.prod(self.weight.shape[1:]), self.weight, self.bias)

    def _reaches(self) -> list[int]:
        """How far the window extends beyond its first element, in each dimension."""
        return [gap * (size - 1) for gap, size in zip(self.dilation, self.kernel_size)]

    def extra_repr(self) -> str:
        zeros, ones = (0,) * self._ndim, (1,) * self._ndim
        return ", ".join(
            [
                f"{self.in_channels}, {self.out_channels}",
                f"kernel_size={self.kernel_size}, stride={self.stride}",
                *changed_settings(
                    self, padding=zeros, dilation=ones, output_padding=zeros, groups=1
                ),
                *(["bias=False"] if self.bias is None else []),
                *changed_settings(self, padding_mode="zeros"),
            ]
        )


class _Conv(_ConvNd):
    def _margins(self) -> list[int]:
        """The padding as `F.pad` takes it: before and after, from the last dimension."""
        if isinstance(self.padding, tuple):
            totals = [2 * amount for amount in self.padding]
        else:
            totals = self._reaches() if self.padding == "same" else [0] * self._ndim
        return [side for total in reversed(totals) for side in (total // 2, total - total // 2)]

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding: Any = self.padding
        if self.padding_mode != "zeros":
            input, padding = F.pad(input, self._margins(), self.padding_mode), 0
        options = self.stride, padding, self.dilation, self.groups
        return type(self)._function(input, weight, bias, *options)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class _ConvTranspose(_ConvNd):
    transposed = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        window = kernel_size, stride, padding, dilation
        super().__init__(
            in_channels, out_channels, *window, groups, bias, padding_mode, device, dtype
        )
        self.output_padding = per_dimension(output_padding, self._ndim, "output_padding")

    def _padding_to(self, output_size: Sequence[int], input: Tensor) -> list[int]:
        """The output padding with which the result has this size."""
        sizes = zip(input.shape[-self._ndim :], self.stride, self.padding, self._reaches())
        least = [(size - 1) * step - 2 * pad + reach + 1 for size, step, pad, reach in sizes]
        extra = [wanted - size for wanted, size in zip(output_size[-self._ndim :], least)]
        fits = all(0 <= amount < step for amount, step in zip(extra, self.stride))
        if not fits or len(output_size) not in (self._ndim, input.ndim):
            most = [size + step - 1 for size, step in zip(least, self.stride)]
            reason = f"output_size must be from {least} to {most}, not {list(output_size)}."
            raise ShapeError(reason, op=type(self).__name__)
        return extra

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        extra = self.output_padding if output_size is None else self._padding_to(output_size, input)
        options = self.stride, self.padding, extra, self.groups, self.dilation
        return type(self)._function(input, self.weight, self.bias, *options)


class Conv1d(_Conv):
    """A convolution over [batch, channels, length].

    Args:
        in_channels, out_channels: The numbers of channels in the input and in the output.
        kernel_size: The window's length.
        stride: The step from one window to the next.
        padding: How many elements to add on each side, or "same" to keep the size, or "valid" for
            none.
        dilation: The step between the elements of a window.
        groups: How many separate groups the channels form. With `in_channels` groups, the
            convolution is depthwise.
        bias: Whether to learn a bias for each output channel.
        padding_mode: "zeros", "reflect", "replicate" or "circular".
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> nn.Conv1d(2, 6, 3)(fl.ones(1, 2, 10)).shape
        Shape([1, 6, 8])
    """

    _ndim, _function = 1, F.conv1d


class Conv2d(_Conv):
    """A convolution over [batch, channels, height, width].

    Args:
        in_channels, out_channels: The numbers of channels in the input and in the output.
        kernel_size: The window's size. Like the other sizes, it is one number or a (height, width)
            pair.
        stride: The step from one window to the next.
        padding: How many elements to add on each side, or "same" to keep the size, or "valid" for
            none.
        dilation: The step between the elements of a window.
        groups: How many separate groups the channels form. With `in_channels` groups, the
            convolution is depthwise.
        bias: Whether to learn a bias for each output channel.
        padding_mode: "zeros", "reflect", "replicate" or "circular".
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> conv = nn.Conv2d(3, 16, 3, stride=2, padding=1)
        >>> conv(fl.ones(4, 3, 8, 8)).shape
        Shape([4, 16, 4, 4])
    """

    _ndim, _function = 2, F.conv2d


class Conv3d(_Conv):
    """A convolution over [batch, channels, depth, height, width]."""

    _ndim, _function = 3, F.conv3d


class ConvTranspose1d(_ConvTranspose):
    """A transposed convolution over [batch, channels, length]."""

    _ndim, _function = 1, F.conv_transpose1d


class ConvTranspose2d(_ConvTranspose):
    """A transposed convolution over [batch, channels, height, width].

    Args:
        in_channels, out_channels: The numbers of channels in the input and in the output.
        kernel_size: The window's size. Like the other sizes, it is one number or a (height, width)
            pair.
        stride: The factor by which the image grows.
        padding: How many elements to remove from each side of the output.
        output_padding: How many elements to add at the output's end, which chooses among the sizes
            that a strided convolution maps to the input's.
        groups: How many separate groups the channels form.
        bias: Whether to learn a bias for each output channel.
        dilation: The step between the elements of a window.
        padding_mode: Only "zeros".
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> double = nn.ConvTranspose2d(4, 2, 4, stride=2, padding=1)
        >>> double(fl.ones(1, 4, 5, 5)).shape
        Shape([1, 2, 10, 10])
    """

    _ndim, _function = 2, F.conv_transpose2d


class ConvTranspose3d(_ConvTranspose):
    """A transposed convolution over [batch, channels, depth, height, width]."""

    _ndim, _function = 3, F.conv_transpose3d
