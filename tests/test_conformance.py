"""The tool that measures the ops on PyTorch's database passes right ones and catches wrong ones."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

# In a process of its own, since importing the database changes settings of PyTorch and Hypothesis.
PLANTED = """
import sys
import functorch_lite as fl
from tools.conformance.__main__ import main

def run(options):
    try:
        main([*options.split(), "--samples", "2", "--workers", "1", "--known", sys.argv[1]])
    except SystemExit as stop:
        print("exit:", stop.code)
    print("=====")

sin, cos, exp, tan, dot = fl.sin, fl.cos, fl.exp, fl.tan, fl.dot
fl.cos = lambda x: cos(x) + 1e-3
fl.exp = lambda x: exp(x * 1.001 - x.detach() * 0.001) if x.dtype == fl.float64 else exp(x)
fl.tan = lambda x: tan(x).double()
fl.dot = lambda a, b: dot(a, b) if a.shape == b.shape and a.dtype == b.dtype else a
run("--ops sin cos exp tan dot --write-known")
run("--ops sin cos --checks value --check-known")
fl.sin, fl.cos = fl.cos, cos
run("--ops sin cos --checks value --check-known")
run("--ops cos --checks value --write-known")
run("--ops sin --checks value --check-known --seed 1")
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """What each run printed, and then the list of known failures."""
    pytest.importorskip("torch")
    root, known = Path(__file__).parent.parent, tmp_path_factory.mktemp("known") / "list.txt"
    env = {name: value for name, value in os.environ.items() if name != "XLA_FLAGS"}
    command = [sys.executable, "-c", PLANTED, known]
    *reports, _ = subprocess.check_output(command, cwd=root, env=env, text=True).split("=====")
    return *reports, known.read_text()


def test_it_reports_the_planted_faults_and_no_others(runs):
    shares, failures = runs[0].strip().split("\n\n")
    rows = [row.replace("`", "").split(" | ") for row in failures.splitlines()[2:]]
    found = {(op.removeprefix("| "), check) for op, check, *_ in rows}
    forward, derivatives = ["value", "dtypes", "jit"], ["grad", "jvp", "gradgrad"]
    assert found == {
        *((op, check) for op in ("cos", "tan") for check in forward),
        *(("exp", check) for check in derivatives),
        ("dot", "errors"),
    }
    assert "| `value` | 60.0% (3/5) |" in shares
    assert "| `grad` | 80.0% (4/5) |" in shares


def test_only_a_failure_outside_the_list_is_an_error(runs):
    _, unchanged, swapped, _, other_seed, _ = runs
    assert "`cos`" in unchanged and "exit:" not in unchanged and "now pass" not in unchanged
    mended, new = swapped.partition("These now pass")[2].split("exit:")
    assert "cos, value, float32 #0" in mended and "sin" not in mended
    assert "sin, value, float32 #0: output 0 gives" in new and "cos" not in new
    assert "exit: 2" in other_seed


def test_writing_the_list_keeps_what_was_not_measured(runs):
    assert "cos | jit | float32 #0, int64 #0" in runs[-1] and "tan | value" in runs[-1]
    assert "cos | value" not in runs[-1]
