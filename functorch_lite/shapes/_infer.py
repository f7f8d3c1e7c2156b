"""Result shapes of broadcasting, reductions, products, reshapes and joins."""

import math
from collections.abc import Sequence
from typing import Any

from functorch_lite.errors import DimError, ShapeError
from functorch_lite.shapes._dims import (
    known_less,
    normalize_dim,
    normalize_dims,
    reported_as,
    show,
    sizes,
)
from functorch_lite.shapes._hints import Dims, broadcastable, call, transposed
from functorch_lite.shapes._shape import Shape, broadcast, unchecked

# Reductions that pick an element, and so have no answer for an empty dimension.
_SELECTING = frozenset({"amax", "amin", "aminmax", "argmax", "argmin", "max", "min"})
_SELECTING_ALONG_DIM = _SELECTING | {"kthvalue", "median", "mode", "nanmedian"}


def infer_broadcast(*shapes: Dims, op: str = "broadcast") -> Shape:
    """The shape that all of `shapes` broadcast to."""
    with reported_as(op):
        return broadcast([Shape(shape) for shape in shapes])


def infer_reduction(
    shape: Dims, dim: int | Sequence[int] | None = None, keepdim: bool = False, *, op: str = "sum"
) -> Shape:
    """The shape left after reducing over `dim` (default: all dimensions).

    An `op` that picks an element, such as `"max"` or `"argmin"`, refuses an empty dimension.
    """
    with reported_as(op):
        shape = Shape(shape)
        axes = normalize_dims(dim, len(shape))
        empty = [axis for axis in axes if shape[axis] == 0]
        if empty and op in (_SELECTING if dim is None else _SELECTING_ALONG_DIM):
            raise DimError(
                f"dimension {empty[0]} of {shape} is empty, so there is no element to pick."
            )
    if keepdim:
        return unchecked(1 if axis in axes else size for axis, size in enumerate(shape))
    return unchecked(size for axis, size in enumerate(shape) if axis not in axes)


def _inner_sizes(a: Dims, b: Dims) -> tuple[Any, Any]:
    return a[-1], b[-2 if len(b) > 1 else -1]


def _multiplies(a: Dims, b: Dims) -> bool:
    left, right = _inner_sizes(a, b)
    return left == right and broadcastable(a[:-2], b[:-2])


def _matmul_hint(a: Shape, b: Shape) -> str | None:
    if len(b) > 1 and _multiplies(a, transposed(b)):
        linear = ", or F.linear(a, b)" if len(b) == 2 else ""
        return f"the right operand fits when transposed: use b.mT{linear}."
    if len(a) > 1 and _multiplies(transposed(a), b):
        return "the left operand fits when transposed: use a.mT."
    if len(a) > 2 and _multiplies((a[0], a[1:].numel()), b):
        return "the left operand fits when flattened: use a.flatten(1)."
    if _multiplies(b, a):
        return "the operands fit in the other order: use b @ a."
    return None


def infer_matmul(a: Dims, b: Dims, *, op: str = "matmul") -> Shape:
    """The shape of `a @ b`. Either may be 1-D, and batch dimensions broadcast."""
    with reported_as(op):
        a, b = Shape(a), Shape(b)
        if not a or not b:
            raise ShapeError(
                f"cannot multiply {a} by {b}: both operands need at least one dimension.",
                "to scale by a scalar, use a * b.",
            )
        if not _multiplies(a, b):
            left, right = _inner_sizes(a, b)
            why = (
                f"inner sizes {left} and {right} differ"
                if left != right
                else f"batch shapes {a[:-2]} and {b[:-2]} do not broadcast"
            )
            raise ShapeError(f"cannot multiply {a} by {b}: {why}.", _matmul_hint(a, b))
    columns = b[-1:] if len(b) > 1 else ()
    return broadcast([a[:-2], b[:-2]]) + a[-2:-1] + columns


def _reshape_hint(count: Any, target: tuple[Any, ...]) -> str | None:
    for axis in range(len(target)):
        rest = math.prod(target[:axis] + target[axis + 1 :])
        if known_less(0, rest) and count % rest == 0:
            trial = (*target[:axis], -1, *target[axis + 1 :])
            return f"-1 works out a size, here {count // rest}: use {call('x', 'reshape', trial)}."
    return None


def infer_reshape(shape: Dims, target: Dims, *, op: str = "reshape") -> Shape:
    """`target`, with a size of -1 worked out from the number of elements of `shape`."""
    with reported_as(op):
        shape, target = Shape(shape), sizes([target])
        count = shape.numel()
        known = [size for size in target if size != -1]
        product = math.prod(known)
        hint = None
        if any(known_less(size, 0) for size in known):
            why = "the only negative size allowed is -1"
        elif len(known) == len(target):
            if product == count:
                return unchecked(target)
            why = f"it has {count} elements, not {product}"
            hint = _reshape_hint(count, target)
        elif len(known) < len(target) - 1:
            why = "only one size can be -1"
        elif product == 0:
            why = "-1 cannot be worked out beside a size of 0"
        elif count % product != 0:
            why = f"its {count} elements are not a multiple of {product}"
        else:
            return unchecked(count // product if size == -1 else size for size in target)
        raise ShapeError(f"cannot reshape {shape} to {show(target)}: {why}.", hint)


def _joins(shapes: Sequence[Shape], axis: int) -> bool:
    first = shapes[0]
    return all(
        len(shape) == len(first)
        and shape[:axis] == first[:axis]
        and shape[axis + 1 :] == first[axis + 1 :]
        for shape in shapes
    )


def _cat_hint(shapes: Sequence[Shape], dim: int) -> str | None:
    for other in range(len(shapes[0])):
        if _joins(shapes, other):
            return f"they differ only in dimension {other}: use dim={other}."
    ndim = max(map(len, shapes))
    short = {shape for shape in shapes if len(shape) < ndim}
    if len(short) == 1 and -ndim <= dim < ndim:
        (odd,), axis = short, dim % ndim
        if len(odd) == ndim - 1:
            trial = [shape.unsqueeze(axis) if shape == odd else shape for shape in shapes]
            if _joins(trial, axis):
                return f"each tensor x of shape {odd} lacks a dimension: use x.unsqueeze({axis})."
    return None


def infer_cat(shapes: Sequence[Dims], dim: int = 0, *, op: str = "cat") -> Shape:
    """The shape of tensors joined along `dim`. As in PyTorch, a shape of `[0]` is passed over."""
    with reported_as(op):
        given = [Shape(shape) for shape in shapes]
        if not given:
            raise ShapeError("there are no tensors to join.")
        if () in given:
            raise ShapeError(
                f"tensor {given.index(Shape())} is a scalar, with no dimension to join along.",
                None if any(given) else "to make a vector of scalars, use fl.stack(tensors).",
            )
        joined = [shape for shape in given if shape != (0,)]
        if not joined:
            return given[0]
        first = joined[0]
        ndim = max(map(len, joined))
        axis = normalize_dim(dim, ndim)
        for shape in joined:
            if not _joins([first, shape], axis):
                why = (
                    "they have different numbers of dimensions"
                    if len(shape) != len(first)
                    else "all their other sizes must be equal"
                )
                raise ShapeError(
                    f"cannot join {first} (tensor {given.index(first)}) and {shape} "
                    f"(tensor {given.index(shape)}) along dimension {dim}: {why}.",
                    _cat_hint(joined, dim),
                )
    return unchecked((*first[:axis], sum(shape[axis] for shape in joined), *first[axis + 1 :]))


def _expand_fault(shape: Dims, target: Dims) -> str | None:
    new = len(target) - len(shape)
    if new < 0:
        return "the target has fewer dimensions"
    for axis, wanted in enumerate(target):
        if wanted == -1 and axis >= new:
            continue
        if known_less(wanted, 0):
            return f"size {wanted} is not allowed at dimension {axis}"
        if axis >= new and shape[axis - new] not in (1, wanted):
            return f"size {shape[axis - new]} cannot become {wanted}, since only a 1 can change"
    return None


def _expand_hint(shape: Shape, target: Dims) -> str | None:
    for axis in range(len(shape), 0, -1):
        if not _expand_fault(shape.unsqueeze(axis), target):
            return f"sizes are matched from the right: use x.unsqueeze({axis})."
    if len(shape) == len(target) and all(
        known_less(0, size) and known_less(0, wanted) and wanted % size == 0
        for size, wanted in zip(shape, target)
    ):
        counts = [wanted // size for size, wanted in zip(shape, target)]
        return f"to tile copies of the data, use {call('x', 'repeat', counts)}."
    return None


def infer_expand(shape: Dims, target: Dims, *, op: str = "expand") -> Shape:
    """`target`, if `shape` broadcasts to it. A size of -1 keeps that dimension as it is."""
    with reported_as(op):
        shape, target = Shape(shape), sizes([target])
        if why := _expand_fault(shape, target):
            raise ShapeError(
                f"cannot expand {shape} to {show(target)}: {why}.", _expand_hint(shape, target)
            )
    return unchecked(
        shape[axis] if size == -1 else size for axis, size in enumerate(target, -len(target))
    )
