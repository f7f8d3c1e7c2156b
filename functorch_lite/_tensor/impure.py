"""The lines that change a tensor in PyTorch, and what to write here instead."""

from typing import Any, NoReturn

from functorch_lite._tensor.new_vars import new_vars
from functorch_lite.errors import MutationError

GRAD_RECIPE = (
    "write the loss as a function, and transform it with fl.grad, or as in "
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
# Rebinding a loop's variable would not reach the module that holds the tensor.
_INITIALISERS = {
    "zero_": "zeros_(layer.weight)",
    "fill_": "constant_(layer.weight, value)",
    "normal_": "normal_(layer.weight, mean, std)",
    "uniform_": "uniform_(layer.weight, low, high)",
}
_FREEZE_IN_INIT = "layer.requires_grad_(flag), or layer.weight = nn.Parameter(layer.weight, flag)"
_FREEZE = "x = fl.Var(x, requires_grad=flag), or model = model.with_requires_grad(flag)"


def no_tape(name: str) -> MutationError:
    return MutationError(_NO_TAPE, GRAD_RECIPE, op=name)


def immutable(name: str, spelling: str) -> MutationError:
    return MutationError("tensors are immutable.", f"write {spelling}.", op=name)


def assignment(name: str) -> MutationError:
    """The error for `x.name = value`."""
    in_init = new_vars.is_recording
    if name == "grad":
        return no_tape(name)
    if name == "requires_grad":
        return immutable(name, _FREEZE_IN_INIT if in_init else _FREEZE)
    if in_init:
        return immutable(f"x.{name} = ...", "layer.weight = nn.Parameter(value)")
    spelling = "x = value, or model = model.replace({path: value}), or use fl.apply_updates"
    return immutable(f"x.{name} = ...", spelling)


def missing_attribute(owner: type, name: str) -> AttributeError:
    """The error for an attribute that tensors lack, with the pure spelling if there is one."""
    in_init = new_vars.is_recording
    if name in ("backward", "grad", "grad_fn", "retain_grad", "register_hook"):
        return no_tape(name)
    if name == "requires_grad_":
        if in_init:
            return immutable(name, _FREEZE_IN_INIT)
        return MutationError(_NO_TAPE, f"write {_FREEZE}; and {GRAD_RECIPE}", op=name)
    is_in_place = name.endswith("_") and not name.startswith("_") and hasattr(owner, name[:-1])
    if not (is_in_place or name in _PURE_FORMS):
        return AttributeError(f"{owner.__name__!r} object has no attribute {name!r}")
    spelling = _PURE_FORMS.get(name, f"x = x.{name[:-1]}(...)")
    if in_init and name in _INITIALISERS:
        spelling = f"nn.init.{_INITIALISERS[name]} for a parameter, and otherwise {spelling}"
    elif in_init:
        spelling += ", and then for a parameter layer.weight = nn.Parameter(x)"
    return immutable(name, spelling)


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
