"""Activation functions as layers."""

from typing import Any

from functorch_lite._tensor.tensor import Tensor
from functorch_lite.errors import ShapeError
from functorch_lite.nn import functional as F
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.base import Wrapper, parameter, wraps
from functorch_lite.nn.init import constant_


@wraps("F.relu")
class ReLU(Wrapper):
    inplace: bool = False


@wraps("F.relu6")
class ReLU6(Wrapper):
    inplace: bool = False


@wraps("F.leaky_relu", "negative_slope")
class LeakyReLU(Wrapper):
    negative_slope: float = 0.01
    inplace: bool = False


@wraps("F.elu", "alpha")
class ELU(Wrapper):
    alpha: float = 1.0
    inplace: bool = False


@wraps("F.celu", "alpha")
class CELU(Wrapper):
    alpha: float = 1.0
    inplace: bool = False


@wraps("F.selu")
class SELU(Wrapper):
    inplace: bool = False


@wraps("F.gelu", "approximate={approximate!r}")
class GELU(Wrapper):
    approximate: str = "none"


@wraps("F.silu")
class SiLU(Wrapper):
    inplace: bool = False


@wraps("F.mish")
class Mish(Wrapper):
    inplace: bool = False


@wraps("F.glu", "dim")
class GLU(Wrapper):
    dim: int = -1


@wraps("F.sigmoid")
class Sigmoid(Wrapper):
    pass


@wraps("F.logsigmoid")
class LogSigmoid(Wrapper):
    pass


@wraps("F.tanh")
class Tanh(Wrapper):
    pass


@wraps("F.tanhshrink")
class Tanhshrink(Wrapper):
    pass


@wraps("F.softsign")
class Softsign(Wrapper):
    pass


@wraps("F.softplus", "beta threshold")
class Softplus(Wrapper):
    beta: float = 1.0
    threshold: float = 20.0


@wraps("F.softshrink", "{lambd}")
class Softshrink(Wrapper):
    lambd: float = 0.5


@wraps("F.hardshrink", "{lambd}")
class Hardshrink(Wrapper):
    lambd: float = 0.5


@wraps("F.hardsigmoid")
class Hardsigmoid(Wrapper):
    inplace: bool = False


@wraps("F.hardswish")
class Hardswish(Wrapper):
    inplace: bool = False


@wraps("F.hardtanh", "min_val max_val")
class Hardtanh(Wrapper):
    min_val: float = -1.0
    max_val: float = 1.0
    inplace: bool = False


@wraps("F.threshold", "threshold value")
class Threshold(Wrapper):
    threshold: float
    value: float
    inplace: bool = False


@wraps("F.softmax", "dim")
class Softmax(Wrapper):
    dim: int | None = None


@wraps("F.log_softmax", "dim")
class LogSoftmax(Wrapper):
    dim: int | None = None


class Softmax2d(Module):
    """Softmax over the channels at each pixel."""

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in (3, 4):
            reason = f"the input needs 3 or 4 dimensions, but its shape is {list(input.shape)}."
            raise ShapeError(reason, op="Softmax2d")
        return F.softmax(input, -3)


@wraps("F.softmin", "dim")
class Softmin(Wrapper):
    dim: int | None = None


class PReLU(Module):
    """A leaky ReLU that learns its slope: one for all channels, or one for each."""

    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        self.num_parameters, self.init = num_parameters, init
        self.weight = parameter(num_parameters, device=device, dtype=dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        constant_(self.weight, self.init)

    def forward(self, input: Tensor) -> Tensor:
        return F.prelu(input, self.weight)

    def extra_repr(self) -> str:
        return f"num_parameters={self.num_parameters}"
