"""Finding the factors of one example's gradient, by reading its backward pass from the end.

A weight's gradient is usually the last thing that a rule computes: a product, a convolution or a
scatter, and then perhaps a change of layout. That step is left out, and its operands are kept
instead. Any other ending, such as the sum that tied weights need, is simply computed. So the result
is exact whatever the function does with its parameters.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from functorch_lite._jax import kind_of, run_equation, settings_of
from functorch_lite._rules.dataflow import Dataflow
from functorch_lite._transforms.per_example.pieces import Dense, Piece, Product, Rows

# Storing and twice reading an element of an example's gradient takes about as long as this many
# multiply-adds in a matrix product. `python -m benchmarks.clipping` times both sides of the switch.
_ELEMENT_COST = 64
# These move elements without changing the sum of their squares.
_LAYOUT = ("permute", "reshape", "squeeze", "flip", "neg", "clone", "cat")


class Source(NamedTuple):
    """How to make a Piece from the arrays of some values."""

    values: Sequence[Any]
    make: Callable[..., Piece]


class Factoring(NamedTuple):
    """A gradient as disjoint pieces. `assemble` takes an array for each, and puts them in place."""

    sources: list[Source]
    assemble: Callable[[Iterator[Array]], Array]

    @property
    def is_factored(self) -> bool:
        return any(source.make is not Dense for source in self.sources)


def factoring_of(flow: Dataflow, gradient: Any) -> Factoring:
    """The cheapest way to hold `gradient`, a value of `flow`."""
    shape, dtype = gradient.aval.shape, gradient.aval.dtype
    is_static = all(isinstance(size, int) for size in shape)
    factoring = (
        _factored(flow, gradient) if is_static and jnp.issubdtype(dtype, jnp.floating) else None
    )
    if factoring and factoring.is_factored:
        return factoring
    return Factoring([Source([gradient], Dense)], lambda sums: next(sums).astype(dtype))


def _factored(flow: Dataflow, gradient: Any) -> Factoring | None:
    if (inner := flow.inside_op(gradient)) is not None:
        return factoring_of(flow, inner)
    equation = flow.producer(gradient)
    if equation is None:
        return None
    if not all(isinstance(size, int) for value in equation.invars for size in value.aval.shape):
        return None
    kind, operands = kind_of(equation), equation.invars
    keeps_elements = kind in ("expand", "to") and (
        (operands[0].aval.size, operands[0].aval.dtype) == (gradient.aval.size, gradient.aval.dtype)
    )
    if kind in _LAYOUT or keeps_elements:
        return _rearranged(equation, [factoring_of(flow, operand) for operand in operands])
    if kind == "product":
        return _matrix_product(equation)
    if kind == "convolution":
        return _convolution(equation)
    if kind == "scatter_add" and flow.is_zero(operands[0]):
        return _scatter(equation)
    return None


def _rearranged(equation: Any, parts: list[Factoring]) -> Factoring:
    def assemble(sums: Iterator[Array]) -> Array:
        return run_equation(equation, [part.assemble(sums) for part in parts])[0]

    return Factoring([source for part in parts for source in part.sources], assemble)


def _factors_are_cheaper(terms: int, rows: int, columns: int) -> bool:
    """Either way the product is formed once; Gram matrices replace its copy for each example."""
    factors, product = terms * (rows + columns), rows * columns
    return 0 < factors < product and terms * factors < _ELEMENT_COST * product


def _size(value: Any, axes: Sequence[int]) -> int:
    return math.prod(value.aval.shape[axis] for axis in axes)


def _grouped(x: Array, *groups: Sequence[int]) -> Array:
    """`x` with one axis for each group of its axes."""
    shape = [math.prod(x.shape[axis] for axis in group) for group in groups]
    return x.transpose([axis for group in groups for axis in group]).reshape(shape)


def _reshaped_like(result: Any, sums: Iterator[Array]) -> Array:
    return next(sums).reshape(result.aval.shape).astype(result.aval.dtype)


def _matrix_product(equation: Any) -> Factoring | None:
    operands, (result,) = equation.invars, equation.outvars
    inner, batch = settings_of(equation)["dimension_numbers"]
    free = [
        [axis for axis in range(x.aval.ndim) if axis not in (*inner[side], *batch[side])]
        for side, x in enumerate(operands)
    ]
    if not _factors_are_cheaper(_size(operands[0], inner[0]), *map(_size, operands, free)):
        return None

    def make(*arrays: Array) -> Product:
        return Product(*map(_grouped, arrays, batch, inner, free))

    return Factoring([Source(operands, make)], partial(_reshaped_like, result))


def _patches(x: Array, kernel: Sequence[int], positions: Sequence[int], params: Any) -> Array:
    """[images, channels, *spatial] as [images, channels, position, offset, position, ...]."""
    edges = [(*pad, gap - 1) for pad, gap in zip(params["padding"], params["lhs_dilation"])]
    x = lax.pad(x, jnp.zeros((), x.dtype), [(0, 0, 0), (0, 0, 0), *edges])
    for axis in reversed(range(len(kernel))):
        starts = np.arange(positions[axis]) * params["window_strides"][axis]
        offsets = np.arange(kernel[axis]) * params["rhs_dilation"][axis]
        x = x.take(starts[:, None] + offsets, axis=2 + axis, mode="clip")
    return x


def _convolution(equation: Any) -> Factoring | None:
    """A convolution is a product of patches and the kernel, which here is the layer's cotangent."""
    (images, kernel), (result,), params = equation.invars, equation.outvars, settings_of(equation)
    image_axes, kernel_axes, result_axes = params["dimension_numbers"]
    count, columns, *positions = (result.aval.shape[axis] for axis in result_axes)
    terms, rows = _size(kernel, kernel_axes[1:]), count * math.prod(positions)
    is_grouped = params["feature_group_count"] * params["batch_group_count"] > 1
    if is_grouped or not _factors_are_cheaper(terms, rows, columns):
        return None

    def make(x: Array, g: Array) -> Product:
        window = [g.shape[axis] for axis in kernel_axes[2:]]
        patches = _patches(x.transpose(image_axes), window, positions, params)
        left = _grouped(patches, [], range(1, patches.ndim, 2), [*range(2, patches.ndim, 2), 0])
        return Product(left, _grouped(g, [], kernel_axes[1:], kernel_axes[:1]))

    def assemble(sums: Iterator[Array]) -> Array:
        total = next(sums).reshape(*positions, count, columns).astype(result.aval.dtype)
        return jnp.moveaxis(total, range(total.ndim), (*result_axes[2:], *result_axes[:2]))

    return Factoring([Source((images, kernel), make)], assemble)


def _scatter(equation: Any) -> Factoring | None:
    """Whole rows added to a table of zeros, as in the gradient of an embedding."""
    (_, index, values), (table,) = equation.invars, equation.outvars
    if not table.aval.ndim:
        return None
    (count, *row), leading = table.aval.shape, index.aval.shape[:-1]
    whole_rows = lax.ScatterDimensionNumbers(
        tuple(range(len(leading), values.aval.ndim)), (0,), (0,)
    )
    if (
        settings_of(equation)["dimension_numbers"] != whole_rows
        or settings_of(equation)["mode"] == lax.GatherScatterMode.CLIP
        or values.aval.shape != (*leading, *row)
        or not 0 < index.aval.size < count
    ):
        return None

    def make(index: Array, values: Array) -> Rows:
        return Rows(index.ravel(), values.reshape(index.size, math.prod(row)), count)

    return Factoring([Source((index, values), make)], partial(_reshaped_like, table))
