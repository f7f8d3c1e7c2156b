"""MAML on sine waves: the gradient through three inner steps, with vmap over the tasks."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
from benchmarks.workloads import _dense
from benchmarks.workloads._images import Params
from benchmarks.workloads._sizes import Size, standard

to_jax_layout = _dense.to_jax_layout
from_jax_layout = _dense.transpose_weights

TASKS, SHOTS, INNER_STEPS, INNER_RATE = 32, 20, 3, 0.01
WIDTHS = (64, 64)


def make_inputs(rng: np.random.Generator, size: Size = standard) -> tuple[Any, ...]:
    """Weights, then each task's support and query points."""
    tasks, shots = size("tasks", TASKS), size("shots", SHOTS)
    widths = [1, *(size("widths", width) for width in WIDTHS), 1]
    amplitude, phase = rng.uniform(0.1, 3, (2, tasks, 1, 1)).astype(np.float32)
    support, query = rng.uniform(-2, 2, (2, tasks, shots, 1)).astype(np.float32)
    support_y, query_y = amplitude * np.sin(support + phase), amplitude * np.sin(query + phase)
    return _dense.mlp_params(rng, widths), support, support_y, query, query_y


def loss(F: ModuleType, params: Params, x: Any, y: Any) -> Any:
    return F.mse_loss(_dense.mlp(partial(_dense.linear, F), F.relu, params, x), y)


def jax_loss(params: Params, x: jax.Array, y: jax.Array) -> jax.Array:
    return jnp.mean((_dense.mlp(_dense.jax_linear, jax.nn.relu, params, x) - y) ** 2)


def meta_gradient(transforms: ModuleType, loss: Callable[..., Any]) -> Callable[..., Params]:
    """The outer gradient, in any framework that has `grad` and `vmap`."""

    def task_loss(params: Params, x: Any, y: Any, query_x: Any, query_y: Any) -> Any:
        for _ in range(INNER_STEPS):
            gradients = transforms.grad(loss)(params, x, y)
            params = {name: params[name] - INNER_RATE * gradients[name] for name in params}
        return loss(params, query_x, query_y)

    def mean_loss(params: Params, *tasks: Any) -> Any:
        return transforms.vmap(partial(task_loss, params))(*tasks).mean()

    return transforms.grad(mean_loss)


def fl_step(params: Params, *tasks: Any) -> Params:
    return meta_gradient(fl, partial(loss, fl.nn.functional))(params, *tasks)


jax_step = meta_gradient(jax, jax_loss)


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch

    return optimise(meta_gradient(torch.func, partial(loss, torch.nn.functional)))
