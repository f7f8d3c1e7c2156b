"""Layers and losses as functions, as in `torch.nn.functional`."""

from functorch_lite._ops import publish as _publish
from functorch_lite._tensor.absent import with_hints as _with_hints

__all__ = _publish("F", globals())
__getattr__ = _with_hints(__name__)
