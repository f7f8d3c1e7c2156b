"""The vocabulary of sample records. Each op has one, and `tests/ops/test_ops.py` runs them all.

record(
    "F.linear",
    S(T(2, 3), T(4, 3), T(4)),                     # the first sample gets every test
    S(T(3), T(4, 3), bias=None),
    Bad(fl.ShapeError, "inner sizes", T(2, 3), T(3, 4)),
)
"""

import importlib
import pkgutil
import zlib
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

RECORDS = {}


class T:
    """A random tensor, in the dtype under test unless `dtype` names another.

    Values lie in [low, high). `make` turns the NumPy draw into, say, a symmetric matrix.
    A `constant` tensor is not differentiated, and a `shared` one is not mapped by `vmap`.
    """

    def __init__(self, *shape, low=-2, high=2, dtype=None, make=None, constant=False, shared=False):
        self.shape, self.low, self.high, self.dtype = shape, low, high, dtype
        self.make, self.constant, self.shared = make, constant, shared

    @classmethod
    def of(cls, values, **options):
        """A tensor with these values."""
        return cls(make=lambda _: np.array(values), **options)

    def draw(self, rng, dtype):
        dtype = np.dtype(self.dtype or dtype)
        if dtype.kind == "b":
            values = rng.random(self.shape) < 0.5
        elif dtype.kind in "iu":
            low = int(np.ceil(max(self.low, np.iinfo(dtype).min)))
            values = rng.integers(low, max(int(np.ceil(self.high)), low + 1), self.shape)
        else:
            values = rng.uniform(self.low, self.high, self.shape)
            if dtype.kind == "c":
                values = values + 1j * rng.uniform(self.low, self.high, self.shape)
        return np.asarray(self.make(np.asarray(values)) if self.make else values).astype(dtype)


def index(*shape, high, low=0):
    """A random int64 tensor of values in [low, high)."""
    return T(*shape, low=low, high=high, dtype="int64")


def distinct(*shape):
    """A random tensor with no ties along its first dimension, even among integers."""
    return T(*shape, make=lambda a: a + a.argsort(0).argsort(0))


def mask(*shape):
    """A random bool tensor."""
    return T(*shape, dtype="bool")


class S:
    """The arguments of one call. A NumPy dtype among them stands for each library's own."""

    smooth = True
    nan = False
    scale = 0.0

    def __init__(self, *args, **kwargs):
        self.args, self.kwargs = args, kwargs

    def with_nan(self):
        """This sample, whose inputs have no NaN, but whose result or gradient has in PyTorch."""
        self.nan = True
        return self

    def cancels(self, scale=1.0):
        """This sample, whose result or gradient is about zero as terms of size `scale` cancel."""
        self.scale = scale
        return self


class Kink(S):
    """A sample at a kink or an infinity: its gradient is PyTorch's; no differences are taken."""

    smooth = False


class Bad(S):
    """A call that must raise `error` with `mention` in its message. PyTorch refuses it too."""

    def __init__(self, error, mention, /, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.error, self.mention = error, mention


@dataclass
class Record:
    path: str  # where the op lives, such as "fl.sum", "Tensor.expand", "F.relu" or "linalg.det"
    samples: list
    bad: list
    call: object = None  # (lib, *args, **kwargs) -> result, e.g. to drop what is not unique
    dtype: str = "float32"  # for values; derivatives are tested in its double-precision kin
    complex: bool | str = False  # test complex inputs too; "values" if PyTorch has no derivative
    dynamic: bool = False  # the result's shape, or its being a Python value, rules out jit and vmap
    dtypes_differ: dict = field(default_factory=dict)  # dtype name: why it is not as in PyTorch
    wraps: bool = False  # PyTorch's differences of uint8 do, so its values are taken from int16

    def __call__(self, lib, *args, **kwargs):
        if self.call:
            return self.call(lib, *args, **kwargs)
        return lookup(lib, self.path)(*args, **kwargs)

    def rng(self, number):
        return np.random.default_rng([zlib.crc32(self.path.encode()), number])


def lookup(lib, path):
    """The function at `path`, in functorch_lite or in torch."""
    place, _, name = path.partition(".")
    if place == "property":
        return getattr(lib.Tensor, name).__get__
    parts = {"fl": [], "F": ["nn", "functional"]}.get(place, [place])
    return reduce(getattr, [*parts, *name.split(".")], lib)


def record(path, *cases, **options):
    """Give an op's samples and bad inputs. See `Record` for the options."""
    assert path not in RECORDS, f"{path} has two records"
    bad = [case for case in cases if isinstance(case, Bad)]
    RECORDS[path] = Record(path, [case for case in cases if case not in bad], bad, **options)


TESTED_ELSEWHERE = {}


def elsewhere(test_file, *paths):
    """Name the file that tests ops with no counterpart to compare with, such as random ones."""
    TESTED_ELSEWHERE.update(dict.fromkeys(paths, test_file))


def load():
    samples = importlib.import_module("tests.ops.samples")
    for module in pkgutil.iter_modules(samples.__path__, "tests.ops.samples."):
        importlib.import_module(module.name)
    return RECORDS
