"""Pulling many cotangents back through each example, as the pieces of per-example gradients."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from functorch_lite._rules.interpreter import equations_in
from functorch_lite._tensor.tensor import unwrap
from functorch_lite._transforms import trees
from functorch_lite._transforms.per_example.factors import Search
from functorch_lite._transforms.per_example.gradients import Gradients
from functorch_lite._transforms.per_example.pieces import Piece
from functorch_lite.curvature._batch import Batch, Fault, as_rows, tolerance
from functorch_lite.curvature._directions import Directions
from functorch_lite.curvature._problem import EVALUATE
from functorch_lite.errors import ShapeError, TransformError

# The directions of a chunk share one forward pass. These bound their number and their memory.
_MOST_DIRECTIONS = 16
_CHUNK_ELEMENTS = 2**26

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

    def run(self, cotangents: Array) -> tuple[list[Piece], Array]:
        """The pieces for a cotangent of each example, and the outputs of each example alone."""
        pieces, (_, rows) = self.gradients.run([*self.gradients.batch[:-1], cotangents], True)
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
        self, directions: Directions, summarise: Callable[[list[Piece], Array], Any]
    ) -> tuple[Any, list[Piece], list[tuple[Fault, Array]]]:
        """`summarise(pieces, signs)` added over the directions; the first one's pieces; the faults.

        To `summarise`, each direction of each example is one more example.
        """

        def run_chunk(vectors: Array, signs: Array) -> tuple[Any, Any]:
            stacked = jax.vmap(self.run)(vectors)
            merged = jax.tree.map(lambda x: lax.collapse(x, 0, 2), stacked[0])
            return summarise(merged, signs.ravel()), jax.tree.map(lambda x: x[0], stacked)

        vectors, signs, faults = directions
        chunks = -(-len(vectors) // self._chunk_size())
        if chunks == 1:
            sums, (first, alone) = run_chunk(vectors, signs)
        else:
            first, alone = self.run(vectors[0])
            add_up = jax.jit(lambda *chunk: run_chunk(*chunk)[0])  # so that it is traced once
            stacks = [_in_chunks(x, chunks) for x in (vectors, signs)]
            types = jax.eval_shape(add_up, *(x[0] for x in stacks))
            sums, _ = lax.scan(
                lambda sums, chunk: (jax.tree.map(jnp.add, sums, add_up(*chunk)), None),
                jax.tree.map(jnp.zeros_like, types),
                stacks,
            )
        return sums, first, [self.couples_examples(alone), *faults]

    def _chunk_size(self) -> int:
        each = sum(x.aval.size for source in self.gradients.sources for x in source.values)
        return int(min(max(_CHUNK_ELEMENTS // (each * self._batch.examples), 1), _MOST_DIRECTIONS))


def _in_chunks(x: Array, chunks: int) -> Array:
    """Zeros fill the last chunk, and add nothing."""
    padded = jnp.pad(x, [(0, -len(x) % chunks), *[(0, 0)] * (x.ndim - 1)])
    return padded.reshape(chunks, -1, *x.shape[1:])
