"""The dtypes, their categories, and what JAX's x64 flag makes of them."""

import builtins
import enum
from typing import Any, TypeAlias

import jax
import numpy as np

from functorch_lite.errors import DTypeError

DType: TypeAlias = np.dtype[Any]

bool: DType = np.dtype("bool")
uint8: DType = np.dtype("uint8")
uint16: DType = np.dtype("uint16")
uint32: DType = np.dtype("uint32")
uint64: DType = np.dtype("uint64")
int8: DType = np.dtype("int8")
int16: DType = np.dtype("int16")
int32: DType = np.dtype("int32")
int64: DType = np.dtype("int64")
bfloat16: DType = np.dtype(jax.dtypes.bfloat16)
float16: DType = np.dtype("float16")
float32: DType = np.dtype("float32")
float64: DType = np.dtype("float64")
complex64: DType = np.dtype("complex64")
complex128: DType = np.dtype("complex128")
short, int, long, half, float, double = int16, int32, int64, float16, float32, float64
cfloat, cdouble = complex64, complex128

X64_HINT = 'set JAX_ENABLE_X64=1, or call jax.config.update("jax_enable_x64", True) at start-up.'


class Category(enum.IntEnum):
    """The ordered families of dtypes. Promotion never moves to a lower one."""

    BOOL = 0
    INTEGER = 1
    FLOATING = 2
    COMPLEX = 3


CATEGORIES: dict[DType, Category] = {
    bool: Category.BOOL,
    **dict.fromkeys([uint8, uint16, uint32, uint64, int8, int16, int32, int64], Category.INTEGER),
    **dict.fromkeys([bfloat16, float16, float32, float64], Category.FLOATING),
    **dict.fromkeys([complex64, complex128], Category.COMPLEX),
}
_BY_NAME = {dtype.name: dtype for dtype in CATEGORIES}


def as_dtype(dtype: Any) -> DType:
    """Read a dtype as NumPy, JAX or PyTorch spells it."""
    if isinstance(dtype, np.dtype) and dtype in CATEGORIES:
        return dtype
    name = np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else str(dtype)
    if (found := _BY_NAME.get(name.removeprefix("torch."))) is None:
        raise DTypeError(f"{dtype!r} is not a supported dtype.", f"use {', '.join(_BY_NAME)}.")
    return found


def category(dtype: Any) -> Category:
    """Whether the dtype is boolean, integer, floating or complex."""
    return CATEGORIES[as_dtype(dtype)]


def precision(dtype: Any) -> builtins.int:
    """The dtype's width in bits; 1 for bool."""
    dtype = as_dtype(dtype)
    return 1 if dtype == bool else 8 * dtype.itemsize


def is_inexact(dtype: DType) -> builtins.bool:
    """Whether the dtype is floating or complex, so that it can carry a gradient."""
    return CATEGORIES.get(dtype, Category.BOOL) >= Category.FLOATING


def real_type(dtype: DType) -> DType:
    """The dtype of the real part."""
    return {complex64: float32, complex128: float64}.get(dtype, dtype)


def complex_type(dtype: DType) -> DType:
    """The narrowest complex dtype that holds a floating or complex dtype."""
    return complex128 if dtype in (float64, complex128) else complex64


def stored(dtype: DType) -> DType:
    """The dtype that JAX holds for `dtype`: without the x64 flag, its 32-bit counterpart."""
    return jax.dtypes.canonicalize_dtype(dtype)


def requested(dtype: Any) -> DType:
    """The dtype to use when a user asks for `dtype`. Only integers narrow silently."""
    dtype = as_dtype(dtype)
    if is_inexact(dtype) and stored(dtype) != dtype:
        raise DTypeError(f"{dtype} needs JAX's x64 flag (jax_enable_x64), which is off.", X64_HINT)
    return stored(dtype)
