"""The rule engine. This module offers all that a file of ops needs from it."""

from functorch_lite._rules import primitives  # noqa: F401 (it registers their rules with JAX)
from functorch_lite._rules.declare import composite, define_op, plain_function
from functorch_lite._rules.definition import BRANCHES, DEGENERATE, NO_JAX_RULE, if_complex
from functorch_lite._rules.frame import require
from functorch_lite._rules.roles import Array, Dims, Index, Key, Mask, Nested, Operand, Raw, Scalar
from functorch_lite._rules.scale import scale
from functorch_lite._tensor.tensor import Tensor, host_value, wrap
from functorch_lite.dtypes._kinds import (
    BITS,
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    ORDERED,
    REAL_NUMBERS,
)
from functorch_lite.dtypes._types import DType

__all__ = [
    "BITS",
    "BRANCHES",
    "COMPLEX",
    "DEGENERATE",
    "FLOATS",
    "INEXACT",
    "INTEGERS",
    "NO_JAX_RULE",
    "NUMBERS",
    "ORDERED",
    "REAL_NUMBERS",
    "Array",
    "DType",
    "Dims",
    "Index",
    "Key",
    "Mask",
    "Nested",
    "Operand",
    "Raw",
    "Scalar",
    "Tensor",
    "composite",
    "define_op",
    "host_value",
    "if_complex",
    "plain_function",
    "require",
    "scale",
    "wrap",
]
