"""The largest and smallest elements, and where they are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp

from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._ops.reducing._axes import ValuesIndices, positions, vectorized
from functorch_lite._rules import ORDERED, Array, Dims, Raw, Tensor, composite, define_op, wrap
from functorch_lite.dtypes._types import int64, stored
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes import infer_reduction
from functorch_lite.shapes._dims import normalize_dim, normalize_dims


class MinMax(NamedTuple):
    """The result of `aminmax`."""

    min: Tensor
    max: Tensor


@define_op()
def _extreme(x: Array, *, dims: tuple[int, ...], largest: bool) -> Array:
    return (jnp.max if largest else jnp.min)(x, dims, keepdims=True)


def shared_among_ties(g: Tensor, chosen: Tensor, x: Tensor, dims: tuple[int, ...]) -> Tensor:
    """The gradient of an element that was `chosen` from `x` by its value."""
    tied = (x == chosen) | (x.isnan() & chosen.isnan())
    count = tied.array.sum(dims, jnp.promote_types(g.dtype, jnp.float32), keepdims=True)
    return where(tied, g / wrap(count), 0)


@_extreme.defvjp
def _extreme_vjp(
    g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...], largest: bool
) -> Tensor:
    return shared_among_ties(g, out, x, dims)


def _arg_extreme(x: Array, dim: int, largest: bool) -> Array:
    """The index of the first extreme element, or of the first NaN."""
    return (jnp.argmax if largest else jnp.argmin)(x, dim, keepdims=True).astype(stored(int64))


@define_op()
def _first_extreme(x: Array, *, dim: int, largest: bool) -> tuple[Array, Array]:
    return (jnp.max if largest else jnp.min)(x, dim, keepdims=True), _arg_extreme(x, dim, largest)


@_first_extreme.defvjp
def _first_extreme_vjp(
    g: ValuesIndices, out: ValuesIndices, x: Tensor, *, dim: int, largest: bool
) -> Tensor:
    return where(wrap(positions(x.shape, dim)) == out[1], g[0], 0)


def _shared(input: Tensor, dim: Dims, keepdim: bool, largest: bool) -> Tensor:
    shape = infer_reduction(input.shape, dim, keepdim, op="amax")
    return _extreme(input, dims=normalize_dims(dim, input.ndim), largest=largest).reshape(shape)


_AT_NAN = "A NaN result sends its gradient to the NaN elements; PyTorch's is NaN for all."


@composite(promote="common", accepts=ORDERED, widen=False, differs=_AT_NAN)
def amax(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    """The largest element over `dim`. Ties share the gradient."""
    return _shared(input, dim, keepdim, largest=True)


@composite(promote="common", accepts=ORDERED, widen=False, differs=_AT_NAN)
def amin(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    """The smallest element over `dim`. Ties share the gradient."""
    return _shared(input, dim, keepdim, largest=False)


@composite(promote="common", accepts=ORDERED, widen=False)
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> MinMax:
    """The smallest and the largest element along `dim`, or of all elements."""
    axis = None if dim is None else normalize_dim(dim, input.ndim)
    return MinMax(amin(input, axis, keepdim), amax(input, axis, keepdim))


def _check_form(input: Any, *args: Any, **kwargs: Any) -> None:
    """`max` and `min` take a dimension or a second tensor, in the same position."""
    second = args[0] if args else kwargs.get("dim")
    if isinstance(kwargs.get("dim"), Tensor) or isinstance(second, float | tuple):
        raise ArgumentError(
            "takes one dimension, as a Python int, or a second tensor.",
            "use amax or amin for several dimensions, and clamp for a bound that is a number.",
        )
    if isinstance(second, Tensor) and not isinstance(input, Tensor):
        raise ArgumentError("the first operand is a number.", "use maximum or minimum.")
    if second is not None and kwargs.get("other") is not None:
        raise ArgumentError("takes a dimension or a second tensor, but not both.")
    if type(second) is not int and (args[1:2] == (True,) or kwargs.get("keepdim")):
        raise ArgumentError("keepdim needs a dimension.", "pass dim, or use amax or amin.")


def _any_form(input: Tensor, dim: Any, keepdim: bool, other: Tensor | None, largest: bool) -> Any:
    other = dim if isinstance(dim, Tensor) else other
    if other is not None:
        return input.maximum(other) if largest else input.minimum(other)
    if dim is None:
        return _shared(input, None, False, largest)
    dim = normalize_dim(dim, input.ndim)
    shape = infer_reduction(input.shape, dim, keepdim, op="max")
    values, indices = _first_extreme(vectorized(input), dim=dim, largest=largest)
    return ValuesIndices(values.reshape(shape), indices.reshape(shape))


@composite(promote="common", accepts=ORDERED, widen=False, validate=_check_form)
def max(
    input: Tensor,
    dim: Raw | Sequence[int] | float | None = None,
    keepdim: bool = False,
    *,
    other: Raw | None = None,
) -> Any:
    """The largest element; with `dim`, `(values, indices)`; with a second tensor, `maximum`.

    Along `dim` the first of several ties gets the whole gradient. Otherwise they share it.

    Args:
        input: The tensor to search. A NaN in it counts as the result.
        dim: The one dimension to reduce, or a second tensor. For several, use `amax`.
        keepdim: Whether `dim` stays, with size 1.
        other: A second tensor, to compare with element by element.

    Examples:
        >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
        >>> x.max().item()
        6.0
        >>> values, indices = x.max(dim=1)
        >>> values.tolist(), indices.tolist()
        ([5.0, 6.0], [1, 2])
    """
    return _any_form(input, dim, keepdim, other, largest=True)


@composite(promote="common", accepts=ORDERED, widen=False, validate=_check_form)
def min(
    input: Tensor,
    dim: Raw | Sequence[int] | float | None = None,
    keepdim: bool = False,
    *,
    other: Raw | None = None,
) -> Any:
    """The smallest element; with `dim`, `(values, indices)`; with a second tensor, `minimum`.

    Along `dim` the first of several ties gets the whole gradient. Otherwise they share it.

    Args:
        input: The tensor to search. A NaN in it counts as the result.
        dim: The one dimension to reduce, or a second tensor. For several, use `amin`.
        keepdim: Whether `dim` stays, with size 1.
        other: A second tensor, to compare with element by element.

    Examples:
        >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
        >>> x.min().item()
        1.0
        >>> values, indices = x.min(dim=1)
        >>> values.tolist(), indices.tolist()
        ([1.0, 2.0], [0, 1])
    """
    return _any_form(input, dim, keepdim, other, largest=False)


def _position(input: Tensor, dim: int | None, keepdim: bool, largest: bool) -> Tensor:
    axis = None if dim is None else normalize_dim(dim, input.ndim)
    shape = infer_reduction(input.shape, axis, keepdim, op="argmax")
    x = input.reshape(-1) if axis is None else vectorized(input)
    return wrap(_arg_extreme(x.detach().array, axis or 0, largest).reshape(shape))


@composite(promote="index", accepts=ORDERED)
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The index of the first largest element along `dim`, or in the flattened tensor.

    Args:
        input: The tensor to search. A NaN counts as the largest.
        dim: The dimension to search along. By default the tensor is flattened.
        keepdim: Whether `dim` stays, with size 1.

    Examples:
        >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
        >>> x.argmax(dim=1).tolist(), x.argmax().item()
        ([1, 2], 5)
    """
    return _position(input, dim, keepdim, largest=True)


@composite(promote="index", accepts=ORDERED)
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The index of the first smallest element along `dim`, or in the flattened tensor."""
    return _position(input, dim, keepdim, largest=False)
