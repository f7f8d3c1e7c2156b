"""Race the value and gradients of single ops against plain JAX and PyTorch's native kernels.

Images have their channels last for every contestant, as between the layers of a compiled network.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import torch

import functorch_lite as fl
from benchmarks._compare import chosen_rows
from benchmarks.race import check_agreement, time_interleaved
from benchmarks.report import markdown_table
from benchmarks.workloads import _images


class Race(NamedTuple):
    torch_style: Callable[..., Any]  # takes `nn.functional`, of functorch_lite or PyTorch, first
    jax_style: Callable[..., Any]
    inputs: list[np.ndarray]
    filters: int | None = None  # the input that PyTorch stores with its channels last


def on_images(layer: Callable[..., Any]) -> Callable[..., Any]:
    return lambda F, x, *rest: layer(F, x.permute(0, 3, 1, 2), *rest).permute(0, 2, 3, 1)


def random_inputs(rng: np.random.Generator, *shapes: tuple[int, ...]) -> list[np.ndarray]:
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


def convolution(
    rng: np.random.Generator, images: tuple[int, ...], weight: tuple[int, ...], stride: int = 1
) -> Race:
    groups, padding = images[-1] // weight[1], weight[-1] // 2

    def in_jax(x: jax.Array, w: jax.Array) -> jax.Array:
        windows, layout = ([stride] * 2, [(padding, padding)] * 2), ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(
            x,
            w.transpose(2, 3, 1, 0),
            *windows,
            dimension_numbers=layout,
            feature_group_count=groups,
        )

    layer = on_images(lambda F, x, w: F.conv2d(x, w, None, stride, padding, groups=groups))
    return Race(layer, in_jax, random_inputs(rng, images, weight), filters=1)


def causal_attention(rng: np.random.Generator, shape: tuple[int, ...]) -> Race:
    """`shape` is [batch, length, heads, features], as a model's projections give it."""

    def attend(F: Any, *qkv: Any) -> Any:
        heads = (x.transpose(1, 2) for x in qkv)
        return F.scaled_dot_product_attention(*heads, is_causal=True).transpose(1, 2)

    in_jax = partial(jax.nn.dot_product_attention, is_causal=True)
    return Race(attend, in_jax, random_inputs(rng, shape, shape, shape))


def layer_races(rng: np.random.Generator) -> dict[str, Race]:
    normal = partial(random_inputs, rng)
    labels, images = rng.integers(1000, size=1536), (64, 32, 32, 32)
    labels_for = {fl.nn.functional: labels, torch.nn.functional: torch.tensor(labels)}
    return {
        "linear": Race(
            lambda F, x, w: F.linear(x, w), lambda x, w: x @ w.T, normal((1536, 256), (1024, 256))
        ),
        "causal attention": causal_attention(rng, (2, 768, 4, 64)),
        "3x3 convolution": convolution(rng, (64, 16, 16, 32), (64, 32, 3, 3)),
        "5x5 depthwise": convolution(rng, (8, 28, 28, 96), (96, 1, 5, 5)),
        "max pool": Race(
            on_images(lambda F, x: F.max_pool2d(x, 2)), _images.jax_max_pool, normal(images)
        ),
        "batch norm": Race(
            on_images(lambda F, x, w, b: F.batch_norm(x, None, None, w, b, training=True)),
            _images.jax_batch_norm,
            normal(images, (32,), (32,)),
        ),
        "layer norm": Race(
            lambda F, x, w, b: F.layer_norm(x, (256,), w, b),
            lambda x, w, b: jax.nn.standardize(x) * w + b,
            normal((1536, 256), (256,), (256,)),
        ),
        "gelu": Race(
            lambda F, x: F.gelu(x), partial(jax.nn.gelu, approximate=False), normal((1536, 1024))
        ),
        "cross entropy": Race(
            lambda F, x: F.cross_entropy(x, labels_for[F]),
            lambda x: _images.jax_cross_entropy(x, labels),
            normal((1536, 1000)),
        ),
        "embedding": Race(
            lambda F, w: F.embedding(labels_for[F], w), lambda w: w[labels], normal((1000, 256))
        ),
    }


def scan_races(rng: np.random.Generator) -> dict[str, Race]:
    near_one = rng.uniform(0.95, 1.05, (256, 1024)).astype("float32")
    with_zeros = near_one.copy()
    with_zeros[::2, 7] = 0
    prod = lambda F, x: x.prod(1), lambda x: x.prod(1)
    sort = lambda F, x: x.sort(1).values, lambda x: jnp.sort(x, 1)
    shuffled = rng.permutation(near_one.size).astype("float32")  # no ties, so one right gradient
    return {
        "prod": Race(*prod, [near_one]),
        "prod with zeros": Race(*prod, [with_zeros]),
        "cumprod": Race(lambda F, x: x.cumprod(1), lambda x: x.cumprod(1), [near_one]),
        "sort, short rows": Race(*sort, [shuffled.reshape(-1, 16)]),
        "sort": Race(*sort, [shuffled.reshape(-1, 1024)]),
        "sort, one row": Race(*sort, [shuffled[None]]),
    }


def contestants(race: Race, rng: np.random.Generator) -> dict[str, Callable[[], Any]]:
    """For each library, a function that gives the op's value and its gradients."""
    arrays = jax.device_put(race.inputs)
    tensors = [torch.tensor(x, requires_grad=True) for x in race.inputs]
    if race.filters is not None:
        filters = tensors[race.filters].detach().contiguous(memory_format=torch.channels_last)
        tensors[race.filters] = filters.requires_grad_()
    cotangent = rng.standard_normal(jax.eval_shape(race.jax_style, *arrays).shape, np.float32)
    g, torch_g = jnp.asarray(cotangent), torch.tensor(cotangent)

    def compiled(op: Callable[..., jax.Array]) -> Callable[[], Any]:
        @jax.jit
        def step(arrays: list[jax.Array], g: jax.Array) -> tuple[jax.Array, ...]:
            y, pullback = jax.vjp(op, *arrays)
            return y, *pullback(g)

        return lambda: jax.block_until_ready(step(arrays, g))

    def eager() -> tuple[torch.Tensor, ...]:
        y = race.torch_style(torch.nn.functional, *tensors)
        return y.detach(), *torch.autograd.grad(y, tensors, torch_g)

    return {
        "fl": compiled(lambda *xs: race.torch_style(fl.nn.functional, *map(fl.Tensor, xs)).array),
        "jax": compiled(race.jax_style),
        "torch": eager,
    }


def time_race(race: Race, rivals: list[str], rounds: int) -> dict[str, float]:
    """Our seconds and each rival's, once their results agree."""
    everyone = contestants(race, np.random.default_rng(0))
    runs = {name: everyone[name] for name in ["fl", *rivals]}
    check_agreement({name: [np.asarray(x) for x in run()] for name, run in runs.items()})
    return time_interleaved(runs, rounds=rounds, turn_seconds=0.02)


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for name, race in chosen_rows(layer_races(rng) | scan_races(rng), __doc__):
        seconds = time_race(race, ["jax", "torch"], rounds=5)
        speeds = [f"{seconds[rival] / seconds['fl']:.2f}x" for rival in ("jax", "torch")]
        rows.append([name, str(list(race.inputs[0].shape)), f"{seconds['fl'] * 1e3:.2f}", *speeds])
    print(markdown_table(["op", "input", "fl (ms)", "against jax", "against torch"], rows))


if __name__ == "__main__":
    main()
