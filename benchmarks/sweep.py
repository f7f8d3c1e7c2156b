"""Time ops with their gradients against the plain formulations, shape by shape.

The switches in `functorch_lite/_kernels/` are set so that no row here is much below 1x. Images have
their channels last, as they do between the layers of a compiled network, unless a row says not.
"""

import argparse
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
import functorch_lite.nn.functional as F
from benchmarks._compare import check_programs, compile_for, show_times, time_programs

Shape = tuple[int, ...]


class Case(NamedTuple):
    op: Callable[..., Any]
    shapes: Sequence[Shape]


def channels_last(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, *rest: fl.movedim(op(fl.movedim(x, -1, 1), *rest), 1, -1)


class Layer(NamedTuple):
    batch: int
    size: tuple[int, ...]
    inputs: int
    outputs: int  # 0 for pooling
    kernel: int
    stride: int = 1
    dilation: int = 1
    groups: int = 1
    padded: bool = True

    def cases(self) -> dict[str, Case]:
        rank, images = len(self.size), (self.batch, *self.size, self.inputs)
        padding = (self.kernel - 1) * self.dilation // 2 if self.padded else 0
        windows = {"stride": self.stride, "padding": padding}
        if not self.outputs:
            pools = {kind: getattr(F, f"{kind}_pool{rank}d") for kind in ("max", "avg")}
            return {
                kind: Case(
                    channels_last(partial(pool, kernel_size=self.kernel, **windows)), [images]
                )
                for kind, pool in pools.items()
            }
        conv = partial(
            getattr(F, f"conv{rank}d"), **windows, dilation=self.dilation, groups=self.groups
        )
        weight = (self.outputs, self.inputs // self.groups, *[self.kernel] * rank)
        return {"convolution": Case(channels_last(conv), [images, weight])}


class Attention(NamedTuple):
    batch: int
    heads: int
    queries: int
    keys: int
    features: int = 64
    causal: bool = False
    padded: bool = False
    key_heads: int | None = None

    def attend(self, query: jax.Array, key: jax.Array, value: jax.Array) -> Any:
        lengths = jnp.linspace(self.keys // 2, self.keys, self.batch).reshape(-1, 1, 1, 1)
        mask = jnp.arange(self.keys) < lengths if self.padded else None
        return F.scaled_dot_product_attention(
            query, key, value, mask, is_causal=self.causal, enable_gqa=True
        )

    def case(self) -> Case:
        keys = self.batch, self.key_heads or self.heads, self.keys, self.features
        return Case(
            self.attend, [(self.batch, self.heads, self.queries, self.features), keys, keys]
        )


LAYERS = {
    "resnet stem": Layer(4, (224, 224), 3, 64, 7, stride=2),
    "resnet 56": Layer(4, (56, 56), 64, 64, 3),
    "resnet 56 stride": Layer(8, (56, 56), 64, 128, 3, stride=2),
    "resnet 56 shortcut": Layer(8, (56, 56), 64, 128, 1, stride=2),
    "resnet 14": Layer(8, (14, 14), 256, 256, 3),
    "resnet 7": Layer(8, (7, 7), 512, 512, 3),
    "batch 1, 56": Layer(1, (56, 56), 64, 64, 3),
    "batch 1, 7": Layer(1, (7, 7), 512, 512, 3),
    "batch 1, 224": Layer(1, (224, 224), 32, 32, 3),
    "digits": Layer(64, (8, 8), 1, 16, 3),
    "lenet 1": Layer(64, (28, 28), 1, 6, 5, padded=False),
    "lenet 2": Layer(64, (12, 12), 6, 16, 5, padded=False),
    "first layer": Layer(64, (32, 32), 3, 32, 3),
    "first layer, stride": Layer(4, (224, 224), 3, 32, 3, stride=2),
    "last layer": Layer(16, (64, 64), 32, 3, 3),
    "narrow": Layer(32, (16, 16), 16, 32, 3),
    "odd": Layer(13, (37, 29), 35, 21, 3),
    "odd, stride": Layer(11, (37, 29), 19, 45, 5, stride=2),
    "dilated": Layer(8, (33, 33), 64, 64, 3, dilation=2),
    "pointwise": Layer(32, (28, 28), 64, 96, 1),
    "patch embedding": Layer(8, (224, 224), 3, 192, 16, stride=16, padded=False),
    "dcgan": Layer(16, (32, 32), 64, 128, 4, stride=2),
    "2 groups": Layer(16, (28, 28), 64, 64, 3, groups=2),
    "32 groups": Layer(8, (28, 28), 128, 128, 3, groups=32),
    "depthwise": Layer(16, (28, 28), 96, 96, 3, groups=96),
    "depthwise, stride": Layer(8, (56, 56), 72, 72, 5, stride=2, groups=72),
    "depthwise, batch 1": Layer(1, (113, 113), 32, 32, 3, groups=32),
    "depthwise 7": Layer(8, (14, 14), 192, 192, 7, groups=192),
    "depthwise, doubled": Layer(8, (29, 29), 24, 48, 3, dilation=2, groups=24),
    "blur": Layer(4, (128, 128), 3, 3, 11, groups=3),
    "1d": Layer(16, (1000,), 64, 64, 5),
    "1d, raw audio": Layer(4, (16000,), 1, 32, 80, stride=4),
    "1d, depthwise": Layer(8, (500,), 144, 144, 31, groups=144),
    "3d": Layer(2, (16, 24, 24), 16, 32, 3),
    "pool 2": Layer(64, (32, 32), 32, 0, 2, stride=2),
    "pool 3, stride 2": Layer(4, (112, 112), 64, 0, 3, stride=2),
    "pool 3, stride 1": Layer(8, (28, 28), 192, 0, 3),
    "pool 5, stride 1": Layer(4, (20, 20), 256, 0, 5),
    "pool 7, global": Layer(32, (7, 7), 512, 0, 7, stride=7, padded=False),
    "pool, odd": Layer(13, (37, 29), 5, 0, 2, stride=2),
    "pool, 1 channel": Layer(1, (512, 512), 1, 0, 3, stride=2),
    "pool 1d": Layer(16, (4000,), 32, 0, 4, stride=4, padded=False),
    "pool 3d": Layer(2, (16, 32, 32), 32, 0, 2, stride=2),
}

ATTENTION = {
    "gpt": Attention(2, 4, 768, 768, causal=True),
    "odd length": Attention(3, 5, 501, 501, 32, causal=True),
    "one long head": Attention(1, 1, 4001, 4001, causal=True),
    "grouped heads": Attention(1, 8, 1024, 1024, causal=True, key_heads=2),
    "padded": Attention(4, 4, 512, 512, padded=True),
    "wide heads": Attention(2, 4, 600, 600, 128),
    "edge: causal": Attention(1, 3, 640, 640, causal=True),
    "edge: causal, one head": Attention(1, 1, 1024, 1024, causal=True),
    "edge: causal, wide": Attention(4, 4, 512, 512, 128, causal=True),
    "edge: full": Attention(32, 4, 256, 256),
    "edge: full, one head": Attention(1, 1, 2048, 2048),
    "edge: vision": Attention(19, 12, 197, 197),
    "edge: short": Attention(64, 8, 128, 128, 32, causal=True),
    "edge: shortest": Attention(256, 8, 64, 64, 32),
    "edge: few keys": Attention(4, 8, 4096, 77),
    "edge: few queries": Attention(4, 8, 64, 4096),
}

LINEAR = "bi,oi->bo"
PRODUCTS = {
    "linear: small": (LINEAR, (128, 128), (128, 128)),
    "linear: mlp": (LINEAR, (300, 600), (600, 600)),
    "linear: edge": (LINEAR, (512, 128), (128, 128)),
    "linear: edge, wide": (LINEAR, (512, 1024), (1024, 1024)),
    "linear: tall": (LINEAR, (8192, 128), (128, 128)),
    "linear: classifier": (LINEAR, (4096, 256), (10, 256)),
    "linear: one example": (LINEAR, (1, 1024), (1024, 1024)),
    "linear: two examples": (LINEAR, (2, 2048), (2048, 2048)),
    "linear: few examples": (LINEAR, (13, 1000), (4000, 1000)),
    "sequence: up": ("bti,oi->bto", (2, 768, 256), (1024, 256)),
    "sequence: down": ("bti,oi->bto", (3, 501, 1024), (256, 1024)),
    "stacked weights": ("pbi,poi->pbo", (32, 20, 64), (32, 64, 64)),
    "stacked weights, one input": ("bi,poi->pbo", (256, 24), (64, 24, 24)),
    "heads": ("bthd,bshd->bhts", (4, 128, 8, 32), (4, 128, 8, 32)),
    "outer": ("bi,bo->boi", (64, 256), (64, 256)),
}

# As [batch, channels, ...]. Planes whose size is a power of two are the hardest on the cache.
NORMALIZED = [(64, 32, 32, 32), (32, 96, 28, 28), (8, 512, 7, 7), (13, 5, 37, 29), (512, 300)]


def batch_norm(x: Any, weight: Any, bias: Any) -> Any:
    return F.batch_norm(x, None, None, weight, bias, training=True)


def all_cases() -> dict[str, Case]:
    cases = {
        f"{kind}: {label}": case
        for label, layer in LAYERS.items()
        for kind, case in layer.cases().items()
    }
    cases |= {f"attention: {label}": layer.case() for label, layer in ATTENTION.items()}
    for label, (equation, *shapes) in PRODUCTS.items():
        cases[f"product: {label}"] = Case(partial(fl.einsum, equation), shapes)
    for rows, width in (16, 2048), (256, 768), (2048, 256):
        shapes = (rows, width), (4 * width, width)
        cases[f"product: x @ w.T, {rows} rows"] = Case(lambda x, w: fl.matmul(x, fl.t(w)), shapes)
    for shape in NORMALIZED:
        (batch, channels, *size), name = shape, "x".join(map(str, shape))
        vectors = [(channels,)] * 2
        if size:
            images = (batch, *size, channels)
            cases[f"batch norm: {name}"] = Case(channels_last(batch_norm), [images, *vectors])
        cases[f"batch norm: {name}, channels first"] = Case(batch_norm, [shape, *vectors])
    return cases


def speedup(label: str, case: Case, options: argparse.Namespace) -> float:
    """Print the times and the temporary memory without and with the CPU kernels."""

    def step(g: jax.Array, *inputs: jax.Array) -> list[jax.Array]:
        y, pullback = jax.vjp(case.op, *inputs)
        results = [y, *pullback(g)]
        return [result for i, result in enumerate(results) if i in options.results]

    def random(shape: Shape) -> jax.Array:
        return jax.device_put(rng.standard_normal(shape).astype(options.dtype))

    rng = np.random.default_rng(0)
    inputs = [random(shape) for shape in case.shapes]
    arguments = random(jax.eval_shape(case.op, *inputs).shape), *inputs
    programs = {
        name: compile_for(step, *arguments, tuned=name == "tuned") for name in ("plain", "tuned")
    }
    check_programs(programs, *arguments)
    seconds = time_programs(programs, *arguments, rounds=options.rounds)
    before, after = (p.memory_analysis().temp_size_in_bytes / 1e6 for p in programs.values())
    ratio, memory = seconds["plain"] / seconds["tuned"], f"{before:6.1f} MB to {after:5.1f} MB"
    print(f"{label:42} {show_times(seconds)}  {ratio:6.2f}x  {memory}", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose name has one of these")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    parser.add_argument(
        "--results",
        nargs="+",
        type=int,
        default=range(4),
        help="compute only these: 0 is the value, and n is the gradient of the n-th input",
    )
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", options.dtype == "float64")
    ratios = {
        label: speedup(label, case, options)
        for label, case in all_cases().items()
        if any(word in label for word in options.words or [""])
        and min(options.results) <= len(case.shapes)
    }
    if ratios:
        mean, worst = (
            statistics.geometric_mean(ratios.values()),
            min(ratios, key=ratios.__getitem__),
        )
        print(f"geometric mean {mean:.2f}x, worst {ratios[worst]:.2f}x ({worst})")


if __name__ == "__main__":
    main()
