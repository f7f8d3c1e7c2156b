"""Questions about a tensor whose answers are Python values."""

from __future__ import annotations

from functorch_lite._rules import Tensor, wrap
from functorch_lite._rules.declare import plain_function
from functorch_lite._tensor import formats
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


@plain_function()
def is_signed(input: Tensor) -> bool:
    """Whether the dtype can hold negative numbers."""
    return to_array(input).dtype.kind not in "bu"


@plain_function()
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Whether the two have the same shape."""
    return to_array(input).shape == to_array(other).shape


@plain_function()
def is_nonzero(input: Tensor) -> bool:
    """Whether the one element is not zero."""
    return bool(wrap(to_array(input)))


@plain_function(
    places="property", aliases="is_mps is_xla is_meta is_sparse is_quantized is_nested is_mkldnn"
)
def is_xpu(input: Tensor) -> bool:
    """Always False: there are no such tensors here."""
    return False


@plain_function(places="property")
def layout(input: Tensor) -> str:
    """Always `fl.strided`: there are no sparse tensors."""
    return formats.strided
