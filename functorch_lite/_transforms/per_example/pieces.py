"""A part of every example's gradient, in a form that gives its norms and its weighted sum.

Each array here has the examples along its first axis.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Protocol

import jax
import jax.numpy as jnp
from jax import Array, lax

from functorch_lite._ops.linalg.products import contract
from functorch_lite._rules import wrap

# A norm from Gram matrices is trusted if it is this many times its possible rounding error.
_SAFETY = 1024
_MIN_PRODUCT_SIZE = 4096  # a smaller gradient is not worth compiling a second way to sum it


class Piece(Protocol):
    def squared_norms(self) -> Array:
        """For each example, in float32 or wider."""

    def weighted_sum(self, weights: Array) -> Array:
        """The sum over the examples. One whose weight is zero adds zero, even if it holds NaN."""


def norms_of(pieces: list[Piece], examples: Any) -> Array:
    """Each example's L2 norm over all the pieces."""
    squares = sum((piece.squared_norms() for piece in pieces), jnp.zeros(examples, jnp.float32))
    is_zero = squares == 0  # where the root's slope would spoil a derivative of the norms
    return jnp.where(is_zero, 0, jnp.sqrt(jnp.where(is_zero, 1, squares)))


def _widened(x: Array) -> Array:
    return x.astype(jnp.promote_types(x.dtype, jnp.float32))


def _squares(x: Array, first_axis: int = 1) -> Array:
    x = _widened(x)
    return (x * x.conj()).real.sum(range(first_axis, x.ndim))


def _kept(x: Array, weights: Array) -> Array:
    return jnp.where(lax.expand_dims(weights, range(1, x.ndim)) == 0, 0, _widened(x))


def _weighted(x: Array, weights: Array) -> Array:
    x = _kept(x, weights)
    return x * lax.expand_dims(weights, range(1, x.ndim)).astype(x.dtype)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Dense:
    """The gradients themselves."""

    gradients: Array

    def squared_norms(self) -> Array:
        return _squares(self.gradients)

    def weighted_sum(self, weights: Array) -> Array:
        def masked(x: Array) -> Array:
            return _weighted(x, weights).sum(0)

        def as_product(x: Array) -> Array:
            rows = _widened(x).reshape(x.shape[0], size)
            return _multiply("b,bn->n", weights.astype(rows.dtype), rows).reshape(x.shape[1:])

        size = math.prod(self.gradients.shape[1:])
        if not isinstance(size, int) or size < _MIN_PRODUCT_SIZE:
            return masked(self.gradients)
        # Masking makes a copy of all the gradients, and is needed only if an example is dropped.
        return lax.cond((weights == 0).any(), masked, as_product, self.gradients)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Product:
    """For each example and group, the matrix `left.T @ right`: a sum of a few outer products."""

    left: Array  # [examples, groups, terms, rows]
    right: Array  # [examples, groups, terms, columns]

    def squared_norms(self) -> Array:
        return _product_squared_norms(_widened(self.left), _widened(self.right))

    def weighted_sum(self, weights: Array) -> Array:
        left, right = _kept(self.left, weights), _weighted(self.right, weights)
        return contract(wrap(left), wrap(right), "bgtm", "bgtn", "gmn").array


def _multiply(equation: str, a: Array, b: Array) -> Array:
    return jnp.einsum(equation, a, b, precision="highest")


@jax.jit
def _product_squared_norms(left: Array, right: Array) -> Array:
    # |L.T @ R|^2 = trace(L.T R R.T L) = sum((L @ L.T) * (R @ R.T)), on [terms, terms] matrices.
    left_squares, right_squares = _squares(left, 3), _squares(right, 3)
    if left.shape[2] == 1:
        estimate = (left_squares * right_squares).sum((1, 2))
    else:
        left_gram, right_gram = (_multiply("bgsi,bgti->bgst", x, x) for x in (left, right))
        estimate = (left_gram * right_gram).sum((1, 2, 3))

    # That is spoilt if the terms cancel, or if a factor's squares leave the dtype's range. A norm
    # that is too low would let an example break the clipping bound, so then the product is formed.
    info = jnp.finfo(left.dtype)
    largest = (jnp.sqrt(lax.stop_gradient(left_squares * right_squares)).sum(2) ** 2).sum(1)
    underflow = info.tiny * math.prod(left.shape[2:]) * right_squares.sum((1, 2))
    underflow += info.tiny * math.prod(right.shape[2:]) * left_squares.sum((1, 2))
    error = info.eps * largest + underflow
    trusted = jnp.isfinite(estimate) & ((_SAFETY * error <= estimate) | (error < info.tiny**0.75))

    def row_by_row() -> Array:  # not example by example, which would gather a sharded batch
        @jax.checkpoint
        def add_row(total: Array, row: Array) -> tuple[Array, None]:
            return total + _squares(_multiply("bgt,bgtn->bgn", row, right)), None

        exact, _ = lax.scan(add_row, jnp.zeros_like(estimate), jnp.moveaxis(left, 3, 0))
        return jnp.where(trusted, estimate, exact)

    return jnp.maximum(lax.cond(trusted.all(), lambda: estimate, row_by_row), 0)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Rows:
    """For each example, a table of zeros with `values` added to its rows at `index`."""

    index: Array  # [examples, terms]; one that is out of range adds nothing
    values: Array  # [examples, terms, features]
    count: int = field(metadata={"static": True})

    def squared_norms(self) -> Array:
        def merge_repeats(index: Array, values: Array) -> Array:
            slots = jnp.searchsorted(jnp.sort(index), index)
            in_range = (index >= 0) & (index < self.count)
            return _add_rows(len(index), jnp.where(in_range, slots, -1), values)

        return _squares(jax.vmap(merge_repeats)(self.index, _widened(self.values)))

    def weighted_sum(self, weights: Array) -> Array:
        return _add_rows(self.count, self.index, _weighted(self.values, weights))


def _add_rows(count: Any, index: Array, values: Array) -> Array:
    table = jnp.zeros_like(values, shape=(count, values.shape[-1]))
    return table.at[index].add(values, mode="drop", wrap_negative_indices=False)
