"""Telling whether a VJP rule is linear in its cotangents, as forward mode needs it to be."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

import jax
import numpy as np
from jax.extend.core import jaxpr_as_fun

from functorch_lite import _jax
from functorch_lite._rules.equations import LinearMap, op_of
from functorch_lite._rules.jaxprs.interpreter import Interpreter, passes_gradient, sources


def is_linear(map: LinearMap) -> bool:
    """Whether the rule's slope is the same at every cotangent, and it has no steps or offsets."""
    count = len(map.pull.in_avals) - map.saved
    if _Term.BROKEN in _Terms().run(map.pull, [_Term.LINEAR] * count + [_Term.FIXED] * map.saved):
        return False

    def slope(point: list[Any], saved: list[Any], tangents: list[Any]) -> Any:
        return jax.vjp(lambda *g: jaxpr_as_fun(map.pull)(*g, *saved), *point)[1](tangents)

    types = map.pull.in_avals
    traced = jax.make_jaxpr(slope)(types[:count], types[count:], list(map.pull.out_avals))
    return sources(_jax.pruned(traced, kept=True)[0]).isdisjoint(range(count))


class _Term(Enum):
    """How a value in a rule depends on the cotangents."""

    ZERO = "not at all, and it may be zero"
    FIXED = "not at all"
    LINEAR = "smoothly, and with no offset"
    BROKEN = "through a comparison, a rounding or an offset"


class _Terms(Interpreter[_Term]):
    """Finds what a slope cannot show: `g.sign()` has none, and `g + 1` has that of `g`."""

    def constant(self, aval: Any, value: Any) -> _Term:
        is_number = jax.dtypes.issubdtype(aval.dtype, np.number)
        return _Term.ZERO if is_number and not np.asarray(value).any() else _Term.FIXED

    def apply(self, equation: Any, operands: Sequence[_Term]) -> list[_Term]:
        op, kind = op_of(equation), _jax.kind_of(equation)
        groups = list(op.linear_groups()) if op else []
        if _Term.BROKEN in operands:
            term = _Term.BROKEN
        elif _Term.LINEAR in operands:
            is_sum = op and op.definition.elementwise and {*range(len(operands))} in groups
            has_offset = (is_sum or kind in ("add", "sub")) and _Term.FIXED in operands
            is_smooth = any(passes_gradient(equation, var) for var in equation.outvars)
            is_smooth &= kind != "staircase"
            term = _Term.LINEAR if is_smooth and not has_offset else _Term.BROKEN
        else:
            zeros = {i for i, operand in enumerate(operands) if operand is _Term.ZERO}
            is_zero = any(group <= zeros for group in groups) if op else bool(zeros)
            term = _Term.ZERO if is_zero else _Term.FIXED
        return [term] * len(equation.outvars)
