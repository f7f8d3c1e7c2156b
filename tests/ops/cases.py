"""Turning a record's samples into calls, for the tests that every op gets."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import functorch_lite as fl
from functorch_lite._registry import PUBLIC
from tests import records
from tests.oracle import assert_close, dtype_name, to_torch

RECORDS = records.load()
DOUBLE = {"float32": "float64", "complex64": "complex128"}


def each(condition=lambda record: True):
    chosen = [record for record in RECORDS.values() if condition(record)]
    return pytest.mark.parametrize("record", chosen, ids=[record.path for record in chosen])


class Case:
    """One sample with its tensors drawn, as a function of those tensors."""

    def __init__(self, record, sample, dtype, seed=0):
        self.record, self.sample, self.dtype = record, sample, dtype
        self.leaves, self.tree = jax.tree.flatten((sample.args, sample.kwargs))
        self.specs = [leaf for leaf in self.leaves if isinstance(leaf, records.T)]
        self.rng = record.rng(seed)
        self.arrays = self.draw()
        self.label = f"sample {(record.samples + record.bad).index(sample)} in {dtype}"

    def draw(self):
        return [spec.draw(self.rng, self.dtype) for spec in self.specs]

    def mode(self):
        """JAX's default 32-bit mode, unless the sample asks for double precision."""
        named = [str(getattr(leaf, "dtype", leaf)) for leaf in [*self.leaves, self.dtype]]
        return jax.enable_x64(any(name in DOUBLE.values() for name in named))

    def call(self, lib, tensors):
        feed = iter(tensors)

        def translate(leaf):
            if isinstance(leaf, np.dtype):
                return getattr(lib, leaf.name)
            return next(feed) if isinstance(leaf, records.T) else leaf

        args, kwargs = self.tree.unflatten(map(translate, self.leaves))
        return self.record(lib, *args, **kwargs)

    def ours(self, *arrays):
        return self.call(fl, [fl.Tensor(x) for x in arrays])

    def theirs(self):
        return self.call(torch, map(to_torch, self.arrays))

    @property
    def nan(self):
        """Whether NaN may come out: the sample says so, or it puts one in."""
        return self.sample.nan or any(
            x.dtype.kind in "fc" and np.isnan(x).any() for x in self.arrays
        )

    def assert_close(self, got, want, tolerance=None, what="result", scale=0.0):
        """The oracle's comparison, with what the sample says about NaN and cancellation."""
        what, scale = f"{what} of {self.label}", max(scale, self.sample.scale)
        assert_close(got, want, tolerance, what, scale=scale, nan=self.nan)

    def assert_matches_pytorch(self, got):
        assert_same(got, self.theirs(), self.label, scale=self.sample.scale, nan=self.nan)


def flat(result):
    parts = result if isinstance(result, tuple | list) else [result]
    return [y for x in parts for y in (flat(x) if isinstance(x, tuple | list) else [x])]


def cases(record, exhaustive, double=False):
    """Every sample in the record's dtype; in complex, the first unless the run is exhaustive."""
    chosen = [(sample, record.dtype) for sample in record.samples]
    if record.complex and not (double and record.complex == "values"):
        smooth = [sample for sample in record.samples if sample.smooth]
        chosen += [(sample, "complex64") for sample in smooth[: None if exhaustive else 1]]
    return [Case(record, s, DOUBLE.get(dtype, dtype) if double else dtype) for s, dtype in chosen]


def assert_same(got, want, what, **options):
    assert getattr(got, "__match_args__", ()) == getattr(want, "__match_args__", ()), what
    for ours, theirs in zip(flat(got), flat(want), strict=True):
        if hasattr(theirs, "dtype"):
            assert isinstance(ours, fl.Tensor), what
            assert ours.dtype == jax.dtypes.canonicalize_dtype(getattr(fl, dtype_name(theirs))), (
                what
            )
            assert_close(ours, theirs, what=what, **options)
        else:
            assert ours == pytest.approx(theirs, abs=0, rel=1e-6), what


class Loss:
    """A random, curved, real function of an op's outputs, so that cotangents are random too."""

    def __init__(self, case):
        self.case = case
        pairs = enumerate(zip(case.specs, case.arrays))
        self.wrt = [i for i, (spec, x) in pairs if x.dtype.kind in "fc" and not spec.constant]
        self.point = [case.arrays[i] for i in self.wrt]
        tensors = [to_torch(x).requires_grad_(i in self.wrt) for i, x in enumerate(case.arrays)]
        outs = flat(case.call(torch, tensors))
        self.live = [j for j, y in enumerate(outs) if getattr(y, "requires_grad", False)]
        self.weights = [[self.noise(outs[j].numpy(force=True)) for _ in "ab"] for j in self.live]
        if self.live:
            total = self.combine([outs[j] for j in self.live], to_torch)
            leaves = [tensors[i] for i in self.wrt]
            self.pytorch_gradient = torch.autograd.grad(total, leaves, materialize_grads=True)

    def noise(self, like):
        real, imaginary = self.case.rng.normal(size=(2, *like.shape))
        return np.asarray(real + 1j * imaginary if like.dtype.kind == "c" else real, like.dtype)

    def combine(self, outs, convert):
        total = 0
        for y, (a, b) in zip(outs, self.weights):
            total = total + (y * convert(a)).real.sum()
            if self.case.sample.smooth:
                total = total + ((y * convert(b)).real ** 2).sum() / 2
        return total

    def __call__(self, point):
        given = dict(zip(self.wrt, point))
        outs = flat(self.case.ours(*(given.get(i, x) for i, x in enumerate(self.case.arrays))))
        return self.combine([outs[j].array for j in self.live], jnp.asarray)


def inner(gradient, direction):
    """A directional derivative, from a gradient in JAX's complex convention."""
    return sum((g * v).real.sum() for g, v in zip(gradient, direction))


def has_floats(record):
    return record.dtype in DOUBLE and any(
        isinstance(leaf, records.T) and leaf.dtype in (None, "float32", "float64", "complex64")
        for sample in record.samples
        for leaf in jax.tree.leaves((sample.args, sample.kwargs))
    )


def differentiable(record):
    definition = PUBLIC[record.path].definition if record.path in PUBLIC else None
    return has_floats(record) and not (definition and definition.nondifferentiable)


def takes_tensors(record):
    sample = record.samples[0]
    leaves = jax.tree.leaves((sample.args, sample.kwargs))
    return not record.dynamic and any(isinstance(x, records.T) and not x.shared for x in leaves)
