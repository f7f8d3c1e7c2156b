"""Parts of PyTorch that people will look for, and what stands in for each."""

from collections.abc import Callable
from typing import Any

from functorch_lite._tensor.writes.methods import function_form

_SHARDING = "shard the batch with jax.device_put, and run the same step."
_FLAT = "write vector, unflatten = jax.flatten_util.ravel_pytree(model)."
_CHAIN = "write fl.optimizer(optax.chain(optax.{}, optax.adam(lr))), with your optimiser last."
_HINTS = {
    "compile": "use fl.jit, on the whole training step.",
    "optim": "wrap an optimiser from optax, as in fl.optimizer(optax.adam(1e-3)).",
    "autocast": "convert inside the loss: model.to(fl.bfloat16)(x.bfloat16()).",
    "distributed": f"call jax.distributed.initialize, {_SHARDING}",
    "Generator": "pass key=, or draw inside `with fl.rng(seed):`.",
    "set_grad_enabled": "use fl.no_grad() or fl.enable_grad().",
    "utils": "use fl.checkpoint(f) to recompute. For data, any loader of arrays will do.",
    "FloatTensor": "write fl.tensor(data, dtype=fl.float32).",
    "LongTensor": "write fl.tensor(data, dtype=fl.long).",
    "autograd.Function": "declare the op and its rule with fl.define_op.",
    "autograd.functional": "use fl.jacrev, fl.hessian, fl.vjp, fl.jvp or fl.hvp.",
    "autograd.gradcheck": "use fl.gradcheck.",
    "nn.DataParallel": _SHARDING,
    "nn.parallel": _SHARDING,
    "nn.SyncBatchNorm": "use BatchNorm1d, 2d or 3d, which see the whole of a sharded batch.",
    "nn.utils.clip_grad_norm_": _CHAIN.format("clip_by_global_norm(max_norm)"),
    "nn.utils.clip_grad_value_": _CHAIN.format("clip(limit)"),
    "nn.utils.parameters_to_vector": _FLAT,
    "nn.utils.vector_to_parameters": _FLAT,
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
