"""Making tensors from data, or from a size."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import DType, Raw, Tensor, composite, wrap
from functorch_lite._rules.declare import plain_function
from functorch_lite._tensor.convert import to_array
from functorch_lite._tensor.devices import place
from functorch_lite._tensor.tensor import Var
from functorch_lite._tracing import Tracer
from functorch_lite.dtypes._types import as_dtype, float32, requested
from functorch_lite.shapes import Shape
from functorch_lite.shapes._dims import sizes


@plain_function(places="fl")
def tensor(
    data: Any, *, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """A copy of `data`: a number, nested lists, or an array of NumPy, pandas, JAX or PyTorch.

    As in PyTorch, no gradient flows back to `data`; `as_tensor` and `stack` let it through.
    """
    if dtype is not None:
        requested(dtype)
    array = to_array(data, None if dtype is None else as_dtype(dtype))
    array = place(lax.stop_gradient(array) if isinstance(array, Tracer) else array, device)
    return Var(array) if requires_grad else wrap(array)


@composite(places="fl", factory=True)
def zeros(
    *size: Any, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """A tensor of zeros."""
    return wrap(jnp.zeros(Shape(sizes(size)), float32 if dtype is None else requested(dtype)))


@composite(places="fl", factory=True)
def ones(
    *size: Any, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """A tensor of ones."""
    return wrap(jnp.ones(Shape(sizes(size)), float32 if dtype is None else requested(dtype)))


@composite(places="fl", factory=True)
def zeros_like(
    input: Raw, *, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """Zeros in the shape of `input`, and by default in its dtype."""
    return wrap(jnp.zeros_like(input.array, None if dtype is None else requested(dtype)))


@composite(places="fl", factory=True)
def ones_like(
    input: Raw, *, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """Ones in the shape of `input`, and by default in its dtype."""
    return wrap(jnp.ones_like(input.array, None if dtype is None else requested(dtype)))
