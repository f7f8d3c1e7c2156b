"""The one walk over a jaxpr, and the general ways to use it: to follow values, and to rewrite."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from jax.extend.core import Var, jaxprs_in_params

from functorch_lite import _jax
from functorch_lite._rules.definition import Definition
from functorch_lite._rules.equations import op_of
from functorch_lite.dtypes._types import is_inexact

V = TypeVar("V")


class Interpreter(Generic[V]):
    """Runs a jaxpr on values of any kind. A subclass says what constants and equations give."""

    def run(self, jaxpr: Any, arguments: Sequence[V]) -> list[V]:
        jaxpr, constants = _jax.opened(jaxpr)
        known = dict(zip(jaxpr.invars, arguments, strict=True))
        for var, value in zip(jaxpr.constvars, constants, strict=True):
            known[var] = self.constant(var.aval, value)

        def read(atoms: Sequence[Any]) -> list[V]:
            return [self.literal(x) if isinstance(x, _jax.Literal) else known[x] for x in atoms]

        for equation in jaxpr.eqns:
            known.update(zip(equation.outvars, self.visit(equation, read(equation.invars))))
        return read(jaxpr.outvars)

    def visit(self, equation: Any, operands: Sequence[V]) -> Sequence[V]:
        inner = self.opens(equation)
        return self.apply(equation, operands) if inner is None else self.run(inner, operands)

    def opens(self, equation: Any) -> Any:
        """A jaxpr to run in the equation's place, or None to apply it. Every `jit` is opened."""
        return _jax.settings_of(equation)["jaxpr"] if _jax.kind_of(equation) == "jit" else None

    def literal(self, literal: Any) -> V:
        return self.constant(literal.aval, literal.val)

    def constant(self, aval: Any, value: Any) -> V:
        raise NotImplementedError

    def apply(self, equation: Any, operands: Sequence[V]) -> Sequence[V]:
        raise NotImplementedError


class _Sources(Interpreter[frozenset[int]]):
    def __init__(self, passes: Callable[[Any, Any], bool]) -> None:
        self.passes = passes

    def constant(self, aval: Any, value: Any) -> frozenset[int]:
        return frozenset()

    def apply(self, equation: Any, operands: Sequence[frozenset[int]]) -> list[frozenset[int]]:
        union = frozenset[int]().union(*operands)
        return [union if self.passes(equation, var) else frozenset() for var in equation.outvars]


def sources(jaxpr: Any, passes: Callable[[Any, Any], bool] = lambda *_: True) -> frozenset[int]:
    """The positions of the inputs that the outputs depend on.

    Dependence goes through an equation to each result for which `passes(equation, result)`.
    """
    inputs = [frozenset([i]) for i in range(len(_jax.opened(jaxpr)[0].invars))]
    return frozenset[int]().union(*_Sources(passes).run(jaxpr, inputs))


def passes_gradient(equation: Any, result: Any) -> bool:
    """Whether a cotangent of one of an equation's results can reach its operands."""
    op = op_of(equation)
    stops = op.definition.nondifferentiable if op else _jax.kind_of(equation) == "detach"
    return not stops and is_inexact(result.aval.dtype)


class Inliner(Interpreter[Any]):
    """Copies equations into one flat list. Its values are fresh variables, and literals."""

    def __init__(self) -> None:
        self.constants: dict[Var, Any] = {}
        self.equations: list[Any] = []

    def literal(self, literal: Any) -> Any:
        return literal

    def constant(self, aval: Any, value: Any) -> Any:
        self.constants[var := Var(aval)] = value
        return var

    def apply(self, equation: Any, operands: Sequence[Any]) -> Sequence[Any]:
        results = [Var(var.aval) for var in equation.outvars]
        self.equations.append(equation.replace(invars=list(operands), outvars=results))
        return results


class _Rewriter(Inliner):
    def __init__(self, replacement: Callable[[Any], Any], is_nested: bool) -> None:
        super().__init__()
        self.replacement, self.is_nested = replacement, is_nested

    def opens(self, equation: Any) -> Any:
        return self.replacement(equation)

    def constant(self, aval: Any, value: Any) -> Any:
        # The body of a loop or a checkpoint has no place for constants of its own.
        return _jax.Literal(value, aval) if self.is_nested else super().constant(aval, value)

    def apply(self, equation: Any, operands: Sequence[Any]) -> Sequence[Any]:
        change = partial(rewrite, replacement=self.replacement, is_nested=True)
        params = {name: _jax.map_jaxprs(change, x) for name, x in equation.params.items()}
        return super().apply(equation.replace(params=params), operands)


def rewrite(jaxpr: Any, replacement: Callable[[Any], Any], is_nested: bool = False) -> Any:
    """The jaxpr with equations replaced, at any depth of loops, branches and calls.

    `replacement(equation)` gives a jaxpr of the same type, which is rewritten in turn, or None.
    """
    rewriter = _Rewriter(replacement, is_nested)
    inputs = [Var(var.aval) for var in _jax.opened(jaxpr)[0].invars]
    outputs = rewriter.run(jaxpr, inputs)
    parts = {"invars": inputs, "eqns": rewriter.equations, "outvars": outputs}
    return _jax.rebuilt(jaxpr, rewriter.constants, **parts)


def equations_in(jaxpr: Any) -> Iterator[Any]:
    """Every equation, at any depth of loops, branches and calls."""
    for equation in _jax.opened(jaxpr)[0].eqns:
        yield equation
        for inner in jaxprs_in_params(equation.params):
            yield from equations_in(inner)


def ops_in(jaxpr: Any) -> Iterator[Definition]:
    return (op.definition for op in map(op_of, equations_in(jaxpr)) if op)
