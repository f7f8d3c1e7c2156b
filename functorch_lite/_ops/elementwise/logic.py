"""Logic on booleans and on the bits of integers."""

from __future__ import annotations

from functorch_lite._ops.elementwise.comparisons import BOOLEAN
from functorch_lite._rules import BITS, INTEGERS, Array, define_op

WHOLE = "it takes only integers and booleans"

_logical = define_op(promote="logical", elementwise=True, nondifferentiable=BOOLEAN, tensors="both")
_bitwise = define_op(
    promote="common", accepts=BITS, elementwise=True, nondifferentiable=WHOLE, tensors="either"
)


@_logical
def logical_and(input: Array, other: Array) -> Array:
    """Whether both are nonzero."""
    return input & other


@_logical
def logical_or(input: Array, other: Array) -> Array:
    """Whether either is nonzero."""
    return input | other


@_logical
def logical_xor(input: Array, other: Array) -> Array:
    """Whether exactly one is nonzero."""
    return input ^ other


@_logical
def logical_not(input: Array) -> Array:
    """Whether the element is zero."""
    return ~input


@_bitwise
def bitwise_and(input: Array, other: Array) -> Array:
    """`input & other`."""
    return input & other


@_bitwise
def bitwise_or(input: Array, other: Array) -> Array:
    """`input | other`."""
    return input | other


@_bitwise
def bitwise_xor(input: Array, other: Array) -> Array:
    """`input ^ other`."""
    return input ^ other


@define_op(
    promote="common",
    accepts=BITS,
    elementwise=True,
    nondifferentiable=WHOLE,
    aliases="Tensor.__invert__",
)
def bitwise_not(input: Array) -> Array:
    """`~input`."""
    return ~input


_shift = define_op(
    promote="common", accepts=INTEGERS, elementwise=True, nondifferentiable=WHOLE, tensors="either"
)


@_shift
def bitwise_left_shift(input: Array, other: Array) -> Array:
    """`input << other`. A negative count, or one past the dtype's width, shifts every bit out."""
    return input << other


@_shift
def bitwise_right_shift(input: Array, other: Array) -> Array:
    """`input >> other`, which keeps the sign."""
    return input >> other
