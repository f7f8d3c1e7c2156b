"""`define_op` as users see it."""

import inspect
from collections.abc import Callable
from typing import Any, overload

from functorch_lite._rules.declare import Op, make_op
from functorch_lite._rules.definition import Definition
from functorch_lite._rules.roles import Role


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
        definition = Definition(
            name, forward, hidden, elementwise, nondifferentiable, is_users=True
        )
        # It is traced at every call, as PyTorch would run it, since it may read what has changed.
        return make_op(definition, roles, promote=promote, elementwise=elementwise, eager=True)

    return decorate if forward is None else decorate(forward)
