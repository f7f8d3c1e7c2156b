import copy

import jax
import numpy as np
import pytest

import functorch_lite as fl
from functorch_lite import nn
from tests.oracle import assert_close

X = fl.tensor(np.arange(6, dtype="float32").reshape(2, 3))


@pytest.fixture(autouse=True)
def scope():
    with fl.rng(0):
        yield


class Total(nn.Module):
    def __init__(self):
        super().__init__()
        self.total = nn.Buffer(fl.zeros(()))

    def forward(self, x):
        self.total += x.sum()
        return self.total


class Runs(nn.Module):
    def __init__(self, run):
        super().__init__()
        self.first = self.second = Total()
        self.run = run

    def forward(self, x):
        return self.run(self, x)


def test_updates_are_returned_and_seen_by_later_calls():
    model = Runs(lambda self, x: self.first(x) + self.second(x))
    output, updated = fl.jit(nn.stateful_call)(model, x=X)
    assert (output.item(), updated.second.total.item(), model.first.total.item()) == (45, 30, 0)
    assert jax.tree.structure(updated) == jax.tree.structure(model)
    assert fl.grad(lambda x: nn.stateful_call(model, x)[0])(X).tolist() == [[3] * 3] * 2


def test_a_call_that_would_lose_an_update_raises():
    for model in [Total(), nn.BatchNorm1d(3), nn.InstanceNorm1d(2, track_running_stats=True)]:
        with pytest.raises(fl.MutationError, match="stateful_call"):
            model(X)
    for run in [
        lambda self, x: fl.vmap(self.first)(x),
        lambda self, x: fl.jit(Total.forward)(self.first, x),
    ]:
        with pytest.raises(fl.MutationError, match="inside any transform"):
            nn.stateful_call(Runs(run), X)
    escaped = nn.stateful_call(Runs(lambda self, x: self), X)[0]
    with pytest.raises(fl.MutationError, match="stateful_call"):
        escaped.first(X)
    with pytest.raises(fl.MutationError, match="replace"):
        nn.stateful_call(Runs(lambda self, x: setattr(self, "run", None)), X)


def test_an_inner_stateful_call_hands_its_updates_out():
    def run(self, x):
        output, self.first = fl.checkpoint(nn.stateful_call)(self.first, x)
        return output

    assert nn.stateful_call(Runs(run), X)[1].second.total == 15


def test_a_stateful_model_is_a_carry():
    model, totals = fl.scan(lambda model, x: nn.stateful_call(model, x)[::-1], Total(), X)
    assert (totals.tolist(), model.total.item()) == ([3, 15], 15)


def tied_pair():
    model = nn.Sequential(nn.Linear(3, 3, bias=False), nn.Linear(3, 3, bias=False))
    return model.replace({"1.weight": model[0].weight})


def test_functional_call_and_ties():
    model, double = tied_pair(), 2 * fl.eye(3)
    assert_close(fl.func.functional_call(model, {"1.weight": double}, X, strict=True), 4 * X)
    untied = fl.functional_call(model, {"1.weight": double}, (X,), tie_weights=False)
    assert_close(untied, 2 * model[0](X))
    with pytest.raises(ValueError, match="tied"):
        fl.functional_call(model, {"0.weight": double, "1.weight": fl.eye(3)}, X)
    with pytest.raises(RuntimeError, match=r"Missing keys: '0.weight'. Unexpected keys: 'w'"):
        fl.functional_call(model, {"w": double}, X, strict=True)
    with pytest.raises(ValueError, match="more than one"):
        fl.functional_call(model, [{"0.weight": double}] * 2, X)


def test_functional_call_differentiates_what_it_is_given():
    model = nn.Linear(3, 3).with_requires_grad(False)
    grads = fl.grad(lambda p: fl.functional_call(model, p, X).sum())(model.state_dict())
    assert (grads["bias"].tolist(), grads["weight"][0].tolist()) == ([2] * 3, [3, 5, 7])


def test_pytorchs_recipe_for_ensembles():
    models = [nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3)).with_mode(False) for _ in range(2)]
    params, buffers = fl.func.stack_module_state(models)
    base = copy.deepcopy(models[0]).to("meta")
    outputs = fl.vmap(lambda *state: fl.functional_call(base, state, X))(params, buffers)
    assert_close(outputs, fl.stack([model(X) for model in models]))
    assert params["0.weight"].requires_grad
    for misfits in [[], [models[0], models[1].with_mode(True)], [models[0], models[0][0]]]:
        with pytest.raises(RuntimeError, match="one class"):
            fl.stack_module_state(misfits)
