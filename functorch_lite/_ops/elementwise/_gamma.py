"""The gamma function and its kin on arrays, by series where XLA's formulas cancel or overflow."""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from functorch_lite._ops.elementwise._series import horner
from functorch_lite._rules.opaque import difference

_LARGE = 12  # the shape from which Temme's expansion is good to double precision


def _terms(x: Array) -> int:
    """How many terms the series here need, which all shrink by a factor of 3 or more."""
    return 32 if x.dtype == jnp.float64 else 14


# The logarithm of the gamma function


@functools.cache
def _series_at_two(terms: int) -> tuple[float, ...]:
    """The Taylor coefficients of `lgamma(2 + t)`: `(zeta(k) - 1) * (-1) ** k / k` from k = 2."""

    def zeta_less_one(k: int, n: int = 1000) -> float:  # Euler-Maclaurin, from the nth term on
        rest = n**-k * (n / (k - 1) + 0.5 + k / (12 * n))
        return math.fsum([rest, *(j**-k for j in range(2, n))])

    return 0.0, 1 - np.euler_gamma, *(zeta_less_one(k) * (-1) ** k / k for k in range(2, terms))


def _lgamma_near_two(t: Array) -> Array:
    return horner(t, _series_at_two(_terms(t)))


def lgamma(x: Array) -> Array:
    """XLA's is off by a few roundings of 1, even at its zeros. Here `x` is stepped to near 2."""
    is_near = (x > -0.5) & (x < 7.5)
    near = jnp.where(is_near, x, 2)
    whole = jnp.round(near)
    t = near - whole
    below = jnp.log1p(jnp.where(whole < 2, t, 0)) + jnp.log(jnp.where(whole < 1, jnp.abs(t), 1))
    above = jnp.log(math.prod(jnp.where(whole > k, k + t, 1) for k in range(2, 7)))
    return jnp.where(is_near, _lgamma_near_two(t) - below + above, lax.lgamma(x))


def digamma(x: Array) -> Array:
    """Around the zero at 1.46, this is the derivative of the series for `lgamma`."""
    is_near = (x > 0.5) & (x < 2.5)
    near = jnp.where(is_near, x, 2)
    slopes = tuple(k * c for k, c in enumerate(_series_at_two(_terms(x) + 2)))[1:]
    series = horner(near - jnp.round(near), slopes) - jnp.where(near < 1.5, 1 / near, 0)
    return jnp.where(is_near, series, jnp.where(x == 0, -1 / x, lax.digamma(x)))


# The Hurwitz zeta function


def _zeta(s: Array, q: Array) -> Array:
    """XLA's underflows before the result does for a large `q`, and is NaN for a large `s`."""
    is_far, is_steep = q > 1000 * s, (s > 100) & (q > 0)
    far = q ** (1 - s) * (1 / (s - 1) + (0.5 + s / (12 * q)) / q)
    total = lax.zeta(s, q)
    total = jnp.where(is_steep & jnp.isnan(total), q**-s + (q + 1) ** -s, total)
    return jnp.where(is_far & (s > 1), far, total)


def hurwitz(s: Array, q: Array) -> Array:
    """The sum of `(q + k) ** -s` over k >= 0.

    XLA's is wrong once q is below about -9. For q < 0, the positive terms start at q - floor(q),
    and the negative ones mirror those from ceil(q) - q up to, but without, 1 - q.
    """
    s, q = jnp.broadcast_arrays(s, q)
    mirrored = (q < 0) & (q != jnp.floor(q)) & (s == jnp.floor(s)) & (s > 1)
    starts = jnp.stack([jnp.where(mirrored, q - jnp.floor(q), q), jnp.ceil(q) - q, 1 - q])
    positive, negative, beyond = _zeta(jnp.broadcast_to(s, starts.shape), starts)
    total = jnp.where(mirrored, positive + (1 - 2 * (s % 2)) * (negative - beyond), positive)
    is_pole = (q <= 0) & (q == jnp.floor(q))
    return jnp.where(s < 1, jnp.nan, jnp.where(is_pole, jnp.inf, total))


# The incomplete gamma functions P and Q = 1 - P, of shape a at the point x.
#
# XLA's carry the factor exp(a log(x) - x - lgamma(a)), whose terms cancel for a large a. With
# m = x / a - 1 and eta ** 2 / 2 = m - log(1 + m), that factor is
#     exp(-a eta ** 2 / 2) sqrt(a / 2 pi) / G,
# where G is the gamma function over Stirling's formula. Substituting eta for x in the integral,
#     Q = sqrt(a / 2 pi) / G * (the integral from eta on of exp(-a z ** 2 / 2) f(z)),  f = eta / m.
# Write f(z) = G + z b(z) - b'(z) / a. Then G = 1 + b[1] / a, b[k - 1] = f[k] + (k + 1) b[k + 1] / a
# for the Taylor coefficients, and the integral is Temme's
#     Q = erfc(eta sqrt(a / 2)) / 2 + exp(-a eta ** 2 / 2) b(eta) / (sqrt(2 pi a) G).


@functools.cache
def _series_of_f(terms: int) -> tuple[float, ...]:
    m = [0.0, 1.0]  # in powers of eta, from m m' = eta (1 + m)
    for k in range(2, terms + 1):
        m.append((m[k - 1] - sum(j * m[j] * m[k + 1 - j] for j in range(2, k))) / (k + 1))
    f = [1.0]
    for k in range(1, terms):
        f.append(-sum(m[j + 1] * f[k - j] for j in range(1, k + 1)))
    return tuple(f)


def _series_of_b(a: Array) -> list[Array]:
    inverse, b = 1 / a, [jnp.zeros_like(a)] * 2
    for k, coefficient in reversed([*enumerate(_series_of_f(_terms(a)))][1:]):
        b.insert(0, coefficient + (k + 1) * inverse * b[1])
    return b[:-2]


def _eta(a: Array, x: Array) -> tuple[Array, Array]:
    """`eta`, and whether it is within about 1 of 0, where the series in it are short."""
    m = difference(x, a) / a
    is_central = (m > -0.7) & (m < 2)
    near, ratio = jnp.where(is_central, m, 0), jnp.where(is_central, 2, x / a)
    r = near / (2 + near)  # log(1 + m) is 2 atanh(r)
    rest = horner(r * r, tuple(2 / (2 * k + 3) for k in range(_terms(a))))
    central = near * jnp.sqrt(2 * (1 - r * rest / (2 + near)) / (2 + near))
    outer = jnp.sign(m) * jnp.sqrt(2 * (ratio - 1 - jnp.log(ratio)))
    return jnp.where(is_central, central, outer), is_central


def _for_large_shape(a: Array, x: Array, upper: bool) -> Array:
    (eta, is_central), b = _eta(a, x), _series_of_b(a)
    weight = (
        jnp.exp(-0.5 * a * eta * eta) * lax.rsqrt(a) / (math.sqrt(2 * math.pi) * (1 + b[1] / a))
    )
    sign, is_below = 1 if upper else -1, x < a
    central = 0.5 * lax.erfc(sign * eta * jnp.sqrt(0.5 * a))
    central += sign * weight * horner(jnp.where(is_central, eta, 0), b)
    # Further out, the smaller of P and Q has a series whose terms fall quickly.
    term = total = jnp.where(is_below, 1, a / x)
    for k in range(1, _terms(a)):
        term *= jnp.where(is_below, x, a - k) / jnp.where(is_below, a + k, x)
        total += term
    return jnp.where(
        is_central, central, jnp.where(is_below == upper, 1 - weight * total, weight * total)
    )


def _upper_for_small_shape(a: Array, x: Array) -> Array:
    """Q for a < 1/2 and x < 1, where XLA's `1 - P` cancels."""
    exponent = a * jnp.log(x) - (_lgamma_near_two(a) - jnp.log1p(a))
    terms = [(-1) ** k / math.factorial(k) / (a + k) for k in range(1, _terms(a) // 2 + 4)]
    return -jnp.expm1(exponent) - jnp.exp(exponent) * a * x * horner(x, terms)


def _split(a: Array, x: Array) -> tuple[Array, tuple[Array, Array], tuple[Array, Array]]:
    """Where the shape is large, and harmless arguments for that formula and for XLA's."""
    a, x = jnp.broadcast_arrays(a, x)
    is_large = (a >= _LARGE) & (a < jnp.inf) & (x / a > 0) & (x < jnp.inf)
    large = jnp.where(is_large, a, _LARGE), jnp.where(is_large, x, _LARGE)
    return is_large, large, (jnp.where(is_large, 1, a), jnp.where(is_large, 1, x))


def incomplete(a: Array, x: Array, upper: bool) -> Array:
    """Q if `upper`, and otherwise P."""
    is_large, large, other = _split(a, x)
    share = lax.igammac(*other) if upper else lax.igamma(*other)
    if upper:
        is_small = (a > 0) & (a < 0.5) & (x > 0) & (x < 1)
        small = jnp.where(is_small, a, 0.25), jnp.where(is_small, x, 0.5)
        share = jnp.where(is_small, _upper_for_small_shape(*small), share)
    share = jnp.where(is_large, _for_large_shape(*large, upper), share)
    at_infinity = jnp.where(x < jnp.inf, float(upper), jnp.nan)
    return jnp.where((a == jnp.inf) & (x >= 0), at_infinity, share)


def incomplete_by_shape(a: Array, x: Array) -> Array:
    """The derivative of P in `a`."""
    is_large, (shape, point), other = _split(a, x)
    lower = functools.partial(_for_large_shape, x=point, upper=False)
    slope = jax.jvp(lower, (shape,), (jnp.ones_like(shape),))[1]
    return jnp.where(is_large, slope, lax.igamma_grad_a(*other))


def log_density(a: Array, x: Array) -> Array:
    """The logarithm of the derivative of P in `x`."""
    is_large, (shape, point), _ = _split(a, x)
    factor = jnp.sqrt(shape / (2 * math.pi)) / (1 + _series_of_b(shape)[1] / shape)
    large = jnp.log(factor / point) - 0.5 * shape * _eta(shape, point)[0] ** 2
    return jnp.where(is_large, large, jnp.where(a == 1, 0, (a - 1) * jnp.log(x)) - x - lgamma(a))
