# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Sequence
from typing import Any

from functorch_lite._ops.elementwise.rounding import MantissaExponent
from functorch_lite._ops.linalg.determinants import Slogdet
from functorch_lite._ops.reducing._axes import ValuesIndices
from functorch_lite._ops.reducing.extrema import MinMax
from functorch_lite._ops.reducing.histograms import Histogram
from functorch_lite._rules import Dims, DType, Key, Scalar
from functorch_lite._rules.arguments import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

class Methods:
    def __abs__(self, /) -> Tensor:
        """The absolute value. Its slope at 0 is 0."""
    def __getitem__(self, /, index: Any) -> Tensor:
        """The entries that integers, slices, None, `...`, index tensors and masks pick."""
    def __invert__(self, /) -> Tensor:
        """`~input`."""
    def __neg__(self, /) -> Tensor:
        """`-input`."""
    def __pos__(self, /) -> Tensor:
        """`+input`."""
    def abs(self, /) -> Tensor:
        """The absolute value. Its slope at 0 is 0."""
    def absolute(self, /) -> Tensor:
        """The absolute value. Its slope at 0 is 0."""
    def acos(self, /) -> Tensor:
        """The inverse cosine."""
    def acosh(self, /) -> Tensor:
        """The inverse hyperbolic cosine."""
    def add(self, /, other: TensorLike, *, alpha: Scalar = 1) -> Tensor:
        """`input + alpha * other`."""
    def addbmm(
        self, /, batch1: TensorLike, batch2: TensorLike, *, beta: Scalar = 1, alpha: Scalar = 1
    ) -> Tensor:
        """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    def addcdiv(self, /, tensor1: TensorLike, tensor2: TensorLike, *, value: Scalar = 1) -> Tensor:
        """`input + value * tensor1 / tensor2`."""
    def addcmul(self, /, tensor1: TensorLike, tensor2: TensorLike, *, value: Scalar = 1) -> Tensor:
        """`input + value * tensor1 * tensor2`."""
    def addmm(
        self, /, mat1: TensorLike, mat2: TensorLike, *, beta: Scalar = 1, alpha: Scalar = 1
    ) -> Tensor:
        """`beta * input + alpha * mm(mat1, mat2)`. With `beta=0`, a NaN in `input` is dropped."""
    def addmv(
        self, /, mat: TensorLike, vec: TensorLike, *, beta: Scalar = 1, alpha: Scalar = 1
    ) -> Tensor:
        """`beta * input + alpha * mv(mat, vec)`."""
    def addr(
        self, /, vec1: TensorLike, vec2: TensorLike, *, beta: Scalar = 1, alpha: Scalar = 1
    ) -> Tensor:
        """`beta * input + alpha * outer(vec1, vec2)`."""
    def adjoint(self, /) -> Tensor:
        """The conjugate transpose of the last two dimensions."""
    def all(self, /, dim: Dims = None, keepdim: builtins.bool = False) -> Tensor:
        """Whether no element is zero."""
    def allclose(
        self,
        /,
        other: Scalar,
        rtol: builtins.float = 1e-05,
        atol: builtins.float = 1e-08,
        equal_nan: builtins.bool = False,
    ) -> builtins.bool:
        """Whether `isclose` holds everywhere, as a Python bool."""
    def amax(self, /, dim: Dims = ..., keepdim: builtins.bool = False) -> Tensor:
        """The largest element over `dim`. Ties share the gradient."""
    def amin(self, /, dim: Dims = ..., keepdim: builtins.bool = False) -> Tensor:
        """The smallest element over `dim`. Ties share the gradient."""
    def aminmax(
        self, /, *, dim: builtins.int | None = None, keepdim: builtins.bool = False
    ) -> MinMax:
        """The smallest and the largest element along `dim`, or of all elements."""
    def angle(self, /) -> Tensor:
        """The argument of a complex number, in radians: pi for a negative real number."""
    def any(self, /, dim: Dims = None, keepdim: builtins.bool = False) -> Tensor:
        """Whether some element is not zero."""
    def arccos(self, /) -> Tensor:
        """The inverse cosine."""
    def arccosh(self, /) -> Tensor:
        """The inverse hyperbolic cosine."""
    def arcsin(self, /) -> Tensor:
        """The inverse sine."""
    def arcsinh(self, /) -> Tensor:
        """The inverse hyperbolic sine."""
    def arctan(self, /) -> Tensor:
        """The inverse tangent."""
    def arctan2(self, /, other: TensorLike) -> Tensor:
        """The angle of the point `(other, input)`, in `[-pi, pi]`. At the origin its gradient is 0."""
    def arctanh(self, /) -> Tensor:
        """The inverse hyperbolic tangent."""
    def argmax(self, /, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The index of the first largest element along `dim`, or in the flattened tensor."""
    def argmin(self, /, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The index of the first smallest element along `dim`, or in the flattened tensor."""
    def argsort(
        self,
        /,
        dim: builtins.int = -1,
        descending: builtins.bool = False,
        *,
        stable: builtins.bool | None = False,
    ) -> Tensor:
        """The indices that sort `input` along `dim`. Ties keep their order, whatever `stable` says."""
    def argwhere(self, /) -> Tensor:
        """The positions of the nonzero entries, one to a row."""
    def asin(self, /) -> Tensor:
        """The inverse sine."""
    def asinh(self, /) -> Tensor:
        """The inverse hyperbolic sine."""
    def atan(self, /) -> Tensor:
        """The inverse tangent."""
    def atan2(self, /, other: TensorLike) -> Tensor:
        """The angle of the point `(other, input)`, in `[-pi, pi]`. At the origin its gradient is 0."""
    def atanh(self, /) -> Tensor:
        """The inverse hyperbolic tangent."""
    def baddbmm(
        self, /, batch1: TensorLike, batch2: TensorLike, *, beta: Scalar = 1, alpha: Scalar = 1
    ) -> Tensor:
        """`beta * input + alpha * bmm(batch1, batch2)`."""
    def bernoulli(self, /, p: TensorLike | None = None, *, key: Key = None) -> Tensor:
        """Ones with the probabilities in `input`, and otherwise zeros. `p` replaces those."""
    def bfloat16(self, /) -> Tensor:
        """The tensor as bfloat16."""
    def bincount(self, /, weights: TensorLike | None = None, minlength: builtins.int = 0) -> Tensor:
        """How often each of 0, 1, 2... occurs in a vector; or the sum of the `weights` at each."""
    def bitwise_and(self, /, other: TensorLike) -> Tensor:
        """`input & other`."""
    def bitwise_left_shift(self, /, other: TensorLike) -> Tensor:
        """`input << other`. A negative count, or one past the dtype's width, shifts every bit out."""
    def bitwise_not(self, /) -> Tensor:
        """`~input`."""
    def bitwise_or(self, /, other: TensorLike) -> Tensor:
        """`input | other`."""
    def bitwise_right_shift(self, /, other: TensorLike) -> Tensor:
        """`input >> other`, which keeps the sign."""
    def bitwise_xor(self, /, other: TensorLike) -> Tensor:
        """`input ^ other`."""
    def bmm(self, /, mat2: TensorLike) -> Tensor:
        """The products of two equally long batches of matrices."""
    def bool(self, /) -> Tensor:
        """The tensor as bool."""
    def broadcast_to(
        self, /, size: builtins.int | Sequence[builtins.int], *more: builtins.int
    ) -> Tensor:
        """Broadcast to `size`, in which -1 keeps a dimension as it is."""
    def byte(self, /) -> Tensor:
        """The tensor as uint8."""
    def cdouble(self, /) -> Tensor:
        """The tensor as complex128."""
    def ceil(self, /) -> Tensor:
        """Round up."""
    def cfloat(self, /) -> Tensor:
        """The tensor as complex64."""
    def char(self, /) -> Tensor:
        """The tensor as int8."""
    def cholesky_inverse(self, /, upper: builtins.bool = False) -> Tensor:
        """The inverse of the matrix whose Cholesky factor is `input`."""
    def cholesky_solve(self, /, input2: TensorLike, upper: builtins.bool = False) -> Tensor:
        """Solve `A X = input`, given `input2`, the Cholesky factor of `A`."""
    def chunk(self, /, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """At most `chunks` pieces along `dim`, of one length, except that the last may be shorter."""
    def clamp(self, /, min: Scalar | None = None, max: Scalar | None = None) -> Tensor:
        """Limit each element to `[min, max]`. On a bound, `input` gets the whole gradient."""
    def clamp_max(self, /, max: Scalar) -> Tensor:
        """`clamp(input, max=max)`."""
    def clamp_min(self, /, min: Scalar) -> Tensor:
        """`clamp(input, min=min)`."""
    def clip(self, /, min: Scalar | None = None, max: Scalar | None = None) -> Tensor:
        """Limit each element to `[min, max]`. On a bound, `input` gets the whole gradient."""
    def clone(self, /) -> Tensor:
        """The same values. Gradients flow through it."""
    def conj(self, /) -> Tensor:
        """The complex conjugate."""
    def conj_physical(self, /) -> Tensor:
        """The complex conjugate."""
    def contiguous(self, /) -> Tensor:
        """The tensor itself, since every tensor is contiguous."""
    def copysign(self, /, other: TensorLike) -> Tensor:
        """The magnitude of `input`, with the sign of `other`."""
    def corrcoef(self, /) -> Tensor:
        """Pearson's correlations between the rows of `input`, whose columns are observations."""
    def cos(self, /) -> Tensor:
        """The cosine of an angle in radians."""
    def cosh(self, /) -> Tensor:
        """The hyperbolic cosine."""
    def count_nonzero(self, /, dim: Dims = None) -> Tensor:
        """How many elements are not zero."""
    def cov(
        self,
        /,
        *,
        correction: builtins.int = 1,
        fweights: TensorLike | None = None,
        aweights: TensorLike | None = None,
    ) -> Tensor:
        """The covariance matrix of the rows of `input`, whose columns are observations."""
    def cpu(self, /) -> Tensor:
        """The tensor in the host's memory."""
    def cross(self, /, other: TensorLike, dim: builtins.int | None = None) -> Tensor:
        """`linalg.cross`, except that `dim` defaults to the first dimension of size 3."""
    def cuda(self, /, device: Any = None, non_blocking: builtins.bool = False) -> Tensor:
        """The tensor on a GPU: the first, or the one that `device` names."""
    def cummax(self, /, dim: builtins.int) -> ValuesIndices:
        """The running maximum along `dim`, and the latest index that attains it."""
    def cummin(self, /, dim: builtins.int) -> ValuesIndices:
        """The running minimum along `dim`, and the latest index that attains it."""
    def cumprod(self, /, dim: builtins.int, *, dtype: DType | None = None) -> Tensor:
        """The running product along `dim`."""
    def cumsum(self, /, dim: builtins.int, *, dtype: DType | None = None) -> Tensor:
        """The running sum along `dim`."""
    def deg2rad(self, /) -> Tensor:
        """Degrees to radians."""
    def det(self, /) -> Tensor:
        """The determinant."""
    def detach(self, /) -> Tensor:
        """The same values, as a constant to every transform and at every order."""
    def diag(self, /, diagonal: builtins.int = 0) -> Tensor:
        """A matrix with this vector on a diagonal, or a diagonal of this matrix."""
    def diag_embed(
        self, /, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1
    ) -> Tensor:
        """Square matrices, in the planes `dim1` by `dim2`, with the last dimension on a diagonal."""
    def diagflat(self, /, offset: builtins.int = 0) -> Tensor:
        """A matrix with all the input's elements on a diagonal."""
    def diagonal(
        self, /, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
    ) -> Tensor:
        """The diagonals of the planes `dim1` by `dim2`, along a new last dimension."""
    def diagonal_scatter(
        self,
        /,
        src: TensorLike,
        offset: builtins.int = 0,
        dim1: builtins.int = 0,
        dim2: builtins.int = 1,
    ) -> Tensor:
        """A copy with `src` in place of `input.diagonal(offset, dim1, dim2)`."""
    def diff(
        self,
        /,
        n: builtins.int = 1,
        dim: builtins.int = -1,
        prepend: TensorLike | None = None,
        append: TensorLike | None = None,
    ) -> Tensor:
        """Each element minus the one before it along `dim`, `n` times over."""
    def digamma(self, /) -> Tensor:
        """The derivative of `lgamma`."""
    def dist(self, /, other: TensorLike, p: builtins.float = 2) -> Tensor:
        """The `p`-norm of `input - other`."""
    def div(self, /, other: Scalar, *, rounding_mode: str | None = None) -> Tensor:
        """`input / other`. With `rounding_mode` "floor" or "trunc", integers stay integers."""
    def divide(self, /, other: Scalar, *, rounding_mode: str | None = None) -> Tensor:
        """`input / other`. With `rounding_mode` "floor" or "trunc", integers stay integers."""
    def dot(self, /, tensor: TensorLike) -> Tensor:
        """The sum of the products of two vectors' elements, with no conjugate."""
    def double(self, /) -> Tensor:
        """The tensor as float64."""
    def dsplit(
        self, /, indices_or_sections: builtins.int | Sequence[builtins.int]
    ) -> tuple[Tensor, ...]:
        """Split into equal pieces, or at indices, along dimension 2."""
    def eq(self, /, other: TensorLike) -> Tensor:
        """`input == other`."""
    def equal(self, /, other: TensorLike) -> builtins.bool:
        """Whether the two have the same shape and elements, as a Python bool."""
    def erf(self, /) -> Tensor:
        """The error function."""
    def erfc(self, /) -> Tensor:
        """`1 - erf(input)`, accurate far above 0."""
    def erfinv(self, /) -> Tensor:
        """The inverse of `erf`."""
    def exp(self, /) -> Tensor:
        """The exponential."""
    def exp2(self, /) -> Tensor:
        """`2 ** input`."""
    def expand(
        self, /, size: builtins.int | Sequence[builtins.int] = ..., *more: builtins.int
    ) -> Tensor:
        """Broadcast to `size`, in which -1 keeps a dimension as it is."""
    def expand_as(self, /, other: TensorLike) -> Tensor:
        """Broadcast to the shape of `other`."""
    def expm1(self, /) -> Tensor:
        """`exp(input) - 1`, accurate near 0."""
    def fix(self, /) -> Tensor:
        """Round towards 0."""
    def flatten(self, /, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """Merge the dimensions from `start_dim` to `end_dim`, both included, into one."""
    def flip(self, /, dims: builtins.int | Sequence[builtins.int], *more: builtins.int) -> Tensor:
        """Reverse the order of the entries along `dims`."""
    def fliplr(self, /) -> Tensor:
        """Reverse dimension 1."""
    def flipud(self, /) -> Tensor:
        """Reverse dimension 0."""
    def float(self, /) -> Tensor:
        """The tensor as float32."""
    def float_power(self, /, exponent: Scalar) -> Tensor:
        """`input ** exponent` in double precision, whatever the operands' dtypes."""
    def floor(self, /) -> Tensor:
        """Round down."""
    def floor_divide(self, /, other: TensorLike) -> Tensor:
        """`input // other`: the quotient, rounded down."""
    def fmax(self, /, other: TensorLike) -> Tensor:
        """The larger of each pair, ignoring a NaN. A tie gives the gradient to `input`."""
    def fmin(self, /, other: TensorLike) -> Tensor:
        """The smaller of each pair, ignoring a NaN. A tie gives the gradient to `input`."""
    def fmod(self, /, other: TensorLike) -> Tensor:
        """The remainder that has the sign of `input`, as in C."""
    def frac(self, /) -> Tensor:
        """The fractional part, with the sign of `input`."""
    def frexp(self, /) -> MantissaExponent:
        """A mantissa of magnitude in `[0.5, 1)` and an int32 exponent, which `ldexp` puts together."""
    def gather(
        self, /, dim: builtins.int, index: TensorLike, *, sparse_grad: builtins.bool = False
    ) -> Tensor:
        """Entries picked along `dim`: for `dim=1`, `out[i, j] = input[i, index[i, j]]`."""
    def gcd(self, /, other: TensorLike) -> Tensor:
        """The greatest common divisor. That of 0 and 0 is 0."""
    def ge(self, /, other: TensorLike) -> Tensor:
        """`input >= other`."""
    def ger(self, /, vec2: TensorLike) -> Tensor:
        """The matrix of all products of two vectors' elements."""
    def greater(self, /, other: TensorLike) -> Tensor:
        """`input > other`."""
    def greater_equal(self, /, other: TensorLike) -> Tensor:
        """`input >= other`."""
    def gt(self, /, other: TensorLike) -> Tensor:
        """`input > other`."""
    def half(self, /) -> Tensor:
        """The tensor as float16."""
    def hardshrink(self, /, lambd: Scalar = 0.5) -> Tensor:
        """0 within `lambd` of 0, and `input` elsewhere."""
    def heaviside(self, /, values: TensorLike) -> Tensor:
        """The step function: 0 below 0, `values` at 0, and 1 above."""
    def histc(self, /, bins: builtins.int = 100, min: Scalar = 0, max: Scalar = 0) -> Tensor:
        """The counts in equal bins from `min` to `max`; if those are equal, over the data's range."""
    def histogram(
        self,
        /,
        bins: TensorLike | builtins.int = 100,
        *,
        range: tuple[builtins.float, builtins.float] | None = None,
        weight: TensorLike | None = None,
        density: builtins.bool = False,
    ) -> Histogram:
        """The counts in each bin, and the bins' edges. `bins` is those edges, or a number of bins."""
    def hsplit(
        self, /, indices_or_sections: builtins.int | Sequence[builtins.int]
    ) -> tuple[Tensor, ...]:
        """Split into equal pieces, or at indices, along dimension 1; a vector, along its length."""
    def hypot(self, /, other: TensorLike) -> Tensor:
        """`sqrt(input ** 2 + other ** 2)`, without overflow."""
    def i0(self, /) -> Tensor:
        """The modified Bessel function of the first kind, of order 0."""
    def igamma(self, /, other: TensorLike) -> Tensor:
        """The regularised lower incomplete gamma function, of shape `input` at the point `other`."""
    def igammac(self, /, other: TensorLike) -> Tensor:
        """`1 - igamma(input, other)`, accurate in the upper tail."""
    def index_add(
        self, /, dim: builtins.int, index: TensorLike, source: TensorLike, *, alpha: Scalar = 1
    ) -> Tensor:
        """A copy with `alpha * source` added to the slices along `dim` that `index` names."""
    def index_copy(self, /, dim: builtins.int, index: TensorLike, source: TensorLike) -> Tensor:
        """A copy with `source` in the slices along `dim` that `index` names."""
    def index_fill(self, /, dim: builtins.int, index: TensorLike, value: Scalar) -> Tensor:
        """A copy with `value` throughout the slices along `dim` that `index` names."""
    def index_put(
        self,
        /,
        indices: Sequence[TensorLike | None],
        values: TensorLike,
        accumulate: builtins.bool = False,
    ) -> Tensor:
        """A copy with `values` at `indices`, a tensor for each dimension; or added, to `accumulate`."""
    def index_reduce(
        self,
        /,
        dim: builtins.int,
        index: TensorLike,
        source: TensorLike,
        reduce: str,
        *,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """As `index_add`, but slices that meet are reduced by "prod", "mean", "amax" or "amin"."""
    def index_select(self, /, dim: builtins.int, index: TensorLike) -> Tensor:
        """The slices along `dim` that the vector `index` names."""
    def inner(self, /, other: TensorLike) -> Tensor:
        """Contract the last dimension of each operand. A scalar just multiplies."""
    def int(self, /) -> Tensor:
        """The tensor as int32."""
    def inverse(self, /) -> Tensor:
        """The inverse. To multiply by it, `solve` is faster and more exact."""
    def is_nonzero(self, /) -> builtins.bool:
        """Whether the one element is not zero."""
    def is_same_size(self, /, other: TensorLike) -> builtins.bool:
        """Whether the two have the same shape."""
    def is_signed(self, /) -> builtins.bool:
        """Whether the dtype can hold negative numbers."""
    def isclose(
        self,
        /,
        other: TensorLike,
        rtol: builtins.float = 1e-05,
        atol: builtins.float = 1e-08,
        equal_nan: builtins.bool = False,
    ) -> Tensor:
        """Whether `abs(input - other) <= atol + rtol * abs(other)`, or the two are equal."""
    def isfinite(self, /) -> Tensor:
        """Whether the element is neither infinite nor NaN."""
    def isinf(self, /) -> Tensor:
        """Whether the element is infinite."""
    def isnan(self, /) -> Tensor:
        """Whether the element is NaN."""
    def isneginf(self, /) -> Tensor:
        """Whether the element is negative infinity."""
    def isposinf(self, /) -> Tensor:
        """Whether the element is positive infinity."""
    def isreal(self, /) -> Tensor:
        """Whether the element's imaginary part is 0."""
    def istft(
        self,
        /,
        n_fft: builtins.int,
        hop_length: builtins.int | None = None,
        win_length: builtins.int | None = None,
        window: TensorLike | None = None,
        center: builtins.bool = True,
        normalized: builtins.bool = False,
        onesided: builtins.bool | None = None,
        length: builtins.int | None = None,
        return_complex: builtins.bool = False,
    ) -> Tensor:
        """The inverse of `stft` with the same arguments, cut or padded with zeros to `length`."""
    def kron(self, /, other: TensorLike) -> Tensor:
        """The Kronecker product: a block `x * other` for each element `x` of `input`."""
    def kthvalue(
        self, /, k: builtins.int, dim: builtins.int = -1, keepdim: builtins.bool = False
    ) -> ValuesIndices:
        """The `k`-th smallest element along `dim`, counting from 1."""
    def lcm(self, /, other: TensorLike) -> Tensor:
        """The least common multiple, and 0 where either operand is 0."""
    def ldexp(self, /, other: TensorLike) -> Tensor:
        """`input * 2 ** other`, even where the power alone would overflow."""
    def le(self, /, other: TensorLike) -> Tensor:
        """`input <= other`."""
    def lerp(self, /, end: TensorLike, weight: TensorLike) -> Tensor:
        """`input + weight * (end - input)`, which is exactly `end` at weight 1."""
    def less(self, /, other: TensorLike) -> Tensor:
        """`input < other`."""
    def less_equal(self, /, other: TensorLike) -> Tensor:
        """`input <= other`."""
    def lgamma(self, /) -> Tensor:
        """The logarithm of the gamma function's absolute value."""
    def log(self, /) -> Tensor:
        """The natural logarithm."""
    def log10(self, /) -> Tensor:
        """The logarithm to base 10."""
    def log1p(self, /) -> Tensor:
        """`log(1 + input)`, accurate near 0."""
    def log2(self, /) -> Tensor:
        """The logarithm to base 2."""
    def log_softmax(self, /, dim: builtins.int, dtype: DType | None = None) -> Tensor:
        """The logarithm of `softmax`, without its underflow. `dtype` converts the input first."""
    def logaddexp(self, /, other: TensorLike) -> Tensor:
        """`log(exp(input) + exp(other))`, without overflow."""
    def logaddexp2(self, /, other: TensorLike) -> Tensor:
        """`log2(2 ** input + 2 ** other)`, without overflow."""
    def logcumsumexp(self, /, dim: builtins.int) -> Tensor:
        """`log(cumsum(exp(input)))`, without overflow. An element of -inf has a zero gradient."""
    def logdet(self, /) -> Tensor:
        """The logarithm of the determinant. It is NaN for a negative one, unless `input` is complex."""
    def logical_and(self, /, other: TensorLike) -> Tensor:
        """Whether both are nonzero."""
    def logical_not(self, /) -> Tensor:
        """Whether the element is zero."""
    def logical_or(self, /, other: TensorLike) -> Tensor:
        """Whether either is nonzero."""
    def logical_xor(self, /, other: TensorLike) -> Tensor:
        """Whether exactly one is nonzero."""
    def logit(self, /, eps: builtins.float | None = None) -> Tensor:
        """The inverse of `sigmoid`. With `eps`, the input is first clamped to `[eps, 1 - eps]`."""
    def logsumexp(self, /, dim: Dims, keepdim: builtins.bool = False) -> Tensor:
        """`log(exp(input).sum(dim))`, without overflow. A row of -inf has a zero gradient."""
    def long(self, /) -> Tensor:
        """The tensor as int64."""
    def lt(self, /, other: TensorLike) -> Tensor:
        """`input < other`."""
    def masked_fill(self, /, mask: TensorLike, value: Scalar) -> Tensor:
        """`input`, with `value` where `mask` holds. The dtype stays that of `input`."""
    def masked_scatter(self, /, mask: TensorLike, source: TensorLike) -> Tensor:
        """A copy with the elements of `source`, in order, where `mask` is true."""
    def masked_select(self, /, mask: TensorLike) -> Tensor:
        """The entries where `mask` is true, as a vector. The two broadcast."""
    def matmul(self, /, other: TensorLike) -> Tensor:
        """The matrix product. Either operand may be a vector, and batch dimensions broadcast."""
    def matrix_exp(self, /) -> Tensor:
        """The exponential of a square matrix: the sum of `A ** k / k!`."""
    def matrix_power(self, /, n: builtins.int) -> Tensor:
        """The product of `n` copies of a square matrix, or of `-n` copies of its inverse."""
    def max(
        self,
        /,
        dim: TensorLike | Sequence[builtins.int] | builtins.float | None = None,
        keepdim: builtins.bool = False,
        *,
        other: TensorLike | None = None,
    ) -> Any:
        """The largest element; with `dim`, `(values, indices)`; with a second tensor, `maximum`."""
    def maximum(self, /, other: TensorLike) -> Tensor:
        """The larger of each pair, or NaN if either is. A tie splits the gradient evenly."""
    def mean(
        self, /, dim: Dims = None, keepdim: builtins.bool = False, *, dtype: DType | None = None
    ) -> Tensor:
        """The mean over `dim`, or over all elements."""
    def median(self, /, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """The middle element, or the lower of two; NaN if there is one. With `dim`, its index too."""
    def min(
        self,
        /,
        dim: TensorLike | Sequence[builtins.int] | builtins.float | None = None,
        keepdim: builtins.bool = False,
        *,
        other: TensorLike | None = None,
    ) -> Any:
        """The smallest element; with `dim`, `(values, indices)`; with a second tensor, `minimum`."""
    def minimum(self, /, other: TensorLike) -> Tensor:
        """The smaller of each pair, or NaN if either is. A tie splits the gradient evenly."""
    def mm(self, /, mat2: TensorLike) -> Tensor:
        """The product of two matrices."""
    def mode(self, /, dim: builtins.int = -1, keepdim: builtins.bool = False) -> ValuesIndices:
        """The smallest of the most frequent elements along `dim`, and its last index."""
    def moveaxis(
        self,
        /,
        source: builtins.int | Sequence[builtins.int],
        destination: builtins.int | Sequence[builtins.int],
    ) -> Tensor:
        """Move the dimensions `source` to the positions `destination`. The rest keep their order."""
    def movedim(
        self,
        /,
        source: builtins.int | Sequence[builtins.int],
        destination: builtins.int | Sequence[builtins.int],
    ) -> Tensor:
        """Move the dimensions `source` to the positions `destination`. The rest keep their order."""
    def msort(self, /) -> Tensor:
        """The values sorted along the first dimension."""
    def mul(self, /, other: TensorLike) -> Tensor:
        """`input * other`."""
    def multinomial(
        self, /, num_samples: builtins.int, replacement: builtins.bool = False, *, key: Key = None
    ) -> Tensor:
        """Indices drawn from each row of `input`, with chances in proportion to its entries."""
    def multiply(self, /, other: TensorLike) -> Tensor:
        """`input * other`."""
    def mv(self, /, vec: TensorLike) -> Tensor:
        """The product of a matrix and a vector."""
    def mvlgamma(self, /, p: builtins.int) -> Tensor:
        """The logarithm of the multivariate gamma function of dimension `p`."""
    def nan_to_num(
        self,
        /,
        nan: Scalar | None = 0.0,
        posinf: Scalar | None = None,
        neginf: Scalar | None = None,
    ) -> Tensor:
        """Replace NaN and the infinities; by default, with 0 and the dtype's extremes."""
    def nanmean(
        self, /, dim: Dims = None, keepdim: builtins.bool = False, *, dtype: DType | None = None
    ) -> Tensor:
        """The mean of the elements that are not NaN."""
    def nanmedian(self, /, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """`median` of the elements that are not NaN."""
    def nanquantile(
        self,
        /,
        q: TensorLike,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        """`quantile` of the elements that are not NaN."""
    def nansum(
        self, /, dim: Dims = None, keepdim: builtins.bool = False, *, dtype: DType | None = None
    ) -> Tensor:
        """The sum of the elements that are not NaN."""
    def narrow(
        self, /, dim: builtins.int, start: TensorLike | builtins.int, length: builtins.int
    ) -> Tensor:
        """`length` consecutive entries along `dim`, from `start`, which may be traced."""
    def ne(self, /, other: TensorLike) -> Tensor:
        """`input != other`."""
    def neg(self, /) -> Tensor:
        """`-input`."""
    def negative(self, /) -> Tensor:
        """`-input`."""
    def new_empty(
        self,
        /,
        *size: Any,
        dtype: DType | None = None,
        device: Any = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """Zeros of a new size: there is no uninitialised memory."""
    def new_full(
        self,
        /,
        size: Sequence[builtins.int],
        fill_value: Scalar,
        *,
        dtype: DType | None = None,
        device: Any = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """`fill_value` in a new size, by default in this tensor's dtype."""
    def new_ones(
        self,
        /,
        *size: Any,
        dtype: DType | None = None,
        device: Any = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """Ones of a new size, by default in this tensor's dtype."""
    def new_tensor(
        self,
        /,
        data: Any,
        *,
        dtype: DType | None = None,
        device: Any = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """A copy of `data`, by default in this tensor's dtype and on its device."""
    def new_zeros(
        self,
        /,
        *size: Any,
        dtype: DType | None = None,
        device: Any = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """Zeros of a new size, by default in this tensor's dtype."""
    def nextafter(self, /, other: TensorLike) -> Tensor:
        """The next floating-point number after `input`, in the direction of `other`."""
    def nonzero(self, /, *, as_tuple: builtins.bool = False) -> Any:
        """The positions of the nonzero entries: one to a row, or as a vector for each dimension."""
    def nonzero_static(self, /, *, size: builtins.int, fill_value: builtins.int = -1) -> Tensor:
        """As `nonzero`, but cut to `size` rows or padded with `fill_value`, so it works under `jit`."""
    def norm(
        self,
        /,
        p: builtins.float | str | None = "fro",
        dim: Dims = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
    ) -> Tensor:
        """The vector `p`-norm over `dim`, even of a matrix; or, for `p="nuc"`, the nuclear norm."""
    def not_equal(self, /, other: TensorLike) -> Tensor:
        """`input != other`."""
    def outer(self, /, vec2: TensorLike) -> Tensor:
        """The matrix of all products of two vectors' elements."""
    def permute(
        self, /, dims: builtins.int | Sequence[builtins.int] = ..., *more: builtins.int
    ) -> Tensor:
        """Reorder the dimensions."""
    def pinverse(self, /, rcond: Scalar = 1e-15) -> Tensor:
        """`linalg.pinv`, with a default tolerance that keeps nearly every singular value."""
    def polygamma(self, /, n: builtins.int) -> Tensor:
        """The `n`th derivative of `digamma`."""
    def positive(self, /) -> Tensor:
        """`+input`."""
    def pow(self, /, exponent: TensorLike | builtins.float) -> Tensor:
        """`input ** exponent`. A small whole exponent compiles to multiplications."""
    def prelu(self, /, weight: TensorLike) -> Tensor:
        """`leaky_relu` with a learnt slope: one in all, or one for each channel (dimension 1)."""
    def prod(
        self,
        /,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: DType | None = None,
    ) -> Tensor:
        """The product along `dim`, or of all elements."""
    def put(
        self, /, index: TensorLike, source: TensorLike, accumulate: builtins.bool = False
    ) -> Tensor:
        """A copy with `source` at `index` of the flattened input; or added there, to `accumulate`."""
    def quantile(
        self,
        /,
        q: TensorLike,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        """The `q`-th quantile along `dim`, or of all elements. A vector `q` adds a first dimension."""
    def rad2deg(self, /) -> Tensor:
        """Radians to degrees."""
    def ravel(self, /) -> Tensor:
        """All the elements, as a vector."""
    def reciprocal(self, /) -> Tensor:
        """`1 / input`."""
    def relu(self, /, inplace: builtins.bool = False) -> Tensor:
        """`max(input, 0)`. Its slope at 0 is 0."""
    def remainder(self, /, other: TensorLike) -> Tensor:
        """`input % other`, which has the sign of `other`."""
    def renorm(self, /, p: builtins.float, dim: builtins.int, maxnorm: Scalar) -> Tensor:
        """Scale down each slice `input.select(dim, i)` whose `p`-norm exceeds `maxnorm`."""
    def repeat(
        self, /, repeats: builtins.int | Sequence[builtins.int], *more: builtins.int
    ) -> Tensor:
        """Copies of the whole tensor side by side, so many along each dimension."""
    def repeat_interleave(
        self,
        /,
        repeats: TensorLike | builtins.int | None = None,
        dim: builtins.int | None = None,
        *,
        output_size: builtins.int | None = None,
    ) -> Tensor:
        """Repeat each slice along `dim`, or each element, `repeats` times before the next."""
    def reshape(
        self, /, shape: builtins.int | Sequence[builtins.int] = ..., *more: builtins.int
    ) -> Tensor:
        """The same elements in another shape. One size may be -1."""
    def reshape_as(self, /, other: TensorLike) -> Tensor:
        """The same elements in the shape of `other`."""
    def resolve_conj(self, /) -> Tensor:
        """The same tensor: conjugates and negations are never lazy."""
    def resolve_neg(self, /) -> Tensor:
        """The same tensor: conjugates and negations are never lazy."""
    def roll(
        self,
        /,
        shifts: TensorLike | builtins.int | Sequence[builtins.int],
        dims: builtins.int | Sequence[builtins.int] | None = None,
    ) -> Tensor:
        """Shift entries along `dims`, wrapping around the end. Without `dims`, as one vector."""
    def rot90(self, /, k: builtins.int = 1, dims: Sequence[builtins.int] = ...) -> Tensor:
        """Turn by `k` right angles, from the first of `dims` towards the second."""
    def round(self, /, decimals: builtins.int = 0) -> Tensor:
        """Round to the nearest multiple of `10 ** -decimals`. A tie goes to the even one."""
    def rsqrt(self, /) -> Tensor:
        """`1 / sqrt(input)`."""
    def scatter(
        self,
        /,
        dim: builtins.int,
        index: TensorLike,
        src: Scalar | None = None,
        *,
        value: Scalar | None = None,
        reduce: str | None = None,
    ) -> Tensor:
        """A copy with `src` put along `dim`: for `dim=1`, `out[i, index[i, j]] = src[i, j]`."""
    def scatter_add(self, /, dim: builtins.int, index: TensorLike, src: TensorLike) -> Tensor:
        """A copy with `src` added along `dim`: for `dim=1`, `out[i, index[i, j]] += src[i, j]`."""
    def scatter_reduce(
        self,
        /,
        dim: builtins.int,
        index: TensorLike,
        src: TensorLike,
        reduce: str,
        *,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """As `scatter`, but values that meet are reduced by "sum", "prod", "mean", "amax" or "amin"."""
    def select(self, /, dim: builtins.int, index: TensorLike | builtins.int) -> Tensor:
        """The slice at `index` along `dim`, without that dimension."""
    def select_scatter(
        self, /, src: TensorLike, dim: builtins.int, index: TensorLike | builtins.int
    ) -> Tensor:
        """A copy with `src` in place of `input.select(dim, index)`."""
    def sgn(self, /) -> Tensor:
        """`input / abs(input)`, and 0 at 0: `sign`, extended to complex numbers."""
    def short(self, /) -> Tensor:
        """The tensor as int16."""
    def sigmoid(self, /) -> Tensor:
        """The logistic function, `1 / (1 + exp(-input))`."""
    def sign(self, /) -> Tensor:
        """-1, 0 or 1. The sign of NaN is 0."""
    def signbit(self, /) -> Tensor:
        """Whether the sign bit is set, as it is in -0.0."""
    def sin(self, /) -> Tensor:
        """The sine of an angle in radians."""
    def sinc(self, /) -> Tensor:
        """`sin(pi * input) / (pi * input)`, and 1 at 0."""
    def sinh(self, /) -> Tensor:
        """The hyperbolic sine."""
    def slice_scatter(
        self,
        /,
        src: TensorLike,
        dim: builtins.int = 0,
        start: builtins.int | None = None,
        end: builtins.int | None = None,
        step: builtins.int = 1,
    ) -> Tensor:
        """A copy with `src` in place of the slice `start:end:step` along `dim`."""
    def slogdet(self, /) -> Slogdet:
        """The sign of the determinant and the logarithm of its size; 0 and -inf if singular."""
    def softmax(self, /, dim: builtins.int, dtype: DType | None = None) -> Tensor:
        """`exp(input)`, scaled to sum to 1 along `dim`. `dtype` converts the input first."""
    def sort(
        self,
        /,
        dim: builtins.int = -1,
        descending: builtins.bool = False,
        *,
        stable: builtins.bool | None = False,
    ) -> ValuesIndices:
        """The sorted values along `dim`, and `argsort`."""
    def split(
        self,
        /,
        split_size_or_sections: builtins.int | Sequence[builtins.int] | None = None,
        dim: builtins.int = 0,
        *,
        split_size: builtins.int | Sequence[builtins.int] | None = None,
    ) -> tuple[Tensor, ...]:
        """Pieces along `dim`: of one length (the last may be shorter), or of each length in a list."""
    def split_with_sizes(
        self, /, split_sizes: Sequence[builtins.int], dim: builtins.int = 0
    ) -> tuple[Tensor, ...]:
        """Consecutive pieces of these lengths along `dim`."""
    def sqrt(self, /) -> Tensor:
        """The square root."""
    def square(self, /) -> Tensor:
        """`input ** 2`."""
    def squeeze(
        self, /, dim: builtins.int | Sequence[builtins.int] | None = None, *more: builtins.int
    ) -> Tensor:
        """Drop the dimensions of size 1, or those among `dim`."""
    def std(
        self,
        /,
        dim: Dims = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
    ) -> Tensor:
        """The standard deviation over `dim`: the square root of `var`."""
    def stft(
        self,
        /,
        n_fft: builtins.int,
        hop_length: builtins.int | None = None,
        win_length: builtins.int | None = None,
        window: TensorLike | None = None,
        center: builtins.bool = True,
        pad_mode: str = "reflect",
        normalized: builtins.bool = False,
        onesided: builtins.bool | None = None,
        return_complex: builtins.bool | None = None,
        align_to_window: builtins.bool | None = None,
    ) -> Tensor:
        """The Fourier transforms of overlapping frames, as `[batch, frequency, frame]`."""
    def sub(self, /, other: TensorLike, *, alpha: Scalar = 1) -> Tensor:
        """`input - alpha * other`."""
    def subtract(self, /, other: TensorLike, *, alpha: Scalar = 1) -> Tensor:
        """`input - alpha * other`."""
    def sum(
        self, /, dim: Dims = None, keepdim: builtins.bool = False, *, dtype: DType | None = None
    ) -> Tensor:
        """The sum over `dim`, or over all elements."""
    def sum_to_size(
        self, /, size: builtins.int | Sequence[builtins.int], *more: builtins.int
    ) -> Tensor:
        """Sum over the dimensions that broadcasting from `size` would have made."""
    def swapaxes(self, /, axis0: builtins.int, axis1: builtins.int) -> Tensor:
        """Swap two dimensions."""
    def swapdims(self, /, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions."""
    def t(self, /) -> Tensor:
        """The transpose of a matrix. A vector or a scalar stays as it is."""
    def take(self, /, index: TensorLike) -> Tensor:
        """The entries of the flattened input at `index`, in the shape of `index`."""
    def take_along_dim(self, /, indices: TensorLike, dim: builtins.int | None = None) -> Tensor:
        """As `gather`, but the other dimensions broadcast. Without `dim`, both are flattened."""
    def tan(self, /) -> Tensor:
        """The tangent of an angle in radians."""
    def tanh(self, /) -> Tensor:
        """The hyperbolic tangent."""
    def tensor_split(
        self,
        /,
        indices_or_sections: builtins.int | Sequence[builtins.int] | None = None,
        dim: builtins.int = 0,
        *,
        sections: builtins.int | None = None,
        indices: Sequence[builtins.int] | None = None,
    ) -> tuple[Tensor, ...]:
        """That many nearly equal pieces along `dim`, or the pieces between a list of indices."""
    def tile(self, /, dims: builtins.int | Sequence[builtins.int], *more: builtins.int) -> Tensor:
        """Copies of the whole tensor side by side, so many along each of the last dimensions."""
    def to(
        self,
        /,
        *args: Any,
        device: Any = None,
        dtype: DType | None = None,
        non_blocking: builtins.bool = False,
        copy: builtins.bool = False,
    ) -> Tensor:
        """The tensor in another dtype, on another device, or both."""
    def topk(
        self,
        /,
        k: builtins.int,
        dim: builtins.int = -1,
        largest: builtins.bool = True,
        sorted: builtins.bool = True,
    ) -> ValuesIndices:
        """The `k` largest, or smallest, elements along `dim`. They are always in order."""
    def trace(self, /) -> Tensor:
        """The sum of a matrix's diagonal."""
    def transpose(self, /, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions."""
    def tril(self, /, diagonal: builtins.int = 0) -> Tensor:
        """The lower triangle, up to and including `diagonal`, with zeros above it."""
    def triu(self, /, diagonal: builtins.int = 0) -> Tensor:
        """The upper triangle, from and including `diagonal`, with zeros below it."""
    def true_divide(self, /, other: TensorLike) -> Tensor:
        """`input / other`."""
    def trunc(self, /) -> Tensor:
        """Round towards 0."""
    def type(self, /, dtype: DType, non_blocking: builtins.bool = False) -> Tensor:
        """The tensor in another dtype."""
    def type_as(self, /, other: TensorLike) -> Tensor:
        """The tensor in the dtype of `other`."""
    def unbind(self, /, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Every slice along `dim`, without that dimension."""
    def unflatten(self, /, dim: builtins.int, sizes: Sequence[builtins.int]) -> Tensor:
        """Split dimension `dim` into several, of these `sizes`. One may be -1."""
    def unfold(self, /, dimension: builtins.int, size: builtins.int, step: builtins.int) -> Tensor:
        """Windows of `size` entries, `step` apart along `dimension`. Each lies in a new last one."""
    def unique(
        self,
        /,
        sorted: builtins.bool = True,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """The distinct elements, or slices along `dim`, always sorted. No two NaNs are equal."""
    def unique_consecutive(
        self,
        /,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """The first of each run of equal elements, or of equal slices along `dim`."""
    def unsqueeze(self, /, dim: builtins.int) -> Tensor:
        """Insert a dimension of size 1 at `dim`."""
    def var(
        self,
        /,
        dim: Dims = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
    ) -> Tensor:
        """The variance over `dim`: squared deviations over `n - correction`, by default `n - 1`."""
    def vdot(self, /, other: TensorLike) -> Tensor:
        """`dot`, with `input` conjugated."""
    def view(self, /, size: Any = ..., *more: builtins.int, dtype: DType | None = None) -> Tensor:
        """The same elements in another shape; or, given a dtype, the same bits as that dtype."""
    def view_as(self, /, other: TensorLike) -> Tensor:
        """The same elements in the shape of `other`."""
    def vsplit(
        self, /, indices_or_sections: builtins.int | Sequence[builtins.int]
    ) -> tuple[Tensor, ...]:
        """Split into equal pieces, or at indices, along dimension 0."""
    def where(self, /, condition: TensorLike, other: Scalar) -> Tensor:
        """This tensor where `condition` holds, and `other` elsewhere."""
    def xlogy(self, /, other: TensorLike) -> Tensor:
        """`input * log(other)`, and 0 where `input` is 0."""
    @property
    def H(self, /) -> Tensor:
        """The conjugate transpose of a matrix."""
    @property
    def T(self, /) -> Tensor:
        """All the dimensions in reverse order. For a batch of matrices, use `mT`."""
    @property
    def imag(self, /) -> Tensor:
        """The imaginary part of a complex tensor."""
    @property
    def mH(self, /) -> Tensor:
        """The conjugate transpose of the last two dimensions."""
    @property
    def mT(self, /) -> Tensor:
        """The last two dimensions swapped."""
    @property
    def real(self, /) -> Tensor:
        """The real part."""
