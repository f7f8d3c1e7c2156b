"""The inner products and the moments of per-example gradients, mostly without building them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from functorch_lite._rules.no_grad import apply_no_grad
from functorch_lite._tensor.random_scope import rewinder
from functorch_lite._tensor.tensor import wrap
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import transform_of
from functorch_lite._transforms.crossing.point import VaryingTree
from functorch_lite._transforms.per_example.factors import Factoring, Search
from functorch_lite._transforms.per_example.gradients import Gradients, Reduced
from functorch_lite._transforms.per_example.pieces import Dense, Piece
from functorch_lite._transforms.vmap import check_options
from functorch_lite.errors import ArgumentError


class _ForInnerProducts(Search):
    """For each pair of examples, every term of one meets every term of the other."""

    def keeps_product(self, terms: int, rows: int, columns: int) -> bool:
        return 0 < terms**2 * (rows + columns) < rows * columns

    def keeps_rows(self, terms: int, count: int) -> bool:
        return 0 < terms**2 < count


class ForSquares(Search):
    """The square of one outer product is another, which does not hold for a sum of several."""

    def keeps_product(self, terms: int, rows: int, columns: int) -> bool:
        return terms == 1 and rows + columns < rows * columns


def grad_gram(
    loss: Callable[..., Any],
    *,
    against: Any = None,
    randomness: str = "different",
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """The function that gives the inner product of each pair of examples' gradients.

    It is called as `grad_norms` is. The result has shape [batch, batch], and is float32 for
    half-precision parameters.

    Args:
        loss: `loss(params, *example)` is the scalar loss of one example.
        against: another batch, as a tuple like the arguments after `params`. The result is then
            [batch, other batch]. The new function takes this keyword too, which suits `jit`.
        randomness: as in `vmap`. By default each example has its own draws, such as dropout masks.
        chunk_size: take this many examples of each batch at a time, to bound memory. Each chunk
            of one batch is then computed again for each chunk of the other.

    Examples:
        >>> gram, batch = fl.grad_gram(lambda w, x: w @ x), fl.tensor([[3.0, 4.0], [0.0, 1.0]])
        >>> gram(fl.ones(2), batch).tolist()
        [[25.0, 4.0], [4.0, 1.0]]
        >>> gram(fl.ones(2), batch, against=(fl.ones(1, 2),)).tolist()
        [[7.0], [1.0]]
    """
    check_options("grad_gram", randomness, chunk_size)

    @transform_of(loss, "grad_gram")
    def gram(*args: Any, against: Any = against, **kwargs: Any) -> Any:
        trace = partial(Gradients, "grad_gram", loss, randomness, search=_ForInnerProducts())
        rewind = rewinder()
        rows = columns = trace(args, kwargs)
        if against is not None:
            others = _other_batch(against, len(args) - 1)
            rewind()  # the two batches draw as the two parts of a longer one would
            columns = trace((args[0], *others), kwargs, first_position=rows.examples)
        result = apply_no_grad(_gram(rows, columns, chunk_size))
        return wrap(result) if rows.loss_is_tensor else result

    return gram


def _other_batch(against: Any, count: int) -> tuple[Any, ...]:
    others = tuple(against) if isinstance(against, tuple | list) else (against,)
    if len(others) != count:
        raise ArgumentError(
            f"against has {len(others)} parts, but {count} arguments follow the parameters.",
            "pass a tuple like those arguments, as in against=(other_x, other_y).",
            op="grad_gram",
        )
    return others


def _gram(rows: Gradients, columns: Gradients, chunk_size: int | None) -> Array:
    def block(left: list[Piece], right: list[Piece], shape: tuple[Any, Any]) -> Array:
        total = jnp.zeros(shape, jnp.float32)
        leaves = zip(
            rows.factorings, rows.by_leaf(left), columns.factorings, columns.by_leaf(right)
        )
        for first, ours, second, theirs in leaves:
            if rows is not columns and _layout(first, ours) != _layout(second, theirs):
                ours, theirs = [_built(first, ours)], [_built(second, theirs)]
            total = sum((a.inner_products(b) for a, b in zip(ours, theirs)), total)
        return total

    if chunk_size is None:
        left = rows.pieces(rows.batch)
        right = left if rows is columns else columns.pieces(columns.batch)
        return block(left, right, (rows.examples, columns.examples))

    def some_rows(batch: list[Array], _: Array) -> Reduced:
        left = rows.pieces(batch)

        def some_columns(other: list[Array], _: Array) -> Reduced:
            return [], [block(left, columns.pieces(other), (len(batch[0]), len(other[0]))).T]

        return [], [columns.reduce(some_columns, chunk_size)[1][0].T]

    return rows.reduce(some_rows, chunk_size)[1][0]


def _built(factoring: Factoring, pieces: list[Piece]) -> Piece:
    def assemble(*parts: Array) -> Array:
        return factoring.assemble(iter(parts))

    return Dense(jax.vmap(assemble)(*(piece.built() for piece in pieces)))


def _layout(factoring: Factoring, pieces: list[Piece]) -> tuple[Any, ...]:
    """Equal for two factorings only if their pieces correspond. Examples' shapes decide that."""
    built = jax.eval_shape(lambda: [piece.built() for piece in pieces])
    parts = [jax.ShapeDtypeStruct(x.shape[1:], x.dtype) for x in built]
    program = jax.make_jaxpr(lambda parts: factoring.assemble(iter(parts)))(parts)
    return *map(type, pieces), str(program)


def grad_moments(
    loss: Callable[..., Any], *, randomness: str = "different", chunk_size: int | None = None
) -> Callable[..., Any]:
    """The function that gives the mean of the examples' gradients, and their mean square.

    It is called as `grad_norms` is, and gives two trees like `params`. The mean square is of each
    element, so the variance is `mean_square - mean**2`. It is float32 for half precision.

    Args:
        loss: `loss(params, *example)` is the scalar loss of one example.
        randomness: as in `vmap`. By default each example has its own draws, such as dropout masks.
        chunk_size: take this many examples at a time, to bound memory. Under `jit` on a CPU it
            defaults to a few where large gradients must be built.

    Examples:
        >>> batch = fl.tensor([[3.0, 4.0], [1.0, 0.0]])
        >>> fl.grad_moments(lambda w, x: w @ x)(fl.ones(2), batch)
        (tensor([2., 2.]), tensor([5., 8.]))
    """
    check_options("grad_moments", randomness, chunk_size)

    @transform_of(loss, "grad_moments")
    def moments(*args: Any, **kwargs: Any) -> Any:
        gradients = Gradients("grad_moments", loss, randomness, args, kwargs, search=ForSquares())

        def summarise(batch: list[Array], counts: Array) -> Reduced:
            pieces, weights = gradients.pieces(batch), jnp.ones(batch[0].shape) * counts
            sums = [piece.weighted_sum(weights) for piece in pieces]
            return sums + [piece.weighted_squares(weights) for piece in pieces], []

        sums, _ = apply_no_grad(gradients.reduce(summarise, chunk_size))
        means, count = [x / gradients.examples for x in sums], len(gradients.sources)
        params = VaryingTree(args[0], trees.is_trainable, "grad_moments")
        squares = map(abs, gradients.assemble(means[count:]))  # assembling may negate them
        return params.derivative(gradients.like_gradients(means[:count])), params.derivative(
            squares
        )

    return moments
