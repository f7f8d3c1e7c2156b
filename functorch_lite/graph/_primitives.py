"""JAX's own primitives as operations: the plumbing of transforms, and the user's `jax` code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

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
        primitive = self.equation.primitive
        with self.equation.ctx.manager:
            outs = primitive.bind(*values, **primitive.get_bind_params(self.equation.params))
        return list(outs) if primitive.multiple_results else [outs]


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


def convert(dtype: Any, is_weak: bool, array: jax.Array) -> jax.Array:
    """A weak array promotes as a Python number does."""
    return lax.convert_element_type_p.bind(array, new_dtype=dtype, weak_type=is_weak, sharding=None)


def _each(function: Callable[..., Any], *arrays: jax.Array) -> Any:
    """Apply a function of single keys and numbers to every element, with broadcasting."""
    shape = jnp.broadcast_shapes(*(array.shape for array in arrays))
    for _ in shape:
        function = jax.vmap(function)
    return function(*(jnp.broadcast_to(array, shape) for array in arrays))


# For each primitive: its name here, the parameters that become its settings, and how to run it.
_TABLE: dict[str, tuple[str, str, Callable[..., Any]]] = {
    "add": ("add", "", lax.add),
    "add_any": ("add", "", lax.add),
    "eq": ("eq", "", lax.eq),
    "ne": ("ne", "", lax.ne),
    "lt": ("lt", "", lax.lt),
    "neg": ("neg", "", lax.neg),
    "shift_right_arithmetic": ("bitwise_right_shift", "", lax.shift_right_arithmetic),
    "conj": ("conj", "", lax.conj),
    "copy": ("clone", "", lambda x: x),
    "stop_gradient": ("detach", "", lax.stop_gradient),
    "select_n": ("select_n", "", lax.select_n),
    "convert_element_type": ("to", "new_dtype weak_type", convert),
    "iota": ("iota", "dtype shape dimension", lax.broadcasted_iota),
    "broadcast_in_dim": (
        "expand",
        "shape broadcast_dimensions",
        lambda shape, dims, x: lax.broadcast_in_dim(x, shape, dims),
    ),
    "reshape": ("reshape", "new_sizes dimensions", lambda to, dims, x: lax.reshape(x, to, dims)),
    "transpose": ("permute", "permutation", lambda order, x: lax.transpose(x, order)),
    "squeeze": ("squeeze", "dimensions", lambda dims, x: lax.squeeze(x, dims)),
    "slice": (
        "slice",
        "start_indices limit_indices strides",
        lambda start, stop, step, x: lax.slice(x, start, stop, step),
    ),
    "pad": ("pad", "padding_config", lambda config, x, value: lax.pad(x, value, config)),
    "concatenate": ("cat", "dimension", lambda dim, *xs: lax.concatenate(xs, dim)),
    "split": ("split", "sizes axis", lambda sizes, dim, x: lax.split(x, sizes, dim)),
    "stack": ("stack", "axis", lambda dim, *xs: jnp.stack(xs, dim)),
    "unstack": ("unbind", "axis", lambda dim, x: jnp.unstack(x, axis=dim)),
    "reduce_sum": ("sum", "axes", lambda dims, x: lax.reduce_sum(x, dims)),
    "random_fold_in": ("random_fold_in", "", lambda *xs: _each(jax.random.fold_in, *xs)),
    "random_unwrap": ("random_unwrap", "", jax.random.key_data),
    "random_wrap": ("random_wrap", "impl", lambda impl, x: jax.random.wrap_key_data(x, impl=impl)),
    "random_seed": (
        "random_seed",
        "impl",
        lambda impl, x: _each(lambda seed: jax.random.key(seed, impl=impl), x),
    ),
    "random_split": (
        "random_split",
        "shape",
        lambda shape, x: _each(lambda key: jax.random.split(key, shape), x),
    ),
}
FUNCTIONS = {kind: function for kind, _, function in _TABLE.values()}


def operation_of(equation: Any) -> Operation:
    if equation.primitive.name not in _TABLE:
        return Foreign(equation)
    kind, names, _ = _TABLE[equation.primitive.name]
    params = equation.params
    return Plumbing(
        kind, tuple(params[n].name if n == "impl" else params[n] for n in names.split())
    )
