"""What the layers share: making parameters, and wrapping a function of `nn.functional`."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar, dataclass_transform

import jax.numpy as jnp
import numpy as np
from jax.sharding import get_abstract_mesh

from functorch_lite._ops.creating.factories import dtype_or
from functorch_lite._registry import find
from functorch_lite._tensor.convert import to_array
from functorch_lite._tensor.devices import place
from functorch_lite._tensor.tensor import Tensor, Var, wrap
from functorch_lite._tracing import Tracer, is_staging
from functorch_lite.errors import ArgumentError
from functorch_lite.nn._core.module import Module
from functorch_lite.shapes import Shape
from functorch_lite.shapes._dims import sizes

Sizes = int | Sequence[int]
_MAX_ON_HOST = 2**20  # more elements are not worth copying to a device


def full_array(shape: Shape, value: Any) -> Any:
    """The 0-d `value` everywhere. Where NumPy can do that, no program is compiled for the shape."""
    is_traced, has_mesh = is_staging() or isinstance(value, Tracer), not get_abstract_mesh().empty
    if is_traced or has_mesh or math.prod(shape) > _MAX_ON_HOST:
        return jnp.full(shape, value)
    return np.full(shape, np.asarray(value))


def filled(value: int, *shape: int, device: Any, dtype: Any) -> Tensor:
    """The first value of a buffer."""
    array = full_array(Shape(sizes(shape)), np.asarray(value, dtype_or(dtype)))
    return wrap(place(to_array(array), device))


def parameter(*shape: int, device: Any, dtype: Any) -> Var:
    """Zeros, for `reset_parameters` to fill."""
    return Var(filled(0, *shape, device=device, dtype=dtype))


def as_sizes(value: Any) -> tuple[int, ...]:
    """One size or several, as Python numbers even if they come from NumPy or a tensor."""
    value = value.tolist() if hasattr(value, "tolist") else value
    values = value if isinstance(value, Sequence) else [value]
    return tuple(size.item() if hasattr(size, "item") else size for size in values)


def per_dimension(value: Sizes, count: int, name: str) -> tuple[int, ...]:
    values = as_sizes(value)
    if len(values) not in (1, count):
        raise ArgumentError(f"{name} must be one number or {count}, not {value}.")
    return values * (count // len(values))


def changed_settings(module: Module, **defaults: Any) -> list[str]:
    """`name=value` for each of these attributes that is not at its default."""
    values = {name: getattr(module, name) for name in defaults}
    return [f"{name}={value}" for name, value in values.items() if value != defaults[name]]


class FunctionLayer(Module):
    """A layer that calls one function, with its own attributes as keyword arguments."""

    _function: ClassVar[str]
    _settings: ClassVar[tuple[str, ...]]
    _shown: ClassVar[str]

    def _keywords(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._settings}

    def forward(self, *inputs: Any, **named: Any) -> Any:
        return find(self._function).function(*inputs, **named, **self._keywords())

    def extra_repr(self) -> str:
        shown = [self._shown.format_map(vars(self))] if self._shown else []
        if "inplace" in self._settings and "inplace" not in self._shown:
            shown += changed_settings(self, inplace=False)
        return ", ".join(shown)


W = TypeVar("W", bound=type[FunctionLayer])


@dataclass_transform(eq_default=False)
def wraps(function: str, shown: str = "") -> Callable[[W], W]:
    """Complete a layer: its fields become `__init__`'s parameters and `function`'s keywords.

    `shown` is the repr's text: field names, which print as `name=value`, or else a format string.
    """

    def decorate(cls: W) -> W:
        cls.__doc__ = cls.__doc__ or f"`{function}` as a layer, with PyTorch's arguments."
        dataclasses.dataclass(eq=False, repr=False)(cls)
        cls._function = function
        cls._settings = tuple(field.name for field in dataclasses.fields(cls))  # type: ignore[arg-type]
        cls._shown = shown if "{" in shown else ", ".join(f"{x}={{{x}}}" for x in shown.split())
        return cls

    return decorate
