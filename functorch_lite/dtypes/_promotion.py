"""Which dtype several operands meet in."""

from functools import reduce
from typing import Any

import jax.numpy as jnp
import numpy as np

from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes._types import Category, DType, as_dtype, category
from functorch_lite.errors import ArgumentError, DTypeError

_DEFAULTS = dict(zip(Category, [t.bool, t.int64, t.float32, t.complex64]))
_WIDE_UNSIGNED = (t.uint16, t.uint32, t.uint64)


def _promote_pair(a: DType, b: DType) -> DType:
    if a == b:
        return a
    low, high = sorted((a, b), key=lambda dtype: (category(dtype), dtype.itemsize))
    if (a in _WIDE_UNSIGNED or b in _WIDE_UNSIGNED) and category(high) != Category.FLOATING:
        raise DTypeError(
            f"{a} and {b} have no common dtype: "
            "uint16, uint32 and uint64 promote only with floats.",
            "convert the unsigned operand first, with x.long().",
        )
    if low == t.float64 and high == t.complex64:
        return t.complex128
    if category(low) == category(high) and low.itemsize == high.itemsize:
        return t.int16 if category(low) == Category.INTEGER else t.float32
    return high


def promote_types(*dtypes: Any) -> DType:
    """The dtype that tensors of these dtypes are converted to when they meet."""
    if not dtypes:
        raise ArgumentError("needs at least one dtype.", op="promote_types")
    return reduce(_promote_pair, map(as_dtype, dtypes))


def _rank_and_dtype(operand: Any) -> tuple[int, DType]:
    """0 for a scalar, 1 for a 0-d array, 2 for an array with dimensions; and the dtype."""
    if isinstance(operand, np.generic):
        return 0, _DEFAULTS[category(operand.dtype)]
    for number, default in zip((bool, int, float, complex), _DEFAULTS.values()):
        if isinstance(operand, number):
            return 0, default
    if not hasattr(operand, "dtype") or not hasattr(operand, "ndim") or isinstance(operand, type):
        raise ArgumentError(
            f"expected tensors or numbers, got {operand!r}.",
            "for dtypes, use promote_types.",
            op="result_type",
        )
    dtype = as_dtype(operand.dtype)
    if operand.ndim:
        return 2, dtype
    if getattr(operand, "weak_type", False):  # a Python number that a transform traces
        return 0, _DEFAULTS[category(dtype)]
    return 1, dtype


def _outrank(high: DType, low: DType) -> DType:
    """The higher-ranked operand decides, unless the other is of a higher category."""
    if category(low) <= category(high):
        return high
    if category(low) == Category.COMPLEX:
        return t.complex_type(high) if category(high) == Category.FLOATING else low
    return _promote_pair(high, low)


def result_type(*operands: Any) -> DType:
    """The dtype of arithmetic on these tensors and numbers.

    Within a category, tensors with dimensions outrank 0-d tensors, which outrank numbers.
    """
    if not operands:
        raise ArgumentError("needs at least one operand.", op="result_type")
    by_rank: dict[int, DType] = {}
    for rank, dtype in map(_rank_and_dtype, operands):
        by_rank[rank] = _promote_pair(by_rank.get(rank, dtype), dtype)
    return reduce(lambda low, high: _outrank(high, low), (by_rank[r] for r in sorted(by_rank)))


def can_cast(from_: Any, to: Any) -> bool:
    """Whether PyTorch would write a result of one dtype into a tensor of the other."""
    return category(from_) <= category(to)


def can_promote(from_: Any, to: Any) -> bool:
    """Whether `to` is the dtype that the two meet in."""
    from_, to = as_dtype(from_), as_dtype(to)
    try:
        return _promote_pair(from_, to) == to
    except DTypeError:
        return False


def is_lossless(from_: Any, to: Any) -> bool:
    """Whether every value of one dtype survives conversion to the other."""
    from_, to = as_dtype(from_), as_dtype(to)
    if from_ == t.bool or not can_cast(from_, to):
        return from_ == t.bool
    if t.is_inexact(from_):
        source, target = jnp.finfo(from_), jnp.finfo(to)
        return source.nmant <= target.nmant and source.nexp <= target.nexp
    low, high = np.iinfo(from_).min, np.iinfo(from_).max
    if t.is_inexact(to):
        return max(-low, high) <= 2 ** (jnp.finfo(to).nmant + 1)
    return np.iinfo(to).min <= low and high <= np.iinfo(to).max
