"""Running products. A CPU runs them in sequence: XLA's trees are slow there, to run and compile."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array, lax

Scan = Callable[[Array, int, bool], Array]


def times(a: Array, b: Array) -> Array:
    """`a * b`, in which a zero wins over inf and NaN."""
    return jnp.where((a == 0) | (b == 0), 0, a * b)


def previous(x: Array, axis: int, reverse: bool, first: int) -> Array:
    """At each place, the element that a scan meets just before it."""
    pads = [(0, 0, 0)] * x.ndim
    pads[axis] = (-1, 1, 0) if reverse else (1, -1, 0)
    return lax.pad(x, jnp.asarray(first, x.dtype), pads) if x.size else x


def _in_sequence(
    step: Callable[..., Array], start: int, inputs: list[Array], axis: int, reverse: bool
) -> Array:
    def body(state: Array, items: list[Array]) -> tuple[Array, Array]:
        state = step(state, *items)
        return state, state

    if not inputs[0].size:
        return inputs[0]
    rows = [jnp.moveaxis(x, axis, 0) for x in inputs]
    states = lax.scan(body, jnp.full_like(rows[0][0], start), rows, reverse=reverse)[1]
    return jnp.moveaxis(states, 0, axis)


def cumprod_cpu(x: Array, axis: int, reverse: bool) -> Array:
    return _in_sequence(lax.mul, 1, [x], axis, reverse)


def recurrence(a: Array, b: Array, axis: int, reverse: bool) -> Array:
    """`h[k] = a[k] * h[k - 1] + b[k]`, starting from zero."""

    def join(early: tuple[Array, Array], late: tuple[Array, Array]) -> tuple[Array, Array]:
        return times(early[0], late[0]), times(late[0], early[1]) + late[1]

    if isinstance(a.shape[axis], int):
        return lax.associative_scan(join, (a, b), reverse, axis)[1]
    return recurrence_cpu(a, b, axis, reverse)  # a tree needs to know its depth


def recurrence_cpu(a: Array, b: Array, axis: int, reverse: bool) -> Array:
    return _in_sequence(lambda h, a, b: times(a, h) + b, 0, [a, b], axis, reverse)


def product_of_others(x: Array, axis: int, cumprod: Scan = lax.cumprod) -> Array:
    """At each place, the product of all before it and all after it."""
    before, after = (previous(cumprod(x, axis, back), axis, back, 1) for back in (False, True))
    return times(before, after)


def product_of_others_cpu(x: Array, total: Array, axis: int) -> Array:
    """Divide the `total` by each element, unless a zero, an overflow or an underflow spoilt it."""
    size = jnp.abs(total)
    is_intact = (size >= jnp.finfo(x.dtype).tiny) & jnp.isfinite(size)
    return lax.cond(
        is_intact.all(), lambda: total / x, lambda: product_of_others(x, axis, cumprod_cpu)
    )
