"""Race functorch_lite against hand-written JAX, PyTorch eager and torch.compile."""

import argparse
import importlib
import json
import statistics
import sys
from functools import partial
from itertools import compress, product
from pathlib import Path
from types import ModuleType
from typing import Any

import jax
import numpy as np

from benchmarks import workloads
from benchmarks.contestants import CONTESTANTS, Entry, in_jax_layout
from benchmarks.peak import measure_peak, multiply_adds_in
from benchmarks.race import DisagreementError, check_agreement, time_interleaved
from benchmarks.report import Measurement, Race, format_race
from benchmarks.workloads._sizes import DrawnSizes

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
    parser.add_argument(
        "--seed",
        nargs="+",
        type=int,
        default=[None],
        help="draw each size from half to twice its standard value; one race for each seed",
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=9, help="turns for each contestant")
    parser.add_argument("--turn-seconds", type=float, default=0.1, help="the length of a turn")
    parser.add_argument("--compilations", type=int, default=3, help="how many to time, or 0")
    parser.add_argument("--json", type=Path, help="also write the measurements to this file")
    parser.add_argument(
        "--fill-cache",
        action="store_true",
        help="time nothing, and only fill torch.compile's cache on disk for a later race",
    )
    options = parser.parse_args()
    if options.seed != [None] and set(options.workloads) & set(workloads.REAL_MODELS):
        parser.error("the real models have fixed sizes, so they take no --seed")
    if any(seed and seed < 0 for seed in options.seed):
        parser.error("a seed cannot be negative")
    return options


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
    return {name: statistics.median(turn[name] for turn in turns) for name in timers if turns}


def prepare(name: str, seed: int | None) -> tuple[ModuleType, Any, str]:
    """A workload, its inputs, and any sizes that the seed drew."""
    workload, rng = (
        importlib.import_module(f"{workloads.__name__}.{name}"),
        np.random.default_rng(0),
    )
    if seed is None:
        return workload, workload.make_inputs(rng), ""
    sizes = DrawnSizes(seed, name)
    return workload, workload.make_inputs(rng, sizes), str(sizes)


def count_multiply_adds(workload: ModuleType, inputs: Any) -> int:
    count = getattr(workload, "multiply_adds", partial(multiply_adds_in, workload.jax_step))
    return count(*in_jax_layout(workload, inputs))


def measure(
    workload: ModuleType, inputs: Any, options: argparse.Namespace
) -> dict[str, Measurement]:
    entries = {
        contestant: CONTESTANTS[contestant](workload, inputs, options.device)
        for contestant in options.contestants
    }
    results = {contestant: entry.result for contestant, entry in entries.items()}
    try:
        check_agreement(results)
    except DisagreementError as error:
        if not hasattr(workload, "continuous_leaves"):
            raise
        print(f"{error}, so the whole result is compared in float64", file=sys.stderr)
        check_in_float64(workload, inputs, options)
        kept = workload.continuous_leaves(*inputs)
        check_agreement({key: list(compress(leaves, kept)) for key, leaves in results.items()})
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


def race(seed: int | None, options: argparse.Namespace) -> Race:
    run = Race(seed=seed, results={}, sizes={}, multiply_adds={}, peak=0.0, peak_method="")
    for name in options.workloads:
        print(f"racing {name}" + f" with seed {seed}" * (seed is not None), file=sys.stderr)
        workload, inputs, run["sizes"][name] = prepare(name, seed)
        try:
            run["results"][name] = measure(workload, inputs, options)
        except DisagreementError as error:
            sys.exit(f"{name}: {error}")
        run["multiply_adds"][name] = count_multiply_adds(workload, inputs)
        peak, run["peak_method"] = measure_peak(options.device)
        run["peak"] = max(run["peak"], peak)
    return run


def main() -> None:
    options = parse_options()
    if options.fill_cache:
        for seed, name in product(options.seed, options.workloads):
            CONTESTANTS["torch.compile"](*prepare(name, seed)[:2], options.device)
        return
    jax.config.update("jax_default_matmul_precision", "highest")  # as functorch_lite's default
    jax.config.update("jax_enable_compilation_cache", False)
    environment = {"JAX": jax.__version__}
    if any(name.startswith("torch") for name in options.contestants):
        environment["PyTorch"] = importlib.import_module("torch").__version__.partition("+")[0]
    environment["device"] = jax.devices(options.device)[0].device_kind
    jax.jit(jax.numpy.sin)(1.0)  # so that the first contestant is not charged for starting XLA
    counts = {"rounds": options.rounds, "compilations": options.compilations}
    print(", ".join(f"{key}: {value}" for key, value in (environment | counts).items() if value))
    races = []
    for seed in options.seed:
        races.append(race(seed, options))
        print(f"\n{format_race(races[-1])}", flush=True)
    if options.json:
        options.json.write_text(
            json.dumps({**environment, **counts, "races": races}, indent=2) + "\n"
        )


if __name__ == "__main__":
    main()
