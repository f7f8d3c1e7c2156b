"""The reductions of the normalisation layers, on a CPU."""

import jax
import numpy as np
from jax import lax

_MIN_ELEMENTS = 2**15  # below this, storing the terms costs nothing
# Those that LLVM unrolls, the best first: a longer run is hardly faster, and slower to compile.
_RUN_LENGTHS = (4, 5, 6, 7, 8, 3, 9, 10, 11, 12, 13, 14, 2)
_MIN_ROW = 16  # that is worth vectorising

Sizes = tuple[int, ...]
Pair = tuple[jax.Array, jax.Array]


def paired_sums(first: jax.Array, second: jax.Array, axes: Sizes) -> Pair:
    """The sums of two arrays of one shape, keeping the summed axes, in one pass over both.

    XLA's fast reduction makes it store most of what is summed first. A reduction of two arrays at
    once is an ordinary loop instead, into which their producers fuse, and a short one is
    vectorised. So such a loop sums short runs, and the fast reduction finishes the smaller arrays.
    """
    if first.size >= _MIN_ELEMENTS and (split := _split_into_runs(first.shape, axes)):
        shape, run_axis = split
        zero = np.zeros((), first.dtype)
        pair = first.reshape(shape), second.reshape(shape)
        first, second = lax.reduce(pair, (zero, zero), _add_pairs, (run_axis,))
    return first.sum(axes, keepdims=True), second.sum(axes, keepdims=True)


def _split_into_runs(shape: Sizes, axes: Sizes) -> tuple[Sizes, int] | None:
    """`shape` with one summed axis split in two, and the part to sum first. That is never last."""
    for length in _RUN_LENGTHS:
        for axis in sorted(axis % len(shape) for axis in axes):
            rest, remainder = divmod(shape[axis], length)
            if remainder == 0 and axis < len(shape) - 1:
                return (*shape[:axis], rest, length, *shape[axis + 1 :]), axis + 1
            if remainder == 0 and rest >= _MIN_ROW:
                return (*shape[:axis], length, rest), axis
    return None


def _add_pairs(a: Pair, b: Pair) -> Pair:
    return a[0] + b[0], a[1] + b[1]
