"""The loops that solve an equation in some arrays. Nothing differentiates them: see `solving.py`.

Each gives its answer and a `miss`, which is 0 if it succeeded, and otherwise says by how much it
failed. Linear systems go to JAX's LU factorisation or its GMRES.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy.sparse.linalg import gmres

from functorch_lite._rules.implicit.packing import from_vector, to_vector

Function = Callable[[Any], Any]

_DENSE = 64  # up to this many real unknowns, a linear system is built and factorised
_KRYLOV = 50  # otherwise GMRES keeps this many vectors
_WORST_RESIDUAL = 1e-3  # rounding excuses no more than this, in a linear system
_HALVINGS = 30  # of a Newton step
_PATIENCE = 5  # steps without a new smallest one, after which rounding has taken over


class Tolerances(NamedTuple):
    rtol: Any
    atol: Any
    stalled: Any  # replaces `rtol` once the steps have stopped shrinking
    linear: Any  # for the relative residual of a linear system


def _largest(x: Any) -> Any:
    return abs(x).max(initial=0)


def _norm(x: Any) -> Any:
    """The Euclidean norm, with no overflow or underflow in the squares."""
    size = _largest(x)
    return size * jnp.linalg.norm(x / jnp.where(size > 0, size, 1))


def _signs(like: Any) -> Any:
    """A fixed vector of 1 and -1, with no pattern that a problem could share."""
    return jax.random.rademacher(jax.random.key(0), like.shape, like.dtype)


class Solver:
    """Solves for the arguments of `function`, which gives arrays of the same `types`."""

    def __init__(
        self,
        function: Callable[..., Sequence[Any]],
        types: Sequence[Any],
        tolerances: Any,
        max_steps: int,
        max_restarts: int,
    ) -> None:
        self.types, self.dtype, self.to = types, tolerances.dtype, Tolerances(*tolerances)
        self.max_steps, self.max_restarts = max_steps, max_restarts
        self.eps = max(float(jnp.finfo(x.dtype).eps) for x in types)
        self.function = lambda x: to_vector(function(*from_vector(x, types)), self.dtype)

    def run(self, method: str, given: Sequence[Any]) -> list[Any]:
        """The arrays that one of the four methods below finds from `given`, and then its miss."""
        answer, miss = getattr(self, method)(to_vector(given, self.dtype))
        return [*from_vector(answer, self.types), miss]

    def fixed_point(self, start: Any) -> tuple[Any, Any]:
        """Iterate a map, of which `function` is the change that it makes."""

        def advance(x: Any) -> tuple[Any, Any, Any]:
            step = self.function(x)
            return x + step, step, True

        return self._iterate(advance, start)

    def root(self, start: Any) -> tuple[Any, Any]:
        """Newton's method. Each step is halved until it lowers the residual."""

        def advance(x: Any) -> tuple[Any, Any, Any]:
            value, jacobian = jax.linearize(self.function, x)
            step, left, _ = self._invert(jacobian, -value, jnp.maximum(self.to.linear, 1e-4))

            def is_too_long(length: Any) -> Any:
                is_lower = _norm(self.function(x + length * step)) <= _norm(value)
                return ~is_lower & (length > 2.0**-_HALVINGS)

            length = lax.while_loop(is_too_long, lambda t: t / 2, jnp.ones((), self.dtype))
            # A residual that fades on long steps, as `exp` does, is about to underflow to zero.
            is_long = _largest(step) > self.eps**0.5 * jnp.maximum(_largest(x), _largest(start))
            fades = is_long & (_largest(value) < 1e3 * jnp.finfo(self.dtype).tiny)
            return jnp.where(fades, jnp.nan, x + length * step), step, left < 0.1

        return self._iterate(advance, start)

    def implicit(self, x: Any) -> tuple[Any, Any]:
        """Accept `x` if its residual is no more than a relative error of `rtol` would cause."""
        value = self.function(x)
        change = self.function(x + self.to.rtol * _signs(x) * x) - value
        bound = self.to.atol + _largest(jnp.where(jnp.isfinite(change), change, 0))
        return x, jnp.where(_largest(value) <= bound, 0, _largest(value))

    def linear(self, b: Any) -> tuple[Any, Any]:
        """Invert `function`. Inf or NaN in `b` gives NaN, but is no fault of the solve."""
        y, left, is_solved = self._invert(self.function, b, self.to.linear)
        miss = jnp.where(is_solved | ~jnp.isfinite(b).all(), 0, left)
        return jnp.where(is_solved, y, jnp.nan), miss

    def _sizes(self, x: Any) -> Any:
        """The largest magnitude in each array."""
        ends = np.cumsum([aval.size * (1 + (aval.dtype.kind == "c")) for aval in self.types])
        return jnp.stack([_largest(part) for part in jnp.split(x, ends[:-1])])

    def _iterate(self, advance: Function, start: Any) -> tuple[Any, Any]:
        """`advance(x)` gives the next `x`, the full step, and whether that step can be trusted."""

        def goes_on(state: tuple[Any, ...]) -> Any:
            x, _, is_done, count, _, _ = state
            return ~is_done & (count < self.max_steps) & jnp.isfinite(x).all()

        def take_step(state: tuple[Any, ...]) -> tuple[Any, ...]:
            x, _, _, count, least, idle = state
            x, step, is_trusted = advance(x)
            steps, sizes, first = self._sizes(step), self._sizes(x), _largest(start)
            # No relative tolerance can be met on the way to a solution of zero.
            floor = self.to.rtol**2 * jnp.maximum(sizes.max(), first)
            is_close = (steps <= self.to.atol + self.to.rtol * sizes + floor).all()
            size = steps.max()
            idle = jnp.where(size < least, 0, idle + 1)
            noise = self.to.atol + self.to.stalled * sizes.max() + 8 * self.eps * first
            is_done = is_close | ((idle >= _PATIENCE) & (size <= noise))
            is_done &= is_trusted & jnp.isfinite(x).all()
            size = jnp.where(is_trusted, size, jnp.inf)
            return x, size, is_done, count + 1, jnp.minimum(least, size), idle

        inf = jnp.full((), jnp.inf, self.dtype)
        x, size, is_done, *_ = lax.while_loop(goes_on, take_step, (start, inf, False, 0, inf, 0))
        return jnp.where(is_done, x, start), jnp.where(is_done, 0, jnp.where(size == 0, inf, size))

    def _invert(self, product: Function, b: Any, rtol: Any) -> tuple[Any, Any, Any]:
        """A `y` with `product(y) = b`, its relative residual, and whether that is small enough."""
        size = _norm(b)
        unit = b / size
        y, left, rounding = (self._factorise if b.size <= _DENSE else self._restart)(
            product, unit, rtol
        )
        is_solved = left <= jnp.maximum(rtol, jnp.minimum(rounding, _WORST_RESIDUAL))
        is_zero = size == 0
        return jnp.where(is_zero, 0, y * size), jnp.where(is_zero, 0, left), is_solved | is_zero

    def _factorise(self, product: Function, b: Any, rtol: Any) -> tuple[Any, Any, Any]:
        matrix = jax.vmap(product, out_axes=1)(jnp.eye(b.size, dtype=b.dtype))
        y = jax.scipy.linalg.lu_solve(jax.scipy.linalg.lu_factor(matrix), b)
        return y, _norm(b - jnp.matmul(matrix, y, precision="highest")), jnp.inf

    def _restart(self, product: Function, b: Any, rtol: Any) -> tuple[Any, Any, Any]:
        """GMRES, restarted here: JAX's has absolute thresholds, and does not say when it fails."""

        def power_step(_: Any, x: Any) -> Any:
            return product(x / _norm(x))

        gain = _norm(lax.fori_loop(0, 2, power_step, _signs(b)))  # about the norm of the matrix

        def cycle(state: tuple[Any, ...]) -> tuple[Any, ...]:
            y, residual, left, count, _ = state
            change, _ = gmres(
                lambda v: product(v) / gain,
                residual / left,
                tol=jnp.maximum(rtol / left / 4, self.eps**0.5),
                restart=_KRYLOV,
                maxiter=1,
                solve_method="incremental",
            )
            new = y + change * (left / gain)
            residual = b - product(new)
            now = _norm(residual)
            is_better = now < left
            y, left = jnp.where(is_better, new, y), jnp.where(is_better, now, left)
            return y, residual, left, count + 1, is_better

        def goes_on(state: tuple[Any, ...]) -> Any:
            _, _, left, count, is_better = state
            return is_better & (left > rtol) & (count < self.max_restarts)

        y, _, left, *_ = lax.while_loop(goes_on, cycle, (jnp.zeros_like(b), b, _norm(b), 0, True))
        return y, left, 32 * self.eps * gain * _norm(y)
