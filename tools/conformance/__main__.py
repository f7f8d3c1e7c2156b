"""Print how many ops agree with PyTorch on its own operator database, and which do not."""

import argparse
import os
import sys
from pathlib import Path

from joblib import Parallel, delayed
from tqdm import tqdm

from tools.conformance import known
from tools.conformance.measure import Score, measure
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
    add("--known", type=Path, default=known.FILE, metavar="FILE", help="the list of known failures")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--check-known", action="store_true", help="fail if a sample outside the list fails")
    either("--write-known", action="store_true", help="rewrite the list for what is measured")
    return parser


def _compare(listed: known.Known, scores: list[Score]) -> None:
    # Some samples fail by a rounding that depends on the processor, so a pass is only reported.
    if mended := known.no_longer_failing(listed, scores):
        print("\nThese now pass. Drop them with --write-known:", *mended, sep="\n  ")
    if new := known.new_failures(listed, scores):
        sys.exit("\n  ".join(["These fail, and are not known to:", *new]))


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(argv)
    if options.samples < 0 or options.workers < 1:
        parser.error("--samples cannot be negative, and --workers must be positive")
    if flags := os.environ.get("XLA_FLAGS"):
        parser.error(f"unset XLA_FLAGS ({flags}): the ops are measured as users run them")
    ops = [op for tier in TIERS if tier in options.tiers for op in TIERS[tier]]
    if options.ops:
        spellings = {op: {op, DATABASE[op].name} for op in ops}
        if unknown := set(options.ops).difference(*spellings.values()):
            parser.error(f"not in {' or '.join(options.tiers)}: {', '.join(sorted(unknown))}")
        ops = [op for op in ops if spellings[op] & set(options.ops)]

    checks = [check for check in CHECKS if check in options.checks]
    settings = Settings(options.seed, options.samples, options.reference)
    listed: known.Known = {}
    if options.check_known or (options.write_known and options.known.exists()):
        try:
            listed = known.read(options.known, settings)
        except (OSError, ValueError) as error:
            parser.error(f"cannot use the list of known failures: {error}")

    tasks = (delayed(measure)(op, checks, settings) for op in ops)
    finished = Parallel(options.workers, batch_size=1, return_as="generator")(tasks)
    scores = [score for scores in tqdm(finished, total=len(ops)) for score in scores]
    print(markdown(scores))
    if options.write_known:
        known.write(options.known, settings, listed, scores)
    if options.check_known:
        _compare(listed, scores)


if __name__ == "__main__":
    main()
