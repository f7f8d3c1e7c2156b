"""Whether writes are open in this thread, and the tensors whose next read must be noticed."""

import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax

from functorch_lite._tensor.methods import Methods

OPEN: list[Any] = []  # the scopes of all threads. Hot paths look at this first, since it is quick.
# Part of the key of every `jax.jit` cache, because `+=` means something else in `functionalize`.
functionalized: Any = jax.make_user_context(False)


class _Local(threading.local):
    scope: Any = None  # the innermost Scope, or None while an op runs


writing = _Local()


@contextmanager
def suspended() -> Iterator[None]:
    """A block for the library's own work, in which tensors are as they are outside any scope."""
    outer, writing.scope = writing.scope, None
    try:
        with functionalized(False):
            yield
    finally:
        writing.scope = outer


def apart(func: Callable[..., Any], op: str) -> Callable[..., Any]:
    """`func` as the transform `op` must call it: able to write only to what it makes itself."""
    if not OPEN or (outer := writing.scope) is None:
        return func

    def call(*args: Any, **kwargs: Any) -> Any:
        with outer.inner(op):
            return func(*args, **kwargs)

    return call


class _Note(weakref.ref[Any]):
    __slots__ = ("key", "value")
    key: int
    value: Any


class Notes:
    """A value for each of some tensors, while they live. `==` rules out a WeakKeyDictionary."""

    def __init__(self) -> None:
        self.by_id: dict[int, _Note] = {}  # a hot path may test first whether it is empty

    def get(self, tensor: Any) -> Any:
        note = self.by_id.get(id(tensor))
        return None if note is None else note.value

    def set(self, tensor: Any, value: Any) -> None:
        self.by_id[id(tensor)] = note = _Note(tensor, self._forget)
        note.key, note.value = id(tensor), value

    def pop(self, tensor: Any) -> None:
        self.by_id.pop(id(tensor), None)

    def _forget(self, note: _Note) -> None:
        self.by_id.pop(note.key, None)


LABELS = Notes()  # attributes of the user's own, such as `_no_weight_decay`, by name

# A hidden tensor has an empty `_array` slot, so Python sends each read of it to `__getattr__`.
# That costs other tensors nothing. Its `_hidden` slot holds the array, and what to do on a read.
_HIDDEN = Methods.__dict__["_hidden"]
_get_hidden, _set_hidden = _HIDDEN.__get__, _HIDDEN.__set__
_READ_NO_VALUES = {"shape", "dtype", "ndim", "device", "dim", "numel", "__len__"}


def _hidden(tensor: Any) -> Any:
    try:
        return _get_hidden(tensor)
    except AttributeError:
        return None


def hide(tensor: Any, on_read: Callable[[Any, Any], Any]) -> None:
    """Make reads of the tensor's values give `on_read(tensor, array)`, unless it is hidden."""
    try:
        _set_hidden(tensor, (object.__getattribute__(tensor, "_array"), on_read))
        object.__delattr__(tensor, "_array")
    except AttributeError:
        pass


def show(tensor: Any, array: Any) -> None:
    object.__setattr__(tensor, "_array", array)
    _set_hidden(tensor, None)


def is_hidden(tensor: Any) -> bool:
    return _hidden(tensor) is not None


def peek(tensor: Any) -> Any:
    """The array that the tensor last had. This does not count as a read."""
    try:
        return object.__getattribute__(tensor, "_array")
    except AttributeError:
        return _get_hidden(tensor)[0]


def read_hidden(tensor: Any) -> Any:
    """What `Tensor.__getattr__` gives for `_array`."""
    if (found := _hidden(tensor)) is None:  # another thread has just read it
        return object.__getattribute__(tensor, "_array")
    array, on_read = found
    reader = sys._getframe(2)
    is_method = reader.f_globals.get("__name__") == "functorch_lite._tensor.tensor"
    if is_method and reader.f_code.co_name in _READ_NO_VALUES:
        return array
    return on_read(tensor, array)
