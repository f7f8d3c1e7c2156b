"""Function transforms, as in `torch.func`."""

from functorch_lite._ops import publish as _publish
from functorch_lite._transforms.derivatives import grad, grad_and_value, jvp, linearize, vjp
from functorch_lite._transforms.jacobians import hessian, jacfwd, jacrev
from functorch_lite._transforms.vmap import vmap
from functorch_lite.nn._core.functional_call import functional_call, stack_module_state
from functorch_lite.nn._core.functionalize import functionalize

__all__ = [name for name in dir() if not name.startswith("_")]
__all__ += _publish("func", globals())
