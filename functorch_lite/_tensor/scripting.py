"""The marks and questions of `torch.jit`. Nothing is scripted here, so code runs as Python."""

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


def install(jit: Any) -> None:
    """`fl.jit` is a function, so these are its attributes, and can be imported from it too."""
    vars(jit).update(NAMES)
    importable("functorch_lite.jit", NAMES)
