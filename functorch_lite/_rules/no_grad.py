"""Barriers to reverse mode alone: `no_grad`, and the one behind `while_loop`."""

from collections.abc import Callable
from typing import Any, NoReturn, overload

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from functorch_lite._tensor.blocks import Block, Function
from functorch_lite._tracing import Tracer, no_grad_depth
from functorch_lite.dtypes._types import is_inexact
from functorch_lite.errors import TransformError


@overload
def no_grad(orig_func: None = None) -> Block: ...
@overload
def no_grad(orig_func: Function) -> Function: ...
def no_grad(orig_func: Any = None) -> Any:
    """Make the results inside a `with` block constants to an enclosing reverse-mode transform.

    Forward mode and a `grad` called inside are unaffected. It also decorates a function, or a
    generator, for which it holds while the generator runs and not between its items.

    Args:
        orig_func: the function to decorate, when `@fl.no_grad` is written without parentheses.

    Examples:
        >>> def f(x):
        ...     with fl.no_grad():
        ...         scale = x * x
        ...     return scale * x
        >>> fl.grad(f)(fl.tensor(3.0))
        tensor(9.)
    """
    block = Block(lambda: no_grad_depth(no_grad_depth.value + 1))
    return block if orig_func is None else block(orig_func)


@overload
def enable_grad(orig_func: None = None) -> Block: ...
@overload
def enable_grad(orig_func: Function) -> Function: ...
def enable_grad(orig_func: Any = None) -> Any:
    """Undo the enclosing `no_grad` blocks. It also decorates a function or a generator.

    Args:
        orig_func: the function to decorate, when `@fl.enable_grad` is written without parentheses.

    Examples:
        >>> with fl.no_grad(), fl.enable_grad():
        ...     fl.is_grad_enabled()
        True
    """
    block = Block(lambda: no_grad_depth(0))
    return block if orig_func is None else block(orig_func)


def inference_mode(mode: bool | Callable[..., Any] = True) -> Any:
    """`no_grad` under PyTorch's other name. It also decorates a function or a generator.

    Args:
        mode: False makes it `enable_grad`. As a decorator it needs no parentheses, and this is then
            the function.

    Examples:
        >>> @fl.inference_mode()
        ... def predict(x):
        ...     return 2 * x
        >>> fl.grad(predict)(fl.tensor(3.0))
        tensor(0.)
    """
    if callable(mode):
        return no_grad(mode)
    return no_grad() if mode else enable_grad()


def is_grad_enabled() -> bool:
    """False inside `no_grad`, and otherwise True.

    Examples:
        >>> with fl.no_grad():
        ...     fl.is_grad_enabled()
        False
    """
    return not no_grad_depth.value


def apply_no_grad(tree: Any) -> Any:
    """Inside `no_grad`, cut the tree's arrays off from enclosing reverse-mode transforms."""
    if not (depth := no_grad_depth.value):
        return tree
    return jax.tree.map(lambda x: cut_off(x, depth), tree)


def cut_off(array: Any, depth: int) -> Any:
    """The array as a result from inside `depth` blocks of `no_grad`."""
    return no_grad_p.bind(array, depth=depth) if _is_differentiable(array) else array


def _is_differentiable(x: Any) -> bool:
    return isinstance(x, Tracer) and is_inexact(x.dtype)


def _transpose(cotangent: Any, x: Any, *, depth: int) -> list[Any]:
    # A `jax.grad` called inside the block transposes while the block is still open.
    return [cotangent if no_grad_depth.value >= depth else None]


def refuse_reverse_mode(array: Any) -> Any:
    """A result of `while_loop`, which raises if a cotangent reaches it."""
    return loop_result_p.bind(array) if _is_differentiable(array) else array


def _refuse(cotangent: Any, x: Any) -> NoReturn:
    raise TransformError(
        "reverse mode cannot go through a loop whose length is not known in advance.",
        "if the loop solves an equation, use fl.fixed_point or fl.root, or pass its result to "
        "fl.implicit. Otherwise use fl.scan for a fixed number of steps, or forward mode (fl.jvp, "
        "fl.jacfwd).",
        op="while_loop",
    )


def _identity(name: str, transpose: Callable[..., Any]) -> Primitive:
    """A primitive that changes nothing, except in the backward pass."""
    primitive = Primitive(name)
    primitive.def_impl(lambda x, **_: x)
    primitive.def_abstract_eval(lambda x, **_: x)
    mlir.register_lowering(primitive, lambda ctx, x, **_: [x])
    ad.deflinear2(primitive, transpose)
    batching.defvectorized(primitive)
    return primitive


no_grad_p = _identity("no_grad", _transpose)
loop_result_p = _identity("loop_result", _refuse)
