"""Transforms over a batch that is split between two devices.

JAX fixes its devices when it starts, so one test runs all the others in a process that has two.
"""

import os
import subprocess
import sys

import jax
import numpy as np
import pytest
from jax import P, lax
from jax.sharding import AxisType

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close


def test_on_two_devices(request, exhaustive):
    environment = {**os.environ, "JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}
    command = [sys.executable, "-m", "pytest", "-q", "-o", "python_functions=check_*", __file__]
    command += ["--exhaustive"] * exhaustive
    subprocess.run(command, env=environment, cwd=request.config.rootpath, check=True)


def mesh_of(kind):
    return jax.make_mesh((2,), ("batch",), (kind,))


def loss(params, x, label):
    hidden = (x + F.embedding(label, params["table"])) @ params["tied"] @ params["tied"]
    return (hidden @ params["wide"] / 20).sin().sum()


def data():
    with fl.rng(0):
        params = {"table": fl.randn(9, 6), "tied": fl.randn(6, 6), "wide": fl.randn(6, 40)}
        return params, fl.randn(10, 6), fl.randint(0, 9, (10,))


def both(loss, chunk_size=None):
    norms = fl.grad_norms(loss, chunk_size=chunk_size)
    total = fl.clipped_grad(loss, 0.5, chunk_size=chunk_size)
    return lambda *args: (norms(*args), total(*args))


def assert_same(got, want):
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert_close(ours, theirs)


@pytest.mark.parametrize("chunk_size", [None, 2])
def check_clipping_on_automatic_axes(chunk_size, x64):
    params, *batch = data()
    split = jax.device_put(batch, jax.NamedSharding(mesh_of(AxisType.Auto), P("batch")))
    assert_same(fl.jit(both(loss, chunk_size))(params, *split), both(loss)(params, *batch))


@pytest.mark.parametrize("check_vma", [True, False])
@pytest.mark.parametrize("chunk_size", [None, 2])
def check_shard_map_does_not_mix_the_examples_of_two_devices(chunk_size, check_vma, x64):
    @jax.shard_map(
        mesh=mesh_of(AxisType.Auto),
        in_specs=(P(), P("batch"), P("batch")),
        out_specs=(P("batch"), P()),
        check_vma=check_vma,
    )
    def mapped(*args):
        norms, total = both(loss, chunk_size)(*args)
        return norms, lax.psum(total, "batch")

    assert_same(jax.jit(mapped)(*data()), both(loss)(*data()))


def check_an_example_may_span_the_devices(x64):
    def whole(w, x):
        return (x @ w).sin().sum()

    mapped = jax.shard_map(
        both(lambda w, x: lax.psum(whole(w, x), "batch")),
        mesh=mesh_of(AxisType.Auto),
        in_specs=(P(), P(None, "batch")),
        out_specs=P(),
    )
    w, x = fl.randn(6, 7, key=0), fl.randn(3, 4, 6, key=1)
    assert_same(jax.jit(mapped)(w, x), both(whole)(w, x))


@pytest.mark.parametrize(
    "function",
    [fl.grad_norms(loss), fl.clipped_grad(loss), fl.vmap(loss, (None, 0, 0), chunk_size=2)],
    ids=["grad_norms", "clipped_grad", "chunks"],
)
def check_an_explicit_axis_is_refused_by_name(function):
    params, *batch = data()
    split = jax.device_put(batch, jax.NamedSharding(mesh_of(AxisType.Explicit), P("batch")))
    with pytest.raises(fl.TransformError, match="explicit axis 'batch'"):
        fl.jit(function)(params, *split)


@pytest.mark.parametrize("kind", [AxisType.Auto, AxisType.Explicit])
def check_an_example_keeps_its_draws(kind):
    def dropped(x):
        with fl.rng(0):
            return fl.vmap(F.dropout, 1, randomness="different")(x)

    x = fl.ones(30, 4)
    want = dropped(x).numpy()
    with jax.set_mesh(mesh_of(kind)):
        np.testing.assert_array_equal(fl.jit(dropped)(jax.device_put(x, P(None, "batch"))), want)


def check_a_split_index_is_checked():
    split = jax.device_put(fl.arange(4), jax.NamedSharding(mesh_of(AxisType.Auto), P("batch")))
    assert F.embedding(split, fl.eye(4)).tolist() == fl.eye(4).tolist()
    with pytest.raises(IndexError, match="index 3 is out of range"):
        F.embedding(split, fl.eye(3))


@pytest.mark.parametrize("function", [fl.std, fl.var, lambda x: x.std(0), lambda x: x.norm(dim=0)])
def check_spreads_over_an_explicit_axis(function):
    both = fl.jit(fl.value_and_grad(lambda x: function(x).sum()))
    x = fl.randn(6, 3, key=0) + 1000
    split = jax.device_put(x, jax.NamedSharding(mesh_of(AxisType.Explicit), P("batch")))
    assert_same(function(split), function(x))
    with jax.set_mesh(mesh_of(AxisType.Explicit)):
        got = both(split)
    assert_same(got, both(x))


# `x` and `i` are split by rows, and `w` is whole. The flag says whether the result is split.
MIXED = {
    "one of each row": (lambda x, w, i: x[fl.arange(4), i], True),
    "a table": (lambda x, w, i: w[i], True),
    "rows of other devices": (lambda x, w, i: x[i], True),
    "an odd number of rows": (lambda x, w, i: x[[0, 3, 1]] + x[1:], False),
    "a class token": (lambda x, w, i: fl.cat([w[:1].expand(4, -1), x], 1), True),
    "another row": (lambda x, w, i: fl.cat([w[:1], x]), False),
    "stack": (lambda x, w, i: fl.stack([w, x], -1), True),
    "shifted labels": (lambda x, w, i: w.at[:, 1:].set(x[:, :-1]), True),
    "one row is set": (lambda x, w, i: x.at[0].set(w[1]), True),
    "one of each row is set": (lambda x, w, i: x.at[fl.arange(4), i].set(w[:, 0]), True),
    "index_add": (lambda x, w, i: w.index_add(0, i, x), False),
}


@pytest.mark.parametrize("name", MIXED)
def check_indexing_and_joining_on_an_explicit_axis(name, exhaustive):
    function, is_split = MIXED[name]

    def with_gradients(*operands):
        return function(*operands), fl.grad(lambda *a: function(*a).sin().sum(), (0, 1))(*operands)

    operands = fl.randn(4, 6, key=0), fl.randn(4, 6, key=1), fl.tensor([2, 0, 3, 2])
    want = fl.jit(with_gradients)(*operands)
    for run in [fl.jit(with_gradients), *[with_gradients] * exhaustive]:
        with jax.set_mesh(mesh_of(AxisType.Explicit)):
            got = run(*map(jax.device_put, operands, (P("batch"), P(), P("batch"))))
        assert_same(got, want)
        assert got[0].array.is_fully_replicated != is_split


@pytest.mark.parametrize("how", ["Auto", "Explicit", "shard_map"])
def check_linear_cross_entropy_of_split_rows(how, x64):
    def gradients(x, weight, labels):
        options = {"reduction": "sum", "label_smoothing": 0.1}
        return fl.grad(F.linear_cross_entropy, (0, 1))(x, weight, labels, **options)

    with fl.rng(0):
        operands = fl.randn(4, 3).double(), fl.randn(2100, 3).double(), fl.randint(0, 2100, (4,))
    run, specs = gradients, (P("batch"), P(), P("batch"))
    with jax.set_mesh(mesh_of(AxisType.Auto if how == "Auto" else AxisType.Explicit)):
        if how == "shard_map":
            run = jax.shard_map(run, in_specs=specs, out_specs=specs[:2])
        got = jax.jit(run)(*map(jax.device_put, operands, specs))
    assert_same(got, jax.jit(gradients)(*operands))
