"""`grad_gram`, `grad_moments` and `clipped_grad`'s options, against what `vmap(grad)` builds."""

import jax
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import nn
from tests.oracle import assert_close
from tests.transforms.test_per_example import (
    DENSE,
    LAYERS,
    curved,
    dense_loss,
    draw,
    examples,
    random_model,
)


def each_gradient(loss, params, *batch):
    each = fl.jit(fl.vmap(fl.grad(loss), (None, *[0] * len(batch))))(params, *batch)
    return [np.asarray(leaf) for leaf in jax.tree.leaves(each)]


def as_rows(leaves):
    return np.concatenate([x.reshape(len(x), -1) for x in leaves], 1)


def assert_matches_vmap(loss, params, *batch, **options):
    def both(*args):
        return fl.grad_gram(loss, **options)(*args), fl.grad_moments(loss, **options)(*args)

    gram, (mean, square) = fl.jit(both)(params, *batch)
    each = each_gradient(loss, params, *batch)
    assert_close(gram, (as_rows(each) @ as_rows(each).conj().T).real)
    assert jax.tree.structure(mean) == jax.tree.structure(square) == jax.tree.structure(params)
    for gradients, first, second in zip(each, jax.tree.leaves(mean), jax.tree.leaves(square)):
        assert_close(first, gradients.mean(0))
        assert_close(second, (abs(gradients) ** 2).mean(0))


TOKENS = fl.tensor([[0, 5, 5, 2], [5, 1, 1, 1], [8, 0, 3, 0]])
CASES = LAYERS | {
    "wide sequence": (lambda x, w: F.linear(x, w), {"w": (12, 11)}, (2, 11), "P"),
    "long table": (lambda x, w: F.embedding(x, w, padding_idx=2), {"w": (20, 3)}, TOKENS, "R"),
    "negated": (lambda x, w: x @ -w, {"w": (6, 7)}, (6,), "P"),
}
QUICK = ["linear", "wide sequence", "long table", "negated"]


@pytest.mark.parametrize(
    "name", [x if x in QUICK else pytest.param(x, marks=pytest.mark.exhaustive) for x in CASES]
)
def test_layer(name, x64):
    layer, shapes, x, _ = CASES[name]
    assert_matches_vmap(curved(layer), draw(shapes), x if fl.is_tensor(x) else examples(*x))


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", range(8))
def test_random_model(seed, x64):
    assert_matches_vmap(*random_model(np.random.default_rng(seed)))


def test_chunks_that_do_not_divide_the_batch(x64):
    assert_matches_vmap(dense_loss, draw(DENSE), examples(6), chunk_size=2)


def test_complex_parameters(x64):
    params = {"w": draw({"w": (6, 7)})["w"] * (1 + 2j)}
    assert_matches_vmap(lambda p, x: ((x * 1j) @ p["w"]).sin().real.sum(), params, examples(6))


@pytest.mark.parametrize("length", [1, 9])  # the longer one's gradient is built
def test_against_examples_of_another_shape(length, x64):
    params, x = draw({"w": (12, 11), "b": (12,)}), examples(2, 11)
    other = examples(length, 11, seed=2)[:2]
    ours, theirs = (as_rows(each_gradient(dense_loss, params, z)) for z in (x, other))
    assert_close(fl.jit(fl.grad_gram(dense_loss))(params, x, against=(other,)), ours @ theirs.T)


def test_the_other_batch_draws_as_the_rest_of_a_longer_one():
    loss = lambda w, x: F.dropout(x, 0.5) @ w
    w, x = fl.zeros(64), fl.ones(4, 64)

    def grams(key):
        with fl.rng(key):
            whole = fl.grad_gram(loss)(w, x)
        with fl.rng(key):
            return whole, fl.grad_gram(loss, against=x[2:])(w, x[:2])

    whole, part = fl.jit(grams)(fl.tensor(0))
    assert_close(part, whole[:2, 2:])
    assert len(set(np.asarray(part).ravel())) > 1


def test_factors_that_cancel_or_leave_the_range():
    row, nudge, weights = np.random.default_rng(0).normal(size=(3, 16)).astype("float32")
    loss, w = lambda w, x, g: ((x @ w) * g).sum(), fl.zeros(16, 16)
    x = np.stack([[1e3 * row, 1e3 * row + nudge], [1e-21 * row, 0 * row], [1e21 * row, 0 * row]])
    g = np.stack([[weights, -weights], [1e21 * weights] * 2, [1e-21 * weights] * 2])
    each = as_rows([x.astype(float).mT @ g])
    assert_close(fl.jit(fl.grad_gram(loss))(w, x, g), each @ each.T, 1e-3)
    _, square = fl.jit(fl.grad_moments(loss))(w, x[1:, 0], g[1:, 0])
    assert_close(square, (each[1:] ** 2).mean(0).reshape(16, 16), 1e-4)


def test_half_precision_squares_do_not_overflow():
    w, x = fl.zeros(8, 8, dtype=fl.float16), np.full((2, 8), 300, "float16")
    mean, square = fl.jit(fl.grad_moments(lambda w, x: (x @ w).sum()))(w, x)
    assert (mean.dtype, square.dtype) == (fl.float16, fl.float32)
    assert_close(square, np.full((8, 8), 9e4, "float32"))


@pytest.mark.parametrize("transform", [fl.grad_gram, fl.grad_moments])
def test_memory_does_not_hold_a_gradient_for_each_example(transform):
    args = {"w": fl.zeros(512, 512), "b": fl.zeros(512)}, fl.zeros(256, 512)
    program = jax.jit(transform(dense_loss)).lower(*args).compile()
    assert program.memory_analysis().temp_size_in_bytes < 16 * 512 * 512 * 4


@pytest.mark.parametrize("chunk_size", [None, 2])
def test_details_and_bounds_by_path(chunk_size):
    with fl.rng(0):
        model = nn.Sequential(nn.Linear(6, 7), nn.Tanh(), nn.Linear(7, 4))
    x = np.asarray(examples(6), "float32")
    loss = lambda model, x: (model(x).sin().sum(), {"output": model(x), "note": "kept"})
    bounds = {"2": 0.3, "2.bias": 9.0, "": 0.2}
    clip = fl.clipped_grad(loss, bounds, has_aux=True, with_details=True, chunk_size=chunk_size)
    total, details = fl.jit(clip)(model, x)

    output = np.asarray(fl.jit(lambda model: model(fl.tensor(x)))(model))
    assert_close(details.loss, np.sin(output).sum(1))
    assert_close(details.aux["output"], output)
    assert details.aux["note"] == "kept" and list(details.norm) == list(bounds)
    each = dict(zip(model.state_dict(), each_gradient(lambda *a: loss(*a)[0], model, x)))
    groups = {"2": ["2.weight"], "2.bias": ["2.bias"], "": ["0.weight", "0.bias"]}
    for path, names in groups.items():
        norms = np.linalg.norm(as_rows([each[name] for name in names]), axis=1)
        assert_close(details.norm[path], norms)
        for name in names:
            want = np.tensordot(np.minimum(1, bounds[path] / norms), each[name], 1)
            assert_close(total.state_dict()[name], want)


def test_an_example_that_is_not_finite_in_one_group_adds_to_none():
    loss = lambda p, x: (p["a"] * x[0] + p["b"] * x[1], x[0])
    params, x = {"a": fl.ones(()), "b": fl.ones(())}, np.float32([[1, np.inf], [2, 3]])
    total, aux = fl.jit(fl.clipped_grad(loss, {"a": 5, "b": 1}, has_aux=True))(params, x)
    assert (total["a"].item(), total["b"].item(), aux.tolist()) == (2, 1, [1, 2])


@pytest.mark.parametrize(
    ("mention", "transform"),
    [
        ("no bound for 'b'", lambda: fl.clipped_grad(dense_loss, {"w": 1.0})),
        ("no trainable parameter", lambda: fl.clipped_grad(dense_loss, {"": 1.0, "v": 1.0})),
        (r"max_norm\['w'\] must be 0 or more", lambda: fl.clipped_grad(dense_loss, {"w": -1})),
        ("against has 2 parts", lambda: fl.grad_gram(dense_loss, against=(1, 2))),
    ],
)
def test_bad_input(mention, transform):
    with pytest.raises(fl.ArgumentError, match=mention):
        transform()(draw(DENSE), examples(6))
