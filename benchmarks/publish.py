"""Run the benchmarks, and write their tables into the manual, and draw `docs/speed.svg`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path

from benchmarks import chart, workloads

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/performance.md"
OTHER_PAGES = {"converted": ROOT / "docs/converted-models.md"}  # by part
CHART = ROOT / "docs/speed.svg"
END = "<!-- end -->"

SEEDED = ["benchmarks", "--seed", "1", "2", "3"]
# Each part of the page is what one module prints, in a process of its own.
PARTS = {
    "race": ["benchmarks"],
    # Plain JAX and the compile times are in the first part. Here they would triple the wait.
    "seeds": [*SEEDED, "--contestants", "fl", "torch", "torch.compile", "--compilations", "0"],
    "models": ["benchmarks", "--workloads", *workloads.REAL_MODELS],
    "newer": ["benchmarks", "--contestants", "fl", "jax"],
    "kernels": ["benchmarks.kernels"],
    "ops": ["benchmarks.ops"],
    "memory": ["benchmarks.memory"],
    "clipping": ["benchmarks.clipping"],
    "statistics": ["benchmarks.gradient_statistics", "mlp"],
    "curvature": ["benchmarks.curvature"],
    "patching": ["benchmarks.patching"],
    "eager": ["benchmarks.eager"],
    "converted": ["benchmarks.converted"],
}


def marker(part: str) -> str:
    return f"<!-- {part}: written by benchmarks/publish.py -->"


def page_of(part: str) -> Path:
    return OTHER_PAGES.get(part, PAGE)


def with_part(page: str, part: str, text: str) -> str:
    before, rest = page.split(marker(part))
    _, after = rest.split(END, 1)
    return before + "\n\n".join([marker(part), text.strip(), END]) + after


def output_of(python: str, arguments: list[str]) -> str:
    command = [python, "-m", *arguments]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def fill_torch_cache(parts: list[str]) -> None:
    """Run `torch.compile` for these parts on all cores, since it keeps only about one busy."""
    names = {
        "race": workloads.SYNTHETIC,
        "seeds": workloads.SYNTHETIC,
        "models": workloads.REAL_MODELS,
    }
    cores = min(os.cpu_count() or 1, 4)
    jobs = [
        [*PARTS[part], "--fill-cache", "--workloads", *share]
        for part in parts
        for core in range(cores)
        if (share := names.get(part, [])[core::cores])
    ]
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(partial(output_of, sys.executable), jobs))


def race_and_draw(hardware: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "race.json")
        tables = output_of(sys.executable, [*PARTS["race"], "--json", str(saved)])
        results = json.loads(saved.read_text())["races"][0]["results"]
    torch = version("torch").partition("+")[0]
    chart.draw(results, f"JAX {version('jax')} and PyTorch {torch}, on {hardware}", CHART)
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.publish", description=__doc__)
    parser.add_argument("hardware", help="in words, for the captions")
    parser.add_argument("--newer", metavar="PYTHON", help="an interpreter with the newest JAX")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument(
        "--cached", action="store_true", help="torch.compile's cache is already full"
    )
    options = parser.parse_args()
    if "newer" in options.only and not options.newer:
        parser.error("give --newer, or leave that part out with --only")
    if not options.cached:
        fill_torch_cache(options.only)
    for part in options.only:
        print(f"measuring {part}", file=sys.stderr)
        if part == "race":
            text = race_and_draw(options.hardware)
        else:
            text = output_of(options.newer if part == "newer" else sys.executable, PARTS[part])
        text = f"{text.strip()}\n\nMeasured on {options.hardware}."
        page = page_of(part)
        page.write_text(with_part(page.read_text(), part, text))


if __name__ == "__main__":
    main()
