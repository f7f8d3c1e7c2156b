"""Special functions, as in `torch.special`."""

from functorch_lite._ops import publish as _publish

__all__ = _publish("special", globals())
