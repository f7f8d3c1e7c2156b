"""Race functorch_lite against hand-written JAX, PyTorch eager and torch.compile."""

import argparse
import importlib
import json
import statistics
import sys
from itertools import compress
from pathlib import Path
from types import ModuleType
from typing import Any

import jax
import numpy as np

from benchmarks import workloads
from benchmarks.contestants import CONTESTANTS, Entry
from benchmarks.race import DisagreementError, check_agreement, time_interleaved
from benchmarks.report import Measurement, format_results

WORKLOADS = workloads.SYNTHETIC + workloads.REAL_MODELS


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "-w",
        "--workloads",
        nargs="+",
        choices=WORKLOADS,
        default=workloads.SYNTHETIC,
        help="by default, all but the real models, which download their weights",
    )
    parser.add_argument(
        "-c",
        "--contestants",
        nargs="+",
        choices=CONTESTANTS,
        default=list(CONTESTANTS),
        help="the first is compared with the others",
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=15, help="turns for each contestant")
    parser.add_argument("--turn-seconds", type=float, default=0.1, help="the length of a turn")
    parser.add_argument("--compilations", type=int, default=5, help="how many to time")
    parser.add_argument("--json", type=Path, help="also write the measurements to this file")
    return parser.parse_args()


def check_in_float64(workload: ModuleType, inputs: Any, options: argparse.Namespace) -> None:
    """For a gradient that jumps when float32's rounding moves a value across a ReLU's kink."""
    wide = jax.tree.map(lambda x: x.astype(np.float64) if x.dtype == np.float32 else x, inputs)
    names = dict.fromkeys(name.removesuffix(".compile") for name in options.contestants)
    with jax.enable_x64(True):
        entries = {name: CONTESTANTS[name](workload, wide, options.device) for name in names}
    check_agreement({name: entry.result for name, entry in entries.items()})


def compile_seconds(entries: dict[str, Entry], rounds: int) -> dict[str, float]:
    """The median for each contestant that compiles. They take turns, to share any noise."""
    timers = {name: entry.time_compiling for name, entry in entries.items() if entry.time_compiling}
    turns = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
    return {name: statistics.median(turn[name] for turn in turns) for name in timers}


def measure(name: str, options: argparse.Namespace) -> dict[str, Measurement]:
    workload = importlib.import_module(f"{workloads.__name__}.{name}")
    inputs = workload.make_inputs(np.random.default_rng(0))
    entries = {
        contestant: CONTESTANTS[contestant](workload, inputs, options.device)
        for contestant in options.contestants
    }
    results = {contestant: entry.result for contestant, entry in entries.items()}
    if hasattr(workload, "continuous_leaves"):
        check_in_float64(workload, inputs, options)
        kept = workload.continuous_leaves(*inputs)
        results = {key: list(compress(leaves, kept)) for key, leaves in results.items()}
    check_agreement(results)
    seconds = time_interleaved(
        {contestant: entry.run for contestant, entry in entries.items()},
        rounds=options.rounds,
        turn_seconds=options.turn_seconds,
    )
    compiling = compile_seconds(entries, options.compilations)
    return {
        contestant: Measurement(
            seconds=seconds[contestant],
            compile_seconds=compiling.get(contestant),
            temporary_bytes=entry.temporary_bytes,
        )
        for contestant, entry in entries.items()
    }


def main() -> None:
    options = parse_options()
    jax.config.update("jax_default_matmul_precision", "highest")  # as functorch_lite's default
    jax.config.update("jax_enable_compilation_cache", False)
    environment = {"JAX": jax.__version__}
    if any(name.startswith("torch") for name in options.contestants):
        environment["PyTorch"] = importlib.import_module("torch").__version__.partition("+")[0]
    environment["device"] = jax.devices(options.device)[0].device_kind
    jax.jit(jax.numpy.sin)(1.0)  # so that the first contestant is not charged for starting XLA
    results = {}
    for name in options.workloads:
        print(f"racing {name}", file=sys.stderr)
        try:
            results[name] = measure(name, options)
        except DisagreementError as error:
            sys.exit(f"{name}: {error}")
    counts = {"rounds": options.rounds, "compilations": options.compilations}
    print(", ".join(f"{key}: {value}" for key, value in (environment | counts).items()), end="\n\n")
    print(format_results(results))
    if options.json:
        run = {**environment, **counts, "results": results}
        options.json.write_text(json.dumps(run, indent=2) + "\n")


if __name__ == "__main__":
    main()
