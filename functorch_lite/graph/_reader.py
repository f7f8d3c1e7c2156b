"""Reading a jaxpr into nodes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite import _jax
from functorch_lite._naming.calls import module_of
from functorch_lite._recording.nodes import node_p
from functorch_lite._recording.operations import NoGrad, Operation
from functorch_lite._rules.jaxprs.interpreter import Interpreter
from functorch_lite._rules.no_grad import loop_result_p, no_grad_p
from functorch_lite._rules.step import is_step
from functorch_lite._rules.tags import tag_p
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import TransformError
from functorch_lite.graph._nodes import Builder, Graph, Line, Symbol
from functorch_lite.graph._primitives import Plumbing, operation_of
from functorch_lite.graph._regions import Checkpoint, Cond, Group, Scan, While

_JAX_FOLDER = os.path.dirname(jax.__file__) + os.sep


def read(builder: Builder, jaxpr: Any, arguments: Sequence[Symbol], line: Line) -> list[Symbol]:
    """Append the equations as nodes, and give the outputs."""
    reader = _NodeReader(builder, line)
    return list(map(reader.symbol, reader.run(jaxpr, arguments)))


@dataclass
class _Constant:
    """It becomes a node at its first use, so that it gets the line of that."""

    aval: Any
    value: Any
    symbol: Symbol | None = None


class _NodeReader(Interpreter[Symbol | _Constant]):
    def __init__(self, builder: Builder, line: Line) -> None:
        self.builder, self.line = builder, line

    def constant(self, aval: Any, value: Any) -> _Constant:
        _refuse_references([aval])
        if isinstance(value, _jax.Tracer):
            raise TransformError(
                "the function closes over a value that an enclosing transform is tracing.",
                "record outside the transform, and call run inside it.",
            )
        if not aval.shape and aval.weak_type and jax.typeof(np.asarray(value).item()) == aval:
            value = np.asarray(value).item()
        elif not isinstance(value, jax.Array):
            with jax.ensure_compile_time_eval():
                value = jnp.array(np.asarray(value), aval.dtype)
        return _Constant(aval, value)

    def symbol(self, x: Symbol | _Constant) -> Symbol:
        if isinstance(x, Symbol):
            return x
        x.symbol = x.symbol or self.builder.leaf("constant", x.aval, x.value, self.line)
        return x.symbol

    def visit(self, equation: Any, operands: Sequence[Symbol | _Constant]) -> list[Symbol]:
        if not equation.outvars:  # a print or a check
            return []
        outer, own = self.line, _jax.user_line(equation.source_info)
        self.line = Line(*(own if own[0] else outer[:2]), module_of(equation) or outer.module)
        results = super().visit(equation, list(map(self.symbol, operands)))
        symbols, self.line = list(map(self.symbol, results)), outer
        return symbols

    def opens(self, equation: Any) -> Any:
        """A step, or a function of JAX, is one node. The user's own `jit`s are looked into."""
        inner = super().opens(equation)
        is_own = inner is not None and not is_step(equation)
        return inner if is_own and not _jax.source_of(inner).startswith(_JAX_FOLDER) else None

    def apply(self, equation: Any, operands: Sequence[Any]) -> Sequence[Symbol]:
        types = [var.aval for var in equation.outvars]
        _refuse_references(types)
        if equation.primitive is tag_p:
            self.builder.name(operands[0], equation.params["name"])
            return operands
        if equation.primitive is loop_result_p:
            return operands
        if equation.primitive is no_grad_p:
            if isinstance(self.builder.nodes[operands[0].index]._operation, NoGrad):
                return operands
            return self.builder.apply(NoGrad(Plumbing("clone")), operands, types, self.line)
        return self.builder.apply(_operation(equation, self.line), operands, types, self.line)


def _refuse_references(avals: Sequence[Any]) -> None:
    if not all(isinstance(aval, jax.core.ShapedArray) for aval in avals):
        raise TransformError(
            "a Network holds arrays alone, and this function uses a mutable reference or a token."
        )


def _operation(equation: Any, line: Line) -> Operation:
    def graphs(*jaxprs: Any) -> tuple[Graph, ...]:
        return tuple(_region(jaxpr, line) for jaxpr in jaxprs)

    if equation.primitive is node_p:
        operation = equation.params["operation"]
        return NoGrad(operation) if equation.params["depth"] else operation
    kind = _jax.kind_of(equation)
    parts: list[Any] = [kind, *(_jax.settings_of(equation).values() if kind else ())]
    match parts:
        case "jit", body, name:
            return Group(graphs(body), name.lstrip("_"))
        case "checkpoint", body:
            return Checkpoint(graphs(body))
        case "while_loop", test, body, test_constants, body_constants:
            return While(graphs(test, body), test_constants, body_constants)
        case "cond", branches:
            return Cond(graphs(*branches))
        case "scan", body, length, reverse, unroll:
            return Scan(graphs(body), *_jax.scan_counts(equation), length, reverse, int(unroll))
    return operation_of(equation)


def _region(jaxpr: Any, line: Line) -> Graph:
    builder = Builder(lenient=True)
    avals = [var.aval for var in _jax.opened(jaxpr)[0].invars]
    arguments = [builder.leaf("input", x, None, line, is_inexact(x.dtype)) for x in avals]
    return builder.graph(read(builder, jaxpr, arguments, line), arguments)
