"""Device idioms. A fresh process checks the import, and has two devices to move between."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import jax
import pytest
import torch

import functorch_lite as fl


@pytest.mark.parametrize("args", [("cpu",), ("cuda",), ("cuda:1",), ("cuda", 0)])
def test_names_are_pytorchs(args):
    ours, theirs = fl.device(*args), torch.device(*args)
    assert (repr(ours), str(ours), ours.index) == (repr(theirs), str(theirs), theirs.index)
    assert ours == fl.device(theirs) == fl.device(ours) == pickle.loads(pickle.dumps(ours))


def test_the_usual_set_up():
    device = fl.device("cuda" if fl.cuda.is_available() else "cpu")
    x = fl.ones(2, device=device).to(device)
    assert (x.device.type, x.is_cuda) == (device.type, fl.cuda.device_count() > 0)
    assert x.cpu().device == fl.device("cpu") == fl.device(jax.devices("cpu")[0])


@pytest.mark.parametrize("transform", [fl.jit, fl.vmap, lambda f: fl.jit(fl.grad(f))])
def test_a_traced_tensors_device_can_be_passed_on(transform):
    def f(x):
        return (x * fl.arange(2, device=x.device) * fl.tensor(3.0).to(x.device)).sum()

    assert transform(f)(fl.ones(1, 2)).sum().item() == 3


def test_missing_devices():
    with pytest.raises(fl.ArgumentError, match="no device 'cuda:99'"):
        fl.ones(1).cuda(99)
    with pytest.raises(fl.ArgumentError, match="'mps' is not a device"):
        fl.ones(1, device="mps")


FRESH = """
import sys
import jax

before = dict(jax.config.values)
import functorch_lite as fl

assert {name: jax.config.values[name] for name in before} == before
assert "torch" not in sys.modules
jax.config.update("jax_num_cpu_devices", 2)  # raises if a backend has started

x = fl.ones(2).to("cpu:1")
made = [x + 1, fl.zeros_like(x), fl.randn_like(x, key=0), x.new_ones(3), x.new_tensor([1])]
made += [fl.arange(2, device=x.device), fl.ones(1).to(x), fl.tensor(x)]
made += [fl.jit(lambda x: x + fl.ones(2, device=x.device))(x)]
assert [str(y.device) for y in made] == ["cpu:1"] * len(made), [y.device for y in made]
assert x.cpu().array.devices() == {jax.devices()[0]}

mesh = jax.sharding.Mesh(jax.devices(), ("batch",))
split = x.to(jax.NamedSharding(mesh, jax.P("batch")))
assert (split + fl.ones(2, device="cpu:1").to(split.device)).tolist() == [2, 2]
"""

# The second device stands for an accelerator: it is the default, or tensors are moved to it.
MIXED = """
import warnings
import jax
import pytest
import functorch_lite as fl
import functorch_lite.nn.functional as F

jax.config.update("jax_num_cpu_devices", 2)
warnings.simplefilter("error", UserWarning)
index, two, lengths = fl.tensor([2, 0]).cpu(), fl.tensor(2.0).cpu(), fl.tensor([3, 1]).cpu()
jax.config.update("jax_default_device", jax.devices()[1])
rnn = fl.nn.utils.rnn

for x in [fl.arange(6.0).view(3, 2), fl.arange(6.0).view(3, 2).to("cpu:1")]:
    packed = rnn.pack_padded_sequence(x[..., None], lengths)
    results = {
        x[index]: [[4, 5], [0, 1]],
        x[0, index.bool()]: [0],
        two * x[0]: [0, 2],
        x[0].clamp(max=two / 4): [0, 0.5],
        fl.grad(lambda x: (x[index] * two).sum())(x): [[2, 2], [0, 0], [2, 2]],
        fl.jit(lambda x, i, k: x[i] * k)(x, index, two): [[8, 10], [0, 2]],
        rnn.pad_packed_sequence(packed)[0][..., 0]: [[0, 1], [2, 0], [4, 0]],
    }
    for result, want in results.items():
        assert (str(result.device), result.tolist()) == ("cpu:1", want)
    scores = fl.zeros(3, 2, 4, device=x.device).log_softmax(-1)
    loss = F.ctc_loss(scores, fl.ones(2, 1, dtype=fl.long), lengths, lengths.clamp(max=1))
    assert str(loss.device) == "cpu:1"

    for mix in [lambda: x + x.cpu(), lambda: x[0].long() + index]:
        with pytest.warns(UserWarning, match="add got tensors on cpu"):
            mix()
    with pytest.warns(UserWarning, match="jit got tensors on cpu"):
        fl.jit(lambda layer, x: layer(x))(fl.nn.LayerNorm(2).cpu(), x)
    with pytest.warns(UserWarning, match="matmul got tensors on cpu"):
        assert (x.cpu().T @ x).tolist() == [[20, 26], [26, 35]]
with pytest.warns(UserWarning, match="mul got tensors on cpu and on cpu:1"):
    assert (x.cpu() * x.sum()).device == x.device
"""


def run_fresh(program):
    environment = {**os.environ, "JAX_PLATFORMS": "cpu"}
    root = Path(fl.__file__).parents[1]
    subprocess.run([sys.executable, "-c", program], env=environment, cwd=root, check=True)


def test_importing_touches_nothing_and_tensors_keep_their_device():
    run_fresh(FRESH)


def test_indices_lengths_and_numbers_follow_from_the_cpu_and_other_mixes_warn():
    run_fresh(MIXED)
