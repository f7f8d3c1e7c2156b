"""Diagonals and triangles of matrices."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax.core import max_dim, min_dim

from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._ops.shaping.boxes import Box, embed
from functorch_lite._ops.shaping.joining import cat
from functorch_lite._ops.shaping.slicing import replacement
from functorch_lite._ops.shaping.views import at_least
from functorch_lite._rules import (
    NUMBERS,
    Array,
    DType,
    Index,
    Raw,
    Tensor,
    composite,
    define_op,
    wrap,
)
from functorch_lite.dtypes._types import int32, int64, requested
from functorch_lite.errors import DimError, DTypeError, ShapeError
from functorch_lite.shapes import Shape
from functorch_lite.shapes._dims import as_size, normalize_dim


def _offsets(rows: int, columns: int) -> Array:
    """Which diagonal each entry of a matrix is on: 0 for the main one, and positive above it."""
    return jnp.arange(columns) - jnp.arange(rows)[:, None]


def _length(rows: int, columns: int, offset: int) -> int:
    return max_dim(min_dim(rows + min(offset, 0), columns - max(offset, 0)), 0)


@define_op(view=True)
def _read_diagonal(x: Array, *, offset: int) -> Array:
    steps = jnp.arange(_length(*x.shape[-2:], offset))  # type: ignore[call-arg]
    return x[..., steps - min(offset, 0), steps + max(offset, 0)]


@_read_diagonal.defvjp
def _read_diagonal_vjp(g: Tensor, out: Tensor, x: Tensor, *, offset: int) -> Tensor:
    return _fill_diagonal(g, offset=offset, rows=x.shape[-2], columns=x.shape[-1])


@define_op(linear="x")
def _fill_diagonal(x: Array, *, offset: int, rows: int, columns: int) -> Array:
    """Matrices of zeros with `x` on a diagonal."""
    before = min_dim(max(offset, 0), columns)
    row = jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(before, columns - before - x.shape[-1])])
    return jnp.where(_offsets(rows, columns) == offset, row[..., None, :], jnp.zeros((), x.dtype))


@_fill_diagonal.defvjp
def _fill_diagonal_vjp(
    g: Tensor, out: Tensor, x: Tensor, *, offset: int, rows: int, columns: int
) -> Tensor:
    return _read_diagonal(g, offset=offset)


def _plane(dim1: int, dim2: int, ndim: int) -> tuple[int, int]:
    first, second = normalize_dim(dim1, ndim), normalize_dim(dim2, ndim)
    if first == second:
        raise DimError(f"dim1={dim1} and dim2={dim2} must name different dimensions.")
    return first, second


@composite()
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """The diagonals of the planes `dim1` by `dim2`, along a new last dimension."""
    matrices = input.movedim(_plane(dim1, dim2, input.ndim), (-2, -1))
    return _read_diagonal(matrices, offset=as_size(offset, "offset"))


@composite(name="diagonal", places="linalg")
def linalg_diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """The diagonals of a batch of matrices."""
    return diagonal(A, offset, dim1, dim2)


@composite()
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices, in the planes `dim1` by `dim2`, with the last dimension on a diagonal."""
    plane, offset = _plane(dim1, dim2, input.ndim + 1), as_size(offset, "offset")
    size = input.shape[-1] + abs(offset)
    return _fill_diagonal(input, offset=offset, rows=size, columns=size).movedim((-2, -1), plane)


@composite()
def diagonal_scatter(
    input: Tensor, src: Raw, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    """A copy with `src` in place of `input.diagonal(offset, dim1, dim2)`."""
    plane, offset = _plane(dim1, dim2, input.ndim), as_size(offset, "offset")
    matrices = input.movedim(plane, (-2, -1))
    *batch, rows, columns = matrices.shape
    values = replacement(src, Shape([*batch, _length(rows, columns, offset)]), input)
    placed = _fill_diagonal(values, offset=offset, rows=rows, columns=columns)
    return where(wrap(_offsets(rows, columns) == offset), placed, matrices).movedim((-2, -1), plane)


@composite()
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """A matrix with this vector on a diagonal, or a diagonal of this matrix."""
    if input.ndim not in (1, 2):
        raise ShapeError(
            f"needs a vector or a matrix, not {input.shape}.",
            "for a batch, use fl.diag_embed or fl.diagonal." if input.ndim else None,
        )
    return diag_embed(input, diagonal) if input.ndim == 1 else input.diagonal(diagonal)


@composite()
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """A matrix with all the input's elements on a diagonal."""
    return diag_embed(input.flatten(), offset)


@composite(promote="accumulate", accepts=NUMBERS)
def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    if input.ndim != 2:
        raise ShapeError(
            f"needs a matrix, not {input.shape}.",
            "for a batch, use x.diagonal(0, -2, -1).sum(-1)." if input.ndim > 2 else None,
        )
    return diagonal(input).sum()


@composite(promote="common", widen=False, places="fl")
def block_diag(*tensors: Tensor) -> Tensor:
    """A matrix with these blocks along its diagonal. A vector counts as a row."""
    for i, x in enumerate(tensors):
        if x.ndim > 2:
            raise ShapeError(f"a block has at most 2 dimensions, but tensor {i} is {x.shape}.")
    if not tensors:
        return wrap(jnp.zeros((1, 0), jnp.float32))
    blocks = [at_least(x, 2) for x in tensors]
    width, start, bands = sum(block.shape[1] for block in blocks), 0, []
    for block in blocks:
        rows, columns = block.shape
        bands.append(embed(block, Box.of(block.shape).along(1, start, columns), (rows, width)))
        start += columns
    return cat(bands)


def _matrix_offsets(input: Tensor) -> Array:
    if input.ndim < 2:
        raise ShapeError(f"needs a matrix or a batch of them, not {input.shape}.")
    return _offsets(*input.shape[-2:])


def _keep(input: Tensor, mask: Array) -> Tensor:
    return where(wrap(mask), input, wrap(jnp.zeros((), input.dtype)))


def _border(diagonal: Any) -> Any:
    if not isinstance(diagonal, Tensor):
        return as_size(diagonal, "diagonal")
    if diagonal.numel() != 1:
        raise ShapeError(f"diagonal must be one integer, not a tensor of shape {diagonal.shape}.")
    return diagonal.array.reshape(())


@composite(varies="diagonal")
def tril(input: Tensor, diagonal: Index | int = 0) -> Tensor:
    """The lower triangle, up to and including `diagonal`, with zeros above it."""
    return _keep(input, _matrix_offsets(input) <= _border(diagonal))


@composite(varies="diagonal")
def triu(input: Tensor, diagonal: Index | int = 0) -> Tensor:
    """The upper triangle, from and including `diagonal`, with zeros below it."""
    return _keep(input, _matrix_offsets(input) >= _border(diagonal))


def _triangle_indices(find: Any, row: int, col: int, offset: int, dtype: Any) -> Tensor:
    rows, columns = Shape([row, col])
    dtype = requested(int64 if dtype is None else dtype)
    if dtype not in (int32, int64):
        raise DTypeError(f"indices must be int32 or int64, not {dtype}.")
    return wrap(jnp.asarray(np.stack(find(rows, as_size(offset, "offset"), columns)), dtype))


@composite(places="fl", factory=True)
def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: DType | None = None, device: Any = None
) -> Tensor:
    """The rows and columns, as `[2, n]`, of the lower triangle of a `row` by `col` matrix."""
    return _triangle_indices(np.tril_indices, row, col, offset, dtype)


@composite(places="fl", factory=True)
def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: DType | None = None, device: Any = None
) -> Tensor:
    """The rows and columns, as `[2, n]`, of the upper triangle of a `row` by `col` matrix."""
    return _triangle_indices(np.triu_indices, row, col, offset, dtype)
