"""Matrix products inside a half-precision op, whose results stay in float32."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._rules import Array, DType, Tensor, define_op
from functorch_lite._rules.promotion import HALVES


@define_op(name="half_matmul", linear="a, b")
def _half_matmul(a: Array, b: Array, *, dtype: DType) -> Array:
    """A product of float32 matrices that are first rounded to `dtype`, as tensor cores want."""
    return jnp.matmul(a.astype(dtype), b.astype(dtype), preferred_element_type=jnp.float32)


@_half_matmul.defvjp
def _half_matmul_vjp(
    g: Tensor, out: Tensor, a: Tensor, b: Tensor, *, dtype: DType
) -> tuple[Tensor, Tensor]:
    return _half_matmul(g, b.mT, dtype=dtype), _half_matmul(a.mT, g, dtype=dtype)


def wide_product(a: Tensor, b: Tensor, dtype: DType) -> Tensor:
    """`a @ b`, for an op whose inputs are of `dtype`. Half precision gives float32."""
    return _half_matmul(a.float(), b.float(), dtype=dtype) if dtype in HALVES else a @ b
