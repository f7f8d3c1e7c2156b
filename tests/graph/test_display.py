"""What a notebook shows."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

import functorch_lite as fl
from tests.graph.models import draw, small

NAME = '<img src=x onerror="f()"> & </text>\n\x00'
SVG = "{http://www.w3.org/2000/svg}"


def loss(params):
    return fl.tag(params[NAME].log(), NAME + "tag").sum()


def test_names_stay_text():
    params = {NAME: draw(3) / 0}
    net = fl.record(loss, params)
    views = [net, net.plan(), fl.explain(loss, params), fl.gradient_flow(loss, params)]
    for page in [*(view._repr_html_() for view in views), net.differentiate().draw()._repr_svg_()]:
        root = ElementTree.fromstring(page)
        assert '<img src=x onerror="f()"> & </text>' in "".join(root.itertext())
        assert not [element for element in root.iter() if element.tag.endswith("img")]
    assert len(net.describe().splitlines()) == len(net) + 1


def test_a_rule_is_drawn_beside_its_op(tmp_path):
    net = small().differentiate()
    net.draw().save(tmp_path / "net.svg")
    with pytest.raises(fl.ArgumentError, match="only as SVG"):
        net.draw().save(tmp_path / "net.png")
    boxes = {
        group.find(f"{SVG}title").text.split()[0]: group.find(f"{SVG}rect").attrib
        for group in ElementTree.parse(tmp_path / "net.svg").iter(f"{SVG}g")
    }
    assert len({(box["x"], box["y"]) for box in boxes.values()}) == len(net)
    for node in filter(lambda node: node.forward, net):
        rule, op = boxes[repr(node.symbol)], boxes[repr(node.forward)]
        assert rule["y"] == op["y"]
        assert int(rule["x"]) > int(op["x"]) + int(op["width"])


def test_a_constant_shows_its_number():
    net = fl.record(lambda w: (w * fl.tensor(2.5)).sum(), draw(3)).differentiate()
    constants = [line.split()[2] for line in net.describe().splitlines() if " constant " in line]
    assert constants == ["2.5", "1"]


def test_a_notebooks_cell_is_named_by_its_prompt(tmp_path, monkeypatch):
    pytest.importorskip("ipykernel")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    cells = ["import functorch_lite as fl", "y = 0\nprint(fl.explain(lambda x: x.log(), -1.0))"]
    script = f"""
from ipykernel.compiler import XCachingCompiler
from IPython import InteractiveShell
shell = InteractiveShell.instance(compiler_class=XCachingCompiler)
for cell in {cells!r}:
    shell.run_cell(cell, store_history=True).raise_error()
"""
    assert "In[2]:2: print(" in subprocess.check_output([sys.executable, "-c", script], text=True)
