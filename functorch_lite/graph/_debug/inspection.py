"""One call of a function and its gradient, run node by node with every value kept."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np

from functorch_lite._naming.editors import Editor
from functorch_lite._recording.operations import Operation, Values, Vjp
from functorch_lite._recording.recorder import MISTAKES_IN_VALUES
from functorch_lite._tensor.random_scope import reopener
from functorch_lite._tracing import recorded_values, user_line
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import check_callable, tracing
from functorch_lite._transforms.crossing.point import VaryingTree
from functorch_lite._transforms.editing.roots import call_with
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import TransformError
from functorch_lite.graph._evaluate import as_array
from functorch_lite.graph._interface import leaf_paths
from functorch_lite.graph._nodes import Builder, Graph, Line, Node, Symbol
from functorch_lite.graph._parameters import is_value
from functorch_lite.graph._primitives import Plumbing
from functorch_lite.graph._regions import Cond, Group, Region, Scan, While, keep_finished
from functorch_lite.graph._tracer import Leaves, append_backward, trace

MOST_UNROLLED = 100_000  # nodes of one scan; a longer one stays a single node

Steps = tuple[int, ...]  # of the enclosing loops, from the outside in


def record_call(fn: Callable[..., Any], args: Any, kwargs: Any, op: str) -> Graph:
    """The Graph of a call whose first argument holds the parameters. Python can read values."""
    check_callable(fn, op)
    builder, reopen = Builder(lenient=True), reopener()
    leaves = Leaves(builder, Line(*user_line()))
    named = [*zip(_argument_names(fn, len(args)), args), *kwargs.items()]
    for position, (name, tree) in enumerate(named):
        is_first = position == 0 and bool(args)
        if is_first:  # a float becomes a Tensor, as under `grad`
            side = VaryingTree(tree, trees.is_trainable, op)
            tree = side.structure.build(side.leaves)
        choose = is_value if is_first else lambda leaf: trees.holds_array(trees.as_argument(leaf))
        paths = [
            p for p, leaf in zip(leaf_paths(name, tree), trees.flatten(tree)[0]) if choose(leaf)
        ]
        leaves.add("parameter" if is_first else "input", tree, paths, choose)

    def run(arrays: list[Any]) -> list[Any]:
        for tracer, symbol in zip(arrays, leaves.symbols):
            recorded_values.set(tracer, builder.nodes[symbol.index]._value)
        given = leaves.fill(arrays)
        with tracing(op), reopen():
            keywords = dict(zip(kwargs, given[len(args) :]))
            result = call_with(Editor(op), fn, given[: len(args)], keywords)
        results = _in_order(result)
        floats = [x for x in results if isinstance(x, float | np.floating) or trees.holds_floats(x)]
        if not (floats and trees.holds_array(floats[0])):
            raise TransformError(
                "the function must return a floating tensor, ahead of any Python float.",
                "return the loss itself, without .item() or float().",
                op=op,
            )
        return trees.split(results)[0]

    with _shadowing():
        return builder.graph(trace(builder, run, leaves.symbols))


def _in_order(tree: Any) -> list[Any]:
    """The leaves as the user wrote them. JAX would sort a dict's."""
    parts = jax.tree.leaves(tree, is_leaf=lambda x: isinstance(x, dict) or trees.holds_array(x))
    return [y for x in parts for y in (_in_order([*x.values()]) if isinstance(x, dict) else [x])]


@contextmanager
def _shadowing() -> Iterator[None]:
    outer, recorded_values.known = recorded_values.known, {}
    try:
        yield
    finally:
        recorded_values.known = outer


def _argument_names(fn: Callable[..., Any], count: int) -> list[str]:
    try:
        parameters = list(inspect.signature(fn).parameters.values())
    except ValueError:  # a built-in
        parameters = []
    names = [p.name for p in parameters if p.kind < p.VAR_POSITIONAL][:count]
    return names + [f"args[{i}]" for i in range(len(names), count)]


class Inspection:
    """A Graph's nodes, its backward pass and all their values, with loops unrolled if asked.

    The gradient is that of the sum of the first floating output.
    """

    def __init__(self, graph: Graph, unroll: bool) -> None:
        self._builder, self._unroll = Builder(lenient=True), unroll
        self.nodes = self._builder.nodes
        self.values: dict[Symbol, Any] = {}
        self.steps: list[Steps] = []  # for each node
        self.outputs = self._inline(graph, (), ())
        self.forward_count = len(self.nodes)
        self.gradients: dict[Symbol, Symbol] = {}  # by parameter

    def differentiate(self) -> None:
        graph = self._builder.graph(self.outputs)
        sources = [n.symbol for n in self.nodes if n.op == "parameter" and n.requires_grad]
        floats = [symbol for symbol in self.outputs if is_inexact(graph.type(symbol).dtype)]
        if sources and floats:
            found = append_backward(self._builder, graph, floats[0], sources)
            self.gradients = dict(zip(sources, found))
            self._catch_up(())

    def run(self, node: Node, operands: Values) -> list[Any]:
        """As under `jit`, a bad index or a failed factorisation gives NaN and does not raise."""
        operation = node._operation
        assert operation
        try:
            return operation.run(operands)
        except MISTAKES_IN_VALUES:
            is_fixed = [self.nodes[symbol.index].op == "constant" for symbol in node.operands]

            def compiled(given: list[Any]) -> list[Any]:
                return operation.run([a if f else b for a, b, f in zip(operands, given, is_fixed)])

            return jax.jit(compiled)(list(operands))

    def _catch_up(self, steps: Steps) -> None:
        """Run the nodes that are new."""
        for node in self.nodes[len(self.steps) :]:
            operands = [self.values[symbol] for symbol in node.operands]
            results = self.run(node, operands) if node._operation else [node._value]
            self.values.update(zip(node.symbols, results))
            self.steps.append(self.steps[node.forward.index] if node.forward else steps)

    def _inline(self, graph: Graph, arguments: Sequence[Symbol], steps: Steps) -> list[Symbol]:
        own = dict(zip(graph.arguments, arguments))
        for node in graph.nodes:
            if node.symbol in own:
                continue
            line, operation = node._line, node._operation
            operands = [own[symbol] for symbol in node.operands]
            made: Sequence[Symbol]
            if operation is None:
                leaf = node.op, node._types[0], node._value, line, node.requires_grad
                made = [self._builder.leaf(*leaf)]
            elif isinstance(operation, Region) and self._opens(operation):
                made = self._open(operation, operands, line, steps)
            else:
                made = self._builder.apply(operation, operands, node._types, line)
            self._catch_up(steps)
            if node.name:
                self._builder.name(made[0], node.name)
            own.update(zip(node.symbols, made))
        return [own[symbol] for symbol in graph.outputs]

    def _opens(self, region: Region) -> bool:
        if isinstance(region, Scan) and not (region.length and _size(region) <= MOST_UNROLLED):
            return False
        return self._unroll and not isinstance(region, Group)

    def _open(
        self, region: Region, operands: list[Symbol], line: Line, steps: Steps
    ) -> list[Symbol]:
        if isinstance(region, Scan):
            return self._open_scan(region, operands, line, steps)
        if isinstance(region, While):
            return self._open_while(region, operands, line, steps)
        if isinstance(region, Cond):
            return self._inline(region.graphs[int(self.values[operands[0]])], operands[1:], steps)
        return self._inline(region.graphs[0], operands, steps)

    def _open_scan(
        self, scan: Scan, operands: list[Symbol], line: Line, steps: Steps
    ) -> list[Symbol]:
        constants, carry, scanned = scan.parts(operands)
        rows = [self._apply(Plumbing("unbind", (0,)), [x], line, steps) for x in scanned]
        stacked = {}
        for step in range(scan.length)[:: -1 if scan.reverse else 1]:
            arguments = [*constants, *carry, *(row[step] for row in rows)]
            outs = self._inline(scan.graphs[0], arguments, (*steps, step))
            carry, stacked[step] = outs[: scan.carried], outs[scan.carried :]
        columns = zip(*(stacked[step] for step in range(scan.length)))
        return carry + [self._apply(Plumbing("stack", (0,)), c, line, steps)[0] for c in columns]

    def _open_while(
        self, loop: While, operands: list[Symbol], line: Line, steps: Steps
    ) -> list[Symbol]:
        for_test, for_body, carry = loop.parts(operands)
        for step in range(MOST_UNROLLED):
            (active,) = self._inline(loop.graphs[0], [*for_test, *carry], (*steps, step))
            if not np.any(self.values[active]):
                return carry
            new = self._inline(loop.graphs[1], [*for_body, *carry], (*steps, step))
            if np.ndim(self.values[active]):
                pairs = zip(new, carry)
                new = [self._apply(_KeepFinished(), [active, *p], line, steps)[0] for p in pairs]
            carry = new
        return self._apply(loop, [*for_test, *for_body, *carry], line, steps)

    def _apply(
        self, operation: Operation, operands: Sequence[Symbol], line: Line, steps: Steps
    ) -> list[Symbol]:
        types = jax.eval_shape(operation.run, [self.values[symbol] for symbol in operands])
        made = self._builder.apply(operation, operands, types, line)
        self._catch_up(steps)
        return list(made)

    def cotangents(self) -> dict[Symbol, Symbol]:
        """For each value that the gradient passes through, the gradient there."""
        found = dict(self.gradients)
        for node in self.nodes[self.forward_count :]:
            if node.forward and isinstance(node._operation, Vjp):
                symbols = self.nodes[node.forward.index].symbols
                found |= {symbols[j]: g for j, g in zip(node._operation.outputs, node.operands)}
        return found


class _KeepFinished(Operation):
    @property
    def name(self) -> str:
        return "where"

    def run(self, values: Values) -> list[Any]:
        return [keep_finished(*map(as_array, values))]


def regions(graph: Graph) -> Iterator[Region]:
    """The loops, branches and checkpoints in a Graph, at any depth."""
    for node in graph.nodes:
        if isinstance(node._operation, Region) and not isinstance(node._operation, Group):
            yield node._operation
            for inner in node._operation.graphs:
                yield from regions(inner)


def _size(region: Region) -> int:
    inner = (node._operation for graph in region.graphs for node in graph.nodes)
    size = sum(_size(x) if isinstance(x, Region) and not isinstance(x, Group) else 1 for x in inner)
    return size * (region.length if isinstance(region, Scan) else 1)
