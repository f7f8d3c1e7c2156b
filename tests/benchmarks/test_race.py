import pkgutil
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import functorch_lite as fl
from benchmarks import chart, publish, steps, workloads
from benchmarks.race import DisagreementError, check_agreement, time_interleaved
from benchmarks.report import MEAN, format_results, speedups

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


def row(*seconds):
    unknown = {"compile_seconds": None, "temporary_bytes": None}
    return {name: {"seconds": time, **unknown} for name, time in zip(["fl", "jax"], seconds)}


RESULTS = {"mlp": row(2, 1), "resnet18": row(1, 100), "cnn": row(1, 8)}


def test_the_geometric_mean_leaves_out_the_real_models():
    assert list(speedups(RESULTS)) == ["mlp", "cnn", MEAN, "resnet18"]
    line = format_results(RESULTS).splitlines()[-2]
    assert MEAN in line and "2.00x" in line


def test_every_workload_is_listed():
    modules = [module.name for module in pkgutil.iter_modules(workloads.__path__)]
    public = [name for name in modules if not name.startswith("_")]
    assert sorted(workloads.SYNTHETIC + workloads.REAL_MODELS) == public


def test_publishing_replaces_only_the_parts_that_it_measures(tmp_path, monkeypatch):
    page, ran = tmp_path / "page.md", []
    parts = (f"on {x}\n{publish.marker(x)}\nold {x}\n{publish.END}\n" for x in publish.PARTS)
    page.write_text("".join(parts))
    monkeypatch.setattr(publish, "PAGE", page)
    monkeypatch.setattr(publish, "output_of", lambda python, _: ran.append(python) or "fresh")
    monkeypatch.setattr(sys, "argv", ["", "a toy", "--newer", "other", "--only", "newer", "ops"])
    publish.main()
    text = page.read_text()
    assert ran == ["other", sys.executable]
    assert text.count("fresh\n\nMeasured on a toy.") == 2
    assert all(f"on {part}\n" in text for part in publish.PARTS)
    assert {part for part in publish.PARTS if f"old {part}" not in text} == {"newer", "ops"}


def test_the_page_has_a_place_for_every_part():
    page = publish.PAGE.read_text()
    assert [page.count(publish.marker(part)) for part in publish.PARTS] == [1] * page.count(
        publish.END
    )


def test_the_chart_shows_losses_and_keeps_its_caption_as_text(tmp_path):
    caption = "<b>$5 & $6</b>"
    chart.draw(RESULTS, caption, tmp_path / "chart.svg")
    texts = set(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert {caption, "0.50x", "8.00x", "2.00x", "100.00x"} <= texts


def test_the_profile_names_the_steps():
    assert "matmul" in steps.largest_shares(fl.profile(lambda x: fl.tanh(x @ x), fl.ones(256, 256)))
