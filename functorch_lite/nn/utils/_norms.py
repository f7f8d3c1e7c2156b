"""Weight and spectral normalisation: the arithmetic, and PyTorch's older spelling of each."""

import functools
import weakref
from dataclasses import dataclass
from typing import Any

from functorch_lite._ops.sampling.random import randn
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.errors import ArgumentError
from functorch_lite.nn import functional as F
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.convolution import ConvTranspose1d, ConvTranspose2d, ConvTranspose3d
from functorch_lite.nn.utils._computed import (
    M,
    changed,
    recipes,
    replace_parameter,
    restore_parameter,
)
from functorch_lite.shapes._dims import normalize_dim


def norms(v: Tensor, dim: int | None) -> Tensor:
    """The norm of each slice along `dim`. As in PyTorch, -1 means the whole tensor, like None."""
    if dim is None or dim == -1:
        return v.norm()
    kept = normalize_dim(dim, v.ndim)
    others = [axis for axis in range(v.ndim) if axis != kept]
    return v.norm(dim=others, keepdim=True) if others else v.abs()


def magnitude_and_direction(weight: Var, dim: int | None) -> tuple[Var, Var]:
    return Var(norms(weight, dim), weight.requires_grad), Var(weight, weight.requires_grad)


def rescaled(g: Tensor, v: Tensor, dim: int | None) -> Tensor:
    return v * (g / norms(v, dim))


@dataclass(frozen=True)
class WeightNorm:
    dim: int | None

    def __call__(self, module: Module, name: str) -> Tensor:
        return rescaled(getattr(module, f"{name}_g"), getattr(module, f"{name}_v"), self.dim)


def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """The module, with a parameter split into a magnitude `weight_g` and a direction `weight_v`.

    Args:
        module: the layer. If it is frozen, the result is a copy.
        name: the parameter, which is then computed from those two whenever it is read.
        dim: each slice along it has its own magnitude. With None there is one in all.

    Example:
        >>> list(nn.utils.weight_norm(nn.Linear(2, 3)).state_dict())
        ['bias', 'weight_g', 'weight_v']
    """

    def change(module: Module) -> None:
        g, v = magnitude_and_direction(replace_parameter(module, name, WeightNorm(dim)), dim)
        module.register_parameter(f"{name}_g", g)
        module.register_parameter(f"{name}_v", v)

    return changed("weight_norm", module, change)


def remove_weight_norm(module: M, name: str = "weight") -> M:
    """The module with a plain parameter again, which has the normalised value."""
    change = functools.partial(restore_parameter, name=name, kind=WeightNorm, suffixes=["_v", "_g"])
    return changed("remove_weight_norm", module, change)


@dataclass(frozen=True)
class SpectralNorm:
    """Power iteration for the leading singular vectors, `u` and `v`, of a weight as a matrix."""

    steps: int
    eps: float
    dim: int

    @classmethod
    def of(cls, module: Module, steps: int, eps: float, dim: int | None) -> "SpectralNorm":
        if steps <= 0:
            raise ArgumentError(f"n_power_iterations must be positive, but is {steps}.")
        is_transposed = isinstance(module, ConvTranspose1d | ConvTranspose2d | ConvTranspose3d)
        return cls(steps, eps, int(is_transposed) if dim is None else dim)

    def matrix(self, weight: Tensor) -> Tensor:
        return weight.movedim(self.dim, 0).reshape(weight.size(self.dim), -1)

    def unit(self, vector: Tensor) -> Tensor:
        return F.normalize(vector, dim=0, eps=self.eps)

    def start(self, weight: Tensor) -> tuple[Tensor, ...]:
        sizes = self.matrix(weight).shape
        return tuple(self.unit(randn(n, dtype=weight.dtype, device=weight.device)) for n in sizes)

    def divided(self, weight: Tensor, u: Tensor, v: Tensor) -> Tensor:
        return weight / u.dot(self.matrix(weight).mv(v))

    def __call__(self, module: Module, name: str) -> Tensor:
        weight, u, v = (getattr(module, f"{name}_{part}") for part in ("orig", "u", "v"))
        is_original = module._frozen_layout is None and module in _never_called
        return weight if is_original else self.divided(weight, u, v)


# Until its first call PyTorch's `weight` is the original, which can be initialised through it.
_never_called: weakref.WeakSet[Module] = weakref.WeakSet()


def _iterate_and_forward(module: Any, /, *args: Any, **kwargs: Any) -> Any:
    _never_called.discard(module)
    for name, norm in recipes(module).items():
        if isinstance(norm, SpectralNorm) and module.training:
            matrix = norm.matrix(getattr(module, f"{name}_orig").detach())
            u = getattr(module, f"{name}_u")
            for _ in range(norm.steps):
                v = norm.unit(matrix.mT.mv(u))
                u = norm.unit(matrix.mv(v))
            setattr(module, f"{name}_u", u)
            setattr(module, f"{name}_v", v)
    return type(module).forward(module, *args, **kwargs)


def spectral_norm(
    module: M,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> M:
    """The module, with a parameter `weight_orig` that is divided by its largest singular value.

    In training mode each call refines the buffers `weight_u` and `weight_v`, so call the model
    through `nn.stateful_call`, as for batch normalisation.

    Args:
        module: the layer. If it is frozen, the result is a copy.
        name: the parameter.
        n_power_iterations: how many steps each call makes.
        eps: the least norm by which the two vectors are divided.
        dim: the dimension of the outputs: by default 0, or 1 for a transposed convolution.

    Example:
        >>> layer = nn.utils.spectral_norm(nn.Linear(2, 3), n_power_iterations=20)
        >>> output, layer = nn.stateful_call(layer, fl.ones(2))
        >>> round(fl.linalg.matrix_norm(layer.weight, 2).item(), 2)
        1.0
    """

    def change(module: Module) -> None:
        norm = SpectralNorm.of(module, n_power_iterations, eps, dim)
        weight = replace_parameter(module, name, norm)
        module.register_parameter(f"{name}_orig", weight)
        for part, vector in zip("uv", norm.start(weight)):
            module.register_buffer(f"{name}_{part}", vector)
        module.forward = functools.partial(_iterate_and_forward, module)
        _never_called.add(module)

    return changed("spectral_norm", module, change)


def remove_spectral_norm(module: M, name: str = "weight") -> M:
    """The module with a plain parameter again, which has the normalised value."""

    def change(module: Module) -> None:
        _never_called.discard(module)
        restore_parameter(module, name, SpectralNorm, ["_orig", "_u", "_v"])
        if not any(isinstance(recipe, SpectralNorm) for recipe in recipes(module).values()):
            del module.forward

    return changed("remove_spectral_norm", module, change)
