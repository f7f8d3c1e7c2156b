"""Write the type stubs, the table of ops and the snapshot of the public names.

Run `make generate` after changing an op or a public name. A test fails while they are out of date.
"""

import ast
import functools
import importlib
import inspect
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch

import functorch_lite as fl
from functorch_lite import _registry
from functorch_lite._rules.documenting import Code, differences, public_signature, short_name
from functorch_lite._tensor.writes import methods
from tools import rules, surface

ROOT = Path(__file__).parent.parent
SNAPSHOT = ROOT / "tests/public_api.txt"
MODULES = {
    "functorch_lite": "fl",
    "functorch_lite.fft": "fft",
    "functorch_lite.func": "func",
    "functorch_lite.linalg": "linalg",
    "functorch_lite.nn.functional": "F",
    "functorch_lite.special": "special",
}
HEADER = """\
# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Callable, Sequence
from typing import Any, Literal

from functorch_lite._rules.roles import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor
"""
SHADOWED = (bool, complex, float, int, slice)  # ops and dtypes have these names


class Stub:
    """The text of one stub file, and the imports that its annotations need."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.lines: list[str] = []

    def returned(self, hint: Any) -> str:
        """What the stub calls a class."""
        name, home = short_name(hint), getattr(hint, "__module__", "")
        if home.startswith(surface.PACKAGE) and hint is not fl.Tensor:
            self.imports.add(f"from {home} import {name}")
        elif home == "numpy":
            self.imports.add("import numpy as np")
            return f"np.{name}[Any]"
        return f"builtins.{name}" if hint in SHADOWED else name

    def passed(self, hint: Any) -> str:
        """The same for a parameter. A type checker must let through all that becomes a Tensor."""
        return "TensorLike" if hint is fl.Tensor else self.returned(hint)

    def define(self, name: str, function: Callable[..., Any], indent: str = "") -> None:
        signature = public_signature(function, self.passed, self.returned)
        parameters = [p.replace(default=default(p.default)) for p in signature.parameters.values()]
        if indent:
            own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
            parameters = [own, *parameters[parameters[0].kind != own.VAR_POSITIONAL :]]
        text = (inspect.getdoc(function) or "").replace("\\", "\\\\")
        end = "\n" if "\n" in text else " "
        header = f"def {name}{signature.replace(parameters=parameters)}:"
        self.lines += [indent + header, textwrap.indent(f'"""{text}{end}"""', indent + "    ")]

    def text(self, preamble: Iterable[str] = ()) -> str:
        return "\n".join([HEADER, *sorted(self.imports), *preamble, *self.lines, ""])


def default(value: Any) -> Any:
    is_plain = re.fullmatch(r"None|True|False|[-+.\de]+|'.*'", repr(value))
    return value if is_plain or value is inspect.Parameter.empty else Code("...")


def derived(theirs: Any, find: Callable[[str], Any]) -> dict[str, Callable[..., Any]]:
    """The names in PyTorch's namespace that are made on demand here, such as `add_`."""
    return {name: function for name in dir(theirs) if (function := find(name))}


def module_stub(name: str, place: str) -> tuple[Path, str]:
    module, stub = importlib.import_module(name), Stub()
    source = Path(inspect.getfile(module))
    theirs = {"fl": torch, "F": torch.nn.functional}.get(place)
    in_place = derived(theirs, functools.partial(methods.function_form, name))
    for op, function in (_registry.namespace(place) | in_place).items():
        stub.define(op, function)
    # Whatever the module imports or assigns by hand stays as it is written.
    written = [ast.unparse(node) for node in ast.parse(source.read_text()).body[1:]]
    kept = [
        line for line in written if not re.search("_publish|_with_hints|_scripting|^__all__", line)
    ]
    return source.with_suffix(".pyi"), stub.text([*kept, f"__all__ = {sorted(module.__all__)}"])


def methods_stub() -> tuple[Path, str]:
    stub = Stub()
    stub.lines.append("class Methods:")
    in_place = derived(torch.Tensor, methods.method)
    for name, function in (_registry.namespace("Tensor") | in_place).items():
        stub.define(name, function, "    ")
    for name, function in _registry.namespace("property").items():
        stub.lines.append("    @property")
        stub.define(name, function, "    ")
    return ROOT / "functorch_lite/_tensor/methods.pyi", stub.text()


def ops_table() -> tuple[Path, str]:
    rows = []
    for op in _registry.DECLARATIONS:
        paths = [p.replace("property.", "Tensor.") for p in op.paths if "internal." not in p]
        if not paths:
            continue
        dtypes = ", ".join(c.name.lower() for c in sorted(op.accepts)) if op.accepts else "all"
        names = ", ".join(f"`{path}`" for path in paths)
        cells = [names, dtypes, op.promote or "", rules.derivative(op), differences(op)]
        rows.append(
            (op.name.lower(), "| " + " | ".join(c.replace("|", "\\|") for c in cells) + " |")
        )
    head = [
        "# Ops\n",
        "<!-- Written by tools/generate.py from the op declarations. Do not edit. -->\n",
        "`F` is `functorch_lite.nn.functional`. *Dtypes* are those the op computes in, after",
        "[promotion](architecture.md#promotion-kinds). *Derivative* links to the VJP rules that",
        "run when the op is differentiated, as found by tracing its test samples. Which of them a",
        "call uses can depend on its arguments. Rules that only reshape, broadcast or convert are",
        "left out, unless the op has no others.\n",
        "[Conformance](conformance.md) measures the agreement with PyTorch, and",
        "[the page on derivatives](derivatives.md) has the differences that all ops share.\n",
        "| Names | Dtypes | Promotion | Derivative | Differences from PyTorch |",
        "|---|---|---|---|---|",
    ]
    return ROOT / "docs/ops.md", "\n".join([*head, *(row for _, row in sorted(rows)), ""])


def formatted(path: Path, text: str) -> str:
    for command in (["check", "--fix-only", "--select", "I,F401"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "-q", "--stdin-filename", str(path)]
        text = subprocess.check_output(ruff, input=text, text=True, cwd=ROOT)
    return text


def generated() -> dict[Path, str]:
    """The text that each generated file should have."""
    stubs = [methods_stub(), *(module_stub(name, place) for name, place in MODULES.items())]
    return dict([*((path, formatted(path, text)) for path, text in stubs), ops_table()])


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
    promised, offered = SNAPSHOT.read_text().splitlines(), list(surface.snapshot())
    for line in sorted(set(promised) - set(offered)):
        print(f"Changed or removed, which may break users' code: {line}")
    SNAPSHOT.write_text("\n".join([*offered, ""]))
