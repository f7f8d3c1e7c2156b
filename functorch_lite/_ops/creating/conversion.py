"""Changing a tensor's dtype or device, and its part in differentiation."""

from __future__ import annotations

from typing import Any

import numpy as np

from functorch_lite._ops.creating import tensor_types
from functorch_lite._rules import Array, DType, Raw, Tensor, composite, define_op
from functorch_lite._rules.declare import plain_function
from functorch_lite._tensor import formats
from functorch_lite._tensor.convert import is_array, to_array
from functorch_lite._tensor.devices import device_of, place
from functorch_lite.dtypes import _types as t
from functorch_lite.errors import ArgumentError


@define_op(linear="x")
def _cast(x: Array, *, to: DType) -> Array:
    return to_array(x, to)


@_cast.defvjp
def _cast_vjp(g: Tensor, out: Tensor, x: Tensor, *, to: DType) -> Tensor:
    return g  # the engine casts gradients back


def cast(input: Tensor, dtype: Any) -> Tensor:
    """`input` in the dtype that a user asks for."""
    target = t.requested(dtype)
    return input if input.dtype == target else _cast(input, to=target)


@composite()
def _to(input: Tensor, dtype: DType | None) -> Tensor:
    return input if dtype is None else cast(input, dtype)


def _is_dtype(value: Any) -> bool:
    return isinstance(value, np.dtype | type) or type(value).__name__ == "dtype"  # or PyTorch's


@plain_function(places="Tensor")
def to(
    input: Tensor,
    *args: Any,
    device: Any = None,
    dtype: DType | None = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: str | None = None,
) -> Tensor:
    """The tensor in another dtype, on another device, or both.

    Call it as `to(dtype)`, `to(device)`, `to(device, dtype)` or `to(other_tensor)`. Transfers never
    block, so `non_blocking` makes no difference. `copy` matters only under `fl.functionalize`.
    """
    formats.check("memory_format", memory_format)
    rest = list(args)
    if rest and is_array(rest[0]) and device is None and dtype is None:
        other = to_array(rest.pop(0))
        device, dtype = device_of(other), other.dtype
    else:
        if rest and device is None and not _is_dtype(rest[0]):
            device = rest.pop(0)
        if rest and dtype is None and (rest[0] is None or _is_dtype(rest[0])):
            dtype = rest.pop(0)
    if len(rest) > 2 or not all(isinstance(flag, bool) for flag in rest):
        raise ArgumentError(
            f"does not know what to do with {rest[0]!r}.",
            "call it as to(dtype), to(device), to(device, dtype) or to(other_tensor).",
        )
    return place(_to(input, dtype), device)


@plain_function(places="Tensor")
def cpu(input: Tensor) -> Tensor:
    """The tensor in the host's memory."""
    return to(input, "cpu")


@plain_function(places="Tensor")
def cuda(input: Tensor, device: Any = None, non_blocking: bool = False) -> Tensor:
    """The tensor on a GPU: the first, or the one that `device` names."""
    return to(input, "cuda" if device is None else device)


@composite(places="Tensor")
def type_as(input: Tensor, other: Raw) -> Tensor:
    """The tensor in the dtype of `other`."""
    return cast(input, other.dtype)


@plain_function(places="Tensor", name="type")
def _type(input: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """The tensor in a dtype, or a type such as `fl.FloatTensor`. Without one, its type's name."""
    if dtype is None:
        return tensor_types.type_name(input)
    kind: Any = tensor_types.BY_NAME.get(dtype, dtype) if isinstance(dtype, str) else dtype
    kind = tensor_types.FloatTensor if kind is Tensor else kind
    if not isinstance(kind, tensor_types.TensorType):
        return _to(input, kind)
    return place(_to(input, kind.dtype), "cuda" if kind.is_cuda and not input.is_cuda else None)


@plain_function(places="Tensor")
def pin_memory(input: Tensor) -> Tensor:
    """The same values. JAX manages the memory for transfers by itself."""
    return clone(input)


@plain_function(places="Tensor", differs="the result is always dense.")
def to_sparse(input: Tensor) -> Tensor:
    """The same values. There are no sparse tensors, and `spmm` takes dense ones."""
    return clone(input)


@plain_function(places="Tensor")
def to_dense(input: Tensor) -> Tensor:
    """The same values. Every tensor is dense."""
    return clone(input)


_UNDEFINED = "NaN gives 0, and a float that does not fit may differ: C leaves both undefined."


def _declare_cast(name: str, dtype: DType) -> None:
    def method(input: Tensor) -> Tensor:
        return cast(input, dtype)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"The tensor as {dtype}."
    composite(places="Tensor", differs=_UNDEFINED if dtype.kind in "iu" else "")(method)


for _name in ["bool", "short", "int", "long", "bfloat16", "half", "float", "double"]:
    _declare_cast(_name, getattr(t, _name))
_declare_cast("byte", t.uint8)
_declare_cast("char", t.int8)
_declare_cast("cfloat", t.complex64)
_declare_cast("cdouble", t.complex128)


@define_op(elementwise=True, nondifferentiable="stopping gradients is its purpose")
def detach(input: Array) -> Array:
    """The same values, as a constant to every transform and at every order."""
    return input


@define_op(places="internal", widen=False, keeps_rule="its gradient is that of another tensor")
def with_values(history: Array, values: Array) -> Array:
    """`values`, with the gradient of `history`: what a write leaves that autograd does not see."""
    return values


@with_values.defvjp
def with_values_vjp(g: Tensor, out: Tensor, history: Tensor, values: Tensor) -> tuple[Any, ...]:
    return g, None


@composite()
def clone(input: Tensor) -> Tensor:
    """The same values. Gradients flow through it."""
    return input
