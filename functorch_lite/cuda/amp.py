"""The older spelling of `fl.amp`."""

from typing import TYPE_CHECKING, Any

from functorch_lite import amp
from functorch_lite._tensor.absent import with_hints
from functorch_lite._tensor.blocks import Block

__all__ = ["autocast"]


def autocast(enabled: bool = True, dtype: Any = None, cache_enabled: bool = True) -> Block:
    """`fl.autocast("cuda", ...)`, which works only with `enabled=False`."""
    return amp.autocast("cuda", dtype, enabled, cache_enabled)


if not TYPE_CHECKING:
    __getattr__ = with_hints(__name__)
