"""Stable orders along the last axis, as PyTorch's: NaN is largest, and -0.0 equals 0.0."""

import jax
import jax.numpy as jnp
from jax import Array, lax

_SIGN = -(2**31)
_SHORT_ROW = 32  # up to this length, comparing all pairs beats sorting
_FEW = 32  # XLA's top-k beats sorting if it keeps at most one element in this many


def _keys(x: Array, descending: bool) -> Array:
    """int32 or int64 keys whose ascending order is the one wanted."""
    is_wide = x.dtype.itemsize == 8
    signed = jnp.iinfo(jnp.int64 if is_wide else jnp.int32)
    if jnp.issubdtype(x.dtype, jnp.floating):
        # A float's bits are a sign and a magnitude, and magnitudes order as integers do.
        bits = lax.bitcast_convert_type(x if is_wide else x.astype(jnp.float32), signed.dtype)
        keys = jnp.where(bits < 0, -(bits & signed.max), bits)
        keys = jnp.where(jnp.isnan(x), signed.max, keys)
    elif x.dtype in (jnp.uint32, jnp.uint64):
        keys = lax.bitcast_convert_type(x, signed.dtype) ^ signed.min
    else:
        keys = x.astype(signed.dtype)
    return ~keys if descending else keys


def _iota(x: Array, dtype: jax.typing.DTypeLike = int) -> Array:
    return lax.broadcasted_iota(dtype, x.shape, x.ndim - 1)


def _take(x: Array, order: Array) -> Array:
    return jnp.take_along_axis(x, order, -1, mode="promise_in_bounds")


def order(x: Array, descending: bool) -> Array:
    """The indices that sort each row."""
    return lax.sort((_keys(x, descending), _iota(x)), num_keys=1, is_stable=True)[1]


def _packed_order(keys: Array) -> Array:
    """Sort int32 keys with each one's index below it in an int64.

    On a CPU, XLA sorts one operand of integers natively. Anything else calls a comparator through
    a pointer, which is about five times slower.
    """
    with jax.enable_x64():
        words = (keys.astype(jnp.int64) << 32) | _iota(keys, jnp.int64)
        return lax.sort(words, is_stable=True).astype(jnp.int32)


def _counted_order(keys: Array) -> Array:
    """Rank each element by counting those that go before it, for many rows at once."""
    columns = jnp.moveaxis(keys, -1, 0)
    place = lax.broadcasted_iota(jnp.int32, columns.shape, 0)
    rank = jnp.zeros_like(place)
    for i, column in enumerate(columns):
        rank += (column < columns) | ((column == columns) & (i < place))
    source = jnp.zeros_like(place)
    for i, column in enumerate(rank):
        source = jnp.where(column == place, i, source)
    return jnp.moveaxis(source, 0, -1)


def order_cpu(x: Array, descending: bool) -> Array:
    """`order`, tuned."""
    if not x.size or x.shape[-1] >= 2**31:
        return order(x, descending)
    keys = _keys(x, descending)
    if x.shape[-1] <= _SHORT_ROW and x.size >= 2**14:
        return _counted_order(keys).astype(int)
    if keys.dtype == jnp.int32:
        return _packed_order(keys).astype(int)
    by_low_half = _packed_order(keys.astype(jnp.int32) ^ _SIGN)
    high_halves = _take((keys >> 32).astype(jnp.int32), by_low_half)
    return _take(by_low_half, _packed_order(high_halves)).astype(int)


def _is_narrow_float(x: Array) -> bool:
    return jnp.issubdtype(x.dtype, jnp.floating) and x.dtype.itemsize <= 4


def leading(x: Array, k: int, descending: bool) -> Array:
    """The first `k` indices of `order`."""
    if not _is_narrow_float(x):
        return lax.top_k(_keys(x, not descending), k)[1].astype(int)
    # XLA's top-k is fast on float32 only. It orders floats by their bits, so keys can pose as them.
    keys = _keys(x, not descending)
    bits = jnp.where(keys < 0, ~keys | _SIGN, keys)
    return lax.top_k(lax.bitcast_convert_type(bits, jnp.float32), k)[1].astype(int)


def leading_cpu(x: Array, k: int, descending: bool) -> Array:
    """`leading`, tuned."""
    if _is_narrow_float(x) and k * _FEW <= x.shape[-1]:
        return leading(x, k, descending)
    return order_cpu(x, descending)[..., :k]
