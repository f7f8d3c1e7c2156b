"""Sorting. Every sort is stable, and puts NaN above every number."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._kernels import sorting as kernels
from functorch_lite._ops.reducing._axes import ValuesIndices, picked, vectorized
from functorch_lite._rules import ORDERED, Array, Tensor, composite, define_op
from functorch_lite.errors import OutOfRangeError
from functorch_lite.shapes._dims import as_size, known_less, normalize_dim

INDICES = "it returns indices"


@define_op(nondifferentiable=INDICES)
def _order(x: Array, *, dim: int, descending: bool) -> Array:
    return jnp.moveaxis(kernels.order(jnp.moveaxis(x, dim, -1), descending), -1, dim)


@_order.defkernel("cpu", sharded=True)
def _order_on_cpu(x: Array, *, dim: int, descending: bool) -> Array:
    return jnp.moveaxis(kernels.order_cpu(jnp.moveaxis(x, dim, -1), descending), -1, dim)


@_order.defbatch
def _order_batch(mapped: tuple[bool], x: Tensor, *, dim: int, descending: bool) -> Tensor:
    return _order(x, dim=dim + 1, descending=descending)  # so that the kernel sees how many rows


@define_op(nondifferentiable=INDICES)
def _leading(x: Array, *, k: int, dim: int, descending: bool) -> Array:
    return jnp.moveaxis(kernels.leading(jnp.moveaxis(x, dim, -1), k, descending), -1, dim)


@_leading.defkernel("cpu", sharded=True)
def _leading_on_cpu(x: Array, *, k: int, dim: int, descending: bool) -> Array:
    return jnp.moveaxis(kernels.leading_cpu(jnp.moveaxis(x, dim, -1), k, descending), -1, dim)


@composite(promote="index", accepts=ORDERED)
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> Tensor:
    """The indices that sort `input` along `dim`. Ties keep their order, whatever `stable` says."""
    dim = normalize_dim(dim, input.ndim)
    return _order(vectorized(input), dim=dim, descending=descending).reshape(input.shape)


@composite(promote="common", accepts=ORDERED, widen=False)
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> ValuesIndices:
    """The sorted values along `dim`, and the indices that they came from.

    Args:
        input: The tensor to sort. NaN counts as larger than every number.
        dim: The dimension to sort along.
        descending: Whether the largest element comes first.
        stable: Ignored: equal elements always keep their order.

    Examples:
        >>> values, indices = fl.tensor([3.0, 1.0, 2.0]).sort()
        >>> values.tolist(), indices.tolist()
        ([1.0, 2.0, 3.0], [1, 2, 0])
    """
    indices = argsort(input, dim, descending)
    values = picked(input, indices, dim=normalize_dim(dim, input.ndim)) if input.ndim else input
    return ValuesIndices(values, indices)


@composite(promote="common", accepts=ORDERED, widen=False)
def msort(input: Tensor) -> Tensor:
    """The values sorted along the first dimension."""
    return sort(input, 0).values


def checked_k(k: int, lowest: int, input: Tensor, dim: int) -> int:
    """`k`, if it is between `lowest` and the size of `dim`."""
    k, size = as_size(k, "k"), input.shape[dim] if input.ndim else 1
    if known_less(k, lowest) or known_less(size, k):
        raise OutOfRangeError(
            f"k is {k}, but must be in [{lowest}, {size}] for dimension {dim} of {input.shape}."
        )
    return k


@composite(promote="common", accepts=ORDERED, widen=False)
def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> ValuesIndices:
    """The `k` largest, or smallest, elements along `dim`, and their indices.

    Args:
        input: The tensor to search. NaN counts as larger than every number.
        k: How many elements to return. It sets the result's shape, so it is static under `jit`.
        dim: The dimension to search along.
        largest: Whether to take the largest elements, or else the smallest.
        sorted: Ignored: the elements are always in order.

    Examples:
        >>> values, indices = fl.tensor([3.0, 9.0, 1.0, 7.0]).topk(2)
        >>> values.tolist(), indices.tolist()
        ([9.0, 7.0], [1, 3])
    """
    dim = normalize_dim(dim, input.ndim)
    k = checked_k(k, 0, input, dim)
    if not input.ndim:
        return sort(input)
    indices = _leading(input, k=k, dim=dim, descending=largest)
    return ValuesIndices(picked(input, indices, dim=dim), indices)
