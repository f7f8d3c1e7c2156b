"""PyTorch's names for choosing an attention kernel. Here shapes and the platform choose it."""

import enum
from collections.abc import Sequence
from contextlib import nullcontext

from functorch_lite._tensor.blocks import Block
from functorch_lite.errors import ArgumentError

__all__ = ["SDPBackend", "sdpa_kernel"]


class SDPBackend(enum.Enum):
    """PyTorch's kernels for `scaled_dot_product_attention`."""

    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3
    OVERRIDEABLE = 4


def sdpa_kernel(backends: SDPBackend | Sequence[SDPBackend], set_priority: bool = False) -> Block:
    """A block or a decorator that does nothing: every kernel gives the same function."""
    chosen = backends if isinstance(backends, list | tuple) else [backends]
    if not all(isinstance(backend, SDPBackend) for backend in chosen):
        reason = f"expected an SDPBackend or a list of them, got {backends!r}."
        raise ArgumentError(reason, op="sdpa_kernel")
    return Block(nullcontext)
