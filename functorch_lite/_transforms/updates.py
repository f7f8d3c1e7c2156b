"""Adding an optimiser's updates to a tree of parameters."""

from typing import Any, TypeVar

import numpy as np

from functorch_lite._tensor.convert import to_array
from functorch_lite._transforms.crossing import trees
from functorch_lite.dtypes import can_cast
from functorch_lite.errors import DTypeError, ShapeError, TransformError

Tree = TypeVar("Tree")


def apply_updates(tree: Tree, updates: Any) -> Tree:
    """`tree + updates`, leaf by leaf, in each leaf's own kind and dtype.

    Frozen Vars, buffers and integer leaves stay as they are, whatever their update: weight decay
    would otherwise move them. So does a leaf whose update is None.

    Args:
        tree: the parameters: a module, or any tree of tensors.
        updates: a tree with the same structure, as an optimiser's `update` returns. A module in it
            may be in another mode.

    Examples:
        >>> params = {"w": fl.Var([1.0, 2.0]), "frozen": fl.Var([1.0], requires_grad=False)}
        >>> params = fl.apply_updates(params, {"w": fl.ones(2), "frozen": fl.ones(1)})
        >>> params["w"].tolist(), params["frozen"].tolist()
        ([2.0, 3.0], [1.0])
    """
    given, structure = trees.flatten(tree)
    trees.check_parameters(given, "apply_updates")
    try:
        changes = trees.leaves_like(structure, updates, "apply_updates", "updates")
    except TransformError:
        changes, found = trees.flatten(updates)
        if not same_places(structure, found):
            raise
    leaves = []
    for i, (original, change) in enumerate(zip(given, changes)):
        leaf = as_parameter(original)
        if change is None or not trees.is_trainable(leaf):
            leaves.append(original)
            continue
        array, step = trees.array_of(leaf), to_array(change)
        if step.shape != array.shape or not can_cast(step.dtype, array.dtype):
            raise (DTypeError if step.shape == array.shape else ShapeError)(
                f"updates{structure.paths()[i]} is {step.dtype} {list(step.shape)}, "
                f"but the parameter is {array.dtype} {list(array.shape)}.",
                op="apply_updates",
            )
        leaves.append(trees.like(original, (array + step).astype(array.dtype)))
    return structure.build(leaves)


def as_parameter(leaf: Any) -> Any:
    """A leaf as a tensor or an array, if `grad` would take it for one."""
    is_number = isinstance(leaf, float | complex | np.inexact)
    return to_array(leaf) if is_number else trees.as_argument(leaf)


def same_places(a: trees.Structure, b: trees.Structure) -> bool:
    """Whether two trees have leaves in the same places, as a model in its two modes has."""
    return a.treedef.num_leaves == b.treedef.num_leaves and a.paths() == b.paths()
