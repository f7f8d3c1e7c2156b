"""Race the value and gradients of single ops against plain JAX and PyTorch's native kernels.

Against PyTorch, each row shows what a native kernel called through `jax.ffi` could gain. Images
have their channels last for every contestant, as they do between the layers of a compiled network.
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


def on_images(layer: Callable[..., Any]) -> Callable[..., Any]:
    return lambda F, x, *rest: layer(F, x.permute(0, 3, 1, 2), *rest).permute(0, 2, 3, 1)


def layer_races(rng: np.random.Generator) -> dict[str, Race]:
    def normal(*shapes: tuple[int, ...]) -> list[np.ndarray]:
        return [rng.standard_normal(shape, np.float32) for shape in shapes]

    def conv(images: tuple[int, ...], weight: tuple[int, ...]) -> Race:
        groups, padding = images[-1] // weight[1], weight[-1] // 2
        return Race(
            on_images(lambda F, x, w: F.conv2d(x, w, padding=padding, groups=groups)),
            lambda x, w: _images.jax_conv(x, w.transpose(2, 3, 1, 0), groups),
            normal(images, weight),
        )

    def attend(F: Any, *qkv: Any) -> Any:
        heads = (x.transpose(1, 2) for x in qkv)
        return F.scaled_dot_product_attention(*heads, is_causal=True).transpose(1, 2)

    labels, images = rng.integers(1000, size=1536), (64, 32, 32, 32)
    labels_for = {fl.nn.functional: labels, torch.nn.functional: torch.tensor(labels)}
    return {
        "linear": Race(
            lambda F, x, w: F.linear(x, w), lambda x, w: x @ w.T, normal((1536, 256), (1024, 256))
        ),
        "causal attention": Race(
            attend,
            partial(jax.nn.dot_product_attention, is_causal=True),
            normal(*[(2, 768, 4, 64)] * 3),
        ),
        "3x3 convolution": conv((64, 16, 16, 32), (64, 32, 3, 3)),
        "5x5 depthwise": conv((8, 28, 28, 96), (96, 1, 5, 5)),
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


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for name, race in chosen_rows(layer_races(rng) | scan_races(rng), __doc__):
        runs = contestants(race, rng)
        check_agreement({name: [np.asarray(x) for x in run()] for name, run in runs.items()})
        seconds = time_interleaved(runs, rounds=5, turn_seconds=0.02)
        speeds = [f"{seconds[rival] / seconds['fl']:.2f}x" for rival in ("jax", "torch")]
        rows.append([name, str(list(race.inputs[0].shape)), f"{seconds['fl'] * 1e3:.2f}", *speeds])
    print(markdown_table(["op", "input", "fl (ms)", "against jax", "against torch"], rows))


if __name__ == "__main__":
    main()
