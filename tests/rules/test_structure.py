"""What an op declares about itself is true, and only its rule differentiates it."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from jax.extend.core import Literal, jaxpr_as_fun, jaxprs_in_params

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._ops.linalg.half_products import _half_matmul
from functorch_lite._ops.shaping.piecemeal import cut, join
from functorch_lite._registry import DECLARATIONS, PUBLIC
from functorch_lite._rules.equations import op_of
from functorch_lite._rules.jaxprs.interpreter import equations_in
from tests.ops.cases import RECORDS, Case, cases, differentiable, each, flat, inner
from tests.oracle import to_torch

PLUMBING = {"op", "opaque", "convert_element_type", "real", "device_put"}


def is_float(x):
    return jnp.issubdtype(x.dtype, jnp.inexact)


def assert_only_rules(jaxpr, sources):
    """Follow differentiable values through a jaxpr: nothing but ops may compute with them."""
    live = set(sources)
    for eqn in jaxpr.eqns:
        used = [not isinstance(v, Literal) and v in live for v in eqn.invars]
        name, op = eqn.primitive.name, op_of(eqn)
        if not any(used) or name == "stop_gradient" or (op and not op.definition.vjp):
            continue
        outs = [v for v in eqn.outvars if is_float(v.aval)]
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
            name = PUBLIC[record.path].name
            steps = [eqn.params.get("name", eqn.primitive.name) for eqn in jaxpr.eqns]
            assert steps in ([], [name]), case.label
            assert {e.params["step"] for e in equations_in(jaxpr) if op_of(e)} <= {name}
        assert_only_rules(jaxpr, [v for v in jaxpr.invars if is_float(v.aval)])


# Transposing a public function


def float_outputs(case, varied, arrays):
    given = dict(zip(varied, arrays))
    outs = flat(case.ours(*(given.get(i, x) for i, x in enumerate(case.arrays))))
    return [y.array for y in outs if fl.is_tensor(y) and is_float(y)]


def is_linear(case, varied):
    """Whether PyTorch's function is, and depends on each. The weights have both signs."""

    def run(arrays):
        given = dict(zip(varied, arrays))
        tensors = [to_torch(np.asarray(given.get(i, x))) for i, x in enumerate(case.arrays)]
        outs = [y.numpy(force=True) for y in flat(case.call(torch, tensors))]
        return np.concatenate([y.ravel() for y in outs])

    a, b = ([arrays[i] for i in varied] for arrays in (case.draw(), case.draw()))
    try:
        pairs = [
            (run([s * x + t * y for x, y in zip(a, b)]), s * run(a) + t * run(b))
            for s, t in WEIGHTS
        ]
        with_one_new = [run([*a[:i], b[i], *a[i + 1 :]]) for i in range(len(a))]
    except (
        RuntimeError,
        ValueError,
        AttributeError,
        TypeError,
    ):  # outside its domain, or no tensor
        return False
    if any(np.array_equal(result, run(a)) for result in with_one_new):
        return False
    return all(
        np.isfinite(got).all() and got.any() and abs(got - want).max() <= 1e-11 * abs(got).max()
        for got, want in pairs
    )


WEIGHTS = (37.0, -59.0), (-0.03, 0.07), (-41.0, -3.0)


def linear_sets(case):
    """The largest sets of the sample's tensors in which it is linear."""
    floats = [i for i, x in enumerate(case.arrays) if is_float(x) and not case.specs[i].constant]
    found = []
    for size in range(len(floats), 0, -1) if len(floats) <= 5 else [len(floats), 1]:
        for varied in itertools.combinations(floats, size):
            if not any(set(varied) <= set(other) for other in found) and is_linear(case, varied):
                found.append(varied)
    return found


# These only look linear: on finite numbers, up to rounding, or over a single element.
LOOK_LINEAR = "fl.nan_to_num", "fl.nansum", "fl.nanmean", "fl.nextafter", "fl.logsumexp"


@each(lambda r: differentiable(r) and not r.dynamic and r.path not in LOOK_LINEAR)
def test_transposes_wherever_it_is_linear(record, exhaustive):
    chosen = [case for case in cases(record, exhaustive, double=True) if case.sample.smooth]
    for case in chosen[: None if exhaustive else 1]:
        for varied in linear_sets(case):

            def both_sides(point, case=case, varied=varied):
                def function(*arrays):
                    return float_outputs(case, varied, arrays)

                outs = function(*point)
                weights = [jnp.sin(3 * y + 1) for y in outs]
                pulled = jax.linear_transpose(function, *point)(weights)
                return inner(pulled, point), inner(weights, outs)

            with case.mode():
                got, want = jax.jit(both_sides)([case.arrays[i] for i in varied])
            assert float(got) == pytest.approx(float(want), rel=1e-9), f"{case.label}, in {varied}"


def test_transposing_a_curved_op_names_it():
    with pytest.raises(fl.TransformError, match="sin: cannot be transposed"):
        jax.linear_transpose(fl.sin, jnp.ones(2))(jnp.ones(2))
    with pytest.raises(fl.TransformError, match="mul: cannot be transposed"):
        jax.linear_transpose(lambda x: fl.mul(x, x), jnp.ones(2))(jnp.ones(2))


# Each declaration, on the op that makes it

VERIFIED = set()


def declares(definition):
    return bool(definition and (definition.linear or definition.view))


def declaring_equations(record):
    """The ops of a record's samples and of their gradients that declare some structure."""
    for case in cases(record, exhaustive=False, double=True):
        floats = [
            i for i, x in enumerate(case.arrays) if is_float(x) and not case.specs[i].constant
        ]

        def pulled(*point, case=case, floats=floats):
            outs, pull = jax.vjp(lambda *arrays: float_outputs(case, floats, arrays), *point)
            return pull(outs)

        with case.mode():
            jaxpr = jax.make_jaxpr(pulled)(*(case.arrays[i] for i in floats))
        for equation in equations_in(jaxpr):
            if (op := op_of(equation)) and declares(op.definition):
                yield equation


def assert_declared_structure(equation):
    op, rng = op_of(equation), np.random.default_rng(0)
    body = jax.jit(jaxpr_as_fun(equation.params["body"].jaxpr))

    def draw():
        types = [x.aval for x in equation.invars]
        # Indices must be in range, and a probe that is set stands for a tie, which gives NaN.
        drawn = [is_float(x) and name != "probe" for x, name in zip(types, filter(None, op.inputs))]
        return [
            (rng.uniform(0.5, 1.5, x.shape) * on).astype(x.dtype) for x, on in zip(types, drawn)
        ]

    a, b = draw(), draw()
    for group in op.linear_groups():
        b = [y if i in group else x for i, (x, y) in enumerate(zip(a, draw()))]
        mixed = [3 * x - 5 * y if i in group else x for i, (x, y) in enumerate(zip(a, b))]
        outs = list(zip(body(*mixed), body(*a), body(*b)))
        for j, (got, x, y) in enumerate(outs):
            is_fixed = j >= len(outs) - op.definition.hidden and np.array_equal(x, y)
            if is_float(got) and not is_fixed:
                np.testing.assert_allclose(got, 3 * x - 5 * y, 1e-7, 1e-9, False, f"{op} {group}")
    if op.definition.view:
        parts = np.concatenate([np.ravel(part(a[0])) for part in (np.asarray, np.real, np.imag)])
        assert all(np.isin(np.real(y), parts).all() for y in body(*a)), op


def is_double(equation):
    types = [x.aval for x in equation.invars if is_float(x.aval)]
    return types and all(x.size and x.dtype in (np.float64, np.complex128) for x in types)


@each(lambda record: differentiable(record) and not record.dynamic)
def test_declarations_hold(record):
    for equation in declaring_equations(record):
        op = op_of(equation)
        key = op.definition, str(list(op.linear_groups()))
        if key not in VERIFIED and is_double(equation):
            with jax.enable_x64():
                assert_declared_structure(equation)
            VERIFIED.add(key)


def pooled_twice(x):
    return fl.vjp(fl.grad(lambda x: F.max_pool2d(x, 2).sin().sum()), x)[1](x)


# These run only outside `jit`, or in a second derivative, so no record's jaxpr holds them.
UNRECORDED = {
    "cut": lambda x: cut(x, [1, 3], 1),
    "join": lambda x: join([x, x], 1),
    "read_winners": pooled_twice,
}


@pytest.mark.parametrize("name", UNRECORDED)
def test_declarations_hold_beyond_the_records(name, x64):
    jaxpr = jax.make_jaxpr(UNRECORDED[name])(fl.ones(1, 4, 4).double())
    assert_declared_structure(
        next(e for e in equations_in(jaxpr) if op_of(e) and op_of(e).name == name)
    )


@pytest.mark.parametrize("side", [0, 1])
def test_a_product_of_halves_is_linear_where_nothing_rounds(side):
    fixed, a, b = fl.randint(-3, 4, (3, 2, 2), key=0).float()

    def product(x):
        return _half_matmul(*(x, fixed)[:: 1 - 2 * side], dtype=fl.bfloat16)

    assert product(a).any()
    assert product(3 * a - 5 * b).tolist() == (3 * product(a) - 5 * product(b)).tolist()


@pytest.mark.exhaustive
def test_records_reach_every_declaration():
    chosen = [r for r in RECORDS.values() if differentiable(r) and not r.dynamic]
    reached = {op_of(e).definition for r in chosen for e in declaring_equations(r) if is_double(e)}
    missed = [
        d.name for d in DECLARATIONS if declares(d.definition) and d.definition not in reached
    ]
    assert set(missed) <= {*UNRECORDED, "half_matmul"}
