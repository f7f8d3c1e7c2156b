"""Turning whatever went wrong inside an op into an error in the user's terms."""

from typing import Any

import jax

from functorch_lite._jax import invalid_value, is_sharding_error
from functorch_lite._tensor.convert import is_array
from functorch_lite._tensor.tensor import donated_error, is_donated
from functorch_lite.errors import ArgumentError, Error, TransformError

NEEDS_VALUE = (
    jax.errors.ConcretizationTypeError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)
_REFUSALS = (TypeError, ValueError, IndexError, NotImplementedError, ArithmeticError)
STATIC_HINT = "pass it as a Python value, and name it in jit's static_argnames."
AUTO_HINT = (
    "let the compiler shard results: make the mesh with jax.sharding.Mesh(devices, names), "
    "or give jax.make_mesh the axis type jax.sharding.AxisType.Auto."
)


def describe(value: Any) -> str:
    """An argument in a few words: a tensor by its dtype and shape."""
    if is_array(value) and hasattr(value, "dtype"):
        return f"{value.dtype} {list(value.shape)}"
    if isinstance(value, list | tuple):
        return f"({', '.join(map(describe, value[:6]))}{', ...' * (len(value) > 6)})"
    return repr(value)[:80]


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def explained(
    error: Exception, op: str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Exception:
    """The error to raise for `op`. JAX_TRACEBACK_FILTERING=off keeps the inner frames."""
    if isinstance(error, Error):
        error.op = op
        return without_inner_frames(error)
    if isinstance(error, FloatingPointError):  # from jax_debug_nans or jax_debug_infs
        kind = invalid_value(error)
        return FloatingPointError(f"invalid value ({kind}) encountered in {op}") if kind else error
    shown = ", ".join([*map(describe, args), *(f"{k}={describe(v)}" for k, v in kwargs.items())])
    problem: Error
    if isinstance(error, NEEDS_VALUE):
        reason = f"needs the value of an argument that is traced, in ({shown})."
        problem = TransformError(reason, STATIC_HINT, op=op)
    elif isinstance(error, jax.errors.UnexpectedTracerError):
        reason = "a tensor was made inside a transformed function, and is used after it ended."
        hint = "return the tensor; do not keep it in a list, an attribute or a global."
        problem = TransformError(reason, hint, op=op)
    elif any(map(is_donated, jax.tree.leaves((args, list(kwargs.values()))))):
        problem = donated_error(op)
    elif is_sharding_error(error):
        problem = TransformError(first_line(error), AUTO_HINT, op=op)
    elif isinstance(error, _REFUSALS):  # no validator foresaw it
        problem = ArgumentError(f"cannot take ({shown}): {first_line(error)}", op=op)
    else:
        return error
    problem.__cause__ = error
    return problem


def without_inner_frames(error: Error) -> Error:
    if jax.config.jax_traceback_filtering == "off":  # type: ignore[attr-defined]
        return error
    vars(error).pop("__notes__", None)  # JAX's note about the frames that it hid
    error.__cause__ = error.__cause__ if type(error.__cause__) in _REFUSALS else None
    return error.with_traceback(None)
