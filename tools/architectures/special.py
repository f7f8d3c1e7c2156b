"""What the general rules cannot guess about single architectures."""

from typing import Any

# By the model type of a configuration, which may be a part of another. These come last.
SETTINGS: dict[Any, dict[str, Any]] = {}
