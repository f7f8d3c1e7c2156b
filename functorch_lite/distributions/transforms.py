"""Invertible maps, for `TransformedDistribution`."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import Any, Self

from functorch_lite._ops.creating.factories import as_tensor
from functorch_lite._tensor.convert import NUMBERS
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.distributions import constraints as c
from functorch_lite.distributions._nodes import Node
from functorch_lite.distributions.utils import sum_last
from functorch_lite.dtypes._limits import finfo
from functorch_lite.errors import ArgumentError
from functorch_lite.nn import functional as F
from functorch_lite.shapes import Shape, infer_broadcast

__all__ = [
    "AffineTransform",
    "ComposeTransform",
    "ExpTransform",
    "SigmoidTransform",
    "SoftplusTransform",
    "TanhTransform",
    "Transform",
]


class Transform(Node):
    """The base class of transforms, which are pytrees.

    A subclass defines `_call`, `_inverse`, `log_abs_det_jacobian`, `domain` and `codomain`.

    Args:
        cache_size: with 1, the inverse of the latest result is its input, and is not computed.
            That keeps `log_prob(rsample())` finite where a transform saturates.
    """

    bijective = False
    domain: Any
    codomain: Any
    _cache_size = 0
    _cached: tuple[Any, Any] = (None, None)

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ArgumentError(f"cache_size must be 0 or 1, not {cache_size!r}.")
        self._cache_size = cache_size

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define _call.")

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define _inverse.")

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        """The logarithm of the factor by which volumes grow at `x`, whose image is `y`."""
        raise NotImplementedError(f"{type(self).__name__} does not define log_abs_det_jacobian.")

    @property
    def sign(self) -> Any:
        """1 where the map rises, and -1 where it falls."""
        raise NotImplementedError(f"{type(self).__name__} does not define sign.")

    def __call__(self, x: Any) -> Tensor:
        return self._remember(x, self._call(as_tensor(x)))

    def _remember(self, x: Tensor, y: Tensor) -> Tensor:
        if self._cache_size:
            self._cached = x, y
        return y

    def _detached(self, x: Tensor) -> Tensor:
        """The image as a constant, which the cache still knows."""
        return self._remember(x, self(x).detach())

    def _inv_call(self, y: Any) -> Tensor:
        return self._cached[0] if y is self._cached[1] else self._inverse(as_tensor(y))

    @property
    def inv(self) -> Transform:
        """The inverse transform."""
        return _Inverse(self)

    @property
    def event_dim(self) -> int:
        """How many of the last dimensions it maps together."""
        return self.domain.event_dim

    def with_cache(self, cache_size: int = 1) -> Self:
        """The same transform with another `cache_size`."""
        new = copy.copy(self)
        Transform.__init__(new, cache_size)
        new._cached = None, None
        return new

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        """The shape of the result, for an input of this shape."""
        return Shape(shape)

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        """The shape of the input, for a result of this shape."""
        return Shape(shape)

    def _expanded(self, shape: Shape) -> Transform:
        """With its tensors in the shape of its input, so that `vmap` finds a batch in them too."""
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class _Inverse(Transform):
    def __init__(self, transform: Transform) -> None:
        self._of = transform

    domain = property(lambda self: self._of.codomain)
    codomain = property(lambda self: self._of.domain)
    bijective: Any = property(lambda self: self._of.bijective)
    sign: Any = property(lambda self: self._of.sign)
    inv: Any = property(lambda self: self._of)

    def __call__(self, x: Any) -> Tensor:
        return self._of._inv_call(x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self._of.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        return self._of.inverse_shape(shape)

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        return self._of.forward_shape(shape)

    def _expanded(self, shape: Shape) -> Transform:
        return _Inverse(self._of._expanded(self.forward_shape(shape)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Inverse) and self._of == other._of


class ComposeTransform(Transform):
    """Several transforms, applied from the first to the last."""

    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None:
        if not all(isinstance(part, Transform) for part in parts):
            raise ArgumentError(f"expected a list of transforms, got {parts!r}.")
        self.parts = [part.with_cache(cache_size) if cache_size else part for part in parts]

    bijective: Any = property(lambda self: all(part.bijective for part in self.parts))
    sign: Any = property(lambda self: math.prod(part.sign for part in self.parts))

    @property
    def inv(self) -> ComposeTransform:
        return ComposeTransform([part.inv for part in reversed(self.parts)])

    @property
    def domain(self) -> c.Constraint:
        if not self.parts:
            return c.real
        count = 0
        for part in reversed(self.parts):
            own = part.domain.event_dim
            count = max(count + own - part.codomain.event_dim, own)
        return with_event_dim(self.parts[0].domain, count)

    @property
    def codomain(self) -> c.Constraint:
        return self.inv.domain

    def __call__(self, x: Any) -> Tensor:
        for part in self.parts:
            x = part(x)
        return x

    def _detached(self, x: Tensor) -> Tensor:
        for part in self.parts:
            x = part._detached(x)
        return x

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        total, count = x.new_zeros(()), self.domain.event_dim
        for position, part in enumerate(self.parts, 1):
            image = y if position == len(self.parts) else part(x)
            total = total + sum_last(part.log_abs_det_jacobian(x, image), count - part.event_dim)
            x, count = image, count + part.codomain.event_dim - part.event_dim
        return total if self.parts else x.new_zeros(x.shape)

    def with_cache(self, cache_size: int = 1) -> Self:
        return type(self)([part.with_cache(cache_size) for part in self.parts])

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        for part in self.parts:
            shape = part.forward_shape(shape)
        return Shape(shape)

    def inverse_shape(self, shape: Sequence[int]) -> Shape:
        return self.inv.forward_shape(shape)

    def _expanded(self, shape: Shape) -> ComposeTransform:
        parts = []
        for part in self.parts:
            parts.append(part._expanded(shape))
            shape = Shape(part.forward_shape(shape))
        return ComposeTransform(parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ComposeTransform) and self.parts == other.parts


def with_event_dim(constraint: c.Constraint, count: int) -> c.Constraint:
    extra = count - constraint.event_dim
    return c.independent(constraint, extra) if extra > 0 else constraint


class AffineTransform(Transform):
    """`loc + scale * x`. The last `event_dim` dimensions count as one event."""

    bijective = True
    _trainable: tuple[Var, ...] = ()  # as for a distribution

    def __init__(self, loc: Any, scale: Any, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self._trainable = tuple(x for x in (loc, scale) if isinstance(x, Var) and x.requires_grad)
        self.loc, self.scale = (x if isinstance(x, NUMBERS) else as_tensor(x) for x in (loc, scale))
        self._event_dim = event_dim

    domain = codomain = property(lambda self: with_event_dim(c.real, self._event_dim))

    @property
    def sign(self) -> Any:
        scale: Any = self.scale
        return scale.sign() if isinstance(scale, Tensor) else (scale > 0) - (scale < 0)

    def _call(self, x: Tensor) -> Tensor:
        return self.loc + self.scale * x

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        scale = self.scale if isinstance(self.scale, Tensor) else y.new_tensor(self.scale)
        return sum_last(scale.abs().log().expand(self.forward_shape(x.shape)), self._event_dim)

    def forward_shape(self, shape: Sequence[int]) -> Shape:
        return infer_broadcast(shape, *(getattr(x, "shape", ()) for x in (self.loc, self.scale)))

    inverse_shape = forward_shape

    def _expanded(self, shape: Shape) -> Transform:
        if all(getattr(x, "shape", shape) == shape for x in (self.loc, self.scale)):
            return self
        new = self.with_cache(self._cache_size)
        new.loc, new.scale = (
            x.expand(shape) if isinstance(x, Tensor) else x for x in (self.loc, self.scale)
        )
        return new

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AffineTransform):
            return False
        pairs = [(self.loc, other.loc), (self.scale, other.scale)]
        return all(a is b or _is_true(a == b) for a, b in pairs)


def _is_true(flags: Any) -> bool:
    return bool(flags.all() if isinstance(flags, Tensor) else flags)


class _Rising(Transform):
    """A map of each real number, with no parameters."""

    bijective, domain = True, c.real
    sign: Any = 1

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)


class ExpTransform(_Rising):
    """`exp(x)`, onto the positive numbers."""

    codomain = c.positive

    def _call(self, x: Tensor) -> Tensor:
        return x.exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x


def _short_of_the_ends(y: Tensor) -> Tensor:
    return y.clamp(finfo(y.dtype).tiny, 1 - finfo(y.dtype).eps)


class SigmoidTransform(_Rising):
    """`sigmoid(x)`, kept just inside (0, 1) as in PyTorch."""

    codomain = c.unit_interval

    def _call(self, x: Tensor) -> Tensor:
        return _short_of_the_ends(x.sigmoid())

    def _inverse(self, y: Tensor) -> Tensor:
        return _short_of_the_ends(y).logit()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return F.logsigmoid(x) + F.logsigmoid(-x)


class SoftplusTransform(_Rising):
    """`log(1 + exp(x))`, onto the positive numbers."""

    codomain = c.positive

    def _call(self, x: Tensor) -> Tensor:
        return -F.logsigmoid(-x)

    def _inverse(self, y: Tensor) -> Tensor:
        return y + (-(-y).expm1()).log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return F.logsigmoid(x)


class TanhTransform(_Rising):
    """`tanh(x)`, onto (-1, 1). It soon rounds to the ends, so give it `cache_size=1`."""

    codomain = c.interval(-1, 1)

    def _call(self, x: Tensor) -> Tensor:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return math.log(4) + F.logsigmoid(2 * x) + F.logsigmoid(-2 * x)
