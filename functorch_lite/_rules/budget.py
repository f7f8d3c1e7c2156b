"""A limit on the programs that eager calls keep.

Each op compiles once for each shape, and a program holds a megabyte and from ten to a few hundred
memory maps. Linux allows a process 65,530 maps, and XLA dies when they run out.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from functorch_lite import _jax
from functorch_lite._warnings import warn

_KEPT_PROGRAMS = 800
_KEPT_MAPS = 24_000
_CHECK_EVERY = 25  # compilations
_WORTH_A_WARNING = 200  # programs of one op
_MAPS = Path("/proc/self/maps")  # only Linux has this file, and only Linux has the limit


class _Budget:
    def __init__(self) -> None:
        self.forgetters: defaultdict[str, list[Callable[[], None]]] = defaultdict(list)
        self.kept: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        self.has_warned = False
        self.lock = threading.RLock()

    def count(self, name: str) -> None:
        """Note a compilation."""
        if name not in self.forgetters:
            return
        with self.lock:
            self.kept[name] += 1
            if (total := self.kept.total()) % _CHECK_EVERY == 0:
                maps = _MAPS.read_bytes().count(b"\n") if _MAPS.exists() else 0
                if total >= _KEPT_PROGRAMS or maps >= _KEPT_MAPS:
                    self.shrink(total // 2)

    def shrink(self, target: int) -> None:
        """The ops with the most programs lose them, so that a model's own few stay."""
        for name, _ in self.kept.most_common():
            if self.kept.total() > target:
                self.dropped[name] += self.kept.pop(name)
                for forget in self.forgetters[name]:
                    forget()
        name, programs = self.dropped.most_common(1)[0]
        if programs >= _WORTH_A_WARNING and not self.has_warned:
            self.has_warned = True
            warn(
                f"{name} has been compiled {programs} times, once for each new shape or setting, "
                "which is slow. Keep shapes the same from step to step: pad, mask, or index the "
                "whole tensor and not a slice that grows."
            )


_budget = _Budget()
_jax.on_compilation(_budget.count)


def limit_programs(name: str, forget: Callable[[], None]) -> None:
    """Count the programs that are compiled under `name`. `forget()` must drop them all."""
    _budget.forgetters[name].append(forget)
