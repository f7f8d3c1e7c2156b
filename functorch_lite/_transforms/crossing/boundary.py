"""What every transform does on its way into a user's function and out of it."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import jax

from functorch_lite._rules.reporting import NEEDS_VALUE
from functorch_lite._tensor.random_scope import keeping_scope
from functorch_lite._tracing import hiding_values, shows_values
from functorch_lite.errors import ArgumentError, TransformError

_RAW_ARRAY_HINT = (
    " Under checkpoint or chunk_size, only a Tensor can read its values: wrap a jax.Array that is"
    " not mapped with fl.tensor."
)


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
    """A block for the user's function, in which errors about unknown values blame `op`.

    Python's use of a traced `jax.Array` or float is reported as a Tensor would report it.
    """
    try:
        with keeping_scope(), nullcontext() if op == "vmap" else hiding_values(op):
            yield
    except (*NEEDS_VALUE, jax.errors.NonConcreteBooleanIndexError) as error:
        static = " If it comes from a float argument, name that in static_argnames." * (op == "jit")
        unwrapped = _RAW_ARRAY_HINT * shows_values()
        raise TransformError(
            "Python control flow, or a conversion to a Python value, needs a value that is traced.",
            f"choose with fl.where or fl.cond, and loop with fl.while_loop.{static}{unwrapped}",
            op=op,
        ).with_traceback(error.__traceback__) from None
