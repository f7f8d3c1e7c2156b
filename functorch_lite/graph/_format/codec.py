"""Static values, and the trees around a Plan's outputs, as JSON."""

import collections
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._rules.arguments import Slot
from functorch_lite._tensor.devices import device
from functorch_lite._tensor.tensor import Tensor, Var, wrap
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.paths import leaf_names
from functorch_lite.graph._parameters import ParameterIndex, Parameters

_PYTHON_TYPES = {kind.__name__: kind for kind in (bool, int, float, complex)}
_SHELLS = {
    "array": jax.tree.structure(0),
    "tensor": jax.tree.structure(wrap(0)),
}


class NotEncodable(Exception):
    """A value that the format has no spelling for."""


def encode(value: Any) -> Any:
    """None, a bool, an int and a string stand for themselves; the rest is `[kind, *parts]`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, str):
        return value
    if isinstance(value, float):
        return ["float", repr(float(value))]
    if isinstance(value, complex):
        return ["complex", repr(complex(value))]
    if value is Ellipsis:
        return ["ellipsis"]
    if isinstance(value, Slot):
        return ["slot", str(value)]
    if isinstance(value, slice | range):
        return [type(value).__name__, *map(encode, (value.start, value.stop, value.step))]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return ["namedtuple", type(value).__name__, list(value._fields), *map(encode, value)]
    if isinstance(value, tuple | list):
        return ["tuple" if isinstance(value, tuple) else "list", *map(encode, value)]
    if isinstance(value, dict):
        return ["dict", *([encode(key), encode(item)] for key, item in value.items())]
    if isinstance(value, Parameters):
        return ["parameters", *map(encode, value._leaves)]
    if isinstance(value, device):
        return ["device", str(value)]
    if isinstance(value, type) and _PYTHON_TYPES.get(name := value.__name__) is value:
        return ["type", name]
    if isinstance(value, np.dtype) or (isinstance(value, type) and jnp.dtype(value).kind != "O"):
        return ["dtype", jnp.dtype(value).name]
    raise NotEncodable(type(value).__name__)


def decode(data: Any, layout: ParameterIndex | None = None) -> Any:
    if not isinstance(data, list):
        return data

    def each(items: list[Any]) -> list[Any]:
        return [decode(item, layout) for item in items]

    match data:
        case ["float", text]:
            return float(text)
        case ["complex", text]:
            return complex(text)
        case ["ellipsis"]:
            return ...
        case ["slot", form]:
            return Slot(form)
        case ["slice", *parts]:
            return slice(*each(parts))
        case ["range", *parts]:
            return range(*each(parts))
        case ["namedtuple", name, fields, *items]:
            return collections.namedtuple(name, fields)(*each(items))
        case ["tuple", *items]:
            return tuple(each(items))
        case ["list", *items]:
            return each(items)
        case ["dict", *pairs]:
            return dict(map(each, pairs))
        case ["parameters", *items] if layout:
            return Parameters(layout, each(items))
        case ["device", text]:
            return device(text)
        case ["type", name]:
            return _PYTHON_TYPES[name]
        case ["dtype", name]:
            return jnp.dtype(name)
    raise ValueError(f"unknown value {data!r:.60}")


def form_of(leaf: Any) -> str:
    """What surrounds a leaf's array."""
    if isinstance(leaf, Var):
        return "var" if leaf.requires_grad else "frozen"
    return "tensor" if isinstance(leaf, Tensor) else "array"


def shell(form: str) -> Any:
    return _SHELLS.get(form) or jax.tree.structure(Var(0.0, requires_grad=form == "var"))


def plain(tree: Any) -> Any:
    """The tree in built-in containers: a module or other custom node becomes a dict by path."""
    if isinstance(tree, dict):
        return {key: plain(item) for key, item in tree.items()}
    if isinstance(tree, tuple) and hasattr(tree, "_fields"):
        return type(tree)(*map(plain, tree))
    if isinstance(tree, tuple | list):
        return (tuple if isinstance(tree, tuple) else list)(map(plain, tree))
    if tree is None or isinstance(tree, Tensor | Parameters) or jax.tree_util.all_leaves([tree]):
        return tree
    named = zip(leaf_names(tree), trees.flatten(tree)[0], strict=True)
    return {names[0]: leaf for names, leaf in named if names}
