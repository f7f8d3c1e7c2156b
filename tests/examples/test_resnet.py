"""A tiny random model in a folder against PyTorch, and ResNet-18 from the hub against timm."""

import json

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from sklearn.datasets import load_sample_images

import functorch_lite as fl
from benchmarks.workloads import resnet18
from examples import resnet

TINY = {
    "architecture": "resnet18",
    "num_classes": 5,
    "model_args": {"layers": [1, 2], "channels": [8, 8]},
    "pretrained_cfg": {"input_size": [3, 24, 24], "crop_pct": 1, "mean": [0.5], "std": [0.2]},
}
LABELS = np.array([0, 1])


def photographs(source):
    return resnet.prepare(list(map(Image.open, load_sample_images().filenames)), source).numpy()


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("resnet"), np.random.default_rng(0)
    (folder / "config.json").write_text(json.dumps(TINY))
    state = {}
    for name, tensor in resnet.skeleton(folder).state_dict().items():
        low = 0.5 if tensor.ndim == 1 and "bias" not in name else -1
        state[name] = rng.uniform(low, 1, tensor.shape).astype(tensor.dtype)
    fl.save(state, folder / "model.safetensors")
    return folder


def check_training_step(source, want_grads, want_buffers, tolerance):
    """After one step of SGD from rest, the momentum is the gradient."""
    model = resnet.from_pretrained(source).with_mode(True)
    model, state, _ = resnet.train_step(
        model, resnet.OPTIMIZER.init(model), photographs(source), LABELS
    )
    grads = state[0].trace
    assert set(grads) == set(want_grads)
    for what, got, want in [
        ("gradient", grads, want_grads),
        ("buffer", model.state_dict(), want_buffers),
    ]:
        pairs = [(np.asarray(got[name]), tensor.numpy(force=True)) for name, tensor in want.items()]
        gap = max(np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in pairs)
        print(f"largest relative error in a {what}: {gap:.1e}")
        assert gap < tolerance


def test_a_training_step(tiny):
    state = safetensors.torch.load_file(tiny / "model.safetensors")
    params = {name: x for name, x in state.items() if name.endswith(("weight", "bias"))}
    statistics = {name: x for name, x in state.items() if "running" in name}
    batch = torch.tensor(photographs(tiny)), torch.tensor(LABELS)
    check_training_step(
        tiny, *resnet18.make_torch_step(lambda f: f)(params, statistics, *batch), 1e-3
    )


def test_the_command(tiny, capsys):
    resnet.main(["--model", str(tiny), "--steps", "3"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("china.jpg: class")
    assert float(lines[-1].split()[-1]) < float(lines[2].split()[-1])


@pytest.fixture
def timm_model(timm):
    return timm.create_model(f"hf-hub:{resnet18.NAME}", pretrained=True)


@pytest.mark.exhaustive
def test_published_logits(timm_model):
    images = photographs(resnet18.NAME)
    got = fl.jit(resnet.ResNet.forward)(resnet.from_pretrained(resnet18.NAME), images)
    gap = abs(got.numpy() - timm_model.eval()(torch.tensor(images)).numpy(force=True)).max()
    print(f"largest difference in a logit: {gap:.1e}")
    assert gap < 1e-3


@pytest.mark.exhaustive
def test_published_training_step(timm_model):
    logits = timm_model.train()(torch.tensor(photographs(resnet18.NAME)))
    torch.nn.functional.cross_entropy(logits, torch.tensor(LABELS)).backward()
    grads = {name: p.grad for name, p in timm_model.named_parameters()}
    check_training_step(resnet18.NAME, grads, dict(timm_model.named_buffers()), 1e-3)
