"""Changing an open module by dotted paths."""

import difflib
from collections.abc import Mapping
from typing import Any

from functorch_lite._tensor.tensor import Var
from functorch_lite.errors import ArgumentError
from functorch_lite.nn._core.buffers import LeafRole, as_role, role_of
from functorch_lite.nn._core.construction import Construction, is_leaf
from functorch_lite.nn._core.layout import ModuleTree
from functorch_lite.nn._core.nested import is_container, parts, remade


def _entries(holder: Any) -> dict[Any, Any]:
    if isinstance(holder, ModuleTree):
        return holder.__dict__
    return parts(holder) if is_container(holder) else {}


def _key(holder: Any, step: str, path: str) -> Any:
    keys = {str(key): key for key in _entries(holder)}
    if step not in keys:
        close = difflib.get_close_matches(step, keys, n=1)
        raise ArgumentError(
            f"there is nothing at {path!r}: the {type(holder).__name__} has no entry {step!r}.",
            f"did you mean {close[0]!r}?" if close else None,
        )
    return keys[step]


def look_up(holder: Any, path: str) -> Any:
    for step in path.split(".") if path else ():
        holder = _entries(holder)[_key(holder, step, path)]
    return holder


def put(holder: Any, path: str, value: Any, construction: Construction) -> Any:
    """Set one place. A module is changed and returned; a container is remade."""
    step, _, rest = path.partition(".")
    entries, key = _entries(holder), _key(holder, step, path)
    if rest:
        value = put(entries[key], rest, value, construction)
    entries[key] = (
        construction.adopt(value, is_copy=True) if isinstance(value, ModuleTree) else value
    )
    return holder if isinstance(holder, ModuleTree) else remade(holder, entries, frozen=False)


def replace_all(draft: ModuleTree, changes: Mapping[str, Any], construction: Construction) -> None:
    if not isinstance(changes, Mapping) or not all(isinstance(p, str) and p for p in changes):
        raise ArgumentError('expected a dict by dotted paths, such as {"layers.0.bias": value}.')
    values, successors, made = {}, {}, {}
    for path, value in changes.items():
        old = look_up(draft, path)
        if is_leaf(value):
            if (pair := (id(old), id(value))) not in made:
                made[pair] = _successor(old, value, path)
            value = made[pair]
            if isinstance(old, Var):
                successors[id(old)] = old, value
        values[path] = value
    construction.substitute(successors.values())  # in the other places of a tied tensor
    for path in sorted(values, key=lambda path: path.count(".")):
        put(draft, path, values[path], construction)


def _successor(old: Any, value: Any, path: str) -> Any:
    """An array takes the role of what it replaces, unless it states its own."""
    if isinstance(old, Var):
        role = role_of(old)
        has_role = isinstance(value, Var) and (value.requires_grad or role_of(value) is role)
        return value if has_role else as_role(value, role, like=old)
    if old is None and role_of(value) is LeafRole.ATTRIBUTE:
        raise ArgumentError(
            f"{path!r} is None, so it does not show whether the new tensor is to be trained.",
            "wrap the tensor in nn.Parameter or nn.Buffer.",
        )
    return value
