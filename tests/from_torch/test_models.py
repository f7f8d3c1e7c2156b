"""Tiny, random models of transformers, unedited, against PyTorch and under our transforms."""

import subprocess
import sys

import jax
import numpy as np
import pytest
import torch
import transformers

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import nn
from tools.architectures.comparing import Reference
from tools.architectures.inputs import Guesses
from tools.architectures.models import tiny_model
from tools.architectures.verdicts import verdict

IDS, LABELS = torch.tensor([[5, 6, 7, 8], [9, 4, 3, 2], [7, 7, 3, 5]]), torch.tensor([0, 1, 1])
QUERY = "bert.encoder.layer.0.attention.self.query"
SLOW = ["bert", "t5", "vit", "llama", "resnet", "whisper", "wav2vec2", "mixtral", "bloom"]


def close(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), theirs.detach().numpy(), rtol=1e-3, atol=1e-5)


@pytest.fixture(scope="module")
def bert():
    auto = transformers.AutoModelForSequenceClassification
    theirs = tiny_model("bert", auto, num_hidden_layers=1)
    return theirs, fl.from_torch(theirs)


@pytest.mark.exhaustive
@pytest.mark.parametrize("kind", SLOW)
def test_an_architecture_matches_at_two_shapes(kind):
    result, details = verdict(kind)
    assert result == "matches", details


@pytest.mark.exhaustive
@pytest.mark.parametrize("kind", ["resnet", "bart"])
def test_an_architecture_matches_in_training(kind):
    theirs = tiny_model(kind, dropout=0.0).train()
    model, (make, _) = fl.from_torch(theirs), next(Guesses(theirs).makers())
    assert Reference(theirs, make(8, 5)).error_of(model) < 1e-3


def test_a_decoder_matches_and_leaves_its_cache_out():
    theirs = tiny_model("gpt2", transformers.AutoModelForCausalLM, n_layer=1)
    model, inputs = fl.from_torch(theirs), {"input_ids": IDS, "labels": IDS}
    assert model.lm_head.weight is model.transformer.wte.weight
    assert Reference(theirs, inputs).error_of(model) < 1e-4
    *_, cache = theirs(IDS).keys()  # its name depends on the version
    for options in [{}, {"use_cache": True}]:
        output = jax.eval_shape(lambda options=options: model(IDS, **options))
        assert output.logits is output["logits"] is output[0] and output.loss is None
        assert list(output) == ["logits"]
        with pytest.raises(fl.Error, match=r"leaves .* out"):
            _ = output[cache]
    with pytest.raises(fl.Error, match="cannot take a DynamicCache"):
        model(IDS, past_key_values=transformers.DynamicCache())
    assert theirs.config.use_cache and fl.to_torch(model).config.use_cache


def test_layer_drop_is_refused():
    model = fl.from_torch(tiny_model("opt", layerdrop=0.5).train())
    with pytest.raises(fl.Error, match=r"(?s)depends on the values.*modeling_opt\.py.*decoder"):
        model(IDS)


def test_capture_and_patch_agree_with_hooks(bert):
    theirs, model = bert
    logits = lambda m: m(IDS).logits
    _, seen = fl.jit(fl.capture(logits, ["bert.encoder.layer.*", "bert"]))(model)
    close(seen["bert.encoder.layer.0"], theirs.bert(IDS).last_hidden_state)
    close(seen["bert"].pooler_output, theirs.bert(IDS).pooler_output)
    with theirs.get_submodule(QUERY).register_forward_hook(lambda m, x, out: -9 * out):
        close(fl.jit(fl.patch(logits, {QUERY: lambda x: -9 * x}))(model), theirs(IDS).logits)


def test_with_rules_sees_paths(bert):
    loss = lambda m: m(IDS).logits.sum()
    cut = fl.with_rules(loss, {("bert.pooler.*", "tanh"): lambda g, out, x: 0 * g})
    grads = fl.jit(fl.grad(cut))(bert[1])
    assert grads.classifier.weight.any() and not grads.bert.pooler.dense.weight.any()


def test_clipped_grad_agrees_with_a_loop(bert):
    theirs, model = bert
    loss = lambda m, ids, label: m(ids[None], labels=label[None]).loss
    total = fl.jit(fl.clipped_grad(loss, max_norm=0.1))(model, fl.tensor(IDS), fl.tensor(LABELS))
    expected = dict.fromkeys(dict(theirs.named_parameters()), 0)
    for ids, label in zip(IDS, LABELS):
        grads = torch.autograd.grad(loss(theirs, ids, label), list(theirs.parameters()))
        scale = min(1, 0.1 / torch.cat([g.flatten() for g in grads]).norm())
        expected = {name: x + scale * g for (name, x), g in zip(expected.items(), grads)}
    for name, value in total.state_dict().items():
        close(value, expected[name])


def test_kfac_agrees_with_the_same_model_written_here():
    def layers(nn):
        return nn.Sequential(nn.Conv1d(2, 3, 2), nn.Tanh(), nn.Flatten(), nn.Linear(9, 2))

    torch.manual_seed(0)
    theirs, batches = layers(torch.nn), [(fl.tensor(torch.randn(3, 2, 4)), fl.tensor(LABELS))]
    with fl.rng(0):
        models = fl.from_torch(theirs), layers(nn).with_state_dict(theirs.state_dict())
    found, expected = (
        fl.curvature.kfac(lambda m, x: m(x), F.cross_entropy, model, batches, kind="exact").factors
        for model in models
    )
    assert found.keys() == expected.keys() >= {"0.weight", "3.weight"}
    for name in ["0.weight", "3.weight"]:
        fl.testing.assert_close(found[name][0].input, expected[name][0].input)
        fl.testing.assert_close(found[name][0].output, expected[name][0].output)


class LoRA(nn.Module):
    def __init__(self, base):
        super().__init__()
        self.base = base
        self.down = nn.Parameter(fl.randn(2, base.in_features))
        self.up = nn.Parameter(fl.randn(base.out_features, 2))

    def forward(self, x):
        return self.base(x) + x @ self.down.T @ self.up.T


def test_lora_merges_and_goes_back(bert, tmp_path):
    with fl.rng(0):
        lora = LoRA(bert[1].get_submodule(QUERY))
    model = bert[1].replace({QUERY: lora})
    with pytest.raises(fl.Error, match=QUERY):
        fl.to_torch(model)
    merged = lora.base.replace({"weight": lora.base.weight + lora.up @ lora.down})
    fl.to_torch(model.replace({QUERY: merged})).save_pretrained(tmp_path)
    loaded = type(bert[0]).from_pretrained(tmp_path)
    output = fl.jit(lambda m: m(IDS, output_hidden_states=True))(model)
    close(output.hidden_states[-1], loaded(IDS, output_hidden_states=True).hidden_states[-1])


def test_weights_are_saved_and_a_plan_runs_without_pytorch(bert, tmp_path):
    theirs, model = bert
    fl.save(model, tmp_path / "weights.safetensors")
    assert fl.load(tmp_path / "weights.safetensors").keys() == theirs.state_dict().keys()
    net = fl.record(lambda m, ids: fl.tag(m(ids).logits, "logits"), model, {"ids": fl.tensor(IDS)})
    net.plan("logits").save(tmp_path / "model.plan", net.parameters())
    code = f"""
import sys
sys.modules["torch"] = None
import functorch_lite as fl, numpy as np
plan = fl.load_plan("{tmp_path}/model.plan")
np.save("{tmp_path}/out.npy", plan(plan.parameters(), ids=fl.tensor({IDS.tolist()})))
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    close(np.load(tmp_path / "out.npy"), theirs(IDS).logits)
