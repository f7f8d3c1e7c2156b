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
            if "import asdex" in block[1]:  # a page's last block, since 0.5.2 fails on JAX 0.12
                pytest.importorskip("asdex", exc_type=ImportError)
            padding = "\n" * text.count("\n", 0, block.start(1))  # tracebacks show the page's lines
            exec(compile(padding + block[1], page, "exec"), vars(module))


def test_excerpts_and_commands_exist():
    """A ```py block quotes code that runs elsewhere, and `make` commands name real targets."""
    text = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    folders = [ROOT / "functorch_lite", ROOT / "tests"]
    source = "".join(path.read_text() for folder in folders for path in folder.rglob("*.py"))
    excerpts = re.findall(r"^```py\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert not [excerpt for excerpt in excerpts if excerpt not in source]
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make ([\w-]+)", text, re.MULTILINE)) <= set(targets)


def test_links_resolve():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
