"""Write the saved races into `docs/performance.md` and `docs/speed.svg`."""

import json
from pathlib import Path
from typing import Any

from benchmarks.report import format_results

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks/results"
PAGE = ROOT / "docs/performance.md"
CHART = ROOT / "docs/speed.svg"
BEGIN, END = "<!-- written by benchmarks/publish.py -->", "<!-- end of the written part -->"

Run = dict[str, Any]  # as `python -m benchmarks --json` writes it


def save(run: Run) -> None:
    """Keep `run` in place of the last one on its device with its minor version of JAX."""
    minor = ".".join(run["jax"].split(".")[:2])
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{run['device']}-jax-{minor}.json").write_text(json.dumps(run, indent=2) + "\n")


def saved_runs() -> list[Run]:
    return [json.loads(path.read_text()) for path in sorted(RESULTS.glob("*.json"))]


def versions(run: Run) -> str:
    torch = f", PyTorch {run['torch'].partition('+')[0]}" if "torch" in run else ""
    return f"JAX {run['jax']}{torch}"


def with_tables(page: str, runs: list[Run]) -> str:
    before, rest = page.split(BEGIN)
    _, after = rest.split(END)
    sections = [
        f"### {versions(run)}\n\nOn {run['hardware']}, in {run['rounds']} rounds.\n\n"
        + format_results(run["results"])
        for run in runs
    ]
    return before + "\n\n".join([BEGIN, *sections, END]) + after


def main() -> None:
    from benchmarks import chart  # matplotlib is needed only here

    runs = saved_runs()
    PAGE.write_text(with_tables(PAGE.read_text(), runs))
    first = runs[0]
    chart.draw(first["results"], f"{versions(first)}, on {first['hardware']}", CHART)


if __name__ == "__main__":
    main()
