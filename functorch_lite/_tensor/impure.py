"""The lines that change a tensor in PyTorch, and what to write here instead."""

from typing import Any, NoReturn

from functorch_lite.errors import MutationError

GRAD_RECIPE = (
    "write the loss as a function and transform it: "
    "loss, grads = fl.value_and_grad(loss_fn)(params, x, y)."
)
_NO_TAPE = "there is no tape: gradients come from transforming a function."
_PURE_FORMS = {
    "zero_": "x = fl.zeros_like(x)",
    "fill_": "x = fl.full_like(x, value)",
    "copy_": "x = source.to(x.dtype).expand_as(x)",
    "normal_": "x = mean + std * fl.randn_like(x)",
    "uniform_": "x = low + (high - low) * fl.rand_like(x)",
    "random_": "x = fl.randint_like(x, low, high)",
    "bernoulli_": "x = fl.bernoulli(fl.full_like(x, p))",
    "exponential_": "x = -(-fl.rand_like(x)).log1p() / rate",
    "log_normal_": "x = (mean + std * fl.randn_like(x)).exp()",
    "resize_as_": "x = x.reshape_as(other)",
    "resize_": "x = x.reshape(shape)",
    "fill_diagonal_": "x = x.diagonal_scatter(fl.full_like(x.diagonal(), value))",
}


def no_tape(name: str) -> MutationError:
    return MutationError(_NO_TAPE, GRAD_RECIPE, op=name)


def immutable(name: str, spelling: str) -> MutationError:
    return MutationError("tensors are immutable.", f"write {spelling}.", op=name)


def missing_attribute(owner: type, name: str) -> AttributeError:
    """The error for an attribute that tensors lack, with the pure spelling if there is one."""
    if name in ("backward", "grad", "grad_fn", "retain_grad", "register_hook"):
        return no_tape(name)
    if name == "requires_grad_":
        return MutationError(
            _NO_TAPE, f"mark a parameter with fl.Var(x), and {GRAD_RECIPE}", op=name
        )
    if name in _PURE_FORMS:
        return immutable(name, _PURE_FORMS[name])
    if name.endswith("_") and not name.startswith("_") and hasattr(owner, name[:-1]):
        return immutable(name, f"x = x.{name[:-1]}(...)")
    return AttributeError(f"{owner.__name__!r} object has no attribute {name!r}")


def grad(*args: Any, **kwargs: Any) -> NoReturn:
    """Raises: gradients come from `fl.grad` or `fl.vjp`, which transform a function."""
    hint = "write the output as a function f of the inputs, then call fl.grad(f)(x), or fl.vjp."
    raise MutationError(_NO_TAPE, hint, op="autograd.grad")


def backward(*args: Any, **kwargs: Any) -> NoReturn:
    """Raises: gradients come from `fl.grad`, which transforms a function."""
    raise no_tape("autograd.backward")


def make_functional(*args: Any, **kwargs: Any) -> NoReturn:
    """Raises: a module is already a tree of its parameters, which `fl.grad` takes as it is."""
    raise MutationError(
        "a module is already an immutable tree of its parameters and buffers.",
        "pass the module itself: grads = fl.grad(lambda model: loss(model(x), y))(model).",
        op="make_functional",
    )


make_functional_with_buffers = make_functional
