"""The package's own state while JAX traces, and the values that tracers still know."""

import threading
from typing import Any

import jax

from functorch_lite._jax import (
    Literal,
    Tracer,
    has_tangent,
    is_mapped,
    is_staging,
    primal,
    trace_state,
    user_line,
)

__all__ = [
    "Literal",
    "Tracer",
    "checking",
    "concrete",
    "has_tangent",
    "interceptor",
    "is_staging",
    "no_grad_depth",
    "plain",
    "recorded_values",
    "trace_state",
    "tracer_name",
    "user_line",
]

# Per-thread settings that are part of the key of every `jax.jit` cache: `with plain(True): ...`.
no_grad_depth = jax.make_user_context(0)  # how many `no_grad` blocks are open
checking = jax.make_user_context(False)  # inside `checked`
plain = jax.make_user_context(False)  # tuned kernels are off, for tests and benchmarks
# If set, it runs in the place of each public op, with (name, function, step, args, kwargs).
interceptor = jax.make_user_context(None)


class _RecordedValues(threading.local):
    """The values of tracers, where a recording also runs its ops so that Python can read them."""

    known: dict[int, tuple[Any, Any]] | None = None  # by id; holding a tracer reserves its id

    def get(self, tracer: Any) -> Any:
        return (self.known or {}).get(id(primal(tracer)), (None, None))[1]

    def set(self, tracer: Any, value: Any) -> None:
        if self.known is not None:
            self.known[id(primal(tracer))] = primal(tracer), value


recorded_values = _RecordedValues()


def concrete(array: Any) -> Any:
    """The array's value, which an eager `grad` or `jvp` still knows; None under `jit` or `vmap`."""
    if not isinstance(array, Tracer):
        return array
    value = array.to_concrete_value()
    return recorded_values.get(array) if value is None else value


def tracer_name(array: Any) -> str:
    """The transform that hides this array's value, in the user's words."""
    return "vmap" if is_mapped(array) else "jit (or scan, cond, while_loop)"
