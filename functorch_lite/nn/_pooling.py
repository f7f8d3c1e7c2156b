"""Pooling layers."""

from dataclasses import dataclass
from typing import Any

from functorch_lite.nn._layer import Sizes, Wrapper, per_dimension, wraps

_MAX = "kernel_size stride padding dilation ceil_mode"
_AVERAGE = "kernel_size stride padding"


@dataclass(eq=False, repr=False)
class _Pool(Wrapper):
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
    pass


@wraps("F.max_pool3d", _MAX)
class MaxPool3d(_MaxPool):
    pass


@wraps("F.avg_pool1d", _AVERAGE)
class AvgPool1d(_AvgPool):
    def __post_init__(self) -> None:
        super().__post_init__()
        for name in _AVERAGE.split():
            setattr(self, name, per_dimension(getattr(self, name), 1, name))


@wraps("F.avg_pool2d", _AVERAGE)
class AvgPool2d(_AvgPool):
    divisor_override: int | None = None


@wraps("F.avg_pool3d", _AVERAGE)
class AvgPool3d(_AvgPool):
    divisor_override: int | None = None


@wraps("F.adaptive_avg_pool1d", "output_size")
class AdaptiveAvgPool1d(Wrapper):
    output_size: Any


@wraps("F.adaptive_avg_pool2d", "output_size")
class AdaptiveAvgPool2d(Wrapper):
    output_size: Any


@wraps("F.adaptive_avg_pool3d", "output_size")
class AdaptiveAvgPool3d(Wrapper):
    output_size: Any


@wraps("F.adaptive_max_pool1d", "output_size")
class AdaptiveMaxPool1d(Wrapper):
    output_size: Any
    return_indices: bool = False


@wraps("F.adaptive_max_pool2d", "output_size")
class AdaptiveMaxPool2d(Wrapper):
    output_size: Any
    return_indices: bool = False


@wraps("F.adaptive_max_pool3d", "output_size")
class AdaptiveMaxPool3d(Wrapper):
    output_size: Any
    return_indices: bool = False
