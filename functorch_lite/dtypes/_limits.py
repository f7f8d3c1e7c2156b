"""The limits of each dtype, as Python numbers."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from functorch_lite.dtypes import _types as t
from functorch_lite.errors import DTypeError


def get_default_dtype() -> t.DType:
    """The dtype that Python floats become. It is always float32."""
    return t.float32


@dataclass(frozen=True, init=False)
class finfo:
    """The limits of a floating dtype, or of the parts of a complex one."""

    resolution: float
    min: float
    max: float
    eps: float
    smallest_normal: float
    tiny: float
    bits: int
    dtype: str

    def __init__(self, type: Any = t.float32) -> None:
        if not t.is_inexact(dtype := t.as_dtype(type)):
            hint = None if dtype == t.bool else "use fl.iinfo."
            raise DTypeError(f"needs a floating dtype, not {dtype}.", hint, op="finfo")
        info = jnp.finfo(t.real_type(dtype))
        for name in ("min", "max", "eps", "smallest_normal", "tiny"):
            vars(self)[name] = float(getattr(info, name))
        vars(self).update(resolution=10.0**-info.precision, bits=info.bits, dtype=info.dtype.name)


@dataclass(frozen=True, init=False)
class iinfo:
    """The limits of an integer dtype."""

    min: int
    max: int
    bits: int
    dtype: str

    def __init__(self, type: Any) -> None:
        if t.category(dtype := t.as_dtype(type)) != t.Category.INTEGER:
            hint = None if dtype == t.bool else "use fl.finfo."
            raise DTypeError(f"needs an integer dtype, not {dtype}.", hint, op="iinfo")
        info = np.iinfo(dtype)
        vars(self).update(min=info.min, max=info.max, bits=info.bits, dtype=dtype.name)
