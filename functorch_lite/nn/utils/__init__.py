"""The part of `torch.nn.utils` that is pure."""

from typing import NoReturn

from functorch_lite.errors import MutationError
from functorch_lite.nn.utils import rnn

__all__ = ["rnn"]

_CLIPS = {"clip_grad_norm_": "clip_by_global_norm(max_norm)", "clip_grad_value_": "clip(limit)"}


def __getattr__(name: str) -> NoReturn:
    if name in _CLIPS:
        hint = f"write optimizer = optax.chain(optax.{_CLIPS[name]}, optimizer)."
        raise MutationError("parameters hold no gradients to change.", hint, op=name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
