"""JAX's own primitives as operations: the plumbing of transforms, and the user's `jax` code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite import _jax
from functorch_lite._recording.operations import Operation, Values
from functorch_lite.graph._evaluate import as_array


@dataclass(frozen=True, eq=False)
class Foreign(Operation):
    """An equation of a jaxpr, which only the installed JAX can run."""

    equation: Any

    @property
    def name(self) -> str:
        return str(self.equation.primitive.name)

    def run(self, values: Values) -> list[Any]:
        return _jax.run_equation(self.equation, values)


@dataclass(frozen=True, eq=False)
class Plumbing(Operation):
    """A primitive that transforms insert. Its name and `settings` are part of the file format."""

    kind: str
    settings: tuple[Any, ...] = ()

    @property
    def name(self) -> str:
        return self.kind

    def differentiates(self, position: int) -> bool:
        return self.kind != "detach"

    def run(self, values: Values) -> list[Any]:
        outs = FUNCTIONS[self.kind](*self.settings, *map(as_array, values))
        return list(outs) if isinstance(outs, list | tuple) else [outs]


def _each(function: Callable[..., Any], *arrays: jax.Array) -> Any:
    """Apply a function of single keys and numbers to every element, with broadcasting."""
    shape = jnp.broadcast_shapes(*(array.shape for array in arrays))
    for _ in shape:
        function = jax.vmap(function)
    return function(*(jnp.broadcast_to(array, shape) for array in arrays))


# How to run each kind of `_jax.PRIMITIVES` that a Plan can hold, given its settings and operands.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "add": lax.add,
    "eq": lax.eq,
    "ne": lax.ne,
    "lt": lax.lt,
    "neg": lax.neg,
    "bitwise_right_shift": lax.shift_right_arithmetic,
    "conj": lax.conj,
    "clone": lambda x: x,
    "detach": lax.stop_gradient,
    "select_n": lax.select_n,
    "to": _jax.convert,
    "iota": lax.broadcasted_iota,
    "expand": lambda shape, dims, x: lax.broadcast_in_dim(x, shape, dims),
    "reshape": lambda to, dims, x: lax.reshape(x, to, dims),
    "permute": lambda order, x: lax.transpose(x, order),
    "squeeze": lambda dims, x: lax.squeeze(x, dims),
    "slice": lambda start, stop, step, x: lax.slice(x, start, stop, step),
    "pad": lambda config, x, value: lax.pad(x, value, config),
    "cat": lambda dim, *xs: lax.concatenate(xs, dim),
    "split": lambda sizes, dim, x: lax.split(x, sizes, dim),
    "stack": lambda dim, *xs: jnp.stack(xs, dim),
    "unbind": lambda dim, x: jnp.unstack(x, axis=dim),
    "sum": lambda dims, x: lax.reduce_sum(x, dims),
    "random_fold_in": lambda *xs: _each(jax.random.fold_in, *xs),
    "random_unwrap": jax.random.key_data,
    "random_wrap": lambda impl, x: jax.random.wrap_key_data(x, impl=impl),
    "random_seed": lambda impl, x: _each(lambda seed: jax.random.key(seed, impl=impl), x),
    "random_split": lambda shape, x: _each(lambda key: jax.random.split(key, shape), x),
}


def operation_of(equation: Any) -> Operation:
    kind = _jax.kind_of(equation)
    if kind is None or kind not in FUNCTIONS:
        return Foreign(equation)
    return Plumbing(kind, tuple(_jax.settings_of(equation).values()))
