"""Random tensors. Each function takes `key=`, or else the next key of the open random scope."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._ops.creating.factories import dtype_or
from functorch_lite._ops.sampling import _draws
from functorch_lite._rules import DType, Key, Raw, Scalar, Tensor, composite, require, wrap
from functorch_lite._rules.promotion import convert
from functorch_lite._tensor.tensor import unwrap
from functorch_lite.dtypes import _types as t
from functorch_lite.errors import ArgumentError, DomainError, DTypeError
from functorch_lite.shapes import Shape
from functorch_lite.shapes._dims import as_int, sizes

_random_factory = composite(places="fl", factory=True, draws=True)
# It reads its bounds in Python, and hands them to a step that traces them.
_integer_factory = composite(places="fl", factory=True, draws=True, eager=True)


def _inexact(dtype: DType) -> DType:
    if not t.is_inexact(dtype):
        raise DTypeError(f"draws floats, not {dtype}.", "pass dtype=fl.float32, or use fl.randint.")
    return dtype


def at_least_single(dtype: DType) -> DType:
    """The dtype to draw in. Half precision has too few values to reach a distribution's tails."""
    return t.float32 if dtype.itemsize < 4 else dtype


@_random_factory
def rand(
    *size: Any,
    key: Key = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Uniform values in [0, 1).

    Args:
        *size: The shape, as several integers or as one sequence.
        key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.
        dtype: The type of the elements, by default float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> x = fl.rand(2, 3, key=0)
        >>> x.shape == (2, 3) and bool(((0 <= x) & (x < 1)).all())
        True
    """
    shape, dtype = Shape(sizes(size)), _inexact(dtype_or(dtype))
    if dtype.kind == "c":
        return wrap(jax.lax.complex(*jax.random.uniform(key, (2, *shape), t.real_type(dtype))))
    return wrap(_draws.uniform(key, shape, dtype))


@_random_factory
def randn(
    *size: Any,
    key: Key = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Normal values with mean 0 and variance 1.

    Args:
        *size: The shape, as several integers or as one sequence.
        key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.
        dtype: The type of the elements, by default float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> with fl.rng(0):
        ...     x = fl.randn(10000)
        >>> round(x.mean().item()), round(x.std().item())
        (0, 1)
    """
    shape, dtype = Shape(sizes(size)), _inexact(dtype_or(dtype))
    return wrap(jax.random.normal(key, shape, at_least_single(dtype)).astype(dtype))


@_random_factory
def rand_like(
    input: Raw,
    *,
    key: Key = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Uniform values in [0, 1), in the shape of `input` and by default in its dtype."""
    return rand(input.shape, key=key, dtype=dtype_or(dtype, input.dtype))


@_random_factory
def randn_like(
    input: Raw,
    *,
    key: Key = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Standard normal values, in the shape of `input` and by default in its dtype."""
    return randn(input.shape, key=key, dtype=dtype_or(dtype, input.dtype))


@functools.cache
def _whole_range(dtype: DType) -> range:
    """The consecutive integers that `dtype` holds exactly."""
    if t.is_inexact(dtype):
        limit = 2 ** (jnp.finfo(dtype).nmant + 1)
        return range(-limit, limit + 1)
    return range(2) if dtype == t.bool else range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1)


def _check_holds(dtype: DType, low: int, high: int) -> None:
    if low not in _whole_range(dtype) or high - 1 not in _whole_range(dtype):
        hint = t.X64_HINT if t.stored(t.int64) == dtype == t.int32 else None
        raise DomainError(f"{dtype} cannot hold every integer in [{low}, {high}).", hint)


_EMPTY = "low must be less than high, but they are {} and {}."


def _draw_integers(
    key: Key,
    like: Raw | None,
    shape: Sequence[int],
    low: Scalar,
    high: Scalar | None,
    drawn: DType,
    dtype: DType,
) -> Tensor:
    """Without `high`, any value of `drawn`. The result goes to the device of `like`."""
    unsigned = np.dtype(f"u{drawn.itemsize}")

    def word(bound: Any) -> Any:
        if isinstance(bound, int):
            return jnp.asarray(bound % 2 ** (8 * unsigned.itemsize), unsigned)
        return unwrap(bound).astype(unsigned)

    if high is None:
        offsets = jax.random.bits(key, shape, unsigned)
    else:
        span = word(high) - word(low)
        if isinstance(low, Tensor) or isinstance(high, Tensor):
            require(is_ordered := low < high, ArgumentError, _EMPTY, low, high)
            span = jnp.where(is_ordered.array, span, 1)
        offsets = _draws.below(key, shape, span)
    return wrap((offsets + word(low)).astype(drawn).astype(dtype))


_randint = composite(name="randint", factory=True)(_draw_integers)
_randint_like = composite(name="randint_like", factory=True)(_draw_integers)


def _is_traced(bound: Any) -> bool:
    return isinstance(bound, Tensor | jax.Array) and bound.dtype.kind in "iu"


def _integers(
    step: Any, key: Any, like: Tensor | None, shape: Shape, low: Any, high: Any, dtype: DType
) -> Tensor:
    if high is None:
        low, high = 0, low
    low = 0 if low is None else low
    if _is_traced(low) or _is_traced(high):
        low, high = (convert(x) if _is_traced(x) else x for x in (low, high))
        return step(key, like, shape, low, high, t.stored(t.int64), dtype)
    low, high = as_int(low, "low"), as_int(high, "high")
    if low >= high:
        raise ArgumentError(_EMPTY.format(low, high))
    _check_holds(dtype, low, high)
    # The narrowest draw that serves, so that the x64 flag does not change the numbers.
    for drawn in (t.int32, t.uint32, t.stored(t.int64), t.stored(t.uint64)):
        if low in _whole_range(drawn) and high - 1 in _whole_range(drawn):
            break
    is_whole = high - low == 2 ** (8 * drawn.itemsize)
    return step(key, like, shape, low, None if is_whole else high, drawn, dtype)


@_integer_factory
def randint(
    low: Any = None,
    high: Any = None,
    size: Any = None,
    *,
    key: Key = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Uniform integers in [low, high). `randint(high, size)` starts at 0.

    Args:
        low: The least value that can be drawn. It may be a tensor, and so may `high`.
        high: One more than the greatest.
        size: The shape, as a tuple. `()` gives one number.
        key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.
        dtype: The type of the elements, by default int64.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> sorted(set(fl.randint(1, 7, (100,), key=0).tolist()))
        [1, 2, 3, 4, 5, 6]
    """
    if size is None and isinstance(high, tuple):
        high, size = None, high
    if size is None:
        raise ArgumentError("needs a size.", "call it as randint(low, high, (n,)), or () for one.")
    return _integers(_randint, key, None, Shape(size), low, high, dtype_or(dtype, t.int64))


@_integer_factory
def randint_like(
    input: Raw,
    low: Any = None,
    high: Any = None,
    *,
    key: Key = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Uniform integers in [low, high), in the shape of `input` and by default in its dtype."""
    return _integers(
        _randint_like, key, input, input.shape, low, high, dtype_or(dtype, input.dtype)
    )


@_random_factory
def randperm(
    n: int,
    *,
    key: Key = None,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The integers from 0 to `n - 1`, in random order."""
    (n,), dtype = Shape([n]), dtype_or(dtype, t.int64)
    _check_holds(dtype, 0, max(n, 1))
    return wrap(jax.random.permutation(key, n).astype(dtype))
