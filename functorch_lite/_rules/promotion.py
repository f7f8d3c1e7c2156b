"""Converting an op's operands to the dtype that its promotion kind asks for."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._tensor.convert import NUMBERS, to_array
from functorch_lite._tensor.tensor import Tensor, wrap
from functorch_lite._warnings import warn
from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes import result_type
from functorch_lite.dtypes._kinds import KINDS, check_accepted, check_same
from functorch_lite.dtypes._types import DType

HALVES = (t.float16, t.bfloat16)


def compute_type(operands: Sequence[Any], kind: str, accepts: Any, requested: Any) -> DType:
    """The dtype that the operands are converted to. A `dtype=` argument overrides the kind."""
    if requested is not None:
        dtype = t.requested(requested)
    else:
        if KINDS[kind].agree:
            check_same([x.dtype for x in operands if isinstance(x, Tensor)])
        dtype = KINDS[kind].compute(result_type(*operands))
    check_accepted(dtype, accepts)
    return dtype


def convert(value: Any, dtype: DType | None = None) -> Tensor:
    """A Tensor or a number as a Tensor of `dtype`; by default, of the dtype PyTorch gives it."""
    if isinstance(value, Tensor) and (dtype is None or value.dtype == t.stored(dtype)):
        return value
    if isinstance(value, NUMBERS):
        dtype = result_type(value) if dtype is None else dtype
        is_huge = dtype.kind in "iu" and isinstance(value, int) and not -(2**31) <= value < 2**31
        if not is_huge:  # narrow integers wrap, as in PyTorch
            with np.errstate(over="ignore"):
                return wrap(jnp.asarray(np.array(value).astype(t.stored(dtype))))
        dtype = t.int64 if dtype == t.stored(t.int64) else dtype  # so that an error names the flag
    return wrap(to_array(value, dtype))


def widened(value: Any, dtype: DType) -> Tensor:
    """An operand of a half-precision op in float32. A number or 0-d tensor keeps all its digits."""
    return convert(convert(value, dtype) if getattr(value, "ndim", 0) else value, t.float32)


def narrowed(result: Any, dtype: DType) -> Any:
    """The float32 outputs of a half-precision op, rounded once."""
    return jax.tree.map(lambda x: x.astype(dtype) if x.dtype == t.float32 else x, result)


def warn_if_flushed(number: float, arguments: Sequence[Any], op: str) -> None:
    """Warn of a constant that PyTorch keeps as a subnormal number, and XLA reads as zero."""
    dtypes = [x if isinstance(x, np.dtype) else getattr(x, "dtype", None) for x in arguments]
    is_double = any(str(dtype) in ("float64", "complex128") for dtype in dtypes)
    limits = np.finfo(t.stored(t.float64) if is_double else t.float32)
    if float(limits.smallest_subnormal) / 2 < abs(number) < float(limits.tiny):
        warn(
            f"{op}: {number!r} is subnormal in {limits.dtype}, and XLA reads it as zero. "
            f"Use fl.finfo(dtype).tiny, which is {limits.tiny:.2g}, or a larger number."
        )
