"""Draws a race as bars that start at parity, so that a loss points the other way."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from benchmarks.report import MEAN, Results, speedups

RIVALS = {
    "jax": ("hand-written JAX", "#0072b2"),
    "torch": ("PyTorch eager", "#e69f00"),
    "torch.compile": ("torch.compile", "#999999"),
}
# Text stays text, and the same figures give the same file.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "speed"}


def draw(results: Results, caption: str, path: Path) -> None:
    rows = speedups(results)
    rivals = list(next(iter(rows.values())))
    figure = Figure(figsize=(8, 1.3 + 0.16 * len(rows) * len(rivals)), layout="constrained")
    axes, height = figure.subplots(), 0.8 / len(rivals)
    for index, rival in enumerate(rivals):
        ratios = np.array([row[rival] for row in rows.values()])
        places = np.arange(len(rows)) + (index - (len(rivals) - 1) / 2) * height
        name, colour = RIVALS[rival]
        bars = axes.barh(places, np.log2(ratios), height, color=colour, label=f"against {name}")
        axes.bar_label(bars, [f"{ratio:.2f}x" for ratio in ratios], padding=3, fontsize=8)

    axes.set_yticks(range(len(rows)), list(rows))
    for label in axes.get_yticklabels():
        label.set_fontweight("bold" if label.get_text() == MEAN else "normal")
    axes.invert_yaxis()
    axes.use_sticky_edges = False
    axes.margins(x=0.1, y=0.02)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.xaxis.set_major_formatter(lambda power, _: f"{2**power:g}x")
    axes.set_xlabel(caption, parse_math=False, fontsize=9)
    axes.set_title("Speed of functorch_lite's gradients (right of 1x is faster)")
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right", "top"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(rivals), frameon=False, fontsize=9)
    with matplotlib.rc_context(_SVG):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
