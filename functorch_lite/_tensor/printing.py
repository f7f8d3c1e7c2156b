"""A tensor's repr, laid out as PyTorch lays it out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import jax
import numpy as np

from functorch_lite._tracing import concrete
from functorch_lite.dtypes import _types as t
from functorch_lite.errors import ArgumentError


@dataclass(frozen=True)
class _Options:
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {"default": _Options(), "short": _Options(2, 1000, 2), "full": _Options(4, np.inf)}
_options = _Options()


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Set how tensors print. An option that is left out stays as it is, except `sci_mode`.

    Args:
        precision: the digits after the point, at first 4.
        threshold: a tensor with more elements than this is abridged, at first 1000.
        edgeitems: how many items an abridged dimension shows at each end, at first 3.
        linewidth: the characters in a line, at first 80.
        profile: "default", "short" or "full", which sets the four above.
        sci_mode: whether to use scientific notation. With None the values decide.
    """
    global _options
    if profile is not None and profile not in _PROFILES:
        reason = f"profile must be one of {list(_PROFILES)}, not {profile!r}."
        raise ArgumentError(reason, op="set_printoptions")
    given = zip(vars(_options), [precision, threshold, edgeitems, linewidth])
    changes: dict[str, Any] = {name: value for name, value in given if value is not None}
    for name, value in changes.items():
        if not isinstance(value, Real if name == "threshold" else Integral) or value < 0:
            reason = f"{name} must be a whole number that is not negative, but is {value!r}."
            raise ArgumentError(reason, op="set_printoptions")
    _options = replace(_PROFILES[profile] if profile else _options, **changes, sci_mode=sci_mode)


def format_tensor(array: Any, prefix: str, suffixes: list[str]) -> str:
    if not isinstance(array, jax.Array | np.ndarray) or array.dtype not in t.CATEGORIES:
        return f"{prefix}({array!r})"  # tree functions put other things in a Tensor
    if (value := concrete(array)) is None:
        return f"{prefix}(<traced>, size={array.shape}, dtype={array.dtype})"
    if isinstance(value, jax.Array) and value.is_deleted():
        return f"{prefix}(<donated>, size={array.shape}, dtype={array.dtype})"
    is_partly_here = isinstance(value, jax.Array) and not value.is_fully_addressable
    if is_partly_here and not value.is_fully_replicated:
        return f"{prefix}(<split among processes>, size={array.shape}, dtype={array.dtype})"
    implied = [t.float32, t.complex64, t.bool, t.stored(t.int64)] if array.size else [t.float32]
    if array.dtype not in implied:
        suffixes = [f"dtype={array.dtype}", *suffixes]
    if not array.size and array.ndim != 1:
        suffixes = [f"size={array.shape}", *suffixes]
    indent = len(prefix) + 1
    text = f"{prefix}({_format_values(np.asarray(value), indent) if array.size else '[]'}"
    for suffix in suffixes:
        fits = len(text.rpartition("\n")[2]) + len(suffix) + 4 <= _options.linewidth
        text += f", {suffix}" if fits else f",\n{' ' * indent}{suffix}"
    return text + ")"


def _format_values(values: np.ndarray, indent: int) -> str:
    edge = _options.edgeitems
    cut = [values.size > _options.threshold and size > 2 * edge for size in values.shape]
    for axis in np.flatnonzero(cut):
        values = values.take([*range(edge), *range(-edge, 0)], axis)
    if values.dtype.kind != "c":
        show, width = _number_format(values)
        return _nest(values, cut, indent, lambda x: show(x).rjust(width), width + 2)
    (real, real_width), (imag, imag_width) = map(_number_format, (values.real, values.imag))

    def show_complex(z: complex) -> str:
        tail = imag(z.imag)
        return f"{real(z.real).rjust(real_width)}{'' if tail[0] == '-' else '+'}{tail}j"

    return _nest(values, cut, indent, show_complex, real_width + imag_width + 3)


def _number_format(values: np.ndarray) -> tuple[Callable[[Any], str], int]:
    """One notation for all the values, and the width of the widest."""
    if not t.is_inexact(values.dtype):
        return str, max(len(str(x)) for x in values.ravel().tolist())
    values = values.astype(np.float64)
    values = values[np.isfinite(values) & (values != 0)]
    whole = bool((values == np.ceil(values)).all())
    low, high = (abs(values).min(), abs(values).max()) if values.size else (1, 1)
    scientific = _options.sci_mode
    if scientific is None:
        scientific = high > 1000 * low or high > 1e8 or low < 1e-4

    def show(x: float) -> str:
        if scientific:
            return f"{x:.{_options.precision}e}"
        return f"{x:.0f}{'.' if np.isfinite(x) else ''}" if whole else f"{x:.{_options.precision}f}"

    return show, max((len(show(x)) for x in values), default=1)


def _nest(
    values: np.ndarray, cut: list[bool], indent: int, show: Callable[[Any], str], stride: int
) -> str:
    if not values.ndim:
        return show(values.item())
    if values.ndim == 1:
        items = [show(x) for x in values.tolist()]
    else:
        items = [_nest(row, cut[1:], indent + 1, show, stride) for row in values]
    if cut[0]:
        items.insert(_options.edgeitems, " ..." if values.ndim == 1 else "...")
    if values.ndim == 1:
        count = max(1, (_options.linewidth - indent) // stride)
        items = [", ".join(items[i : i + count]) for i in range(0, len(items), count)]
    separator = "," + "\n" * max(1, values.ndim - 1) + " " * (indent + 1)
    return f"[{separator.join(items)}]"
