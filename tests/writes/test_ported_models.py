"""Model code that writes in place runs with only its imports changed, and matches PyTorch."""

import copy
import functools
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import functorch_lite as fl
from tests.oracle import assert_close

SOURCE = Path(__file__).with_name("models.py").read_text()
IMAGES = np.random.default_rng(0).normal(size=(2, 3, 4, 4)).astype(np.float32)
SLOW = [pytest.param(name, marks=pytest.mark.exhaustive) for name in ["Vit", "Swin", "Diffusion"]]


@functools.cache
def models(library):
    source = re.sub(r"^(import|from) torch\b", rf"\1 {library}", SOURCE, flags=re.MULTILINE)
    scope = {"__name__": f"models_in_{library}"}
    exec(source.replace(f"import {library}\n", f"import {library} as torch\n"), scope)
    return scope


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Gpt", "ConvNext", "Mamba", "Ppo", "Gan", *SLOW])
def test_outputs_gradients_and_state(name):
    torch.manual_seed(0)
    theirs = models("torch")[name]()
    with fl.rng(0):
        ours = models("functorch_lite")[name]()  # `__init__` needs no `functionalize`
    ours = ours.with_state_dict(theirs.state_dict())

    @fl.functionalize
    def loss(model, x):
        model = copy.deepcopy(model)
        with fl.rng(0):
            output = model(x)
        return output.square().sum(), (output, model)

    grads, (output, after) = fl.jit(fl.grad(loss, has_aux=True))(ours, fl.tensor(IMAGES))
    want = theirs(torch.tensor(IMAGES))
    want.square().sum().backward()
    assert_close(output, want, 1e-4)
    for path, value in theirs.state_dict().items():
        assert_close(after.state_dict()[path], value, 1e-4)
    trained = {path: p.grad for path, p in theirs.named_parameters() if p.requires_grad}
    assert list(trained) == [path for path, p in ours.named_parameters() if p.requires_grad]
    scale = max(grad.abs().max().item() for grad in trained.values())
    for path, grad in trained.items():
        assert_close(grads.get_parameter(path), grad, 1e-4, scale=scale)
