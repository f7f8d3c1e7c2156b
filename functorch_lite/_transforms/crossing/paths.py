"""The dotted paths of a tree's leaves, which are the keys of a module's state dict."""

from collections.abc import Iterator
from typing import Any

import jax

from functorch_lite._tensor.tensor import Tensor

Names = tuple[str, ...]  # of one leaf: several if it is tied, and none if it is not stored


class NamesItsLeaves:
    """A pytree node that chooses the names of its children, as a module does."""

    __slots__ = ()

    def _stored_children(self) -> Iterator[tuple[Names, Any]]:
        raise NotImplementedError


def leaf_names(tree: Any, prefixes: Names = ("",)) -> Iterator[Names]:
    """The dotted names of each leaf, in the order of `jax.tree.leaves(tree)`."""
    stops = (Tensor, NamesItsLeaves)
    for path, node in jax.tree.leaves_with_path(tree, is_leaf=lambda x: isinstance(x, stops)):
        place = jax.tree_util.keystr(path, simple=True, separator=".")
        names = tuple(join(prefix, place) for prefix in prefixes)
        if isinstance(node, NamesItsLeaves):
            for own, child in node._stored_children():
                yield from leaf_names(child, tuple(join(a, b) for a in names for b in own))
        else:
            for _ in jax.tree.leaves(node):  # a Tensor may hold a placeholder with no leaves
                yield tuple(name or "tensor" for name in names)


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix and name else prefix or name
