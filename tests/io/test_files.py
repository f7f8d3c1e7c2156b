import io
import os
import pickle
import resource
import signal
import subprocess
import sys
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import safetensors
import safetensors.numpy
import safetensors.torch
import torch

import functorch_lite as fl
from tests.oracle import STANDARD_DTYPES


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.safetensors"


@jax.tree_util.register_dataclass
@dataclass
class Pair:
    left: object
    right: object


def bits(leaf):
    is_key = isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)
    array = np.asarray(jax.random.key_data(leaf) if is_key else leaf)
    return type(leaf), array.dtype, array.shape, array.tobytes()


def training_state(seed):
    values = np.random.default_rng(seed).standard_normal((2, 3), np.float32)
    params = {"w": fl.Var(values), "frozen": fl.Var(values.astype(fl.bfloat16), False)}
    moments = jax.tree.map(lambda x: x + seed, optax.adamw(0.1).init(params))
    return {
        "params": params,
        "optimizer": moments,
        "keys": [jax.random.key(seed), jax.random.split(jax.random.key(seed, impl="rbg"))],
        "raw_key": jax.random.PRNGKey(seed),
        "pair": Pair(values.T.astype("float64"), {3: values[::-1, ::2], 4: None}),
        "scalars": (2**40 + seed, seed / 3, seed == 1, seed * 1j, np.float16(seed), "é" * seed),
        "empty": fl.zeros(0, 2),
    }


def test_a_tree_round_trips_bit_for_bit(path):
    state = training_state(1)
    fl.save(state, path)
    loaded = fl.load(path, like=training_state(2))
    assert jax.tree.structure(loaded) == jax.tree.structure(state)
    assert list(map(bits, jax.tree.leaves(loaded))) == list(map(bits, jax.tree.leaves(state)))


def test_like_may_be_abstract(path):
    state = {"w": fl.Var([1.0, 2.0]), "key": jax.random.key(3)}
    fl.save(state, path)
    loaded = fl.load(path, like=jax.eval_shape(lambda: state))
    assert list(map(bits, jax.tree.leaves(loaded))) == list(map(bits, jax.tree.leaves(state)))


def test_without_like_the_result_is_flat(path):
    fl.save({"layers": [{"w": fl.Var([1.0])}], "step": 7, "key": jax.random.key(3)}, path)
    flat = fl.load(str(path))
    assert sorted(flat) == ["key", "layers.0.w", "step"]
    assert type(flat["layers.0.w"]) is fl.Tensor
    assert flat["step"] == 7
    assert flat["key"] == jax.random.key(3)
    fl.save(fl.ones(2), path)
    assert fl.load(path, like=fl.zeros(2)).tolist() == fl.load(path)["tensor"].tolist() == [1, 1]


def test_pytorch_reads_our_files_and_we_read_its(path, x64):
    dtypes = [name for name in STANDARD_DTYPES if name != "complex128"]
    theirs = {name: torch.arange(6).reshape(2, 3).to(getattr(torch, name)) for name in dtypes}
    safetensors.torch.save_file(theirs, path)
    ours = fl.load(path)
    assert all(ours[name].dtype.name == name for name in dtypes)
    fl.save(ours, path)
    torch.testing.assert_close(safetensors.torch.load_file(path), theirs, rtol=0, atol=0)


def test_values_take_the_dtype_of_like_if_they_fit(path):
    fl.save({"w": np.ones(2, fl.bfloat16), "n": np.int64(5)}, path)
    loaded = fl.load(path, like={"w": fl.zeros(2), "n": fl.tensor(0)})
    assert (loaded["w"].dtype, loaded["n"].item()) == (fl.float32, 5)
    with pytest.raises(fl.CheckpointError, match=r"'w'.*bfloat16.*int32"):
        fl.load(path, like={"w": fl.tensor([0, 0]), "n": 0})
    fl.save({"n": 2**40}, path)
    with pytest.raises(fl.DomainError, match=r"'n'.*does not fit"):
        fl.load(path, like={"n": fl.tensor(0)})


def test_every_misfit_is_named_at_once(path):
    fl.save({"extra": fl.ones(1), "w": fl.ones(2, 3)}, path)
    with pytest.raises(fl.CheckpointError) as caught:
        fl.load(path, like={"absent": fl.ones(1), "w": fl.ones(3, 2)})
    for part in [
        "Missing keys: 'absent'",
        "Unexpected keys: 'extra'",
        "'w' is [2, 3] but should be [3, 2]",
    ]:
        assert part in str(caught.value)


@pytest.mark.parametrize("keep", [0, 5, 20, -1])
def test_a_truncated_file(path, keep):
    fl.save({"w": fl.ones(100)}, path)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(fl.CheckpointError, match="truncated"):
        fl.load(path)


class MakesFolder:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


@pytest.mark.parametrize("dump", [lambda *args: torch.save(*args), pickle.dump])
def test_a_pickle_is_named_and_never_run(path, dump):
    with path.open("wb") as file:
        dump(MakesFolder(path.parent / "ran"), file)
    with pytest.raises(fl.CheckpointError, match="is a pickle"):
        fl.load(path)
    assert not (path.parent / "ran").exists()


def test_other_unreadable_files(path):
    with pytest.raises(FileNotFoundError):
        fl.load(path)
    path.write_text("<html>Not found</html>")
    with pytest.raises(fl.CheckpointError, match=r"not a safetensors file.*html"):
        fl.load(path)
    safetensors.numpy.save_file({}, path, {"functorch_lite.format_version": "2"})
    with pytest.raises(fl.CheckpointError, match="format version 2"):
        fl.load(path)
    packed = torch.zeros(2, dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    safetensors.torch.save_file({"w": packed, "b": torch.ones(1)}, path)
    with pytest.raises(fl.CheckpointError, match="'w' has the unsupported dtype F4"):
        fl.load(path)
    assert fl.load(path, keys="b")["b"].tolist() == [1]


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({"f": print}, "cannot store 'f'"),
        ({"n": 2**70}, "cannot store 'n'"),
        ({"a.b": 1, "a": {"b": 2}}, "'a.b' is taken"),
        ({"x": np.ones(1, np.longdouble)}, "could not be read back"),
    ],
)
def test_a_failed_save_leaves_the_old_file(path, tree, message):
    fl.save({"w": 1}, path)
    with pytest.raises(fl.Error, match=message):
        fl.save(tree, path)
    assert fl.load(path, like={"w": 0}) == {"w": 1}
    assert list(path.parent.iterdir()) == [path]


def test_a_save_killed_while_writing_leaves_the_old_file(path):
    fl.save({"w": 1}, path)
    script = """
import resource, signal, sys, numpy, functorch_lite as fl
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
fl.save({"w": numpy.ones(100_000)}, sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGXFSZ
    assert fl.load(path, like={"w": 0}) == {"w": 1}


def test_saving_keeps_links_and_permissions(path):
    (ordinary := path.parent / "ordinary").touch()
    fl.save({"w": 1}, path)
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o640)
    (link := path.parent / "latest").symlink_to(path)
    fl.save({"w": 2}, link)
    assert link.is_symlink()
    assert (path.stat().st_mode & 0o777, fl.load(path)["w"]) == (0o640, 2)


def test_saving_under_a_transform_is_refused(path):
    with pytest.raises(fl.TransformError, match="'w' is traced"):
        jax.jit(lambda w: fl.save({"w": w}, path))(fl.ones(2))


def test_python_numbers_stay_as_they_were_in_a_flat_dict(path):
    numbers = {"done": True, "phase": 1 / 3 + 2j, "rate": 0.1, "tokens": 2**40}
    fl.save(numbers, path)
    assert repr(sorted(fl.load(path).items())) == repr(list(numbers.items()))


@pytest.mark.parametrize("make", [np.asarray, fl.tensor, lambda x: fl.Var(x, False)])
def test_integers_never_wrap(path, make):
    fl.save({"x": np.int32([1, 300])}, path)
    assert fl.load(path, like={"x": make(np.int16([0, 0]))})["x"].tolist() == [1, 300]
    with pytest.raises(fl.DomainError, match="'x': the value 300 does not fit in uint8"):
        fl.load(path, like={"x": make(np.uint8([0, 0]))})


def test_what_could_not_be_read_back_is_not_written(path):
    with pytest.raises(fl.ArgumentError, match=r"'x'.*float8"):
        fl.save({"x": jnp.ones(2, jnp.float8_e4m3fn)}, path)
    with pytest.raises(IsADirectoryError, match="it is a folder"):
        fl.save({"x": 1}, path.parent)
    assert not list(path.parent.iterdir())


def test_weights_from_before_batch_norm_had_a_counter(path):
    old = {k: v + 1 for k, v in torch.nn.BatchNorm1d(2).state_dict().items() if "num" not in k}
    torch.nn.BatchNorm1d(2).load_state_dict(old)
    safetensors.torch.save_file(old, path)
    shapes = fl.nn.BatchNorm1d(2).to("meta")
    for layer in fl.load(path, like=shapes), shapes.with_state_dict(old):
        assert (layer.num_batches_tracked.item(), layer.running_var.tolist()) == (0, [2, 2])


def test_shapes_cannot_stand_for_a_tensor_that_is_not_stored(path):
    class Scaled(fl.nn.Module):
        def __init__(self):
            self.weight = fl.Var(fl.ones(2))
            self.register_buffer("scale", fl.ones(3), persistent=False)

    fl.save(Scaled(), path)
    with pytest.raises(fl.CheckpointError, match=r"real model.*shape \[3\]"):
        fl.load(path, like=jax.eval_shape(Scaled))
    assert fl.load(path, like=Scaled()).scale.tolist() == [1, 1, 1]


def test_a_save_that_runs_out_of_room_leaves_the_old_file(path):
    fl.save({"w": 1}, path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
    try:
        with pytest.raises(fl.CheckpointError, match="left as it was"):
            fl.save({"w": np.zeros(2**20)}, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (fl.load(path), list(path.parent.iterdir())) == ({"w": 1}, [path])


@pytest.mark.parametrize("through_a_link", [False, True])
def test_a_pipe_is_neither_replaced_nor_waited_for(path, through_a_link):
    os.mkfifo(pipe := path.parent / "pipe")
    path.symlink_to(pipe)
    target = path if through_a_link else pipe
    with pytest.raises(fl.CheckpointError, match=r"cannot write .* a pipe"):
        fl.save({"w": 1}, target)
    assert pipe.is_fifo() and path.is_symlink()
    with pytest.raises(fl.CheckpointError, match=r"cannot read .* a pipe"):
        fl.load(target)


def test_arguments_in_the_wrong_order_get_a_hint(path):
    for name in path, str(path):
        with pytest.raises(fl.ArgumentError, match=r"not a dict.\nHint: swap .*save\(tree, path\)"):
            fl.save(name, {"w": 1})
        with pytest.raises(fl.ArgumentError, match=r"Hint: swap .*load\(path, like=tree\)"):
            fl.load({"w": 1}, name)
    for call in lambda: fl.save({"w": 1}, io.BytesIO()), lambda: fl.load(io.BytesIO()):
        with pytest.raises(fl.ArgumentError, match=r"not a BytesIO.\nHint: pass the name"):
            call()
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("value", [np.array([1, -1e300]), np.array([1e300j]), 1e300])
def test_floats_that_need_64_bits_name_the_flag(path, value):
    fl.save({"w": value}, path)
    zeros = np.zeros_like(value)
    likes = [{"w": fl.tensor(zeros)}, {"w": jnp.asarray(zeros)}, {"w": fl.Var(zeros)}]
    for like in likes + [None] * isinstance(value, np.ndarray):
        with pytest.raises(fl.DomainError, match=r"'w'.*1e\+300.*jax_enable_x64"):
            fl.load(path, like=like)
    assert np.array_equal(fl.load(path, like={"w": zeros})["w"], value)
    with jax.enable_x64():
        assert np.array_equal(fl.load(path, like={"w": fl.tensor(zeros)})["w"], value)


def test_floats_that_overflow_the_dtype_of_like_warn(path):
    fl.save({"weight": fl.tensor([1e5, np.inf]), "bias": np.array([np.nan, -np.inf])}, path)
    half = fl.nn.LayerNorm(2).half()
    arrays = {"weight": np.zeros(2, "float16"), "bias": np.zeros(2, "float32")}
    for load in [
        lambda: fl.load(path, like=half).weight,
        lambda: half.with_state_dict(fl.load(path)).weight,
        lambda: fl.load(path, like=arrays)["weight"],
    ]:
        with pytest.warns(UserWarning, match="'weight' holds 100000.0, .* in float16") as caught:
            assert load().tolist() == [np.inf, np.inf]
        assert [warning.filename for warning in caught] == [__file__]


def test_bools_are_stored_and_read_as_0_and_1(path):
    mask = np.uint8([255, 0, 2]).view(bool)
    fl.save({"mask": mask}, path)
    assert path.read_bytes()[-3:] == bytes([1, 0, 1])
    safetensors.numpy.save_file({"mask": mask}, path)
    for like in None, {"mask": fl.zeros(3, dtype=fl.bool)}, {"mask": fl.zeros(3)}:
        assert fl.load(path, like=like)["mask"].sum().item() == 2
