"""What stands in for PyTorch's memory: a tree of places, each a view of the one above it.

A write computes new arrays from its place up to the root, with pure ops. The tree's other places
go stale, and are computed again from above only if something reads them.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from functorch_lite._jax import returner
from functorch_lite._registry import PUBLIC
from functorch_lite._tensor.tensor import Tensor, wrap
from functorch_lite._tensor.writes import strides as layouts
from functorch_lite._tensor.writes.state import Notes, hide, is_hidden, peek, show, suspended
from functorch_lite._tensor.writes.strides import Strides
from functorch_lite._tensor.writes.views import View
from functorch_lite._tracing import Tracer, editor, interceptor, no_grad_depth, trace_state
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import MutationError, TransformError

PLACES = Notes()  # of each tensor that was made in a scope that is still open
Refusal = tuple[str, str]  # a reason and a hint
_LENT = (
    "in PyTorch this tensor shares the memory of a NumPy array, which would change too.",
    "write to a copy, x = fl.tensor(array), or to the NumPy array before you convert it.",
)
_REPEATS = (
    "several elements of this tensor are one element of its base, as after expand.",
    "write to a copy: x = x.clone().",
)


class Memory:
    """What the places of one tree share."""

    __slots__ = ("__weakref__", "current", "doubt", "lender", "refusal", "twins")

    def __init__(self, refusal: Refusal | None = None) -> None:
        self.refusal = refusal  # why it cannot be written to
        self.current: weakref.WeakSet[Place] = weakref.WeakSet()  # the places that are not stale
        self.twins: tuple[str, weakref.WeakSet[Memory]] | None = None  # PyTorch's may be this one
        self.lender: weakref.ref[Any] | None = None  # a NumPy array whose memory PyTorch's would be
        self.doubt: str | None = None  # the op that made a twin which was then written to


class Place:
    """The values of one tensor. It outlives the tensor while it has views."""

    def __init__(
        self,
        tensor: Tensor,
        array: Any,
        scope: Any,
        memory: Memory,
        strides: Strides | None = None,
        base: Place | None = None,
        view: View | None = None,
    ) -> None:
        self.array, self.scope, self.memory, self.base, self.view = array, scope, memory, base, view
        self._strides, self._tensor = strides, weakref.ref(tensor)
        self.trace = trace_state()
        self._origin = base and (returner(), no_grad_depth.value, interceptor.value, editor.value)
        self.is_stale = False
        self.is_written = False  # if so, a detached view or a buffer has a history of its own
        self.repeats: bool = bool(base and view and (base.repeats or view.put is None))
        memory.current.add(self)
        scope.places.add(self)
        PLACES.set(tensor, self)

    @property
    def tensor(self) -> Tensor | None:
        tensor = self._tensor()  # which `x.data = y` or `x.t_()` may have given another place
        return tensor if PLACES.get(tensor) is self else None

    @property
    def strides(self) -> Strides:
        return self._strides or layouts.dense(self.array.shape)

    @property
    def refusal(self) -> Refusal | None:
        if self.memory.lender and self.memory.lender() is not None:
            return _LENT
        return self.memory.refusal or (_REPEATS if self.repeats else None)

    def read(self) -> Tensor:
        """The present values, as a tensor that no write reaches. Writes must be suspended."""
        self._refresh()
        tensor = self.tensor
        return wrap(self.array if tensor is None else tensor.array)

    def write(self, new: Tensor, op: str, is_tracked: bool = True) -> None:
        """Give it these values. Autograd sees that only if `is_tracked`, and outside `no_grad`."""
        if self.refusal:
            raise MutationError(*self.refusal, op=op)
        changes = []
        with suspended():
            is_cut = bool(no_grad_depth.value)
            place: Place | None = self
            while place is not None:
                if not is_tracked or is_cut:
                    new = with_history(place.read(), new, in_reverse_only=is_tracked)
                changes.append((place, new._array))
                if place.base and place.view and place.view.put:
                    new = place.view.put(place.base.read(), new)
                    is_tracked = is_tracked and not place.view.is_detached
                place = place.base
        for other in list(self.memory.current):
            other._go_stale()
        for place, array in changes:
            place.is_written = True
            place._set(array)
        if self.memory.twins:
            maker, twins = self.memory.twins
            for twin in (x for x in twins if x is not self.memory):
                twin.doubt = maker
                for other in list(twin.current):
                    other._go_stale()

    def _set(self, array: Any) -> None:
        self.array, self.is_stale = array, False
        self.memory.current.add(self)
        if (tensor := self.tensor) is not None:
            show(tensor, array)

    def _go_stale(self) -> None:
        self.is_stale = True
        self.memory.current.discard(self)
        if (tensor := self.tensor) is not None:
            show(tensor, peek(tensor))  # a warning may have hidden it
            hide(tensor, self._on_read)

    def _on_read(self, tensor: Tensor, array: Any) -> Any:
        self._refresh()
        return self.array

    def _refresh(self) -> None:
        if self.memory.doubt:
            raise TransformError(
                f"{self.memory.doubt} may give a view or a copy in PyTorch, by the layout or the "
                "integer width of its input. Its input or its result was written to, and now the "
                "other is read, so the values that PyTorch would have here are not known.",
                "for a copy, call .clone() on the result. For a view, use only permute and view.",
                op="functionalize",
            )
        due, place = [], self
        while place.is_stale and place.base:
            due.append(place)
            place = place.base
        for place in reversed(due):
            assert place.base and place.view
            with place._as_when_made():
                new = place.view.read(place.base.read())
                if place.view.is_detached:
                    new = with_history(wrap(place.array), new) if place.is_written else _cut(new)
            place._set(new._array)

    @contextmanager
    def _as_when_made(self) -> Iterator[None]:
        """The read may come from inside a transform, whose tracers must not stay in the place."""
        assert self._origin
        go_back, depth, intercept, edit = self._origin
        with suspended(), go_back(), no_grad_depth(depth), interceptor(intercept), editor(edit):
            yield

    def freeze(self, is_usable: bool) -> None:
        if (tensor := self.tensor) is None:
            return
        if self.is_stale and is_usable and not self.memory.doubt:
            self._refresh()
        if self.is_stale and is_hidden(tensor) and not self.memory.doubt:
            show(tensor, self.array)
        PLACES.pop(tensor)


def _has_history(tensor: Tensor) -> bool:
    return isinstance(tensor._array, Tracer) and is_inexact(tensor.dtype)


def _cut(tensor: Tensor) -> Tensor:
    return tensor.detach() if _has_history(tensor) else tensor


def with_history(old: Tensor, new: Tensor, in_reverse_only: bool = False) -> Tensor:
    """The values of `new` with the gradient of `old`, as after a write that autograd does not see.

    `no_grad` hides a write from reverse mode alone, so then forward mode still follows `new`.
    """
    if not _has_history(old):
        return new.clone() if in_reverse_only and _has_history(new) else _cut(new)
    cut = (old.clone(), new.clone()) if in_reverse_only else ()
    with no_grad_depth(0):
        history = old - cut[0] + cut[1] if cut else old
        return PUBLIC["internal.with_values"].function(history, new)
