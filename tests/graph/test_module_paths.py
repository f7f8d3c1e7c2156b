"""Every report says in which module, and a long one folds by module."""

import math
from xml.etree import ElementTree

import jax
import pytest

import functorch_lite as fl
from functorch_lite._naming.paths import folding
from tests.editing.models import MODEL, X, draw, loss, transformer

SVG = "{http://www.w3.org/2000/svg}"
LAYERS = [f"layers.{i}" for i in range(12)]


def test_explain():
    model = MODEL.replace({"blocks.1.fc.weight": fl.full((4, 4), 3e38)})
    report = fl.explain(lambda model, x: model.blocks[1](x).sum(), model, fl.ones(1, 4))
    assert (report.op, report.module) == ("linear", "blocks.1.fc")
    assert repr(report).startswith("linear in blocks.1.fc made inf")


def test_a_recording_and_its_saved_plan(tmp_path):
    apply = jax.jit(lambda block, x: block(x))

    def f(model, x):
        return apply(model.blocks[1], apply(model.blocks[0], x)).sum()

    net = fl.record(f, MODEL, {"x": X}).differentiate()
    paths = ["blocks.0.fc", "blocks.1.fc"]
    assert [node.module for node in net if node.op == "linear"] == paths
    assert [node.module for node in net if node.op == "linear.vjp"] == paths[::-1]
    net.plan().save(tmp_path / "net.plan")
    for text in (net.describe(), fl.load_plan(tmp_path / "net.plan").describe()):
        assert text.count("in blocks.1.fc") == 2


@pytest.mark.parametrize("wrap", [lambda f: f, fl.jit, fl.grad, lambda f: fl.capture(f, "head")])
def test_errors(wrap):
    model = MODEL.replace({"blocks.1.fc.weight": fl.ones(4, 5)})
    with pytest.raises(
        fl.ShapeError, match=r"\nIn the module blocks\.1\.fc \(Linear\)\."
    ) as raised:
        wrap(loss)(model, X)
    assert (raised.value.op, raised.value.module) == ("linear", "blocks.1.fc")


def test_xlas_names():
    program = fl.jit(fl.grad(loss)).lower(MODEL, X).compile().as_text()
    names = [line.partition("op_name=")[2] for line in program.splitlines()]
    assert any("blocks.1.fc" in name and "transpose(" in name for name in names)
    assert any("blocks.0.fc" in name and "transpose(" not in name for name in names)


def test_blocks_are_the_outermost_repeated_modules():
    paths = ["0.wte", "0.h.0.mlp.0", "0.h.0.mlp.1", "0.h.1.mlp.0", "0.h.1", "0.out.0", "1.fc", ""]
    shown = ["0.wte", "0.h.0", "0.h.0", "0.h.1", "0.h.1", "0.out.0", "1.fc", ""]
    assert list(map(folding(paths, None).get, paths)) == shown
    assert folding(paths, 2)["0.h.0.mlp.1"] == "0.h"
    with pytest.raises(fl.ArgumentError, match="depth"):
        folding(paths, -1)


def test_a_folded_flow_has_each_blocks_output_and_gradients():
    flow = fl.gradient_flow(loss, MODEL, X)
    assert [row.module for row in flow if row.op == "linear"] == [
        "blocks.0.fc",
        "blocks.1.fc",
        "head",
    ]
    (row,) = (row for row in flow.fold() if row.module == "blocks.0")
    values, grads = fl.capture_grads(loss, "blocks.0")(MODEL, X)
    weights = fl.grad(loss)(MODEL, X).blocks[0].parameters()
    assert row.activation_norm == pytest.approx(values["blocks.0"].norm().item(), 1e-5)
    assert row.gradient_norm == pytest.approx(grads["blocks.0"].norm().item(), 1e-5)
    total = math.hypot(*(w.norm().item() for w in weights))
    assert row.parameter_gradient_norm == pytest.approx(total, 1e-5)
    assert flow.fold(0).rows == flow.rows


def test_twelve_layers_fit_a_screen():
    model, x = transformer(12), draw(1, 2, 8)
    lines = repr(fl.gradient_flow(loss, model, x)).splitlines()
    assert len(lines) < 20
    assert [line.split()[0] for line in lines if line.startswith("layers")] == LAYERS

    net = fl.record(loss, model, {"x": x}).differentiate()
    picture = ElementTree.fromstring(net.draw().svg)
    assert int(picture.get("height")) < 1000
    rows = {}
    for box in picture.iter(f"{SVG}g"):
        rows.setdefault(box.find(f"{SVG}text").text, []).append(box.find(f"{SVG}rect").get("y"))
    assert all(len(rows[name]) == 2 and len(set(rows[name])) == 1 for name in LAYERS)
    assert "layers.0.self_attn" in net.draw(depth=3).svg
