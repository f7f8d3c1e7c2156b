"""A contraction of two arrays on a CPU, laid out as the matrix product that moves least data.

XLA's fast product takes [batch, rows, inner] on the left and either layout on the right. Left to
itself, XLA keeps the operands in the order given and transposes whatever does not fit, however big.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

# XLA folds a transposed left operand into a slower product. From these sizes up it pays to copy
# instead.
_MIN_INNER_TO_COPY = 512
_MIN_OUTER_TO_COPY = 128
_STRIDED_COST = 4  # moving single elements, against moving whole rows


class _Labelled(NamedTuple):
    array: Array
    labels: str

    def arranged(self, *groups: str) -> Array:
        """The array with one axis for each group of labels. A label that it lacks has size 1."""
        sizes = dict(zip(self.labels, self.array.shape))
        order = [self.labels.index(label) for label in "".join(groups) if label in sizes]
        shape = [math.prod(sizes.get(label, 1) for label in group) for group in groups]
        return self.array.transpose(order).reshape(shape)


class _Arrangement(NamedTuple):
    left: _Labelled
    right: _Labelled
    batch: str
    rows: str
    inner: str
    columns: str
    right_transposed: bool

    @property
    def right_groups(self) -> tuple[str, str]:
        return (self.columns, self.inner) if self.right_transposed else (self.inner, self.columns)


def _select(labels: str, among: str, but: str = "") -> str:
    return "".join(label for label in labels if label in among and label not in but)


def _layouts(a: _Labelled, b: _Labelled, result: str) -> Iterator[_Arrangement]:
    batch = _select(_select(result, a.labels), b.labels)
    for left, right in ((a, b), (b, a)):
        rows, columns = _select(left.labels, result, batch), _select(right.labels, result, batch)
        for inner in (_select(a.labels, b.labels, batch), _select(b.labels, a.labels, batch)):
            for right_transposed in (False, True):
                yield _Arrangement(left, right, batch, rows, inner, columns, right_transposed)


def contract(a: Array, b: Array, spec: tuple[str, str, str], precision: str) -> Array:
    """The einsum `spec`: (a's labels, b's, the result's). Each label is in two or three of them."""
    x, y, result = _Labelled(a, spec[0]), _Labelled(b, spec[1]), spec[2]
    sizes = dict(zip(x.labels + y.labels, a.shape + b.shape))

    def size(labels: str) -> int:
        return math.prod(sizes[label] for label in labels)

    def moved(source: str, target: str) -> int:
        before, after = ([label for label in s if sizes[label] > 1] for s in (source, target))
        if before == after:
            return 0
        return size(source) * (1 if before[-1] == after[-1] else _STRIDED_COST)

    def cost(layout: _Arrangement) -> int:
        left, right, batch, rows, inner, columns, _ = layout
        return (
            moved(left.labels, batch + rows + inner)
            + moved(right.labels, batch + "".join(layout.right_groups))
            + moved(batch + rows + columns, result)
        )

    layout = min(_layouts(x, y, result), key=cost)
    left, right, batch, rows, inner, columns, right_transposed = layout
    if size(inner) == 1:  # an outer product, which fuses with its neighbours as a multiplication
        return (x.arranged(*result, inner) * y.arranged(*result, inner)).squeeze(-1)

    leading = [batch] if batch else []
    lhs, rhs = left.arranged(*leading, rows, inner), right.arranged(*leading, *layout.right_groups)
    copy = (
        size(inner) >= _MIN_INNER_TO_COPY and min(size(rows), size(columns)) >= _MIN_OUTER_TO_COPY
    )
    copy = copy and not batch and moved(left.labels, rows + inner) > 0
    equation = "...ik,...jk->...ij" if right_transposed else "...ik,...kj->...ij"
    if copy:
        lhs = lax.optimization_barrier(lhs)
    product = jnp.einsum(equation, lhs, rhs, precision=precision)
    if copy:
        product = lax.optimization_barrier(product)
    labels = batch + rows + columns
    return _Labelled(product.reshape([sizes[label] for label in labels]), labels).arranged(*result)
