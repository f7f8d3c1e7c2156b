# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Sequence

from functorch_lite._rules.roles import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor
from functorch_lite._transforms.derivatives import grad, grad_and_value, jvp, linearize, vjp
from functorch_lite._transforms.jacobians import hessian, jacfwd, jacrev
from functorch_lite._transforms.vmap import vmap
from functorch_lite.nn._core.functional_call import functional_call, stack_module_state
from functorch_lite.nn._core.functionalize import functionalize

__all__ = [
    "functional_call",
    "functionalize",
    "grad",
    "grad_and_value",
    "hessian",
    "jacfwd",
    "jacrev",
    "jvp",
    "linearize",
    "rearrange",
    "stack_module_state",
    "vjp",
    "vmap",
]

def rearrange(
    tensor: TensorLike | Sequence[TensorLike], pattern: str, **axes_lengths: builtins.int
) -> Tensor:
    """Reorder, split and merge dimensions by an einops pattern, as in `"b c h w -> b (h w) c"`.

    A list of tensors is stacked first. `axes_lengths` gives the sizes that the shape leaves open.
    """
