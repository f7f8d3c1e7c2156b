"""Copying and comparing the attributes that are not arrays, which need not be hashable."""

import copy
from pickle import PicklingError
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from functorch_lite._tensor.convert import is_array
from functorch_lite.nn._core.nested import defaults, parts

ATOMS = (type(None), bool, int, float, complex, str, bytes, np.generic, np.dtype, type)
_CANNOT_COPY = (TypeError, PicklingError, RecursionError)


def same(a: Any, b: Any) -> bool:
    """`a == b`, but 1 differs from 1.0, and objects that define no `==` are compared by state."""
    try:
        return _same(a, b)
    except _CANNOT_COPY:
        return False


def _same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if isinstance(a, dict):
        return _same(list(a.items()), list(b.items())) and _same_fields(a, b)
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, float):
        return a.hex() == b.hex()
    if isinstance(a, FunctionType):  # each run of a `lambda` line makes a new function
        same_text = a.__code__ is b.__code__ and a.__globals__ is b.__globals__
        return same_text and _same([parts(a), defaults(a)], [parts(b), defaults(b)])
    if isinstance(a, MethodType):
        return a.__func__ is b.__func__ and _same(a.__self__, b.__self__)
    if is_array(a):
        return np.array_equal(a, b)
    if type(a).__eq__ is not object.__eq__:
        try:
            return bool(a == b)
        except ValueError:  # its `==` compared arrays
            pass
    return not isinstance(a, type) and _same(_state(a), _state(b))


def _same_fields(a: Any, b: Any) -> bool:
    """Subclasses of dict may keep attributes too. Some use the dict itself for them."""
    fields = getattr(a, "__dict__", a)
    return fields is a or _same(fields, b.__dict__)


def _state(value: Any) -> Any:
    recipe = value.__reduce_ex__(4)
    if isinstance(recipe, str):  # a global, known by its name alone
        return id(value)
    return [*recipe[:3], *(list(items or ()) for items in recipe[3:5])]


def snapshot(value: Any) -> Any:
    """A deep copy; or the value itself if it has no equal copy, as a lock or an open file."""
    if isinstance(value, ATOMS):
        return value
    try:
        duplicate = copy.deepcopy(value)
    except _CANNOT_COPY:
        return value
    return duplicate if same(duplicate, value) else value
