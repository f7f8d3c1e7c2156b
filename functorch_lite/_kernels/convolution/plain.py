"""Convolution and its two gradients, in the plain formulation that every platform can run.

The three are the partial derivatives of one trilinear form, `<conv(input, weight), output>`. Each
takes two of those operands and gives an array shaped like the third. All three operands may have
leading *stack* axes, which is how `vmap` reaches them; an operand that lacks one has size 1 there.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._kernels.windows import Padding, Sizes, Windows

Operand = Literal["input", "weight", "output"]
OPERANDS: tuple[Operand, ...] = ("input", "weight", "output")

# Gives one operand from the other two, with channels last: images are [batch, *spatial, channels]
# and weights are [*kernel, inputs of a group, outputs]. The int is the number of groups.
Formulation = Callable[[jax.Array, jax.Array, Windows, int], jax.Array]


@dataclass(frozen=True)
class Convolution:
    """A convolution's geometry, and the shapes of its operands in PyTorch's layout."""

    input: Sizes  # [*stack, batch, channels, *spatial]
    weight: Sizes  # [*stack, outputs, inputs of a group, *kernel]
    output: Sizes  # [*stack, batch, outputs, *spatial]
    stride: Sizes
    dilation: Sizes
    before: Sizes
    groups: int
    precision: str

    @property
    def windows(self) -> Windows:
        rank = len(self.stride)
        sizes = self.input[-rank:], self.output[-rank:], self.weight[-rank:]
        return Windows(*sizes, self.stride, self.dilation, self.before)

    @property
    def is_empty(self) -> bool:
        return 0 in (*self.input, *self.weight, *self.output)

    def stacked(self, input: int, weight: int, output: int) -> "Convolution":
        """The same with a new first stack axis, of the given size in each operand."""
        return replace(
            self,
            input=(input, *self.input),
            weight=(weight, *self.weight),
            output=(output, *self.output),
        )


class Folding:
    """Moves an operand's channels last, and merges its stack axes into the axes that it has.

    A stack axis that the weight lacks is more batch; one that the input lacks, more output
    channels; one that the output lacks, more input channels. Those that all three have are
    independent convolutions, and become one leading axis.

    `native` names the operand that the native kernels are to compute, if it is for them. They
    always take that leading axis, in which an image that is given may have size 1, and they take
    weights in PyTorch's order.
    """

    def __init__(self, conv: Convolution, operand: Operand, native: Operand | None = None) -> None:
        rank, shape = len(conv.stride), getattr(conv, operand)
        depth = len(shape) - rank - 2
        lacking: dict[Operand | None, list[int]] = {name: [] for name in (*OPERANDS, None)}
        for axis in range(depth):
            lacks = (name for name in OPERANDS if getattr(conv, name)[axis] == 1)
            lacking[next(lacks, None)].append(axis)
        for name in OPERANDS:
            if native and name not in (native, "weight") and not lacking[None]:
                lacking[None] = [
                    axis
                    for axis in lacking[name]
                    if conv.weight[axis] > 1 and getattr(conv, native)[axis] > 1
                ]
                lacking[name] = [axis for axis in lacking[name] if axis not in lacking[None]]
        spatial = [f"spatial {axis}" for axis in range(rank)]
        self.sizes: dict[Hashable, int] = {
            **dict(enumerate(shape[:depth])),
            **dict(zip(spatial, shape[-rank:])),
            "batch": conv.input[depth],
            "group": conv.groups,
            "in": conv.weight[depth + 1],
            "out": conv.weight[depth] // conv.groups,
        }
        inputs, outputs = [*lacking["output"], "in"], ["group", *lacking["input"], "out"]
        batch, each_spatial = [*lacking["weight"], "batch"], [[label] for label in spatial]
        merged: list[Sequence[Hashable]]
        self.moved: tuple[Sizes, Sizes]  # where the channel axes are, and where they go
        if operand == "weight" and native:
            self.moved = (), ()
            own, merged = ["group", "out", "in", *spatial], [outputs, inputs, *each_spatial]
        elif operand == "weight":
            self.moved = (depth + 1, depth), (-2, -1)
            own, merged = [*spatial, "in", "group", "out"], [*each_spatial, inputs, outputs]
        else:
            self.moved = (depth + 1,), (-1,)
            channels, last = (["group", *inputs], "in") if operand == "input" else (outputs, "out")
            own, merged = ["batch", *spatial, "group", last], [batch, *each_spatial, channels]
        self.is_stack = bool(lacking[None] or native)
        merged = [lacking[None], *merged] if self.is_stack else merged
        self.target = [label for labels in merged for label in labels]
        self.source = [label for label in (*range(depth), *own) if label in self.target]
        self.folded_shape = [math.prod(self._sizes(labels)) for labels in merged]
        kept = [size for axis, size in enumerate(shape) if axis not in self.moved[0]]
        self.moved_shape = [*kept, *(shape[axis] for axis in self.moved[0])]

    def _sizes(self, labels: Sequence[Hashable]) -> list[int]:
        return [self.sizes[label] for label in labels]

    def _reorder(self, array: jax.Array, old: list[Hashable], new: list[Hashable]) -> jax.Array:
        if old == new:
            return array
        return array.reshape(self._sizes(old)).transpose([old.index(label) for label in new])

    # The channels move in a step of their own, outermost, so that XLA sees it undo the last step
    # of the previous layer and removes both.
    def fold(self, array: jax.Array) -> jax.Array:
        ordered = self._reorder(jnp.moveaxis(array, *self.moved), self.source, self.target)
        return ordered.reshape(self.folded_shape)

    def unfold(self, array: jax.Array) -> jax.Array:
        ordered = self._reorder(array, self.target, self.source)
        return jnp.moveaxis(ordered.reshape(self.moved_shape), *self.moved[::-1])


def solve_with(
    conv: Convolution,
    wanted: Operand,
    given: tuple[jax.Array, jax.Array],
    single: Formulation,
    stack: Formulation,
) -> jax.Array:
    """Compute one operand from the other two, which are `given` in the order of OPERANDS.

    `stack` does the work of `single` along a leading axis.
    """
    if conv.is_empty:
        return jnp.zeros(getattr(conv, wanted), given[0].dtype)
    others = [name for name in OPERANDS if name != wanted]
    first, second = (Folding(conv, name).fold(array) for name, array in zip(others, given))
    folding = Folding(conv, wanted)
    formulation = stack if folding.is_stack else single
    with jax.default_matmul_precision(conv.precision):
        return folding.unfold(formulation(first, second, conv.windows, conv.groups))


def solve(conv: Convolution, wanted: Operand, given: tuple[jax.Array, jax.Array]) -> jax.Array:
    """`solve_with` the plain formulation."""
    single = {"output": forward, "input": input_gradient, "weight": weight_gradient}[wanted]
    return solve_with(conv, wanted, given, single, jax.vmap(single, (0, 0, None, None)))


def xla_convolution(
    x: jax.Array,
    weight: jax.Array,
    stride: Sizes,
    padding: Padding,
    spread: Sizes | None,
    dilation: Sizes,
    *,
    groups: int = 1,
    batch_groups: int = 1,
) -> jax.Array:
    """XLA's convolution, always with channels last.

    On a CPU any other layout is a hundred times slower inside a loop, where XLA does not change it.
    """
    spatial = "DHW"[-len(stride) :]
    layout = (f"N{spatial}C", f"{spatial}IO", f"N{spatial}C")
    # A sum over an explicitly sharded axis, as a weight gradient's is, must say where it ends up.
    sharding = jax.typeof(x).sharding
    summed = sharding.update(spec=jax.P(sharding.spec[0])) if sharding.spec[-1] else None
    return lax.conv_general_dilated(
        x,
        weight,
        stride,
        padding,
        spread,
        dilation,
        layout,
        groups,
        batch_groups,
        out_sharding=summed,
    )


def forward(x: jax.Array, weight: jax.Array, windows: Windows, groups: int) -> jax.Array:
    return xla_convolution(
        x, weight, windows.stride, windows.padding, None, windows.dilation, groups=groups
    )


def transposed_weight(weight: jax.Array, groups: int) -> jax.Array:
    """The kernel mirrored, with the inputs and outputs of each group exchanged."""
    *kernel, inputs, outputs = weight.shape
    mirrored = lax.rev(weight, range(len(kernel)))
    if groups == 1:
        return mirrored.mT
    grouped = mirrored.reshape(*kernel, inputs, groups, -1)
    return grouped.swapaxes(-1, -3).reshape(*kernel, outputs // groups, groups * inputs)


def input_gradient(weight: jax.Array, g: jax.Array, windows: Windows, groups: int) -> jax.Array:
    mirrored, ones = transposed_weight(weight, groups), (1,) * windows.rank
    padding = windows.transposed_padding
    return xla_convolution(
        g, mirrored, ones, padding, windows.stride, windows.dilation, groups=groups
    )


def weight_gradient(x: jax.Array, g: jax.Array, windows: Windows, groups: int) -> jax.Array:
    # The cotangent slides over the input as a kernel, with the batch in the place of the channels.
    images, kernel = x.swapaxes(0, -1), jnp.moveaxis(g, 0, -2)
    gradient = xla_convolution(
        images, kernel, windows.dilation, windows.padding, None, windows.stride, batch_groups=groups
    )
    return jnp.moveaxis(gradient, 0, -2)
