"""One example's backward pass, traced once, and then run on a batch or on chunks of it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from functorch_lite._jax import vary_over, varying_axes, zeros_of
from functorch_lite._naming.editors import along, is_capturing
from functorch_lite._recording.recorder import recording
from functorch_lite._rules.dataflow import Dataflow, example_type
from functorch_lite._rules.own_draws import ExampleAxis, over_examples
from functorch_lite._rules.reuse import reusing
from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tensor.tensor import is_tensor
from functorch_lite._tracing import concrete, revealer
from functorch_lite._transforms import trees
from functorch_lite._transforms.boundary import tracing
from functorch_lite._transforms.chunks import in_chunks
from functorch_lite._transforms.derivatives import check_scalar, pullback_at
from functorch_lite._transforms.per_example.factors import factoring_of
from functorch_lite._transforms.per_example.pieces import Dense, Piece, norms_of
from functorch_lite._transforms.point import Point, VaryingTree, at_argnums
from functorch_lite._transforms.vmap import refuse_explicit_batch
from functorch_lite.errors import ArgumentError, ShapeError

# On a CPU: how many elements of whole gradients a chunk should build, and from how many in the
# batch a loop pays. To retune them, time a model with and without a given `chunk_size`.
_CHUNK_ELEMENTS = 2**22
_MIN_ELEMENTS = 2**23

Weigh = Callable[[Array], Array]
Reduced = tuple[list[Array], Array]


class Gradients:
    """The gradient of `loss` for each example in `args[1:]`, factored for each trainable leaf."""

    def __init__(
        self,
        op: str,
        loss: Callable[..., Any],
        randomness: str,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        self.examples = _count_examples(op, args)
        (arrays, template), reopen = trees.split(args[1:]), reopener()
        refuse_explicit_batch(op, "take examples from", arrays, [0] * len(arrays))
        self.batch = [jnp.arange(self.examples), *arrays]
        keywords, reveal = trees.as_arguments(kwargs), revealer(op)

        def gradient(axis: ExampleAxis, params: Any, position: Array, *example: Array) -> list[Any]:
            lane = position if randomness == "different" else None
            with reopen(lane, forbid=randomness == "error"), axis.at(lane), reveal(), tracing(op):
                given = params, *template.fill(example)
                point = Point(op, *at_argnums(op, loss, 0, given, keywords), has_aux=False)
                with along(position, chunked=self.examples, may_be_whole=True):
                    value, outputs, _, pullback = pullback_at(point)
            check_scalar(op, value)
            self.loss_is_tensor = is_tensor(value)
            self.mesh_axes = varying_axes(outputs.arrays[0])
            return pullback([jnp.ones_like(outputs.arrays[0])])

        def trace(params: Any, axis: ExampleAxis) -> Dataflow:
            flow = Dataflow(partial(gradient, axis, params), list(map(example_type, self.batch)))
            axis.require_positions(flow.traced)
            self.axis_name = axis.name(starts_at_zero=False)
            return flow

        with recording(False):  # the factorings are read off the ops' own equations
            self.flow = over_examples(randomness, partial(trace, args[0]))
            if self.mesh_axes:
                # Under `shard_map`, JAX sums a replicated parameter's gradient over the devices.
                # That would mix their examples, so each device takes a copy of its own.
                side = VaryingTree(args[0], trees.is_trainable, op)
                copies = side.template.fill(vary_over(self.mesh_axes, x) for x in side.arrays)
                self.flow = over_examples(randomness, partial(trace, copies))
            self.factorings = [factoring_of(self.flow, value) for value in self.flow.outputs]
        self.sources = [source for factoring in self.factorings for source in factoring.sources]

    def pieces(self, batch: list[Array]) -> list[Piece]:
        """The pieces of all the Plans, in order, for the examples in `batch`."""
        values = [value for source in self.sources for value in source.values]

        def pieces_of(*example: Array) -> list[Piece]:
            arrays = iter(self.flow.evaluate(values, example))
            return [source.make(*(next(arrays) for _ in source.values)) for source in self.sources]

        with recording(False):
            return jax.vmap(pieces_of, axis_name=self.axis_name)(*batch)

    def norms(self, chunk_size: int | None) -> Array:
        return self._reduce(None, chunk_size)[1]

    def weighted_sum(self, weigh: Weigh, chunk_size: int | None) -> list[Array]:
        """For each trainable leaf, the sum of its gradients, each times `weigh` of its norm."""
        sums = iter(self._reduce(weigh, chunk_size)[0])
        return [factoring.assemble(sums) for factoring in self.factorings]

    def _reduce(self, weigh: Weigh | None, chunk_size: int | None) -> Reduced:
        def reduce(batch: list[Array], counts: Any = True) -> Reduced:
            pieces = self.pieces(batch)
            norms = norms_of(pieces, batch[0].shape[0])
            if weigh is None:
                return [], norms
            weights = jnp.where(counts, weigh(norms), 0)
            return [piece.weighted_sum(weights) for piece in pieces], norms

        def in_chunks_of(size: int | None) -> Reduced:
            if size is None or size >= self.examples:
                return reduce(self.batch)
            return reusing(partial(_add_chunks, reduce, size=size))(self.batch)

        if chunk_size is None and (size := self._chunk_size_for_cpu()):
            return lax.platform_dependent(
                cpu=lambda: in_chunks_of(size), default=lambda: in_chunks_of(None)
            )
        return in_chunks_of(chunk_size)

    def _chunk_size_for_cpu(self) -> int | None:
        built = sum(source.values[0].aval.size for source in self.sources if source.make is Dense)
        shared = sum(jax.typeof(x).size for x in self.flow.constants.values())
        if (
            concrete(self.batch[0]) is not None  # outside `jit`, ops run one by one
            or is_capturing()  # no value can come out of a choice by platform
            or jax.device_count() > 1  # the batch may be sharded, and a loop would gather it
            or any(jax.typeof(x).sharding.mesh.explicit_axes for x in self.batch)
            or not all(isinstance(size, int) for size in (self.examples, built, shared))
            or self.examples * built < _MIN_ELEMENTS
        ):
            return None
        # Every chunk reads all that the examples share, so it should build about as much.
        size = max(1, max(_CHUNK_ELEMENTS, shared) // built)
        if self.examples < 2 * size:
            return None
        return min(range(size, (size - 1) // 2, -1), key=lambda size: -self.examples % size)


def _add_chunks(reduce: Callable[..., Reduced], batch: list[Array], size: int) -> Reduced:
    chunks = [in_chunks(x, size) for x in batch]
    counts = jnp.arange(chunks[0].size).reshape(-1, size) < len(batch[0])  # the filling does not
    reduce = jax.jit(reduce)  # so that it is traced once

    def add(totals: list[Array], chunk: Any) -> Reduced:
        sums, norms = reduce(*chunk)
        return list(map(jnp.add, totals, sums)), norms

    *types, _ = jax.make_jaxpr(reduce)([x[0] for x in chunks], counts[0]).out_avals
    totals, norms = lax.scan(add, list(map(zeros_of, types)), (chunks, counts))
    return totals, norms.ravel()[: len(batch[0])]


def _count_examples(op: str, args: tuple[Any, ...]) -> Any:
    leaves, structure = trees.flatten((None, *args[1:]))
    if not leaves:
        raise ArgumentError("needs the parameters, and then at least one batch of data.", op=op)
    for leaf, path in zip(leaves, structure.paths()):
        if not is_array(leaf) or not leaf.shape:
            raise ShapeError(
                f"args{path} has no dimension 0 to take examples from.",
                "pass what the examples share by keyword.",
                op=op,
            )
        if leaf.shape[0] != leaves[0].shape[0]:
            raise ShapeError(
                f"args{path} has {leaf.shape[0]} examples, "
                f"but args{structure.paths()[0]} has {leaves[0].shape[0]}.",
                "pass what the examples share by keyword.",
                op=op,
            )
    return leaves[0].shape[0]
