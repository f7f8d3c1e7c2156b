"""Ops that move elements without changing them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import Array, Tensor, composite, define_op
from functorch_lite.errors import OutOfRangeError, ShapeError
from functorch_lite.shapes import infer_cat, infer_expand, infer_reshape
from functorch_lite.shapes._dims import normalize_dim, normalize_dims, sizes


@define_op()
def _reshape(x: Array, *, shape: tuple[int, ...]) -> Array:
    return x.reshape(shape)


@_reshape.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, shape: tuple[int, ...]) -> Tensor:
    return reshape(g, x.shape)


@composite()
def reshape(input: Tensor, *shape: Any) -> Tensor:
    """The same elements in another shape. One size may be -1."""
    target = infer_reshape(input.shape, sizes(shape))
    return input if target == input.shape else _reshape(input, shape=target)


@composite()
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Insert a dimension of size 1 at `dim`."""
    return reshape(input, input.shape.unsqueeze(dim))


@composite()
def squeeze(input: Tensor, dim: int | Sequence[int] | None = None) -> Tensor:
    """Drop the dimensions of size 1, or those among `dim`."""
    dims = () if dim == () else normalize_dims(dim, input.ndim)
    return reshape(input, [n for d, n in enumerate(input.shape) if n != 1 or d not in dims])


@define_op()
def _expand(x: Array, *, shape: tuple[int, ...]) -> Array:
    return jnp.broadcast_to(x, shape)


@_expand.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, shape: tuple[int, ...]) -> Tensor:
    return g  # the engine undoes broadcasting


@composite(places="Tensor")
def expand(input: Tensor, *size: Any) -> Tensor:
    """Broadcast to `size`, in which -1 keeps a dimension as it is."""
    target = infer_expand(input.shape, sizes(size))
    return input if target == input.shape else _expand(input, shape=target)


@define_op()
def _permute(x: Array, *, dims: tuple[int, ...]) -> Array:
    return x.transpose(dims)


@_permute.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...]) -> Tensor:
    return _permute(g, dims=[dims.index(d) for d in range(x.ndim)])


@composite()
def permute(input: Tensor, *dims: Any) -> Tensor:
    """Reorder the dimensions."""
    order = sizes(dims)
    if len(order) != input.ndim:
        raise ShapeError(f"{list(order)} does not name each dimension of {input.shape} once.")
    order = normalize_dims(order, input.ndim)
    return input if order == tuple(range(input.ndim)) else _permute(input, dims=order)


@composite()
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions."""
    a, b = normalize_dim(dim0, input.ndim), normalize_dim(dim1, input.ndim)
    return permute(input, [{a: b, b: a}.get(d, d) for d in range(input.ndim)])


@composite(places="property")
def mT(input: Tensor) -> Tensor:
    """The last two dimensions swapped."""
    if input.ndim == 1:
        raise ShapeError(f"needs a matrix or a batch of them, not {input.shape}.")
    return transpose(input, -2, -1) if input.ndim else input


@define_op()
def _narrow(x: Array, *, dim: int, start: int, stop: int) -> Array:
    return lax.slice_in_dim(x, start, stop, axis=dim)


@_narrow.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, dim: int, start: int, stop: int) -> Tensor:
    return _embed(g, dim=dim, start=start, size=x.shape[dim])


@define_op()
def _embed(x: Array, *, dim: int, start: int, size: int) -> Array:
    """`x` among zeros: the adjoint of `_narrow`."""
    pads = [(0, 0, 0)] * x.ndim
    pads[dim] = (start, size - start - x.shape[dim], 0)
    return lax.pad(x, jnp.zeros((), x.dtype), pads)


@_embed.defvjp
def _(g: Tensor, out: Tensor, x: Tensor, *, dim: int, start: int, size: int) -> Tensor:
    return _narrow(g, dim=dim, start=start, stop=start + x.shape[dim])


@composite()
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """`length` consecutive entries along `dim`, from `start`."""
    dim = normalize_dim(dim, input.ndim)
    size = input.shape.size(dim)
    first = start + size if start < 0 else start
    if length < 0 or not 0 <= first <= size - length:
        raise OutOfRangeError(
            f"{length} entries from {start} do not fit in dimension {dim} of {input.shape}."
        )
    return _narrow(input, dim=dim, start=first, stop=first + length)


@define_op()
def _cat(*xs: Array, dim: int) -> Array:
    return jnp.concatenate(xs, dim)


@_cat.defvjp
def _(g: Tensor, out: Tensor, *xs: Tensor, dim: int) -> list[Tensor]:
    edges = itertools.accumulate((x.shape[dim] for x in xs), initial=0)
    return [_narrow(g, dim=dim, start=a, stop=b) for a, b in itertools.pairwise(edges)]


@composite(promote="common", widen=False, places="fl", aliases="concat concatenate")
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors along an existing dimension."""
    shape = infer_cat([x.shape for x in tensors], dim)
    kept = [x for x in tensors if x.ndim == shape.ndim]
    return _cat(*kept, dim=normalize_dim(dim, shape.ndim))


@composite(promote="common", widen=False, places="fl")
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension."""
    for i, x in enumerate(tensors):
        if x.shape != tensors[0].shape:
            raise ShapeError(
                f"tensor 0 has shape {tensors[0].shape}, but tensor {i} has {x.shape}."
            )
    return cat([unsqueeze(x, dim) for x in tensors], dim)
