"""The time in which modules can change, and the freeze that ends it."""

from __future__ import annotations

import functools
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np

from functorch_lite._naming.calls import note_copies
from functorch_lite._tensor.absent import refuse_pytorchs
from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.reading import PLAIN
from functorch_lite._tensor.static import Static, find, ownership, snapshot
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite._tensor.writes.state import writing
from functorch_lite._tracing import trace_state
from functorch_lite._transforms.crossing.paths import join
from functorch_lite.errors import ArgumentError
from functorch_lite.nn._core.buffers import LeafRole, as_role, renewed, role_of
from functorch_lite.nn._core.layout import (
    COMPUTED,
    PLACES,
    Child,
    Compound,
    Itself,
    Layout,
    LeafPlace,
    ModuleTree,
    Watch,
    build,
    fill,
    set_contents,
)
from functorch_lite.nn._core.nested import emptied, is_closure, is_container, parts, remade
from functorch_lite.nn._core.sharing import changed_a_copy, note_shared_memory

Contents = tuple[Layout, Sequence[Any]]


def is_leaf(value: Any) -> bool:
    """Whether a module holds this value as a leaf: any array of numbers."""
    if isinstance(value, Tensor | jax.Array):
        return True
    return is_array(value) and not (isinstance(value, np.ndarray) and value.dtype.kind in "OUSTMm")


def _is_state(value: Any) -> bool:
    return isinstance(value, ModuleTree | Var)


def _opens(value: Any) -> bool:
    """Whether a value is taken apart: any container, and a closure over modules or Vars."""
    return is_container(value) or (is_closure(value) and bool(_captured_state(value)))


def _captured_state(value: Any) -> list[Any]:
    return find(value, _is_state)


def map_inside(change: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `change` applied to it, or to each thing in it if it can be taken apart."""
    if not _opens(value):
        return change(value)
    changed = {key: map_inside(change, part) for key, part in parts(value).items()}
    return remade(value, changed, frozen=False)


class Construction:
    """The modules that are open to change in this thread. They all freeze together."""

    def __init__(self) -> None:
        self.modules: list[ModuleTree] = []
        self._makers: dict[int, tuple[Any, Any]] = {}  # the scope and the trace of each, by its id
        self.captured: set[int] = set()  # the ids of those that a compiled function has called
        self.empty_buffers: dict[tuple[int, str], LeafRole] = {}  # registered as None
        self._adopted: dict[int, tuple[ModuleTree, ModuleTree]] = {}
        # By the id of its stand-in, a frozen module from outside, after those that hold it.
        self._originals: dict[int, tuple[ModuleTree, ...]] = {}
        self._holders: dict[int, list[tuple[ModuleTree, str]]] = {}  # of each leaf, by its id
        self._successors: dict[int, tuple[Any, Any]] = {}  # each replaced leaf, and the new one

    def new(self, cls: type[ModuleTree]) -> Any:
        node = object.__new__(cls)
        set_contents(node, None)
        self.add(node)
        return node

    def add(self, module: ModuleTree) -> None:
        self.modules.append(module)
        self._makers[id(module)] = writing.scope, trace_state()

    def is_local(self, module: ModuleTree) -> bool:
        """Whether the running function made the module, and not one outside a transform."""
        return self._makers.get(id(module)) == (writing.scope, trace_state())

    def note_call(self, module: ModuleTree) -> None:
        maker = self._makers.get(id(module), (None,))[0]
        if maker and writing.scope and maker.depth < writing.scope.jit_depth:
            self.captured.add(id(module))

    def adopt(self, module: ModuleTree, is_copy: bool = False) -> Any:
        """An open copy of a frozen module, with the same Vars. The original never changes.

        Unless the user asked for a copy, it stands for the original, and changes to it are noted.
        """
        return self._adopt(module, {}, None if is_copy else ())

    def _adopt(self, module: ModuleTree, copies: dict[int, Any], holders: Any) -> Any:
        """`copies` has the static objects that were copied so far, which stay shared."""
        if module._frozen_layout is None:
            return module
        if id(module) not in self._adopted:
            source = _with_proper_leaves(module)
            node = self.new(type(module))
            if holders is not None:
                self._originals[id(node)] = holders = (*holders, module)
            thaw = functools.partial(self._thaw, copies, holders)
            self._adopted[id(module)], self._adopted[id(source)] = (module, node), (source, node)
            for name in module._frozen_layout.attributes:
                node.__dict__[name] = value = map_inside(thaw, source.__dict__[name])
                self.note(node, name, value)
        return self._adopted[id(module)][1]

    def _thaw(self, copies: dict[int, Any], holders: Any, value: Any) -> Any:
        if isinstance(value, ModuleTree):
            return self._adopt(value, copies, holders)
        if type(value) in PLAIN or is_leaf(value):
            return value
        if id(value) not in copies:
            copies[id(value)] = snapshot(value)
        return copies[id(value)]

    def stands_in(self, module: ModuleTree) -> bool:
        return id(module) in self._originals

    def note_change(self, module: ModuleTree, name: str) -> None:
        if originals := self._originals.get(id(module)):
            changed_a_copy(originals, name)

    def note(self, module: ModuleTree, name: str, value: Any) -> None:
        """Remember an attribute that holds a leaf, so that `substitute` need not search for it."""
        if isinstance(value, Tensor | jax.Array):
            self._holders.setdefault(id(value), []).append((module, name))

    def substitute(
        self, pairs: Iterable[tuple[Any, Any]], within: Iterable[ModuleTree] | None = None
    ) -> None:
        """Put the second leaf of each pair wherever an open module holds the first.

        Given `within`, only those modules' containers and closures are searched. The others get
        theirs when they are next surveyed, so a loop over many layers takes linear time.
        """
        pairs = [(old, new) for old, new in pairs if old is not new]
        moves = [
            (module, name, new)
            for old, new in pairs
            for module, name in self._holders.pop(id(old), ())
            if module.__dict__.get(name) is old
        ]
        new_leaves = {id(old): new for old, new in pairs}

        def successor(value: Any) -> Any:
            return new_leaves.get(id(value := self.latest(value)), value)

        for module in self.modules if within is None else within:
            for name, value in module.__dict__.items():
                if any(successor(x) is not x for x in _captured_state(value)):
                    moves.append((module, name, map_inside(successor, value)))
        for module, name, value in moves:
            module.__dict__[name] = value
            self.note(module, name, value)
        if within is not None:
            self._successors |= {id(old): (old, new) for old, new in pairs}

    def latest(self, value: Any) -> Any:
        """The leaf that has taken this one's place, or the value itself."""
        while id(value) in self._successors:
            value = self._successors[id(value)][1]
        return value

    def _survey(self, roots: Iterable[ModuleTree]) -> _Survey:
        survey = _Survey(self)
        for module in itertools.chain(roots, self.modules):  # some were made, but not kept
            survey.contents(module)
        return survey

    def freeze(self, *roots: ModuleTree, result: Any = None) -> None:
        """`result` is what the scope that ends with this construction returns."""
        survey = self._survey(roots)
        if result is not None and note_shared_memory(survey.finished.values(), result):
            survey = self._survey(roots)
        built: dict[int, ModuleTree] = {}
        for module, (layout, leaves) in survey.finished.values():  # children come first
            if id(module) in self._makers:  # another construction's stays open
                fill(module, layout, leaves, built)


def _with_proper_leaves(module: ModuleTree) -> ModuleTree:
    """The module with a Var of its own in each slot, which a `tree.map` may not have left."""
    layout, leaves = contents(module)
    proper: dict[int, Any] = {}
    for leaf, role in zip(leaves, layout.roles):
        if is_leaf(leaf) and role_of(leaf) is not role:
            leaf = as_role(leaf, role)
        elif id(leaf) in proper and is_leaf(leaf):
            leaf = renewed(leaf)
        elif not is_leaf(leaf):
            reason = f"this {type(module).__name__} holds {leaf!r} in place of a tensor."
            raise ArgumentError(reason, "make the change before mapping over the module.")
        proper[id(leaf)] = leaf
    unchanged = list(proper) == list(map(id, leaves))
    return module if unchanged else build(layout, list(proper.values()))


class _OpenConstruction(threading.local):
    construction: Construction | None = None


_local = _OpenConstruction()


def current() -> Construction | None:
    return _local.construction


@contextmanager
def constructing() -> Iterator[Construction]:
    outer, _local.construction = _local.construction, (construction := Construction())
    try:
        yield construction
    finally:
        _local.construction = outer


@contextmanager
def editing(module: ModuleTree) -> Iterator[tuple[Any, Construction]]:
    """An open copy of the module, which freezes when the block ends."""
    source = module if module._frozen_layout else build(*contents(module))
    with constructing() as construction:
        draft = construction.adopt(source, is_copy=True)
        yield draft, construction
        construction.freeze(draft)
    note_copies(draft, [(draft, source)])


def contents(module: ModuleTree) -> Contents:
    """The layout and the leaves; for an open module, as they would be if it froze now."""
    if (layout := module._frozen_layout) is None:
        return _Survey(current() or Construction()).contents(module)
    layout.check_unchanged()
    return layout, module._frozen_leaves


class _Survey:
    """Works out the contents of open modules, each once, and changes none of them."""

    def __init__(self, construction: Construction) -> None:
        self.construction = construction
        self.finished: dict[int, tuple[ModuleTree, Contents]] = {}
        self.started: set[int] = set()
        self.arrays: dict[int, Any] = {}  # the leaf made for each unregistered array
        self.statics: dict[int, tuple[Any, Any, Watch | None]] = {}

    def contents(self, module: ModuleTree, where: str = "") -> Contents:
        module = self.construction.adopt(module)
        if id(module) not in self.finished:
            if id(module) in self.started:
                raise ArgumentError(
                    f"{where} refers back to the {type(module).__name__} that contains it, "
                    "and a module must be a tree.",
                    "pass what it needs as an argument of forward.",
                )
            self.started.add(id(module))
            self.finished[id(module)] = module, _Placement(module, self).contents()
        return self.finished[id(module)][1]

    def leaf(self, array: Any) -> Any:
        is_key = isinstance(array, jax.Array) and jax.dtypes.issubdtype(
            array.dtype, jax.dtypes.prng_key
        )
        if isinstance(array, Var) or is_key:
            return array
        if id(array) not in self.arrays:
            self.arrays[id(array)] = as_role(array, LeafRole.ATTRIBUTE)
        return self.arrays[id(array)]

    def static(self, value: Any, where: str) -> tuple[Any, Watch | None]:
        """The module's copy of a static value, and a Watch if that copy can change."""
        if id(value) not in self.statics:
            refuse_pytorchs(value, where)
            if state := _captured_state(value):
                raise ArgumentError(
                    f"{where} hides a {type(state[0]).__name__} inside a {type(value).__name__}, "
                    "where gradients and updates would not reach it.",
                    "assign it to the module itself, or keep it in a list, tuple or dict.",
                )
            live = snapshot(value)
            is_watched = live is not value and Static(live).can_change
            watch = Watch(where, live, ownership(live)) if is_watched else None
            self.statics[id(value)] = value, live, watch
        return self.statics[id(value)][1:]


class _Placement:
    """The layout of one module, in the making."""

    def __init__(self, module: ModuleTree, survey: _Survey) -> None:
        self.module, self.survey = module, survey
        self.leaves: list[Any] = []
        self.positions: dict[int, int] = {}
        self.paths: dict[str, int] = {}
        self.watches: dict[int, Watch] = {}

    def contents(self) -> Contents:
        values = self.module.__dict__
        for name in values.keys() & values.get(COMPUTED, ()):
            reason = f"{type(self.module).__name__}.{name} is normalised, so it cannot be assigned."
            raise ArgumentError(reason, "assign it before you apply weight_norm or spectral_norm.")
        order = sorted(values, key=lambda name: _rank(values[name]))
        places = {name: self._place(values[name], name, named=True) for name in order}
        if unnamed := set(range(len(self.leaves))).difference(self.paths.values()):
            raise ArgumentError(
                f"a function held by {type(self.module).__name__} uses a tensor of shape "
                f"{list(self.leaves[min(unnamed)].shape)} that is not part of that module.",
                "assign the tensor, or its layer, to an attribute of the same module.",
            )
        attributes = {name: places[name] for name in values}
        roles, watches = tuple(map(role_of, self.leaves)), tuple(self.watches.values())
        return Layout(type(self.module), attributes, roles, self.paths, watches), tuple(self.leaves)

    def _position(self, leaf: Any) -> int:
        if id(leaf) not in self.positions:
            self.positions[id(leaf)] = len(self.leaves)
            self.leaves.append(leaf)
        return self.positions[id(leaf)]

    def _place(self, value: Any, path: str, named: bool) -> Any:
        """The place or static copy for a value. What a closure captures gets no name from it."""
        if type(value) in PLAIN:
            return value
        where = f"{type(self.module).__name__}.{path}"
        if value is self.module and not named:
            return Itself()
        if isinstance(value, ModuleTree):
            layout, leaves = self.survey.contents(value, where)
            positions = tuple(map(self._position, leaves))
            if named:
                self.paths |= {join(path, name): positions[i] for name, i in layout.paths.items()}
            self.watches |= {id(watch.live): watch for watch in layout.watches}
            return Child(layout, positions)
        if is_leaf(value):
            position = self._position(self.survey.leaf(value))
            if named:
                self.paths[path] = position
            return LeafPlace(position)
        if _opens(value):
            return self._compound(value, path, named and is_container(value))
        live, watch = self.survey.static(value, where)
        if watch:
            self.watches[id(live)] = watch
        return live

    def _compound(self, value: Any, path: str, named: bool) -> Any:
        latest, items = self.survey.construction.latest, parts(value).items()
        inner = {key: self._place(latest(x), join(path, str(key)), named) for key, x in items}
        if not any(type(place) in PLACES for place in inner.values()):
            return remade(value, inner, frozen=True)
        return Compound(emptied(value), inner)


def _rank(value: Any) -> int:
    """PyTorch lists a module's parameters, then its buffers, then its children."""
    return 2 if not isinstance(value, Var) else 0 if role_of(value) is LeafRole.PARAMETER else 1
