"""What the image workloads share: data, initial weights, and layers in plain JAX."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from benchmarks.workloads._sizes import Size

Params = dict[str, Any]
CLASSES = 10


def random_weight(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return (rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)


def random_vector(rng: np.random.Generator, size: int, mean: float = 0.0) -> np.ndarray:
    return rng.normal(mean, 0.1, size).astype(np.float32)


def random_batch(rng: np.random.Generator, *shape: int) -> tuple[np.ndarray, np.ndarray]:
    """Images of the given shape, and a label for each."""
    return rng.standard_normal(shape, np.float32), rng.integers(CLASSES, size=shape[0])


def _move_filter_axes(params: Params, source: tuple[int, ...], target: tuple[int, ...]) -> Params:
    return {
        name: np.moveaxis(np.asarray(value), source, target) if name.startswith("conv") else value
        for name, value in params.items()
    }


def to_jax_layout(params: Params, images: np.ndarray, labels: np.ndarray) -> tuple[Any, ...]:
    """NHWC images and HWIO filters."""
    return _move_filter_axes(params, (-4, -3), (-1, -2)), np.moveaxis(images, 1, -1), labels


def from_jax_layout(gradients: Params) -> Params:
    return _move_filter_axes(gradients, (-1, -2), (-4, -3))


def jax_conv(x: jax.Array, weight: jax.Array, groups: int = 1) -> jax.Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(
        x, weight, (1, 1), "SAME", dimension_numbers=layout, feature_group_count=groups
    )


def jax_batch_norm(x: jax.Array, scale: jax.Array, shift: jax.Array) -> jax.Array:
    mean, variance = x.mean((0, 1, 2)), x.var((0, 1, 2))
    return (x - mean) * (lax.rsqrt(variance + 1e-5) * scale) + shift


def jax_max_pool(x: jax.Array) -> jax.Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")


def jax_cross_entropy(logits: jax.Array, labels: jax.Array) -> jax.Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], axis=1).mean()


def torch_gradient(loss: Callable[..., Any]) -> Callable[..., Params]:
    """The gradient by plain autograd, which is PyTorch's fastest way."""
    import torch

    def step(params: Params, *batch: Any) -> Params:
        leaves = [value.requires_grad_() for value in params.values()]
        return dict(zip(params, torch.autograd.grad(loss(params, *batch), leaves)))

    return step


def cnn_sizes(size: Size, channels: Sequence[int]) -> tuple[list[int], list[int]]:
    """The height and width of the images, and each layer's channels."""
    return [size("image", 32), size("image", 32)], [size("channels", n) for n in channels]


def head_weight(rng: np.random.Generator, image: list[int], channels: list[int]) -> np.ndarray:
    """For the features that are left when each layer has halved the image."""
    height, width = (side // 2 ** len(channels) for side in image)
    return random_weight(rng, CLASSES, channels[-1] * height * width)


# The small CNN of the two vmap workloads. It has no batch norm, which would couple the examples.
SMALL_CNN_CHANNELS = (16, 32, 64)


def continuous_leaves(params: Params, *batch: Any) -> list[bool]:
    """Which leaves of the result never pass backward through a ReLU."""
    return [name == "head" for name in sorted(params)]


def small_cnn_params(rng: np.random.Generator, image: list[int], channels: list[int]) -> Params:
    params = {"head": head_weight(rng, image, channels)}
    for layer, (inputs, outputs) in enumerate(pairwise([3, *channels])):
        params[f"conv{layer}"] = random_weight(rng, outputs, inputs, 3, 3)
        params[f"bias{layer}"] = random_vector(rng, outputs)
    return params


def small_cnn_loss(F: ModuleType, params: Params, x: Any, labels: Any) -> Any:
    for layer in range(len(SMALL_CNN_CHANNELS)):
        x = F.conv2d(x, params[f"conv{layer}"], params[f"bias{layer}"], padding=1)
        x = F.max_pool2d(F.relu(x), 2)
    return F.cross_entropy(F.linear(x.flatten(1), params["head"]), labels)


def small_cnn_jax_loss(params: Params, x: jax.Array, labels: jax.Array) -> jax.Array:
    for layer in range(len(SMALL_CNN_CHANNELS)):
        x = jax_conv(x, params[f"conv{layer}"]) + params[f"bias{layer}"]
        x = jax_max_pool(jax.nn.relu(x))
    features = x.transpose(0, 3, 1, 2).reshape(len(x), -1)
    return jax_cross_entropy(features @ params["head"].T, labels)
