"""A traced computation as one flat list of equations, to ask where a value comes from."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Literal, Var, jaxpr_as_fun, mapped_aval
from jax.interpreters import partial_eval

from functorch_lite._rules.primitives import op_p


def example_type(batch: Any) -> Any:
    """The type of one example along dimension 0, as `vmap` would see it."""
    return mapped_aval(batch.shape[0], 0, jax.typeof(batch))


class Dataflow:
    """What `function` computes from inputs of `types`. Values are jaxpr variables or literals."""

    def __init__(self, function: Callable[..., Sequence[Any]], types: Sequence[Any]) -> None:
        self._traced = jax.make_jaxpr(function)(*types)
        self._inputs = [Var(aval) for aval in self._traced.in_avals]
        self.constants: dict[Var, Any] = {}
        self._equations: list[Any] = []
        self._producers: dict[Var, Any] = {}
        self.outputs = self._inline(self._traced, self._inputs)

    def _inline(self, closed: ClosedJaxpr, arguments: Sequence[Any]) -> list[Any]:
        """Append a fresh copy of the equations, with every `jit` opened up."""
        renamed = dict(zip(closed.jaxpr.invars, arguments, strict=True))
        for var, constant in zip(closed.jaxpr.constvars, closed.consts, strict=True):
            renamed[var] = Var(var.aval)
            self.constants[renamed[var]] = constant

        def read(values: Sequence[Any]) -> list[Any]:
            return [value if isinstance(value, Literal) else renamed[value] for value in values]

        for equation in closed.jaxpr.eqns:
            if equation.primitive.name == "jit":
                results = self._inline(equation.params["jaxpr"], read(equation.invars))
            else:
                results = [Var(var.aval) for var in equation.outvars]
                copy = equation.replace(invars=read(equation.invars), outvars=results)
                self._equations.append(copy)
                self._producers.update(dict.fromkeys(results, copy))
            renamed.update(zip(equation.outvars, results))
        return read(closed.jaxpr.outvars)

    def producer(self, value: Any) -> Any:
        """The equation that gives `value`; None for a constant."""
        return None if isinstance(value, Literal) else self._producers.get(value)

    def inside_op(self, value: Any) -> Any:
        """An op's output as its plain forward function computes it; None if it is from no op."""
        equation = self.producer(value)
        if equation is None or equation.primitive is not op_p:
            return None
        results = self._inline(equation.params["program"].jaxpr, equation.invars)
        return results[equation.outvars.index(value)]

    def is_zero(self, value: Any) -> bool:
        """Whether `value` is plainly all zeros."""
        if isinstance(value, Literal):
            return not getattr(value.val, "shape", ()) and bool(value.val == 0)
        equation = self.producer(value)
        spreads = equation and equation.primitive.name in (
            "broadcast_in_dim",
            "convert_element_type",
        )
        return bool(spreads) and self.is_zero(equation.invars[0])

    def evaluate(self, values: Sequence[Any], inputs: Sequence[Any]) -> list[Any]:
        """The arrays for `values`. Only what they need is computed."""
        jaxpr = self._traced.jaxpr.replace(
            constvars=[],
            invars=[*self.constants, *self._inputs],
            eqns=self._equations,
            outvars=list(values),
            debug_info=self._traced.jaxpr.debug_info.with_unknown_names(),
        )
        needed, _ = partial_eval.dce_jaxpr(jaxpr, [True] * len(values), instantiate=True)
        return jaxpr_as_fun(ClosedJaxpr(needed, []))(*self.constants.values(), *inputs)
