"""Looking up rows of a table."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._rules import (
    Array,
    Index,
    Scalar,
    Tensor,
    composite,
    define_op,
    require,
    scale,
    wrap,
)
from functorch_lite._rules.promotion import HALVES
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, OutOfRangeError, ShapeError


def _at_least_single(x: Array) -> Array:
    """A sum in bfloat16 stops growing at 256 times its terms."""
    return x.astype(jnp.float32) if x.dtype in HALVES else x


@define_op(name="embedding", linear="table")
def _read_rows(table: Array, index: Index) -> Array:
    rows, by_index = jnp.asarray(table).at[index], jax.typeof(index).sharding
    spec = jax.P(*by_index.spec, None)
    sharding = by_index.update(spec=spec) if by_index.mesh.explicit_axes else None
    return rows.get(mode="fill", wrap_negative_indices=False, out_sharding=sharding)


@_read_rows.defvjp
def _read_rows_vjp(g: Tensor, out: Tensor, table: Tensor, index: Tensor) -> tuple[Tensor, None]:
    return _add_rows(g, index, rows=table.shape[0]), None


@_read_rows.defbatch
def _read_rows_batch(mapped: tuple[bool, bool], table: Tensor, index: Tensor) -> Any:
    # A shared table then gets one gradient, not one for each example.
    return NotImplemented if mapped[0] else _read_rows(table, index)


@define_op(name="embedding_backward", linear="values")
def _add_rows(values: Array, index: Index, *, rows: int) -> Array:
    wide = _at_least_single(values)
    table = jnp.zeros_like(wide, shape=(rows, values.shape[-1]))
    return table.at[index].add(wide, mode="drop", wrap_negative_indices=False).astype(values.dtype)


@_add_rows.defvjp
def _add_rows_vjp(
    g: Tensor, out: Tensor, values: Tensor, index: Tensor, *, rows: int
) -> tuple[Tensor, None]:
    return _read_rows(g, index), None


@define_op(name="embedding_adjustment")
def _adjust_rows(rows: Array, value_factor: Array, gradient_factor: Array) -> Array:
    """PyTorch's options scale a row's value and its gradient apart; none changes a tangent."""
    return rows * value_factor


@_adjust_rows.defvjp
def _adjust_rows_vjp(
    g: Tensor, out: Tensor, rows: Tensor, _: Tensor, gradient_factor: Tensor
) -> Any:
    return scale(g, gradient_factor), None, None


@_adjust_rows.defjvp
def _adjust_rows_jvp(tangents: tuple[Tensor, ...], *_: Tensor) -> Tensor:
    return tangents[0]


def check_padding(padding_idx: int | None, count: int) -> None:
    if padding_idx is not None and not -count <= padding_idx < count:
        raise OutOfRangeError(f"padding_idx {padding_idx} is out of range for {count} rows.")


def _gradient_factor(index: Array, count: int, padding_idx: int | None, by_freq: bool) -> Array:
    uses = jnp.zeros(count, jnp.int32).at[index].add(1)[index] if by_freq else jnp.ones((), int)
    kept = True if padding_idx is None else index != padding_idx % count
    return jnp.where(kept, 1 / uses, 0)[..., None]


def _renorm_factor(rows: Array, max_norm: Scalar, norm_type: float) -> Array:
    norm = jnp.linalg.norm(_at_least_single(rows), norm_type, axis=-1, keepdims=True)
    return jnp.where(norm > max_norm, max_norm / (norm + 1e-7), 1)


@composite(
    places="F",
    differs="`max_norm` shortens the rows that it returns, and leaves `weight` as it is.",
)
def embedding(
    input: Index,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: Scalar | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` at the indices in `input`.

    Args:
        input: Integer indices, of any shape.
        weight: The table, `[rows, features]`.
        padding_idx: A row that gets no gradient.
        max_norm: If given, a row that is longer is scaled down to this norm as it is read.
        norm_type: The p of that norm.
        scale_grad_by_freq: Whether to divide a row's gradient by the number of times it was read.
        sparse: Only False, as gradients are dense.

    Examples:
        >>> F.embedding(fl.tensor([2, 0]), fl.arange(6.0).view(3, 2))
        tensor([[4., 5.],
                [0., 1.]])
    """
    if weight.ndim != 2:
        raise ShapeError(f"weight must be [rows, features], but has shape {weight.shape}.")
    count = weight.shape[0]
    check_padding(padding_idx, count)
    if sparse:
        raise ArgumentError("there are no sparse gradients.", "use sparse=False.")
    index = input.array.astype(jnp.promote_types(input.dtype, jnp.int32))
    template = f"index {{}} is out of range for a table of {count} rows."
    require((index >= 0) & (index < count), OutOfRangeError, template, index)
    rows = _read_rows(weight, wrap(index))
    if padding_idx is None and max_norm is None and not scale_grad_by_freq:
        return rows
    if not is_inexact(rows.dtype):
        return rows
    value_factor = (
        1 if max_norm is None else _renorm_factor(rows.detach().array, max_norm, norm_type)
    )
    gradient_factor = _gradient_factor(index, count, padding_idx, scale_grad_by_freq)
    factors = (wrap(jnp.asarray(x, rows.dtype)) for x in (value_factor, gradient_factor))
    return _adjust_rows(rows, *factors)
