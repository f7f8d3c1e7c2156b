"""Race resnet18's 3x3 convolutions and long causal attention against PyTorch's own kernels.

Each row is a value with all its gradients. PyTorch gets its images and filters with the channels
last. The share of peak counts the multiply-adds of the direct sums, without the masked scores.
"""

import math
import statistics
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks import ops
from benchmarks._compare import chosen_rows
from benchmarks.peak import measure_peak
from benchmarks.report import MEAN, markdown_table, peak_note

BATCH = 8
# The side of the image, the channels in and out, and the stride.
CONVOLUTIONS = [
    (56, 64, 64, 1),
    (56, 64, 128, 2),
    (28, 128, 128, 1),
    (28, 128, 256, 2),
    (14, 256, 256, 1),
    (14, 256, 512, 2),
    (7, 512, 512, 1),
]
# Batch, length, heads, and the features of a head.
ATTENTION = [
    (2, 768, 4, 64),
    (1, 1024, 12, 64),
    (2, 1111, 3, 40),
    (1, 2048, 4, 128),
    (1, 4096, 2, 64),
]


class Row(NamedTuple):
    kind: str
    make_race: Callable[[np.random.Generator], ops.Race]
    multiply_adds: int


def all_rows() -> dict[str, Row]:
    rows = {}
    for side, inputs, outputs, stride in CONVOLUTIONS:
        images, weight = (BATCH, side, side, inputs), (outputs, inputs, 3, 3)
        name = f"3x3 convolution of {list(images)} to {outputs}" + ", stride 2" * (stride == 2)
        race = partial(ops.convolution, images=images, weight=weight, stride=stride)
        rows[name] = Row("convolution", race, 3 * BATCH * (side // stride) ** 2 * math.prod(weight))
    for shape in ATTENTION:
        race = partial(ops.causal_attention, shape=shape)
        count = 6 * math.prod(shape) * (shape[1] + 1) // 2
        rows[f"causal attention of {list(shape)}"] = Row("attention", race, count)
    return rows


def main() -> None:
    rows, seconds, peaks = dict(chosen_rows(all_rows(), __doc__)), {}, [measure_peak("cpu")]
    for name, row in rows.items():
        seconds[name] = ops.time_race(row.make_race(np.random.default_rng(0)), ["torch"], rounds=9)
        peaks.append(measure_peak("cpu"))
    peak, method = max(peaks)
    lines = []
    for kind in dict.fromkeys(row.kind for row in rows.values()):
        ratios = []
        for name in (name for name in rows if rows[name].kind == kind):
            ours, theirs = seconds[name].values()
            ratios.append(theirs / ours)
            share = rows[name].multiply_adds / ours / peak
            lines.append([name, f"{ours * 1e3:.1f}", f"{share:.0%}", f"{ratios[-1]:.2f}x"])
        lines.append([f"{MEAN}, {kind}", "", "", f"{statistics.geometric_mean(ratios):.2f}x"])
    header = ["value and gradients", "fl (ms)", "share of peak", "against torch"]
    print(markdown_table(header, lines), peak_note(peak, method), sep="\n\n")


if __name__ == "__main__":
    main()
