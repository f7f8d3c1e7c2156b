"""Evenly spaced values.

Fractional steps are taken on the host in double precision and rounded once, so that the result is
as exact as PyTorch's whatever JAX's x64 flag says.
"""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._ops.creating.factories import asked_for
from functorch_lite._rules import DType, Scalar, Tensor, composite, wrap
from functorch_lite._rules.promotion import convert
from functorch_lite._rules.reporting import STATIC_HINT
from functorch_lite._tensor.convert import NUMBERS, to_array
from functorch_lite._tracing import is_staging
from functorch_lite.dtypes import _types as t
from functorch_lite.errors import ArgumentError, DTypeError, ShapeError, TransformError
from functorch_lite.shapes._dims import as_int, known_less


def _is_whole(value: Any) -> bool:
    return isinstance(value, int) or jax.export.is_symbolic_dim(value)


def _truncated(value: Any) -> Any:
    if isinstance(value, Tensor | jax.Array):
        return convert(value, t.int64)
    return int(value) if isinstance(value, float) else value


def _count(start: Any, end: Any, step: Any) -> Any:
    """How many values `arange` gives."""
    for value in (start, end, step):
        if isinstance(value, Tensor | jax.Array):
            raise TransformError("the length would depend on a traced value.", STATIC_HINT)
        if not (_is_whole(value) or (isinstance(value, float) and math.isfinite(value))):
            raise ArgumentError(f"start, end and step must be finite real numbers, not {value!r}.")
    if step == 0:
        raise ArgumentError("step must not be zero.")
    if known_less(end, start) if step > 0 else known_less(start, end):
        reason = f"a step of {step} leads away from {end}, starting at {start}."
        raise ArgumentError(reason, f"use step={-step}.")
    if all(map(_is_whole, (start, end, step))):
        return -((start - end) // step)
    return math.ceil((end - start) / step)


def _has_two_ends(start: Any = None, end: Any = None, *args: Any, **kwargs: Any) -> bool:
    """Outside `jit`, the ends are read in Python, so that new ones compile nothing."""
    return end is not None and not is_staging()


@composite(name="arange", factory=True)
def _counted(start: Scalar, step: Scalar, count: int, dtype: DType) -> Tensor:
    return wrap((start + step * jnp.arange(count, dtype=t.int32)).astype(dtype))


@composite(places="fl", factory=True, eager=_has_two_ends)
def arange(
    start: Any = None,
    end: Any = None,
    step: Any = 1,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The values from `start` up to but not including `end`. `arange(n)` starts at 0.

    Args:
        start: The first value, or the end if it is the only argument.
        end: The value before which to stop.
        step: The distance between neighbours. It may be negative.
        dtype: The type of the elements, by default int64 if all three are integers, or else
            float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> fl.arange(4).tolist()
        [0, 1, 2, 3]
        >>> fl.arange(1, 0, -0.25)
        tensor([1.0000, 0.7500, 0.5000, 0.2500])
    """
    if end is None:
        start, end = 0, start
    start = 0 if start is None else start
    count = _count(start, end, step)
    inferred = t.int64 if all(map(_is_whole, (start, end, step))) else t.float32
    dtype = inferred if dtype is None else asked_for(dtype)
    if dtype.kind in "bc":
        raise DTypeError(
            f"cannot count in {dtype}.", "make a real range, and convert it with .to()."
        )
    if dtype.kind in "iu":
        start, end, step = map(_truncated, (start, end, step))
        if step == 0:
            raise ArgumentError(f"the step rounds to zero in {dtype}.", "use a floating dtype.")
        if dtype == t.int64:  # for narrower integers, PyTorch counts before it truncates
            count = _count(start, end, step)
    last = start + step * (count - 1)
    if _is_whole(start) and _is_whole(step) and not any(map(_is_huge, (start, last, step))):
        return _counted(start, step, count, t.stored(dtype))
    return wrap(to_array(start + step * np.arange(count), dtype))


def _is_huge(value: Any) -> bool:
    return isinstance(value, int) and abs(value) >= 2**31


def _spaced_dtype(start: Any, end: Any, dtype: Any) -> DType:
    for name, value in (("start", start), ("end", end)):
        if isinstance(value, tuple) or getattr(value, "ndim", 0) > 0:
            raise ShapeError(f"{name} must be a number or a 0-d tensor.")
    is_complex = any(convert(x).is_complex() for x in (start, end) if not isinstance(x, int))
    inferred = t.complex64 if is_complex else t.float32
    dtype = inferred if dtype is None else asked_for(dtype)
    if dtype == t.bool or (is_complex and dtype.kind != "c"):
        raise DTypeError(f"the values do not fit in {dtype}.", "leave out dtype=.")
    return dtype


def _spaced(start: Any, end: Any, steps: int, dtype: DType) -> Any:
    """`steps` values in the widest precision: a NumPy array, or a Tensor if an end is traced."""
    if as_int(steps, "steps") < 0:
        raise ArgumentError(f"steps must not be negative, but is {steps}.")
    if dtype.kind in "iu":
        start, end = _truncated(start), _truncated(end)
    # Each half counts from its own end, so both ends are exact.
    index: Any = np.arange(steps)
    near_start: Any = index < max(steps // 2, 1)
    offset: Any = np.where(near_start, index, index + 1 - steps)
    if isinstance(start, NUMBERS) and isinstance(end, NUMBERS):
        with np.errstate(invalid="ignore"):
            step = (end - start) / max(steps - 1, 1)
            return np.where(near_start, start, end) + np.where(offset, step * offset, 0)
    wide = t.stored(t.complex128 if dtype.kind == "c" else t.float64)
    first, last = convert(start, wide), convert(end, wide)
    return first.where(near_start, last) + (last - first) / max(steps - 1, 1) * offset


def _rounded(values: Any, dtype: DType) -> Tensor:
    return values.to(dtype) if isinstance(values, Tensor) else wrap(to_array(values, dtype))


_ENDS_HAVE_GRADIENTS = "differentiable in `start` and `end`"


@composite(places="fl", factory=True, eager=_has_two_ends, differs=_ENDS_HAVE_GRADIENTS)
def linspace(
    start: Any,
    end: Any,
    steps: int,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`steps` evenly spaced values from `start` to `end`, both included.

    Args:
        start: The first value.
        end: The last value.
        steps: How many values there are.
        dtype: The type of the elements, by default float32, or complex64 for complex ends.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> fl.linspace(0, 1, 3)
        tensor([0.0000, 0.5000, 1.0000])
    """
    dtype = _spaced_dtype(start, end, dtype)
    return _rounded(_spaced(start, end, steps, dtype), dtype)


@composite(places="fl", factory=True, eager=_has_two_ends, differs=_ENDS_HAVE_GRADIENTS)
def logspace(
    start: Any,
    end: Any,
    steps: int,
    base: float = 10.0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`base` to the power of `steps` evenly spaced values from `start` to `end`."""
    dtype = _spaced_dtype(start, end, dtype)
    exponents = _spaced(start, end, steps, dtype)
    with np.errstate(all="ignore"):
        return _rounded(base ** (exponents + 0j if dtype.kind == "c" else exponents), dtype)
