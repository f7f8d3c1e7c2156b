"""The full Hessian of a tanh MLP's squared error, over its parameters (1,033 at standard sizes)."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
from benchmarks.peak import multiply_adds_in
from benchmarks.workloads import _dense
from benchmarks.workloads._images import Params
from benchmarks.workloads._sizes import Size, standard

to_jax_layout = _dense.to_jax_layout

BATCH = 256
WIDTHS = (16, 24, 24)


def make_inputs(rng: np.random.Generator, size: Size = standard) -> tuple[Any, ...]:
    batch, widths = size("batch", BATCH), [size("widths", width) for width in WIDTHS]
    x = rng.standard_normal((batch, widths[0]), np.float32)
    y = rng.standard_normal((batch, 1), np.float32)
    return _dense.mlp_params(rng, [*widths, 1]), x, y


def from_jax_layout(hessian: dict[str, Params]) -> dict[str, Params]:
    def restore(row: str, column: str) -> np.ndarray:
        block = np.asarray(hessian[row][column])
        block = block.swapaxes(0, 1) if row.endswith(".weight") else block
        return block.swapaxes(-2, -1) if column.endswith(".weight") else block

    return {row: {column: restore(row, column) for column in hessian} for row in hessian}


def loss(library: ModuleType, params: Params, x: Any, y: Any) -> Any:
    F = library.nn.functional
    return F.mse_loss(_dense.mlp(partial(_dense.linear, F), library.tanh, params, x), y)


def jax_loss(params: Params, x: jax.Array, y: jax.Array) -> jax.Array:
    return jnp.mean((_dense.mlp(_dense.jax_linear, jnp.tanh, params, x) - y) ** 2)


def fl_step(params: Params, x: Any, y: Any) -> dict[str, Params]:
    return fl.hessian(partial(loss, fl))(params, x, y)


jax_step = jax.hessian(jax_loss)


def multiply_adds(params: Params, x: Any, y: Any) -> int:
    """One parameter's columns at a time, so that no other parameter's zero tangent counts."""

    def gradient(name: str, value: jax.Array) -> Params:
        return jax.grad(jax_loss)(params | {name: value}, x, y)

    return sum(multiply_adds_in(jax.jacfwd(partial(gradient, k)), v) for k, v in params.items())


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., dict[str, Params]]:
    import torch

    return optimise(torch.func.hessian(partial(loss, torch)))
