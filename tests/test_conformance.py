"""The tool that measures the ops on PyTorch's database passes right ones and catches wrong ones."""

import subprocess
import sys
from pathlib import Path

import pytest

# In a process of its own, since importing the database changes settings of PyTorch and Hypothesis.
PLANTED = """
import functorch_lite as fl
from tools.conformance.__main__ import main

cos, exp, tan, dot = fl.cos, fl.exp, fl.tan, fl.dot
fl.cos = lambda x: cos(x) + 1e-3
fl.exp = lambda x: exp(x * 1.001 - x.detach() * 0.001) if x.dtype == fl.float64 else exp(x)
fl.tan = lambda x: tan(x).double()
fl.dot = lambda a, b: dot(a, b) if a.shape == b.shape and a.dtype == b.dtype else a
main("--ops sin cos exp tan dot --samples 2 --workers 1".split())
"""


def test_it_reports_the_planted_faults_and_no_others():
    pytest.importorskip("torch")
    root = Path(__file__).parent.parent
    report = subprocess.check_output([sys.executable, "-c", PLANTED], cwd=root, text=True)
    shares, failures = report.strip().split("\n\n")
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
