"""Resizing signals, images and volumes, one dimension at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from functorch_lite._ops.spatial._taps import Taps, apply_taps, cached
from functorch_lite._ops.spatial.adaptive_pooling import adaptive_average
from functorch_lite._rules import FLOATS, Tensor, composite
from functorch_lite.dtypes._kinds import check_accepted
from functorch_lite.dtypes._types import uint8
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes._dims import as_int, show

# The spatial dimensions that each filtering mode takes. The other modes take 1, 2 or 3.
_RANKS = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}
_MODES = ("nearest", "nearest-exact", "area", *_RANKS)


def cubic_near(x: Any, a: float = -0.75) -> Any:
    """Keys' cubic filter at a distance `x` in [0, 1]."""
    return ((a + 2) * x - (a + 3)) * x * x + 1


def cubic_far(x: Any, a: float = -0.75) -> Any:
    """Keys' cubic filter at a distance `x` in [1, 2]."""
    return (((x - 5) * x + 8) * x - 4) * a


def _filter(mode: str, antialias: bool) -> tuple[int, Callable[[np.ndarray], np.ndarray]]:
    """The filter's radius, and its weight as a function of a distance within that."""
    if mode == "lanczos":
        return 3, lambda x: np.sinc(x) * np.sinc(x / 3)
    if mode == "bicubic":
        a = -0.5 if antialias else -0.75  # Pillow's constant, and OpenCV's
        return 2, lambda x: np.where(x < 1, cubic_near(x, a), cubic_far(x, a))
    return 1, lambda x: 1 - x


@cached
def _nearest_taps(old: int, new: int, step: float, exact: bool) -> Taps:
    # PyTorch picks the pixel in single precision, which decides between neighbours at a tie.
    centres = np.arange(new, dtype=np.float32) + np.float32(0.5 * exact)
    columns = np.minimum((centres * np.float32(step)).astype(int), old - 1)
    return Taps(np.arange(new), columns, 1.0, (new, old))


@cached
def _filter_taps(
    old: int, new: int, step: float, mode: str, align_corners: bool, antialias: bool
) -> Taps:
    """Output `i` is centred at `step * i` in the input, give or take half a pixel."""
    radius, weight = _filter(mode, antialias)
    rows = np.arange(new)[:, None]
    centres = step * rows if align_corners and not antialias else step * (rows + 0.5) - 0.5
    stretch = max(step, 1) if antialias else 1
    reach = math.ceil(radius * stretch)
    columns = np.floor(centres).astype(int) + np.arange(1 - reach, reach + 1)
    distances = abs(columns - centres) / stretch
    weights = np.where(distances < radius, weight(distances), 0)
    if not antialias:  # the edge pixel repeats
        return Taps(rows, columns.clip(0, old - 1), weights, (new, old))
    weights = weights * ((columns >= 0) & (columns < old))
    totals = weights.sum(1, keepdims=True)
    return Taps(rows, columns, weights / np.where(totals, totals, 1), (new, old))


@cached
def _fixed_point(taps: Taps) -> tuple[Taps, int]:
    """The taps with 16-bit integer weights, and how many of their bits are fractional."""
    bits = next((b for b in range(22) if taps.weights.max() * 2 ** (b + 1) + 0.5 >= 2**15), 22)
    weights = np.trunc(taps.weights * 2**bits + np.copysign(0.5, taps.weights))
    return Taps(taps.rows, taps.columns, weights, taps.shape), bits


def _filter_bytes(image: Tensor, taps: Taps, dim: int) -> Tensor:
    """One pass over uint8 pixels, rounded as PyTorch rounds it."""
    taps, bits = _fixed_point(taps)
    total = apply_taps(image.int(), taps, dim) + 2 ** (bits - 1)
    return (total >> bits).clamp(0, 255).byte()


def _check_options(input: Tensor, mode: str, align_corners: bool | None, antialias: bool) -> None:
    if mode not in _MODES:
        raise ArgumentError(f"mode must be one of {', '.join(_MODES)}, not {mode!r}.")
    rank = input.ndim - 2
    if rank not in (1, 2, 3):
        reason = f"needs a batch, channels and 1 to 3 more dimensions, but got {input.shape}."
        raise ShapeError(reason, "add the batch with x.unsqueeze(0)." if rank == 0 else None)
    if _RANKS.get(mode, rank) != rank:
        raise ShapeError(
            f"mode {mode!r} needs {_RANKS[mode] + 2} dimensions, but got {input.shape}.",
            f"for that shape, use mode={('linear', 'bilinear', 'trilinear')[rank - 1]!r}.",
        )
    if 0 in input.shape[1:]:
        raise ShapeError(f"only the batch may be empty, but got {input.shape}.")
    if (align_corners is not None and mode not in _RANKS) or (align_corners and mode == "lanczos"):
        raise ArgumentError(f"align_corners does not apply to mode {mode!r}.", "leave it out.")
    if antialias and _RANKS.get(mode) != 2:
        raise ArgumentError(f"antialias is for bilinear, bicubic and lanczos, not {mode!r}.")
    if mode == "lanczos" and not antialias:
        raise ArgumentError("mode 'lanczos' always antialiases.", "pass antialias=True.")


def _for_each(value: Any, name: str, input: Tensor) -> tuple[Any, ...]:
    rank = input.ndim - 2
    if isinstance(value, tuple) and len(value) != rank:
        raise ShapeError(
            f"{name} {show(value)} must have one entry for each of the last {rank} dimensions of "
            f"{input.shape}, which is read as [N, C, ...]."
        )
    return value if isinstance(value, tuple) else (value,) * rank


def _sizes_and_steps(
    input: Tensor, size: Any, scale_factor: Any, recompute: bool | None
) -> tuple[list[int], list[float]]:
    """The new sizes, and how far apart the new pixels lie in the input."""
    if (size is None) == (scale_factor is None):
        raise ArgumentError("needs exactly one of size and scale_factor.")
    if size is not None and recompute:
        raise ArgumentError("recompute_scale_factor needs a scale_factor.", "leave it out.")
    if size is not None:
        sizes = [as_int(n, "size") for n in _for_each(size, "size", input)]
    else:
        factors = [float(f) for f in _for_each(scale_factor, "scale_factor", input)]
        sizes = [math.floor(n * f) for n, f in zip(input.shape[2:], factors)]
    if min(sizes) < 1:
        raise ShapeError(f"cannot resize {input.shape} to {show(sizes)}: a size is below 1.")
    if size is None and not recompute:
        return sizes, [1 / f for f in factors]
    return sizes, [old / new for old, new in zip(input.shape[2:], sizes)]


@composite(
    places="F",
    promote="common",
    differs="Its filters locate pixels in double precision, and so more exactly.",
)
def interpolate(
    input: Tensor,
    size: int | Sequence[int] | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resize the dimensions after the batch and channels, to `size` or by `scale_factor`.

    Args:
        input: `[batch, channels, ...]`, with one to three more dimensions.
        size: The new size, as one number or one for each of those dimensions.
        scale_factor: What to multiply the sizes by, in place of `size`.
        mode: "nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear", "bicubic" or
            "lanczos". Floats work in every mode, and uint8 in the nearest and two-dimensional ones.
        align_corners: Whether the centres of the corner pixels stay in place, and not their outer
            edges. It is for the linear and cubic modes.
        recompute_scale_factor: Whether to locate pixels by the ratio of the rounded sizes, and not
            by `scale_factor`.
        antialias: Whether to widen the filter when shrinking, as Pillow does. It is for "bilinear",
            "bicubic" and "lanczos".

    Examples:
        >>> x = fl.tensor([[[0.0, 4.0]]])
        >>> F.interpolate(x, scale_factor=2)
        tensor([[[0., 0., 4., 4.]]])
        >>> F.interpolate(x, size=4, mode="linear")
        tensor([[[0., 1., 3., 4.]]])
    """
    _check_options(input, mode, align_corners, antialias)
    sizes, steps = _sizes_and_steps(input, size, scale_factor, recompute_scale_factor)
    is_bytes = input.dtype == uint8 and _RANKS.get(mode) == 2
    if not (is_bytes or mode.startswith("nearest")):
        check_accepted(input.dtype, FLOATS)
    if mode == "area":
        return adaptive_average(input, tuple(sizes), len(sizes))
    for dim in reversed(range(2, input.ndim)):
        old, new, step = input.shape[dim], sizes[dim - 2], steps[dim - 2]
        if align_corners:
            step = (old - 1) / (new - 1) if new > 1 else 0
        # Even where scale_factor is not quite 1, PyTorch's separable filters skip a kept size.
        skips = mode.endswith("linear") or antialias or is_bytes
        if old == new and (step == 1 or skips):
            continue
        if mode.startswith("nearest"):
            taps = _nearest_taps(old, new, step, mode == "nearest-exact")
        else:
            taps = _filter_taps(old, new, step, mode, bool(align_corners), bool(antialias))
        input = (_filter_bytes if is_bytes else apply_taps)(input, taps, dim)
    return input
