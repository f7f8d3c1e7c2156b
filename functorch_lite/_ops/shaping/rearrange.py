"""`rearrange`: einops reads the pattern, and the library's own ops move the elements."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from einops import EinopsError, array_api

from functorch_lite._ops.shaping.joining import stack
from functorch_lite._rules import Tensor, composite
from functorch_lite._rules.declare import plain_function
from functorch_lite.errors import ShapeError


@dataclass(frozen=True)
class _Standard:
    """A Tensor as the array API standard has it, and the part of its namespace that einops uses."""

    tensor: Tensor

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape)

    @property
    def ndim(self) -> int:
        return self.tensor.ndim

    def __array_namespace__(self) -> type[_Standard]:
        return _Standard

    def reshape(self, shape: Sequence[int]) -> _Standard:
        return _Standard(self.tensor.reshape(shape))

    def permute_dims(self, axes: Sequence[int]) -> _Standard:
        return _Standard(self.tensor.permute(axes))


@composite(name="rearrange")
def _rearrange(tensor: Tensor | Sequence[Tensor], pattern: str, lengths: Any) -> Tensor:
    whole = tensor if isinstance(tensor, Tensor) else stack(tensor)
    try:
        return array_api.rearrange(_Standard(whole), pattern, **dict(lengths)).tensor
    except EinopsError as error:
        cause = str(error).strip().splitlines()[-1].strip().rstrip(".")
        raise ShapeError(f"cannot apply {pattern!r} to {whole.shape}: {cause}.") from None


@plain_function(places="fl func")
def rearrange(tensor: Tensor | Sequence[Tensor], pattern: str, **axes_lengths: int) -> Tensor:
    """Reorder, split and merge dimensions by an einops pattern, as in `"b c h w -> b (h w) c"`.

    A list of tensors is stacked first. `axes_lengths` gives the sizes that the shape leaves open.
    """
    return _rearrange(tensor, pattern, tuple(axes_lengths.items()))
