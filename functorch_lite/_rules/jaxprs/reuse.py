"""Running Python that is traced afresh at every call, without compiling it afresh.

`jax.jit` knows a function by its identity. So it compiles a new closure again, and it misses a
change in what an old function reads. Here a program is known by the structure of its jaxpr.
"""

import dataclasses
import functools
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import Var, jaxpr_as_fun

from functorch_lite import _jax
from functorch_lite._rules.definition import BoundOp
from functorch_lite._rules.equations import Body, LinearMap, op_of
from functorch_lite._rules.jaxprs.interpreter import Inliner, ops_in
from functorch_lite._tracing import editor, shows_values
from functorch_lite.dtypes._types import is_inexact

_KEPT_PROGRAMS = 128

_keys: weakref.WeakKeyDictionary[Any, Hashable] = weakref.WeakKeyDictionary()


def reusing(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, of trees of arrays, compiled once for each program that it traces to."""

    def run(*args: Any) -> Any:
        # Outside `jit`, a checkpoint builds a program but then runs it an equation at a time.
        if _jax.is_staging() and not shows_values():
            return function(*args)
        traced, shape = jax.make_jaxpr(lambda *args: function(*args), return_shape=True)(*args)
        return jax.tree.unflatten(
            jax.tree.structure(shape), _run_kept(traced, jax.tree.leaves(args))
        )

    return run


def evaluate(closed: Any, arguments: Sequence[Any]) -> list[Any]:
    """Run a closed jaxpr: in line if a program is being built, or else as a compiled one."""
    return jaxpr_as_fun(closed)(*arguments) if _jax.is_staging() else _run_kept(closed, arguments)


def _run_kept(closed: Any, arguments: Sequence[Any]) -> list[Any]:
    is_traced = any(isinstance(x, _jax.Tracer) for x in (*closed.consts, *arguments))
    # A compiled program keeps its derivatives, and a user's rule may read what has changed since.
    if is_traced and any(op.is_users for op in ops_in(closed)):
        return jaxpr_as_fun(closed)(*arguments)
    if any(op and op.definition.piecemeal for op in map(op_of, closed.eqns)):
        return jaxpr_as_fun(closed)(*arguments)
    jaxpr, constants = lift(closed)
    with editor(None):  # whose value would be part of the key, though no Python runs
        return _compiled(keyed(jaxpr))(*constants, *arguments)


def lift(closed: Any) -> tuple[Any, list[Any]]:
    """A jaxpr that takes the constants and float literals of `closed` first, and their values."""
    lifted = _Lifter()
    inputs = [Var(aval) for aval in closed.in_avals]
    outputs = lifted.run(closed, inputs)
    parts = {"invars": [*lifted.constants, *inputs], "eqns": lifted.equations, "outvars": outputs}
    return _jax.rebuilt(closed, {}, **parts), list(lifted.constants.values())


class _Lifter(Inliner):
    """Makes each float literal a constant, so that a new value compiles nothing."""

    def opens(self, equation: Any) -> None:
        return None

    def literal(self, literal: Any) -> Any:
        is_float = is_inexact(literal.aval.dtype)
        return self.constant(literal.aval, literal.val) if is_float else literal


@dataclasses.dataclass(frozen=True)
class Program:
    """A jaxpr, which equals any other of the same structure."""

    key: Hashable
    jaxpr: Any = dataclasses.field(compare=False)


def keyed(jaxpr: Any) -> Program:
    return Program(_key(jaxpr), jaxpr)


@functools.lru_cache(_KEPT_PROGRAMS)
def _compiled(program: Program) -> Callable[..., list[Any]]:
    return jax.jit(lambda *arguments: jaxpr_as_fun(program.jaxpr)(*arguments))


def _key(value: Any) -> Any:
    """Equal for two jaxprs, or parameters of equations, only if they compute the same."""
    if _jax.is_jaxpr(value):
        jaxpr, constants = _jax.opened(value)
        if jaxpr not in _keys:
            _keys[jaxpr] = _structure(jaxpr)
        return _keys[jaxpr], *map(_constant_key, constants)
    if isinstance(value, BoundOp):  # a user's op is no more than its traced functions
        return value.name if value.definition.is_users else value
    if isinstance(value, Body | LinearMap):
        return type(value), *map(_key, vars(value).values())
    if isinstance(value, tuple | list):
        return type(value), *map(_key, value)
    return repr(value) if isinstance(value, float | complex) else value, type(value)


def _structure(jaxpr: Any) -> Hashable:
    numbers: dict[Any, int] = {}

    def name(atoms: Sequence[Any]) -> Hashable:
        return tuple(
            (x.aval, _constant_key(x.val))
            if isinstance(x, _jax.Literal)
            else (x.aval, numbers.setdefault(x, len(numbers)))
            for x in atoms
        )

    def equation_key(equation: Any) -> Hashable:
        params = _key(sorted(equation.params.items()))
        atoms = name([*equation.invars, *equation.outvars])
        return equation.primitive, equation.ctx, params, atoms

    inputs = name([*jaxpr.constvars, *jaxpr.invars])
    return inputs, tuple(map(equation_key, jaxpr.eqns)), name(jaxpr.outvars)


def _constant_key(value: Any) -> Hashable:
    """A device's array goes by its identity, which is safe while the kept jaxpr holds it."""
    if isinstance(value, jax.Array) and (value.size > 1 or not is_inexact(value.dtype)):
        return id(value)
    return np.asarray(value).tobytes()
