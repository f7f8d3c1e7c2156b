"""Saying how a result is split over explicit mesh axes, where JAX will not work that out."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._jax import is_sharding_error

Split = list[Any]  # for each dimension, the explicit axes that it is split over, or None


def split_of(x: Any) -> Split:
    return list(jax.typeof(x).sharding.spec.partitions)


def joint_split(arrays: Iterable[Any]) -> Split:
    """For arrays that lie side by side, so that one that is whole follows those that are split."""
    return [next(filter(None, axes), None) for axes in zip(*map(split_of, arrays))]


def explicit_mesh(arrays: Iterable[Any]) -> Any:
    """The mesh of the first array that lies on explicit axes, or None."""
    meshes = (jax.typeof(x).sharding.mesh for x in arrays)
    return next((mesh for mesh in meshes if mesh.explicit_axes), None)


def split_as(wanted: Split, function: Callable[..., Any], *arrays: Any) -> Any:
    """`function(*arrays)`. If JAX has no sharding for the result, it is split as `wanted`.

    A dimension stays whole if its axes do not divide it, or already split an earlier one.
    """
    try:
        return function(*arrays)
    except Exception as error:
        if not is_sharding_error(error) or (mesh := explicit_mesh(arrays)) is None:
            raise
    whole = jax.NamedSharding(mesh, jax.P())
    run = jax.sharding.auto_axes(function, axes=mesh.explicit_axes)
    shape = jax.eval_shape(lambda *xs: run(*xs, out_sharding=whole), *arrays).shape
    spec, used = [], set[str]()
    for size, axes in zip(shape, wanted, strict=True):
        names = jax.tree.leaves(axes)
        fits = used.isdisjoint(names) and size % math.prod(mesh.shape[x] for x in names) == 0
        spec.append(axes if fits else None)
        used.update(names if fits else ())
    return run(*arrays, out_sharding=whole.update(spec=jax.P(*spec)))


def joined(arrays: Sequence[Any], dim: int, stacked: bool = False) -> Any:
    """`jnp.concatenate` or `jnp.stack`, for arrays that need not be split alike."""
    split, join = joint_split(arrays), jnp.stack if stacked else jnp.concatenate
    if stacked:
        split.insert(dim % (len(split) + 1), None)
    return split_as(split, lambda *xs: join(xs, dim), *arrays)
