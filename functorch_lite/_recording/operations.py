"""What a recorded node computes: a call of a public function, or a transform of such a call."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import jax

from functorch_lite._rules.arguments import Arguments, Slot, as_given
from functorch_lite._rules.no_grad import apply_no_grad, no_grad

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


def arrays_in(result: Any) -> list[Any]:
    return [leaf for leaf in jax.tree.leaves(result) if isinstance(leaf, jax.Array)]


@dataclass(frozen=True, eq=False)
class Call(Operation):
    """A call of an op. Its operands go into the Slots of its arguments."""

    op: str
    function: Callable[..., Any]
    arguments: Arguments
    constant: frozenset[int] = frozenset()  # the operands that no gradient reaches
    precision: str | None = None  # of matrix products, if the user had lowered it

    @property
    def name(self) -> str:
        return self.op

    def differentiates(self, position: int) -> bool:
        return position not in self.constant

    def filled(self, fill: Callable[[Slot], Any]) -> tuple[Sequence[Any], dict[str, Any]]:
        """The positional and keyword arguments, with `fill(slot)` in each Slot's place."""
        return self.arguments.split(self.arguments.values(fill))

    def result(self, values: Values) -> Any:
        feed = iter(values)
        args, kwargs = self.filled(lambda slot: as_given(slot, next(feed)))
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
