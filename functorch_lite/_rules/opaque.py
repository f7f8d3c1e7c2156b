"""Keeping the compiler from changing a value by looking at how an op's operands were made.

XLA simplifies across ops as if floats were real numbers: `(1 - p) + 1e-8` becomes `1 - p`, and
`log(exp(x))` becomes `x`. LLVM then contracts a product and a sum into a multiply-add, which skips
the product's rounding. XLA computes a cheap `y` again wherever it is read, so with a contraction in
one place and none in another, `y - y.max()` is not 0 at the maximum.

Both are stopped by adding a zero that the compiler cannot recognise. Unlike a barrier around the
array, that leaves fusions and layouts as they were. The addition appears only in lowering: to every
transform, the primitive is the identity.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from functorch_lite.dtypes._types import float16, is_inexact

opaque_p = Primitive("opaque")


def opaque(x: jax.Array) -> jax.Array:
    """`x`, which XLA cannot merge with the operation that reads it."""
    return _bind(x, 0)


def rounded(x: jax.Array) -> jax.Array:
    """`x` as it would be stored, for a function that adds to it inside, as `acos` forms `1 - x`."""
    return _bind(_bind(x, 1), -1)


def difference(a: jax.Array, b: jax.Array) -> jax.Array:
    """`a - b` of the operands as they would be stored, so exactly 0 where they are equal."""
    return _bind(a, 1) - _bind(b, 1)


def addition(a: jax.Array, b: jax.Array) -> jax.Array:
    """`a + b` of the operands as they would be stored."""
    return _bind(a, 1) + _bind(b, -1)


def _bind(x: jax.Array, side: int) -> jax.Array:
    """`side` is 1 or -1 for the terms of a sum, whose zeros must cancel, and otherwise 0."""
    return opaque_p.bind(x, side=side) if is_inexact(jnp.result_type(x)) else x


def _plus_zero(x: jax.Array, *, side: int, on_cpu: bool) -> jax.Array:
    if not x.ndim and not side:
        return lax.optimization_barrier(x)
    # A barrier hides -0.0 from XLA. On a CPU the barrier is gone before LLVM runs, which drops the
    # addition and contracts after all. It keeps the addition of a subnormal number, which the
    # processor reads as zero. Wherever that is not flushed, it cancels against the other term's.
    is_subnormal = side and on_cpu and x.dtype != float16  # which is computed in float32
    part = -float(jnp.finfo(x.dtype).smallest_subnormal) if is_subnormal else -0.0
    zero = lax.optimization_barrier(_constant(part, x.dtype))
    return -(-x + zero) if side < 0 else x + zero


def _constant(part: float, dtype: Any) -> np.ndarray:
    return np.array(complex(part, part) if dtype.kind == "c" else part, dtype)


opaque_p.def_impl(lambda x, side: x)
opaque_p.def_abstract_eval(lambda x, side: x)
ad.deflinear2(opaque_p, lambda cotangent, x, side: [cotangent])
batching.defvectorized(opaque_p)
for _platform in (None, "cpu"):
    _lowered = functools.partial(_plus_zero, on_cpu=_platform == "cpu")
    mlir.register_lowering(opaque_p, mlir.lower_fun(_lowered, multiple_results=False), _platform)
