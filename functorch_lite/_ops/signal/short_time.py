"""The short-time Fourier transform and its inverse."""

from __future__ import annotations

import jax.numpy as jnp

from functorch_lite._ops.elementwise.complex_numbers import view_as_real
from functorch_lite._ops.shaping.padding import pad
from functorch_lite._ops.signal.fourier import fft, ifft, irfft, resize, rfft
from functorch_lite._rules import (
    COMPLEX,
    INEXACT,
    DType,
    Raw,
    Tensor,
    composite,
    require,
    wrap,
)
from functorch_lite.dtypes._types import real_type
from functorch_lite.errors import ArgumentError, DomainError, DTypeError, ShapeError
from functorch_lite.shapes._dims import as_int

_LEAST_OVERLAP = 1e-11  # of the squared windows, below which a sample counts as lost


def _lengths(n_fft: int, hop_length: int | None, win_length: int | None) -> tuple[int, int]:
    hop = as_int(n_fft, "n_fft") // 4 if hop_length is None else as_int(hop_length, "hop_length")
    width = n_fft if win_length is None else as_int(win_length, "win_length")
    if hop <= 0 or not 0 < width <= n_fft:
        raise ArgumentError(
            f"needs 0 < hop_length and 0 < win_length <= n_fft, but they are {hop}, {width} and "
            f"{n_fft}."
        )
    return hop, width


def _centred(window: Tensor | None, width: int, n_fft: int, dtype: DType) -> Tensor:
    """The window, by default a rectangle, in the middle of a frame."""
    if window is None:
        window = wrap(jnp.ones(width, real_type(dtype)))
    if window.shape != (width,):
        raise ShapeError(
            f"the window must have shape [{width}], as win_length says, not {window.shape}."
        )
    return resize(window, 0, n_fft, before=(n_fft - width) // 2)


@composite(accepts=INEXACT)
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Raw | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """The Fourier transforms of overlapping frames, as `[batch, frequency, frame]`.

    The batch is optional. With `center`, frame `t` is centred on sample `t * hop_length`.
    """
    if input.ndim not in (1, 2):
        raise ShapeError(f"needs a signal or a batch of them, but the shape is {input.shape}.")
    hop, width = _lengths(n_fft, hop_length, win_length)
    window = _centred(window, width, n_fft, input.dtype)
    is_complex = input.is_complex() or window.is_complex()
    if return_complex is None and not is_complex:
        raise ArgumentError("a real signal needs return_complex.", "pass return_complex=True.")
    if onesided and is_complex:
        raise ArgumentError("a complex signal or window has no one-sided spectrum.")
    if center and align_to_window is not None:
        raise ArgumentError("align_to_window applies only with center=False.")
    if center:
        padded = pad(input.unsqueeze(-2), (n_fft // 2,) * 2, pad_mode)
        input = padded.squeeze(-2)
    elif align_to_window:
        input = resize(input, -1, input.shape[-1] + n_fft - width, before=(n_fft - width) // 2)
    if input.shape[-1] < n_fft:
        raise ShapeError(f"n_fft is {n_fft}, but the signal has only {input.shape[-1]} samples.")
    transform = fft if is_complex or onesided is False else rfft
    frames = input.unfold(-1, n_fft, hop) * window
    spectra = transform(frames, norm="ortho" if normalized else None).mT
    return view_as_real(spectra) if return_complex is False else spectra


def _overlap_add(frames: Tensor, hop: int) -> Tensor:
    *batch, count, size = frames.shape
    positions = wrap((hop * jnp.arange(count)[:, None] + jnp.arange(size)).ravel())
    total = wrap(jnp.zeros((*batch, size + hop * (count - 1)), frames.dtype))
    return total.index_add(-1, positions, frames.flatten(-2))


@composite(accepts=COMPLEX)
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Raw | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """The inverse of `stft` with the same arguments, cut or padded with zeros to `length`."""
    if input.ndim not in (2, 3) or 0 in input.shape:
        raise ShapeError(f"needs [batch, frequency, frame] or one such matrix, not {input.shape}.")
    hop, width = _lengths(n_fft, hop_length, win_length)
    if hop > width:
        raise ArgumentError(f"hop_length {hop} leaves gaps between windows of length {width}.")
    window = _centred(window, width, n_fft, input.dtype)
    onesided = input.shape[-2] != n_fft if onesided is None else onesided
    if input.shape[-2] != (expected := n_fft // 2 + 1 if onesided else n_fft):
        raise ShapeError(f"n_fft={n_fft} needs {expected} frequencies, but got {input.shape}.")
    if return_complex and onesided:
        raise ArgumentError("a one-sided spectrum has a real signal.", "leave out return_complex.")
    if window.is_complex() and not return_complex:
        raise DTypeError("a complex window gives a complex signal, so it needs return_complex.")

    transform = ifft if return_complex else irfft
    frames = transform(input.mT, n_fft, norm="ortho" if normalized else None) * window
    signal = _overlap_add(frames, hop)
    overlap = _overlap_add((window * window).expand(frames.shape[-2:]), hop)
    start = n_fft // 2 if center else 0
    if length is None:
        length = signal.shape[-1] - 2 * start
    if length <= 0:
        raise ShapeError(f"the signal's length must be positive, but is {length}.")
    signal, overlap = signal[..., start : start + length], overlap[start : start + length]
    lost = overlap.abs() < _LEAST_OVERLAP
    problem = "the windows overlap to zero at sample {}, so it cannot be recovered."
    require(~lost, DomainError, problem, jnp.arange(lost.shape[0]))
    return resize((signal / overlap).masked_fill(lost, jnp.nan), -1, length)
