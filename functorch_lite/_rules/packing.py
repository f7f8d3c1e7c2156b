"""Several arrays of any shapes and dtypes as one real vector, and back."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp

from functorch_lite import _jax


def to_vector(arrays: Sequence[Any], dtype: Any) -> Any:
    """The elements in order. A complex array gives its real parts and then its imaginary ones."""
    parts = [y for x in arrays for y in ((x.real, x.imag) if jnp.iscomplexobj(x) else (x,))]
    return jnp.concatenate([jnp.ravel(x).astype(dtype) for x in parts] or [jnp.zeros(0, dtype)])


def from_vector(vector: Any, types: Sequence[Any]) -> list[Any]:
    """The arrays of these types that the vector starts with."""
    arrays, start = [], 0
    for aval in types:
        array = vector[start : (start := start + aval.size)]
        if aval.dtype.kind == "c":
            array = array + 1j * vector[start : (start := start + aval.size)]
        arrays.append(_jax.convert(aval.dtype, aval.weak_type, array.reshape(aval.shape)))
    return arrays
