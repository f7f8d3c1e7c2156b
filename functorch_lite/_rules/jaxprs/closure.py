"""A function traced once, so that it can run again with other values for what it closed over."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from functorch_lite._jax import kind_of, settings_of
from functorch_lite._rules.jaxprs.interpreter import Interpreter, equations_in
from functorch_lite._rules.step import is_step


class Closure:
    """`function` for arguments of the given types. `constants` are the arrays that it reads."""

    def __init__(self, function: Callable[..., Any], *types: Any) -> None:
        traced, result = jax.make_jaxpr(function, return_shape=True)(*types)
        self._jaxpr, self._result = traced.jaxpr, jax.tree.structure(result)
        self.constants, self.out_types = list(traced.consts), list(traced.out_avals)

    def __call__(self, *args: Any) -> Any:
        return self.run(self.constants, *args)

    def run(self, constants: Sequence[Any], *args: Any) -> Any:
        function = jaxpr_as_fun(ClosedJaxpr(self._jaxpr, constants))
        return jax.tree.unflatten(self._result, function(*jax.tree.leaves(args)))

    def passed_on(self) -> list[int]:
        """The positions at which the flat output is the flat input, untouched."""
        closed = ClosedJaxpr(self._jaxpr, self.constants)
        sources = _Untouched().run(closed, range(len(self._jaxpr.invars)))
        return [i for i, source in enumerate(sources) if source == i]

    def uses(self, primitive: Any) -> bool:
        return any(equation.primitive is primitive for equation in equations_in(self._jaxpr))


class _Untouched(Interpreter[int | None]):
    """Each value is the position of the input that it is, or None."""

    def opens(self, equation: Any) -> Any:
        is_call = kind_of(equation) in ("jit", "checkpoint") and not is_step(equation)
        return settings_of(equation)["jaxpr"] if is_call else None

    def constant(self, aval: Any, value: Any) -> None:
        return None

    def apply(self, equation: Any, operands: Sequence[int | None]) -> list[None]:
        return [None] * len(equation.outvars)
