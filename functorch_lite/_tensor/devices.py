"""PyTorch's device names, on JAX's devices."""

import re
from typing import Any

import jax

from functorch_lite.errors import ArgumentError


def find_device(device: Any) -> Any:
    """The JAX device for "cpu", "cuda:1", an accelerator's number, or a JAX device or sharding."""
    if isinstance(device, jax.Device | jax.sharding.Sharding):
        return device
    name = f"cuda:{device}" if isinstance(device, int) else str(device)
    if not (match := re.fullmatch(r"(cpu|cuda|tpu)(?::(\d+))?", name)):
        raise ArgumentError(f"{device!r} is not a device.", 'use "cpu", "cuda", "cuda:1" or "tpu".')
    devices, index = local_devices(match[1]), int(match[2] or 0)
    if index >= len(devices):
        raise ArgumentError(
            f"there is no device {name!r}: JAX sees {len(devices)} of that kind here.",
            'use device="cpu", or install JAX with support for the accelerator.',
        )
    return devices[index]


def local_devices(platform: str) -> list[Any]:
    try:
        return jax.local_devices(backend=platform)
    except RuntimeError:  # JAX has no such backend here
        return []


def place(tree: Any, device: Any) -> Any:
    """The tree on `device`; where it is if that is None."""
    return tree if device is None else jax.device_put(tree, find_device(device))
