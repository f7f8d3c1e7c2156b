"""Dividing by the gaps in a spectrum, which close where eigenvalues or singular values repeat."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops.linalg.common import constant, on_diagonal, times
from functorch_lite._ops.linalg.mixing import recompose, unless_sloped, watched
from functorch_lite._rules import DEGENERATE, Array, Tensor, define_op, scale, wrap

# A decomposition returns equal values as ones that differ by a few roundings.
_ROUNDINGS = 8


@define_op(elementwise=True, linear="x", keeps_rule=DEGENERATE)
def _over_gap(x: Array, gap: Array) -> Array:
    """`x / gap`, where 0 / 0 is 0 and anything else over 0 is NaN."""
    closed = gap == 0
    return jnp.where(closed & (x != 0), jnp.nan, x / jnp.where(closed, 1, gap))


# The op is its own adjoint. So a rule that calls it stays linear as far as JAX can see, and
# forward mode, which transposes that rule, gives NaN for the same vectors as reverse mode.
@_over_gap.defvjp
def _over_gap_vjp(g: Tensor, out: Tensor, x: Tensor, gap: Tensor) -> tuple[Tensor, Tensor]:
    return _over_gap(g, gap), -_over_gap(scale(g, out), gap)


def over_gap(x: Tensor, gap: Tensor, closed: Array) -> Tensor:
    """`x / gap`, but NaN where the gap is `closed` and `x` is not zero."""
    return _over_gap(x, gap.masked_fill(wrap(closed), 0))


def undetermined(g: Tensor, columns: Array | bool = True) -> Tensor:
    """The cotangent of some vectors, with NaN where it reaches the ones that `columns` marks."""
    return _over_gap(g, wrap(jnp.logical_not(columns).astype(g.dtype)))


def _rounding(size: Array) -> Array:
    return _ROUNDINGS * jnp.finfo(size.dtype).eps * size


def _distances(values: Array) -> Array:
    """From each value to each other one, and inf from a value to itself."""
    between = abs(values[..., None, :] - values[..., None])
    return jnp.where(jnp.eye(values.shape[-1], dtype=bool), jnp.inf, between)


def _ties(values: Array) -> Array:
    """Which pairs of values are equal up to their own rounding."""
    size = abs(values)
    return _distances(values) <= _rounding(jnp.maximum(size[..., None, :], size[..., None]))


def probe_of(values: Array, also_zero: bool = False) -> Array:
    """1 at each value that is tied with another, and 0 elsewhere. See `mixing.py`."""
    return (_ties(values).any(-1) | (also_zero & (values == 0))).astype(values.real.dtype)


def _stirred(slopes: Tensor, values: Tensor) -> Tensor:
    """What `diag(slopes)` gains if the vectors of tied values turn by far less than a rounding.

    Any basis of those vectors is as good as another, and for equal slopes this is exactly zero. But
    a change that mixes tied values now moves them, so that a second derivative notices it.
    """
    places = jnp.sqrt(jnp.arange(values.shape[-1], dtype=values.real.dtype))
    angles = (places - places[:, None]) * jnp.finfo(values.dtype).eps ** 2
    steps = slopes.unsqueeze(-2) - slopes.unsqueeze(-1)
    return scale(steps, wrap(jnp.where(_ties(constant(values)), angles, 0)))


def values_gradient(
    g: tuple[Tensor, Tensor], out: tuple[Tensor, Tensor], left: Tensor, right: Tensor
) -> Tensor:
    """The gradient for an op that gives only the values of `left @ diag(values) @ right`.

    Its outputs are the values and a probe, which shows whether a higher order uses the vectors.
    """
    slopes, (values, probe) = unless_sloped(*g), out
    stirred = left.detach() @ _stirred(slopes, values).to(left.dtype) @ right.detach()
    return recompose(watched(left, probe), slopes, right) + stirred


@define_op(linear="x + g_vectors", keeps_rule=DEGENERATE)
def _unless_cancelled(x: Array, g_vectors: Array, gaps: Array) -> Array:
    """`x`, or NaN if the rounding of `g_vectors`, divided by `gaps`, is a visible part of it."""
    noise = 2 * _rounding(abs(g_vectors) / gaps[..., None, :])
    noise, size = (abs(y).max((-2, -1), keepdims=True, initial=0) for y in (noise, x))
    return jnp.where(noise > size, jnp.nan, x)


@_unless_cancelled.defvjp
def _unless_cancelled_vjp(g: Tensor, out: Tensor, *inputs: Tensor) -> tuple[Tensor, None, None]:
    return g, None, None


class Spectrum:
    """The values of a decomposition, for which `a @ right = left * values`, and which repeat.

    Small values are told apart however large the others are, unless both are zero up to rounding.
    If `strict`, they also count as repeated when their own uncertainty could close the gap. That
    is for `eig`, whose cotangents have often cancelled before `in_own_basis` can see their size.
    """

    def __init__(
        self, a: Array, left: Tensor, values: Tensor, right: Tensor, strict: bool = False
    ) -> None:
        u, w, v = constant(left), constant(values), constant(right)
        self.values = values
        self._resolution = _rounding(abs(w).max(-1, keepdims=True, initial=0))
        # A value is uncertain by the rounding of the entries that its own vectors meet, which is
        # little if the matrix merely has one large row and column, and by the solver's error.
        from_entries = _rounding((abs(u) * times(abs(a), abs(v))).sum(-2))
        from_solver = abs((u.conj() * times(a, v)).sum(-2) - w)
        self.is_zero = abs(w) <= jnp.minimum(from_entries + 2 * from_solver, self._resolution)
        self.equal = _ties(jnp.where(self.is_zero, 0, w))
        if strict:
            doubt = jnp.minimum(from_entries / _ROUNDINGS + from_solver, self._resolution) / 2
            self.equal |= _distances(w) <= doubt[..., None, :] + doubt[..., None]

    def guard_repeated(self, g: Tensor) -> Tensor:
        """The cotangent of a vector for each value, with NaN where it reaches one that repeats."""
        return undetermined(g, self.equal.any(-2, keepdims=True))

    def guard_defective(self, g: Tensor, vectors: Tensor) -> Tensor:
        """The cotangent of eigenvalues, with NaN where it reaches equal ones with one vector."""
        cosines = abs(constant(vectors.mH @ vectors))
        return undetermined(g, ((cosines >= 1 - _rounding(cosines)) & self.equal).any(-1))

    def over_differences(self, x: Tensor) -> Tensor:
        """`x[i, j] / conj(values[j] - values[i])`, with zeros on the diagonal."""
        w = self.values.conj()
        gaps = w.unsqueeze(-2) - w.unsqueeze(-1)
        return over_gap(x.masked_fill(on_diagonal(x), 0), gaps, self.equal)

    def in_own_basis(self, turns: Tensor, slopes: Tensor, g_vectors: Tensor) -> Tensor:
        """`turns + diag(slopes)`: the gradient, in the basis of the vectors.

        Small values may be closer than the rounding of the largest. A logarithm or a power still
        tells them apart, but `exp` may not, and `turns` is then rounding error over a tiny gap.
        """
        gaps = _distances(constant(self.values))
        is_narrow = (gaps <= self._resolution[..., None]) & ~self.equal
        narrowest = jnp.where(is_narrow, gaps, jnp.inf).min(-1, initial=jnp.inf)
        total = turns + slopes.diag_embed() + _stirred(slopes, self.values)
        return _unless_cancelled(total, g_vectors, wrap(narrowest))
