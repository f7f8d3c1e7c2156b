"""Compare `fl.from_torch` with PyTorch on tiny, random models of transformers and timm.

Outputs and gradients are compared under `jit`, at two input shapes. It fails if a model is wrong,
or if fewer than 95% match of those that we or `torch.export` can take.
"""

import argparse
import collections
import fnmatch
import gc
import json
import logging
import os
import sys
import time
import warnings
from pathlib import Path
from typing import Any

from tqdm import tqdm

QUICK = (
    "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true "
    "--xla_cpu_parallel_codegen_split_count=1"
)
CACHE = Path(__file__).parents[2] / ".cache/jax"
RESULTS = ["matches", "wrong", "raises", "not exportable", "not built", "built"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.architectures", description=__doc__)
    add = parser.add_argument
    add("kinds", nargs="*", help="such as bert, timm/resnet or 'timm/*'; by default all")
    add("--results", type=Path, metavar="FILE", help="keep results here, and skip those it has")
    add("--again", nargs="+", default=[], choices=RESULTS, help="do not skip these results")
    add("--part", default="1/1", metavar="I/N", help="take the Ith of each N, to share the work")
    add("--build-only", action="store_true", help="only run the models in PyTorch")
    add("--default-flags", action="store_true", help="compile as users do, which takes longer")
    return parser


def _prepare(has_default_flags: bool) -> None:
    """This comes before JAX and transformers are imported, which read the environment."""
    os.environ["HF_HUB_OFFLINE"] = "1"  # a few default configurations name a checkpoint
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(CACHE))  # many models are the same
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")
    os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")
    gc.disable()  # it runs after each model instead
    if not has_default_flags:
        import jaxlib

        older = " --xla_cpu_use_fusion_emitters=false" * jaxlib.__version__.startswith("0.10.")
        os.environ["XLA_FLAGS"] = f"{QUICK}{older} {os.environ.get('XLA_FLAGS', '')}"
    import torch

    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)


def _read(path: Path | None) -> dict[str, dict[str, Any]]:
    lines = path.read_text().splitlines() if path and path.exists() else []
    return {row["kind"]: row for row in map(json.loads, lines)}


def _report(rows: list[dict[str, Any]]) -> bool:
    """Print the counts, and say whether they meet the target."""
    for library in sorted({row["kind"].startswith("timm/") for row in rows}):
        own = [row["result"] for row in rows if row["kind"].startswith("timm/") == library]
        print("timm:" if library else "transformers:", dict(collections.Counter(own).most_common()))
    counts = collections.Counter(row["result"] for row in rows)
    return not counts["wrong"] and counts["matches"] >= 19 * counts["raises"]


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    _prepare(options.default_flags)
    import jax

    from tools.architectures.verdicts import all_kinds, verdict

    if unknown := [x for x in options.kinds if not fnmatch.filter(all_kinds(), x)]:
        parser.error(f"no such architecture: {', '.join(unknown)}")
    named = [x for name in options.kinds or ["*"] for x in fnmatch.filter(all_kinds(), name)]
    first, step = map(int, options.part.split("/"))
    kinds, rows = list(dict.fromkeys(named))[first - 1 :: step], _read(options.results)
    again = [*options.again, *([] if options.build_only else ["built"])]
    left = [x for x in kinds if x not in rows or rows[x]["result"] in again]
    for number, kind in enumerate(tqdm(left, disable=None), 1):
        start = time.process_time()
        result, details = verdict(kind, options.build_only)
        seconds = round(time.process_time() - start, 1)
        rows[kind] = {"kind": kind, "result": result, "details": details, "seconds": seconds}
        tqdm.write(f"{kind}: {result} ({details})")
        if options.results:
            with options.results.open("a") as file:
                file.write(json.dumps(rows[kind]) + "\n")
        gc.collect()
        gc.freeze()  # or each collection would walk through all that has been imported
        if number % 100 == 0:
            jax.clear_caches()  # each program holds memory maps, which the kernel limits
    sys.exit(not _report([rows[kind] for kind in kinds]))


if __name__ == "__main__":
    main()
