"""`profile`: its counts against PyTorch's and against arithmetic, and where it puts the time."""

from xml.etree import ElementTree

import jax
import pytest
import torch

import functorch_lite as fl
from functorch_lite import nn
from functorch_lite.graph._debug.costs import busy_times
from tests.editing.models import MODEL, X, draw, loss, twin
from tests.oracle import to_torch

pytestmark = pytest.mark.default_flags


def layers(nn):
    return nn.Sequential(
        nn.Conv2d(2, 4, 3, padding=1),
        nn.Tanh(),
        nn.Conv2d(4, 4, 3, padding=1),
        nn.Flatten(),
        nn.Linear(256, 8),
    )


def test_flops_and_saved_bytes():
    from torch.utils.flop_counter import FlopCounterMode

    with fl.rng(0):
        model, x = layers(nn), draw(3, 2, 8, 8)
    report = fl.profile(fl.grad(loss), model, x)
    with FlopCounterMode(display=False) as forward:
        value = loss(twin(model, layers(torch.nn)), to_torch(x))
    with FlopCounterMode(display=False) as backward:
        value.backward()
    assert sum(row.forward_flops for row in report.rows) == forward.get_total_flops()
    assert sum(row.backward_flops for row in report.rows) == backward.get_total_flops()
    saved = {row.module: row.saved_bytes for row in report.by_module()}
    image = 3 * 4 * 8 * 8 * 4
    assert (saved["0"], saved["1"] + saved["2"], saved["4"]) == (0, image, image)
    plain = fl.jit(fl.grad(loss)).lower(model, x).compile()  # labels must not change the program
    assert report.temporary_bytes == plain.memory_analysis().temp_size_in_bytes
    assert sum(row.seconds for row in report.by_op()) == pytest.approx(report.seconds)


def test_time_goes_to_the_module_and_the_pass_that_take_it():
    with fl.rng(0):
        model = nn.Sequential(nn.Linear(4, 512), nn.Linear(512, 512), nn.Linear(512, 4))
    step = fl.jit(fl.value_and_grad(loss), donate_argnames="model")
    report = fl.profile(step, model, draw(1024, 4))
    slowest = max(report.rows, key=lambda row: row.seconds)
    assert (slowest.module, slowest.op) == ("1", "linear")
    assert min(slowest.forward_seconds, slowest.backward_seconds) > 0
    assert slowest.backward_flops == 2 * slowest.forward_flops == 4 * 1024 * 512 * 512
    assert "fusions" in repr(report)
    assert report.table("op").splitlines()[1].startswith("linear")
    assert {"1", "linear"} <= set(ElementTree.fromstring(report._repr_svg_()).itertext())


def test_loops_and_checkpoints():
    def looped(model, x, wrap):
        return fl.scan(lambda x, _: (wrap(model)(x), None), x, length=5)[0].sum()

    plain, saving = (
        fl.profile(fl.value_and_grad(looped), MODEL, X, wrap)
        for wrap in (lambda f: f, fl.checkpoint)
    )
    blocks = [row for row in plain.by_module() if row.module.startswith("blocks")]
    assert [(row.module, row.forward_flops) for row in blocks] == [
        ("blocks.0", 480),
        ("blocks.1", 480),
    ]
    assert sum(row.saved_bytes for row in saving.rows) == 5 * 3 * 4 * 4
    assert sum(row.saved_bytes for row in plain.rows) > 3 * 5 * 3 * 4 * 4
    assert sum(row.backward_flops for row in saving.rows) > sum(
        r.backward_flops for r in plain.rows
    )


def test_overlapping_operations_share_their_time():
    events = [(0, "a", 1), (4, "b", 1), (8, "a", -1), (10, "b", -1), (50, "b", 1), (60, "b", -1)]
    assert busy_times(events) == {"a": 6, "b": 14}


def test_mistakes():
    with pytest.raises(fl.TransformError, match="outermost"):
        jax.jit(lambda x: fl.profile(fl.sin, x))(X)
    with pytest.raises(fl.TransformError, match="return what the function computes"):
        fl.profile(lambda x: None, X)
