"""Pulling many cotangents back through each example, as the pieces of per-example gradients."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from functorch_lite._rules.jaxprs.interpreter import equations_in
from functorch_lite._tensor.tensor import unwrap
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.per_example.factors import Search
from functorch_lite._transforms.per_example.gradients import Gradients, Reduced, even_chunk_size
from functorch_lite._transforms.per_example.pieces import Piece
from functorch_lite.curvature._batch import Batch, Fault, as_rows, tolerance
from functorch_lite.curvature._directions import Directions
from functorch_lite.curvature._problem import EVALUATE
from functorch_lite.errors import ShapeError, TransformError

_MOST_DIRECTIONS = 16  # in one round, in which they share a forward pass
# In the pieces that are held at once. On a CPU it pays to keep to what the caches hold.
_MOST_ELEMENTS = 2**27
_CPU_CHUNK_ELEMENTS = 2**23

Summarise = Callable[[list[Piece], Array], list[Array]]

_COUPLED = Fault(
    "the examples must be independent, but f gives other outputs for an example alone than in its "
    "batch, as with batch norm in training mode.",
    EVALUATE,
)


class Backward:
    """The backward pass of `f` on a batch of one example, from any cotangent of its outputs."""

    def __init__(self, batch: Batch, search: Search) -> None:
        self._batch, rows = batch, batch.head.rows
        arrays, template = trees.split(batch.x, lambda x: trees.holds_array(x) and x.ndim > 0)
        for x in arrays:
            if len(x) != batch.examples:
                raise ShapeError(
                    f"the batch has {batch.examples} examples, but x holds a tensor of shape "
                    f"{list(x.shape)}.",
                    "keep the examples along dimension 0, and let f close over what they share.",
                    op=batch.op,
                )

        def along(params: Any, example: list[Array], cotangent: Array) -> tuple[Array, Array]:
            try:
                result = batch.f(params, template.fill(x[None] for x in example))
            except ShapeError as error:
                raise TransformError(
                    "the examples must be independent, but f fails on a batch of one, as batch "
                    f"norm does in training mode: {error.reason}",
                    f"let f take any number of examples, and {EVALUATE}",
                    op=batch.op,
                ) from error
            leaves = trees.flatten(result)[0]
            (row,) = as_rows([unwrap(y) for y in leaves if trees.holds_floats(y)], 1)
            if row.shape != cotangent.shape:
                raise TransformError(*_COUPLED, op=batch.op)
            return (row * cotangent).sum(), row

        args = batch.params, arrays, rows
        self.gradients = Gradients(batch.op, along, "error", args, {}, has_aux=True, search=search)

    def cotangent_flags(self) -> list[list[bool]]:
        """For each value that each piece is made from, whether it depends on the cotangent."""
        flow, sources = self.gradients.flow, self.gradients.sources
        flags = iter(flow.depend_on(flow.inputs[-1:], [x for s in sources for x in s.values]))
        return [[next(flags) for _ in source.values] for source in sources]

    def run(self, batch: list[Array], cotangents: Array) -> tuple[list[Piece], Array]:
        """The pieces for a cotangent of each example, and the outputs of each example alone."""
        pieces, (_, rows) = self.gradients.run([*batch[:-1], cotangents], True)
        return pieces, rows

    def couples_examples(self, alone: Array) -> tuple[Fault, Array]:
        together = self._batch.head.rows
        types = (x.aval for e in equations_in(self.gradients.flow.traced) for x in e.outvars)
        dtypes = {getattr(aval, "dtype", bool) for aval in types} | {together.dtype}
        epsilon = max(float(jnp.finfo(x).eps) for x in dtypes if jnp.issubdtype(x, jnp.floating))
        is_finite = jnp.isfinite(together) & jnp.isfinite(alone)  # logits may be masked with -inf
        size, error = (
            jnp.linalg.norm(jnp.where(is_finite, x, 0)) for x in (alone, alone - together)
        )
        return _COUPLED, error > tolerance(epsilon) * size

    def total(
        self, directions: Directions, each: Summarise, once: Summarise = lambda *_: []
    ) -> tuple[list[Array], list[tuple[Fault, Array]]]:
        """The sums that `each` and then `once` give, over all the examples; and the faults.

        Both take pieces and a weight for each example. To `each`, every direction of an example is
        one more example, whose weight is its sign. `once` sees only the first direction.
        """
        sources, count = self.gradients.sources, len(directions.vectors)
        elements = max(1, sum(x.aval.size for source in sources for x in source.values))
        rounds = -(-count // min(max(_MOST_ELEMENTS // elements, 1), _MOST_DIRECTIONS))

        def summarise(batch: list[Array], counts: Array) -> Reduced:
            def run_round(vectors: Array, signs: Array) -> tuple[list[Array], Any]:
                stacked = jax.vmap(partial(self.run, batch))(vectors)
                merged = jax.tree.map(lambda x: lax.collapse(x, 0, 2), stacked[0])
                return each(merged, signs.ravel()), jax.tree.map(lambda x: x[0], stacked)

            weights = jnp.ones(batch[0].shape, directions.signs.dtype) * counts
            vectors = directions.vectors[:, batch[0]] * weights[:, None]
            signs = directions.signs[:, batch[0]] * weights
            if rounds == 1:
                sums, (first, alone) = run_round(vectors, signs)
            else:
                first, alone = self.run(batch, vectors[0])
                sums = _add_rounds(lambda *xs: run_round(*xs)[0], [vectors, signs], rounds)
            return [*sums, *once(first, weights)], [alone]

        size = self._chunk_size(elements * -(-count // rounds))
        sums, (alone,) = self.gradients.reduce(summarise, size)
        return sums, [self.couples_examples(alone), *directions.faults]

    def _chunk_size(self, elements: int) -> int:
        """Every chunk reads the weights and adds to sums as large, so it should hold as much."""
        is_one_cpu = jax.default_backend() == "cpu" and jax.device_count() == 1
        shared = 4 * sum(x.size for x in self._batch.weights)
        most = max(_CPU_CHUNK_ELEMENTS if is_one_cpu else _MOST_ELEMENTS, shared) // elements
        return even_chunk_size(self._batch.examples, most) or self._batch.examples


def _add_rounds(run: Callable[..., list[Array]], arrays: list[Array], rounds: int) -> list[Array]:
    """The sum of `run` over parts of the arrays. Zeros fill the last part, and add nothing."""
    padded = (jnp.pad(x, [(0, -len(x) % rounds), *[(0, 0)] * (x.ndim - 1)]) for x in arrays)
    stacks = [x.reshape(rounds, -1, *x.shape[1:]) for x in padded]
    run = jax.jit(run)  # so that it is traced once

    def add(sums: list[Array], parts: list[Array]) -> tuple[list[Array], None]:
        return list(map(jnp.add, sums, run(*parts))), None

    zeros = list(map(jnp.zeros_like, jax.eval_shape(run, *(x[0] for x in stacks))))
    return lax.scan(add, zeros, stacks)[0]
