"""Layers that reshape, resample or rearrange their input."""

from collections.abc import Sequence
from typing import Any

import einops

from functorch_lite._ops.shaping.rearrange import rearrange
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.base import FunctionLayer, Sizes, wraps

Factors = float | Sequence[float]


class Identity(Module):
    """Returns its input. It accepts any arguments, so that it can stand for any layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


@wraps("fl.flatten", "start_dim end_dim")
class Flatten(FunctionLayer):
    start_dim: int = 1
    end_dim: int = -1


@wraps("fl.unflatten", "dim unflattened_size")
class Unflatten(FunctionLayer):
    dim: int
    unflattened_size: Sequence[int]

    def _keywords(self) -> dict[str, Any]:
        return {"dim": self.dim, "sizes": self.unflattened_size}


class Rearrange(Module):
    """`fl.rearrange` as a layer, in place of `einops.layers.torch.Rearrange`.

    Example:
        >>> list(nn.Rearrange("b (h p) -> b h p", p=2)(fl.ones(1, 6)).shape)
        [1, 3, 2]
    """

    def __init__(self, pattern: str, **axes_lengths: int) -> None:
        super().__init__()
        self.pattern, self.axes_lengths = pattern, axes_lengths

    def forward(self, input: Any) -> Any:
        return rearrange(input, self.pattern, **self.axes_lengths)

    def extra_repr(self) -> str:
        return _einops_repr(self.pattern, **self.axes_lengths)


class Reduce(Module):
    """`einops.reduce` as a layer, in place of `einops.layers.torch.Reduce`.

    Example:
        >>> nn.Reduce("b n -> b", "sum")(fl.ones(1, 6))
        tensor([6.])
    """

    def __init__(self, pattern: str, reduction: str, **axes_lengths: int) -> None:
        super().__init__()
        self.pattern, self.reduction, self.axes_lengths = pattern, reduction, axes_lengths

    def forward(self, input: Any) -> Any:
        tensor = input if isinstance(input, Tensor) else Tensor(input)
        return einops.reduce(tensor, self.pattern, self.reduction, **self.axes_lengths)

    def extra_repr(self) -> str:
        return _einops_repr(self.pattern, self.reduction, **self.axes_lengths)


def _einops_repr(*words: str, **lengths: int) -> str:
    return ", ".join([*map(repr, words), *(f"{axis}={size}" for axis, size in lengths.items())])


@wraps("F.interpolate")
class Upsample(FunctionLayer):
    size: Sizes | None = None
    scale_factor: Factors | None = None
    mode: str = "nearest"
    align_corners: bool | None = None
    recompute_scale_factor: bool | None = None

    def __post_init__(self) -> None:
        if isinstance(self.scale_factor, Sequence):
            self.scale_factor = tuple(map(float, self.scale_factor))
        elif self.scale_factor is not None:
            self.scale_factor = float(self.scale_factor)

    def extra_repr(self) -> str:
        amount = "size" if self.scale_factor is None else "scale_factor"
        return f"{amount}={getattr(self, amount)!r}, mode={self.mode!r}"


class UpsamplingNearest2d(Upsample):
    """`Upsample` in the mode "nearest"."""

    def __init__(self, size: Sizes | None = None, scale_factor: Factors | None = None) -> None:
        super().__init__(size, scale_factor, "nearest")


class UpsamplingBilinear2d(Upsample):
    """`Upsample` in the mode "bilinear", with the corners aligned."""

    def __init__(self, size: Sizes | None = None, scale_factor: Factors | None = None) -> None:
        super().__init__(size, scale_factor, "bilinear", align_corners=True)


@wraps("F.pixel_shuffle", "upscale_factor")
class PixelShuffle(FunctionLayer):
    upscale_factor: int


@wraps("F.pixel_unshuffle", "downscale_factor")
class PixelUnshuffle(FunctionLayer):
    downscale_factor: int


@wraps("F.channel_shuffle", "groups")
class ChannelShuffle(FunctionLayer):
    groups: int


@wraps("F.unfold", "kernel_size dilation padding stride")
class Unfold(FunctionLayer):
    kernel_size: Sizes
    dilation: Sizes = 1
    padding: Sizes = 0
    stride: Sizes = 1


@wraps("F.fold", "output_size kernel_size dilation padding stride")
class Fold(FunctionLayer):
    output_size: Sizes
    kernel_size: Sizes
    dilation: Sizes = 1
    padding: Sizes = 0
    stride: Sizes = 1
