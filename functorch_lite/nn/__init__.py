"""Neural networks."""

from functorch_lite.nn import functional

__all__ = ["functional"]
