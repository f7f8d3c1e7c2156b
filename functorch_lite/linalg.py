"""Linear algebra, as in `torch.linalg`."""

from functorch_lite._ops import publish as _publish

__all__ = _publish("linalg", globals())
