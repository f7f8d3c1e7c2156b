"""The operations that hold Graphs of their own: loops, branches and checkpoints.

Each closes over the operands that do not change, so that a constant stays concrete inside.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._recording.operations import Operation, Values
from functorch_lite._rules.no_grad import refuse_reverse_mode
from functorch_lite.graph._evaluate import as_array, call
from functorch_lite.graph._nodes import Graph


@dataclass(frozen=True, eq=False)
class Region(Operation):
    graphs: tuple[Graph, ...]


@dataclass(frozen=True, eq=False)
class Scan(Region):
    """Its operands are constants, then the carry, then what is scanned over."""

    constants: int
    carried: int
    length: int
    reverse: bool
    unroll: int

    @property
    def name(self) -> str:
        return "scan"

    def parts(self, values: Values) -> tuple[list[Any], list[Any], list[Any]]:
        values, end = list(values), self.constants + self.carried
        return values[: self.constants], values[self.constants : end], values[end:]

    def run(self, values: Values) -> list[Any]:
        constants, carry, rows = self.parts(values)

        def step(carry: list[Any], row: list[Any]) -> tuple[list[Any], list[Any]]:
            outs = call(self.graphs[0], [*constants, *carry, *row])
            return outs[: self.carried], outs[self.carried :]

        carry, stacked = jax.lax.scan(step, carry, rows, self.length, self.reverse, self.unroll)
        return [*carry, *stacked]


class Cond(Region):
    """Its first operand is the index of the branch."""

    @property
    def name(self) -> str:
        return "cond"

    def run(self, values: Values) -> list[Any]:
        return jax.lax.switch(values[0], [partial(call, g, values[1:]) for g in self.graphs])


@dataclass(frozen=True, eq=False)
class While(Region):
    """Its graphs are a test and a body. The operands are the constants of each, then the carry."""

    test_constants: int
    body_constants: int

    @property
    def name(self) -> str:
        return "while_loop"

    def parts(self, values: Values) -> tuple[list[Any], list[Any], list[Any]]:
        values, end = list(values), self.test_constants + self.body_constants
        return values[: self.test_constants], values[self.test_constants : end], values[end:]

    def run(self, values: Values) -> list[Any]:
        for_test, for_body, start = self.parts(values)

        def goes_on(carry: list[Any]) -> jax.Array:
            return call(self.graphs[0], [*for_test, *carry])[0]

        def step(carry: list[Any]) -> list[Any]:
            new, active = call(self.graphs[1], [*for_body, *carry]), goes_on(carry)
            return [keep_finished(active, *pair) for pair in zip(new, carry)]

        end = jax.lax.while_loop(lambda c: goes_on(c).any(), step, list(map(as_array, start)))
        return list(map(refuse_reverse_mode, end))


def keep_finished(active: jax.Array, new: jax.Array, old: jax.Array) -> jax.Array:
    """Under `vmap` a loop has a test for each example, and those that have ended stand still."""
    if not active.ndim:
        return new
    return jnp.where(active.reshape(active.shape + (1,) * (new.ndim - active.ndim)), new, old)


class Checkpoint(Region):
    @property
    def name(self) -> str:
        return "checkpoint"

    def run(self, values: Values) -> list[Any]:
        return jax.checkpoint(lambda: call(self.graphs[0], values))()


@dataclass(frozen=True, eq=False)
class Group(Region):
    """A function of `jax.numpy`, shown as one node."""

    label: str

    @property
    def name(self) -> str:
        return self.label

    def run(self, values: Values) -> list[Any]:
        return call(self.graphs[0], values)
