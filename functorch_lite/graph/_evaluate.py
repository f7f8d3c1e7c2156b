"""Running a Graph. Under `jit` this is what XLA compiles."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._naming.calls import in_module
from functorch_lite._recording.operations import Values, Vjp
from functorch_lite.errors import Error
from functorch_lite.graph._nodes import Graph, Node, Symbol


def evaluate(graph: Graph, given: Mapping[Symbol, Any], wanted: Sequence[Symbol]) -> list[Any]:
    """The values of `wanted`. Only the nodes they need run, and a value is freed after its use."""
    nodes = graph.needed(wanted)
    last_use = {symbol: node for node in nodes for symbol in node.operands}
    for symbol in wanted:
        last_use.pop(symbol, None)
    # A node whose rule is wanted too keeps its pullback, so that it does not run twice.
    rules = {node.forward.index: node for node in reversed(nodes) if node.forward}
    pullbacks: dict[Node, Any] = {}
    values: dict[Symbol, Any] = {}
    for node in nodes:
        operation, operands = node._operation, [values[symbol] for symbol in node.operands]
        rule = rules.get(node.symbol.index)
        try:
            with in_module(node.module):
                if operation is None:
                    results = [given.get(node.symbol, node._value)]
                elif rule and isinstance(rule._operation, Vjp):
                    results, pullbacks[rule] = rule._operation.forward(operands)
                elif node in pullbacks and isinstance(operation, Vjp):
                    results = pullbacks.pop(node)(operands[: operation.linear_count])
                else:
                    results = operation.run(operands)
        except Error as error:
            if node.filename:
                where = f"{node.filename}:{node.lineno}" + f" in {node.module}" * bool(node.module)
                error.add_note(f"In node {node.symbol}, recorded at {where}.")
            raise
        values.update(zip(node.symbols, results, strict=True))
        for symbol in node.operands:
            if last_use.get(symbol) is node:
                values.pop(symbol, None)
    return [as_array(values[symbol]) for symbol in wanted]


def call(graph: Graph, arguments: Values) -> list[Any]:
    return evaluate(graph, dict(zip(graph.arguments, arguments, strict=True)), graph.outputs)


def as_array(value: Any) -> jax.Array:
    return value if isinstance(value, jax.Array) else jnp.asarray(value)
