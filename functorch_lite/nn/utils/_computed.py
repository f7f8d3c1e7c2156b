"""Attributes that a module computes from its other tensors at each read, as a normalised weight."""

import dis
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.errors import ArgumentError, MutationError
from functorch_lite.nn._core.construction import editing
from functorch_lite.nn._core.layout import COMPUTED
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.containers import ModuleDict

M = TypeVar("M", bound=Module)


def changed(op: str, module: M, change: Callable[[Any], None]) -> M:
    """An open module itself, or a copy of a frozen one, after `change`. Call it from `op`."""
    if not isinstance(module, Module):
        raise ArgumentError(f"expected a module, got a {type(module).__name__}.", op=op)
    if module._frozen_layout is None:
        change(module)
        return module
    caller = sys._getframe(2)
    following = (x for x in dis.get_instructions(caller.f_code) if x.offset > caller.f_lasti)
    if next(following).opname == "POP_TOP":
        reason = "this module is immutable, and the changed copy is thrown away."
        hint = f"write layer = {op}(layer), or model = model.replace({{path: {op}(layer)}})."
        raise MutationError(reason, hint, op=op)
    with editing(module) as (draft, _):
        change(draft)
    return draft


def recipes(module: Module) -> dict[str, Any]:
    return dict(vars(module).get(COMPUTED, {}))


def replace_parameter(module: Module, name: str, recipe: Callable[[Any, str], Tensor]) -> Var:
    """From now on the attribute is `recipe(module, name)`. Gives the parameter that it was."""
    kind = type(module).__name__
    if name in recipes(module):
        raise ArgumentError(f"{kind}.{name} is already computed from other parameters.")
    if not isinstance(parameter := vars(module).get(name), Var):
        raise ArgumentError(f"{kind} has no parameter {name!r}.", "pass its name as name=.")
    delattr(module, name)
    setattr(module, COMPUTED, recipes(module) | {name: recipe})
    return parameter


def restore_parameter(module: Module, name: str, kind: type, suffixes: list[str]) -> None:
    """Keep the attribute's present value as a parameter, and drop what it was computed from."""
    others = recipes(module)
    if not isinstance(recipe := others.pop(name, None), kind):
        raise ArgumentError(f"{type(module).__name__}.{name} does not have this normalisation.")
    value = Var(recipe(module, name), getattr(module, name + suffixes[0]).requires_grad)  # type: ignore[operator]
    for attribute in [COMPUTED, *(name + suffix for suffix in suffixes)]:
        delattr(module, attribute)
    if others:
        setattr(module, COMPUTED, others)
    setattr(module, name, value)


class Parametrization(Module):
    """Holds the tensors that an attribute is computed from, and as "0" the module that does it."""

    def __init__(self, function: Module, **originals: Var) -> None:
        super().__init__()
        for name, original in originals.items():
            setattr(self, name, original)
        self.add_module("0", function)
        self._originals = tuple(originals)

    def __getitem__(self, index: int) -> Module:
        return [getattr(self, "0")][index]

    def forward(self) -> Tensor:
        return self[0](*(getattr(self, name) for name in self._originals))


def _parametrized(module: Any, name: str) -> Tensor:
    return module.parametrizations[name]()


def parametrize(module: Any, name: str, make: Callable[[Var], Parametrization]) -> None:
    """Compute the attribute from `module.parametrizations[name]`, made from the parameter."""
    parametrization = make(replace_parameter(module, name, _parametrized))
    if "parametrizations" not in vars(module):
        module.parametrizations = ModuleDict()
    module.parametrizations[name] = parametrization
