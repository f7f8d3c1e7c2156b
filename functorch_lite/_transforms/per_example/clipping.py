"""The norms of per-example gradients, and their clipped sum, mostly without building them."""

import functools
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from functorch_lite._rules import require
from functorch_lite._rules.no_grad import apply_no_grad
from functorch_lite._tensor.convert import NUMBERS, is_array, to_array
from functorch_lite._tensor.tensor import wrap
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import transform_of
from functorch_lite._transforms.crossing.paths import Names
from functorch_lite._transforms.crossing.point import VaryingTree
from functorch_lite._transforms.per_example.gradients import Gradients, Reduced
from functorch_lite._transforms.per_example.pieces import norms_of
from functorch_lite._transforms.vmap import check_options
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes._dims import reported_as


def grad_norms(
    loss: Callable[..., Any], *, randomness: str = "different", chunk_size: int | None = None
) -> Callable[..., Any]:
    """The function that gives the L2 norm of each example's gradient, over all trainable leaves.

    The new function takes `params` and then batches, which are mapped over dimension 0; keyword
    arguments are shared. The result has shape [batch], and is float32 for half-precision
    parameters.

    Args:
        loss: `loss(params, *example)` is the scalar loss of one example.
        randomness: as in `vmap`. By default each example has its own draws, such as dropout masks.
        chunk_size: take this many examples at a time, to bound memory. Under `jit` on a CPU it
            defaults to a few where large gradients must be built.

    Examples:
        >>> batch = fl.tensor([[3.0, 4.0], [0.0, 1.0]])
        >>> fl.grad_norms(lambda w, x: w @ x)(fl.ones(2), batch)
        tensor([5., 1.])
    """
    check_options("grad_norms", randomness, chunk_size)

    @transform_of(loss, "grad_norms")
    def norms(*args: Any, **kwargs: Any) -> Any:
        gradients = Gradients("grad_norms", loss, randomness, args, kwargs)

        def summarise(batch: list[jax.Array], counts: jax.Array) -> Reduced:
            return [], [norms_of(gradients.pieces(batch), batch[0].shape[0])]

        _, (result,) = apply_no_grad(gradients.reduce(summarise, chunk_size))
        return wrap(result) if gradients.loss_is_tensor else result

    return norms


class Details(NamedTuple):
    """What `clipped_grad` found for each example. Every tensor has the examples along dimension 0.

    Attributes:
        loss: the losses.
        norm: the norms before clipping. With a dict of bounds, it is a dict with the same keys.
        aux: the function's aux, or None.
    """

    loss: Any
    norm: Any
    aux: Any


def clipped_grad(
    loss: Callable[..., Any],
    max_norm: Any = 1.0,
    *,
    randomness: str = "different",
    chunk_size: int | None = None,
    has_aux: bool = False,
    with_details: bool = False,
) -> Callable[..., Any]:
    """The function that gives the sum of the examples' gradients, each cut down to `max_norm`.

    It is called as `grad_norms` is, and its result has the structure of `params`. An example whose
    gradient is not finite adds zero, and so does one whose squared norm overflows.

    Args:
        loss: `loss(params, *example)` is the scalar loss of one example.
        max_norm: the largest L2 norm that an example's gradient may have in the sum. Or a dict of
            bounds by dotted path, such as `{"head": 0.5, "": 1.0}`: each parameter belongs to the
            longest path that holds it, and the parameters of one path are clipped together.
        randomness: as in `vmap`. By default each example has its own draws, such as dropout masks.
        chunk_size: take this many examples at a time, to bound memory. Under `jit` on a CPU it
            defaults to a few where large gradients must be built.
        has_aux: whether `loss` returns a pair `(value, aux)`. The result is then `(sum, aux)`,
            with each example's aux along dimension 0.
        with_details: whether to give `(sum, details)` instead, where `details.loss`,
            `details.norm` and `details.aux` hold each example's loss, norm and aux.

    Examples:
        >>> batch = fl.tensor([[3.0, 4.0], [0.0, 0.5]])
        >>> fl.clipped_grad(lambda w, x: w @ x, max_norm=1.0)(fl.ones(2), batch)
        tensor([0.6000, 1.3000])
        >>> _, details = fl.clipped_grad(lambda w, x: w @ x, with_details=True)(fl.ones(2), batch)
        >>> details.loss, details.norm
        (tensor([7.0000, 0.5000]), tensor([5.0000, 0.5000]))
    """
    check_options("clipped_grad", randomness, chunk_size)
    by_path = isinstance(max_norm, Mapping)
    bounds = dict(max_norm) if by_path else {"": max_norm}
    for path, bound in bounds.items():
        _check_bound(f"max_norm[{path!r}]" if by_path else "max_norm", bound)

    @transform_of(loss, "clipped_grad")
    def clipped(*args: Any, **kwargs: Any) -> Any:
        gradients = Gradients("clipped_grad", loss, randomness, args, kwargs, has_aux=has_aux)
        params = VaryingTree(args[0], trees.is_trainable, "clipped_grad")
        groups = _groups(params, list(bounds)) if by_path else [""] * len(params.arrays)
        groups = [path for path, part in zip(groups, gradients.factorings) for _ in part.sources]

        def summarise(batch: list[jax.Array], counts: jax.Array) -> Reduced:
            pieces, results = gradients.run(batch, has_aux or with_details)
            norms = {
                path: norms_of(
                    [x for x, at in zip(pieces, groups) if at == path], batch[0].shape[0]
                )
                for path in bounds
            }
            counts = functools.reduce(jnp.logical_and, map(jnp.isfinite, norms.values()), counts)
            weights = {path: _weights(norms[path], bounds[path], counts) for path in bounds}
            sums = [piece.weighted_sum(weights[path]) for piece, path in zip(pieces, groups)]
            return sums, [*norms.values(), *results]

        sums, rows = apply_no_grad(gradients.reduce(summarise, chunk_size))
        total = params.derivative(gradients.like_gradients(sums))
        if not (has_aux or with_details):
            return total
        *norms, losses = (
            wrap(x) if gradients.loss_is_tensor else x for x in rows[: len(bounds) + 1]
        )
        aux = gradients.aux_template.fill(rows[len(bounds) + 1 :])
        norm = dict(zip(bounds, norms)) if by_path else norms[0]
        return total, Details(losses, norm, aux) if with_details else aux

    return clipped


def _check_bound(name: str, value: Any) -> None:
    with reported_as("clipped_grad"):
        is_number = isinstance(value, NUMBERS) or (is_array(value) and not value.shape)
        if not is_number or jnp.iscomplexobj(bound := to_array(value)):
            raise ArgumentError(f"{name} must be one real number, not {value!r}.")
        name = name.replace("{", "{{").replace("}", "}}")
        require(bound >= 0, ArgumentError, name + " must be 0 or more, not {}.", bound)


def _weights(norms: jax.Array, bound: Any, counts: jax.Array) -> jax.Array:
    limit = jnp.asarray(trees.array_of(bound), norms.dtype)
    too_long = norms > limit
    weights = jnp.where(too_long, limit / jnp.where(too_long, norms, 1), 1)
    return jnp.where(limit >= 0, jnp.where(counts, weights, 0), jnp.nan)


def _groups(params: VaryingTree, paths: list[Any]) -> list[str]:
    """For each trainable leaf, the longest of `paths` that holds it."""

    def holds(path: Any, names: Names) -> bool:
        return path == "" or any(f"{name}.".startswith(f"{path}.") for name in names)

    leaves = params.names()
    for path in paths:
        if not isinstance(path, str) or not any(holds(path, names) for names in leaves):
            raise ArgumentError(
                f"max_norm has a bound for {path!r}, which is the path of no trainable parameter.",
                f"use a string that is one of these, or its first parts: {_listed(leaves)}.",
                op="clipped_grad",
            )
    found = [[path for path in paths if holds(path, names)] for names in leaves]
    if missing := [names for names, holders in zip(leaves, found) if not holders]:
        raise ArgumentError(
            f"max_norm has no bound for {_listed(missing)}.",
            'add their paths, or the path "" for all that no other path holds.',
            op="clipped_grad",
        )
    return [max(holders, key=len) for holders in found]


def _listed(leaves: list[Names]) -> str:
    return textwrap.shorten(", ".join(repr(names[0]) for names in leaves), 400)
