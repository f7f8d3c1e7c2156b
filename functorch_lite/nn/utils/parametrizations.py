"""Weight and spectral normalisation in PyTorch's newer spelling, whose keys differ."""

from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.nn._core.module import Module
from functorch_lite.nn.utils import _norms
from functorch_lite.nn.utils._computed import M, Parametrization, changed, parametrize

__all__ = ["spectral_norm", "weight_norm"]

_FIRST_STEPS = 15


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, g: Tensor, v: Tensor) -> Tensor:
        return _norms.rescaled(g, v, self.dim)


class _SpectralNorm(Module):
    _u: Tensor
    _v: Tensor

    def __init__(self, weight: Tensor, norm: _norms.SpectralNorm, training: bool) -> None:
        super().__init__()
        self.norm, self.training = norm, training
        if weight.ndim > 1:
            for name, vector in zip(["_u", "_v"], norm.start(weight)):
                self.register_buffer(name, vector)
            self._iterate(weight, _FIRST_STEPS)

    def _iterate(self, weight: Tensor, steps: int) -> None:
        matrix, v = self.norm.matrix(weight.detach()), self._v
        for _ in range(steps):
            u = self.norm.unit(matrix.mv(v))
            v = self.norm.unit(matrix.mH.mv(u))
        self._u, self._v = u, v

    def forward(self, weight: Tensor) -> Tensor:
        if weight.ndim == 1:
            return self.norm.unit(weight)
        if self.training:
            self._iterate(weight, self.norm.steps)
        return self.norm.divided(weight, self._u.conj(), self._v)


def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """As `nn.utils.weight_norm`, with the two parameters under `parametrizations.weight`.

    Example:
        >>> list(nn.utils.parametrizations.weight_norm(nn.Linear(2, 3, bias=False)).state_dict())
        ['parametrizations.weight.original0', 'parametrizations.weight.original1']
    """

    def make(weight: Var) -> Parametrization:
        g, v = _norms.magnitude_and_direction(weight, dim)
        return Parametrization(_WeightNorm(dim), original0=g, original1=v)

    return changed("weight_norm", module, lambda module: parametrize(module, name, make))


def spectral_norm(
    module: M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> M:
    """As `nn.utils.spectral_norm`, with the tensors under `parametrizations.weight`.

    In training mode each read of the weight refines the two vectors, so it needs
    `nn.stateful_call`. Otherwise read `layer.with_mode(False).weight`.
    """

    def make(weight: Var) -> Parametrization:
        norm = _norms.SpectralNorm.of(module, n_power_iterations, eps, dim)
        return Parametrization(_SpectralNorm(weight, norm, module.training), original=weight)

    return changed("spectral_norm", module, lambda module: parametrize(module, name, make))
