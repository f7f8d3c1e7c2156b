"""Functions of a Hermitian matrix, whose derivatives hold where eigenvalues repeat.

With `A = V diag(w) V^H`, the derivative of `f(A)` along `E` is `V (f[w_i, w_j] * V^H E V) V^H`,
where `f[., .]` is a divided difference. Each further direction adds a point to it. The
eigenvectors are never differentiated.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._ops.linalg.common import (
    adjoint,
    check_square,
    constant,
    hermitian_part,
    identity_unless,
    is_finite,
    require_each,
    require_finite,
    spoil_unless,
    times,
)
from functorch_lite._ops.linalg.differences import divided_difference
from functorch_lite._ops.linalg.eigen import eigh
from functorch_lite._ops.shaping.joining import cat
from functorch_lite._recording.recorder import unrecorded
from functorch_lite._rules import (
    DEGENERATE,
    INEXACT,
    Array,
    Raw,
    Tensor,
    composite,
    define_op,
    require,
    scale,
    wrap,
)
from functorch_lite._rules.implicit.packing import Packed, packed, to_vector
from functorch_lite._rules.no_grad import enable_grad
from functorch_lite._rules.reporting import describe
from functorch_lite._tensor.tensor import is_tensor
from functorch_lite.errors import ArgumentError, ShapeError


@dataclass(frozen=True)
class _Scalar:
    """A function of `(floats, integers, x)`: the two vectors that it closed over, and one number.

    It is differentiated once for each of the last `order` integers, in the float at that position.
    """

    function: Callable[[Array, Array, Array], Array]
    order: int = 0

    def at(self, floats: Array, integers: Array, x: Array) -> Array:
        if not self.order:
            return self.function(floats, integers, x)
        lower = replace(self, order=self.order - 1)
        direction = (jnp.arange(floats.size) == integers[-1]).astype(floats.dtype)
        return jax.jvp(lambda c: lower.at(c, integers[:-1], x), (floats,), (direction,))[1]

    def on_each(self, floats: Array, integers: Array, x: Array) -> Array:
        return jax.vmap(self.at, (None, None, 0))(floats, integers, x.ravel()).reshape(x.shape)


def _in_eigenbasis(f: Callable[[Array], Array], w: Array, *directions: Array) -> Array:
    """The sum of `f[w_i, w_k, ..., w_j] E[i, k] ... E'[., j]`, over the directions' orders."""
    count = len(directions)
    axes = [w.reshape(-1, *[1] * (count - 1 - i)) for i in range(count)]

    def row(i: Array) -> Array:
        weights: Any = 0
        for first, *rest in itertools.permutations(directions):
            product = first[i]
            for direction in rest:
                product = product[..., None] * direction
            weights += product
        terms = jnp.where(weights == 0, 0, weights * divided_difference(f, [w[i], *axes]))
        return terms.sum(tuple(range(count - 1)))

    rows = jnp.arange(len(w))  # one at a time, or a second derivative would hold n ** 3 numbers
    return jax.vmap(row)(rows) if count == 1 else lax.map(row, rows)


@define_op(linear="each directions", keeps_rule=DEGENERATE)
def _spectral(
    a: Array, w: Array, v: Array, floats: Array, integers: Array, *directions: Array, fn: _Scalar
) -> Array:
    """`fn(a)`, differentiated once along each of `directions`. `w` and `v` decompose `a`."""
    f = functools.partial(fn.on_each, floats, integers)

    def of_one(w: Array, v: Array, *directions: Array) -> Array:
        if not directions or not len(w):
            return times(v * f(w), adjoint(v))
        turned = (times(adjoint(v), e, v) for e in directions)
        return times(v, _in_eigenbasis(f, w, *turned), adjoint(v))

    for _ in a.shape[:-2]:
        of_one = jax.vmap(of_one)
    return of_one(w, v, *directions)


# As for `matrix_exp`, the transposed cotangent is one more direction.
@_spectral.defvjp
def _spectral_vjp(
    g: Tensor,
    out: Tensor,
    a: Tensor,
    w: Tensor,
    v: Tensor,
    floats: Tensor,
    integers: Tensor,
    *directions: Tensor,
    fn: _Scalar,
) -> list[Tensor | None]:
    def along(*kept: Tensor) -> Tensor:
        return _spectral(a, w, v, floats, integers, *kept, g.mT, fn=fn).mT

    def for_float(position: Array) -> Tensor:
        marked, slope = wrap(jnp.append(integers.array, position)), replace(fn, order=fn.order + 1)
        return scale(g, _spectral(a, w, v, floats, marked, *directions, fn=slope)).sum()

    positions = jnp.arange(floats.numel(), dtype=integers.dtype)
    g_floats = jax.vmap(for_float)(positions) if positions.size else None
    others = [along(*directions[:i], *directions[i + 1 :]) for i in range(len(directions))]
    return [along(*directions), None, None, g_floats, None, *others]


def _decomposed(input: Tensor) -> tuple[Tensor, Array, Array, Array]:
    """The Hermitian part, its eigenvalues and eigenvectors as constants, and which are valid."""
    check_square(input)
    require_finite(input)
    given = constant(input)
    skew, size = (abs(x).max((-2, -1), initial=0) for x in (given - adjoint(given), given))
    # Rounding passes, and so does the step of a finite difference.
    ok = is_finite(given) & (skew <= 1e-2 * size + 1e-5)
    hint = "if you mean its Hermitian part, pass (A + A.mH) / 2."
    require_each(ok, "is not Hermitian: it differs from its adjoint by {:.2g}.", skew, hint=hint)
    a = hermitian_part(input)
    w, v = eigh(wrap(identity_unless(ok, constant(a))))
    return a, w.array, v.array, ok


def _apply(
    function: Callable[[Array, Array, Array], Array],
    a: Tensor,
    w: Array,
    v: Array,
    ok: Array,
    *closed_over: Array,
) -> Tensor:
    vectors = closed_over or (jnp.zeros(0, w.dtype), jnp.zeros(0, int))
    w = jnp.where(ok[..., None], w, 1)
    return spoil_unless(ok, _spectral(a, *map(wrap, (w, v, *vectors)), fn=_Scalar(function)))


@composite(promote="same", accepts=INEXACT, places="linalg", eager=True)
def matrix_function(A: Tensor, fn: Callable[[Tensor], Tensor]) -> Tensor:
    """`V @ diag(fn(w)) @ V.mH`, for a Hermitian matrix with eigenvalues `w` and eigenvectors `V`.

    Unlike that formula, it has the right derivatives where eigenvalues repeat or nearly do. Its
    gradient is Hermitian. It can also be differentiated for what `fn` closes over.

    Args:
        A: Symmetric or Hermitian matrices [..., n, n].
        fn: An elementwise function of a real tensor, which may give a complex one. It is compiled,
            so it cannot read values.

    Examples:
        >>> corner = lambda A: fl.linalg.matrix_function(A, lambda w: w**3)[0, 1]
        >>> fl.grad(corner)(fl.eye(2)).tolist()
        [[0.0, 1.5], [1.5, 0.0]]
    """
    if not callable(fn):
        raise ArgumentError(f"fn must be a function, not {describe(fn)}.", "pass one like fl.exp.")
    with unrecorded():
        a, w, v, ok = _first_half(A)

    def checked(x: Array) -> Array:
        with enable_grad():
            y = fn(wrap(x))
        if not is_tensor(y) or y.shape != x.shape:
            raise ShapeError(
                f"fn must be elementwise, but for {describe(x)} it gave {describe(y)}.",
                "return a tensor of the same shape. To give each matrix its own fn, use fl.vmap.",
            )
        return y.array.astype(jnp.result_type(x, 1j) if y.is_complex() else x.dtype)

    together = wrap(checked(w))
    with unrecorded():
        function, floats, integers = packed(checked, jax.ShapeDtypeStruct((), w.dtype))
        return _second_half(a, wrap(w), wrap(v), wrap(ok), together, floats, integers, function)


# `fn` runs afresh at each call, so `matrix_function` is two steps with `fn` between them.
@composite(name="linalg.matrix_function")
def _first_half(input: Raw) -> tuple[Tensor, Array, Array, Array]:
    return _decomposed(input)


@composite(name="linalg.matrix_function")
def _second_half(
    a: Raw,
    w: Raw,
    v: Raw,
    ok: Raw,
    together: Raw,
    floats: Sequence[Raw],
    integers: Sequence[Raw],
    function: Packed,
) -> Tensor:
    """`together` is what the function gave for all the eigenvalues at once."""
    parts = [y for x in floats for y in ((x.real, x.imag) if x.is_complex() else (x,))]
    reals = cat([wrap(jnp.zeros(0, w.dtype)), *(x.reshape(-1).to(w.dtype) for x in parts)])
    whole = to_vector([x.array for x in integers], int)
    alone = _Scalar(function).on_each(constant(reals), whole, w.array)
    size = jnp.where(jnp.isfinite(alone), abs(alone), 0).max(-1, keepdims=True, initial=0)
    is_same = jnp.isclose(constant(together), alone, 0, 1e-2 * size + 1e-6, equal_nan=True).all(-1)
    require(
        is_same,
        ArgumentError,
        "fn must be elementwise, but what it gives for one eigenvalue depends on the others.",
        hint="compute a sum or a maximum outside fn, from the matrix or from fl.linalg.eigvalsh.",
    )
    return _apply(function, a, w.array, v.array, ok.array & is_same, reals.array, whole)


def _sqrt(floats: Array, integers: Array, x: Array) -> Array:
    return jnp.sqrt(x)


def _log(floats: Array, integers: Array, x: Array) -> Array:
    return jnp.log(x)


_SHIFT_HINT = "add a small multiple of fl.eye(n)."


@composite(promote="same", accepts=INEXACT, places="linalg")
def matrix_sqrt(A: Tensor) -> Tensor:
    """The positive semidefinite square root of a positive semidefinite matrix.

    Its derivatives hold where eigenvalues repeat, and its gradient is Hermitian. An eigenvalue that
    is negative only by rounding counts as zero, where the slope is infinite.

    Args:
        A: Symmetric or Hermitian matrices [..., n, n].

    Examples:
        >>> fl.linalg.matrix_sqrt(fl.tensor([[5.0, 4.0], [4.0, 5.0]])).round().tolist()
        [[2.0, 1.0], [1.0, 2.0]]
    """
    a, w, v, ok = _decomposed(A)
    least, most = w.min(-1, initial=0), w.max(-1, initial=0)
    is_positive = least >= -8 * w.shape[-1] ** 0.5 * jnp.finfo(w.dtype).eps * most
    problem = "is not positive semidefinite: it has the eigenvalue {:.2g}."
    require_each(is_positive, problem, least, hint=_SHIFT_HINT)
    return _apply(_sqrt, a, jnp.maximum(w, 0), v, ok & is_positive)


@composite(promote="same", accepts=INEXACT, places="linalg")
def matrix_log(A: Tensor) -> Tensor:
    """The Hermitian logarithm of a positive definite matrix, which `matrix_exp` undoes.

    Its derivatives hold where eigenvalues repeat, and its gradient is Hermitian.

    Args:
        A: Symmetric or Hermitian matrices [..., n, n].

    Examples:
        >>> fl.grad(lambda A: fl.linalg.matrix_log(A)[0, 1])(fl.eye(2)).tolist()
        [[0.0, 0.5], [0.5, 0.0]]
    """
    a, w, v, ok = _decomposed(A)
    least = w.min(-1, initial=jnp.inf)
    problem = "is not positive definite: it has the eigenvalue {:.2g}."
    require_each(least > 0, problem, least, hint=_SHIFT_HINT)
    return _apply(_log, a, w, v, ok & (least > 0))
