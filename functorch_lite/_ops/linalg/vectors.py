"""Products of vectors, and chains of matrices."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp

from functorch_lite._ops.shaping.joining import cat
from functorch_lite._rules import INEXACT, NUMBERS, Tensor, composite, wrap
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes import infer_broadcast
from functorch_lite.shapes._dims import as_int


@composite(promote="same", accepts=INEXACT, elementwise=True, places="linalg")
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    """The dot products of the vectors along `dim`, with `x` conjugated."""
    return (x.conj() * y).sum(dim)


@composite(name="cross", promote="same", accepts=NUMBERS, places="linalg")
def linalg_cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    """The cross products of the 3-vectors along `dim`. The other dimensions broadcast."""
    shapes = f"the shapes are {input.shape} and {other.shape}"
    if input.ndim != other.ndim:
        raise ShapeError(f"both inputs need the same number of dimensions, but {shapes}.")
    if input.shape.size(dim) != 3 or other.shape.size(dim) != 3:
        raise ShapeError(f"dimension {dim} must have size 3, but {shapes}.")
    infer_broadcast(input.shape, other.shape)
    a, b = ([x.narrow(dim, i, 1) for i in range(3)] for x in (input, other))
    return cat([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))], dim)


@composite(promote="same", accepts=NUMBERS)
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """`linalg.cross`, except that `dim` defaults to the first dimension of size 3."""
    if dim is None and 3 not in input.shape:
        raise ShapeError(f"{input.shape} has no dimension of size 3.")
    return linalg_cross(input, other, dim=input.shape.index(3) if dim is None else dim)


@composite(promote="accumulate", places="linalg")
def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    """The powers 0 to `N - 1` of `x`, along a new last dimension. By default it is square."""
    column = (x if x.ndim else x.unsqueeze(0)).unsqueeze(-1)
    count = column.shape[-2] if N is None else as_int(N, "N")
    if count < 2:
        raise ArgumentError(f"N must be at least 2, not {count}.")
    powers = column.expand(*column.shape[:-1], count - 1).cumprod(-1)
    return cat([wrap(jnp.ones(column.shape, x.dtype)), powers], -1)


@composite(name="vander", promote="accumulate", places="fl")
def _descending_vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """The powers `N - 1` down to 0 of a vector, as columns; upwards if `increasing`."""
    if x.ndim != 1:
        raise ShapeError(f"takes a vector, not {x.shape}.", "use fl.linalg.vander for a batch.")
    count = x.shape[0] if N is None else as_int(N, "N")
    if count < 0:
        raise ArgumentError(f"N must not be negative, but is {count}.")
    powers = vander(x, N=max(count, 2))[:, :count]
    return powers if increasing else powers.flip(1)


def _chain_sizes(tensors: Sequence[Tensor]) -> list[int]:
    """Matrix `i` is `sizes[i]` by `sizes[i + 1]`. A vector at either end counts as a matrix."""
    sizes = [tensors[0].shape[0] if tensors[0].ndim == 2 else 1]
    for i, x in enumerate(tensors):
        if x.ndim != 2 and (x.ndim != 1 or 0 < i < len(tensors) - 1):
            raise ShapeError(f"tensor {i} has shape {x.shape}, but must be a matrix.")
        if i and x.shape[0] != sizes[-1]:
            raise ShapeError(
                f"cannot multiply tensors {i - 1} and {i}, of shapes {tensors[i - 1].shape} and "
                f"{x.shape}."
            )
        sizes.append(x.shape[-1] if x.ndim == 2 or i == 0 else 1)
    return sizes


@composite(promote="same", accepts=NUMBERS, widen=False, places="linalg")
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    """The product of a chain of matrices, in the cheapest order. Either end may be a vector."""
    if not isinstance(tensors, tuple) or len(tensors) < 2:
        raise ArgumentError("needs a list of at least 2 tensors.")
    sizes = [1 if jax.export.is_symbolic_dim(n) else n for n in _chain_sizes(tensors)]

    @functools.cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The cost of multiplying `tensors[start:stop]`, and where to split them."""
        options = [
            (
                cheapest(start, k)[0]
                + cheapest(k, stop)[0]
                + sizes[start] * sizes[k] * sizes[stop],
                k,
            )
            for k in range(start + 1, stop)
        ]
        return min(options, default=(0, start))

    def product(start: int, stop: int) -> Tensor:
        if stop - start == 1:
            return tensors[start]
        split = cheapest(start, stop)[1]
        return product(start, split) @ product(split, stop)

    return product(0, len(tensors))
