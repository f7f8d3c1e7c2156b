"""Formats measurements as Markdown tables."""

import statistics
from collections.abc import Iterable, Sequence
from typing import TypedDict


class Measurement(TypedDict):
    seconds: float
    compile_seconds: float | None
    temporary_bytes: int | None


Results = dict[str, dict[str, Measurement]]  # by workload, then by contestant


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose columns also line up as plain text."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _quantity_table(results: Results, title: str, field: str, unit: float) -> str:
    first = next(iter(results.values()))
    names = [name for name in first if first[name][field] is not None]
    rows = [
        [workload, *(f"{row[name][field] / unit:.2f}" for name in names)]
        for workload, row in results.items()
    ]
    return markdown_table([title, *names], rows) if names else ""


def _speedup_table(results: Results) -> str:
    subject, *rivals = next(iter(results.values()))
    speedups = {
        workload: [row[rival]["seconds"] / row[subject]["seconds"] for rival in rivals]
        for workload, row in results.items()
    }
    speedups["geometric mean"] = [
        statistics.geometric_mean(column) for column in zip(*speedups.values())
    ]
    rows = [[name, *(f"{ratio:.2f}x" for ratio in row)] for name, row in speedups.items()]
    return markdown_table([f"speed of {subject} against", *rivals], rows) if rivals else ""


def format_results(results: Results) -> str:
    """Time, compile time, temporary memory, and the first contestant's speed against the rest."""
    tables = [
        _quantity_table(results, "time (ms)", "seconds", 1e-3),
        _quantity_table(results, "compile time (s)", "compile_seconds", 1),
        _quantity_table(results, "temporary memory (MB)", "temporary_bytes", 1e6),
        _speedup_table(results),
    ]
    return "\n\n".join(filter(None, tables))
