"""Show how each workload's time divides between the library's steps, on a CPU.

XLA's profiler gives the start and end of every operation, and the compiled program names the step
that it came from. A fusion of several steps counts for the last. Operations that overlap share the
time equally.
"""

import importlib
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

import functorch_lite as fl
from benchmarks import workloads
from benchmarks._compare import chosen_rows, compile_for
from benchmarks.report import markdown_table

CALLS = 3
Event = tuple[float, str, int]  # the time, a name, and 1 for a start or -1 for an end
_INSTRUCTION = re.compile(r"^ +(?:ROOT )?%([\w.-]+) = (.*)$", re.MULTILINE)


def step_names(program_text: str) -> dict[str, str]:
    """The step of each instruction. Loops and calls are left out, since their bodies count."""
    names, last = {}, "other"
    for name, rest in _INSTRUCTION.findall(program_text):
        if step := re.search(r'op_name="[^/"]*/[^"]*?jit\((\w+)\)', rest):
            last = step[1]
        if not re.search(r"[)}\]] (while|call|conditional)\(", rest):
            # XLA drops the source of some operations that it rewrites. A neighbour's stands in.
            names[name] = last if step or "op_name" not in rest else "other"
    return names


def profiled_events(program: Any, arguments: Any) -> Iterator[Event]:
    jax.block_until_ready(program(*arguments))
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            for _ in range(CALLS):
                jax.block_until_ready(program(*arguments))
        profile = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
    steps = step_names(program.as_text())
    for line in (line for plane in profile.planes for line in plane.lines):
        for event in line.events:
            if step := steps.get(event.name.removeprefix("end: ")):
                yield event.start_ns, step, -1 if event.name.startswith("end: ") else 1


def shares(events: Iterable[Event]) -> dict[str, float]:
    """Each name's share of the time in which anything runs, the largest first."""
    spent: dict[str, float] = defaultdict(float)
    running: Counter[str] = Counter()
    before = 0.0
    for time, name, change in sorted(events):
        for other, count in (+running).items():
            spent[other] += (time - before) * count / running.total()
        running[name] += change
        before = time
    total = sum(spent.values())
    return {name: spent[name] / total for name in sorted(spent, key=spent.get, reverse=True)}


def main() -> None:
    names, rows = workloads.SYNTHETIC + workloads.REAL_MODELS, []
    for name, _ in chosen_rows(dict.fromkeys(names), __doc__):
        workload = importlib.import_module(f"{workloads.__name__}.{name}")
        inputs = jax.device_put(workload.make_inputs(np.random.default_rng(0)))
        arguments = jax.tree.map(fl.Tensor, inputs)
        found = shares(profiled_events(compile_for(workload.fl_step, *arguments), arguments))
        listed = (f"{step} {share:.0%}" for step, share in found.items() if share >= 0.02)
        rows.append([name, ", ".join(listed)])
    print(markdown_table(["workload", "steps that take 2% or more, both passes together"], rows))


if __name__ == "__main__":
    main()
