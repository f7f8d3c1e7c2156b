"""Asking about NVIDIA GPUs, as with `torch.cuda`."""

from functorch_lite._tensor.devices import local_devices as _local_devices

__all__ = ["device_count", "is_available"]


def device_count() -> int:
    """How many CUDA devices JAX sees in this process."""
    return len(_local_devices("cuda"))


def is_available() -> bool:
    """Whether JAX sees a CUDA device."""
    return device_count() > 0
