"""A Network as SVG: forward nodes down the left, and each backward node beside its own."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from functorch_lite._io.files import FilePath
from functorch_lite.errors import ArgumentError
from functorch_lite.graph._display import listing
from functorch_lite.graph._nodes import Graph, Node, show_type

_MOST_ROWS = 80
_WIDTH, _HEIGHT, _PITCH, _GAP, _MARGIN, _TOP = 280, 38, 54, 50, 110, 46
_CHARACTERS = 36  # that fit on a box's line
_FILLS = {"parameter": "#d9ead3", "input": "#fff2cc", "constant": "#eeeeee"}
_FORWARD, _BACKWARD = "#dbe9f8", "#fbe0dc"


@dataclass
class _Row:
    left: Node | None = None
    right: Node | None = None
    hidden: list[Node] = field(default_factory=list)  # the nodes that a summary row stands for


class Drawing:
    """A picture of a Network. A notebook shows it, and `svg` is its text."""

    def __init__(self, graph: Graph) -> None:
        self.svg, self._totals = _svg(graph), listing.totals(graph.nodes)

    def save(self, path: FilePath) -> None:
        """Write it as an SVG file."""
        if Path(path).suffix.lower() in (".png", ".jpg", ".jpeg", ".pdf"):
            hint = "give the file a name that ends in .svg."
            raise ArgumentError("a drawing is saved only as SVG.", hint, op="Drawing.save")
        Path(path).write_text(self.svg, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<drawing: {self._totals}>"

    def _repr_svg_(self) -> str:
        return self.svg


def _backward_nodes(graph: Graph) -> dict[int, int]:
    """For each node of a backward pass, the index of the forward node to draw it beside."""
    beside: dict[int, int] = {}
    for node in graph.nodes:
        earlier = [beside[s.index] for s in node.operands if s.index in beside]
        if node.forward:
            beside[node.symbol.index] = beside.get(node.forward.index, node.forward.index)
        elif earlier:
            beside[node.symbol.index] = min(earlier)
    forward_uses = {
        s.index for n in graph.nodes if n.symbol.index not in beside for s in n.operands
    }
    for node in graph.nodes:  # the seed of the pass, which nothing else uses
        for symbol in node.operands if node.forward else ():
            if symbol.index > node.forward.index and symbol.index not in forward_uses:  # type: ignore[union-attr]
                beside.setdefault(symbol.index, symbol.index)
    return beside


def _rows(graph: Graph) -> list[_Row]:
    beside = _backward_nodes(graph)
    rules: dict[int, list[Node]] = {}
    for index, anchor in sorted(beside.items()):
        rules.setdefault(anchor, []).append(graph.nodes[index])
    rows = []
    for index in _reading_order(graph):
        first, *later = rules.get(index) or [None]  # type: ignore[list-item]
        rows += [_Row(right=node) for node in reversed(later)]  # the backward pass runs upward
        if first or index not in beside:
            rows.append(_Row(None if index in beside else graph.nodes[index], first))
    if len(rows) <= _MOST_ROWS:
        return rows
    half = _MOST_ROWS // 2
    hidden = [node for row in rows[half:-half] for node in (row.left, row.right) if node]
    return [*rows[:half], _Row(hidden=hidden), *rows[-half:]]


def _reading_order(graph: Graph) -> list[int]:
    """The nodes' indices, with each leaf just before its first use."""
    order: dict[int, None] = {}
    for node in graph.nodes:
        if node._operation:
            order |= dict.fromkeys(symbol.index for symbol in (*node.operands, node.symbol))
    return [*(i for i in range(len(graph.nodes)) if i not in order), *order]


def _svg(graph: Graph) -> str:
    rows = _rows(graph)
    columns = 2 if any(row.right for row in rows) else 1
    width = 2 * _MARGIN + columns * _WIDTH + (columns - 1) * _GAP
    height = _TOP + len(rows) * _PITCH
    places = {
        node.symbol.index: (column, number)
        for number, row in enumerate(rows)
        for column, node in enumerate((row.left, row.right))
        if node
    }
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="monospace" font-size="12">',
        '<defs><marker id="fl-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" '
        'markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z" fill="#666"/></marker></defs>',
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    for column, title in enumerate(["forward", "backward"][:columns]):
        parts.append(
            _text(_x(column) + _WIDTH // 2, 26, title, 'font-weight="bold" font-size="14"')
        )
    outputs = {symbol.index for symbol in graph.outputs}
    for index, (column, number) in places.items():
        parts += _edges(graph.nodes[index], places)
        parts.append(_box(graph.nodes[index], column, number, index in outputs))
    for number, row in enumerate(rows):
        if row.hidden:
            common = Counter(node.op for node in row.hidden).most_common(2)
            ops = ", ".join(f"{count:,} {op[:16]}" for op, count in common)
            label = f"... {len(row.hidden):,} more nodes: {ops} ..."
            parts.append(_text(width // 2, _y(number) + 24, listing.printable(label)))
    return "\n".join([*parts, "</svg>"])


def _x(column: int) -> int:
    return _MARGIN + column * (_WIDTH + _GAP)


def _y(row: int) -> int:
    return _TOP + row * _PITCH


def _text(x: int, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="middle" {style}>{escape(text)}</text>'


def _box(node: Node, column: int, row: int, is_output: bool) -> str:
    def fitted(text: str) -> str:
        return text if len(text) <= _CHARACTERS else f"{text[: _CHARACTERS - 3]}..."

    name = f" {listing.printable(node.name)}" if node.name else ""
    first = f"{node.symbol} {listing.expression(node)}{name}"
    second = f"{show_type(node._types[0])} {listing.place(node.filename, node.lineno)}"
    fill = _FILLS[node.op] if not node._operation else _BACKWARD if column else _FORWARD
    x, y = _x(column), _y(row)
    return (
        f"<g><title>{escape(first)}\n{escape(second)}</title>"
        f'<rect x="{x}" y="{y}" width="{_WIDTH}" height="{_HEIGHT}" rx="6" fill="{fill}" '
        f'stroke="#444" stroke-width="{2.5 if is_output else 0.7}"/>'
        + _text(x + _WIDTH // 2, y + 16, fitted(first))
        + _text(x + _WIDTH // 2, y + 31, fitted(second), 'fill="#555"')
        + "</g>"
    )


def _edges(node: Node, places: dict[int, tuple[int, int]]) -> Iterator[str]:
    """Arrows from the operands in the node's own column, and a dashed one from its forward node."""
    column, row = places[node.symbol.index]
    style = 'fill="none" stroke="#666" marker-end="url(#fl-arrow)"'
    x, middle = _x(column), _y(row) + _HEIGHT // 2
    if node.forward and places.get(node.forward.index, (1, 0))[0] == 0 and column:
        start = _y(places[node.forward.index][1]) + _HEIGHT // 2
        yield f'<path d="M{x - _GAP} {start}L{x} {middle}" stroke-dasharray="4 3" {style}/>'
    for index in dict.fromkeys(symbol.index for symbol in node.operands):
        source_column, source = places.get(index, (None, 0))
        if source_column != column:
            continue
        if abs(source - row) == 1:
            ends = (
                (_y(source) + _HEIGHT, _y(row)) if source < row else (_y(source), _y(row) + _HEIGHT)
            )
            yield f'<path d="M{x + _WIDTH // 2} {ends[0]}V{ends[1]}" {style}/>'
        else:  # around the outside, further out for a longer jump
            side, start = x + column * _WIDTH, _y(source) + _HEIGHT // 2
            out = side + (2 * column - 1) * min(20 + 10 * abs(source - row), _MARGIN + 20)
            curve = f"M{side} {start}C{out} {start} {out} {middle} {side} {middle}"
            yield f'<path d="{curve}" {style}/>'
