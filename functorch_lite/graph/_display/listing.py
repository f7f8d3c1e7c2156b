"""Nodes as lines of text and as rows of a table."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from functorch_lite._recording.operations import Call, Mapped, NoGrad, layers
from functorch_lite.dtypes._types import CATEGORIES
from functorch_lite.graph._display import html as _html
from functorch_lite.graph._nodes import Graph, Node, show_type
from functorch_lite.graph._regions import Group, Region, Scan

_HEADER = ("symbol", "node", "type", "notes", "line")


class Text(str):
    """A string that stands for the value whose repr it is."""

    def __repr__(self) -> str:
        return str(self)


def printable(text: str) -> str:
    """A user's name on one line, without control characters."""
    return text if text.isprintable() else repr(text)[1:-1]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def totals(nodes: Sequence[Node]) -> str:
    kinds = Counter(node.op for node in nodes if not node._operation)
    counts = [count(kinds[kind], kind) for kind in ("parameter", "input")]
    return ", ".join([count(len(nodes), "node"), *counts])


def place(filename: str | None, lineno: int | None) -> str:
    """The file's name and the line. A notebook's cell goes by its prompt, as in a traceback."""
    if not filename:
        return ""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = shell and shell.compile.format_code_name(filename)
    return f"{printable(cell[1] if cell else os.path.basename(filename))}:{lineno}"


def expression(node: Node) -> str:
    """The node as a call, with the settings that the user passed."""
    if node._operation is None:
        is_number = node.op == "constant" and not node.shape and node.dtype in CATEGORIES
        return f"{node.op} {np.asarray(node._value).item():g}" if is_number else node.op
    operation, operands = node._operation, [Text(repr(symbol)) for symbol in node.operands]
    while isinstance(operation, NoGrad | Mapped):
        operation = operation.inner
    if not isinstance(operation, Call):
        return f"{node.op}({', '.join(operands)})"
    feed = iter(operands)
    args, kwargs = operation.filled(lambda _: next(feed))
    shown = [*map(_show, args), *(f"{name}={_show(value)}" for name, value in kwargs.items())]
    return printable(f"{node.op}({', '.join(shown)})")


def _show(value: Any) -> str:
    if isinstance(value, slice):
        parts = ["" if x is None else repr(x) for x in (value.start, value.stop, value.step)]
        return ":".join(parts).removesuffix(":")
    if isinstance(value, list | tuple):
        items = ", ".join(map(_show, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if value is Ellipsis:
        return "..."
    return str(value) if hasattr(value, "itemsize") else repr(value)


def notes(node: Node, is_output: bool) -> str:
    found = [f'"{printable(node.name)}"'] if node.name else []
    found += [f"in {printable(node.module)}"] if node.module else []
    if node.forward:
        found.append(f"backward of {node.forward}")
    for layer in layers(node._operation) if node._operation and not node.forward else ():
        if isinstance(layer, Mapped | NoGrad):
            found.append("vmap" if isinstance(layer, Mapped) else "no_grad")
        elif isinstance(layer, Region) and not isinstance(layer, Group):
            size = count(sum(len(graph.nodes) for graph in layer.graphs), "node")
            steps = f"{count(layer.length, 'step')} of " if isinstance(layer, Scan) else ""
            found.append(steps + size)
    return ", ".join(found + ["output"] * is_output)


def rows(graph: Graph, nodes: Sequence[Node]) -> list[tuple[str, ...]]:
    outputs = {symbol.index for symbol in graph.outputs}
    return [
        (
            repr(node.symbol),
            expression(node),
            ", ".join(map(show_type, node._types)),
            notes(node, node.symbol.index in outputs),
            place(node.filename, node.lineno),
        )
        for node in nodes
    ]


def lines(graph: Graph, nodes: Sequence[Node]) -> list[str]:
    return _html.aligned(rows(graph, nodes))


def html(graph: Graph, nodes: Sequence[Node], summary: str) -> str:
    if len(nodes) > _html.MOST_ROWS:
        common = Counter(node.op for node in nodes).most_common(8)
        summary += "\nmost common: " + ", ".join(f"{op} ({number:,})" for op, number in common)
    return _html.table(_HEADER, rows(graph, nodes), summary)
