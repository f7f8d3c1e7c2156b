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
from jax import Array, lax

from functorch_lite._jax import kind_of, run_equation, settings_of
from functorch_lite._rules.jaxprs.dataflow import Dataflow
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
    """A gradient as disjoint pieces. `assemble` takes an array for each, and puts them in place.

    It only moves their elements, in any dtype, and may negate a whole piece.
    """

    sources: list[Source]
    assemble: Callable[[Iterator[Array]], Array]

    @property
    def is_factored(self) -> bool:
        return any(source.make is not Dense for source in self.sources)


class Search:
    """Reads gradients from their ends. A subclass says which factors suit its own purpose.

    This one chooses for norms and weighted sums.
    """

    opens_checkpoints = False  # their factors would outlive them, and take the memory they save

    def keeps_product(self, terms: int, rows: int, columns: int) -> bool:
        """Either way the product is formed once; Gram matrices replace each example's copy."""
        factors, product = terms * (rows + columns), rows * columns
        return 0 < factors < product and terms * factors < _ELEMENT_COST * product

    def keeps_rows(self, terms: int, count: int) -> bool:
        return 0 < terms < count

    def ignores_cast(self, old: Any, new: Any) -> bool:
        return bool(old == new)

    def of_parameter(self, flow: Dataflow, gradient: Any, parameter: Any) -> Factoring:
        """How to hold the `gradient` of `parameter`. Both are values of `flow`."""
        return self.of_value(flow, gradient)

    def of_value(self, flow: Dataflow, value: Any) -> Factoring:
        is_static = all(isinstance(size, int) for size in value.aval.shape)
        is_real = jnp.issubdtype(value.aval.dtype, jnp.floating)
        factoring = self._factored(flow, value) if is_static and is_real else None
        return factoring if factoring and factoring.is_factored else whole(value)

    def of_last_step(self, flow: Dataflow, equation: Any) -> Factoring | None:
        """The factors of an equation that does more than move elements, if it has any."""
        kind = kind_of(equation)
        if kind == "product":
            return _matrix_product(equation, self)
        if kind == "convolution":
            return _convolution(equation, self)
        if kind == "scatter_add" and flow.is_zero(equation.invars[0]):
            return _scatter(equation, self)
        return None

    def _factored(self, flow: Dataflow, value: Any) -> Factoring | None:
        if (inner := flow.inside_op(value)) is not None:
            return self.of_value(flow, inner)
        equation = flow.producer(value)
        if equation is None:
            return None
        kind, operands = kind_of(equation), equation.invars
        if not all(isinstance(size, int) for x in operands for size in x.aval.shape):
            return None
        if kind == "to" and self.ignores_cast(operands[0].aval.dtype, value.aval.dtype):
            return self.of_value(flow, operands[0])
        keeps_size = kind in ("expand", "sum") and operands[0].aval.size == value.aval.size
        if kind in _LAYOUT or keeps_size:
            return _rearranged(equation, [self.of_value(flow, operand) for operand in operands])
        return self.of_last_step(flow, equation)


def whole(gradient: Any) -> Factoring:
    return Factoring([Source([gradient], Dense)], next)


def _rearranged(equation: Any, parts: list[Factoring]) -> Factoring:
    def assemble(sums: Iterator[Array]) -> Array:
        arrays = [part.assemble(sums) for part in parts]
        return run_equation(equation, [x.astype(jnp.result_type(*arrays)) for x in arrays])[0]

    return Factoring([source for part in parts for source in part.sources], assemble)


def summed_terms(equation: Any) -> Factoring:
    """A sum over some axes, as the product of its terms with a column of ones."""
    (terms,), (result,), axes = equation.invars, equation.outvars, settings_of(equation)["axes"]

    def make(x: Array) -> Product:
        right = _grouped(x, [], axes, [axis for axis in range(x.ndim) if axis not in axes])
        return Product(jnp.ones((*right.shape[:2], 1), x.dtype), right)

    return Factoring([Source([terms], make)], partial(_reshaped_like, result))


def _size(value: Any, axes: Sequence[int]) -> int:
    return math.prod(value.aval.shape[axis] for axis in axes)


def _grouped(x: Array, *groups: Sequence[int]) -> Array:
    """`x` with one axis for each group of its axes."""
    shape = [math.prod(x.shape[axis] for axis in group) for group in groups]
    return x.transpose([axis for group in groups for axis in group]).reshape(shape)


def _reshaped_like(result: Any, sums: Iterator[Array]) -> Array:
    return next(sums).reshape(result.aval.shape)


def _matrix_product(equation: Any, search: Search) -> Factoring | None:
    operands, (result,) = equation.invars, equation.outvars
    inner, batch = settings_of(equation)["dimension_numbers"]
    free = [
        [axis for axis in range(x.aval.ndim) if axis not in (*inner[side], *batch[side])]
        for side, x in enumerate(operands)
    ]
    if not search.keeps_product(_size(operands[0], inner[0]), *map(_size, operands, free)):
        return None

    def make(*arrays: Array) -> Product:
        return Product(*map(_grouped, arrays, batch, inner, free))

    return Factoring([Source(operands, make)], partial(_reshaped_like, result))


def _patches(x: Array, kernel: Sequence[int], positions: Sequence[int], params: Any) -> Array:
    """[channels, *spatial, images] as [channels, *offsets, positions * images].

    These are slices, since a gather would move one element at a time.
    """
    edges = [(*pad, gap - 1) for pad, gap in zip(params["padding"], params["lhs_dilation"])]
    x = lax.pad(x, jnp.zeros((), x.dtype), [(0, 0, 0), *edges, (0, 0, 0)])
    for axis in reversed(range(len(kernel))):
        step, gap = params["window_strides"][axis], params["rhs_dilation"][axis]
        starts, span = range(0, positions[axis] * step, step), (kernel[axis] - 1) * gap + 1
        x = jnp.concatenate([lax.slice_in_dim(x, i, i + span, gap, 1 + axis) for i in starts], -1)
    return x


def _convolution(equation: Any, search: Search) -> Factoring | None:
    """A convolution is a product of patches and the kernel, which here is the layer's cotangent."""
    (images, kernel), (result,), params = equation.invars, equation.outvars, settings_of(equation)
    image_axes, kernel_axes, result_axes = params["dimension_numbers"]
    count, columns, *positions = (result.aval.shape[axis] for axis in result_axes)
    terms, rows = _size(kernel, kernel_axes[1:]), count * math.prod(positions)
    is_grouped = params["feature_group_count"] * params["batch_group_count"] > 1
    if is_grouped or not search.keeps_product(terms, rows, columns):
        return None

    def make(x: Array, g: Array) -> Product:
        window = [g.shape[axis] for axis in kernel_axes[2:]]
        patches = _patches(x.transpose(*image_axes[1:], image_axes[0]), window, positions, params)
        left = patches.reshape(1, terms, rows)
        return Product(left, _grouped(g, [], kernel_axes[1:], kernel_axes[:1]))

    def assemble(sums: Iterator[Array]) -> Array:
        total = next(sums).reshape(*positions, count, columns)
        return jnp.moveaxis(total, range(total.ndim), (*result_axes[2:], *result_axes[:2]))

    return Factoring([Source((images, kernel), make)], assemble)


def _scatter(equation: Any, search: Search) -> Factoring | None:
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
        or not search.keeps_rows(index.aval.size, count)
    ):
        return None

    def make(index: Array, values: Array) -> Rows:
        return Rows(index.ravel(), values.reshape(index.size, math.prod(row)), count)

    return Factoring([Source((index, values), make)], partial(_reshaped_like, table))
