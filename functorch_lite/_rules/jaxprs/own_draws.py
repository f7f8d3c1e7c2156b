"""Giving each example its own draws from a key that the examples share.

Inside an inner `jit` or `scan`, nothing shows whether a key is mapped. So each key passes through
the `own_key` primitive, whose batching rule does know: it folds the example's position into a
shared key, leaves a mapped one alone, and vanishes.

A `jit` caches its trace, which therefore must not close over the positions. The rule counts them
itself, from zero. That is wrong for a later chunk of a batch, so there it raises, and the function
is traced once more with the caches out of the way.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from functorch_lite._jax import staging_trace
from functorch_lite._rules.frame import local
from functorch_lite._rules.jaxprs.interpreter import equations_in
from functorch_lite._tensor.random_scope import example_axes, rewinder

R = TypeVar("R")


@dataclass(frozen=True)
class _AxisName:
    level: int
    starts_at_zero: bool


class _PositionsUnknownError(Exception):
    """Its argument is the level of the axis."""


@dataclass(unsafe_hash=True)
class ExampleAxis:
    """An axis whose examples draw differently. What it compares is part of `jit`'s cache key."""

    level: int | None  # how many such axes enclose it; None if its examples draw alike
    uncached: object = None  # a new object, to have every `jit` traced afresh
    position: Any = field(default=None, compare=False)
    program: Any = field(default=None, compare=False)  # the one being built around the axis

    def name(self, starts_at_zero: bool) -> Any:
        """The `axis_name` for a `jax.vmap` over the examples, or over a chunk of them."""
        return None if self.level is None else _AxisName(self.level, starts_at_zero)

    @contextmanager
    def at(self, position: Any) -> Iterator[None]:
        """A block that computes the example at `position`."""
        self.position, self.program = position, staging_trace()
        try:
            with example_axes((*example_axes.value, *[self] * (self.level is not None))):
                yield
        finally:
            self.position = self.program = None  # the caches keep this object

    def own(self, key: jax.Array) -> jax.Array:
        if local.frame is not None:  # an op hands on a key that has been through here
            return key
        may_close_over = self.uncached is not None or staging_trace() is self.program
        return own_key_p.bind(key, *[self.position] * may_close_over, level=self.level)

    def require_positions(self, jaxpr: Any) -> None:
        """For a trace that is mapped only later: have it redone now if it lacks the positions."""
        draws = (e for e in equations_in(jaxpr) if e.primitive is own_key_p)
        if any(e.params["level"] == self.level and len(e.invars) == 1 for e in draws):
            raise _PositionsUnknownError(self.level)


def over_examples(randomness: str, run: Callable[[ExampleAxis], R]) -> R:
    """`run(axis)`, which traces its function inside `axis.at`, and maps it under `axis.name`."""
    level, rewind = len(example_axes.value), rewinder()
    try:
        return run(ExampleAxis(level if randomness == "different" else None))
    except _PositionsUnknownError as error:
        if error.args != (level,):
            raise
    rewind()
    return run(ExampleAxis(level, uncached=object()))


def _batch(axis: Any, args: Sequence[Any], dims: Sequence[int | None], *, level: int) -> Any:
    key, *position = args
    if not (isinstance(axis.name, _AxisName) and axis.name.level == level):
        if position and dims[1] is not None:  # a mapped `cond` has broadcast it
            position = [position[0][0]]
        return own_key_p.bind(key, *position, level=level), dims[0]
    if dims[0] is not None:
        return key, dims[0]
    if not position and (not axis.name.starts_at_zero or axis.explicit_mesh_axis):
        raise _PositionsUnknownError(level)
    fold = jax.random.fold_in
    for _ in key.shape:  # inner axes may have mapped it
        fold = jax.vmap(fold, (0, None))
    return jax.vmap(fold, (None, 0))(key, position[0] if position else jnp.arange(axis.size)), 0


own_key_p = Primitive("own_key")
own_key_p.def_impl(lambda key, *_, level: key)
own_key_p.def_abstract_eval(lambda key, *_, level: key)
mlir.register_lowering(own_key_p, lambda ctx, key, *_, level: [key])
batching.fancy_primitive_batchers[own_key_p] = _batch
