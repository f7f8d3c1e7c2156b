"""optax used directly on a module, the states that it saved, and optimistix."""

from pathlib import Path

import jax
import optax
import optimistix
import pytest

import functorch_lite as fl
from tests.optim.models import TRAINABLE, assert_same, loss, make, plain_loss, train, weights_of

# Release d33822e saved {name: train(tx, make(), tx.init(make()), 2)}. Never write it again.
RELEASED = Path(__file__).parents[1] / "fixtures/optax_states.safetensors"


def matrices(tree):
    return jax.tree.map(lambda w: w.ndim > 1, tree, is_leaf=fl.is_tensor)


OPTIMIZERS = {
    "adamw": optax.chain(optax.clip_by_global_norm(0.1), optax.adamw(0.01, weight_decay=0.1)),
    "masked": optax.masked(optax.sgd(0.1, momentum=0.9), matrices),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_released_state_goes_on_with_or_without_the_wrapper(name):
    tx, blank = OPTIMIZERS[name], make(1)
    like = {key: (blank, other.init(blank)) for key, other in OPTIMIZERS.items()}
    saved, wrapped = fl.load(RELEASED, like=like)[name], fl.optimizer(tx)
    want = train(wrapped, make(), wrapped.init(make()), 3)
    assert_same(train(tx, *saved, 1)[0], want[0])
    assert_same(train(wrapped, *saved, 1), want)


def test_a_state_of_tensors_loses_what_is_not_trained():
    params = {"w": fl.ones(2), "count": fl.tensor(3), "frozen": fl.Var([1.0], requires_grad=False)}
    tx = optax.masked(optax.trace(0.5), lambda tree: jax.tree.map(lambda w: w.size > 1, tree))
    for inner in tx, optax.trace(0.5):
        state, wrapped = jax.tree.map(lambda x: x + 4, inner.init(params)), fl.optimizer(inner)
        updates, state = wrapped.update(params, state, params)
        assert updates["w"].tolist() == [3, 3]
        assert jax.tree.structure(state) == jax.tree.structure(wrapped.init(params))


def test_minimise_on_the_trainable_arrays():
    """The manual's recipe takes the steps that optimistix takes on `jax.numpy`."""
    model = make()

    def minimise(function):
        solver, start = optimistix.BFGS(rtol=1e-6, atol=1e-6), weights_of(model)
        return optimistix.minimise(function, solver, start, max_steps=6, throw=False).value

    got = minimise(lambda weights, _: loss(model.replace(weights)).array)
    assert_same(got, minimise(lambda weights, _: plain_loss(weights, model.frozen)), 1e-4)
    assert plain_loss(got, model.frozen) < 0.9 * plain_loss(weights_of(model), model.frozen)
    trained = [name for name, p in model.replace(got).named_parameters() if p.requires_grad]
    assert sorted(trained) == TRAINABLE


def test_minimise_takes_tensors_and_a_wrapped_optimiser():
    params = {"w": fl.Var([1.0, 5.0]), "frozen": fl.Var([3.0], requires_grad=False)}
    solver = optimistix.OptaxMinimiser(fl.optimizer(optax.sgd(0.25)), rtol=1e-6, atol=1e-6)
    got = optimistix.minimise(
        lambda p, _: (p["w"] - p["frozen"]).square().sum().array, solver, params
    ).value
    assert got["w"].tolist() == pytest.approx([3, 3], abs=1e-4) and got["frozen"].item() == 3
