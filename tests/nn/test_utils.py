"""Normalised weights and flat parameters, against PyTorch."""

import operator
import pickle

import numpy as np
import pytest
import torch

import functorch_lite as fl
from functorch_lite import nn
from tests.oracle import assert_close

X = np.random.default_rng(0).normal(size=(1, 2, 4)).astype("float32")
CASES = [
    ("weight_norm", {}),
    ("weight_norm", {"dim": None}),
    ("spectral_norm", {"n_power_iterations": 2}),
    ("parametrizations.weight_norm", {"dim": 2}),
    ("parametrizations.spectral_norm", {}),
]


@pytest.fixture(autouse=True)
def seeded():
    with fl.rng(0):
        yield


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(("path", "options"), CASES)
def test_a_normalised_layer_trains_as_pytorchs(path, options):
    def make(nn):
        return operator.attrgetter(path)(nn.utils)(nn.ConvTranspose1d(2, 3, 2), **options)

    torch.manual_seed(0)
    theirs, ours = make(torch.nn), make(nn)
    assert isinstance(ours, nn.ConvTranspose1d)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    theirs.load_state_dict({k: torch.randn_like(v) for k, v in theirs.state_dict().items()})
    ours = pickle.loads(pickle.dumps(ours.with_state_dict(theirs.state_dict())))

    def loss(model):
        output, model = nn.stateful_call(model, fl.tensor(X))
        return output.sin().sum(), model

    (value, ours), grads = fl.jit(fl.value_and_grad(loss, has_aux=True))(ours)
    (want := theirs(torch.tensor(X)).sin().sum()).backward()
    assert_close(value, want)
    for name, parameter in theirs.named_parameters():
        assert_close(grads.get_parameter(name), parameter.grad, what=name)
    for name, buffer in theirs.named_buffers():
        assert_close(ours.get_buffer(name), buffer, what=name)
    assert_close(fl.jit(lambda m: m.weight)(ours.with_mode(False)), theirs.eval().weight)


@pytest.mark.parametrize("name", ["weight_norm", "spectral_norm"])
def test_removing_a_normalisation_keeps_the_weight(name):
    plain = nn.Linear(2, 3)
    layer = getattr(nn.utils, name)(plain)
    removed = getattr(nn.utils, f"remove_{name}")(layer)
    assert_close(removed.weight, layer.weight)
    assert vars(removed).keys() == vars(plain).keys()
    if name == "weight_norm":
        assert_close(layer.weight, plain.weight)


def test_a_constructor_normalises_in_place_and_can_still_initialise():
    class Critic(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(2, 3)
            nn.utils.spectral_norm(self.layer)
            nn.init.ones_(self.layer.weight)

    layer = Critic().layer
    assert layer.weight_orig.tolist() == [[1, 1]] * 3
    with pytest.raises(fl.MutationError, match="stateful_call"):
        layer(fl.ones(2))


def test_a_normalised_weight_cannot_be_assigned():
    class Tied(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = nn.utils.weight_norm(nn.Linear(2, 3))
            self.layer.weight = nn.Parameter(fl.ones(3, 2))

    with pytest.raises(fl.ArgumentError, match="assign it before"):
        Tied()


def test_mistakes_are_refused():
    layer = nn.Linear(2, 3)
    with pytest.raises(fl.MutationError, match="thrown away"):
        nn.utils.weight_norm(layer)
    layer = nn.utils.weight_norm(layer)
    for function, options, message in [
        (nn.utils.weight_norm, {}, "already"),
        (nn.utils.weight_norm, {"name": "kernel"}, "no parameter 'kernel'"),
        (nn.utils.spectral_norm, {"name": "bias", "n_power_iterations": 0}, "positive"),
        (nn.utils.remove_spectral_norm, {}, "does not have"),
    ]:
        with pytest.raises(fl.ArgumentError, match=message):
            layer = function(layer, **options)


def test_parameters_go_to_a_vector_and_back():
    model, vector = nn.Linear(2, 3), fl.arange(9.0)
    changed = nn.utils.vector_to_parameters(vector, model)
    assert changed.bias.tolist() == [6, 7, 8]
    assert_close(nn.utils.parameters_to_vector(changed.parameters()), vector)
    slope = fl.jit(fl.grad(lambda v: nn.utils.vector_to_parameters(v, model).bias.sum()))(vector)
    assert slope.tolist() == [0] * 6 + [1] * 3
    with pytest.raises(fl.MutationError, match=r"vector_to_parameters\(vec, model\)"):
        nn.utils.vector_to_parameters(vector, model.parameters())
    with pytest.raises(fl.ShapeError, match="9 elements"):
        nn.utils.vector_to_parameters(vector[1:], model)
