"""The tests that every op gets from its record. Choose one op with `-k "fl.sum]"`."""

import inspect
from pathlib import Path

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
from functorch_lite._registry import DECLARATIONS, PUBLIC
from tests import records
from tests.ops.cases import (
    DOUBLE,
    RECORDS,
    Case,
    Loss,
    assert_same,
    cases,
    differentiable,
    each,
    flat,
    inner,
    takes_tensors,
)
from tests.oracle import STANDARD_DTYPES, TOLERANCES, dtype_name, typical_size


@each()
def test_values_match_pytorch(record, exhaustive):
    assert record.samples
    for case in cases(record, exhaustive):
        with case.mode():
            case.assert_matches_pytorch(case.ours(*case.arrays))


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
            # Draws in another dtype may leave the op's domain, as 0 does that of a quotient.
            nan, scale = case.nan or dtype != record.dtype, case.sample.scale
            ours = case.ours(*case.arrays)
            if record.wraps and dtype == "uint8":
                case.arrays = [x.astype("int16") for x in case.arrays]
            assert_same(ours, case.theirs(), case.label, scale=scale, nan=nan)
        compared += 1
    assert compared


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
            case.assert_close(np.conj(ours), theirs, 1e-7, "gradient")
        if thorough:
            *products, slope, curvature = higher
            size = typical_size(*gradient)  # that of the terms in a slope, since `v` is near 1
            case.assert_close(slope, inner(gradient, v), 1e-7, "forward mode", size)
            step = 1e-6
            ahead, behind = (
                run([x + h * d for x, d in zip(loss.point, v)])[0] for h in (step, -step)
            )
            want = [(np.array(a) - np.array(b)) / (2 * step) for a, b in zip(ahead, behind)]
            for mode, product in zip(["jvp(grad)", "grad(grad)", "grad(jvp)"], products):
                for ours, numeric in zip(product, want):
                    # The differences carry the rounding of the gradient, divided by the step.
                    case.assert_close(ours, numeric, 2e-5, mode, size * 1e-3)
            size = typical_size(*products[0])
            case.assert_close(curvature, inner(products[0], v), 1e-7, "jvp(jvp)", size)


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
            with case.mode():
                got = flat(jax.jit(jax.vmap(case.ours, axes))(*stacked))
                looped = flat(case.ours(*case.arrays)), flat(case.ours(*other))
            for ours, *rows in zip(got, *looped):
                case.assert_close(ours, np.stack(rows), what=f"vmap over inputs {mapped}")


@pytest.mark.default_flags
@each()
def test_compiled_value_and_gradient(record, exhaustive):
    """As users run it: optimised, in single precision, and fused with what makes its inputs."""
    for sample in record.samples[: None if exhaustive else 1]:
        case = Case(record, sample, record.dtype)
        # XLA may compute a product twice, and round only one copy.
        factors = [
            x.dtype.type(0.37) if x.dtype == "float32" and not spec.make else None
            for spec, x in zip(case.specs, case.arrays)
        ]
        sources = [x if c is None else np.asarray(x / c) for x, c in zip(case.arrays, factors)]

        def inputs(sources, factors=factors):
            return [x if c is None else x * c for x, c in zip(sources, factors)]

        case.arrays = [np.asarray(x) for x in inputs(sources)]
        loss = Loss(case) if differentiable(record) else None

        def program(sources, case=case, loss=loss, inputs=inputs):
            arrays = case.arrays if record.dynamic else inputs(sources)
            gradient = jax.grad(loss)([arrays[i] for i in loss.wrt]) if loss and loss.live else []
            return case.ours(*arrays), gradient

        with case.mode():
            value, gradient = (program if record.dynamic else jax.jit(program))(sources)
            case.assert_matches_pytorch(value)
        for number, ours in enumerate(gradient):
            try:
                case.assert_close(np.conj(ours), loss.pytorch_gradient[number], what="gradient")
            except AssertionError:  # it may be PyTorch that lost the digits
                exact = pytorch_gradient_in_double(case)[number]
                case.assert_close(np.conj(ours), exact, TOLERANCES["float32"], "gradient")


def pytorch_gradient_in_double(case):
    twin = Case(case.record, case.sample, DOUBLE[case.dtype])
    twin.arrays = [x.astype(y.dtype) for x, y in zip(case.arrays, twin.arrays)]
    return Loss(twin).pytorch_gradient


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
    for file in records.TESTED_ELSEWHERE.values():  # tests/elsewhere.py checks the calls
        assert (Path(__file__).parents[2] / file).is_file()


def test_public_names_are_pytorchs():
    ours_alone = {"fl.scale", "fl.promote_tensors", "fl.rearrange", "func.rearrange", "fl.tag"}
    ours_alone |= {f"linalg.matrix_{name}" for name in ["function", "sqrt", "log"]}
    ours_alone |= {"linalg.polar"}

    def in_pytorch(path):
        try:
            return bool(records.lookup(torch, path))
        except AttributeError:
            return False

    public = [path for path in PUBLIC if not path.startswith("internal.")]
    assert not [path for path in public if path not in ours_alone and not in_pytorch(path)]
