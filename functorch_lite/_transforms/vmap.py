"""`vmap`, with torch.func's signature."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp

from functorch_lite._rules.reporting import AUTO_HINT
from functorch_lite._tensor.convert import NUMBERS
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tensor.tensor import is_tensor
from functorch_lite._transforms import trees
from functorch_lite._transforms.boundary import tracing, transform_of
from functorch_lite.errors import ArgumentError, ShapeError, TransformError
from functorch_lite.shapes._dims import normalize_dim, reported_as

P = ParamSpec("P")
R = TypeVar("R")


def vmap(
    func: Callable[P, R],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[P, R]:
    """The function that maps `func` over a dimension of its positional arguments.

    Args:
        func: a function of one example. Keyword arguments reach it unmapped.
        in_dims: the dimension to map: an int, None, or a tuple with a tree of them per argument.
        out_dims: where that dimension goes in the results, in the same form.
        randomness: whether draws from the random scope are an "error", the "same" for every
            example, or "different".
        chunk_size: map this many examples at a time, to bound memory.
    """
    check_options("vmap", randomness, chunk_size)

    @transform_of(func, "vmap")
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = trees.flatten(args)
        leaves, keywords = [trees.as_argument(leaf) for leaf in leaves], trees.as_arguments(kwargs)
        dims = _per_leaf(tuple(in_dims) if isinstance(in_dims, list) else in_dims, args, "in_dims")
        size = _batch_size(leaves, dims, structure)
        arrays, template = trees.take(leaves, structure, (dim is not None for dim in dims))
        axes, reopen = template.taken(dims), reopener()
        out_axes: list[Any] = []

        def example(arrays: list[Any], lane: Any) -> tuple[Any, Any]:
            with reopen(lane, forbid=randomness == "error"), tracing("vmap"):
                result = func(*template.fill(arrays), **keywords)
            outs, out_template = trees.split_result(result, "vmap")
            out_axes[:] = out_template.taken(_out_dims(out_dims, result))
            batched = [y for y, axis in zip(outs, out_axes) if axis is not None]
            return batched, ([y for y, axis in zip(outs, out_axes) if axis is None], out_template)

        lanes = _positions(arrays[0], axes[0]) if randomness == "different" else None
        batched, (shared, out_template) = _map(example, arrays, axes, lanes, size, chunk_size)
        feeds = iter(batched), iter(shared)
        return out_template.fill(
            next(feeds[1]) if axis is None else _move_batch(next(feeds[0]), axis)
            for axis in out_axes
        )

    return mapped


def check_options(op: str, randomness: str, chunk_size: Any) -> None:
    if randomness not in ("error", "same", "different"):
        reason = f'randomness must be "error", "same" or "different", not {randomness!r}.'
        raise ArgumentError(reason, op=op)
    if chunk_size is not None and (not isinstance(chunk_size, int) or chunk_size < 1):
        raise ArgumentError(
            f"chunk_size must be None or a positive int, not {chunk_size!r}.", op=op
        )


def refuse_explicit_batch(op: str, action: str, arrays: list[Any], axes: list[int]) -> None:
    for x, axis in zip(arrays, axes):
        if (name := jax.typeof(x).sharding.spec[axis]) is not None:
            reason = f"cannot {action} a dimension that is split over the explicit axis {name!r}."
            raise TransformError(reason, AUTO_HINT, op=op)


def _map(
    example: Callable[..., Any],
    arrays: list[Any],
    axes: list[int],
    lanes: Any,
    size: int,
    chunk_size: int | None,
) -> Any:
    def run(arrays: list[Any], lanes: Any, axes: Any = 0) -> Any:
        try:
            return jax.vmap(example, (axes, 0), (0, None))(arrays, lanes)
        except ValueError as error:
            if "out_axes" not in str(error):
                raise
            reason = "out_dims is None for a result that differs between examples."
            raise TransformError(reason, "give that result an int.", op="vmap") from None

    if chunk_size is None or chunk_size >= size:
        return run(arrays, lanes, axes)
    refuse_explicit_batch("vmap", "cut chunks from", arrays, axes)
    fronted = [jnp.moveaxis(x, axis, 0) for x, axis in zip(arrays, axes)]
    chunks = jax.tree.map(lambda x: in_chunks(x, chunk_size), (fronted, lanes))
    batched, shared = jax.lax.map(lambda chunk: run(*chunk), chunks)
    joined = [jax.lax.collapse(y, 0, 2)[:size] for y in batched]
    return joined, jax.tree.map(lambda y: y[0], shared)


def _positions(x: Any, axis: int) -> Any:
    """The index of each example along `axis`, sharded as the examples are."""
    sharding = jax.typeof(x).sharding
    name = sharding.spec[axis]
    split = None if name is None else sharding.update(spec=jax.P(name))
    return jnp.arange(x.shape[axis], out_sharding=split)


def in_chunks(x: Any, size: int) -> Any:
    """`x` as [chunks, size, ...]. Its last example fills the last chunk, so one trace fits all."""
    count = -(-len(x) // size)
    x = jnp.concatenate([x, jnp.repeat(x[-1:], count * size - len(x), 0)])
    return x.reshape(count, size, *x.shape[1:])


def _per_leaf(dims: Any, tree: Any, name: str) -> list[Any]:
    """`dims`, which may stand for whole subtrees, spelt out for each leaf of `tree`."""
    given, treedef = jax.tree.flatten(dims, is_leaf=lambda dim: dim is None)
    if not all(dim is None or type(dim) is int for dim in given):
        raise ArgumentError(f"{name} must hold ints and None, but is {dims!r}.", op="vmap")
    try:
        subtrees = treedef.flatten_up_to(tree)  # type: ignore[attr-defined]
    except (ValueError, TypeError):
        found = jax.tree.map(lambda _: 0, tree, is_leaf=is_tensor)
        raise TransformError(
            f"{name} is {dims!r}, which does not fit values laid out as {found!r:.400}.",
            "give one entry for each positional argument." if name == "in_dims" else None,
            op="vmap",
        ) from None
    pairs = zip(given, subtrees)
    return [dim for dim, subtree in pairs for _ in jax.tree.leaves(subtree, is_leaf=is_tensor)]


def _out_dims(out_dims: Any, result: Any) -> list[Any]:
    lone = trees.holds_array(result) and isinstance(out_dims, tuple) and len(out_dims) == 1
    return _per_leaf(out_dims[0] if lone else out_dims, result, "out_dims")


def _batch_size(leaves: list[Any], dims: list[Any], structure: trees.Structure) -> int:
    sizes = {}
    for i, (leaf, dim) in enumerate(zip(leaves, dims)):
        if dim is None:
            continue
        if not trees.holds_array(leaf) or not -leaf.ndim <= dim < leaf.ndim:
            found = f"has shape {list(leaf.shape)}" if trees.holds_array(leaf) else f"is {leaf!r}"
            is_listed = isinstance(leaf, NUMBERS) and structure.paths()[i].count("[") > 1
            raise ShapeError(
                f"cannot map dimension {dim} of args{structure.paths()[i]}, which {found}.",
                "give it None in in_dims to share it between the examples"
                + (", or make its list a tensor with fl.tensor." if is_listed else "."),
                op="vmap",
            )
        sizes[i] = leaf.shape[dim]
    if not sizes:
        raise TransformError("there is no tensor to map over among the arguments.", op="vmap")
    if len(set(sizes.values())) > 1:
        paths, firsts = structure.paths(), {size: i for i, size in reversed(sizes.items())}
        shown = ", ".join(f"args{paths[i]} has {sizes[i]}" for i in sorted(firsts.values()))
        raise ShapeError(
            f"the mapped dimensions differ in size: {shown}.",
            "give None in in_dims to an argument that the examples share.",
            op="vmap",
        )
    return next(iter(sizes.values()))


def _move_batch(array: Any, axis: int) -> Any:
    with reported_as("vmap out_dims"):
        axis = normalize_dim(axis, array.ndim)
    return jnp.moveaxis(array, 0, axis) if axis else array
