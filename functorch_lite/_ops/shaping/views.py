"""Ops that regroup, reorder or broadcast dimensions without changing any element."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from functorch_lite._rules import Array, DType, Raw, Tensor, composite, define_op
from functorch_lite._rules.declare import plain_function
from functorch_lite.dtypes._types import requested
from functorch_lite.errors import ArgumentError, DimError, ShapeError
from functorch_lite.shapes import Shape, infer_broadcast, infer_expand, infer_reshape
from functorch_lite.shapes._dims import (
    normalize_dim,
    normalize_dims,
    show,
)
from functorch_lite.shapes._dims import sizes as read_sizes


def listed_dims(dims: Any, ndim: int) -> tuple[int, ...]:
    """As `normalize_dims`, for an op to which an empty sequence means no dimension."""
    return normalize_dims(given, ndim) if (given := read_sizes([dims])) else ()


@define_op(view=True)
def _reshape(x: Array, *, shape: tuple[int, ...]) -> Array:
    return x.reshape(shape)


@_reshape.defvjp
def _reshape_vjp(g: Tensor, out: Tensor, x: Tensor, *, shape: tuple[int, ...]) -> Tensor:
    return _reshape(g, shape=x.shape)


def _as_shape(x: Tensor, shape: Sequence[int]) -> Tensor:
    return x if x.shape == tuple(shape) else _reshape(x, shape=shape)


@composite()
def reshape(input: Tensor, shape: int | Sequence[int] = (), *more: int) -> Tensor:
    """The same elements in another shape. One size may be -1.

    Args:
        input: The tensor, whose elements are read in row-major order.
        shape: The new shape, or its first size. A size of -1 is worked out from the others.
        *more: The remaining sizes, if they are given one by one.

    Examples:
        >>> fl.arange(6).reshape(2, -1).tolist()
        [[0, 1, 2], [3, 4, 5]]
    """
    return _as_shape(input, infer_reshape(input.shape, read_sizes([shape, *more])))


@composite(places="Tensor")
def reshape_as(input: Tensor, other: Raw) -> Tensor:
    """The same elements in the shape of `other`."""
    return reshape(input, other.shape)


@define_op(nondifferentiable="it reinterprets bits")
def _bitcast(x: Array, *, to: DType) -> Array:
    return x.view(to)


@composite(places="Tensor", differs="never fails for want of contiguity")
def view(input: Tensor, size: Any = (), *more: int, dtype: DType | None = None) -> Tensor:
    """The same elements in another shape; or, given a dtype, the same bits as that dtype.

    Args:
        input: The tensor.
        size: The new shape, or its first size, as for `reshape`. It may also be a dtype.
        *more: The remaining sizes, if they are given one by one.
        dtype: The type to read the bits as. No gradient flows through that.

    Examples:
        >>> fl.arange(4).view(-1, 2).tolist()
        [[0, 1], [2, 3]]
        >>> hex(fl.tensor(1.0).view(fl.int32).item())
        '0x3f800000'
    """
    if dtype is None and not isinstance(size, np.dtype | type):
        return reshape(input, size, *more)
    target = requested(size if dtype is None else dtype)
    width = input.dtype.itemsize
    if width != target.itemsize and (not input.ndim or input.shape[-1] * width % target.itemsize):
        raise ShapeError(
            f"the last dimension of {input.dtype} {input.shape} does not hold a whole number "
            f"of {target} values."
        )
    return _bitcast(input, to=target)


@composite(places="Tensor")
def view_as(input: Tensor, other: Raw) -> Tensor:
    """The same elements in the shape of `other`."""
    return reshape(input, other.shape)


@composite(places="Tensor")
def contiguous(input: Tensor) -> Tensor:
    """The same values. Under `fl.functionalize`, it is a copy wherever PyTorch's would be."""
    return input


@composite()
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim`, both included, into one.

    Args:
        input: The tensor.
        start_dim: The first dimension to merge. Pass 1 to keep a batch apart.
        end_dim: The last dimension to merge.

    Examples:
        >>> tuple(fl.zeros(8, 3, 4).flatten(1).shape)
        (8, 12)
    """
    shape = input.shape
    start, stop = normalize_dim(start_dim, shape.ndim), normalize_dim(end_dim, shape.ndim) + 1
    if start >= stop:
        raise DimError(f"start_dim={start_dim} comes after end_dim={end_dim} in {shape}.")
    return _as_shape(input, (*shape[:start], shape[start:stop].numel(), *shape[stop:]))


@composite()
def ravel(input: Tensor) -> Tensor:
    """All the elements, as a vector."""
    return flatten(input)


@composite()
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Split dimension `dim` into several, of these `sizes`. One may be -1."""
    shape, dim = input.shape, normalize_dim(dim, input.ndim)
    if not read_sizes([sizes]):
        raise ArgumentError("sizes must not be empty.")
    whole = shape.size(dim)
    try:
        parts = infer_reshape([whole], sizes)
    except ShapeError as error:
        raise ShapeError(f"in dimension {dim} of {shape}, {error.reason}") from None
    return _as_shape(input, shape[:dim] + parts + shape[dim + 1 :])


@composite()
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Insert a dimension of size 1 at `dim`.

    Args:
        input: The tensor.
        dim: The position of the new dimension in the result. -1 puts it last.

    Examples:
        >>> fl.tensor([1, 2]).unsqueeze(-1).tolist()
        [[1], [2]]
    """
    return _as_shape(input, input.shape.unsqueeze(dim))


@composite()
def squeeze(input: Tensor, dim: int | Sequence[int] | None = None, *more: int) -> Tensor:
    """Drop the dimensions of size 1, or those among `dim`.

    Args:
        input: The tensor.
        dim: The dimensions to drop, by default all of size 1. One of another size stays.
        *more: Further dimensions, if they are given one by one.

    Examples:
        >>> x = fl.zeros(1, 3, 1)
        >>> tuple(x.squeeze().shape), tuple(x.squeeze(-1).shape)
        ((3,), (1, 3))
    """
    return _as_shape(input, input.shape.squeeze(read_sizes([dim, *more]) if more else dim))


def at_least(x: Tensor, ndim: int) -> Tensor:
    """`x` with sizes of 1 added as NumPy does: in front up to two dimensions, then behind."""
    while x.ndim < ndim:
        x = unsqueeze(x, 0 if x.ndim < 2 else -1)
    return x


def _each_at_least(tensors: Sequence[Any], ndim: int) -> Any:
    if len(tensors) == 1 and isinstance(tensors[0], Tensor):
        return at_least(tensors[0], ndim)
    return tuple(at_least(x, ndim) for x in spread(tensors))


def spread(tensors: Sequence[Any]) -> Sequence[Tensor]:
    """The tensors in the varargs of `f(a, b)` or `f([a, b])`."""
    given = tensors[0] if len(tensors) == 1 and isinstance(tensors[0], tuple) else tensors
    if not all(isinstance(x, Tensor) for x in given):
        raise ArgumentError("expected several tensors, or one list of them.")
    return given


@composite(places="fl")
def atleast_1d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """Each tensor with at least one dimension. Several give a tuple."""
    return _each_at_least(tensors, 1)


@composite(places="fl")
def atleast_2d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """Each tensor with at least two dimensions: a vector becomes a row. Several give a tuple."""
    return _each_at_least(tensors, 2)


@composite(places="fl")
def atleast_3d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """Each tensor with at least three dimensions: `[n]` gives `[1, n, 1]`. Several give a tuple."""
    return _each_at_least(tensors, 3)


@define_op(view=True)
def _expand(x: Array, *, shape: tuple[int, ...]) -> Array:
    return jnp.broadcast_to(x, shape)


@_expand.defvjp
def _expand_vjp(g: Tensor, out: Tensor, x: Tensor, *, shape: tuple[int, ...]) -> Tensor:
    return g  # the engine undoes broadcasting


@composite(places="Tensor")
def expand(input: Tensor, size: int | Sequence[int] = (), *more: int) -> Tensor:
    """Broadcast to `size`, in which -1 keeps a dimension as it is.

    Args:
        input: The tensor. Only its dimensions of size 1 can grow.
        size: The new shape, or its first size. Extra dimensions go in front.
        *more: The remaining sizes, if they are given one by one.

    Examples:
        >>> fl.tensor([[1], [2]]).expand(-1, 3).tolist()
        [[1, 1, 1], [2, 2, 2]]
    """
    target = infer_expand(input.shape, read_sizes([size, *more]))
    return input if target == input.shape else _expand(input, shape=target)


@composite(places="Tensor")
def expand_as(input: Tensor, other: Raw) -> Tensor:
    """Broadcast to the shape of `other`."""
    return expand(input, other.shape)


@composite()
def broadcast_to(input: Tensor, size: int | Sequence[int], *more: int) -> Tensor:
    """Broadcast to `size`, in which -1 keeps a dimension as it is."""
    return expand(input, size, *more)


@composite(places="fl")
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Each tensor broadcast to their common shape."""
    shape = infer_broadcast(*(x.shape for x in tensors))
    return tuple(expand(x, shape) for x in tensors)


@plain_function(places="fl")
def broadcast_shapes(*shapes: int | Sequence[int]) -> Shape:
    """The shape that tensors of these shapes broadcast to."""
    return infer_broadcast(*(read_sizes([shape]) for shape in shapes))


@composite(places="Tensor")
def sum_to_size(input: Tensor, size: int | Sequence[int], *more: int) -> Tensor:
    """Sum over the dimensions that broadcasting from `size` would have made."""
    target = Shape(read_sizes([size, *more]))
    aligned = (1,) * (input.ndim - target.ndim) + target
    if target.ndim > input.ndim or any(n not in (1, m) for n, m in zip(aligned, input.shape)):
        raise ShapeError(f"{target} does not broadcast to the input's shape, {input.shape}.")
    dims = [d for d, n in enumerate(aligned) if n != input.shape[d] or d < input.ndim - target.ndim]
    return _as_shape(input.sum(dims), target) if dims or not target else input


@define_op(view=True)
def _permute(x: Array, *, dims: tuple[int, ...]) -> Array:
    return x.transpose(dims)


@_permute.defvjp
def _permute_vjp(g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...]) -> Tensor:
    return _permute(g, dims=[dims.index(d) for d in range(x.ndim)])


@composite()
def permute(input: Tensor, dims: int | Sequence[int] = (), *more: int) -> Tensor:
    """Reorder the dimensions.

    Args:
        input: The tensor.
        dims: For each dimension of the result, the one of `input` that it comes from.
        *more: The rest of `dims`, if they are given one by one.

    Examples:
        >>> images = fl.zeros(8, 32, 32, 3)
        >>> tuple(images.permute(0, 3, 1, 2).shape)
        (8, 3, 32, 32)
    """
    order = read_sizes([dims, *more])
    if len(order) != input.ndim:
        raise ShapeError(f"{show(order)} does not name each dimension of {input.shape} once.")
    order = normalize_dims(order, input.ndim)
    return input if order == tuple(range(input.ndim)) else _permute(input, dims=order)


@composite(aliases="swapdims")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swap two dimensions.

    Args:
        input: The tensor.
        dim0: One dimension. A negative one counts from the end.
        dim1: The other.

    Examples:
        >>> fl.tensor([[1, 2, 3], [4, 5, 6]]).transpose(0, 1).tolist()
        [[1, 4], [2, 5], [3, 6]]
    """
    a, b = normalize_dim(dim0, input.ndim), normalize_dim(dim1, input.ndim)
    return permute(input, [{a: b, b: a}.get(d, d) for d in range(input.ndim)])


@composite()
def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """Swap two dimensions."""
    return transpose(input, axis0, axis1)


@composite(aliases="moveaxis")
def movedim(input: Tensor, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    """Move the dimensions `source` to the positions `destination`. The rest keep their order."""
    if len(read_sizes([source])) != len(read_sizes([destination])):
        raise ArgumentError(
            f"source {source} and destination {destination} name different numbers of dimensions."
        )
    moved = dict(zip(listed_dims(destination, input.ndim), listed_dims(source, input.ndim)))
    others = (d for d in range(input.ndim) if d not in moved.values())
    return permute(input, [moved[d] if d in moved else next(others) for d in range(input.ndim)])


@composite()
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix. A vector or a scalar stays as it is."""
    if input.ndim > 2:
        raise ShapeError(
            f"takes at most 2 dimensions, but the shape is {input.shape}.",
            "to transpose a batch of matrices, use x.mT.",
        )
    return transpose(input, 0, -1)


@composite(places="property")
def T(input: Tensor) -> Tensor:
    """All the dimensions in reverse order. For a batch of matrices, use `mT`."""
    return permute(input, list(reversed(range(input.ndim))))


@composite(places="property")
def mT(input: Tensor) -> Tensor:
    """The last two dimensions swapped."""
    if input.ndim == 1:
        raise ShapeError(
            f"needs a matrix or a batch of them, not {input.shape}.",
            "to make a column of a vector, use x.unsqueeze(1).",
        )
    return transpose(input, -2, -1) if input.ndim else input


@composite()
def adjoint(input: Tensor) -> Tensor:
    """The conjugate transpose of the last two dimensions."""
    return mT(input).conj() if input.is_complex() else mT(input)


@composite(places="property")
def mH(input: Tensor) -> Tensor:
    """The conjugate transpose of the last two dimensions."""
    return adjoint(input)


@composite(places="property")
def H(input: Tensor) -> Tensor:
    """The conjugate transpose of a matrix."""
    if input.ndim > 2:
        raise ShapeError(f"needs a matrix, not {input.shape}.", "for a batch of them, use x.mH.")
    return adjoint(input)
