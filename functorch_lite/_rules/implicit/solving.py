"""The `solve` primitive: the solution of an equation, with the derivative that it implies.

If `F(c, x) = 0` defines `x`, then `dx` solves the linear system `F_x dx = -F_c dc`. That system is
an equation too, and so is its transpose. So one primitive serves both modes and every order, and
nothing is saved from the steps of a solver.

`jax.lax.custom_root` has the same derivative, but cannot report a linear solve that fails, and is
compiled afresh at each eager call. An op will not do either, since a rule checks no values.

The operands are the tolerances, the constants `c`, and the arrays that the method starts from: a
guess, or the right side of a linear system. The results are `x` and the solver's miss.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive, jaxpr_as_fun, unmapped_aval
from jax.interpreters import ad, batching, mlir

from functorch_lite import _jax
from functorch_lite._rules.definition import Arrays, MappedDims
from functorch_lite._rules.frame import Check, local
from functorch_lite._rules.implicit.solvers import Solver
from functorch_lite._rules.jaxprs.reuse import lift, reusing
from functorch_lite._tracing import checking
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ConvergenceError

# For each method: what went wrong, and the hint.
_FAILURES = {
    "fixed_point": (
        "did not converge within max_steps={steps}: the last step had size {{:.2g}}.",
        "raise max_steps, or loosen rtol or atol. If the function is no contraction, solve "
        "f(x) - x = 0 with fl.root.",
    ),
    "root": (
        "did not converge within max_steps={steps}: the last Newton step had size {{:.2g}}.",
        "start nearer to a root, where the Jacobian is not singular. Or raise max_steps or "
        "max_restarts, or loosen rtol or atol.",
    ),
    "implicit": (
        "the solution does not solve the equation: its residual has an element of size {{:.2g}}.",
        "solve it more exactly, or accept this residual with a larger atol.",
    ),
    "linear": (
        "the linear solve for its derivative did not converge: the relative residual is {{:.2g}}.",
        "if the Jacobian is singular at the solution, there is no derivative: add a term that "
        "makes the solution unique. Otherwise raise max_restarts, or compute in float64.",
    ),
}


@dataclass(frozen=True)
class Settings:
    name: str  # of the public function, for errors
    method: str  # of `Solver`
    max_steps: int
    max_restarts: int
    mapped: tuple[tuple[MappedDims, Any], ...] = ()  # each `vmap`'s dimensions and axis name


def solve(
    function: Callable[..., Arrays], given: Arrays, tolerances: Any, settings: Settings
) -> tuple[list[Any], Any]:
    """Arrays like `given` at which `function` is zero, and whether they were found.

    If not, they are `given` again, where the derivative of a masked example is finite.
    """
    *solution, miss = _bind(function, given, tolerances, settings)
    if checking.value:
        _check(miss, settings)
    return solution, miss == 0


def _bind(
    function: Callable[..., Arrays], given: Arrays, tolerances: Any, settings: Settings
) -> list[Any]:
    with checking(False):  # a solver may try points outside the function's domain
        jaxpr, constants = lift(jax.make_jaxpr(function)(*given))
    return list(solve_p.bind(tolerances, *constants, *given, jaxpr=jaxpr, settings=settings))


def _check(miss: Any, settings: Settings) -> None:
    if local.frame is None:
        reason, hint = _FAILURES[settings.method]
        reason = reason.format(steps=settings.max_steps)
        Check(miss != 0, (miss,), ConvergenceError, reason, hint).settle(settings.name)


def _parts(operands: Arrays, jaxpr: Any) -> tuple[Any, Callable[..., Arrays], Arrays]:
    """The tolerances, the function with its constants in place, and the given arrays."""
    count = len(jaxpr.out_avals)
    return operands[0], partial(jaxpr_as_fun(jaxpr), *operands[1:-count]), operands[-count:]


def _over_examples(
    function: Callable[..., Any], settings: Settings, axes: Callable[[MappedDims], Any]
) -> Callable[..., Any]:
    for dims, name in settings.mapped:
        function = jax.vmap(function, axes(dims), axis_name=name)
    return function


def _run(*operands: Any, jaxpr: Any, settings: Settings) -> list[Any]:
    def run_one(*operands: Any) -> list[Any]:
        tolerances, function, given = _parts(operands, jaxpr)
        types = jaxpr.in_avals[-len(given) :]
        solver = Solver(function, types, tolerances, settings.max_steps, settings.max_restarts)
        return solver.run(settings.method, given)

    with checking(False):
        return _over_examples(run_one, settings, tuple)(*operands)


def _run_eagerly(*operands: Any, jaxpr: Any, settings: Settings) -> list[Any]:
    is_interpreted = jax.config.jax_disable_jit  # type: ignore[attr-defined]
    run = _run if is_interpreted else solve_p.bind
    results = reusing(partial(run, jaxpr=jaxpr, settings=settings))(*operands)
    if not settings.mapped:
        _check(results[-1], settings)
    return list(results)


def _result_types(tolerances: Any, *operands: Any, jaxpr: Any, settings: Settings) -> Any:
    given = operands[-len(jaxpr.out_avals) :]
    miss = jax.core.ShapedArray(given[0].shape[: len(settings.mapped)], tolerances.dtype)
    return [*given, miss], jaxpr.effects


def _jvp(operands: Arrays, tangents: Arrays, *, jaxpr: Any, settings: Settings) -> Any:
    results = solve_p.bind(*operands, jaxpr=jaxpr, settings=settings)
    zeros = [ad.Zero(jax.typeof(y).to_tangent_aval()) for y in results]
    is_linear = settings.method == "linear"
    end = len(operands) - (0 if is_linear else len(jaxpr.out_avals))  # a guess has no say
    active = [
        i
        for i in range(1, end)
        if type(tangents[i]) is not ad.Zero and is_inexact(tangents[i].dtype)
    ]
    if not active:
        return results, zeros
    linear = replace(settings, method="linear", mapped=())

    def push(operands: Arrays, results: Arrays, tangents: Arrays) -> list[Any]:
        *x, miss = results

        def imbalance(*varied: Any) -> list[Any]:
            new = dict(zip(active, varied))
            _, function, given = _parts([new.get(i, c) for i, c in enumerate(operands)], jaxpr)
            return [b - y if is_linear else -y for b, y in zip(given, function(*x))]

        tolerances, function, _ = _parts(operands, jaxpr)
        with checking(False):
            right = jax.jvp(imbalance, [operands[i] for i in active], list(tangents))[1]
            product = function if is_linear else jax.linearize(function, *x)[1]
        *change, own_miss = _bind(product, right, tolerances, linear)
        if checking.value:
            _check(jnp.where(miss == 0, _unless_linear_p.bind(own_miss), 0), linear)
        return change

    each = _over_examples(push, settings, lambda dims: (list(dims), 0, [dims[i] for i in active]))
    return results, [*each(list(operands), results, [tangents[i] for i in active]), zeros[-1]]


def _transpose(cotangents: Arrays, *operands: Any, jaxpr: Any, settings: Settings) -> list[Any]:
    count = len(jaxpr.out_avals)
    known, right = list(operands[:-count]), operands[-count:]
    assert settings.method == "linear" and not any(map(ad.is_undefined_primal, known))
    if all(type(c) is ad.Zero for c in cotangents[:-1]):
        return [None] * len(operands)

    def pull(*operands: Any) -> list[Any]:
        tolerances, function, given = _parts(operands, jaxpr)

        def transposed(*values: Any) -> Arrays:
            return list(jax.linear_transpose(function, *values)(list(values)))

        return solve(transposed, given, tolerances, replace(settings, mapped=()))[0]

    each = _over_examples(pull, settings, tuple)
    gradients = each(*known, *map(ad.instantiate_zeros, cotangents[:-1]))
    wanted = [g if ad.is_undefined_primal(b) else None for g, b in zip(gradients, right)]
    return [None] * len(known) + wanted


def _batch(axis: Any, operands: Arrays, dims: MappedDims, *, jaxpr: Any, settings: Settings) -> Any:
    count = len(jaxpr.out_avals)
    if all(dim is None for dim in dims):
        return solve_p.bind(*operands, jaxpr=jaxpr, settings=settings), [None] * (count + 1)

    def in_front(x: Any, dim: int | None) -> Any:
        if dim is not None:
            return jnp.moveaxis(x, dim, 0)
        batched = unmapped_aval(axis.size, 0, jax.typeof(x), axis.explicit_mesh_axis)
        return _jax.zeros_of(batched) + x

    given: Sequence[Any] = list(map(in_front, operands[-count:], dims[-count:]))
    level = (*dims[:-count], *[0] * count), axis.name
    settings = replace(settings, mapped=(*settings.mapped, level))
    results = solve_p.bind(*operands[:-count], *given, jaxpr=jaxpr, settings=settings)
    return results, [0] * len(results)


solve_p = Primitive("solve")
solve_p.multiple_results = True
solve_p.def_impl(_run_eagerly)
solve_p.def_effectful_abstract_eval(_result_types)
mlir.register_lowering(solve_p, mlir.lower_fun(_run, multiple_results=True))
ad.primitive_jvps[solve_p] = _jvp
ad.primitive_transposes[solve_p] = _transpose
batching.fancy_primitive_batchers[solve_p] = _batch

# A check is not linear, so it must stay out of a program that will be transposed. There this
# identity gives zero, and the transpose makes its own check.
_unless_linear_p = Primitive("unless_linear")
_unless_linear_p.def_impl(lambda x: x)
_unless_linear_p.def_abstract_eval(lambda x: x)
mlir.register_lowering(_unless_linear_p, lambda ctx, x: [x])
batching.defvectorized(_unless_linear_p)
_jax.define_zero_if_linear(_unless_linear_p)
