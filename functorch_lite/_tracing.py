"""What the rest of the package needs to know about JAX's tracing."""

import os
from typing import Any

import jax
from jax.core import Tracer
from jax.extend import source_info_util
from jax.extend.core import get_opaque_trace_state as trace_state
from jax.extend.core import take_current_trace
from jax.interpreters.ad import Zero

__all__ = [
    "Tracer",
    "checking",
    "concrete",
    "has_tangent",
    "no_grad_depth",
    "plain",
    "trace_state",
    "tracer_name",
]

# Equations then carry the user's source line, not one of ours.
source_info_util.register_exclusion(os.path.dirname(__file__) + os.sep)

# Per-thread settings that are part of the key of every `jax.jit` cache: `with plain(True): ...`.
no_grad_depth = jax.make_user_context(0)  # how many `no_grad` blocks are open
checking = jax.make_user_context(False)  # inside `checked`
plain = jax.make_user_context(False)  # tuned kernels are off, for tests and benchmarks


def concrete(array: Any) -> Any:
    """The array's value, which an eager `grad` or `jvp` still knows; None under `jit` or `vmap`."""
    return array.to_concrete_value() if isinstance(array, Tracer) else array


def has_tangent(array: Any) -> bool:
    """Whether the array depends on the primals of the innermost transform, which is a `jvp`."""
    with take_current_trace() as trace:
        return type(trace.to_primal_tangent_pair(array)[1]) is not Zero


def tracer_name(array: Any) -> str:
    """The transform that hides this array's value, in the user's words."""
    while hasattr(array, "primal"):
        array = array.primal
    return "vmap" if hasattr(array, "batch_dim") else "jit (or scan, cond, while_loop)"
