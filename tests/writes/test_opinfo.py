"""The in-place methods, on the samples of PyTorch's database."""

import subprocess
import sys
from pathlib import Path

import pytest


def test_in_place_variants(exhaustive):
    pytest.importorskip("torch")
    command = [
        sys.executable,
        "-m",
        "tests.writes.opinfo",
        *(["2", "1"] if exhaustive else ["1", "6"]),
    ]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert "FAILED" not in output, output
    assert int(output.split()[-1]) > (400 if exhaustive else 20)
