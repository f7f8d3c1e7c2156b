"""NumPy arrays that would share a tensor's memory in PyTorch."""

import sys
from typing import Any

import numpy as np

WRITTEN = (
    "in PyTorch this tensor shares the memory of a NumPy array, which has been written to since.",
    "convert the array after the last write to it, or make a copy with fl.tensor(array).",
)
ALIVE = (
    "in PyTorch this tensor shares the memory of a NumPy array, which would change too.",
    "write to a copy, x = fl.tensor(array), or to the NumPy array before you convert it.",
)
EXPORTED = (
    "in PyTorch the array from x.numpy() shares this tensor's memory, and would change too.",
    "keep x.numpy().copy() instead, or write to a copy: x = x.clone().",
)


class Loan:
    """The array behind `from_numpy`. NumPy reports no writes, so this keeps its first values."""

    def __init__(self, array: np.ndarray) -> None:
        self._view, self._values = array.view(), array.tobytes()
        self.dtype = array.dtype

    def has_changed(self) -> bool:
        return self._view.tobytes() != self._values

    def is_held_elsewhere(self) -> bool:
        """Whether anything else can read the memory. Every view refers to its owner, as `base`."""
        return _references(self._view) > _ALONE or not _owner(self._view).flags.owndata


def _owner(view: np.ndarray) -> Any:
    return view.base


def _references(view: np.ndarray) -> int:
    return sys.getrefcount(_owner(view))


_ALONE = _references(np.empty(1).view())
