"""Reading and writing at integer positions: the ops under every gather, scatter and subscript.

`read` and `write` take positions that `checked` has passed. Under `jit` or `vmap` a bad one cannot
raise. Reading there gives NaN, and writing there puts NaN in the nearest entry; where the dtype
has no NaN, the read gives its extreme value and the write is dropped.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.elementwise.comparisons import where
from functorch_lite._ops.shaping.boxes import Box, crop_along, embed
from functorch_lite._rules import NO_JAX_RULE, Array, Index, Tensor, define_op, require, wrap
from functorch_lite._rules.meshes import Split, joined, split_as, split_of
from functorch_lite._rules.promotion import HALVES
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import DTypeError, OutOfRangeError
from functorch_lite.shapes import Shape

_LINEAR_IN = {"add": "x + values", "set": "x + values", "multiply": "x"}
_SCATTERS = {
    "set": lax.scatter,
    "add": lax.scatter_add,
    "multiply": lax.scatter_mul,
    "min": lax.scatter_min,
    "max": lax.scatter_max,
}


@dataclass(frozen=True)
class Addressing:
    """How an index of shape `[*grid, len(dims)]` addresses a table.

    Each point of the grid gives a position along the table's `dims`. `paired` lists pairs of a
    table dimension and a grid dimension that run in step. The table's other dimensions are taken
    whole; the values have those, with the grid inserted after the first `at` of them.
    """

    dims: tuple[int, ...]
    at: int = 0
    paired: tuple[tuple[int, int], ...] = ()

    def whole(self, ndim: int) -> list[int]:
        addressed = {*self.dims, *(dim for dim, _ in self.paired)}
        return [dim for dim in range(ndim) if dim not in addressed]

    def _as_values(self, table: Sequence[Any], grid: Sequence[Any]) -> list[Any]:
        """Order what is known of each dimension of the table and the grid as the values have it."""
        rest = [table[dim] for dim in self.whole(len(table))]
        return [*rest[: self.at], *grid, *rest[self.at :]]

    def values_shape(self, table: Sequence[int], grid: Sequence[int]) -> Shape:
        return Shape(self._as_values(table, grid))

    def values_split(self, table: Split, grid: Split) -> Split:
        """Over a mesh, each dimension of the values is split as the one that it comes from."""
        in_step = {dim: table[table_dim] for table_dim, dim in self.paired}
        return self._as_values(table, [axes or in_step.get(dim) for dim, axes in enumerate(grid)])

    def writers(self, grid: Sequence[int]) -> int:
        """How many points of the grid could name the same entry."""
        in_step = {dim for _, dim in self.paired}
        return math.prod(size for dim, size in enumerate(grid) if dim not in in_step)

    def numbers(self, ndim: int, grid_ndim: int) -> tuple[tuple[int, ...], ...]:
        """The fields of XLA's dimension numbers, which gather and scatter list in one order."""
        window = [i if i < self.at else i + grid_ndim for i in range(len(self.whole(ndim)))]
        table_dims, grid_dims = zip(*sorted(self.paired)) if self.paired else ((), ())
        return tuple(window), tuple(sorted(self.dims)), self.dims, table_dims, grid_dims


def _filled(like: Tensor, value: Any) -> Tensor:
    return wrap(jnp.full(like.shape, value, like.dtype))


@define_op(linear="x")
def _gather(x: Array, index: Index, *, layout: Addressing, fill: int | None = 0) -> Array:
    """Positions out of range give `fill`, or with None, NaN or an integer's extreme value."""
    shape = layout.values_shape(x.shape, index.shape[:-1])
    if 0 in x.shape or shape.is_empty:
        return jnp.full(shape, jnp.nan if fill is None and is_inexact(x.dtype) else 0, x.dtype)
    numbers = lax.GatherDimensionNumbers(*layout.numbers(x.ndim, index.ndim - 1))
    whole = layout.whole(x.ndim)
    window = [size if dim in whole else 1 for dim, size in enumerate(x.shape)]
    gather = partial(
        lax.gather, dimension_numbers=numbers, slice_sizes=window, mode="fill", fill_value=fill
    )
    split = layout.values_split(split_of(x), split_of(index)[:-1])
    return split_as(split, gather, x, index)


@_gather.defvjp
def _gather_vjp(
    g: Tensor, out: Tensor, x: Tensor, index: Tensor, *, layout: Addressing, fill: Any
) -> Any:
    return _scatter(_filled(x, 0), index, g, layout=layout, mode="add"), None


@_gather.defbatch
def _gather_batch(
    mapped: tuple[bool, bool], x: Tensor, index: Tensor, *, layout: Addressing, fill: Any
) -> Tensor:
    # A batch of indices is only a larger grid, so a shared table gets a single gradient.
    table_shift, grid_shift = map(int, mapped)
    dims = tuple(dim + table_shift for dim in layout.dims)
    paired = tuple((a + table_shift, b + grid_shift) for a, b in layout.paired)
    if not grid_shift:
        return _gather(x, index, layout=Addressing(dims, layout.at + 1, paired), fill=fill)
    batched = Addressing(dims, layout.at, ((0, 0), *paired) if table_shift else paired)
    return _gather(x, index, layout=batched, fill=fill).movedim(layout.at, 0)


@define_op(
    linear=lambda mode, **_: _LINEAR_IN.get(mode, ""),
    keeps_rule=lambda *_, mode, layout: NO_JAX_RULE if mode == "multiply" else "",
)
def _scatter(x: Array, index: Index, values: Array, *, layout: Addressing, mode: str) -> Array:
    """Positions out of range are dropped. To "set", a position may repeat only with a constant."""
    if 0 in x.shape or 0 in values.shape:
        return x
    if x.dtype == bool:
        mode = {"add": "max", "multiply": "min"}.get(mode, mode)
    wide = jnp.float32 if x.dtype in HALVES and mode in ("add", "multiply") else x.dtype
    numbers = lax.ScatterDimensionNumbers(*layout.numbers(x.ndim, index.ndim - 1))
    scatter = partial(_SCATTERS[mode], dimension_numbers=numbers, mode="drop")
    result = split_as(split_of(x), scatter, x.astype(wide), index, values.astype(wide))
    return result.astype(x.dtype)


@_scatter.defvjp
def _scatter_vjp(
    g: Tensor,
    out: Tensor,
    x: Tensor,
    index: Tensor,
    values: Tensor,
    *,
    layout: Addressing,
    mode: str,
) -> tuple[Tensor, None, Tensor]:
    def pick(table: Tensor) -> Tensor:
        return _gather(table, index, layout=layout)

    def merge(table: Tensor, values: Tensor, mode: str) -> Tensor:
        return _scatter(table, index, values, layout=layout, mode=mode)

    if mode == "add":
        return g, None, pick(g)
    if mode == "set":
        return merge(g, _filled(values, 0), "set"), None, pick(g)
    if mode == "multiply":
        targets = pick(wrap(jnp.arange(1, x.numel() + 1).reshape(x.shape)))
        others = _product_of_others(values, targets.array, layout.writers(index.shape[:-1]))
        return g * merge(_filled(x, 1), values, "multiply"), None, pick(g) * (pick(x) * others)
    # The gradient of a minimum or a maximum is shared evenly among those that attain it.
    kept, won = _attains(x, out), _attains(values, pick(out))
    share = g / merge(wrap(kept.astype(int)), wrap(won.astype(int)), "add")
    return where(wrap(kept), share, 0), None, where(wrap(won), pick(share), 0)


def _attains(x: Tensor, extreme: Tensor) -> Array:
    return (x.array == extreme.array) | jnp.isnan(x.array)


def _product_of_others(values: Tensor, groups: Array, largest: int) -> Tensor:
    """For each value, the product of the others in its group, which has at most `largest`.

    Dividing the whole product by the value would fail at a zero. Instead, sort by group and
    multiply the product of those before by that of those after: a polynomial, so exact at every
    order. Each running product doubles its reach in a pass.
    """
    order = jnp.argsort(groups.ravel())
    groups, count = groups.ravel()[order], order.size

    def neighbour(x: Tensor, shift: int) -> Tensor:
        """The entry `shift` places earlier if it is in the same group, and otherwise 1."""
        length = max(count - abs(shift), 0)
        source, target = max(-shift, 0), Box((max(shift, 0),), (length,), (1,))
        same = groups[:length] == groups[count - length :]
        moved = embed(crop_along(x, 0, source, length), target, [count])
        return where(embed(wrap(same), target, [count]), moved, 1)

    def running_product(x: Tensor, direction: int) -> Tensor:
        x, reach = neighbour(x, direction), 1
        while reach < largest - 1:
            x, reach = x * neighbour(x, direction * reach), 2 * reach
        return x

    if largest <= 1 or not count:
        return _filled(values, 1)
    ranked = read_along(values.flatten(), 0, order)
    others = running_product(ranked, 1) * running_product(ranked, -1)
    return read_along(others, 0, jnp.argsort(order)).reshape(values.shape)


def checked(index: Tensor, size: int, dim: int | None, *, negative: bool = False) -> Array:
    """`index` as positions that must lie among `size`. `negative` ones count from the end."""
    positions = index.array.astype(int)
    if negative and index.dtype.kind == "i":
        positions = jnp.where(positions < 0, positions + size, positions)
    place = f"{size} elements" if dim is None else f"dimension {dim}, of size {size}"
    valid = f": the valid range is [{-size if negative else 0}, {size - 1}]" if size != 0 else ""
    template = f"index {{}} is out of range for {place}{valid}."
    require((positions >= 0) & (positions < size), OutOfRangeError, template, index)
    return positions


def _stacked(positions: Sequence[Array]) -> Array:
    return joined(jnp.broadcast_arrays(*positions), -1, stacked=True)


def read(x: Tensor, positions: Sequence[Array], layout: Addressing) -> Tensor:
    """The entries of `x` at `positions`: an array for each of `layout.dims`. They broadcast."""
    return _gather(x, wrap(_stacked(positions)), layout=layout, fill=None)


def read_along(x: Tensor, dim: int, positions: Array) -> Tensor:
    """`x`, with dimension `dim` replaced by its entries at `positions`."""
    return read(x, [positions], Addressing((dim,), dim))


def _last_writers(index: Array, urgent: Array, table: Shape, layout: Addressing) -> Array:
    """Whether each point of the grid is the last to name its position; `urgent` ones come last."""
    grid, whole = index.shape[:-1], layout.whole(table.ndim)
    turns = jnp.arange(math.prod(grid)).reshape(grid) + urgent * math.prod(grid)
    thin = [1 if dim in whole else size for dim, size in enumerate(table)]
    spread = wrap(turns.reshape(layout.values_shape(thin, grid)))
    latest = _scatter(wrap(jnp.zeros(thin, int)), wrap(index), spread, layout=layout, mode="max")
    return _gather(latest, wrap(index), layout=layout).array.reshape(grid) == turns


def write(
    x: Tensor,
    positions: Sequence[Array],
    values: Tensor,
    layout: Addressing,
    mode: str,
    *,
    distinct: bool = False,
) -> Tensor:
    """`x` with `values` set, added, multiplied or compared ("min", "max") in at `positions`.

    Of several values set at one position the last wins, on every platform, and it alone gets a
    gradient. `distinct` promises that no position repeats.
    """
    if mode in ("min", "max") and x.is_complex():
        raise DTypeError(f"complex numbers have no order, so {x.dtype} has no {mode}imum.")
    index = _stacked(positions)
    grid = index.shape[:-1]
    values = values.expand(layout.values_shape(x.shape, grid))
    nearest = jnp.clip(index, 0, jnp.stack([jnp.asarray(x.shape[d] - 1) for d in layout.dims]))
    bad = (index != nearest).any(-1)
    if is_inexact(x.dtype):
        flags = bad.reshape(layout.values_shape([1] * x.ndim, grid))
        index, values = nearest, where(wrap(flags), math.nan, values)
    if mode == "set" and not distinct and layout.writers(grid) != 1:
        index = jnp.where(_last_writers(index, bad, x.shape, layout)[..., None], index, -1)
    return _scatter(x, wrap(index), values, layout=layout, mode=mode)


def reset(x: Tensor, positions: Sequence[Array], constant: Any, layout: Addressing) -> Tensor:
    """`x` with a Python number at `positions`."""
    index = _stacked(positions)
    values = jnp.full(layout.values_shape(x.shape, index.shape[:-1]), constant, x.dtype)
    return _scatter(x, wrap(index), wrap(values), layout=layout, mode="set")
