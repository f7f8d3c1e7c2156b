"""The marks and questions of PyTorch's compilers. None runs here, so code runs as Python."""

from types import ModuleType
from typing import Any, Final, TypeVar

from functorch_lite._tensor.absent import importable

T = TypeVar("T")


def script(obj: T, *args: Any, **kwargs: Any) -> T:
    """The function, class or module as it is. To compile it, use `fl.jit`."""
    return obj


def ignore(drop: Any = False, **kwargs: Any) -> Any:
    """A decorator that leaves a function as it is. It may be written with parentheses."""
    return drop if callable(drop) or isinstance(drop, property) else script


def is_scripting() -> bool:
    """Always False, under `fl.jit` too, so that code takes the branch that eager PyTorch takes."""
    return False


def annotate(the_type: Any, the_value: T) -> T:
    """The value as it is."""
    return the_value


_MARKS = ["script", "script_if_tracing", "script_method", "export", "unused", "interface"]
NAMES: dict[str, Any] = dict.fromkeys(_MARKS, script)
NAMES |= {"is_scripting": is_scripting, "is_tracing": is_scripting}
NAMES |= {"ignore": ignore, "annotate": annotate, "Final": Final}


def _assert(condition: Any, message: str) -> None:
    """An `assert` statement, as a function."""
    if not condition:
        raise AssertionError(message)


def _module(name: str, marks: list[str], questions: list[str]) -> ModuleType:
    members = dict.fromkeys(marks, _mark) | dict.fromkeys(questions, is_scripting)
    return importable(f"functorch_lite.{name}", members)


def _mark(fn: Any = None, *args: Any, **options: Any) -> Any:
    return script if fn is None else fn


def install(namespace: dict[str, Any]) -> None:
    """`fl.jit` is a function, so its names are attributes, and can be imported from it too."""
    questions = ["is_compiling", "is_dynamo_compiling", "is_exporting"]
    namespace["compiler"] = _module("compiler", ["allow_in_graph", "disable"], questions)
    namespace["fx"], namespace["_assert"] = _module("fx", ["wrap"], []), _assert
    vars(namespace["jit"]).update(NAMES)
    importable("functorch_lite.jit", NAMES)
