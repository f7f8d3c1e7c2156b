"""Listing what a module holds."""

from collections.abc import Callable, Iterable, Iterator
from types import MappingProxyType
from typing import Any

from functorch_lite.nn._core.layout import ModuleTree
from functorch_lite.nn._core.nested import is_container, parts


class Table:
    """One of PyTorch's dicts of members, such as `_modules`, which much code reads.

    It refuses writes. It is no `property`, so that a module may have its own attribute of the name.
    """

    def __init__(self, items: Callable[[Any], Iterable[tuple[str, Any]]]) -> None:
        self.items = items

    def __get__(self, module: Any, owner: Any = None) -> Any:
        return self if module is None else MappingProxyType(dict(self.items(module)))


def modules_in(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, ModuleTree):
        yield path, value
    elif is_container(value):
        for key, part in parts(value).items():
            yield from modules_in(part, f"{path}.{key}")


def unique(named: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    seen = set()
    for name, module in named:
        if id(module) not in seen:
            seen.add(id(module))
            yield name, module
