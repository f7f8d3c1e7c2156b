"""Modules in the signature of a function that `jax.export` serialises.

The bytes hold a module's class name and a checksum of its layout, and no code. So the process that
reads them builds the model itself, and JAX checks that it is the one that was exported.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

import jax

from functorch_lite._tensor.static import checksum
from functorch_lite.errors import CheckpointError
from functorch_lite.nn._core.layout import LIVE_LAYOUTS, Layout, ModuleTree, build, set_contents

_classes: dict[str, list[type[ModuleTree]]] = {}  # by name; a notebook may define one again


def _name(cls: type) -> str:
    """It leaves out the Python module, which is `__main__` in one process and not in the next."""
    is_ours = cls.__module__.startswith("functorch_lite.")
    return f"functorch_lite.{'nn' if is_ours else 'user'}.{cls.__qualname__}"


def _checksum(layout: Layout) -> str:
    return checksum(_names_for_types(layout.outline(_checksum, checksum)))


def _names_for_types(outline: Any) -> Any:
    if isinstance(outline, tuple):
        return tuple(map(_names_for_types, outline))
    return outline.__name__ if isinstance(outline, type) else outline


class ExportedLayout:
    """Stands for a layout in a deserialised signature, until a module that has it turns up."""

    def __init__(self, name: str, checksum: str) -> None:
        self.name, self.checksum = name, checksum
        self.found: Layout | None = None

    def __eq__(self, other: object) -> bool:
        if isinstance(other, ExportedLayout):
            return (self.name, self.checksum) == (other.name, other.checksum)
        if not isinstance(other, Layout) or _name(other.cls) != self.name:
            return False
        if other is not self.found and _checksum(other) == self.checksum:
            self.found = other
        return other is self.found

    def __hash__(self) -> int:
        return hash(self.checksum)

    def __repr__(self) -> str:
        return f"{self.name.rpartition('.')[2]}(with the settings that were exported)"

    def check_unchanged(self) -> None:
        """It has no static objects."""

    def search(self) -> Layout | None:
        if self.found is None:
            any(self == layout for layout in reversed(list(LIVE_LAYOUTS.values())))
        return self.found

    def build(self, leaves: Iterable[Any]) -> Any:
        if (layout := self.search()) is None:
            raise CheckpointError(
                f"an exported function takes or returns a {self!r}, and this process has none.",
                "build such a model first, in the same mode, and keep it. "
                'model.to("meta") holds no memory.',
            )
        return build(layout, leaves)


def _write(layout: Layout | ExportedLayout) -> bytes:
    if isinstance(layout, Layout):
        layout = ExportedLayout(_name(layout.cls), _checksum(layout))
    return json.dumps([layout.name, layout.checksum]).encode()


def _placeholder(layout: ExportedLayout, leaves: Iterable[Any]) -> ModuleTree:
    """JAX makes one only to read its structure."""
    found = layout.search()
    node = object.__new__(found.cls if found else _classes[layout.name][-1])
    set_contents(node, layout, leaves)  # type: ignore[arg-type]
    return node


def register_for_export(cls: type[ModuleTree]) -> None:
    namesakes = _classes.setdefault(name := _name(cls), [])
    jax.export.register_pytree_node_serialization(
        cls,
        serialized_name=f"{name}#{len(namesakes)}" if namesakes else name,
        serialize_auxdata=_write,
        deserialize_auxdata=lambda data: ExportedLayout(*json.loads(data)),
        from_children=_placeholder,  # type: ignore[arg-type]
    )
    namesakes.append(cls)
