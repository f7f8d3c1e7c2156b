"""Symbols, nodes and graphs: the immutable values that a recording is made of."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax

from functorch_lite._recording.operations import Operation, Vjp
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes import Shape


class Line(NamedTuple):
    """Where a node was made: the user's line, and the path of the module that was running."""

    filename: str | None
    lineno: int | None
    module: str = ""


@dataclass(frozen=True)
class Symbol:
    """One value of a Network, such as `%3`; `%3.1` is the second result of node 3."""

    index: int
    output: int
    _origin: str  # of the recording that made the node

    def __repr__(self) -> str:
        return f"%{self.index}.{self.output}" if self.output else f"%{self.index}"


@dataclass(frozen=True, eq=False)
class Node:
    """A constant, a parameter, an input or an op. `shape` and `dtype` are of its first result.

    `name` is a parameter's path, an input's name or a tag. In a backward pass, `forward` is the
    Symbol of the node whose rule this is. `module` is the path of the module that called the op.
    """

    symbols: tuple[Symbol, ...]
    op: str
    operands: tuple[Symbol, ...]
    requires_grad: bool
    filename: str | None
    lineno: int | None
    name: str | None
    forward: Symbol | None
    _types: tuple[jax.ShapeDtypeStruct, ...]
    _operation: Operation | None
    _value: Any  # of a leaf: an array, or a Python number
    module: str = ""

    @property
    def _line(self) -> Line:
        return Line(self.filename, self.lineno, self.module)

    @property
    def symbol(self) -> Symbol:
        return self.symbols[0]

    @property
    def shape(self) -> Shape:
        return Shape(self._types[0].shape)

    @property
    def dtype(self) -> Any:
        return self._types[0].dtype

    @property
    def grad_fn(self) -> str | None:
        """The name of the node's rule; None for a leaf, or if it needs no gradient."""
        return f"{self.op}.vjp" if self._operation and self.requires_grad else None

    def __repr__(self) -> str:
        operands = ", ".join(map(repr, self.operands))
        return f"<Node {self.symbol} = {self.op}({operands}): {show_type(self._types[0])}>"


def show_type(type_: Any) -> str:
    return f"{type_.dtype}{list(type_.shape)}"


def type_of(value: Any) -> jax.ShapeDtypeStruct:
    """The shape and dtype of an array, a Python number or a JAX abstract value."""
    aval = value if hasattr(value, "shape") else jax.typeof(value)
    return jax.ShapeDtypeStruct(aval.shape, aval.dtype, weak_type=getattr(aval, "weak_type", False))


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes in order. A loop's body or a branch is one too, fed through its `arguments`."""

    nodes: tuple[Node, ...]
    outputs: tuple[Symbol, ...]
    arguments: tuple[Symbol, ...] = ()
    names: Mapping[str, Symbol] = field(default_factory=dict)

    def type(self, symbol: Symbol) -> jax.ShapeDtypeStruct:
        return self.nodes[symbol.index]._types[symbol.output]

    def holds(self, symbol: Symbol) -> bool:
        return symbol.index < len(self.nodes) and symbol in self.nodes[symbol.index].symbols

    def needed(self, wanted: Iterable[Symbol]) -> list[Node]:
        """The nodes that `wanted` depend on, in order."""
        live = {symbol.index for symbol in wanted}
        for index in range(max(live, default=-1), -1, -1):
            if index in live:
                live.update(operand.index for operand in self.nodes[index].operands)
        return [self.nodes[index] for index in sorted(live)]


class Builder:
    """Appends nodes to a Graph's. With `lenient`, a name may be given more than once."""

    def __init__(self, base: Graph | None = None, lenient: bool = False) -> None:
        self.nodes = list(base.nodes) if base else []
        self.names = dict(base.names) if base else {}
        self.lenient, self.origin = lenient, uuid.uuid4().hex
        self._made = {(n._operation, n.operands): n for n in self.nodes if n._operation}

    def leaf(
        self, op: str, type_: Any, value: Any, line: Line, requires_grad: bool = False
    ) -> Symbol:
        symbols, types = self._symbols(1), (type_of(type_),)
        self.nodes.append(
            Node(symbols, op, (), requires_grad, *line[:2], None, None, types, None, value)
        )
        return symbols[0]

    def apply(
        self, operation: Operation, operands: Sequence[Symbol], types: Sequence[Any], line: Line
    ) -> tuple[Symbol, ...]:
        """Append an op, unless this very call is a node already."""
        operands = tuple(operands)
        if known := self._made.get((operation, operands)):
            return known.symbols
        forward = None
        if isinstance(operation, Vjp):
            primal = self._made.get((operation.inner, operands[operation.linear_count :]))
            if primal:
                forward, line = primal.symbol, primal._line
        requires_grad = any(is_inexact(type_.dtype) for type_ in types) and any(
            self.requires_grad(symbol) and operation.differentiates(position)
            for position, symbol in enumerate(operands)
        )
        symbols, results = self._symbols(len(types)), tuple(map(type_of, types))
        node = Node(
            symbols,
            operation.name,
            operands,
            requires_grad,
            *line[:2],
            None,
            forward,
            results,
            operation,
            None,
            line.module,
        )
        self.nodes.append(node)
        self._made[operation, operands] = node
        return symbols

    def requires_grad(self, symbol: Symbol) -> bool:
        node = self.nodes[symbol.index]
        return node.requires_grad and is_inexact(node._types[symbol.output].dtype)

    def name(self, symbol: Symbol, name: str) -> None:
        if self.names.setdefault(name, symbol) != symbol and not self.lenient:
            raise ArgumentError(
                f"the name {name!r} is given to two values.",
                "parameters, inputs and tags share one set of names; in a loop, add the index.",
            )
        if self.nodes[symbol.index].name is None:
            self.nodes[symbol.index] = replace(self.nodes[symbol.index], name=name)

    def graph(self, outputs: Iterable[Symbol], arguments: Iterable[Symbol] = ()) -> Graph:
        return Graph(tuple(self.nodes), tuple(outputs), tuple(arguments), dict(self.names))

    def _symbols(self, count: int) -> tuple[Symbol, ...]:
        return tuple(Symbol(len(self.nodes), i, self.origin) for i in range(count))
