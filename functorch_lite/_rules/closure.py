"""A function traced once, so that it can run again with other values for what it closed over."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from functorch_lite._rules.interpreter import equations_in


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

    def passes_on(self, position: int) -> bool:
        """Whether the flat output at `position` is the flat input there, untouched."""
        return self._jaxpr.outvars[position] is self._jaxpr.invars[position]

    def uses(self, primitive: Any) -> bool:
        return any(equation.primitive is primitive for equation in equations_in(self._jaxpr))
