"""Every ```python block in the README and the docs runs, top to bottom for each page."""

import re
import sys
import types
from pathlib import Path

import pytest

import functorch_lite as fl

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(p.read_text())
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module, text = types.ModuleType("page"), page.read_text()
    monkeypatch.setitem(sys.modules, "page", module)
    with fl.rng(0):  # so that a page's manual_seed ends with the test
        for block in BLOCK.finditer(text):
            padding = "\n" * text.count("\n", 0, block.start(1))  # tracebacks show the page's lines
            exec(compile(padding + block[1], page, "exec"), vars(module))


def test_links_resolve():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
