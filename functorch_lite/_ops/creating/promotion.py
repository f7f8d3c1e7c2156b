"""Promotion as a function on tensors."""

from __future__ import annotations

from functorch_lite._rules import Operand, Tensor, composite
from functorch_lite.errors import ArgumentError


@composite(promote="common", widen=False, places="fl")
def promote_tensors(*tensors: Operand) -> tuple[Tensor, ...]:
    """The same values, each in the dtype that arithmetic on all of them would have."""
    if not tensors:
        raise ArgumentError("needs at least one tensor.")
    return tensors
