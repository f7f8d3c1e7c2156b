import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_demo_reaches_its_accuracy():
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "XLA_FLAGS": ""}
    script = [sys.executable, ROOT / "examples/digits.py"]
    lines = subprocess.check_output(script, env=environment, text=True).splitlines()
    assert sum("gradient norm" in line for line in lines) == 5
    assert float(re.fullmatch(r"test accuracy: (\d\.\d{3})", lines[-1])[1]) >= 0.97
