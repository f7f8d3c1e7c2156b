"""What every transform does on its way into a user's function and out of it."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax

from functorch_lite._rules.reporting import NEEDS_VALUE
from functorch_lite._tensor.random_scope import keeping_scope
from functorch_lite.errors import ArgumentError, TransformError


def transform_of(func: Any, op: str) -> Callable[[Callable[..., Any]], Any]:
    """A decorator that gives a transformed function the name and signature of `func`."""
    check_callable(func, op)
    return functools.wraps(func, updated=())


def check_callable(func: Any, op: str) -> None:
    if not callable(func):
        raise ArgumentError(
            f"expected a function, got a {type(func).__name__}.",
            f"pass the function itself, not its result: fl.{op}(f), not fl.{op}(f(x)).",
            op=op,
        )


@contextmanager
def tracing(op: str) -> Iterator[None]:
    """Report Python's use of a traced `jax.Array` or float as a Tensor would report it."""
    try:
        with keeping_scope():
            yield
    except (*NEEDS_VALUE, jax.errors.NonConcreteBooleanIndexError) as error:
        static = " If it comes from a float argument, name that in static_argnames." * (op == "jit")
        raise TransformError(
            "Python control flow, or a conversion to a Python value, needs a value that is traced.",
            f"choose with fl.where or fl.cond, and loop with fl.while_loop.{static}",
            op=op,
        ).with_traceback(error.__traceback__) from None
