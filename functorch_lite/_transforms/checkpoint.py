"""Trading time for memory in the backward pass."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import jax

from functorch_lite._tensor.random_scope import reopener
from functorch_lite._transforms import trees
from functorch_lite._transforms.boundary import tracing, transform_of

P = ParamSpec("P")
R = TypeVar("R")


def checkpoint(func: Callable[P, R]) -> Callable[P, R]:
    """`func`, saving only its inputs: the backward pass runs it again, with the same draws."""

    @transform_of(func, "checkpoint")
    def recomputed(*args: Any, **kwargs: Any) -> Any:
        arrays, template = trees.split((args, kwargs))
        reopen = reopener()

        def run(arrays: list[Any]) -> Any:
            args, kwargs = template.fill(arrays)
            with reopen(), tracing("checkpoint"):
                return trees.split_result(func(*args, **kwargs), "checkpoint")

        outs, out_template = jax.checkpoint(run)(arrays)
        return out_template.fill(outs)

    return recomputed
