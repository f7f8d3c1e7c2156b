# Written by tools/generate.py from the op declarations. Do not edit.
import builtins

from functorch_lite._rules import Dims, DType
from functorch_lite._rules.arguments import TensorLike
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
    """The error function."""

def erfc(input: TensorLike) -> Tensor:
    """`1 - erf(input)`, accurate far above 0."""

def erfcx(input: TensorLike) -> Tensor:
    """`exp(input ** 2) * erfc(input)`, without overflow."""

def erfinv(input: TensorLike) -> Tensor:
    """The inverse of `erf`."""

def exp2(input: TensorLike) -> Tensor:
    """`2 ** input`."""

def expit(input: TensorLike) -> Tensor:
    """The logistic function, `1 / (1 + exp(-input))`."""

def expm1(input: TensorLike) -> Tensor:
    """`exp(input) - 1`, accurate near 0."""

def gammainc(input: TensorLike, other: TensorLike) -> Tensor:
    """The regularised lower incomplete gamma function, of shape `input` at the point `other`."""

def gammaincc(input: TensorLike, other: TensorLike) -> Tensor:
    """`1 - igamma(input, other)`, accurate in the upper tail."""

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

def log_softmax(input: TensorLike, dim: builtins.int, dtype: DType | None = None) -> Tensor:
    """The logarithm of `softmax`, without its underflow. `dtype` converts the input first."""

def logit(input: TensorLike, eps: builtins.float | None = None) -> Tensor:
    """The inverse of `sigmoid`. With `eps`, the input is first clamped to `[eps, 1 - eps]`."""

def logsumexp(input: TensorLike, dim: Dims, keepdim: builtins.bool = False) -> Tensor:
    """`log(exp(input).sum(dim))`, without overflow. A row of -inf has a zero gradient."""

def multigammaln(input: TensorLike, p: builtins.int) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""

def ndtr(input: TensorLike) -> Tensor:
    """The distribution function of the standard normal distribution."""

def ndtri(input: TensorLike) -> Tensor:
    """The inverse of `ndtr`: the quantile of the standard normal distribution."""

def polygamma(n: builtins.int, input: TensorLike) -> Tensor:
    """The `n`th derivative of `digamma`."""

def psi(input: TensorLike) -> Tensor:
    """The derivative of `lgamma`."""

def round(input: TensorLike, decimals: builtins.int = 0) -> Tensor:
    """Round to the nearest multiple of `10 ** -decimals`. A tie goes to the even one."""

def sinc(input: TensorLike) -> Tensor:
    """`sin(pi * input) / (pi * input)`, and 1 at 0."""

def softmax(input: TensorLike, dim: builtins.int, dtype: DType | None = None) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`. `dtype` converts the input first."""

def xlog1py(input: TensorLike, other: TensorLike) -> Tensor:
    """`input * log1p(other)`, and 0 where `input` is 0."""

def xlogy(input: TensorLike, other: TensorLike) -> Tensor:
    """`input * log(other)`, and 0 where `input` is 0."""

def zeta(input: TensorLike, other: TensorLike) -> Tensor:
    """The Hurwitz zeta function. As in PyTorch, only `other` can be differentiated."""
