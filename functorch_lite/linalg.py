"""Linear algebra, as in `torch.linalg`."""

from functorch_lite._ops import publish as _publish
from functorch_lite.errors import LinAlgError

__all__ = ["LinAlgError"]
__all__ += _publish("linalg", globals())
