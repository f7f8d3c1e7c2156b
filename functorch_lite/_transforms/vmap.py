"""`vmap`, with torch.func's signature."""

from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec, TypeVar

import jax
import jax.numpy as jnp

from functorch_lite._jax import is_unmappable_output
from functorch_lite._naming.editors import along
from functorch_lite._rules.jaxprs.own_draws import ExampleAxis, over_examples
from functorch_lite._rules.reporting import AUTO_HINT
from functorch_lite._tensor.convert import NUMBERS
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tensor.tensor import is_tensor
from functorch_lite._transforms.chunks import map_chunks
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import tracing, transform_of
from functorch_lite._transforms.crossing.sharing import Sharing
from functorch_lite.errors import ArgumentError, Error, ShapeError, TransformError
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
        randomness: whether draws from an enclosing random scope are an "error", the "same" for
            every example, or "different". With "different", a key that is not mapped gives each
            example its own draws too.
        chunk_size: map this many examples at a time, to bound memory.

    Examples:
        >>> rows, weights = fl.arange(6.0).reshape(3, 2), fl.tensor([1.0, 10.0])
        >>> fl.vmap(fl.dot, in_dims=(0, None))(rows, weights)
        tensor([10., 32., 54.])
    """
    check_options("vmap", randomness, chunk_size)

    @transform_of(func, "vmap")
    def mapped(*args: Any, **kwargs: Any) -> Any:
        leaves, structure = trees.flatten(args)
        leaves, keywords = [trees.as_argument(leaf) for leaf in leaves], trees.as_arguments(kwargs)
        dims = _per_leaf(tuple(in_dims) if isinstance(in_dims, list) else in_dims, args, "in_dims")
        size = _batch_size(leaves, dims, structure)
        arrays, template = trees.take(leaves, structure, (dim is not None for dim in dims))
        axes, reopen, sharing = template.taken(dims), reopener(), Sharing("vmap")
        out_axes: list[Any] = []
        is_whole = chunk_size is None or chunk_size >= size

        def example(axis: ExampleAxis, arrays: list[Any], lane: Any) -> tuple[Any, Any]:
            scope = reopen(lane, forbid=randomness == "error")
            stacking = along(arrays, chunked=None if is_whole else size)
            with scope, axis.at(lane), tracing("vmap"), stacking:
                result = sharing.apart(func)(*template.fill(arrays), **keywords)
            outs, out_template = trees.split_result(result, "vmap")
            out_axes[:] = out_template.taken(_out_dims(out_dims, result))
            batched = [y for y, dim in zip(outs, out_axes) if dim is not None]
            return batched, ([y for y, dim in zip(outs, out_axes) if dim is None], out_template)

        lanes = _positions(arrays[0], axes[0]) if randomness == "different" else None
        run = partial(_map, example, randomness)
        if chunk_size is None or is_whole:
            results = run(axes, True, (arrays, lanes))
        else:
            refuse_explicit_batch("vmap", "cut chunks from", arrays, axes)
            fronted = [jnp.moveaxis(x, axis, 0) for x, axis in zip(arrays, axes)]
            results = map_chunks(partial(run, 0, False), (fronted, lanes), size, chunk_size)
        batched, (shared, out_template) = results
        feeds = iter(batched), iter(shared)
        result = out_template.fill(
            next(feeds[1]) if axis is None else _move_batch(next(feeds[0]), axis)
            for axis in out_axes
        )
        return sharing.restore((args, kwargs), result)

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
    example: Callable[..., Any], randomness: str, axes: Any, starts_at_zero: bool, batch: Any
) -> Any:
    def run(axis: ExampleAxis) -> Any:
        name = axis.name(starts_at_zero)
        return jax.vmap(partial(example, axis), (axes, 0), (0, None), name)(*batch)

    try:
        return over_examples(randomness, run)
    except ValueError as error:
        if isinstance(error, Error) or not is_unmappable_output(error):
            raise
        reason = "out_dims is None for a result that differs between examples."
        raise TransformError(reason, "give that result an int.", op="vmap") from None


def _positions(x: Any, axis: int) -> Any:
    """The index of each example along `axis`, sharded as the examples are."""
    sharding = jax.typeof(x).sharding
    name = sharding.spec[axis]
    split = None if name is None else sharding.update(spec=jax.P(name))
    return jnp.arange(x.shape[axis], out_sharding=split)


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
