"""The one policy for static values, which are all that a compiled program does not trace.

A value counts by its type and by all that it holds, never by its own `==`: items, attributes,
slots, the attributes of its class, the data of an array, and what a function or a method has
captured. So 1, 1.0 and True differ, as do 0.0 and -0.0, and NaN equals itself. Loggers, locks,
files, iterators and the library's own objects are not looked into.

As an argument, an object that compares by identity must also be the very same one, since a
function can tell it from its twin. That cannot hold for the copy that a module keeps, so `same`
and `contents_key` leave identity out.
"""

from __future__ import annotations

import copy
import hashlib
import re
import reprlib
from collections.abc import Callable, Hashable, Iterable
from pickle import PicklingError
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.methods import Methods
from functorch_lite._tensor.reading import PLAIN, Purpose, Reading
from functorch_lite._warnings import warn


class Static:
    """A value, as a key for a cache. It equals a later one only if nothing in it has changed."""

    __slots__ = ("_key", "_reading", "value")

    def __init__(self, value: Any, purpose: Purpose = Purpose.ARGUMENT) -> None:
        self.value, kind = value, type(value)
        self._key: Any
        self._reading: Reading | None = None
        if kind in (int, bool, str):
            self._key = kind, value
        elif isinstance(value, Methods):
            self._key = id(value)
        else:
            self._reading = Reading(value, purpose)
            self._key = tuple(self._reading.tokens)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({reprlib.repr(self.value)})"

    @property
    def can_change(self) -> bool:
        """False for a value that holds nothing mutable, such as a tuple of numbers."""
        return self._reading is not None and self._reading.can_change

    @property
    def parts(self) -> list[Any]:
        """The objects that were read. Those of two equal keys correspond one to one."""
        return self._reading.values if self._reading else [self.value]

    def by_path(self) -> dict[str, tuple[Any, Hashable]]:
        """Each part and its token, by a path such as `.optimizer.lr`. The root's is empty."""
        reading = self._reading or Reading(self.value, Purpose.ARGUMENT)
        return dict(zip(reading.paths(), zip(reading.values, reading.tokens)))

    def warn_if_too_large(self, name: str) -> None:
        """Say so if the value, which the user knows as `name`, was not read in full."""
        if self._reading and self._reading.too_large:
            where = name + self._reading.paths()[self._reading.too_large[0]]
            warn(
                f"{where[:200]} is too large to compare at each call, so compiled code may miss a "
                "change that is made inside it.\n"
                "Hint: keep large data out of static values, or make an array read-only with "
                "array.flags.writeable = False."
            )


def contents_key(value: Any) -> Hashable:
    """A key for all that the value holds now, which its copies share."""
    return _Contents(Reading(value, Purpose.CONTENTS))


class _Contents(tuple[Any, ...]):
    """Tokens, which keep alive the objects whose ids they hold."""

    kept: list[Any]

    def __new__(cls, reading: Reading) -> _Contents:
        key = super().__new__(cls, reading.tokens)
        named = zip(reading.values, reading.tokens)
        key.kept = [*reading.shared, *(value for value, token in named if any(token[2:]))]
        return key


def same(a: Any, b: Any) -> bool:
    """Whether two values have the same contents."""
    return a is b or contents_key(a) == contents_key(b)


class Ownership(NamedTuple):
    """What a copy of a value has to itself, and what it goes on sharing with the original."""

    own: Hashable
    borrowed: list[Any]  # functions, classes and Python modules


def ownership(value: Any) -> Ownership:
    reading = Reading(value, Purpose.CONTENTS, _is_borrowed)
    return Ownership(_Contents(reading), reading.closed)


def _is_borrowed(value: Any) -> bool:
    return isinstance(value, FunctionType | type | ModuleType)


def snapshot(value: Any, swaps: Iterable[tuple[Any, Any]] = ()) -> Any:
    """A deep copy; or the value itself if it has no equal copy, as a lock or an open file.

    Each of `swaps` is an object that is not copied, and what the copy holds in its place.
    """
    if type(value) in PLAIN:
        return value
    memo = {id(old): new for old, new in swaps}
    ends = {*memo, *map(id, memo.values())}

    def read(root: Any) -> Reading:
        return Reading(root, Purpose.CONTENTS, lambda x: id(x) in ends or _is_borrowed(x))

    reading = read(value)
    shared = {id(part): part for part in (*reading.shared, *reading.closed)}
    try:
        duplicate = copy.deepcopy(value, shared | memo)
    except (TypeError, PicklingError, RecursionError, AttributeError, KeyError, RuntimeError):
        return value
    return duplicate if duplicate is value or read(duplicate).tokens == reading.tokens else value


def find(value: Any, wanted: Callable[[Any], bool], skipped: Any = ()) -> list[Any]:
    """What is `wanted` in a value, or is the value. The types in `skipped` are not looked into."""

    def is_end(x: Any) -> bool:
        return wanted(x) or isinstance(x, (type, ModuleType, skipped)) or _holds_numbers(x)

    if type(value) in PLAIN:
        return []
    return list(filter(wanted, Reading(value, Purpose.SEARCH, is_end).closed))


def _holds_numbers(value: Any) -> bool:
    return is_array(value) and getattr(getattr(value, "dtype", None), "kind", "") != "O"


def checksum(value: Any) -> str:
    """A short text for the value's contents, which is the same in any process."""
    text = _stable([token[:2] for token in Reading(value, Purpose.CONTENTS).tokens])
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _stable(data: Any) -> str:
    if type(data) in (tuple, list):
        return f"({','.join(map(_stable, data))})"
    if isinstance(data, type):
        return data.__name__
    if type(data) is frozenset:
        return _stable(sorted(map(_stable, data)))
    if isinstance(data, FunctionType):
        return data.__qualname__
    if isinstance(data, CodeType):
        return _stable([data.co_code, data.co_names, data.co_consts])
    if type(data) in PLAIN or type(data) is object:  # a marker has nothing but its address
        return repr(data)
    return re.sub(r" at 0x\w+|^<(un)?locked", "", repr(data))
