"""Parts of PyTorch that people will look for, and what stands in for each."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from functorch_lite._tensor.writes.methods import function_form
from functorch_lite.errors import ArgumentError

_SHARDING = "shard the batch with jax.device_put, and run the same step."
AUTOCAST = "convert inside the loss: model.to(fl.bfloat16)(x.bfloat16())."
_SCALING = "train in bfloat16, which needs no scaling of the loss."
_CHAIN = "write fl.optimizer(optax.chain(optax.{}, optax.adam(lr))), with your optimiser last."
_HINTS = {
    "compile": "use fl.jit, on the whole training step.",
    "optim": "wrap an optimiser from optax, as in fl.optimizer(optax.adam(1e-3)).",
    "amp.GradScaler": _SCALING,
    "cuda.amp.GradScaler": _SCALING,
    "backends": "leave it out. XLA chooses kernels, and jax.config has its settings.",
    "distributed": f"call jax.distributed.initialize, {_SHARDING}",
    "Generator": "pass key=, or draw inside `with fl.rng(seed):`.",
    "set_grad_enabled": "use fl.no_grad() or fl.enable_grad().",
    "utils.data": "use any loader that gives arrays, such as torch.utils.data.DataLoader.",
    "jit.trace": "use fl.jit to compile, or fl.record for a graph.",
    "autograd.gradcheck": "use fl.gradcheck.",
    "nn.DataParallel": _SHARDING,
    "nn.parallel": _SHARDING,
    "nn.SyncBatchNorm": "use BatchNorm1d, 2d or 3d, which see the whole of a sharded batch.",
    "nn.utils.clip_grad_norm_": _CHAIN.format("clip_by_global_norm(max_norm)"),
    "nn.utils.clip_grad_value_": _CHAIN.format("clip(limit)"),
}


def with_hints(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of the public module with this name. It also derives `relu_` and such."""

    def refuse(name: str) -> Any:
        if function := function_form(module, name):
            return function
        hint = _HINTS.get(f"{module}.{name}".partition(".")[2])
        reason = f"module {module!r} has no attribute {name!r}"
        raise AttributeError(f"{reason}.\nHint: {hint}" if hint else reason)

    return refuse


class ImportHints:
    """An import hook, which Python asks only after it has found no file of that name."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        package, _, rest = name.partition(".")
        if package == "functorch_lite" and rest in _HINTS:
            # Given `name=`, `from package import name` would put its own message in its place.
            raise ModuleNotFoundError(f"there is no {name!r}.\nHint: {_HINTS[rest]}")


def importable(name: str, members: dict[str, Any]) -> ModuleType:
    """A module with no file, for an import path of PyTorch's whose names live elsewhere here."""
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(members, __path__=[], __getattr__=with_hints(name))
    return module


def refuse_pytorchs(value: Any, where: str) -> None:
    """Raise if `value` is a module of PyTorch's, which one of ours cannot hold."""
    if any(cls.__module__ == "torch.nn.modules.module" for cls in type(value).__mro__):
        kind = type(value)
        is_einops = kind.__module__.startswith("einops.")
        raise ArgumentError(
            f"{where} is a PyTorch layer, {kind.__module__}.{kind.__name__}, which cannot run on "
            "these tensors or be trained with them.",
            "use fl.nn.Rearrange or fl.nn.Reduce."
            if is_einops
            else "convert it with fl.from_torch(layer).",
        )
