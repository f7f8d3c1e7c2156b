"""One batch's Kronecker factors, from the pieces of its per-example gradients.

A piece `sum over positions of outer(cotangent, input)` has the block `kron(G, A)`. G sums the
cotangents' outer products over the positions, and A averages those of the inputs. A factor has an
axis for groups, and is [groups, n, n], or [groups, n] if only its diagonal is kept.
"""

import math
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import Array

from functorch_lite._jax import kind_of
from functorch_lite._ops.linalg.products import matmul_precision
from functorch_lite._rules.equations import op_of
from functorch_lite._rules.jaxprs.dataflow import Dataflow
from functorch_lite._transforms.per_example.factors import (
    Factoring,
    Search,
    Source,
    summed_terms,
    whole,
)
from functorch_lite._transforms.per_example.pieces import Dense, Piece, Product, Rows, widened
from functorch_lite.curvature import _directions
from functorch_lite.curvature._backward import Backward
from functorch_lite.curvature._batch import Batch, Part

_MOVES = ("expand", "reshape", "permute", "squeeze", "to", "clone", "split", "slice", "unbind")


class _ForKronecker(Search):
    """Every product counts, whatever it costs."""

    opens_checkpoints = True

    def keeps_product(self, terms: int, rows: int, columns: int) -> bool:
        return terms * rows * columns > 0

    def keeps_rows(self, terms: int, count: int) -> bool:
        return terms * count > 0

    def ignores_cast(self, old: Any, new: Any) -> bool:
        return bool(jnp.issubdtype(old, jnp.floating))

    def of_parameter(self, flow: Dataflow, gradient: Any, parameter: Any) -> Factoring:
        # A bias's gradient is a cotangent, which may end in any step. Only its use gives it away.
        if not (sizes := _sums_with(flow, parameter)):
            return self.of_value(flow, gradient)
        shape = gradient.aval.shape
        if sum(size != 1 for size in shape) > 1 or 0 in shape:
            return whole(gradient)
        if (factoring := _ForBias(max(sizes)).of_value(flow, gradient)).is_factored:
            return factoring

        def make(g: Array) -> Product:
            return Product(jnp.ones((1, 1, 1), g.dtype), g.reshape(1, 1, -1))

        return Factoring([Source([gradient], make)], lambda sums: next(sums).reshape(shape))


@dataclass
class _ForBias(_ForKronecker):
    largest: int  # of the tensors that it is added to; a larger sum belongs to a later layer

    def of_last_step(self, flow: Dataflow, equation: Any) -> Factoring | None:
        is_own = kind_of(equation) == "sum" and 0 < equation.invars[0].aval.size <= self.largest
        return summed_terms(equation) if is_own else None


def _sums_with(flow: Dataflow, value: Any) -> list[int] | None:
    """The sizes of the sums that `value` is a term of; None if it has any other use."""
    sizes: list[int] = []
    for equation in flow.readers(value):
        if op := op_of(equation):
            position = next(i for i, x in enumerate(equation.invars) if x is value)
            group = next((group for group in op.linear_groups() if position in group), set())
            adds, moves = len(group) > 1, len(group) == len(equation.invars) == 1
        else:
            adds, moves = kind_of(equation) in ("add", "sub"), kind_of(equation) in _MOVES
        if not (adds or moves):
            return None
        for result in equation.outvars:
            if (found := [result.aval.size] if adds else _sums_with(flow, result)) is None:
                return None
            sizes += found
    return sizes


def factors(batch: Batch, kind: str, samples: int, max_width: int, key: Any = None) -> Part:
    """For each leaf, a pair (G, A) for each of its blocks, summed over the examples.

    The form says which blocks are diagonal. The layout gives each element of a leaf its position
    among the leaf's blocks, when those are laid end to end, each as [groups, outputs, inputs].
    """
    if kind == "exact":
        directions = _directions.exact(batch, 'use kind="sampled".', convex=True)
    elif kind == "sampled":
        directions = _directions.sampled(batch, samples, key)
    else:
        directions = _directions.empirical(batch)
    backward = Backward(batch, _ForKronecker())
    flags, by_leaf = backward.cotangent_flags(), backward.gradients.by_leaf

    def output_factors(pieces: list[Piece], signs: Array) -> list[Array]:
        return [_output_factor(x, max_width) for x in map(_oriented, pieces, flags)]

    def input_factors(pieces: list[Piece], weights: Array) -> list[Array]:
        pieces = list(map(_oriented, pieces, flags))
        is_dense[:] = [isinstance(x, Dense) for x in pieces]
        return [_input_factor(x, weights, max_width) for x in pieces]

    is_dense: list[bool] = []
    sums, faults = backward.total(directions, output_factors, input_factors)
    pairs = list(zip(sums[: len(flags)], sums[len(flags) :]))
    form = [(dense, g.shape, a.shape) for dense, (g, a) in zip(is_dense, pairs)]

    numbered = []  # from 1, since assembling may negate them
    for leaf in by_leaf(zip(backward.gradients.sources, pairs, flags)):
        start = 1
        for source, (g, a), own in leaf:
            shape = (*g.shape[:2], a.shape[1])
            block = start + jnp.arange(math.prod(shape), dtype=jnp.int32).reshape(shape)
            start += block.size
            if source.make is Dense:
                numbered.append(block.reshape(source.values[0].aval.shape))
            else:
                numbered.append(block if own == [True, False] else block.mT)
    layout = [abs(x) - 1 for x in backward.gradients.assemble(numbered)]
    return Part(by_leaf(pairs), faults, by_leaf(form), layout)


def _oriented(piece: Piece, flags: list[bool]) -> Piece:
    """A product has its inputs on the left, and its cotangents on the right."""
    if not isinstance(piece, Product) or flags in ([False, True], [True]):
        return piece
    return Product(piece.right, piece.left) if flags == [True, False] else Dense(piece.built())


def _outer_products(x: Array, max_width: int) -> Array:
    """Summed, for `x` of [examples, groups, positions, n]."""
    x = widened(x)
    if x.shape[3] > max_width:
        return (x * x).sum((0, 2))
    # `contract` would make a transposed copy, which for so few columns costs more than it saves.
    rows = x.swapaxes(0, 1).reshape(x.shape[1], -1, x.shape[3])
    return jnp.einsum("gtm,gtn->gmn", rows, rows, precision=matmul_precision())


def _output_factor(piece: Any, max_width: int) -> Array:
    if isinstance(piece, Dense):
        return (piece.built() ** 2).sum(0).reshape(1, -1)
    return _outer_products(
        piece.values[:, None] if isinstance(piece, Rows) else piece.right, max_width
    )


def _input_factor(piece: Any, weights: Array, max_width: int) -> Array:
    """Each weight is 0 or 1."""
    if isinstance(piece, Product):
        inputs = jnp.where(weights[:, None, None, None] == 0, 0, piece.left)
        return _outer_products(inputs, max_width) / piece.left.shape[2]
    if isinstance(piece, Dense):
        return weights.sum().reshape(1, 1)
    # The inputs of a table are one-hot, so their outer products count the uses of each row.
    shares = jnp.full((*piece.index.shape, 1), 1 / piece.index.shape[1], weights.dtype)
    return Rows(piece.index, shares, piece.count).weighted_sum(weights).T
