"""PyTorch models with only their imports changed: train, take per-example gradients, and resume."""

import re
import sys
import types
from pathlib import Path

import jax
import numpy as np
import optax
import pytest
import safetensors.torch
import torch

import functorch_lite as fl
from functorch_lite import nn
from tests.nn import pytorch_models
from tests.oracle import assert_close

RNG = np.random.default_rng(0)
WORDS = np.array([[3, 1, 0, 0], [2, 9, 4, 7], [5, 0, 0, 0]])
BATCHES = {
    "GPT": (WORDS, RNG.integers(-1, 11, (3, 4))),
    "ResNet": (RNG.standard_normal((3, 3, 4, 4), np.float32), np.array([0, 4, 2])),
    "Tagger": (WORDS, RNG.integers(5, size=(3, 4))),
}
OPTIMIZER = optax.chain(
    optax.clip_by_global_norm(0.1), optax.add_decayed_weights(0.1), optax.sgd(0.5, momentum=0.9)
)


@pytest.fixture(params=BATCHES)
def models(request, monkeypatch):
    """Our model with the weights of PyTorch's, PyTorch's, and a batch."""
    source = Path(pytorch_models.__file__).read_text()
    source = re.sub(r"import torch\n", "import functorch_lite as torch\n", source)
    ported = types.ModuleType("ported")
    monkeypatch.setitem(sys.modules, "ported", ported)
    exec(source.replace("import torch.", "import functorch_lite."), vars(ported))
    torch.manual_seed(0)
    theirs = getattr(pytorch_models, request.param)()
    with fl.rng(0):
        ours = getattr(ported, request.param)()
    assert repr(ours) == repr(theirs)
    return ours.with_state_dict(theirs.state_dict()), theirs, BATCHES[request.param]


@fl.jit
def step(model, state, batch):
    grads, model = fl.grad(nn.stateful_call, has_aux=True)(model, *batch)
    updates, state = OPTIMIZER.update(grads, state, model)
    return fl.apply_updates(model, updates), state


def test_training_with_a_restart(models, tmp_path):
    (start, theirs, batch), path = models, tmp_path / "state.safetensors"
    fl.save(step(start, OPTIMIZER.init(start), batch), path)
    ours, _ = step(*fl.load(path, like=(start, OPTIMIZER.init(start))), batch)
    optimizer = torch.optim.SGD(theirs.parameters(), 0.5, momentum=0.9, weight_decay=0.1)
    for _ in range(2):
        optimizer.zero_grad()
        theirs(*map(torch.tensor, batch)).backward()
        assert torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.1) > 0.1
        optimizer.step()
    for name, value in theirs.state_dict().items():
        assert_close(ours.state_dict()[name], value, what=name)
    fl.save(ours, path)
    safetensors.torch.load_model(theirs, path)


def test_per_example_gradients(models):
    ours, theirs, batch = models
    gradient = fl.grad(lambda model, x, y: model(x[None], y[None]))
    grads = fl.jit(fl.vmap(gradient, (None, 0, 0)))(ours.with_mode(False), *batch)
    for i in range(3):
        theirs.eval().zero_grad()
        theirs(*(torch.tensor(x[i : i + 1]) for x in batch)).backward()
        for name, parameter in theirs.named_parameters():
            assert_close(grads.get_parameter(name)[i], parameter.grad, 2e-4, name)


class Masked(nn.BatchNorm1d):
    def __init__(self):
        super().__init__(2)
        self.register_buffer("mask", fl.tensor([True, False]))

    def forward(self, x):
        return (super().forward(x) * self.mask).exp().sum()


def test_integer_and_boolean_buffers_pass_through_optax_and_files(tmp_path):
    start, batch, path = Masked(), [fl.eye(2)], tmp_path / "state.safetensors"
    first = step(start, OPTIMIZER.init(start), batch)
    fl.save(first, path)
    resumed, _ = step(*fl.load(path, like=(start, OPTIMIZER.init(start))), batch)
    assert jax.tree.all(jax.tree.map(np.array_equal, resumed, step(*first, batch)[0]))
    assert (resumed.mask.tolist(), resumed.num_batches_tracked.item()) == ([True, False], 2)
    assert (resumed.mask.dtype, resumed.num_batches_tracked.dtype) == (fl.bool, fl.int32)
    assert start.with_state_dict({"mask": np.float32([0, 1])}, False).mask.tolist() == [False, True]


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("optim", "optax"),
        ("autograd.gradcheck", "fl.gradcheck"),
        ("nn.DataParallel", "shard"),
        ("nn.utils.clip_grad_norm_", "clip_by_global_norm"),
        ("nn.optim", "has no attribute 'optim'$"),
    ],
)
def test_an_absent_name_points_to_what_replaces_it(name, hint):
    with pytest.raises(AttributeError, match=hint):
        eval(f"fl.{name}")


class Runs(nn.Module):
    def __init__(self, line):
        super().__init__()
        self.layer = layer = nn.LayerNorm(2)
        exec(line, {"self": self, "layer": layer, "nn": nn, "fl": fl, "flag": False})


@pytest.mark.parametrize(
    "call", ["to('cpu')", "to(fl.float32)", "float()", "cpu()", "contiguous()"]
)
def test_a_conversion_that_changes_nothing_keeps_a_parameter(call):
    assert "w" in dict(Runs(f"self.w = nn.Parameter(fl.ones(2)).{call}").named_parameters())
    assert "w" not in Runs(f"self.w = nn.Parameter(fl.ones(2)).half().{call}").state_dict()


@pytest.mark.parametrize(
    "line",
    [
        "layer.weight.data.zero_()",
        "layer.weight.requires_grad = False",
        "layer.weight.requires_grad_(False)",
        "layer.weight = nn.Parameter(layer.weight, flag)",
        "layer.requires_grad_(flag)",
    ],
)
def test_writes_in_a_constructor_reach_the_module(line):
    weight = Runs(line).layer.weight
    assert not (weight.any() and weight.requires_grad)
