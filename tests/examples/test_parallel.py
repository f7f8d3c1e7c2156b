"""The number of devices is fixed when JAX starts, so these runs get processes of their own."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import functorch_lite as fl
from examples import parallel

ROOT = Path(__file__).parents[2]


def run_together(devices, *commands):
    """What each command prints. Each has its own process, with that many CPU devices."""
    settings = {
        "JAX_PLATFORMS": "cpu",
        "JAX_NUM_CPU_DEVICES": str(devices),
        "PYTHONPATH": str(ROOT),
    }
    options = {"env": os.environ | settings, "cwd": ROOT, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        processes = []
        for command in commands:
            processes.append(
                stack.enter_context(subprocess.Popen([sys.executable, *command], **options))
            )
            stack.callback(processes[-1].kill)
        outputs = [process.communicate(timeout=500)[0] for process in processes]
        assert [process.returncode for process in processes] == [0] * len(commands)
    return outputs


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return tmp_path_factory.mktemp("parallel") / "step_5.safetensors"


@pytest.fixture(scope="module")
def findings(checkpoint):
    return json.loads(run_together(4, ["tests/examples/on_four_devices.py", checkpoint])[0])


def test_the_layouts_agree(findings):
    alone = findings["losses"]["one device"]
    assert alone[-1] < 0.8 * alone[0]
    for layout in parallel.LAYOUTS[1:]:
        print(f"{layout}: within {np.ptp([findings['losses'][layout], alone], 0).max():.1e}")
        np.testing.assert_allclose(findings["losses"][layout], alone, rtol=0, atol=1e-5)


def test_a_sharded_batch_is_never_gathered(findings):
    assert findings["step_collectives"] == ["all-reduce"]
    summed = {name: ["all-reduce"] for name in ["conv", "depthwise", "batch_norm", "layer_norm"]}
    assert findings["collectives"] == summed | {"max_pool": [], "attention": []}


def test_explicit_mesh_axes(findings):
    assert max(findings["explicit_gaps"].values()) < 1e-6


def test_a_resumed_run_is_exact_and_sharded(findings):
    assert findings["resumed_exactly"]
    assert findings["loaded_shard"] == [32 // 4, 16, 3, 3]


def continue_on_one_device(checkpoint):
    return parallel.train(fl.load(checkpoint, like=parallel.initial_state()), "one device", 5)[1]


def test_a_checkpoint_from_four_devices_resumes_on_one(findings, checkpoint):
    want = findings["losses"]["sharded parameters"][5:]
    np.testing.assert_allclose(continue_on_one_device(checkpoint), want, rtol=0, atol=1e-5)


@pytest.fixture
def address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


ROUND_TRIP = """
import sys, jax, functorch_lite as fl
address, path, process = sys.argv[1:]
jax.distributed.initialize(address, 2, int(process), coordinator_bind_address=address)
split = jax.NamedSharding(jax.sharding.Mesh(jax.devices(), "devices"), jax.P("devices"))
make = lambda seed: [jax.random.split(jax.random.key(seed), 4), fl.arange(4.0) + seed]
saved, blank = map(jax.jit(make, out_shardings=split), [1, 0])
fl.save(saved, path)
for got, want in zip(*map(jax.tree.leaves, [fl.load(path, like=blank), saved]), strict=True):
    assert got.sharding.is_equivalent_to(split, 1) and (got == want).all()
print(saved[1], fl.Var(saved[1]), saved[1].sum(), sep="\\n")
try:
    fl.save(saved, f"{path}.absent/state")
except (FileNotFoundError, fl.CheckpointError) as error:
    print(type(error).__name__, error)
fl.save(blank, path)  # the processes are still in step
"""


@pytest.mark.exhaustive
def test_a_tree_that_spans_processes_prints_round_trips_and_fails_everywhere(address, tmp_path):
    outputs = run_together(2, *(["-c", ROUND_TRIP, address, tmp_path / "state", i] for i in "01"))
    for output, failure in zip(outputs, ["FileNotFoundError", "CheckpointError save: process 0"]):
        *_, tensor, var, total, error = output.splitlines()
        assert tensor == "tensor(<split among processes>, size=(4,), dtype=float32)"
        assert (var, total) == (tensor.replace("tensor", "Var"), "tensor(10.)")
        assert error.startswith(failure) and "there is no folder" in error


@pytest.mark.exhaustive
def test_two_processes(findings, address, tmp_path):
    path = tmp_path / "step_5.safetensors"
    command = ["examples/parallel.py", "--steps=5", f"--save={path}", f"--coordinator={address}"]
    outputs = run_together(2, *([*command, "--processes=2", f"--process={i}"] for i in range(2)))
    want = findings["losses"]["one device"]
    for output in outputs:
        print(output)
        assert "4 devices in 2 processes" in output
        lasts, gaps = np.float64(re.findall(r" to (\S+), within (\S+)", output)).T
        np.testing.assert_allclose(lasts, [want[4]] * 3, rtol=0, atol=1e-5)
        assert gaps.max() < 1e-5
    np.testing.assert_allclose(continue_on_one_device(path), want[5:], rtol=0, atol=1e-5)
