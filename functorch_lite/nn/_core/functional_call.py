"""The two functions of `torch.func` that take modules."""

from collections.abc import Mapping, Sequence
from typing import Any

from functorch_lite._io.names import listing
from functorch_lite._registry import PUBLIC
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.errors import ArgumentError
from functorch_lite.nn._core.buffers import LeafRole, renewed
from functorch_lite.nn._core.construction import contents, editing, is_leaf
from functorch_lite.nn._core.layout import build
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._core.replace import look_up, put


def functional_call(
    module: Module,
    parameter_and_buffer_dicts: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    args: Any = None,
    kwargs: Mapping[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call the module with these tensors in place of its own, as `torch.func.functional_call`.

    Args:
        module: the module to call, which does not change.
        parameter_and_buffer_dicts: tensors by dotted path, in one dict or in several.
        args: the arguments of `forward`, as a tuple; or its only argument.
        kwargs: the keyword arguments of `forward`.
        tie_weights: whether a value for one name of a tied tensor serves all its names.
        strict: whether the dicts must name every parameter and buffer, and nothing else.

    Example:
        >>> params = {"weight": fl.tensor([0.5])}
        >>> fl.func.functional_call(nn.PReLU(), params, fl.tensor([-4.0]))
        tensor([-2.])
    """
    if not isinstance(module, Module):
        raise _refusal(f"expected a module, got a {type(module).__name__}.")
    given = _merged(parameter_and_buffer_dicts)
    if not tie_weights:
        module = _untied(module)
    layout, own = contents(module)
    leaves, unexpected = list(own), [repr(name) for name in given if name not in layout.paths]
    missing = []
    for position, names in enumerate(layout.names):
        present = [name for name in names if name in given]
        if len({id(given[name]) for name in present}) > 1:
            hint = "give one of them, or pass tie_weights=False."
            raise _refusal(f"got several values for the tied keys {present}.", hint)
        if present:
            value = given[present[0]]
            leaves[position] = value if isinstance(value, Tensor | None) else Tensor(value)
        elif layout.roles[position] is not LeafRole.ATTRIBUTE:
            missing.append(repr(names[0]))
    if strict and (missing or unexpected):
        problems = {"Missing": missing, "Unexpected": unexpected}
        raise _refusal(" ".join(f"{k} keys: {listing(v)}." for k, v in problems.items() if v))
    args = () if args is None else args if isinstance(args, tuple) else (args,)
    return build(layout, leaves)(*args, **(kwargs or {}))


def _refusal(reason: str, hint: str | None = None) -> ArgumentError:
    return ArgumentError(reason, hint, op="functional_call")


def _merged(dicts: Any) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for entries in dicts if isinstance(dicts, list | tuple) else [dicts]:
        if not isinstance(entries, Mapping):
            raise _refusal(f"expected dicts of tensors by name, got a {type(entries).__name__}.")
        for name, value in entries.items():
            if name in merged:
                raise _refusal(f"the key {name!r} is in more than one of the dicts.")
            if not (value is None or is_leaf(value)):
                raise _refusal(f"{name!r} must be a tensor, not a {type(value).__name__}.")
            merged[name] = value
    return merged


def _untied(module: Module) -> Module:
    with editing(module) as (draft, construction):
        for _, *repeats in contents(module)[0].names:
            for path in repeats:
                put(draft, path, renewed(look_up(draft, path)), construction)
    return draft


def stack_module_state(models: Sequence[Module]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The models' parameters and their buffers, each stacked along a new first dimension.

    Args:
        models: modules of one class, in one mode, with the same tensors.

    Example:
        >>> params, buffers = fl.func.stack_module_state([nn.LayerNorm(2) for _ in range(3)])
        >>> list(params["weight"].shape)
        [3, 2]
    """
    params = [dict(model.named_parameters()) for model in models]
    buffers = [dict(model.named_buffers()) for model in models]
    kinds = {
        (type(model), model.training, *own, *(p.requires_grad for p in own.values()), *state)
        for model, own, state in zip(models, params, buffers)
    }
    if len(kinds) != 1:
        raise ArgumentError(
            "expected one or more models of one class, in one mode, with the same tensors "
            "and the same ones frozen.",
            op="stack_module_state",
        )
    stacked = {name: Var(x, params[0][name].requires_grad) for name, x in _stack(params).items()}
    return dict(stacked), _stack(buffers)


def _stack(dicts: list[dict[str, Any]]) -> dict[str, Tensor]:
    stack = PUBLIC["fl.stack"].function
    return {name: stack([entries[name] for entries in dicts]) for name in dicts[0]}
