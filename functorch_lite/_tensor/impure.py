"""The lines that change a tensor in PyTorch, and what to write here instead."""

from collections.abc import Callable
from typing import Any, NoReturn

from functorch_lite._tensor.writes.lost import source_of
from functorch_lite._tensor.writes.state import writing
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
IMMUTABLE = (
    "tensors are immutable. To write in place, wrap the function that makes the tensor in "
    "fl.functionalize."
)
# Rebinding a loop's variable would not reach the module that holds the tensor.
EDIT_A_COPY = (
    "to change a model's tensors, write a function `change(module)` that does so in place, and "
    "then model = fl.functionalize(lambda: copy.deepcopy(model).apply(change))()."
)
_ONLY_IN_PLACE = ("cauchy_", "geometric_", "apply_", "set_", "as_strided_")
NEED_STRIDES = ("stride", "as_strided")
_FREEZE_IN_INIT = "layer.requires_grad_(flag), or layer.weight = nn.Parameter(layer.weight, flag)"
_FREEZE = "x = fl.Var(x, requires_grad=flag), or model = model.with_requires_grad(flag)"
_READ_AND_CHANGE = (
    'to read the {0}, write result, values = fl.capture(model, "{1}")(x). '
    'To change it, write fl.patch(model, {{"{1}": change}})(x).'
)
_GRADIENT_AT = (
    'to read the gradient, write values, grads = fl.capture_grads(loss, "{0}")(model, x){1}. '
    "To change it, use fl.with_rules, or fl.patch with an op from fl.define_op."
)
_HOOKS = {
    "register_forward_hook": _READ_AND_CHANGE.format("output", "path"),
    "register_forward_pre_hook": _READ_AND_CHANGE.format("input", "path:input"),
    "register_hook": _GRADIENT_AT.format("name", ', with fl.tag(tensor, "name") in the loss'),
}


def no_hooks(name: str) -> MutationError:
    reason = "there are no hooks: transforms read and change values by name."
    hint = _HOOKS.get("register_hook" if name == "retain_grad" else name)
    return MutationError(reason, hint or _GRADIENT_AT.format("path", ""), op=name)


def _hook(name: str) -> Callable[..., NoReturn]:
    """A method of Module that raises with the recipe."""

    def refuse(self: Any, hook: Any, *args: Any, **kwargs: Any) -> NoReturn:
        """Raises: use `fl.capture`, `fl.capture_grads`, `fl.patch` or `fl.with_rules`."""
        raise no_hooks(name)

    refuse.__name__ = name
    return refuse


class NoHooks:
    """The methods by which PyTorch's modules take hooks."""

    __slots__ = ()

    register_forward_hook = _hook("register_forward_hook")
    register_forward_pre_hook = _hook("register_forward_pre_hook")
    register_backward_hook = _hook("register_backward_hook")
    register_full_backward_hook = _hook("register_full_backward_hook")
    register_full_backward_pre_hook = _hook("register_full_backward_pre_hook")


def no_tape(name: str) -> MutationError:
    return MutationError(_NO_TAPE, GRAD_RECIPE, op=name)


def no_strides(name: str) -> MutationError:
    reason = "PyTorch's strides are followed only inside fl.functionalize."
    hint = "wrap the function in fl.functionalize, or take the elements with unfold or indexing."
    return MutationError(reason, hint, op=name)


def immutable(name: str, spelling: str, tensor: Any = None) -> MutationError:
    """The error for a write. A `tensor` that may be a module's gets the recipe for those too."""
    is_held = hasattr(type(tensor), "with_requires_grad") or type(source_of(tensor)) is str
    hint = f"{EDIT_A_COPY} For a tensor of your own, write" if is_held else "write"
    return MutationError(IMMUTABLE, f"{hint} {spelling}.", op=name)


def pure_form(name: str) -> str:
    if name in _ONLY_IN_PLACE:
        return f"x = fl.functionalize(lambda: x.clone().{name}(...))()"
    return _PURE_FORMS.get(name, f"x = x.{name[:-1]}(...)")


def _older_flag(name: str) -> MutationError:
    reason = "only the flag of a Var that was made in the same function can be set."
    return MutationError(reason, f"write {_FREEZE_IN_INIT}, or {_FREEZE}.", op=name)


def assignment(tensor: Any, name: str) -> MutationError:
    """The error for `x.name = value`."""
    if name == "grad":
        return no_tape(name)
    if name == "requires_grad":
        return _older_flag(name) if writing.scope else immutable(name, _FREEZE)
    if name != "data":
        hint = "keep the value beside the tensor, as an attribute of the module or in a dict."
        reason = "a tensor takes new attributes only in the __init__ or functionalize that made it."
        return MutationError(reason, hint, op=f"x.{name} = ...")
    spelling = "x = value, or model = model.replace({path: value}), or use fl.apply_updates"
    return immutable("x.data = ...", spelling, tensor)


def missing_attribute(tensor: Any, name: str) -> AttributeError:
    """The error for an attribute that tensors lack, with the pure spelling if there is one."""
    owner = type(tensor)
    if name in ("backward", "grad", "grad_fn"):
        return no_tape(name)
    if name in ("retain_grad", "register_hook"):
        return no_hooks(name)
    if name in NEED_STRIDES:
        return no_strides(name)
    if name == "requires_grad_":
        if writing.scope and hasattr(owner, "with_requires_grad"):
            return _older_flag(name)
        return MutationError(_NO_TAPE, f"write {_FREEZE}; and {GRAD_RECIPE}", op=name)
    is_in_place = name.endswith("_") and not name.startswith("_") and hasattr(owner, name[:-1])
    if not (is_in_place or name in _PURE_FORMS or name in _ONLY_IN_PLACE):
        return AttributeError(f"{owner.__name__!r} object has no attribute {name!r}")
    return immutable(name, pure_form(name), tensor)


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
