"""`autograd.Function`: a forward pass and its gradient, in PyTorch's spelling."""

import copy
from collections.abc import Callable
from typing import Any, TypeVar

import jax

from functorch_lite._rules.custom import define_op
from functorch_lite._rules.no_grad import is_grad_enabled, no_grad
from functorch_lite._tensor.tensor import Tensor, is_tensor, wrap
from functorch_lite._tensor.writes.scope import open_scope
from functorch_lite._tracing import Tracer
from functorch_lite._transforms.crossing.trees import array_of
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import ArgumentError, TransformError

__all__ = ["Function", "FunctionCtx", "once_differentiable"]

F = TypeVar("F", bound=Callable[..., Any])


def once_differentiable(fn: F) -> F:
    """Mark a `backward` that has no derivative, so that asking for one raises an error."""

    def backward(ctx: Any, *grads: Any) -> Any:
        result = fn(ctx, *grads)
        given = result if isinstance(result, tuple) else (result,)
        saved = [x for x in ctx.saved_tensors if _is_float(x)]
        return tuple(_once_differentiable(x, *saved) if _is_float(x) else x for x in given)

    return backward  # type: ignore[return-value]


@define_op
def _once_differentiable(gradient: Any, *saved: Any) -> Any:
    return gradient


@_once_differentiable.defvjp
def _once_differentiable_vjp(g: Tensor, out: Tensor, gradient: Tensor, *saved: Tensor) -> Any:
    return g, *[NotImplemented] * len(saved)


class FunctionCtx:
    """The `ctx` of a Function. It also takes any attribute, to pass on to `backward`.

    Attributes:
        saved_tensors: what `save_for_backward` was given.
        needs_input_grad: for each argument, whether it is a floating or complex tensor.
    """

    def __init__(self, needs_input_grad: tuple[bool, ...] = ()) -> None:
        self.needs_input_grad = needs_input_grad
        self.saved_tensors: tuple[Any, ...] = ()
        self._constants: set[int] = set()
        self._dirty: set[int] = set()

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep these, as `saved_tensors`."""
        self.saved_tensors = tensors

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        """Make these outputs constants."""
        self._constants = set(map(id, outputs))

    def mark_dirty(self, *inputs: Tensor) -> None:
        """Say that `forward` has written to these inputs, and returns them."""
        self._dirty = set(map(id, inputs))

    def set_materialize_grads(self, value: bool) -> None:
        """Does nothing: `backward` always gets zeros for an output that is not used."""

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Does nothing: forward mode comes from `backward`."""


class Function:
    """Define `forward` and `backward` as static methods, and call `apply`, as in PyTorch.

    `backward` becomes a VJP rule, which also serves forward mode, `vmap` and higher orders. So
    `jvp` and `vmap` methods are not used. Like any rule it is traced, and cannot read values.

    Example:
        >>> class Reversed(fl.autograd.Function):
        ...     @staticmethod
        ...     def forward(ctx, x, scale):
        ...         ctx.scale = scale
        ...         return x.view_as(x)
        ...
        ...     @staticmethod
        ...     def backward(ctx, g):
        ...         return -ctx.scale * g, None
        >>> fl.grad(lambda x: Reversed.apply(x, 2.0).sum())(fl.ones(2))
        tensor([-2., -2.])
    """

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """The outputs, from `ctx` and the arguments. With `setup_context`, it takes no `ctx`."""
        raise NotImplementedError("a Function must define forward.")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        """Fill `ctx` after `forward`, for a `forward` that does not take it."""

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        """A gradient or None for each argument, from the gradient of each output."""
        raise TransformError(
            "this Function defines no backward.", "write one, or detach its inputs."
        )

    vjp = backward

    @classmethod
    def apply(cls, *args: Any) -> Any:
        """The result of `forward`, whose gradient is given by `backward`."""
        args = tuple(wrap(x) if isinstance(x, jax.Array) and not x.weak_type else x for x in args)
        ctx = FunctionCtx(tuple(map(_is_float, args)))
        inner = [x.detach() if is_tensor(x) and _is_traced(x) else x for x in args]
        with no_grad():
            if cls.setup_context is Function.setup_context:
                result = cls.forward(ctx, *inner)
            else:
                result = cls.forward(*inner)
                cls.setup_context(ctx, tuple(inner), result)
        results = list(result) if isinstance(result, tuple) else [result]
        results = [wrap(x) if isinstance(x, jax.Array) else x for x in results]
        chosen = [i for i, x in enumerate(results) if _is_float(x) and id(x) not in ctx._constants]
        given = {id(new): old for new, old in zip(inner, args)}
        outputs = [given[id(x)] if id(x) in ctx._dirty else x for x in results]
        if chosen and is_grad_enabled() and any(map(_is_traced, args)):
            for i, y in zip(chosen, _with_backward(cls, ctx, args, inner, results, chosen)):
                outputs[i] = outputs[i].copy_(y) if id(results[i]) in ctx._dirty else y
        return tuple(outputs) if isinstance(result, tuple) else outputs[0]


def _is_float(value: Any) -> bool:
    """A `jax.Array` here is a Python float that a transform traces."""
    return isinstance(value, Tensor | jax.Array) and is_inexact(value.dtype)


def _is_traced(value: Any) -> bool:
    return _is_float(value) and isinstance(array_of(value), Tracer)


def _with_backward(
    cls: type[Function],
    ctx: Any,
    args: Any,
    inner: list[Any],
    results: list[Any],
    chosen: list[int],
) -> Any:
    """The chosen results, passed through an op that changes nothing, whose rule is `backward`."""
    active = [i for i, x in enumerate(args) if _is_float(x)]
    structure: Any
    leaves, structure = jax.tree.flatten(vars(ctx), is_leaf=is_tensor)
    # A saved input or output has its history in the rule, which second derivatives need.
    known = [*(inner[i] for i in active), *(results[i] for i in chosen)]
    others = [
        x for x in leaves if isinstance(x, Tensor | Tracer) and not any(x is y for y in known)
    ]
    positions = {id(x): i for i, x in reversed(list(enumerate([*known, *others])))}
    sources = [positions.get(id(x)) for x in leaves]
    constants = [None if id(x) in positions else x for x in leaves]
    is_raw = [not isinstance(x, Tensor) for x in leaves]  # as is a float that `jit` traces
    likes = [(x.shape, x.dtype) if isinstance(x, Tensor) else None for x in results]
    count, (start, end), blank = len(args), (len(active), len(known)), copy.copy(ctx)
    vars(blank).clear()
    backward = cls.vjp if cls.backward is Function.backward else cls.backward

    def forward(*arrays: Any) -> Any:
        return arrays[start:end]

    def rule(g: Any, out: Any, *operands: Tensor) -> Any:
        values = [*operands[:start], *out, *operands[end:]]
        with open_scope(f"{cls.__name__}.backward", is_functional=True):
            saved = [
                constant if i is None else values[i].array if raw else values[i].clone()
                for i, constant, raw in zip(sources, constants, is_raw)
            ]
            own = copy.copy(blank)
            vars(own).update(structure.unflatten(saved))
            cotangents = [like and wrap(jax.numpy.zeros(*like)) for like in likes]
            for i, cotangent in zip(chosen, g):
                cotangents[i] = cotangent.clone()
            grads = backward(own, *cotangents)
        grads = grads if isinstance(grads, tuple) else (grads,)
        if len(grads) < count or any(grad is not None for grad in grads[count:]):
            reason = f"backward gave {len(grads)} gradients for {count} arguments."
            raise ArgumentError(reason, "return one for each, or None.", op=cls.__name__)
        return *(grads[i] for i in active), *[None] * (len(operands) - start)

    forward.__name__ = cls.__name__
    op = define_op(forward)
    op.defvjp(rule)
    return op(*(args[i] for i in active), *known[start:], *others)
