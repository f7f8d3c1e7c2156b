"""The entry points of `torch.autograd`. There is no tape here, so each shows what to write."""

from functorch_lite._tensor.impure import backward, grad

__all__ = ["backward", "grad"]
