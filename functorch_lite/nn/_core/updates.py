"""`stateful_call`: the one way for a forward pass to change buffers."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import Any, TypeVar

from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite._tensor.writes.state import writing
from functorch_lite._tracing import trace_state
from functorch_lite._warnings import user_frame
from functorch_lite.errors import ArgumentError, MutationError
from functorch_lite.nn._core.buffers import BUFFERS, LeafRole, as_role, renewed, role_of
from functorch_lite.nn._core.construction import contents, current, is_leaf
from functorch_lite.nn._core.layout import (
    Child,
    Compound,
    LeafPlace,
    ModuleTree,
    build,
    set_leaves,
    value_at,
)
from functorch_lite.nn._core.sharing import restore_shared_memory

M = TypeVar("M", bound=ModuleTree)


class _StatefulCall:
    """A private copy of a module, whose buffers take assignments while it runs."""

    def __init__(self, module: ModuleTree) -> None:
        self.layout, leaves = contents(module)
        self.before = tuple(leaves)
        self.trace = trace_state()
        self.nodes: dict[int, ModuleTree] = {}
        # Tensors are followed by identity, so each slot gets an object of its own.
        self.root = build(self.layout, list(map(renewed, self.before)), self.nodes)
        self.first = self.root._frozen_leaves
        restore_shared_memory(self.layout, self.first)
        self.arrays = [getattr(leaf, "_array", None) for leaf in self.first]
        # For each leaf: the nodes above it, its position there, and their attributes that hold it.
        self.holders: dict[int, list[tuple[Any, int, list[str]]]] = {}
        for node in self.nodes.values():
            set_leaves(node, list(node._frozen_leaves))
            names: dict[int, list[str]] = {}
            for name, place in node._frozen_layout.places.items():  # type: ignore[union-attr]
                for position in _own_positions(place):
                    names.setdefault(position, []).append(name)
            for position, leaf in enumerate(node._frozen_leaves):
                holder = node, position, names.get(position, [])
                self.holders.setdefault(id(leaf), []).append(holder)

    def holds(self, module: ModuleTree) -> bool:
        return self.nodes.get(id(module._frozen_layout)) is module

    def update(self, old: Any, new: Any) -> None:
        new = Tensor(new) if isinstance(old, Tensor) else new
        self.holders[id(new)] = self.holders.pop(id(old))
        for node, position, names in self.holders[id(new)]:
            node._frozen_leaves[position] = new
            for name in names:
                node.__dict__[name] = value_at(node._frozen_layout.places[name], node, self.nodes)

    def result(self) -> Any:
        leaves = list(self.before)
        for position, leaf in enumerate(self.root._frozen_leaves):
            old, role = leaves[position], self.layout.roles[position]
            is_written = isinstance(leaf, Tensor) and leaf._array is not self.arrays[position]
            if leaf is not self.first[position] or is_written:
                leaves[position] = as_role(leaf, role, like=old) if isinstance(old, Var) else leaf
        return build(self.layout, leaves)


def _own_positions(place: Any) -> Iterator[int]:
    """The leaves in a place, without those of submodules."""
    if type(place) is LeafPlace:
        yield place.position
    elif type(place) is Compound:
        for part in place.parts.values():
            yield from _own_positions(part)


class _OpenCalls(threading.local):
    calls: tuple[_StatefulCall, ...] = ()


_local = _OpenCalls()


def stateful_call(model: M, /, *args: Any, **kwargs: Any) -> tuple[Any, M]:
    """`model(*args, **kwargs)`, and a copy of the model with its buffers as that call left them.

    Inside, `forward` updates a buffer by assigning to it: `self.total = self.total + x.sum()`.

    Args:
        model: the module to call, which does not change.
        *args: the arguments of its `forward`.
        **kwargs: the keyword arguments of its `forward`.

    Example:
        >>> norm = nn.BatchNorm1d(1, momentum=0.5)
        >>> output, updated = nn.stateful_call(norm, fl.tensor([[1.0], [3.0]]))
        >>> norm.running_mean.item(), updated.running_mean.item()
        (0.0, 1.0)
    """
    if not isinstance(model, ModuleTree):
        reason = f"expected a module, got a {type(model).__name__}."
        raise ArgumentError(reason, "pass the module, then its arguments.", op="stateful_call")
    call, outer = _StatefulCall(model), _local.calls
    _local.calls = (*outer, call)
    try:
        return call.root(*args, **kwargs), call.result()
    finally:
        _local.calls = outer


def assign_frozen(module: ModuleTree, name: str, value: Any) -> None:
    """`module.name = value` on a frozen module: a buffer's update, or else an error."""
    layout: Any = module._frozen_layout
    where, place = f"{type(module).__name__}.{name}", layout.places.get(name)
    call = next((call for call in _local.calls if call.holds(module)), None)
    if type(place) is LeafPlace and layout.roles[place.position] is not LeafRole.PARAMETER:
        if call and not is_leaf(value):
            raise ArgumentError(f"{where} must stay a tensor, but was given {value!r}.")
        updates = {place.position: value}
    elif call and type(place) is Child and _has_layout(value, place):
        updates = {
            position: leaf
            for position, leaf in zip(place.positions, value._frozen_leaves)
            if layout.roles[position] is not LeafRole.PARAMETER
        }
    else:
        raise frozen_error(module, name)
    if call is None or call.trace != trace_state():
        raise MutationError(
            f"{where} is a buffer, and its update would be lost: "
            + ("it is inside another transform." if call else "a module is immutable."),
            "call output, model = fl.nn.stateful_call(model, *args), inside any transform. "
            "To evaluate, use model.with_mode(False); to set it, model.replace({path: value}).",
        )
    for position, leaf in updates.items():
        call.update(module._frozen_leaves[position], leaf)


def _has_layout(value: Any, place: Child) -> bool:
    return isinstance(value, ModuleTree) and value._frozen_layout == place.layout


_OPEN_A_COPY = (
    "build or copy the model inside fl.functionalize, where it stays open: "
    "output = fl.functionalize(lambda model, x: copy.deepcopy(model)(x))(model, x)"
)


def frozen_error(module: ModuleTree, name: str) -> MutationError:
    hint = f'write model = model.replace({{"{name}": value}}), with the dotted path from model'
    if name == "training":
        hint = "write model = model.with_mode(training)"
    elif name not in module.__dict__:
        hint = "set it in __init__; model.replace({path: value}) can then give it a new value"
    if _is_running(module):
        hint = f"to let forward assign to self, {_OPEN_A_COPY}. From outside, {hint}"
    reason = (
        f"cannot change {type(module).__name__}.{name}: a module freezes after __init__, "
        "or when the fl.functionalize that made it returns."
    )
    return MutationError(reason, f"{hint}.")


def _is_running(module: ModuleTree) -> bool:
    """Whether the user's line is in one of the module's own methods, which cannot rebind it."""
    return user_frame()[0].f_locals.get("self") is module


def check_open(module: ModuleTree, name: str, old: Any = None) -> None:
    """Under `functionalize`, refuse a change that would not reach where PyTorch's would."""
    scope, construction = writing.scope, current()
    if not (scope and scope.is_functional and construction):
        return
    is_captured = id(module) in construction.captured or scope.is_captured(old)
    if is_captured and construction.is_local(module):
        raise MutationError(
            f"a compiled function has captured this {type(module).__name__}, and would not see "
            f"the change to {name}.",
            "pass the module to that function as an argument.",
        )
    is_older_buffer = isinstance(old, Var) and role_of(old) in BUFFERS and not scope.place(old)
    if is_older_buffer or not construction.is_local(module):
        raise MutationError(
            f"cannot change {name} in this {type(module).__name__}, which was not made inside "
            f"the function given to {scope.name}.",
            "change a copy that is made there, model = copy.deepcopy(model), and return that. "
            "To evaluate, call model.eval() first.",
        )


def assigned_buffer(value: Any, role: LeafRole) -> Var:
    buffer = as_role(value, role)
    if writing.scope and writing.scope.is_functional:
        writing.scope.keep_history(buffer)
    return buffer
