"""Our function for each of PyTorch's. Most have the same name and arguments, and need no entry."""

import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from functorch_lite._ops.neural.normalization import batch_norm_with_stats, instance_norm_with_stats
from functorch_lite._ops.shaping.joining import cat, stack
from functorch_lite._registry import PUBLIC
from functorch_lite._tensor.tensor import Tensor
from functorch_lite.errors import ArgumentError
from functorch_lite.nn._layers.recurrent import _UPDATES, _recur, _step, _Weights

Adapter = Callable[..., Any]


def _tracking(norm: Adapter) -> Adapter:
    """A norm that writes to its running statistics, as PyTorch's does."""

    def adapter(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        output, *new = norm(input, *args, **kwargs)
        for old, value in zip(statistics_written((input, *args), kwargs), new):
            old.copy_(value.detach())
        return output

    return adapter


def statistics_written(args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """The tensors that `F.batch_norm` or `F.instance_norm` updates. They pass flags by name."""
    running = args[1:3] or (kwargs["running_mean"], kwargs["running_var"])
    is_training = kwargs.get("training") or kwargs.get("use_input_stats")
    return [x for x in running if x is not None and is_training]


def _with_indices(pool: str) -> Adapter:
    return lambda *args, **kwargs: PUBLIC[pool].function(*args, **kwargs | {"return_indices": True})


def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    dims = [i for i in range(v.ndim) if dim == -1 or i != dim % v.ndim]
    norm = PUBLIC["linalg.vector_norm"].function(v, 2, dims, keepdim=True) if dims else v.abs()
    return v * (g / norm)


def _grouped_mm(input: Tensor, weight: Tensor, offs: Tensor, *unused: None, **more: None) -> Tensor:
    """Runs of rows times a matrix each, as in a mixture of experts. It tries every pair."""
    if (input.ndim, weight.ndim) != (2, 3) or any(x is not None for x in (*unused, *more.values())):
        raise ArgumentError("only a matrix times a stack of matrices is supported, with no bias.")
    rows = PUBLIC["fl.arange"].function(len(input))
    groups = (rows[:, None] >= offs).sum(1, keepdim=True)
    result = input.new_zeros(len(input), weight.shape[2])
    for group, matrix in enumerate(weight.unbind()):
        result = (input @ matrix).where(groups == group, result)
    return result


def _recurrent(mode: str) -> Adapter:
    def adapter(input: Tensor, state: Any, flat: Any, has_bias: Any, *settings: Any) -> Any:
        if not isinstance(has_bias, bool):
            raise ArgumentError("a PackedSequence is not supported.", "pass the padded batch.")
        layers, dropout, is_training, is_bidirectional, is_batch_first = settings
        runs = layers * (1 + is_bidirectional)
        size, state = len(flat) // runs, state if mode == "LSTM" else [state]
        x = input.transpose(0, 1) if is_batch_first else input
        finals: list[tuple[Tensor, ...]] = []
        for layer in range(layers):
            if layer and dropout:
                x = PUBLIC["F.dropout"].function(x, dropout, is_training)
            outputs = []
            for reverse in [False, True][: 1 + is_bidirectional]:
                own = list(flat[len(finals) * size :][:size])
                own[2:2] = [] if has_bias else [None, None]
                weights, first = (
                    _Weights._make([*own, None][:5]),
                    tuple(h[len(finals)] for h in state),
                )
                final, output = _recur(mode, weights, x, None, first, reverse)
                finals.append(final)
                outputs.append(output)
            x = cat(outputs, -1)
        return x.transpose(0, 1) if is_batch_first else x, *map(stack, zip(*finals))

    return adapter


def _cell(mode: str) -> Adapter:
    def adapter(input: Tensor, state: Any, *flat: Any) -> Any:
        weights = _Weights._make([*flat, None, None, None][:5])
        from_input = PUBLIC["F.linear"].function(input, weights.weight_ih, weights.bias_ih)
        return _step(mode, weights, from_input, tuple(state) if mode == "LSTM" else (state,))

    return adapter


def _linear_cross_entropy(*args: Any, options: Any = None, **kwargs: Any) -> Any:
    """PyTorch's options only turn on the work in blocks, which ours always does."""
    return PUBLIC["F.linear_cross_entropy"].function(*args, **kwargs)


def _softmax_backward(grad_output: Tensor, output: Tensor, dim: int, input_dtype: Any) -> Tensor:
    return (output * (grad_output - (grad_output * output).sum(dim, True))).to(input_dtype)


def _method(name: str) -> Adapter:
    return lambda self, /, *args, **kwargs: getattr(self, name)(*args, **kwargs)


NORMS = {"F.batch_norm": batch_norm_with_stats, "F.instance_norm": instance_norm_with_stats}
_POOLS = [f"F.{kind}max_pool{n}d" for kind in ("", "adaptive_") for n in (1, 2, 3)]
ADAPTERS: dict[str, Adapter] = {
    "constant": lambda array: PUBLIC["fl.tensor"].function(array),
    "F.linear_cross_entropy": _linear_cross_entropy,
    "ops.aten.index": lambda x, indices: x[tuple(slice(None) if i is None else i for i in indices)],
    "torch._softmax_backward_data": _softmax_backward,
    "torch._weight_norm": _weight_norm,
    "torch._grouped_mm": _grouped_mm,
    "ops.transformers.grouped_mm_fallback": _grouped_mm,
    **{f"torch.{mode.lower()}": _recurrent(mode) for mode in _UPDATES},
    **{f"torch.{mode.lower()}_cell": _cell(mode) for mode in _UPDATES},
    "Tensor.__rdiv__": _method("__rtruediv__"),
    "Tensor.__idiv__": _method("div_"),
    "Tensor.__setitem__": operator.setitem,
    **{f"Tensor.__i{name}__": _method(f"bitwise_{name}_") for name in ("and", "or", "xor")},
    **{name: _tracking(norm) for name, norm in NORMS.items()},
    **{f"{pool}_with_indices": _with_indices(pool) for pool in _POOLS},
}


def adapter_for(name: str, supplied: Mapping[str, Adapter]) -> Adapter | None:
    if found := supplied.get(name) or ADAPTERS.get(name):
        return found
    place, _, member = name.partition(".")
    if place == "property":
        return operator.attrgetter(member) if hasattr(Tensor, member) else None
    if member.endswith("_") and place in ("torch", "F", "Tensor") and not member.startswith("_"):
        if f"Tensor.{member[:-1]}" in PUBLIC or place == "Tensor":
            return _method(member)
        pure = PUBLIC.get(f"F.{member[:-1]}")
        return partial(pure.function, inplace=True) if pure else None
    if place == "Tensor":
        return _method(member) if hasattr(Tensor, member) else None
    declared = PUBLIC.get(f"fl.{member}" if place == "torch" else name)
    return declared.function if declared else None
