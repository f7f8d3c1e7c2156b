"""Pytree nodes that hold many tensors, as modules do. `jit` takes and gives those all at once."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import jax

from functorch_lite._tensor.new_vars import new_vars
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite._tracing import Tracer
from functorch_lite._warnings import warn


class BundleLayout(Protocol):
    """All of a Bundle but its leaves."""

    borrowed: dict[int, Any]  # by id: what it does not own, and cannot keep from changing

    def build(self, leaves: Sequence[Any]) -> Bundle: ...


class Bundle:
    """A pytree node whose children are tensors."""

    __slots__ = ("_packed",)
    _packed: tuple[Packing, list[Any]] | None

    def _layout_and_leaves(self) -> tuple[BundleLayout, Sequence[Any]]:
        """The leaves are a tuple only if they will never be replaced."""
        raise NotImplementedError


set_packed = Bundle.__dict__["_packed"].__set__


class Packing:
    """What surrounds a Bundle's arrays. It serves a Template as the shell of one leaf."""

    __slots__ = ("layout", "shells")

    def __init__(self, layout: BundleLayout, shells: Any) -> None:
        self.layout, self.shells = layout, shells

    def __eq__(self, other: object) -> bool:
        if type(other) is not Packing or self.layout != other.layout:
            return False
        return self.shells is other.shells or self.shells == other.shells

    def __hash__(self) -> int:
        return hash(self.layout)

    def unflatten(self, children: Sequence[list[Any]]) -> Bundle:
        (arrays,) = children
        bundle = self.layout.build(self.shells.unflatten(arrays))
        set_packed(bundle, (self, arrays))
        return bundle


def pack(bundle: Bundle) -> tuple[BundleLayout, tuple[Packing, list[Any]] | None]:
    """The layout; and the Packing with the arrays, unless a leaf is something else."""
    layout, leaves = bundle._layout_and_leaves()
    if bundle._packed is not None:
        return layout, bundle._packed
    arrays, shells = jax.tree.flatten(tuple(leaves))
    is_regular = _are(leaves, Tensor, jax.Array, Tracer) and _are(arrays, jax.Array, Tracer)
    if not (is_regular and 0 < len(arrays) == len(leaves)):
        return layout, None
    packed = Packing(layout, shells), arrays
    if type(leaves) is tuple and not new_vars.is_recording:  # or `nn.init` may yet fill a Var
        set_packed(bundle, packed)
    return layout, packed


def _are(values: Iterable[Any], *kinds: type) -> bool:
    return all(issubclass(kind, kinds) for kind in set(map(type, values)))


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
