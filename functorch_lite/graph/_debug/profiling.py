"""`profile`: where a step's time and memory go."""

import statistics
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax

from functorch_lite import _jax
from functorch_lite._naming.editors import Editor
from functorch_lite._naming.paths import folding
from functorch_lite._rules.jaxprs.reuse import evaluate
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import check_callable, tracing
from functorch_lite._transforms.editing.roots import call_with
from functorch_lite.errors import ArgumentError, TransformError
from functorch_lite.graph._debug.costs import Label, Ledger, busy_times
from functorch_lite.graph._display import bars
from functorch_lite.graph._display import html as _html
from functorch_lite.graph._display.listing import printable

_FEWEST_CALLS, _MOST_CALLS, _ENOUGH_SECONDS = 5, 30, 0.5
_MOST_OPS = 10  # that are shown unless a table of ops is asked for
_OUTSIDE = "(no submodule)"


@dataclass(frozen=True)
class ProfileRow:
    """The cost of one op in one module, or a total, in which the other name is None.

    `saved_bytes` are those of the forward pass's values that the backward pass reads.
    """

    module: str | None
    op: str | None
    forward_seconds: float
    backward_seconds: float
    forward_flops: int
    backward_flops: int
    saved_bytes: int

    @property
    def seconds(self) -> float:
        return self.forward_seconds + self.backward_seconds


@dataclass(frozen=True, repr=False)
class Profile:
    """What `profile` measured. It prints as tables, and a notebook shows it as a chart.

    Attributes:
        rows: one for each op of each module. `pandas.DataFrame(profile.rows)` works.
        seconds: the median time of a call with no profiler, which the rows share out.
        busy_share: for how much of the profiled calls' time an op was running.
        fused_share: how much of that was in fusions of several ops, which count for one of them.
        temporary_bytes: the compiled program's memory, apart from its arguments and results.
    """

    rows: tuple[ProfileRow, ...]
    seconds: float
    busy_share: float
    fused_share: float
    temporary_bytes: int

    def by_module(self, depth: int | None = None) -> list[ProfileRow]:
        """A total for each module, in the order of their calls.

        Args:
            depth: how many parts their paths have. By default they are the repeated blocks, such
                as a transformer's layers, and the layers outside those.
        """
        shown = folding((row.module or "" for row in self.rows), depth)
        return self._totals(lambda row: (shown[row.module or ""], None))

    def by_op(self) -> list[ProfileRow]:
        """A total for each op, the slowest first."""
        return sorted(self._totals(lambda row: (None, row.op)), key=lambda row: -row.seconds)

    def table(self, by: str = "module", depth: int | None = None) -> str:
        """The rows of `by_module(depth)`, or with `by="op"` those of `by_op()`, as text."""
        if by not in ("module", "op"):
            raise ArgumentError(f'by must be "module" or "op", not {by!r}.', op="Profile.table")
        rows = self.by_module(depth) if by == "module" else self.by_op()
        return self._text(by, [*rows, _total(None, None, self.rows)])

    def _totals(self, key: Callable[[ProfileRow], tuple[Any, Any]]) -> list[ProfileRow]:
        groups = defaultdict(list)
        for row in self.rows:
            groups[key(row)].append(row)
        return [_total(*names, rows) for names, rows in groups.items()]

    def _slowest_ops(self) -> list[ProfileRow]:
        ops = self.by_op()
        rest = ops[_MOST_OPS:]
        return [*ops[:_MOST_OPS], _total(None, f"({len(rest)} more)", rest)] if rest[1:] else ops

    def _text(self, by: str, rows: Sequence[ProfileRow]) -> str:
        header = by, "time", "forward", "backward", "forward FLOPs", "backward FLOPs", "saved"
        cells = [
            (
                _name(row),
                f"{row.seconds / self.seconds:4.0%}",
                *map(_duration, (row.forward_seconds, row.backward_seconds)),
                *map(_amount, (row.forward_flops, row.backward_flops)),
                _amount(row.saved_bytes, "B"),
            )
            for row in rows
        ]
        return "\n".join(_html.aligned([header, *cells]))

    def _notes(self) -> list[str]:
        memory = _amount(self.temporary_bytes, "B") if self.temporary_bytes else "no"
        return [
            f"A call takes {_duration(self.seconds)}, and {memory} of temporary memory. "
            f"Ops were running for {self.busy_share:.0%} of the profiled calls.",
            f"{self.fused_share:.0%} of the time is in fusions of several ops. "
            "Each counts for its matrix product, or else for its last op.",
        ]

    def __repr__(self) -> str:
        ops = self._text("op", self._slowest_ops())
        return "\n".join([self.table(), "", ops, "", *self._notes()])

    def _repr_svg_(self) -> str:
        def bar(row: ProfileRow) -> bars.Bar:
            times = row.forward_seconds, row.backward_seconds
            texts = _duration(row.seconds), _amount(row.saved_bytes, "B")
            return bars.Bar(_name(row), *times, row.saved_bytes, *texts)

        groups = {"module": self.by_module(), "op": self._slowest_ops()}
        return bars.svg({by: list(map(bar, rows)) for by, rows in groups.items()}, self._notes())


def _total(module: str | None, op: str | None, rows: Sequence[ProfileRow]) -> ProfileRow:
    fields = "forward_seconds", "backward_seconds", "forward_flops", "backward_flops", "saved_bytes"
    return ProfileRow(module, op, *(sum(getattr(row, name) for row in rows) for name in fields))


def _name(row: ProfileRow) -> str:
    return printable(row.op or row.module or (_OUTSIDE if row.module == "" else "total"))


def _duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 1e-4 else (1e6, "us")
    return f"{seconds * scale:.3g} {unit}" if seconds else "-"


def _amount(number: float, unit: str = "") -> str:
    power = sum(number >= 999.5 * 1000**i for i in range(5))
    prefix = ["", "k", "M", "G", "T", "P"][power]
    return f"{number / 1000**power:.3g} {prefix}{unit}".strip() if number else "-"


def profile(step: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Profile:
    """Compile and run `step` on a CPU, and report its costs by module and by op.

    Times are measured with XLA's profiler. FLOPs are those of matrix products and convolutions.
    Whatever is not part of a backward pass counts as forward, an optimiser's update too.

    Args:
        step: a function as `jit` takes it, such as `fl.grad(loss)`. It runs several times.
        *args: its arguments, none of which is donated.
        **kwargs: its keyword arguments.

    Examples:
        >>> with fl.rng(0):
        ...     model = nn.Sequential(nn.Linear(64, 32), nn.Tanh())
        >>> report = fl.profile(fl.grad(lambda m, x: m(x).sum()), model, fl.ones(16, 64))
        >>> [(row.module, row.forward_flops, row.saved_bytes) for row in report.by_module()]
        [('0', 65536, 0), ('1', 0, 2048), ('', 0, 0)]
    """
    check_callable(step, "profile")
    (arrays, template), reopen = trees.split((args, kwargs)), reopener()
    if _jax.is_staging() or any(isinstance(x, _jax.Tracer) for x in arrays):
        hint = "put it outermost: fl.profile(fl.grad(loss), model, x)."
        raise TransformError("cannot measure from inside a transform.", hint, op="profile")

    def run(*arrays: Any) -> list[Any]:
        with reopen(), tracing("profile"):
            result = call_with(Editor("profile"), step, *template.fill(arrays))
        return trees.split_result(result, "profile")[0]

    ledger = Ledger(_jax.pruned(jax.make_jaxpr(run)(*arrays), kept=True)[0])

    def labelled(*arrays: Any) -> list[Any]:
        return evaluate(ledger.jaxpr, arrays)

    # JAX's cache on disk ignores scopes, and could give a program with the labels of another.
    labelled.__name__ = f"profile_{zlib.crc32(repr(ledger.order).encode())}"
    return _measured(ledger, jax.jit(labelled).lower(*arrays).compile(), arrays)


def _measured(ledger: Ledger, compiled: Any, arrays: Sequence[Any]) -> Profile:
    def timed() -> float:
        start = time.perf_counter()
        jax.block_until_ready(compiled(*arrays))
        return time.perf_counter() - start

    timed()  # the first call also allocates
    calls = min(max(int(_ENOUGH_SECONDS / timed()), _FEWEST_CALLS), _MOST_CALLS)
    seconds = statistics.median(timed() for _ in range(calls))
    labels, profiled = ledger.labels_in(compiled), list[float]()
    each = [
        busy_times(event for event in events if event[1] in labels)
        for events in _jax.profiled(lambda: profiled.append(timed()), calls)
    ]
    # A median for each instruction, since another process may interrupt any one of them.
    spent = {name: statistics.median(call.get(name, 0) for call in each) for name in each[0]}
    busy_share = sum(sum(call.values()) for call in each) / sum(profiled)
    if not (busy := sum(spent.values())):
        raise TransformError(
            "XLA's profiler saw no op run on a CPU.",
            "return what the function computes. For an accelerator use jax.profiler.trace, "
            "whose ops are named after their modules.",
            op="profile",
        )
    times: dict[Label, float] = defaultdict(float)
    for name, own in spent.items():
        times[labels[name][0]] += seconds * own / busy
    rows = []
    for module, op in dict.fromkeys(label[:2] for label in (*ledger.numbers, *times)):
        forward, backward = Label(module, op, False), Label(module, op, True)
        flops = ledger.flops[forward], ledger.flops[backward]
        costs = times[forward], times[backward], *flops, ledger.saved[forward]
        rows.append(ProfileRow(module, op, *costs))
    fused = sum(own for name, own in spent.items() if labels[name][1])
    memory = compiled.memory_analysis().temp_size_in_bytes
    return Profile(tuple(rows), seconds, min(busy_share, 1), fused / busy, memory)
