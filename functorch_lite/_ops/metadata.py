"""Questions about a tensor that need none of its values."""

from __future__ import annotations

from functorch_lite._rules import Tensor, wrap
from functorch_lite._rules.declare import plain_function
from functorch_lite._tensor.convert import to_array


@plain_function(places="fl")
def numel(input: Tensor) -> int:
    """The number of elements."""
    return to_array(input).size


@plain_function(places="fl")
def is_floating_point(input: Tensor) -> bool:
    """Whether the dtype is a real floating one."""
    return wrap(to_array(input)).is_floating_point()


@plain_function(places="fl")
def is_complex(input: Tensor) -> bool:
    """Whether the dtype is complex."""
    return wrap(to_array(input)).is_complex()
