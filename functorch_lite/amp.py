"""The part of `torch.amp` that turns automatic mixed precision off. Here it is never on."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from functorch_lite._tensor.absent import AUTOCAST, with_hints
from functorch_lite._tensor.blocks import Block
from functorch_lite.errors import ArgumentError

__all__ = ["autocast"]


def autocast(
    device_type: str, dtype: Any = None, enabled: bool = True, cache_enabled: bool | None = None
) -> Block:
    """With `enabled=False`, a block or a decorator that does nothing. Otherwise it raises."""
    if enabled:
        reason = "ops never change their precision by themselves, so only enabled=False works."
        raise ArgumentError(reason, AUTOCAST, op="autocast")
    return Block(nullcontext)


def is_autocast_enabled(device_type: str | None = None) -> bool:
    """Always False."""
    return False


if not TYPE_CHECKING:
    __getattr__ = with_hints(__name__)
