"""Distributions of counts and of choices."""

# ruff: noqa: RUF012 (`arg_constraints` is a dict in each class, as in PyTorch)

from __future__ import annotations

import math
from typing import Any, ClassVar

from functorch_lite._ops.creating.ranges import arange
from functorch_lite._ops.sampling.densities import binomial_draw, gamma_log_density
from functorch_lite._ops.sampling.distributions import poisson
from functorch_lite._tensor.tensor import Tensor, host_value
from functorch_lite.distributions import constraints as c
from functorch_lite.distributions._base import Distribution, OfVectors, only_one, vectors
from functorch_lite.distributions.utils import broadcast_all, probs_to_logits, times
from functorch_lite.errors import ArgumentError
from functorch_lite.nn import functional as F
from functorch_lite.shapes import Shape, infer_broadcast


class OfOdds(Distribution):
    """Has the chance of a success, which was given as `probs` or as `logits`."""

    arg_constraints = {"probs": c.unit_interval, "logits": c.real}
    _param: Tensor

    def _set_odds(self, probs: Any, logits: Any, validate_args: bool | None, **others: Any) -> None:
        self._name, given = only_one(probs=probs, logits=logits)
        self._set(validate_args, _param=given, **others)
        self._param = self._checked(self._name, self._param, self.arg_constraints[self._name])

    @property
    def probs(self) -> Tensor:
        """The chance of a success."""
        return self._param if self._name == "probs" else self._param.sigmoid()

    @property
    def logits(self) -> Tensor:
        """The log odds of a success. From `probs` they are finite, as in PyTorch."""
        return self._param if self._name == "logits" else probs_to_logits(self._param, True)

    @property
    def param_shape(self) -> Shape:
        """The shape of `probs` and `logits`."""
        return self._param.shape

    @property
    def _failure(self) -> Tensor:
        return 1 - self._param if self._name == "probs" else (-self._param).sigmoid()

    def _log_chance(self, successes: Tensor, failures: Tensor) -> Tensor:
        logits = self.logits
        return times(successes, F.logsigmoid(logits)) + times(failures, F.logsigmoid(-logits))


class Bernoulli(OfOdds):
    """1 with the chance `probs`, or with the log odds `logits`, and otherwise 0."""

    support, has_enumerate_support, _batched = c.boolean, True, ("_param",)

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self._set_odds(probs, logits, validate_args)

    def _draw(self, sample_shape: Shape) -> Tensor:
        probs = self.probs.expand(self._extended_shape(sample_shape))
        return probs.bernoulli().where(~probs.isnan(), math.nan)

    def log_prob(self, value: Any) -> Tensor:
        x = self._value(value)
        return self._log_chance(x, 1 - x)

    def entropy(self) -> Tensor:
        return -self._log_chance(self.probs, self._failure)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(arange(2, dtype=self._param.dtype), expand)

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).to(self._param.dtype).where(self.probs != 0.5, math.nan)

    @property
    def variance(self) -> Tensor:
        return self.probs * self._failure


class Binomial(OfOdds):
    """The number of successes in `total_count` trials, each with the chance `probs`."""

    arg_constraints = {"total_count": c.nonnegative_integer, **OfOdds.arg_constraints}
    has_enumerate_support, _batched = True, ("_param", "total_count")
    total_count: Tensor

    def __init__(
        self,
        total_count: Any = 1,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        self._set_odds(probs, logits, validate_args, total_count=total_count)
        self._count = total_count if isinstance(total_count, int) else None  # known under `jit`

    @property
    def support(self) -> c.Constraint:
        return c.integer_interval(0, self.total_count)

    def _draw(self, sample_shape: Shape) -> Tensor:
        count = self.total_count.expand(self._extended_shape(sample_shape))
        rare = binomial_draw(count, self.probs.minimum(self._failure))
        return rare.where(self.probs < 0.5, count - rare)

    def log_prob(self, value: Any) -> Tensor:
        k, n = self._value(value), self.total_count
        ways = (n + 1).lgamma() - (k + 1).lgamma() - (n - k + 1).lgamma()
        return ways + self._log_chance(k, n - k)

    def entropy(self) -> Tensor:
        logs = self.log_prob(self.enumerate_support(False))
        return -times(logs.exp(), logs).sum(0)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        if (count := self._count) is None:
            hint = "give total_count as a Python int."
            counts = host_value(self.total_count, "enumerate_support", hint)
            if (count := int(counts.max())) != counts.min():
                self._lacks("enumerate_support or entropy where total_count varies")
        return self._enumerated(arange(count + 1, dtype=self._param.dtype), expand)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def mode(self) -> Tensor:
        return ((self.total_count + 1) * self.probs).floor().minimum(self.total_count)

    @property
    def variance(self) -> Tensor:
        return self.mean * self._failure


class Poisson(Distribution):
    """The number of independent events, of which `rate` are expected."""

    arg_constraints = {"rate": c.nonnegative}
    support, _batched = c.nonnegative_integer, ("rate",)
    rate: Tensor

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        self._set(validate_args, rate=rate)

    def _draw(self, sample_shape: Shape) -> Tensor:
        return poisson(self.rate.expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Any) -> Tensor:
        return gamma_log_density(self._value(value) + 1, self.rate)

    @property
    def mean(self) -> Tensor:
        return self.rate

    @property
    def mode(self) -> Tensor:
        return self.rate.floor()

    @property
    def variance(self) -> Tensor:
        return self.rate


def _are_weights(x: Tensor) -> Tensor:
    return (x >= 0).all(-1) & (x.sum(-1) > 0) & x.sum(-1).isfinite()


_UNNORMALIZED = {
    "probs": c._Set("finite and not negative, with a positive one in each row", _are_weights, 1),
    "logits": c._Set(
        "free of NaN and +inf, with a finite one in each row", lambda x: x.amax(-1).isfinite(), 1
    ),
}


class OfChoices(OfVectors):
    """Has a chance for each category. They are normalised as they are read, so updates are safe."""

    arg_constraints = {"probs": c.simplex, "logits": c.real_vector}
    _batched: ClassVar[tuple[str, ...]] = ("_param",)

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self._name, given = only_one(probs=probs, logits=logits)
        self._begin(validate_args, given)
        self._param = self._checked(
            self._name, vectors(self._name, given), _UNNORMALIZED[self._name]
        )

    @property
    def probs(self) -> Tensor:
        """The chance of each category, along the last dimension."""
        x = self._param
        return x / x.sum(-1, True) if self._name == "probs" else x.softmax(-1)

    @property
    def logits(self) -> Tensor:
        """The logarithms of the chances. From `probs` they are finite, as in PyTorch."""
        return (
            self._param.log_softmax(-1) if self._name == "logits" else probs_to_logits(self.probs)
        )

    @property
    def param_shape(self) -> Shape:
        """The shape of `probs` and `logits`."""
        return self._param.shape

    def _choose(self, sample_shape: Shape) -> Tensor:
        shape = sample_shape + self.batch_shape
        if not shape.numel():
            return self._param.new_zeros(shape).long()
        rows = self.probs.reshape(-1, self._param.shape[-1])
        return rows.multinomial(sample_shape.numel(), replacement=True).mT.reshape(shape)

    def _entropy_of_one(self) -> Tensor:
        return -times(self.probs, self.logits).sum(-1)

    def _one_hot(self, index: Tensor) -> Tensor:
        hot = F.one_hot(index, self._param.shape[-1]).to(self._param.dtype)
        return hot.where(~self._param.isnan(), math.nan)


class Categorical(OfChoices):
    """The index of one category, with chances in proportion to `probs` or to `exp(logits)`.

    Example:
        >>> policy = fl.distributions.Categorical(logits=fl.zeros(4))
        >>> policy.log_prob(policy.sample(key=0)).exp()
        tensor(0.2500)
    """

    has_enumerate_support = True

    def _shapes(self) -> tuple[Shape, Shape]:
        return self._param.shape[:-1], Shape(())

    @property
    def support(self) -> c.Constraint:
        return c.integer_interval(0, self._param.shape[-1] - 1)

    def _draw(self, sample_shape: Shape) -> Tensor:
        return self._choose(sample_shape)

    def log_prob(self, value: Any) -> Tensor:
        x = self._validate_sample(value)
        shape = infer_broadcast(x.shape, self.batch_shape)
        logits = self.logits.expand(*shape, self._param.shape[-1])
        chosen = logits.gather(-1, x.long().expand(shape).unsqueeze(-1)).squeeze(-1)
        return chosen.where(~x.isnan(), math.nan) if x.is_floating_point() else chosen

    def entropy(self) -> Tensor:
        return self._entropy_of_one()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(arange(self._param.shape[-1]), expand)

    @property
    def mean(self) -> Tensor:
        return self._param.new_full(self.batch_shape, math.nan)

    @property
    def mode(self) -> Tensor:
        return self._param.argmax(-1)

    @property
    def variance(self) -> Tensor:
        return self.mean


class OneHotCategorical(OfChoices):
    """A `Categorical` whose draws are one-hot vectors."""

    support, has_enumerate_support = c.one_hot, True

    def _draw(self, sample_shape: Shape) -> Tensor:
        return self._one_hot(self._choose(sample_shape))

    def log_prob(self, value: Any) -> Tensor:
        x = self._value(value)
        chosen = self.logits.where(F.one_hot(x.argmax(-1), x.shape[-1]).bool(), 0).sum(-1)
        return chosen.where(~x.isnan().any(-1), math.nan)

    def entropy(self) -> Tensor:
        return self._entropy_of_one()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(self._param.new_ones(self.event_shape).diag(), expand)

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return F.one_hot(self._param.argmax(-1), self._param.shape[-1])

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)


class Multinomial(OfChoices):
    """How often each category is chosen in `total_count` draws."""

    def __init__(
        self,
        total_count: int = 1,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(total_count, int) or total_count < 0:
            reason = (
                f"total_count must be one Python int that is not negative, not {total_count!r}."
            )
            raise ArgumentError(reason, op="Multinomial")
        super().__init__(probs, logits, validate_args)
        self.total_count = total_count

    @property
    def support(self) -> c.Constraint:
        return c.multinomial(self.total_count)

    def _draw(self, sample_shape: Shape) -> Tensor:
        chosen = self._choose(Shape([self.total_count, *sample_shape])).movedim(0, -1)
        counts = chosen.new_zeros(self._extended_shape(sample_shape))
        counts = counts.scatter_add(-1, chosen, chosen.new_ones(chosen.shape))
        return counts.to(self._param.dtype).where(~self._param.isnan(), math.nan)

    def log_prob(self, value: Any) -> Tensor:
        x, logits = broadcast_all(self._value(value), self.logits)
        return (x.sum(-1) + 1).lgamma() + (times(x, logits) - (x + 1).lgamma()).sum(-1)

    def entropy(self) -> Tensor:
        n = self.total_count
        each = Binomial(n, self.probs, validate_args=False)
        counts = each.enumerate_support(False)
        repeats = (each.log_prob(counts).exp() * (counts + 1).lgamma()).sum((0, -1))
        return n * self._entropy_of_one() - math.lgamma(n + 1) + repeats

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)
