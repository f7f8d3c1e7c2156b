"""JAX's loops and branches on lists of arrays, mended where they would give a wrong number.

- The gradient of a value that every step of a `scan` reads is summed in that value's dtype, and in
  half precision the sum soon stops growing.
- Under `vmap`, a condition that differs between examples makes JAX run every branch, and every
  step, for all of them. Checks would then fail for examples that take no part. JAX also maps all
  the operands, so a key that the examples share would pass for each one's own.
- Outside `jit`, JAX compiles a loop again whenever its function is a new closure.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._jax import reverse_depth, scan_hoists_residuals, zeros_of
from functorch_lite._recording.recorder import is_recording
from functorch_lite._rules.any_example import any_example
from functorch_lite._rules.frame import checking_if
from functorch_lite._rules.jaxprs.closure import Closure
from functorch_lite._rules.jaxprs.dataflow import example_type
from functorch_lite._rules.jaxprs.own_draws import own_key_p
from functorch_lite._rules.jaxprs.reuse import reusing
from functorch_lite._rules.promotion import HALVES
from functorch_lite._tensor.random_scope import example_axes
from functorch_lite._tracing import Tracer, checking
from functorch_lite.dtypes._types import is_inexact

Arrays = list[Any]


def scan(
    step: Callable[[Arrays, Any], tuple[Arrays, Any]], init: Arrays, xs: Any, reverse: bool = False
) -> tuple[Arrays, Any]:
    """`lax.scan`, which sums the gradients of what all steps share in float32 or wider."""
    if _is_jit_disabled():
        return lax.scan(step, init, xs, reverse=reverse)
    body = Closure(step, init, jax.tree.map(example_type, xs))
    has_halves = any(x.dtype in HALVES for x in init)
    fixed = [i for i in body.passed_on() if i < len(init)] if has_halves else []
    count = len(body.constants)
    shared = [*body.constants, *(init[i] for i in fixed)]
    reads = {i: _reader(x) for i, x in enumerate(shared) if _varies(x) and x.dtype in HALVES}

    def run(shared: Arrays, init: Arrays, xs: Any) -> Any:
        wide = {i: shared[i].astype(jnp.float32) for i in reads}

        def advance(carry: Arrays, x: Any) -> Any:
            values = [reads[i](v, wide[i]) if i in wide else v for i, v in enumerate(shared)]
            given = {i: values[j] for j, i in enumerate(fixed, count) if j in wide}
            new, y = body.run(values[:count], [given.get(i, c) for i, c in enumerate(carry)], x)
            return [carry[i] if i in given else c for i, c in enumerate(new)], y

        return lax.scan(advance, init, xs, reverse=reverse)

    last, ys = reusing(run)(shared, init, xs)
    return [init[i] if i in fixed else x for i, x in enumerate(last)], ys


def _is_jit_disabled() -> bool:
    """If so, JAX runs its loops in Python, for debugging."""
    return bool(jax.config.jax_disable_jit)  # type: ignore[attr-defined]


def _reader(half: Any) -> Callable[[Any, Any], Any]:
    """How a step reads a shared value, given it and its float32 copy, which gets the gradient."""
    if is_recording():  # there is no node for a `custom_jvp`
        return _narrowed
    return _read(at_every_order=scan_hoists_residuals() or reverse_depth(half) > 1)


def _narrowed(half: Any, wide: Any) -> Any:
    return wide.astype(half.dtype)


@cache
def _read(at_every_order: bool) -> Callable[[Any, Any], Any]:
    """Like `_narrowed`, but only derivatives use the wide copy, so a forward pass never makes it.

    For a second gradient to be summed in float32 too, the rule must read through `read` again.
    That makes a new value at each step, which some versions of JAX would save for each step.
    """
    read = jax.custom_jvp(lambda half, wide: half)

    @read.defjvp
    def read_jvp(pair: Any, tangents: Any) -> Any:
        return read(*pair) if at_every_order else pair[0], _narrowed(pair[0], tangents[1])

    return jax.jit(read, inline=True)  # one trace, so that `reusing` sees one equation


def cond(choice: Any, if_true: Callable[[], Arrays], if_false: Callable[[], Arrays]) -> Arrays:
    """`lax.cond`, in which only the examples that take a branch are checked there."""
    if checking.value:
        if_true, if_false = checking_if(choice, if_true), checking_if(~choice, if_false)
    if example_axes.value:
        if_true, if_false = first, second = Closure(if_true), Closure(if_false)
        if first.uses(own_key_p) or second.uses(own_key_p):
            return _select(choice, _if_any(choice, first), _if_any(~choice, second))
    return reusing(lambda choice: lax.cond(choice, if_true, if_false))(choice)


def _if_any(taken: Any, branch: Closure) -> Arrays:
    """The branch's results, if any example takes it. The others' gradients do not go through."""
    constants = [
        jnp.where(taken, x, lax.stop_gradient(x)) if _varies(x) else x for x in branch.constants
    ]

    def run(flag: Any) -> Arrays:
        zeros = list(map(zeros_of, branch.out_types))
        return lax.cond(flag, lambda: branch.run(constants), lambda: zeros)

    return reusing(run)(any_example(taken))


def _varies(x: Any) -> bool:
    return isinstance(x, Tracer) and is_inexact(x.dtype)


def _select(choice: Any, if_true: Arrays, if_false: Arrays) -> Arrays:
    return [jnp.where(choice, a, b) for a, b in zip(if_true, if_false)]


def while_loop(
    goes_on: Callable[[Arrays], Any], step: Callable[[Arrays], Arrays], init: Arrays
) -> Arrays:
    """`lax.while_loop`, in which an example is no longer checked once it has ended."""
    if _is_jit_disabled() and not (checking.value or example_axes.value):
        return lax.while_loop(goes_on, step, init)
    in_step = checking.value
    if example_axes.value and not in_step:
        goes_on, step = test, body = Closure(goes_on, init), Closure(step, init)
        in_step = test.uses(own_key_p) or body.uses(own_key_p)
    return reusing(partial(_while_any if in_step else lax.while_loop, goes_on, step))(init)


def _while_any(
    goes_on: Callable[[Arrays], Any], step: Callable[[Arrays], Arrays], init: Arrays
) -> Arrays:
    """One loop for all examples. Keys and counters run on after the end, so they stay shared."""

    def advance(state: tuple[Any, Arrays, Arrays]) -> tuple[Any, Arrays, Arrays]:
        is_live, results, carry = state
        new = checking_if(is_live, step)(carry)
        results = _select(is_live, new, results)
        carry = [kept if is_inexact(x.dtype) else x for kept, x in zip(results, new)]
        return is_live & checking_if(is_live, goes_on)(carry), results, carry

    start = goes_on(init), init, init
    return lax.while_loop(lambda state: any_example(state[0]), advance, start)[1]
