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
from benchmarks.workloads._sizes import Size, standard

to_jax_layout = _images.to_jax_layout
from_jax_layout = _images.from_jax_layout
continuous_leaves = _images.continuous_leaves

BATCH, SIDE = 32, 28
CHANNELS = (16, 64, 96, 32)
KERNELS = (1, 3, 1, 5, 1)  # a layer with a kernel above 1 is depthwise


def make_inputs(rng: np.random.Generator, size: Size = standard) -> tuple[Any, ...]:
    batch, image = size("batch", BATCH), [size("image", SIDE), size("image", SIDE)]
    first, narrow, wide, last = (size("channels", n) for n in CHANNELS)
    filters = [(narrow, first), (narrow, 1), (wide, narrow), (wide, 1), (last, wide)]
    params = {"head": _images.random_weight(rng, _images.CLASSES, last)}
    for layer, ((outputs, inputs), kernel) in enumerate(zip(filters, KERNELS)):
        params[f"conv{layer}"] = _images.random_weight(rng, outputs, inputs, kernel, kernel)
        params[f"scale{layer}"] = _images.random_vector(rng, outputs, mean=1)
        params[f"shift{layer}"] = _images.random_vector(rng, outputs)
    return params, *_images.random_batch(rng, batch, first, *image)


def loss(F: ModuleType, params: Params, x: Any, labels: Any) -> Any:
    for layer, kernel in enumerate(KERNELS):
        groups = x.shape[1] if kernel > 1 else 1
        x = F.conv2d(x, params[f"conv{layer}"], padding=kernel // 2, groups=groups)
        scale, shift = params[f"scale{layer}"], params[f"shift{layer}"]
        x = F.relu(F.batch_norm(x, None, None, scale, shift, training=True))
    return F.cross_entropy(F.linear(x.mean((2, 3)), params["head"]), labels)


def jax_loss(params: Params, x: jax.Array, labels: jax.Array) -> jax.Array:
    for layer, kernel in enumerate(KERNELS):
        x = _images.jax_conv(x, params[f"conv{layer}"], x.shape[-1] if kernel > 1 else 1)
        scale, shift = params[f"scale{layer}"], params[f"shift{layer}"]
        x = jax.nn.relu(_images.jax_batch_norm(x, scale, shift))
    return _images.jax_cross_entropy(x.mean((1, 2)) @ params["head"].T, labels)


def fl_step(params: Params, x: Any, labels: Any) -> Params:
    return fl.grad(partial(loss, fl.nn.functional))(params, x, labels)


jax_step = jax.grad(jax_loss)


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., Params]:
    import torch

    return _images.torch_gradient(optimise(partial(loss, torch.nn.functional)))
