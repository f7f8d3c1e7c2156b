"""Parameters as one flat vector, and back."""

from collections.abc import Iterable
from typing import Any

from functorch_lite._ops.shaping.joining import cat
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.errors import MutationError, ShapeError
from functorch_lite.nn._core.module import Module


def _listed(parameters: Module | Iterable[Tensor]) -> list[Any]:
    return list(parameters.parameters() if isinstance(parameters, Module) else parameters)


def parameters_to_vector(parameters: Module | Iterable[Tensor]) -> Tensor:
    """The elements of a module's parameters, or of any tensors, one after another."""
    return cat([parameter.reshape(-1) for parameter in _listed(parameters)])


def vector_to_parameters(vec: Tensor, parameters: Module | Iterable[Tensor]) -> Any:
    """The inverse of `parameters_to_vector`.

    Args:
        vec: a vector with as many elements as the parameters have in all.
        parameters: a module, of which it returns a copy with these values. Gradients flow through
            that. Given `model.parameters()`, it writes to them, which works only while the model
            is being made.

    Example:
        >>> nn.utils.vector_to_parameters(fl.arange(4.0), nn.LayerNorm(2)).bias.tolist()
        [2.0, 3.0]
    """
    old = _listed(parameters)
    sizes = [parameter.numel() for parameter in old]
    if vec.shape != (sum(sizes),):
        reason = f"the parameters have {sum(sizes)} elements, but vec has shape {vec.shape}."
        raise ShapeError(reason, op="vector_to_parameters")
    new = [part.reshape(x.shape).to(x.dtype) for part, x in zip(vec.split(sizes), old)]
    if isinstance(parameters, Module):
        return parameters.replace(dict(zip(dict(parameters.named_parameters()), new)))
    try:
        for parameter, value in zip(old, new):
            parameter.data = value
    except MutationError as error:
        error.op = "vector_to_parameters"
        error.hint = "write model = nn.utils.vector_to_parameters(vec, model)."
        raise
    return None
