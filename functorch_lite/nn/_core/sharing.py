"""What PyTorch's modules share and frozen ones cannot: memory, and submodules from outside."""

from collections.abc import Iterable, Sequence
from typing import Any

import jax

from functorch_lite._tensor.static import find
from functorch_lite._tensor.tensor import Tensor
from functorch_lite._tensor.writes.overlap import overlapping
from functorch_lite._tensor.writes.state import Notes, writing
from functorch_lite._transforms.crossing.bundles import forget_packing
from functorch_lite._warnings import warn
from functorch_lite.errors import MutationError
from functorch_lite.nn._core.buffers import LeafRole, role_of
from functorch_lite.nn._core.layout import Layout, ModuleTree

Surveyed = tuple[ModuleTree, tuple[Layout, Sequence[Any]]]

SHARED = "_shared_memory"  # an attribute: pairs of paths whose buffers overlapped when they froze
OUTDATED = Notes()  # for a frozen module, what was changed in the copy that another module took


def note_shared_memory(modules: Iterable[Surveyed], result: Any) -> bool:
    """Mark the buffers that overlap, and warn of parameters in `result` that do.

    Returns whether any module was marked.
    """
    modules = list(modules)
    leaves = list({id(x): x for _, (_, own) in modules for x in own}.values())
    is_marked = False
    for pair in ([leaves[i] for i in positions] for positions in overlapping(leaves)):
        if any(leaf.requires_grad for leaf in pair):
            kept = set(map(id, find(result, lambda x: isinstance(x, ModuleTree))))
            names = [_name_in((x for x in modules if id(x[0]) in kept), leaf) for leaf in pair]
            if all(names):
                warn(
                    f"{names[0]} and {names[1]} share memory, so in PyTorch training one would "
                    "change the other. Here they are separate from now on.\n"
                    "Hint: to tie them, assign the same nn.Parameter to both, or take the view in "
                    "forward. To keep them apart, make one from a .clone()."
                )
        elif LeafRole.PARAMETER not in map(role_of, pair):  # PyTorch's deepcopy separates those
            for module, contents in modules:
                if all(paths := tuple(_path(*contents, leaf) for leaf in pair)):
                    marks = {*module.__dict__.get(SHARED, ()), paths}
                    module.__dict__[SHARED] = tuple(sorted(marks))
                    is_marked = True
    return is_marked


def _path(layout: Layout, leaves: Sequence[Any], leaf: Any) -> str:
    return next((names[0] for names, x in zip(layout.names, leaves) if x is leaf), "")


def _name_in(modules: Iterable[Surveyed], leaf: Any) -> str:
    paths = ((module, _path(*contents, leaf)) for module, contents in modules)
    return next((f"{type(module).__name__}.{path}" for module, path in paths if path), "")


def restore_shared_memory(layout: Layout, leaves: Sequence[Any]) -> None:
    """Make twins of the marked buffers, in a copy of the module that can be written to."""
    for first, second in layout.attributes.get(SHARED, ()) if writing.scope else ():
        if first in layout.paths and second in layout.paths:
            doubt = (
                f"{first} and {second} share memory in PyTorch, but became separate when their "
                "module froze. One of them was written to, and now the other is read.",
                "keep one of them in the module, and take the view in forward. To keep them "
                "apart, make one from a .clone().",
            )
            pair = (leaves[layout.paths[path]] for path in (first, second))
            writing.scope.make_twin(*pair, doubt)


def differs(old: Any, new: Any, is_loaded: bool) -> bool:
    """Whether the new leaf is a change. A move to where it is already gives a new array too."""
    if not isinstance(old, Tensor):
        return is_loaded and old is not new
    if old._array is new._array or is_loaded:
        return old._array is not new._array or old.requires_grad != new.requires_grad
    is_moved = isinstance(new._array, jax.ShapeDtypeStruct) or old.device != new.device
    return is_moved or (old.dtype, old.requires_grad) != (new.dtype, new.requires_grad)


def changed_a_copy(originals: Sequence[ModuleTree], name: str) -> None:
    """`name` changes in the stand-in for the last of these, each of which holds the next."""
    what = f"{name} of {type(originals[-1]).__name__}"
    if writing.scope and writing.scope.is_functional:
        raise MutationError(
            f"cannot change {what}: that module was frozen when it was put inside this one, and "
            "in PyTorch the original would change too.",
            "put copy.deepcopy(module) there instead.",
        )
    for module in originals:
        OUTDATED.pop(module)
        forget_packing(module)
        OUTDATED.set(module, what)


def warn_if_outdated(module: ModuleTree) -> None:
    if what := OUTDATED.get(module):
        OUTDATED.pop(module)
        warn(
            f"this {type(module).__name__} was put inside another module, whose __init__ changed "
            f"{what}. In PyTorch that would show here too, but only a copy was changed.\n"
            "Hint: use the outer module's attribute for the changed one. If you mean the "
            "original, give the outer module a copy.deepcopy."
        )
