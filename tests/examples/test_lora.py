"""A tiny random DINOv2 in a folder, and the example as a user runs it, on the published one."""

import re
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

import functorch_lite as fl
from examples import lora

Auto = transformers.AutoModelForImageClassification
SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 4}


def figures(output):
    return {name: float(x) for name, x in re.findall(r"^(.+): ([\d.e+-]+)$", output, re.MULTILINE)}


def test_only_the_adapted_layers_and_the_classifier_change(tmp_path, capsys):
    torch.manual_seed(0)
    config = transformers.Dinov2Config(image_size=8, initializer_range=0.2, **SIZES)
    original = Auto.from_config(config)  # its classifier has two classes, and the example's has ten
    original.save_pretrained(tmp_path / "original")
    with fl.rng(0):  # so that the example's manual_seed ends with the test
        lora.main([f"--model={tmp_path}/original", f"--save={tmp_path}", "--size=8", "--steps=60"])
    found = figures(capsys.readouterr().out)
    assert found["test accuracy in PyTorch"] == found["test accuracy here"] > 0.2
    assert found["largest difference in a logit"] < 1e-4

    before, after = original.dinov2.state_dict(), Auto.from_pretrained(tmp_path).dinov2.state_dict()
    changes = {name: after[name] - x for name, x in before.items() if not x.equal(after[name])}
    assert len(changes) == 2
    for name, change in changes.items():
        assert name.removesuffix(".weight").endswith(lora.ADAPTED)
        assert np.linalg.matrix_rank(change, tol=1e-5) == lora.RANK


def test_a_model_with_no_attention_is_refused():
    with pytest.raises(ValueError, match="Linear has no layer with a name in"):
        lora.with_lora(fl.from_torch(torch.nn.Linear(2, 2)))


@pytest.mark.exhaustive
def test_the_published_model_learns(tmp_path):
    command = [sys.executable, lora.__file__, f"--save={tmp_path}"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(output)
    found = figures(output)
    assert found["test accuracy in PyTorch"] == found["test accuracy here"] > 0.9
    assert found["largest difference in a logit"] < 1e-3
    assert Auto.from_pretrained(tmp_path).classifier.out_features == 10
