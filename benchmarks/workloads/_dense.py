"""What the workloads built on linear layers share."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from types import ModuleType
from typing import Any

import jax
import numpy as np

from benchmarks.workloads._images import Params, random_vector, random_weight


def linear_params(rng: np.random.Generator, name: str, inputs: int, outputs: int) -> Params:
    return {
        f"{name}.weight": random_weight(rng, outputs, inputs),
        f"{name}.bias": random_vector(rng, outputs),
    }


def linear(F: ModuleType, params: Params, name: str, x: Any) -> Any:
    return F.linear(x, params[f"{name}.weight"], params[f"{name}.bias"])


def jax_linear(params: Params, name: str, x: jax.Array) -> jax.Array:
    """A linear layer whose weight is stored [inputs, outputs], as is usual in JAX."""
    return x @ params[f"{name}.weight"] + params[f"{name}.bias"]


def transpose_weights(params: Params) -> Params:
    """Converts between PyTorch's layout of linear weights and JAX's."""
    return {name: value.T if name.endswith(".weight") else value for name, value in params.items()}


def to_jax_layout(params: Params, *batch: np.ndarray) -> tuple[Any, ...]:
    return transpose_weights(params), *batch


def mlp_params(rng: np.random.Generator, widths: Sequence[int]) -> Params:
    params: Params = {}
    for layer, (inputs, outputs) in enumerate(pairwise(widths)):
        params |= linear_params(rng, str(layer), inputs, outputs)
    return params


def mlp(layer: Callable[..., Any], activation: Callable[..., Any], params: Params, x: Any) -> Any:
    """An MLP in any framework, given its `layer(params, name, x)`."""
    last = len(params) // 2 - 1
    for index in range(last):
        x = activation(layer(params, str(index), x))
    return layer(params, str(last), x)
