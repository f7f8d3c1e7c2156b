"""Padding layers. Amounts come in pairs, before and after, starting from the last dimension."""

from typing import ClassVar

from functorch_lite._tensor.tensor import Tensor
from functorch_lite.nn import functional as F
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.base import Sizes, per_dimension


class _Pad(Module):
    _mode: ClassVar[str] = "constant"
    _ndim: ClassVar[int]
    value: float | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__module__ == __name__:
            cls.__doc__ = (
                f'`F.pad` in the mode "{cls._mode}", as a layer with PyTorch\'s arguments.'
            )

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = per_dimension(padding, 2 * self._ndim, "padding")

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, self._mode, self.value)

    def extra_repr(self) -> str:
        return str(self.padding)


class _ConstantPad(_Pad):
    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def extra_repr(self) -> str:
        return f"padding={self.padding}, value={self.value}"


class ZeroPad1d(_Pad):
    _ndim = 1


class ZeroPad2d(_Pad):
    _ndim = 2


class ZeroPad3d(_Pad):
    _ndim = 3


class ConstantPad1d(_ConstantPad):
    _ndim = 1


class ConstantPad2d(_ConstantPad):
    _ndim = 2


class ConstantPad3d(_ConstantPad):
    _ndim = 3


class ReflectionPad1d(_Pad):
    _mode, _ndim = "reflect", 1


class ReflectionPad2d(_Pad):
    _mode, _ndim = "reflect", 2


class ReflectionPad3d(_Pad):
    _mode, _ndim = "reflect", 3


class ReplicationPad1d(_Pad):
    _mode, _ndim = "replicate", 1


class ReplicationPad2d(_Pad):
    _mode, _ndim = "replicate", 2


class ReplicationPad3d(_Pad):
    _mode, _ndim = "replicate", 3


class CircularPad1d(_Pad):
    _mode, _ndim = "circular", 1


class CircularPad2d(_Pad):
    _mode, _ndim = "circular", 2


class CircularPad3d(_Pad):
    _mode, _ndim = "circular", 3
