"""What mypy sees in a user's script."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Under --strict an ignore that is not needed is an error, so each marked mistake must be found.
SCRIPT = """
from typing import assert_type

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import nn


def f(x: fl.Tensor, power: int) -> fl.Tensor:
    return (x**power).sum()


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.Linear(3, 2)

    def forward(self, x: fl.Tensor) -> fl.Tensor:
        return F.relu(self.layer(x))


x = fl.ones(3)
assert_type(fl.sum(x), fl.Tensor)
assert_type(x.sum(), fl.Tensor)
assert_type((2 * x + x @ x)[0].T, fl.Tensor)
assert_type(F.relu_(x.clone().add_(x, alpha=2).zero_()), fl.Tensor)
assert_type(x.shape, fl.Shape)
assert_type(x.topk(1).indices, fl.Tensor)
assert_type(fl.linalg.norm(x), fl.Tensor)
assert_type(fl.grad(f)(x, 2), fl.Tensor)
assert_type(fl.value_and_grad(f)(x, 2), tuple[fl.Tensor, fl.Tensor])
assert_type(fl.jit(fl.vmap(f))(x, 2), fl.Tensor)
assert_type(Net().with_mode(False), Net)
assert_type(fl.grad(Net.forward)(Net(), x), Net)

x.summ()  # type: ignore[attr-defined]
fl.summ(x)  # type: ignore[attr-defined]
fl.sum(x, keep=True)  # type: ignore[call-arg]
fl.grad(f)(x, "two")  # type: ignore[arg-type]
nn.Linear("three", 2)  # type: ignore[arg-type]
"""


def test_mypy_sees_real_types(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    cache = f"--cache-dir={ROOT / '.cache/mypy'}"
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", cache, "script.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},  # mypy takes it for an installed package
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
