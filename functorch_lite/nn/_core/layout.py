"""A frozen module is a `Layout` and a tuple of leaves, which is how JAX sees it too.

The leaves are those of the whole tree below, each once. The layout says where they go, so a
tied weight is one leaf with two places, whatever a transform puts in its stead.
"""

from __future__ import annotations

import operator
import threading
import weakref
from collections import ChainMap
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import jax

from functorch_lite._naming.paths import Placed, below
from functorch_lite._tensor.reading import PLAIN, is_open
from functorch_lite._tensor.static import Ownership, Static, contents_key, ownership, same
from functorch_lite._transforms.crossing.bundles import Bundle, unpacked
from functorch_lite._transforms.crossing.paths import Names, NamesItsLeaves
from functorch_lite.errors import MutationError
from functorch_lite.nn._core.buffers import LeafRole
from functorch_lite.nn._core.nested import is_container, remade


class _Storage(Bundle, NamesItsLeaves, Placed):
    __slots__ = ("__dict__", "__weakref__", "_frozen_layout", "_frozen_leaves")
    _frozen_layout: Layout | None
    _frozen_leaves: Sequence[Any]  # a tuple, but for the private copy of a `stateful_call`

    def _place(self) -> Layout | None:
        return self._frozen_layout

    def _in_new_places(self) -> Any:
        assert self._frozen_layout is not None
        return build(self._frozen_layout.copied({}), self._frozen_leaves)


COMPUTED = "_computed"  # an attribute: for each computed one, a function of the module and its name
_new, _completing = object.__new__, threading.RLock()
_attributes, _leaves = vars(_Storage)["__dict__"], vars(_Storage)["_frozen_leaves"]
_set_layout = vars(_Storage)["_frozen_layout"].__set__
_set_attributes, set_leaves = _attributes.__set__, _leaves.__set__


class ModuleTree(_Storage):
    """The part of Module that is a pytree. It has no layout while it is under construction.

    One that `jit` returns gets its leaves, and the attributes that hold them, when they are first
    read. In a training loop it mostly goes straight into the next call, which needs neither.
    """

    __slots__ = ()

    if not TYPE_CHECKING:  # type checkers should still report a misspelt attribute

        def __getattr__(self, name: str) -> Any:
            if name == "_frozen_leaves":
                with _completing:
                    try:
                        _leaves.__get__(self)
                    except AttributeError:
                        set_leaves(self, unpacked(self))
            elif name != "_frozen_layout" and name in getattr(self._frozen_layout, "places", ()):
                return self.__dict__[name]
            elif recipe := _attributes.__get__(self).get(COMPUTED, {}).get(name):
                return recipe(self, name)
            return object.__getattribute__(self, name)

        def _all_attributes(self) -> dict[str, Any]:
            layout = self._frozen_layout
            if layout is not None and len(_attributes.__get__(self)) < len(layout.attributes):
                with _completing:
                    if len(_attributes.__get__(self)) < len(layout.attributes):
                        fill(self, layout, self._frozen_leaves, {})
            return _attributes.__get__(self)

        __dict__ = property(_all_attributes, _set_attributes)


def set_contents(node: ModuleTree, layout: Layout | None, leaves: Iterable[Any] = ()) -> None:
    _set_layout(node, layout)
    set_leaves(node, tuple(leaves))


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
    """A module's own copy of a static object, which cannot be frozen, and what it held at first."""

    name: str
    live: Any
    original: Ownership


class _Form:
    """Stands for all of a layout that cannot change. Equal ones are one object."""


_forms: weakref.WeakValueDictionary[Hashable, _Form] = weakref.WeakValueDictionary()
LIVE_LAYOUTS: weakref.WeakValueDictionary[int, Layout] = weakref.WeakValueDictionary()


class Layout:
    def __init__(
        self,
        cls: type[ModuleTree],
        attributes: dict[str, Any],  # static values and places
        roles: tuple[LeafRole, ...],  # of each leaf
        paths: dict[str, int],  # every dotted name of a leaf, in PyTorch's order, and its position
        watches: tuple[Watch, ...],  # of the whole tree
    ) -> None:
        self.cls, self.attributes, self.roles, self.paths = cls, attributes, roles, paths
        self.watches = watches
        self.places = {name: x for name, x in attributes.items() if type(x) in PLACES}
        self.names: list[Names] = [() for _ in roles]  # of each leaf
        for path, position in paths.items():
            self.names[position] += (path,)
        # The places by kind, since a training step builds the whole tree at each call.
        places = self.places.items()
        self.leaf_places = [(name, x.position) for name, x in places if type(x) is LeafPlace]
        self.children = [
            (k, x.layout, _selector(x.positions)) for k, x in places if type(x) is Child
        ]
        self.compounds = [(name, x) for name, x in places if type(x) in (Compound, Itself)]
        LIVE_LAYOUTS[id(self)] = self

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name) for name in ("cls", "attributes", "roles", "paths")}
        return state | {"watches": [(name, live, None) for name, live, _ in self.watches]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        watches = tuple(Watch(name, live, ownership(live)) for name, live, _ in state["watches"])
        fields = state["cls"], state["attributes"], state["roles"], state["paths"]
        Layout.__init__(self, *fields, watches)

    def outline(self, child: Callable[[Layout], Any], static: Callable[[Any], Any]) -> Any:
        """The attributes as nested tuples, with these two applied to what they hold."""

        def visit(x: Any) -> Any:
            kind = type(x)
            if kind in PLAIN:
                return kind, repr(x)
            if kind is Child:
                return kind, child(x.layout), x.positions
            if kind is Compound:
                return kind, visit(x.shell), *map(visit, x.parts.items())
            if is_container(x):
                return kind, *map(visit, x.items() if isinstance(x, dict) else x)
            return static(x)

        roles = tuple(role.value for role in self.roles)
        return self.cls, roles, *((name, visit(x)) for name, x in self.attributes.items())

    @cached_property
    def _summary(self) -> tuple[_Form, list[Any], dict[int, Any]]:
        """The form; what it leaves out, in order; and what of that can change, with the classes."""
        left_out: list[Any] = []
        cls: Any = self.cls
        borrowed = {id(cls): cls} if is_open(cls) else {}
        owned = {id(watch.live): watch.original for watch in self.watches}

        def child(layout: Layout) -> _Form:
            left_out.extend(layout._summary[1])
            borrowed.update(layout.borrowed)
            return layout._summary[0]

        def static(value: Any) -> Hashable:
            own, shared = owned.get(id(value)) or (None, [value])
            keys = [None if Static(x).can_change else contents_key(x) for x in shared]
            changeable = [x for x, key in zip(shared, keys) if key is None]
            left_out.extend(changeable)
            borrowed.update(zip(map(id, changeable), changeable))
            return own, *keys

        return _forms.setdefault(self.outline(child, static), _Form()), left_out, borrowed

    @property
    def borrowed(self) -> dict[int, Any]:
        """The user's functions and classes in the tree, and objects that could not be copied."""
        return self._summary[2]

    @cached_property
    def module_paths(self) -> dict[int, str]:
        """By id, the path to each layout at or below this one, as `named_modules` gives them."""
        found = {id(self): ""}

        def visit(path: str, place: Any) -> None:
            if type(place) is Child:
                for key, rest in place.layout.module_paths.items():
                    found.setdefault(key, below(path, rest))
            elif type(place) is Compound and is_container(place.shell):
                for key, part in place.parts.items():
                    visit(f"{path}.{key}", part)

        for name, place in self.places.items():
            visit(name, place)
        return found

    def copied(self, copies: dict[int, Layout]) -> Layout:
        """An equal layout, in whose tree every layout is a new object."""

        def visit(place: Any) -> Any:
            if type(place) is Compound:
                return Compound(place.shell, {key: visit(x) for key, x in place.parts.items()})
            is_child = type(place) is Child
            return Child(place.layout.copied(copies), place.positions) if is_child else place

        if id(self) not in copies:
            attributes = {name: visit(x) for name, x in self.attributes.items()}
            copies[id(self)] = Layout(self.cls, attributes, self.roles, self.paths, self.watches)
        return copies[id(self)]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layout):
            return NotImplemented
        if self is other or self.cls is not other.cls:
            return self is other
        (form, left_out, _), (other_form, others, _) = self._summary, other._summary
        return form is other_form and all(map(same, left_out, others))

    def __hash__(self) -> int:
        return hash((self.cls, len(self.roles)))

    def __repr__(self) -> str:
        static = (f"{k}={v!r}" for k, v in self.attributes.items() if k not in self.places)
        return f"{self.cls.__name__}({', '.join(static)})"

    def build(self, leaves: Sequence[Any]) -> ModuleTree:
        return build(self, leaves)

    def start(self) -> ModuleTree | None:
        if self._statics is None:
            return None
        node = _new(self.cls)
        _set_layout(node, self)
        _set_attributes(node, self._statics.copy())
        return node

    @cached_property
    def _statics(self) -> dict[str, Any] | None:
        """The attributes without places; None if the class would hide that some are missing."""
        members: Any = ChainMap(*map(vars, self.cls.__mro__))  # type: ignore[arg-type]
        hooks = {name: vars(ModuleTree)[name] for name in ("__getattr__", "__dict__")}
        hooks["__getattribute__"] = object.__getattribute__
        if (
            any(members[k] is not x for k, x in hooks.items())
            or members.keys() & self.places.keys()
        ):
            return None
        return {name: x for name, x in self.attributes.items() if name not in self.places}

    def keys(self) -> Iterator[Any]:
        return (jax.tree_util.GetAttrKey(names[0]) for names in self.names)

    def check_unchanged(self) -> None:
        """Compiled code would go on using a static object's old value, so refuse a changed one."""
        for watch in self.watches:
            if ownership(watch.live) != watch.original:
                raise MutationError(
                    f"{watch.name} was changed in place after the module froze.",
                    'write model = model.replace({"path.to.attribute": changed_copy}).',
                )


def _selector(positions: tuple[int, ...]) -> Callable[[tuple[Any, ...]], tuple[Any, ...]]:
    if len(positions) > 1:
        return operator.itemgetter(*positions)
    return operator.itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


def build(layout: Layout, leaves: Iterable[Any], built: dict[int, ModuleTree] | None = None) -> Any:
    """The frozen module. Within one tree, a layout that occurs twice is one shared module."""
    built = {} if built is None else built
    if id(layout) not in built:
        fill(_new(layout.cls), layout, tuple(leaves), built)
    return built[id(layout)]


def fill(node: ModuleTree, layout: Layout, leaves: Any, built: dict[int, ModuleTree]) -> ModuleTree:
    attributes = layout.attributes.copy()
    _set_layout(node, layout)
    set_leaves(node, leaves)
    for name, position in layout.leaf_places:
        attributes[name] = leaves[position]
    for name, child, select in layout.children:
        if (made := built.get(id(child))) is None:
            made = fill(_new(child.cls), child, select(leaves), built)
        attributes[name] = made
    for name, place in layout.compounds:
        attributes[name] = value_at(place, node, built)
    _set_attributes(node, attributes)
    built[id(layout)] = node
    return node


def value_at(place: Any, node: ModuleTree, built: dict[int, ModuleTree]) -> Any:
    kind, leaves = type(place), node._frozen_leaves
    if kind is Child:
        return build(place.layout, map(leaves.__getitem__, place.positions), built)
    if kind is LeafPlace:
        return leaves[place.position]
    if kind is Compound:
        inner = {key: value_at(part, node, built) for key, part in place.parts.items()}
        return remade(place.shell, inner, frozen=True)
    return node if kind is Itself else place
