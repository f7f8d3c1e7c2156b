"""A part of every example's gradient, in a form that gives norms, sums and inner products.

Each array here has the examples along its first axis.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import jax
import jax.numpy as jnp
from jax import Array, lax

from functorch_lite._jax import zeros_of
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

    def weighted_squares(self, weights: Array) -> Array:
        """`weighted_sum` of the squared magnitude of each element."""

    def inner_products(self, other: Self) -> Array:
        """With the same piece of other examples, as [examples, others]."""

    def built(self) -> Array:
        """The piece itself for each example, in float32 or wider."""


def norms_of(pieces: list[Piece], examples: Any) -> Array:
    """Each example's L2 norm over all the pieces."""
    squares = sum((piece.squared_norms() for piece in pieces), jnp.zeros(examples, jnp.float32))
    is_zero = squares == 0  # where the root's slope would spoil a derivative of the norms
    return jnp.where(is_zero, 0, jnp.sqrt(jnp.where(is_zero, 1, squares)))


def widened(x: Array) -> Array:
    return x.astype(jnp.promote_types(x.dtype, jnp.float32))


def _square(x: Array) -> Array:
    x = widened(x)
    return (x * x.conj()).real


def _squares(x: Array, first_axis: int = 1) -> Array:
    return _square(x).sum(range(first_axis, x.ndim))


def _inner(a: Array, b: Array) -> Array:
    """Each `a[i]` with each `b[j]`. A complex number counts as two real ones."""
    rows = (wrap(widened(x).reshape(x.shape[0], math.prod(x.shape[1:]))) for x in (a, b.conj()))
    return contract(next(rows), next(rows), "an", "bn", "ab").array.real


def _kept(x: Array, weights: Array) -> Array:
    return jnp.where(lax.expand_dims(weights, range(1, x.ndim)) == 0, 0, widened(x))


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
            rows = widened(x).reshape(x.shape[0], size)
            return _multiply("b,bn->n", weights.astype(rows.dtype), rows).reshape(x.shape[1:])

        size = math.prod(self.gradients.shape[1:])
        if not isinstance(size, int) or size < _MIN_PRODUCT_SIZE:
            return masked(self.gradients)
        # Masking makes a copy of all the gradients, and is needed only if an example is dropped.
        return lax.cond((weights == 0).any(), masked, as_product, self.gradients)

    def weighted_squares(self, weights: Array) -> Array:
        return _weighted(_square(self.gradients), weights).sum(0)

    def inner_products(self, other: Self) -> Array:
        return _inner(self.gradients, other.gradients)

    def built(self) -> Array:
        return widened(self.gradients)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Product:
    """For each example and group, the matrix `left.T @ right`: a sum of a few outer products."""

    left: Array  # [examples, groups, terms, rows]
    right: Array  # [examples, groups, terms, columns]

    def squared_norms(self) -> Array:
        return _product_squared_norms(widened(self.left), widened(self.right))

    def weighted_sum(self, weights: Array) -> Array:
        left, right = _kept(self.left, weights), _weighted(self.right, weights)
        return contract(wrap(left), wrap(right), "bgtm", "bgtn", "gmn").array

    def weighted_squares(self, weights: Array) -> Array:
        if self.left.shape[2] != 1:
            return Dense(self.built()).weighted_squares(weights)
        # Either factor's square may leave the dtype's range although the product's does not.
        left, right = widened(self.left), widened(self.right)
        size = lax.stop_gradient(abs(left).max(3, keepdims=True))
        size = jnp.where(jnp.isfinite(size) & (size > 0), size, 1)
        return Product(_square(left / size), _square(right * size)).weighted_sum(weights)

    def inner_products(self, other: Self) -> Array:
        return _product_inner_products(*jax.tree.map(widened, (self, other)))

    def built(self) -> Array:
        return _multiply("bgtm,bgtn->bgmn", widened(self.left), widened(self.right))


def _multiply(equation: str, a: Array, b: Array) -> Array:
    return jnp.einsum(equation, a, b, precision="highest")


def _norms_from_factors(left: Array, right: Array) -> tuple[Array, Array]:
    """The squared norms, and whether each can be trusted."""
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
    return estimate, trusted


@jax.jit
def _product_squared_norms(left: Array, right: Array) -> Array:
    estimate, trusted = _norms_from_factors(left, right)

    def row_by_row() -> Array:  # not example by example, which would gather a sharded batch
        @jax.checkpoint
        def add_row(total: Array, row: Array) -> tuple[Array, None]:
            return total + _squares(_multiply("bgt,bgtn->bgn", row, right)), None

        exact, _ = lax.scan(add_row, jnp.zeros_like(estimate), jnp.moveaxis(left, 3, 0))
        return jnp.where(trusted, estimate, exact)

    return jnp.maximum(lax.cond(trusted.all(), lambda: estimate, row_by_row), 0)


@jax.jit
def _product_inner_products(a: Product, b: Product) -> Array:
    def from_factors() -> Array:
        left = contract(wrap(a.left), wrap(b.left), "agsi", "bgti", "gasbt").array
        right = contract(wrap(a.right), wrap(b.right), "agsi", "bgti", "gasbt").array
        return (left * right).sum((0, 2, 4))

    def row_by_row() -> Array:
        @jax.checkpoint
        def add_row(total: Array, rows: list[Array]) -> tuple[Array, None]:
            built = (_multiply("bgt,bgtn->bgn", row, x.right) for row, x in zip(rows, (a, b)))
            return total + _inner(*built), None

        rows = [jnp.moveaxis(x.left, 3, 0) for x in (a, b)]
        return lax.scan(add_row, zeros_of(jax.make_jaxpr(from_factors)().out_avals[0]), rows)[0]

    first, second = (_norms_from_factors(x.left, x.right)[1].all() for x in (a, b))
    return lax.cond(first & second, from_factors, row_by_row)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Rows:
    """For each example, a table of zeros with `values` added to its rows at `index`."""

    index: Array  # [examples, terms]; one that is out of range adds nothing
    values: Array  # [examples, terms, features]
    count: int = field(metadata={"static": True})

    def _merged(self) -> tuple[Array, Array]:
        """An index and values for the same tables, in which only zeros repeat a row."""

        def merge(index: Array, values: Array) -> tuple[Array, Array]:
            slots = jnp.searchsorted(ordered := jnp.sort(index), index)
            in_range = (index >= 0) & (index < self.count)
            return ordered, _add_rows(len(index), jnp.where(in_range, slots, -1), values)

        return jax.vmap(merge)(self.index, widened(self.values))

    def squared_norms(self) -> Array:
        return _squares(self._merged()[1])

    def weighted_sum(self, weights: Array) -> Array:
        return _add_rows(self.count, self.index, _weighted(self.values, weights))

    def weighted_squares(self, weights: Array) -> Array:
        index, values = self._merged()
        return _add_rows(self.count, index, _weighted(_square(values), weights))

    def inner_products(self, other: Self) -> Array:
        (index, values), (other_index, other_values) = self._merged(), other._merged()
        products = contract(wrap(values), wrap(other_values), "asi", "bti", "asbt").array
        return jnp.where(index[:, :, None, None] == other_index, products, 0).sum((1, 3))

    def built(self) -> Array:
        return jax.vmap(_add_rows, (None, 0, 0))(self.count, self.index, widened(self.values))


def _add_rows(count: Any, index: Array, values: Array) -> Array:
    table = jnp.zeros_like(values, shape=(count, values.shape[-1]))
    return table.at[index].add(values, mode="drop", wrap_negative_indices=False)
