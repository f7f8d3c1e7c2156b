"""The transforms that read and replace a function's values, and its ops' rules, by name."""

from functorch_lite._transforms.editing.capture import capture, capture_grads
from functorch_lite._transforms.editing.patch import patch
from functorch_lite._transforms.editing.rules import with_rules

__all__ = ["capture", "capture_grads", "patch", "with_rules"]
