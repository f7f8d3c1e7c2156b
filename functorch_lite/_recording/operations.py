"""What a recorded node computes: a call of a public function, or a transform of such a call."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._rules.no_grad import apply_no_grad, no_grad
from functorch_lite._tensor.tensor import Var, wrap
from functorch_lite._tracing import Tracer

Values = Sequence[Any]  # arrays; a constant is concrete, and may be a Python number


class Operation:
    """A pure function from a flat list of values to a list of arrays."""

    @property
    def name(self) -> str:
        raise NotImplementedError

    def run(self, values: Values) -> list[Any]:
        raise NotImplementedError

    def differentiates(self, position: int) -> bool:
        """False if no gradient can ever reach the operand at `position`."""
        return True


@dataclass(frozen=True)
class Slot:
    """The place of an operand among a call's arguments, and the form that it was passed in."""

    form: str  # "tensor", "frozen", "array" or "number"

    def fill(self, value: Any) -> Any:
        if self.form == "number":
            is_known = isinstance(value, jax.Array) and not isinstance(value, Tracer)
            return value.item() if is_known else value
        array = value if isinstance(value, jax.Array) else jnp.asarray(value)
        if self.form == "array":
            return array
        return wrap(array) if self.form == "tensor" else Var(array, requires_grad=False)


def map_arguments(change: Callable[[Any], Any], argument: Any) -> Any:
    """A copy of nested tuples, lists and slices, with `change` applied to what they hold."""
    if isinstance(argument, slice):
        return slice(*map_arguments(change, (argument.start, argument.stop, argument.step)))
    if isinstance(argument, list | tuple):
        items = [map_arguments(change, item) for item in argument]
        return items if isinstance(argument, list) else tuple(items)
    return change(argument)


def arrays_in(result: Any) -> list[Any]:
    return [leaf for leaf in jax.tree.leaves(result) if isinstance(leaf, jax.Array)]


@dataclass(frozen=True, eq=False)
class Call(Operation):
    """A call of an op, with a Slot for each operand. Keyword arguments come last."""

    op: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: tuple[str, ...]
    constant: frozenset[int] = frozenset()  # the operands that no gradient reaches
    precision: str | None = None  # of matrix products, if the user had lowered it

    @property
    def name(self) -> str:
        return self.op

    def differentiates(self, position: int) -> bool:
        return position not in self.constant

    def filled(self, fill: Callable[[Slot], Any]) -> tuple[Sequence[Any], dict[str, Any]]:
        """The positional and keyword arguments, with `fill(slot)` in each Slot's place."""
        items = map_arguments(lambda x: fill(x) if isinstance(x, Slot) else x, self.arguments)
        count = len(items) - len(self.keywords)
        return items[:count], dict(zip(self.keywords, items[count:]))

    def result(self, values: Values) -> Any:
        feed = iter(values)
        args, kwargs = self.filled(lambda slot: slot.fill(next(feed)))
        with jax.default_matmul_precision(self.precision) if self.precision else nullcontext():
            return self.function(*args, **kwargs)

    def run(self, values: Values) -> list[Any]:
        return arrays_in(self.result(values))


@dataclass(frozen=True, eq=False)
class Wrapper(Operation):
    """A transform of another operation."""

    inner: Operation

    @property
    def name(self) -> str:
        return self.inner.name

    def differentiates(self, position: int) -> bool:
        return self.inner.differentiates(position)

    def of_some(self, values: Values, positions: Sequence[int]) -> Callable[..., list[Any]]:
        """`inner` as a function of the operands at `positions`. Constants so stay concrete."""

        def run(*chosen: Any) -> list[Any]:
            given = dict(zip(positions, chosen))
            return self.inner.run([given.get(i, value) for i, value in enumerate(values)])

        return run


def layers(operation: Operation) -> Iterator[Operation]:
    """The operation and those that it wraps, from the outside in."""
    yield operation
    while isinstance(operation, Wrapper):
        operation = operation.inner
        yield operation


def core(operation: Operation) -> Operation:
    return list(layers(operation))[-1]


@dataclass(frozen=True, eq=False)
class NoGrad(Wrapper):
    """An operation inside `no_grad`."""

    def differentiates(self, position: int) -> bool:
        return False

    def run(self, values: Values) -> list[Any]:
        with no_grad():
            return list(apply_no_grad(self.inner.run(values)))


@dataclass(frozen=True, eq=False)
class Mapped(Wrapper):
    """An operation under `vmap`. Its outputs have their batch at axis 0."""

    dims: tuple[int | None, ...]

    def run(self, values: Values) -> list[Any]:
        mapped = [i for i, dim in enumerate(self.dims) if dim is not None]
        each = jax.vmap(self.of_some(values, mapped), tuple(self.dims[i] for i in mapped))
        return each(*(values[i] for i in mapped))


@dataclass(frozen=True, eq=False)
class Derivative(Wrapper):
    """The derivative of some `outputs` for some `inputs`.

    Its operands are the (co)tangents, and then the operands of `inner`.
    """

    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    @property
    def linear_count(self) -> int:
        raise NotImplementedError

    def differentiates(self, position: int) -> bool:
        return position < self.linear_count or self.inner.differentiates(
            position - self.linear_count
        )


class Jvp(Derivative):
    @property
    def name(self) -> str:
        return f"{self.inner.name}.jvp"

    @property
    def linear_count(self) -> int:
        return len(self.inputs)

    def run(self, values: Values) -> list[Any]:
        tangents, primals = values[: self.linear_count], values[self.linear_count :]
        function = self.of_some(primals, self.inputs)
        pushed = jax.jvp(function, [primals[i] for i in self.inputs], list(tangents))[1]
        return [pushed[j] for j in self.outputs]


class Vjp(Derivative):
    @property
    def name(self) -> str:
        return f"{self.inner.name}.vjp"

    @property
    def linear_count(self) -> int:
        return len(self.outputs)

    def forward(self, primals: Values) -> tuple[list[Any], Callable[[Values], list[Any]]]:
        """The outputs of `inner`, and the function from cotangents to gradients."""
        function = self.of_some(primals, self.inputs)

        def run(*inputs: Any) -> tuple[list[Any], list[Any]]:
            outs = function(*inputs)
            return [outs[j] for j in self.outputs], outs

        _, pull, outs = jax.vjp(run, *(primals[i] for i in self.inputs), has_aux=True)
        return outs, lambda cotangents: list(pull(list(cotangents)))

    def run(self, values: Values) -> list[Any]:
        return self.forward(values[self.linear_count :])[1](values[: self.linear_count])
