"""PyTorch's older constructors: `LongTensor` and its kin, and `x.new`."""

from __future__ import annotations

from typing import Any

from functorch_lite._ops.creating.factories import as_tensor, zeros
from functorch_lite._rules import DType, Tensor, plain_function
from functorch_lite._tensor.tensor import is_size
from functorch_lite.dtypes import _types as t
from functorch_lite.errors import ArgumentError

_DTYPES = {
    "Bool": t.bool,
    "Byte": t.uint8,
    "Char": t.int8,
    "Short": t.int16,
    "Int": t.int32,
    "Long": t.int64,
    "BFloat16": t.bfloat16,
    "Half": t.float16,
    "Float": t.float32,
    "Double": t.float64,
}


def _construct(args: tuple[Any, ...], dtype: DType, device: Any) -> Tensor:
    if is_size(args):
        return zeros(*args or (0,), dtype=dtype, device=device)
    if len(args) > 1 or isinstance(args[0], float | complex):
        reason = f"expected sizes, or one list or array, but got {', '.join(map(repr, args))}."
        raise ArgumentError(reason, "use fl.tensor(value) for a number.")
    return as_tensor(args[0], dtype, device)


class TensorType(type):
    """Stands for the tensors of one dtype: it makes them, and `isinstance` knows them."""

    dtype: DType
    is_cuda: bool

    def __call__(cls, *args: Any, device: Any = None) -> Tensor:
        return _construct(args, cls.dtype, "cuda" if cls.is_cuda and device is None else device)

    def __instancecheck__(cls, value: Any) -> bool:
        dtype = cls.dtype if t.is_inexact(cls.dtype) else t.stored(cls.dtype)
        return isinstance(value, Tensor) and value.dtype == dtype and value.is_cuda == cls.is_cuda


def _family(module: str, is_cuda: bool) -> dict[str, TensorType]:
    def make(name: str, dtype: DType) -> TensorType:
        text = f"Makes a tensor of {dtype}: a copy of a list or an array, or zeros of some sizes."
        members = {"dtype": dtype, "is_cuda": is_cuda, "__doc__": text, "__module__": module}
        return TensorType(name, (), members)

    return {f"{name}Tensor": make(f"{name}Tensor", dtype) for name, dtype in _DTYPES.items()}


ON_CPU, ON_CUDA = _family("functorch_lite", False), _family("functorch_lite.cuda", True)
BoolTensor, ByteTensor, CharTensor, ShortTensor, IntTensor, LongTensor = [*ON_CPU.values()][:6]
BFloat16Tensor, HalfTensor, FloatTensor, DoubleTensor = [*ON_CPU.values()][6:]
BY_NAME = {f"torch.{name}": kind for name, kind in ON_CPU.items()}
BY_NAME |= {f"torch.cuda.{name}": kind for name, kind in ON_CUDA.items()}


def type_name(input: Tensor) -> str:
    """What PyTorch's `x.type()` gives. Without the x64 flag, int32 is most likely meant as long."""
    names = [name for name, kind in BY_NAME.items() if isinstance(input, kind)]
    return names[-1] if names else input.dtype.name


@plain_function(places="Tensor", differs="sizes give zeros, and data is copied")
def new(input: Tensor, *args: Any, device: Any = None) -> Tensor:
    """A tensor in this one's dtype and on its device: of a list or an array, or of some sizes."""
    return _construct(args, input.dtype, input.device if device is None else device)
