"""A frozen module is a `Layout` and a tuple of leaves, which is how JAX sees it too.

The leaves are those of the whole tree below, each once. The layout says where they go, so a
tied weight is one leaf with two places, whatever a transform puts in its stead.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax

from functorch_lite._io.names import Names, NamesItsLeaves
from functorch_lite.errors import MutationError
from functorch_lite.nn._core.buffers import LeafRole
from functorch_lite.nn._core.nested import remade
from functorch_lite.nn._core.static import same


class ModuleTree(NamesItsLeaves):
    """The part of Module that is a pytree. It has no layout while it is under construction."""

    __slots__ = ("__dict__", "__weakref__", "_frozen_layout", "_frozen_leaves")
    _frozen_layout: Layout | None
    _frozen_leaves: tuple[Any, ...]


def set_contents(node: ModuleTree, layout: Layout | None, leaves: Iterable[Any] = ()) -> None:
    object.__setattr__(node, "_frozen_layout", layout)
    object.__setattr__(node, "_frozen_leaves", tuple(leaves))


class LeafPlace(NamedTuple):
    """The place of one leaf."""

    position: int


class Child(NamedTuple):
    """The place of a submodule, and the positions of its leaves among its parent's."""

    layout: Layout
    positions: tuple[int, ...]


class Itself(NamedTuple):
    """The place where a method or a closure refers to the module that holds it."""


class Compound(NamedTuple):
    """A container or closure with places in it. `shell` is one of its kind that holds nothing."""

    shell: Any
    parts: dict[Any, Any]


PLACES = (LeafPlace, Child, Itself, Compound)


class Watch(NamedTuple):
    """A static object that cannot be frozen, and a copy that shows whether it has changed."""

    name: str
    live: Any
    original: Any


@dataclass(eq=False, repr=False)
class Layout:
    cls: type[ModuleTree]
    attributes: dict[str, Any]  # static values and places
    roles: tuple[LeafRole, ...]  # of each leaf
    paths: dict[str, int]  # every dotted name of a leaf, in PyTorch's order, and its position
    watches: tuple[Watch, ...]
    places: dict[str, Any] = field(init=False)
    names: list[Names] = field(init=False)  # of each leaf

    def __post_init__(self) -> None:
        self.places = {name: x for name, x in self.attributes.items() if type(x) in PLACES}
        self.names = [() for _ in self.roles]
        for path, position in self.paths.items():
            self.names[position] += (path,)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layout) or self.cls is not other.cls:
            return False
        return self.roles == other.roles and same(self.attributes, other.attributes)

    def __hash__(self) -> int:
        return hash((self.cls, len(self.roles)))

    def __repr__(self) -> str:
        static = (f"{k}={v!r}" for k, v in self.attributes.items() if k not in self.places)
        return f"{self.cls.__name__}({', '.join(static)})"

    def keys(self) -> Iterator[Any]:
        return (jax.tree_util.GetAttrKey(names[0]) for names in self.names)

    def check_unchanged(self) -> None:
        """Compiled code would go on using a static object's old value, so refuse a changed one."""
        for watch in self.watches:
            if not same(watch.live, watch.original):
                raise MutationError(
                    f"{watch.name} was changed in place after the module froze.",
                    'write model = model.replace({"path.to.attribute": changed_copy}).',
                )


def build(layout: Layout, leaves: Iterable[Any], built: dict[int, ModuleTree] | None = None) -> Any:
    """The frozen module. Within one tree, a layout that occurs twice is one shared module."""
    built = {} if built is None else built
    if id(layout) not in built:
        fill(object.__new__(layout.cls), layout, leaves, built)
    return built[id(layout)]


def fill(
    node: ModuleTree, layout: Layout, leaves: Iterable[Any], built: dict[int, ModuleTree]
) -> None:
    set_contents(node, layout, leaves)
    attributes = node.__dict__
    attributes.update(layout.attributes)
    for name, place in layout.places.items():
        attributes[name] = _value(place, node, built)
    built[id(layout)] = node


def _value(place: Any, node: ModuleTree, built: dict[int, ModuleTree]) -> Any:
    kind, leaves = type(place), node._frozen_leaves
    if kind is LeafPlace:
        return leaves[place.position]
    if kind is Child:
        return build(place.layout, [leaves[i] for i in place.positions], built)
    if kind is Compound:
        parts = {key: _value(part, node, built) for key, part in place.parts.items()}
        return remade(place.shell, parts, frozen=True)
    return node if kind is Itself else place
