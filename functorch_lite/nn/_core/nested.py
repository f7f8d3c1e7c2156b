"""Looking inside the values that modules hold: containers, and callables that capture things."""

import functools
from collections import OrderedDict
from types import CellType, FunctionType, MethodType
from typing import Any, NamedTuple, NoReturn

from functorch_lite._tensor.reading import captured
from functorch_lite.errors import MutationError


def _refuse(self: Any, *args: Any, **kwargs: Any) -> NoReturn:
    raise MutationError(
        "a module's lists and dicts are frozen with it.",
        'write model = model.replace({"path.to.attribute": new_value}).',
    )


class FrozenList(list[Any]):
    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


class FrozenDict(dict[Any, Any]):
    update = setdefault = pop = popitem = clear = _refuse
    __setitem__ = __delitem__ = __ior__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class Unbound(NamedTuple):
    """What is left of a method without its object."""

    function: Any


_LISTS = (list, FrozenList)
_DICTS = (dict, OrderedDict, FrozenDict)


def is_container(value: Any) -> bool:
    is_named_tuple = isinstance(value, tuple) and hasattr(value, "_make")
    return type(value) in (tuple, *_LISTS, *_DICTS) or is_named_tuple


def is_closure(value: Any) -> bool:
    return type(value) in (FunctionType, MethodType, functools.partial)


def parts(value: Any) -> dict[Any, Any]:
    """The items of a container, or what a closure has captured."""
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, MethodType):
        return {"self": value.__self__}
    if isinstance(value, functools.partial):
        return {"function": value.func, "args": value.args, "keywords": value.keywords}
    return captured(value)


def remade(value: Any, new: dict[Any, Any], *, frozen: bool) -> Any:
    """A container or closure like `value`, with other parts."""
    if isinstance(value, Unbound):
        return MethodType(value.function, new["self"])
    if isinstance(value, dict):
        return FrozenDict(new) if frozen else dict(new)
    if isinstance(value, list):
        return FrozenList(new.values()) if frozen else list(new.values())
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(new.values())
    if isinstance(value, MethodType):
        return MethodType(value.__func__, new["self"])
    if isinstance(value, functools.partial):
        return functools.partial(new["function"], *new["args"], **new["keywords"])
    code = value.__code__
    cells = tuple(CellType(new[name]) if name in new else CellType() for name in code.co_freevars)
    function = FunctionType(code, value.__globals__, value.__name__, value.__defaults__, cells)
    function.__kwdefaults__ = value.__kwdefaults__
    return function


def emptied(value: Any) -> Any:
    """A container or closure that `remade` can follow, and that keeps no part of `value` alive."""
    if isinstance(value, functools.partial):
        return functools.partial(callable)
    if isinstance(value, MethodType):
        return Unbound(value.__func__)
    return remade(value, dict.fromkeys(parts(value), ()), frozen=True)
