"""Turns a workload module into something to time, once for each contestant."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import jax
import numpy as np

import functorch_lite as fl


@dataclass(frozen=True)
class Entry:
    """A contestant that is ready to run."""

    run: Callable[[], object]  # returns only when the result is complete
    result: list[np.ndarray]  # the result's leaves, in PyTorch's layout
    time_compiling: Callable[[], float] | None  # in seconds, from cold caches, tracing included
    temporary_bytes: int | None


def _unchanged(value: Any) -> Any:
    return value


def _compile_with_jax(
    step: Callable[..., Any],
    arguments: Any,
    restore_layout: Callable[[Any], Any] = _unchanged,
) -> Entry:
    def time_compiling() -> float:
        jax.clear_caches()
        gc.collect()
        gc.freeze()  # so that nobody is charged for sweeping what other libraries have loaded
        start = time.perf_counter()
        jax.jit(step).lower(*arguments).compile()
        seconds = time.perf_counter() - start
        gc.unfreeze()
        return seconds

    compiled = jax.jit(step).lower(*arguments).compile()

    def run() -> object:
        return jax.block_until_ready(compiled(*arguments))

    result = [np.asarray(leaf) for leaf in jax.tree.leaves(restore_layout(run()))]
    return Entry(run, result, time_compiling, compiled.memory_analysis().temp_size_in_bytes)


def _enter_functorch_lite(workload: ModuleType, inputs: Any, device: str) -> Entry:
    arrays = jax.device_put(inputs, jax.devices(device)[0])
    return _compile_with_jax(workload.fl_step, jax.tree.map(fl.Tensor, arrays))


def in_jax_layout(workload: ModuleType, inputs: Any) -> Any:
    if not hasattr(workload, "to_jax_layout"):
        return inputs
    return jax.tree.map(np.ascontiguousarray, workload.to_jax_layout(*inputs))


def _enter_jax(workload: ModuleType, inputs: Any, device: str) -> Entry:
    arrays = jax.device_put(in_jax_layout(workload, inputs), jax.devices(device)[0])
    restore_layout = getattr(workload, "from_jax_layout", _unchanged)
    return _compile_with_jax(workload.jax_step, arrays, restore_layout)


def _enter_torch(workload: ModuleType, inputs: Any, device: str, *, compiled: bool) -> Entry:
    import torch

    torch.backends.cudnn.allow_tf32 = False  # full float32 on a GPU, as in functorch_lite
    if compiled:  # after seeing other sizes, it would compile slower code for dynamic shapes
        torch.compiler.reset()
    tensors = jax.tree.map(partial(torch.tensor, device=device), inputs)
    step = workload.make_torch_step(torch.compile if compiled else _unchanged)

    def run() -> object:
        result = step(*tensors)
        if device == "cuda":
            torch.cuda.synchronize()
        return result

    # torch.compile keeps a cache on disk, so the time of its first call would say little.
    return Entry(run, [leaf.detach().cpu().numpy() for leaf in jax.tree.leaves(run())], None, None)


CONTESTANTS: dict[str, Callable[[ModuleType, Any, str], Entry]] = {
    "fl": _enter_functorch_lite,
    "jax": _enter_jax,
    "torch": partial(_enter_torch, compiled=False),
    "torch.compile": partial(_enter_torch, compiled=True),
}
