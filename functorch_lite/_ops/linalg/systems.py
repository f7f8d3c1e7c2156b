"""What every solver of `A X = B` shares: checking shapes, and broadcasting without copying `A`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from functorch_lite._ops.linalg.common import check_matrix, check_square
from functorch_lite._rules import Tensor
from functorch_lite.errors import ShapeError
from functorch_lite.shapes import infer_broadcast


def check_system(a: Tensor, b: Tensor, left: bool = True) -> None:
    check_square(a, "A")
    check_matrix(b, "B")
    if a.shape[-1] != b.shape[-2 if left else -1]:
        equation = "A X = B" if left else "X A = B"
        fits = a.shape[-1] == b.shape[-1 if left else -2]
        raise ShapeError(
            f"cannot solve {equation} for A of shape {a.shape} and B of shape {b.shape}.",
            "B fits when transposed: use B.mT." if fits else None,
        )


def is_vector_case(a: Tensor, b: Tensor) -> bool:
    """Whether `b` is one right-hand side for each matrix, not a matrix of them."""
    return b.ndim == 1 or b.shape == a.shape[:-1]


def solve_broadcast(solve: Callable[[Tensor], Tensor], a: Tensor, b: Tensor) -> Tensor:
    """`solve(b)`, for a function that needs `b` to have the batch shape of `a`.

    Right-hand sides that share a matrix become columns of one system.
    """
    batch = infer_broadcast(a.shape[:-2], b.shape[:-2])
    b = b.expand(*batch, *b.shape[-2:])
    if batch == a.shape[:-2]:
        return solve(b)
    own = (1,) * (b.ndim - a.ndim) + a.shape[:-2]
    shared = [d for d, size in enumerate(batch) if own[d] != size]
    last = list(range(-len(shared), 0))
    moved = b.movedim(shared, last) if shared else b
    columns = math.prod(moved.shape[-1 - len(shared) :])
    x = solve(moved.reshape(*a.shape[:-1], columns)).reshape(moved.shape)
    return x.movedim(last, shared) if shared else x


def batch_rule(op: Callable[..., Tensor]) -> Callable[..., Any]:
    """The batch rule of a solver whose first input is `A` and whose last is `B`."""

    def rule(mapped: tuple[bool, ...], *inputs: Tensor, **static: Any) -> Any:
        *matrix, b = inputs
        if any(mapped[:-1]):
            return NotImplemented
        return solve_broadcast(lambda columns: op(*matrix, columns, **static), matrix[0], b)

    return rule
