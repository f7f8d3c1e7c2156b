"""Checkpoints as the hub ships them: shards, float8, reading a part, and the memory it takes."""

import json
import os
import tracemalloc

import jax
import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
import transformers

import functorch_lite as fl
from functorch_lite._io import entries

INDEX = "model.safetensors.index.json"
FIRST, SECOND = (f"model-0000{n}-of-00002.safetensors" for n in (1, 2))
VALUES = {"body.0.w": [1, 2], "body.1.w": [3], "body2": [4], "head.w": [5, 6]}
SHARD_OF = {key: FIRST if key.startswith("body.") else SECOND for key in VALUES}


def write_index(folder, shard_of):
    (folder / INDEX).write_text(json.dumps({"metadata": {}, "weight_map": shard_of}))


def lists(tree):
    return jax.tree.map(lambda x: x.tolist(), tree, is_leaf=fl.is_tensor)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "model").mkdir()
    for shard in FIRST, SECOND:
        arrays = {key: np.float32(x) for key, x in VALUES.items() if SHARD_OF[key] == shard}
        safetensors.numpy.save_file(arrays, folder / shard)
    write_index(folder, SHARD_OF)
    return folder


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.safetensors"


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(entries, "_PIECE", 7)


@pytest.mark.parametrize(("size", "variant"), [("1GB", None), ("2KB", None), ("2KB", "fp32")])
def test_what_transformers_saves(tmp_path, size, variant):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "vocab_size": 9}
    config = transformers.BertConfig(num_hidden_layers=1, num_attention_heads=1, **sizes)
    model = transformers.BertModel(config)
    model.save_pretrained(tmp_path, max_shard_size=size, variant=variant)
    indexes = list(tmp_path.glob("*.index*.json"))
    assert len(indexes) == (size == "2KB")
    for source in tmp_path, *indexes:
        assert lists(fl.load(source)) == {k: v.tolist() for k, v in model.state_dict().items()}


def test_shards_fill_a_tree(folder):
    loaded = fl.load(folder, like={"body": [], "body2": fl.zeros(1).half(), "head": None})
    assert lists(loaded) == {
        "body": [{"w": [1, 2]}, {"w": [3]}],
        "body2": [4],
        "head": {"w": [5, 6]},
    }
    assert loaded["body2"].dtype == fl.float16


def test_shards_may_be_our_own_files(tmp_path):
    fl.save({"name": "run", "w": fl.ones(1)}, tmp_path / FIRST)
    fl.save({"step": 2**40}, tmp_path / SECOND)
    write_index(tmp_path, {"name": FIRST, "w": FIRST, "step": SECOND})
    loaded = fl.load(tmp_path, like={})
    assert (loaded["name"], loaded["w"].item(), loaded["step"]) == ("run", 1, 2**40)


def test_the_hubs_cache_of_links(folder, tmp_path):
    (snapshot := tmp_path / "snapshots/main").mkdir(parents=True)
    (tmp_path / "blobs").mkdir()
    for number, file in enumerate(sorted(folder.iterdir())):
        file.rename(tmp_path / f"blobs/{number}")
        (snapshot / file.name).symlink_to(f"../../blobs/{number}")
    assert lists(fl.load(snapshot)) == lists(fl.load(snapshot / INDEX)) == VALUES
    (snapshot / SECOND).resolve().unlink()
    with pytest.raises(fl.CheckpointError, match=f"missing: .*{SECOND}"):
        fl.load(snapshot)


def test_missing_shards_are_named_if_they_are_needed(folder):
    (folder / SECOND).unlink()
    assert lists(fl.load(folder, keys="body.1")) == {"body.1.w": [3]}
    (folder / FIRST).unlink()
    with pytest.raises(fl.CheckpointError, match=f"missing: .*{FIRST}, .*{SECOND}"):
        fl.load(folder)


@pytest.mark.parametrize("name", ["../{}", "sub/../../{}", "..\\{}", "C:{}", "{1}/{0}"])
def test_an_index_cannot_point_outside_its_folder(folder, name):
    (folder / "sub").mkdir()
    (folder / SECOND).rename(folder.parent / SECOND)
    write_index(folder, SHARD_OF | {"head.w": name.format(SECOND, folder.parent)})
    for keys in None, "body":
        with pytest.raises(fl.CheckpointError, match="points outside its folder"):
            fl.load(folder, keys=keys)


def test_shards_may_lie_in_a_subfolder(folder):
    (folder / "sub").mkdir()
    (folder / SECOND).rename(folder / "sub" / SECOND)
    write_index(folder, {k: f"sub/{v}" if v == SECOND else v for k, v in SHARD_OF.items()})
    assert lists(fl.load(folder)) == VALUES


def test_an_index_that_disagrees_with_its_shards(folder):
    write_index(folder, SHARD_OF | {"head.w": FIRST})
    with pytest.raises(fl.CheckpointError, match=f"{FIRST} lacks .*'head.w'"):
        fl.load(folder)
    write_index(folder, {key: shard for key, shard in SHARD_OF.items() if key != "body2"})
    with pytest.warns(UserWarning, match="left out: 'body2'"):
        assert "body2" not in fl.load(folder)
    (folder / FIRST).write_bytes((folder / FIRST).read_bytes()[:-1])
    with pytest.raises(fl.CheckpointError, match=f"{FIRST} is truncated"):
        fl.load(folder)


@pytest.mark.parametrize("text", ["", '{"weight_map": {', "[]", "{}", '{"weight_map": {"w": 1}}'])
def test_a_bad_index(folder, text):
    (folder / INDEX).write_text(text)
    with pytest.raises(fl.CheckpointError, match=r"index.json is (damaged|not an index)"):
        fl.load(folder)


def test_a_file_of_ours_may_be_named_json(tmp_path):
    fl.save({"step": 1}, tmp_path / "run.json")
    assert fl.load(tmp_path / "run.json") == {"step": 1}


def test_which_checkpoint_a_folder_means(folder):
    fl.save({"which": "adapter"}, folder / "adapter_model.safetensors")
    assert lists(fl.load(folder)) == VALUES
    fl.save({"which": "whole"}, folder / "model.safetensors")
    assert fl.load(folder) == {"which": "whole"}
    (folder / "model.safetensors").rename(folder / "other.safetensors")
    (folder / INDEX).unlink()
    with pytest.raises(fl.CheckpointError, match=r"several .*adapter_model.*other"):
        fl.load(folder)
    (folder / "other.safetensors").unlink()
    assert fl.load(folder) == {"which": "adapter"}
    (folder / "adapter_model.safetensors").unlink()
    (folder / SECOND).unlink()
    with pytest.raises(fl.CheckpointError, match="not their index"):
        fl.load(folder)
    (folder / FIRST).rename(folder / "pytorch_model.bin")
    with pytest.raises(fl.CheckpointError, match=r"pytorch_model.bin.\nHint: pickles"):
        fl.load(folder)


@pytest.mark.parametrize(
    ("keys", "want"),
    [
        ("body", ["body.0.w", "body.1.w"]),
        (["body2", "head.w", "head"], ["body2", "head.w"]),
        (lambda key: "1" in key, ["body.1.w"]),
        ([], []),
    ],
)
def test_only_selected_keys_are_read(folder, path, monkeypatch, keys, want):
    fl.save({"step": 1, **fl.load(folder)}, path)
    read, pieces = [], entries.Unread.pieces
    monkeypatch.setattr(entries.Unread, "pieces", lambda x: read.append(x.name) or pieces(x))
    for source in folder, path:
        assert lists(fl.load(source, keys=keys)) == {key: VALUES[key] for key in want}
    assert sorted(read) == sorted(want * 2)


def test_bad_keys(folder):
    for source in folder, folder / FIRST:
        with pytest.raises(fl.CheckpointError, match=r"under 'bod'.\nHint: .*'body.0.w'"):
            fl.load(source, keys=iter(["body", "bod"]))
    for keys in 3, ["body", 3]:
        with pytest.raises(fl.ArgumentError, match="but found 3"):
            fl.load(folder, keys=keys)


def test_like_fits_what_is_selected(path):
    model = fl.nn.LayerNorm(2).with_state_dict({"bias": fl.ones(2)}, strict=False)
    fl.save({"model": model, "log": {"loss": [3, 2], "best": None}, "step": 7}, path)
    like = {"model": fl.nn.LayerNorm(2)}
    assert fl.load(path, like, keys="model")["model"].bias.tolist() == [1, 1]
    assert fl.load(path, {}, keys="log") == {"log": {"loss": [3, 2], "best": None}}
    assert fl.load(path, {}, keys="log.loss.1") == {"log": {"loss": [None, 2]}}
    with pytest.raises(fl.CheckpointError, match=r"Missing keys: 'model.weight'"):
        fl.load(path, like, keys="model.bias")


@pytest.mark.parametrize("name", ["e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"])
def test_every_float8_value_is_read_exactly(path, small_pieces, name):
    theirs = torch.arange(256).to(torch.uint8).view(getattr(torch, f"float8_{name}")).view(16, 16)
    safetensors.torch.save_file({"w": theirs}, path)
    for like, dtype in (None, fl.bfloat16), ({"w": fl.zeros(16, 16)}, fl.float32):
        ours = np.asarray(fl.load(path, like)["w"])
        assert ours.dtype == dtype
        np.testing.assert_array_equal(ours.astype(np.float32), theirs.float().numpy())


def test_the_last_piece_is_checked_too(path, small_pieces):
    values = np.arange(20, dtype=np.float32)
    values[-1] = 1e5
    fl.save({"w": values, "n": values.astype(int)}, path)
    with pytest.warns(UserWarning, match="'w' holds 100000.0") as caught:
        loaded = fl.load(path, {"w": fl.zeros(20).half()}, keys="w")
    assert (len(caught), loaded["w"].tolist()) == (1, [*range(19), np.inf])
    with pytest.raises(fl.DomainError, match="100000 does not fit in int16"):
        fl.load(path, {"n": fl.zeros(20, dtype=fl.int16)}, keys="n")


def test_tied_weights_that_are_stored_twice_must_agree(path, small_pieces):
    layer = fl.nn.LayerNorm((4, 5), bias=False)
    tied, values = fl.nn.Sequential(layer, layer), np.ones((4, 5), np.float32)
    fl.save({"0.weight": values, "1.weight": values}, path)
    assert fl.load(path, tied)[1].weight.tolist() == values.tolist()
    (other := values.copy())[-1, -1] = 2
    fl.save({"0.weight": values, "1.weight": other}, path)
    with pytest.raises(fl.CheckpointError, match="different values"):
        fl.load(path, tied)


def test_a_file_that_changes_during_the_load(path):
    def load_while(change):
        fl.save({"w": fl.ones(10_000)}, path)
        return fl.load(path, keys=lambda key: change() or True)

    assert load_while(lambda: fl.save({"w": fl.zeros(10_000)}, path))["w"].min().item() == 1
    with pytest.raises(fl.CheckpointError, match="truncated while"):
        load_while(lambda: os.truncate(path, 1000))


def test_loaded_weights_can_be_donated_and_loaded_under_jit(path):
    fl.save({"w": fl.ones(100)}, path)
    step = jax.jit(lambda w: w + 1, donate_argnums=0)
    assert step(step(fl.load(path)["w"])).tolist() == [3] * 100
    assert jax.jit(lambda w: fl.load(path, {"w": w})["w"] + w)(fl.ones(100)).tolist() == [2] * 100


@pytest.mark.parametrize("dtype", [None, "open", "float32", "bfloat16"])
def test_a_large_weight_is_never_held_twice(path, dtype):
    safetensors.numpy.save_file({"w": np.ones(size := 2**23, np.float32)}, path)
    like = {None: None, "open": {}}.get(dtype, dtype)
    like = {"w": jax.ShapeDtypeStruct((size,), dtype)} if isinstance(like, str) else like
    tracemalloc.start()
    try:
        [array] = jax.tree.leaves(fl.load(path, like))
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.3 * array.nbytes
    if jax.default_backend() == "cpu":  # XLA's memory is not traced, so it made no copy
        assert held >= array.nbytes
