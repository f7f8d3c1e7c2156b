"""Matrix products, all made of one contraction."""

from __future__ import annotations

import string

import jax
import jax.numpy as jnp

from functorch_lite._rules import NUMBERS, Array, Tensor, composite, define_op
from functorch_lite.shapes import infer_matmul


def matmul_precision() -> str:
    """Full float32 on every platform, unless the user lowers `jax.default_matmul_precision`."""
    return jax.config.jax_default_matmul_precision or "highest"  # type: ignore[attr-defined]


@define_op()
def _contract(a: Array, b: Array, *, spec: tuple[str, str, str], precision: str) -> Array:
    return jnp.einsum("{},{}->{}".format(*spec), a, b, precision=precision)


@_contract.defvjp
def _(
    g: Tensor, out: Tensor, a: Tensor, b: Tensor, *, spec: tuple[str, str, str], precision: str
) -> tuple[Tensor, Tensor]:
    left, right, result = spec
    return (
        _contract(g, b, spec=(result, right, left), precision=precision),
        _contract(a, g, spec=(left, result, right), precision=precision),
    )


@_contract.defbatch
def _(
    mapped: tuple[bool, bool], a: Tensor, b: Tensor, *, spec: tuple[str, str, str], precision: str
) -> Tensor:
    # The batch is one more index, so the gradient of a shared weight is a single contraction.
    new = next(letter for letter in string.ascii_letters if letter not in "".join(spec))
    spec = (new * mapped[0] + spec[0], new * mapped[1] + spec[1], new + spec[2])
    return _contract(a, b, spec=spec, precision=precision)


def contract(a: Tensor, b: Tensor, left: str, right: str, result: str) -> Tensor:
    """An einsum of two tensors, in which each index names two or three dimensions of one size."""
    return _contract(a, b, spec=(left, right, result), precision=matmul_precision())


@composite(promote="same", accepts=NUMBERS, widen=False)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product. Either operand may be a vector, and batch dimensions broadcast."""
    shape = infer_matmul(input.shape, other.shape)
    rows, columns = "I" * (input.ndim > 1), "J" * (other.ndim > 1)
    batch = string.ascii_lowercase[: shape.ndim - len(rows + columns)]

    def unbroadcast(x: Tensor) -> tuple[Tensor, str]:
        """`x` without the batch dimensions that broadcast, and the indices of the others."""
        own = x.shape[:-2]
        named = zip(batch[len(batch) - len(own) :], own, shape[len(batch) - len(own) :])
        kept = {index: size for index, size, full in named if size == full}
        return x.reshape(*kept.values(), *x.shape[-2:]), "".join(kept)

    (a, left), (b, right) = unbroadcast(input), unbroadcast(other)
    return contract(a, b, f"{left}{rows}K", f"{right}K{columns}", batch + rows + columns)


@composite(promote="same", accepts=NUMBERS, widen=False, places="F")
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    product = matmul(input, weight.mT if weight.ndim > 1 else weight)
    return product if bias is None else product + bias.expand(product.shape)
