"""A CNN's gradient for each example of a batch: vmap(grad) over the examples."""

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

BATCH = 64


def make_inputs(rng: np.random.Generator, size: Size = standard) -> tuple[Any, ...]:
    batch = size("batch", BATCH)
    image, channels = _images.cnn_sizes(size, _images.SMALL_CNN_CHANNELS)
    params = _images.small_cnn_params(rng, image, channels)
    return params, *_images.random_batch(rng, batch, 3, *image)


def example_loss(batch_loss: Callable[..., Any], params: Params, image: Any, label: Any) -> Any:
    return batch_loss(params, image[None], label[None])


def fl_step(params: Params, x: Any, labels: Any) -> Params:
    loss = partial(example_loss, partial(_images.small_cnn_loss, fl.nn.functional))
    return fl.vmap(fl.grad(loss), in_dims=(None, 0, 0))(params, x, labels)


def jax_step(params: Params, x: jax.Array, labels: jax.Array) -> Params:
    loss = partial(example_loss, _images.small_cnn_jax_loss)
    return jax.vmap(jax.grad(loss), in_axes=(None, 0, 0))(params, x, labels)


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch

    def loss(params: Params, image: Any, label: Any) -> Any:
        return _images.small_cnn_loss(torch.nn.functional, params, image[None], label[None])

    return optimise(torch.func.vmap(torch.func.grad(loss), in_dims=(None, 0, 0)))
