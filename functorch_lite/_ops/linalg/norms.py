"""Norms of vectors and of matrices, and scaling by them."""

from __future__ import annotations

import math
from typing import Any

import jax.numpy as jnp

from functorch_lite._kernels.squares import (
    in_units,
    root_of,
    sum_of_squares,
    unit_of,
    unless_extreme,
)
from functorch_lite._ops.linalg.common import check_choice, check_matrix
from functorch_lite._ops.linalg.singular_values import svdvals
from functorch_lite._rules import (
    INEXACT,
    Array,
    Dims,
    DType,
    Scalar,
    Tensor,
    composite,
    define_op,
    require,
    scale,
)
from functorch_lite._rules.opaque import opaque
from functorch_lite._rules.reporting import STATIC_HINT
from functorch_lite.dtypes import can_promote, category
from functorch_lite.dtypes._kinds import check_accepted
from functorch_lite.dtypes._types import as_dtype, real_type
from functorch_lite.errors import (
    ArgumentError,
    DimError,
    DomainError,
    DTypeError,
    ShapeError,
    TransformError,
)
from functorch_lite.shapes import infer_reduction
from functorch_lite.shapes._dims import normalize_dim, normalize_dims

MATRIX_ORDERS = ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf)


def _scaled_norm(x: Array, p: float, dims: tuple[int, ...]) -> Array:
    """In units of the element that dominates the sum, no power overflows or underflows."""
    if p == 2:
        unit = unit_of(x, dims)
        return root_of(sum_of_squares(in_units(opaque(x), unit), dims)) * unit
    size = abs(x)
    unit = size.max(dims, keepdims=True, initial=0) if p > 0 else size.min(dims, keepdims=True)
    unit = jnp.where((unit > 0) & jnp.isfinite(unit), unit, 1)
    return unit * root_of(((size / unit) ** p).sum(dims, keepdims=True), p)


@define_op()
def _p_norm(x: Array, *, p: float, dims: tuple[int, ...]) -> Array:
    return _scaled_norm(x, p, dims)


@_p_norm.defkernel("cpu")
def _p_norm_on_cpu(x: Array, *, p: float, dims: tuple[int, ...]) -> Array:
    if p != 2:
        return _scaled_norm(x, p, dims)
    total = sum_of_squares(x, dims)
    return unless_extreme(total, jnp.sqrt(total), lambda: _scaled_norm(x, p, dims))


@_p_norm.defbatch
def _p_norm_batch(mapped: tuple[bool], x: Tensor, *, p: float, dims: tuple[int, ...]) -> Tensor:
    # The generic vmap would run both branches of the kernel.
    return _p_norm(x, p=p, dims=tuple(d + 1 for d in dims))


def norm_gradient(g: Tensor, size: Tensor, x: Tensor, p: float) -> Tensor:
    """The gradient of `size`, the `p`-norm of `x`, for a finite `p` other than 0.

    With u = x / size, the slope is conj(u) |u|^(p - 2). It is 0 wherever `size` or `x` is.
    """
    u = x / size.masked_fill(size == 0, math.inf)
    if p == 2:
        return scale(g, u.conj())
    return scale(g, scale(u.conj(), (u.abs() ** (p - 2)).masked_fill(u == 0, 0)))


@_p_norm.defvjp
def _p_norm_vjp(g: Tensor, out: Tensor, x: Tensor, *, p: float, dims: tuple[int, ...]) -> Tensor:
    return norm_gradient(g, out, x, p)


def check_order(p: Any) -> None:
    if isinstance(p, Array | Tensor):  # a known value would have become a number
        raise TransformError("the order of a norm cannot be a traced value.", STATIC_HINT)
    if not isinstance(p, int | float) or math.isnan(p):
        raise ArgumentError(f"the order of a vector norm must be a real number, not {p!r}.")


def _check_dtype(input: Any, *args: Any, dtype: DType | None = None, **kwargs: Any) -> None:
    if dtype is None or not isinstance(input, Tensor):
        return
    check_accepted(input.dtype, INEXACT)
    dtype = as_dtype(dtype)
    if category(dtype) != category(input.dtype) or not can_promote(input.dtype, dtype):
        reason = f"dtype must be {input.dtype} or a wider one of its kind, not {dtype}."
        raise DTypeError(reason, "leave it out, and convert the result.")


@composite(promote="real", accepts=INEXACT, validate=_check_dtype, places="linalg")
def vector_norm(
    input: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """`sum(abs(input) ** ord) ** (1 / ord)` over `dim`, or over all elements.

    `ord=0` counts the nonzero elements, and `inf` and `-inf` give the largest and smallest size.
    """
    check_order(ord)
    dims = normalize_dims(dim, input.ndim)
    if (ord < 0 or ord == math.inf) and any(input.shape[d] == 0 for d in dims):
        raise ShapeError(
            f"the norm of order {ord} has no value over an empty part of {input.shape}."
        )
    if ord == 0:
        return (input != 0).sum(dims, keepdim, dtype=real_type(input.dtype))
    if ord == 1:
        return input.abs().sum(dims, keepdim)
    if math.isinf(ord):
        return input.abs().amax(dims, keepdim) if ord > 0 else input.abs().amin(dims, keepdim)
    return _p_norm(input, p=ord, dims=dims).reshape(infer_reduction(input.shape, dims, keepdim))


@composite(promote="real", accepts=INEXACT, validate=_check_dtype, places="linalg")
def matrix_norm(
    input: Tensor,
    ord: float | str = "fro",
    dim: Dims = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """A norm of the matrices in the two dimensions `dim`.

    `ord` is "fro", "nuc" (the sum of singular values), 2 (the largest of them), 1 (the largest
    column sum) or inf (the largest row sum). A negative order takes the smallest instead.
    """
    check_matrix(input)
    check_choice("the order of a matrix norm", ord, MATRIX_ORDERS)
    dims = normalize_dims(dim, input.ndim)
    if not dim or len(dims) != 2:
        raise DimError(f"a matrix norm needs two dimensions, but dim is {dim}.")
    if ord == "fro":
        return vector_norm(input, 2, dims, keepdim)
    matrices = input.movedim(dims, (-2, -1))
    if ord in ("nuc", 2, -2):
        sizes = svdvals(matrices)
    else:
        sizes = matrices.abs().sum(-2 if ord in (1, -1) else -1)
    if isinstance(ord, str) or (ord > 0 and sizes.shape[-1] == 0):
        result = sizes.sum(-1)
    else:
        result = sizes.amax(-1) if ord > 0 else sizes.amin(-1)
    return result.reshape(infer_reduction(input.shape, dims, keepdim))


@composite(name="norm", promote="real", accepts=INEXACT, validate=_check_dtype, places="linalg")
def linalg_norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """`vector_norm` over one dimension, or `matrix_norm` over two.

    With neither `ord` nor `dim`, it is the 2-norm of all elements.

    Args:
        input: A floating or complex tensor.
        ord: The order of the norm. The default is 2 for vectors, and "fro" for matrices.
        dim: One dimension for a vector norm, or two for a matrix norm. By default, all of them.
        keepdim: Whether each reduced dimension stays, with size 1.
        dtype: A wider dtype to compute in.

    Examples:
        >>> x = fl.tensor([[3.0, -4.0], [6.0, 8.0]])
        >>> fl.linalg.norm(x, dim=1).tolist()
        [5.0, 10.0]
        >>> fl.linalg.norm(x, 1).item()  # the largest sum of a column's sizes
        12.0
    """
    count = input.ndim if dim is None else len(dim) if isinstance(dim, tuple) else 1
    if count not in (1, 2) and (dim is not None or ord is not None):
        raise ShapeError(
            f"takes a norm over one or two dimensions, not {count} of {input.shape}.",
            "use linalg.vector_norm for any number of them.",
        )
    if ord is not None and (isinstance(ord, str) or count == 2):
        return matrix_norm(input, ord, (0, 1) if dim is None else dim, keepdim)
    return vector_norm(input, 2 if ord is None else ord, dim, keepdim)


@composite(promote="real", accepts=INEXACT, validate=_check_dtype)
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    """The vector `p`-norm over `dim`, even of a matrix; or, for `p="nuc"`, the nuclear norm.

    It is accurate wherever the result fits the dtype. Its gradient at a zero vector is 0.

    Args:
        input: A floating or complex tensor.
        p: The order: any number, `inf` or `-inf`; "fro", which means 2; or "nuc". For the other
            norms of a matrix, use `linalg.matrix_norm`.
        dim: The dimension or dimensions to reduce. By default, all of them.
        keepdim: Whether each reduced dimension stays, with size 1.
        dtype: A wider dtype to compute in.

    Examples:
        >>> x = fl.tensor([[3.0, -4.0], [0.0, 0.0]])
        >>> x.norm().item()
        5.0
        >>> x.norm(p=1, dim=1).tolist()
        [7.0, 0.0]
    """
    if p == "nuc":
        return matrix_norm(input, p, (-2, -1) if dim is None else dim, keepdim)
    return vector_norm(input, 2 if p is None or p == "fro" else p, dim, keepdim)  # type: ignore[arg-type]


@composite(promote="common", accepts=INEXACT, places="F")
def normalize(input: Tensor, p: float = 2.0, dim: Dims = 1, eps: Scalar = 1e-12) -> Tensor:
    """`input` divided by its `p`-norm along `dim`, or by `eps` if that is larger.

    Args:
        input: A floating or complex tensor.
        p: The order of the norm.
        dim: The dimension or dimensions that each vector lies along. The default is 1, not -1.
        eps: The least length to divide by, so that a zero vector stays zero.

    Examples:
        >>> F.normalize(fl.tensor([[1.0, 3.0], [0.0, 0.0]]), p=1).tolist()
        [[0.25, 0.75], [0.0, 0.0]]
    """
    return input / norm(input, p, dim, keepdim=True).clamp_min(eps)


@composite(promote="common", accepts=INEXACT)
def renorm(input: Tensor, p: float, dim: int, maxnorm: Scalar) -> Tensor:
    """Scale down each slice `input.select(dim, i)` whose `p`-norm exceeds `maxnorm`."""
    check_order(p)
    if p <= 0:
        raise ArgumentError(f"p must be positive, not {p}.")
    if input.ndim < 2:
        raise ShapeError(f"needs at least 2 dimensions, but the shape is {input.shape}.")
    require(maxnorm >= 0, DomainError, "maxnorm must not be negative, but is {}.", maxnorm)
    others = [d for d in range(input.ndim) if d != normalize_dim(dim, input.ndim)]
    sizes = vector_norm(input, p, others, keepdim=True)
    return input * (maxnorm / (sizes + 1e-7)).masked_fill(~(sizes > maxnorm), 1)
