"""`no_grad`: results that reverse mode takes as constants, and forward mode does not."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from functorch_lite._tracing import Tracer, no_grad_depth
from functorch_lite.dtypes._types import is_inexact


@contextmanager
def no_grad() -> Iterator[None]:
    """Make the results inside constants to an enclosing reverse-mode transform.

    Forward mode and a `grad` called inside are unaffected. It also works as a decorator.
    """
    with no_grad_depth(no_grad_depth.value + 1):
        yield


@contextmanager
def enable_grad() -> Iterator[None]:
    """Undo the enclosing `no_grad` blocks. It also works as a decorator."""
    with no_grad_depth(0):
        yield


def is_grad_enabled() -> bool:
    """False inside `no_grad`."""
    return not no_grad_depth.value


def apply_no_grad(tree: Any) -> Any:
    """Inside `no_grad`, cut the tree's arrays off from enclosing reverse-mode transforms."""
    if not (depth := no_grad_depth.value):
        return tree

    def cut(x: Any) -> Any:
        differentiable = isinstance(x, Tracer) and is_inexact(x.dtype)
        return _no_grad_p.bind(x, depth=depth) if differentiable else x

    return jax.tree.map(cut, tree)


def _transpose(cotangent: Any, x: Any, *, depth: int) -> list[Any]:
    # A `jax.grad` called inside the block transposes while the block is still open.
    return [cotangent if no_grad_depth.value >= depth else None]


_no_grad_p = Primitive("no_grad")
_no_grad_p.def_impl(lambda x, depth: x)
_no_grad_p.def_abstract_eval(lambda x, depth: x)
mlir.register_lowering(_no_grad_p, lambda ctx, x, depth: [x])
ad.deflinear2(_no_grad_p, _transpose)
batching.defvectorized(_no_grad_p)
