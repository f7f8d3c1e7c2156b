"""Time the CPU formulations of convolution and pooling against the plain ones, shape by shape.

The switches in `functorch_lite/_kernels/` are set so that no row here is much below 1x. Arrays have
their channels last, as they do between the layers of a compiled network.
"""

import argparse
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import jax
import numpy as np

from benchmarks.race import check_agreement, time_interleaved
from functorch_lite._kernels.convolution import cpu as convolution_cpu
from functorch_lite._kernels.convolution import plain as convolution
from functorch_lite._kernels.pooling import cpu as pooling_cpu
from functorch_lite._kernels.pooling import plain as pooling
from functorch_lite._kernels.windows import Windows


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

    @property
    def windows(self) -> Windows:
        span = (self.kernel - 1) * self.dilation + 1
        before = (span - 1) // 2 if self.padded else 0
        output = tuple((size + 2 * before - span) // self.stride + 1 for size in self.size)
        each_axis = [(n,) * len(output) for n in (self.kernel, self.stride, self.dilation, before)]
        return Windows(self.size, output, *each_axis)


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

# A name, the plain and the tuned formulation, and their arguments.
Match = tuple[str, Callable[..., object], Callable[..., object], tuple[jax.Array, ...]]


def matches(layer: Layer, dtype: str, rng: np.random.Generator) -> Iterator[Match]:
    def random(*shape: int) -> jax.Array:
        return jax.device_put(rng.standard_normal(shape).astype(dtype))

    windows = layer.windows
    x = random(layer.batch, *windows.input_size, layer.inputs)
    g = random(layer.batch, *windows.output_size, layer.outputs or layer.inputs)
    if layer.outputs:
        weight = random(*windows.kernel_size, layer.inputs // layer.groups, layer.outputs)
        modules, options = (convolution, convolution_cpu), {"groups": layer.groups}
        calls = {"forward": (x, weight), "input_gradient": (weight, g), "weight_gradient": (x, g)}
    else:
        modules, options = (pooling, pooling_cpu), {}
        calls = {
            "window_max": (x,),
            "route_to_winners": (g, pooling.window_max(x, windows)[1]),
            "window_sum": (x,),
            "spread_over_windows": (g,),
        }
    for name, arguments in calls.items():
        plain, tuned = (partial(getattr(m, name), windows=windows, **options) for m in modules)
        yield name, plain, tuned, arguments


def run_to_completion(function: Callable[..., object], arguments: tuple[jax.Array, ...]) -> object:
    return jax.block_until_ready(function(*arguments))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the rows whose name has one of these")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", options.dtype == "float64")
    speedups = []
    for label, layer in LAYERS.items():
        for name, plain, tuned, arguments in matches(
            layer, options.dtype, np.random.default_rng(0)
        ):
            row = f"{label}: {name}"
            if options.words and not any(word in row for word in options.words):
                continue
            if str(jax.make_jaxpr(plain)(*arguments)) == str(jax.make_jaxpr(tuned)(*arguments)):
                print(f"{row:42} stays plain", flush=True)
                continue
            runs = {
                side: partial(run_to_completion, jax.jit(function), arguments)
                for side, function in {"plain": plain, "tuned": tuned}.items()
            }
            check_agreement({side: jax.tree.leaves(run()) for side, run in runs.items()})
            seconds = time_interleaved(runs, rounds=options.rounds, turn_seconds=0.01)
            speedups.append(seconds["plain"] / seconds["tuned"])
            times = "  ".join(f"{side} {time * 1e3:7.2f} ms" for side, time in seconds.items())
            print(f"{row:42} {times}  {speedups[-1]:6.2f}x", flush=True)
    if speedups:
        mean = statistics.geometric_mean(speedups)
        print(f"geometric mean {mean:.2f}x, worst {min(speedups):.2f}x")


if __name__ == "__main__":
    main()
