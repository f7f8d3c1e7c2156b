"""`grad_norms` and `clipped_grad` give the same numbers on chunks of the batch as on all of it."""

import jax
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close
from tests.transforms.test_per_example import LAYERS, curved, draw, examples


def both(loss, chunk_size):
    return fl.jit(
        lambda *args: (
            fl.grad_norms(loss, chunk_size=chunk_size)(*args),
            fl.clipped_grad(loss, 0.5, chunk_size=chunk_size)(*args),
        )
    )


def assert_same(got, want):
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert_close(ours, theirs)


@pytest.mark.parametrize("name", ["linear", "embedding", "tied", "conv", "unused"])
def test_an_uneven_batch(name, x64):
    layer, shapes, x, _ = LAYERS[name]
    args = draw(shapes), x if fl.is_tensor(x) else examples(*x)
    assert_same(both(curved(layer), 2)(*args), both(curved(layer), None)(*args))


def test_an_example_keeps_its_dropout_mask(x64):
    loss = curved(lambda x, w: F.dropout(x @ w))

    def run(chunk_size):
        with fl.rng(0):
            total = fl.clipped_grad(loss, 0.5, chunk_size=chunk_size)
            return total(draw({"w": (6, 7)}), examples(6))

    assert_same(run(2), run(None))


@pytest.mark.parametrize(
    "around",
    [
        lambda f: fl.grad(lambda params, x: f(params, x)["w"].sin().sum()),
        lambda f: lambda params, x: fl.vmap(f, (None, 0))(params, fl.stack([x, 2 * x])),
        fl.checked,
    ],
    ids=["grad", "vmap", "checked"],
)
def test_under_other_transforms(around, x64):
    loss, args = curved(lambda x, w: x @ w @ w), (draw({"w": (6, 6)}), examples(6))
    chunked, whole = (around(fl.clipped_grad(loss, 0.5, chunk_size=size)) for size in (2, None))
    assert_same(chunked(*args), whole(*args))


def test_the_example_that_fills_the_last_chunk_may_be_nan(x64):
    loss, params, x = curved(lambda x, w: x @ w), draw({"w": (6, 7)}), examples(6)
    spoiled = fl.cat([x[:2], x[2:] * float("nan")])
    assert_same(both(loss, 2)(params, spoiled)[1], both(loss, None)(params, x[:2])[1])


def test_large_gradients_are_chunked_on_a_cpu_alone(x64):
    loss = curved(lambda x, w: x @ w @ w)
    args = draw({"w": (512, 512)}), draw({"x": (64, 512)}, 1)["x"] / 100
    traced = jax.jit(fl.clipped_grad(loss)).trace(*args)
    for platform in "cpu", "cuda", "tpu":
        has_loop = "while" in traced.lower(lowering_platforms=(platform,)).as_text()
        assert has_loop == (platform == "cpu" and jax.device_count() == 1)
    assert_same(both(loss, None)(*args), both(loss, 64)(*args))


@pytest.mark.parametrize("transform", [fl.grad_norms, fl.clipped_grad])
def test_a_chunk_is_not_empty(transform):
    with pytest.raises(fl.errors.ArgumentError, match="chunk_size"):
        transform(curved(lambda x, w: x @ w), chunk_size=0)
