"""Functions that close over a part of the model, which `copy.deepcopy` leaves with the original."""

import contextlib
import functools
import operator
from collections.abc import Mapping
from types import CellType, FunctionType, MethodType
from typing import Any


def cells_of(function: FunctionType) -> dict[int, Any]:
    """The variables that a function closes over, by position."""
    found = {}
    for position, cell in enumerate(function.__closure__ or ()):
        with contextlib.suppress(ValueError):  # it has not been assigned
            found[position] = cell.cell_contents
    return found


def _with(function: Any, variables: dict[int, Any], defaults: Any, keywords: Any) -> FunctionType:
    cells = tuple(
        CellType(variables[i]) if i in variables else cell
        for i, cell in enumerate(function.__closure__ or ())
    )
    new = FunctionType(function.__code__, function.__globals__, None, defaults, cells)
    new.__kwdefaults__ = keywords
    return new


class _Closure:
    """A function with some of its variables held outside it, where `copy.deepcopy` finds them."""

    def __init__(self, function: FunctionType, *held: Any) -> None:
        self.function, self.held = _with(function, dict.fromkeys(held[0]), None, None), held

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _with(self.function, *self.held)(*args, **kwargs)


def rebound(value: Any, copies: Mapping[int, Any], above: tuple[int, ...] = ()) -> Any:
    """`value`, with the functions in it reaching `copies[id(x)]` where they reached `x`."""
    if id(value) in copies or id(value) in above:
        return copies.get(id(value), value)

    def changed(*parts: Any) -> list[Any] | None:
        new = [rebound(x, copies, (*above, id(value))) for x in parts]
        return None if all(map(operator.is_, new, parts)) else new

    if type(value) is FunctionType:
        old = cells_of(value)
        if new := changed(old, value.__defaults__, value.__kwdefaults__):
            return _Closure(value, {i: x for i, x in new[0].items() if x is not old[i]}, *new[1:])
    elif type(value) is MethodType:
        if new := changed(value.__func__, value.__self__):
            return functools.partial(new[0], new[1])  # a method's function would not be copied
    elif type(value) is functools.partial:
        if new := changed(value.func, value.args, value.keywords):
            return functools.partial(new[0], *new[1], **new[2])
    elif type(value) in (list, tuple):
        if new := changed(*value):
            return type(value)(new)
    elif isinstance(value, dict) and (new := changed(*value.values())):
        duplicate = value.copy()
        duplicate.update(zip(value, new))
        return duplicate
    return value
