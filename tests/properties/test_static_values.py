"""Objects of every common kind, changed between calls: compiled code never shows an old value.

A kind is a way to hold one setting. Kinds are nested at random, and the function under test reads
the setting through them. Its result tells the value, the type and the sign of a zero.
"""

import argparse
import array
import collections
import copy
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import logging
import operator
import pathlib
import pickle
import random
import re
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import jax
import numpy as np
import pytest

import functorch_lite as fl
from functorch_lite import nn

pytestmark = pytest.mark.filterwarnings("ignore:jit. .* has compiled")

SETTINGS = [1, 1.0, True, 0, 0.0, -0.0, False, 2, -1, -2, 2.5, float("nan"), "1", None, 2**61 - 1]


class Kind(NamedTuple):
    make: Any
    read: Any
    write: Any = None  # changes it in place


def attribute(make):
    def holding(value):
        holder = make()
        holder.value = value
        return holder

    return Kind(holding, lambda c: c.value, lambda c, value: setattr(c, "value", value))


def item(make, key):
    return Kind(make, lambda c: c[key], lambda c, value: operator.setitem(c, key, value))


def inside(kind, wrap, unwrap):
    write = kind.write and (lambda c, value: kind.write(unwrap(c), value))
    return Kind(lambda value: wrap(kind.make(value)), lambda c: kind.read(unwrap(c)), write)


class Plain:
    def get(self):
        return self.value

    __call__ = get


class Slotted:
    __slots__ = ("value",)


class SlottedChild(Slotted):
    __slots__ = ("other",)


class PrivateSlot:
    __slots__ = ("__value",)
    value = property(
        lambda self: self.__value, lambda self, x: setattr(self, "_PrivateSlot__value", x)
    )


class AlwaysEqual:
    __eq__, __hash__ = (lambda self, other: True), (lambda self: 0)


class NeverEqual:
    __eq__ = lambda self, other: False


class Cyclic:
    def __init__(self):
        self.links = [self]


class WithServices:
    def __init__(self):
        self.lock, self.log = threading.Lock(), logging.getLogger(__name__)


class OwnCopy:
    __deepcopy__ = lambda self, memo: self


class Forgetful:
    """Its copies and pickles leave the setting out."""

    __getstate__ = lambda self: {}


class AttributeDict(dict):
    __getattr__, __setattr__ = dict.__getitem__, dict.__setitem__


class LenientDict(dict):
    __getattr__, __setattr__ = dict.get, dict.__setitem__


class OwnDict(dict):
    def __init__(self):
        self.__dict__ = self


class ListWithAttribute(list):
    pass


class IntWithAttribute(int):
    pass


@dataclasses.dataclass
class Record:
    value: Any = None


@dataclasses.dataclass
class NoField:
    name: str = "run"


@dataclasses.dataclass(unsafe_hash=True)
class Uncompared:
    value: Any = dataclasses.field(default=None, compare=False, repr=False)


@dataclasses.dataclass(slots=True)
class SlottedRecord:
    value: Any = None


@dataclasses.dataclass(frozen=True)
class Frozen:
    value: Any


@jax.tree_util.register_dataclass
@dataclasses.dataclass
class Registered:
    value: Any = dataclasses.field(default=None, metadata={"static": True})


class Pair(NamedTuple):
    value: Any


def closure(value):
    return lambda: value


def unbound(value):
    return staticmethod(value) if isinstance(value, types.FunctionType) else value


def class_attribute(value):
    return type("Derived", (type("Base", (), {"value": unbound(value)}),), {})()


def object_array(value):
    holder = np.empty(1, object)
    holder[0] = value
    return holder


def first(*args, value=None):
    return value


HOLDERS = {
    cls.__name__: attribute(cls)
    for cls in [
        *(Plain, Slotted, SlottedChild, PrivateSlot, AlwaysEqual, NeverEqual, Cyclic, WithServices),
        *(OwnCopy, Forgetful, AttributeDict, OwnDict, ListWithAttribute, IntWithAttribute),
        *(Record, NoField, Uncompared, SlottedRecord, Registered, Exception),
        *(LenientDict, types.SimpleNamespace, argparse.Namespace),
    ]
} | {
    "class": attribute(lambda: type("Settings", (), {})),
    "python module": attribute(lambda: types.ModuleType("settings")),
    "function attribute": attribute(lambda: lambda: None),
    "class attribute": Kind(
        class_attribute,
        lambda c: c.value,
        lambda c, x: setattr(type(c).__base__, "value", unbound(x)),
    ),
    "frozen": Kind(Frozen, lambda c: c.value),
    "named tuple": Kind(Pair, lambda c: c.value),
    "tuple": Kind(lambda x: (0, x), lambda c: c[1]),
    "list": item(lambda x: [0, x], 1),
    "long list": item(lambda x: [0] * 50 + [x] + [0] * 50, 50),
    "dict": item(lambda x: {"a": x}, "a"),
    "ordered dict": item(lambda x: collections.OrderedDict(a=x), "a"),
    "default dict": item(lambda x: collections.defaultdict(list, a=x), "a"),
    "user dict": item(lambda x: collections.UserDict(a=x), "a"),
    "chain map": item(lambda x: collections.ChainMap({"a": x}), "a"),
    "deque": item(lambda x: collections.deque([x], 3), 0),
    "proxy": Kind(lambda x: types.MappingProxyType({"a": x}), lambda c: c["a"]),
    "slice": Kind(slice, lambda c: c.stop),
    "closure": Kind(
        closure, lambda c: c(), lambda c, x: setattr(c.__closure__[0], "cell_contents", x)
    ),
    "default argument": Kind(lambda x: lambda value=x: value, lambda c: c()),
    "partial": Kind(
        lambda x: functools.partial(first, value=x),
        lambda c: c(),
        lambda c, x: c.keywords.update(value=x),
    ),
    "method": inside(attribute(Plain), lambda c: c.get, lambda c: c.__self__),
    "built-in method": inside(item(lambda x: {0: x}, 0), lambda c: c.get, lambda c: c.__self__),
    "object array": inside(item(object_array, 0), Frozen, lambda c: c.value),
}


def number(value):
    """An int that differs for each of the SETTINGS."""
    return list(map(repr, SETTINGS)).index(repr(value))


def coded(make, read, write=None):
    """A kind that holds only a number, which stands for the setting."""
    change = write and (lambda c, value: write(c, number(value)))
    return Kind(lambda value: make(number(value)), lambda c: SETTINGS[int(read(c))], change)


def refill(holder, values):
    holder.clear()
    holder.update(values)


def boxed(kind):
    """An array is static only inside an object."""
    return inside(kind, attribute(Plain).make, lambda c: c.value)


Level = enum.Enum("Level", {f"level{i}": i for i in range(len(SETTINGS))})
TENSORS = [fl.tensor(i) for i in range(len(SETTINGS))]
ONES = fl.ones(1)
set_first = lambda c, n: operator.setitem(c, 0, n)
ENDS = {
    "set": Kind(lambda x: {x}, lambda c: next(iter(c)), lambda c, x: refill(c, [x])),
    "frozenset": Kind(lambda x: frozenset([x]), lambda c: next(iter(c))),
    "key": Kind(lambda x: {x: ""}, lambda c: next(iter(c)), lambda c, x: refill(c, {x: ""})),
    "array": boxed(coded(lambda n: np.full(3, n), lambda c: c[0], set_first)),
    "long array": boxed(coded(lambda n: np.full(5000, n), lambda c: c[0], set_first)),
    "tensor": boxed(coded(TENSORS.__getitem__, lambda c: np.asarray(c.array))),
    "numpy scalar": boxed(coded(np.float32, int)),
    "typed list": coded(lambda n: array.array("i", [n]), lambda c: c[0], set_first),
    "bytearray": coded(lambda n: bytearray([n]), lambda c: c[0], set_first),
    "enum": coded(Level, lambda c: c.value),
    "range": coded(range, len),
    "fraction": coded(fractions.Fraction, int),
    "decimal": coded(decimal.Decimal, int),
    "duration": coded(datetime.timedelta, lambda c: c.days),
    "path": coded(lambda n: pathlib.Path(str(n)), str),
    "pattern": coded(lambda n: re.compile(str(n)), lambda c: c.pattern),
    "item getter": coded(operator.itemgetter, lambda c: c(range(99))),
    "shape": boxed(coded(lambda n: fl.Size([n]), lambda c: c[0])),
}
KINDS = HOLDERS | ENDS


def nested(names):
    outer, *rest = names
    if not rest:
        return KINDS[outer]
    outer, inner = KINDS[outer], nested(rest)
    kind = inside(inner, outer.make, outer.read)
    return (
        kind
        if kind.write or not outer.write
        else kind._replace(write=lambda c, value: outer.write(c, inner.make(value)))
    )


class Holder(nn.Module):
    def __init__(self, setting):
        super().__init__()
        self.weight, self.setting = nn.Parameter(ONES), setting


def history(kind, rng, wrap=lambda c: c, unwrap=lambda c: c):
    """One object after another, each of them new or the last one changed in place."""
    values = [*rng.choice([[1, 1.0, True], [0.0, -0.0, 0], [-1, -2, 1]]), *rng.sample(SETTINGS, 2)]
    held = None
    for step, value in enumerate([*values, values[0], values[1]]):
        if held is not None and kind.write and step % 3:
            try:
                kind.write(unwrap(held), value)
            except fl.MutationError:  # a module's own list or dict
                held = wrap(kind.make(value))
        else:
            held = wrap(kind.make(value))
        yield held


def as_argument(kind, rng):
    compiled = fl.jit(lambda c: repr(kind.read(c)), static_argnames="c")
    for held in history(kind, rng):
        assert compiled(held) == compiled(held) == repr(kind.read(held))


def as_receiver(kind, rng):
    class Trainer:
        def step(self):
            return repr(kind.read(self.setting))

    trainer = Trainer()
    compiled = fl.jit(trainer.step)
    for trainer.setting in history(kind, rng):
        assert compiled() == trainer.step()


def as_attribute(kind, rng):
    compiled = fl.jit(lambda model: repr(kind.read(model.setting)))
    for model in history(kind, rng, Holder, lambda model: model.setting):
        try:
            got = compiled(model), compiled(model.with_mode(False))
        except fl.MutationError as error:
            assert "Holder.setting" in str(error)
        else:
            assert got == (repr(kind.read(model.setting)),) * 2


def as_input(kind, rng):
    """A recording is fixed, so it gives the right result or refuses."""
    inputs = history(kind, rng, Frozen, lambda c: c.value)
    read, original = lambda _, c: repr(kind.read(c.value)), next(inputs)
    network, recorded = fl.record(read, None, {"c": original}), read(None, original)
    plan = network.plan()
    assert plan(c=original) == recorded
    for held in inputs:
        want = read(None, held)
        assert network.run().output == plan() == recorded
        for run in (lambda c: network.run(None, {"c": c}).output, lambda c: plan(c=c)):
            try:
                assert run(held) == want
            except fl.ArgumentError as error:
                assert "when it was recorded" in str(error)


USES = [as_argument, as_receiver, as_attribute, as_input]


def traced_only(test, *args):
    """Inside another trace, `jit` looks its programs up as ever, but XLA compiles none."""
    jax.eval_shape(lambda: test(*args))


def in_a_thread(test, *args):
    """Each error that passes through JAX's flattening lowers its thread's limit on recursion."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(test, *args).result()


@pytest.mark.parametrize("name", KINDS)
def test_each_kind(name):
    for use in USES:
        in_a_thread(traced_only, use, KINDS[name], random.Random(name))


def check_nest(seed):
    rng = random.Random(seed)
    names = [*rng.choices(list(HOLDERS), k=rng.randint(1, 3)), rng.choice(list(KINDS))]
    print(names)
    USES[seed % len(USES)](nested(names), rng)


@pytest.mark.parametrize("seed", range(60))
def test_nested_kinds(seed):
    check_nest(seed) if seed < 8 else traced_only(check_nest, seed)


def test_a_function_that_a_class_holds_as_a_setting():
    traced_only(as_argument, nested(["class", "closure"]), random.Random(0))


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", range(60, 1000))
def test_many_nested_kinds(seed):
    in_a_thread(check_nest, seed)


@pytest.mark.parametrize("name", KINDS)
def test_nothing_compiles_again_without_a_change(name):
    traces, held = [], KINDS[name].make(1)
    compiled = fl.jit(lambda *c: traces.append(None))
    model = Holder(held)
    for duplicate in [model, model, copy.deepcopy(model), model.with_mode(False).with_mode(True)]:
        traced_only(compiled, held, duplicate)
        assert jax.tree.structure(duplicate) == jax.tree.structure(model)
    assert len(traces) == 1


@pytest.mark.parametrize("name", ["Record", "NoField", "Slotted", "set", "array", "path", "enum"])
def test_a_pickled_module_keeps_its_structure(name):
    model = Holder(KINDS[name].make(1))
    loaded = jax.tree.structure(pickle.loads(pickle.dumps(model)))
    assert loaded == jax.tree.structure(model) != jax.tree.structure(Holder(KINDS[name].make(1.0)))
