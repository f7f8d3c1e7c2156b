"""Warnings that point at the user's line."""

import inspect
import warnings

_LIBRARIES = ("functorch_lite", "jax", "contextlib")


def warn(message: str) -> None:
    """Issue a UserWarning. A step is traced once for each shape, so it warns once for each."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)
