"""The norms of per-example gradients, and their clipped sum, mostly without building them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from functorch_lite._rules import require
from functorch_lite._rules.dataflow import Dataflow
from functorch_lite._rules.no_grad import apply_no_grad
from functorch_lite._tensor.convert import NUMBERS, is_array, to_array
from functorch_lite._tensor.tensor import is_tensor, wrap
from functorch_lite._tracing import recording
from functorch_lite._transforms import trees
from functorch_lite._transforms.boundary import tracing, transform_of
from functorch_lite._transforms.derivatives import check_scalar, pullback_at
from functorch_lite._transforms.per_example_factors import Plan, plan_for
from functorch_lite._transforms.per_example_pieces import Piece
from functorch_lite._transforms.point import Point, Side, at_argnums
from functorch_lite._transforms.vmap import check_options, vmap
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes._dims import reported_as


class _Gradients(NamedTuple):
    """Every example's gradient: a Plan for each trainable leaf, and the Plans' pieces in order."""

    params: Side
    plans: list[Plan]
    pieces: list[Piece]
    examples: Any
    loss_is_tensor: bool

    def norms(self) -> jax.Array:
        zeros = jnp.zeros(self.examples, jnp.float32)
        squares = sum((piece.squared_norms() for piece in self.pieces), zeros)
        is_zero = squares == 0  # where the root's slope would spoil a derivative of the norms
        return jnp.where(is_zero, 0, jnp.sqrt(jnp.where(is_zero, 1, squares)))

    def weighted_sum(self, weights: jax.Array) -> Any:
        sums = (piece.weighted_sum(weights) for piece in self.pieces)
        (total,) = self.params.derivative(apply_no_grad([p.assemble(sums) for p in self.plans]))
        return total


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


def _per_example(
    op: str,
    loss: Callable[..., Any],
    randomness: str,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> _Gradients:
    examples = _count_examples(op, args)
    plans: list[Plan] = []
    loss_is_tensor = True

    def gradient(point: Point) -> list[Any]:
        nonlocal loss_is_tensor
        with tracing(op):
            value, outputs, _, pullback = pullback_at(point)
        check_scalar(op, value)
        loss_is_tensor = is_tensor(value)
        return pullback([jnp.ones_like(outputs.arrays[0])])

    def pieces_of(*example: Any) -> list[Piece]:
        point = Point(op, *at_argnums(op, loss, 0, (args[0], *example), kwargs), has_aux=False)
        flow = Dataflow(lambda: gradient(point))
        plans.extend(plan_for(flow, value) for value in flow.outputs)
        sources = [source for plan in plans for source in plan.sources]
        arrays = iter(flow.evaluate([value for source in sources for value in source.values]))
        return [source.make(*(next(arrays) for _ in source.values)) for source in sources]

    with recording(False):  # the plans are read off the ops' own equations
        pieces = vmap(pieces_of, randomness=randomness)(*args[1:])
    params = Side(args[:1], trees.is_trainable, op)
    return _Gradients(params, plans, pieces, examples, loss_is_tensor)


def grad_norms(loss: Callable[..., Any], *, randomness: str = "different") -> Callable[..., Any]:
    """The function that gives the L2 norm of each example's gradient, over all trainable leaves.

    `loss(params, *example)` is the scalar loss of one example. The new function takes `params` and
    then batches, which are mapped over dimension 0; keyword arguments are shared. `randomness` is
    as in `vmap`. The result has shape [batch], and is float32 for half-precision parameters.
    """
    check_options("grad_norms", randomness, None)

    @transform_of(loss, "grad_norms")
    def norms(*args: Any, **kwargs: Any) -> Any:
        gradients = _per_example("grad_norms", loss, randomness, args, kwargs)
        result = apply_no_grad(gradients.norms())
        return wrap(result) if gradients.loss_is_tensor else result

    return norms


def clipped_grad(
    loss: Callable[..., Any], max_norm: Any = 1.0, *, randomness: str = "different"
) -> Callable[..., Any]:
    """The function that gives the sum of the examples' gradients, each cut down to `max_norm`.

    It is called as `grad_norms` is, and its result has the structure of `params`. An example whose
    gradient is not finite adds zero, and so does one whose squared norm overflows.
    """
    check_options("clipped_grad", randomness, None)
    with reported_as("clipped_grad"):
        is_number = isinstance(max_norm, NUMBERS) or (is_array(max_norm) and not max_norm.shape)
        if not is_number or jnp.iscomplexobj(bound := to_array(max_norm)):
            raise ArgumentError(f"max_norm must be one real number, not {max_norm!r}.")
        require(bound >= 0, ArgumentError, "max_norm must be 0 or more, not {}.", bound)

    @transform_of(loss, "clipped_grad")
    def clipped(*args: Any, **kwargs: Any) -> Any:
        gradients = _per_example("clipped_grad", loss, randomness, args, kwargs)
        norms = gradients.norms()
        limit = jnp.asarray(trees.array_of(max_norm), norms.dtype)
        too_long = norms > limit
        weights = jnp.where(too_long, limit / jnp.where(too_long, norms, 1), 1)
        weights = jnp.where(jnp.isfinite(norms), weights, 0)
        return gradients.weighted_sum(jnp.where(limit >= 0, weights, jnp.nan))

    return clipped
