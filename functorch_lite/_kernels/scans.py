"""Running sums and products. A CPU runs them in sequence, since XLA's trees are slow there."""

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


def corrected(y: Array, better: Array) -> Array:
    """`better`, which differs from `y` only by rounding, as a function with the slopes of `y`."""
    change = lax.stop_gradient(better - y)
    return y + jnp.where(jnp.isfinite(change), change, 0)


def cumsum(x: Array, axis: int, reverse: bool) -> Array:
    """A running sum that never falls if no term is negative, and never rises if none is positive.

    A tree adds up each prefix in another order, so by itself it promises neither.
    """
    y = lax.cumsum(x, axis, reverse)
    if reverse or not jnp.issubdtype(x.dtype, jnp.floating):
        return y
    rises, falls = ((side >= 0).all(axis, keepdims=True) for side in (x, -x))
    sizes = lax.cummax(lax.stop_gradient(jnp.where(x == 0, 0, abs(y))), axis)
    return corrected(y, jnp.where(rises, sizes, jnp.where(falls, -sizes, y)))


def cumsum_cpu(x: Array, axis: int, reverse: bool) -> Array:
    """Each addition's rounding error is carried along, so the sum has twice the dtype's digits."""

    def add(state: tuple[Array, Array], term: Array) -> tuple[tuple[Array, Array], Array]:
        before, lost = state
        total = before + term
        added = total - before
        lost = lost + ((before - (total - added)) + (term - added))
        rounded = jnp.where(jnp.isfinite(total), total + lost, total)
        return (rounded, lost - (rounded - total)), rounded

    if not x.size or not jnp.issubdtype(x.dtype, jnp.floating):
        return lax.cumsum(x, axis, reverse)
    rows = jnp.moveaxis(x, axis, 0)
    zero = jnp.zeros_like(rows[0])
    return jnp.moveaxis(lax.scan(add, (zero, zero), rows, reverse=reverse)[1], 0, axis)


def cumprod(x: Array, axis: int, reverse: bool) -> Array:
    """A running product that never rises if its factors are probabilities."""
    y = lax.cumprod(x, axis, reverse)
    if reverse or not jnp.issubdtype(x.dtype, jnp.floating):
        return y
    falls = ((x >= 0) & (x <= 1)).all(axis, keepdims=True)
    return corrected(y, jnp.where(falls, lax.cummin(lax.stop_gradient(y), axis), y))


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
