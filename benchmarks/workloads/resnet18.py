"""A training step of `examples/resnet.py` with timm's weights: gradients and running statistics."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import jax
import numpy as np
from jax import lax

import functorch_lite as fl
from benchmarks.workloads import _images
from benchmarks.workloads._images import Params
from examples import resnet

NAME = "timm/resnet18.a1_in1k"
BATCH, SIZE, MOMENTUM = 8, 224, 0.1


def split_state(model: resnet.ResNet) -> tuple[Params, Params]:
    """The parameters and the running statistics."""
    statistics = {name: value for name, value in model.named_buffers() if "running" in name}
    return dict(model.named_parameters()), statistics


def make_inputs(rng: np.random.Generator) -> tuple[Any, ...]:
    state = jax.tree.map(
        np.asarray, split_state(resnet.from_pretrained(NAME)), is_leaf=fl.is_tensor
    )
    return *state, *_images.random_batch(rng, BATCH, 3, SIZE, SIZE)


def continuous_leaves(params: Params, statistics: Params, *batch: Any) -> list[bool]:
    """Which leaves of the result never pass backward through a ReLU."""
    return [name.startswith("fc.") for name in sorted(params)] + [True] * len(statistics)


def fl_step(params: Params, statistics: Params, images: Any, labels: Any) -> tuple[Params, Params]:
    counts = {name.replace("running_mean", "num_batches_tracked"): 0 for name in statistics}
    model = resnet.skeleton(NAME).to(images.dtype).with_state_dict(counts | params | statistics)
    grads, model = fl.grad(resnet.loss, has_aux=True)(model, images, labels)
    return split_state(grads)[0], split_state(model)[1]


def stages(params: Params, conv_norm: Callable[..., Any], relu: Callable[..., Any], x: Any) -> Any:
    """The residual blocks that `params` holds, for JAX or PyTorch."""
    for block in sorted(
        name.removesuffix(".bn2.bias") for name in params if name.endswith(".bn2.bias")
    ):
        stride = 2 if block.endswith(".0") and block != "layer1.0" else 1
        hidden = relu(conv_norm(f"{block}.conv1", f"{block}.bn1", x, stride))
        if f"{block}.downsample.0.weight" in params:
            x = conv_norm(f"{block}.downsample.0", f"{block}.downsample.1", x, stride)
        x = relu(conv_norm(f"{block}.conv2", f"{block}.bn2", hidden, 1) + x)
    return x


def _permute_filters(params: Params, *axes: int) -> Params:
    return {name: np.transpose(x, axes) if x.ndim == 4 else x for name, x in params.items()}


def to_jax_layout(params: Params, statistics: Params, images: Any, labels: Any) -> tuple[Any, ...]:
    """NHWC images and HWIO filters."""
    return _permute_filters(params, 2, 3, 1, 0), statistics, np.moveaxis(images, 1, -1), labels


def from_jax_layout(result: tuple[Params, Params]) -> tuple[Params, Params]:
    return _permute_filters(result[0], 3, 2, 0, 1), result[1]


def jax_loss(params: Params, statistics: Params, x: Any, labels: Any) -> tuple[jax.Array, Params]:
    statistics = dict(statistics)

    def conv_norm(conv: str, norm: str, x: jax.Array, stride: int) -> jax.Array:
        weight, layout = params[f"{conv}.weight"], ("NHWC", "HWIO", "NHWC")
        padding = [(len(weight) // 2,) * 2] * 2
        x = lax.conv_general_dilated(x, weight, (stride, stride), padding, dimension_numbers=layout)
        for name, value in [("mean", x.mean((0, 1, 2))), ("var", x.var((0, 1, 2), ddof=1))]:
            key = f"{norm}.running_{name}"
            statistics[key] += MOMENTUM * (value - statistics[key])
        return _images.jax_batch_norm(x, params[f"{norm}.weight"], params[f"{norm}.bias"])

    x = jax.nn.relu(conv_norm("conv1", "bn1", x, 2))
    margins = [(0, 0), (1, 1), (1, 1), (0, 0)]
    x = lax.reduce_window(x, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), margins)
    features = stages(params, conv_norm, jax.nn.relu, x).mean((1, 2))
    logits = features @ params["fc.weight"].T + params["fc.bias"]
    return _images.jax_cross_entropy(logits, labels), statistics


jax_step = jax.grad(jax_loss, has_aux=True)


def torch_loss(F: ModuleType, params: Params, statistics: Params, x: Any, labels: Any) -> Any:
    def conv_norm(conv: str, norm: str, x: Any, stride: int) -> Any:
        weight = params[f"{conv}.weight"]
        x = F.conv2d(x, weight, None, stride, weight.shape[-1] // 2)
        running = statistics[f"{norm}.running_mean"], statistics[f"{norm}.running_var"]
        return F.batch_norm(
            x, *running, params[f"{norm}.weight"], params[f"{norm}.bias"], True, MOMENTUM
        )

    x = F.max_pool2d(F.relu_(conv_norm("conv1", "bn1", x, 2)), 3, 2, 1)
    features = stages(params, conv_norm, F.relu_, x).mean((2, 3))
    return F.cross_entropy(F.linear(features, params["fc.weight"], params["fc.bias"]), labels)


def make_torch_step(optimise: Callable[..., Any]) -> Callable[..., tuple[Params, Params]]:
    import torch

    gradient = _images.torch_gradient(optimise(partial(torch_loss, torch.nn.functional)))

    def step(params: Params, statistics: Params, *batch: Any) -> tuple[Params, Params]:
        statistics = {name: value.clone() for name, value in statistics.items()}
        return gradient(params, statistics, *batch), statistics

    return step
