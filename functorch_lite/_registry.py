"""The library's ops by name. Declaring an op fills it; methods, namespaces and docs read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from functorch_lite.errors import ArgumentError


@dataclass(frozen=True, eq=False)
class Declaration:
    """What an op says about itself. See `_rules.declare.Options` for the fields."""

    name: str
    function: Callable[..., Any]
    paths: tuple[str, ...]  # such as "fl.sum", "Tensor.sum", "F.relu"; the first is its own
    promote: str | None
    accepts: frozenset[Any] | None
    differs: str | None
    definition: Any  # the forward function and its rules; None for a composition


DECLARATIONS: list[Declaration] = []  # internal ops too
PUBLIC: dict[str, Declaration] = {}  # by each of their paths


def register(declaration: Declaration) -> None:
    for path in declaration.paths:
        if path in PUBLIC:
            raise ValueError(f"{path} is declared twice")
        PUBLIC[path] = declaration
    DECLARATIONS.append(declaration)


def find(name: str) -> Declaration:
    """The public op that PyTorch calls `name`, such as "add", "relu" or "linalg.det"."""
    for path in (f"fl.{name}", f"Tensor.{name}", f"F.{name}", name):
        if path in PUBLIC:
            return PUBLIC[path]
    raise ArgumentError(f"there is no op named {name!r}.", "use PyTorch's name, such as 'add'.")


def namespace(place: str) -> dict[str, Callable[..., Any]]:
    """The functions that live in one place, such as "fl", "F" or "linalg"."""
    prefix = f"{place}."
    paths = sorted(path for path in PUBLIC if path.startswith(prefix))
    return {path.removeprefix(prefix): PUBLIC[path].function for path in paths}
