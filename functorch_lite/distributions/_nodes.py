"""Distributions and transforms as pytrees, whose leaves are the tensors in their attributes."""

from typing import Any

import jax

from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.static import Static

# Attributes that a transform does not carry across its boundary. Each has a default in its class.
_TRANSIENT = frozenset(["_children", "_cached", "_shared", "_trainable"])


class Node:
    """Every subclass is a pytree, a user's too."""

    _children: tuple[str, ...] = ()  # once JAX has rebuilt it, these may hold anything

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)

        def unflatten(data: Any, children: Any) -> Any:
            names, settings = data
            node = object.__new__(cls)
            vars(node).update(zip(names, children), _children=names)
            vars(node).update((name, setting.value) for name, setting in settings)
            return node

        jax.tree_util.register_pytree_with_keys(cls, _flatten, unflatten)


def _is_child(value: Any) -> bool:
    leaves = jax.tree.leaves(value, is_leaf=lambda x: isinstance(x, Node))
    return any(isinstance(leaf, Node) or is_array(leaf) for leaf in leaves)


def _flatten(node: Node) -> tuple[Any, Any]:
    values = {name: x for name, x in sorted(vars(node).items()) if name not in _TRANSIENT}
    names = tuple(name for name, x in values.items() if name in node._children or _is_child(x))
    settings = tuple((name, Static(x)) for name, x in values.items() if name not in names)
    return [(jax.tree_util.GetAttrKey(name), values[name]) for name in names], (names, settings)
