"""The list of known failures: for each op and check, the samples that are expected to fail."""

from pathlib import Path

from tools.conformance.measure import Score
from tools.conformance.samples import Settings

FILE = Path(__file__).with_name("known_failures.txt")
Known = dict[tuple[str, str], list[str]]


def _header(settings: Settings) -> str:
    return f"# Written by `python -m tools.conformance --write-known`, with {settings}"


def read(path: Path, settings: Settings) -> Known:
    """A sample's label means something only under the settings that drew it."""
    header, *lines = path.read_text().splitlines() or [""]
    if header != _header(settings):
        raise ValueError(f"{path} is not a list for {settings}. It starts with: {header}")
    rows = (line.split(" | ") for line in lines)
    return {(op, check): labels.split(", ") for op, check, labels in rows}


def write(path: Path, settings: Settings, known: Known, scores: list[Score]) -> None:
    """What was not measured keeps its entry, so the list can be written a few ops at a time."""
    known = known | {(score.op, score.check): sorted(score.failures) for score in scores}
    rows = [" | ".join([*key, ", ".join(labels)]) for key, labels in known.items() if labels]
    path.write_text("\n".join([_header(settings), *sorted(rows)]) + "\n")


def new_failures(known: Known, scores: list[Score]) -> list[str]:
    return [
        f"{score.op}, {score.check}, {label}: {fault}"
        for score in scores
        for label, fault in score.failures.items()
        if label not in known.get((score.op, score.check), ())
    ]


def no_longer_failing(known: Known, scores: list[Score]) -> list[str]:
    return [
        f"{score.op}, {score.check}, {label}"
        for score in scores
        for label in known.get((score.op, score.check), ())
        if label not in score.failures
    ]
