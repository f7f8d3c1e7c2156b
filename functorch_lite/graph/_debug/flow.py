"""`gradient_flow`: the size of each activation, and of the gradient that passes through it."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from functorch_lite._naming.paths import folding
from functorch_lite._recording.operations import core
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.graph._debug.inspection import Inspection, record_call
from functorch_lite.graph._display import html as _html
from functorch_lite.graph._display.listing import count, place, printable
from functorch_lite.graph._primitives import Plumbing

_HEADER = (
    *("module", "op", "name", "step", "shape"),
    *("activation", "gradient", "zeros", "weights' gradient", "line"),
)
_OPTIONAL = ("module", "weights' gradient")  # columns that are left out when they are empty
_MOST_LABELS = _MOST_UNFOLDED = 40


@dataclass(frozen=True)
class FlowRow:
    """One floating value. The norms are L2; `gradient_norm` is None if no gradient passes.

    `module` is the path of the module that made the value, or that first read a parameter. A row
    of a folded module is its last value, with the norm of all its parameters' gradients.
    """

    op: str
    name: str | None
    steps: tuple[int, ...]
    shape: tuple[int, ...]
    activation_norm: float
    gradient_norm: float | None
    zero_share: float  # of the activation's elements, from 0 to 1
    filename: str | None
    lineno: int | None
    module: str = ""
    parameter_gradient_norm: float | None = None


@dataclass(frozen=True, repr=False)
class GradientFlow:
    """What `gradient_flow` measured. It prints as a table; `pandas.DataFrame(flow.rows)` works.

    A long one is shown as `fold()` gives it.
    """

    rows: tuple[FlowRow, ...]
    _is_as_asked: bool = False

    def __iter__(self) -> Iterator[FlowRow]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def fold(self, depth: int | None = None) -> "GradientFlow":
        """The same with one row for each call of a module.

        Args:
            depth: how many parts those modules' paths have, where 0 folds nothing. By default they
                are the repeated blocks, such as a transformer's layers, and the other layers.
        """
        shown = folding((row.module for row in self.rows), depth)
        weights: dict[str, list[float]] = {}
        kept = []
        for row in self.rows:
            if row.op != "parameter" or not shown[row.module]:
                kept.append(row)
            elif row.gradient_norm is not None:
                weights.setdefault(shown[row.module], []).append(row.gradient_norm)
        rows: list[FlowRow] = []
        for (path, _), run in itertools.groupby(kept, lambda row: (shown[row.module], row.steps)):
            if not path:
                rows += run
                continue
            norm = math.hypot(*weights[path]) if path in weights else None
            rows.append(replace(list(run)[-1], module=path, parameter_gradient_norm=norm))
        return GradientFlow(tuple(rows), True)

    def _shown(self) -> tuple[FlowRow, ...]:
        return self.rows if self._is_as_asked or len(self) <= _MOST_UNFOLDED else self.fold().rows

    def _table(self) -> tuple[list[tuple[str, ...]], str]:
        """The header and the rows, and a note if they were folded."""
        rows = self._shown()
        columns = zip(_HEADER, *map(_cells, rows))
        kept = [column for column in columns if column[0] not in _OPTIONAL or any(column[1:])]
        note = (
            f"{len(self)} values, folded by module. fold(depth) goes deeper, and fold(0) shows all."
        )
        return list(zip(*kept)), note * (len(rows) < len(self))

    def __repr__(self) -> str:
        table, note = self._table()
        return "\n".join([*_html.aligned(table), note]).rstrip()

    def _repr_html_(self) -> str:
        (header, *rows), note = self._table()
        return _html.table(header, rows, f"gradient flow: {note or count(len(self), 'value')}")

    def plot(self) -> Any:
        """A matplotlib Figure of the ops' norms and zeros. It needs `functorch_lite[plot]`."""
        from matplotlib import pyplot

        rows = [row for row in self._shown() if row.op not in ("parameter", "input")]
        figure, (norms, zeros) = pyplot.subplots(
            2, sharex=True, height_ratios=(3, 1), figsize=(9, 5.5), layout="constrained"
        )
        for label in ("activation", "gradient"):
            sizes = np.array([getattr(row, f"{label}_norm") for row in rows], float)
            norms.plot(np.where(sizes > 0, sizes, np.nan), marker=".", label=label)
            for flags, marker, height, text in [
                (sizes == 0, "v", 0.02, "is zero"),
                (
                    [_is_bad(getattr(row, f"{label}_norm")) for row in rows],
                    "x",
                    0.98,
                    "is not finite",
                ),
            ]:
                if (places := np.flatnonzero(flags)).size:
                    heights, where = np.full(places.size, height), norms.get_xaxis_transform()
                    norms.plot(places, heights, marker, transform=where, label=f"{label} {text}")
        norms.set(yscale="log", ylabel="L2 norm")
        norms.legend()
        zeros.fill_between(range(len(rows)), [100 * row.zero_share for row in rows], step="mid")
        zeros.set(ylabel="zeros (%)", ylim=(0, 100), xlabel="ops, in the order of the forward pass")
        ticks = range(0, len(rows), len(rows) // _MOST_LABELS + 1)
        labels = [_label(rows[i]) for i in ticks]
        zeros.set_xticks(ticks, labels, rotation=90, parse_math=False)
        pyplot.close(figure)  # or a notebook would show it twice
        return figure


def _label(row: FlowRow) -> str:
    if row.module and not row.name:
        return printable(row.module)[-24:]
    return printable(row.name or row.op)[:24]


def _is_bad(norm: float | None) -> bool:
    return norm is not None and not np.isfinite(norm)


def _cells(row: FlowRow) -> tuple[str, ...]:
    return (
        printable(row.module),
        printable(row.op),
        printable(row.name or ""),
        ", ".join(map(str, row.steps)),
        str(list(row.shape)),
        f"{row.activation_norm:.3g}",
        "-" if row.gradient_norm is None else f"{row.gradient_norm:.3g}",
        f"{row.zero_share:.0%}",
        "" if row.parameter_gradient_norm is None else f"{row.parameter_gradient_norm:.3g}",
        place(row.filename, row.lineno),
    )


def gradient_flow(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> GradientFlow:
    """Measure every value of `f` and the gradient there, with a row for each step of a loop.

    The gradient is that of the sum of the first floating result.

    Args:
        f: a function that returns a floating tensor, or a tree with some.
        *args: its arguments. The gradient is for the first.
        **kwargs: its keyword arguments.

    Examples:
        >>> flow = fl.gradient_flow(lambda x: x.relu().sum(), fl.tensor([3.0, -4.0]))
        >>> [(row.op, row.activation_norm, row.gradient_norm) for row in flow]
        [('parameter', 5.0, 1.0), ('relu', 3.0, 1.414...), ('sum', 3.0, 1.0)]
    """
    inspection = Inspection(record_call(f, args, kwargs, "gradient_flow"), unroll=True)
    inspection.differentiate()
    cotangents, rows = inspection.cotangents(), []
    nodes = inspection.nodes[: inspection.forward_count]
    readers = {symbol: node.module for node in reversed(nodes) for symbol in node.operands}
    for node, steps in zip(nodes, inspection.steps):
        is_plumbing = node._operation and isinstance(core(node._operation), Plumbing)
        if node.op == "constant" or (is_plumbing and node.op != "add" and not node.name):
            continue
        for symbol, type_ in zip(node.symbols, node._types):
            if not is_inexact(type_.dtype):
                continue
            value, cotangent = np.asarray(inspection.values[symbol]), cotangents.get(symbol)
            norms = _norm(value), _norm(inspection.values[cotangent]) if cotangent else None
            zeros = np.count_nonzero(value == 0) / max(value.size, 1)
            module = readers.get(symbol, "") if node.op == "parameter" else node.module
            line = node.filename, node.lineno
            rows.append(
                FlowRow(node.op, node.name, steps, type_.shape, *norms, zeros, *line, module)
            )
    return GradientFlow(tuple(rows))


def _norm(value: Any) -> float:
    """In float64, where the squares of float32 values neither overflow nor vanish."""
    return float(np.linalg.norm(np.abs(np.asarray(value)).astype(np.float64).ravel()))
