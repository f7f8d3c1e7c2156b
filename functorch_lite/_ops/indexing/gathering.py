"""Picking entries by index tensors, and putting them back."""

from __future__ import annotations

import math
from typing import Any

import jax.numpy as jnp

from functorch_lite._ops._scalars import scalar
from functorch_lite._ops.indexing.lookup import Addressing, checked, read, read_along, reset, write
from functorch_lite._ops.shaping.boxes import Box, crop, paste
from functorch_lite._ops.shaping.views import at_least
from functorch_lite._rules import Array, DType, Index, Scalar, Tensor, composite, wrap
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, DimError, DTypeError, ShapeError
from functorch_lite.shapes import infer_broadcast, suggest_fix
from functorch_lite.shapes._dims import known_less, normalize_dim

LAST_WINS = "of values put at one position, only the last gets a gradient"
_REDUCTIONS = {"sum": "add", "prod": "multiply", "mean": "add", "amax": "max", "amin": "min"}


def _in_step(dim: int, ndim: int) -> Addressing:
    """The layout of `gather`: every dimension but `dim` runs in step with the index."""
    return Addressing((dim,), paired=tuple((d, d) for d in range(ndim) if d != dim))


def _check_same_rank(name: str, tensor: Tensor, index: Tensor) -> None:
    if max(index.ndim, 1) != max(tensor.ndim, 1):
        raise ShapeError(
            f"index {index.shape} and {name} {tensor.shape} differ in their number of dimensions."
        )


def _reach(name: str, tensor: Tensor, index: Tensor, free: int | None) -> Box:
    """The part of `tensor` that `index` lies over. It takes dimension `free` whole."""
    _check_same_rank(name, tensor, index)
    sizes, lengths = tensor.shape or (1,), list(index.shape or (1,))
    if free is not None:
        lengths[free] = sizes[free]
    for dim, (size, length) in enumerate(zip(sizes, lengths)):
        if known_less(size, length):
            raise ShapeError(
                f"index {index.shape} is larger than {name} {tensor.shape} in dimension {dim}."
            )
    return Box.of(lengths)


@composite()
def gather(input: Tensor, dim: int, index: Index, *, sparse_grad: bool = False) -> Tensor:
    """Entries picked along `dim`: for `dim=1`, `out[i, j] = input[i, index[i, j]]`.

    Args:
        input: The tensor to read from.
        dim: The dimension along which `index` gives positions.
        index: Integers from 0, with as many dimensions as `input`. The result has this shape.
        sparse_grad: Must be False.

    Examples:
        >>> scores, labels = fl.tensor([[1.0, 2.0], [3.0, 4.0]]), fl.tensor([1, 0])
        >>> scores.gather(1, labels[:, None])
        tensor([[2.],
                [3.]])
    """
    if sparse_grad:
        raise ArgumentError("there are no sparse gradients.", "leave out sparse_grad.")
    dim = normalize_dim(dim, input.ndim)
    if index.shape.is_empty:
        return wrap(jnp.zeros(index.shape, input.dtype))
    table = crop(at_least(input, 1), _reach("input", input, index, dim))
    positions = checked(at_least(index, 1), table.shape[dim], dim)
    return read(table, [positions], _in_step(dim, table.ndim)).reshape(index.shape)


@composite(differs="an index out of range raises, and does not wrap around")
def take_along_dim(input: Tensor, indices: Index, dim: int | None = None) -> Tensor:
    """As `gather`, but the other dimensions broadcast. Without `dim`, both are flattened."""
    if dim is None:
        return take(input, indices.flatten())
    dim = normalize_dim(dim, input.ndim)
    _check_same_rank("input", input, indices)
    size = input.shape.size(dim)
    rows = (*input.shape[:dim], 1, *input.shape[dim + 1 :])
    grid = infer_broadcast(rows, indices.shape)
    positions = jnp.broadcast_to(checked(indices, size, dim, negative=True), grid)
    # A dimension that broadcasts is read at position 0, so the input is never expanded.
    single = [d for d in range(input.ndim) if d != dim and rows[d] == 1]
    paired = tuple((d, d) for d in range(input.ndim) if d != dim and d not in single)
    zeros = [jnp.zeros_like(positions) for _ in single]
    return read(input, [positions, *zeros], Addressing((dim, *single), paired=paired))


@composite()
def take(input: Tensor, index: Index) -> Tensor:
    """The entries of the flattened input at `index`, in the shape of `index`."""
    return read_along(input.flatten(), 0, checked(index, input.numel(), None, negative=True))


@composite(promote="same", differs=LAST_WINS)
def put(input: Tensor, index: Index, source: Tensor, accumulate: bool = False) -> Tensor:
    """A copy with `source` at `index` of the flattened input; or added there, to `accumulate`."""
    if index.numel() != source.numel():
        raise DimError(f"index {index.shape} and source {source.shape} differ in size.")
    positions = checked(index.flatten(), input.numel(), None, negative=True)
    mode = "add" if accumulate else "set"
    result = write(input.flatten(), [positions], source.flatten(), Addressing((0,)), mode)
    return result.reshape(input.shape)


def _identity(mode: str, dtype: DType) -> Any:
    """The value that `mode` leaves any other unchanged by."""
    if mode in ("add", "multiply"):
        return int(mode == "multiply")
    if is_inexact(dtype):
        return math.inf if mode == "min" else -math.inf
    if dtype.kind == "b":
        return mode == "min"
    return jnp.iinfo(dtype).max if mode == "min" else jnp.iinfo(dtype).min


def _reduce_into(
    x: Tensor, positions: Array, values: Tensor, layout: Addressing, reduce: str, include_self: bool
) -> Tensor:
    if reduce in ("set", "add", "multiply"):
        return write(x, [positions], values, layout, reduce)
    mode = _REDUCTIONS[reduce]
    if reduce == "mean" and x.dtype == bool:
        raise DTypeError("booleans have no mean.", "convert them with x.float().")
    if not include_self:
        x = reset(x, [positions], _identity(mode, x.dtype), layout)
    result = write(x, [positions], values, layout, mode)
    if reduce != "mean":
        return result
    whole = layout.whole(x.ndim)
    thin = [1 if dim in whole else size for dim, size in enumerate(x.shape)]
    start, one = wrap(jnp.full(thin, int(include_self))), wrap(jnp.ones((), int))
    count = jnp.maximum(write(start, [positions], one, layout, "add").array, 1)
    if is_inexact(x.dtype):
        return result / wrap(count)
    return wrap((result.array // count).astype(x.dtype))


def _check_choice(reduce: Any, choices: Any) -> None:
    if reduce not in choices:
        raise ArgumentError(f"reduce must be one of {list(choices)}, not {reduce!r}.")


def _scatter_into(
    input: Tensor, dim: int, index: Tensor, src: Any, reduce: str, include_self: bool = True
) -> Tensor:
    dim = normalize_dim(dim, input.ndim)
    if index.shape.is_empty:
        return input
    table, box = at_least(input, 1), _reach("input", input, index, dim)
    if isinstance(src, Tensor):
        values = crop(at_least(src, 1), _reach("src", src, index, None))
    else:
        values = scalar("value", src, input.dtype)
    positions = checked(at_least(index, 1), table.shape[dim], dim)
    layout = _in_step(dim, table.ndim)
    region = _reduce_into(crop(table, box), positions, values, layout, reduce, include_self)
    return paste(table, region, box).reshape(input.shape)


@composite(differs=LAST_WINS)
def scatter(
    input: Tensor,
    dim: int,
    index: Index,
    src: Scalar | None = None,
    *,
    value: Scalar | None = None,
    reduce: str | None = None,
) -> Tensor:
    """A copy with `src` put along `dim`: for `dim=1`, `out[i, index[i, j]] = src[i, j]`.

    Args:
        input: The tensor to start from, which does not change.
        dim: The dimension along which `index` gives positions.
        index: Integers from 0, with as many dimensions as `input`.
        src: A number, or a tensor in the dtype of `input` that is at least as large as `index`.
        value: A number, in place of `src`.
        reduce: "add" or "multiply" combines the values with what is there. None replaces it.

    Examples:
        >>> fl.zeros(2, 3).scatter(1, fl.tensor([[2], [0]]), 1.0)
        tensor([[0., 0., 1.],
                [1., 0., 0.]])
    """
    if (src is None) == (value is None):
        raise ArgumentError("needs exactly one of src and value.")
    _check_choice(reduce, [None, "add", "multiply"])
    if isinstance(src, Tensor) and src.dtype != input.dtype:
        raise DTypeError(
            f"src is {src.dtype}, but the input is {input.dtype}.",
            "convert it with src.to(input.dtype).",
        )
    if isinstance(value, Tensor):
        src = scalar("value", value, input.dtype).expand(index.shape)
    return _scatter_into(input, dim, index, value if src is None else src, reduce or "set")


@composite(promote="same")
def scatter_add(input: Tensor, dim: int, index: Index, src: Tensor) -> Tensor:
    """A copy with `src` added along `dim`: for `dim=1`, `out[i, index[i, j]] += src[i, j]`."""
    return _scatter_into(input, dim, index, src, "add")


@composite(promote="same")
def scatter_reduce(
    input: Tensor, dim: int, index: Index, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """As `scatter`, but values that meet are reduced by "sum", "prod", "mean", "amax" or "amin".

    Unless `include_self`, the input counts only where no value arrives.
    """
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    _check_choice(reduce, _REDUCTIONS)
    return _scatter_into(input, dim, index, src, reduce, include_self)


def _vector_positions(table: Tensor, dim: int, index: Tensor, negative: bool = False) -> Array:
    if index.ndim > 1:
        raise DimError(
            f"index must be a vector, but its shape is {index.shape}.", "use index.flatten()."
        )
    return checked(index.flatten(), table.shape[dim], dim, negative=negative)


@composite()
def index_select(input: Tensor, dim: int, index: Index) -> Tensor:
    """The slices along `dim` that the vector `index` names.

    Args:
        input: The tensor to read from.
        dim: The dimension to pick along.
        index: A vector of integers from 0, which may repeat.

    Examples:
        >>> fl.tensor([[1, 2, 3], [4, 5, 6]]).index_select(1, fl.tensor([2, 0])).tolist()
        [[3, 1], [6, 4]]
    """
    dim, table = normalize_dim(dim, input.ndim), at_least(input, 1)
    picked = read_along(table, dim, _vector_positions(table, dim, index))
    return picked if input.ndim else picked.reshape(())


def _index_into(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, include_self: bool = True
) -> Tensor:
    dim, table, values = normalize_dim(dim, input.ndim), at_least(input, 1), at_least(source, 1)
    positions, layout = _vector_positions(table, dim, index), Addressing((dim,), dim)
    wanted = layout.values_shape(table.shape, positions.shape)
    if values.shape != wanted:
        raise ShapeError(
            f"source must be {wanted}, a slice of {input.shape} for each of {index.numel()} "
            f"indices along dimension {dim}, but it is {source.shape}.",
            suggest_fix(source.shape, wanted, name="source"),
        )
    result = _reduce_into(table, positions, values, layout, reduce, include_self)
    return result.reshape(input.shape)


@composite(promote="same")
def index_add(
    input: Tensor, dim: int, index: Index, source: Tensor, *, alpha: Scalar = 1
) -> Tensor:
    """A copy with `alpha * source` added to the slices along `dim` that `index` names."""
    is_one = isinstance(alpha, int) and alpha == 1
    scaled = source if is_one else source * scalar("alpha", alpha, source.dtype)
    return _index_into(input, dim, index, scaled, "add")


@composite(promote="same", widen=False, differs=LAST_WINS)
def index_copy(input: Tensor, dim: int, index: Index, source: Tensor) -> Tensor:
    """A copy with `source` in the slices along `dim` that `index` names."""
    return _index_into(input, dim, index, source, "set")


@composite(promote="same")
def index_reduce(
    input: Tensor, dim: int, index: Index, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """As `index_add`, but slices that meet are reduced by "prod", "mean", "amax" or "amin".

    Unless `include_self`, the input counts only where no slice arrives.
    """
    _check_choice(reduce, ["prod", "mean", "amax", "amin"])
    return _index_into(input, dim, index, source, reduce, include_self)


@composite()
def index_fill(input: Tensor, dim: int, index: Index, value: Scalar) -> Tensor:
    """A copy with `value` throughout the slices along `dim` that `index` names."""
    dim, table = normalize_dim(dim, input.ndim), at_least(input, 1)
    positions = _vector_positions(table, dim, index, negative=True)
    filled = write(
        table, [positions], scalar("value", value, input.dtype), Addressing((dim,), dim), "set"
    )
    return filled.reshape(input.shape)
