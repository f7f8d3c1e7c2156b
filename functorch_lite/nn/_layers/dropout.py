"""Layers that are random in training mode. They take `key=`, or draw from the random scope."""

from dataclasses import dataclass
from typing import Any

from functorch_lite.errors import ArgumentError
from functorch_lite.nn._layers.base import FunctionLayer, wraps


class _Random(FunctionLayer):
    def _keywords(self) -> dict[str, Any]:
        return super()._keywords() | {"training": self.training}


@dataclass(eq=False, repr=False)
class _Dropout(_Random):
    p: float = 0.5
    inplace: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.p <= 1:
            raise ArgumentError(f"p must be between 0 and 1, not {self.p}.", op=type(self).__name__)


@wraps("F.dropout", "p inplace")
class Dropout(_Dropout):
    """In training mode, zeroes elements at random and divides the others by `1 - p`.

    A call takes `key=`, or draws from the random scope. In evaluation mode it changes nothing.

    Args:
        p: The probability that an element becomes zero.
        inplace: Whether to overwrite the input, which happens only under `fl.functionalize`.

    Examples:
        >>> dropout = nn.Dropout(0.5)
        >>> dropout(fl.ones(100), key=0).unique()
        tensor([0., 2.])
        >>> dropout.with_mode(False)(fl.ones(3))
        tensor([1., 1., 1.])
    """


@wraps("F.dropout1d", "p inplace")
class Dropout1d(_Dropout):
    pass


@wraps("F.dropout2d", "p inplace")
class Dropout2d(_Dropout):
    pass


@wraps("F.dropout3d", "p inplace")
class Dropout3d(_Dropout):
    pass


@wraps("F.alpha_dropout", "p inplace")
class AlphaDropout(_Dropout):
    pass


@wraps("F.feature_alpha_dropout", "p inplace")
class FeatureAlphaDropout(_Dropout):
    pass


@wraps("F.rrelu", "lower upper")
class RReLU(_Random):
    lower: float = 1 / 8
    upper: float = 1 / 3
    inplace: bool = False
