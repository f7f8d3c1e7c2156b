"""`like` is the state that a run starts with, whose lists and numbers change as it goes on."""

from collections import OrderedDict, defaultdict
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import safetensors
import safetensors.numpy

import functorch_lite as fl


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.safetensors"


def resumed(path, saved, like):
    fl.save(saved, path)
    return fl.load(path, like=like)


class Progress(NamedTuple):
    history: Any
    best: Any


def test_a_history_and_a_best_score(path):
    saved, like = {"history": [0.5, 0.25], "best": 0.93}, {"history": [], "best": 0}
    assert repr(resumed(path, saved, like)) == repr(saved)
    assert like == {"history": [], "best": 0}
    assert resumed(path, Progress(**saved), Progress(**like)) == Progress(**saved)
    assert repr(resumed(path, saved, {})) == repr(saved)


@pytest.mark.parametrize(
    ("start", "later"),
    [
        ([], [i / 7 for i in range(12)]),
        ([], [(1, 0.5), (2, None), [], {}]),
        ([], [{"val.loss": 0.5, "note": "best"}, {"val.loss": 0.75}]),
        ([], [np.float64(0.1), np.int8(3), np.arange(2.0)]),
        ([], [fl.tensor(0.5), jnp.ones(2), fl.Var([1.0]), fl.Var([2.0], requires_grad=False)]),
        ([], [jax.random.key(3)]),
        ([0.0], [0.5, 0.25]),
        ([0.0, 0.0, 0.0], []),
        ({}, {20: 0.5, 10: 0.25}),
        ({}, {"1": 0.5, "0": [1, 2]}),
        ({"train": [], "test": []}, {"train": [1.5], "test": []}),
        (OrderedDict(), OrderedDict(b=1, a=2)),
        (defaultdict(list), defaultdict(list, loss=[0.5])),
        (None, 0.93),
        (None, {"epoch": 3, "scores": (0.5, 0.25)}),
        (None, None),
        (0, -np.inf),
        (False, 3),
        (0.0, 1j),
    ],
)
def test_an_open_place_takes_what_was_saved(path, start, later):
    assert repr(resumed(path, {"x": later}, {"x": start})["x"]) == repr(later)


def test_a_python_number_stays_one(path):
    got = resumed(path, [fl.tensor(0.5), np.float32(0.25), 3], [0, 0, 0.0])
    assert repr(got) == "[0.5, 0.25, 3.0]"


def test_a_file_without_an_outline_is_read_by_its_names(path):
    saved = {"history": [{"loss": i / 2} for i in range(11)], "best": 0.93, "at": {5: 1, 10: 2}}
    fl.save(saved, path)
    with safetensors.safe_open(path, "np") as file:
        metadata = file.metadata()
    del metadata["functorch_lite.outline"]
    safetensors.numpy.save_file(safetensors.numpy.load_file(path), path, metadata)
    assert fl.load(path, like={"history": [], "best": 0, "at": {}}) == saved


@pytest.mark.parametrize(
    ("start", "later", "message"),
    [
        ([np.ones(1)], [np.ones(1), np.ones(1)], "Unexpected keys: 'x.1'"),
        ({"a": 0}, {"a": 1, "b": 2}, "Unexpected keys: 'x.b'"),
        ([], {"a": 1}, "Unexpected keys: 'x.a'"),
        (0, None, "Missing keys: 'x'"),
        (0, np.ones(2), "Wrong shapes"),
        (0, "text", "does not fit"),
        ([], [Progress(1, 2)], "'x.0' was saved from a Progress"),
    ],
)
def test_another_structure_is_still_refused(path, start, later, message):
    with pytest.raises(fl.CheckpointError, match=message):
        resumed(path, {"x": later}, {"x": start})


def test_a_module_needs_one_in_its_place(path):
    model = fl.nn.LayerNorm(2)
    with pytest.raises(fl.CheckpointError, match="give like a LayerNorm in that place"):
        resumed(path, {"best": model}, {"best": None})
    assert fl.load(path, like={"best": model})["best"].weight.tolist() == [1, 1]
    assert resumed(path, {"state": optax.EmptyState()}, {"state": None}) == {"state": None}
