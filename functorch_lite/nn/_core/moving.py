"""Moving a module's leaves to another device or dtype."""

from typing import Any

import jax
import numpy as np

from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.devices import place
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.dtypes import _types as t
from functorch_lite.errors import DTypeError


def read_targets(args: tuple[Any, ...], device: Any, dtype: Any) -> tuple[Any, Any]:
    """The device and dtype among `to`'s arguments. A tensor gives its dtype and device."""
    for target in args:
        if is_array(target):
            device, dtype = target.device, target.dtype
        elif isinstance(target, type | np.dtype) or type(target).__name__ == "dtype":
            dtype = target
        else:
            device = target
    if dtype is not None and not t.is_inexact(dtype := t.requested(dtype)):
        raise DTypeError(f"a module takes only floating and complex dtypes, not {dtype}.", op="to")
    return device, dtype


def moved(leaf: Any, device: Any, dtype: Any) -> Any:
    def move(array: Any) -> Any:
        target = dtype if dtype is not None and t.is_inexact(array.dtype) else array.dtype
        if device == "meta" or isinstance(array, jax.ShapeDtypeStruct):
            return jax.ShapeDtypeStruct(array.shape, target)
        return place(array if target == array.dtype else Tensor(array).to(target).array, device)

    return jax.tree.map(move, leaf)
