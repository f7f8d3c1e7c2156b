"""What all distributions share: shapes, checks, keys and `expand`."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, NoReturn, Self

from functorch_lite._ops.creating.factories import as_tensor
from functorch_lite._ops.sampling.densities import constrained
from functorch_lite._ops.sampling.random import at_least_single, rand
from functorch_lite._tensor.random_scope import rng
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.distributions._nodes import Node
from functorch_lite.distributions.constraints import Constraint
from functorch_lite.distributions.utils import broadcast_all
from functorch_lite.dtypes._limits import finfo
from functorch_lite.errors import ArgumentError, DomainError, ShapeError
from functorch_lite.shapes import Shape, infer_expand

Sizes = Sequence[int]


class Distribution(Node):
    """The base class of distributions. Each is a pytree of its parameters, and so is a subclass.

    Args:
        batch_shape: the dimensions along which the parameters differ.
        event_shape: the shape of one draw.
        validate_args: whether to check parameters and the values given to `log_prob` and `cdf`,
            which is the default. A mistake raises an error, or gives NaN under `jit` and `vmap`.

    Example:
        >>> normal = fl.distributions.Normal(fl.zeros(3), 1.0)
        >>> list(normal.log_prob(normal.sample((2,), key=0)).shape)
        [2, 3]
    """

    has_rsample = False
    has_enumerate_support = False
    arg_constraints: Any = {}  # noqa: RUF012 (a subclass may make it a property)
    support: Any = None
    _validate_args = True
    _batched: ClassVar[tuple[str, ...]] = ()  # the attributes that start with the batch's shape
    # Kept so that a module can refuse to hold a distribution whose parameters it would not train.
    _trainable: tuple[Var, ...] = ()

    def __init__(
        self, batch_shape: Sizes = (), event_shape: Sizes = (), validate_args: bool | None = None
    ) -> None:
        self._declared = Shape(batch_shape), Shape(event_shape)
        self._begin(validate_args)
        for name, constraint in self.arg_constraints.items():
            if name in vars(self):
                setattr(self, name, self._checked(name, as_tensor(vars(self)[name]), constraint))

    def _begin(self, validate_args: bool | None, *given: Any) -> None:
        if validate_args is not None:
            self._validate_args = bool(validate_args)
        self._trainable = tuple(x for x in given if isinstance(x, Var) and x.requires_grad)

    def _set(self, validate_args: bool | None, **parameters: Any) -> None:
        """Broadcast, check and keep parameters that all have the batch's shape."""
        self._begin(validate_args, *parameters.values())
        vars(self).update(zip(parameters, broadcast_all(*parameters.values())))
        for name, constraint in self.arg_constraints.items():
            if name in parameters:
                setattr(self, name, self._checked(name, vars(self)[name], constraint))

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        """Turn the checks on or off for every distribution that does not say."""
        if value not in (True, False):
            raise ArgumentError(f"expected True or False, got {value!r}.")
        Distribution._validate_args = bool(value)

    def _checked(self, name: str, value: Tensor, constraint: Constraint | None) -> Tensor:
        if not self._validate_args or constraint is None:
            return value
        reason = f"{name} must be {constraint!r}".replace("{", "{{").replace("}", "}}")
        ok = constraint.check(value)
        event = value.shape[value.ndim - constraint.event_dim :]
        try:
            return constrained(value.expand(ok.shape + event), ok, reason)
        except DomainError as error:
            error.op = type(self).__name__
            raise

    def _validate_sample(self, value: Any) -> Tensor:
        """The value as a tensor. Under `jit` it has NaN where it is outside the support."""
        value = as_tensor(value)
        if not self._validate_args:
            return value
        batch, event = self._shapes()
        if value.shape[value.ndim - len(event) :] != event:
            reason = (
                f"the value has shape {value.shape}, which does not end in the event's {event}."
            )
            raise ShapeError(reason, op=type(self).__name__)
        if not value.shape.is_broadcastable_with(batch + event):
            reason = f"the value has shape {value.shape}, and the distribution {batch + event}."
            raise ShapeError(reason, op=type(self).__name__)
        return self._checked("the value", value, self.support)

    def _value(self, value: Any) -> Tensor:
        """A checked value in floats. Numbers and integers take the dtype of the parameters."""
        is_float = isinstance(value, Tensor) and value.is_floating_point()
        return self._validate_sample(value if is_float else as_tensor(value, self._first().dtype))

    # Shapes. They are read from the parameters, so they stay right as `vmap` adds or removes one.

    def _first(self) -> Tensor:
        first = getattr(self, self._batched[0])
        return first._first() if isinstance(first, Distribution) else first

    def _shapes(self) -> tuple[Shape, Shape]:
        return (self._first().shape, Shape(())) if self._batched else self._declared

    @property
    def batch_shape(self) -> Shape:
        """The dimensions along which the parameters differ."""
        return self._shapes()[0]

    @property
    def event_shape(self) -> Shape:
        """The shape of one draw."""
        return self._shapes()[1]

    _batch_shape, _event_shape = batch_shape, event_shape

    def _extended_shape(self, sample_shape: Sizes = ()) -> Shape:
        return Shape(sample_shape) + self.batch_shape + self.event_shape

    def expand(self, batch_shape: Sizes, _instance: None = None) -> Self:
        """The same distribution, with its parameters broadcast to a larger batch."""
        if not self._batched:
            self._lacks("expand")
        new, count = copy.copy(self), len(self.batch_shape)
        batch = infer_expand(self.batch_shape, batch_shape)
        for name in self._batched:
            old = getattr(self, name)
            own = old.batch_shape if isinstance(old, Distribution) else old.shape
            setattr(new, name, old.expand(batch + own[count:]))
        return new

    # Drawing

    def _draw(self, sample_shape: Shape) -> Tensor:
        self._lacks("sample")

    def sample(self, sample_shape: Sizes = (), *, key: Any = None) -> Tensor:
        """Draws of shape `sample_shape + batch_shape + event_shape`, which carry no gradient.

        Args:
            sample_shape: how many to draw.
            key: a JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.
        """
        is_overridden = type(self).rsample is not Distribution.rsample
        with drawing(key):
            return (self.rsample if is_overridden else self._draw)(sizes(sample_shape)).detach()

    def rsample(self, sample_shape: Sizes = (), *, key: Any = None) -> Tensor:
        """As `sample`, but gradients flow back to the parameters. It needs `has_rsample`."""
        if not self.has_rsample:
            self._lacks("rsample")
        with drawing(key):
            return self._draw(sizes(sample_shape))

    def _noise(self, sample_shape: Shape, of_uniform: Callable[[Tensor], Tensor]) -> Tensor:
        """A function of uniform values that are never 0 or 1, drawn in single precision or more."""
        dtype = at_least_single(self._first().dtype)
        uniform = rand(self._extended_shape(sample_shape), dtype=dtype) + finfo(dtype).eps / 2
        return of_uniform(uniform).to(self._first().dtype)

    # What a subclass defines

    def _lacks(self, name: str) -> NoReturn:
        raise NotImplementedError(f"{type(self).__name__} has no {name}.")

    def log_prob(self, value: Any) -> Tensor:
        """The logarithm of the density or the probability of each event in `value`."""
        self._lacks("log_prob")

    def cdf(self, value: Any) -> Tensor:
        """The probability of a draw that is at most `value`."""
        self._lacks("cdf")

    def icdf(self, value: Any) -> Tensor:
        """The inverse of `cdf`."""
        self._lacks("icdf")

    def entropy(self) -> Tensor:
        """The entropy of each distribution in the batch, in nats."""
        self._lacks("entropy")

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every possible value along dimension 0; with `expand`, repeated over the batch."""
        self._lacks("enumerate_support")

    @property
    def mean(self) -> Tensor:
        """The expected value."""
        self._lacks("mean")

    @property
    def mode(self) -> Tensor:
        """The most likely value."""
        self._lacks("mode")

    @property
    def variance(self) -> Tensor:
        """The variance of each element."""
        self._lacks("variance")

    @property
    def stddev(self) -> Tensor:
        """The square root of the variance."""
        return self.variance.sqrt()

    def perplexity(self) -> Tensor:
        """The exponential of the entropy."""
        return self.entropy().exp()

    def _enumerated(self, values: Tensor, expand: bool) -> Tensor:
        batch, event = self._shapes()
        values = values.reshape(-1, *[1] * len(batch), *event)
        return values.expand(-1, *batch, *event) if expand else values

    def __repr__(self) -> str:
        batch, event = self._shapes()
        return f"{type(self).__name__}(batch_shape={batch}, event_shape={event})"


class OfVectors(Distribution):
    """A distribution whose events are as long as the last dimension of its first parameter."""

    def _shapes(self) -> tuple[Shape, Shape]:
        return self._first().shape[:-1], self._first().shape[-1:]


def drawing(key: Any) -> AbstractContextManager[None]:
    return nullcontext() if key is None else rng(key)


def sizes(sample_shape: Any) -> Shape:
    if isinstance(sample_shape, int):
        reason = f"sample_shape must be a sequence of sizes, not {sample_shape}."
        raise ArgumentError(reason, f"write sample(({sample_shape},)).")
    return Shape(sample_shape)


def vectors(name: str, value: Any, ndim: int = 1) -> Tensor:
    """A parameter that has dimensions of its own."""
    (tensor,) = broadcast_all(value)
    if tensor.ndim < ndim:
        raise ShapeError(f"{name} needs at least {ndim} dimensions, but has shape {tensor.shape}.")
    return tensor


def only_one(**choices: Any) -> tuple[str, Any]:
    """The name and the value of the one that is not None."""
    given = [(name, value) for name, value in choices.items() if value is not None]
    if len(given) != 1:
        raise ArgumentError(f"give exactly one of {' and '.join(choices)}, not {len(given)}.")
    return given[0]
