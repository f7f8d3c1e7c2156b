"""The two sides of a comparison, PyTorch and the library, behind one interface."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.testing._internal.opinfo.core import OpInfo, gradcheck_wrapper_triangular_input
from torch.utils._pytree import tree_map

import functorch_lite as fl
from tests.oracle import to_numpy, to_torch
from tools.conformance.samples import Sample

Function = Callable[..., Any]
Tensors = tuple[Any, ...]
# The database puts a tensor first even where the function takes it second.
_TENSOR_SECOND = ("einsum", "embedding", "embedding_bag", "polygamma", "where")


class Side(ABC):
    """A library with PyTorch's names."""

    module: Any

    @abstractmethod
    def copy(self, tensor: torch.Tensor) -> Any:
        """A fresh, dense tensor of this side with the same values."""

    @abstractmethod
    def pull_back(self, f: Function, point: Tensors, cotangents: Tensors) -> Tensors:
        """The vector-Jacobian product, which can be differentiated again."""

    def push_forward(self, f: Function, point: Tensors, tangents: Tensors) -> Tensors:
        return tuple(self.module.func.jvp(f, point, tangents)[1])

    def compiled(self, f: Function) -> Function:
        return f

    def call(self, sample: Sample, tensors: Sequence[Any], *, constrained: bool = False) -> Any:
        """Run the sample with `tensors` for its own.

        If `constrained`, a matrix that must be Hermitian or triangular is made so on the way in,
        so that the derivative is defined in every direction.
        """
        remaining = iter(tensors)

        def translated(leaf: Any) -> Any:
            match leaf:
                case torch.Tensor():
                    return next(remaining)
                case torch.dtype():
                    return getattr(self.module, str(leaf).removeprefix("torch."))
                case torch.Size():
                    return tuple(leaf)
                case torch.nn.PairwiseDistance():
                    return self.module.nn.functional.pairwise_distance
            return leaf

        args, kwargs = tree_map(translated, (sample.args, sample.kwargs))
        kwargs.pop("device", None)
        f = _by_name(self.module, sample.info)
        if not constrained:
            return f(*args, **kwargs)
        if sample.name == "cholesky_inverse":  # its own wrapper is tied to PyTorch
            return gradcheck_wrapper_triangular_input(f, *args, **kwargs)
        return sample.info.gradcheck_wrapper(f, *args, **kwargs)


def _by_name(module: Any, info: OpInfo) -> Function:
    """The module's op, taking its arguments as the database gives them."""
    name = info.name
    if name in ("T", "H", "mT", "mH"):
        return operator.attrgetter(name)
    if "." not in name and not callable(getattr(torch, name, None)):
        return lambda x, *args, **kwargs: getattr(x, name)(*args, **kwargs)
    f = operator.attrgetter(name)(module)
    if name.rpartition(".")[2] in _TENSOR_SECOND:
        return lambda x, n, *args, **kwargs: f(n, x, *args, **kwargs)  # polygamma names its `n`
    if info.full_name == "linalg.pinv.singular":  # the samples are factors of low rank
        return lambda left, right: f(left @ right.mT)
    if info.full_name == "linalg.lstsq.grad_oriented":  # solution and residuals
        return lambda matrix, target, driver: f(matrix, target, driver=driver)[:2]
    return f


class PyTorch(Side):
    """The oracle."""

    module = torch

    def copy(self, tensor: torch.Tensor) -> torch.Tensor:
        return to_torch(to_numpy(tensor).copy())

    def pull_back(self, f: Function, point: Tensors, cotangents: Tensors) -> Tensors:
        # The tape knows more derivatives than torch.func does.
        point = tuple(x.requires_grad_() for x in point)
        pairs = [(y, g) for y, g in zip(f(*point), cotangents, strict=True) if y.requires_grad]
        if not pairs:
            return tuple(torch.zeros_like(x) for x in point)
        outputs, weights = zip(*pairs)
        return torch.autograd.grad(
            outputs, point, weights, create_graph=True, materialize_grads=True
        )


class Library(Side):
    """functorch_lite."""

    module = fl

    def copy(self, tensor: torch.Tensor) -> fl.Tensor:
        return fl.tensor(to_numpy(tensor).copy())

    def pull_back(self, f: Function, point: Tensors, cotangents: Tensors) -> Tensors:
        return tuple(fl.vjp(f, *point)[1](cotangents))

    def compiled(self, f: Function) -> Function:
        return fl.jit(f)
