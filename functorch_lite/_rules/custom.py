"""`define_op` as users see it."""

import inspect
from collections.abc import Callable
from typing import Any, overload

from functorch_lite._rules.arguments import Role
from functorch_lite._rules.declare import Op, make_op


@overload
def define_op(forward: Callable[..., Any], /) -> Op[Any]: ...
@overload
def define_op(
    *,
    promote: str | None = None,
    hidden: int = 0,
    elementwise: bool = False,
    nondifferentiable: str | None = None,
) -> Callable[[Callable[..., Any]], Op[Any]]: ...
def define_op(
    forward: Callable[..., Any] | None = None,
    /,
    *,
    promote: str | None = None,
    hidden: int = 0,
    elementwise: bool = False,
    nondifferentiable: str | None = None,
) -> Any:
    """Make an op from a forward function on `jax.Array`s. Attach its rule with `@op.defvjp`.

    Positional parameters are arrays (or None), and keyword-only ones are static. JAX never
    differentiates the forward function: the one VJP rule serves both modes and every order.

    Args:
        forward: returns an array or a tuple of arrays.
        promote: the promotion kind, such as "common", "float" or "same". None converts nothing.
        hidden: how many of the last outputs are saved for the rule and not returned.
        elementwise: check that the inputs broadcast, and batch by broadcasting.
        nondifferentiable: why the derivative is zero, for an op that needs no rule.
    """

    def decorate(forward: Callable[..., Any]) -> Op[Any]:
        roles = {
            name: Role(name, "static" if p.kind >= p.KEYWORD_ONLY else "operand", optional=True)
            for name, p in inspect.signature(forward).parameters.items()
        }
        name = getattr(forward, "__name__", "op")
        options = {"promote": promote, "elementwise": elementwise}
        return make_op(name, forward, roles, hidden, nondifferentiable, **options)[0]

    return decorate if forward is None else decorate(forward)
