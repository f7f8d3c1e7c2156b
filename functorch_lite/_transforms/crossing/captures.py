"""What a jitted function reads without being given it: its own object, and outer variables."""

import functools
import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import FunctionType, MethodType
from typing import Any

import jax

from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.reading import (
    PLAIN,
    attributes_of,
    captured,
    is_fixed,
    is_installed,
    names_in,
)
from functorch_lite._tensor.static import same
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._transforms.crossing.bundles import Bundle
from functorch_lite._warnings import warn

_MOST_FUNCTIONS = 200


def _reached(func: Any, others: Iterable[Any] = ()) -> list[FunctionType]:
    """The user's functions that a callable may run. Those of a library that it calls are not."""
    owners = [x for _, x in _bound(func) if type(x) not in PLAIN]
    functions: list[FunctionType] = []
    pending, seen, own_package = [func, *owners, *others], set(), None
    for item in pending:  # which grows meanwhile
        if id(item) in seen or len(functions) == _MOST_FUNCTIONS:
            continue
        seen.add(id(item))
        pending += _callees(item)
        if not isinstance(item, FunctionType) or is_fixed(name := item.__globals__.get("__name__")):
            continue
        package = str(name).partition(".")[0]
        own_package = own_package or package
        if package == own_package or not is_installed(name):
            functions.append(item)
            pending += filter(callable, _variables(item).values())
            names = names_in(item.__code__).attributes
            members = (inspect.getattr_static(x, key, None) for x in owners for key in names)
            pending += filter(_is_code, members)
    return functions


def _is_code(member: Any) -> bool:
    return callable(member) or isinstance(member, property | classmethod)


class BoundObjects:
    """A method's object, a callable object itself, and the arguments of a partial."""

    def __init__(self, func: Any) -> None:
        self.bound = dict(_bound(func))
        functions = _reached(func) if self.bound else []
        self.attributes = {name for f in functions for name in names_in(f.__code__).attributes}

    def settings(self) -> dict[str, Any]:
        """What is bound, as it is now.

        Of an object, only the attributes that the code names count. So `jit(self.step)` does not
        compile again because `self.history` has grown.
        """
        found: dict[str, Any] = {}
        for name, value in self.bound.items():
            if isinstance(value, Bundle):
                found[name] = list(value._layout_and_leaves()[0].borrowed.values())
            elif held := attributes_of(value):
                named = held.keys() & self.attributes
                found |= {f"{name}.{key}": held[key] for key in sorted(named)}
                found[f"type({name})"] = type(value)
            else:
                found[name] = value
        return found


def _bound(func: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(func, MethodType):
        yield "self", func.__self__
    elif isinstance(func, functools.partial):
        yield from _bound(func.func)
        yield from ((f"partial.args[{i}]", x) for i, x in enumerate(func.args))
        yield from func.keywords.items()
    elif "__wrapped__" in getattr(func, "__dict__", ()):
        yield from _bound(func.__wrapped__)
    elif not isinstance(func, FunctionType):
        yield "self", func


def _callees(item: Any) -> list[Any]:
    if isinstance(item, MethodType | staticmethod | classmethod):
        return [item.__func__]
    if isinstance(item, functools.partial):
        return [item.func, *filter(callable, (*item.args, *item.keywords.values()))]
    if isinstance(item, property):
        return [item.fget]
    if not callable(item):
        return []
    methods = [inspect.getattr_static(item, x, None) for x in ("__call__", "forward")]
    return [getattr(item, "__dict__", {}).get("__wrapped__"), *methods]


def _variables(function: FunctionType) -> dict[str, Any]:
    """The globals, and the variables of enclosing functions, that a function only reads."""
    scope, names = function.__globals__, names_in(function.__code__)
    found = {name: scope[name] for name in names.loaded if name in scope}
    return found | {k: x for k, x in captured(function).items() if k not in names.assigned}


class OuterVariables:
    """The outer variables of a function, and of the `others` it was given, as they were traced."""

    def __init__(self, func: Any, others: Iterable[Any], name: str) -> None:
        self.name, self.values = name, []
        self.watched: list[tuple[str, Any, Any]] = []  # a name, its dict or cell, and its value
        for function in _reached(func, others):
            cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
            for key, value in _variables(function).items():
                self.values.append(value)
                if _is_data(value):
                    self.watched.append((key, cells.get(key, function.__globals__), value))

    def warn_if_rebound(self) -> None:
        for key, holder, old in self.watched:
            try:
                new = holder[key] if type(holder) is dict else holder.cell_contents
            except (KeyError, ValueError):  # the name was deleted
                continue
            if new is not old and not (
                type(old) in PLAIN and type(new) in PLAIN and same(new, old)
            ):
                self.watched = [entry for entry in self.watched if entry[0] != key]
                warn(
                    f"jit: {self.name} reads the outer variable {key!r}, which has been given a "
                    "new value since it was compiled. The compiled code still uses the old one.\n"
                    f"Hint: pass {key} as an argument."
                )


def _is_data(value: Any) -> bool:
    """Whether a value is a number, or is or holds a module or an array."""
    if isinstance(value, int | float | complex):
        return True
    with suppress(TypeError, ValueError):  # a dict whose keys cannot be sorted
        leaves = jax.tree.leaves(value, is_leaf=lambda x: isinstance(x, Bundle | Tensor))
        return any(isinstance(x, Bundle) or is_array(x) for x in leaves)
    return False
