"""Adding an optimiser's updates to a tree of parameters."""

from typing import Any, TypeVar

from functorch_lite._tensor.convert import to_array
from functorch_lite._transforms import trees
from functorch_lite.dtypes import can_cast
from functorch_lite.errors import DTypeError, ShapeError

Tree = TypeVar("Tree")


def apply_updates(tree: Tree, updates: Any) -> Tree:
    """`tree + updates`, leaf by leaf, in each leaf's own kind and dtype.

    Frozen Vars, buffers and integer leaves stay as they are, whatever their update: weight decay
    would otherwise move them. So does a leaf whose update is None.
    """
    given, structure = trees.flatten(tree)
    trees.check_parameters(given, "apply_updates")
    changes = trees.leaves_like(structure, updates, "apply_updates", "updates")
    leaves = []
    for i, (original, change) in enumerate(zip(given, changes)):
        leaf = to_array(original) if isinstance(original, float) else trees.as_argument(original)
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
