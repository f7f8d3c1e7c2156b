"""The norms of per-example gradients, and their clipped sum, mostly without building them."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._rules import require
from functorch_lite._rules.no_grad import apply_no_grad
from functorch_lite._tensor.convert import NUMBERS, is_array, to_array
from functorch_lite._tensor.tensor import wrap
from functorch_lite._transforms import trees
from functorch_lite._transforms.boundary import transform_of
from functorch_lite._transforms.per_example.gradients import Gradients
from functorch_lite._transforms.point import VaryingTree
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
        result = apply_no_grad(gradients.norms(chunk_size))
        return wrap(result) if gradients.loss_is_tensor else result

    return norms


def clipped_grad(
    loss: Callable[..., Any],
    max_norm: Any = 1.0,
    *,
    randomness: str = "different",
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """The function that gives the sum of the examples' gradients, each cut down to `max_norm`.

    It is called as `grad_norms` is, and its result has the structure of `params`. An example whose
    gradient is not finite adds zero, and so does one whose squared norm overflows.

    Args:
        loss: `loss(params, *example)` is the scalar loss of one example.
        max_norm: the largest L2 norm that an example's gradient may have in the sum.
        randomness: as in `vmap`. By default each example has its own draws, such as dropout masks.
        chunk_size: take this many examples at a time, to bound memory. Under `jit` on a CPU it
            defaults to a few where large gradients must be built.

    Examples:
        >>> batch = fl.tensor([[3.0, 4.0], [0.0, 0.5]])
        >>> fl.clipped_grad(lambda w, x: w @ x, max_norm=1.0)(fl.ones(2), batch)
        tensor([0.6000, 1.3000])
    """
    check_options("clipped_grad", randomness, chunk_size)
    with reported_as("clipped_grad"):
        is_number = isinstance(max_norm, NUMBERS) or (is_array(max_norm) and not max_norm.shape)
        if not is_number or jnp.iscomplexobj(bound := to_array(max_norm)):
            raise ArgumentError(f"max_norm must be one real number, not {max_norm!r}.")
        require(bound >= 0, ArgumentError, "max_norm must be 0 or more, not {}.", bound)

    def weigh(norms: jax.Array) -> jax.Array:
        limit = jnp.asarray(trees.array_of(max_norm), norms.dtype)
        too_long = norms > limit
        weights = jnp.where(too_long, limit / jnp.where(too_long, norms, 1), 1)
        weights = jnp.where(jnp.isfinite(norms), weights, 0)
        return jnp.where(limit >= 0, weights, jnp.nan)

    @transform_of(loss, "clipped_grad")
    def clipped(*args: Any, **kwargs: Any) -> Any:
        gradients = Gradients("clipped_grad", loss, randomness, args, kwargs)
        sums = apply_no_grad(gradients.weighted_sum(weigh, chunk_size))
        return VaryingTree(args[:1], trees.is_trainable, "clipped_grad").derivative(sums)[0]

    return clipped
