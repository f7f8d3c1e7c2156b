"""Function transforms, as in `torch.func`."""

from functorch_lite._ops import publish as _publish

__all__ = [name for name in dir() if not name.startswith("_")]
__all__ += _publish("func", globals())
