"""Splitting and joining many tensors outside `jit`, by repeated calls of a few small programs.

XLA compiles a kernel for each output of a program, which takes half a minute for a thousand. The
two ops here are applied without a step around them, so each call in them is dispatched by itself.
Each is the other's adjoint, which keeps an eager gradient linear in the number of pieces.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from functorch_lite._rules import Array, Tensor, define_op
from functorch_lite._rules.meshes import joined
from functorch_lite._tracing import Tracer, is_staging

_MOST_OUTPUTS = 32  # of one program. Inputs are about ten times cheaper to compile.
_MOST_INPUTS = 256
_CUT_AT_ONCE, _JOINED_AT_ONCE = 8, 32


def if_many_pieces(count: Callable[..., int]) -> Callable[..., bool]:
    """The `eager` option of an op that splits a tensor into `count(*args, **kwargs)` pieces."""

    def is_eager(*args: Any, **kwargs: Any) -> bool:
        try:
            return not is_staging() and count(*args, **kwargs) > _MOST_OUTPUTS
        except (AttributeError, LookupError, TypeError, ZeroDivisionError):
            return False  # the step says what is wrong with the arguments

    return is_eager


def if_many_tensors(tensors: Any = (), *args: Any, **kwargs: Any) -> bool:
    """The `eager` option of an op that joins tensors. Its gradient has an output for each."""
    if not isinstance(tensors, list | tuple) or len(tensors) <= _MOST_OUTPUTS or is_staging():
        return False
    is_traced = (isinstance(getattr(x, "_array", x), Tracer) for x in tensors)
    return len(tensors) > _MOST_INPUTS or any(is_traced)


@functools.partial(jax.jit, static_argnums=(2, 3, 4, 5))
def _cut_block(x: Array, start: int, length: int, count: int, dim: int, stacked: bool) -> Any:
    block = lax.dynamic_slice_in_dim(x, start, length * count, dim, allow_negative_indices=False)
    return jnp.unstack(block, axis=dim) if stacked else lax.split(block, [length] * count, dim)


@define_op(view=True, piecemeal=True)
def _cut(x: Array, *, lengths: tuple[int, ...], dim: int, stacked: bool) -> tuple[Array, ...]:
    pieces: list[Array] = []
    start = 0
    for length, run in itertools.groupby(lengths):
        blocks, singles = divmod(len(list(run)), _CUT_AT_ONCE)
        for count in [_CUT_AT_ONCE] * blocks + [1] * singles:
            pieces += _cut_block(x, start, length, count, dim, stacked)
            start += length * count
    return tuple(pieces)


@_cut.defvjp
def _cut_vjp(
    g: tuple[Tensor, ...], out: Any, x: Tensor, *, lengths: Any, dim: int, stacked: bool
) -> Tensor:
    return join(g, dim, stacked)


@functools.partial(jax.jit, static_argnums=(1, 2))
def _join_block(xs: Sequence[Array], dim: int, stacked: bool) -> Array:
    return joined(xs, dim, stacked)


@define_op(linear="xs", piecemeal=True)
def _join(*xs: Array, dim: int, stacked: bool) -> Array:
    # Blocks can share a program only if their shapes repeat. The last may be an odd one.
    while len(xs) > _JOINED_AT_ONCE and len({x.shape for x in xs[:-1]}) == 1:
        blocks = (xs[i : i + _JOINED_AT_ONCE] for i in range(0, len(xs), _JOINED_AT_ONCE))
        xs, stacked = tuple([_join_block(block, dim, stacked) for block in blocks]), False
    return _join_block(xs, dim, stacked)


@_join.defvjp
def _join_vjp(g: Tensor, out: Tensor, *xs: Tensor, dim: int, stacked: bool) -> tuple[Tensor, ...]:
    return cut(g, [1 if stacked else x.shape[dim] for x in xs], dim, stacked)


def cut(x: Tensor, lengths: Sequence[int], dim: int, stacked: bool = False) -> tuple[Tensor, ...]:
    """Pieces of these lengths along `dim`. If `stacked`, they have length 1 and lose `dim`."""
    return _cut.with_hidden(x, lengths=lengths, dim=dim, stacked=stacked)


def join(xs: Sequence[Tensor], dim: int, stacked: bool = False) -> Tensor:
    """The inverse of `cut`."""
    return _join.with_hidden(*xs, dim=dim, stacked=stacked)
