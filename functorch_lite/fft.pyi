# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np

from functorch_lite._rules.roles import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

def fft(
    input: TensorLike,
    n: builtins.int | None = None,
    dim: builtins.int = -1,
    norm: str | None = None,
) -> Tensor:
    """The discrete Fourier transform along `dim`, of the signal cut or zero-padded to `n`.

    `norm` says which direction divides by `n`: "backward" (the default), "forward", or "ortho" for
    the square root in both.
    """

def fft2(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = ...,
    norm: str | None = None,
) -> Tensor:
    """`fftn`, by default over the last two dimensions."""

def fftfreq(
    n: builtins.int,
    d: TensorLike | builtins.float = 1.0,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """The frequency of each element of `fft`, for `n` samples that are `d` apart."""

def fftn(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    norm: str | None = None,
) -> Tensor:
    """`fft` over the dimensions `dim`, or all, with the lengths `s`."""

def fftshift(input: TensorLike, dim: builtins.int | Sequence[builtins.int] | None = None) -> Tensor:
    """Move frequency zero to the centre of the dimensions `dim`, or of all."""

def hfft(
    input: TensorLike,
    n: builtins.int | None = None,
    dim: builtins.int = -1,
    norm: str | None = None,
) -> Tensor:
    """The real spectrum, of length `n`, of a Hermitian signal given by its first half."""

def hfft2(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = ...,
    norm: str | None = None,
) -> Tensor:
    """`hfftn`, by default over the last two dimensions."""

def hfftn(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    norm: str | None = None,
) -> Tensor:
    """`hfft` over the dimensions `dim`, or all, with the lengths `s`. Only the last is halved."""

def ifft(
    input: TensorLike,
    n: builtins.int | None = None,
    dim: builtins.int = -1,
    norm: str | None = None,
) -> Tensor:
    """The inverse of `fft`."""

def ifft2(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = ...,
    norm: str | None = None,
) -> Tensor:
    """`ifftn`, by default over the last two dimensions."""

def ifftn(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    norm: str | None = None,
) -> Tensor:
    """`ifft` over the dimensions `dim`, or all, with the lengths `s`."""

def ifftshift(
    input: TensorLike, dim: builtins.int | Sequence[builtins.int] | None = None
) -> Tensor:
    """The inverse of `fftshift`."""

def ihfft(
    input: TensorLike,
    n: builtins.int | None = None,
    dim: builtins.int = -1,
    norm: str | None = None,
) -> Tensor:
    """The inverse of `hfft`."""

def ihfft2(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = ...,
    norm: str | None = None,
) -> Tensor:
    """`ihfftn`, by default over the last two dimensions."""

def ihfftn(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    norm: str | None = None,
) -> Tensor:
    """`ihfft` over the dimensions `dim`, or all, with the lengths `s`. Only the last is halved."""

def irfft(
    input: TensorLike,
    n: builtins.int | None = None,
    dim: builtins.int = -1,
    norm: str | None = None,
) -> Tensor:
    """The inverse of `rfft`. The signal's length `n` is taken to be even unless it is given."""

def irfft2(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = ...,
    norm: str | None = None,
) -> Tensor:
    """`irfftn`, by default over the last two dimensions."""

def irfftn(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    norm: str | None = None,
) -> Tensor:
    """`irfft` over the dimensions `dim`, or all, with the lengths `s`. Only the last is halved."""

def rfft(
    input: TensorLike,
    n: builtins.int | None = None,
    dim: builtins.int = -1,
    norm: str | None = None,
) -> Tensor:
    """The first `n // 2 + 1` frequencies of a real signal. The others mirror them."""

def rfft2(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = ...,
    norm: str | None = None,
) -> Tensor:
    """`rfftn`, by default over the last two dimensions."""

def rfftfreq(
    n: builtins.int,
    d: TensorLike | builtins.float = 1.0,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """The frequency of each element of `rfft`, for `n` samples that are `d` apart."""

def rfftn(
    input: TensorLike,
    s: Sequence[builtins.int] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    norm: str | None = None,
) -> Tensor:
    """`rfft` over the dimensions `dim`, or all, with the lengths `s`. Only the last is halved."""
