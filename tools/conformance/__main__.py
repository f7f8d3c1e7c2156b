"""Print how many ops agree with PyTorch on its own operator database, and which do not."""

import argparse
import os

from joblib import Parallel, delayed
from tqdm import tqdm

from tools.conformance.measure import measure
from tools.conformance.report import markdown
from tools.conformance.samples import CHECKS, DATABASE, TIERS, Settings


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.conformance", description=__doc__)
    add = parser.add_argument
    add("--tiers", nargs="+", choices=TIERS, default=list(TIERS))
    add("--checks", nargs="+", choices=CHECKS, default=list(CHECKS))
    add("--ops", nargs="+", metavar="OP", help="only these; `div` stands for all its variants")
    add("--seed", type=int, default=Settings.seed, help="for the inputs and the choice of samples")
    add("--samples", type=int, default=Settings.limit, help="per op, check and dtype; 0 for all")
    add("--reference", action="store_true", help="use the larger set, with extreme values")
    add("--workers", type=int, default=os.cpu_count(), help="processes; by default one per core")
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(argv)
    if options.samples < 0 or options.workers < 1:
        parser.error("--samples cannot be negative, and --workers must be positive")
    ops = [op for tier in TIERS if tier in options.tiers for op in TIERS[tier]]
    if options.ops:
        spellings = {op: {op, DATABASE[op].name} for op in ops}
        if unknown := set(options.ops).difference(*spellings.values()):
            parser.error(f"not in {' or '.join(options.tiers)}: {', '.join(sorted(unknown))}")
        ops = [op for op in ops if spellings[op] & set(options.ops)]

    checks = [check for check in CHECKS if check in options.checks]
    settings = Settings(options.seed, options.samples, options.reference)
    tasks = (delayed(measure)(op, checks, settings) for op in ops)
    finished = Parallel(options.workers, batch_size=1, return_as="generator")(tasks)
    print(markdown([score for scores in tqdm(finished, total=len(ops)) for score in scores]))


if __name__ == "__main__":
    main()
