"""Reading data as people have it: numbers, nested lists, NumPy, pandas and PyTorch."""

from array import array as typed_list
from collections import deque
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._tensor.methods import Methods
from functorch_lite._tracing import Tracer
from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes import promote_types, result_type
from functorch_lite.dtypes._types import DType
from functorch_lite.errors import ArgumentError, DomainError, DTypeError, ShapeError

NUMBERS: tuple[type[bool], type[int], type[float], type[complex]] = (bool, int, float, complex)
_SEQUENCES = (list, tuple, range, deque, typed_list)
_MAX_DEPTH = 64  # NumPy's limit on dimensions


def is_array(value: Any) -> bool:
    """Whether the value is an array of any library. Numbers and lists are not."""
    if isinstance(value, jax.Array):
        return True
    # A dict whose keys are its attributes may answer to any name, or raise KeyError.
    return not isinstance(value, np.generic | type | dict) and hasattr(value, "__array__")


def to_array(data: Any, dtype: DType | None = None) -> jax.Array:
    """`data` as an array that shares no mutable memory, in `dtype` or the one PyTorch infers."""
    if isinstance(data, Methods):
        data = data.array  # type: ignore[attr-defined]
    if isinstance(data, jax.Array):
        return _from_jax(data, dtype)
    if jax.export.is_symbolic_dim(data):
        return _from_jax(jnp.asarray(data), dtype)
    if is_array(data) or isinstance(data, np.generic):
        host = from_foreign(data)
        if host.dtype.kind in "OUST":  # pandas keeps numbers of mixed types as objects
            return _from_python(host.tolist(), dtype, python_float=t.float64)
        return _to_device(host, t.as_dtype(host.dtype) if dtype is None else dtype)
    return _from_python(data, dtype)


def _from_jax(array: jax.Array, dtype: DType | None) -> jax.Array:
    if dtype is None:
        if not getattr(array, "weak_type", False):  # random keys have no such attribute
            return array
        dtype = result_type(array)
    if array.dtype.kind == "c" and dtype.kind != "c":
        array = array != 0 if dtype == t.bool else array.real
    if t.is_inexact(array.dtype) and dtype.kind in "iu" and dtype.itemsize < 4:
        array = array.astype(t.int32)  # narrow integers wrap in PyTorch, where XLA would clamp
    return jax.lax.convert_element_type(array, t.stored(dtype))


def from_foreign(data: Any) -> np.ndarray:
    """An array of any library as NumPy's."""
    if type(getattr(data, "dtype", None)).__module__ == "torch":
        if t.as_dtype(data.dtype) == t.bfloat16:  # NumPy has no bfloat16 of its own
            return data.float().numpy(force=True).astype(t.bfloat16)
        data = data.numpy(force=True)
    if np.ma.is_masked(data):
        raise ArgumentError(
            "the array has masked entries, and a tensor has no mask.",
            "choose their value with data.filled(value).",
        )
    host = np.asarray(data)
    if host.dtype == t.bool and host.view(t.uint8).max(initial=0) > 1:
        # NumPy takes any byte but 0 for True, and Pillow writes 255. XLA computes with the byte.
        return host.view(t.uint8).astype(t.bool)
    return host


def _leaves(data: Any, depth: int = 0) -> Iterator[Any]:
    """Every entry of nested sequences, except that one Python number stands for all of its type."""
    if not isinstance(data, _SEQUENCES):
        yield data
    elif depth == _MAX_DEPTH:
        raise ShapeError(f"the lists are nested more than {_MAX_DEPTH} deep.")
    elif (types := set(map(type, data))).issubset(NUMBERS):
        yield from (number() for number in types)
    else:
        for item in data:
            yield from _leaves(item, depth + 1)


def _leaf_dtype(leaf: Any, python_float: DType) -> DType:
    if isinstance(leaf, str | bytes):
        raise DTypeError(
            f"the data holds the string {leaf[:40]!r}, and tensors hold only numbers.",
            "parse numbers with float(text), or map labels to integers.",
        )
    if isinstance(leaf, np.generic):
        return t.as_dtype(leaf.dtype)
    if isinstance(leaf, (*NUMBERS, jax.Array)):
        return python_float if isinstance(leaf, float) else result_type(leaf)
    if isinstance(leaf, Methods):
        return t.as_dtype(leaf.dtype)  # type: ignore[attr-defined]
    if is_array(leaf):
        host = from_foreign(leaf)
        return to_array(host).dtype if host.dtype.kind in "OUST" else t.as_dtype(host.dtype)
    if jax.export.is_symbolic_dim(leaf):
        return t.int64
    is_missing = leaf is None or type(leaf).__name__ == "NAType"  # pandas' missing value
    raise ArgumentError(
        "expected a tensor, a number or nested lists of numbers, but found "
        f"{leaf if is_missing else f'a {type(leaf).__name__}'}.",
        "replace each missing value with a number, such as float('nan')." if is_missing else None,
    )


def _is_traced(leaf: Any) -> bool:
    return isinstance(getattr(leaf, "_array", leaf), Tracer) or jax.export.is_symbolic_dim(leaf)


def _with_numpy_leaves(data: Any) -> Any:
    if isinstance(data, _SEQUENCES):
        return [_with_numpy_leaves(item) for item in data]
    return from_foreign(data) if is_array(data) else data


def _from_python(data: Any, dtype: DType | None, python_float: DType = t.float32) -> jax.Array:
    leaves = list(_leaves(data))
    dtypes = {_leaf_dtype(leaf, python_float) for leaf in leaves} or {t.float32}
    dtype = promote_types(*dtypes) if dtype is None else dtype
    try:
        if any(map(_is_traced, leaves)):
            return jnp.stack([to_array(item, dtype) for item in data])
        data = _with_numpy_leaves(data) if any(map(is_array, leaves)) else data
        host = np.array(data)
    except ValueError:
        _refuse_ragged(data, "data")
        raise
    if dtype.kind in "iu" and host.size:
        if host.dtype.kind == "f" and not any(map(t.is_inexact, dtypes)):
            host = np.array(data, object)  # NumPy turns mixed signs past int64 into floats
        check_fits(host.real if host.dtype.kind == "c" else host, dtype, None)
    return _to_device(host, dtype)


def _refuse_ragged(data: Any, where: str) -> tuple[int, ...]:
    """The shape of regular data; for ragged data, an error that shows the first odd entry."""
    if not isinstance(data, _SEQUENCES):
        return tuple(getattr(data, "shape", ()))
    shapes = [_refuse_ragged(item, f"{where}[{i}]") for i, item in enumerate(data)]
    for i, shape in enumerate(shapes):
        if shape != shapes[0]:
            raise ShapeError(
                f"the lists are ragged: {where}[0] has shape {list(shapes[0])}, "
                f"but {where}[{i}] has shape {list(shape)}.",
                "pad or cut them to one length.",
            )
    return (len(data), *(shapes[0] if shapes else ()))


def check_fits(host: np.ndarray, dtype: DType, hint: str | None) -> None:
    limits = np.iinfo(dtype)
    for value in np.array([host.min(), host.max()], host.dtype).tolist():
        if not limits.min - 1 < value < limits.max + 1:
            why = " while JAX's x64 flag (jax_enable_x64) is off" if hint else ""
            raise DomainError(f"the value {value} does not fit in {dtype}{why}.", hint)


def first_overflow(host: np.ndarray, dtype: DType) -> Any:
    """The first finite value that would be infinite in the floating or complex `dtype`, or None."""
    with np.errstate(over="ignore", invalid="ignore"):
        infinite = np.isinf(host.astype(dtype))
    lost: Any = host[infinite & np.isfinite(host)] if infinite.any() else ()
    return lost[0].item() if len(lost) else None


def _to_device(host: np.ndarray, dtype: DType) -> jax.Array:
    target = t.stored(dtype)
    if host.dtype.kind == "c" and target.kind not in "cb":
        raise DTypeError(f"complex data does not fit in {dtype}.", "pass its real part.")
    if host.dtype.kind == "f" and target.kind in "iu" and host.size:
        check_fits(host, dtype, None)  # NaN, above all, has no integer
    if target != dtype and target.kind in "iu" and host.size:
        check_fits(host, target, t.X64_HINT)
    with np.errstate(over="ignore", invalid="ignore"):
        copy = host.astype(target, order="C", copy=True)
    may_overflow = target != dtype and t.is_inexact(target) and np.isinf(copy).any()
    if may_overflow and (lost := first_overflow(host, target)) is not None:
        raise DomainError(
            f"the value {lost} does not fit in {target} while JAX's x64 flag (jax_enable_x64) "
            "is off.",
            f"{t.X64_HINT} To let an array overflow, write fl.tensor(data, dtype=fl.{target}).",
        )
    with jax.ensure_compile_time_eval():  # constants stay concrete under jit
        return jax.device_put(copy)
