"""Distributions of one real number."""

# ruff: noqa: RUF012 (`arg_constraints` is a dict in each class, as in PyTorch)

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np

from functorch_lite import special
from functorch_lite._ops.creating.factories import as_tensor
from functorch_lite._ops.sampling.densities import gamma_log_density, log_gamma_draw
from functorch_lite._ops.sampling.random import rand, randn
from functorch_lite._ops.shaping.joining import stack
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.distributions import constraints as c
from functorch_lite.distributions._base import Distribution
from functorch_lite.distributions._multivariate import Dirichlet, inside_unit_interval
from functorch_lite.distributions.utils import times
from functorch_lite.dtypes._limits import finfo
from functorch_lite.shapes import Shape


class _LocationScale(Distribution):
    """`loc + scale * z`. A subclass describes `z`."""

    arg_constraints = {"loc": c.real, "scale": c.positive}
    support, has_rsample, _batched = c.real, True, ("loc", "scale")
    loc: Tensor
    scale: Tensor
    _MEAN: ClassVar[float] = 0
    _STDDEV: ClassVar[float]
    _ENTROPY: ClassVar[float]
    _log_density: ClassVar[Any]
    _cdf: ClassVar[Any]
    _icdf: ClassVar[Any]

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        self._set(validate_args, loc=loc, scale=scale)

    def _standardized(self, value: Any) -> Tensor:
        return (self._value(value) - self.loc) / self.scale

    def _draw(self, sample_shape: Shape) -> Tensor:
        return self.loc + self.scale * self._noise(sample_shape, self._icdf)

    def log_prob(self, value: Any) -> Tensor:
        return self._log_density(self._standardized(value)) - self.scale.log()

    def cdf(self, value: Any) -> Tensor:
        return self._cdf(self._standardized(value))

    def icdf(self, value: Any) -> Tensor:
        return self.loc + self.scale * self._icdf(_chance(value, self.loc))

    def entropy(self) -> Tensor:
        return self.scale.log() + self._ENTROPY

    @property
    def mean(self) -> Tensor:
        return self.loc + self._MEAN * self.scale if self._MEAN else self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def stddev(self) -> Tensor:
        return self.scale * self._STDDEV

    @property
    def variance(self) -> Tensor:
        return self.stddev.square()


def _chance(value: Any, like: Tensor) -> Tensor:
    return value if isinstance(value, Tensor) else as_tensor(value, like.dtype)


class Normal(_LocationScale):
    """The normal distribution with mean `loc` and standard deviation `scale`.

    Example:
        >>> fl.distributions.Normal(0.0, 2.0).log_prob(fl.tensor([0.0, 2.0]))
        tensor([-1.6121, -2.1121])
    """

    _STDDEV, _ENTROPY = 1, 0.5 * math.log(2 * math.pi * math.e)
    _cdf, _icdf = staticmethod(special.ndtr), staticmethod(special.ndtri)

    def _log_density(self, z: Tensor) -> Tensor:
        return -0.5 * z.square() - 0.5 * math.log(2 * math.pi)

    def _draw(self, sample_shape: Shape) -> Tensor:
        shape = self._extended_shape(sample_shape)
        return self.loc + self.scale * randn(shape, dtype=self.loc.dtype)


class Laplace(_LocationScale):
    """The density `exp(-abs(x - loc) / scale) / (2 * scale)`."""

    _STDDEV, _ENTROPY = math.sqrt(2), 1 + math.log(2)

    def _log_density(self, z: Tensor) -> Tensor:
        return -z.abs() - math.log(2)

    def _cdf(self, z: Tensor) -> Tensor:
        tail = z.where(z < 0, -z).exp() / 2
        return tail.where(z < 0, 1 - tail)

    def _icdf(self, p: Tensor) -> Tensor:
        return (2 * p).log().where(p < 0.5, -(2 - 2 * p).log())


class Cauchy(_LocationScale):
    """The Cauchy distribution with median `loc` and half-width `scale`. Its mean is NaN."""

    _MEAN, _STDDEV, _ENTROPY = math.nan, math.inf, math.log(4 * math.pi)

    def _log_density(self, z: Tensor) -> Tensor:
        return -z.square().log1p() - math.log(math.pi)

    def _cdf(self, z: Tensor) -> Tensor:
        return z.new_ones(()).atan2(-z) / math.pi

    def _icdf(self, p: Tensor) -> Tensor:
        tail = (p - 0.5).sign() / (math.pi * p.minimum(1 - p)).tan()
        return tail.where((p - 0.5).abs() > 0.25, (math.pi * (p - 0.5)).tan())


class Gumbel(_LocationScale):
    """The distribution of maxima, whose `cdf` is `exp(-exp(-(x - loc) / scale))`."""

    _MEAN, _STDDEV, _ENTROPY = np.euler_gamma, math.pi / math.sqrt(6), 1 + np.euler_gamma

    def _log_density(self, z: Tensor) -> Tensor:
        return -z - (-z).exp()

    def _cdf(self, z: Tensor) -> Tensor:
        return (-(-z).exp()).exp()

    def _icdf(self, p: Tensor) -> Tensor:
        return -(-p.log()).log()


class StudentT(Distribution):
    """Student's t with `df` degrees of freedom, shifted by `loc` and stretched by `scale`."""

    arg_constraints = {"df": c.positive, "loc": c.real, "scale": c.positive}
    support, has_rsample, _batched = c.real, True, ("df", "loc", "scale")
    df: Tensor
    loc: Tensor
    scale: Tensor

    def __init__(
        self, df: Any, loc: Any = 0.0, scale: Any = 1.0, validate_args: bool | None = None
    ) -> None:
        self._set(validate_args, df=df, loc=loc, scale=scale)

    def _draw(self, sample_shape: Shape) -> Tensor:
        half = self.df.expand(self._extended_shape(sample_shape)) / 2
        spread = ((half.log() - log_gamma_draw(half)) / 2).exp()
        return self.loc + self.scale * spread * randn(half.shape, dtype=half.dtype)

    def _log_normalizer(self) -> Tensor:
        half = self.df / 2
        ratio = half.lgamma() - (half + 0.5).lgamma()
        series = (1 / 8 - (1 / 192 - 1 / (640 * half.square())) / half.square()) / half
        shortfall = series.where(half > 50, ratio + half.log() / 2)  # the lgammas would cancel
        return self.scale.log() + math.log(2 * math.pi) / 2 + shortfall

    def log_prob(self, value: Any) -> Tensor:
        z = (self._value(value) - self.loc) / self.scale
        return -(self.df + 1) / 2 * (z.square() / self.df).log1p() - self._log_normalizer()

    def entropy(self) -> Tensor:
        upper = (self.df + 1) / 2
        return upper * (upper.digamma() - (self.df / 2).digamma()) + self._log_normalizer()

    @property
    def mean(self) -> Tensor:
        return self.loc.where(self.df > 1, math.nan)

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        finite = self.scale.square() * self.df / (self.df - 2)
        return finite.where(self.df > 2, math.inf).where(self.df > 1, math.nan)


class Uniform(Distribution):
    """Every value in `[low, high)` is as likely."""

    has_rsample, _batched = True, ("low", "high")
    low: Tensor
    high: Tensor

    def __init__(self, low: Any, high: Any, validate_args: bool | None = None) -> None:
        self._set(validate_args, low=low, high=high)

    @property
    def arg_constraints(self) -> dict[str, c.Constraint]:
        return {"low": c.less_than(self.high), "high": c.greater_than(self.low)}

    @property
    def support(self) -> c.Constraint:
        return c.interval(self.low, self.high)

    def _draw(self, sample_shape: Shape) -> Tensor:
        x = self.icdf(rand(self._extended_shape(sample_shape), dtype=self.low.dtype))
        return x.where(x < self.high, self.low)  # it may have been rounded up

    def log_prob(self, value: Any) -> Tensor:
        x = self._value(value)
        is_outside = (x < self.low) | (x >= self.high)
        return (-self.entropy()).where(~is_outside, -math.inf).where(~x.isnan(), math.nan)

    def cdf(self, value: Any) -> Tensor:
        return ((self._value(value) - self.low) / (self.high - self.low)).clamp(0, 1)

    def icdf(self, value: Any) -> Tensor:
        return self.low + (self.high - self.low) * value

    def entropy(self) -> Tensor:
        return (self.high - self.low).log()

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def mode(self) -> Tensor:
        return self.high * math.nan

    @property
    def variance(self) -> Tensor:
        return (self.high - self.low).square() / 12


class Exponential(Distribution):
    """The waiting time with the density `rate * exp(-rate * x)`."""

    arg_constraints = {"rate": c.positive}
    support, has_rsample, _batched = c.nonnegative, True, ("rate",)
    rate: Tensor

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        self._set(validate_args, rate=rate)

    def _draw(self, sample_shape: Shape) -> Tensor:
        return -self._noise(sample_shape, Tensor.log) / self.rate

    def log_prob(self, value: Any) -> Tensor:
        return self.rate.log() - self.rate * self._value(value)

    def cdf(self, value: Any) -> Tensor:
        return -(-self.rate * self._value(value)).expm1()

    def icdf(self, value: Any) -> Tensor:
        return -(-_chance(value, self.rate)).log1p() / self.rate

    def entropy(self) -> Tensor:
        return 1 - self.rate.log()

    @property
    def mean(self) -> Tensor:
        return self.rate.reciprocal()

    @property
    def mode(self) -> Tensor:
        return self.rate.new_zeros(self.batch_shape)

    @property
    def variance(self) -> Tensor:
        return self.mean.square()


class Gamma(Distribution):
    """The gamma distribution with the shape `concentration` and the mean `concentration / rate`."""

    arg_constraints = {"concentration": c.positive, "rate": c.positive}
    support, has_rsample, _batched = c.nonnegative, True, ("concentration", "rate")
    concentration: Tensor
    rate: Tensor

    def __init__(self, concentration: Any, rate: Any, validate_args: bool | None = None) -> None:
        self._set(validate_args, concentration=concentration, rate=rate)

    def _draw(self, sample_shape: Shape) -> Tensor:
        x = log_gamma_draw(self.concentration.expand(self._extended_shape(sample_shape))).exp()
        tiny = finfo(x.dtype).tiny
        return (x.clamp(min=2 * tiny) / self.rate).clamp(min=tiny)

    def log_prob(self, value: Any) -> Tensor:
        x = self._value(value)
        # Where the product underflows, the density is a power of it.
        is_tiny = (x > 0) & (x * self.rate < finfo(x.dtype).tiny)
        a, log_rate = self.concentration, self.rate.log()
        near_zero = (a - 1) * (x.log() + log_rate) - a.lgamma()
        return near_zero.where(is_tiny, gamma_log_density(a, x * self.rate)) + log_rate

    def cdf(self, value: Any) -> Tensor:
        return self.concentration.igamma(self.rate * self._value(value))

    def entropy(self) -> Tensor:
        a = self.concentration
        return a - self.rate.log() + a.lgamma() + (1 - a) * a.digamma()

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def mode(self) -> Tensor:
        return ((self.concentration - 1) / self.rate).clamp(min=0)

    @property
    def variance(self) -> Tensor:
        return self.mean / self.rate


class Beta(Distribution):
    """The beta distribution on [0, 1]: `concentration1` pulls it to 1, `concentration0` to 0."""

    arg_constraints = {"concentration1": c.positive, "concentration0": c.positive}
    support, has_rsample, _batched = c.unit_interval, True, ("concentration1", "concentration0")
    concentration1: Tensor
    concentration0: Tensor

    def __init__(
        self, concentration1: Any, concentration0: Any, validate_args: bool | None = None
    ) -> None:
        self._set(validate_args, concentration1=concentration1, concentration0=concentration0)

    @property
    def _dirichlet(self) -> Dirichlet:
        return Dirichlet(stack([self.concentration1, self.concentration0], -1), validate_args=False)

    def _draw(self, sample_shape: Shape) -> Tensor:
        logs = self._dirichlet._log_gammas(sample_shape)
        return inside_unit_interval((logs[..., 0] - logs[..., 1]).sigmoid())

    def log_prob(self, value: Any) -> Tensor:
        x, a, b = self._value(value), self.concentration1, self.concentration0
        return times(a - 1, x.log()) + times(b - 1, (-x).log1p()) - self._dirichlet._log_beta()

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()

    @property
    def mean(self) -> Tensor:
        return self._dirichlet.mean[..., 0]

    @property
    def mode(self) -> Tensor:
        return self._dirichlet.mode[..., 0]

    @property
    def variance(self) -> Tensor:
        total = self.concentration1 + self.concentration0
        return self.concentration1 * self.concentration0 / (total.square() * (total + 1))
