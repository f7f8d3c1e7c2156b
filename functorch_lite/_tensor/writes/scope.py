"""A scope: the run of one function, in which the tensors that it makes can be written to."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType
from typing import Any

import numpy as np

from functorch_lite._jax import staging_trace
from functorch_lite._tensor import formats
from functorch_lite._tensor.tensor import Tensor, Var, set_requires_grad, wrap
from functorch_lite._tensor.writes import lost, methods, views
from functorch_lite._tensor.writes import strides as layouts
from functorch_lite._tensor.writes.loans import Loan
from functorch_lite._tensor.writes.overlap import overlapping
from functorch_lite._tensor.writes.places import (
    PLACES,
    Memory,
    Place,
    Refusal,
    strides_of,
    with_history,
)
from functorch_lite._tensor.writes.state import (
    OPEN,
    functionalized,
    peek,
    show,
    suspended,
    writing,
)
from functorch_lite._tensor.writes.strides import Strides
from functorch_lite._tensor.writes.views import Outcome, View
from functorch_lite._tracing import no_grad_depth, trace_state
from functorch_lite.dtypes import can_cast
from functorch_lite.errors import DTypeError, MutationError, ShapeError

CAPTURED = (
    "a compiled function has captured this tensor, and would go on using its old values.",
    "pass the tensor to that function as an argument.",
)
# PyTorch's results from these are often not contiguous, even if the operands are.
_OWN_LAYOUT = (
    *("einsum", "linalg.", "fft.", "cholesky", "inverse", "pinverse", "lu_", "stft"),
    *("rot90", "nonzero", "argwhere", "scaled_dot", "multi_head", "cov", "corrcoef"),
)
_COPIED = (
    "these tensors come from one deepcopy, and would share memory in PyTorch as their originals "
    "do. One of them was written to, and now the other is read.",
    "copy only the base, and take the view from that copy.",
)
_BORROW = ("from_numpy", "as_tensor", "asarray", "from_dlpack")
_CONTIGUOUS = ("linear", "mm", "bmm", "masked_fill", "softmax", "log_softmax", "layer_norm")


class Scope:
    """Tensors and ops call these methods whenever a scope is open in their thread."""

    def __init__(self, name: str, is_functional: bool, outer: Scope | None = None) -> None:
        self.name = name  # of the transform, or "__init__"
        self.is_functional = is_functional  # or else `+=` on a name and `inplace=True` do not write
        self.depth: int = outer.depth + 1 if outer else 0
        # A `jit` keeps its program, so the scopes outside it must not change what it has read.
        self.jit_depth: int = self.depth if name == "jit" else outer.jit_depth if outer else 0
        self.trace, self.staging = trace_state(), staging_trace()
        self.places: weakref.WeakSet[Place] = weakref.WeakSet()

    method = staticmethod(methods.method)

    def inner(self, op: str) -> AbstractContextManager[Scope]:
        return open_scope(op, self.is_functional)

    # What is whose

    def own(self, tensor: Tensor, array: Any, strides: Strides | None = None) -> Place:
        return Place(tensor, array, self, Memory(), strides)

    def own_rebuilt(self, tensor: Tensor) -> None:
        """A tensor that JAX has built. Under another trace, it is a transform's argument."""
        if trace_state() == self.trace:
            self.own(tensor, tensor._array)

    def own_frozen(self, tensor: Tensor) -> None:
        """A result that an inner scope has made."""
        self.own(tensor, peek(tensor))

    def own_copy(self, tensor: Tensor, original: Tensor, memo: dict[Any, Any] | None) -> None:
        """A deep copy. In PyTorch those keep the sharing of memory, except between parameters."""
        self.own(tensor, tensor._array)
        if memo is not None and original._rebinds and (place := PLACES.get(original)):
            earlier = memo.setdefault(place.memory, [])
            for other, its_copy in earlier:
                if any(overlapping([original, other])):
                    self.make_twin(tensor, its_copy, _COPIED)
            earlier.append((original, tensor))

    def make_twin(self, tensor: Tensor, other: Tensor, doubt: Refusal) -> None:
        """The two may share memory in PyTorch. After a write to one, reading the other raises."""
        if tensor is other or (place := self.place(tensor)) is None:
            return
        memory = place.memory
        if (twin := self.place(other)) is None:
            memory.refusal, memory.outer = self._foreign(), (*memory.outer, other)
        elif twin.memory is not memory:
            memory.refusal = memory.refusal or twin.memory.refusal
            memory.loan = memory.loan or twin.memory.loan
            place.watch_loan()
            memory.pair(twin.memory, doubt)

    def place(self, tensor: Any) -> Place | None:
        """The tensor's place, if this function made it."""
        place: Place | None = PLACES.get(tensor)
        return place if place and place.scope is self and place.trace == trace_state() else None

    def can_write(self, tensor: Any) -> bool:
        place = self.place(tensor)
        return place is not None and place.refusal is None

    @staticmethod
    def was_written(tensor: Tensor) -> bool:
        place = PLACES.get(tensor)
        return place is not None and place.is_written

    @staticmethod
    def is_captured(tensor: Any) -> bool:
        place = PLACES.get(tensor)
        return place is not None and place.memory.refusal is CAPTURED

    def keep_history(self, tensor: Tensor) -> None:
        """Let gradients through a new buffer, as PyTorch does for one that is assigned."""
        PLACES.get(tensor).is_written = True

    @staticmethod
    def export(tensor: Tensor, array: np.ndarray) -> None:
        """PyTorch would pass a write to either on to the other, so neither takes one."""
        array.flags.writeable = False
        if place := PLACES.get(tensor):
            alive = (x for x in place.memory.exports if x() is not None)
            place.memory.exports = (*alive, weakref.ref(array))

    def is_contiguous(self, tensor: Tensor) -> bool:
        return layouts.is_contiguous(tensor.shape, strides_of(tensor))

    def _foreign(self) -> Refusal:
        where = "__init__" if self.name == "__init__" else f"the function given to {self.name}"
        where = where if trace_state() == self.trace else "the function that JAX is tracing"
        returned = "" if self.name == "__init__" else " Return the copy to keep the change."
        return (
            f"this tensor, or the one that it is a view of, was not made inside {where}. "
            "An argument or a captured tensor cannot be written to, even under fl.functionalize.",
            "write to a copy that is made there: x = x.clone(), or model = copy.deepcopy(model)."
            + returned,
        )

    def place_to_change(self, tensor: Tensor, op: str) -> Place:
        if (place := self.place(tensor)) is None:
            raise MutationError(*self._foreign(), op=op)
        return place

    def add_view(self, tensor: Tensor, base: Tensor, view: View) -> Place:
        if (place := self.place(base)) is None:
            memory = Memory(self._foreign())
            memory.outer = (base,)
            return Place(tensor, peek(tensor), self, memory, view.strides)
        return Place(tensor, peek(tensor), self, place.memory, view.strides, place, view)

    def share(self, tensor: Tensor, source: Any, is_detached: bool = False) -> None:
        """Own a tensor that was made around `source`, as `nn.Parameter(source)` is."""
        if not isinstance(source, Tensor):
            self.own(tensor, peek(tensor))
        elif not (self.is_functional or is_detached or self.can_write(source)):
            self.own(tensor, peek(tensor))  # `__init__` may fill a parameter made of an argument
        else:
            self.add_view(tensor, source, views.same_values(strides_of(source), is_detached))

    # Calls of ops

    def call(
        self,
        name: str,
        function: Callable[..., Any],
        step: Any,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        """Run an op, and find a place for each result. A user's op has no `name` here."""
        if (special := methods.writing_call(self, name, step, args, kwargs)) is not None:
            return special(function)
        if name in views.RULES and not args and kwargs:
            first = next((key for key, x in kwargs.items() if isinstance(x, Tensor)), None)
            args = () if first is None else (kwargs.pop(first),)
        operands = _tensors_in([*args, *kwargs.values()])
        if self.is_functional:
            self.note_captures(operands)
        with suspended():
            result = function(*args, **kwargs)
            made = _tensors_in([result])
            bases = _bases(name, args, operands, len(made))
            for position, tensor in enumerate(made):
                if any(tensor is x for x in operands):
                    continue
                outcome: View | Outcome = Outcome.NEW
                if (base := bases[position]) is not None:
                    details = args, kwargs, base, strides_of(base), made, position
                    outcome = views.RULES[name](views.Call(name, function, *details))
                if outcome is Outcome.SAME and _narrows_a_loan(base, name, args, kwargs):
                    outcome = Outcome.NEW
                if outcome is Outcome.SAME and (type(base) is Tensor or self.place(base)):
                    if isinstance(result, Tensor):
                        return base
                    result = (*result[:position], base, *result[position + 1 :])
                elif outcome is Outcome.NEW:
                    strides = _new_strides(name, step, tensor, operands, kwargs)
                    loan = _loan(args, kwargs) if self.is_functional and name in _BORROW else None
                    Place(tensor, peek(tensor), self, Memory(loan=loan), strides)
                else:
                    self._settle(name, kwargs, tensor, base, outcome)
        return result

    def _settle(
        self, name: str, kwargs: dict[str, Any], tensor: Tensor, base: Any, outcome: View | Outcome
    ) -> None:
        if outcome is Outcome.SAME:
            outcome = views.same_values(strides_of(base))
        if isinstance(outcome, View):
            self.add_view(tensor, base, views.as_made_now(outcome))
            return
        is_dense = outcome is Outcome.COPY or (name == "contiguous" and not kwargs)
        self.own(tensor, peek(tensor), None if is_dense else _unknown(tensor))
        if outcome is Outcome.UNSURE:
            maker = f"{name} with memory_format=" if "memory_format" in kwargs else name
            doubt = (
                f"{maker} may give a view or a copy in PyTorch, by the layout or the integer "
                "width of its input. Its input or its result was written to, and now the other "
                "is read, so the values that PyTorch would have here are not known.",
                "for a copy, call .clone() on the result. For a view, use only permute and view.",
            )
            self.make_twin(tensor, base, doubt)

    def note_captures(self, operands: list[Tensor]) -> None:
        in_jax = staging_trace() is not self.staging  # JAX's own transforms keep programs too
        for place in filter(None, map(PLACES.get, operands) if in_jax or self.jit_depth else ()):
            if place.scope.depth < self.jit_depth or (in_jax and place.trace == self.trace):
                place.memory.refusal = place.memory.refusal or CAPTURED

    # Writes

    def augments(self, tensor: Tensor, frame: FrameType) -> bool:
        """Whether the `x += y` that `frame` runs is a write, and not a new value for `x`."""
        if self.is_functional:  # `stateful_call` records `self.buffer += y` by its assignment
            is_older_buffer = isinstance(tensor, Var) and tensor._rebinds and not self.place(tensor)
            return not is_older_buffer or not lost.target_of(frame).startswith(".")
        return self.can_write(tensor) and (not tensor._rebinds or lost.target_of(frame) != "name")

    def write(self, tensor: Tensor, compute: Callable[[Tensor], Any], op: str) -> Tensor:
        """Give the tensor the values `compute(tensor)`, in its own shape and dtype."""
        place = self.place_to_change(tensor, op)
        if place.refusal:
            raise MutationError(*place.refusal, op=op)
        new = compute(tensor)
        hint = "use the op that gives a new tensor, such as x = x + y, to let the result decide."
        if new.shape != tensor.shape:
            reason = f"the result has shape {new.shape}, but x has {tensor.shape}."
            raise ShapeError(reason, hint, op=op)
        if not can_cast(new.dtype, tensor.dtype):
            raise DTypeError(f"the result is {new.dtype}, but x is {tensor.dtype}.", hint, op=op)
        with suspended():
            place.write(wrap(new.array) if new.dtype == tensor.dtype else new.to(tensor.dtype), op)
        return tensor

    def fill(self, tensor: Tensor, array: Any, op: str) -> None:
        """Initialise a tensor. Its old values count for nothing, and neither does their history."""
        place = self.place_to_change(tensor, op)
        with suspended(), no_grad_depth(0):
            place.write(wrap(array), op)

    def set_item(self, tensor: Tensor, index: Any, value: Any) -> None:
        base, given = self.place(tensor), self.place(value)
        view = given.view if given and given.base is base else None
        items = index if isinstance(index, tuple) else (index,)
        if view and not view.is_detached and _is_same_index(view.index, items):
            return  # the second half of `x[i] += y`
        self.write(tensor, lambda x: x.at[index].set(value), "x[i] = v")

    def become(self, tensor: Tensor, compute: Callable[[Tensor], Any], op: str) -> Tensor:
        """Move the tensor to the memory of `compute(tensor)`. Its views so far stay behind."""
        self.place_to_change(tensor, op)
        with no_grad_depth(0):  # a tensor that only changes its shape keeps its history
            other = compute(tensor)
        if other is not tensor:
            show(tensor, other.array)
            self.add_view(tensor, other, views.same_values(strides_of(other)))
        return tensor

    def set_data(self, tensor: Tensor, value: Any) -> None:
        place, given = self.place_to_change(tensor, "x.data = y"), self.place(value)
        if not isinstance(value, Tensor):
            reason = f"x.data must be a tensor, not a {type(value).__name__}."
            raise MutationError(reason, "wrap it with fl.tensor.", op="x.data = y")
        if given and given.view and given.base is place and given.view.index is ...:
            return  # the second half of `x.data += y`
        is_alike = (value.shape, value.dtype) == (tensor.shape, tensor.dtype)
        with suspended():
            new = with_history(place.read() if is_alike else wrap(None), wrap(value._array))
        show(tensor, new._array)
        if self.is_functional or self.can_write(value):
            self.share(tensor, value, is_detached=True)
        else:
            self.own(tensor, new._array)
        self.keep_history(tensor)

    def take_over(self, var: Var, new: Var) -> None:
        """Make a module's parameter or buffer into `new`, so that references to it stay good."""
        if type(var) is Var:
            self.set_trainable(var, new.requires_grad)
        if new._array is var._array:
            return
        if new.dtype == var.dtype:
            self.fill(var, new.array, "load_state_dict")
        else:
            show(var, new._array)
            self.own(var, new._array)

    def set_trainable(self, tensor: Tensor, flag: bool) -> bool:
        """Set `requires_grad`, and say whether that was possible."""
        place = self.place(tensor)
        if flag == tensor.requires_grad:
            return True
        if place is None or type(tensor) is not Var:
            return False
        with suspended():
            Var(tensor, flag)  # checks the dtype
        set_requires_grad(tensor, flag)
        place.is_written = False
        return True


@contextmanager
def open_scope(name: str, is_functional: bool) -> Iterator[Scope]:
    """A block in which new tensors can be written to. They freeze when it ends."""
    outer = writing.scope
    writing.scope = scope = Scope(name, is_functional, outer)
    OPEN.append(scope)
    has_ended_well = False
    try:
        with functionalized(True) if is_functional else nullcontext():
            yield scope
        has_ended_well = True
    finally:
        writing.scope = outer
        OPEN.remove(scope)
        for place in list(scope.places):
            place.freeze(has_ended_well and place.trace == scope.trace)


def _unknown(tensor: Tensor) -> Strides:
    return layouts.unknown(tensor.shape)


def _new_strides(
    name: str, step: Any, result: Tensor, operands: list[Tensor], kwargs: dict[str, Any]
) -> Strides | None:
    if (asked := views.memory_format(kwargs)) != formats.preserve_format:
        return None if asked == formats.contiguous_format else _unknown(result)
    if name in _CONTIGUOUS or name.startswith("new_") or result.ndim < 2:
        return None
    grows = name in ("pad", "cat") and any(_is_larger(result, x) for x in operands[:1])
    if grows and result.ndim < 4:  # with more dimensions it may keep the channels last
        return None
    if name.startswith(_OWN_LAYOUT):
        return _unknown(result)
    is_copy = name == "clone" or name in views.CONVERSIONS or name.endswith("_like")
    laid_out = [(x.shape, strides_of(x)) for x in (operands[:1] if is_copy else operands)]
    return layouts.of_result(result.shape, laid_out, is_copy or bool(step and step.elementwise))


def _is_larger(first: Tensor, second: Tensor) -> bool:
    pairs = zip(layouts.sizes_of(first.shape), layouts.sizes_of(second.shape))
    return any(a > b for a, b in pairs)


def _loan(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Loan | None:
    """The loan that `from_numpy` or its kin would take in PyTorch, unless they convert."""
    given = [*args, *kwargs.values()]
    array = next((x for x in given if isinstance(x, np.ndarray)), None)
    dtype = kwargs.get("dtype", args[1] if len(args) > 1 else None)
    if array is None or kwargs.get("copy") or (dtype is not None and array.dtype != dtype):
        return None
    return Loan(array)


def _narrows_a_loan(base: Tensor, name: str, args: Any, kwargs: dict[str, Any]) -> bool:
    """Without the x64 flag, `from_numpy(doubles).float()` changes nothing. PyTorch copies."""
    loan = (place := PLACES.get(base)) and place.memory.loan
    return bool(loan and loan.dtype != base.dtype and views.names_dtype(name, args, kwargs))


def _tensors_in(values: Any) -> list[Tensor]:
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, tuple | list):
            found += _tensors_in(value)
    return found


def _bases(name: str, args: tuple[Any, ...], operands: list[Tensor], count: int) -> list[Any]:
    """For each result, the tensor that it may be a view of."""
    if name in views.OF_EACH or name == "einsum":
        return operands if len(operands) == count else [None] * count
    args = args[1:] if name == "new" else args
    has_base = name in views.RULES and args and isinstance(args[0], Tensor)
    return [args[0] if has_base else None] * count


def _is_same_index(first: Any, second: Any) -> bool:
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(_is_same_index, first, second))
    if type(first) is slice and type(second) is slice:
        bounds = [(x.start, x.stop, x.step) for x in (first, second)]
        return _is_same_index(*bounds)
    return first is second or (type(first) is type(second) is int and first == second)
