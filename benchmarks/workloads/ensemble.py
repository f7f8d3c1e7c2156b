"""The gradients of several CNNs on one batch: vmap(grad) over stacked weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

import functorch_lite as fl
from benchmarks.workloads import _images
from benchmarks.workloads._images import Params
from benchmarks.workloads._sizes import Size, standard

to_jax_layout = _images.to_jax_layout
from_jax_layout = _images.from_jax_layout
continuous_leaves = _images.continuous_leaves

MODELS = 8
BATCH = 32


def make_inputs(rng: np.random.Generator, size: Size = standard) -> tuple[Any, ...]:
    count, batch = size("models", MODELS), size("batch", BATCH)
    image, channels = _images.cnn_sizes(size, _images.SMALL_CNN_CHANNELS)
    models = [_images.small_cnn_params(rng, image, channels) for _ in range(count)]
    stacked = {name: np.stack([model[name] for model in models]) for name in models[0]}
    return stacked, *_images.random_batch(rng, batch, 3, *image)


def fl_step(params: Params, x: Any, labels: Any) -> Params:
    loss = partial(_images.small_cnn_loss, fl.nn.functional)
    return fl.vmap(fl.grad(loss), in_dims=(0, None, None))(params, x, labels)


jax_step = jax.vmap(jax.grad(_images.small_cnn_jax_loss), in_axes=(0, None, None))


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch

    def loss(params: Params, x: Any, labels: Any) -> Any:
        return _images.small_cnn_loss(torch.nn.functional, params, x, labels)

    return optimise(torch.func.vmap(torch.func.grad(loss), in_dims=(0, None, None)))
