"""Pytree nodes that hold many tensors, as modules do. `jit` takes and gives those all at once."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import compress, repeat
from typing import Any, Protocol

import jax

from functorch_lite._tensor.reading import slots_of
from functorch_lite._tensor.tensor import Tensor, Var, set_array
from functorch_lite._tensor.writes.state import OPEN
from functorch_lite._tracing import Tracer
from functorch_lite._warnings import warn


class BundleLayout(Protocol):
    """All of a Bundle but its leaves."""

    @property
    def borrowed(self) -> dict[int, Any]:
        """By id: what it does not own, and cannot keep from changing."""

    def check_unchanged(self) -> None: ...

    def build(self, leaves: Sequence[Any]) -> Bundle: ...

    def start(self) -> Bundle | None:
        """A node that will call `unpacked` when it needs its leaves, if its class allows that."""


class Bundle:
    """A pytree node whose children are tensors."""

    __slots__ = ("_packed",)
    _packed: tuple[Packing, list[Any]]  # unset until `jit` takes or gives the node

    def _layout_and_leaves(self) -> tuple[BundleLayout, Sequence[Any]]:
        """The leaves are a tuple only if they will never be replaced."""
        raise NotImplementedError


_PACKED = Bundle.__dict__["_packed"]


class Shells:
    """The kinds of some leaves, and their marks, such as whether a Var is frozen.

    It works a column at a time, in loops that run in C. A pytree's would call Python for each leaf.
    """

    def __init__(self, leaves: Sequence[Any]) -> None:
        kinds = [type(leaf) if isinstance(leaf, Tensor) else None for leaf in leaves]
        self.kinds = [kind or Tensor for kind in kinds]
        self.bare = [i for i, kind in enumerate(kinds) if kind is None]  # such as a random key
        self.marks: list[tuple[Any, list[bool], list[Any]]] = []
        owners: list[Any] = [kind for kind in dict.fromkeys(kinds) if kind]
        for slot in dict.fromkeys(x for kind in owners for x in slots_of(kind).values()):
            if slot.__objclass__ not in Tensor.__mro__:
                has = list(map(isinstance, leaves, repeat(slot.__objclass__)))
                self.marks.append((slot, has, list(map(slot.__get__, compress(leaves, has)))))
        self.key = kinds, [values for _, _, values in self.marks]

    def around(self, arrays: Sequence[Any]) -> list[Any]:
        leaves: list[Any] = list(map(object.__new__, self.kinds))
        deque(map(set_array, leaves, arrays), 0)
        for slot, has, values in self.marks:
            deque(map(slot.__set__, compress(leaves, has), values), 0)
        for position in self.bare:
            leaves[position] = arrays[position]
        return leaves


class Packing:
    """What surrounds a Bundle's arrays. It serves a Template as the shell of one leaf."""

    __slots__ = ("layout", "shells")

    def __init__(self, layout: BundleLayout, shells: Shells) -> None:
        self.layout, self.shells = layout, shells

    def __eq__(self, other: object) -> bool:
        if type(other) is not Packing or self.layout != other.layout:
            return False
        return self.shells is other.shells or self.shells.key == other.shells.key

    def __hash__(self) -> int:
        return hash(self.layout)

    def unflatten(self, children: Sequence[list[Any]]) -> Bundle:
        (arrays,) = children
        if (bundle := self.layout.start()) is None:
            bundle = self.layout.build(self.shells.around(arrays))
        _PACKED.__set__(bundle, (self, arrays))
        return bundle


def pack(bundle: Bundle) -> tuple[BundleLayout, tuple[Packing, list[Any]] | None]:
    """The layout; and the Packing with the arrays, unless a leaf is something else."""
    try:
        packed = _PACKED.__get__(bundle)
    except AttributeError:
        layout, leaves = bundle._layout_and_leaves()
    else:
        packed[0].layout.check_unchanged()
        return packed[0].layout, packed
    arrays = [leaf._array if isinstance(leaf, Tensor) else leaf for leaf in leaves]
    if not (arrays and all(issubclass(x, jax.Array | Tracer) for x in set(map(type, arrays)))):
        return layout, None
    packed = Packing(layout, Shells(leaves)), arrays
    if type(leaves) is tuple and not OPEN:  # or a leaf may yet be written to
        _PACKED.__set__(bundle, packed)
    return layout, packed


def forget_packing(bundle: Bundle) -> None:
    """Make the next `pack` ask the node for its leaves."""
    bundle._layout_and_leaves()  # which may have to be unpacked first
    with suppress(AttributeError):
        _PACKED.__delete__(bundle)


def unpacked(bundle: Bundle) -> tuple[Any, ...]:
    """The leaves of a node that a Packing made."""
    packing, arrays = _PACKED.__get__(bundle)
    return tuple(packing.shells.around(arrays))


class _Origins(threading.local):
    """Under `jit`, the id of the caller's Var for which each traced Var stands."""

    ids: dict[int, int] | None = None


_origins = _Origins()


def _origin(var: Var) -> int:
    return (_origins.ids or {}).get(id(var), id(var))


@contextmanager
def standing_for(given: Any, traced: Any) -> Iterator[None]:
    """Let `warn_if_untied` see, in the tree `traced`, the Vars that were one in `given`."""
    pairs = zip(_vars(traced), _vars(given))
    outer = _origins.ids
    _origins.ids = (outer or {}) | {id(new): _origin(old) for new, old in pairs}
    try:
        yield
    finally:
        _origins.ids = outer


def _vars(tree: Any) -> list[Var]:
    leaves = jax.tree.leaves(tree, is_leaf=lambda x: isinstance(x, Var))
    return [leaf for leaf in leaves if isinstance(leaf, Var) and leaf.requires_grad]


def warn_if_untied(primals: Any, leaves: Sequence[Any], op: str) -> None:
    """A module keeps its own ties, but a tuple or dict has a separate leaf for each place."""
    ids = [_origin(leaf) for leaf in leaves if isinstance(leaf, Var)]
    if len(set(ids)) == len(ids):
        return
    first: dict[int, tuple[Any, bool]] = {}
    nodes = jax.tree.leaves_with_path(primals, is_leaf=lambda x: isinstance(x, Bundle | Var))
    for path, node in nodes:
        for var in _vars(node):
            earlier, in_bundle = first.setdefault(_origin(var), (path, isinstance(node, Bundle)))
            if earlier is not path and (in_bundle or isinstance(node, Bundle)):
                warn(
                    f"{op}: {_place(earlier)} and {_place(path)} share a parameter of shape "
                    f"{list(var.shape)}, but each gets a derivative of its own, so an update "
                    "will untie them.\n"
                    "Hint: to keep them tied, put them in one module, such as nn.ModuleDict or "
                    "nn.ModuleList. To keep them apart, make one a copy.deepcopy."
                )
                return


def _place(path: Any) -> str:
    return f"input{jax.tree_util.keystr(path)}"
