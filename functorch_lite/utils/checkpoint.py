"""`fl.checkpoint`, as `torch.utils.checkpoint` spells it."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

from functorch_lite._transforms.checkpoint import checkpoint as recomputed
from functorch_lite.errors import ArgumentError

__all__ = ["checkpoint", "checkpoint_sequential"]


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    context_fn: None = None,
    preserve_rng_state: bool = True,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """`fl.checkpoint(function)(*args, **kwargs)`.

    The options have no effect: the backward pass always makes the same draws again, and gradients
    always reach the parameters that `function` holds.

    Example:
        >>> fl.grad(lambda x: fl.utils.checkpoint.checkpoint(fl.mul, x, x))(fl.tensor(3.0))
        tensor(6.)
    """
    if context_fn is not None:
        hint = 'to keep the results of some ops, write fl.checkpoint(f, save=["matmul"])(x).'
        raise ArgumentError("context_fn is not supported.", hint, op="checkpoint")
    return recomputed(function)(*args, **kwargs)


def checkpoint_sequential(
    functions: Iterable[Callable[[Any], Any]],
    segments: int,
    input: Any,
    use_reentrant: bool | None = None,
    *,
    preserve_rng_state: bool = True,
) -> Any:
    """Run layers in turn, in `segments` parts, of which all but the last are checkpointed."""
    layers = list(functions)
    if not 1 <= segments <= len(layers):
        reason = f"cannot split {len(layers)} layers into {segments} segments."
        raise ArgumentError(reason, op="checkpoint_sequential")
    size = len(layers) // segments
    last = size * (segments - 1)
    for start in range(0, last, size):
        input = checkpoint(partial(_in_turn, layers[start : start + size]), input)
    return _in_turn(layers[last:], input)


def _in_turn(layers: list[Callable[[Any], Any]], input: Any) -> Any:
    return reduce(lambda x, layer: layer(x), layers, input)
