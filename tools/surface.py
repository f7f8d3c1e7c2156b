"""The public names and their signatures, for the snapshot and the API reference."""

import dataclasses
import enum
import inspect
import re
import typing
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import functorch_lite
from functorch_lite._rules.documenting import Code
from functorch_lite._tensor import scripting
from functorch_lite._tensor.tensor import At

PACKAGE = functorch_lite.__name__
RESULTS = (f"{PACKAGE}.curvature.", f"{PACKAGE}.graph.", f"{PACKAGE}.nn.utils.rnn")
# Every object has most of these. Python adds others by itself, and which depends on its version.
BOOKKEEPING = re.compile(
    r"__(dataclass_\w+|replace|new|(post_)?init|init_subclass|annotate\w*"
    r"|(get|set|del)attr|repr|str|reduce|(get|set)state)__"
)


def modules(module: ModuleType = functorch_lite) -> Iterator[ModuleType]:
    """The public modules, each before those inside it."""
    yield module
    for name in sorted(module.__all__):
        if inspect.ismodule(inner := getattr(module, name)):
            yield from modules(inner)


def exports(module: ModuleType) -> dict[str, Any]:
    """What a module offers, but for other modules. Some names are attributes of its members."""
    found = {name: getattr(module, name) for name in sorted(module.__all__)}
    if module is functorch_lite:
        found |= {"Tensor.at": At} | {f"jit.{k}": v for k, v in sorted(scripting.NAMES.items())}
    return {name: value for name, value in found.items() if not inspect.ismodule(value)}


PUBLIC_CLASSES = {x for module in modules() for x in exports(module).values() if inspect.isclass(x)}


def members(cls: type) -> dict[str, Any]:
    """The attributes and special methods of a class that no public base has already shown."""
    shown = {base for public in PUBLIC_CLASSES & set(cls.__mro__[1:]) for base in public.__mro__}
    own = [
        base for base in cls.__mro__ if base.__module__.startswith(PACKAGE) and base not in shown
    ]
    found = {name: value for base in reversed(own) for name, value in vars(base).items()}
    found |= dict.fromkeys(fields(cls))
    offered = (name for name in sorted(found) if _is_offered(cls, name, found[name]))
    inherited = {name for base in shown for name in vars(base)} - {"forward"}
    return {name: getattr(cls, name, None) for name in offered if name not in inherited}


def fields(cls: type) -> list[str]:
    return [f.name for f in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []


def is_made_by_us(value: Any) -> bool:
    """Whether it is a class that users only receive, so that its constructor is no promise."""
    return inspect.isclass(value) and (value is At or value.__module__.startswith(RESULTS))


def _is_offered(cls: type, name: str, value: Any) -> bool:
    if issubclass(cls, functorch_lite.nn.Module) and not hasattr(value, "__get__"):
        return False  # the default of a setting, which the constructor's signature shows
    is_special = name.endswith("__") and inspect.isfunction(value)
    return not name.startswith("_") or (is_special and not BOOKKEEPING.fullmatch(name))


def signature(value: Any) -> str:
    """The parameters with their defaults; nothing for what cannot be called."""
    if not callable(value) or isinstance(value, enum.EnumType) or is_made_by_us(value):
        return ""
    if value is typing.Final:
        return ""
    parameters = [
        p.replace(annotation=p.empty, default=_default(p.default))
        for p in inspect.signature(value).parameters.values()
    ]
    return str(inspect.Signature(parameters))


def _default(value: Any) -> Any:
    return Code(value.__name__) if inspect.isfunction(value) else value


def public_bases(cls: type) -> list[str]:
    """The classes that a user may catch it as, or test it against."""
    bases = [b for b in cls.__mro__[1:-1] if b in PUBLIC_CLASSES or b.__module__ == "builtins"]
    return [b.__name__ for b in bases if not any(b in other.__mro__[1:] for other in bases)]


def paths() -> Iterator[tuple[str, Any]]:
    for module in modules():
        prefix = module.__name__.replace(PACKAGE, "fl")
        yield from ((f"{prefix}.{name}", value) for name, value in exports(module).items())


def home(cls: type) -> str:
    """Where a class with several names is described: the first path that ends in its own."""
    found = [path for path, value in paths() if value is cls]
    return next((path for path in found if path.endswith(f".{cls.__name__}")), found[0])


def snapshot() -> Iterator[str]:
    for path, value in paths():
        if not inspect.isclass(value):
            yield path + signature(value)
        elif path != home(value):
            yield f"{path} = {home(value)}"
        else:
            yield f"{path}{signature(value)}: class {', '.join(public_bases(value))}".rstrip()
            yield from (f"{path}.{own}{signature(x)}" for own, x in members(value).items())
