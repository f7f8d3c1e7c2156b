"""The Kullback-Leibler divergence, for the pairs of distributions that have a closed form."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any, TypeVar

from functorch_lite import linalg
from functorch_lite._ops.sampling.densities import constrained
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.distributions._base import Distribution
from functorch_lite.distributions._composed import Independent, TransformedDistribution
from functorch_lite.distributions._continuous import (
    Beta,
    Cauchy,
    Exponential,
    Gamma,
    Gumbel,
    Laplace,
    Normal,
    Uniform,
)
from functorch_lite.distributions._discrete import (
    Bernoulli,
    Binomial,
    Categorical,
    OneHotCategorical,
    Poisson,
)
from functorch_lite.distributions._multivariate import Dirichlet, MultivariateNormal
from functorch_lite.distributions.utils import sum_last, times
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.nn import functional as F
from functorch_lite.shapes import infer_broadcast

__all__ = ["kl_divergence", "register_kl"]

Rule = TypeVar("Rule", bound=Callable[[Any, Any], Tensor])
_RULES: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[Rule], Rule]:
    """A decorator that makes a function `(p, q)` the divergence between two classes."""
    if not all(isinstance(x, type) and issubclass(x, Distribution) for x in (type_p, type_q)):
        reason = f"expected two subclasses of Distribution, got {type_p!r} and {type_q!r}."
        raise ArgumentError(reason, op="register_kl")
    return _between([type_p], [type_q])


def _between(firsts: list[Any], seconds: list[Any]) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(itertools.product(firsts, seconds), rule))
        return rule

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The mean of `p.log_prob(x) - q.log_prob(x)` over draws from `p`, for each of the batch.

    Example:
        >>> D = fl.distributions
        >>> D.kl_divergence(D.Normal(1.0, 1.0), D.Normal(0.0, 1.0))
        tensor(0.5000)
    """
    pairs = itertools.product(type(p).__mro__, type(q).__mro__)
    rule = next((_RULES[pair] for pair in pairs if pair in _RULES), _unknown)
    if rule is not _unknown and p.event_shape != q.event_shape:
        reason = f"the events have the shapes {p.event_shape} and {q.event_shape}."
        raise ShapeError(reason, op="kl_divergence")
    return rule(p, q)


def _unknown(p: Any, q: Any) -> Tensor:
    raise NotImplementedError(
        f"no divergence is known between this {type(p).__name__} and this {type(q).__name__}.\n"
        "Hint: average p.log_prob(x) - q.log_prob(x) over draws from p, or use register_kl."
    )


# Within a family


@register_kl(Normal, Normal)
def _normal(p: Normal, q: Normal) -> Tensor:
    ratio, shift = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return (ratio.square() - 1 + shift.square()) / 2 - ratio.log()


@register_kl(MultivariateNormal, MultivariateNormal)
def _multivariate_normal(p: MultivariateNormal, q: MultivariateNormal) -> Tensor:
    trace = linalg.solve_triangular(q._factor, p._factor, upper=False).square().sum((-2, -1))
    spread = (trace - p.event_shape[0] + q._squared_distance(p.loc)) / 2
    return spread + q._half_log_det() - p._half_log_det()


@register_kl(Laplace, Laplace)
def _laplace(p: Laplace, q: Laplace) -> Tensor:
    ratio, shift = p.scale / q.scale, p.loc - q.loc
    gap = shift.where(shift > 0, -shift)  # with a slope at 0, where the result is smooth
    return ratio * (-gap / p.scale).exp() - 1 + gap / q.scale - ratio.log()


@register_kl(Cauchy, Cauchy)
def _cauchy(p: Cauchy, q: Cauchy) -> Tensor:
    distance = (p.scale - q.scale).square() + (p.loc - q.loc).square()
    return (distance / (4 * p.scale * q.scale)).log1p()


@register_kl(Exponential, Exponential)
def _exponential(p: Exponential, q: Exponential) -> Tensor:
    ratio = q.rate / p.rate
    return ratio - 1 - ratio.log()


@_between([Gamma, Exponential], [Gamma])
@register_kl(Gamma, Exponential)
def _gamma(p: Any, q: Any) -> Tensor:
    a, b, ratio = _concentration(p), _concentration(q), q.rate / p.rate
    return (a - b) * a.digamma() + (b.lgamma() - a.lgamma()) + a * (ratio - 1) - b * ratio.log()


def _concentration(d: Any) -> Tensor:
    return d.concentration if isinstance(d, Gamma) else d.rate.new_ones(())


@register_kl(Dirichlet, Dirichlet)
def _dirichlet(p: Dirichlet, q: Dirichlet) -> Tensor:
    excess = ((p.concentration - q.concentration) * p._mean_log()).sum(-1)
    return q._log_beta() - p._log_beta() + excess


@register_kl(Beta, Beta)
def _beta(p: Beta, q: Beta) -> Tensor:
    return _dirichlet(p._dirichlet, q._dirichlet)


def _term(p: Tensor, log_p: Tensor, log_q: Tensor, is_impossible: Any) -> Tensor:
    """One outcome's share. `logits` hide a probability that was given as 0."""
    share = p * (log_p - log_q).masked_fill(p == 0, 0)
    return share.where(~((p > 0) & is_impossible), math.inf)


@register_kl(Bernoulli, Bernoulli)
def _bernoulli(p: Any, q: Any) -> Tensor:
    never, always = (q._name == "probs" and q.probs == end for end in (0, 1))
    success = _term(p.probs, F.logsigmoid(p.logits), F.logsigmoid(q.logits), never)
    return success + _term(p._failure, F.logsigmoid(-p.logits), F.logsigmoid(-q.logits), always)


@register_kl(Binomial, Binomial)
def _binomial(p: Binomial, q: Binomial) -> Tensor:
    total = (p.total_count * _bernoulli(p, q)).where(p.total_count <= q.total_count, math.inf)
    reason = "p.total_count must be at least q.total_count for a closed form"
    is_known = (p.total_count >= q.total_count).unsqueeze(0)
    return constrained(total.reshape(*is_known.shape, 1), is_known, reason).reshape(total.shape)


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _categorical(p: Any, q: Any) -> Tensor:
    return _term(p.probs, p.logits, q.logits, q._name == "probs" and q.probs == 0).sum(-1)


@register_kl(Poisson, Poisson)
def _poisson(p: Poisson, q: Poisson) -> Tensor:
    return _term(p.rate, p.rate.log(), q.rate.log(), False) + q.rate - p.rate


@register_kl(Independent, Independent)
def _independent(p: Independent, q: Independent) -> Tensor:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        return _unknown(p, q)
    return sum_last(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@register_kl(TransformedDistribution, TransformedDistribution)
def _transformed(p: TransformedDistribution, q: TransformedDistribution) -> Tensor:
    is_same = p.transforms == q.transforms
    return kl_divergence(p.base_dist, q.base_dist) if is_same else _unknown(p, q)


# Across families: the mean of `-q.log_prob` over `p`, which needs a moment or two, less p's entropy


@_between([Beta, Exponential, Gamma, Gumbel, Laplace, Uniform], [Normal])
def _to_normal(p: Any, q: Normal) -> Tensor:
    return p.variance / (2 * q.variance) - q.log_prob(p.mean) - p.entropy()


@register_kl(Normal, Laplace)
def _normal_to_laplace(p: Normal, q: Laplace) -> Tensor:
    z = (p.loc - q.loc) / (p.scale * math.sqrt(2))
    distance = p.scale * math.sqrt(2) * (z * z.erf() + (-z.square()).exp() / math.sqrt(math.pi))
    return distance / q.scale + (2 * q.scale).log() - p.entropy()


@_between([Exponential, Gamma, Gumbel, Normal, Uniform], [Gumbel])
def _to_gumbel(p: Any, q: Gumbel) -> Tensor:
    t = 1 / q.scale
    if isinstance(p, Normal):  # the logarithm of the mean of exp(-t x)
        log_mean = (t * p.scale).square() / 2 - t * p.loc
    elif isinstance(p, Gumbel):
        log_mean = (1 + t * p.scale).lgamma() - t * p.loc
    elif isinstance(p, Uniform):
        width = t * (p.high - p.low)
        log_mean = (-(-width).expm1() / width).log() - t * p.low
    else:
        log_mean = -_concentration(p) * (t / p.rate).log1p()
    return q.scale.log() + t * (p.mean - q.loc) + (log_mean + t * q.loc).exp() - p.entropy()


def _mean_log(low: Tensor, high: Tensor) -> Tensor:
    """Of a uniform number, if it is positive. An end at 0 adds nothing."""
    ends = times(high, high.log()) - times(low, low.clamp(min=0).log().masked_fill(low < 0, 0))
    return ends / (high - low) - 1


@_between([Beta, Uniform], [Exponential, Gamma])
def _to_gamma(p: Any, q: Any) -> Tensor:
    a, is_beta = _concentration(q), isinstance(p, Beta)
    mean_log = p._dirichlet._mean_log()[..., 0] if is_beta else _mean_log(p.low, p.high)
    total = a.lgamma() - a * q.rate.log() - (a - 1) * mean_log + q.rate * p.mean - p.entropy()
    return total if is_beta else total.where(~(p.low < 0), math.inf)


@register_kl(Uniform, Beta)
def _uniform_to_beta(p: Uniform, q: Beta) -> Tensor:
    logs = (q.concentration1 - 1) * _mean_log(p.low, p.high)
    logs = logs + (q.concentration0 - 1) * _mean_log(1 - p.high, 1 - p.low)
    total = q._dirichlet._log_beta() - logs - p.entropy()
    return total.where(~((p.low < 0) | (p.high > 1)), math.inf)


@_between([Beta, Uniform], [Uniform])
def _to_uniform(p: Any, q: Uniform) -> Tensor:
    is_outside = (q.low > p.support.lower_bound) | (q.high < p.support.upper_bound)
    return (q.entropy() - p.entropy()).where(~is_outside, math.inf)


@register_kl(Bernoulli, Poisson)
def _bernoulli_to_poisson(p: Bernoulli, q: Poisson) -> Tensor:
    return q.rate - times(p.probs, q.rate.log()) - p.entropy()


@_between([Gumbel, Laplace, Normal], [Beta, Exponential, Gamma, Uniform])
@_between([Exponential, Gamma], [Beta, Uniform])
@_between([Poisson], [Bernoulli, Binomial])
def _wider_support(p: Distribution, q: Distribution) -> Tensor:
    return p._first().new_full(infer_broadcast(p.batch_shape, q.batch_shape), math.inf)
