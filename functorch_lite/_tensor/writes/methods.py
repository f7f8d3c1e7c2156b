"""PyTorch's ways to write: in-place methods, `out=`, `inplace=True`, and ops that update state.

`x.add_(y)` is the declared op `add`, with its result written to `x`, and so for every method. Only
those that have no pure namesake are written out here.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from functorch_lite._registry import PUBLIC, find
from functorch_lite._tensor import impure
from functorch_lite._tensor.random_scope import next_key
from functorch_lite._tensor.tensor import Tensor, host_value, wrap
from functorch_lite._tensor.writes import strided, views
from functorch_lite._tensor.writes.state import suspended, writing
from functorch_lite.dtypes import _types as t
from functorch_lite.dtypes import promote_types
from functorch_lite.errors import ArgumentError, DTypeError, MutationError, ShapeError

if TYPE_CHECKING:
    from functorch_lite._tensor.writes.scope import Scope

Function = Callable[..., Any]


def _fl(name: str) -> Function:
    return find(name).function


def _require(ok: Any, text: str) -> None:
    if not ok:
        raise ArgumentError(text)


# New values for a whole tensor


def _zero(x: Tensor) -> Tensor:
    return _fl("zeros_like")(x)


def _fill(x: Tensor, value: Any) -> Tensor:
    if getattr(value, "ndim", 0):
        raise ShapeError(f"value must be one number, not {value.shape}.", "use x.copy_(value).")
    return x.at[...].set(value)


def _copy(x: Tensor, src: Any, non_blocking: bool = False) -> Tensor:
    source = src if isinstance(src, Tensor) else _fl("as_tensor")(src, x.dtype)
    return source.to(x.device, x.dtype).expand(x.shape)


def _fill_diagonal(x: Tensor, fill_value: Any, wrap: bool = False) -> Tensor:
    if x.ndim < 2 or (x.ndim > 2 and len(set(x.shape)) > 1):
        raise ShapeError(f"needs a matrix, or equal sizes in every dimension, not {x.shape}.")
    rows = np.arange(x.shape[0] if wrap else min(x.shape))
    columns = rows % (x.shape[1] + 1)
    rows, columns = rows[columns < x.shape[1]], columns[columns < x.shape[1]]
    return x.at[(rows, *[columns] * (x.ndim - 1))].set(fill_value)


def _drawn(x: Tensor, sampler: Function, key: Any) -> Tensor:
    """A standard draw in the shape of `x`. Half precision is drawn in float32."""
    if not t.is_inexact(x.dtype):
        raise DTypeError(f"cannot draw from this distribution in {x.dtype}.", "use x.random_().")
    dtype = promote_types(x.dtype, t.float32)
    return wrap(sampler(next_key(key), tuple(x.shape), dtype)).to(x.device)


def _normal(x: Tensor, mean: float = 0.0, std: float = 1.0, *, key: Any = None) -> Tensor:
    _require(not isinstance(std, int | float) or std >= 0, f"std cannot be negative: it is {std}.")
    return _drawn(x, jax.random.normal, key) * std + mean


def _uniform(x: Tensor, a: float = 0.0, b: float = 1.0, *, key: Any = None, **named: Any) -> Tensor:
    low, high = named.pop("from", a), named.pop("to", b)
    _require(not named, f"got the unknown arguments {list(named)}.")
    _require(low <= high, f"the range [{low}, {high}) is empty.")
    if x.is_complex():
        parts = _uniform(_fl("view_as_real")(x), low, high, key=key)
        return _fl("view_as_complex")(parts)
    values = (_drawn(x, jax.random.uniform, key) * (high - low) + low).to(x.dtype)
    return values.where(values < high, low)  # rounding may reach the open end


def _random(x: Tensor, *bounds: Any, to: Any = None, key: Any = None) -> Tensor:
    *start, high = bounds if bounds and to is None else (*bounds, to)
    _require(len(start) < 2, "takes at most two bounds.")
    if high is None and t.is_inexact(x.dtype):  # as far as the dtype holds every integer
        high = min(2 ** (jax.numpy.finfo(x.dtype).nmant + 1) + 1, np.iinfo(t.stored(t.int64)).max)
    elif high is None:
        high = 2 if x.dtype == bool else np.iinfo(x.dtype).max + (x.itemsize < 4)
    values = _fl("randint")(*start or [0], high, x.shape, key=key, device=x.device)
    return values.to(x.dtype)


def _bernoulli(x: Tensor, p: Any = 0.5, *, key: Any = None) -> Tensor:
    chance = _fl("as_tensor")(p, t.float32, x.device).expand(x.shape)
    return chance.bernoulli(key=key).to(x.dtype)


def _exponential(x: Tensor, lambd: float = 1.0, *, key: Any = None) -> Tensor:
    _require(lambd > 0, f"lambd must be positive, but it is {lambd}.")
    values = _drawn(x, jax.random.exponential, key) / lambd
    return values.clamp(min=float(jax.numpy.finfo(x.dtype).tiny))  # code takes its log


def _log_normal(x: Tensor, mean: float = 1.0, std: float = 2.0, *, key: Any = None) -> Tensor:
    return _normal(x, mean, std, key=key).exp()


def _cauchy(x: Tensor, median: float = 0.0, sigma: float = 1.0, *, key: Any = None) -> Tensor:
    _require(sigma > 0, f"sigma must be positive, but it is {sigma}.")
    return _drawn(x, jax.random.cauchy, key) * sigma + median


def _geometric(x: Tensor, p: float, *, key: Any = None) -> Tensor:
    _require(0 < p < 1, f"p must be between 0 and 1, but it is {p}.")
    return _exponential(x.float(), -math.log1p(-p), key=key).ceil().to(x.dtype)


def _apply(x: Tensor, function: Any) -> Tensor:
    values = [function(value) for value in host_value(x, "apply_").ravel().tolist()]
    return x.new_tensor(values).reshape(x.shape)


_NEW_VALUES: dict[str, Function] = {
    "zero_": _zero,
    "fill_": _fill,
    "copy_": _copy,
    "fill_diagonal_": _fill_diagonal,
    "normal_": _normal,
    "uniform_": _uniform,
    "random_": _random,
    "bernoulli_": _bernoulli,
    "exponential_": _exponential,
    "log_normal_": _log_normal,
    "cauchy_": _cauchy,
    "geometric_": _geometric,
    "apply_": _apply,
}

# Methods that change which memory a tensor is, and no values


def _resize(x: Tensor, *size: Any) -> Tensor:
    shape = _fl("broadcast_shapes")(size[0] if len(size) == 1 else size)
    if shape.numel() <= x.numel() and x.is_contiguous():
        return x.view(-1)[: shape.numel()].view(shape)
    if x.numel():
        raise MutationError(
            f"cannot resize {x.shape} to {shape}: PyTorch would read memory beyond its elements.",
            "make a new tensor, with x.new_zeros(size) or x.reshape(size).",
        )
    return x.new_zeros(shape)


def _resize_as(x: Tensor, other: Tensor) -> Tensor:
    return _resize(x, other.shape)


def _set(x: Tensor, source: Tensor) -> Tensor:
    return source


def _share_memory(x: Tensor) -> Tensor:
    return x


_VIEWS_IN_PLACE = "squeeze_ unsqueeze_ t_ transpose_ swapaxes_ swapdims_ detach_"
_NEW_MEMORY: dict[str, Any] = {
    "resize_": _resize,
    "resize_as_": _resize_as,
    "set_": _set,
    "share_memory_": _share_memory,
    "as_strided_": strided.as_strided,
}


def method(name: str) -> Function | None:
    """The method with this name that only a scope has, as a function, if there is one."""
    if name in impure.NEED_STRIDES:
        return _in_scope(name, getattr(strided, name))
    if name == "requires_grad_":
        return _requires_grad
    if not name.endswith("_") or name.startswith("_"):
        return None
    declared = PUBLIC.get(f"Tensor.{name[:-1]}")
    if name in _NEW_MEMORY or name in _VIEWS_IN_PLACE.split():
        return in_place(name, _NEW_MEMORY.get(name) or _fl(f"Tensor.{name[:-1]}"), moves=True)
    if declared and declared.name in views.OF_FIRST:
        return None
    pure = _NEW_VALUES.get(name, declared and declared.function)
    return in_place(name, pure) if pure else None


def _in_scope(name: str, body: Function) -> Function:
    @functools.wraps(body)
    def function(*args: Any, **kwargs: Any) -> Any:
        if writing.scope is None:
            raise impure.no_strides(name)
        return body(*args, **kwargs)

    return function


def _requires_grad(x: Tensor, requires_grad: bool = True) -> Tensor:
    """Freeze or thaw a Var that `fl.functionalize` or `__init__` is making."""
    if writing.scope is None or not writing.scope.set_trainable(x, bool(requires_grad)):
        raise impure.missing_attribute(x, "requires_grad_")
    return x


def in_place(name: str, pure: Function, moves: bool = False) -> Function:
    """The form of `pure` that changes its first argument, and returns it."""

    def function(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        def compute(x: Tensor) -> Any:
            try:
                return pure(x, *args, **kwargs)
            except (ArgumentError, DTypeError, MutationError, ShapeError) as error:
                error.op = name
                raise

        if (scope := writing.scope) is None:
            raise impure.immutable(name, impure.pure_form(name))
        if kwargs.pop("generator", None) is not None:
            raise ArgumentError("there are no generators.", "pass key= instead.", op=name)
        return (scope.become if moves else scope.write)(input, compute, name)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = "In place, for a tensor that `fl.functionalize` or `__init__` is making."
    vars(function)["__wrapped__"] = pure  # for its signature
    return function


def function_form(module: str, name: str) -> Function | None:
    """`fl.clamp_` or `F.relu_`: the in-place form of a function that lives in `module`."""
    place = {"functorch_lite": "fl", "functorch_lite.nn.functional": "F"}.get(module)
    if place == "fl" and name == "as_strided":
        return method(name)
    if place is None or not name.endswith("_") or name.startswith("_"):
        return None
    if place == "fl" and name in ("zero_", "fill_", "detach_", "resize_as_"):
        return method(name)
    declared = PUBLIC.get(f"{place}.{name[:-1]}")
    return in_place(name, declared.function) if declared else None


def writing_call(
    scope: Scope, name: str, step: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Callable[[Function], Any] | None:
    """If PyTorch's op would write to an argument, what to do with our op instead of calling it."""
    if kwargs.get("out") is not None and not (step and "out" in step.roles):
        return functools.partial(_call_with_out, scope, name, step, args, kwargs)
    if name in ("batch_norm", "instance_norm") and step is None:
        return _updating_statistics(scope, name, args, kwargs)
    if not (scope.is_functional and name and step):
        return None
    if "inplace" not in step.roles and "max_norm" not in step.roles:
        return None
    given = dict(zip(step.signature.parameters, args)) | kwargs
    if given.get("inplace"):
        rest = {key: value for key, value in given.items() if key not in ("input", "inplace")}
        if views.is_idle(name, given):
            return lambda function: function(given["input"], **rest)
        label = f"{name} with inplace=True"
        return lambda function: scope.write(given["input"], lambda x: function(x, **rest), label)
    if name in ("embedding", "embedding_bag") and given.get("max_norm") is not None:
        return functools.partial(_rescaling_rows, scope, given)
    return None


def _call_with_out(
    scope: Scope,
    name: str,
    step: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    function: Function,
) -> Any:
    out, label = kwargs.pop("out"), f"{name} with out="
    outs = list(out) if isinstance(out, tuple | list) else [out]
    if not all(isinstance(x, Tensor) for x in outs):
        raise ArgumentError("out must be a tensor, or a tuple with one for each result.", op=name)
    if step and "dtype" in step.roles and len(outs) == 1 and kwargs.get("dtype") is None:
        computes_in_it = step.promote == "accumulate" or (step.factory and "like" not in name)
        if computes_in_it and "dtype" not in list(step.signature.parameters)[: len(args)]:
            kwargs["dtype"] = outs[0].dtype
    result = function(*args, **kwargs)
    results = list(result) if isinstance(result, tuple | list) else [result]
    if len(results) != len(outs):
        raise ArgumentError(f"out has {len(outs)} tensors for {len(results)} results.", op=name)
    for target, value in zip(outs, results):
        if target.shape != value.shape:
            in_place(label, _resize, moves=True)(target, value.shape)
        scope.write(target, lambda _, value=value: value, label)  # type: ignore[misc]
    return getattr(result, "_make", tuple)(outs) if isinstance(result, tuple | list) else out


def _updating_statistics(
    scope: Scope, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Callable[[Function], Any] | None:
    mode = "training" if name == "batch_norm" else "use_input_stats"
    names = ["input", "running_mean", "running_var", "weight", "bias", mode]
    given = dict(zip(names, args)) | kwargs
    statistics = [given.get(key) for key in names[1:3]]
    if not given.get(mode, name == "instance_norm") or statistics[0] is None:
        return None
    if not (scope.is_functional or all(map(scope.can_write, statistics))):
        return None

    def call(function: Function) -> Any:
        output, *updated = PUBLIC[f"internal.{name}"].function(*args, **kwargs)
        for old, new in zip(statistics, updated):
            scope.write(old.detach(), lambda _, new=new: new, name)  # type: ignore[misc, union-attr]
        return output

    return call


def _rescaling_rows(scope: Scope, given: dict[str, Any], function: Function) -> Any:
    """With `max_norm`, PyTorch first rescales the rows that it will read, in the table itself."""

    def rescaled(table: Tensor) -> Tensor:
        options = {key: given[key] for key in ("max_norm", "norm_type") if key in given}
        with suspended():
            rows = _fl("F.embedding")(given["input"], table, **options)
        return table.at[given["input"]].set(rows)

    scope.write(given["weight"].detach(), rescaled, "embedding with max_norm")
    return function(**given | {"max_norm": None})
