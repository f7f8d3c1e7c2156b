"""The gradient of a three-layer ReLU classifier: nearly all of it is matrix products."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import jax
import numpy as np

import functorch_lite as fl
from benchmarks.workloads import _dense, _images
from benchmarks.workloads._images import Params
from benchmarks.workloads._sizes import Size, standard

to_jax_layout = _dense.to_jax_layout
from_jax_layout = _dense.transpose_weights

BATCH = 300
WIDTHS = (600, 600, 600)


def make_inputs(rng: np.random.Generator, size: Size = standard) -> tuple[Any, ...]:
    batch, widths = size("batch", BATCH), [size("widths", width) for width in WIDTHS]
    params = _dense.mlp_params(rng, [*widths, _images.CLASSES])
    return params, *_images.random_batch(rng, batch, widths[0])


def loss(F: ModuleType, params: Params, x: Any, labels: Any) -> Any:
    return F.cross_entropy(_dense.mlp(partial(_dense.linear, F), F.relu, params, x), labels)


def jax_loss(params: Params, x: jax.Array, labels: jax.Array) -> jax.Array:
    return _images.jax_cross_entropy(_dense.mlp(_dense.jax_linear, jax.nn.relu, params, x), labels)


def fl_step(params: Params, x: Any, labels: Any) -> Params:
    return fl.grad(partial(loss, fl.nn.functional))(params, x, labels)


jax_step = jax.grad(jax_loss)


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch

    return _images.torch_gradient(optimise(partial(loss, torch.nn.functional)))
