"""Promotion kinds: how an op gets from its operands' common dtype to its own."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from functorch_lite import _registry
from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes._promotion import promote_types
from functorch_lite.dtypes._types import Category, DType, as_dtype, category
from functorch_lite.errors import ArgumentError, DTypeError, Error

# What an op `accepts`.
INTEGERS = frozenset({Category.INTEGER})
FLOATS = frozenset({Category.FLOATING})
COMPLEX = frozenset({Category.COMPLEX})
BITS = INTEGERS | {Category.BOOL}
INEXACT = FLOATS | COMPLEX
REAL_NUMBERS = INTEGERS | FLOATS
NUMBERS = REAL_NUMBERS | COMPLEX
ORDERED = REAL_NUMBERS | {Category.BOOL}


def _unchanged(dtype: DType) -> DType:
    return dtype


class Kind(NamedTuple):
    """The dtype that operands are converted to, and that of the result."""

    compute: Callable[[DType], DType] = _unchanged
    result: Callable[[DType], DType] = _unchanged
    agree: bool = False  # the tensors must already have one dtype
    widens: bool = True  # half precision computes in float32, unless the op declines


KINDS = {
    "common": Kind(),
    "same": Kind(agree=True),
    "float": Kind(compute=lambda dtype: dtype if t.is_inexact(dtype) else t.float32),
    "accumulate": Kind(compute=lambda dtype: dtype if t.is_inexact(dtype) else t.int64),
    "real": Kind(result=t.real_type),
    "complex": Kind(result=t.complex_type, agree=True),
    "compare": Kind(result=lambda dtype: t.bool, widens=False),
    "logical": Kind(compute=lambda dtype: t.bool, widens=False),
    "truth": Kind(result=lambda dtype: dtype if dtype == t.uint8 else t.bool, widens=False),
    "index": Kind(result=lambda dtype: t.int64, widens=False),
}


def check_same(dtypes: Sequence[DType]) -> None:
    if len(distinct := list(dict.fromkeys(dtypes))) > 1:
        raise DTypeError(
            f"the operands must have one dtype, but have {' and '.join(map(str, distinct))}.",
            f"convert them with .to(fl.{promote_types(*distinct)}).",
        )


def check_subtractable(dtypes: Sequence[DType]) -> None:
    """Subtraction refuses a bool operand even where the other would promote it."""
    if t.bool in dtypes:
        hint = "use a ^ b or ~mask on booleans, or convert them with x.long()."
        raise DTypeError("cannot subtract with a bool operand.", hint)


def check_accepted(dtype: DType, accepts: frozenset[Category] | None) -> None:
    if accepts is None or category(dtype) in accepts:
        return
    names = " or ".join(c.name.lower() for c in sorted(accepts))
    if category(dtype) == Category.COMPLEX:
        hint = "apply it to x.real, x.imag or x.abs()." if Category.FLOATING in accepts else None
    else:
        best = min(accepts, key=lambda c: (c < category(dtype), abs(c - category(dtype))))
        hint = f"convert with x.{('bool', 'long', 'float', 'cfloat')[best]}()."
    raise DTypeError(f"is not defined for {dtype}: it takes {names} tensors.", hint)


def operation_type(op: str, *dtypes: Any) -> DType:
    """The dtype that the op named `op` gives for tensors of these dtypes."""
    declaration = _registry.find(op)
    try:
        if declaration.promote is None:
            raise ArgumentError("declares no promotion kind: it does not combine dtypes.")
        kind, given = KINDS[declaration.promote], [as_dtype(dtype) for dtype in dtypes]
        if kind.agree:
            check_same(given)
        if declaration.name in ("sub", "rsub"):
            check_subtractable(given)
        compute = kind.compute(promote_types(*dtypes))
        check_accepted(compute, declaration.accepts)
    except Error as error:
        error.op = op
        raise
    return kind.result(compute)


def reduction_type(op: str, dtype: Any) -> DType:
    """The dtype that the reduction named `op` gives for a tensor of this dtype."""
    return operation_type(op, dtype)
