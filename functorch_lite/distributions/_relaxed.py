"""Smooth stand-ins for discrete choices, which approach them as the temperature falls."""

from __future__ import annotations

import math
from typing import Any

from functorch_lite._tensor.tensor import Tensor
from functorch_lite.distributions import constraints as c
from functorch_lite.distributions._composed import TransformedDistribution, forwarded
from functorch_lite.distributions._discrete import OfChoices, OfOdds
from functorch_lite.distributions.transforms import ExpTransform, SigmoidTransform
from functorch_lite.distributions.utils import broadcast_all
from functorch_lite.dtypes._limits import finfo
from functorch_lite.nn import functional as F
from functorch_lite.shapes import Shape


class LogitRelaxedBernoulli(OfOdds):
    """The logit of a `RelaxedBernoulli`, which does not saturate."""

    support, has_rsample, _batched = c.real, True, ("_param", "temperature")
    temperature: Tensor

    def __init__(
        self,
        temperature: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        self._set_odds(probs, logits, validate_args, temperature=temperature)
        self.temperature = self._checked("temperature", self.temperature, c.positive)

    def _draw(self, sample_shape: Shape) -> Tensor:
        return (self.logits + self._noise(sample_shape, Tensor.logit)) / self.temperature

    def log_prob(self, value: Any) -> Tensor:
        gap = self.logits - self._value(value) * self.temperature
        return self.temperature.log() + F.logsigmoid(gap) + F.logsigmoid(-gap)


class ExpRelaxedCategorical(OfChoices):
    """The logarithm of a `RelaxedOneHotCategorical`, which does not underflow."""

    support, has_rsample, _batched = c.real_vector, True, ("_param", "temperature")

    def __init__(
        self,
        temperature: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        self._begin(validate_args, temperature, probs, logits)
        expanded, _ = broadcast_all(temperature, self._param[..., 0])
        self.temperature = self._checked("temperature", expanded, c.positive)
        self._param = self._param.expand(*expanded.shape, -1)

    def _draw(self, sample_shape: Shape) -> Tensor:
        scores = self.logits - self._noise(sample_shape, lambda u: (-u.log()).log())
        return (scores / self.temperature.unsqueeze(-1)).log_softmax(-1)

    def log_prob(self, value: Any) -> Tensor:
        scores = self.logits - self._value(value) * self.temperature.unsqueeze(-1)
        count = self._param.shape[-1]
        constant = math.lgamma(count) + (count - 1) * self.temperature.log()
        return scores.log_softmax(-1).sum(-1) + constant


class _ExpAboveZero(ExpTransform):
    """A draw that underflowed to 0 would have a `log_prob` of NaN."""

    def _call(self, x: Tensor) -> Tensor:
        return x.exp().clamp(min=finfo(x.dtype).tiny)


class _Relaxed(TransformedDistribution):
    temperature, probs, logits = map(forwarded, ["temperature", "probs", "logits"])


class RelaxedBernoulli(_Relaxed):
    """Numbers in (0, 1) that are above 1/2 with the chance `probs`, and have gradients."""

    arg_constraints, support = OfOdds.arg_constraints, c.unit_interval

    def __init__(
        self,
        temperature: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        base = LogitRelaxedBernoulli(temperature, probs, logits, validate_args)
        super().__init__(base, SigmoidTransform(), validate_args)


class RelaxedOneHotCategorical(_Relaxed):
    """The Gumbel softmax: vectors of probabilities whose largest is a `Categorical` draw."""

    arg_constraints, support = OfChoices.arg_constraints, c.simplex

    def __init__(
        self,
        temperature: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        base = ExpRelaxedCategorical(temperature, probs, logits, validate_args)
        super().__init__(base, _ExpAboveZero(), validate_args)
