"""The reductions of the normalisation layers, on a CPU."""

import jax
import numpy as np
from jax import lax

_MIN_ELEMENTS = 2**15  # below this, storing the terms costs nothing
_RUN_LENGTHS = (8, 7, 6, 5, 4, 9, 10, 11, 12, 13, 14, 3, 2)  # that LLVM unrolls; the best first

Pair = tuple[jax.Array, jax.Array]


def paired_sums(first: jax.Array, second: jax.Array, axes: tuple[int, ...]) -> Pair:
    """The sums of two arrays of one shape, keeping the summed axes, in one pass over both.

    XLA's fast reduction makes it store most of what is summed first. A reduction of two arrays at
    once is an ordinary loop instead, into which their producers fuse, and a short one is
    vectorised. So such a loop sums short runs, and the fast reduction finishes the smaller arrays.
    """
    outer = sorted(axis % first.ndim for axis in axes if axis % first.ndim != first.ndim - 1)
    runs = [(axis, n) for n in _RUN_LENGTHS for axis in outer if first.shape[axis] % n == 0]
    if runs and len(outer) == len(axes) and first.size >= _MIN_ELEMENTS:
        axis, length = runs[0]
        split = (*first.shape[:axis], -1, length, *first.shape[axis + 1 :])
        zero = np.zeros((), first.dtype)
        pair = first.reshape(split), second.reshape(split)
        first, second = lax.reduce(pair, (zero, zero), _add_pairs, (axis + 1,))
    return first.sum(axes, keepdims=True), second.sum(axes, keepdims=True)


def _add_pairs(a: Pair, b: Pair) -> Pair:
    return a[0] + b[0], a[1] + b[1]
