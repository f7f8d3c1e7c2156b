"""One example's backward pass, traced once, and then run on a batch or on chunks of it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

from functorch_lite._jax import vary_over, varying_axes, zeros_of
from functorch_lite._naming.editors import along, is_capturing
from functorch_lite._recording.recorder import recording
from functorch_lite._rules.jaxprs.dataflow import Dataflow, example_type
from functorch_lite._rules.jaxprs.own_draws import ExampleAxis, over_examples
from functorch_lite._rules.jaxprs.reuse import reusing
from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tensor.tensor import is_tensor
from functorch_lite._tracing import concrete, revealer
from functorch_lite._transforms.chunks import in_chunks
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import tracing
from functorch_lite._transforms.crossing.point import Point, VaryingTree, at_argnums
from functorch_lite._transforms.derivatives import check_scalar, pullback_at
from functorch_lite._transforms.per_example.factors import Search
from functorch_lite._transforms.per_example.pieces import Dense, Piece
from functorch_lite._transforms.vmap import refuse_explicit_batch
from functorch_lite.errors import ArgumentError, ShapeError

# On a CPU: how many elements of whole gradients a chunk should build, and from how many in the
# batch a loop pays. To retune them, time a model with and without a given `chunk_size`.
_CHUNK_ELEMENTS = 2**22
_MIN_ELEMENTS = 2**23

T = TypeVar("T")
Reduced = tuple[list[Array], list[Array]]
Summarise = Callable[[list[Array], Array], Reduced]


class Gradients:
    """The gradient of `loss` for each example in `args[1:]`, factored for each trainable leaf."""

    def __init__(
        self,
        op: str,
        loss: Callable[..., Any],
        randomness: str,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        *,
        has_aux: bool = False,
        search: Search | None = None,
        first_position: Any = 0,
    ) -> None:
        search = search or Search()
        self.examples = _count_examples(op, args)
        (arrays, template), reopen = trees.split(args[1:]), reopener()
        refuse_explicit_batch(op, "take examples from", arrays, [0] * len(arrays))
        self.batch = [first_position + jnp.arange(self.examples), *arrays]
        keywords, reveal = trees.as_arguments(kwargs), revealer(op)

        def gradient(axis: ExampleAxis, params: Any, position: Array, *example: Array) -> list[Any]:
            lane = position if randomness == "different" else None
            with reopen(lane, forbid=randomness == "error"), axis.at(lane), reveal(), tracing(op):
                given = params, *template.fill(example)
                point = Point(op, *at_argnums(op, loss, 0, given, keywords), has_aux)
                with along(position, chunked=self.examples, may_be_whole=True):
                    value, outputs, aux, pullback = pullback_at(point)
            check_scalar(op, value)
            self.loss_is_tensor = is_tensor(value)
            self.mesh_axes = varying_axes(outputs.arrays[0])
            aux_arrays, self.aux_template = trees.split(aux)
            self._dtypes = [x.dtype for x in point.inputs.arrays]
            gradients = pullback([jnp.ones_like(outputs.arrays[0])])
            return [*gradients, *point.inputs.arrays, *outputs.arrays, *aux_arrays]

        def trace(params: Any, axis: ExampleAxis) -> Dataflow:
            types = list(map(example_type, self.batch))
            flow = Dataflow(partial(gradient, axis, params), types, search.opens_checkpoints)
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
            count, found = len(self._dtypes), self.flow.outputs
            pairs, self._results = zip(found[:count], found[count:]), found[2 * count :]
            self.factorings = [search.of_parameter(self.flow, *pair) for pair in pairs]
        self.sources = [source for factoring in self.factorings for source in factoring.sources]

    def run(self, batch: list[Array], results: bool = False) -> tuple[list[Piece], list[Array]]:
        """The pieces of all the leaves, in order; and if asked, the losses and the aux's arrays."""
        values = [value for source in self.sources for value in source.values]

        def run_one(*example: Array) -> tuple[list[Piece], list[Array]]:
            arrays = iter(self.flow.evaluate(values + self._results * results, example))
            pieces = [part.make(*(next(arrays) for _ in part.values)) for part in self.sources]
            return pieces, list(arrays)

        with recording(False):
            return jax.vmap(run_one, axis_name=self.axis_name)(*batch)

    def pieces(self, batch: list[Array]) -> list[Piece]:
        return self.run(batch)[0]

    def by_leaf(self, per_piece: Iterable[T]) -> list[list[T]]:
        """One item for each piece, grouped by trainable leaf."""
        feed = iter(per_piece)
        return [[next(feed) for _ in factoring.sources] for factoring in self.factorings]

    def assemble(self, per_piece: Iterable[Array]) -> list[Array]:
        """An array for each trainable leaf, from one for each piece."""
        feed = iter(per_piece)
        return [factoring.assemble(feed) for factoring in self.factorings]

    def like_gradients(self, per_piece: Iterable[Array]) -> list[Array]:
        """`assemble`, in the dtypes of the leaves."""
        return [x.astype(dtype) for x, dtype in zip(self.assemble(per_piece), self._dtypes)]

    def reduce(self, summarise: Summarise, chunk_size: int | None) -> Reduced:
        """What `summarise(batch, counts)` gives: sums over examples, and arrays with a row each.

        It may be called on chunks, in which `counts` is false for the examples that only fill up.
        """

        def in_chunks_of(size: int | None) -> Reduced:
            if size is None or size >= self.examples:
                return summarise(self.batch, jnp.ones((), bool))
            return reusing(partial(_add_chunks, summarise, size=size))(self.batch)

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
        return even_chunk_size(self.examples, max(_CHUNK_ELEMENTS, shared) // built)


def even_chunk_size(examples: int, most: int) -> int | None:
    """The size near `most` that leaves least to fill up; None if a loop would be too short."""
    most = max(1, most)
    if examples < 2 * most:
        return None
    return min(range(most, (most - 1) // 2, -1), key=lambda size: -examples % size)


def _add_chunks(summarise: Summarise, batch: list[Array], size: int) -> Reduced:
    chunks = [in_chunks(x, size) for x in batch]
    counts = jnp.arange(chunks[0].size).reshape(-1, size) < len(batch[0])  # the filling does not
    reduce = jax.jit(summarise)  # so that it is traced once

    def add(totals: list[Array], chunk: Any) -> Reduced:
        sums, rows = reduce(*chunk)
        return list(map(jnp.add, totals, sums)), rows

    trace = jax.make_jaxpr(reduce, return_shape=True)
    traced, (sums, _) = trace([x[0] for x in chunks], counts[0])
    zeros = list(map(zeros_of, traced.out_avals[: len(sums)]))
    totals, rows = lax.scan(add, zeros, (chunks, counts))
    return totals, [lax.collapse(x, 0, 2)[: len(batch[0])] for x in rows]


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
