"""What a saved tree's names leave out, so that `like` can leave parts of the tree open.

A run starts with `{"history": [], "best": None}`, and cannot know what those will have become.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import jax
import numpy as np

from functorch_lite._io.entries import Unread
from functorch_lite._io.names import lineage
from functorch_lite._tensor.convert import NUMBERS, to_array
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite._transforms.crossing.paths import NamesItsLeaves, join
from functorch_lite.errors import CheckpointError

Entry = tuple[str, list[Any]]  # a node's kind, and a container's keys

_SEQUENCES = {"list": list, "tuple": tuple}
_JSON_KEYS = (str, int, float, bool, type(None))
_FROM_NUMPY: dict[str, Any] = {
    "Tensor": Tensor,
    "Var": Var,
    "frozen Var": lambda array: Var(array, requires_grad=False),
    "jax.Array": to_array,
}


def outline_of(node: Any, name: str = "") -> Iterator[tuple[str, Entry]]:
    """Each node's dotted name and its entry. A Tensor, a number or a string needs none."""
    children, _ = _children(node)
    keys = list(node) if isinstance(node, dict) else list(range(len(children)))
    if isinstance(node, dict) and all(type(key) in _JSON_KEYS and key != "" for key in keys):
        yield name, ("dict", keys)
    elif type(node) in _SEQUENCES.values():
        yield name, (type(node).__name__, keys)
    elif type(node) not in (*NUMBERS, str, Tensor):
        yield name, (_kind(node), [])
    for key, child in children:
        if key != "":
            yield from outline_of(child, join(name, key))


def outline_from(names: Iterable[str]) -> dict[str, Entry]:
    """The outline of a file that has none: 0, 1, 2 are a list's keys, and any others a dict's."""
    keys: dict[str, dict[Any, None]] = {}
    for name in names:
        parts = name.split(".")
        for i, part in enumerate(parts if all(parts) else ()):
            is_index = part.isdecimal() and part == str(int(part))
            keys.setdefault(".".join(parts[:i]), {})[int(part) if is_index else part] = None
    return {
        name: ("list", sorted(own)) if set(own) == set(range(len(own))) else ("dict", list(own))
        for name, own in keys.items()
    }


def pruned(
    outline: Mapping[str, Entry], selected: Iterable[str], is_named: Callable[[str], bool]
) -> dict[str, Entry]:
    """The outline of what is named or leads to a selected key. A list keeps all its places."""
    needed = {name for key in selected for name in lineage(key)}

    def stays(name: str) -> bool:
        return name in needed or is_named(name)

    return {
        name: (kind, [key for key in keys if kind != "dict" or stays(join(name, str(key)))])
        for name, (kind, keys) in outline.items()
        if stays(name)
    }


def grown(like: Any, stored: Mapping[str, Any], outline: Mapping[str, Entry]) -> Any:
    """`like`, with room for what was saved at each None, empty dict, and list of another length.

    A list that holds arrays is not open: there, another length means another model.
    """

    def holds_values(name: str) -> bool:
        return any(key.startswith(f"{name}.") for key in stored)

    def saved(name: str) -> Any:
        """A tree of the kind that was saved under this name, for `load` to fill."""
        kind, keys = outline.get(name, ("Tensor", []))
        if name in stored:
            value = stored[name]
            return _blank(kind, value) if isinstance(value, np.ndarray | Unread) else value
        if kind in ("dict", *_SEQUENCES):
            values = [saved(join(name, str(key))) for key in keys]
            return dict(zip(keys, values)) if kind == "dict" else _SEQUENCES[kind](values)
        if name not in outline or kind == "NoneType" or not holds_values(name):
            return None
        raise CheckpointError(
            f"{name!r} was saved from a {kind}, which a file cannot rebuild.",
            f"give like a {kind} in that place.",
        )

    def grow(node: Any, name: str) -> Any:
        kind, keys = outline.get(name, (None, []))
        if node is None:
            return saved(name)
        if type(node) is list and kind in _SEQUENCES and len(keys) != len(node):
            is_open = all(isinstance(x, (*NUMBERS, str, np.generic)) for x in jax.tree.leaves(node))
            if is_open:
                return list(saved(name))
        children, treedef = _children(node)
        values = [grow(child, join(name, key)) for key, child in children]
        if isinstance(node, dict):
            filled = copy.copy(node)  # keeps its order, which JAX would sort
            if not node and kind in ("dict", *_SEQUENCES):
                filled.update({key: saved(join(name, str(key))) for key in keys})
            filled.update(treedef.unflatten(values) if children else {})
            return filled
        return treedef.unflatten(values) if children else node

    return grow(like, "")


def _blank(kind: str, value: np.ndarray | Unread) -> Any:
    """A leaf of this kind, with the value's shape and dtype, that takes no memory."""
    zero = np.zeros((), value.dtype)
    if kind in ("ndarray", "NumPy scalar"):
        array = np.broadcast_to(zero, value.shape)
        return array if kind == "ndarray" else array[()]
    leaf = _FROM_NUMPY.get(kind, Tensor)(zero)
    return jax.tree.map(lambda x: jax.ShapeDtypeStruct(value.shape, x.dtype), leaf)


def _children(node: Any) -> tuple[list[tuple[str, Any]], Any]:
    """What a container holds directly, by key, and its treedef. Tensors and modules are closed."""
    if isinstance(node, Tensor | NamesItsLeaves):
        return [], None
    found, treedef = jax.tree.flatten_with_path(node, is_leaf=lambda x: x is not node)
    return [(jax.tree_util.keystr(path, simple=True), x) for path, x in found if path], treedef


def _kind(node: Any) -> str:
    if isinstance(node, Var):
        return "Var" if node.requires_grad else "frozen Var"
    if isinstance(node, np.generic):
        return "NumPy scalar"
    return "jax.Array" if isinstance(node, jax.Array) else type(node).__name__
