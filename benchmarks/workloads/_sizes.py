"""The sizes of a workload: the standard ones, or others that a seed draws around them."""

import math
from typing import Protocol

import numpy as np


class Size(Protocol):
    def __call__(self, name: str, value: int, multiple_of: int = 1) -> int:
        """The size to use in place of the standard `value`."""


def standard(name: str, value: int, multiple_of: int = 1) -> int:
    return value


class DrawnSizes:
    """Draws each size from half to twice its standard value, uniformly in the logarithm.

    Nothing is rounded to a convenient multiple. The draws depend only on the seed and the workload.
    """

    def __init__(self, seed: int, workload: str) -> None:
        self._rng = np.random.default_rng([seed, *workload.encode()])
        self._drawn: dict[str, list[int]] = {}

    def __call__(self, name: str, value: int, multiple_of: int = 1) -> int:
        units = value / multiple_of
        drawn = round(units * 2 ** self._rng.uniform(-1, 1))
        size = multiple_of * min(max(drawn, math.ceil(units / 2)), math.floor(units * 2))
        self._drawn.setdefault(name, []).append(size)
        return size

    def __str__(self) -> str:
        return "; ".join(f"{name} {', '.join(map(str, ns))}" for name, ns in self._drawn.items())
