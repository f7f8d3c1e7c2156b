"""Reading any Python object as a flat list of tokens, which say what it holds right now.

`static.py` states the policy. This file knows the kinds of object.
"""

from __future__ import annotations

import dis
import enum
import functools
import hashlib
import marshal
import math
import sys
from collections import deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

import jax
import numpy as np

from functorch_lite._tensor.convert import from_foreign
from functorch_lite._tensor.methods import Methods
from functorch_lite._tracing import Tracer

# A token is (type, plain data), and for some objects a third entry that is made of ids.
Token = tuple[Any, ...]
Reader = Callable[["Reading", Any], Token]

PLAIN = frozenset({type(None), bool, int, float, complex, str, bytes})
_LIBRARIES = frozenset({"functorch_lite", "jax", "jaxlib"})
# Their objects stand for something outside the program, and change by themselves.
_SERVICES = frozenset({
    "_io", "_thread", "asyncio", "concurrent", "io", "logging", "multiprocessing", "queue",
    "socket", "subprocess", "tempfile", "threading", "weakref",
})  # fmt: skip
_VIEWS: tuple[type, ...] = type({}.keys()), type({}.values()), type({}.items())
_CONTAINERS = (dict, MappingProxyType, list, tuple, deque, set, frozenset, *_VIEWS)
_IMMUTABLE_TYPE = 1 << 8  # in a class's __flags__

# What a reading for one call may cost, in objects. That takes some ten milliseconds.
_BUDGET = 10_000
_PLAIN_ITEMS_PER_OBJECT, _BYTES_PER_OBJECT = 32, 1024
_FEW = 16


class Purpose(enum.Enum):
    """What a reading is for."""

    # Repeated at each call, so it never waits for a device, and it stops at a budget.
    ARGUMENT = enum.auto()
    SETTING = enum.auto()  # the same, but an object's twin may stand in for it
    CONTENTS = enum.auto()  # all the data, which a copy has too
    SEARCH = enum.auto()  # all the objects, the library's own among them


class Reading:
    """All that `root` holds, breadth first: `tokens[i]` stands for `values[i]`."""

    def __init__(
        self, root: Any, purpose: Purpose, closed: Callable[[Any], bool] | None = None
    ) -> None:
        self.purpose, self.for_call = purpose, purpose in (Purpose.ARGUMENT, Purpose.SETTING)
        self.budget = _BUDGET if self.for_call else math.inf
        self.values: list[Any] = [root]  # holding them also reserves their ids
        self.tokens: list[Token] = []
        self.shared: list[Any] = []  # what a copy of the root must not copy
        self.closed: list[Any] = []  # what `closed` chose, which was not looked into
        self.too_large: list[int] = []  # the positions of what was only sampled
        self.can_change = False
        self._branches: list[tuple[int, str, Sequence[Any]]] = []
        seen: dict[int, int] = {}
        tokens, values = self.tokens, self.values
        for value in values:  # which grows meanwhile
            kind = type(value)
            if kind in PLAIN:
                tokens.append((kind, repr(value) if kind in (float, complex) else value))
            elif id(value) in seen:
                tokens.append((None, seen[id(value)]))
            elif closed and closed(value):
                tokens.append((kind, None))
                self.closed.append(value)
            else:
                count = len(values)
                tokens.append(_reader(kind)(self, value))  # type: ignore[arg-type]
                if len(values) > count and kind not in (tuple, frozenset):
                    seen[id(value)] = len(tokens) - 1

    def add(self, form: str, names: Sequence[Any], parts: Collection[Any]) -> None:
        """Queue the parts of the value that is being read. `form` shows a name in a path."""
        self._branches.append((len(self.tokens), form, names))
        self.values += parts
        self.budget -= len(parts)

    def identity(self, value: Any) -> int | None:
        return id(value) if self.purpose is Purpose.ARGUMENT else None

    def paths(self) -> list[str]:
        """Where each value lies in the root, such as `.layers[0]`."""
        paths = [""]
        for parent, form, names in self._branches:
            paths += [paths[parent] + form.format(name) for name in names]
        return paths


def _package(owner: Any) -> str:
    return str(getattr(owner, "__module__", "")).partition(".")[0]


def _is_standard(package: str) -> bool:
    return package in sys.stdlib_module_names or package == "numpy"


def is_fixed(module_name: Any) -> bool:
    """Whether a Python module is one whose globals and classes hold no settings of the user's."""
    package = str(module_name).partition(".")[0]
    return package in _LIBRARIES or _is_standard(package)


@functools.lru_cache(maxsize=1024)
def is_installed(module_name: Any) -> bool:
    """Whether a Python module came from a package index, and so is hardly the user's own."""
    path = getattr(sys.modules.get(module_name), "__file__", None) or ""
    return "site-packages" in path or "dist-packages" in path


@functools.lru_cache(maxsize=1024)
def _reader(kind: type) -> Reader:
    packages = {_package(base) for base in kind.__mro__}
    if issubclass(kind, type):
        return _class
    if issubclass(kind, ModuleType):
        return _python_module
    if kind is FunctionType:
        return _function
    if issubclass(kind, np.generic):
        return lambda _, value: (kind, (value.dtype.str, value.tobytes()))
    if issubclass(kind, Methods | jax.Array | Tracer):
        return _tensor
    if hasattr(kind, "__array__"):
        return _array
    if kind is object or issubclass(kind, enum.Enum | np.dtype) or _package(kind) == "typing":
        return _whole
    if issubclass(kind, MethodType | functools.partial):
        return _call
    if packages & _LIBRARIES and not (issubclass(kind, _CONTAINERS) and kind.__hash__ is None):
        return _library_object
    if packages & _SERVICES or (hasattr(kind, "__next__") and _is_standard(_package(kind))):
        return _service
    if issubclass(kind, _CONTAINERS):
        return _container
    has_recipe = _is_standard(_package(kind)) and kind.__reduce__ is not object.__reduce__
    return _by_recipe if has_recipe or _hides_state(kind) else _instance


@functools.lru_cache(maxsize=1024)
def slots_of(kind: type) -> dict[str, Any]:
    """The descriptors of `__slots__`, and of the like in C, such as a partial's `args`."""
    return {
        name: member
        for base in kind.__mro__
        for name, member in vars(base).items()
        if type(member) is MemberDescriptorType
        and name not in ("__dict__", "__weakref__", "__vectorcalloffset__")
    }


def _hides_state(kind: type) -> bool:
    """Whether an instance has more memory than its attributes take, as one made in C has."""
    pointers = len(slots_of(kind)) + (kind.__dictoffset__ > 0) + (kind.__weakrefoffset__ > 0)
    size = object.__basicsize__ + pointers * tuple.__itemsize__
    return bool(kind.__itemsize__) or kind.__basicsize__ > size


def _whole(reading: Reading, value: Any) -> Token:
    """What is not looked into compares as it does in a dict."""
    reading.shared.append(value)
    return _unopened(value)


def _unopened(value: Any) -> Token:
    try:
        hash(value)
    except TypeError:
        return type(value), None, id(value)
    return type(value), value


def _service(reading: Reading, value: Any) -> Token:
    return _unopened(value)


def _library_object(reading: Reading, value: Any) -> Token:
    """An object of this package or of JAX, which never changes. It may wrap a user's function."""
    if any(_package(base) == "functorch_lite" for base in type(value).__mro__):
        if reading.purpose is Purpose.SEARCH:
            _attributes(reading, value)
        elif reading.purpose is Purpose.CONTENTS:
            tensors = [leaf for leaf in jax.tree.leaves(value) if isinstance(leaf, jax.Array)]
            reading.add("[{}]", range(len(tensors)), tensors)
        return _whole(reading, value)
    held = getattr(value, "__dict__", {})
    if "__wrapped__" not in held:  # as a `jax.jit` or a `custom_vjp` has
        return _whole(reading, value)
    reading.shared.append(value)
    functions = {name: x for name, x in held.items() if callable(x) and not name.startswith("_")}
    functions["__wrapped__"] = held["__wrapped__"]
    reading.add(".{}", list(functions), functions.values())
    return type(value), tuple(functions), reading.identity(value)


def _tensor(reading: Reading, value: Any) -> Token:
    """A tensor never changes, so a call need not read it."""
    reading.shared.append(value)
    array: Any = getattr(value, "_array", value) if isinstance(value, Methods) else value
    is_known = isinstance(array, jax.Array) and not isinstance(array, Tracer)
    if reading.for_call or not is_known or array.is_deleted() or not array.is_fully_addressable:
        return type(value), None, id(value)
    is_key = jax.dtypes.issubdtype(array.dtype, jax.dtypes.prng_key)
    host = np.asarray(jax.random.key_data(array) if is_key else array)
    return type(value), (str(array.dtype), host.shape, _checksum(host))


def _checksum(host: np.ndarray) -> bytes:
    data = np.ascontiguousarray(host).reshape(-1).view(np.uint8)
    return hashlib.sha1(data.data, usedforsecurity=False).digest()


def _array(reading: Reading, value: Any) -> Token:
    """An array of NumPy, PyTorch or pandas, which can be written to."""
    reading.can_change, kind, is_numpy = True, type(value), isinstance(value, np.ndarray)
    shape = tuple(getattr(value, "shape", ()))
    cost = math.prod(shape) * getattr(value, "itemsize", 8) // _BYTES_PER_OBJECT
    if cost > max(reading.budget, 0):
        if not is_numpy or value.flags.writeable:
            reading.too_large.append(len(reading.tokens))
        sample = np.asarray(value).flat[:: value.size // _FEW] if is_numpy else None
        return kind, (shape, None if sample is None else sample.tobytes()), id(value)
    reading.budget -= cost
    try:
        host = np.asarray(value) if is_numpy else from_foreign(value)
    except (TypeError, ValueError, RuntimeError, NotImplementedError):  # its data is elsewhere
        return kind, None, id(value)
    parts = {name: getattr(value, name) for name in _array_parts(kind)}
    if host.dtype.hasobject:
        parts["flat"] = host.ravel().tolist()
    reading.add(".{}", list(parts), parts.values())
    dtype = host.dtype, str(getattr(value, "dtype", "")) if not is_numpy else ""
    return kind, (dtype, host.shape, None if host.dtype.hasobject else _checksum(host))


def _array_parts(kind: type) -> list[str]:
    """A masked array's mask, and the labels of pandas."""
    if issubclass(kind, np.ma.MaskedArray):
        return ["mask"]
    return ["axes"] if _package(kind) == "pandas" and hasattr(kind, "axes") else []


def _container(reading: Reading, value: Any) -> Token:
    kind = type(value)
    reading.can_change |= not isinstance(value, tuple | frozenset)
    own = () if kind in _CONTAINERS and kind is not deque else _attributes(reading, value)
    if len(value) > _FEW and len(value) > reading.budget * _PLAIN_ITEMS_PER_OBJECT:
        return _sampled(reading, value, own)
    if not isinstance(value, dict | MappingProxyType):
        items, names, form = list(value), range(len(value)), "[{}]"
    else:
        items, names, form = list(value.values()), list(value), "[{!r}]"  # type: ignore[assignment]
        reading.add(".{}", ["keys()"], [tuple(names)])
    is_plain = PLAIN.issuperset(map(type, items))
    if isinstance(value, set | frozenset):
        items.sort(key=repr if is_plain else hash)
    if len(items) > _FEW and is_plain:
        reading.budget -= len(items) // _PLAIN_ITEMS_PER_OBJECT
        return kind, (own, marshal.dumps(items, 2))  # later versions depend on reference counts
    if len(items) > _FEW and len(items) > reading.budget:
        return _sampled(reading, value, own)
    reading.add(form, names, items)
    return kind, (own, len(items))


def _sampled(reading: Reading, value: Any, own: Any) -> Token:
    reading.too_large.append(len(reading.tokens))
    if isinstance(value, list | tuple):
        positions = range(len(value) - 1, -1, -len(value) // _FEW)
        reading.add("[{}]", positions, [value[i] for i in positions])
    return type(value), (own, len(value)), id(value)


def attributes_of(value: Any) -> dict[str, Any]:
    """The attributes of an instance of the user's class. Any other value gives none."""
    kind: Any = type(value)
    return _own_attributes(value) if _reader(kind) is _instance else {}


def _own_attributes(value: Any) -> dict[str, Any]:
    kind: Any = type(value)
    held = object.__getattribute__(value, "__dict__") if kind.__dictoffset__ else {}
    found = {"__dict__": None} if held is value else dict(held)  # a dict may be its own attributes
    for name, member in slots_of(kind).items():
        with suppress(AttributeError):  # the slot is empty
            found[name] = member.__get__(value)
    return found


def _attributes(reading: Reading, value: Any) -> tuple[str, ...]:
    """Queue an object's attributes and its class, and give their names."""
    kind: Any = type(value)
    found = _own_attributes(value)
    if reading.purpose is Purpose.CONTENTS:  # reading a cached property changes nothing
        for name in _cached_properties(kind):
            found.pop(name, None)
    if len(found) > _FEW and len(found) > reading.budget:
        found = {"__dict__": getattr(value, "__dict__", found)}
    if is_open(kind):
        found["__class__"] = kind
    reading.add(".{}", names := tuple(found), found.values())
    return names


@functools.lru_cache(maxsize=1024)
def _cached_properties(kind: type) -> list[str]:
    members = (item for base in kind.__mro__ for item in vars(base).items())
    return [name for name, member in members if isinstance(member, functools.cached_property)]


def _instance(reading: Reading, value: Any) -> Token:
    reading.can_change, kind = True, type(value)
    identity = reading.identity(value) if kind.__eq__ is object.__eq__ else None
    if reading.budget < -_BUDGET:  # many small objects, such as a long linked list
        reading.too_large.append(len(reading.tokens))
        return kind, None, id(value)
    return kind, _attributes(reading, value), identity


def _call(reading: Reading, value: Any) -> Token:
    """A bound method or a partial, which is made anew each time that it is written."""
    reading.can_change = True
    return type(value), _attributes(reading, value)


def _by_recipe(reading: Reading, value: Any) -> Token:
    """An object whose state is hidden, such as a date, is read as `copy` would read it."""
    kind = type(value)
    is_cheap = any(_is_standard(_package(base)) for base in kind.__mro__[:-1])
    if reading.for_call and not is_cheap:  # an extension may write out a whole vocabulary
        reading.can_change = True
        return (*_unopened(value), _attributes(reading, value))
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:  # each type refuses in its own way
        return _unopened(value)
    if isinstance(recipe, str):  # a global, known by its name
        return _unopened(value)
    reading.can_change = True
    parts = [*recipe[1:3], *(list(items or ()) for items in recipe[3:5])]
    reading.add("{}", [""] * len(parts), parts)
    return kind, len(parts)


def _function(reading: Reading, value: FunctionType) -> Token:
    """Each run of a `lambda` line makes a new function, so its code and its captures count."""
    scope, is_local = value.__globals__, "<locals>" in value.__qualname__
    is_users = not is_fixed(scope.get("__name__"))
    if not (is_users or is_local) and is_fixed(value.__module__) and _is_exported(value):
        return _whole(reading, value)
    reading.can_change = True
    found = captured(value) | vars(value)
    for name in ("__defaults__", "__kwdefaults__"):
        if defaults := getattr(value, name):
            found[name] = defaults
    bound = []  # a global object counts by its identity, or a reading would never end
    for name in names_in(value.__code__).loaded if is_users and reading.for_call else ():
        if type(held := scope.get(name)) not in PLAIN:
            bound.append(held)
        elif name in scope:
            found[name] = held
    reading.shared += bound  # which reserves their ids
    reading.add(".{}", names := tuple(found), found.values())
    ids = id(scope), reading.identity(value), *map(id, bound)
    return FunctionType, (value.__code__, names), ids


def _is_exported(function: FunctionType) -> bool:
    """False for a wrapper that only took a library function's name, such as `grad(fl.sin)`."""
    return getattr(sys.modules.get(function.__module__), function.__name__, None) is function


class CodeNames(NamedTuple):
    """The names in a function's code, and in that of the functions inside it."""

    loaded: tuple[str, ...]  # the globals that it reads, and never assigns
    assigned: frozenset[str]  # the globals and the closed-over variables that it assigns
    attributes: frozenset[str]


@functools.lru_cache(maxsize=1024)
def names_in(code: CodeType) -> CodeNames:
    codes, stored, attributes = [code], set(), set()
    loaded: dict[str, None] = {}  # a set that keeps its order
    for inner in codes:  # which grows meanwhile
        codes += [x for x in inner.co_consts if isinstance(x, CodeType)]
        attributes |= {x for x in inner.co_consts if isinstance(x, str)}  # for `getattr`
        for step in dis.get_instructions(inner):
            if step.opname == "LOAD_GLOBAL":
                loaded[step.argval] = None
            elif step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
                stored.add(step.argval)
            elif step.opcode in dis.hasname:
                attributes.add(step.argval)
    only_read = tuple(name for name in loaded if name not in stored)
    return CodeNames(only_read, frozenset(stored), frozenset(attributes))


def captured(function: FunctionType) -> dict[str, Any]:
    """The variables that a function closes over."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # the variable was never assigned
            found[name] = cell.cell_contents
    return found


@functools.lru_cache(maxsize=1024)
def is_open(kind: type) -> bool:
    """Whether a class may hold settings. One made by a call can pass for `types` or `abc`."""
    is_users = not is_fixed(kind.__module__) or (
        kind.__module__ in ("types", "abc") and not hasattr(sys.modules["abc"], kind.__name__)
    )
    return is_users and not (kind.__flags__ & _IMMUTABLE_TYPE or issubclass(kind, enum.Enum))


def _class(reading: Reading, value: type) -> Token:
    data, methods = {}, []
    for base in filter(is_open, reversed(value.__mro__)):
        reading.can_change = True
        for name, member in vars(base).items():
            if name != "__call__" and name.startswith(("__", "_abc_")):
                continue
            held = member.__func__ if isinstance(member, staticmethod) else member
            if isinstance(held, FunctionType | functools.partial) and not _is_method(held, name):
                data[name] = held
            elif hasattr(type(member), "__get__"):
                methods.append(member)
            else:
                data[name] = member
    reading.shared += methods  # which reserves their ids
    reading.add(".{}", names := tuple(data), data.values())
    return type, (value, names), tuple(map(id, methods))


def _is_method(function: Any, name: str) -> bool:
    """False for a function that was made elsewhere and assigned, as a setting is."""
    return getattr(function, "__name__", None) == name


def _python_module(reading: Reading, value: ModuleType) -> Token:
    """A file of settings may be passed as it is: `import config`."""
    reading.shared.append(value)
    data = {}
    if not is_fixed(value.__name__):
        reading.can_change = True
        public = ((name, x) for name, x in vars(value).items() if not name.startswith("_"))
        if is_installed(value.__name__):
            public = (
                (name, x) for name, x in public if not (callable(x) or isinstance(x, ModuleType))
            )
        data = {
            k: x for k, x in public if not (isinstance(x, ModuleType) and is_installed(x.__name__))
        }
    reading.add(".{}", names := tuple(data), data.values())
    return ModuleType, (value.__name__, names), id(value)
