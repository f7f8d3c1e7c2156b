# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Sequence
from math import e, inf, nan, pi
from typing import Any

import numpy as np
from numpy import dtype, newaxis

from functorch_lite import (
    _moved,
    amp,
    autograd,
    cuda,
    curvature,
    distributions,
    dtypes,
    errors,
    fft,
    func,
    graph,
    linalg,
    nn,
    shapes,
    special,
    testing,
    utils,
)
from functorch_lite._config import show_config
from functorch_lite._io.trees import load, save
from functorch_lite._ops.creating.tensor_types import (
    BFloat16Tensor,
    BoolTensor,
    ByteTensor,
    CharTensor,
    DoubleTensor,
    FloatTensor,
    HalfTensor,
    IntTensor,
    LongTensor,
    ShortTensor,
)
from functorch_lite._ops.elementwise.rounding import MantissaExponent
from functorch_lite._ops.linalg.determinants import Slogdet
from functorch_lite._ops.linalg.lu import PLU
from functorch_lite._ops.reducing._axes import ValuesIndices
from functorch_lite._ops.reducing.extrema import MinMax
from functorch_lite._ops.reducing.histograms import Histogram
from functorch_lite._optimizer import optimizer
from functorch_lite._rules.custom import define_op
from functorch_lite._rules.no_grad import enable_grad, inference_mode, is_grad_enabled, no_grad
from functorch_lite._rules.roles import TensorLike
from functorch_lite._tensor.devices import device
from functorch_lite._tensor.formats import (
    channels_last,
    channels_last_3d,
    contiguous_format,
    preserve_format,
    strided,
)
from functorch_lite._tensor.impure import make_functional, make_functional_with_buffers
from functorch_lite._tensor.printing import set_printoptions
from functorch_lite._tensor.random_scope import manual_seed, rng
from functorch_lite._tensor.tensor import Tensor, Var, is_tensor
from functorch_lite._tensor.tensor import Tensor as Tensor
from functorch_lite._torch.converted import from_torch, to_torch
from functorch_lite._transforms.checked import checked
from functorch_lite._transforms.checkpoint import checkpoint
from functorch_lite._transforms.control_flow import cond, scan, while_loop
from functorch_lite._transforms.derivatives import (
    grad,
    grad_and_value,
    hvp,
    jvp,
    linearize,
    value_and_grad,
    vjp,
)
from functorch_lite._transforms.editing import capture, capture_grads, patch, with_rules
from functorch_lite._transforms.gradcheck import gradcheck
from functorch_lite._transforms.implicit import fixed_point, implicit, root
from functorch_lite._transforms.jacobians import hessian, jacfwd, jacrev
from functorch_lite._transforms.jit import jit
from functorch_lite._transforms.per_example import clipped_grad, grad_gram, grad_moments, grad_norms
from functorch_lite._transforms.printing import print
from functorch_lite._transforms.tags import tag
from functorch_lite._transforms.to_jax import to_jax
from functorch_lite._transforms.updates import apply_updates
from functorch_lite._transforms.vmap import vmap
from functorch_lite.amp import autocast, is_autocast_enabled
from functorch_lite.dtypes import can_cast, promote_types, result_type
from functorch_lite.dtypes._limits import finfo, get_default_dtype, iinfo
from functorch_lite.dtypes._types import (
    bfloat16,
    bool,
    cdouble,
    cfloat,
    complex64,
    complex128,
    double,
    float,
    float16,
    float32,
    float64,
    half,
    int,
    int8,
    int16,
    int32,
    int64,
    long,
    short,
    uint8,
    uint16,
    uint32,
    uint64,
)
from functorch_lite.errors import *
from functorch_lite.graph._debug.explain import explain
from functorch_lite.graph._debug.flow import gradient_flow
from functorch_lite.graph._debug.profiling import profile
from functorch_lite.graph._network import record
from functorch_lite.graph._plan import load_plan
from functorch_lite.nn._core.functional_call import functional_call, stack_module_state
from functorch_lite.nn._core.functionalize import functionalize
from functorch_lite.shapes import Shape
from functorch_lite.shapes._shape import Shape

__version__ = "0.1.0"
Size = Shape
_moved.install()
__all__ = [
    "ArgumentError",
    "BFloat16Tensor",
    "BoolTensor",
    "ByteTensor",
    "CharTensor",
    "CheckpointError",
    "ConvergenceError",
    "DTypeError",
    "DimError",
    "DomainError",
    "DoubleTensor",
    "Error",
    "FloatTensor",
    "GradcheckError",
    "HalfTensor",
    "IntTensor",
    "LinAlgError",
    "LongTensor",
    "MutationError",
    "OutOfRangeError",
    "RandomnessError",
    "Shape",
    "ShapeError",
    "ShortTensor",
    "Size",
    "Tensor",
    "TransformError",
    "Var",
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "addbmm",
    "addcdiv",
    "addcmul",
    "addmm",
    "addmv",
    "addr",
    "adjoint",
    "all",
    "allclose",
    "amax",
    "amin",
    "aminmax",
    "amp",
    "angle",
    "any",
    "apply_updates",
    "arange",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "argmax",
    "argmin",
    "argsort",
    "argwhere",
    "as_tensor",
    "asarray",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "autocast",
    "autograd",
    "baddbmm",
    "bartlett_window",
    "bernoulli",
    "bfloat16",
    "bilinear",
    "bincount",
    "bitwise_and",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "blackman_window",
    "block_diag",
    "bmm",
    "bool",
    "broadcast_shapes",
    "broadcast_tensors",
    "broadcast_to",
    "bucketize",
    "can_cast",
    "capture",
    "capture_grads",
    "cartesian_prod",
    "cat",
    "cdist",
    "cdouble",
    "ceil",
    "celu",
    "cfloat",
    "channel_shuffle",
    "channels_last",
    "channels_last_3d",
    "checked",
    "checkpoint",
    "cholesky_inverse",
    "cholesky_solve",
    "chunk",
    "clamp",
    "clamp_max",
    "clamp_min",
    "clip",
    "clipped_grad",
    "clone",
    "column_stack",
    "combinations",
    "complex",
    "complex128",
    "complex64",
    "concat",
    "concatenate",
    "cond",
    "conj",
    "conj_physical",
    "contiguous_format",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "copysign",
    "corrcoef",
    "cos",
    "cosh",
    "cosine_similarity",
    "count_nonzero",
    "cov",
    "cross",
    "cuda",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "cumulative_trapezoid",
    "curvature",
    "define_op",
    "deg2rad",
    "det",
    "detach",
    "device",
    "diag",
    "diag_embed",
    "diagflat",
    "diagonal",
    "diagonal_scatter",
    "diff",
    "digamma",
    "dist",
    "distributions",
    "div",
    "divide",
    "dot",
    "double",
    "dsplit",
    "dstack",
    "dtype",
    "dtypes",
    "e",
    "einsum",
    "empty",
    "empty_like",
    "enable_grad",
    "eq",
    "equal",
    "erf",
    "erfc",
    "erfinv",
    "errors",
    "exp",
    "exp2",
    "explain",
    "expm1",
    "eye",
    "fft",
    "fill",
    "finfo",
    "fix",
    "fixed_point",
    "flatten",
    "flip",
    "fliplr",
    "flipud",
    "float",
    "float16",
    "float32",
    "float64",
    "float_power",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "fmod",
    "frac",
    "frexp",
    "from_dlpack",
    "from_numpy",
    "from_torch",
    "full",
    "full_like",
    "func",
    "functional_call",
    "functionalize",
    "gather",
    "gcd",
    "ge",
    "ger",
    "get_default_dtype",
    "grad",
    "grad_and_value",
    "grad_gram",
    "grad_moments",
    "grad_norms",
    "gradcheck",
    "gradient",
    "gradient_flow",
    "graph",
    "greater",
    "greater_equal",
    "group_norm",
    "gt",
    "half",
    "hamming_window",
    "hann_window",
    "hardshrink",
    "heaviside",
    "hessian",
    "histc",
    "histogram",
    "hsplit",
    "hstack",
    "hvp",
    "hypot",
    "i0",
    "igamma",
    "igammac",
    "iinfo",
    "imag",
    "implicit",
    "index_add",
    "index_copy",
    "index_fill",
    "index_put",
    "index_reduce",
    "index_select",
    "inf",
    "inference_mode",
    "inner",
    "int",
    "int16",
    "int32",
    "int64",
    "int8",
    "inverse",
    "is_autocast_enabled",
    "is_complex",
    "is_floating_point",
    "is_grad_enabled",
    "is_nonzero",
    "is_same_size",
    "is_signed",
    "is_tensor",
    "isclose",
    "isfinite",
    "isin",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "isreal",
    "istft",
    "jacfwd",
    "jacrev",
    "jit",
    "jvp",
    "kaiser_window",
    "kron",
    "kthvalue",
    "layer_norm",
    "lcm",
    "ldexp",
    "le",
    "lerp",
    "less",
    "less_equal",
    "lgamma",
    "linalg",
    "linearize",
    "linspace",
    "load",
    "load_plan",
    "log",
    "log10",
    "log1p",
    "log2",
    "log_softmax",
    "logaddexp",
    "logaddexp2",
    "logcumsumexp",
    "logdet",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "logit",
    "logspace",
    "logsumexp",
    "long",
    "lt",
    "lu_unpack",
    "make_functional",
    "make_functional_with_buffers",
    "manual_seed",
    "masked_fill",
    "masked_scatter",
    "masked_select",
    "matmul",
    "matrix_exp",
    "matrix_power",
    "max",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "maximum",
    "mean",
    "median",
    "meshgrid",
    "min",
    "minimum",
    "mm",
    "mode",
    "moveaxis",
    "movedim",
    "msort",
    "mul",
    "multinomial",
    "multiply",
    "mv",
    "mvlgamma",
    "nan",
    "nan_to_num",
    "nanmean",
    "nanmedian",
    "nanquantile",
    "nansum",
    "narrow",
    "ne",
    "neg",
    "negative",
    "newaxis",
    "nextafter",
    "nn",
    "no_grad",
    "nonzero",
    "nonzero_static",
    "norm",
    "normal",
    "not_equal",
    "numel",
    "ones",
    "ones_like",
    "optimizer",
    "outer",
    "pairwise_distance",
    "patch",
    "pca_lowrank",
    "pdist",
    "permute",
    "pi",
    "pinverse",
    "pixel_shuffle",
    "pixel_unshuffle",
    "poisson",
    "polar",
    "polygamma",
    "positive",
    "pow",
    "prelu",
    "preserve_format",
    "print",
    "prod",
    "profile",
    "promote_tensors",
    "promote_types",
    "put",
    "quantile",
    "rad2deg",
    "rand",
    "rand_like",
    "randint",
    "randint_like",
    "randn",
    "randn_like",
    "randperm",
    "ravel",
    "real",
    "rearrange",
    "reciprocal",
    "record",
    "relu",
    "remainder",
    "renorm",
    "repeat_interleave",
    "reshape",
    "resolve_conj",
    "resolve_neg",
    "result_type",
    "rms_norm",
    "rng",
    "roll",
    "root",
    "rot90",
    "round",
    "row_stack",
    "rrelu",
    "rsqrt",
    "rsub",
    "save",
    "scalar_tensor",
    "scale",
    "scan",
    "scatter",
    "scatter_add",
    "scatter_reduce",
    "searchsorted",
    "select",
    "select_scatter",
    "selu",
    "set_printoptions",
    "sgn",
    "shapes",
    "short",
    "show_config",
    "sigmoid",
    "sign",
    "signbit",
    "sin",
    "sinc",
    "sinh",
    "slice_scatter",
    "slogdet",
    "softmax",
    "sort",
    "special",
    "split",
    "split_with_sizes",
    "spmm",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "stack_module_state",
    "std",
    "std_mean",
    "stft",
    "strided",
    "sub",
    "subtract",
    "sum",
    "svd_lowrank",
    "swapaxes",
    "swapdims",
    "t",
    "tag",
    "take",
    "take_along_dim",
    "tan",
    "tanh",
    "tensor",
    "tensor_split",
    "tensordot",
    "testing",
    "threshold",
    "tile",
    "to_jax",
    "to_torch",
    "topk",
    "trace",
    "transpose",
    "trapezoid",
    "trapz",
    "tril",
    "tril_indices",
    "triu",
    "triu_indices",
    "true_divide",
    "trunc",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "unbind",
    "unflatten",
    "unique",
    "unique_consecutive",
    "unravel_index",
    "unsqueeze",
    "utils",
    "value_and_grad",
    "vander",
    "var",
    "var_mean",
    "vdot",
    "view_as_complex",
    "view_as_real",
    "vjp",
    "vmap",
    "vsplit",
    "vstack",
    "where",
    "while_loop",
    "with_rules",
    "xlogy",
    "zeros",
    "zeros_like",
]

def abs(input: TensorLike) -> Tensor:
    """The absolute value. Its slope at 0 is 0."""

def absolute(input: TensorLike) -> Tensor:
    """The absolute value. Its slope at 0 is 0."""

def acos(input: TensorLike) -> Tensor:
    """The inverse cosine."""

def acosh(input: TensorLike) -> Tensor:
    """The inverse hyperbolic cosine."""

def add(
    input: TensorLike | builtins.float,
    other: TensorLike | builtins.float,
    *,
    alpha: TensorLike | builtins.float = 1,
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
    input: TensorLike,
    batch1: TensorLike,
    batch2: TensorLike,
    *,
    beta: TensorLike | builtins.float = 1,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""

def addcdiv(
    input: TensorLike,
    tensor1: TensorLike,
    tensor2: TensorLike,
    *,
    value: TensorLike | builtins.float = 1,
) -> Tensor:
    """`input + value * tensor1 / tensor2`."""

def addcmul(
    input: TensorLike,
    tensor1: TensorLike,
    tensor2: TensorLike,
    *,
    value: TensorLike | builtins.float = 1,
) -> Tensor:
    """`input + value * tensor1 * tensor2`."""

def addmm(
    input: TensorLike,
    mat1: TensorLike,
    mat2: TensorLike,
    *,
    beta: TensorLike | builtins.float = 1,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """`beta * input + alpha * mm(mat1, mat2)`. With `beta=0`, a NaN in `input` is dropped."""

def addmv(
    input: TensorLike,
    mat: TensorLike,
    vec: TensorLike,
    *,
    beta: TensorLike | builtins.float = 1,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """`beta * input + alpha * mv(mat, vec)`."""

def addr(
    input: TensorLike,
    vec1: TensorLike,
    vec2: TensorLike,
    *,
    beta: TensorLike | builtins.float = 1,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`."""

def adjoint(input: TensorLike) -> Tensor:
    """The conjugate transpose of the last two dimensions."""

def all(
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
) -> Tensor:
    """Whether no element is zero."""

def allclose(
    input: TensorLike | builtins.float,
    other: TensorLike | builtins.float,
    rtol: builtins.float = 1e-05,
    atol: builtins.float = 1e-08,
    equal_nan: builtins.bool = False,
) -> builtins.bool:
    """Whether `isclose` holds everywhere, as a Python bool."""

def amax(
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None = ...,
    keepdim: builtins.bool = False,
) -> Tensor:
    """The largest element over `dim`. Ties share the gradient.

    Differences from PyTorch:
        A NaN result sends its gradient to the NaN elements; PyTorch's is NaN for all.
    """

def amin(
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None = ...,
    keepdim: builtins.bool = False,
) -> Tensor:
    """The smallest element over `dim`. Ties share the gradient.

    Differences from PyTorch:
        A NaN result sends its gradient to the NaN elements; PyTorch's is NaN for all.
    """

def aminmax(
    input: TensorLike, *, dim: builtins.int | None = None, keepdim: builtins.bool = False
) -> MinMax:
    """The smallest and the largest element along `dim`, or of all elements."""

def angle(input: TensorLike) -> Tensor:
    """The argument of a complex number, in radians: pi for a negative real number."""

def any(
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
) -> Tensor:
    """Whether some element is not zero."""

def arange(
    start: Any = None,
    end: Any = None,
    step: Any = 1,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """The values from `start` up to but not including `end`. `arange(n)` starts at 0.

    Args:
        start: The first value, or the end if it is the only argument.
        end: The value before which to stop.
        step: The distance between neighbours. It may be negative.
        dtype: The type of the elements, by default int64 if all three are integers, or else
            float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> fl.arange(4).tolist()
        [0, 1, 2, 3]
        >>> fl.arange(1, 0, -0.25)
        tensor([1.0000, 0.7500, 0.5000, 0.2500])
    """

def arccos(input: TensorLike) -> Tensor:
    """The inverse cosine."""

def arccosh(input: TensorLike) -> Tensor:
    """The inverse hyperbolic cosine."""

def arcsin(input: TensorLike) -> Tensor:
    """The inverse sine."""

def arcsinh(input: TensorLike) -> Tensor:
    """The inverse hyperbolic sine."""

def arctan(input: TensorLike) -> Tensor:
    """The inverse tangent."""

def arctan2(input: TensorLike, other: TensorLike) -> Tensor:
    """The angle of the point `(other, input)`, in `[-pi, pi]`. At the origin its gradient is 0."""

def arctanh(input: TensorLike) -> Tensor:
    """The inverse hyperbolic tangent."""

def argmax(
    input: TensorLike, dim: builtins.int | None = None, keepdim: builtins.bool = False
) -> Tensor:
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

def argmin(
    input: TensorLike, dim: builtins.int | None = None, keepdim: builtins.bool = False
) -> Tensor:
    """The index of the first smallest element along `dim`, or in the flattened tensor."""

def argsort(
    input: TensorLike,
    dim: builtins.int = -1,
    descending: builtins.bool = False,
    *,
    stable: builtins.bool | None = False,
) -> Tensor:
    """The indices that sort `input` along `dim`. Ties keep their order, whatever `stable` says."""

def argwhere(input: TensorLike) -> Tensor:
    """The positions of the nonzero entries, one to a row."""

def as_tensor(data: Any, dtype: np.dtype[Any] | None = None, device: Any = None) -> Tensor:
    """`data` as a Tensor. Gradients flow back to any tensors in it.

    Differences from PyTorch:
        Copies, since the source could change.
    """

def asarray(
    obj: Any,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    copy: builtins.bool | None = None,
    requires_grad: builtins.bool | None = None,
) -> Tensor:
    """`obj` as a Tensor. Gradients flow back to it unless `requires_grad` is False.

    Differences from PyTorch:
        Copies, since the source could change.
    """

def asin(input: TensorLike) -> Tensor:
    """The inverse sine."""

def asinh(input: TensorLike) -> Tensor:
    """The inverse hyperbolic sine."""

def atan(input: TensorLike) -> Tensor:
    """The inverse tangent."""

def atan2(input: TensorLike, other: TensorLike) -> Tensor:
    """The angle of the point `(other, input)`, in `[-pi, pi]`. At the origin its gradient is 0."""

def atanh(input: TensorLike) -> Tensor:
    """The inverse hyperbolic tangent."""

def atleast_1d(*tensors: TensorLike | Sequence[TensorLike]) -> Any:
    """Each tensor with at least one dimension. Several give a tuple."""

def atleast_2d(*tensors: TensorLike | Sequence[TensorLike]) -> Any:
    """Each tensor with at least two dimensions: a vector becomes a row. Several give a tuple."""

def atleast_3d(*tensors: TensorLike | Sequence[TensorLike]) -> Any:
    """Each tensor with at least three dimensions: `[n]` gives `[1, n, 1]`. Several give a tuple."""

def baddbmm(
    input: TensorLike,
    batch1: TensorLike,
    batch2: TensorLike,
    *,
    beta: TensorLike | builtins.float = 1,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""

def bartlett_window(
    window_length: builtins.int,
    periodic: builtins.bool = True,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A triangle. See `hann_window` for `periodic`."""

def bernoulli(
    input: TensorLike,
    p: TensorLike | builtins.float | None = None,
    *,
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """Ones with the probabilities in `input`, and otherwise zeros. `p` replaces those.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def bilinear(
    input1: TensorLike, input2: TensorLike, weight: TensorLike, bias: TensorLike | None = None
) -> Tensor:
    """`input1 @ weight[o] @ input2 + bias[o]` for each output `o`."""

def bincount(
    input: TensorLike, weights: TensorLike | None = None, minlength: builtins.int = 0
) -> Tensor:
    """How often each of 0, 1, 2... occurs in a vector; or the sum of the `weights` at each.

    Differences from PyTorch:
        It has a gradient for `weights`.
    """

def bitwise_and(input: TensorLike, other: TensorLike) -> Tensor:
    """`input & other`."""

def bitwise_left_shift(input: TensorLike, other: TensorLike) -> Tensor:
    """`input << other`. A negative count, or one past the dtype's width, shifts every bit out."""

def bitwise_not(input: TensorLike) -> Tensor:
    """`~input`."""

def bitwise_or(input: TensorLike, other: TensorLike) -> Tensor:
    """`input | other`."""

def bitwise_right_shift(input: TensorLike, other: TensorLike) -> Tensor:
    """`input >> other`, which keeps the sign."""

def bitwise_xor(input: TensorLike, other: TensorLike) -> Tensor:
    """`input ^ other`."""

def blackman_window(
    window_length: builtins.int,
    periodic: builtins.bool = True,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A sum of two cosines, with lower side lobes than `hann_window`."""

def block_diag(*tensors: TensorLike) -> Tensor:
    """A matrix with these blocks along its diagonal. A vector counts as a row."""

def bmm(input: TensorLike, mat2: TensorLike) -> Tensor:
    """The products of two equally long batches of matrices. To broadcast, use `matmul`.

    Args:
        input: Matrices [batch, n, k].
        mat2: Matrices [batch, k, m], of the same dtype.

    Examples:
        >>> tuple(fl.bmm(fl.ones(5, 2, 3), fl.ones(5, 3, 4)).shape)
        (5, 2, 4)
    """

def broadcast_shapes(*shapes: builtins.int | Sequence[builtins.int]) -> Shape:
    """The shape that tensors of these shapes broadcast to."""

def broadcast_tensors(*tensors: TensorLike) -> tuple[Tensor, ...]:
    """Each tensor broadcast to their common shape."""

def broadcast_to(
    input: TensorLike, size: builtins.int | Sequence[builtins.int], *more: builtins.int
) -> Tensor:
    """Broadcast to `size`, in which -1 keeps a dimension as it is."""

def bucketize(
    input: TensorLike | builtins.float,
    boundaries: TensorLike,
    *,
    out_int32: builtins.bool = False,
    right: builtins.bool = False,
) -> Tensor:
    """The bucket of each value: `searchsorted` in a vector of `boundaries`."""

def cartesian_prod(*tensors: TensorLike) -> Tensor:
    """Every way to pick one entry from each vector, one to a row."""

def cat(tensors: Sequence[TensorLike], dim: builtins.int = 0) -> Tensor:
    """Join tensors along an existing dimension.

    Args:
        tensors: A list or tuple of tensors, whose shapes agree except along `dim`. They are
            promoted to one dtype.
        dim: The dimension that grows.

    Examples:
        >>> fl.cat([fl.zeros(2), fl.ones(3)])
        tensor([0., 0., 1., 1., 1.])
    """

def cdist(
    x1: TensorLike,
    x2: TensorLike,
    p: builtins.float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The `p`-norm distance from each row of `x1` to each row of `x2`.

    For `p=2`, `compute_mode="use_mm_for_euclid_dist"` is faster on long rows. It blurs distances
    below the points' spread times the square root of the dtype's rounding.

    Differences from PyTorch:
        The default mode never uses a matrix product, which loses small distances.
    """

def ceil(input: TensorLike) -> Tensor:
    """Round up."""

def celu(
    input: TensorLike, alpha: TensorLike | builtins.float = 1.0, inplace: builtins.bool = False
) -> Tensor:
    """`input` above 0, and `alpha * (exp(input / alpha) - 1)` elsewhere.

    Differences from PyTorch:
        The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def channel_shuffle(input: TensorLike, groups: builtins.int) -> Tensor:
    """Interleave the channels of `[N, C, ...]`, taking one from each group in turn."""

def cholesky_inverse(input: TensorLike, upper: builtins.bool = False) -> Tensor:
    """The inverse of the matrix whose Cholesky factor is `input`.

    Differences from PyTorch:
        The triangle of the factor that is never read gets no gradient; forward mode agrees with
        reverse mode, which PyTorch's does not.
    """

def cholesky_solve(input: TensorLike, input2: TensorLike, upper: builtins.bool = False) -> Tensor:
    """Solve `A X = input`, given `input2`, the Cholesky factor of `A`.

    Differences from PyTorch:
        The triangle of the factor that is never read gets no gradient.
    """

def chunk(input: TensorLike, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` pieces along `dim`, of one length, except that the last may be shorter."""

def clamp(
    input: TensorLike,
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

def clamp_max(input: TensorLike, max: TensorLike | builtins.float) -> Tensor:
    """`clamp(input, max=max)`.

    Differences from PyTorch:
        A bound beyond the dtype's range has no effect, where PyTorch raises or wraps it round.
    """

def clamp_min(input: TensorLike, min: TensorLike | builtins.float) -> Tensor:
    """`clamp(input, min=min)`.

    Differences from PyTorch:
        A bound beyond the dtype's range has no effect, where PyTorch raises or wraps it round.
    """

def clip(
    input: TensorLike,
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

def clone(input: TensorLike) -> Tensor:
    """The same values. Gradients flow through it."""

def column_stack(tensors: Sequence[TensorLike]) -> Tensor:
    """Join along dimension 1, with each vector as a column."""

def combinations(
    input: TensorLike, r: builtins.int = 2, with_replacement: builtins.bool = False
) -> Tensor:
    """Every way to pick `r` entries of a vector, in order, one to a row."""

def complex(real: TensorLike, imag: TensorLike) -> Tensor:
    """`real + 1j * imag`."""

def concat(tensors: Sequence[TensorLike], dim: builtins.int = 0) -> Tensor:
    """Join tensors along an existing dimension.

    Args:
        tensors: A list or tuple of tensors, whose shapes agree except along `dim`. They are
            promoted to one dtype.
        dim: The dimension that grows.

    Examples:
        >>> fl.cat([fl.zeros(2), fl.ones(3)])
        tensor([0., 0., 1., 1., 1.])
    """

def concatenate(tensors: Sequence[TensorLike], dim: builtins.int = 0) -> Tensor:
    """Join tensors along an existing dimension.

    Args:
        tensors: A list or tuple of tensors, whose shapes agree except along `dim`. They are
            promoted to one dtype.
        dim: The dimension that grows.

    Examples:
        >>> fl.cat([fl.zeros(2), fl.ones(3)])
        tensor([0., 0., 1., 1., 1.])
    """

def conj(input: TensorLike) -> Tensor:
    """The complex conjugate."""

def conj_physical(input: TensorLike) -> Tensor:
    """The complex conjugate."""

def conv1d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: builtins.int | Sequence[builtins.int] = 1,
    padding: builtins.int | Sequence[builtins.int] | str = 0,
    dilation: builtins.int | Sequence[builtins.int] = 1,
    groups: builtins.int = 1,
) -> Tensor:
    """Slide `[outputs, inputs / groups, *kernel]` over `[batch, inputs, length]`."""

def conv2d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: builtins.int | Sequence[builtins.int] = 1,
    padding: builtins.int | Sequence[builtins.int] | str = 0,
    dilation: builtins.int | Sequence[builtins.int] = 1,
    groups: builtins.int = 1,
) -> Tensor:
    """Slide `[outputs, inputs / groups, *kernel]` over `[batch, inputs, height, width]`.

    Args:
        input: The images. The batch dimension may be left out.
        weight: The filters, one for each output channel.
        bias: A number to add to each output channel.
        stride: The step from one window to the next. Like `padding` and `dilation`, it is one
            number or a (height, width) pair.
        padding: How many zeros to add on each side, or "same" to keep the size, or "valid" for
            none.
        dilation: The step between the elements of a window.
        groups: How many separate groups the channels form.

    Examples:
        >>> F.conv2d(fl.arange(8.0).view(1, 1, 2, 4), fl.ones(1, 1, 2, 2))
        tensor([[[[10., 14., 18.]]]])
    """

def conv3d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: builtins.int | Sequence[builtins.int] = 1,
    padding: builtins.int | Sequence[builtins.int] | str = 0,
    dilation: builtins.int | Sequence[builtins.int] = 1,
    groups: builtins.int = 1,
) -> Tensor:
    """Slide `[outputs, inputs / groups, *kernel]` over `[batch, inputs, depth, height, width]`."""

def conv_transpose1d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: builtins.int | Sequence[builtins.int] = 1,
    padding: builtins.int | Sequence[builtins.int] = 0,
    output_padding: builtins.int | Sequence[builtins.int] = 0,
    groups: builtins.int = 1,
    dilation: builtins.int | Sequence[builtins.int] = 1,
) -> Tensor:
    """The transpose of `conv1d`. The weight is `[inputs, outputs / groups, *kernel]`.

    Differences from PyTorch:
        Half precision is summed in float32.
    """

def conv_transpose2d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: builtins.int | Sequence[builtins.int] = 1,
    padding: builtins.int | Sequence[builtins.int] = 0,
    output_padding: builtins.int | Sequence[builtins.int] = 0,
    groups: builtins.int = 1,
    dilation: builtins.int | Sequence[builtins.int] = 1,
) -> Tensor:
    """The transpose of `conv2d`. The weight is `[inputs, outputs / groups, *kernel]`.

    Differences from PyTorch:
        Half precision is summed in float32.
    """

def conv_transpose3d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: builtins.int | Sequence[builtins.int] = 1,
    padding: builtins.int | Sequence[builtins.int] = 0,
    output_padding: builtins.int | Sequence[builtins.int] = 0,
    groups: builtins.int = 1,
    dilation: builtins.int | Sequence[builtins.int] = 1,
) -> Tensor:
    """The transpose of `conv3d`. The weight is `[inputs, outputs / groups, *kernel]`.

    Differences from PyTorch:
        Half precision is summed in float32.
    """

def copysign(input: TensorLike, other: TensorLike) -> Tensor:
    """The magnitude of `input`, with the sign of `other`."""

def corrcoef(input: TensorLike) -> Tensor:
    """Pearson's correlations between the rows of `input`, whose columns are observations."""

def cos(input: TensorLike) -> Tensor:
    """The cosine of an angle in radians."""

def cosh(input: TensorLike) -> Tensor:
    """The hyperbolic cosine."""

def cosine_similarity(
    x1: TensorLike, x2: TensorLike, dim: builtins.int = 1, eps: TensorLike | builtins.float = 1e-08
) -> Tensor:
    """The cosine of the angle between vectors along `dim`.

    Args:
        x1, x2: Tensors that broadcast together.
        dim: The dimension that each vector lies along. The default is 1, not -1.
        eps: No vector's length counts as less than this, so a zero vector gives 0.

    Differences from PyTorch:
        For a vector shorter than `eps`, the gradient is that of the value returned.

    Examples:
        >>> x = fl.tensor([[2.0, 0.0], [0.0, 4.0], [-1.0, 0.0]])
        >>> F.cosine_similarity(x, fl.tensor([[1.0, 0.0]])).tolist()
        [1.0, 0.0, -1.0]
    """

def count_nonzero(
    input: TensorLike, dim: builtins.int | Sequence[builtins.int] | None = None
) -> Tensor:
    """How many elements are not zero."""

def cov(
    input: TensorLike,
    *,
    correction: builtins.int = 1,
    fweights: TensorLike | None = None,
    aweights: TensorLike | None = None,
) -> Tensor:
    """The covariance matrix of the rows of `input`, whose columns are observations.

    `fweights` says how often each observation occurs, and `aweights` how much it matters.
    """

def cross(input: TensorLike, other: TensorLike, dim: builtins.int | None = None) -> Tensor:
    """`linalg.cross`, except that `dim` defaults to the first dimension of size 3."""

def cummax(input: TensorLike, dim: builtins.int) -> ValuesIndices:
    """The running maximum along `dim`, and the latest index that attains it."""

def cummin(input: TensorLike, dim: builtins.int) -> ValuesIndices:
    """The running minimum along `dim`, and the latest index that attains it."""

def cumprod(input: TensorLike, dim: builtins.int, *, dtype: np.dtype[Any] | None = None) -> Tensor:
    """The running product along `dim`."""

def cumsum(input: TensorLike, dim: builtins.int, *, dtype: np.dtype[Any] | None = None) -> Tensor:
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

def cumulative_trapezoid(
    y: TensorLike,
    x: TensorLike | None = None,
    *,
    dx: TensorLike | builtins.float | None = None,
    dim: builtins.int = -1,
) -> Tensor:
    """`trapezoid` up to each point after the first.

    Differences from PyTorch:
        Integers do not wrap around in its sums and differences.
    """

def deg2rad(input: TensorLike) -> Tensor:
    """Degrees to radians."""

def det(A: TensorLike) -> Tensor:
    """The determinant.

    Differences from PyTorch:
        Derivatives of every order are exact at singular matrices.
    """

def detach(input: TensorLike) -> Tensor:
    """The same values, as a constant to every transform and at every order."""

def diag(input: TensorLike, diagonal: builtins.int = 0) -> Tensor:
    """A matrix with this vector on a diagonal, or a diagonal of this matrix."""

def diag_embed(
    input: TensorLike, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1
) -> Tensor:
    """Square matrices, in the planes `dim1` by `dim2`, with the last dimension on a diagonal."""

def diagflat(input: TensorLike, offset: builtins.int = 0) -> Tensor:
    """A matrix with all the input's elements on a diagonal."""

def diagonal(
    input: TensorLike, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
) -> Tensor:
    """The diagonals of the planes `dim1` by `dim2`, along a new last dimension."""

def diagonal_scatter(
    input: TensorLike,
    src: TensorLike,
    offset: builtins.int = 0,
    dim1: builtins.int = 0,
    dim2: builtins.int = 1,
) -> Tensor:
    """A copy with `src` in place of `input.diagonal(offset, dim1, dim2)`."""

def diff(
    input: TensorLike,
    n: builtins.int = 1,
    dim: builtins.int = -1,
    prepend: TensorLike | None = None,
    append: TensorLike | None = None,
) -> Tensor:
    """Each element minus the one before it along `dim`, `n` times over."""

def digamma(input: TensorLike) -> Tensor:
    """The derivative of `lgamma`."""

def dist(input: TensorLike, other: TensorLike, p: builtins.float = 2) -> Tensor:
    """The `p`-norm of `input - other`."""

def div(
    input: TensorLike | builtins.float,
    other: TensorLike | builtins.float,
    *,
    rounding_mode: str | None = None,
) -> Tensor:
    """`input / other`. With `rounding_mode` "floor" or "trunc", integers stay integers.

    Differences from PyTorch:
        In half precision, `trunc` cuts the float32 quotient; PyTorch rounds it first.
    """

def divide(
    input: TensorLike | builtins.float,
    other: TensorLike | builtins.float,
    *,
    rounding_mode: str | None = None,
) -> Tensor:
    """`input / other`. With `rounding_mode` "floor" or "trunc", integers stay integers.

    Differences from PyTorch:
        In half precision, `trunc` cuts the float32 quotient; PyTorch rounds it first.
    """

def dot(input: TensorLike, tensor: TensorLike) -> Tensor:
    """The sum of the products of two vectors' elements, with no conjugate."""

def dsplit(
    input: TensorLike, indices_or_sections: builtins.int | Sequence[builtins.int]
) -> tuple[Tensor, ...]:
    """Split into equal pieces, or at indices, along dimension 2."""

def dstack(tensors: Sequence[TensorLike]) -> Tensor:
    """Join along dimension 2, after `atleast_3d`."""

def einsum(*args: Any) -> Tensor:
    """Sums of products in Einstein's notation: `einsum("ij,jk->ik", a, b)`.

    A letter that the output lacks is summed over, and `...` stands for batch dimensions, which
    broadcast. Three or more operands are contracted in an order that keeps the cost low.

    Args:
        *args: The equation and then the operands, which may come as one list. Or each operand
            followed by a list of integer labels, and last the output's labels.

    Examples:
        >>> x = fl.tensor([[1.0, 2.0], [3.0, 4.0]])
        >>> fl.einsum("ij,ij->i", x, x).tolist()
        [5.0, 25.0]
        >>> tuple(fl.einsum("...qd,...kd->...qk", fl.ones(8, 2, 4), fl.ones(8, 3, 4)).shape)
        (8, 2, 3)
    """

def empty(
    *size: Any,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A tensor of zeros: there is no uninitialised memory.

    Differences from PyTorch:
        Gives zeros.
    """

def empty_like(
    input: TensorLike,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Zeros in the shape of `input`: there is no uninitialised memory.

    Differences from PyTorch:
        Gives zeros.
    """

def eq(input: TensorLike, other: TensorLike) -> Tensor:
    """`input == other`."""

def equal(input: TensorLike, other: TensorLike) -> builtins.bool:
    """Whether the two have the same shape and elements, as a Python bool."""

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

def erfinv(input: TensorLike) -> Tensor:
    """The inverse of `erf`."""

def exp(input: TensorLike) -> Tensor:
    """The exponential.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([0.0, 1.0]).exp()
        tensor([1.0000, 2.7183])
    """

def exp2(input: TensorLike) -> Tensor:
    """`2 ** input`."""

def expm1(input: TensorLike) -> Tensor:
    """`exp(input) - 1`, accurate near 0."""

def eye(
    n: builtins.int,
    m: builtins.int | None = None,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """The `n` by `m` matrix with ones on its diagonal; square by default."""

def fill(input: TensorLike, value: TensorLike | builtins.float) -> Tensor:
    """`value` in the shape and dtype of `input`."""

def fix(input: TensorLike) -> Tensor:
    """Round towards 0."""

def flatten(input: TensorLike, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim`, both included, into one.

    Args:
        input: The tensor.
        start_dim: The first dimension to merge. Pass 1 to keep a batch apart.
        end_dim: The last dimension to merge.

    Examples:
        >>> tuple(fl.zeros(8, 3, 4).flatten(1).shape)
        (8, 12)
    """

def flip(
    input: TensorLike, dims: builtins.int | Sequence[builtins.int], *more: builtins.int
) -> Tensor:
    """Reverse the order of the entries along `dims`."""

def fliplr(input: TensorLike) -> Tensor:
    """Reverse dimension 1."""

def flipud(input: TensorLike) -> Tensor:
    """Reverse dimension 0."""

def float_power(
    input: TensorLike | builtins.float, exponent: TensorLike | builtins.float
) -> Tensor:
    """`input ** exponent` in double precision, whatever the operands' dtypes.

    Differences from PyTorch:
        Without JAX's x64 flag it computes in single precision.
    """

def floor(input: TensorLike) -> Tensor:
    """Round down."""

def floor_divide(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """`input // other`: the quotient, rounded down."""

def fmax(input: TensorLike, other: TensorLike) -> Tensor:
    """The larger of each pair, ignoring a NaN. A tie gives the gradient to `input`."""

def fmin(input: TensorLike, other: TensorLike) -> Tensor:
    """The smaller of each pair, ignoring a NaN. A tie gives the gradient to `input`."""

def fmod(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """The remainder that has the sign of `input`, as in C."""

def frac(input: TensorLike) -> Tensor:
    """The fractional part, with the sign of `input`."""

def frexp(input: TensorLike) -> MantissaExponent:
    """A mantissa of magnitude in `[0.5, 1)` and an int32 exponent, which `ldexp` puts together."""

def from_dlpack(ext_tensor: Any) -> Tensor:
    """A copy of any array that has a `__dlpack__` method.

    Differences from PyTorch:
        Copies, since the source could change.
    """

def from_numpy(ndarray: Any) -> Tensor:
    """A copy of a NumPy array.

    Differences from PyTorch:
        Copies, since the source could change.
    """

def full(
    size: Sequence[builtins.int],
    fill_value: TensorLike | builtins.float,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A tensor that holds `fill_value` everywhere, by default in that value's dtype.

    Args:
        size: The shape, as a sequence.
        fill_value: A number, or a 0-d tensor, to which gradients flow back.
        dtype: The type of the elements, by default that of `fill_value`.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> fl.full((3,), 0.5)
        tensor([0.5000, 0.5000, 0.5000])
    """

def full_like(
    input: TensorLike,
    fill_value: TensorLike | builtins.float,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """`fill_value` in the shape of `input`, and by default in its dtype."""

def gather(
    input: TensorLike, dim: builtins.int, index: TensorLike, *, sparse_grad: builtins.bool = False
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

def gcd(input: TensorLike, other: TensorLike) -> Tensor:
    """The greatest common divisor. That of 0 and 0 is 0."""

def ge(input: TensorLike, other: TensorLike) -> Tensor:
    """`input >= other`."""

def ger(input: TensorLike, vec2: TensorLike) -> Tensor:
    """The matrix of all products of two vectors' elements."""

def gradient(
    input: TensorLike,
    *,
    spacing: Any | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    edge_order: builtins.int = 1,
) -> tuple[Tensor, ...]:
    """Central differences along each `dim`, and one-sided ones of `edge_order` at the ends.

    `spacing` is one number, or a list with a number or a vector of coordinates for each `dim`.

    Differences from PyTorch:
        Integers do not wrap around in its sums and differences.
    """

def greater(input: TensorLike, other: TensorLike) -> Tensor:
    """`input > other`."""

def greater_equal(input: TensorLike, other: TensorLike) -> Tensor:
    """`input >= other`."""

def group_norm(
    input: TensorLike,
    num_groups: builtins.int,
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    eps: TensorLike | builtins.float = 1e-05,
) -> Tensor:
    """Normalise each group of channels of each example."""

def gt(input: TensorLike, other: TensorLike) -> Tensor:
    """`input > other`."""

def hamming_window(
    window_length: builtins.int,
    periodic: builtins.bool = True,
    alpha: TensorLike | builtins.float = 0.54,
    beta: TensorLike | builtins.float = 0.46,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """`alpha - beta * cos`, over one period. See `hann_window` for `periodic`."""

def hann_window(
    window_length: builtins.int,
    periodic: builtins.bool = True,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A raised cosine. A `periodic` one, which suits `stft`, leaves out its last zero."""

def hardshrink(input: TensorLike, lambd: TensorLike | builtins.float = 0.5) -> Tensor:
    """0 within `lambd` of 0, and `input` elsewhere."""

def heaviside(input: TensorLike, values: TensorLike | builtins.float) -> Tensor:
    """The step function: 0 below 0, `values` at 0, and 1 above."""

def histc(
    input: TensorLike,
    bins: builtins.int = 100,
    min: TensorLike | builtins.float = 0,
    max: TensorLike | builtins.float = 0,
) -> Tensor:
    """The counts in equal bins from `min` to `max`; if those are equal, over the data's range.

    Differences from PyTorch:
        Half precision is binned in float32, so rounding moves no element to another bin.
    """

def histogram(
    input: TensorLike,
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
    input: TensorLike, indices_or_sections: builtins.int | Sequence[builtins.int]
) -> tuple[Tensor, ...]:
    """Split into equal pieces, or at indices, along dimension 1; a vector, along its length."""

def hstack(tensors: Sequence[TensorLike]) -> Tensor:
    """Join vectors end to end, or larger tensors along dimension 1."""

def hypot(input: TensorLike, other: TensorLike) -> Tensor:
    """`sqrt(input ** 2 + other ** 2)`, without overflow.

    Differences from PyTorch:
        At the origin the gradient is 0, as for a norm, not NaN.
    """

def i0(input: TensorLike) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""

def igamma(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """The regularised lower incomplete gamma function, of shape `input` at the point `other`.

    Differences from PyTorch:
        `input` has a first derivative, which PyTorch lacks; its second raises.
    """

def igammac(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """`1 - igamma(input, other)`, accurate in the upper tail.

    Differences from PyTorch:
        `input` has a first derivative, which PyTorch lacks; its second raises.
    """

def imag(input: TensorLike) -> Tensor:
    """The imaginary part of a complex tensor."""

def index_add(
    input: TensorLike,
    dim: builtins.int,
    index: TensorLike,
    source: TensorLike,
    *,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """A copy with `alpha * source` added to the slices along `dim` that `index` names."""

def index_copy(
    input: TensorLike, dim: builtins.int, index: TensorLike, source: TensorLike
) -> Tensor:
    """A copy with `source` in the slices along `dim` that `index` names.

    Differences from PyTorch:
        Of values put at one position, only the last gets a gradient.
    """

def index_fill(
    input: TensorLike, dim: builtins.int, index: TensorLike, value: TensorLike | builtins.float
) -> Tensor:
    """A copy with `value` throughout the slices along `dim` that `index` names."""

def index_put(
    input: TensorLike,
    indices: Sequence[TensorLike | None],
    values: TensorLike,
    accumulate: builtins.bool = False,
) -> Tensor:
    """A copy with `values` at `indices`, a tensor for each dimension; or added, to `accumulate`.

    Differences from PyTorch:
        Of values put at one position, only the last gets a gradient.
    """

def index_reduce(
    input: TensorLike,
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

def index_select(input: TensorLike, dim: builtins.int, index: TensorLike) -> Tensor:
    """The slices along `dim` that the vector `index` names.

    Args:
        input: The tensor to read from.
        dim: The dimension to pick along.
        index: A vector of integers from 0, which may repeat.

    Examples:
        >>> fl.tensor([[1, 2, 3], [4, 5, 6]]).index_select(1, fl.tensor([2, 0])).tolist()
        [[3, 1], [6, 4]]
    """

def inner(input: TensorLike, other: TensorLike) -> Tensor:
    """Contract the last dimension of each operand. A scalar just multiplies."""

def inverse(A: TensorLike) -> Tensor:
    """The inverse. To multiply by it, `solve` is faster and more exact."""

def is_complex(input: TensorLike) -> builtins.bool:
    """Whether the dtype is complex."""

def is_floating_point(input: TensorLike) -> builtins.bool:
    """Whether the dtype is a real floating one."""

def is_nonzero(input: TensorLike) -> builtins.bool:
    """Whether the one element is not zero."""

def is_same_size(input: TensorLike, other: TensorLike) -> builtins.bool:
    """Whether the two have the same shape."""

def is_signed(input: TensorLike) -> builtins.bool:
    """Whether the dtype can hold negative numbers."""

def isclose(
    input: TensorLike | builtins.float,
    other: TensorLike | builtins.float,
    rtol: TensorLike | builtins.float = 1e-05,
    atol: TensorLike | builtins.float = 1e-08,
    equal_nan: builtins.bool = False,
) -> Tensor:
    """Whether `abs(input - other) <= atol + rtol * abs(other)`, or the two are equal."""

def isfinite(input: TensorLike) -> Tensor:
    """Whether the element is neither infinite nor NaN."""

def isin(
    elements: TensorLike | builtins.float,
    test_elements: TensorLike | builtins.float,
    *,
    assume_unique: builtins.bool = False,
    invert: builtins.bool = False,
) -> Tensor:
    """Whether each of `elements` is among `test_elements`. It never needs `assume_unique`."""

def isinf(input: TensorLike) -> Tensor:
    """Whether the element is infinite."""

def isnan(input: TensorLike) -> Tensor:
    """Whether the element is NaN."""

def isneginf(input: TensorLike) -> Tensor:
    """Whether the element is negative infinity."""

def isposinf(input: TensorLike) -> Tensor:
    """Whether the element is positive infinity."""

def isreal(input: TensorLike) -> Tensor:
    """Whether the element's imaginary part is 0."""

def istft(
    input: TensorLike,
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

def kaiser_window(
    window_length: builtins.int,
    periodic: builtins.bool = True,
    beta: TensorLike | builtins.float = 12.0,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """`i0(beta * sqrt(1 - x**2)) / i0(beta)`, for `x` from -1 to 1.

    Differences from PyTorch:
        A large `beta` does not overflow.
    """

def kron(input: TensorLike, other: TensorLike) -> Tensor:
    """The Kronecker product: a block `x * other` for each element `x` of `input`."""

def kthvalue(
    input: TensorLike, k: builtins.int, dim: builtins.int = -1, keepdim: builtins.bool = False
) -> ValuesIndices:
    """The `k`-th smallest element along `dim`, counting from 1."""

def layer_norm(
    input: TensorLike,
    normalized_shape: builtins.int | Sequence[builtins.int],
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    eps: TensorLike | builtins.float = 1e-05,
) -> Tensor:
    """Normalise over the last dimensions, whose sizes are `normalized_shape`.

    Args:
        input: a floating-point tensor.
        normalized_shape: the last one or more sizes of `input`.
        weight, bias: a factor and an offset for the result, each of `normalized_shape`, or None.
        eps: added to the variance before its root is taken.

    Examples:
        >>> F.layer_norm(fl.tensor([[1.0, 2.0, 3.0]]), (3,))
        tensor([[-1.2247,  0.0000,  1.2247]])
    """

def lcm(input: TensorLike, other: TensorLike) -> Tensor:
    """The least common multiple, and 0 where either operand is 0."""

def ldexp(input: TensorLike, other: TensorLike) -> Tensor:
    """`input * 2 ** other`, even where the power alone would overflow."""

def le(input: TensorLike, other: TensorLike) -> Tensor:
    """`input <= other`."""

def lerp(input: TensorLike, end: TensorLike, weight: TensorLike) -> Tensor:
    """`input + weight * (end - input)`, which is exactly `end` at weight 1."""

def less(input: TensorLike, other: TensorLike) -> Tensor:
    """`input < other`."""

def less_equal(input: TensorLike, other: TensorLike) -> Tensor:
    """`input <= other`."""

def lgamma(input: TensorLike) -> Tensor:
    """The logarithm of the gamma function's absolute value."""

def linspace(
    start: Any,
    end: Any,
    steps: builtins.int,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """`steps` evenly spaced values from `start` to `end`, both included.

    Args:
        start: The first value.
        end: The last value.
        steps: How many values there are.
        dtype: The type of the elements, by default float32, or complex64 for complex ends.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Differences from PyTorch:
        Differentiable in `start` and `end`.

    Examples:
        >>> fl.linspace(0, 1, 3)
        tensor([0.0000, 0.5000, 1.0000])
    """

def log(input: TensorLike) -> Tensor:
    """The natural logarithm.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.
            Zero gives -inf, and a negative real number gives NaN.

    Examples:
        >>> fl.tensor([1.0, 10.0]).log()
        tensor([0.0000, 2.3026])
    """

def log10(input: TensorLike) -> Tensor:
    """The logarithm to base 10."""

def log1p(input: TensorLike) -> Tensor:
    """`log(1 + input)`, accurate near 0."""

def log2(input: TensorLike) -> Tensor:
    """The logarithm to base 2."""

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

def logaddexp(input: TensorLike, other: TensorLike) -> Tensor:
    """`log(exp(input) + exp(other))`, without overflow.

    Differences from PyTorch:
        Where both operands are -inf the gradient is 0, not NaN.
    """

def logaddexp2(input: TensorLike, other: TensorLike) -> Tensor:
    """`log2(2 ** input + 2 ** other)`, without overflow.

    Differences from PyTorch:
        Where both operands are -inf the gradient is 0, not NaN.
    """

def logcumsumexp(input: TensorLike, dim: builtins.int) -> Tensor:
    """`log(cumsum(exp(input)))`, without overflow. An element of -inf has a zero gradient.

    Differences from PyTorch:
        Its derivatives keep their digits at large logits, and are 0 at -inf.
    """

def logdet(input: TensorLike) -> Tensor:
    """The logarithm of the determinant. It is NaN for a negative one, unless `input` is complex."""

def logical_and(input: TensorLike, other: TensorLike) -> Tensor:
    """Whether both are nonzero."""

def logical_not(input: TensorLike) -> Tensor:
    """Whether the element is zero."""

def logical_or(input: TensorLike, other: TensorLike) -> Tensor:
    """Whether either is nonzero."""

def logical_xor(input: TensorLike, other: TensorLike) -> Tensor:
    """Whether exactly one is nonzero."""

def logit(input: TensorLike, eps: TensorLike | builtins.float | None = None) -> Tensor:
    """The inverse of `sigmoid`. With `eps`, the input is first clamped to `[eps, 1 - eps]`."""

def logspace(
    start: Any,
    end: Any,
    steps: builtins.int,
    base: builtins.float = 10.0,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """`base` to the power of `steps` evenly spaced values from `start` to `end`.

    Differences from PyTorch:
        Differentiable in `start` and `end`.
    """

def logsumexp(
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None,
    keepdim: builtins.bool = False,
) -> Tensor:
    """`log(exp(input).sum(dim))`, without overflow. A row of -inf has a zero gradient.

    Differences from PyTorch:
        A row of -inf has gradient 0, not NaN.
    """

def lt(input: TensorLike, other: TensorLike) -> Tensor:
    """`input < other`."""

def lu_unpack(
    LU_data: TensorLike,
    LU_pivots: TensorLike,
    unpack_data: builtins.bool = True,
    unpack_pivots: builtins.bool = True,
) -> PLU:
    """`P`, `L` and `U` from the result of `linalg.lu_factor`. An unwanted part is empty."""

def masked_fill(input: TensorLike, mask: TensorLike, value: TensorLike | builtins.float) -> Tensor:
    """`input`, with `value` where `mask` holds. The dtype stays that of `input`.

    Args:
        input: a tensor.
        mask: a tensor of booleans that broadcasts with `input`.
        value: a number or a 0-d tensor.

    Examples:
        >>> fl.tensor([1, 2, 3]).masked_fill(fl.tensor([True, False, True]), 0)
        tensor([0, 2, 0])
    """

def masked_scatter(input: TensorLike, mask: TensorLike, source: TensorLike) -> Tensor:
    """A copy with the elements of `source`, in order, where `mask` is true."""

def masked_select(input: TensorLike, mask: TensorLike) -> Tensor:
    """The entries where `mask` is true, as a vector. The two broadcast."""

def matmul(input: TensorLike, other: TensorLike) -> Tensor:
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

def matrix_exp(input: TensorLike) -> Tensor:
    """The exponential of a square matrix: the sum of `A ** k / k!`.

    Differences from PyTorch:
        Half precision is computed in float32, where PyTorch may give NaN.
    """

def matrix_power(input: TensorLike, n: builtins.int) -> Tensor:
    """The product of `n` copies of a square matrix, or of `-n` copies of its inverse."""

def max(
    input: TensorLike,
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

def max_pool1d(
    input: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    padding: builtins.int | Sequence[builtins.int] = 0,
    dilation: builtins.int | Sequence[builtins.int] = 1,
    ceil_mode: builtins.bool = False,
    return_indices: builtins.bool = False,
) -> Any:
    """The largest element in each window of `[batch, channels, length]`."""

def max_pool2d(
    input: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    padding: builtins.int | Sequence[builtins.int] = 0,
    dilation: builtins.int | Sequence[builtins.int] = 1,
    ceil_mode: builtins.bool = False,
    return_indices: builtins.bool = False,
) -> Any:
    """The largest element in each window of `[batch, channels, height, width]`.

    Args:
        input: The images. The batch dimension may be left out.
        kernel_size: The window's size. Like the other sizes, it is one number or a (height, width)
            pair.
        stride: The step from one window to the next, by default `kernel_size`.
        padding: How many elements to add on each side. They are never the maximum.
        dilation: The step between the elements of a window.
        ceil_mode: Whether to keep a last window that reaches past the end.
        return_indices: Whether to return each maximum's flat position in its image too.

    Examples:
        >>> F.max_pool2d(fl.arange(8.0).view(1, 1, 2, 4), 2)
        tensor([[[[5., 7.]]]])
    """

def max_pool3d(
    input: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    padding: builtins.int | Sequence[builtins.int] = 0,
    dilation: builtins.int | Sequence[builtins.int] = 1,
    ceil_mode: builtins.bool = False,
    return_indices: builtins.bool = False,
) -> Any:
    """The largest element in each window of `[batch, channels, depth, height, width]`."""

def maximum(input: TensorLike, other: TensorLike) -> Tensor:
    """The larger of each pair, or NaN if either is. A tie splits the gradient evenly."""

def mean(
    input: TensorLike,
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

def median(
    input: TensorLike, dim: builtins.int | None = None, keepdim: builtins.bool = False
) -> Any:
    """The middle element, or the lower of two; NaN if there is one. With `dim`, its index too.

    Differences from PyTorch:
        It raises for an empty tensor of integers.
    """

def meshgrid(
    *tensors: TensorLike | Sequence[TensorLike], indexing: str | None = None
) -> tuple[Tensor, ...]:
    """Each vector spread over the grid that they span. "xy" indexing swaps the first two axes."""

def min(
    input: TensorLike,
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

def minimum(input: TensorLike, other: TensorLike) -> Tensor:
    """The smaller of each pair, or NaN if either is. A tie splits the gradient evenly."""

def mm(input: TensorLike, mat2: TensorLike) -> Tensor:
    """The product of two matrices."""

def mode(
    input: TensorLike, dim: builtins.int = -1, keepdim: builtins.bool = False
) -> ValuesIndices:
    """The smallest of the most frequent elements along `dim`, and its last index."""

def moveaxis(
    input: TensorLike,
    source: builtins.int | Sequence[builtins.int],
    destination: builtins.int | Sequence[builtins.int],
) -> Tensor:
    """Move the dimensions `source` to the positions `destination`. The rest keep their order."""

def movedim(
    input: TensorLike,
    source: builtins.int | Sequence[builtins.int],
    destination: builtins.int | Sequence[builtins.int],
) -> Tensor:
    """Move the dimensions `source` to the positions `destination`. The rest keep their order."""

def msort(input: TensorLike) -> Tensor:
    """The values sorted along the first dimension."""

def mul(input: TensorLike, other: TensorLike) -> Tensor:
    """`input * other`.

    Args:
        input, other: tensors or numbers, which broadcast together.

    Examples:
        >>> fl.mul(fl.tensor([1, 2]), 0.5)
        tensor([0.5000, 1.0000])
    """

def multinomial(
    input: TensorLike,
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

def multiply(input: TensorLike, other: TensorLike) -> Tensor:
    """`input * other`.

    Args:
        input, other: tensors or numbers, which broadcast together.

    Examples:
        >>> fl.mul(fl.tensor([1, 2]), 0.5)
        tensor([0.5000, 1.0000])
    """

def mv(input: TensorLike, vec: TensorLike) -> Tensor:
    """The product of a matrix and a vector."""

def mvlgamma(input: TensorLike, p: builtins.int) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""

def nan_to_num(
    input: TensorLike,
    nan: TensorLike | builtins.float | None = 0.0,
    posinf: TensorLike | builtins.float | None = None,
    neginf: TensorLike | builtins.float | None = None,
) -> Tensor:
    """Replace NaN and the infinities; by default, with 0 and the dtype's extremes."""

def nanmean(
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: np.dtype[Any] | None = None,
) -> Tensor:
    """The mean of the elements that are not NaN."""

def nanmedian(
    input: TensorLike, dim: builtins.int | None = None, keepdim: builtins.bool = False
) -> Any:
    """`median` of the elements that are not NaN.

    Differences from PyTorch:
        It raises for an empty tensor of integers.
    """

def nanquantile(
    input: TensorLike,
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
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: np.dtype[Any] | None = None,
) -> Tensor:
    """The sum of the elements that are not NaN."""

def narrow(
    input: TensorLike, dim: builtins.int, start: TensorLike | builtins.int, length: builtins.int
) -> Tensor:
    """`length` consecutive entries along `dim`, from `start`, which may be traced."""

def ne(input: TensorLike, other: TensorLike) -> Tensor:
    """`input != other`."""

def neg(input: TensorLike) -> Tensor:
    """`-input`."""

def negative(input: TensorLike) -> Tensor:
    """`-input`."""

def nextafter(input: TensorLike, other: TensorLike) -> Tensor:
    """The next floating-point number after `input`, in the direction of `other`."""

def nonzero(input: TensorLike, *, as_tuple: builtins.bool = False) -> Any:
    """The positions of the nonzero entries: one to a row, or as a vector for each dimension."""

def nonzero_static(
    input: TensorLike, *, size: builtins.int, fill_value: builtins.int = -1
) -> Tensor:
    """As `nonzero`, but cut to `size` rows or padded with `fill_value`, so it works under `jit`."""

def norm(
    input: TensorLike,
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

def normal(
    mean: TensorLike | builtins.float = 0.0,
    std: TensorLike | builtins.float = 1.0,
    size: Sequence[builtins.int] | None = None,
    *,
    key: TensorLike | builtins.int | None = None,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Normal values. `mean` and `std` are tensors that broadcast, or numbers with a `size`.

    As in PyTorch, no gradient flows back to them; `mean + std * fl.randn_like(mean)` has one.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def not_equal(input: TensorLike, other: TensorLike) -> Tensor:
    """`input != other`."""

def numel(input: TensorLike) -> builtins.int:
    """The number of elements."""

def ones(
    *size: Any,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A tensor of ones.

    Args:
        *size: The shape, as several integers or as one sequence.
        dtype: The type of the elements, by default float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> fl.ones(2, dtype=fl.bool)
        tensor([True, True])
    """

def ones_like(
    input: TensorLike,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Ones in the shape of `input`, and by default in its dtype."""

def outer(input: TensorLike, vec2: TensorLike) -> Tensor:
    """The matrix of all products of two vectors' elements."""

def pairwise_distance(
    x1: TensorLike,
    x2: TensorLike,
    p: builtins.float = 2.0,
    eps: TensorLike | builtins.float = 1e-06,
    keepdim: builtins.bool = False,
) -> Tensor:
    """The `p`-norm of `x1 - x2 + eps` along the last dimension.

    Differences from PyTorch:
        Integers are converted first, so they do not wrap around.
    """

def pca_lowrank(
    A: TensorLike,
    q: builtins.int | None = None,
    center: builtins.bool = True,
    niter: builtins.int = 2,
    *,
    key: TensorLike | builtins.int | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """`svd_lowrank` of the centred rows of `A`. The columns of `V` are the principal directions.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def pdist(input: TensorLike, p: builtins.float = 2) -> Tensor:
    """The distance between each pair of rows: the upper triangle of `cdist(input, input, p)`."""

def permute(
    input: TensorLike, dims: builtins.int | Sequence[builtins.int] = ..., *more: builtins.int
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

def pinverse(input: TensorLike, rcond: TensorLike | builtins.float = 1e-15) -> Tensor:
    """`linalg.pinv`, with a default tolerance that keeps nearly every singular value."""

def pixel_shuffle(input: TensorLike, upscale_factor: builtins.int) -> Tensor:
    """Spread `[..., C * r * r, H, W]` out to `[..., C, H * r, W * r]`."""

def pixel_unshuffle(input: TensorLike, downscale_factor: builtins.int) -> Tensor:
    """Pack `[..., C, H * r, W * r]` into `[..., C * r * r, H, W]`."""

def poisson(input: TensorLike, *, key: TensorLike | builtins.int | None = None) -> Tensor:
    """Counts from Poisson distributions with the rates in `input`, in its dtype.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def polar(abs: TensorLike, angle: TensorLike) -> Tensor:
    """`abs * exp(1j * angle)`."""

def polygamma(n: builtins.int, input: TensorLike) -> Tensor:
    """The `n`th derivative of `digamma`.

    Differences from PyTorch:
        With `n=1` it is inf at the negative integers and accurate near them; PyTorch is neither.
    """

def positive(input: TensorLike) -> Tensor:
    """`+input`."""

def pow(input: TensorLike | builtins.float, exponent: TensorLike | builtins.float) -> Tensor:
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

def prelu(input: TensorLike, weight: TensorLike) -> Tensor:
    """`leaky_relu` with a learnt slope: one in all, or one for each channel (dimension 1)."""

def prod(
    input: TensorLike,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: np.dtype[Any] | None = None,
) -> Tensor:
    """The product along `dim`, or of all elements."""

def promote_tensors(*tensors: TensorLike | builtins.float) -> tuple[Tensor, ...]:
    """The same values, each in the dtype that arithmetic on all of them would have."""

def put(
    input: TensorLike, index: TensorLike, source: TensorLike, accumulate: builtins.bool = False
) -> Tensor:
    """A copy with `source` at `index` of the flattened input; or added there, to `accumulate`.

    Differences from PyTorch:
        Of values put at one position, only the last gets a gradient.
    """

def quantile(
    input: TensorLike,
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

def rad2deg(input: TensorLike) -> Tensor:
    """Radians to degrees."""

def rand(
    *size: Any,
    key: TensorLike | builtins.int | None = None,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Uniform values in [0, 1).

    Args:
        *size: The shape, as several integers or as one sequence.
        key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.
        dtype: The type of the elements, by default float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.

    Examples:
        >>> x = fl.rand(2, 3, key=0)
        >>> x.shape == (2, 3) and bool(((0 <= x) & (x < 1)).all())
        True
    """

def rand_like(
    input: TensorLike,
    *,
    key: TensorLike | builtins.int | None = None,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Uniform values in [0, 1), in the shape of `input` and by default in its dtype.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def randint(
    low: Any = None,
    high: Any = None,
    size: Any = None,
    *,
    key: TensorLike | builtins.int | None = None,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Uniform integers in [low, high). `randint(high, size)` starts at 0.

    Args:
        low: The least value that can be drawn. It may be a tensor, and so may `high`.
        high: One more than the greatest.
        size: The shape, as a tuple. `()` gives one number.
        key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.
        dtype: The type of the elements, by default int64.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.

    Examples:
        >>> sorted(set(fl.randint(1, 7, (100,), key=0).tolist()))
        [1, 2, 3, 4, 5, 6]
    """

def randint_like(
    input: TensorLike,
    low: Any = None,
    high: Any = None,
    *,
    key: TensorLike | builtins.int | None = None,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Uniform integers in [low, high), in the shape of `input` and by default in its dtype.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def randn(
    *size: Any,
    key: TensorLike | builtins.int | None = None,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Normal values with mean 0 and variance 1.

    Args:
        *size: The shape, as several integers or as one sequence.
        key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.
        dtype: The type of the elements, by default float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.

    Examples:
        >>> with fl.rng(0):
        ...     x = fl.randn(10000)
        >>> round(x.mean().item()), round(x.std().item())
        (0, 1)
    """

def randn_like(
    input: TensorLike,
    *,
    key: TensorLike | builtins.int | None = None,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Standard normal values, in the shape of `input` and by default in its dtype.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def randperm(
    n: builtins.int,
    *,
    key: TensorLike | builtins.int | None = None,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """The integers from 0 to `n - 1`, in random order.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def ravel(input: TensorLike) -> Tensor:
    """All the elements, as a vector."""

def real(input: TensorLike) -> Tensor:
    """The real part."""

def rearrange(
    tensor: TensorLike | Sequence[TensorLike], pattern: str, **axes_lengths: builtins.int
) -> Tensor:
    """Reorder, split and merge dimensions by an einops pattern, as in `"b c h w -> b (h w) c"`.

    A list of tensors is stacked first. `axes_lengths` gives the sizes that the shape leaves open.
    """

def reciprocal(input: TensorLike) -> Tensor:
    """`1 / input`."""

def relu(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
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

def remainder(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """`input % other`, which has the sign of `other`."""

def renorm(
    input: TensorLike, p: builtins.float, dim: builtins.int, maxnorm: TensorLike | builtins.float
) -> Tensor:
    """Scale down each slice `input.select(dim, i)` whose `p`-norm exceeds `maxnorm`."""

def repeat_interleave(
    input: TensorLike,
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
    input: TensorLike, shape: builtins.int | Sequence[builtins.int] = ..., *more: builtins.int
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

def resolve_conj(input: TensorLike) -> Tensor:
    """The same tensor: conjugates and negations are never lazy."""

def resolve_neg(input: TensorLike) -> Tensor:
    """The same tensor: conjugates and negations are never lazy."""

def rms_norm(
    input: TensorLike,
    normalized_shape: builtins.int | Sequence[builtins.int],
    weight: TensorLike | None = None,
    eps: TensorLike | builtins.float | None = None,
) -> Tensor:
    """Divide by the root mean square over the last dimensions, whose sizes are given."""

def roll(
    input: TensorLike,
    shifts: TensorLike | builtins.int | Sequence[builtins.int],
    dims: builtins.int | Sequence[builtins.int] | None = None,
) -> Tensor:
    """Shift entries along `dims`, wrapping around the end. Without `dims`, as one vector."""

def rot90(input: TensorLike, k: builtins.int = 1, dims: Sequence[builtins.int] = ...) -> Tensor:
    """Turn by `k` right angles, from the first of `dims` towards the second."""

def round(input: TensorLike, decimals: builtins.int = 0) -> Tensor:
    """Round to the nearest multiple of `10 ** -decimals`. A tie goes to the even one.

    Differences from PyTorch:
        `decimals` never makes a finite number overflow.
    """

def row_stack(tensors: Sequence[TensorLike]) -> Tensor:
    """Join along dimension 0, with each vector as a row."""

def rrelu(
    input: TensorLike,
    lower: TensorLike | builtins.float = 0.125,
    upper: TensorLike | builtins.float = 0.3333333333333333,
    training: builtins.bool = False,
    inplace: builtins.bool = False,
    *,
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """A leaky ReLU whose slopes are uniform in [lower, upper] in training, and else the mean.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator. With `inplace=True`, the
        input stays as it was, except under `fl.functionalize`.
    """

def rsqrt(input: TensorLike) -> Tensor:
    """`1 / sqrt(input)`."""

def rsub(
    input: TensorLike | builtins.float,
    other: TensorLike | builtins.float,
    *,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """`other - alpha * input`."""

def scalar_tensor(
    s: TensorLike | builtins.float,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A 0-d tensor that holds the number `s`, by default as float32."""

def scale(input: TensorLike, other: TensorLike) -> Tensor:
    """`input * other`, except that a zero in either factor wins over inf and NaN.

    A rule that multiplies its cotangent by its slope with this keeps a zero cotangent zero, so a
    branch that `where` drops cannot spoil the gradient.
    """

def scatter(
    input: TensorLike,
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

def scatter_add(input: TensorLike, dim: builtins.int, index: TensorLike, src: TensorLike) -> Tensor:
    """A copy with `src` added along `dim`: for `dim=1`, `out[i, index[i, j]] += src[i, j]`."""

def scatter_reduce(
    input: TensorLike,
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

def searchsorted(
    sorted_sequence: TensorLike,
    input: TensorLike | builtins.float,
    *,
    out_int32: builtins.bool = False,
    right: builtins.bool = False,
    side: str | None = None,
    sorter: TensorLike | None = None,
) -> Tensor:
    """Where each value would go in the last dimension of `sorted_sequence`, to keep it sorted.

    That is before any equal elements, or after them if `right`. `sorter` sorts the sequence first.
    """

def select(input: TensorLike, dim: builtins.int, index: TensorLike | builtins.int) -> Tensor:
    """The slice at `index` along `dim`, without that dimension."""

def select_scatter(
    input: TensorLike, src: TensorLike, dim: builtins.int, index: TensorLike | builtins.int
) -> Tensor:
    """A copy with `src` in place of `input.select(dim, index)`."""

def selu(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """The scaled `elu` of self-normalising networks.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def sgn(input: TensorLike) -> Tensor:
    """`input / abs(input)`, and 0 at 0: `sign`, extended to complex numbers."""

def sigmoid(input: TensorLike) -> Tensor:
    """The logistic function, `1 / (1 + exp(-input))`.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([-2.0, 0.0, 2.0]).sigmoid()
        tensor([0.1192, 0.5000, 0.8808])
    """

def sign(input: TensorLike) -> Tensor:
    """-1, 0 or 1. The sign of NaN is 0."""

def signbit(input: TensorLike) -> Tensor:
    """Whether the sign bit is set, as it is in -0.0."""

def sin(input: TensorLike) -> Tensor:
    """The sine of an angle in radians.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([0.0, 30.0, 90.0]).deg2rad().sin()
        tensor([0.0000, 0.5000, 1.0000])
    """

def sinc(input: TensorLike) -> Tensor:
    """`sin(pi * input) / (pi * input)`, and 1 at 0."""

def sinh(input: TensorLike) -> Tensor:
    """The hyperbolic sine."""

def slice_scatter(
    input: TensorLike,
    src: TensorLike,
    dim: builtins.int = 0,
    start: builtins.int | None = None,
    end: builtins.int | None = None,
    step: builtins.int = 1,
) -> Tensor:
    """A copy with `src` in place of the slice `start:end:step` along `dim`."""

def slogdet(A: TensorLike) -> Slogdet:
    """The sign of the determinant and the logarithm of its size; 0 and -inf if singular."""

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

def sort(
    input: TensorLike,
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
    input: TensorLike,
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
    input: TensorLike, split_sizes: Sequence[builtins.int], dim: builtins.int = 0
) -> tuple[Tensor, ...]:
    """Consecutive pieces of these lengths along `dim`."""

def spmm(input: TensorLike, mat2: TensorLike) -> Tensor:
    """The product of two matrices."""

def sqrt(input: TensorLike) -> Tensor:
    """The square root.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.
            A negative real number gives NaN.

    Examples:
        >>> fl.tensor([4, 9]).sqrt()
        tensor([2., 3.])
    """

def square(input: TensorLike) -> Tensor:
    """`input ** 2`."""

def squeeze(
    input: TensorLike, dim: builtins.int | Sequence[builtins.int] | None = None, *more: builtins.int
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

def stack(tensors: Sequence[TensorLike], dim: builtins.int = 0) -> Tensor:
    """Join tensors of one shape along a new dimension.

    Args:
        tensors: A list or tuple of tensors. They are promoted to one dtype.
        dim: The position of the new dimension in the result.

    Examples:
        >>> fl.stack([fl.zeros(3), fl.ones(3)])
        tensor([[0., 0., 0.],
                [1., 1., 1.]])
    """

def std(
    input: TensorLike,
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

def std_mean(
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
) -> tuple[Tensor, Tensor]:
    """`std` and `mean` over `dim`."""

def stft(
    input: TensorLike,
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
    input: TensorLike | builtins.float,
    other: TensorLike | builtins.float,
    *,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """`input - alpha * other`."""

def subtract(
    input: TensorLike | builtins.float,
    other: TensorLike | builtins.float,
    *,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """`input - alpha * other`."""

def sum(
    input: TensorLike,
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

def svd_lowrank(
    A: TensorLike,
    q: builtins.int | None = 6,
    niter: builtins.int | None = 2,
    M: TensorLike | None = None,
    *,
    key: TensorLike | builtins.int | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """`U, S, V` of rank `q`, such that `U @ S.diag_embed() @ V.mH` is close to `A - M`.

    It projects onto `q` random directions, refined by `niter` steps of subspace iteration.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def swapaxes(input: TensorLike, axis0: builtins.int, axis1: builtins.int) -> Tensor:
    """Swap two dimensions."""

def swapdims(input: TensorLike, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """Swap two dimensions.

    Args:
        input: The tensor.
        dim0: One dimension. A negative one counts from the end.
        dim1: The other.

    Examples:
        >>> fl.tensor([[1, 2, 3], [4, 5, 6]]).transpose(0, 1).tolist()
        [[1, 4], [2, 5], [3, 6]]
    """

def t(input: TensorLike) -> Tensor:
    """The transpose of a matrix. A vector or a scalar stays as it is."""

def take(input: TensorLike, index: TensorLike) -> Tensor:
    """The entries of the flattened input at `index`, in the shape of `index`."""

def take_along_dim(
    input: TensorLike, indices: TensorLike, dim: builtins.int | None = None
) -> Tensor:
    """As `gather`, but the other dimensions broadcast. Without `dim`, both are flattened.

    Differences from PyTorch:
        An index out of range raises, and does not wrap around.
    """

def tan(input: TensorLike) -> Tensor:
    """The tangent of an angle in radians."""

def tanh(input: TensorLike) -> Tensor:
    """The hyperbolic tangent.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([-1.0, 0.0, 20.0]).tanh()
        tensor([-0.7616,  0.0000,  1.0000])
    """

def tensor(
    data: Any,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
    pin_memory: builtins.bool = False,
) -> Tensor:
    """A copy of `data`: a number, nested lists, or an array of NumPy, pandas, JAX or PyTorch.

    As in PyTorch, no gradient flows back to `data`; `as_tensor` and `stack` let it through.

    Args:
        data: The values. Nested lists must not be ragged.
        dtype: The type of the elements, by default the array's own; Python floats give float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.
        pin_memory: It has no effect, since JAX manages the memory for transfers.

    Examples:
        >>> fl.tensor([[1, 2], [3, 4.5]])
        tensor([[1.0000, 2.0000],
                [3.0000, 4.5000]])
    """

def tensor_split(
    input: TensorLike,
    indices_or_sections: builtins.int | Sequence[builtins.int] | None = None,
    dim: builtins.int = 0,
    *,
    sections: builtins.int | None = None,
    indices: Sequence[builtins.int] | None = None,
) -> tuple[Tensor, ...]:
    """That many nearly equal pieces along `dim`, or the pieces between a list of indices."""

def tensordot(
    a: TensorLike, b: TensorLike, dims: builtins.int | Sequence[Sequence[builtins.int]] = 2
) -> Tensor:
    """Contract the last `dims` dimensions of `a` with the first of `b`, or two lists of them."""

def threshold(
    input: TensorLike,
    threshold: TensorLike | builtins.float,
    value: TensorLike | builtins.float,
    inplace: builtins.bool = False,
) -> Tensor:
    """`input` where it is above `threshold`, and `value` elsewhere.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def tile(
    input: TensorLike, dims: builtins.int | Sequence[builtins.int], *more: builtins.int
) -> Tensor:
    """Copies of the whole tensor side by side, so many along each of the last dimensions."""

def topk(
    input: TensorLike,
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

def trace(input: TensorLike) -> Tensor:
    """The sum of a matrix's diagonal."""

def transpose(input: TensorLike, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """Swap two dimensions.

    Args:
        input: The tensor.
        dim0: One dimension. A negative one counts from the end.
        dim1: The other.

    Examples:
        >>> fl.tensor([[1, 2, 3], [4, 5, 6]]).transpose(0, 1).tolist()
        [[1, 4], [2, 5], [3, 6]]
    """

def trapezoid(
    y: TensorLike,
    x: TensorLike | None = None,
    *,
    dx: TensorLike | builtins.float | None = None,
    dim: builtins.int = -1,
) -> Tensor:
    """The integral along `dim` by the trapezoid rule, at points `x` or a spacing `dx` (or 1).

    Differences from PyTorch:
        Integers do not wrap around in its sums and differences.
    """

def trapz(
    y: TensorLike,
    x: TensorLike | None = None,
    *,
    dx: TensorLike | builtins.float | None = None,
    dim: builtins.int = -1,
) -> Tensor:
    """The integral along `dim` by the trapezoid rule, at points `x` or a spacing `dx` (or 1).

    Differences from PyTorch:
        Integers do not wrap around in its sums and differences.
    """

def tril(input: TensorLike, diagonal: TensorLike | builtins.int = 0) -> Tensor:
    """The lower triangle, up to and including `diagonal`, with zeros above it."""

def tril_indices(
    row: builtins.int,
    col: builtins.int,
    offset: builtins.int = 0,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
) -> Tensor:
    """The rows and columns, as `[2, n]`, of the lower triangle of a `row` by `col` matrix."""

def triu(input: TensorLike, diagonal: TensorLike | builtins.int = 0) -> Tensor:
    """The upper triangle, from and including `diagonal`, with zeros below it."""

def triu_indices(
    row: builtins.int,
    col: builtins.int,
    offset: builtins.int = 0,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
) -> Tensor:
    """The rows and columns, as `[2, n]`, of the upper triangle of a `row` by `col` matrix."""

def true_divide(input: TensorLike, other: TensorLike) -> Tensor:
    """`input / other`."""

def trunc(input: TensorLike) -> Tensor:
    """Round towards 0."""

def unbind(input: TensorLike, dim: builtins.int = 0) -> tuple[Tensor, ...]:
    """Every slice along `dim`, without that dimension."""

def unflatten(input: TensorLike, dim: builtins.int, sizes: Sequence[builtins.int]) -> Tensor:
    """Split dimension `dim` into several, of these `sizes`. One may be -1."""

def unique(
    input: TensorLike,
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
    input: TensorLike,
    return_inverse: builtins.bool = False,
    return_counts: builtins.bool = False,
    dim: builtins.int | None = None,
) -> Any:
    """The first of each run of equal elements, or of equal slices along `dim`.

    Differences from PyTorch:
        The gradient goes to each value's first occurrence; PyTorch has none.
    """

def unravel_index(
    indices: TensorLike, shape: builtins.int | Sequence[builtins.int]
) -> tuple[Tensor, ...]:
    """Positions in a flattened tensor of `shape`, as a tensor of coordinates for each dimension.

    Differences from PyTorch:
        An index out of range raises, and does not wrap around.
    """

def unsqueeze(input: TensorLike, dim: builtins.int) -> Tensor:
    """Insert a dimension of size 1 at `dim`.

    Args:
        input: The tensor.
        dim: The position of the new dimension in the result. -1 puts it last.

    Examples:
        >>> fl.tensor([1, 2]).unsqueeze(-1).tolist()
        [[1], [2]]
    """

def vander(
    x: TensorLike, N: builtins.int | None = None, increasing: builtins.bool = False
) -> Tensor:
    """The powers `N - 1` down to 0 of a vector, as columns; upwards if `increasing`."""

def var(
    input: TensorLike,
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

def var_mean(
    input: TensorLike,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
) -> tuple[Tensor, Tensor]:
    """`var` and `mean` over `dim`."""

def vdot(input: TensorLike, other: TensorLike) -> Tensor:
    """`dot`, with `input` conjugated."""

def view_as_complex(input: TensorLike) -> Tensor:
    """Complex numbers, from a last dimension that holds their real and imaginary parts."""

def view_as_real(input: TensorLike) -> Tensor:
    """The real and imaginary parts, along a new last dimension of size 2."""

def vsplit(
    input: TensorLike, indices_or_sections: builtins.int | Sequence[builtins.int]
) -> tuple[Tensor, ...]:
    """Split into equal pieces, or at indices, along dimension 0."""

def vstack(tensors: Sequence[TensorLike]) -> Tensor:
    """Join along dimension 0, with each vector as a row."""

def where(
    condition: TensorLike,
    input: TensorLike | builtins.float | None = None,
    other: TensorLike | builtins.float | None = None,
) -> Any:
    """`input` where `condition` holds, and `other` elsewhere.

    The branch that is not taken adds nothing to the gradient, not even NaN. With only a
    condition, this is `nonzero(condition, as_tuple=True)`.

    Args:
        condition: a tensor of booleans.
        input, other: tensors or numbers. All three arguments broadcast together.

    Examples:
        >>> x = fl.tensor([-1.0, 4.0])
        >>> fl.where(x > 0, x.sqrt(), 0)
        tensor([0., 2.])
    """

def xlogy(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """`input * log(other)`, and 0 where `input` is 0.

    Differences from PyTorch:
        Where `input` is 0, the gradient of `other` is 0 even at the pole, not NaN.
    """

def zeros(
    *size: Any,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A tensor of zeros.

    Args:
        *size: The shape, as several integers or as one sequence.
        dtype: The type of the elements, by default float32.
        device: Where to put the tensor, by default on JAX's default device.
        requires_grad: Whether to return a `Var`, which marks a parameter.

    Examples:
        >>> fl.zeros(2, 3)
        tensor([[0., 0., 0.],
                [0., 0., 0.]])
    """

def zeros_like(
    input: TensorLike,
    *,
    dtype: np.dtype[Any] | None = None,
    device: Any = None,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """Zeros in the shape of `input`, and by default in its dtype."""

def abs_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def acos_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def acosh_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def addmv_(
    input: TensorLike,
    mat: TensorLike,
    vec: TensorLike,
    *,
    beta: TensorLike | builtins.float = 1,
    alpha: TensorLike | builtins.float = 1,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def arccos_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def arccosh_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def arcsin_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def arcsinh_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def arctan_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def arctanh_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def as_strided(
    input: TensorLike,
    size: Sequence[builtins.int],
    stride: Sequence[builtins.int],
    storage_offset: builtins.int | None = None,
) -> Tensor:
    """The view with this size and these steps in PyTorch's memory. It must stay inside `input`."""

def asin_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def asinh_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def atan_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def atanh_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def ceil_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def celu_(
    input: TensorLike, alpha: TensorLike | builtins.float = 1.0, inplace: builtins.bool = False
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def clamp_(
    input: TensorLike,
    min: TensorLike | builtins.float | None = None,
    max: TensorLike | builtins.float | None = None,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def clamp_max_(input: TensorLike, max: TensorLike | builtins.float) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def clamp_min_(input: TensorLike, min: TensorLike | builtins.float) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def clip_(
    input: TensorLike,
    min: TensorLike | builtins.float | None = None,
    max: TensorLike | builtins.float | None = None,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def conj_physical_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def cos_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def cosh_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def deg2rad_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def detach_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def erf_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def erfc_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def exp2_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def exp_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def expm1_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def fill_(x: TensorLike, value: Any) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def fix_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def floor_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def frac_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def gcd_(input: TensorLike, other: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def i0_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def index_put_(
    input: TensorLike,
    indices: Sequence[TensorLike | None],
    values: TensorLike,
    accumulate: builtins.bool = False,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def lcm_(input: TensorLike, other: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def ldexp_(input: TensorLike, other: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def log10_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def log1p_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def log2_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def log_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def logit_(input: TensorLike, eps: TensorLike | builtins.float | None = None) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def nan_to_num_(
    input: TensorLike,
    nan: TensorLike | builtins.float | None = 0.0,
    posinf: TensorLike | builtins.float | None = None,
    neginf: TensorLike | builtins.float | None = None,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def neg_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def negative_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def rad2deg_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def reciprocal_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def relu_(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def resize_as_(x: TensorLike, other: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def round_(input: TensorLike, decimals: builtins.int = 0) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def rrelu_(
    input: TensorLike,
    lower: TensorLike | builtins.float = 0.125,
    upper: TensorLike | builtins.float = 0.3333333333333333,
    training: builtins.bool = False,
    inplace: builtins.bool = False,
    *,
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def rsqrt_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def selu_(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def sigmoid_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def sin_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def sinc_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def sinh_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def sqrt_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def square_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def tan_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def tanh_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def threshold_(
    input: TensorLike,
    threshold: TensorLike | builtins.float,
    value: TensorLike | builtins.float,
    inplace: builtins.bool = False,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def trunc_(input: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def xlogy_(input: TensorLike | builtins.float, other: TensorLike | builtins.float) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def zero_(x: TensorLike) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
