import pkgutil
import sys
from xml.etree import ElementTree

import jax
import numpy as np
import pytest

import functorch_lite as fl
from benchmarks import chart, publish, steps, sweep, workloads
from benchmarks.__main__ import count_multiply_adds, prepare
from benchmarks.contestants import in_jax_layout
from benchmarks.peak import measure_peak, multiply_adds_in
from benchmarks.race import DisagreementError, check_agreement, time_interleaved
from benchmarks.report import MEAN, format_race, speedups
from benchmarks.workloads._sizes import DrawnSizes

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
    line = report(None).splitlines()[4]
    assert MEAN in line and "2.00x" in line


def report(seed):
    counts, sizes = dict.fromkeys(RESULTS, 10**9), dict.fromkeys(RESULTS, "batch 7")
    race = {"results": RESULTS, "multiply_adds": counts, "peak": 2e9, "peak_method": "a loop"}
    return format_race({**race, "seed": seed, "sizes": sizes})


def test_the_report_gives_the_share_of_the_peak_and_the_drawn_sizes():
    header, _, mlp, *_, note = report(0).splitlines()
    assert "seed 0" in header and "25%" in mlp and "batch 7" in mlp and "2 billion" in note
    assert "batch 7" not in report(None)


@pytest.mark.parametrize(("value", "unit"), [(1, 1), (3, 1), (24, 1), (256, 100)])
def test_drawn_sizes_fill_a_factor_of_two_each_way(value, unit):
    drawn = {DrawnSizes(seed, "mlp")("width", value, unit) for seed in range(400)}
    assert drawn == {n for n in range(0, 2 * value + 1, unit) if 2 * n >= value}


@pytest.mark.parametrize("name", workloads.SYNTHETIC)
def test_a_seed_gives_a_workload_other_sizes_that_fit_together(name):
    workload, inputs, sizes = prepare(name, 1)
    assert sizes == prepare(name, 1)[2] != prepare(name, 2)[2]
    ours = jax.eval_shape(workload.fl_step, *jax.tree.map(fl.tensor, inputs))
    theirs = jax.eval_shape(workload.jax_step, *in_jax_layout(workload, inputs))
    assert [x.size for x in jax.tree.leaves(ours)] == [x.size for x in jax.tree.leaves(theirs)]


def test_multiply_adds_are_those_of_the_model():
    def count(name):
        return count_multiply_adds(*prepare(name, None)[:2])

    # A layer has three products, but the first needs no gradient of its input.
    assert count("mlp") == 300 * 600 * (2 * 600 + 3 * 600 + 3 * 10)
    later = 64 * 9 + 64 * 96 + 96 * 25 + 96 * 32
    assert count("depthwise") == 32 * (28 * 28 * (2 * 16 * 64 + 3 * later) + 3 * 32 * 10)
    assert count("gpt") == 3 * 2 * 768 * 256 * (3 * (12 * 256 + 769) + 1000)

    def strided(x, w):
        return jax.lax.conv(x, w, (2, 2), "SAME").sum()

    x, w = np.ones((2, 3, 8, 8), "float32"), np.ones((5, 3, 3, 3), "float32")
    assert multiply_adds_in(jax.grad(strided, (0, 1)), x, w) == 3 * 2 * 4 * 4 * w.size


def test_the_peak_is_a_possible_rate():
    assert 1e7 < measure_peak("cpu")[0] < 1e14


def test_each_kind_of_swept_case_traces():
    for case in {label.split(":")[0]: case for label, case in sweep.all_cases().items()}.values():
        jax.eval_shape(case.op, *(jax.ShapeDtypeStruct(shape, "float32") for shape in case.shapes))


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


def test_the_pages_have_a_place_for_every_part():
    for path in set(map(publish.page_of, publish.PARTS)):
        page, parts = path.read_text(), [x for x in publish.PARTS if publish.page_of(x) == path]
        assert [page.count(publish.marker(part)) for part in parts] == [1] * page.count(publish.END)


def test_the_chart_shows_losses_and_keeps_its_caption_as_text(tmp_path):
    caption = "<b>$5 & $6</b>"
    chart.draw(RESULTS, caption, tmp_path / "chart.svg")
    texts = set(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert {caption, "0.50x", "8.00x", "2.00x", "100.00x"} <= texts


def test_the_profile_names_the_steps():
    assert "matmul" in steps.largest_shares(fl.profile(lambda x: fl.tanh(x @ x), fl.ones(256, 256)))
