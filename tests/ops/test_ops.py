"""The tests that every op gets from its record. Choose one op with `-k "fl.sum]"`."""

import inspect
from pathlib import Path

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from absl.testing import parameterized
from jax.extend.core import Literal, jaxprs_in_params

import functorch_lite as fl
from functorch_lite._registry import DECLARATIONS, PUBLIC
from tests import records
from tests.oracle import STANDARD_DTYPES, assert_close, dtype_name, to_torch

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


def assert_same(got, want, what):
    assert getattr(got, "__match_args__", ()) == getattr(want, "__match_args__", ()), what
    for ours, theirs in zip(flat(got), flat(want), strict=True):
        if hasattr(theirs, "dtype"):
            assert isinstance(ours, fl.Tensor), what
            assert ours.dtype == jax.dtypes.canonicalize_dtype(getattr(fl, dtype_name(theirs))), (
                what
            )
            assert_close(ours, theirs, what=what)
        else:
            assert ours == pytest.approx(theirs), what


@each()
def test_values_match_pytorch(record, exhaustive):
    assert record.samples
    for case in cases(record, exhaustive):
        with case.mode():
            assert_same(case.ours(*case.arrays), case.theirs(), case.label)


@each(lambda record: not record.dynamic)
def test_dtypes_match_pytorch(record, exhaustive, x64):
    """Wherever PyTorch has a kernel, the dtype is its own. Exhaustive runs compare values too."""
    compared = 0
    for dtype in STANDARD_DTYPES if exhaustive else ["bool", "int32", "bfloat16", record.dtype]:
        if dtype in record.dtypes_differ:
            continue
        case = Case(record, record.samples[0], dtype)
        try:
            want = flat(case.theirs())
        except (RuntimeError, TypeError, ValueError, IndexError):
            continue
        got = flat(jax.eval_shape(case.ours, *case.arrays))
        names = [dtype_name(y).replace("complex32", "complex64") for y in want]
        assert [dtype_name(y) for y in got] == names, case.label
        if exhaustive and dtype not in ("bfloat16", "float16"):
            assert_same(case.ours(*case.arrays), case.theirs(), case.label)
        compared += 1
    assert compared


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


@each(differentiable)
def test_derivatives(record, exhaustive, x64):
    """The gradient is PyTorch's; forward mode and all four second orders agree with it."""
    for number, case in enumerate(cases(record, exhaustive, double=True)):
        loss = Loss(case)
        if not loss.live:
            assert not any(x.any() for x in inexact_gradient(case)), case.label
            continue
        v = [loss.noise(x) for x in loss.point]
        thorough = case.sample.smooth and (exhaustive or number == 0)

        def derivatives(x, loss=loss, v=v, thorough=thorough):
            gradient = jax.grad(loss)
            if not thorough:
                return [gradient(x)]
            slope = lambda x: jax.jvp(loss, (x,), (v,))[1]
            return [
                *jax.jvp(gradient, (x,), (v,)),
                jax.grad(lambda x: inner(gradient(x), v))(x),
                jax.grad(slope)(x),
                *jax.jvp(slope, (x,), (v,)),
            ]

        run = derivatives if record.dynamic else jax.jit(derivatives)
        gradient, *higher = run(loss.point)
        for ours, theirs in zip(gradient, loss.pytorch_gradient):
            assert_close(np.conj(ours), theirs, 1e-7, f"gradient of {case.label}")
        if thorough:
            *products, slope, curvature = higher
            assert_close(slope, inner(gradient, v), 1e-7, f"forward mode of {case.label}")
            step = 1e-6
            ahead, behind = (
                run([x + h * d for x, d in zip(loss.point, v)])[0] for h in (step, -step)
            )
            want = [(np.array(a) - np.array(b)) / (2 * step) for a, b in zip(ahead, behind)]
            for mode, product in zip(["jvp(grad)", "grad(grad)", "grad(jvp)"], products):
                for ours, numeric in zip(product, want):
                    assert_close(ours, numeric, 2e-5, f"{mode} of {case.label}")
            assert_close(curvature, inner(products[0], v), 1e-7, f"jvp(jvp) of {case.label}")


def inexact_gradient(case):
    """Where PyTorch has no gradient, ours must be zero."""
    wrt = [
        i for i, x in enumerate(case.arrays) if x.dtype.kind in "fc" and not case.specs[i].constant
    ]

    def total(point):
        given = dict(zip(wrt, point))
        outs = flat(case.ours(*(given.get(i, x) for i, x in enumerate(case.arrays))))
        return sum(y.array.real.astype(float).sum() for y in outs if fl.is_tensor(y)) + 0.0

    return map(np.asarray, jax.grad(total)([case.arrays[i] for i in wrt]))


def takes_tensors(record):
    sample = record.samples[0]
    leaves = jax.tree.leaves((sample.args, sample.kwargs))
    return not record.dynamic and any(isinstance(x, records.T) and not x.shared for x in leaves)


@each(takes_tensors)
def test_vmap_matches_a_loop(record, exhaustive):
    """With every input mapped along its last axis, and with only the first input mapped."""
    for sample in record.samples[: None if exhaustive else 1]:
        case = Case(record, sample, record.dtype)
        mappable = [i for i, spec in enumerate(case.specs) if not spec.shared]
        subsets = {tuple(mappable), *((i,) for i in mappable[: None if exhaustive else 1])} - {()}
        for mapped in sorted(subsets):
            other = [
                y if i in mapped else x for i, (x, y) in enumerate(zip(case.arrays, case.draw()))
            ]
            pairs = list(enumerate(zip(case.arrays, other)))
            stacked = [np.stack(pair, -1) if i in mapped else pair[0] for i, pair in pairs]
            axes = [-1 if i in mapped else None for i, _ in pairs]
            got = flat(jax.jit(jax.vmap(case.ours, axes))(*stacked))
            for ours, *rows in zip(got, flat(case.ours(*case.arrays)), flat(case.ours(*other))):
                assert_close(ours, np.stack(rows), what=f"{case.label}, mapping {mapped}")


class TestCompiled(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    @parameterized.named_parameters((f"[{r.path}]", r) for r in RECORDS.values() if not r.dynamic)
    def test_matches_pytorch(self, record):
        case = Case(record, record.samples[0], record.dtype)
        with case.mode():
            assert_same(self.variant(case.ours)(*case.arrays), case.theirs(), case.label)


PLUMBING = {"op", "convert_element_type", "real", "device_put"}


def assert_only_rules(jaxpr, sources):
    """Follow differentiable values through a jaxpr: nothing but ops may compute with them."""
    live = set(sources)
    for eqn in jaxpr.eqns:
        used = [not isinstance(v, Literal) and v in live for v in eqn.invars]
        name = eqn.primitive.name
        if (
            not any(used)
            or name == "stop_gradient"
            or (name == "op" and not eqn.params["rule"].vjp)
        ):
            continue
        outs = [v for v in eqn.outvars if jnp.issubdtype(v.aval.dtype, jnp.inexact)]
        bodies = list(jaxprs_in_params(eqn.params)) if name in ("jit", "scan", "cond") else []
        for body in bodies:
            flags = used[len(used) - len(body.invars) :]
            reached = assert_only_rules(body, [v for v, flag in zip(body.invars, flags) if flag])
            if name == "jit":
                ends = zip(eqn.outvars, body.outvars)
                outs = [v for v, end in ends if not isinstance(end, Literal) and end in reached]
        assert bodies or not outs or name in PLUMBING, f"JAX would differentiate {name} itself"
        live.update(outs)
    return live


@each(lambda record: not record.dynamic)
def test_is_one_step_and_only_rules_differentiate(record):
    for sample in record.samples:
        case = Case(record, sample, record.dtype)
        with case.mode():
            jaxpr = jax.make_jaxpr(case.ours)(*case.arrays).jaxpr
        if not record.call and record.path in PUBLIC:
            steps = [eqn.params.get("name", eqn.primitive.name) for eqn in jaxpr.eqns]
            assert steps in ([], [PUBLIC[record.path].name]), case.label
        floats = [v for v in jaxpr.invars if jnp.issubdtype(v.aval.dtype, jnp.inexact)]
        assert_only_rules(jaxpr, floats)


@each(lambda record: record.bad)
def test_bad_inputs(record):
    for bad in record.bad:
        case = Case(record, bad, record.dtype)
        with pytest.raises(bad.error) as caught:
            case.ours(*case.arrays)
        assert isinstance(caught.value, fl.Error), case.label
        assert caught.value.__cause__ is None, f"no validator caught {case.label}"
        assert bad.mention in str(caught.value), case.label
        with pytest.raises((RuntimeError, TypeError, ValueError, IndexError, AssertionError)):
            case.theirs()


def test_every_op_has_a_rule_or_a_reason():
    definitions = [op.definition for op in DECLARATIONS if op.definition]
    assert not [d.name for d in definitions if (d.vjp is None) == (d.nondifferentiable is None)]


def test_every_public_op_has_a_record_and_a_docstring():
    covered = RECORDS.keys() | records.TESTED_ELSEWHERE.keys()
    assert not [op.paths[0] for op in DECLARATIONS if op.paths and not covered & set(op.paths)]
    assert not [path for path, op in PUBLIC.items() if not inspect.getdoc(op.function)]
    for path, file in records.TESTED_ELSEWHERE.items():
        assert path.rpartition(".")[2] in (Path(__file__).parents[2] / file).read_text(), path


def test_public_names_are_pytorchs():
    ours_alone = {"fl.scale", "fl.promote_tensors", "fl.rearrange", "func.rearrange", "fl.tag"}

    def in_pytorch(path):
        try:
            return bool(records.lookup(torch, path))
        except AttributeError:
            return False

    public = [path for path in PUBLIC if not path.startswith("internal.")]
    assert not [path for path in public if path not in ours_alone and not in_pytorch(path)]
