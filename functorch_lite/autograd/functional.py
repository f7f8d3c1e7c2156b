"""`torch.autograd.functional`, on the transforms.

`inputs` is a tensor or a tuple of them. As in PyTorch, the results are constants to an enclosing
transform unless `create_graph` is true. `vectorize` has no effect, since Jacobians are always
vectorised, and neither has `strict`: an output that does not depend on an input gives zeros.
"""

from collections.abc import Callable
from typing import Any

import jax

from functorch_lite._tensor.tensor import Tensor, is_tensor
from functorch_lite._transforms import derivatives, jacobians
from functorch_lite.errors import ArgumentError, ShapeError

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

_Function = Callable[..., Any]


def _tensors(value: Any, what: str) -> tuple[Tensor, ...]:
    """A copy is never a frozen Var, which the transforms would not differentiate."""
    values = value if isinstance(value, tuple) else (value,)
    if not all(map(is_tensor, values)):
        found = ", ".join(type(x).__name__ for x in values)
        raise ArgumentError(f"{what} must be a tensor or a tuple of tensors, but got {found}.")
    return tuple(x.clone() for x in values)


def _vector(v: Any, like: Any) -> tuple[Tensor, ...]:
    if v is not None:
        return _tensors(v, "v")
    first, *others = _tensors(like, "the output")
    if others or first.numel() != 1:
        raise ArgumentError("v can be left out only if it would be one tensor with one element.")
    return (first.new_ones(first.shape),)


def _like(values: tuple[Any, ...], model: Any) -> Any:
    return values if isinstance(model, tuple) else values[0]


def _argnums(inputs: Any) -> Any:
    return tuple(range(len(inputs))) if isinstance(inputs, tuple) else 0


def _finished(result: Any, create_graph: bool) -> Any:
    return result if create_graph else jax.tree.map(Tensor.detach, result, is_leaf=is_tensor)


def _scalar(func: _Function) -> _Function:
    def scalar(*args: Tensor) -> Tensor:
        if not is_tensor(value := func(*args)) or value.numel() != 1:
            found = value.shape if is_tensor(value) else f"a {type(value).__name__}"
            raise ShapeError(f"func must return one tensor with one element, not {found}.")
        return value.reshape(())

    return scalar


def _jacobian_by(strategy: str) -> _Function:
    if strategy not in ("reverse-mode", "forward-mode"):
        reason = f'the strategy must be "reverse-mode" or "forward-mode", not {strategy!r}.'
        raise ArgumentError(reason)
    return jacobians.jacrev if strategy == "reverse-mode" else jacobians.jacfwd


def vjp(
    func: _Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The output of `func`, and `v` times its Jacobian."""
    output, pull = derivatives.vjp(func, *_tensors(inputs, "inputs"))
    products = pull(_like(_vector(v, output), output))
    return _finished((output, _like(products, inputs)), create_graph)


def jvp(
    func: _Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The output of `func`, and its Jacobian times `v`."""
    result = derivatives.jvp(func, _tensors(inputs, "inputs"), _vector(v, inputs))
    return _finished(result, create_graph)


def jacobian(
    func: _Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """The Jacobian of `func`. With tuples, `[i][j]` is that of output `i` in input `j`.

    Example:
        >>> fl.autograd.functional.jacobian(fl.square, fl.tensor([1.0, 2.0])).tolist()
        [[2.0, 0.0], [0.0, 4.0]]
    """
    result = _jacobian_by(strategy)(func, _argnums(inputs))(*_tensors(inputs, "inputs"))
    return _finished(result, create_graph)


def hessian(
    func: _Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """The Hessian of a scalar `func`. With a tuple, `[i][j]` is that in inputs `i` and `j`."""
    gradient = derivatives.grad(_scalar(func), _argnums(inputs))
    return jacobian(gradient, inputs, create_graph, strategy=outer_jacobian_strategy)


def hvp(
    func: _Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The output of a scalar `func`, and its Hessian times `v`."""
    primals = _tensors(inputs, "inputs")

    def twice(*args: Tensor) -> tuple[Tensor, Tensor]:
        output = func(*args)
        return _scalar(lambda: output)(), output

    gradient = derivatives.grad(twice, _argnums(primals), has_aux=True)
    _, products, output = derivatives.jvp(gradient, primals, _vector(v, inputs), has_aux=True)
    return _finished((output, _like(products, inputs)), create_graph)


def vhp(
    func: _Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> tuple[Any, Any]:
    """The output of a scalar `func`, and `v` times its Hessian. It is `hvp`, by symmetry."""
    return hvp(func, inputs, v, create_graph, strict)
