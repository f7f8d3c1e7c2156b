# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np

from functorch_lite._ops.elementwise.rounding import MantissaExponent
from functorch_lite._ops.linalg.determinants import Slogdet
from functorch_lite._ops.reducing._axes import ValuesIndices
from functorch_lite._ops.reducing.extrema import MinMax
from functorch_lite._ops.reducing.histograms import Histogram
from functorch_lite._rules.roles import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

class Methods:
    def __abs__(self, /) -> Tensor:
        """The absolute value. Its slope at 0 is 0."""
    def __getitem__(self, /, index: Any) -> Tensor:
        """The entries that integers, slices, None, `...`, index tensors and masks pick.

        The size of what a mask picks depends on its values, so under `jit` use `fl.where`. To change
        entries, write `x = x.at[index].set(value)`.

        Args:
            input: The tensor to read from.
            index: One subscript, or a tuple with one for each leading dimension. None adds a dimension,
                and `...` stands for all that are left out. A slice's step must be positive.

        Examples:
            >>> x = fl.arange(6).reshape(2, 3)
            >>> x[:, -1].tolist(), x[[0, 1], [2, 0]].tolist(), x[x > 3].tolist()
            ([2, 5], [2, 3], [4, 5])
            >>> x.at[0].set(9).tolist()
            [[9, 9, 9], [3, 4, 5]]
        """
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
    def add(
        self, /, other: TensorLike | builtins.float, *, alpha: TensorLike | builtins.float = 1
    ) -> Tensor:
        """`input + alpha * other`.

        Args:
            input, other: tensors or numbers, which broadcast together.
            alpha: a number that multiplies `other`.

        Examples:
            >>> fl.add(fl.tensor([1, 2]), fl.tensor([[10], [20]]), alpha=2)
            tensor([[21, 22],
                    [41, 42]])
        """
    def addbmm(
        self,
        /,
        batch1: TensorLike,
        batch2: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    def addcdiv(
        self, /, tensor1: TensorLike, tensor2: TensorLike, *, value: TensorLike | builtins.float = 1
    ) -> Tensor:
        """`input + value * tensor1 / tensor2`."""
    def addcmul(
        self, /, tensor1: TensorLike, tensor2: TensorLike, *, value: TensorLike | builtins.float = 1
    ) -> Tensor:
        """`input + value * tensor1 * tensor2`."""
    def addmm(
        self,
        /,
        mat1: TensorLike,
        mat2: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """`beta * input + alpha * mm(mat1, mat2)`. With `beta=0`, a NaN in `input` is dropped."""
    def addmv(
        self,
        /,
        mat: TensorLike,
        vec: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """`beta * input + alpha * mv(mat, vec)`."""
    def addr(
        self,
        /,
        vec1: TensorLike,
        vec2: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """`beta * input + alpha * outer(vec1, vec2)`."""
    def adjoint(self, /) -> Tensor:
        """The conjugate transpose of the last two dimensions."""
    def all(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
    ) -> Tensor:
        """Whether no element is zero."""
    def allclose(
        self,
        /,
        other: TensorLike | builtins.float,
        rtol: builtins.float = 1e-05,
        atol: builtins.float = 1e-08,
        equal_nan: builtins.bool = False,
    ) -> builtins.bool:
        """Whether `isclose` holds everywhere, as a Python bool."""
    def amax(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = ...,
        keepdim: builtins.bool = False,
    ) -> Tensor:
        """The largest element over `dim`. Ties share the gradient.

        Differences from PyTorch:
            A NaN result sends its gradient to the NaN elements; PyTorch's is NaN for all.
        """
    def amin(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = ...,
        keepdim: builtins.bool = False,
    ) -> Tensor:
        """The smallest element over `dim`. Ties share the gradient.

        Differences from PyTorch:
            A NaN result sends its gradient to the NaN elements; PyTorch's is NaN for all.
        """
    def aminmax(
        self, /, *, dim: builtins.int | None = None, keepdim: builtins.bool = False
    ) -> MinMax:
        """The smallest and the largest element along `dim`, or of all elements."""
    def angle(self, /) -> Tensor:
        """The argument of a complex number, in radians: pi for a negative real number."""
    def any(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
    ) -> Tensor:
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
        """The index of the first largest element along `dim`, or in the flattened tensor.

        Args:
            input: The tensor to search. A NaN counts as the largest.
            dim: The dimension to search along. By default the tensor is flattened.
            keepdim: Whether `dim` stays, with size 1.

        Examples:
            >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
            >>> x.argmax(dim=1).tolist(), x.argmax().item()
            ([1, 2], 5)
        """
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
        self,
        /,
        batch1: TensorLike,
        batch2: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """`beta * input + alpha * bmm(batch1, batch2)`."""
    def bernoulli(
        self,
        /,
        p: TensorLike | builtins.float | None = None,
        *,
        key: TensorLike | builtins.int | None = None,
    ) -> Tensor:
        """Ones with the probabilities in `input`, and otherwise zeros. `p` replaces those.

        Differences from PyTorch:
            It draws from `key=` or the random scope, not from a generator.
        """
    def bfloat16(self, /) -> Tensor:
        """The tensor as bfloat16."""
    def bincount(self, /, weights: TensorLike | None = None, minlength: builtins.int = 0) -> Tensor:
        """How often each of 0, 1, 2... occurs in a vector; or the sum of the `weights` at each.

        Differences from PyTorch:
            It has a gradient for `weights`.
        """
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
        """The products of two equally long batches of matrices. To broadcast, use `matmul`.

        Args:
            input: Matrices [batch, n, k].
            mat2: Matrices [batch, k, m], of the same dtype.

        Examples:
            >>> tuple(fl.bmm(fl.ones(5, 2, 3), fl.ones(5, 3, 4)).shape)
            (5, 2, 4)
        """
    def bool(self, /) -> Tensor:
        """The tensor as bool."""
    def broadcast_to(
        self, /, size: builtins.int | Sequence[builtins.int], *more: builtins.int
    ) -> Tensor:
        """Broadcast to `size`, in which -1 keeps a dimension as it is."""
    def byte(self, /) -> Tensor:
        """The tensor as uint8.

        Differences from PyTorch:
            NaN gives 0, and a float that does not fit may differ: C leaves both undefined.
        """
    def cdouble(self, /) -> Tensor:
        """The tensor as complex128."""
    def ceil(self, /) -> Tensor:
        """Round up."""
    def cfloat(self, /) -> Tensor:
        """The tensor as complex64."""
    def char(self, /) -> Tensor:
        """The tensor as int8.

        Differences from PyTorch:
            NaN gives 0, and a float that does not fit may differ: C leaves both undefined.
        """
    def cholesky_inverse(self, /, upper: builtins.bool = False) -> Tensor:
        """The inverse of the matrix whose Cholesky factor is `input`.

        Differences from PyTorch:
            The triangle of the factor that is never read gets no gradient; forward mode agrees with
            reverse mode, which PyTorch's does not.
        """
    def cholesky_solve(self, /, input2: TensorLike, upper: builtins.bool = False) -> Tensor:
        """Solve `A X = input`, given `input2`, the Cholesky factor of `A`.

        Differences from PyTorch:
            The triangle of the factor that is never read gets no gradient.
        """
    def chunk(self, /, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """At most `chunks` pieces along `dim`, of one length, except that the last may be shorter."""
    def clamp(
        self,
        /,
        min: TensorLike | builtins.float | None = None,
        max: TensorLike | builtins.float | None = None,
    ) -> Tensor:
        """Limit each element to `[min, max]`. On a bound, `input` gets the whole gradient.

        Where `min > max`, the result is `max`.

        Args:
            input: a tensor of real numbers.
            min, max: numbers or tensors, which broadcast with `input`. One of them may be None.

        Differences from PyTorch:
            A bound beyond the dtype's range has no effect, where PyTorch raises or wraps it round;
            below `min == max`, `min` gets the gradient that PyTorch drops.

        Examples:
            >>> fl.tensor([-2.0, 0.5, 3.0]).clamp(0, 1)
            tensor([0.0000, 0.5000, 1.0000])
            >>> fl.tensor([1, 5, 9]).clamp(max=6)
            tensor([1, 5, 6])
        """
    def clamp_max(self, /, max: TensorLike | builtins.float) -> Tensor:
        """`clamp(input, max=max)`.

        Differences from PyTorch:
            A bound beyond the dtype's range has no effect, where PyTorch raises or wraps it round.
        """
    def clamp_min(self, /, min: TensorLike | builtins.float) -> Tensor:
        """`clamp(input, min=min)`.

        Differences from PyTorch:
            A bound beyond the dtype's range has no effect, where PyTorch raises or wraps it round.
        """
    def clip(
        self,
        /,
        min: TensorLike | builtins.float | None = None,
        max: TensorLike | builtins.float | None = None,
    ) -> Tensor:
        """Limit each element to `[min, max]`. On a bound, `input` gets the whole gradient.

        Where `min > max`, the result is `max`.

        Args:
            input: a tensor of real numbers.
            min, max: numbers or tensors, which broadcast with `input`. One of them may be None.

        Differences from PyTorch:
            A bound beyond the dtype's range has no effect, where PyTorch raises or wraps it round;
            below `min == max`, `min` gets the gradient that PyTorch drops.

        Examples:
            >>> fl.tensor([-2.0, 0.5, 3.0]).clamp(0, 1)
            tensor([0.0000, 0.5000, 1.0000])
            >>> fl.tensor([1, 5, 9]).clamp(max=6)
            tensor([1, 5, 6])
        """
    def clone(self, /) -> Tensor:
        """The same values. Gradients flow through it."""
    def conj(self, /) -> Tensor:
        """The complex conjugate."""
    def conj_physical(self, /) -> Tensor:
        """The complex conjugate."""
    def contiguous(self, /) -> Tensor:
        """The same values. Under `fl.functionalize`, it is a copy wherever PyTorch's would be."""
    def copysign(self, /, other: TensorLike) -> Tensor:
        """The magnitude of `input`, with the sign of `other`."""
    def corrcoef(self, /) -> Tensor:
        """Pearson's correlations between the rows of `input`, whose columns are observations."""
    def cos(self, /) -> Tensor:
        """The cosine of an angle in radians."""
    def cosh(self, /) -> Tensor:
        """The hyperbolic cosine."""
    def count_nonzero(self, /, dim: builtins.int | Sequence[builtins.int] | None = None) -> Tensor:
        """How many elements are not zero."""
    def cov(
        self,
        /,
        *,
        correction: builtins.int = 1,
        fweights: TensorLike | None = None,
        aweights: TensorLike | None = None,
    ) -> Tensor:
        """The covariance matrix of the rows of `input`, whose columns are observations.

        `fweights` says how often each observation occurs, and `aweights` how much it matters.
        """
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
    def cumprod(self, /, dim: builtins.int, *, dtype: np.dtype[Any] | None = None) -> Tensor:
        """The running product along `dim`."""
    def cumsum(self, /, dim: builtins.int, *, dtype: np.dtype[Any] | None = None) -> Tensor:
        """The running sum along `dim`.

        If no element is negative, rounding never makes it fall, and a zero leaves it unchanged.

        Args:
            input: The tensor to add up.
            dim: The dimension to run along.
            dtype: The dtype that `input` is converted to first, and that the result has.

        Examples:
            >>> fl.tensor([0.5, 0.25, 0.0, 0.25]).cumsum(0).tolist()
            [0.5, 0.75, 0.75, 1.0]
        """
    def deg2rad(self, /) -> Tensor:
        """Degrees to radians."""
    def det(self, /) -> Tensor:
        """The determinant.

        Differences from PyTorch:
            Derivatives of every order are exact at singular matrices.
        """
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
    def div(
        self, /, other: TensorLike | builtins.float, *, rounding_mode: str | None = None
    ) -> Tensor:
        """`input / other`. With `rounding_mode` "floor" or "trunc", integers stay integers.

        Differences from PyTorch:
            In half precision, `trunc` cuts the float32 quotient; PyTorch rounds it first.
        """
    def divide(
        self, /, other: TensorLike | builtins.float, *, rounding_mode: str | None = None
    ) -> Tensor:
        """`input / other`. With `rounding_mode` "floor" or "trunc", integers stay integers.

        Differences from PyTorch:
            In half precision, `trunc` cuts the float32 quotient; PyTorch rounds it first.
        """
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
        """The error function.

        Differences from PyTorch:
            The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.
        """
    def erfc(self, /) -> Tensor:
        """`1 - erf(input)`, accurate far above 0.

        Differences from PyTorch:
            The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.
        """
    def erfinv(self, /) -> Tensor:
        """The inverse of `erf`."""
    def exp(self, /) -> Tensor:
        """The exponential.

        Args:
            input: a tensor of any shape. Integers are converted to the default float dtype.

        Examples:
            >>> fl.tensor([0.0, 1.0]).exp()
            tensor([1.0000, 2.7183])
        """
    def exp2(self, /) -> Tensor:
        """`2 ** input`."""
    def expand(
        self, /, size: builtins.int | Sequence[builtins.int] = ..., *more: builtins.int
    ) -> Tensor:
        """Broadcast to `size`, in which -1 keeps a dimension as it is.

        Args:
            input: The tensor. Only its dimensions of size 1 can grow.
            size: The new shape, or its first size. Extra dimensions go in front.
            *more: The remaining sizes, if they are given one by one.

        Examples:
            >>> fl.tensor([[1], [2]]).expand(-1, 3).tolist()
            [[1, 1, 1], [2, 2, 2]]
        """
    def expand_as(self, /, other: TensorLike) -> Tensor:
        """Broadcast to the shape of `other`."""
    def expm1(self, /) -> Tensor:
        """`exp(input) - 1`, accurate near 0."""
    def fix(self, /) -> Tensor:
        """Round towards 0."""
    def flatten(self, /, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """Merge the dimensions from `start_dim` to `end_dim`, both included, into one.

        Args:
            input: The tensor.
            start_dim: The first dimension to merge. Pass 1 to keep a batch apart.
            end_dim: The last dimension to merge.

        Examples:
            >>> tuple(fl.zeros(8, 3, 4).flatten(1).shape)
            (8, 12)
        """
    def flip(self, /, dims: builtins.int | Sequence[builtins.int], *more: builtins.int) -> Tensor:
        """Reverse the order of the entries along `dims`."""
    def fliplr(self, /) -> Tensor:
        """Reverse dimension 1."""
    def flipud(self, /) -> Tensor:
        """Reverse dimension 0."""
    def float(self, /) -> Tensor:
        """The tensor as float32."""
    def float_power(self, /, exponent: TensorLike | builtins.float) -> Tensor:
        """`input ** exponent` in double precision, whatever the operands' dtypes.

        Differences from PyTorch:
            Without JAX's x64 flag it computes in single precision.
        """
    def floor(self, /) -> Tensor:
        """Round down."""
    def floor_divide(self, /, other: TensorLike | builtins.float) -> Tensor:
        """`input // other`: the quotient, rounded down."""
    def fmax(self, /, other: TensorLike) -> Tensor:
        """The larger of each pair, ignoring a NaN. A tie gives the gradient to `input`."""
    def fmin(self, /, other: TensorLike) -> Tensor:
        """The smaller of each pair, ignoring a NaN. A tie gives the gradient to `input`."""
    def fmod(self, /, other: TensorLike | builtins.float) -> Tensor:
        """The remainder that has the sign of `input`, as in C."""
    def frac(self, /) -> Tensor:
        """The fractional part, with the sign of `input`."""
    def frexp(self, /) -> MantissaExponent:
        """A mantissa of magnitude in `[0.5, 1)` and an int32 exponent, which `ldexp` puts together."""
    def gather(
        self, /, dim: builtins.int, index: TensorLike, *, sparse_grad: builtins.bool = False
    ) -> Tensor:
        """Entries picked along `dim`: for `dim=1`, `out[i, j] = input[i, index[i, j]]`.

        Args:
            input: The tensor to read from.
            dim: The dimension along which `index` gives positions.
            index: Integers from 0, with as many dimensions as `input`. The result has this shape.
            sparse_grad: Must be False.

        Examples:
            >>> scores, labels = fl.tensor([[1.0, 2.0], [3.0, 4.0]]), fl.tensor([1, 0])
            >>> scores.gather(1, labels[:, None])
            tensor([[2.],
                    [3.]])
        """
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
    def hardshrink(self, /, lambd: TensorLike | builtins.float = 0.5) -> Tensor:
        """0 within `lambd` of 0, and `input` elsewhere."""
    def heaviside(self, /, values: TensorLike | builtins.float) -> Tensor:
        """The step function: 0 below 0, `values` at 0, and 1 above."""
    def histc(
        self,
        /,
        bins: builtins.int = 100,
        min: TensorLike | builtins.float = 0,
        max: TensorLike | builtins.float = 0,
    ) -> Tensor:
        """The counts in equal bins from `min` to `max`; if those are equal, over the data's range.

        Differences from PyTorch:
            Half precision is binned in float32, so rounding moves no element to another bin.
        """
    def histogram(
        self,
        /,
        bins: TensorLike | builtins.int = 100,
        *,
        range: tuple[builtins.float, builtins.float] | None = None,
        weight: TensorLike | None = None,
        density: builtins.bool = False,
    ) -> Histogram:
        """The counts in each bin, and the bins' edges. `bins` is those edges, or a number of bins.

        With `density`, the counts are scaled so that the histogram's area is 1.

        Differences from PyTorch:
            It has gradients, and refuses edges that are out of order.
        """
    def hsplit(
        self, /, indices_or_sections: builtins.int | Sequence[builtins.int]
    ) -> tuple[Tensor, ...]:
        """Split into equal pieces, or at indices, along dimension 1; a vector, along its length."""
    def hypot(self, /, other: TensorLike) -> Tensor:
        """`sqrt(input ** 2 + other ** 2)`, without overflow.

        Differences from PyTorch:
            At the origin the gradient is 0, as for a norm, not NaN.
        """
    def i0(self, /) -> Tensor:
        """The modified Bessel function of the first kind, of order 0."""
    def igamma(self, /, other: TensorLike | builtins.float) -> Tensor:
        """The regularised lower incomplete gamma function, of shape `input` at the point `other`.

        Differences from PyTorch:
            `input` has a first derivative, which PyTorch lacks; its second raises.
        """
    def igammac(self, /, other: TensorLike | builtins.float) -> Tensor:
        """`1 - igamma(input, other)`, accurate in the upper tail.

        Differences from PyTorch:
            `input` has a first derivative, which PyTorch lacks; its second raises.
        """
    def index_add(
        self,
        /,
        dim: builtins.int,
        index: TensorLike,
        source: TensorLike,
        *,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """A copy with `alpha * source` added to the slices along `dim` that `index` names."""
    def index_copy(self, /, dim: builtins.int, index: TensorLike, source: TensorLike) -> Tensor:
        """A copy with `source` in the slices along `dim` that `index` names.

        Differences from PyTorch:
            Of values put at one position, only the last gets a gradient.
        """
    def index_fill(
        self, /, dim: builtins.int, index: TensorLike, value: TensorLike | builtins.float
    ) -> Tensor:
        """A copy with `value` throughout the slices along `dim` that `index` names."""
    def index_put(
        self,
        /,
        indices: Sequence[TensorLike | None],
        values: TensorLike,
        accumulate: builtins.bool = False,
    ) -> Tensor:
        """A copy with `values` at `indices`, a tensor for each dimension; or added, to `accumulate`.

        Differences from PyTorch:
            Of values put at one position, only the last gets a gradient.
        """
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
        """As `index_add`, but slices that meet are reduced by "prod", "mean", "amax" or "amin".

        Unless `include_self`, the input counts only where no slice arrives.
        """
    def index_select(self, /, dim: builtins.int, index: TensorLike) -> Tensor:
        """The slices along `dim` that the vector `index` names.

        Args:
            input: The tensor to read from.
            dim: The dimension to pick along.
            index: A vector of integers from 0, which may repeat.

        Examples:
            >>> fl.tensor([[1, 2, 3], [4, 5, 6]]).index_select(1, fl.tensor([2, 0])).tolist()
            [[3, 1], [6, 4]]
        """
    def inner(self, /, other: TensorLike) -> Tensor:
        """Contract the last dimension of each operand. A scalar just multiplies."""
    def int(self, /) -> Tensor:
        """The tensor as int32.

        Differences from PyTorch:
            NaN gives 0, and a float that does not fit may differ: C leaves both undefined.
        """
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
        other: TensorLike | builtins.float,
        rtol: TensorLike | builtins.float = 1e-05,
        atol: TensorLike | builtins.float = 1e-08,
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
        """The natural logarithm.

        Args:
            input: a tensor of any shape. Integers are converted to the default float dtype.
                Zero gives -inf, and a negative real number gives NaN.

        Examples:
            >>> fl.tensor([1.0, 10.0]).log()
            tensor([0.0000, 2.3026])
        """
    def log10(self, /) -> Tensor:
        """The logarithm to base 10."""
    def log1p(self, /) -> Tensor:
        """`log(1 + input)`, accurate near 0."""
    def log2(self, /) -> Tensor:
        """The logarithm to base 2."""
    def log_softmax(self, /, dim: builtins.int, dtype: np.dtype[Any] | None = None) -> Tensor:
        """The logarithm of `softmax`, without its underflow.

        Args:
            input: a floating-point tensor. An element of -inf gets no share.
            dim: the dimension along which the shares sum to 1.
            dtype: the dtype to compute in and to return. By default, that of `input`.

        Examples:
            >>> fl.tensor([0.0, 200.0]).log_softmax(dim=0)
            tensor([-200.,    0.])
        """
    def logaddexp(self, /, other: TensorLike) -> Tensor:
        """`log(exp(input) + exp(other))`, without overflow.

        Differences from PyTorch:
            Where both operands are -inf the gradient is 0, not NaN.
        """
    def logaddexp2(self, /, other: TensorLike) -> Tensor:
        """`log2(2 ** input + 2 ** other)`, without overflow.

        Differences from PyTorch:
            Where both operands are -inf the gradient is 0, not NaN.
        """
    def logcumsumexp(self, /, dim: builtins.int) -> Tensor:
        """`log(cumsum(exp(input)))`, without overflow. An element of -inf has a zero gradient.

        Differences from PyTorch:
            Its derivatives keep their digits at large logits, and are 0 at -inf.
        """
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
    def logit(self, /, eps: TensorLike | builtins.float | None = None) -> Tensor:
        """The inverse of `sigmoid`. With `eps`, the input is first clamped to `[eps, 1 - eps]`."""
    def logsumexp(
        self, /, dim: builtins.int | Sequence[builtins.int] | None, keepdim: builtins.bool = False
    ) -> Tensor:
        """`log(exp(input).sum(dim))`, without overflow. A row of -inf has a zero gradient.

        Differences from PyTorch:
            A row of -inf has gradient 0, not NaN.
        """
    def long(self, /) -> Tensor:
        """The tensor as int64.

        Differences from PyTorch:
            NaN gives 0, and a float that does not fit may differ: C leaves both undefined.
        """
    def lt(self, /, other: TensorLike) -> Tensor:
        """`input < other`."""
    def masked_fill(self, /, mask: TensorLike, value: TensorLike | builtins.float) -> Tensor:
        """`input`, with `value` where `mask` holds. The dtype stays that of `input`.

        Args:
            input: a tensor.
            mask: a tensor of booleans that broadcasts with `input`.
            value: a number or a 0-d tensor.

        Examples:
            >>> fl.tensor([1, 2, 3]).masked_fill(fl.tensor([True, False, True]), 0)
            tensor([0, 2, 0])
        """
    def masked_scatter(self, /, mask: TensorLike, source: TensorLike) -> Tensor:
        """A copy with the elements of `source`, in order, where `mask` is true."""
    def masked_select(self, /, mask: TensorLike) -> Tensor:
        """The entries where `mask` is true, as a vector. The two broadcast."""
    def matmul(self, /, other: TensorLike) -> Tensor:
        """The matrix product, `input @ other`. Batch dimensions broadcast.

        It has full float32 precision on every platform, unless `jax.default_matmul_precision` says
        otherwise.

        Args:
            input: Matrices [..., n, k], or a vector [k].
            other: Matrices [..., k, m], or a vector [k], of the same dtype.

        Examples:
            >>> fl.matmul(fl.tensor([[1.0, 2.0], [3.0, 4.0]]), fl.tensor([1.0, 1.0])).tolist()
            [3.0, 7.0]
            >>> tuple((fl.ones(5, 2, 3) @ fl.ones(3, 4)).shape)
            (5, 2, 4)
        """
    def matrix_exp(self, /) -> Tensor:
        """The exponential of a square matrix: the sum of `A ** k / k!`.

        Differences from PyTorch:
            Half precision is computed in float32, where PyTorch may give NaN.
        """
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
        """The largest element; with `dim`, `(values, indices)`; with a second tensor, `maximum`.

        Along `dim` the first of several ties gets the whole gradient. Otherwise they share it.

        Args:
            input: The tensor to search. A NaN in it counts as the result.
            dim: The one dimension to reduce, or a second tensor. For several, use `amax`.
            keepdim: Whether `dim` stays, with size 1.
            other: A second tensor, to compare with element by element.

        Examples:
            >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
            >>> x.max().item()
            6.0
            >>> values, indices = x.max(dim=1)
            >>> values.tolist(), indices.tolist()
            ([5.0, 6.0], [1, 2])
        """
    def maximum(self, /, other: TensorLike) -> Tensor:
        """The larger of each pair, or NaN if either is. A tie splits the gradient evenly."""
    def mean(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: np.dtype[Any] | None = None,
    ) -> Tensor:
        """The mean over `dim`, or over all elements.

        Args:
            input: A floating or complex tensor. For any other, pass `dtype`.
            dim: The dimension or dimensions to reduce. By default, all of them.
            keepdim: Whether each reduced dimension stays, with size 1.
            dtype: The dtype that `input` is converted to first, and that the result has.

        Examples:
            >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
            >>> x.mean(dim=0).tolist()
            [2.5, 3.5, 4.5]
            >>> (x > 3).mean(dtype=fl.float32).item()
            0.5
        """
    def median(self, /, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """The middle element, or the lower of two; NaN if there is one. With `dim`, its index too.

        Differences from PyTorch:
            It raises for an empty tensor of integers.
        """
    def min(
        self,
        /,
        dim: TensorLike | Sequence[builtins.int] | builtins.float | None = None,
        keepdim: builtins.bool = False,
        *,
        other: TensorLike | None = None,
    ) -> Any:
        """The smallest element; with `dim`, `(values, indices)`; with a second tensor, `minimum`.

        Along `dim` the first of several ties gets the whole gradient. Otherwise they share it.

        Args:
            input: The tensor to search. A NaN in it counts as the result.
            dim: The one dimension to reduce, or a second tensor. For several, use `amin`.
            keepdim: Whether `dim` stays, with size 1.
            other: A second tensor, to compare with element by element.

        Examples:
            >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
            >>> x.min().item()
            1.0
            >>> values, indices = x.min(dim=1)
            >>> values.tolist(), indices.tolist()
            ([1.0, 2.0], [0, 1])
        """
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
        """`input * other`.

        Args:
            input, other: tensors or numbers, which broadcast together.

        Examples:
            >>> fl.mul(fl.tensor([1, 2]), 0.5)
            tensor([0.5000, 1.0000])
        """
    def multinomial(
        self,
        /,
        num_samples: builtins.int,
        replacement: builtins.bool = False,
        *,
        key: TensorLike | builtins.int | None = None,
    ) -> Tensor:
        """Indices drawn from each row of `input`, with chances in proportion to its entries.

        Args:
            input: A vector of weights, or a matrix with a row for each distribution. They need not add
                up to 1. For logits, pass `logits.softmax(-1)`.
            num_samples: How many indices to draw from each row.
            replacement: Whether an index may be drawn more than once.
            key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.

        Differences from PyTorch:
            Raises rather than draw an entry of weight zero. It draws from `key=` or the random scope,
            not from a generator.

        Examples:
            >>> weights = fl.tensor([[0.0, 5.0, 0.0], [0.0, 0.0, 0.1]])
            >>> fl.multinomial(weights, 2, replacement=True, key=0).tolist()
            [[1, 1], [2, 2]]
        """
    def multiply(self, /, other: TensorLike) -> Tensor:
        """`input * other`.

        Args:
            input, other: tensors or numbers, which broadcast together.

        Examples:
            >>> fl.mul(fl.tensor([1, 2]), 0.5)
            tensor([0.5000, 1.0000])
        """
    def mv(self, /, vec: TensorLike) -> Tensor:
        """The product of a matrix and a vector."""
    def mvlgamma(self, /, p: builtins.int) -> Tensor:
        """The logarithm of the multivariate gamma function of dimension `p`."""
    def nan_to_num(
        self,
        /,
        nan: TensorLike | builtins.float | None = 0.0,
        posinf: TensorLike | builtins.float | None = None,
        neginf: TensorLike | builtins.float | None = None,
    ) -> Tensor:
        """Replace NaN and the infinities; by default, with 0 and the dtype's extremes."""
    def nanmean(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: np.dtype[Any] | None = None,
    ) -> Tensor:
        """The mean of the elements that are not NaN."""
    def nanmedian(self, /, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """`median` of the elements that are not NaN.

        Differences from PyTorch:
            It raises for an empty tensor of integers.
        """
    def nanquantile(
        self,
        /,
        q: TensorLike | builtins.float,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        """`quantile` of the elements that are not NaN.

        Differences from PyTorch:
            Next to an infinite element it gives that infinity, not NaN.
        """
    def nansum(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: np.dtype[Any] | None = None,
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
    def new(self, /, *args: Any, device: Any = None) -> Tensor:
        """A tensor in this one's dtype and on its device: of a list or an array, or of some sizes.

        Differences from PyTorch:
            Sizes give zeros, and data is copied.
        """
    def new_empty(
        self,
        /,
        *size: Any,
        dtype: np.dtype[Any] | None = None,
        device: Any = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """Zeros of a new size: there is no uninitialised memory.

        Differences from PyTorch:
            Gives zeros.
        """
    def new_full(
        self,
        /,
        size: Sequence[builtins.int],
        fill_value: TensorLike | builtins.float,
        *,
        dtype: np.dtype[Any] | None = None,
        device: Any = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """`fill_value` in a new size, by default in this tensor's dtype."""
    def new_ones(
        self,
        /,
        *size: Any,
        dtype: np.dtype[Any] | None = None,
        device: Any = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """Ones of a new size, by default in this tensor's dtype."""
    def new_tensor(
        self,
        /,
        data: Any,
        *,
        dtype: np.dtype[Any] | None = None,
        device: Any = None,
        requires_grad: builtins.bool = False,
    ) -> Tensor:
        """A copy of `data`, by default in this tensor's dtype and on its device."""
    def new_zeros(
        self,
        /,
        *size: Any,
        dtype: np.dtype[Any] | None = None,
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
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: np.dtype[Any] | None = None,
    ) -> Tensor:
        """The vector `p`-norm over `dim`, even of a matrix; or, for `p="nuc"`, the nuclear norm.

        It is accurate wherever the result fits the dtype. Its gradient at a zero vector is 0.

        Args:
            input: A floating or complex tensor.
            p: The order: any number, `inf` or `-inf`; "fro", which means 2; or "nuc". For the other
                norms of a matrix, use `linalg.matrix_norm`.
            dim: The dimension or dimensions to reduce. By default, all of them.
            keepdim: Whether each reduced dimension stays, with size 1.
            dtype: A wider dtype to compute in.

        Examples:
            >>> x = fl.tensor([[3.0, -4.0], [0.0, 0.0]])
            >>> x.norm().item()
            5.0
            >>> x.norm(p=1, dim=1).tolist()
            [7.0, 0.0]
        """
    def not_equal(self, /, other: TensorLike) -> Tensor:
        """`input != other`."""
    def outer(self, /, vec2: TensorLike) -> Tensor:
        """The matrix of all products of two vectors' elements."""
    def permute(
        self, /, dims: builtins.int | Sequence[builtins.int] = ..., *more: builtins.int
    ) -> Tensor:
        """Reorder the dimensions.

        Args:
            input: The tensor.
            dims: For each dimension of the result, the one of `input` that it comes from.
            *more: The rest of `dims`, if they are given one by one.

        Examples:
            >>> images = fl.zeros(8, 32, 32, 3)
            >>> tuple(images.permute(0, 3, 1, 2).shape)
            (8, 3, 32, 32)
        """
    def pin_memory(self, /) -> Tensor:
        """The same values. JAX manages the memory for transfers by itself."""
    def pinverse(self, /, rcond: TensorLike | builtins.float = 1e-15) -> Tensor:
        """`linalg.pinv`, with a default tolerance that keeps nearly every singular value."""
    def polygamma(self, /, n: builtins.int) -> Tensor:
        """The `n`th derivative of `digamma`.

        Differences from PyTorch:
            With `n=1` it is inf at the negative integers and accurate near them; PyTorch is neither.
        """
    def positive(self, /) -> Tensor:
        """`+input`."""
    def pow(self, /, exponent: TensorLike | builtins.float) -> Tensor:
        """`input ** exponent`. A small whole exponent compiles to multiplications.

        Args:
            input: the base, a tensor or a number.
            exponent: a tensor or a number that broadcasts with `input`. An integer tensor cannot be
                raised to a negative Python int.

        Examples:
            >>> fl.tensor([1.0, 2.0, 3.0]).pow(2)
            tensor([1., 4., 9.])
            >>> 2 ** fl.arange(4)
            tensor([1, 2, 4, 8])
        """
    def prelu(self, /, weight: TensorLike) -> Tensor:
        """`leaky_relu` with a learnt slope: one in all, or one for each channel (dimension 1)."""
    def prod(
        self,
        /,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: np.dtype[Any] | None = None,
    ) -> Tensor:
        """The product along `dim`, or of all elements."""
    def put(
        self, /, index: TensorLike, source: TensorLike, accumulate: builtins.bool = False
    ) -> Tensor:
        """A copy with `source` at `index` of the flattened input; or added there, to `accumulate`.

        Differences from PyTorch:
            Of values put at one position, only the last gets a gradient.
        """
    def quantile(
        self,
        /,
        q: TensorLike | builtins.float,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        """The `q`-th quantile along `dim`, or of all elements. A vector `q` adds a first dimension.

        Differences from PyTorch:
            Next to an infinite element it gives that infinity, not NaN.
        """
    def rad2deg(self, /) -> Tensor:
        """Radians to degrees."""
    def ravel(self, /) -> Tensor:
        """All the elements, as a vector."""
    def reciprocal(self, /) -> Tensor:
        """`1 / input`."""
    def relu(self, /, inplace: builtins.bool = False) -> Tensor:
        """`max(input, 0)`. Its slope at 0 is 0.

        Args:
            input: a tensor of real numbers.
            inplace: whether to overwrite the input, which happens only under `fl.functionalize`.

        Differences from PyTorch:
            With `inplace=True`, the input stays as it was, except under `fl.functionalize`.

        Examples:
            >>> F.relu(fl.tensor([-1.0, 0.0, 2.0]))
            tensor([0., 0., 2.])
        """
    def remainder(self, /, other: TensorLike | builtins.float) -> Tensor:
        """`input % other`, which has the sign of `other`."""
    def renorm(
        self, /, p: builtins.float, dim: builtins.int, maxnorm: TensorLike | builtins.float
    ) -> Tensor:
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
        """Repeat each slice along `dim`, or each element, `repeats` times before the next.

        With a tensor of `repeats`, `jit` needs their sum as `output_size`. Given only the repeats,
        it repeats 0, 1, 2, ...
        """
    def reshape(
        self, /, shape: builtins.int | Sequence[builtins.int] = ..., *more: builtins.int
    ) -> Tensor:
        """The same elements in another shape. One size may be -1.

        Args:
            input: The tensor, whose elements are read in row-major order.
            shape: The new shape, or its first size. A size of -1 is worked out from the others.
            *more: The remaining sizes, if they are given one by one.

        Examples:
            >>> fl.arange(6).reshape(2, -1).tolist()
            [[0, 1, 2], [3, 4, 5]]
        """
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
        """Round to the nearest multiple of `10 ** -decimals`. A tie goes to the even one.

        Differences from PyTorch:
            `decimals` never makes a finite number overflow.
        """
    def rsqrt(self, /) -> Tensor:
        """`1 / sqrt(input)`."""
    def scatter(
        self,
        /,
        dim: builtins.int,
        index: TensorLike,
        src: TensorLike | builtins.float | None = None,
        *,
        value: TensorLike | builtins.float | None = None,
        reduce: str | None = None,
    ) -> Tensor:
        """A copy with `src` put along `dim`: for `dim=1`, `out[i, index[i, j]] = src[i, j]`.

        Args:
            input: The tensor to start from, which does not change.
            dim: The dimension along which `index` gives positions.
            index: Integers from 0, with as many dimensions as `input`.
            src: A number, or a tensor in the dtype of `input` that is at least as large as `index`.
            value: A number, in place of `src`.
            reduce: "add" or "multiply" combines the values with what is there. None replaces it.

        Differences from PyTorch:
            Of values put at one position, only the last gets a gradient.

        Examples:
            >>> fl.zeros(2, 3).scatter(1, fl.tensor([[2], [0]]), 1.0)
            tensor([[0., 0., 1.],
                    [1., 0., 0.]])
        """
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
        """As `scatter`, but values that meet are reduced by "sum", "prod", "mean", "amax" or "amin".

        Unless `include_self`, the input counts only where no value arrives.
        """
    def select(self, /, dim: builtins.int, index: TensorLike | builtins.int) -> Tensor:
        """The slice at `index` along `dim`, without that dimension."""
    def select_scatter(
        self, /, src: TensorLike, dim: builtins.int, index: TensorLike | builtins.int
    ) -> Tensor:
        """A copy with `src` in place of `input.select(dim, index)`."""
    def sgn(self, /) -> Tensor:
        """`input / abs(input)`, and 0 at 0: `sign`, extended to complex numbers."""
    def short(self, /) -> Tensor:
        """The tensor as int16.

        Differences from PyTorch:
            NaN gives 0, and a float that does not fit may differ: C leaves both undefined.
        """
    def sigmoid(self, /) -> Tensor:
        """The logistic function, `1 / (1 + exp(-input))`.

        Args:
            input: a tensor of any shape. Integers are converted to the default float dtype.

        Examples:
            >>> fl.tensor([-2.0, 0.0, 2.0]).sigmoid()
            tensor([0.1192, 0.5000, 0.8808])
        """
    def sign(self, /) -> Tensor:
        """-1, 0 or 1. The sign of NaN is 0."""
    def signbit(self, /) -> Tensor:
        """Whether the sign bit is set, as it is in -0.0."""
    def sin(self, /) -> Tensor:
        """The sine of an angle in radians.

        Args:
            input: a tensor of any shape. Integers are converted to the default float dtype.

        Examples:
            >>> fl.tensor([0.0, 30.0, 90.0]).deg2rad().sin()
            tensor([0.0000, 0.5000, 1.0000])
        """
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
    def softmax(self, /, dim: builtins.int, dtype: np.dtype[Any] | None = None) -> Tensor:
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
    def sort(
        self,
        /,
        dim: builtins.int = -1,
        descending: builtins.bool = False,
        *,
        stable: builtins.bool | None = False,
    ) -> ValuesIndices:
        """The sorted values along `dim`, and the indices that they came from.

        Args:
            input: The tensor to sort. NaN counts as larger than every number.
            dim: The dimension to sort along.
            descending: Whether the largest element comes first.
            stable: Ignored: equal elements always keep their order.

        Examples:
            >>> values, indices = fl.tensor([3.0, 1.0, 2.0]).sort()
            >>> values.tolist(), indices.tolist()
            ([1.0, 2.0, 3.0], [1, 2, 0])
        """
    def split(
        self,
        /,
        split_size_or_sections: builtins.int | Sequence[builtins.int] | None = None,
        dim: builtins.int = 0,
        *,
        split_size: builtins.int | Sequence[builtins.int] | None = None,
    ) -> tuple[Tensor, ...]:
        """Pieces along `dim`: of one length (the last may be shorter), or of each length in a list.

        Args:
            input: The tensor.
            split_size_or_sections: The length of each piece, or a list of lengths that add up to the
                size of `dim`. To give the number of pieces, use `chunk`.
            dim: The dimension to cut.
            split_size: Another name for `split_size_or_sections`.

        Examples:
            >>> [piece.tolist() for piece in fl.arange(5).split(2)]
            [[0, 1], [2, 3], [4]]
        """
    def split_with_sizes(
        self, /, split_sizes: Sequence[builtins.int], dim: builtins.int = 0
    ) -> tuple[Tensor, ...]:
        """Consecutive pieces of these lengths along `dim`."""
    def sqrt(self, /) -> Tensor:
        """The square root.

        Args:
            input: a tensor of any shape. Integers are converted to the default float dtype.
                A negative real number gives NaN.

        Examples:
            >>> fl.tensor([4, 9]).sqrt()
            tensor([2., 3.])
        """
    def square(self, /) -> Tensor:
        """`input ** 2`."""
    def squeeze(
        self, /, dim: builtins.int | Sequence[builtins.int] | None = None, *more: builtins.int
    ) -> Tensor:
        """Drop the dimensions of size 1, or those among `dim`.

        Args:
            input: The tensor.
            dim: The dimensions to drop, by default all of size 1. One of another size stays.
            *more: Further dimensions, if they are given one by one.

        Examples:
            >>> x = fl.zeros(1, 3, 1)
            >>> tuple(x.squeeze().shape), tuple(x.squeeze(-1).shape)
            ((3,), (1, 3))
        """
    def std(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
    ) -> Tensor:
        """The standard deviation over `dim`: the square root of `var`.

        It is accurate even where the variance would overflow or underflow. If all the elements are
        equal, it is 0 and so is its gradient.

        Args:
            input: A floating or complex tensor.
            dim: The dimension or dimensions to reduce. By default, all of them.
            unbiased: The older spelling of `correction`: True for 1, and False for 0.
            keepdim: Whether each reduced dimension stays, with size 1.
            correction: What to subtract from the number of elements. The default is 1, where NumPy's
                is 0.

        Examples:
            >>> fl.tensor([[1.0, 3.0, 5.0], [7.0, 7.0, 7.0]]).std(dim=1).tolist()
            [2.0, 0.0]
        """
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
        """The Fourier transforms of overlapping frames, as `[batch, frequency, frame]`.

        The batch is optional. With `center`, frame `t` is centred on sample `t * hop_length`.
        """
    def sub(
        self, /, other: TensorLike | builtins.float, *, alpha: TensorLike | builtins.float = 1
    ) -> Tensor:
        """`input - alpha * other`."""
    def subtract(
        self, /, other: TensorLike | builtins.float, *, alpha: TensorLike | builtins.float = 1
    ) -> Tensor:
        """`input - alpha * other`."""
    def sum(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: np.dtype[Any] | None = None,
    ) -> Tensor:
        """The sum over `dim`, or over all elements.

        Half precision is added up in float32. Booleans and integers give int64, which is int32 unless
        JAX's x64 flag is on; a sum that does not fit then raises, wherever values are known.

        Args:
            input: The tensor to add up.
            dim: The dimension or dimensions to reduce. By default, all of them.
            keepdim: Whether each reduced dimension stays, with size 1.
            dtype: The dtype that `input` is converted to first, and that the result has.

        Examples:
            >>> x = fl.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]])
            >>> x.sum().item()
            21.0
            >>> x.sum(dim=1, keepdim=True).tolist()
            [[9.0], [12.0]]
        """
    def sum_to_size(
        self, /, size: builtins.int | Sequence[builtins.int], *more: builtins.int
    ) -> Tensor:
        """Sum over the dimensions that broadcasting from `size` would have made."""
    def swapaxes(self, /, axis0: builtins.int, axis1: builtins.int) -> Tensor:
        """Swap two dimensions."""
    def swapdims(self, /, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions.

        Args:
            input: The tensor.
            dim0: One dimension. A negative one counts from the end.
            dim1: The other.

        Examples:
            >>> fl.tensor([[1, 2, 3], [4, 5, 6]]).transpose(0, 1).tolist()
            [[1, 4], [2, 5], [3, 6]]
        """
    def t(self, /) -> Tensor:
        """The transpose of a matrix. A vector or a scalar stays as it is."""
    def take(self, /, index: TensorLike) -> Tensor:
        """The entries of the flattened input at `index`, in the shape of `index`."""
    def take_along_dim(self, /, indices: TensorLike, dim: builtins.int | None = None) -> Tensor:
        """As `gather`, but the other dimensions broadcast. Without `dim`, both are flattened.

        Differences from PyTorch:
            An index out of range raises, and does not wrap around.
        """
    def tan(self, /) -> Tensor:
        """The tangent of an angle in radians."""
    def tanh(self, /) -> Tensor:
        """The hyperbolic tangent.

        Args:
            input: a tensor of any shape. Integers are converted to the default float dtype.

        Examples:
            >>> fl.tensor([-1.0, 0.0, 20.0]).tanh()
            tensor([-0.7616,  0.0000,  1.0000])
        """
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
        dtype: np.dtype[Any] | None = None,
        non_blocking: builtins.bool = False,
        copy: builtins.bool = False,
        memory_format: str | None = None,
    ) -> Tensor:
        """The tensor in another dtype, on another device, or both.

        Call it as `to(dtype)`, `to(device)`, `to(device, dtype)` or `to(other_tensor)`. Transfers never
        block, so `non_blocking` makes no difference. `copy` matters only under `fl.functionalize`.
        """
    def to_dense(self, /) -> Tensor:
        """The same values. Every tensor is dense."""
    def to_sparse(self, /) -> Tensor:
        """The same values. There are no sparse tensors, and `spmm` takes dense ones.

        Differences from PyTorch:
            The result is always dense.
        """
    def topk(
        self,
        /,
        k: builtins.int,
        dim: builtins.int = -1,
        largest: builtins.bool = True,
        sorted: builtins.bool = True,
    ) -> ValuesIndices:
        """The `k` largest, or smallest, elements along `dim`, and their indices.

        Args:
            input: The tensor to search. NaN counts as larger than every number.
            k: How many elements to return. It sets the result's shape, so it is static under `jit`.
            dim: The dimension to search along.
            largest: Whether to take the largest elements, or else the smallest.
            sorted: Ignored: the elements are always in order.

        Examples:
            >>> values, indices = fl.tensor([3.0, 9.0, 1.0, 7.0]).topk(2)
            >>> values.tolist(), indices.tolist()
            ([9.0, 7.0], [1, 3])
        """
    def trace(self, /) -> Tensor:
        """The sum of a matrix's diagonal."""
    def transpose(self, /, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """Swap two dimensions.

        Args:
            input: The tensor.
            dim0: One dimension. A negative one counts from the end.
            dim1: The other.

        Examples:
            >>> fl.tensor([[1, 2, 3], [4, 5, 6]]).transpose(0, 1).tolist()
            [[1, 4], [2, 5], [3, 6]]
        """
    def tril(self, /, diagonal: TensorLike | builtins.int = 0) -> Tensor:
        """The lower triangle, up to and including `diagonal`, with zeros above it."""
    def triu(self, /, diagonal: TensorLike | builtins.int = 0) -> Tensor:
        """The upper triangle, from and including `diagonal`, with zeros below it."""
    def true_divide(self, /, other: TensorLike) -> Tensor:
        """`input / other`."""
    def trunc(self, /) -> Tensor:
        """Round towards 0."""
    def type(self, /, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        """The tensor in a dtype, or a type such as `fl.FloatTensor`. Without one, its type's name."""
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
        """The distinct elements, or slices along `dim`, always sorted. No two NaNs are equal.

        The inverse is the place in the result of each element or slice of `input`.

        Differences from PyTorch:
            The gradient goes to each value's first occurrence; PyTorch has none.
        """
    def unique_consecutive(
        self,
        /,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """The first of each run of equal elements, or of equal slices along `dim`.

        Differences from PyTorch:
            The gradient goes to each value's first occurrence; PyTorch has none.
        """
    def unsqueeze(self, /, dim: builtins.int) -> Tensor:
        """Insert a dimension of size 1 at `dim`.

        Args:
            input: The tensor.
            dim: The position of the new dimension in the result. -1 puts it last.

        Examples:
            >>> fl.tensor([1, 2]).unsqueeze(-1).tolist()
            [[1], [2]]
        """
    def var(
        self,
        /,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
    ) -> Tensor:
        """The variance over `dim`: squared deviations over `n - correction`, by default `n - 1`.

        Args:
            input: A floating or complex tensor.
            dim: The dimension or dimensions to reduce. By default, all of them.
            unbiased: The older spelling of `correction`: True for 1, and False for 0.
            keepdim: Whether each reduced dimension stays, with size 1.
            correction: What to subtract from the number of elements. The default is 1, where NumPy's
                is 0.

        Examples:
            >>> x = fl.tensor([1.0, 3.0])
            >>> x.var().item(), x.var(correction=0).item()
            (2.0, 1.0)
        """
    def vdot(self, /, other: TensorLike) -> Tensor:
        """`dot`, with `input` conjugated."""
    def view(
        self, /, size: Any = ..., *more: builtins.int, dtype: np.dtype[Any] | None = None
    ) -> Tensor:
        """The same elements in another shape; or, given a dtype, the same bits as that dtype.

        Args:
            input: The tensor.
            size: The new shape, or its first size, as for `reshape`. It may also be a dtype.
            *more: The remaining sizes, if they are given one by one.
            dtype: The type to read the bits as. No gradient flows through that.

        Differences from PyTorch:
            Never fails for want of contiguity.

        Examples:
            >>> fl.arange(4).view(-1, 2).tolist()
            [[0, 1], [2, 3]]
            >>> hex(fl.tensor(1.0).view(fl.int32).item())
            '0x3f800000'
        """
    def view_as(self, /, other: TensorLike) -> Tensor:
        """The same elements in the shape of `other`."""
    def vsplit(
        self, /, indices_or_sections: builtins.int | Sequence[builtins.int]
    ) -> tuple[Tensor, ...]:
        """Split into equal pieces, or at indices, along dimension 0."""
    def where(self, /, condition: TensorLike, other: TensorLike | builtins.float) -> Tensor:
        """This tensor where `condition` holds, and `other` elsewhere."""
    def xlogy(self, /, other: TensorLike | builtins.float) -> Tensor:
        """`input * log(other)`, and 0 where `input` is 0.

        Differences from PyTorch:
            Where `input` is 0, the gradient of `other` is 0 even at the pole, not NaN.
        """
    def abs_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def absolute_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def acos_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def acosh_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def add_(
        self, /, other: TensorLike | builtins.float, *, alpha: TensorLike | builtins.float = 1
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def addbmm_(
        self,
        /,
        batch1: TensorLike,
        batch2: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def addcdiv_(
        self, /, tensor1: TensorLike, tensor2: TensorLike, *, value: TensorLike | builtins.float = 1
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def addcmul_(
        self, /, tensor1: TensorLike, tensor2: TensorLike, *, value: TensorLike | builtins.float = 1
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def addmm_(
        self,
        /,
        mat1: TensorLike,
        mat2: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def addmv_(
        self,
        /,
        mat: TensorLike,
        vec: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def addr_(
        self,
        /,
        vec1: TensorLike,
        vec2: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def apply_(self, /, function: Any) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def arccos_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def arccosh_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def arcsin_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def arcsinh_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def arctan2_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def arctan_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def arctanh_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def as_strided(
        self,
        /,
        size: Sequence[builtins.int],
        stride: Sequence[builtins.int],
        storage_offset: builtins.int | None = None,
    ) -> Tensor:
        """The view with this size and these steps in PyTorch's memory. It must stay inside `input`."""
    def as_strided_(
        self,
        /,
        size: Sequence[builtins.int],
        stride: Sequence[builtins.int],
        storage_offset: builtins.int | None = None,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def asin_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def asinh_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def atan2_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def atan_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def atanh_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def baddbmm_(
        self,
        /,
        batch1: TensorLike,
        batch2: TensorLike,
        *,
        beta: TensorLike | builtins.float = 1,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def bernoulli_(self, /, p: Any = 0.5, *, key: Any = None) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def bitwise_and_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def bitwise_left_shift_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def bitwise_not_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def bitwise_or_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def bitwise_right_shift_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def bitwise_xor_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def cauchy_(
        self, /, median: builtins.float = 0.0, sigma: builtins.float = 1.0, *, key: Any = None
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def ceil_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def clamp_(
        self,
        /,
        min: TensorLike | builtins.float | None = None,
        max: TensorLike | builtins.float | None = None,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def clamp_max_(self, /, max: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def clamp_min_(self, /, min: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def clip_(
        self,
        /,
        min: TensorLike | builtins.float | None = None,
        max: TensorLike | builtins.float | None = None,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def conj_physical_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def copy_(self, /, src: Any, non_blocking: builtins.bool = False) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def copysign_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def cos_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def cosh_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def cumprod_(self, /, dim: builtins.int, *, dtype: np.dtype[Any] | None = None) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def cumsum_(self, /, dim: builtins.int, *, dtype: np.dtype[Any] | None = None) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def deg2rad_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def detach_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def digamma_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def div_(
        self, /, other: TensorLike | builtins.float, *, rounding_mode: str | None = None
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def divide_(
        self, /, other: TensorLike | builtins.float, *, rounding_mode: str | None = None
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def eq_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def erf_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def erfc_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def erfinv_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def exp2_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def exp_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def expm1_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def exponential_(self, /, lambd: builtins.float = 1.0, *, key: Any = None) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def fill_(self, /, value: Any) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def fill_diagonal_(self, /, fill_value: Any, wrap: builtins.bool = False) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def fix_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def float_power_(self, /, exponent: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def floor_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def floor_divide_(self, /, other: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def fmod_(self, /, other: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def frac_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def gcd_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def ge_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def geometric_(self, /, p: builtins.float, *, key: Any = None) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def greater_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def greater_equal_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def gt_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def heaviside_(self, /, values: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def hypot_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def i0_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def igamma_(self, /, other: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def igammac_(self, /, other: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def index_add_(
        self,
        /,
        dim: builtins.int,
        index: TensorLike,
        source: TensorLike,
        *,
        alpha: TensorLike | builtins.float = 1,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def index_copy_(self, /, dim: builtins.int, index: TensorLike, source: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def index_fill_(
        self, /, dim: builtins.int, index: TensorLike, value: TensorLike | builtins.float
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def index_put_(
        self,
        /,
        indices: Sequence[TensorLike | None],
        values: TensorLike,
        accumulate: builtins.bool = False,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def index_reduce_(
        self,
        /,
        dim: builtins.int,
        index: TensorLike,
        source: TensorLike,
        reduce: str,
        *,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def lcm_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def ldexp_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def le_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def lerp_(self, /, end: TensorLike, weight: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def less_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def less_equal_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def lgamma_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def log10_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def log1p_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def log2_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def log_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def log_normal_(
        self, /, mean: builtins.float = 1.0, std: builtins.float = 2.0, *, key: Any = None
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def logical_and_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def logical_not_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def logical_or_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def logical_xor_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def logit_(self, /, eps: TensorLike | builtins.float | None = None) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def lt_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def masked_fill_(self, /, mask: TensorLike, value: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def masked_scatter_(self, /, mask: TensorLike, source: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def mul_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def multiply_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def mvlgamma_(self, /, p: builtins.int) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def nan_to_num_(
        self,
        /,
        nan: TensorLike | builtins.float | None = 0.0,
        posinf: TensorLike | builtins.float | None = None,
        neginf: TensorLike | builtins.float | None = None,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def ne_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def neg_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def negative_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def nextafter_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def normal_(
        self, /, mean: builtins.float = 0.0, std: builtins.float = 1.0, *, key: Any = None
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def not_equal_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def polygamma_(self, /, n: builtins.int) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def pow_(self, /, exponent: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def put_(
        self, /, index: TensorLike, source: TensorLike, accumulate: builtins.bool = False
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def rad2deg_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def random_(self, /, *bounds: Any, to: Any = None, key: Any = None) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def reciprocal_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def relu_(self, /, inplace: builtins.bool = False) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def remainder_(self, /, other: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def renorm_(
        self, /, p: builtins.float, dim: builtins.int, maxnorm: TensorLike | builtins.float
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def requires_grad_(self, /, requires_grad: builtins.bool = True) -> Tensor:
        """Freeze or thaw a Var that `fl.functionalize` or `__init__` is making."""
    def resize_(self, /, *size: Any) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def resize_as_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def round_(self, /, decimals: builtins.int = 0) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def rsqrt_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def scatter_(
        self,
        /,
        dim: builtins.int,
        index: TensorLike,
        src: TensorLike | builtins.float | None = None,
        *,
        value: TensorLike | builtins.float | None = None,
        reduce: str | None = None,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def scatter_add_(self, /, dim: builtins.int, index: TensorLike, src: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def scatter_reduce_(
        self,
        /,
        dim: builtins.int,
        index: TensorLike,
        src: TensorLike,
        reduce: str,
        *,
        include_self: builtins.bool = True,
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def set_(self, /, source: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def sgn_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def share_memory_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def sigmoid_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def sign_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def sin_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def sinc_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def sinh_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def sqrt_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def square_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def squeeze_(
        self, /, dim: builtins.int | Sequence[builtins.int] | None = None, *more: builtins.int
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def stride(self, /, dim: builtins.int | None = None) -> Any:
        """The step in PyTorch's memory along each dimension, or along `dim`."""
    def sub_(
        self, /, other: TensorLike | builtins.float, *, alpha: TensorLike | builtins.float = 1
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def subtract_(
        self, /, other: TensorLike | builtins.float, *, alpha: TensorLike | builtins.float = 1
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def swapaxes_(self, /, axis0: builtins.int, axis1: builtins.int) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def swapdims_(self, /, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def t_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def tan_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def tanh_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def transpose_(self, /, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def tril_(self, /, diagonal: TensorLike | builtins.int = 0) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def triu_(self, /, diagonal: TensorLike | builtins.int = 0) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def true_divide_(self, /, other: TensorLike) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def trunc_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def uniform_(
        self, /, a: builtins.float = 0.0, b: builtins.float = 1.0, *, key: Any = None, **named: Any
    ) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def unsqueeze_(self, /, dim: builtins.int) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def xlogy_(self, /, other: TensorLike | builtins.float) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
    def zero_(self, /) -> Tensor:
        """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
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
    def is_meta(self, /) -> builtins.bool:
        """Always False: there are no such tensors here."""
    @property
    def is_mkldnn(self, /) -> builtins.bool:
        """Always False: there are no such tensors here."""
    @property
    def is_mps(self, /) -> builtins.bool:
        """Always False: there are no such tensors here."""
    @property
    def is_nested(self, /) -> builtins.bool:
        """Always False: there are no such tensors here."""
    @property
    def is_quantized(self, /) -> builtins.bool:
        """Always False: there are no such tensors here."""
    @property
    def is_sparse(self, /) -> builtins.bool:
        """Always False: there are no such tensors here."""
    @property
    def is_xla(self, /) -> builtins.bool:
        """Always False: there are no such tensors here."""
    @property
    def is_xpu(self, /) -> builtins.bool:
        """Always False: there are no such tensors here."""
    @property
    def layout(self, /) -> str:
        """Always `fl.strided`: there are no sparse tensors."""
    @property
    def mH(self, /) -> Tensor:
        """The conjugate transpose of the last two dimensions."""
    @property
    def mT(self, /) -> Tensor:
        """The last two dimensions swapped."""
    @property
    def real(self, /) -> Tensor:
        """The real part."""
