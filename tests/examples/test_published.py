"""Ten checkpoints from the hub, through `fl.from_torch` and `fl.jit`, against PyTorch.

Each runs with its published head and that head's loss. One with no head gets a random cotangent.
"""

import jax
import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from sklearn.datasets import load_sample_images

import functorch_lite as fl
import functorch_lite.nn.functional as F

pytestmark = [pytest.mark.exhaustive, pytest.mark.default_flags]

TOLERANCE = 1e-3
SENTENCES = [
    "It was late when the ferry came in, and the harbour lights had already gone out.",
    "Nobody was waiting on the quay.",
]
CLASSES = torch.tensor([832, 985])  # ImageNet's "stupa" and "daisy"


def tokens(name, sentences=SENTENCES):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return dict(tokenizer(sentences, padding=True, return_tensors="pt"))


def as_labels(batch):
    return batch["input_ids"].masked_fill(batch["attention_mask"] == 0, -100)


def masked_words(name):
    batch = tokens(name)
    is_word = batch["attention_mask"].bool()
    is_hidden = is_word & (torch.arange(is_word.shape[1]) % 3 == 2)
    mask = transformers.AutoTokenizer.from_pretrained(name).mask_token_id
    labels = batch["input_ids"].masked_fill(~is_hidden, -100)
    return batch | {"input_ids": batch["input_ids"].masked_fill(is_hidden, mask), "labels": labels}


def next_words(name):
    batch = tokens(name)
    return batch | {"labels": as_labels(batch)}


def translations(name):
    batch = tokens(name, [f"translate English to German: {x}" for x in SENTENCES])
    german = ["Es war spät, als die Fähre ankam.", "Niemand wartete am Kai."]
    return batch | {"labels": as_labels(tokens(name, german))}


def photographs(name):
    images = [np.array(Image.open(x).resize((224, 224))) for x in load_sample_images().filenames]
    return {"pixel_values": torch.tensor(np.stack(images)).permute(0, 3, 1, 2) / 127.5 - 1}


def labelled_photographs(name):
    return photographs(name) | {"labels": CLASSES}


def sounds(name, count):
    """Two seconds each of a rising tone with overtones, in noise."""
    time, rng = np.arange(32000) / 16000, np.random.default_rng(0)
    phases = [2 * np.pi * pitch * (time + time**2 / 4) for pitch in (110, 190)[:count]]
    tones = [sum(np.sin(k * x) / k for k in range(1, 9)) * np.sin(7 * time) ** 2 for x in phases]
    waves = [np.float32(0.1 * x + 0.01 * rng.standard_normal(len(x))) for x in tones]
    extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
    return dict(extractor(waves, sampling_rate=16000, return_tensors="pt"))


def transcribed_words(name):
    return sounds(name, 1) | {"labels": as_labels(tokens(name, SENTENCES[1:]))}


CHECKPOINTS = {
    "google-bert/bert-base-uncased": ("AutoModelForMaskedLM", masked_words),
    "FacebookAI/roberta-base": ("AutoModelForMaskedLM", masked_words),
    "sentence-transformers/all-MiniLM-L6-v2": ("AutoModel", tokens),
    "openai-community/gpt2": ("AutoModelForCausalLM", next_words),
    "google-t5/t5-small": ("AutoModelForSeq2SeqLM", translations),
    "google/vit-base-patch16-224": ("AutoModelForImageClassification", labelled_photographs),
    "facebook/dinov2-small": ("AutoModel", photographs),
    "openai/whisper-tiny": ("AutoModelForSpeechSeq2Seq", transcribed_words),
}


@pytest.fixture(autouse=True)
def without_old_programs():
    yield
    jax.clear_caches()


def distance(ours, theirs):
    """The relative norm of the difference, over all the tensors together."""
    pairs = [(x.numpy(), y.numpy(force=True)) for x, y in zip(ours, theirs, strict=True)]
    assert all(x.shape == y.shape for x, y in pairs)
    squares = [[np.square(z).sum(dtype=np.float64) for z in (x - y, y)] for x, y in pairs]
    return np.sqrt(np.divide(*np.sum(squares, 0)))


def compare(name, theirs, loss, batch):
    """`loss(model, batch)` takes either library's model, and gives a number and named outputs."""
    model = fl.from_torch(theirs)
    assert list(model.state_dict()) == list(theirs.state_dict())
    grads, outputs = fl.jit(fl.grad(loss, has_aux=True))(model, jax.tree.map(fl.tensor, batch))
    value, expected = loss(theirs, batch)
    weights = {key: x for key, x in theirs.named_parameters() if x.requires_grad}
    wanted = torch.autograd.grad(value, list(weights.values()), materialize_grads=True)
    assert outputs.keys() == expected.keys()
    output_error = np.max([distance([outputs[key]], [x]) for key, x in expected.items()])
    gradient_error = distance(map(grads.get_parameter, weights), wanted)
    print(f"| `{name}` | {output_error:.1e} | {gradient_error:.1e} |")
    assert output_error < TOLERANCE and gradient_error < TOLERANCE


def functions_for(x):
    return torch.nn.functional if isinstance(x, torch.Tensor) else F


def own_loss(model, batch):
    output = model(**batch)
    tensors = {key: x for key, x in output.items() if isinstance(x, torch.Tensor | fl.Tensor)}
    if "loss" in tensors:
        return tensors["loss"], tensors
    rng, total = np.random.default_rng(0), 0
    for x in tensors.values():
        library = torch if isinstance(x, torch.Tensor) else fl
        total += (x * library.tensor(rng.standard_normal(x.shape, np.float32))).sum()
    return total, tensors


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_of_transformers(name):
    auto, make_batch = CHECKPOINTS[name]
    torch.manual_seed(0)  # for the weights that a checkpoint lacks
    compare(name, getattr(transformers, auto).from_pretrained(name), own_loss, make_batch(name))


def test_a_checkpoint_of_wav2vec2():
    """Its own loss branches on the labels' values, which `from_torch` refuses."""

    def loss(model, batch):
        logits = model(batch["input_values"]).logits
        scores, frames = logits.log_softmax(-1).transpose(0, 1), [logits.shape[1]] * len(logits)
        value = functions_for(logits).ctc_loss(scores, batch["input_ids"], frames, lengths)
        return value, {"loss": value, "logits": logits}

    name = "facebook/wav2vec2-base-960h"
    letters = tokens(name, ["ALL ASHORE", "NOBODY"])
    lengths = letters["attention_mask"].sum(1).tolist()
    theirs = transformers.AutoModelForCTC.from_pretrained(name)
    compare(name, theirs, loss, letters | sounds(name, 2))


def test_a_checkpoint_of_timm(timm):
    def loss(model, batch):
        logits = model(batch["pixel_values"])
        return functions_for(logits).cross_entropy(logits, batch["labels"]), {"logits": logits}

    name = "timm/resnet50.a1_in1k"
    theirs = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    compare(name, theirs, loss, labelled_photographs(name))


IN_THE_README = """
from transformers import AutoModelForMaskedLM, AutoTokenizer

name = "google-bert/bert-base-uncased"
model = fl.from_torch(AutoModelForMaskedLM.from_pretrained(name))
ids = fl.tensor(AutoTokenizer.from_pretrained(name)(["The ferry came in late."]).input_ids)
grads = fl.jit(fl.grad(lambda model, ids: model(ids, labels=ids).loss))(model, ids)
"""


def test_the_readmes_example():
    exec(IN_THE_README, found := {"fl": fl})
    theirs, ids = fl.to_torch(found["model"]), torch.tensor(found["ids"].tolist())
    expected = torch.autograd.grad(theirs(ids, labels=ids).loss, list(theirs.parameters()))
    assert distance(found["grads"].parameters(), expected) < TOLERANCE
