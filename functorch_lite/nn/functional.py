"""Layers and losses as functions, as in `torch.nn.functional`."""

from functorch_lite._ops import publish as _publish

__all__ = _publish("F", globals())
