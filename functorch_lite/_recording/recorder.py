"""Turning a call of a public function into one `node` equation, while a function is recorded."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from functorch_lite._jax import Tracer
from functorch_lite._recording.nodes import bind_node
from functorch_lite._recording.operations import Call, Values, arrays_in
from functorch_lite._rules.arguments import AS_GIVEN, Arguments, pack
from functorch_lite._rules.jaxprs.interpreter import passes_gradient, sources
from functorch_lite._rules.step import Step
from functorch_lite._tensor.convert import NUMBERS
from functorch_lite._tracing import concrete, interceptor, no_grad_depth, recorded_values
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import DomainError, Error, OutOfRangeError, TransformError

MISTAKES_IN_VALUES = (DomainError, OutOfRangeError)  # under `jit` these give NaN instead


def recording(is_on: bool) -> AbstractContextManager[Any]:
    """A block in which each call of a public op is one equation, for `graph/` to read."""
    return interceptor(_record_call if is_on else None)


def is_recording() -> bool:
    return interceptor.value is _record_call


def unrecorded() -> AbstractContextManager[Any]:
    """A block for a function that becomes part of one equation, so that its ops are no nodes."""
    return recording(False) if is_recording() else nullcontext()


def _record_call(
    op: str,
    function: Callable[..., Any],
    step: Step | None,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """Call `function` as a node. `step` is its Step, or None for a plain function."""
    given = [*args, *kwargs.values()]
    if step and any(callable(x) and not isinstance(x, type) for x in given):
        return step.call(*args, **kwargs)  # the ops of the user's callable become the nodes
    if step is None and not _holds_tracers(given):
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


def _holds_tracers(value: Any) -> bool:
    if isinstance(value, slice):
        return _holds_tracers([value.start, value.stop, value.step])
    if isinstance(value, list | tuple):
        return any(map(_holds_tracers, value))
    return isinstance(getattr(value, "_array", value), Tracer)


def _split(
    op: str,
    function: Callable[..., Any],
    step: Step | None,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> tuple[Call, list[Any]]:
    """The call without its operands, and those."""
    operands: list[Any] = []

    def recipe(where: int | str, value: Any) -> Any:
        """A number is an operand where it stands for a tensor, and a setting elsewhere."""
        role = step.role(where) if step and isinstance(value, (*NUMBERS, np.generic)) else AS_GIVEN
        return pack(value, role if role.is_tensor else AS_GIVEN, operands)

    if step is not None:
        step.add_key(args, kwargs)
    places: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
    arguments = Arguments(tuple(recipe(*item) for item in places), tuple(kwargs))
    precision = jax.config.jax_default_matmul_precision  # type: ignore[attr-defined]
    return Call(op, function, arguments, precision=precision), operands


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
    reached = {traced[i] for i in sources(closed, passes_gradient)}
    constant = frozenset(i for i in traced if i not in reached or not is_inexact(operands[i].dtype))
    return replace(call, constant=constant), results[0], list(closed.out_avals)
