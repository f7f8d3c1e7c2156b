"""Distributions of real vectors."""

# ruff: noqa: RUF012 (`arg_constraints` is a dict in each class, as in PyTorch)

from __future__ import annotations

import math
from typing import Any

from functorch_lite import linalg
from functorch_lite._ops.sampling.densities import log_gamma_draw
from functorch_lite._ops.sampling.random import randn
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.distributions import constraints as c
from functorch_lite.distributions._base import OfVectors, only_one, vectors
from functorch_lite.distributions.utils import times
from functorch_lite.dtypes import result_type
from functorch_lite.dtypes._limits import finfo
from functorch_lite.errors import ShapeError
from functorch_lite.shapes import Shape, infer_broadcast


def inside_unit_interval(x: Tensor) -> Tensor:
    """A draw that was rounded to 0 or 1 would have an infinite `log_prob`."""
    return x.clamp(finfo(x.dtype).tiny, 1 - finfo(x.dtype).eps / 2)


class Dirichlet(OfVectors):
    """Vectors of probabilities, whose mean is in proportion to `concentration`."""

    arg_constraints = {"concentration": c.independent(c.positive, 1)}
    support, has_rsample, _batched = c.simplex, True, ("concentration",)
    concentration: Tensor

    def __init__(self, concentration: Any, validate_args: bool | None = None) -> None:
        vectors("concentration", concentration)
        self._set(validate_args, concentration=concentration)

    def _log_gammas(self, sample_shape: Shape) -> Tensor:
        return log_gamma_draw(self.concentration.expand(self._extended_shape(sample_shape)))

    def _draw(self, sample_shape: Shape) -> Tensor:
        return inside_unit_interval(self._log_gammas(sample_shape).softmax(-1))

    def _log_beta(self) -> Tensor:
        return self.concentration.lgamma().sum(-1) - self.concentration.sum(-1).lgamma()

    def _mean_log(self) -> Tensor:
        return self.concentration.digamma() - self.concentration.sum(-1, True).digamma()

    def log_prob(self, value: Any) -> Tensor:
        return times(self.concentration - 1, self._value(value).log()).sum(-1) - self._log_beta()

    def entropy(self) -> Tensor:
        return self._log_beta() - ((self.concentration - 1) * self._mean_log()).sum(-1)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.concentration.sum(-1, True)

    @property
    def mode(self) -> Tensor:
        excess = (self.concentration - 1).clamp(min=0)
        corner = excess.new_zeros(self.event_shape).at[0].set(1)  # then every corner is a mode
        return corner.where((self.concentration < 1).all(-1, True), excess / excess.sum(-1, True))

    @property
    def variance(self) -> Tensor:
        total = self.concentration.sum(-1, True)
        return self.mean * (total - self.concentration) / (total * (total + 1))


class MultivariateNormal(OfVectors):
    """The normal distribution of vectors with mean `loc`. Give one of the three matrices.

    Args:
        loc: the mean.
        covariance_matrix: positive definite.
        precision_matrix: its inverse.
        scale_tril: its lower Cholesky factor, which is the cheapest to give.
        validate_args: whether to check the parameters and values.
    """

    arg_constraints = {
        "loc": c.real_vector,
        "covariance_matrix": c.positive_definite,
        "precision_matrix": c.positive_definite,
        "scale_tril": c.lower_cholesky,
    }
    support, has_rsample, _batched = c.real_vector, True, ("loc", "scale_tril")
    _shared: tuple[Any, Any] = (None, None)  # `scale_tril`, and what it was broadcast from

    def __init__(
        self,
        loc: Any,
        covariance_matrix: Any = None,
        precision_matrix: Any = None,
        scale_tril: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        name, given = only_one(
            covariance_matrix=covariance_matrix,
            precision_matrix=precision_matrix,
            scale_tril=scale_tril,
        )
        self._begin(validate_args, loc, given)
        loc, matrix = vectors("loc", loc), vectors(name, given, 2)
        size, dtype = loc.shape[-1], result_type(loc, matrix)
        if matrix.shape[-2:] != (size, size):
            reason = f"loc has shape {loc.shape}, so {name} cannot have shape {matrix.shape}."
            raise ShapeError(reason, op=type(self).__name__)
        factor = self._checked(name, matrix.to(dtype), self.arg_constraints[name])
        if name == "covariance_matrix":
            factor = linalg.cholesky(factor)
        elif name == "precision_matrix":  # it is U @ U.mT, for an upper triangular U
            factor = _inverse(linalg.cholesky(factor.flip(-2, -1)).flip(-2, -1).mT)
        batch = infer_broadcast(loc.shape[:-1], matrix.shape[:-2])
        self.loc = self._checked("loc", loc.to(dtype), c.real_vector).expand(*batch, size)
        self.scale_tril = factor.expand(*batch, size, size)
        self._shared = self.scale_tril, factor

    @property
    def _factor(self) -> Tensor:
        return self._shared[1] if self._shared[0] is self.scale_tril else self.scale_tril

    def _draw(self, sample_shape: Shape) -> Tensor:
        noise = randn(self._extended_shape(sample_shape), dtype=self.loc.dtype)
        return self.loc + (noise.unsqueeze(-2) @ self._factor.mT).squeeze(-2)

    def _squared_distance(self, x: Tensor) -> Tensor:
        """All the vectors that share a matrix are solved for together, as its columns."""
        offset = x - self.loc
        factor = self._factor.to(offset.dtype)
        split = offset.ndim + 1 - factor.ndim
        columns = offset.reshape(offset.shape[:split].numel(), *offset.shape[split:]).movedim(0, -1)
        solved = linalg.solve_triangular(factor, columns, upper=False)
        return solved.square().sum(-2).movedim(-1, 0).reshape(offset.shape[:-1])

    def _half_log_det(self) -> Tensor:
        return self._factor.diagonal(0, -2, -1).log().sum(-1).expand(self.batch_shape)

    def log_prob(self, value: Any) -> Tensor:
        constant = self.loc.shape[-1] * math.log(2 * math.pi)
        return -(self._squared_distance(self._value(value)) + constant) / 2 - self._half_log_det()

    def entropy(self) -> Tensor:
        return self._half_log_det() + self.loc.shape[-1] * math.log(2 * math.pi * math.e) / 2

    @property
    def covariance_matrix(self) -> Tensor:
        """The covariance of each distribution in the batch."""
        return (self._factor @ self._factor.mT).expand(self.scale_tril.shape)

    @property
    def precision_matrix(self) -> Tensor:
        """The inverse of the covariance."""
        inverse = _inverse(self._factor)
        return (inverse.mT @ inverse).expand(self.scale_tril.shape)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return self._factor.square().sum(-1).expand(self.loc.shape)


def _inverse(lower: Tensor) -> Tensor:
    return linalg.solve_triangular(lower, lower.new_ones(lower.shape[-1]).diag(), upper=False)
