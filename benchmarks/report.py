"""Formats measurements as Markdown tables."""

import statistics
from collections.abc import Iterable, Sequence
from typing import TypedDict

from benchmarks.workloads import REAL_MODELS


class Measurement(TypedDict):
    seconds: float
    compile_seconds: float | None
    temporary_bytes: int | None


Results = dict[str, dict[str, Measurement]]  # by workload, then by contestant
MEAN = "geometric mean"


class Race(TypedDict):
    """Every workload, at the sizes of one seed."""

    seed: int | None
    results: Results
    sizes: dict[str, str]  # by workload, in words; empty at the standard sizes
    multiply_adds: dict[str, int]  # by workload
    peak: float  # multiply-adds a second
    peak_method: str


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose columns also line up as plain text."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def speedups(results: Results) -> dict[str, dict[str, float]]:
    """The first contestant's speed against each rival. Real models follow the mean, outside it."""
    subject, *rivals = next(iter(results.values()))
    ratios = {
        workload: {rival: row[rival]["seconds"] / row[subject]["seconds"] for rival in rivals}
        for workload, row in results.items()
    }
    rows = {name: row for name, row in ratios.items() if name not in REAL_MODELS}
    if len(rows) > 1:
        rows[MEAN] = {
            rival: statistics.geometric_mean(row[rival] for row in rows.values())
            for rival in rivals
        }
    return rows | ratios


def peak_note(peak: float, method: str) -> str:
    return f"The peak was {peak / 1e9:.0f} billion multiply-adds a second, by {method}."


def speed_table(race: Race) -> str:
    results, sizes = race["results"], race["sizes"]
    subject, *rivals = next(iter(results.values()))
    has_sizes = race["seed"] is not None

    def own_figures(name: str) -> list[str]:
        if name == MEAN:
            return ["", ""]
        seconds = results[name][subject]["seconds"]
        return [
            f"{seconds * 1e3:.1f}",
            f"{race['multiply_adds'][name] / seconds / race['peak']:.0%}",
        ]

    rows = [
        [name, *own_figures(name), *(f"{ratio:.2f}x" for ratio in row.values())]
        + [sizes.get(name, "")] * has_sizes
        for name, row in speedups(results).items()
    ]
    header = ["workload", f"{subject} (ms)", "share of peak", *(f"against {x}" for x in rivals)]
    return markdown_table(header + [f"sizes of seed {race['seed']}"] * has_sizes, rows)


def cost_table(results: Results) -> str:
    """Compile time and temporary memory, of the contestants that report them."""
    first = next(iter(results.values()))
    names = [name for name in first if first[name]["compile_seconds"] is not None]
    rows = [
        [
            workload,
            *(f"{row[name]['compile_seconds']:.2f}" for name in names),
            *(f"{row[name]['temporary_bytes'] / 1e6:.1f}" for name in names),
        ]
        for workload, row in results.items()
    ]
    titles = [f"{name} {title}" for title in ("compile (s)", "memory (MB)") for name in names]
    return markdown_table(["workload", *titles], rows) if names else ""


def format_race(race: Race) -> str:
    note = peak_note(race["peak"], race["peak_method"])
    return "\n\n".join(filter(None, [speed_table(race), note, cost_table(race["results"])]))
