"""The entry points of `torch.autograd`. Those that need a tape show what to write."""

from typing import TYPE_CHECKING, Any

from functorch_lite._tensor.absent import with_hints
from functorch_lite._tensor.impure import backward, grad
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.autograd import function, functional
from functorch_lite.autograd.function import Function

__all__ = ["Function", "Variable", "backward", "function", "functional", "grad"]


def Variable(data: Any, requires_grad: bool = False) -> Tensor:
    """PyTorch's old wrapper: the tensor, detached, or a `Var` if it requires a gradient."""
    return Var(data) if requires_grad else data.detach()


if not TYPE_CHECKING:
    __getattr__ = with_hints(__name__)
