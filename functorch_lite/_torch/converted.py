"""`from_torch`, `to_torch`, and the modules that pass between them."""

from __future__ import annotations

import copy
import enum
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

import jax
import numpy as np

from functorch_lite._naming.paths import below
from functorch_lite._registry import PUBLIC
from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite._torch.closures import rebound
from functorch_lite._torch.program import Program, is_trained
from functorch_lite._torch.running import run
from functorch_lite._torch.structures import mapped
from functorch_lite._warnings import warn
from functorch_lite.errors import ArgumentError
from functorch_lite.nn._core.buffers import Buffer, LeafRole
from functorch_lite.nn._core.construction import constructing, contents
from functorch_lite.nn._core.module import Module

_KEPT_PROGRAMS = 64  # for each module that is called from outside


class Origin:
    """A weightless PyTorch module, and the programs traced from it. It counts by identity."""

    def __init__(self, template: Any, ops: dict[str, Callable[..., Any]]) -> None:
        self.template, self.ops = template, ops
        self.programs: dict[Any, Program] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> Origin:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Origin, (self.template, self.ops)

    def __repr__(self) -> str:
        return f"Origin({type(self.template).__qualname__})"


class Converted(Module):
    """A module of PyTorch's, as one of ours. Each has a subclass with the original's name."""

    _origin: Origin

    @property
    def config(self) -> Any:
        """A copy of the original's `config`."""
        if "config" in vars(self):
            return vars(self)["config"]
        return copy.deepcopy(self._origin.template.config)

    def forward(self, /, *args: Any, **kwargs: Any) -> Any:
        arguments = mapped(_argument, (args, kwargs))
        layout, leaves = contents(self)
        types = tuple(_type_of(x) for x in leaves)
        key = layout, types, repr(mapped(_type_of, arguments)), jax.dtypes.canonicalize_dtype(int)
        programs = self._origin.programs
        if (program := programs.get(key)) is None:
            from functorch_lite._torch.tracing import trace

            program = programs[key] = trace(self, arguments)
            if len(programs) > _KEPT_PROGRAMS:
                programs.pop(next(iter(programs)), None)
        return run(program, self, leaves, arguments, self._origin.ops)

    def extra_repr(self) -> str:
        template = self._origin.template
        duplicate = object.__new__(type(template))
        shown = {k: x for k, x in vars(self).items() if k in vars(template) and not is_array(x)}
        vars(duplicate).update(vars(template) | shown)
        return duplicate.extra_repr()


class ConvertedContainer(Converted):
    """A Sequential, a ModuleList or a ModuleDict, whose items can be read."""

    def __getitem__(self, key: Any) -> Any:
        names = list(self._origin.template._modules)
        if isinstance(key, slice):
            return [vars(self)[name] for name in names[key]]
        return vars(self)[key if isinstance(key, str) else names[key]]

    def __len__(self) -> int:
        return len(self._origin.template._modules)

    def __iter__(self) -> Iterator[Any]:
        template = self._origin.template
        return iter(template.keys() if hasattr(template, "keys") else self[:])


@cache
def __getattr__(name: str) -> type[Converted]:
    """The subclass for "Converted_Linear" and such, which is also how a pickle finds it."""
    kind, _, original = name.partition("_")
    if kind not in ("Converted", "ConvertedContainer"):
        raise AttributeError(name)
    base = globals()[kind]
    return type(base)(original, (base,), {"__module__": __name__, "__qualname__": name})


def _type_of(value: Any) -> Any:
    if isinstance(value, Tensor):
        return tuple(value.shape), value.dtype, is_trained(value)
    return (value.shape, value.dtype) if is_array(value) else (type(value), value)


def _argument(value: Any) -> Any:
    if isinstance(value, Tensor | int | float | complex | str | enum.Enum | np.dtype | None):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if is_array(value) or isinstance(value, sys.modules["torch"].Tensor):
        return PUBLIC["fl.tensor"].function(value)
    raise ArgumentError(
        f"a converted model cannot take a {type(value).__name__}.",
        "pass tensors, numbers, strings, and lists, tuples or dicts of them. A cache of keys and "
        "values is not supported: pass the whole sequence.",
        op="from_torch",
    )


def from_torch(module: Any, *, ops: Mapping[Any, Callable[..., Any]] | None = None) -> Module:
    """A PyTorch module as one of ours, with a copy of its weights and the same paths.

    A call traces the module's own Python code on weightless tensors, once for each combination
    of shapes, other arguments and modes, and runs what it did with this library's ops. Whatever
    cannot be kept raises an error with the op, the module's path and the line.

    Args:
        module: any `torch.nn.Module`. It is never changed, and later changes to it have no effect.
        ops: functions on our tensors, to run in the place of PyTorch's. A key is PyTorch's
            function, or the name that the error for a missing op gives.

    Example:
        >>> import torch
        >>> model = fl.from_torch(torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.Tanh()))
        >>> fl.grad(lambda model: model(fl.ones(4, 3)).sum())(model)[0].weight.shape
        Shape([2, 3])
    """
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(module, torch.nn.Module):
        reason = f"expected a torch.nn.Module, got a {type(module).__name__}."
        raise ArgumentError(reason, "convert a tensor with fl.tensor.", op="from_torch")
    from functorch_lite._torch import source
    from functorch_lite._torch.recorder import name_of

    if not isinstance(ops, Mapping | None) or not all(map(callable, (ops or {}).values())):
        raise ArgumentError("ops must be a dict whose values are functions.", op="from_torch")
    supplied = {k if isinstance(k, str) else name_of(k): x for k, x in (ops or {}).items()}
    containers = torch.nn.Sequential, torch.nn.ModuleList, torch.nn.ModuleDict
    made: dict[int, Any] = {}
    copies: dict[int, Any] = {}  # the weightless ones, by the ids of the originals

    def leaf(owner: Any, name: str, tensor: Any, path: str) -> Any:
        if tensor is not None and id(tensor) not in made:
            value = source.ours(tensor, below(path, name))
            if name in owner._parameters:
                value = Var(value, tensor.requires_grad)
            elif name in owner._buffers:
                value = Buffer(value, persistent=name not in owner._non_persistent_buffers_set)
            made[id(tensor)] = value
        return made.get(id(tensor))

    def convert(original: Any, template: Any, path: str) -> Any:
        if original is None or id(original) in made:
            return made.get(id(original))
        kind = "ConvertedContainer" if isinstance(original, containers) else "Converted"
        cls = __getattr__(f"{kind}_{type(original).__name__}")
        node = made[id(original)] = construction.new(cls)
        members = {k: leaf(original, k, x, path) for k, x in source.own_tensors(original).items()}
        copies[id(original)] = template
        for name, like in source.own_tensors(template).items():
            if like is not None:
                tensor = source.own_tensors(original)[name]
                copies[id(tensor)] = like.requires_grad_(tensor.requires_grad)
                vars(like).update(vars(tensor))
        for name, child in original._modules.items():
            members[name] = convert(child, template._modules[name], below(path, name))
        for name in members:
            if hasattr(Module, name):
                reason = f"{below(path, name)} has the name of a method of fl.nn.Module."
                raise ArgumentError(reason, "rename it.", op="from_torch")
        plain = {k: x for k, x in source.settings(original).items() if not hasattr(cls, k)}
        vars(node).update(plain | members, _origin=Origin(template, supplied))
        return node

    with constructing() as construction:
        root = convert(module, source.weightless_copy(module), "")
        construction.freeze(root)
    for template in copies.values():
        vars(template).update(rebound(vars(template), copies))
    _check_tensors(module)
    return root


def _check_tensors(module: Any) -> None:
    """What a copy of each tensor's values would lose."""
    torch = sys.modules["torch"]
    usual = [x.__torch_function__ for x in (torch.Tensor, torch.nn.Parameter)]
    starts: dict[Any, str] = {}
    for path, tensor in (*module.named_parameters(), *module.named_buffers()):
        hook = tensor.__torch_function__
        if not any(getattr(hook, "__func__", hook) is getattr(x, "__func__", x) for x in usual):
            reason = f"{path} is a {type(tensor).__name__}, which changes what functions do."
            raise ArgumentError(reason, "put a plain tensor in its place.", op="from_torch")
        if tensor.numel() and (first := starts.setdefault(tensor.data_ptr(), path)) != path:
            warn(
                f"from_torch: {first} and {path} share memory. Here they are separate, and a "
                "change to one leaves the other alone. To tie them, assign the same tensor to both."
            )


def to_torch(model: Module) -> Any:
    """A new PyTorch module on the CPU, with a converted model's weights, modes and frozen flags.

    Args:
        model: a result of `from_torch`, or a submodule of one. Its submodules, shapes and ties
            must still be those of the original.

    Example:
        >>> import torch
        >>> model = fl.from_torch(torch.nn.Linear(2, 1)).replace({"bias": fl.ones(1)})
        >>> fl.to_torch(model).bias.tolist()
        [1.0]
    """
    if not isinstance(model, Converted):
        reason = f"expected a module from fl.from_torch, got a {type(model).__name__}."
        hint = "for a model written here, load its state_dict into one written in PyTorch."
        raise ArgumentError(reason, hint, op="to_torch")
    import torch

    from functorch_lite._torch import source

    layout, leaves = contents(model)
    made: dict[int | None, Any] = {None: None}
    positions: dict[int, int | None] = {}  # by the id of the original's tensor
    originals: dict[int | None, Any] = {}
    changed = []

    def tensor_for(path: str, like: Any) -> Any:
        position = layout.paths.get(path)
        if position is None or like is None:
            changed.extend([] if position is None and like is None else [path])
            return None
        leaf = leaves[position]
        is_tied_alike = positions.setdefault(id(like), position) == position
        is_tied_alike &= originals.setdefault(position, like) is like
        if not is_tied_alike or tuple(leaf.shape) != like.shape:
            changed.append(path)
        if position not in made:
            made[position] = source.theirs(leaf, like)
            if layout.roles[position] is LeafRole.PARAMETER:
                made[position] = torch.nn.Parameter(made[position], is_trained(leaf))
            vars(made[position]).update(vars(like))
        return made[position]

    assembly = source.Assembly(model, tensor_for)
    if changed := [*assembly.replaced, *assembly.added, *changed]:
        raise ArgumentError(
            f"the model's structure was changed at {', '.join(changed)}.",
            "put the converted modules back with replace, after merging any adapter's weights.",
            op="to_torch",
        )
    return assembly.root
