"""Solutions of equations, differentiated through the equation and not through the solver."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._recording.recorder import unrecorded
from functorch_lite._rules import Raw, Tensor, composite
from functorch_lite._rules.implicit.solvers import Tolerances
from functorch_lite._rules.implicit.solving import Settings, solve
from functorch_lite._rules.no_grad import enable_grad
from functorch_lite._rules.reporting import STATIC_HINT, describe
from functorch_lite._tensor.convert import to_array
from functorch_lite._tensor.random_scope import reopener, rewinder
from functorch_lite._tensor.tensor import Var, unwrap, wrap
from functorch_lite._tensor.writes.state import apart
from functorch_lite._tracing import checking, concrete
from functorch_lite._transforms.control_flow import FixedType
from functorch_lite._transforms.crossing import trees
from functorch_lite._transforms.crossing.boundary import check_callable, tracing
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, DTypeError


def fixed_point(
    func: Callable[[Any], Any],
    init: Any,
    *,
    rtol: Any = None,
    atol: Any = 0.0,
    max_steps: int = 1000,
    max_restarts: int = 40,
) -> Any:
    """The `x` with `func(x) = x`, found by applying `func` again and again.

    It can be differentiated for whatever `func` closes over, in both modes and at every order, and
    no step is saved for that. A solve that fails, here or in a derivative, raises
    `ConvergenceError`; under `jit` and `vmap` it gives NaN, unless `checked` is outside.

    Args:
        func: a function that keeps the structure, shapes and dtypes of its argument. It is
            compiled, so it cannot read values.
        init: the first guess: a floating tensor, a float or a tree of them, such as a module.
            Frozen Vars in it stay as they are.
        rtol, atol: it stops when, in each tensor, the largest change is at most `atol` plus `rtol`
            times the largest element. By default `rtol` is 6e-6 in float32 and 2e-12 in float64.
        max_steps: the limit on applications of `func`.
        max_restarts: the limit on rounds of GMRES, of 50 products each, in a derivative.

    Examples:
        >>> def square_root(a):
        ...     return fl.fixed_point(lambda x: (x + a / x) / 2, 1.0)
        >>> fl.value_and_grad(square_root)(fl.tensor(9.0))
        (tensor(3.), tensor(0.1667))
    """
    return _solve("fixed_point", func, init, rtol, atol, max_steps, max_restarts)


def root(
    func: Callable[[Any], Any],
    init: Any,
    *,
    rtol: Any = None,
    atol: Any = 0.0,
    max_steps: int = 100,
    max_restarts: int = 40,
) -> Any:
    """An `x` with `func(x) = 0`, found by Newton's method with a line search.

    Its derivatives and its failures are as for `fixed_point`.

    Args:
        func: a function whose result has the structure, shapes and dtypes of its argument. It is
            compiled, so it cannot read values.
        init: the first guess: a floating tensor, a float or a tree of them, such as a module.
            Frozen Vars in it stay as they are.
        rtol, atol: it stops when, in each tensor, the largest element of the Newton step is at
            most `atol` plus `rtol` times the largest of `x`. By default `rtol` is 6e-6 in float32
            and 2e-12 in float64, or 3e-4 and 1e-8 if rounding keeps the steps from shrinking.
        max_steps: the limit on Newton steps.
        max_restarts: the limit on rounds of GMRES, of 50 products each, in a step or a derivative.

    Examples:
        >>> def cube_root(a):
        ...     return fl.root(lambda x: x**3 - a, 1.0)
        >>> fl.value_and_grad(cube_root)(fl.tensor(8.0))
        (tensor(2.), tensor(0.0833))
    """
    return _solve("root", func, init, rtol, atol, max_steps, max_restarts)


def implicit(
    residual: Callable[[Any], Any],
    solution: Any,
    *,
    rtol: Any = 1e-2,
    atol: Any = 1e-4,
    max_restarts: int = 40,
) -> Any:
    """`solution`, with the derivative that follows from `residual(solution) = 0`.

    The solution may come from anywhere, and any derivative that it had is dropped. For a minimum,
    the residual is the gradient of the loss. Derivatives and failures are as for `fixed_point`.

    Args:
        residual: a function whose result has the structure, shapes and dtypes of its argument. It
            closes over the values to differentiate for.
        solution: a floating tensor, a NumPy array, a float or a tree of them, such as a module.
            Frozen Vars in it count as constants.
        rtol, atol: the solution is refused if its residual is more than `atol` above what a
            relative error of `rtol` in it would cause. `atol=fl.inf` accepts any residual.
        max_restarts: the limit on rounds of GMRES, of 50 products each, in a derivative.

    Examples:
        >>> def square_root(a):
        ...     found = a.detach().item() ** 0.5
        ...     return fl.implicit(lambda x: x * x - a, found)
        >>> fl.grad(square_root)(fl.tensor(4.0))
        tensor(0.2500)
    """
    return _solve("implicit", residual, solution, rtol, atol, 1, max_restarts)


def _solve(
    op: str, func: Any, init: Any, rtol: Any, atol: Any, max_steps: Any, max_restarts: Any
) -> Any:
    check_callable(func, op)
    limits = _limit(max_steps, "max_steps", op), _limit(max_restarts, "max_restarts", op)
    name = "solution" if op == "implicit" else "init"
    trees.check_parameters(trees.flatten(init)[0], op)
    layout = FixedType(init, op)
    free = _unknowns(layout, name)
    start = [jax.lax.stop_gradient(layout.arrays[i]) for i in free]
    reopen, rewind = reopener(), rewinder()

    def filled(unknowns: Any) -> Any:
        given = dict(zip(free, unknowns))
        return layout.template.fill([given.get(i, x) for i, x in enumerate(layout.arrays)])

    def residual(*unknowns: Any) -> list[Any]:
        # It is traced once, so a random draw in it is the same at every step.
        with reopen(), enable_grad(), unrecorded(), tracing(op):
            result = apart(func, op)(filled(unknowns))
            trees.check_result(trees.flatten(result)[0], op)
            arrays = layout.read(result, "the function's result", name)
        return [arrays[i] - x if op == "fixed_point" else arrays[i] for i, x in zip(free, unknowns)]

    if checking.value:  # the solver checks nothing, and a bad index would pass for its failure
        residual(*start)
        rewind()
    found, ok = solve(
        residual, start, _tolerances(op, start, rtol, atol), Settings(op, op, *limits)
    )
    with unrecorded():
        return filled([_nan_unless_converged(wrap(ok), wrap(x)).array for x in found])


@composite(name="unconverged")
def _nan_unless_converged(ok: Raw, x: Raw) -> Tensor:
    """The NaN is computed and is no constant, so that `explain` blames this step."""
    flag = ok.array.astype(x.dtype)
    return x * wrap(flag / flag)


def _unknowns(layout: FixedType, name: str) -> list[int]:
    """The positions of the arrays to solve for."""
    leaves = layout.template.taken(trees.flatten(layout.template.fill(layout.arrays))[0])
    free = [i for i, x in enumerate(leaves) if not isinstance(x, Var) or x.requires_grad]
    for i in free:
        if not is_inexact(leaves[i].dtype):
            path = layout.template.taken(layout.structure.paths())[i]
            raise DTypeError(
                f"{name}{path} must be floating, but is {describe(leaves[i])}.",
                "write 0.0 for 0, or convert it with .float(). Close over what is no unknown.",
                op=layout.op,
            )
    if not free:
        raise ArgumentError(f"{name} holds no floating tensor that is not frozen.", op=layout.op)
    return free


def _limit(value: Any, name: str, op: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 0 < value < 2**31:
        hint = STATIC_HINT if concrete(unwrap(value)) is None and value is not None else None
        raise ArgumentError(f"{name} must be a positive int, not {describe(value)}.", hint, op=op)
    return int(value)


def _tolerances(op: str, start: list[Any], rtol: Any, atol: Any) -> Any:
    """`Tolerances` as one array, whose dtype is the one that the solver computes in."""
    formats = [jnp.finfo(x.dtype) for x in start]
    dtype = np.dtype("float64" if any(x.bits == 64 for x in formats) else "float32")
    eps = max(float(x.eps) for x in formats)
    default = eps**0.75

    def checked(value: Any, name: str) -> Any:
        value = unwrap(value)
        is_number = isinstance(value, int | float | np.number | jax.Array) and not np.shape(value)
        if not is_number or (concrete(value) is not None and not np.asarray(concrete(value)) >= 0):
            raise ArgumentError(f"{name} must be a number that is at least 0, not {value}.", op=op)
        return jax.lax.stop_gradient(to_array(value, dtype))

    if rtol is None and op != "implicit":
        # Newton's steps carry the rounding of the residual, times the condition number.
        rtol, stalled = default, eps**0.5 if op == "root" else default
    else:
        rtol = stalled = checked(rtol, "rtol")
    linear = default if op == "implicit" else jnp.maximum(rtol, default)
    return jnp.array(Tolerances(rtol, checked(atol, "atol"), stalled, linear), dtype)
