"""Warnings that point at the user's line."""

import sys
import warnings
from types import FrameType

_LIBRARIES = ("functorch_lite", "jax", "contextlib")


def user_frame(level: int = 1) -> tuple[FrameType, int]:
    """The innermost frame of the user's code from `level` on, and its level. The caller's is 1."""
    frame = sys._getframe(level)
    while frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES and frame.f_back:
        frame, level = frame.f_back, level + 1
    return frame, level


def warn(message: str) -> None:
    """Issue a UserWarning. A step is traced once for each shape, so it warns once for each."""
    warnings.warn(message, UserWarning, stacklevel=user_frame()[1])
