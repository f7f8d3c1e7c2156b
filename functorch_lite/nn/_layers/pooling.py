"""Pooling layers."""

from dataclasses import dataclass
from typing import Any, ClassVar

from functorch_lite._tensor.tensor import Tensor
from functorch_lite.nn._layers.base import FunctionLayer, Sizes, per_dimension, wraps

_MAX = "kernel_size stride padding dilation ceil_mode"
_WINDOW = "kernel_size stride padding"
_POWER = "norm_type kernel_size stride ceil_mode"


@dataclass(eq=False, repr=False)
class _Pool(FunctionLayer):
    kernel_size: Sizes
    stride: Sizes | None = None
    padding: Sizes = 0

    def __post_init__(self) -> None:
        self.stride = self.kernel_size if self.stride is None else self.stride


@dataclass(eq=False, repr=False)
class _MaxPool(_Pool):
    dilation: Sizes = 1
    return_indices: bool = False
    ceil_mode: bool = False


@dataclass(eq=False, repr=False)
class _AvgPool(_Pool):
    ceil_mode: bool = False
    count_include_pad: bool = True


@wraps("F.max_pool1d", _MAX)
class MaxPool1d(_MaxPool):
    pass


@wraps("F.max_pool2d", _MAX)
class MaxPool2d(_MaxPool):
    """The largest element in each window of [batch, channels, height, width].

    Args:
        kernel_size: The window's size. Like the other sizes, it is one number or a (height, width)
            pair.
        stride: The step from one window to the next, by default `kernel_size`.
        padding: How many elements to add on each side. They are never the maximum.
        dilation: The step between the elements of a window.
        return_indices: Whether to return each maximum's flat position in its image too.
        ceil_mode: Whether to keep a last window that reaches past the end.

    Examples:
        >>> nn.MaxPool2d(2)(fl.arange(8.0).view(1, 1, 2, 4))
        tensor([[[[5., 7.]]]])
    """


@wraps("F.max_pool3d", _MAX)
class MaxPool3d(_MaxPool):
    pass


@wraps("F.avg_pool1d", _WINDOW)
class AvgPool1d(_AvgPool):
    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _WINDOW.split():
            setattr(self, name, per_dimension(getattr(self, name), 1, name))


@wraps("F.avg_pool2d", _WINDOW)
class AvgPool2d(_AvgPool):
    """The mean of each window of [batch, channels, height, width].

    Args:
        kernel_size: The window's size. Like the other sizes, it is one number or a (height, width)
            pair.
        stride: The step from one window to the next, by default `kernel_size`.
        padding: How many zeros to add on each side.
        ceil_mode: Whether to keep a last window that reaches past the end.
        count_include_pad: Whether the padding counts in the divisor.
        divisor_override: A divisor to use in place of the window's size.

    Examples:
        >>> nn.AvgPool2d(2)(fl.arange(8.0).view(1, 1, 2, 4))
        tensor([[[[2.5000, 4.5000]]]])
    """

    divisor_override: int | None = None


@wraps("F.avg_pool3d", _WINDOW)
class AvgPool3d(_AvgPool):
    divisor_override: int | None = None


@wraps("F.adaptive_avg_pool1d", "output_size")
class AdaptiveAvgPool1d(FunctionLayer):
    output_size: Any


@wraps("F.adaptive_avg_pool2d", "output_size")
class AdaptiveAvgPool2d(FunctionLayer):
    """Averages [batch, channels, height, width] over windows that give it a chosen size.

    Args:
        output_size: One number or a (height, width) pair, in which None keeps the input's size.

    Examples:
        >>> nn.AdaptiveAvgPool2d(1)(fl.ones(2, 8, 5, 7)).shape
        Shape([2, 8, 1, 1])
    """

    output_size: Any


@wraps("F.adaptive_avg_pool3d", "output_size")
class AdaptiveAvgPool3d(FunctionLayer):
    output_size: Any


@wraps("F.adaptive_max_pool1d", "output_size")
class AdaptiveMaxPool1d(FunctionLayer):
    output_size: Any
    return_indices: bool = False


@wraps("F.adaptive_max_pool2d", "output_size")
class AdaptiveMaxPool2d(FunctionLayer):
    output_size: Any
    return_indices: bool = False


@wraps("F.adaptive_max_pool3d", "output_size")
class AdaptiveMaxPool3d(FunctionLayer):
    output_size: Any
    return_indices: bool = False


@dataclass(eq=False, repr=False)
class _LPPool(FunctionLayer):
    norm_type: float
    kernel_size: Sizes
    stride: Sizes | None = None
    ceil_mode: bool = False


class _MaxUnpool(_Pool):
    _ndim: ClassVar[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _WINDOW.split():
            setattr(self, name, per_dimension(getattr(self, name), self._ndim, name))

    def forward(self, input: Tensor, indices: Tensor, output_size: Any = None) -> Tensor:
        return super().forward(input, indices, output_size=output_size)


@wraps("F.lp_pool1d", _POWER)
class LPPool1d(_LPPool):
    pass


@wraps("F.lp_pool2d", _POWER)
class LPPool2d(_LPPool):
    pass


@wraps("F.lp_pool3d", _POWER)
class LPPool3d(_LPPool):
    pass


@wraps("F.max_unpool1d", _WINDOW)
class MaxUnpool1d(_MaxUnpool):
    _ndim = 1


@wraps("F.max_unpool2d", _WINDOW)
class MaxUnpool2d(_MaxUnpool):
    _ndim = 2


@wraps("F.max_unpool3d", _WINDOW)
class MaxUnpool3d(_MaxUnpool):
    _ndim = 3
