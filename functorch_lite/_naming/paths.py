"""Which module is running, by its dotted path.

A transform rebuilds the modules that it is given, so a module is known by its Place, which stays.
"""

from collections.abc import Iterable, Mapping
from typing import Protocol, Self

from functorch_lite.errors import ArgumentError


class Place(Protocol):
    """One module's place in a model. It counts by identity. A native module's is its Layout."""

    @property
    def cls(self) -> type: ...

    @property
    def module_paths(self) -> Mapping[int, str]:
        """By id, the path from here to each place at or below this one, which keeps them alive."""


class Placed:
    """A model at which paths start, if it is among a function's arguments."""

    __slots__ = ()

    def _place(self) -> Place | None:
        raise NotImplementedError

    def _in_new_places(self) -> Self:
        """An equal model that shares no Place with this one."""
        raise NotImplementedError


def below(prefix: str, path: str) -> str:
    return f"{prefix}.{path}" if prefix and path else prefix or path


def prefixes(path: str) -> list[str]:
    """The root's path, and those of the modules on the way down to `path`."""
    parts = path.split(".") if path else []
    return [".".join(parts[:count]) for count in range(len(parts) + 1)]


class Paths:
    """The paths of modules as one function sees them, and the calls of them that are open."""

    def __init__(self) -> None:
        self.given: dict[int, str | None] = {}  # None for a module that has no name
        self.open: list[str | None] = []
        self._called: Mapping[int, str] = {}  # below the outermost module, if that was not given
        self._kept: list[Place] = []

    def add(self, place: Place, path: str | None) -> None:
        self._kept.append(place)
        for key, rest in place.module_paths.items():
            self.given.setdefault(key, None if path is None else below(path, rest))

    def of(self, place: Place) -> str | None:
        return self.given.get(id(place), self._called.get(id(place)))

    def enter(self, place: Place) -> None:
        if not self.open and id(place) not in self.given:
            self._called = place.module_paths
        self.open.append(self.of(place))

    def leave(self) -> None:
        self.open.pop()
        if not self.open:
            self._called = {}

    @property
    def innermost(self) -> str:
        return next((path for path in reversed(self.open) if path is not None), "")


def folding(paths: Iterable[str], depth: int | None) -> dict[str, str]:
    """For each path, the module that stands for it in a short report.

    That is its first `depth` parts, or by default the outermost block around it: one of several
    numbered modules that have a child's name in common, as the layers of a transformer do.
    """
    paths = set(paths)
    if depth is not None and (type(depth) is not int or depth < 0):
        raise ArgumentError(f"depth must be None or an int that is not negative, not {depth!r}.")
    if depth is not None:
        return {path: prefixes(path)[: depth + 1][-1] for path in paths}
    owners: dict[tuple[str, str], set[str]] = {}  # by a parent and a grandchild's name
    for path in paths:
        parts, above = path.split("."), prefixes(path)
        for i, part in enumerate(parts[:-1]):
            if part.isdigit():
                owners.setdefault((above[i], parts[i + 1]), set()).add(above[i + 1])
    blocks = {block for alike in owners.values() if len(alike) > 1 for block in alike}
    return {path: next((p for p in prefixes(path) if p in blocks), path) for path in paths}
