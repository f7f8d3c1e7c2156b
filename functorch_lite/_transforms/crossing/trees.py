"""Taking pytrees apart at a transform's boundary, and putting them together again.

A Tensor is a leaf here, and dicts keep their insertion order, which JAX alone would sort.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import Any

import jax

from functorch_lite import _jax
from functorch_lite._tensor.convert import is_array, to_array
from functorch_lite._tensor.static import Static, snapshot
from functorch_lite._tensor.tensor import Tensor, Var, is_tensor, wrap
from functorch_lite._transforms.crossing.objects import is_traced, refuse_hidden
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import TransformError

_SORTED_BY_JAX = (dict, defaultdict)


@dataclass(frozen=True, slots=True)
class Structure:
    """A tree without its leaves. Leaves are listed in JAX's order, whatever the dicts' own."""

    treedef: Any
    key_orders: tuple[tuple[Any, ...], ...]

    def build(self, leaves: Iterable[Any]) -> Any:
        tree = self.treedef.unflatten(leaves)
        if not self.key_orders:
            return tree
        orders, own = iter(self.key_orders), self.treedef.flatten_up_to(tree)
        leaf_ids = set(map(id, own))  # a leaf may be a tree itself, as in a Jacobian

        def reorder(node: Any) -> bool:
            if id(node) in leaf_ids:
                return True
            if type(node) in _SORTED_BY_JAX:
                for key in next(orders):
                    node[key] = node.pop(key)
            return False

        jax.tree.leaves(tree, is_leaf=reorder)
        return tree

    def paths(self) -> list[str]:
        """Each leaf's place in the tree, such as `['layer'][0]`."""
        numbered = self.treedef.unflatten(range(self.treedef.num_leaves))
        return [jax.tree_util.keystr(path) for path, _ in jax.tree.leaves_with_path(numbered)]


def flatten(tree: Any, stop: Callable[[Any], bool] | None = None) -> tuple[list[Any], Structure]:
    """`stop` is shown each node but the Tensors, and says whether to take it for a leaf."""
    orders = []

    def is_leaf(node: Any) -> bool:
        if type(node) in _SORTED_BY_JAX:
            orders.append(tuple(node))
        return isinstance(node, Tensor) or (stop is not None and stop(node))

    try:
        leaves, treedef = jax.tree.flatten(tree, is_leaf=is_leaf)
    except ValueError as error:
        if not _jax.is_unsortable_dict(error):
            raise
        reason = f"JAX sorts a dict's keys, and cannot sort {list(orders[-1])!r:.200}."
        raise TransformError(reason, "use a collections.OrderedDict.") from None
    return leaves, Structure(treedef, tuple(orders))


def leaves_like(structure: Structure, tree: Any, op: str, what: str) -> list[Any]:
    """What `tree` holds at each leaf of `structure`. A Tensor may stand for a Var."""
    try:
        return structure.treedef.flatten_up_to(tree)
    except (ValueError, TypeError):
        found: Any = jax.tree.structure(tree, is_leaf=is_tensor)
        is_unreadable = (node_data(structure.treedef) or node_data(found)) and found.children()
        if is_unreadable and _kind(found) != _kind(structure.treedef):
            raise TransformError(
                f"{what} must be of type {_kind(structure.treedef)}, not {_kind(found)}.",
                "build one tree from another with jax.tree.map, which keeps its type.",
                op=op,
            ) from None
        raise TransformError(
            f"{what} must have the structure {_show(structure.treedef)}, but has {_show(found)}.",
            op=op,
        ) from None


def node_data(treedef: Any) -> list[tuple[type, Any]]:
    """The type and the static data of each node that is no plain container."""
    data = treedef.node_data()
    own = [data] if data and not issubclass(data[0], tuple | list | dict | NoneType) else []
    return own + [item for child in treedef.children() for item in node_data(child)]


def _kind(treedef: Any) -> str:
    return str(treedef.node_data()[0].__name__)


def _show(treedef: Any) -> str:
    text = _jax.show_structure(treedef)
    return text if len(text) < 400 else f"{text[:400]}..."


def as_argument(leaf: Any) -> Any:
    """A `jax.Array` stays one, any other array becomes a Tensor, and the rest is untouched."""
    if isinstance(leaf, Tensor | jax.Array) or not is_array(leaf):
        return leaf
    return wrap(to_array(leaf))


def as_arguments(tree: Any) -> Any:
    leaves, structure = flatten(tree)
    return structure.build(map(as_argument, leaves))


def holds_array(leaf: Any) -> bool:
    return isinstance(leaf, Tensor | jax.Array)


def holds_floats(leaf: Any) -> bool:
    return holds_array(leaf) and is_inexact(leaf.dtype)


def is_trainable(leaf: Any) -> bool:
    return leaf.requires_grad if isinstance(leaf, Var) else holds_floats(leaf)


def array_of(leaf: Any) -> Any:
    """The array in a leaf; a frozen Var's too, since its shell will mark it again."""
    return leaf._array if isinstance(leaf, Tensor) else leaf


_TENSOR_SHELL = jax.tree.structure(wrap(0))


def shell_of(leaf: Any) -> Any:
    """What surrounds a leaf's array: a Tensor, a Var and its flag, or nothing."""
    if type(leaf) is Tensor:
        return _TENSOR_SHELL
    # A Var may hold an empty node in place of an array, as in the state of `optax.masked`.
    return jax.tree.structure(leaf, is_leaf=lambda node: node is not leaf)


def like(leaf: Any, array: Any) -> Any:
    """`array` as the same kind of leaf."""
    return shell_of(leaf).unflatten([array])


class Constant(Static):
    """A leaf that is not traced."""

    __slots__ = ()

    def __getstate__(self) -> list[Any]:
        return [self.value]

    def __setstate__(self, state: list[Any]) -> None:
        Static.__init__(self, *state)


@jax.tree_util.register_static
@dataclass(frozen=True)
class Template:
    """A tree with some of its arrays taken out. JAX passes it through transforms untouched."""

    structure: Structure
    slots: tuple[Any, ...]  # for each leaf, its shell or a Constant

    def fill(self, arrays: Iterable[Any]) -> Any:
        feed = iter(arrays)
        return self.structure.build(
            [
                slot.value if type(slot) is Constant else slot.unflatten([next(feed)])
                for slot in self.slots
            ]
        )

    @cached_property
    def changeable(self) -> list[Constant]:
        return [slot for slot in self.slots if type(slot) is Constant and slot.can_change]

    def copied(self, swaps: Sequence[tuple[Any, Any]] = ()) -> "Template":
        """With copies of its mutable constants, so that a stored result is no caller's to change.

        `swaps` is as for `snapshot`.
        """
        if not self.changeable:
            return self
        copies = {id(x.value): Constant(snapshot(x.value, swaps)) for x in self.changeable}
        slots = (copies.get(id(x.value), x) if type(x) is Constant else x for x in self.slots)
        return Template(self.structure, tuple(slots))

    def taken(self, per_leaf: Sequence[Any]) -> list[Any]:
        """Of one item for each leaf, those for the arrays that were taken out."""
        return [item for item, slot in zip(per_leaf, self.slots) if type(slot) is not Constant]


def take(
    leaves: Sequence[Any], structure: Structure, chosen: Iterable[bool]
) -> tuple[list[Any], Template]:
    arrays, slots = [], []
    for leaf, is_chosen in zip(leaves, chosen):
        if is_chosen:
            arrays.append(array_of(leaf))
        slots.append(shell_of(leaf) if is_chosen else Constant(leaf))
    return arrays, Template(structure, tuple(slots))


def split(tree: Any, choose: Callable[[Any], bool] = holds_array) -> tuple[list[Any], Template]:
    """The tree's arrays, and a Template that puts others in their place."""
    leaves, structure = flatten(tree)
    leaves = [as_argument(leaf) for leaf in leaves]
    return take(leaves, structure, map(choose, leaves))


def check_result(leaves: Iterable[Any], op: str) -> None:
    refuse_hidden(leaves, is_traced, "cannot be returned", op)


def check_parameters(leaves: Iterable[Any], op: str) -> None:
    refuse_hidden(leaves, is_trainable, "would be taken for constants", op)


def split_result(result: Any, op: str) -> tuple[list[Any], Template]:
    """`split`, for what a traced function returns."""
    check_result(flatten(result)[0], op)
    return split(result)
