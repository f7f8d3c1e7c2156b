"""The Hessian, the Gauss-Newton matrix and the empirical Fisher, which read the data each time."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from functorch_lite._tracing import Tracer
from functorch_lite._transforms.per_example.pieces import Piece, widened
from functorch_lite._transforms.per_example.statistics import ForSquares
from functorch_lite.curvature import _directions
from functorch_lite.curvature._backward import Backward
from functorch_lite.curvature._batch import Batch, Part, as_rows
from functorch_lite.curvature._operator import SIDE_BY_SIDE, Operator
from functorch_lite.curvature._problem import Problem

Linear = Callable[[list[Array]], list[Array]]


def hessian(
    f: Callable[..., Any],
    loss: Callable[..., Any],
    params: Any,
    batches: Iterable[Any],
    *,
    progress: bool = True,
) -> Operator:
    """The Hessian of the mean loss over all the examples, in the trainable leaves of `params`.

    Args:
        f: `f(params, x)` gives the outputs for a batch.
        loss: `loss(outputs, y)` gives the batch's mean loss.
        params: a module, or any tree of tensors.
        batches: pairs `(x, y)` of any sizes, in a list or a loader. Each product reads them again.
        progress: whether work that takes more than a few seconds shows a progress bar.

    Examples:
        >>> batches = [(fl.tensor([[1.0, 0.0], [0.0, 2.0]]), fl.zeros(2))]
        >>> H = fl.curvature.hessian(lambda w, x: x @ w, F.mse_loss, fl.ones(2), batches)
        >>> H @ fl.ones(2)
        tensor([1., 4.])
    """
    return _FromData(Problem("hessian", f, loss, params, batches, progress), _hessian, None)


def ggn(
    f: Callable[..., Any],
    loss: Callable[..., Any],
    params: Any,
    batches: Iterable[Any],
    *,
    progress: bool = True,
) -> Operator:
    """The generalised Gauss-Newton matrix: the Hessian of the mean loss as if `f` were linear.

    It is positive semi-definite if `loss` is convex in the outputs. For cross entropy of logits and
    for the squared error it is also the Fisher matrix.

    Args:
        f: `f(params, x)` gives the outputs for a batch.
        loss: `loss(outputs, y)` gives the batch's mean loss.
        params: a module, or any tree of tensors.
        batches: pairs `(x, y)` of any sizes, in a list or a loader. Each product reads them again.
        progress: whether work that takes more than a few seconds shows a progress bar.

    Examples:
        >>> batches = [(fl.tensor([[1.0, 0.0], [0.0, 2.0]]), fl.zeros(2))]
        >>> G = fl.curvature.ggn(lambda w, x: x @ w**2, F.mse_loss, fl.ones(2), batches)
        >>> G @ fl.ones(2)
        tensor([ 4., 16.])
    """
    return _FromData(Problem("ggn", f, loss, params, batches, progress), _ggn, "exact")


def empirical_fisher(
    f: Callable[..., Any],
    loss: Callable[..., Any],
    params: Any,
    batches: Iterable[Any],
    *,
    progress: bool = True,
) -> Operator:
    """The mean over the examples of the outer product of each one's gradient with itself.

    The examples must be independent, which is checked on a batch.

    Args:
        f: `f(params, x)` gives the outputs for a batch.
        loss: `loss(outputs, y)` gives the batch's mean loss.
        params: a module, or any tree of tensors.
        batches: pairs `(x, y)` of any sizes, in a list or a loader. Each product reads them again.
        progress: whether work that takes more than a few seconds shows a progress bar.

    Examples:
        >>> batches = [(fl.tensor([[1.0, 0.0], [0.0, 2.0]]), fl.zeros(2))]
        >>> E = fl.curvature.empirical_fisher(lambda w, x: x @ w, F.mse_loss, fl.ones(2), batches)
        >>> E @ fl.ones(2)
        tensor([ 2., 32.])
    """
    problem = Problem("empirical_fisher", f, loss, params, batches, progress)
    return _Fisher(problem, _empirical_fisher, "empirical")


class _FromData(Operator):
    def __init__(
        self, problem: Problem, matrix: Callable[[Batch], Linear], directions: str | None
    ) -> None:
        super().__init__(problem.op, problem.params, problem.progress)
        self._problem, self._matrix, self._directions = problem, matrix, directions

    def _mean(self, program: Callable[..., Part], *args: Any) -> list[Array]:
        return list(self._problem.mean(program, *args).sums)

    def _times(self, vector: list[Array]) -> list[Array]:
        return self._mean(_product, self._matrix, vector)

    def _times_many(self, vectors: list[Array]) -> list[Array]:
        return self._mean(_products, self._matrix, vectors)

    def _exact_diagonal(self) -> list[Array] | None:
        return self._mean(_diagonal, self._directions) if self._directions else None


class _Fisher(_FromData):
    """Its products never run an example alone, so one batch is run that way to check it."""

    _spoiler: Array | None = None  # zero; or NaN, if the check failed where it could not raise

    def _mean(self, program: Callable[..., Part], *args: Any) -> list[Array]:
        if self._spoiler is None or isinstance(self._spoiler, Tracer):
            checked = (part.sums for count, part in self._problem.parts(_check) if count > 1)
            self._spoiler = next(checked, jnp.zeros(()))
        sums = super()._mean(program, *args)
        return [x + self._spoiler for x in sums] if isinstance(self._spoiler, Tracer) else sums


def _hessian(batch: Batch) -> Linear:
    gradient = jax.grad(lambda weights: batch.total_loss(*batch.forward(weights)))
    return lambda vector: jax.jvp(gradient, [batch.weights], [vector])[1]


def _around_jacobian(batch: Batch, middle: Callable[[list[Array], Any], Linear]) -> Linear:
    """The product with `J.T @ M @ J`, where `middle(outputs, loss)` gives the one with M."""
    outputs, push, rest = jax.linearize(batch.forward, batch.weights, has_aux=True)
    pull = jax.linear_transpose(push, batch.weights)
    times = middle(outputs, partial(batch.total_loss, rest=rest))
    return lambda vector: pull(times(push(vector)))[0]


def _ggn(batch: Batch) -> Linear:
    def loss_hessian(outputs: list[Array], loss: Any) -> Linear:
        return lambda tangents: jax.jvp(jax.grad(loss), [outputs], [tangents])[1]

    return _around_jacobian(batch, loss_hessian)


def _empirical_fisher(batch: Batch) -> Linear:
    def outer_products(outputs: list[Array], loss: Any) -> Linear:
        batch.check_outputs(outputs)
        gradients = jax.grad(loss)(outputs)

        def times(tangents: list[Array]) -> list[Array]:
            along = (as_rows(gradients, batch.examples) * as_rows(tangents, batch.examples)).sum(1)
            return [jax.vmap(jnp.multiply)(g, along).astype(g.dtype) for g in gradients]

        return times

    return _around_jacobian(batch, outer_products)


def _product(batch: Batch, matrix: Callable[[Batch], Linear], vector: list[Array]) -> Part:
    return Part(list(map(widened, matrix(batch)(vector))))


def _products(batch: Batch, matrix: Callable[[Batch], Linear], vectors: list[Array]) -> Part:
    return Part(list(map(widened, lax.map(matrix(batch), vectors, batch_size=SIDE_BY_SIDE))))


def _check(batch: Batch) -> Part:
    backward = Backward(batch, ForSquares())
    _, alone = backward.run(backward.gradients.batch, batch.head.rows)
    faults = [backward.couples_examples(alone), _directions.couples_examples(batch.head)]
    return Part(jnp.zeros((), "float32"), faults)


def _diagonal(batch: Batch, kind: str) -> Part:
    def squares(pieces: list[Piece], signs: Array) -> list[Array]:
        return [piece.weighted_squares(signs) for piece in pieces]

    if kind == "exact":
        directions = _directions.exact(batch, "estimate it, with samples=100.", convex=False)
    else:
        directions = _directions.empirical(batch)
    backward = Backward(batch, ForSquares())
    sums, faults = backward.total(directions, squares)
    signs = backward.gradients.assemble(map(jnp.ones_like, sums))  # assembling may negate a piece
    return Part(list(map(jnp.multiply, backward.gradients.assemble(sums), signs)), faults)
