"""Ops that read a number in Python outside `jit`, so that a new value of it compiles nothing.

Such an op checks the number as usual, and hands it to an inner step that traces it. Under `jit`
the op is one step, in which the number is a constant.
"""

from collections.abc import Callable
from typing import Any

from functorch_lite._tensor.convert import is_array
from functorch_lite._tracing import is_staging


def if_number(name: str, position: int) -> Callable[..., bool]:
    """The `eager` option of an op with such a parameter, which may also be given a tensor."""

    def is_eager(*args: Any, **kwargs: Any) -> bool:
        value = args[position] if position < len(args) else kwargs.get(name)
        return (type(value) is int or not is_array(value)) and not is_staging()

    return is_eager
