"""Discrete Fourier transforms. Three unscaled ops, whose rules call each other, make them all."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp

from functorch_lite._ops.shaping.boxes import Box, embed
from functorch_lite._rules import (
    FLOATS,
    INEXACT,
    Array,
    Dims,
    DType,
    Scalar,
    Tensor,
    composite,
    define_op,
    wrap,
)
from functorch_lite.dtypes._kinds import check_accepted
from functorch_lite.dtypes._types import complex_type, float32, requested
from functorch_lite.errors import ArgumentError, DimError, ShapeError
from functorch_lite.shapes._dims import as_size, known_less, normalize_dims, show

Sizes = Sequence[int] | None


@define_op(linear="x")
def _dft(x: Array, *, dims: tuple[int, ...], inverse: bool) -> Array:
    if inverse:
        return jnp.fft.ifftn(x, axes=dims, norm="forward")
    return jnp.fft.fftn(x, axes=dims)


@_dft.defvjp
def _dft_vjp(g: Tensor, out: Tensor, x: Tensor, *, dims: tuple[int, ...], inverse: bool) -> Tensor:
    return _dft(g, dims=dims, inverse=inverse)  # its matrix is symmetric


def _multiplicity(half: Array, dim: int, n: int) -> Array:
    """How often each frequency of a half spectrum occurs in the whole one, of length `n`."""
    k = jnp.arange(half.shape[dim]).reshape(-1, *[1] * (half.ndim - 1 - dim))
    return jnp.where((k == 0) | (2 * k == n), 1, 2).astype(jnp.finfo(half.dtype).dtype)


@define_op(linear="x")
def _half_spectrum(x: Array, *, dim: int) -> Array:
    return jnp.fft.rfft(x, axis=dim)


@_half_spectrum.defvjp
def _half_spectrum_vjp(g: Tensor, out: Tensor, x: Tensor, *, dim: int) -> Tensor:
    n = x.shape[dim]
    return _real_signal(g.conj() * wrap(1 / _multiplicity(g.array, dim, n)), dim=dim, n=n)


@define_op(linear="x")
def _real_signal(x: Array, *, dim: int, n: int) -> Array:
    # A frequency that is its own mirror image is real. Platforms disagree on input where it is not.
    x = jnp.where(_multiplicity(x, dim, n) == 1, x.real, x)
    return jnp.fft.irfft(x, n, dim, norm="forward")


@_real_signal.defvjp
def _real_signal_vjp(g: Tensor, out: Tensor, x: Tensor, *, dim: int, n: int) -> Tensor:
    return _half_spectrum(g, dim=dim).conj() * wrap(_multiplicity(x.array, dim, n))


def resize(x: Tensor, dim: int, size: int, before: int = 0) -> Tensor:
    """`x` after `before` zeros along `dim`, cut or filled with zeros to `size`."""
    shape = list(x.shape)
    shape[dim] = size
    if known_less(size, before + x.shape[dim]):
        x = x.narrow(dim, 0, size - before)
    return embed(x, Box.of(x.shape).along(dim % x.ndim, before, x.shape[dim]), shape)


def _signal(x: Tensor, s: Any, dim: Dims, *, halved: bool = False) -> dict[int, int]:
    """The signal's length along each dimension. With `halved`, `x` holds half of the last one."""
    if s is not None and not isinstance(s, tuple):
        s = (s,)
    if dim is None:
        count = x.ndim if s is None else len(s)
        if count > x.ndim:
            raise ShapeError(f"s names {count} sizes, but the shape is {x.shape}.")
        dim = tuple(range(x.ndim - count, x.ndim))
    if dim != () and not x.ndim:
        raise DimError("a 0-d tensor has no dimension to transform.")
    dims = () if dim == () else normalize_dims(dim, x.ndim)
    if s is not None and len(s) != len(dims):
        raise ArgumentError(f"s and dim must be equally long, but are {show(s)} and {show(dims)}.")
    sizes = {}
    for d, given in zip(dims, s or [-1] * len(dims)):
        default = 2 * (x.shape[d] - 1) if halved and d == dims[-1] else x.shape[d]
        sizes[d] = default if given == -1 else as_size(given, "a signal's length")
        if known_less(sizes[d], 1):
            raise ShapeError(f"cannot transform {sizes[d]} points in dimension {d} of {x.shape}.")
    return sizes


def _scaled(x: Tensor, sizes: dict[int, int], norm: str | None, inverse: bool) -> Tensor:
    if norm not in (None, "backward", "forward", "ortho"):
        raise ArgumentError(f"norm must be 'backward', 'forward' or 'ortho', not {norm!r}.")
    count = math.prod(sizes.values())
    if norm == "ortho":
        return x / wrap(jnp.sqrt(jnp.asarray(count, jnp.finfo(x.dtype).dtype)))
    return x / count if inverse != (norm == "forward") else x


def _resized(x: Tensor, sizes: dict[int, int]) -> Tensor:
    for dim, size in sizes.items():
        x = resize(x, dim, size)
    return x


def _last(sizes: dict[int, int]) -> tuple[tuple[int, ...], int]:
    if not sizes:
        raise DimError("needs at least one dimension to transform.")
    return tuple(sizes)[:-1], tuple(sizes)[-1]


def _complex(x: Tensor, s: Any, dim: Dims, norm: str | None, *, inverse: bool) -> Tensor:
    sizes = _signal(x, s, dim)
    x = _resized(x, sizes).to(complex_type(x.dtype))
    x = _dft(x, dims=tuple(sizes), inverse=inverse) if sizes else x
    return _scaled(x, sizes, norm, inverse)


def _from_real(x: Tensor, s: Any, dim: Dims, norm: str | None, *, inverse: bool) -> Tensor:
    sizes = _signal(x, s, dim)
    others, last = _last(sizes)
    x = _half_spectrum(_resized(x, sizes), dim=last)
    x = _dft(x, dims=others, inverse=False) if others else x
    return _scaled(x.conj() if inverse else x, sizes, norm, inverse)


def _to_real(x: Tensor, s: Any, dim: Dims, norm: str | None, *, inverse: bool) -> Tensor:
    sizes = _signal(x, s, dim, halved=True)
    others, last = _last(sizes)
    x = _resized(x, sizes | {last: sizes[last] // 2 + 1}).to(complex_type(x.dtype))
    x = x if inverse else x.conj()
    x = _dft(x, dims=others, inverse=True) if others else x
    return _scaled(_real_signal(x, dim=last, n=sizes[last]), sizes, norm, inverse)


_transform = composite(promote="float", places="fft")
_transform_of_reals = composite(promote="float", accepts=FLOATS, places="fft")


@_transform
def fft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The discrete Fourier transform along `dim`, of the signal cut or zero-padded to `n`.

    `norm` says which direction divides by `n`: "backward" (the default), "forward", or "ortho" for
    the square root in both.
    """
    return _complex(input, n, dim, norm, inverse=False)


@_transform
def fft2(input: Tensor, s: Sizes = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`fftn`, by default over the last two dimensions."""
    return _complex(input, s, dim, norm, inverse=False)


@_transform
def fftn(input: Tensor, s: Sizes = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """`fft` over the dimensions `dim`, or all, with the lengths `s`."""
    return _complex(input, s, dim, norm, inverse=False)


@_transform
def ifft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `fft`."""
    return _complex(input, n, dim, norm, inverse=True)


@_transform
def ifft2(input: Tensor, s: Sizes = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`ifftn`, by default over the last two dimensions."""
    return _complex(input, s, dim, norm, inverse=True)


@_transform
def ifftn(input: Tensor, s: Sizes = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """`ifft` over the dimensions `dim`, or all, with the lengths `s`."""
    return _complex(input, s, dim, norm, inverse=True)


@_transform_of_reals
def rfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The first `n // 2 + 1` frequencies of a real signal. The others mirror them."""
    return _from_real(input, n, dim, norm, inverse=False)


@_transform_of_reals
def rfft2(input: Tensor, s: Sizes = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`rfftn`, by default over the last two dimensions."""
    return _from_real(input, s, dim, norm, inverse=False)


@_transform_of_reals
def rfftn(input: Tensor, s: Sizes = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """`rfft` over the dimensions `dim`, or all, with the lengths `s`. Only the last is halved."""
    return _from_real(input, s, dim, norm, inverse=False)


@_transform
def irfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `rfft`. The signal's length `n` is taken to be even unless it is given."""
    return _to_real(input, n, dim, norm, inverse=True)


@_transform
def irfft2(input: Tensor, s: Sizes = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`irfftn`, by default over the last two dimensions."""
    return _to_real(input, s, dim, norm, inverse=True)


@_transform
def irfftn(input: Tensor, s: Sizes = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """`irfft` over the dimensions `dim`, or all, with the lengths `s`. Only the last is halved."""
    return _to_real(input, s, dim, norm, inverse=True)


@_transform
def hfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The real spectrum, of length `n`, of a Hermitian signal given by its first half."""
    return _to_real(input, n, dim, norm, inverse=False)


@_transform
def hfft2(input: Tensor, s: Sizes = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`hfftn`, by default over the last two dimensions."""
    return _to_real(input, s, dim, norm, inverse=False)


@_transform
def hfftn(input: Tensor, s: Sizes = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """`hfft` over the dimensions `dim`, or all, with the lengths `s`. Only the last is halved."""
    return _to_real(input, s, dim, norm, inverse=False)


@_transform_of_reals
def ihfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """The inverse of `hfft`."""
    return _from_real(input, n, dim, norm, inverse=True)


@_transform_of_reals
def ihfft2(input: Tensor, s: Sizes = None, dim: Dims = (-2, -1), norm: str | None = None) -> Tensor:
    """`ihfftn`, by default over the last two dimensions."""
    return _from_real(input, s, dim, norm, inverse=True)


@_transform_of_reals
def ihfftn(input: Tensor, s: Sizes = None, dim: Dims = None, norm: str | None = None) -> Tensor:
    """`ihfft` over the dimensions `dim`, or all, with the lengths `s`. Only the last is halved."""
    return _from_real(input, s, dim, norm, inverse=True)


def _roll_by_half(x: Tensor, dim: Dims, direction: int) -> Tensor:
    dims = normalize_dims(dim, x.ndim)
    return x.roll([direction * (x.shape[d] // 2) for d in dims], dims) if dims else x


@composite(places="fft")
def fftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """Move frequency zero to the centre of the dimensions `dim`, or of all."""
    return _roll_by_half(input, dim, 1)


@composite(places="fft")
def ifftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _roll_by_half(input, dim, -1)


def _frequencies(cycles: Array, n: int, d: Scalar, dtype: DType | None) -> Tensor:
    dtype = float32 if dtype is None else requested(dtype)
    check_accepted(dtype, INEXACT)
    return (wrap(cycles.astype(jnp.promote_types(dtype, float32))) / n / d).to(dtype)


def _count(n: int) -> int:
    if known_less(as_size(n, "n"), 0):
        raise ArgumentError(f"n must not be negative, but is {n}.")
    return n


@composite(places="fft", factory=True)
def fftfreq(
    n: int,
    d: Scalar = 1.0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The frequency of each element of `fft`, for `n` samples that are `d` apart."""
    k = jnp.arange(_count(n))
    return _frequencies(jnp.where(2 * k < n, k, k - n), n, d, dtype)


@composite(places="fft", factory=True)
def rfftfreq(
    n: int,
    d: Scalar = 1.0,
    *,
    dtype: DType | None = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The frequency of each element of `rfft`, for `n` samples that are `d` apart."""
    return _frequencies(jnp.arange(_count(n) // 2 + 1), n, d, dtype)
