"""Compare the gradient of `F.linear_cross_entropy` with one that builds all the logits."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

import functorch_lite.nn.functional as F
from benchmarks._compare import (
    check_programs,
    chosen_rows,
    compile_for,
    random_arrays,
    time_programs,
)
from benchmarks.report import markdown_table

SIZES = {  # rows, features, classes
    "narrow": (1024, 128, 32_000),
    "distilgpt2": (256, 768, 50_257),
    "long": (4096, 768, 50_257),
}
LOSSES: dict[str, Callable[..., Any]] = {
    "blocks": F.linear_cross_entropy,
    "whole": lambda x, weight, labels: F.cross_entropy(F.linear(x, weight), labels),
}


def main() -> None:
    table = []
    for name, (rows, features, classes) in chosen_rows(SIZES, __doc__):
        x, weight = random_arrays((rows, features), (classes, features))
        operands = x / features**0.5, weight, jnp.arange(rows) * (classes // rows)
        programs = {
            way: compile_for(jax.value_and_grad(loss, (0, 1)), *operands)
            for way, loss in LOSSES.items()
        }
        check_programs(programs, *operands)
        times = [f"{t * 1e3:.0f}" for t in time_programs(programs, *operands, rounds=3).values()]
        sizes = [f"{p.memory_analysis().temp_size_in_bytes / 1e6:.0f}" for p in programs.values()]
        table.append([name, f"{rows} x {features} x {classes}", *times, *sizes])
    header = [f"{way} ({unit})" for unit in ("ms", "MB") for way in LOSSES]
    print(markdown_table(["layer", "rows x features x classes", *header], table))


if __name__ == "__main__":
    main()
