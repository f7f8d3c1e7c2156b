"""A traced computation as one flat list of equations, to ask where a value comes from."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.extend.core import Var, jaxpr_as_fun, mapped_aval

from functorch_lite import _jax
from functorch_lite._rules.equations import op_of
from functorch_lite._rules.jaxprs.interpreter import Inliner


def example_type(batch: Any) -> Any:
    """The type of one example along dimension 0, as `vmap` would see it."""
    return mapped_aval(batch.shape[0], 0, jax.typeof(batch))


class Dataflow(Inliner):
    """What `function` computes from inputs of `types`. Values are jaxpr variables or literals."""

    def __init__(
        self,
        function: Callable[..., Sequence[Any]],
        types: Sequence[Any],
        opens_checkpoints: bool = False,
    ) -> None:
        super().__init__()
        self._opens_checkpoints = opens_checkpoints
        self.traced = jax.make_jaxpr(function)(*types)
        self.inputs = [Var(aval) for aval in self.traced.in_avals]
        self._producers: dict[Var, Any] = {}
        self._readers: dict[Var, list[Any]] = {}
        self.outputs = self.run(self.traced, self.inputs)

    def opens(self, equation: Any) -> Any:
        if self._opens_checkpoints and _jax.kind_of(equation) == "checkpoint":
            return _jax.settings_of(equation)["jaxpr"]
        return super().opens(equation)

    def apply(self, equation: Any, operands: Sequence[Any]) -> Sequence[Any]:
        results = super().apply(equation, operands)
        self._producers.update(dict.fromkeys(results, self.equations[-1]))
        for operand in operands:
            if not isinstance(operand, _jax.Literal):
                self._readers.setdefault(operand, []).append(self.equations[-1])
        return results

    def readers(self, value: Any) -> list[Any]:
        """The equations that take `value` as an operand."""
        return [] if isinstance(value, _jax.Literal) else self._readers.get(value, [])

    def depend_on(self, inputs: Sequence[Any], values: Sequence[Any]) -> list[bool]:
        """For each of `values`, whether it may change with any of `inputs`."""
        reached, pending = set(inputs), list(inputs)
        while pending:
            found = {x for reader in self.readers(pending.pop()) for x in reader.outvars} - reached
            reached |= found
            pending += found
        return [not isinstance(value, _jax.Literal) and value in reached for value in values]

    def producer(self, value: Any) -> Any:
        """The equation that gives `value`; None for a constant."""
        return None if isinstance(value, _jax.Literal) else self._producers.get(value)

    def inside_op(self, value: Any) -> Any:
        """An op's output as its plain forward function computes it; None if it is from no op."""
        equation = self.producer(value)
        if equation is None or not op_of(equation):
            return None
        results = self.run(equation.params["body"].jaxpr, equation.invars)
        return results[equation.outvars.index(value)]

    def is_zero(self, value: Any) -> bool:
        """Whether `value` is plainly all zeros."""
        if isinstance(value, _jax.Literal):
            return not getattr(value.val, "shape", ()) and bool(value.val == 0)
        equation = self.producer(value)
        spreads = equation and _jax.kind_of(equation) in ("expand", "to")
        return bool(spreads) and self.is_zero(equation.invars[0])

    def evaluate(self, values: Sequence[Any], inputs: Sequence[Any]) -> list[Any]:
        """The arrays for `values`. Only what they need is computed."""
        parts = {"invars": self.inputs, "eqns": self.equations, "outvars": list(values)}
        needed, _ = _jax.pruned(_jax.rebuilt(self.traced, self.constants, **parts), kept=True)
        return jaxpr_as_fun(needed)(*inputs)
