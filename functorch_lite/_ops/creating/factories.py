"""Making tensors from data, or from a size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from functorch_lite._rules import DType, Raw, Scalar, Tensor, composite, require, wrap
from functorch_lite._rules.declare import plain_function
from functorch_lite._rules.promotion import convert
from functorch_lite._tensor.convert import is_array, to_array
from functorch_lite._tensor.devices import place
from functorch_lite._tensor.tensor import Var, unwrap
from functorch_lite._tracing import Tracer
from functorch_lite.dtypes import _types as t
from functorch_lite.errors import ArgumentError, DomainError, DTypeError, ShapeError
from functorch_lite.shapes import Shape
from functorch_lite.shapes._dims import sizes

_GIVES_ZEROS = "gives zeros"
_COPIES = "copies, since the source could change"


def dtype_or(dtype: Any, default: DType = t.float32) -> DType:
    """The dtype for a `dtype=` argument that may be None."""
    return t.stored(default) if dtype is None else t.requested(dtype)


def asked_for(dtype: Any) -> DType:
    """A user's dtype, checked but not narrowed, so that data too large for it can name the flag."""
    t.requested(dtype)
    return t.as_dtype(dtype)


def _read(data: Any, dtype: Any) -> Any:
    return to_array(data, None if dtype is None else asked_for(dtype))


@plain_function(places="fl")
def tensor(
    data: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A copy of `data`: a number, nested lists, or an array of NumPy, pandas, JAX or PyTorch.

    As in PyTorch, no gradient flows back to `data`; `as_tensor` and `stack` let it through.

    Args:
        data: The values. Nested lists must not be ragged.
        dtype: The type of the elements, by default the array's own; Python floats give float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.
        pin_memory: It has no effect, since JAX manages the memory for transfers.

    Examples:
        >>> fl.tensor([[1, 2], [3, 4.5]])
        tensor([[1.0000, 2.0000],
                [3.0000, 4.5000]])
    """
    array = _read(data, dtype)
    if isinstance(array, Tracer):
        array = lax.stop_gradient(array)
    elif array is unwrap(data):
        array = array.copy()  # so that it outlives the donation of `data`
    array = place(array, device)
    return Var(array) if requires_grad else wrap(array)


@plain_function(places="Tensor")
def new_tensor(
    input: Tensor,
    data: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """A copy of `data`, by default in this tensor's dtype and on its device."""
    dtype = input.dtype if dtype is None else dtype
    device = input.device if device is None else device
    return tensor(data, dtype=dtype, device=device, requires_grad=requires_grad)


@plain_function(places="fl", differs=_COPIES)
def as_tensor(data: Any, dtype: DType | None = None, device: Any = None) -> Tensor:
    """`data` as a Tensor. Gradients flow back to any tensors in it."""
    return wrap(_read(data, dtype)).to(device)


@plain_function(places="fl", differs=_COPIES)
def asarray(
    obj: Any,
    *,
    dtype: DType | None = None,
    device: Any = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """`obj` as a Tensor. Gradients flow back to it unless `requires_grad` is False."""
    if copy is False and not isinstance(obj, Tensor | jnp.ndarray):
        raise ArgumentError("data that could change is always copied.", "leave out copy=False.")
    result = as_tensor(obj, dtype, device)
    result = result.clone() if copy else result
    if requires_grad is None:
        return result
    return Var(result) if requires_grad else result.detach()


@plain_function(places="fl", differs=_COPIES)
def from_numpy(ndarray: Any) -> Tensor:
    """A copy of a NumPy array."""
    if not isinstance(ndarray, np.ndarray):
        reason = f"expected a NumPy array, got a {type(ndarray).__name__}."
        raise ArgumentError(reason, "use fl.tensor(data) for other data.")
    return wrap(to_array(ndarray))


@plain_function(places="fl", differs=_COPIES)
def from_dlpack(ext_tensor: Any) -> Tensor:
    """A copy of any array that has a `__dlpack__` method."""
    if not hasattr(ext_tensor, "__dlpack__"):
        reason = f"a {type(ext_tensor).__name__} has no __dlpack__ method."
        raise ArgumentError(reason, "pass the array itself, or use fl.tensor(data).")
    if isinstance(ext_tensor, Tensor | jnp.ndarray):
        return wrap(to_array(ext_tensor))
    if ext_tensor.__dlpack_device__()[0] != 1:  # not in the host's memory
        return wrap(jnp.from_dlpack(ext_tensor).copy())
    return wrap(to_array(ext_tensor if is_array(ext_tensor) else np.from_dlpack(ext_tensor)))


@composite(places="fl", factory=True)
def zeros(
    *size: Any, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """A tensor of zeros.

    Args:
        *size: The shape, as several integers or as one sequence.
        dtype: The type of the elements, by default float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> fl.zeros(2, 3)
        tensor([[0., 0., 0.],
                [0., 0., 0.]])
    """
    return wrap(jnp.zeros(Shape(sizes(size)), dtype_or(dtype)))


@composite(places="fl", factory=True)
def ones(
    *size: Any, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """A tensor of ones.

    Args:
        *size: The shape, as several integers or as one sequence.
        dtype: The type of the elements, by default float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> fl.ones(2, dtype=fl.bool)
        tensor([True, True])
    """
    return wrap(jnp.ones(Shape(sizes(size)), dtype_or(dtype)))


@composite(places="fl", factory=True, differs=_GIVES_ZEROS)
def empty(
    *size: Any, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """A tensor of zeros: there is no uninitialised memory."""
    return zeros(*size, dtype=dtype)


def _check_fill(value: Any, dtype: DType) -> None:
    """Refuse a number that would not survive in `dtype`."""
    number = convert(value).array
    if number.dtype.kind == "c" and dtype.kind not in "cb":
        raise DTypeError(f"a complex value does not fit in {dtype}.", "pass its real part.")
    if dtype.kind in "iu" and number.dtype != t.bool and not np.can_cast(number.dtype, dtype):
        high = float(np.iinfo(dtype).max)  # as in PyTorch, -1 is the largest unsigned value
        size = lax.stop_gradient(number).astype(float)
        fits = (size >= -high - 1) & (size <= high)
        require(fits, DomainError, f"the value {{}} does not fit in {dtype}.", number)


def _filled(shape: Shape, value: Any, dtype: DType) -> Tensor:
    if getattr(value, "ndim", 0):
        reason = f"the fill value must be one number, but has shape {value.shape}."
        raise ShapeError(reason, "to repeat a tensor, use value.expand(size).")
    if not isinstance(value, int | Tensor):  # `convert` checks the integers that are not traced
        _check_fill(value, dtype)
    return convert(value, dtype).expand(shape)


@composite(places="fl", factory=True)
def full(
    size: Sequence[int],
    fill_value: Scalar,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """A tensor that holds `fill_value` everywhere, by default in that value's dtype.

    Args:
        size: The shape, as a sequence.
        fill_value: A number, or a 0-d tensor, to which gradients flow back.
        dtype: The type of the elements, by default that of `fill_value`.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> fl.full((3,), 0.5)
        tensor([0.5000, 0.5000, 0.5000])
    """
    dtype = convert(fill_value).dtype if dtype is None else t.requested(dtype)
    return _filled(Shape(size), fill_value, dtype)


@composite(places="fl", factory=True)
def scalar_tensor(
    s: Scalar, *, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """A 0-d tensor that holds the number `s`, by default as float32."""
    return _filled(Shape.scalar(), s, dtype_or(dtype))


@composite(places="fl")
def fill(input: Raw, value: Scalar) -> Tensor:
    """`value` in the shape and dtype of `input`."""
    return _filled(input.shape, value, input.dtype)


@composite(places="fl", factory=True)
def zeros_like(
    input: Raw, *, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """Zeros in the shape of `input`, and by default in its dtype."""
    return wrap(jnp.zeros_like(input.array, dtype_or(dtype, input.dtype)))


@composite(places="fl", factory=True)
def ones_like(
    input: Raw, *, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """Ones in the shape of `input`, and by default in its dtype."""
    return wrap(jnp.ones_like(input.array, dtype_or(dtype, input.dtype)))


@composite(places="fl", factory=True, differs=_GIVES_ZEROS)
def empty_like(
    input: Raw, *, dtype: DType | None = None, device: Any = None, requires_grad: bool = False
) -> Tensor:
    """Zeros in the shape of `input`: there is no uninitialised memory."""
    return zeros_like(input, dtype=dtype)


@composite(places="fl", factory=True)
def full_like(
    input: Raw,
    fill_value: Scalar,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`fill_value` in the shape of `input`, and by default in its dtype."""
    return _filled(input.shape, fill_value, dtype_or(dtype, input.dtype))


@composite(places="Tensor", factory=True)
def new_zeros(
    input: Raw,
    *size: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Zeros of a new size, by default in this tensor's dtype."""
    return zeros(*size, dtype=dtype_or(dtype, input.dtype))


@composite(places="Tensor", factory=True)
def new_ones(
    input: Raw,
    *size: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Ones of a new size, by default in this tensor's dtype."""
    return ones(*size, dtype=dtype_or(dtype, input.dtype))


@composite(places="Tensor", factory=True, differs=_GIVES_ZEROS)
def new_empty(
    input: Raw,
    *size: Any,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Zeros of a new size: there is no uninitialised memory."""
    return new_zeros(input, *size, dtype=dtype)


@composite(places="Tensor", factory=True)
def new_full(
    input: Raw,
    size: Sequence[int],
    fill_value: Scalar,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """`fill_value` in a new size, by default in this tensor's dtype."""
    return _filled(Shape(size), fill_value, dtype_or(dtype, input.dtype))


@composite(places="fl", factory=True)
def eye(
    n: int,
    m: int | None = None,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The `n` by `m` matrix with ones on its diagonal; square by default."""
    rows, columns = Shape([n, n if m is None else m])
    return wrap(jnp.eye(rows, columns, dtype=dtype_or(dtype)))
