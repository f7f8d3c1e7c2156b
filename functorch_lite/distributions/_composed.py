"""Distributions that are made of others."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

from functorch_lite._ops.creating.factories import as_tensor
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.distributions import constraints as c
from functorch_lite.distributions._base import Distribution, Sizes, drawing
from functorch_lite.distributions._continuous import Normal
from functorch_lite.distributions._discrete import Categorical
from functorch_lite.distributions.transforms import (
    ComposeTransform,
    ExpTransform,
    Transform,
    with_event_dim,
)
from functorch_lite.distributions.utils import sum_last
from functorch_lite.errors import ArgumentError, ShapeError
from functorch_lite.shapes import Shape


def forwarded(name: str) -> Any:
    return property(lambda self: getattr(self.base_dist, name), doc=f"The base's `{name}`.")


def _require(kind: type, name: str, value: Any) -> None:
    if not isinstance(value, kind):
        raise ArgumentError(f"{name} must be a {kind.__name__}, not a {type(value).__name__}.")


class Independent(Distribution):
    """A distribution whose last batch dimensions count as part of one event.

    Example:
        >>> normal = fl.distributions.Normal(fl.zeros(5, 3), 1.0)
        >>> list(fl.distributions.Independent(normal, 1).log_prob(fl.zeros(3)).shape)
        [5]
    """

    _batched = ("base_dist",)
    has_rsample, mean, mode, variance = map(forwarded, ["has_rsample", "mean", "mode", "variance"])

    def __init__(
        self,
        base_distribution: Distribution,
        reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:
        _require(Distribution, "base_distribution", base_distribution)
        if not 0 <= reinterpreted_batch_ndims <= len(batch := base_distribution.batch_shape):
            reason = f"cannot take {reinterpreted_batch_ndims} dimensions from the batch {batch}."
            raise ShapeError(reason, op="Independent")
        self._begin(validate_args)
        self.base_dist = base_distribution
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims

    def _shapes(self) -> tuple[Shape, Shape]:
        batch, event = self.base_dist._shapes()
        split = len(batch) - self.reinterpreted_batch_ndims
        return batch[:split], batch[split:] + event

    @property
    def has_enumerate_support(self) -> bool:  # type: ignore[override]
        return self.base_dist.has_enumerate_support and not self.reinterpreted_batch_ndims

    @property
    def support(self) -> c.Constraint | None:
        base = self.base_dist.support
        return base and c.independent(base, self.reinterpreted_batch_ndims)

    def sample(self, sample_shape: Sizes = (), *, key: Any = None) -> Tensor:
        with drawing(key):
            return self.base_dist.sample(sample_shape)

    def _draw(self, sample_shape: Shape) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Any) -> Tensor:
        return sum_last(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return sum_last(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        if self.reinterpreted_batch_ndims:
            self._lacks("enumerate_support")
        return self.base_dist.enumerate_support(expand)


class MixtureSameFamily(Distribution):
    """A `Categorical` chooses among the components, which lie along their last batch dimension."""

    _batched = ("mixture_distribution", "component_distribution")

    def __init__(
        self,
        mixture_distribution: Categorical,
        component_distribution: Distribution,
        validate_args: bool | None = None,
    ) -> None:
        _require(Categorical, "mixture_distribution", mixture_distribution)
        _require(Distribution, "component_distribution", component_distribution)
        weights, components = mixture_distribution.param_shape, component_distribution.batch_shape
        if weights[-1:] != components[-1:] or not weights.is_broadcastable_with(components):
            reason = f"the weights have shape {weights}, and the components' batch is {components}."
            raise ShapeError(reason, op="MixtureSameFamily")
        self._begin(validate_args)
        shape = weights.broadcast_with(components)
        self.mixture_distribution = mixture_distribution.expand(shape[:-1])
        self.component_distribution = (
            component_distribution if shape == components else component_distribution.expand(shape)
        )

    def _shapes(self) -> tuple[Shape, Shape]:
        batch, event = self.component_distribution._shapes()
        return batch[:-1], event

    @property
    def _axis(self) -> int:
        return -1 - len(self.event_shape)

    @property
    def support(self) -> c.Constraint | None:
        if (base := self.component_distribution.support) is None:
            return None

        def test(x: Tensor) -> Tensor:
            return base.check(x.unsqueeze(self._axis)).all(-1)

        return c._Set(repr(base), test, base.event_dim, base.is_discrete)

    def _draw(self, sample_shape: Shape) -> Tensor:
        chosen, event = self.mixture_distribution.sample(sample_shape), self.event_shape
        index = chosen.reshape(*chosen.shape, 1, *[1] * len(event)).expand(*chosen.shape, 1, *event)
        draws = self.component_distribution.sample(sample_shape)
        return draws.gather(self._axis, index).squeeze(self._axis)

    def log_prob(self, value: Any) -> Tensor:
        each = self.component_distribution.log_prob(self._value(value).unsqueeze(self._axis))
        return (each + self.mixture_distribution.logits.log_softmax(-1)).logsumexp(-1)

    def cdf(self, value: Any) -> Tensor:
        return self._average(self.component_distribution.cdf(self._value(value).unsqueeze(-1)))

    def _average(self, each: Tensor) -> Tensor:
        probs = self.mixture_distribution.probs
        return (probs.reshape(*probs.shape, *[1] * len(self.event_shape)) * each).sum(self._axis)

    @property
    def mean(self) -> Tensor:
        return self._average(self.component_distribution.mean)

    @property
    def variance(self) -> Tensor:
        each = self.component_distribution
        return self._average(each.variance + (each.mean - self.mean.unsqueeze(self._axis)).square())


class TransformedDistribution(Distribution):
    """The distribution of a draw from `base_distribution`, after one transform or a list of them.

    Example:
        >>> D = fl.distributions
        >>> squashed = D.TransformedDistribution(D.Normal(20.0, 1.0), D.TanhTransform(cache_size=1))
        >>> action = squashed.rsample(key=0)
        >>> action.item(), squashed.log_prob(action).isfinite().item()
        (1.0, True)
    """

    _batched = ("base_dist",)
    has_rsample = forwarded("has_rsample")

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | Sequence[Transform],
        validate_args: bool | None = None,
    ) -> None:
        _require(Distribution, "base_distribution", base_distribution)
        whole = ComposeTransform(transforms if isinstance(transforms, Sequence) else [transforms])
        base, (batch, event) = base_distribution, base_distribution._shapes()
        if len(batch + event) < whole.event_dim:
            reason = f"the transform needs {whole.event_dim} dimensions, but got {batch + event}."
            raise ShapeError(reason, op=type(self).__name__)
        shape = whole.inverse_shape(whole.forward_shape(batch + event))
        if shape != batch + event:
            base = base.expand(shape[: len(shape) - len(event)])
        if whole.event_dim > len(event):
            base = Independent(base, whole.event_dim - len(event))
        self._begin(validate_args)
        self.base_dist, self.transforms = base, whole._expanded(shape).parts

    @property
    def _whole(self) -> ComposeTransform:
        return ComposeTransform(self.transforms)

    def _shapes(self) -> tuple[Shape, Shape]:
        (batch, event), whole = self.base_dist._shapes(), self._whole
        shape = whole.forward_shape(batch + event)
        return shape[: len(batch)], shape[len(batch) :]

    def expand(self, batch_shape: Sizes, _instance: None = None) -> Self:
        new = super().expand(batch_shape)
        new.transforms = self._whole._expanded(new.base_dist._extended_shape()).parts
        return new

    @property
    def support(self) -> Any:
        if not self.transforms:
            return self.base_dist.support
        return with_event_dim(self.transforms[-1].codomain, len(self.event_shape))

    def sample(self, sample_shape: Sizes = (), *, key: Any = None) -> Tensor:
        with drawing(key):
            return self._whole._detached(self.base_dist.sample(sample_shape))

    def _draw(self, sample_shape: Shape) -> Tensor:
        return self._whole(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Any) -> Tensor:
        y = (
            value if isinstance(value, Tensor) else as_tensor(value) * 1.0
        )  # the cache knows a Tensor
        count = len(self.event_shape)
        checked = self._validate_sample(y)
        total = sum_last(checked.new_zeros(()).where(~checked.isnan(), math.nan), count)
        for transform in reversed(self.transforms):
            x = transform.inv(y)
            growth = transform.log_abs_det_jacobian(x, y)
            total = total - sum_last(growth, count - transform.codomain.event_dim)
            y, count = x, count + transform.domain.event_dim - transform.codomain.event_dim
        return total + self.base_dist.log_prob(y)

    def _flipped(self, chance: Any) -> Any:
        sign = self._whole.sign
        if isinstance(sign, Tensor):
            return as_tensor(chance).where(sign > 0, 1 - chance)
        return chance if sign > 0 else 1 - chance

    def cdf(self, value: Any) -> Tensor:
        return self._flipped(self.base_dist.cdf(self._whole.inv(value)))

    def icdf(self, value: Any) -> Tensor:
        return self._whole(self.base_dist.icdf(self._flipped(value)))


class LogNormal(TransformedDistribution):
    """Numbers whose logarithm is normal, with mean `loc` and standard deviation `scale`."""

    arg_constraints, support = Normal.arg_constraints, c.positive
    loc, scale = forwarded("loc"), forwarded("scale")

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(Normal(loc, scale, validate_args), ExpTransform(), validate_args)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() + self.loc

    @property
    def mean(self) -> Tensor:
        return (self.loc + self.scale.square() / 2).exp()

    @property
    def mode(self) -> Tensor:
        return (self.loc - self.scale.square()).exp()

    @property
    def variance(self) -> Tensor:
        return self.scale.square().expm1() * self.mean.square()
