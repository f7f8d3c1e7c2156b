"""Write the type stubs, the table of ops and the snapshot of the public names.

Run `make generate` after changing an op or a public name. A test fails while they are out of date.
"""

import ast
import importlib
import inspect
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import functorch_lite  # noqa: F401 (declares the ops)
from functorch_lite import _registry
from tools import surface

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

from functorch_lite._rules.arguments import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor
"""
TENSORS = ("Array", "Index", "Mask", "Operand", "Raw", "Tensor")
BUILTINS = ("bool", "complex", "float", "int", "slice")  # ops and dtypes shadow these names
KNOWN = ("Any", "Callable", "Literal", "None", "Sequence", "dict", "list", "str", "tuple", "type")


class Stub:
    """The text of one stub file, and the imports that its annotations need."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.lines: list[str] = []

    def annotation(self, text: str, function: Callable[..., Any], tensor: str) -> str:
        def translate(match: re.Match[str]) -> str:
            word, scope = match[0], inspect.unwrap(function).__globals__
            if word in TENSORS:
                return tensor
            if word in BUILTINS:
                return f"builtins.{word}"
            if word not in KNOWN and word in scope:
                self.imports.add(import_line(word, scope))
            return word

        return re.sub(r"""(?<![.'"\w])[A-Za-z_]\w*""", translate, text)

    def define(self, name: str, function: Callable[..., Any], indent: str = "") -> None:
        signature = inspect.signature(function)
        parameters = [
            p.replace(
                annotation=Code(self.annotation(p.annotation, function, "TensorLike")),
                default=p.default if p.default is p.empty else default(p.default),
            )
            for p in signature.parameters.values()
        ]
        if indent:
            own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
            parameters = [own, *parameters[parameters[0].kind != own.VAR_POSITIONAL :]]
        result = Code(self.annotation(signature.return_annotation, function, "Tensor"))
        summary = (inspect.getdoc(function) or "").partition("\n")[0].replace("\\", "\\\\")
        header = f"def {name}{inspect.Signature(parameters, return_annotation=result)}:"
        self.lines += [indent + header, f'{indent}    """{summary} """']

    def text(self, preamble: Iterable[str] = ()) -> str:
        return "\n".join([HEADER, *sorted(self.imports), *preamble, *self.lines, ""])


class Code(str):
    """Text that a signature prints without quotes."""

    def __repr__(self) -> str:
        return self


def default(value: Any) -> Any:
    return value if re.fullmatch(r"None|True|False|[-+.\de]+|'.*'", repr(value)) else Code("...")


def import_line(name: str, scope: dict[str, Any]) -> str:
    """An import of `name`, the same whichever module of ops has it in scope."""
    value = scope[name]
    if inspect.ismodule(value):
        return f"import {value.__name__} as {name}"
    if hasattr(sys.modules["functorch_lite._rules"], name):
        return f"from functorch_lite._rules import {name}"
    modules = sorted(m for m in sys.modules if m.startswith("functorch_lite._ops."))
    home = next(m for m in [*modules, scope["__name__"]] if vars(sys.modules[m]).get(name) is value)
    is_class = inspect.isclass(value) and value is not Any
    return f"from {value.__module__ if is_class else home} import {name}"


def module_stub(name: str, place: str) -> tuple[Path, str]:
    module, stub = importlib.import_module(name), Stub()
    source = Path(inspect.getfile(module))
    for op, function in _registry.namespace(place).items():
        stub.define(op, function)
    # Whatever the module imports or assigns by hand stays as it is written.
    written = [ast.unparse(node) for node in ast.parse(source.read_text()).body[1:]]
    kept = [line for line in written if not re.search("_publish|_with_hints|^__all__", line)]
    return source.with_suffix(".pyi"), stub.text([*kept, f"__all__ = {sorted(module.__all__)}"])


def methods_stub() -> tuple[Path, str]:
    stub = Stub()
    stub.lines.append("class Methods:")
    for name, function in _registry.namespace("Tensor").items():
        stub.define(name, function, "    ")
    for name, function in _registry.namespace("property").items():
        stub.lines.append("    @property")
        stub.define(name, function, "    ")
    return ROOT / "functorch_lite/_tensor/methods.pyi", stub.text()


def sentence(text: str | None) -> str:
    return f"{text[0].upper()}{text[1:].removesuffix('.')}." if text else ""


def ops_table() -> tuple[Path, str]:
    rows = []
    for op in _registry.DECLARATIONS:
        paths = [p.replace("property.", "Tensor.") for p in op.paths if "internal." not in p]
        if not paths:
            continue
        dtypes = ", ".join(c.name.lower() for c in sorted(op.accepts)) if op.accepts else "all"
        if op.definition is None:
            derivative = "composition"
        else:
            reason = op.definition.nondifferentiable
            derivative = f"none: {reason}" if reason else "explicit rule"
        names = ", ".join(f"`{path}`" for path in paths)
        cells = [names, dtypes, op.promote or "", derivative, sentence(op.differs)]
        rows.append(
            (op.name.lower(), "| " + " | ".join(c.replace("|", "\\|") for c in cells) + " |")
        )
    head = [
        "# Ops\n",
        "<!-- Written by tools/generate.py from the op declarations. Do not edit. -->\n",
        "`F` is `functorch_lite.nn.functional`. *Dtypes* are those the op computes in, after",
        "[promotion](architecture.md#promotion-kinds). A *composition* gets its derivative from",
        "the explicit rules of the ops, public or private, that it calls.",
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
