import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
from tests.oracle import assert_close

A = np.arange(15, dtype="float32").reshape(5, 3)


@pytest.mark.parametrize("chunk_size", [None, 2, 9])
def test_dims_are_torch_funcs(chunk_size):
    def run(lib, **options):
        f = lambda p, k, shift: (p["a"] * p["b"] + k + shift, {"sum": p["a"].sum()})
        mapped = lib.func.vmap(f, ({"a": 0, "b": -1}, None), (-1, 0), **options)
        y, extra = mapped({"a": lib.tensor(A), "b": lib.tensor(A.T)}, 2, shift=lib.ones(3))
        return y, extra["sum"]

    for pair in zip(run(fl, chunk_size=chunk_size), run(torch)):
        assert_close(*pair)


def test_unmapped_results_and_empty_batches():
    y, shared = fl.vmap(lambda x: (x, fl.ones(2)), out_dims=(0, None), chunk_size=2)(A)
    assert (y.shape, shared.shape) == ((5, 3), (2,))
    assert fl.vmap(lambda x: fl.ones(2))(A).shape == (5, 2)
    assert fl.vmap(fl.sum)(fl.ones(0, 3)).shape == (0,)


def test_gradients_pass_through_chunks():
    gradient = fl.grad(lambda a: fl.vmap(lambda x: (x * x).sum(), chunk_size=2)(a).sum())(A)
    assert_close(gradient, 2 * A)


@pytest.mark.parametrize("chunk_size", [None, 2])
def test_randomness(chunk_size):
    def distinct(randomness, seed=0):
        with fl.rng(seed):
            draw = fl.grad(lambda x: (x * fl.rand(3)).sum())
            rows = fl.vmap(draw, randomness=randomness, chunk_size=chunk_size)(fl.tensor(A))
        return set(map(tuple, rows.tolist()))

    assert (len(distinct("same")), len(distinct("different"))) == (1, 5)
    assert distinct("different") == distinct("different") != distinct("different", seed=1)
    with pytest.raises(fl.RandomnessError, match="different"):
        distinct("error")


def test_nested_randomness_and_explicit_keys():
    inner = fl.vmap(lambda _: fl.rand(()), randomness="different")
    with fl.rng(0):
        assert len(np.unique(fl.vmap(inner, randomness="different")(A))) == 15
        assert len(np.unique(fl.vmap(inner, randomness="same")(A))) == 3
    keys = jax.random.split(jax.random.key(0), 4)
    assert len(np.unique(fl.vmap(lambda key: fl.rand((), key=key))(keys))) == 4


@pytest.mark.parametrize(
    ("call", "mention"),
    [
        (lambda: fl.vmap(fl.add)(A, A.T), r"args\[0\] has 5, args\[1\] has 3"),
        (lambda: fl.vmap(fl.add)(A, 2.0), r"args\[1\], which is 2.0"),
        (lambda: fl.vmap(fl.exp, 2)(A), r"dimension 2 of args\[0\]"),
        (lambda: fl.vmap(fl.add, (0,))(A, A), "one entry for each"),
        (lambda: fl.vmap(fl.exp, None)(A), "no tensor to map"),
        (lambda: fl.vmap(fl.exp, 0.5)(A), "ints and None"),
        (lambda: fl.vmap(fl.exp, out_dims=2)(A), "out_dims"),
        (lambda: fl.vmap(fl.exp, out_dims=None)(A), "out_dims is None"),
        (lambda: fl.vmap(fl.exp, randomness="some"), "randomness"),
        (lambda: fl.vmap(fl.exp, chunk_size=0), "chunk_size"),
        (lambda: fl.vmap(lambda x: x if x.sum() > 0 else -x)(A), "control flow.*vmap"),
        (lambda: fl.vmap(lambda x: x if x.array.sum() > 0 else -x)(A), "vmap.*control flow"),
        (lambda: fl.vmap(lambda x: x.sum().item())(A), "item.*vmap"),
    ],
)
def test_mistakes(call, mention):
    with pytest.raises(fl.Error, match=mention):
        call()
