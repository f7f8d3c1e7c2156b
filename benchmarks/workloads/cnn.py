"""The gradient of 3 x (3x3 conv, batch norm, ReLU, 2x2 max pool) on small images."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from types import ModuleType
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
CHANNELS = (32, 64, 128)


def make_inputs(rng: np.random.Generator, size: Size = standard) -> tuple[Any, ...]:
    batch, image, channels = size("batch", BATCH), *_images.cnn_sizes(size, CHANNELS)
    params = {"head": _images.head_weight(rng, image, channels)}
    for layer, (inputs, outputs) in enumerate(pairwise([3, *channels])):
        params[f"conv{layer}"] = _images.random_weight(rng, outputs, inputs, 3, 3)
        params[f"scale{layer}"] = _images.random_vector(rng, outputs, mean=1)
        params[f"shift{layer}"] = _images.random_vector(rng, outputs)
    return params, *_images.random_batch(rng, batch, 3, *image)


def loss(F: ModuleType, params: Params, x: Any, labels: Any) -> Any:
    for layer in range(len(CHANNELS)):
        x = F.conv2d(x, params[f"conv{layer}"], padding=1)
        scale, shift = params[f"scale{layer}"], params[f"shift{layer}"]
        x = F.batch_norm(x, None, None, scale, shift, training=True)
        x = F.max_pool2d(F.relu(x), 2)
    return F.cross_entropy(F.linear(x.flatten(1), params["head"]), labels)


def jax_loss(params: Params, x: jax.Array, labels: jax.Array) -> jax.Array:
    for layer in range(len(CHANNELS)):
        x = _images.jax_conv(x, params[f"conv{layer}"])
        x = _images.jax_batch_norm(x, params[f"scale{layer}"], params[f"shift{layer}"])
        x = _images.jax_max_pool(jax.nn.relu(x))
    features = x.transpose(0, 3, 1, 2).reshape(len(x), -1)
    return _images.jax_cross_entropy(features @ params["head"].T, labels)


def fl_step(params: Params, x: Any, labels: Any) -> Params:
    return fl.grad(partial(loss, fl.nn.functional))(params, x, labels)


jax_step = jax.grad(jax_loss)


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch

    return _images.torch_gradient(optimise(partial(loss, torch.nn.functional)))
