"""What the rest of the package needs to know about JAX's tracing."""

import os
import re
import threading
from typing import Any

import jax
from jax.core import Tracer
from jax.extend import source_info_util
from jax.extend.core import Literal, take_current_trace
from jax.extend.core import get_opaque_trace_state as trace_state
from jax.interpreters.ad import Zero

__all__ = [
    "Literal",
    "Tracer",
    "checking",
    "concrete",
    "has_tangent",
    "no_grad_depth",
    "plain",
    "recorded_values",
    "recording",
    "trace_state",
    "tracer_name",
    "user_line",
]

# Equations then carry the user's source line, not one of ours.
source_info_util.register_exclusion(os.path.dirname(__file__) + os.sep)

# Per-thread settings that are part of the key of every `jax.jit` cache: `with plain(True): ...`.
no_grad_depth = jax.make_user_context(0)  # how many `no_grad` blocks are open
checking = jax.make_user_context(False)  # inside `checked`
plain = jax.make_user_context(False)  # tuned kernels are off, for tests and benchmarks
recording = jax.make_user_context(False)  # each op is one equation, for `graph/` to read

_FRAME = re.compile(r"(.*?):(\d+)(?::\d+)? \([^(]*\)")


class _RecordedValues(threading.local):
    """The values of tracers, where a recording also runs its ops so that Python can read them."""

    known: dict[int, tuple[Any, Any]] | None = None  # by id; holding a tracer reserves its id

    def get(self, tracer: Any) -> Any:
        return (self.known or {}).get(id(_primal(tracer)), (None, None))[1]

    def set(self, tracer: Any, value: Any) -> None:
        if self.known is not None:
            self.known[id(_primal(tracer))] = _primal(tracer), value


recorded_values = _RecordedValues()


def _primal(array: Any) -> Any:
    while hasattr(array, "primal"):
        array = array.primal
    return array


def concrete(array: Any) -> Any:
    """The array's value, which an eager `grad` or `jvp` still knows; None under `jit` or `vmap`."""
    if not isinstance(array, Tracer):
        return array
    value = array.to_concrete_value()
    return recorded_values.get(array) if value is None else value


def user_line(source_info: Any = None) -> tuple[str | None, int | None]:
    """The file and line of the user's code that made an equation, or that is running now."""
    found = _FRAME.fullmatch(source_info_util.summarize(source_info or source_info_util.current()))
    return (found[1], int(found[2])) if found else (None, None)


def has_tangent(array: Any) -> bool:
    """Whether the array depends on the primals of the innermost transform, which is a `jvp`."""
    with take_current_trace() as trace:
        return type(trace.to_primal_tangent_pair(array)[1]) is not Zero


def tracer_name(array: Any) -> str:
    """The transform that hides this array's value, in the user's words."""
    return "vmap" if hasattr(_primal(array), "batch_dim") else "jit (or scan, cond, while_loop)"
