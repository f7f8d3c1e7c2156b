# Written by tools/generate.py from the op declarations. Do not edit.

from functorch_lite._tensor.tensor import Tensor as Tensor
from functorch_lite._transforms.derivatives import grad, grad_and_value, jvp, linearize, vjp
from functorch_lite._transforms.jacobians import hessian, jacfwd, jacrev
from functorch_lite._transforms.vmap import vmap

__all__ = [
    "grad",
    "grad_and_value",
    "hessian",
    "jacfwd",
    "jacrev",
    "jvp",
    "linearize",
    "vjp",
    "vmap",
]
