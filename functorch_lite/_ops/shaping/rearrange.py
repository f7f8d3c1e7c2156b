"""einops on Tensors: it reads the pattern, and the library's own ops move the elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import einops
from einops._backends import AbstractBackend

from functorch_lite._ops.shaping.joining import cat, stack
from functorch_lite._registry import find
from functorch_lite._rules import Tensor, composite
from functorch_lite._rules.declare import plain_function
from functorch_lite.errors import ShapeError


class _Backend(AbstractBackend):
    """einops finds this among the subclasses, so that all its functions take Tensors."""

    framework_name = "functorch_lite"

    def is_appropriate_type(self, tensor: Any) -> bool:
        return isinstance(tensor, Tensor)

    def is_float_type(self, x: Tensor) -> bool:
        return x.is_floating_point()

    def to_numpy(self, x: Tensor) -> Any:
        return x.numpy(force=True)

    def shape(self, x: Tensor) -> tuple[int, ...]:
        return tuple(x.shape)

    def transpose(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return x.permute(axes)

    def reduce(self, x: Tensor, operation: str, axes: Sequence[int]) -> Tensor:
        if operation == "prod":  # it takes one dimension
            return x.movedim(tuple(axes), tuple(range(len(axes)))).flatten(0, len(axes) - 1).prod(0)
        return getattr(x, {"min": "amin", "max": "amax"}.get(operation, operation))(axes)

    def add_axes(self, x: Tensor, n_axes: int, pos2len: dict[int, int]) -> Tensor:
        for position in pos2len:
            x = x.unsqueeze(position)
        return x.expand([pos2len.get(position, -1) for position in range(n_axes)])

    def stack_on_zeroth_dimension(self, tensors: list[Tensor]) -> Tensor:
        return stack(tensors)

    def concat(self, tensors: list[Tensor], axis: int) -> Tensor:
        return cat(tensors, axis)

    def einsum(self, pattern: str, *operands: Tensor) -> Tensor:
        return find("einsum").function(pattern, *operands)


@composite(name="rearrange")
def _rearrange(tensor: Tensor | Sequence[Tensor], pattern: str, lengths: Any) -> Tensor:
    whole = tensor if isinstance(tensor, Tensor) else stack(tensor)
    try:
        return einops.rearrange(whole, pattern, **dict(lengths))
    except einops.EinopsError as error:
        cause = str(error).strip().splitlines()[-1].strip().rstrip(".")
        raise ShapeError(f"cannot apply {pattern!r} to {whole.shape}: {cause}.") from None


@plain_function(places="fl func")
def rearrange(tensor: Tensor | Sequence[Tensor], pattern: str, **axes_lengths: int) -> Tensor:
    """Reorder, split and merge dimensions by an einops pattern, as in `"b c h w -> b (h w) c"`.

    A list of tensors is stacked first. `axes_lengths` gives the sizes that the shape leaves open.
    """
    return _rearrange(tensor, pattern, tuple(axes_lengths.items()))
