"""The part of `torch.utils` that models use."""

from typing import TYPE_CHECKING

from functorch_lite._tensor.absent import with_hints
from functorch_lite.utils import checkpoint

__all__ = ["checkpoint"]

if not TYPE_CHECKING:
    __getattr__ = with_hints(__name__)
