"""A weightless copy of a PyTorch module, and new modules made from it."""

from __future__ import annotations

import copy
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np
import torch

from functorch_lite._jax import aligned_empty
from functorch_lite._naming.paths import below
from functorch_lite._tensor.tensor import Tensor, wrap
from functorch_lite._torch.structures import items_in
from functorch_lite.dtypes._types import as_dtype, bfloat16, is_inexact, requested
from functorch_lite.errors import ArgumentError, Error

# The modules and tensors that were converted, by id. A copy can still reach them through a closure.
ORIGINALS: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
HOOK_HINT = "remove the hook, and change gradients with fl.with_rules or an autograd.Function."


def numpy_of(tensor: Any) -> Any:
    """A copy of the values, in the dtype that JAX holds for them."""
    if tensor.is_meta or tensor.layout != torch.strided or torch.nn.parameter.is_lazy(tensor):
        raise ArgumentError("it is sparse, or has no values yet.", "load or initialise it first.")
    tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
    is_bfloat16 = as_dtype(tensor.dtype) == bfloat16
    values = tensor.view(torch.int16).numpy().view(bfloat16) if is_bfloat16 else tensor.numpy()
    narrow = aligned_empty(values.shape, jax.dtypes.canonicalize_dtype(values.dtype))
    narrow[...] = values
    if narrow.dtype != values.dtype and not is_inexact(narrow.dtype) and (narrow != values).any():
        raise ArgumentError(f"its values do not fit {narrow.dtype}.", "set JAX_ENABLE_X64=1.")
    return narrow


def ours(tensor: Any, path: str) -> Tensor:
    try:
        requested(tensor.dtype)
        return wrap(jax.device_put(numpy_of(tensor)))
    except Error as error:
        error.op, error.reason = "from_torch", f"cannot convert {path}: {error.reason}"
        raise


def torch_dtype(dtype: Any, like: Any = None) -> Any:
    """Without JAX's x64 flag, int32 stands for int64, unless the original was int32 too."""
    is_narrowed = dtype == np.int32 and requested(np.int64) == dtype
    if is_narrowed and (like is None or like.dtype != torch.int32):
        return torch.int64
    return getattr(torch, dtype.name)


def theirs(tensor: Tensor, like: Any) -> Any:
    values = np.array(tensor.array)
    if values.dtype == bfloat16:
        return torch.from_numpy(values.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(values).to(torch_dtype(tensor.dtype, like))


def own_tensors(module: Any) -> dict[str, Any]:
    """A module's parameters and buffers, which may be None, and its other tensors."""
    others = {k: x for k, x in vars(module).items() if isinstance(x, torch.Tensor)}
    return {**module._parameters, **module._buffers, **others}


def settings(module: Any) -> dict[str, Any]:
    """The attributes that are numbers, strings or tuples of them."""
    plain = (bool, int, float, str, type(None))
    return {
        name: x
        for name, x in vars(module).items()
        if not name.startswith("_")
        and (type(x) in plain or (type(x) is tuple and all(type(y) in plain for y in x)))
    }


def _weightless(tensor: Any) -> Any:
    empty = torch.empty(tensor.shape, dtype=tensor.dtype, device="meta")
    is_parameter = isinstance(tensor, torch.nn.Parameter)
    return torch.nn.Parameter(empty, tensor.requires_grad) if is_parameter else empty


def _check(path: str, module: Any) -> None:
    where = f"{path or 'the model'} ({type(module).__name__})"
    if isinstance(module, torch.jit.ScriptModule) or "_orig_mod" in module._modules:
        reason = f"{where} was compiled by torch.jit or torch.compile."
        raise ArgumentError(reason, "convert the module that it was made from.", op="from_torch")
    hooked = [where] if module._backward_hooks or module._backward_pre_hooks else []
    for name, x in own_tensors(module).items():
        if x is not None and torch.nn.parameter.is_lazy(x):
            raise ArgumentError(f"{where} is lazy.", "call the model once first.", op="from_torch")
        if x is not None and (x._backward_hooks or x._post_accumulate_grad_hooks):
            hooked.append(below(path, name))
    if hooked:
        reason = f"{hooked[0]} has a backward hook, which would not run here."
        raise ArgumentError(reason, HOOK_HINT, op="from_torch")


def weightless_copy(module: Any) -> Any:
    memo = {}
    for path, each in module.named_modules():
        _check(path, each)
        ORIGINALS[id(each)] = each
        for tensor in own_tensors(each).values():
            if tensor is not None:
                memo[id(tensor)], ORIGINALS[id(tensor)] = _weightless(tensor), tensor
    try:
        return copy.deepcopy(module, memo)
    except Exception as error:
        reason = f"the module cannot be copied with copy.deepcopy: {error}"
        raise ArgumentError(reason, "remove that attribute first.", op="from_torch") from error


class Assembly:
    """A PyTorch module in the state of a converted one: its tensors, modes and settings."""

    def __init__(self, model: Any, tensor_for: Callable[[str, Any], Any]) -> None:
        """`tensor_for` gets a path and the original's tensor there, and gives one or None."""
        self.pairs: dict[str, tuple[Any, Any]] = {}  # our module and theirs, by path
        self.replaced: dict[str, tuple[Any, str]] = {}  # their parent and its name for the child
        template = model._origin.template
        places = dict(self._unchanged("", model, template, {}))
        tensors = {
            (path, name): tensor_for(below(path, name), like)
            for path, (_, original) in places.items()
            for name, like in own_tensors(original).items()
        }
        memo: dict[int, Any] = {}
        for (path, name), tensor in tensors.items():
            if (like := own_tensors(places[path][1])[name]) is not None and tensor is not None:
                memo.setdefault(id(like), tensor)
        self.root = copy.deepcopy(template, memo)
        for path, (node, original) in places.items():
            module = memo[id(original)]
            self.pairs[path] = node, module
            for name in settings(original).keys() & vars(node).keys():
                vars(module)[name] = vars(node)[name]
            for name in own_tensors(original):
                holders = module._parameters, module._buffers, vars(module)
                next(x for x in holders if name in x)[name] = tensors[path, name]
            for name, child in original._modules.items():
                is_empty = child is None and vars(node).get(name) is None
                if below(path, name) not in places and not is_empty:
                    self.replaced[below(path, name)] = module, name
        self.added = [  # tensors and modules in the place of a setting, such as None
            below(path, name)
            for path, (node, original) in places.items()
            for name in settings(original)
            for x in items_in(vars(node).get(name))
            if isinstance(x, Tensor) or hasattr(x, "_frozen_layout")
        ]

    def _unchanged(
        self, path: str, node: Any, original: Any, seen: dict[int, Any]
    ) -> Iterator[tuple[str, tuple[Any, Any]]]:
        origin = getattr(node, "_origin", None)
        if origin and origin.template is original and seen.setdefault(id(original), node) is node:
            yield path, (node, original)
            for name, child in original._modules.items():
                yield from self._unchanged(below(path, name), vars(node).get(name), child, seen)
