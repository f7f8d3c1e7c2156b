"""Between masks and positions: selecting by a mask, finding nonzero entries, one-hot codes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._ops.indexing.lookup import checked, read_along
from functorch_lite._ops.indexing.subscripts import FIXED_SIZE_HINT, true_positions
from functorch_lite._rules import Index, Mask, Tensor, composite, host_value, require, wrap
from functorch_lite._tensor.convert import to_array
from functorch_lite.dtypes._types import int64
from functorch_lite.errors import ArgumentError, DomainError, OutOfRangeError, ShapeError
from functorch_lite.shapes import Shape, infer_broadcast
from functorch_lite.shapes._dims import as_size, known_less, sizes

_STATIC_HINT = "for a result of fixed size, use fl.nonzero_static(x, size=n)."


@composite(name="masked_select")
def _select_flat(input: Tensor, positions: Index, shape: Sequence[int]) -> Tensor:
    return read_along(input.expand(shape).flatten(), 0, positions.array)


@composite(eager=True)
def masked_select(input: Tensor, mask: Mask) -> Tensor:
    """The entries where `mask` is true, as a vector. The two broadcast."""
    shape = infer_broadcast(input.shape, mask.shape)
    chosen = np.broadcast_to(host_value(mask, hint=FIXED_SIZE_HINT), shape)
    return _select_flat(input, np.flatnonzero(chosen), shape)


@composite(promote="same", widen=False)
def masked_scatter(input: Tensor, mask: Mask, source: Tensor) -> Tensor:
    """A copy with the elements of `source`, in order, where `mask` is true."""
    shape = infer_broadcast(input.shape, mask.shape)
    chosen, supply = jnp.broadcast_to(mask.array, shape), source.numel()
    template = f"the mask has {{}} true entries, but source has only {supply} elements."
    require(chosen.sum() <= supply, DomainError, template, chosen.sum())
    ranks = jnp.cumsum(chosen.ravel()).reshape(shape) - 1
    return where(mask, read_along(source.flatten(), 0, ranks), input)


@composite(eager=True)
def argwhere(input: Tensor) -> Tensor:
    """The positions of the nonzero entries, one to a row."""
    return wrap(to_array(np.argwhere(host_value(input, hint=_STATIC_HINT)), int64))


@composite(eager=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The positions of the nonzero entries: one to a row, or as a vector for each dimension."""
    if not as_tuple:
        return argwhere(input)
    return tuple(wrap(to_array(x, int64)) for x in true_positions(input, _STATIC_HINT))


@composite()
def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    """As `nonzero`, but cut to `size` rows or padded with `fill_value`, so it works under `jit`."""
    size, fill_value = as_size(size, "size"), as_size(fill_value, "fill_value")
    if known_less(size, 0):
        raise ArgumentError(f"size must not be negative, but it is {size}.")
    if not input.ndim or input.shape.is_empty:
        return wrap(jnp.full((size, input.ndim), fill_value, int))
    return wrap(jnp.argwhere(input.detach().array, size=size, fill_value=fill_value))


@composite(places="fl", differs="an index out of range raises, and does not wrap around")
def unravel_index(indices: Index, shape: int | Sequence[int]) -> tuple[Tensor, ...]:
    """Positions in a flattened tensor of `shape`, as a tensor of coordinates for each dimension."""
    extent = Shape(sizes([shape]))
    flat = checked(indices, extent.numel(), None, negative=True)
    return tuple(wrap(flat // stride % size) for stride, size in zip(extent.strides, extent))


def _counts_classes(tensor: Any = None, num_classes: Any = -1, **kwargs: Any) -> bool:
    return bool(num_classes == -1)


@composite(
    places="F", eager=_counts_classes, differs="under `jit`, a bad label gives a row of zeros"
)
def one_hot(input: Index, num_classes: int = -1) -> Tensor:
    """Each label as a row of zeros with one 1. By default the largest label sets the length.

    Args:
        input: Integer labels from 0, of any shape.
        num_classes: The length of the new last dimension. `jit` and `vmap` need it to be given.

    Examples:
        >>> F.one_hot(fl.tensor([2, 0]), 3).tolist()
        [[0, 0, 1], [1, 0, 0]]
    """
    if num_classes == -1:
        labels = host_value(input, hint="pass num_classes.")
        if not labels.size:
            raise ShapeError("there are no labels to count the classes from.", "pass num_classes.")
        return one_hot(input, max(int(labels.max()), 0) + 1)
    if known_less(as_size(num_classes, "num_classes"), 1):
        raise ArgumentError(f"num_classes must be positive or -1, but it is {num_classes}.")
    classes = input.array.astype(int)
    template = f"label {{}} is out of range for {num_classes} classes."
    require((classes >= 0) & (classes < num_classes), OutOfRangeError, template, input)
    return wrap((classes[..., None] == jnp.arange(num_classes)).astype(int))
