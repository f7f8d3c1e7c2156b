"""Turning a call of a public function into one `node` equation, while a function is recorded."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from functorch_lite._recording.nodes import bind_node
from functorch_lite._recording.operations import Call, Slot, Values, arrays_in, map_arguments
from functorch_lite._rules.primitives import op_p
from functorch_lite._tensor.convert import NUMBERS, is_array, to_array
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite._tracing import (
    Literal,
    Tracer,
    concrete,
    no_grad_depth,
    recorded_values,
    recording,
)
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import DomainError, Error, OutOfRangeError, TransformError

MISTAKES_IN_VALUES = (DomainError, OutOfRangeError)  # under `jit` these give NaN instead


def record_call(
    op: str,
    function: Callable[..., Any],
    step: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """Call `function` as a node. `step` is its Step, or None for a plain function."""
    given = [*args, *kwargs.values()]
    if any(callable(x) and not isinstance(x, type) for x in given):
        return step.call(*args, **kwargs)  # the ops of the user's callable become the nodes
    if step is None and not any(isinstance(x, Tracer) for x in _leaves(given)):
        with recording(False), jax.ensure_compile_time_eval():
            return function(*args, **kwargs)  # it reads data or metadata, and gives a constant
    try:
        call, operands = _split(op, function, step, args, kwargs)
    except Error as error:
        error.op = op
        raise
    with recording(False), no_grad_depth(0):
        known = _run_if_known(call, operands) if recorded_values.known is not None else None
        try:
            call, result, types = _trace(call, operands)
        except TransformError:  # it needs values
            if known is None:
                raise
            result, types = known, [jax.typeof(x) for x in arrays_in(known)]
    if not types:
        return result
    outs = bind_node(call, operands, types, no_grad_depth.value)
    for out, value in zip(outs, arrays_in(known)):
        recorded_values.set(out, value)
    feed = iter(outs)
    return jax.tree.map(lambda x: next(feed) if isinstance(x, jax.Array) else x, result)


def _leaves(arguments: list[Any]) -> list[Any]:
    found: list[Any] = []
    map_arguments(lambda x: found.append(x._array if isinstance(x, Tensor) else x), arguments)
    return found


def _split(
    op: str,
    function: Callable[..., Any],
    step: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> tuple[Call, list[Any]]:
    """The call without its operands, and those."""
    operands: list[Any] = []

    def slot(form: str, operand: Any) -> Slot:
        operands.append(operand)
        return Slot(form)

    def take(value: Any) -> Any:
        if isinstance(value, Tensor):
            is_frozen = isinstance(value, Var) and value._stops_gradient
            return slot("frozen" if is_frozen else "tensor", value._array)
        if isinstance(value, jax.Array):
            return slot("array", value)
        if isinstance(value, np.generic):
            return value.item()
        return slot("tensor", to_array(value)) if is_array(value) else value

    def take_argument(where: int | str, value: Any) -> Any:
        value = map_arguments(take, value)
        if step is None or not isinstance(value, NUMBERS):
            return value
        role = step.role(where)
        is_operand = role.is_tensor and not isinstance(value, role.literal)
        fits = not isinstance(value, int) or abs(value) < 2**31
        return slot("number", value) if is_operand and fits else value

    if step is not None:
        step.add_key(args, kwargs)
    places: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
    arguments = tuple(take_argument(*item) for item in places)
    precision = jax.config.jax_default_matmul_precision  # type: ignore[attr-defined]
    return Call(op, function, arguments, tuple(kwargs), precision=precision), operands


def _run_if_known(call: Call, operands: Values) -> Any:
    values = [concrete(x) for x in operands]
    if any(value is None for value in values):
        return None
    try:
        with jax.core.eval_context():
            return call.result(values)
    except MISTAKES_IN_VALUES:
        return None


def _trace(call: Call, operands: Values) -> tuple[Call, Any, list[Any]]:
    """The call, knowing which operands it differentiates; a stand-in for its result; its types."""
    traced = [i for i, x in enumerate(operands) if isinstance(x, Tracer)]
    results = []

    def run(*tracers: Any) -> list[Any]:
        given = dict(zip(traced, tracers))
        results.append(call.result([given.get(i, x) for i, x in enumerate(operands)]))
        return arrays_in(results[0])

    closed = jax.make_jaxpr(run)(*(operands[i] for i in traced))
    reached = _gradient_reaches(closed.jaxpr, [True] * len(closed.out_avals))
    constant = frozenset(i for i, is_reached in zip(traced, reached) if not is_reached)
    return replace(call, constant=constant), results[0], list(closed.out_avals)


def _gradient_reaches(jaxpr: Any, seeded: list[bool]) -> list[bool]:
    """For each input, whether a cotangent of the seeded outputs can arrive there."""
    live: set[Any] = set()

    def mark(variables: Any, flags: Any) -> None:
        for var, flag in zip(variables, flags):
            if flag and not isinstance(var, Literal) and is_inexact(var.aval.dtype):
                live.add(var)

    mark(jaxpr.outvars, seeded)
    for equation in reversed(jaxpr.eqns):
        flags, kind = [var in live for var in equation.outvars], equation.primitive
        if not any(flags) or kind.name == "stop_gradient":
            continue
        if kind.name == "jit":
            mark(equation.invars, _gradient_reaches(equation.params["jaxpr"].jaxpr, flags))
        elif kind is not op_p or equation.params["rule"].vjp:
            mark(equation.invars, [True] * len(equation.invars))
    return [var in live for var in jaxpr.invars]
