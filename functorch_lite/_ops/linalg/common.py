"""Checks and small pieces of algebra that the matrix ops share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from functorch_lite._ops import _checks
from functorch_lite._ops.linalg.products import matmul_precision
from functorch_lite._rules import Array, Tensor, require, wrap
from functorch_lite.errors import ArgumentError, LinAlgError, ShapeError


def check_matrix(a: Tensor, name: str = "the input") -> None:
    if a.ndim < 2:
        raise ShapeError(f"{name} must be a matrix or a batch of them, but has shape {a.shape}.")


def check_square(a: Tensor, name: str = "the input") -> None:
    check_matrix(a, name)
    if a.shape[-1] != a.shape[-2]:
        raise ShapeError(f"{name} must be square in its last two dimensions, but is {a.shape}.")


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise ArgumentError(f"{name} must be one of {list(choices)}, not {value!r}.")


def require_each(ok: Any, problem: str, *values: Any, hint: str | None = None) -> None:
    """Raise LinAlgError for the first matrix in a batch that is not `ok`."""
    if ok.ndim:
        position = jnp.arange(ok.size).reshape(ok.shape)
        template = f"matrix {{}} of the batch {problem}"
        require(ok, LinAlgError, template, position, *values, hint=hint)
    else:
        require(ok, LinAlgError, f"the matrix {problem}", *values, hint=hint)


def require_finite(a: Tensor) -> None:
    require_each(is_finite(constant(a)), "holds inf or NaN.")


def spoil_unless(ok: Array, x: Tensor) -> Tensor:
    """`x`, with NaN throughout each matrix that is not `ok`, and in any derivative that uses it.

    If `x` is finite there, a loss that masks that matrix out has finite derivatives.
    """
    return _checks.nan_unless(ok[..., None, None], x)


def constant(x: Tensor) -> Array:
    """The values of `x`, for a mask or a check that has no derivative."""
    return x.detach().array


def identity_like(a: Tensor) -> Tensor:
    """The identity in the shape and dtype of `a`."""
    return wrap(jnp.broadcast_to(jnp.eye(a.shape[-2], a.shape[-1], dtype=a.dtype), a.shape))


def on_diagonal(a: Tensor) -> Tensor:
    """A mask that is true on the diagonal of `a`."""
    return wrap(jnp.eye(a.shape[-2], a.shape[-1], dtype=bool))


def hermitian_part(a: Tensor) -> Tensor:
    return (a + a.mH) * 0.5


def in_adjoint_form(rule: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Adapt a decomposition's rule that is written as in textbooks, for Re tr(G^H dA)."""

    @functools.wraps(rule)
    def conjugated(g: tuple[Tensor | None, ...], *args: Any, **static: Any) -> Tensor:
        conjugates = tuple(None if part is None else part.conj() for part in g)
        return rule(conjugates, *args, **static).conj()

    return conjugated


# The rest serves forward functions, and so works on arrays.


def times(*matrices: Array) -> Array:
    """The product of the matrices, at full precision."""
    return functools.reduce(functools.partial(jnp.matmul, precision=matmul_precision()), matrices)


def adjoint(a: Array) -> Array:
    return a.mT.conj()


def mirror_lower(a: Array) -> Array:
    """The Hermitian matrix that has the lower triangle of `a`."""
    below = jnp.tril(a, -1)
    return jnp.where(jnp.eye(a.shape[-1], dtype=bool), a.real, below + adjoint(below))


def nan_unless(ok: Array, x: Array) -> Array:
    """`x`, with NaN throughout each element of the batch that is not `ok`."""
    return jnp.where(jnp.expand_dims(ok, range(ok.ndim, x.ndim)), x, jnp.nan)


def identity_unless(ok: Array, a: Array) -> Array:
    """`a`, with the identity standing in for each matrix that is not `ok`."""
    return jnp.where(ok[..., None, None], a, jnp.eye(a.shape[-1], dtype=a.dtype))


def is_finite(a: Array) -> Array:
    return jnp.isfinite(a).all((-2, -1))


def on_finite(decompose: Callable[[Array], Any], a: Array) -> Any:
    """`decompose(a)`, but NaN for a matrix with inf or NaN, on which LAPACK may never return."""
    ok = is_finite(a)
    parts = decompose(jnp.where(ok[..., None, None], a, 0))
    return jax.tree.map(functools.partial(nan_unless, ok), parts)
