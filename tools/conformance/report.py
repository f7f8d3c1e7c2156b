"""The scores as Markdown."""

from tools.conformance.measure import Score
from tools.conformance.samples import CHECKS, TIERS


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _table(header: list[str], rows: list[str]) -> str:
    return "\n".join([_row(*header), "|" + "---|" * len(header), *rows])


def _share(scores: list[Score], check: str, tier: str) -> str:
    """Of the ops that have a sample which counts, those that pass all of theirs."""
    counted = [s for s in scores if s.check == check and s.samples and s.op in TIERS[tier]]
    passed = sum(not score.failures for score in counted)
    return f"{passed / len(counted):.1%} ({passed}/{len(counted)})" if counted else "no samples"


def _first(score: Score) -> str:
    return ": ".join(next(iter(score.failures.items())))[:200]


def markdown(scores: list[Score]) -> str:
    """The share of ops that pass each check in each tier, then the ops that fail."""
    checks = [check for check in CHECKS if any(score.check == check for score in scores)]
    tiers = [tier for tier, ops in TIERS.items() if any(score.op in ops for score in scores)]
    shares = [
        _row(f"`{check}`", *(_share(scores, check, tier) for tier in tiers)) for check in checks
    ]
    failing = [
        _row(f"`{s.op}`", f"`{s.check}`", f"{len(s.failures)}/{s.samples}", _first(s))
        for s in scores
        if s.failures
    ]
    details = _table(["Op", "Check", "Failing samples", "The first"], failing)
    return f"{_table(['Check', *tiers], shares)}\n\n{details if failing else 'No op fails.'}"
