"""The other place from which PyTorch code imports these two."""

from functorch_lite._tensor.tensor import Var as Parameter
from functorch_lite.nn._core.buffers import Buffer

__all__ = ["Buffer", "Parameter"]
