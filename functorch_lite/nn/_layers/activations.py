"""Activation functions as layers."""

from typing import Any

from functorch_lite._tensor.tensor import Tensor
from functorch_lite.errors import ShapeError
from functorch_lite.nn import functional as F
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.base import FunctionLayer, parameter, wraps
from functorch_lite.nn.init import constant_


@wraps("F.relu")
class ReLU(FunctionLayer):
    inplace: bool = False


@wraps("F.relu6")
class ReLU6(FunctionLayer):
    inplace: bool = False


@wraps("F.leaky_relu", "negative_slope")
class LeakyReLU(FunctionLayer):
    negative_slope: float = 0.01
    inplace: bool = False


@wraps("F.elu", "alpha")
class ELU(FunctionLayer):
    alpha: float = 1.0
    inplace: bool = False


@wraps("F.celu", "alpha")
class CELU(FunctionLayer):
    alpha: float = 1.0
    inplace: bool = False


@wraps("F.selu")
class SELU(FunctionLayer):
    inplace: bool = False


@wraps("F.gelu", "approximate={approximate!r}")
class GELU(FunctionLayer):
    approximate: str = "none"


@wraps("F.silu")
class SiLU(FunctionLayer):
    inplace: bool = False


@wraps("F.mish")
class Mish(FunctionLayer):
    inplace: bool = False


@wraps("F.glu", "dim")
class GLU(FunctionLayer):
    dim: int = -1


@wraps("F.sigmoid")
class Sigmoid(FunctionLayer):
    pass


@wraps("F.logsigmoid")
class LogSigmoid(FunctionLayer):
    pass


@wraps("F.tanh")
class Tanh(FunctionLayer):
    pass


@wraps("F.tanhshrink")
class Tanhshrink(FunctionLayer):
    pass


@wraps("F.softsign")
class Softsign(FunctionLayer):
    pass


@wraps("F.softplus", "beta threshold")
class Softplus(FunctionLayer):
    beta: float = 1.0
    threshold: float = 20.0


@wraps("F.softshrink", "{lambd}")
class Softshrink(FunctionLayer):
    lambd: float = 0.5


@wraps("F.hardshrink", "{lambd}")
class Hardshrink(FunctionLayer):
    lambd: float = 0.5


@wraps("F.hardsigmoid")
class Hardsigmoid(FunctionLayer):
    inplace: bool = False


@wraps("F.hardswish")
class Hardswish(FunctionLayer):
    inplace: bool = False


@wraps("F.hardtanh", "min_val max_val")
class Hardtanh(FunctionLayer):
    min_val: float = -1.0
    max_val: float = 1.0
    inplace: bool = False


@wraps("F.threshold", "threshold value")
class Threshold(FunctionLayer):
    threshold: float
    value: float
    inplace: bool = False


@wraps("F.softmax", "dim")
class Softmax(FunctionLayer):
    dim: int | None = None


@wraps("F.log_softmax", "dim")
class LogSoftmax(FunctionLayer):
    dim: int | None = None


class Softmax2d(Module):
    """Softmax over the channels at each pixel."""

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in (3, 4):
            reason = f"the input needs 3 or 4 dimensions, but its shape is {list(input.shape)}."
            raise ShapeError(reason, op="Softmax2d")
        return F.softmax(input, -3)


@wraps("F.softmin", "dim")
class Softmin(FunctionLayer):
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
