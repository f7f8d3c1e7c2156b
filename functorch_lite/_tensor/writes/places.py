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
from functorch_lite._tensor.writes import loans
from functorch_lite._tensor.writes import strides as layouts
from functorch_lite._tensor.writes.state import Notes, hide, is_hidden, peek, show, suspended
from functorch_lite._tensor.writes.strides import Strides
from functorch_lite._tensor.writes.views import View
from functorch_lite._tracing import Tracer, editor, interceptor, no_grad_depth, trace_state
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import MutationError, TransformError

PLACES = Notes()  # of each tensor that was made in a scope that is still open
Refusal = tuple[str, str]  # a reason and a hint
_REPEATS = (
    "several elements of this tensor are one element of its base, as after expand.",
    "write to a copy: x = x.clone().",
)


class Memory:
    """What the places of one tree share."""

    __slots__ = ("__weakref__", "current", "doubt", "exports", "loan", "outer", "refusal", "twins")

    def __init__(self, refusal: Refusal | None = None, loan: loans.Loan | None = None) -> None:
        self.refusal = refusal  # why it cannot be written to
        self.current: weakref.WeakSet[Place] = weakref.WeakSet()  # the places that are not stale
        self.loan = loan
        self.exports: tuple[weakref.ref[Any], ...] = ()  # the arrays that `numpy()` has given
        self.outer: tuple[Tensor, ...] = ()  # the tensors of other scopes that it may be a view of
        # The memories that may be this one in PyTorch, and the doubt that a write casts on them.
        self.twins: tuple[Refusal, weakref.WeakSet[Memory]] | None = None
        self.doubt: Refusal | None = None  # why it cannot be read

    def group(self) -> list[Memory]:
        """Itself and its twins."""
        return list(self.twins[1]) if self.twins else [self]

    def pair(self, other: Memory, doubt: Refusal) -> None:
        twins = other.twins[1] if other.twins else weakref.WeakSet([other])
        joining = self.group()
        twins.update(joining)
        for memory in [*joining, other]:
            memory.twins = doubt, twins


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
        self.watch_loan()

    @property
    def tensor(self) -> Tensor | None:
        tensor = self._tensor()  # which `x.data = y` or `x.t_()` may have given another place
        return tensor if PLACES.get(tensor) is self else None

    @property
    def strides(self) -> Strides:
        return self._strides or layouts.dense(self.array.shape)

    @property
    def refusal(self) -> Refusal | None:
        if self.memory.loan and self.memory.loan.is_held_elsewhere():
            return loans.ALIVE
        if self.memory.exports and any(array() is not None for array in self.memory.exports):
            return loans.EXPORTED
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
        self._check_loan()
        changes, self.memory.loan = [], None  # nothing else can reach the array any more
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
            doubt, twins = self.memory.twins
            for twin in (x for x in twins if x is not self.memory):
                twin.doubt = doubt
                for other in list(twin.current):
                    other._go_stale()

    def _set(self, array: Any) -> None:
        self.array, self.is_stale = array, False
        self.memory.current.add(self)
        if (tensor := self.tensor) is not None:
            show(tensor, array)
            self.watch_loan()

    def watch_loan(self) -> None:
        """If a NumPy array may change the values, make each read check that it has not."""
        if self.memory.loan and (tensor := self.tensor) is not None:
            hide(tensor, self._on_read)

    def _go_stale(self) -> None:
        self.is_stale = True
        self.memory.current.discard(self)
        if (tensor := self.tensor) is not None:
            show(tensor, peek(tensor))  # a warning may have hidden it
            hide(tensor, self._on_read)

    def _on_read(self, tensor: Tensor, array: Any) -> Any:
        self._refresh()
        return self.array

    def _check_loan(self) -> None:
        if self.memory.loan and self.memory.loan.has_changed():
            self.memory.doubt, self.memory.loan = loans.WRITTEN, None

    def _refresh(self) -> None:
        self._check_loan()
        if self.memory.doubt:
            raise TransformError(*self.memory.doubt, op="functionalize")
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
        self._check_loan()
        if self.is_stale and is_usable and not self.memory.doubt:
            self._refresh()
        if (self.is_stale or self.memory.loan) and is_hidden(tensor) and not self.memory.doubt:
            show(tensor, self.array)
        PLACES.pop(tensor)


def strides_of(tensor: Tensor) -> Strides:
    """A tensor from outside every scope counts as contiguous."""
    place = PLACES.get(tensor)
    return place.strides if place else layouts.dense(tensor.shape)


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
