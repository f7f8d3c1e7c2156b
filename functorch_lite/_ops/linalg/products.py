"""Matrix products, all made of one contraction."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._kernels import contraction
from functorch_lite._kernels.native import product as native
from functorch_lite._ops._checks import lacks_int64, require_no_wrap
from functorch_lite._rules import NUMBERS, Array, Scalar, Tensor, composite, define_op, scale, wrap
from functorch_lite._tensor.tensor import unwrap
from functorch_lite.dtypes import Category, category, result_type
from functorch_lite.dtypes._kinds import check_same
from functorch_lite.dtypes._types import int32
from functorch_lite.errors import DTypeError, ShapeError
from functorch_lite.shapes import Shape, infer_matmul
from functorch_lite.shapes._dims import as_int, normalize_dims

_MIN_WEIGHT_FOR_XLA = 2**17


def matmul_precision() -> str:
    """Full float32 on every platform, unless the user lowers `jax.default_matmul_precision`."""
    return jax.config.jax_default_matmul_precision or "highest"  # type: ignore[attr-defined]


def fresh_labels(count: int, used: str = "") -> str:
    """`count` letters, none of which is in `used`."""
    letters = filter(str.isalpha, map(chr, itertools.count(ord("a"))))
    return "".join(itertools.islice((letter for letter in letters if letter not in used), count))


@define_op(linear="a, b")
def _contract(a: Array, b: Array, *, spec: tuple[str, str, str], precision: str) -> Array:
    return jnp.einsum("{},{}->{}".format(*spec), a, b, precision=precision)


@_contract.defkernel("cpu")
def _contract_natively(a: Array, b: Array, *, spec: tuple[str, str, str], precision: str) -> Any:
    # `matmul`'s right operand is often a transposed weight, which only XLA reads without a copy.
    sizes = dict(zip(spec[0] + spec[1], a.shape + b.shape))
    if "KJ" in spec and sizes["K"] * sizes["J"] >= _MIN_WEIGHT_FOR_XLA:
        return NotImplemented
    return native.contract(a, b, spec)


@_contract.defkernel("cpu")
def _contract_on_cpu(a: Array, b: Array, *, spec: tuple[str, str, str], precision: str) -> Any:
    if a.dtype != jnp.float32 or not a.size or not b.size:
        return NotImplemented
    return contraction.contract(a, b, spec, precision)


@_contract.defvjp
def _contract_vjp(
    g: Tensor, out: Tensor, a: Tensor, b: Tensor, *, spec: tuple[str, str, str], precision: str
) -> tuple[Tensor, Tensor]:
    left, right, result = spec
    return (
        _contract(g, b, spec=(result, right, left), precision=precision),
        _contract(a, g, spec=(left, result, right), precision=precision),
    )


@_contract.defbatch
def _contract_batch(
    mapped: tuple[bool, bool], a: Tensor, b: Tensor, *, spec: tuple[str, str, str], precision: str
) -> Tensor:
    # The batch is one more index, so the gradient of a shared weight is a single contraction.
    new = fresh_labels(1, "".join(spec))
    spec = (new * mapped[0] + spec[0], new * mapped[1] + spec[1], new + spec[2])
    return _contract(a, b, spec=spec, precision=precision)


def contract(a: Tensor, b: Tensor, left: str, right: str, result: str) -> Tensor:
    """An einsum of two tensors, in which each index names two or three dimensions of one size."""
    if a.dtype == int32 and lacks_int64(a, None):
        equation = f"{left},{right}->{result}"
        require_no_wrap(functools.partial(jnp.einsum, equation, precision="highest"), a, b)
    return _contract(a, b, spec=(left, right, result), precision=matmul_precision())


@composite(promote="same", accepts=NUMBERS, widen=False, aliases="linalg.matmul")
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product, `input @ other`. Batch dimensions broadcast.

    It has full float32 precision on every platform, unless `jax.default_matmul_precision` says
    otherwise.

    Args:
        input: Matrices [..., n, k], or a vector [k].
        other: Matrices [..., k, m], or a vector [k], of the same dtype.

    Examples:
        >>> fl.matmul(fl.tensor([[1.0, 2.0], [3.0, 4.0]]), fl.tensor([1.0, 1.0])).tolist()
        [3.0, 7.0]
        >>> tuple((fl.ones(5, 2, 3) @ fl.ones(3, 4)).shape)
        (5, 2, 4)
    """
    shape = infer_matmul(input.shape, other.shape)
    rows, columns = "I" * (input.ndim > 1), "J" * (other.ndim > 1)
    batch = fresh_labels(shape.ndim - len(rows + columns))

    def unbroadcast(x: Tensor) -> tuple[Tensor, str]:
        """`x` without the batch dimensions that broadcast, and the indices of the others."""
        own = x.shape[:-2]
        named = zip(batch[len(batch) - len(own) :], own, shape[len(batch) - len(own) :])
        kept = {index: size for index, size, full in named if size == full}
        return x.reshape((*kept.values(), *x.shape[-2:])), "".join(kept)

    (a, left), (b, right) = unbroadcast(input), unbroadcast(other)
    return contract(a, b, f"{left}{rows}K", f"{right}K{columns}", batch + rows + columns)


def _check_ranks(**operands: tuple[Tensor, int]) -> None:
    for name, (x, rank) in operands.items():
        if x.ndim != rank:
            raise ShapeError(f"{name} must be {rank}-D, but has shape {x.shape}.")


def _check_broadcasts_to(name: str, x: Tensor, shape: Shape) -> None:
    if not x.shape.is_broadcastable_with(shape) or x.shape.broadcast_with(shape) != shape:
        raise ShapeError(f"{name} has shape {x.shape}, which does not broadcast to {shape}.")


def _check_batches(a: Tensor, b: Tensor) -> None:
    if a.shape[0] != b.shape[0]:
        raise ShapeError(f"cannot multiply {a.shape} by {b.shape}: the batch sizes differ.")
    infer_matmul(a.shape, b.shape)


@composite(promote="same", accepts=NUMBERS, widen=False, aliases="fl.spmm")
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    _check_ranks(input=(input, 2), mat2=(mat2, 2))
    return matmul(input, mat2)


@composite(promote="same", accepts=NUMBERS, widen=False)
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two equally long batches of matrices. To broadcast, use `matmul`.

    Args:
        input: Matrices [batch, n, k].
        mat2: Matrices [batch, k, m], of the same dtype.

    Examples:
        >>> tuple(fl.bmm(fl.ones(5, 2, 3), fl.ones(5, 3, 4)).shape)
        (5, 2, 4)
    """
    _check_ranks(input=(input, 3), mat2=(mat2, 3))
    _check_batches(input, mat2)
    return matmul(input, mat2)


@composite(promote="same", accepts=NUMBERS, widen=False)
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    _check_ranks(input=(input, 2), vec=(vec, 1))
    return matmul(input, vec)


@composite(promote="same", accepts=NUMBERS, widen=False)
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """The sum of the products of two vectors' elements, with no conjugate."""
    _check_ranks(input=(input, 1), tensor=(tensor, 1))
    return matmul(input, tensor)


@composite(promote="same", accepts=NUMBERS, widen=False)
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """`dot`, with `input` conjugated."""
    _check_ranks(input=(input, 1), other=(other, 1))
    return matmul(input.conj() if input.dtype.kind == "c" else input, other)


@composite(promote="common", aliases="ger")
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of all products of two vectors' elements."""
    _check_ranks(input=(input, 1), vec2=(vec2, 1))
    return input.unsqueeze(1) * vec2


@composite(promote="common")
def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product: a block `x * other` for each element `x` of `input`."""
    rank = max(input.ndim, other.ndim)
    blocks, within = ((1,) * (rank - x.ndim) + tuple(x.shape) for x in (input, other))
    a = input.reshape([size for count in blocks for size in (count, 1)])
    b = other.reshape([size for count in within for size in (1, count)])
    return (a * b).reshape([m * n for m, n in zip(blocks, within)])


def _paired_axes(dims: Any, a: Tensor, b: Tensor) -> tuple[Sequence[int], Sequence[int]]:
    if isinstance(dims, tuple) and len(dims) == 2:
        given = [axes if isinstance(axes, tuple) else (axes,) for axes in dims]
        if len(given[0]) != len(given[1]):
            raise ShapeError(f"dims must name as many dimensions of a as of b, but is {dims}.")
        if not given[0]:
            return (), ()
        if not a.ndim or not b.ndim:
            raise ShapeError(f"a scalar has no dimension to contract, in {a.shape} and {b.shape}.")
        return normalize_dims(given[0], a.ndim), normalize_dims(given[1], b.ndim)
    count = as_int(dims[0] if isinstance(dims, tuple) and len(dims) == 1 else dims, "dims")
    if not 0 <= count <= min(a.ndim, b.ndim):
        raise ShapeError(f"cannot contract {count} dimensions of {a.shape} and {b.shape}.")
    return range(a.ndim - count, a.ndim), range(count)


@composite(promote="same", accepts=NUMBERS, widen=False, places="fl")
def tensordot(a: Tensor, b: Tensor, dims: int | Sequence[Sequence[int]] = 2) -> Tensor:
    """Contract the last `dims` dimensions of `a` with the first of `b`, or two lists of them."""
    left = fresh_labels(a.ndim)
    right = list(fresh_labels(b.ndim, left))
    a_shape, b_shape = list(a.shape), list(b.shape)
    for i, j in zip(*_paired_axes(dims, a, b)):
        if a_shape[i] != b_shape[j] and 1 not in (a_shape[i], b_shape[j]):
            raise ShapeError(
                f"dimension {i} of {a.shape} and dimension {j} of {b.shape} differ in size."
            )
        a_shape[i] = b_shape[j] = b_shape[j] if a_shape[i] == 1 else a_shape[i]
        right[j] = left[i]
    both = left + "".join(right)
    result = "".join(label for label in both if both.count(label) == 1)
    return contract(a.expand(a_shape), b.expand(b_shape), left, "".join(right), result)


def _validate_inner(input: Any, other: Any) -> None:
    if getattr(input, "ndim", 0) and getattr(other, "ndim", 0):
        check_same([input.dtype, other.dtype])
        if input.shape[-1] != other.shape[-1]:
            raise ShapeError(f"the last sizes of {input.shape} and {other.shape} differ.")


@composite(promote="common", widen=False, validate=_validate_inner)
def inner(input: Tensor, other: Tensor) -> Tensor:
    """Contract the last dimension of each operand. A scalar just multiplies."""
    if not input.ndim or not other.ndim:
        return input * other
    return tensordot(input, other, ([-1], [-1]))


def _scaled(x: Tensor, factor: Scalar, name: str) -> Tensor:
    """`x * factor` in x's dtype. A zero factor wins over NaN, as in BLAS."""
    if type(factor) is int and factor == 1:
        return x
    if category(result_type(factor)) == Category.COMPLEX != category(x.dtype):
        raise DTypeError(f"{name} is complex, but the tensors are {x.dtype}.")
    if category(x.dtype) < Category.FLOATING:  # PyTorch truncates the factor
        factor = wrap(jnp.asarray(unwrap(factor))).to(x.dtype)
    return scale(x, factor).to(x.dtype)


def _accumulate(input: Tensor, product: Tensor, beta: Scalar, alpha: Scalar) -> Tensor:
    _check_broadcasts_to("input", input, product.shape)
    return _scaled(input, beta, "beta") + _scaled(product, alpha, "alpha")


@composite(promote="same", accepts=NUMBERS, widen=False)
def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """`beta * input + alpha * mm(mat1, mat2)`. With `beta=0`, a NaN in `input` is dropped."""
    _check_ranks(mat1=(mat1, 2), mat2=(mat2, 2))
    return _accumulate(input, matmul(mat1, mat2), beta, alpha)


@composite(promote="same", accepts=NUMBERS, widen=False)
def addmv(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """`beta * input + alpha * mv(mat, vec)`."""
    _check_ranks(mat=(mat, 2), vec=(vec, 1))
    return _accumulate(input, matmul(mat, vec), beta, alpha)


@composite(promote="common")
def addr(
    input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`."""
    _check_ranks(vec1=(vec1, 1), vec2=(vec2, 1))
    for name, factor in (("beta", beta), ("alpha", alpha)):
        if category(result_type(factor)) == Category.FLOATING > category(input.dtype):
            raise DTypeError(f"{name} must be an integer for {input.dtype} tensors.")
    # Unlike in the other sums, a NaN in the product survives alpha=0.
    weight = _scaled(wrap(jnp.ones((), input.dtype)), alpha, "alpha")
    return _accumulate(input, outer(vec1, vec2) * weight, beta, 1)


@composite(promote="same", accepts=NUMBERS, widen=False)
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    _check_ranks(batch1=(batch1, 3), batch2=(batch2, 3))
    return _accumulate(input, bmm(batch1, batch2), beta, alpha)


@composite(promote="same", accepts=NUMBERS, widen=False)
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Scalar = 1, alpha: Scalar = 1
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    _check_ranks(batch1=(batch1, 3), batch2=(batch2, 3))
    _check_batches(batch1, batch2)
    return _accumulate(input, contract(batch1, batch2, "bik", "bkj", "ij"), beta, alpha)


@composite(promote="same", accepts=NUMBERS, widen=False, places="F")
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`.

    Args:
        input: A tensor [..., in_features].
        weight: A matrix [out_features, in_features], or a vector for one output with no dimension.
        bias: A vector [out_features] to add, if any.

    Examples:
        >>> weight = fl.tensor([[1.0, 1.0], [1.0, -1.0], [0.0, 2.0]])
        >>> F.linear(fl.tensor([[3.0, 1.0]]), weight, fl.ones(3)).tolist()
        [[5.0, 3.0, 3.0]]
    """
    if not input.ndim or weight.ndim not in (1, 2):
        raise ShapeError(
            "takes an input [..., in_features] and a weight [out_features, in_features], "
            f"not {input.shape} and {weight.shape}."
        )
    if input.shape[-1] != weight.shape[-1]:
        fits_transposed = input.shape[-1] == weight.shape[0]
        raise ShapeError(
            f"input {input.shape} has {input.shape[-1]} features, "
            f"but weight {weight.shape} takes {weight.shape[-1]}.",
            "the weight fits when transposed: use weight.T." if fits_transposed else None,
        )
    batch, outputs = fresh_labels(input.ndim - 1), "O" * (weight.ndim - 1)
    product = contract(input, weight, f"{batch}I", f"{outputs}I", batch + outputs)
    if bias is None:
        return product
    _check_broadcasts_to("bias", bias, product.shape)
    return product + bias


@composite(promote="same", accepts=NUMBERS, widen=False, places="F fl")
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input1 @ weight[o] @ input2 + bias[o]` for each output `o`."""
    _check_ranks(weight=(weight, 3))
    leading = input1.shape[:-1]
    if (input1.shape, input2.shape) != ((*leading, weight.shape[1]), (*leading, weight.shape[2])):
        raise ShapeError(
            f"weight {weight.shape} needs inputs [..., {weight.shape[1]}] and "
            f"[..., {weight.shape[2]}] with equal leading sizes, "
            f"not {input1.shape} and {input2.shape}."
        )
    if bias is not None and bias.shape != weight.shape[:1]:
        raise ShapeError(f"bias must have shape {weight.shape[:1]}, not {bias.shape}.")
    batch = fresh_labels(len(leading))
    half = contract(input1, weight, f"{batch}I", "OIJ", f"{batch}OJ")
    product = contract(half, input2, f"{batch}OJ", f"{batch}J", f"{batch}O")
    return product if bias is None else product + bias
