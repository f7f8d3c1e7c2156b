"""`explain`: where a NaN or an inf came from, in words."""

import inspect
import itertools
import linecache
import reprlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from functorch_lite._recording.operations import (
    Call,
    Derivative,
    Mapped,
    Operation,
    Vjp,
    Wrapper,
    core,
    layers,
)
from functorch_lite.graph._debug import advice, blame
from functorch_lite.graph._debug.blame import Element, host
from functorch_lite.graph._debug.inspection import Inspection, record_call, regions
from functorch_lite.graph._display import html as _html
from functorch_lite.graph._display.listing import place, printable
from functorch_lite.graph._nodes import Node, show_type, type_of
from functorch_lite.graph._regions import While

_MOST_OPERANDS = 8


@dataclass(frozen=True, repr=False)
class Explanation:
    """What `explain` found. Print it for the whole story. If `ok`, there is nothing to blame.

    Attributes:
        ok: whether the result and the gradient are finite.
        op: the op that made the bad value, or "input" for an argument that held it already.
        phase: "forward" or "backward".
        filename: of the user's line that called the op.
        lineno: of that line.
        index: of the bad element, in the op's result or gradient. Axes of `vmap` come first.
        steps: the step of each enclosing loop, from the outside in.
        name: the argument's path, or the value's tag.
        module: the path of the module that called the op, or "" outside any submodule.
    """

    ok: bool
    op: str | None = None
    phase: str | None = None
    filename: str | None = None
    lineno: int | None = None
    index: tuple[int, ...] | None = None
    steps: tuple[int, ...] = ()
    name: str | None = None
    _headline: str = "ok: no NaN or inf reaches the result or the gradient."
    _details: tuple[tuple[str, str], ...] = ()
    module: str = ""

    def __repr__(self) -> str:
        return "\n".join([self._headline, *(f"  {line}" for line in _html.aligned(self._details))])

    def _repr_html_(self) -> str:
        return _html.table((), self._details, self._headline)


def explain(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Explanation:
    """Find the op that made the NaN or inf which reaches the result of `f` or its gradient.

    The gradient is that of the sum of the first floating result. A bad value that reaches neither,
    such as a mask's -inf, is not reported. Of several overflows in a row, the first is blamed.

    Args:
        f: a function that returns a floating tensor, or a tree with some.
        *args: its arguments. The gradient is for the first.
        **kwargs: its keyword arguments.

    Examples:
        >>> report = fl.explain(lambda x: x.relu().log().sum(), fl.tensor([2.0, -1.0]))
        >>> report.op, report.phase, report.index
        ('log', 'forward', (1,))
    """
    graph = record_call(f, args, kwargs, "explain")
    held = list(regions(graph))
    # Compiled loops are quick, so they are unrolled only once there is something to find.
    passes = [True] if any(isinstance(x, While) for x in held) else [False, True][: 1 + bool(held)]
    for unroll in passes:
        inspection = Inspection(graph, unroll)
        end, reached = blame.worst(inspection, inspection.outputs), "the result"
        if not end:
            inspection.differentiate()
            if not (end := blame.worst(inspection, list(inspection.gradients.values()))):
                return Explanation(ok=True)
            source = next(s for s, found in inspection.gradients.items() if found == end.symbol)
            reached = f"the gradient of {printable(inspection.nodes[source.index].name or '')}"
    assert end
    return _report(inspection, blame.trail(inspection, end), reached)


def _report(inspection: Inspection, path: list[Element], reached: str) -> Explanation:
    nodes = [inspection.nodes[element.symbol.index] for element in path]
    values = [blame.value_at(inspection, element) for element in path]
    first_nan = next((i for i, value in enumerate(values) if np.isnan(value)), None)
    is_deliberate = blame.is_deliberate(inspection, path[0])
    blamed = 0
    if is_deliberate:  # the fault is where it turns into NaN, or else where it is taken in
        blamed = first_nan or (0 if nodes[0]._operation else min(1, len(path) - 1))
    node, element, operation = nodes[blamed], path[blamed], nodes[blamed]._operation
    shape = np.shape(inspection.values[element.symbol])
    index = tuple(map(int, np.unravel_index(element.position, shape)))
    steps, value = inspection.steps[element.symbol.index], _number(values[blamed])
    is_backward = bool(operation and any(isinstance(x, Vjp) for x in layers(operation)))
    details = [("at", _source_line(node))] if node.filename else []
    if steps:
        details.append(("in", ", then ".join(f"step {step}" for step in steps) + " of the loop"))
    if index:
        type_ = show_type(node._types[element.symbol.output])
        details.append(("index", f"{list(index)} of {type_}"))
    if operation:
        op = core(operation).name
        maker = f"the backward pass of {op}" if is_backward else op
        maker += f" in {node.module}" if node.module else ""
        headline = f"{maker} made {value}, which reaches {reached}."
        operands = [inspection.values[symbol] for symbol in node.operands]
        details += itertools.islice(_operands(operation, operands, index), _MOST_OPERANDS)
        details += _settings(core(operation))
        hint = advice.advice(op, is_backward, is_deliberate)
        is_jax = not isinstance(core(operation), Call)  # in the library's rules, a zero wins
        if is_backward and is_jax and _gets_no_gradient(operation, operands, index):
            hint = advice.DROPPED_BRANCH
    else:
        op, hint = ("constant" if node.op == "constant" else "input"), advice.BAD_INPUT
        what = "a constant" if op == "constant" else f"the input {printable(node.name or '')}"
        headline = f"{what} already holds {value}, which reaches {reached}."
        array = host(inspection.values[element.symbol])
        if index:
            bad = np.sum(~np.isfinite(array))
            details.append(("count", f"{bad} of {array.size} are not finite"))
    if blamed:
        details.append(("from", f"{_number(values[0])}, written at {_short(nodes[0])}"))
    elif first_nan:
        details.append(
            ("then", f"{nodes[first_nan].op} makes it nan, at {_short(nodes[first_nan])}")
        )
    phase = "backward" if is_backward else "forward"
    found = op, phase, node.filename, node.lineno, index, steps, node.name
    return Explanation(False, *found, printable(headline), (*details, ("try", hint)), node.module)


def _short(node: Node, with_module: bool = True) -> str:
    line = place(node.filename, node.lineno) or "an unknown line"
    return f"{line} in {printable(node.module)}" if with_module and node.module else line


def _source_line(node: Node) -> str:
    code = linecache.getline(node.filename or "", node.lineno or 0).strip()
    line = _short(node, with_module=False)
    return f"{line}: {printable(code)}" if code else line


def _number(value: Any) -> str:
    return str(value).removesuffix(".0")


def _operands(
    operation: Operation, values: list[Any], index: tuple[int, ...]
) -> Iterator[tuple[str, str]]:
    """A line for each operand, with its value at the index where it has one."""
    names = _operand_names(operation, len(values))
    dtypes = [type_of(value).dtype for value in values]  # before half precision is widened
    example, values, index = _example(operation, values, index)
    if example:
        yield "vmap", f"example {', '.join(map(str, example))}, whose operands are these:"
    for name, dtype, value in zip(names, dtypes, values):
        if value is None:
            continue
        at, text = _aligned(value.shape, index), ""
        if at is not None:
            text = _number(value[at]) + (f" at {list(at)}" if at else "")
        if value.size != 1 or at is None:
            spread = f"{dtype}{list(value.shape)}"
            if value.size and value.dtype.kind != "c" and not np.isnan(value).all():
                spread += f", from {_number(np.nanmin(value))} to {_number(np.nanmax(value))}"
            text = f"{text} ({spread})" if text else spread
        yield name, text


def _settings(operation: Operation) -> Iterator[tuple[str, str]]:
    """A line for each argument that is no operand, such as a plain divisor, `eps` or `dim`."""
    for name, argument, operands in _arguments(operation):
        if not operands and argument is not None:
            yield name, printable(reprlib.repr(argument))


def _example(
    operation: Operation, values: list[Any], index: tuple[int, ...]
) -> tuple[tuple[int, ...], list[Any], tuple[int, ...]]:
    """Under `vmap`: which example the index is in, its operands, and the index within it."""
    is_key = [jax.dtypes.issubdtype(type_of(x).dtype, jax.dtypes.prng_key) for x in values]
    values = [None if key else host(x) for x, key in zip(values, is_key)]
    example: tuple[int, ...] = ()
    while isinstance(operation, Wrapper) and not isinstance(operation, Derivative):
        if isinstance(operation, Mapped):
            pairs = zip(values, operation.dims)
            values = [x if x is None or d is None else np.take(x, index[0], d) for x, d in pairs]
            example, index = (*example, index[0]), index[1:]
        operation = operation.inner
    return example, values, index


def _aligned(shape: tuple[int, ...], index: tuple[int, ...]) -> tuple[int, ...] | None:
    """The place in an operand that broadcasting would pair with the index."""
    if len(shape) > len(index):
        return None
    at = tuple(0 if size == 1 else i for size, i in zip(shape, index[len(index) - len(shape) :]))
    return at if all(i < size for i, size in zip(at, shape)) else None


def _gets_no_gradient(operation: Operation, values: list[Any], index: tuple[int, ...]) -> bool:
    """Whether the rule of an op that keeps its shape got a zero at the index."""
    _, (cotangent, *primals), index = _example(operation, values, index)
    if not any(np.shape(primal) == cotangent.shape for primal in primals):
        return False
    at = _aligned(cotangent.shape, index)
    return at is not None and bool(cotangent[at] == 0)


def _operand_names(operation: Operation, count: int) -> list[str]:
    if isinstance(operation, Derivative):
        linear = ["gradient" if isinstance(operation, Vjp) else "tangent"] * operation.linear_count
        return linear + _operand_names(operation.inner, count - len(linear))
    if isinstance(operation, Wrapper):
        return _operand_names(operation.inner, count)
    names = [f"operand {number}" for number in range(count)]
    for name, _, operands in _arguments(operation):
        for number in operands:
            names[number] = name
    return names


def _arguments(operation: Operation) -> Iterator[tuple[str, Any, list[int]]]:
    """Each argument of a call: its name, its value, and the numbers of the operands in it."""
    if isinstance(operation, Call):
        numbers = itertools.count()
        args, kwargs = operation.filled(lambda _: _Operand(next(numbers)))
        positional = inspect.signature(operation.function).parameters
        for name, argument in [*zip(positional, args), *kwargs.items()]:
            found = jax.tree.leaves(argument)
            yield name, argument, [item for item in found if isinstance(item, _Operand)]


class _Operand(int):
    """The number of an operand, in its place among a call's arguments."""
