"""What the library's equations in a jaxpr hold. `primitives.py` tells JAX how to transform them.

An `op` equation has three parameters: `op`, a BoundOp; `body`, its traced forward function; and
`step`, the name of the public function that applied it. A `linear_map` equation has a LinearMap.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Primitive

from functorch_lite._jax import Tracer, vary_alike
from functorch_lite._rules.definition import Arrays, BoundOp, MappedDims
from functorch_lite._tracing import plain
from functorch_lite.errors import TransformError

op_p = Primitive("op")
linear_map_p = Primitive("linear_map")
op_p.multiple_results = linear_map_p.multiple_results = True

_step: ContextVar[str | None] = ContextVar("step", default=None)


@dataclass(frozen=True, repr=False)
class Body:
    """A forward function traced for given input types, out of sight of JAX's jaxpr walkers."""

    jaxpr: ClosedJaxpr
    tuned: bool  # whether a kernel may replace it

    def __repr__(self) -> str:
        return "..."


@dataclass(frozen=True, eq=False, repr=False)
class LinearMap:
    """An op's derivative at a point. Its operands are `saved` values, and then the tangents.

    Each jaxpr takes its linear arguments, and then the saved values.
    """

    op: BoundOp
    pull: ClosedJaxpr  # the VJP rule
    push: ClosedJaxpr | None  # the JVP rule, if the op has one
    saved: int
    out_avals: tuple[Any, ...]
    mapped: tuple[tuple[MappedDims, Any], ...] = ()  # each later `vmap`'s dimensions and size

    def __repr__(self) -> str:
        return self.op.name


def bind(op: BoundOp, inputs: Arrays) -> Arrays:
    """Apply an op."""
    inputs = vary_alike(inputs)
    body = Body(trace(op, op.forward, *inputs), not plain.value)
    return op_p.bind(*inputs, op=op, body=body, step=_step.get())


@contextmanager
def applied_by(step: str | None) -> Iterator[None]:
    """Mark the ops that are applied inside with the name of a public function."""
    token = _step.set(step)
    try:
        yield
    finally:
        _step.reset(token)


def trace(op: BoundOp, function: Callable[..., Any], *args: Any) -> ClosedJaxpr:
    """Trace one of the op's functions."""
    traced = jax.make_jaxpr(function)(*args)
    if any(isinstance(const, Tracer) for const in traced.consts):
        raise TransformError(
            "its forward function or rule closes over a traced value.",
            "pass that value as a positional argument of the op.",
            op=op.name,
        )
    return traced


def op_of(equation: Any) -> BoundOp | None:
    """The op that an equation applies; None if it is of another primitive."""
    return equation.params["op"] if equation.primitive is op_p else None
