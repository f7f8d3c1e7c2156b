"""The gradient of a MobileNet-like stack: 1x1 and depthwise 3x3, 5x5 convs with batch norm."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import jax
import numpy as np

import functorch_lite as fl
from benchmarks.workloads import _images
from benchmarks.workloads._images import Params

to_jax_layout = _images.to_jax_layout
from_jax_layout = _images.from_jax_layout

BATCH = 32
# Input channels, output channels, kernel size and groups.
LAYERS = [(16, 64, 1, 1), (64, 64, 3, 64), (64, 96, 1, 1), (96, 96, 5, 96), (96, 32, 1, 1)]


def make_inputs(rng: np.random.Generator) -> tuple[Any, ...]:
    params = {"head": _images.random_weight(rng, _images.CLASSES, 32)}
    for layer, (inputs, outputs, size, groups) in enumerate(LAYERS):
        params[f"conv{layer}"] = _images.random_weight(rng, outputs, inputs // groups, size, size)
        params[f"scale{layer}"] = _images.random_vector(rng, outputs, mean=1)
        params[f"shift{layer}"] = _images.random_vector(rng, outputs)
    return params, *_images.random_batch(rng, BATCH, 16, 28, 28)


def loss(F: ModuleType, params: Params, x: Any, labels: Any) -> Any:
    for layer, (_, _, size, groups) in enumerate(LAYERS):
        x = F.conv2d(x, params[f"conv{layer}"], padding=size // 2, groups=groups)
        scale, shift = params[f"scale{layer}"], params[f"shift{layer}"]
        x = F.relu(F.batch_norm(x, None, None, scale, shift, training=True))
    return F.cross_entropy(F.linear(x.mean((2, 3)), params["head"]), labels)


def jax_loss(params: Params, x: jax.Array, labels: jax.Array) -> jax.Array:
    for layer, (_, _, _, groups) in enumerate(LAYERS):
        x = _images.jax_conv(x, params[f"conv{layer}"], groups)
        scale, shift = params[f"scale{layer}"], params[f"shift{layer}"]
        x = jax.nn.relu(_images.jax_batch_norm(x, scale, shift))
    return _images.jax_cross_entropy(x.mean((1, 2)) @ params["head"].T, labels)


def fl_step(params: Params, x: Any, labels: Any) -> Params:
    return fl.grad(partial(loss, fl.nn.functional))(params, x, labels)


jax_step = jax.grad(jax_loss)


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch

    return _images.torch_gradient(optimise(partial(loss, torch.nn.functional)))
