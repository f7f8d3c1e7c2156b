"""Asking about NVIDIA GPUs and waiting for them, as with `torch.cuda`."""

from typing import Any as _Any

import jax as _jax
import numpy as _np

from functorch_lite._ops.creating.tensor_types import ON_CUDA as _TYPES
from functorch_lite._tensor.devices import local_devices as _local_devices
from functorch_lite._tensor.devices import place as _place
from functorch_lite._tracing import is_staging as _is_staging
from functorch_lite.cuda import amp
from functorch_lite.errors import TransformError as _TransformError

__all__ = ["amp", "device_count", "is_available", "synchronize"]
__all__ += list(_TYPES)
globals().update(_TYPES)


def device_count() -> int:
    """How many CUDA devices JAX sees in this process."""
    return len(_local_devices("cuda"))


def is_available() -> bool:
    """Whether JAX sees a CUDA device."""
    return device_count() > 0


def synchronize(device: _Any = None) -> None:
    """Wait for the work that has been started, so that a clock read afterwards includes it.

    Unlike PyTorch's, this also works on a CPU or a TPU, where calls return early too.

    Args:
        device: The device to wait for, or its name or number. By default, all of this process's
            devices of the default kind.

    Examples:
        >>> y = fl.ones(500, 500) @ fl.ones(500, 500)
        >>> fl.cuda.synchronize()
        >>> y.array.is_ready()
        True
    """
    if _is_staging():
        raise _TransformError(
            "inside jit or scan, this would wait only once, while the function is traced.",
            "call it after the compiled function has returned.",
            op="cuda.synchronize",
        )
    zero = _np.float32(0)
    targets = _jax.local_devices() if device is None else [device]
    # A GPU runs its programs in order, so these end after any whose results were dropped.
    last = [-_jax.numpy.asarray(_place(zero, target)) for target in targets]
    devices = {found for x in last for found in x.devices()}
    alive = _jax.live_arrays(next(iter(devices)).platform)
    _jax.block_until_ready([x for x in alive if x.sharding.device_set & devices])
    _jax.effects_barrier()
