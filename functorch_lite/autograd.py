"""The entry points of `torch.autograd`. There is no tape here, so each shows what to write."""

from typing import TYPE_CHECKING

from functorch_lite._tensor.absent import with_hints
from functorch_lite._tensor.impure import backward, grad

__all__ = ["backward", "grad"]

if not TYPE_CHECKING:
    __getattr__ = with_hints(__name__)
