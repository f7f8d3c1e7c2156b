"""The ops, one file for each family. Importing this package declares them all."""

import importlib
import pkgutil
from typing import Any

from functorch_lite._registry import namespace

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)


def publish(place: str, module_globals: dict[str, Any]) -> list[str]:
    """Put the ops that live in `place` into a public module, and give their names."""
    functions = namespace(place)
    module_globals.update(functions)
    return list(functions)
