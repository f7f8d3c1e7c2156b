"""Helpers for writing a distribution, as in `torch.distributions.utils`."""

from typing import Any

from functorch_lite._ops.creating.factories import as_tensor
from functorch_lite._tensor.convert import NUMBERS, is_array
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes import result_type
from functorch_lite.dtypes._limits import finfo
from functorch_lite.errors import ArgumentError
from functorch_lite.shapes import infer_broadcast

__all__ = ["broadcast_all", "clamp_probs", "logits_to_probs", "probs_to_logits"]


def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    """Tensors and numbers, as floating tensors of one dtype and one shape."""
    for value in values:
        if not (
            is_array(value) or isinstance(value, (*NUMBERS, list, tuple)) or hasattr(value, "item")
        ):
            raise ArgumentError(f"a parameter must be a tensor or a number, not {value!r}.")
    given = [x if isinstance(x, NUMBERS) else as_tensor(x) for x in values]
    dtype = result_type(*given)
    tensors = [as_tensor(x, dtype if t.is_inexact(dtype) else t.float32) for x in given]
    shape = infer_broadcast(*(x.shape for x in tensors))
    return tuple(x if x.shape == shape else x.expand(shape) for x in tensors)


def clamp_probs(probs: Tensor) -> Tensor:
    """The probabilities, kept one rounding away from 0 and 1."""
    eps = finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """The sigmoid of log odds, or the softmax along the last dimension."""
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """The log odds, or the logarithm, of the clamped probabilities."""
    return clamp_probs(probs).logit() if is_binary else clamp_probs(probs).log()


def sum_last(x: Tensor, count: int) -> Tensor:
    return x.sum(tuple(range(-count, 0))) if count else x


def times(weight: Tensor, log: Tensor) -> Tensor:
    """`weight * log`, and 0 for a weight of zero on an impossible event."""
    return weight * log.masked_fill((weight == 0) & log.isinf(), 0)
