"""The part of `torch.nn.utils` that is pure."""

from typing import TYPE_CHECKING

from functorch_lite._tensor.absent import with_hints
from functorch_lite.nn.utils import rnn

__all__ = ["rnn"]

if not TYPE_CHECKING:
    __getattr__ = with_hints(__name__)
