"""Convolution and its two gradients. The weights keep PyTorch's layout."""

from typing import Any

from jax import Array

from functorch_lite._kernels.convolution.plain import OPERANDS, Convolution, Folding, Operand
from functorch_lite._kernels.native import library
from functorch_lite._kernels.windows import Sizes

_MAX_REPEATS = 4  # up to here, a copy of the input for each output beats a group for each input


def _point(first: int, spatial: Sizes, missing: int) -> Sizes:
    return first, *[missing] * (3 - len(spatial)), *spatial


def solve(conv: Convolution, wanted: Operand, given: tuple[Array, Array]) -> Any:
    """As the plain `solve`."""
    if conv.is_empty or not library.takes(*given):
        return NotImplemented
    foldings = {name: Folding(conv, name, native=wanted) for name in OPERANDS}
    others = [name for name in OPERANDS if name != wanted]
    operands = {name: foldings[name].fold(array) for name, array in zip(others, given)}
    shapes = {name: tuple(folding.folded_shape) for name, folding in foldings.items()}
    (x_stack, batch, *_, inputs), (y_stack, *_, outputs) = shapes["input"], shapes["output"]

    groups, repeats = conv.groups, 1
    if 1 < groups == inputs < outputs <= _MAX_REPEATS * inputs:
        groups, inputs, repeats = outputs, outputs, outputs // inputs
        shapes["input"] = (*shapes["input"][:-1], inputs)
        if wanted != "input":
            operands["input"] = operands["input"].repeat(repeats, -1)

    windows = conv.windows
    sizes = (
        *(shapes["weight"][0], groups, x_stack, inputs // groups, y_stack, outputs // groups),
        *_point(batch, windows.input_size, 1),
        *_point(batch, windows.output_size, 1),
        *_point(1, windows.kernel_size, 1),
        *_point(1, windows.stride, 1),
        *_point(1, windows.dilation, 1),
        *_point(0, windows.before, 0),
    )
    (result,) = library.call(f"convolution_{wanted}", [*operands.values()], [shapes[wanted]], sizes)
    if wanted == "input" and repeats > 1:
        result = result.reshape(*result.shape[:-1], -1, repeats).sum(-1)
    return foldings[wanted].unfold(result).astype(given[0].dtype)
