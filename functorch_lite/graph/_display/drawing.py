"""A Network as SVG: forward nodes down the left, and each backward node beside its own."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path

from functorch_lite._io.files import FilePath
from functorch_lite._naming.paths import folding
from functorch_lite.errors import ArgumentError
from functorch_lite.graph._display import listing
from functorch_lite.graph._nodes import Graph, Node, show_type

_MOST_ROWS, _MOST_UNFOLDED = 80, 40  # rows, and nodes of the forward pass
_WIDTH, _HEIGHT, _PITCH, _GAP, _MARGIN, _TOP = 280, 38, 54, 50, 110, 46
_SCREEN = 900  # the height to which a folded drawing shrinks, while it stays legible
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

    def __init__(self, graph: Graph, depth: int | None = None) -> None:
        self.svg, self._totals = _svg(graph, depth), listing.totals(graph.nodes)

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


def _folded(graph: Graph, beside: dict[int, int], depth: int | None) -> dict[int, list[Node]]:
    """The nodes that each box stands for, by the index of the last, which is an op if any is."""
    shown = folding((node.module for node in graph.nodes), depth)
    runs: dict[int, int] = {}  # for a forward node in a folded module, the first op of that call
    last: Node | None = None
    for node in (n for n in graph.nodes if n._operation and n.symbol.index not in beside):
        if path := shown[node.module]:
            goes_on = last is not None and shown[last.module] == path
            run = runs[last.symbol.index] if last and goes_on else node.symbol.index
            own = (s for s in node.operands if graph.nodes[s.index].op in ("parameter", "constant"))
            runs |= {s.index: run for s in (*own, node.symbol) if s.index not in runs}
        last = node
    boxes: dict[tuple[int, bool], list[Node]] = {}
    for index, node in enumerate(graph.nodes):
        run_or_none = runs.get(beside.get(index, index))
        key = (index, False) if run_or_none is None else (run_or_none, index in beside)
        path = shown[graph.nodes[key[0]].module] if run_or_none is not None else node.module
        boxes.setdefault(key, []).append(replace(node, module=path))
    return {nodes[-1].symbol.index: nodes for nodes in boxes.values()}


def _merged(boxes: dict[int, list[Node]], box_of: dict[int, Node]) -> dict[int, Node]:
    """One node for each box, which reads the boxes that its nodes read."""
    merged = {}
    for index, nodes in sorted(boxes.items()):
        sources = (box_of[symbol.index].symbol for node in nodes for symbol in node.operands)
        operands = tuple(symbol for symbol in sources if symbol.index != index)
        forward = next((box_of[node.forward.index].symbol for node in nodes if node.forward), None)
        merged[index] = replace(nodes[-1], operands=operands, forward=forward)
    return merged


def _rows(nodes: dict[int, Node], beside: dict[int, int]) -> list[_Row]:
    rules: dict[int, list[Node]] = {}
    for index, anchor in sorted(beside.items()):
        rules.setdefault(anchor, []).append(nodes[index])
    rows = []
    for index in _reading_order(nodes):
        first, *later = rules.get(index) or [None]  # type: ignore[list-item]
        rows += [_Row(right=node) for node in reversed(later)]  # the backward pass runs upward
        if first or index not in beside:
            rows.append(_Row(None if index in beside else nodes[index], first))
    if len(rows) <= _MOST_ROWS:
        return rows
    half = _MOST_ROWS // 2
    hidden = [node for row in rows[half:-half] for node in (row.left, row.right) if node]
    return [*rows[:half], _Row(hidden=hidden), *rows[-half:]]


def _reading_order(nodes: dict[int, Node]) -> list[int]:
    """The nodes' indices, with each leaf just before its first use."""
    order: dict[int, None] = {}
    for node in nodes.values():
        if node._operation:
            order |= dict.fromkeys(symbol.index for symbol in (*node.operands, node.symbol))
    return [*(i for i in nodes if i not in order), *order]


def _svg(graph: Graph, depth: int | None) -> str:
    beside = _backward_nodes(graph)
    depth = 0 if depth is None and len(graph.nodes) - len(beside) <= _MOST_UNFOLDED else depth
    boxes = _folded(graph, beside, depth)
    box_of = {node.symbol.index: held[-1] for held in boxes.values() for node in held}
    nodes = _merged(boxes, box_of)
    rows = _rows(nodes, {i: box_of[j].symbol.index for i, j in beside.items() if i in nodes})
    columns = 2 if any(row.right for row in rows) else 1
    width = 2 * _MARGIN + columns * _WIDTH + (columns - 1) * _GAP
    height = _TOP + len(rows) * _PITCH
    folded = {index for index, node in nodes.items() if node.module and depth != 0}
    scale = min(max(_SCREEN / height, 0.75), 1) if folded else 1
    places = {
        node.symbol.index: (column, number)
        for number, row in enumerate(rows)
        for column, node in enumerate((row.left, row.right))
        if node
    }
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" '
        f'width="{round(width * scale)}" height="{round(height * scale)}" '
        f'viewBox="0 0 {width} {height}" font-family="monospace" font-size="12">',
        '<defs><marker id="fl-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" '
        'markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z" fill="#666"/></marker></defs>',
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    for column, title in enumerate(["forward", "backward"][:columns]):
        parts.append(
            _text(_x(column) + _WIDTH // 2, 26, title, 'font-weight="bold" font-size="14"')
        )
    outputs = {box_of[symbol.index].symbol.index for symbol in graph.outputs}
    for index, (column, number) in places.items():
        parts += _edges(nodes[index], places)
        parts.append(_box(boxes[index], column, number, index in outputs, index in folded))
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


def _box(nodes: list[Node], column: int, row: int, is_output: bool, is_folded: bool) -> str:
    def fitted(text: str) -> str:
        return text if len(text) <= _CHARACTERS else f"{text[: _CHARACTERS - 3]}..."

    node, module = nodes[-1], listing.printable(nodes[-1].module)
    name = f" {listing.printable(node.name)}" if node.name else ""
    first = f"{node.symbol} {listing.expression(node)}{name}"
    second = f"{show_type(node._types[0])} {listing.place(node.filename, node.lineno)}"
    title, type_ = f"{first}\n{second}" + f"\nin {module}" * bool(module), show_type(node._types[0])
    room = _CHARACTERS if is_folded else max(_CHARACTERS - len(type_) - 1, 8)
    module = module if len(module) <= room else f"...{module[3 - room :]}"  # its end says the most
    if is_folded:
        ops = Counter(each.op for each in nodes if each._operation)
        total = listing.count(ops.total(), "op")
        first, second = module, total if column else f"{type_} {total}"
        listed = ", ".join(f"{number} {op}" for op, number in ops.most_common())
        title = "\n".join(map(listing.printable, (node.module, listed)))
    elif module:
        second = f"{type_} {module}"
    fill = _FILLS[node.op] if not node._operation else _BACKWARD if column else _FORWARD
    x, y = _x(column), _y(row)
    return (
        f"<g><title>{escape(title)}</title>"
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
