"""The step that this thread is tracing, and the checks on values that it collects.

A step runs under `jax.jit`, where values are unknown. So `require` only computes whether a check
failed; the step returns that beside its result, and raises outside if the answer is concrete.
Under an enclosing `jit` nothing reads the answer, and it is never compiled. The values for the
message are computed only while `checking`, which a step turns on to repeat a call that failed.
"""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite import errors
from functorch_lite._jax import failures_where
from functorch_lite._rules.any_example import any_example
from functorch_lite._tensor.tensor import unwrap
from functorch_lite._tensor.writes.state import writing
from functorch_lite._tracing import checking, concrete, trace_state

_MARK = "functorch_lite check: "


def is_known_true(flag: Any) -> bool:
    """Read a boolean scalar. JAX's own `bool` takes longer than a small op."""
    try:
        return bool(memoryview(flag).tolist())
    except (TypeError, BufferError):  # it is traced, or not on a single CPU device
        return bool(np.asarray(concrete(flag)))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Check:
    """Whether a condition failed, and the values at its first failure."""

    failed: Any
    values: tuple[Any, ...]
    error: type[errors.Error] = field(metadata={"static": True})
    template: str = field(metadata={"static": True})
    hint: str | None = field(metadata={"static": True})

    def settle(self, op: str | None) -> None:
        """Raise if the check is known to have failed; under `checked`, leave that to run time."""
        if is_known_true(self.failed):
            values = [np.asarray(concrete(value)).tolist() for value in self.values]
            raise self.error(self.template.format(*values), self.hint, op=op)
        if checking.value and concrete(self.failed) is None:
            self._defer(op)

    def _defer(self, op: str | None) -> None:
        from jax.experimental import checkify  # slow to import, and rarely needed

        header = json.dumps([self.error.__name__, op, self.hint]).replace("{", "{{")
        message = f"{_MARK}{header.replace('}', '}}')}\n{self.template}\n"
        _stage(self.failed, lambda: checkify.check(~self.failed, message, *self.values))


def _stage(may_fail: Any, check: Callable[[], None]) -> None:
    """Put a call of `checkify` into the program, so that differentiating the program keeps it.

    JAX drops a bare check from the body of a `scan`, as it has no result. It does keep a branch
    with a callback. This one does nothing, and is reached only when a check fails.
    """

    def on_failure() -> None:
        check()
        jax.debug.callback(lambda: None)

    jax.lax.cond(any_example(may_fail), on_failure, lambda: None)


def checking_if(is_live: Any, function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, whose deferred checks count only for the examples where `is_live` is true."""
    if not checking.value:
        return function
    from jax.experimental import checkify

    def masked(*args: Any) -> Any:
        failure, result = checkify.checkify(function)(*args)
        failure, flags = failures_where(is_live, failure)
        if flags:
            _stage(jnp.stack(flags).any(), lambda: checkify.check_error(failure))
        return result

    return masked


def deferred_error(message: str) -> errors.Error | None:
    """The error that a check deferred by `checked` stands for; None for another's message."""
    if _MARK not in message:
        return None
    header, reason = message.partition(_MARK)[2].split("\n")[:2]
    name, op, hint = json.loads(header)
    return getattr(errors, name)(reason, hint, op=op)


@dataclass
class Frame:
    """Inside a frame, ops are applied in line and do not become steps of their own."""

    trace: Any
    checks: list[Check] | None  # None in a rule, which checks nothing


class _OpenFrame(threading.local):
    frame: Frame | None = None


local = _OpenFrame()


@contextmanager
def inside(checks: list[Check] | None = None) -> Iterator[None]:
    outer, local.frame = local.frame, Frame(trace_state(), checks)
    scope, writing.scope = writing.scope, None  # ops and rules never write
    try:
        yield
    finally:
        local.frame, writing.scope = outer, scope


def require(
    ok: Any, error: type[errors.Error], template: str, *values: Any, hint: str | None = None
) -> None:
    """Raise `error` unless every element of `ok` is true, wherever values are known.

    Each `{}` in `template` shows one of `values` (they broadcast to `ok`) at the first failure.
    """
    frame, ok = local.frame, jnp.asarray(unwrap(ok))
    if frame and (frame.checks is None or frame.trace != trace_state()):
        return
    if isinstance(ok.size, int) and not ok.size:
        return
    shown = values if frame is None or checking.value else ()
    check = Check(~ok.all(), tuple(_at_first_failure(v, ok) for v in shown), error, template, hint)
    if frame and frame.checks is not None:
        frame.checks.append(check)
    else:
        check.settle(None)


def _at_first_failure(value: Any, ok: jax.Array) -> jax.Array:
    """A masked sum, since JAX cannot index along an axis that is sharded explicitly."""
    flat = jnp.broadcast_to(jax.lax.stop_gradient(unwrap(value)), ok.shape).ravel()
    is_first = jnp.arange(ok.size) == jnp.argmin(ok.ravel())
    return jnp.where(is_first, flat, 0).sum().astype(flat.dtype)
