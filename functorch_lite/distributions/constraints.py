"""The sets in which parameters and samples must lie."""

import math
from collections.abc import Callable
from typing import Any

from functorch_lite import linalg
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.dtypes._limits import finfo

__all__ = [
    "Constraint",
    "boolean",
    "greater_than",
    "greater_than_eq",
    "independent",
    "integer_interval",
    "interval",
    "less_than",
    "lower_cholesky",
    "multinomial",
    "nonnegative",
    "nonnegative_integer",
    "one_hot",
    "positive",
    "positive_definite",
    "real",
    "real_vector",
    "simplex",
    "unit_interval",
]


class Constraint:
    """A set of values. Its last `event_dim` dimensions are judged together."""

    is_discrete = False
    event_dim = 0

    def check(self, value: Tensor) -> Tensor:
        """Whether each event lies in the set."""
        raise NotImplementedError(f"{type(self).__name__} does not define check.")

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class _Set(Constraint):
    """A set of values, given by a test."""

    def __init__(
        self, text: str, test: Callable[..., Tensor], event_dim: int = 0, is_discrete: bool = False
    ) -> None:
        self._text, self._test, self.event_dim, self.is_discrete = (
            text,
            test,
            event_dim,
            is_discrete,
        )

    def check(self, value: Tensor) -> Tensor:
        return self._test(value)

    def __repr__(self) -> str:
        return self._text


def _shown(bound: Any) -> str:
    return "its bound" if isinstance(bound, Tensor) else str(bound)


class greater_than(Constraint):
    """The numbers above `lower_bound`."""

    def __init__(self, lower_bound: Any) -> None:
        self.lower_bound = lower_bound

    def check(self, value: Tensor) -> Tensor:
        return value > self.lower_bound

    def __repr__(self) -> str:
        return f"greater than {_shown(self.lower_bound)}"


class greater_than_eq(greater_than):
    """The numbers from `lower_bound` up."""

    def check(self, value: Tensor) -> Tensor:
        return value >= self.lower_bound

    def __repr__(self) -> str:
        return f"at least {_shown(self.lower_bound)}"


class less_than(Constraint):
    """The numbers below `upper_bound`."""

    def __init__(self, upper_bound: Any) -> None:
        self.upper_bound = upper_bound

    def check(self, value: Tensor) -> Tensor:
        return value < self.upper_bound

    def __repr__(self) -> str:
        return f"less than {_shown(self.upper_bound)}"


class interval(Constraint):
    """The numbers between two bounds, which are included."""

    def __init__(self, lower_bound: Any, upper_bound: Any) -> None:
        self.lower_bound, self.upper_bound = lower_bound, upper_bound

    def check(self, value: Tensor) -> Tensor:
        is_inside = (value >= self.lower_bound) & (value <= self.upper_bound)
        return is_inside & (value % 1 == 0) if self.is_discrete else is_inside

    def __repr__(self) -> str:
        kind = "a whole number " if self.is_discrete else ""
        return f"{kind}from {_shown(self.lower_bound)} to {_shown(self.upper_bound)}"


class integer_interval(interval):
    """The whole numbers between two bounds, which are included."""

    is_discrete = True


class independent(Constraint):
    """`base_constraint`, with more of the last dimensions judged together."""

    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        self.base_constraint = base_constraint
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims
        self.is_discrete = base_constraint.is_discrete
        self.event_dim = base_constraint.event_dim + reinterpreted_batch_ndims

    def check(self, value: Tensor) -> Tensor:
        ok, count = self.base_constraint.check(value), self.reinterpreted_batch_ndims
        return ok.all(tuple(range(-count, 0))) if count else ok

    def __repr__(self) -> str:
        return repr(self.base_constraint)


class multinomial(Constraint):
    """Vectors of counts that add up to `upper_bound` at most."""

    is_discrete, event_dim = True, 1

    def __init__(self, upper_bound: int) -> None:
        self.upper_bound = upper_bound

    def check(self, value: Tensor) -> Tensor:
        return (value >= 0).all(-1) & (value.sum(-1) <= self.upper_bound)

    def __repr__(self) -> str:
        return f"counts that add up to {self.upper_bound} at most"


def _is_real(x: Tensor) -> Tensor:
    return ~x.isnan()


def _is_in_simplex(x: Tensor) -> Tensor:
    tolerance = max(1e-6, 16 * finfo(x.dtype).eps)
    return (x >= 0).all(-1) & ((x.sum(-1) - 1).abs() < tolerance)


def _is_one_hot(x: Tensor) -> Tensor:
    return boolean.check(x).all(-1) & (x.sum(-1) == 1)


def _is_lower_cholesky(x: Tensor) -> Tensor:
    return (x.tril() == x).all((-2, -1)) & (x.diagonal(0, -2, -1) > 0).all(-1)


def _is_positive_definite(x: Tensor) -> Tensor:
    return x.isclose(x.mT, atol=1e-6).all((-2, -1)) & (linalg.cholesky_ex(x.detach())[1] == 0)


real = _Set("a number", _is_real)
real_vector = independent(real, 1)
positive, nonnegative, unit_interval = greater_than(0), greater_than_eq(0), interval(0, 1)
boolean, nonnegative_integer = integer_interval(0, 1), integer_interval(0, math.inf)
simplex = _Set("probabilities that add up to 1", _is_in_simplex, 1)
one_hot = _Set("one-hot", _is_one_hot, 1, is_discrete=True)
lower_cholesky = _Set("lower triangular with a positive diagonal", _is_lower_cholesky, 2)
positive_definite = _Set("symmetric and positive definite", _is_positive_definite, 2)
