"""Joining tensors, and splitting them. Each is the adjoint of the other."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from jax import lax

from functorch_lite._ops.indexing.subscripts import read_box
from functorch_lite._ops.shaping.boxes import Box, slice_extent
from functorch_lite._ops.shaping.piecemeal import cut, if_many_pieces, if_many_tensors, join
from functorch_lite._ops.shaping.views import at_least
from functorch_lite._rules import Array, Tensor, composite, define_op
from functorch_lite._rules.meshes import joined
from functorch_lite._tracing import is_staging
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes import infer_cat
from functorch_lite.shapes._dims import (
    as_int,
    as_size,
    is_sequence,
    known_less,
    normalize_dim,
    show,
    sizes,
)


@define_op(linear="xs")
def _cat(*xs: Array, dim: int) -> Array:
    return joined(xs, dim)


@_cat.defvjp
def _cat_vjp(g: Tensor, out: Tensor, *xs: Tensor, dim: int) -> tuple[Tensor, ...]:
    return _split(g, lengths=[x.shape[dim] for x in xs], dim=dim)


@define_op(view=True)
def _split(x: Array, *, lengths: tuple[int, ...], dim: int) -> tuple[Array, ...]:
    return tuple(lax.split(x, lengths, dim))


@_split.defvjp
def _split_vjp(
    g: tuple[Tensor, ...], out: Any, x: Tensor, *, lengths: tuple[int, ...], dim: int
) -> Tensor:
    return _cat(*g, dim=dim)


def _is_a_list(tensors: Any, *args: Any, **kwargs: Any) -> None:
    if not isinstance(tensors, tuple):
        raise ArgumentError(
            "needs a list of tensors, not one tensor.", "write [a, b], or list(x) for its rows."
        )
    if not all(isinstance(x, Tensor) for x in tensors):
        raise ArgumentError("the list holds a number.", "make it a tensor with fl.tensor(value).")


def _joiner(aliases: str = "") -> Any:
    return composite(
        promote="common",
        widen=False,
        validate=_is_a_list,
        eager=if_many_tensors,
        places="fl",
        aliases=aliases,
    )


@_joiner("concat concatenate")
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors along an existing dimension.

    Args:
        tensors: A list or tuple of tensors, whose shapes agree except along `dim`. They are
            promoted to one dtype.
        dim: The dimension that grows.

    Examples:
        >>> fl.cat([fl.zeros(2), fl.ones(3)])
        tensor([0., 0., 1., 1., 1.])
    """
    shape = infer_cat([x.shape for x in tensors], dim)
    kept = [x for x in tensors if x.shape != (0,)] or tensors[:1]
    if not kept[1:]:
        return kept[0]
    dim = normalize_dim(dim, shape.ndim)
    return _cat(*kept, dim=dim) if is_staging() else join(kept, dim)


@_joiner()
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension.

    Args:
        tensors: A list or tuple of tensors. They are promoted to one dtype.
        dim: The position of the new dimension in the result.

    Examples:
        >>> fl.stack([fl.zeros(3), fl.ones(3)])
        tensor([[0., 0., 0.],
                [1., 1., 1.]])
    """
    for i, x in enumerate(tensors):
        if x.shape != tensors[0].shape:
            raise ShapeError(
                f"tensor 0 has shape {tensors[0].shape}, but tensor {i} has {x.shape}."
            )
    if not is_staging():
        return join(tensors, normalize_dim(dim, tensors[0].ndim + 1), stacked=True)
    return cat([x.unsqueeze(dim) for x in tensors], dim)


@_joiner()
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join vectors end to end, or larger tensors along dimension 1."""
    return cat([at_least(x, 1) for x in tensors], 1 if tensors and tensors[0].ndim > 1 else 0)


@_joiner("row_stack")
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join along dimension 0, with each vector as a row."""
    return cat([at_least(x, 2) for x in tensors], 0)


@_joiner()
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Join along dimension 2, after `atleast_3d`."""
    return cat([at_least(x, 3) for x in tensors], 2)


@_joiner()
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Join along dimension 1, with each vector as a column."""
    return cat([x if x.ndim > 1 else x.reshape(x.numel(), 1) for x in tensors], 1)


def _size_along(input: Tensor, dim: int) -> tuple[int, int]:
    dim = normalize_dim(dim, input.ndim)
    return dim, input.shape.size(dim)


def _count(value: Any, name: str) -> int:
    if (count := as_int(value, name)) < 1:
        raise ArgumentError(f"{name} must be at least 1, but it is {count}.")
    return count


def _sections(input: Any, *args: Any, dim: int = 0, **kwargs: Any) -> int:
    """About how many pieces a count, or a list of lengths or of indices, asks for."""
    given = [*args, *kwargs.values()][0]
    return len(given) if is_sequence(given) else given


def _lengths(input: Any, *args: Any, dim: int = 0, **kwargs: Any) -> int:
    """About how many pieces one length, or a list of them, asks for."""
    given = [*args, *kwargs.values()][0]
    return len(given) if is_sequence(given) else input.shape[[*args[1:], dim][0]] // given


_splitter = composite(eager=if_many_pieces(_sections))


@_splitter
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Consecutive pieces of these lengths along `dim`."""
    (dim, size), lengths = _size_along(input, dim), sizes([split_sizes])
    if sum(lengths) != size or any(known_less(length, 0) for length in lengths):
        raise ShapeError(
            f"the lengths {show(lengths)} must not be negative, and must add up to {size}, "
            f"the size of dimension {dim} of {input.shape}."
        )
    if not lengths:
        return ()
    return _split(input, lengths=lengths, dim=dim) if is_staging() else cut(input, lengths, dim)


@composite(eager=if_many_pieces(_lengths))
def split(
    input: Tensor,
    split_size_or_sections: int | Sequence[int] | None = None,
    dim: int = 0,
    *,
    split_size: int | Sequence[int] | None = None,
) -> tuple[Tensor, ...]:
    """Pieces along `dim`: of one length (the last may be shorter), or of each length in a list.

    Args:
        input: The tensor.
        split_size_or_sections: The length of each piece, or a list of lengths that add up to the
            size of `dim`. To give the number of pieces, use `chunk`.
        dim: The dimension to cut.
        split_size: Another name for `split_size_or_sections`.

    Examples:
        >>> [piece.tolist() for piece in fl.arange(5).split(2)]
        [[0, 1], [2, 3], [4]]
    """
    if (split_size_or_sections is None) == (split_size is None):
        raise ArgumentError("needs the pieces' length, or a list of lengths, exactly once.")
    given = split_size if split_size_or_sections is None else split_size_or_sections
    if isinstance(given, Sequence):
        return split_with_sizes(input, given, dim)
    (dim, size), length = _size_along(input, dim), as_size(given, "the length of a piece")
    if known_less(length, 1 if size != 0 else 0):
        raise ArgumentError(f"the length of a piece must be positive, but it is {length}.")
    if size == 0:
        return (input,)
    count, rest = divmod(size, length)
    return split_with_sizes(input, [length] * count + [rest] * (rest != 0), dim)


@_splitter
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` pieces along `dim`, of one length, except that the last may be shorter."""
    (dim, size), chunks = _size_along(input, dim), _count(chunks, "chunks")
    return (input,) * chunks if size == 0 else split(input, (size + chunks - 1) // chunks, dim)


@_splitter
def tensor_split(
    input: Tensor,
    indices_or_sections: int | Sequence[int] | None = None,
    dim: int = 0,
    *,
    sections: int | None = None,
    indices: Sequence[int] | None = None,
) -> tuple[Tensor, ...]:
    """That many nearly equal pieces along `dim`, or the pieces between a list of indices."""
    given = [x for x in (indices_or_sections, sections, indices) if x is not None]
    if len(given) != 1:
        raise ArgumentError("needs a number of sections, or a list of indices, exactly once.")
    (cuts,), (dim, size) = given, _size_along(input, dim)
    if not isinstance(cuts, tuple):
        count = _count(cuts, "the number of sections")
        length, longer = divmod(size, count)
        return split_with_sizes(input, [length + (i < longer) for i in range(count)], dim)
    extents = [slice_extent(a, b, 1, size)[:2] for a, b in itertools.pairwise([0, *cuts, size])]
    lengths = [length for _, length in extents]
    if sum(lengths) == size:
        return split_with_sizes(input, lengths, dim)
    boxes = [Box.of(input.shape).along(dim, *extent) for extent in extents]  # they overlap
    return tuple(read_box(input, box, box.lengths) for box in boxes)


def _split_evenly(input: Tensor, cuts: Any, dim: int) -> tuple[Tensor, ...]:
    if input.ndim <= dim:
        raise ShapeError(f"needs {dim + 1} or more dimensions, but the shape is {input.shape}.")
    if not isinstance(cuts, tuple) and input.shape[dim] % _count(cuts, "the number of sections"):
        raise ShapeError(
            f"dimension {dim} of {input.shape} does not divide into {cuts} equal pieces.",
            f"for unequal pieces, use x.tensor_split({cuts}, {dim}).",
        )
    return tensor_split(input, cuts, dim)


@_splitter
def hsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> tuple[Tensor, ...]:
    """Split into equal pieces, or at indices, along dimension 1; a vector, along its length."""
    return _split_evenly(input, indices_or_sections, 1 if input.ndim > 1 else 0)


@_splitter
def vsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> tuple[Tensor, ...]:
    """Split into equal pieces, or at indices, along dimension 0."""
    if input.ndim < 2:
        raise ShapeError(f"needs 2 or more dimensions, but the shape is {input.shape}.")
    return _split_evenly(input, indices_or_sections, 0)


@_splitter
def dsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> tuple[Tensor, ...]:
    """Split into equal pieces, or at indices, along dimension 2."""
    return _split_evenly(input, indices_or_sections, 2)


@composite(eager=if_many_pieces(lambda input, dim=0: input.shape[dim]))
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Every slice along `dim`, without that dimension."""
    dim, size = _size_along(input, dim)
    if not is_staging():
        return cut(input, [1] * size, dim, stacked=True)
    return tuple(piece.squeeze(dim) for piece in split_with_sizes(input, [1] * size, dim))
