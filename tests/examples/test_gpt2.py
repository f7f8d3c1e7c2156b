"""Against transformers: a tiny random model in a folder, and distilgpt2 from the hub."""

import copy
import json

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from numpy.linalg import norm

import functorch_lite as fl
from examples import gpt2

TEXT = "It was late when the ferry came in, and the harbour lights had already gone out."


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt2")
    torch.manual_seed(0)
    sizes = {"n_positions": 64, "n_embd": 16, "n_layer": 2, "n_head": 2, "initializer_range": 0.4}
    config = transformers.GPT2Config(vocab_size=40, bos_token_id=0, eos_token_id=0, **sizes)
    model = transformers.GPT2LMHeadModel(config)
    for vector in (p for p in model.parameters() if p.ndim == 1):
        vector.data += 0.1 * torch.randn_like(vector)
    model.save_pretrained(folder)
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.train_from_iterator(
        [TEXT], tokenizers.trainers.WordLevelTrainer(special_tokens=["?"])
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture(
    scope="module",
    params=["tiny", pytest.param("distilbert/distilgpt2", marks=pytest.mark.exhaustive)],
)
def models(request):
    source = request.getfixturevalue("tiny") if request.param == "tiny" else request.param
    tokens = tokenizers.Tokenizer.from_file(str(gpt2.fetch(source, "tokenizer.json"))).encode(TEXT)
    theirs = transformers.GPT2LMHeadModel.from_pretrained(source)
    return gpt2.from_pretrained(source), theirs, np.array([tokens.ids])


def test_logits(models):
    ours, theirs, tokens = models
    want = theirs(torch.tensor(tokens)).logits.numpy(force=True)
    gap = abs(fl.jit(gpt2.GPT2.forward)(ours, tokens).numpy() - want).max()
    print(f"largest difference in a logit: {gap:.1e}")
    assert gap < 1e-3


def test_greedy_tokens(models):
    ours, theirs, tokens = models
    prompt = torch.tensor(tokens[:, :9])
    want = theirs.generate(prompt, max_new_tokens=30, do_sample=False, eos_token_id=None)
    assert gpt2.generate(ours, prompt[0].tolist(), 30) == want[0, 9:].tolist()


def test_gradients(models):
    ours, theirs, tokens = models
    grads = {k: g.numpy() for k, g in fl.jit(fl.grad(gpt2.loss))(ours, tokens).named_parameters()}

    def gradients(dtype):
        model, labels = copy.deepcopy(theirs).to(dtype), torch.tensor(tokens)
        torch.nn.functional.cross_entropy(model(labels).logits[0, :-1], labels[0, 1:]).backward()
        return {name: p.grad.numpy() for name, p in model.named_parameters()}

    def gaps(got, want):
        """The relative error of the whole gradient, and of its worst tensor."""
        assert list(got) == list(want)
        errors, sizes = np.array([[norm(got[k] - g), norm(g)] for k, g in want.items()]).T
        return norm(errors) / norm(sizes), max(errors / sizes)

    # In float32, PyTorch's own rounding can reach 1e-3 in one tensor, depending on the processor.
    single, double = gradients(torch.float32), gradients(torch.float64)
    found = {
        "ours against float32": gaps(grads, single),
        "ours against float64": gaps(grads, double),
        "PyTorch's float32 against float64": gaps(single, double),
    }
    for name, (whole, worst) in found.items():
        print(f"{name}: {whole:.1e} for the whole gradient, {worst:.1e} for the worst tensor")
    assert found["ours against float32"][0] < 1e-3
    assert found["ours against float64"][1] < 1e-3


def test_lora(models):
    base, _, tokens = models
    with fl.rng(0):
        adapted = gpt2.with_lora(base)
    tuned, losses = gpt2.fine_tune(adapted, fl.tensor(tokens), 20)
    assert losses[-1] < 0.8 * losses[0]
    frozen = {
        name.replace(".base", ""): p for name, p in tuned.named_parameters() if not p.requires_grad
    }
    for name, original in base.named_parameters():
        np.testing.assert_array_equal(frozen[name], original)

    def operations(model):
        step = gpt2.train_step.lower(model, gpt2.OPTIMIZER.init(model), fl.tensor(tokens))
        return step.compile().cost_analysis()["flops"]

    ratio = operations(adapted) / operations(base)
    print(f"loss {losses[0]:.2f} to {losses[-1]:.2f}, with {ratio:.2f} of a full step's operations")
    assert ratio < 1


def test_transformers_reads_a_saved_model(tiny, tmp_path):
    ours = gpt2.from_pretrained(tiny)
    fl.save(ours, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text((tiny / "config.json").read_text())
    theirs = transformers.GPT2LMHeadModel.from_pretrained(tmp_path)
    for name, tensor in theirs.state_dict().items():
        np.testing.assert_array_equal(tensor, ours.state_dict()[name])


def test_the_command(tiny, capsys):
    gpt2.main(["--model", str(tiny), "--prompt", "It was", "--text", TEXT, "--steps", "2"])
    before, losses, after = capsys.readouterr().out.splitlines()
    assert "It was" in before and "It was" in after and len(losses.split()) == 3


def test_refusals(tiny, tmp_path):
    with pytest.raises(ValueError, match="at most 64 tokens"):
        gpt2.generate(gpt2.from_pretrained(tiny), [1], 64)
    (tmp_path / "config.json").write_text(json.dumps({"activation_function": "relu"}))
    with pytest.raises(ValueError, match="activation_function='relu'"):
        gpt2.from_pretrained(tmp_path)
