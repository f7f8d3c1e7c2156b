"""Reading a jaxpr into nodes."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._recording.nodes import node_p, tag_p
from functorch_lite._recording.operations import NoGrad, Operation
from functorch_lite._rules import step
from functorch_lite._tracing import Literal, Tracer, user_line
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import TransformError
from functorch_lite.graph._nodes import Builder, Graph, Line, Symbol
from functorch_lite.graph._primitives import Foreign, Plumbing, operation_of
from functorch_lite.graph._regions import Checkpoint, Cond, Group, Scan, While

# A `jit` of a function from one of these is one node; the user's own are looked into.
_LIBRARIES = (os.path.dirname(jax.__file__) + os.sep, step.__file__)


def read(builder: Builder, jaxpr: Any, arguments: Sequence[Symbol], line: Line) -> list[Symbol]:
    """Append the equations as nodes, and give the outputs. A constant comes at its first use."""
    consts, jaxpr = getattr(jaxpr, "consts", ()), getattr(jaxpr, "jaxpr", jaxpr)
    known: dict[Any, Any] = dict(zip(jaxpr.invars, arguments, strict=True))
    for var, value in zip(jaxpr.constvars, consts, strict=True):
        known[var] = _constant(builder, var.aval, value)

    def symbol(var: Any, line: Line) -> Symbol:
        if isinstance(var, Literal):
            return _constant(builder, var.aval, var.val)(line)
        if callable(known[var]):
            known[var] = known[var](line)
        return known[var]

    for equation in jaxpr.eqns:
        if not equation.outvars:  # a print or a check
            continue
        own = user_line(equation.source_info)
        own = own if own[0] else line
        operands = [symbol(var, own) for var in equation.invars]
        known.update(zip(equation.outvars, _read_equation(builder, equation, operands, own)))
    return [symbol(var, line) for var in jaxpr.outvars]


def _constant(builder: Builder, aval: Any, value: Any) -> Callable[[Line], Symbol]:
    _refuse_references([aval])
    if isinstance(value, Tracer):
        raise TransformError(
            "the function closes over a value that an enclosing transform is tracing.",
            "record outside the transform, and call run inside it.",
        )
    if not aval.shape and aval.weak_type and jax.typeof(np.asarray(value).item()) == aval:
        value = np.asarray(value).item()
    elif not isinstance(value, jax.Array):
        with jax.ensure_compile_time_eval():
            value = jnp.array(np.asarray(value), aval.dtype)
    return lambda line: builder.leaf("constant", aval, value, line)


def _refuse_references(avals: Sequence[Any]) -> None:
    if not all(isinstance(aval, jax.core.ShapedArray) for aval in avals):
        raise TransformError(
            "a Network holds arrays alone, and this function uses a mutable reference or a token."
        )


def _read_equation(
    builder: Builder, equation: Any, operands: list[Symbol], line: Line
) -> Sequence[Symbol]:
    name, params = equation.primitive.name, equation.params
    types = [var.aval for var in equation.outvars]
    _refuse_references(types)
    if equation.primitive is tag_p:
        builder.name(operands[0], params["name"])
        return operands
    if name == "loop_result":
        return operands
    if name == "no_grad" and isinstance(builder.nodes[operands[0].index]._operation, NoGrad):
        return operands
    if name == "jit" and not _is_from_library(params["jaxpr"]):
        return read(builder, params["jaxpr"], operands, line)
    return builder.apply(_operation(equation, line), operands, types, line)


def _is_from_library(jaxpr: Any) -> bool:
    source = getattr(jaxpr, "jaxpr", jaxpr).debug_info.func_src_info or ""
    return source.partition(" at ")[2].startswith(_LIBRARIES)


def _operation(equation: Any, line: Line) -> Operation:
    name, params = equation.primitive.name, equation.params

    def graphs(*jaxprs: Any) -> tuple[Graph, ...]:
        return tuple(_region(jaxpr, line) for jaxpr in jaxprs)

    if equation.primitive is node_p:
        operation = params["operation"]
        return NoGrad(operation) if params["depth"] else operation
    if name == "no_grad":
        return NoGrad(Plumbing("clone"))
    if name == "jit":
        return Group(graphs(params["jaxpr"]), params["name"].lstrip("_"))
    if name == "remat2":
        return Checkpoint(graphs(params["jaxpr"]))
    if name == "while":
        parts = graphs(params["cond_jaxpr"], params["body_jaxpr"])
        return While(parts, params["cond_nconsts"], params["body_nconsts"])
    if name == "cond":
        by_platform = "branches_platforms" in params
        return Foreign(equation) if by_platform else Cond(graphs(*params["branches"]))
    if name == "scan":  # what is scanned over, or stacked, has one more dimension outside
        (body,) = graphs(params["jaxpr"])
        fixed = _count_same_rank(body, body.arguments, equation.invars)
        carried = _count_same_rank(body, body.outputs, equation.outvars)
        loop = params["length"], params["reverse"], int(params["unroll"])
        return Scan((body,), fixed - carried, carried, *loop)
    return operation_of(equation)


def _count_same_rank(body: Graph, inner: Sequence[Symbol], outer: Sequence[Any]) -> int:
    return sum(body.type(a).ndim == b.aval.ndim for a, b in zip(inner, outer, strict=True))


def _region(jaxpr: Any, line: Line) -> Graph:
    builder = Builder(lenient=True)
    avals = [var.aval for var in getattr(jaxpr, "jaxpr", jaxpr).invars]
    arguments = [builder.leaf("input", x, None, line, is_inexact(x.dtype)) for x in avals]
    return builder.graph(read(builder, jaxpr, arguments, line), arguments)
