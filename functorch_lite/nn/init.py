"""Initial values, as in `torch.nn.init`.

`normal_(tensor)` and the like fill a tensor, or a view of one, that was made during the running
`__init__` of a module or under `fl.functionalize`, and raise anywhere else. Each has a pure form,
`normal_like(tensor)`, that returns new values in the tensor's shape and dtype. The random ones take
`key=`, or draw from the random scope.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

import jax
import jax.numpy as jnp
import numpy as np

from functorch_lite._io.trees import convert_like
from functorch_lite._tensor.convert import NUMBERS, to_array
from functorch_lite._tensor.impure import EDIT_A_COPY, IMMUTABLE
from functorch_lite._tensor.random_scope import next_key
from functorch_lite._tensor.tensor import Tensor, wrap
from functorch_lite._tensor.writes.state import suspended, writing
from functorch_lite._tracing import Tracer, is_staging
from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes import promote_types
from functorch_lite.errors import ArgumentError, DTypeError, MutationError, ShapeError
from functorch_lite.nn._layers.base import full_array

__all__ = [
    "calculate_gain",
    "constant_",
    "constant_like",
    "dirac_",
    "dirac_like",
    "eye_",
    "eye_like",
    "kaiming_normal_",
    "kaiming_normal_like",
    "kaiming_uniform_",
    "kaiming_uniform_like",
    "normal_",
    "normal_like",
    "ones_",
    "ones_like",
    "orthogonal_",
    "orthogonal_like",
    "sparse_",
    "sparse_like",
    "trunc_normal_",
    "trunc_normal_like",
    "uniform_",
    "uniform_like",
    "xavier_normal_",
    "xavier_normal_like",
    "xavier_uniform_",
    "xavier_uniform_like",
    "zeros_",
    "zeros_like",
]

_P = ParamSpec("_P")
# Drawing this many numbers takes less time than compiling a draw of exactly as many as are needed.
_DRAW_SIZES = (2**15, 2**20)

_LINEAR = ["linear", *(f"conv{kind}{n}d" for kind in ("", "_transpose") for n in (1, 2, 3))]
_GAINS = dict.fromkeys([*_LINEAR, "sigmoid"], 1.0) | {"tanh": 5 / 3, "relu": 2**0.5, "selu": 0.75}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that keeps activations at their size. `param` is the slope of "leaky_relu"."""
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        hint = f"use leaky_relu, {', '.join(_GAINS)}."
        raise ArgumentError(f"unknown nonlinearity {nonlinearity!r}.", hint, op="calculate_gain")
    return _GAINS[nonlinearity]


def _check_ndim(tensor: Tensor, least: int, most: float = math.inf) -> None:
    if not least <= tensor.ndim <= most:
        wanted = least if least == most else f"{least} to {most}".replace("to inf", "or more")
        reason = f"needs {wanted} dimensions, but the shape is {list(tensor.shape)}."
        raise ShapeError(reason, op="nn.init")


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    _check_ndim(tensor, 2)
    outputs, inputs, *window = tensor.shape
    return inputs * math.prod(window), outputs * math.prod(window)


def _like(tensor: Tensor, values: Any) -> Tensor:
    """The values in the tensor's dtype, and on its devices."""
    like = to_array(tensor)
    return wrap(convert_like(to_array(values, like.dtype), like))


def _drawn_dtype(tensor: Tensor) -> t.DType:
    """Half precision is drawn in float32 and rounded once."""
    if not t.is_inexact(dtype := t.stored(t.as_dtype(tensor.dtype))):
        raise DTypeError(f"cannot draw random values of dtype {dtype}.", op="nn.init")
    return promote_types(dtype, t.float32)


def _drawn(
    tensor: Tensor, draw: Callable[[jax.Array, tuple[int, ...]], Any], key: Any, *settings: Any
) -> Tensor:
    """`draw(key, shape)` for the tensor's shape, without compiling a program for every shape.

    With JAX's default generator a value depends only on the key and on its flat position, so the
    start of a longer draw holds the same numbers, unless the draw's `settings` are arrays.
    """
    key, count = next_key(key), math.prod(tensor.shape)
    is_positional = jax.threefry_partitionable.value and jax.random.key_impl(key) == "threefry2x32"
    is_positional &= all(isinstance(x, NUMBERS) for x in settings)
    if is_staging() or not is_positional or count > _DRAW_SIZES[-1]:
        return _like(tensor, draw(key, tensor.shape))
    values = draw(key, (next(size for size in _DRAW_SIZES if size >= count),))
    if isinstance(values, Tracer) or values.committed:
        return _like(tensor, values[:count].reshape(tensor.shape))
    return _like(tensor, np.asarray(values)[:count].reshape(tensor.shape))


def constant_like(tensor: Tensor, val: float) -> Tensor:
    """`val` everywhere."""
    return _like(tensor, full_array(tensor.shape, to_array(val, t.as_dtype(tensor.dtype))))


def zeros_like(tensor: Tensor) -> Tensor:
    """Zeros."""
    return constant_like(tensor, 0)


def ones_like(tensor: Tensor) -> Tensor:
    """Ones."""
    return constant_like(tensor, 1)


def eye_like(tensor: Tensor) -> Tensor:
    """The matrix with which a Linear layer passes its inputs on."""
    _check_ndim(tensor, 2, 2)
    return _like(tensor, jnp.eye(*tensor.shape))


def dirac_like(tensor: Tensor, groups: int = 1) -> Tensor:
    """The weight with which a convolution passes its inputs on."""
    _check_ndim(tensor, 3, 5)
    outputs, inputs, *window = tensor.shape
    if outputs % groups:
        raise ShapeError(f"{outputs} channels do not divide into {groups} groups.", op="nn.init")
    values = np.zeros(tensor.shape, np.float32)
    centre: tuple[Any, ...] = (..., *(size // 2 for size in window))
    values[centre] = np.tile(np.eye(outputs // groups, inputs), (groups, 1))
    return _like(tensor, values)


def uniform_like(tensor: Tensor, a: float = 0.0, b: float = 1.0, *, key: Any = None) -> Tensor:
    """Uniform in [a, b)."""
    if a > b:
        raise ArgumentError(f"the range [{a}, {b}) is empty.", op="nn.init")
    dtype = _drawn_dtype(tensor)
    if dtype.kind != "c":
        return _drawn(
            tensor, lambda key, shape: jax.random.uniform(key, shape, dtype, a, b), key, a, b
        )
    real, imag = jax.random.uniform(next_key(key), (2, *tensor.shape), t.real_type(dtype), a, b)
    return _like(tensor, real + 1j * imag)


def normal_like(tensor: Tensor, mean: float = 0.0, std: float = 1.0, *, key: Any = None) -> Tensor:
    """Normal."""
    if std < 0:
        raise ArgumentError(f"std cannot be negative, but it is {std}.", op="nn.init")
    dtype = _drawn_dtype(tensor)
    return _drawn(
        tensor, lambda key, shape: mean + std * jax.random.normal(key, shape, dtype), key, mean, std
    )


def trunc_normal_like(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    *,
    key: Any = None,
) -> Tensor:
    """Normal, but only between the values `a` and `b`."""
    if std <= 0 or a > b:
        raise ArgumentError(f"needs std > 0 and a <= b, not {std}, {a} and {b}.", op="nn.init")
    # Invert the distribution function. It is precise near 0, so an upper tail is mirrored.
    scale = -std if a > mean else std
    low, high = sorted(math.erfc((mean - x) / scale / math.sqrt(2)) / 2 for x in (a, b))
    dtype = _drawn_dtype(tensor)
    edge = jnp.finfo(dtype).eps / 2  # a fraction of 0 or 1 would land on a bound, however far

    def draw(key: jax.Array, shape: tuple[int, ...]) -> jax.Array:
        fraction = jax.random.uniform(key, shape, dtype).clip(edge, 1 - edge)
        standard = jax.scipy.special.ndtri(low + (high - low) * fraction)
        return (mean + scale * standard).clip(a, b)

    return _drawn(tensor, draw, key, mean, std, a, b)


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / max(sum(_calculate_fan_in_and_fan_out(tensor)), 1))


def xavier_uniform_like(tensor: Tensor, gain: float = 1.0, *, key: Any = None) -> Tensor:
    """Uniform, with variance `2 * gain**2 / (fan_in + fan_out)`."""
    bound = math.sqrt(3) * _xavier_std(tensor, gain)
    return uniform_like(tensor, -bound, bound, key=key)


def xavier_normal_like(tensor: Tensor, gain: float = 1.0, *, key: Any = None) -> Tensor:
    """Normal, with variance `2 * gain**2 / (fan_in + fan_out)`."""
    return normal_like(tensor, std=_xavier_std(tensor, gain), key=key)


def _kaiming_std(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    fans = dict(zip(["fan_in", "fan_out"], _calculate_fan_in_and_fan_out(tensor)))
    if mode.lower() not in fans:
        raise ArgumentError(f'mode must be "fan_in" or "fan_out", not {mode!r}.', op="nn.init")
    return calculate_gain(nonlinearity, a) / math.sqrt(max(fans[mode.lower()], 1))


def kaiming_uniform_like(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    *,
    key: Any = None,
) -> Tensor:
    """Uniform, with variance `gain**2 / fan`."""
    bound = math.sqrt(3) * _kaiming_std(tensor, a, mode, nonlinearity)
    return uniform_like(tensor, -bound, bound, key=key)


def kaiming_normal_like(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    *,
    key: Any = None,
) -> Tensor:
    """Normal, with variance `gain**2 / fan`."""
    return normal_like(tensor, std=_kaiming_std(tensor, a, mode, nonlinearity), key=key)


def orthogonal_like(tensor: Tensor, gain: float = 1, *, key: Any = None) -> Tensor:
    """Orthonormal rows, or columns if those are fewer. Trailing dimensions count as one."""
    _check_ndim(tensor, 2)
    rows, columns = tensor.shape[0], math.prod(tensor.shape[1:])
    matrix = jax.random.orthogonal(next_key(key), rows, dtype=_drawn_dtype(tensor), m=columns)
    return _like(tensor, gain * matrix.reshape(tensor.shape))


def sparse_like(tensor: Tensor, sparsity: float, std: float = 0.01, *, key: Any = None) -> Tensor:
    """Normal, with the fraction `sparsity` of each column set to zero."""
    _check_ndim(tensor, 2, 2)
    values_key, order_key = jax.random.split(next_key(key))
    rows = jnp.indices(tensor.shape)[0]
    kept = jax.random.permutation(order_key, rows, independent=True) >= math.ceil(
        sparsity * len(rows)
    )
    return _like(tensor, kept * normal_like(tensor, std=std, key=values_key).array)


def _in_place(
    pure: Callable[Concatenate[Tensor, _P], Tensor],
) -> Callable[Concatenate[Tensor, _P], Tensor]:
    name = pure.__name__.removesuffix("like")

    @functools.wraps(pure)
    def fill(tensor: Tensor, *args: _P.args, **kwargs: _P.kwargs) -> Tensor:
        scope, op = writing.scope, f"nn.init.{name}"
        if not (scope and scope.place(tensor)):
            reason, hint = IMMUTABLE, f"{EDIT_A_COPY} nn.init.{pure.__name__} returns new values."
            if scope:
                reason = "this tensor was not made by the running __init__ or functionalize."
                hint = (
                    "fill a copy.deepcopy of its module, or write "
                    f"layer.weight = nn.Parameter(nn.init.{pure.__name__}(layer.weight, ...))."
                )
            raise MutationError(reason, hint, op=op)
        if kwargs.pop("generator", None) is not None:
            raise ArgumentError("there are no generators.", "pass key= instead.", op=op)
        with suspended():
            values = pure(tensor, *args, **kwargs)
        scope.fill(tensor, values.array, op)
        return tensor

    fill.__name__ = fill.__qualname__ = name
    return fill


constant_ = _in_place(constant_like)
dirac_ = _in_place(dirac_like)
eye_ = _in_place(eye_like)
kaiming_normal_ = _in_place(kaiming_normal_like)
kaiming_uniform_ = _in_place(kaiming_uniform_like)
normal_ = _in_place(normal_like)
ones_ = _in_place(ones_like)
orthogonal_ = _in_place(orthogonal_like)
sparse_ = _in_place(sparse_like)
trunc_normal_ = _in_place(trunc_normal_like)
uniform_ = _in_place(uniform_like)
xavier_normal_ = _in_place(xavier_normal_like)
xavier_uniform_ = _in_place(xavier_uniform_like)
zeros_ = _in_place(zeros_like)
