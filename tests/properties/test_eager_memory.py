"""Eager loops that meet a new shape at every step stay within bounds. Each has a fresh process."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import functorch_lite as fl

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

LOOPS = {
    "__getitem__": "buffer[:n][fl.randint(0, n, (32,))]",
    "softmax|sort": "fl.grad(lambda x: x.softmax(0).sort().values[0])(fl.tensor([0.5] * n))",
}
PROGRAM = """
import json, pathlib, time, warnings
import jax.extend.backend
import functorch_lite as fl
from functorch_lite import _jax
from functorch_lite._rules import budget
from benchmarks.loading import memory

{setup}
fl.manual_seed(0)
buffer, compiled, peaks, times = fl.randn(5000, 8), [], [], []
_jax.on_compilation(compiled.append)
with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
    n = 0
    while len(compiled) < {programs}:
        n, start = n + 1, time.process_time()
        {loop}
        times.append(time.process_time() - start)
        if n % 10 == 0:
            maps = pathlib.Path("/proc/self/maps").read_bytes().count(b"\\n")
            peaks.append([maps, len(jax.extend.backend.get_backend().live_executables())])
maps, live = map(max, zip(*peaks))
print(json.dumps(dict(
    maps=maps,
    live=live,
    bytes=memory("VmHWM"),  # ru_maxrss would start at the size of the process that runs the tests
    slowdown=sum(times[-n // 4 :]) / sum(times[n // 4 : n // 2]),
    warnings=[str(warning.message) for warning in caught],
)))
"""


def run(name, programs, setup=""):
    program = PROGRAM.format(loop=LOOPS[name], programs=programs, setup=setup)
    root = Path(fl.__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=root, stdout=subprocess.PIPE, check=True
    )
    report = json.loads(done.stdout)
    (warning,) = report["warnings"]
    assert warning.split()[0] in name.split("|")
    return report


@pytest.mark.parametrize("limit", ["_KEPT_PROGRAMS = 25", "_KEPT_MAPS = 0"])
def test_programs_past_a_limit_are_freed(limit):
    report = run("__getitem__", 130, f"budget.{limit}; budget._WORTH_A_WARNING = 40")
    assert report["live"] < 70


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", LOOPS)
def test_five_thousand_programs(name):
    report = run(name, 5000)
    print(report)
    assert report["maps"] < 30_000 and report["bytes"] < 2e9
    assert report["slowdown"] < 3  # in processor time: a late step costs what an early one does
