import numpy as np
import pytest

from benchmarks.race import DisagreementError, check_agreement, time_interleaved
from benchmarks.report import format_results

LEAVES = [np.arange(6.0), np.full(3, 0.01), np.zeros(2)]


def test_rounding_is_not_a_disagreement():
    check_agreement({"a": LEAVES, "b": [leaf + 1e-7 for leaf in LEAVES]})


@pytest.mark.parametrize("wrong", [LEAVES[1] * 1.02, LEAVES[1] * np.nan, LEAVES[1][:1]])
def test_one_small_wrong_leaf_is_a_disagreement(wrong):
    with pytest.raises(DisagreementError):
        check_agreement({"a": LEAVES, "b": [LEAVES[0], wrong, LEAVES[2]]})


def test_contestants_take_turns():
    calls = []
    runs = {name: lambda name=name: calls.append(name) for name in "ab"}
    time_interleaved(runs, rounds=2, turn_seconds=0)
    assert "".join(calls) == "aabbaabb"


def test_report_gives_the_geometric_mean():
    def row(*seconds):
        unknown = {"compile_seconds": None, "temporary_bytes": None}
        return {name: {"seconds": time, **unknown} for name, time in zip("ab", seconds)}

    last_line = format_results({"x": row(1, 2), "y": row(1, 8)}).splitlines()[-1]
    assert "geometric mean" in last_line and "4.00x" in last_line
