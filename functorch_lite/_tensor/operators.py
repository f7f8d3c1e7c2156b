"""Python's operators on tensors, each of which calls the op of the same meaning."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from functorch_lite._registry import PUBLIC
from functorch_lite._tensor.convert import NUMBERS, is_array
from functorch_lite._tensor.methods import Methods
from functorch_lite._tensor.writes import lost
from functorch_lite._tensor.writes.state import OPEN, writing
from functorch_lite.dtypes import can_cast
from functorch_lite.errors import DTypeError, MutationError, ShapeError

if TYPE_CHECKING:
    from functorch_lite._tensor.tensor import Tensor

_OPERANDS = (Methods, *NUMBERS, np.generic, list, tuple)


def _is_operand(value: Any) -> bool:
    return isinstance(value, _OPERANDS) or is_array(value) or jax.export.is_symbolic_dim(value)


def operator(name: str, *, reflected: bool = False) -> Callable[[Tensor, Any], Tensor]:
    path, is_equality = f"fl.{name}", name in ("eq", "ne")

    def method(self: Tensor, other: Any) -> Tensor:
        # A string goes on to the op, for its message; `x == "mean"` is just False.
        if not _is_operand(other) and (is_equality or not isinstance(other, str)):
            return NotImplemented
        function = PUBLIC[path].function
        return function(other, self) if reflected else function(self, other)

    return method


def _is_users(frame: FrameType) -> bool:
    return not frame.f_globals.get("__name__", "").startswith("functorch_lite.")


def _augmented(name: str, symbol: str) -> Callable[[Tensor, Any], Tensor]:
    """`x += y` rebinds `x`, to a result with the shape and dtype that PyTorch's would keep.

    In a scope it may write to `x` instead. The library's own `+=` always rebinds.
    """
    path = f"fl.{name}"
    remedy = f"write x = x {symbol[:-1]} y, and use the new x wherever you mean the new values"

    def method(self: Tensor, other: Any) -> Tensor:
        scope = OPEN and writing.scope
        if scope and _is_users(frame := sys._getframe(1)) and scope.augments(self, frame):
            return scope.write(self, lambda x: PUBLIC[path].function(x, other), symbol)
        if not self._rebinds:
            raise MutationError(
                "augmented assignment to a Var would rebind the name and train nothing.",
                "use params = fl.apply_updates(params, updates), which keeps frozen Vars frozen. "
                "Or write to a copy.deepcopy inside fl.functionalize.",
                op=name,
            )
        result = PUBLIC[path].function(self, other)
        old, new = self._array, result._array
        if old.shape != new.shape or old.dtype != new.dtype:
            result = _fitted(result, self, name)
        is_seen = sys.getrefcount(self) > lost.ALONE or lost.is_linked(self)
        if is_seen and _is_users(frame := sys._getframe(1)):
            lost.augmented(self, symbol, remedy, frame)
        return result

    return method


def _fitted(result: Tensor, x: Tensor, op: str) -> Tensor:
    hint = "write x = x + y, with your operator, to let the result decide."
    if result.shape != x.shape:
        raise ShapeError(f"the result has shape {result.shape}, but x has {x.shape}.", hint, op=op)
    if not can_cast(result.dtype, x.dtype):
        raise DTypeError(f"the result is {result.dtype}, but x is {x.dtype}.", hint, op=op)
    return result.to(x.dtype)


def operators(name: str, symbol: str) -> tuple[Callable[[Tensor, Any], Tensor], ...]:
    """The plain, the reflected and the augmented form."""
    return operator(name), operator(name, reflected=True), _augmented(name, f"{symbol}=")
