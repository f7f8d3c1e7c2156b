"""What the small benchmarks share: compiling a few functions, and timing them in turn."""

import argparse
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

import jax
import numpy as np

from benchmarks.race import check_agreement, time_interleaved
from functorch_lite._tracing import plain

Row = TypeVar("Row")


def chosen_rows(rows: Mapping[str, Row], description: str | None) -> Iterator[tuple[str, Row]]:
    """The rows that the command line asks for."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("words", nargs="*", help="only the rows whose name has one of these")
    words = parser.parse_args().words
    return (item for item in rows.items() if not words or any(word in item[0] for word in words))


def random_arrays(*shapes: tuple[int, ...]) -> list[jax.Array]:
    rng = np.random.default_rng(0)
    return [jax.device_put(rng.standard_normal(shape, np.float32)) for shape in shapes]


def compile_for(function: Callable[..., Any], *arguments: Any, tuned: bool = True) -> Any:
    with plain(not tuned):
        return jax.jit(lambda *xs: function(*xs)).lower(*arguments).compile()


def _run(program: Callable[..., Any], arguments: tuple[Any, ...]) -> object:
    return jax.block_until_ready(program(*arguments))


def time_programs(
    programs: Mapping[str, Any], *arguments: Any, rounds: int = 11
) -> dict[str, float]:
    runs = {name: partial(_run, program, arguments) for name, program in programs.items()}
    return time_interleaved(runs, rounds=rounds, turn_seconds=0.03)


def check_programs(programs: Mapping[str, Any], *arguments: Any) -> None:
    check_agreement({name: jax.tree.leaves(run(*arguments)) for name, run in programs.items()})


def show_times(seconds: Mapping[str, float]) -> str:
    return "  ".join(f"{name} {time * 1e3:8.2f} ms" for name, time in seconds.items())
