# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np

from functorch_lite._rules.roles import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

__all__ = [
    "digamma",
    "entr",
    "erf",
    "erfc",
    "erfcx",
    "erfinv",
    "exp2",
    "expit",
    "expm1",
    "gammainc",
    "gammaincc",
    "gammaln",
    "i0",
    "i0e",
    "i1",
    "i1e",
    "log1p",
    "log_ndtr",
    "log_softmax",
    "logit",
    "logsumexp",
    "multigammaln",
    "ndtr",
    "ndtri",
    "polygamma",
    "psi",
    "round",
    "sinc",
    "softmax",
    "xlog1py",
    "xlogy",
    "zeta",
]

def digamma(input: TensorLike) -> Tensor:
    """The derivative of `lgamma`."""

def entr(input: TensorLike) -> Tensor:
    """The entropy term `-input * log(input)`: 0 at 0, and -inf below."""

def erf(input: TensorLike) -> Tensor:
    """The error function.

    Differences from PyTorch:
        The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.
    """

def erfc(input: TensorLike) -> Tensor:
    """`1 - erf(input)`, accurate far above 0.

    Differences from PyTorch:
        The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.
    """

def erfcx(input: TensorLike) -> Tensor:
    """`exp(input ** 2) * erfc(input)`, without overflow."""

def erfinv(input: TensorLike) -> Tensor:
    """The inverse of `erf`."""

def exp2(input: TensorLike) -> Tensor:
    """`2 ** input`."""

def expit(input: TensorLike) -> Tensor:
    """The logistic function, `1 / (1 + exp(-input))`.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([-2.0, 0.0, 2.0]).sigmoid()
        tensor([0.1192, 0.5000, 0.8808])
    """

def expm1(input: TensorLike) -> Tensor:
    """`exp(input) - 1`, accurate near 0."""

def gammainc(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """The regularised lower incomplete gamma function, of shape `input` at the point `other`.

    Differences from PyTorch:
        `input` has a first derivative, which PyTorch lacks; its second raises.
    """

def gammaincc(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """`1 - igamma(input, other)`, accurate in the upper tail.

    Differences from PyTorch:
        `input` has a first derivative, which PyTorch lacks; its second raises.
    """

def gammaln(input: TensorLike) -> Tensor:
    """The logarithm of the gamma function's absolute value."""

def i0(input: TensorLike) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""

def i0e(input: TensorLike) -> Tensor:
    """`exp(-abs(input)) * i0(input)`, without overflow."""

def i1(input: TensorLike) -> Tensor:
    """The modified Bessel function of the first kind, of order 1."""

def i1e(input: TensorLike) -> Tensor:
    """`exp(-abs(input)) * i1(input)`, without overflow."""

def log1p(input: TensorLike) -> Tensor:
    """`log(1 + input)`, accurate near 0."""

def log_ndtr(input: TensorLike) -> Tensor:
    """`log(ndtr(input))`, accurate in both tails."""

def log_softmax(input: TensorLike, dim: builtins.int, dtype: np.dtype[Any] | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow.

    Args:
        input: a floating-point tensor. An element of -inf gets no share.
        dim: the dimension along which the shares sum to 1.
        dtype: the dtype to compute in and to return. By default, that of `input`.

    Examples:
        >>> fl.tensor([0.0, 200.0]).log_softmax(dim=0)
        tensor([-200.,    0.])
    """

def logit(input: TensorLike, eps: TensorLike | builtins.float | None = None) -> Tensor:
    """The inverse of `sigmoid`. With `eps`, the input is first clamped to `[eps, 1 - eps]`."""

def logsumexp(
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None,
    keepdim: builtins.bool = False,
) -> Tensor:
    """`log(exp(input).sum(dim))`, without overflow. A row of -inf has a zero gradient.

    Differences from PyTorch:
        A row of -inf has gradient 0, not NaN.
    """

def multigammaln(input: TensorLike, p: builtins.int) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""

def ndtr(input: TensorLike) -> Tensor:
    """The distribution function of the standard normal distribution.

    Differences from PyTorch:
        The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.
    """

def ndtri(input: TensorLike) -> Tensor:
    """The inverse of `ndtr`: the quantile of the standard normal distribution."""

def polygamma(n: builtins.int, input: TensorLike) -> Tensor:
    """The `n`th derivative of `digamma`.

    Differences from PyTorch:
        With `n=1` it is inf at the negative integers and accurate near them; PyTorch is neither.
    """

def psi(input: TensorLike) -> Tensor:
    """The derivative of `lgamma`."""

def round(input: TensorLike, decimals: builtins.int = 0) -> Tensor:
    """Round to the nearest multiple of `10 ** -decimals`. A tie goes to the even one.

    Differences from PyTorch:
        `decimals` never makes a finite number overflow.
    """

def sinc(input: TensorLike) -> Tensor:
    """`sin(pi * input) / (pi * input)`, and 1 at 0."""

def softmax(input: TensorLike, dim: builtins.int, dtype: np.dtype[Any] | None = None) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`.

    Args:
        input: a floating-point tensor. An element of -inf gets no share.
        dim: the dimension along which the shares sum to 1.
        dtype: the dtype to compute in and to return. By default, that of `input`.

    Differences from PyTorch:
        The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.

    Examples:
        >>> fl.tensor([[0.0, 0.0], [0.0, 1.0]]).softmax(dim=1)
        tensor([[0.5000, 0.5000],
                [0.2689, 0.7311]])
    """

def xlog1py(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """`input * log1p(other)`, and 0 where `input` is 0.

    Differences from PyTorch:
        Where `input` is 0, the gradient of `other` is 0 even at the pole, not NaN.
    """

def xlogy(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """`input * log(other)`, and 0 where `input` is 0.

    Differences from PyTorch:
        Where `input` is 0, the gradient of `other` is 0 even at the pole, not NaN.
    """

def zeta(input: TensorLike, other: TensorLike) -> Tensor:
    """The Hurwitz zeta function. As in PyTorch, only `other` can be differentiated."""
