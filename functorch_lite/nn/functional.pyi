# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Callable, Sequence
from typing import Any

from functorch_lite._ops.spatial.convolution import PerAxis
from functorch_lite._ops.spatial.pooling import PerAxis, Pooled
from functorch_lite._rules import Dims, DType, Key, Scalar
from functorch_lite._rules.arguments import TensorLike
from functorch_lite._tensor.tensor import Tensor as Tensor

__all__ = [
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "affine_grid",
    "alpha_dropout",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "batch_norm",
    "bilinear",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "celu",
    "channel_shuffle",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "cosine_embedding_loss",
    "cosine_similarity",
    "cross_entropy",
    "ctc_loss",
    "dropout",
    "dropout1d",
    "dropout2d",
    "dropout3d",
    "elu",
    "embedding",
    "embedding_bag",
    "feature_alpha_dropout",
    "fold",
    "gaussian_nll_loss",
    "gelu",
    "glu",
    "grid_sample",
    "group_norm",
    "gumbel_softmax",
    "hardshrink",
    "hardsigmoid",
    "hardswish",
    "hardtanh",
    "hinge_embedding_loss",
    "huber_loss",
    "instance_norm",
    "interpolate",
    "kl_div",
    "l1_loss",
    "layer_norm",
    "leaky_relu",
    "linear",
    "linear_cross_entropy",
    "local_response_norm",
    "log_softmax",
    "logsigmoid",
    "lp_pool1d",
    "lp_pool2d",
    "lp_pool3d",
    "margin_ranking_loss",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "max_unpool1d",
    "max_unpool2d",
    "max_unpool3d",
    "mish",
    "mse_loss",
    "multi_head_attention_forward",
    "multi_margin_loss",
    "multilabel_margin_loss",
    "multilabel_soft_margin_loss",
    "nll_loss",
    "normalize",
    "one_hot",
    "pad",
    "pairwise_distance",
    "pdist",
    "pixel_shuffle",
    "pixel_unshuffle",
    "poisson_nll_loss",
    "prelu",
    "relu",
    "relu6",
    "rms_norm",
    "rrelu",
    "scaled_dot_product_attention",
    "selu",
    "sigmoid",
    "silu",
    "smooth_l1_loss",
    "soft_margin_loss",
    "softmax",
    "softmin",
    "softplus",
    "softshrink",
    "softsign",
    "tanh",
    "tanhshrink",
    "threshold",
    "triplet_margin_loss",
    "triplet_margin_with_distance_loss",
    "unfold",
]

def adaptive_avg_pool1d(
    input: TensorLike, output_size: builtins.int | Sequence[builtins.int]
) -> Tensor:
    """Average `[N, C, L]` over windows that give it the length `output_size`."""

def adaptive_avg_pool2d(
    input: TensorLike, output_size: builtins.int | Sequence[builtins.int | None]
) -> Tensor:
    """Average `[N, C, H, W]` over windows that give it the size `output_size`."""

def adaptive_avg_pool3d(
    input: TensorLike, output_size: builtins.int | Sequence[builtins.int | None]
) -> Tensor:
    """Average `[N, C, D, H, W]` over windows that give it the size `output_size`."""

def adaptive_max_pool1d(
    input: TensorLike,
    output_size: builtins.int | Sequence[builtins.int],
    return_indices: builtins.bool = False,
) -> Any:
    """The maxima of `[N, C, L]` over windows that give it the length `output_size`."""

def adaptive_max_pool2d(
    input: TensorLike,
    output_size: builtins.int | Sequence[builtins.int | None],
    return_indices: builtins.bool = False,
) -> Any:
    """The maxima of `[N, C, H, W]` over windows that give it the size `output_size`."""

def adaptive_max_pool3d(
    input: TensorLike,
    output_size: builtins.int | Sequence[builtins.int | None],
    return_indices: builtins.bool = False,
) -> Any:
    """The maxima of `[N, C, D, H, W]` over windows that give it the size `output_size`."""

def affine_grid(
    theta: TensorLike, size: Sequence[builtins.int], align_corners: builtins.bool | None = None
) -> Tensor:
    """The grid for `grid_sample` that applies the affine maps `theta` to an output of `size`."""

def alpha_dropout(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = False,
    inplace: builtins.bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Dropout for SELU networks, which keeps a mean of 0 and a variance of 1."""

def avg_pool1d(
    input: TensorLike,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    ceil_mode: builtins.bool = False,
    count_include_pad: builtins.bool = True,
) -> Tensor:
    """The mean of each window of `[batch, channels, length]`."""

def avg_pool2d(
    input: TensorLike,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    ceil_mode: builtins.bool = False,
    count_include_pad: builtins.bool = True,
    divisor_override: builtins.int | None = None,
) -> Tensor:
    """The mean of each window of `[batch, channels, height, width]`."""

def avg_pool3d(
    input: TensorLike,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    ceil_mode: builtins.bool = False,
    count_include_pad: builtins.bool = True,
    divisor_override: builtins.int | None = None,
) -> Tensor:
    """The mean of each window of `[batch, channels, depth, height, width]`."""

def batch_norm(
    input: TensorLike,
    running_mean: TensorLike | None,
    running_var: TensorLike | None,
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    training: builtins.bool = False,
    momentum: builtins.float = 0.1,
    eps: builtins.float = 1e-05,
) -> Tensor:
    """Normalise each channel, by the batch's statistics in training, else by the running ones."""

def bilinear(
    input1: TensorLike, input2: TensorLike, weight: TensorLike, bias: TensorLike | None = None
) -> Tensor:
    """`input1 @ weight[o] @ input2 + bias[o]` for each output `o`."""

def binary_cross_entropy(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = None,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`-target * log(input) - (1 - target) * log(1 - input)`, with logarithms of at least -100."""

def binary_cross_entropy_with_logits(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = None,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    pos_weight: TensorLike | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(input)`. `pos_weight` weights the positive term."""

def celu(input: TensorLike, alpha: builtins.float = 1.0, inplace: builtins.bool = False) -> Tensor:
    """`input` above 0, and `alpha * (exp(input / alpha) - 1)` elsewhere."""

def channel_shuffle(input: TensorLike, groups: builtins.int) -> Tensor:
    """Interleave the channels of `[N, C, ...]`, taking one from each group in turn."""

def conv1d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: builtins.int = 1,
) -> Tensor:
    """Slide `[outputs, inputs / groups, *kernel]` over `[batch, inputs, length]`."""

def conv2d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: builtins.int = 1,
) -> Tensor:
    """Slide `[outputs, inputs / groups, *kernel]` over `[batch, inputs, height, width]`."""

def conv3d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: PerAxis = 1,
    padding: PerAxis | str = 0,
    dilation: PerAxis = 1,
    groups: builtins.int = 1,
) -> Tensor:
    """Slide `[outputs, inputs / groups, *kernel]` over `[batch, inputs, depth, height, width]`."""

def conv_transpose1d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: builtins.int = 1,
    dilation: PerAxis = 1,
) -> Tensor:
    """The transpose of `conv1d`. The weight is `[inputs, outputs / groups, *kernel]`."""

def conv_transpose2d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: builtins.int = 1,
    dilation: PerAxis = 1,
) -> Tensor:
    """The transpose of `conv2d`. The weight is `[inputs, outputs / groups, *kernel]`."""

def conv_transpose3d(
    input: TensorLike,
    weight: TensorLike,
    bias: TensorLike | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: builtins.int = 1,
    dilation: PerAxis = 1,
) -> Tensor:
    """The transpose of `conv3d`. The weight is `[inputs, outputs / groups, *kernel]`."""

def cosine_embedding_loss(
    input1: TensorLike,
    input2: TensorLike,
    target: TensorLike,
    margin: Scalar = 0,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`1 - cos` for rows whose target is 1, and `max(0, cos - margin)` where it is -1."""

def cosine_similarity(
    x1: TensorLike, x2: TensorLike, dim: builtins.int = 1, eps: Scalar = 1e-08
) -> Tensor:
    """The cosine of the angle between vectors along `dim`. No length counts as less than `eps`."""

def cross_entropy(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = None,
    size_average: builtins.bool | None = None,
    ignore_index: builtins.int = -100,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    label_smoothing: Scalar | builtins.float = 0.0,
) -> Tensor:
    """The cross entropy of logits [batch, classes, ...] against labels or probabilities."""

def ctc_loss(
    log_probs: TensorLike,
    targets: TensorLike,
    input_lengths: TensorLike,
    target_lengths: TensorLike,
    blank: builtins.int = 0,
    reduction: str = "mean",
    zero_infinity: builtins.bool = False,
) -> Tensor:
    """Minus the log-likelihood of `targets` given `log_probs` [frames, batch, classes]."""

def dropout(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = True,
    inplace: builtins.bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Zero each element with probability `p`, and scale the others by `1 / (1 - p)`."""

def dropout1d(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = True,
    inplace: builtins.bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Dropout of whole channels of `[N, C, L]` or `[C, L]`."""

def dropout2d(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = True,
    inplace: builtins.bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Dropout of whole channels of `[N, C, H, W]`. As in PyTorch, 3-D input is `[N, C, L]`."""

def dropout3d(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = True,
    inplace: builtins.bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Dropout of whole channels of `[N, C, D, H, W]` or `[C, D, H, W]`."""

def elu(input: TensorLike, alpha: Scalar = 1.0, inplace: builtins.bool = False) -> Tensor:
    """`input` above 0, and `alpha * (exp(input) - 1)` elsewhere."""

def embedding(
    input: TensorLike,
    weight: TensorLike,
    padding_idx: builtins.int | None = None,
    max_norm: Scalar | None = None,
    norm_type: builtins.float = 2.0,
    scale_grad_by_freq: builtins.bool = False,
    sparse: builtins.bool = False,
) -> Tensor:
    """The rows of `weight` at the indices in `input`. Row `padding_idx` gets no gradient."""

def embedding_bag(
    input: TensorLike,
    weight: TensorLike,
    offsets: TensorLike | None = None,
    max_norm: Scalar | None = None,
    norm_type: builtins.float = 2,
    scale_grad_by_freq: builtins.bool = False,
    mode: str = "mean",
    sparse: builtins.bool = False,
    per_sample_weights: TensorLike | None = None,
    include_last_offset: builtins.bool = False,
    padding_idx: builtins.int | None = None,
) -> Tensor:
    """The "sum", "mean" or "max" of the rows of `weight` in each bag of indices."""

def feature_alpha_dropout(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = False,
    inplace: builtins.bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """Alpha dropout of whole channels of `[N, C, ...]`."""

def fold(
    input: TensorLike,
    output_size: builtins.int | Sequence[builtins.int],
    kernel_size: builtins.int | Sequence[builtins.int],
    dilation: builtins.int | Sequence[builtins.int] = 1,
    padding: builtins.int | Sequence[builtins.int] = 0,
    stride: builtins.int | Sequence[builtins.int] = 1,
) -> Tensor:
    """Add patches up into an image of `output_size`: the adjoint of `unfold`."""

def gaussian_nll_loss(
    input: TensorLike,
    target: TensorLike,
    var: TensorLike,
    full: builtins.bool = False,
    eps: Scalar = 1e-06,
    reduction: str = "mean",
) -> Tensor:
    """`(log(var) + (input - target) ** 2 / var) / 2`. `full` adds the constant term."""

def gelu(input: TensorLike, approximate: str = "none") -> Tensor:
    """`x * Phi(x)`, with Phi the normal distribution function or its "tanh" approximation."""

def glu(input: TensorLike, dim: builtins.int = -1) -> Tensor:
    """`a * sigmoid(b)`, where `a` and `b` are the two halves of `input` along `dim`."""

def grid_sample(
    input: TensorLike,
    grid: TensorLike,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: builtins.bool | None = None,
) -> Tensor:
    """Sample `[N, C, H, W]` or `[N, C, D, H, W]` at the (x, y[, z]) points of `grid`."""

def group_norm(
    input: TensorLike,
    num_groups: builtins.int,
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    eps: builtins.float = 1e-05,
) -> Tensor:
    """Normalise each group of channels of each example."""

def gumbel_softmax(
    logits: TensorLike,
    tau: Scalar = 1.0,
    hard: builtins.bool = False,
    eps: builtins.float = 1e-10,
    dim: builtins.int = -1,
    *,
    key: Key = None,
) -> Tensor:
    """A relaxed one-hot draw. With `hard` it is exactly one-hot, and keeps the relaxed gradient."""

def hardshrink(input: TensorLike, lambd: Scalar = 0.5) -> Tensor:
    """0 within `lambd` of 0, and `input` elsewhere."""

def hardsigmoid(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`relu6(input + 3) / 6`."""

def hardswish(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`input * hardsigmoid(input)`."""

def hardtanh(
    input: TensorLike,
    min_val: builtins.float = -1.0,
    max_val: builtins.float = 1.0,
    inplace: builtins.bool = False,
) -> Tensor:
    """Clamp to `[min_val, max_val]`. Unlike that of `clamp`, its slope on a bound is 0."""

def hinge_embedding_loss(
    input: TensorLike,
    target: TensorLike,
    margin: Scalar = 1.0,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`input` where the target is 1, and `max(0, margin - input)` where it is -1."""

def huber_loss(
    input: TensorLike,
    target: TensorLike,
    reduction: str = "mean",
    delta: Scalar | builtins.float = 1.0,
    weight: TensorLike | None = None,
) -> Tensor:
    """Half the squared error up to an error of `delta`, and a straight line from there on."""

def instance_norm(
    input: TensorLike,
    running_mean: TensorLike | None = None,
    running_var: TensorLike | None = None,
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    use_input_stats: builtins.bool = True,
    momentum: builtins.float = 0.1,
    eps: builtins.float = 1e-05,
) -> Tensor:
    """Normalise each channel of each example."""

def interpolate(
    input: TensorLike,
    size: builtins.int | Sequence[builtins.int] | None = None,
    scale_factor: builtins.float | Sequence[builtins.float] | None = None,
    mode: str = "nearest",
    align_corners: builtins.bool | None = None,
    recompute_scale_factor: builtins.bool | None = None,
    antialias: builtins.bool = False,
) -> Tensor:
    """Resize the dimensions after the batch and channels, to `size` or by `scale_factor`."""

def kl_div(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    log_target: builtins.bool = False,
) -> Tensor:
    """`target * (log(target) - input)`, for log-probabilities `input`."""

def l1_loss(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    weight: TensorLike | None = None,
) -> Tensor:
    """The absolute error. It warns if the shapes differ, since they then broadcast."""

def layer_norm(
    input: TensorLike,
    normalized_shape: builtins.int | Sequence[builtins.int],
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    eps: builtins.float = 1e-05,
) -> Tensor:
    """Normalise over the last dimensions, whose sizes are `normalized_shape`."""

def leaky_relu(
    input: TensorLike, negative_slope: Scalar = 0.01, inplace: builtins.bool = False
) -> Tensor:
    """`input` above 0, and `negative_slope * input` elsewhere."""

def linear(input: TensorLike, weight: TensorLike, bias: TensorLike | None = None) -> Tensor:
    """`input @ weight.T + bias`, with a weight of shape [out_features, in_features]."""

def linear_cross_entropy(
    input: TensorLike,
    linear_weight: TensorLike,
    target: TensorLike,
    *,
    linear_bias: TensorLike | None = None,
    weight: TensorLike | None = None,
    reduction: str = "mean",
    ignore_index: builtins.int | None = None,
    label_smoothing: Scalar | builtins.float = 0.0,
    options: None = None,
) -> Tensor:
    """`cross_entropy` of a linear layer whose weight is [classes, ..., features]."""

def local_response_norm(
    input: TensorLike,
    size: builtins.int,
    alpha: Scalar = 0.0001,
    beta: Scalar = 0.75,
    k: Scalar = 1.0,
) -> Tensor:
    """Divide by `(k + alpha * mean square) ** beta`, over `size` neighbouring channels."""

def log_softmax(
    input: TensorLike,
    dim: builtins.int | None = None,
    _stacklevel: builtins.int = 3,
    dtype: DType | None = None,
) -> Tensor:
    """`fl.log_softmax`. With no `dim`, it warns and picks one as PyTorch does."""

def logsigmoid(input: TensorLike) -> Tensor:
    """`log(sigmoid(input))`, accurate in both tails."""

def lp_pool1d(
    input: TensorLike,
    norm_type: builtins.float,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    ceil_mode: builtins.bool = False,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` over each window of `[batch, channels, length]`."""

def lp_pool2d(
    input: TensorLike,
    norm_type: builtins.float,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    ceil_mode: builtins.bool = False,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` over each window of `[batch, channels, height, width]`."""

def lp_pool3d(
    input: TensorLike,
    norm_type: builtins.float,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    ceil_mode: builtins.bool = False,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` over each window of `[batch, channels, depth, height, width]`."""

def margin_ranking_loss(
    input1: TensorLike,
    input2: TensorLike,
    target: TensorLike,
    margin: Scalar = 0,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`max(0, margin - target * (input1 - input2))`, for targets of 1 or -1."""

def max_pool1d(
    input: TensorLike,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: builtins.bool = False,
    return_indices: builtins.bool = False,
) -> Pooled:
    """The largest element in each window of `[batch, channels, length]`."""

def max_pool2d(
    input: TensorLike,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: builtins.bool = False,
    return_indices: builtins.bool = False,
) -> Pooled:
    """The largest element in each window of `[batch, channels, height, width]`."""

def max_pool3d(
    input: TensorLike,
    kernel_size: PerAxis,
    stride: PerAxis | None = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: builtins.bool = False,
    return_indices: builtins.bool = False,
) -> Pooled:
    """The largest element in each window of `[batch, channels, depth, height, width]`."""

def max_unpool1d(
    input: TensorLike,
    indices: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    padding: builtins.int | Sequence[builtins.int] = 0,
    output_size: Sequence[builtins.int] | None = None,
) -> Tensor:
    """Put the maxima from `max_pool1d` back at their `indices`, among zeros."""

def max_unpool2d(
    input: TensorLike,
    indices: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    padding: builtins.int | Sequence[builtins.int] = 0,
    output_size: Sequence[builtins.int] | None = None,
) -> Tensor:
    """Put the maxima from `max_pool2d` back at their `indices`, among zeros."""

def max_unpool3d(
    input: TensorLike,
    indices: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    padding: builtins.int | Sequence[builtins.int] = 0,
    output_size: Sequence[builtins.int] | None = None,
) -> Tensor:
    """Put the maxima from `max_pool3d` back at their `indices`, among zeros."""

def mish(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`input * tanh(softplus(input))`."""

def mse_loss(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    weight: TensorLike | None = None,
) -> Tensor:
    """The squared error. It warns if the shapes differ, since they then broadcast."""

def multi_head_attention_forward(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    embed_dim_to_check: builtins.int,
    num_heads: builtins.int,
    in_proj_weight: TensorLike | None,
    in_proj_bias: TensorLike | None,
    bias_k: TensorLike | None,
    bias_v: TensorLike | None,
    add_zero_attn: builtins.bool,
    dropout_p: Scalar | builtins.float,
    out_proj_weight: TensorLike,
    out_proj_bias: TensorLike | None,
    training: builtins.bool = True,
    key_padding_mask: TensorLike | None = None,
    need_weights: builtins.bool = True,
    attn_mask: TensorLike | None = None,
    use_separate_proj_weight: builtins.bool = False,
    q_proj_weight: TensorLike | None = None,
    k_proj_weight: TensorLike | None = None,
    v_proj_weight: TensorLike | None = None,
    static_k: TensorLike | None = None,
    static_v: TensorLike | None = None,
    average_attn_weights: builtins.bool = True,
    is_causal: builtins.bool = False,
    *,
    dropout_key: Key = None,
) -> tuple[Tensor, Tensor | None]:
    """Project [length, batch, features] into heads, attend, and project back."""

def multi_margin_loss(
    input: TensorLike,
    target: TensorLike,
    p: builtins.int = 1,
    margin: Scalar = 1.0,
    weight: TensorLike | None = None,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The sum of `max(0, margin - x[label] + x[i]) ** p` over other classes, over their number."""

def multilabel_margin_loss(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The sum of `max(0, 1 - x[label] + x[other])` over all pairs, over the number of classes."""

def multilabel_soft_margin_loss(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = None,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`binary_cross_entropy_with_logits`, averaged over the classes in the last dimension."""

def nll_loss(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = None,
    size_average: builtins.bool | None = None,
    ignore_index: builtins.int = -100,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-probability in `input` [batch, classes, ...] of each label in `target`."""

def normalize(
    input: TensorLike, p: builtins.float = 2.0, dim: Dims = 1, eps: Scalar = 1e-12
) -> Tensor:
    """`input` divided by its `p`-norm along `dim`, or by `eps` if that is larger."""

def one_hot(input: TensorLike, num_classes: builtins.int = -1) -> Tensor:
    """Each label as a row of zeros with one 1. By default the largest label sets the length."""

def pad(
    input: TensorLike,
    pad: Sequence[builtins.int],
    mode: str = "constant",
    value: Scalar | None = None,
) -> Tensor:
    """Add entries at the ends of dimensions. A negative amount removes them."""

def pairwise_distance(
    x1: TensorLike,
    x2: TensorLike,
    p: builtins.float = 2.0,
    eps: Scalar = 1e-06,
    keepdim: builtins.bool = False,
) -> Tensor:
    """The `p`-norm of `x1 - x2 + eps` along the last dimension."""

def pdist(input: TensorLike, p: builtins.float = 2) -> Tensor:
    """The distance between each pair of rows: the upper triangle of `cdist(input, input, p)`."""

def pixel_shuffle(input: TensorLike, upscale_factor: builtins.int) -> Tensor:
    """Spread `[..., C * r * r, H, W]` out to `[..., C, H * r, W * r]`."""

def pixel_unshuffle(input: TensorLike, downscale_factor: builtins.int) -> Tensor:
    """Pack `[..., C, H * r, W * r]` into `[..., C * r * r, H, W]`."""

def poisson_nll_loss(
    input: TensorLike,
    target: TensorLike,
    log_input: builtins.bool = True,
    full: builtins.bool = False,
    size_average: builtins.bool | None = None,
    eps: Scalar = 1e-08,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`rate - target * log(rate)`, where `input` is the rate or, by default, its logarithm."""

def prelu(input: TensorLike, weight: TensorLike) -> Tensor:
    """`leaky_relu` with a learnt slope: one in all, or one for each channel (dimension 1)."""

def relu(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`max(input, 0)`. Its slope at 0 is 0."""

def relu6(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`min(max(input, 0), 6)`."""

def rms_norm(
    input: TensorLike,
    normalized_shape: builtins.int | Sequence[builtins.int],
    weight: TensorLike | None = None,
    eps: builtins.float | None = None,
) -> Tensor:
    """Divide by the root mean square over the last dimensions, whose sizes are given."""

def rrelu(
    input: TensorLike,
    lower: Scalar = 0.125,
    upper: Scalar = 0.3333333333333333,
    training: builtins.bool = False,
    inplace: builtins.bool = False,
    *,
    key: Key = None,
) -> Tensor:
    """A leaky ReLU whose slopes are uniform in [lower, upper] in training, and else the mean."""

def scaled_dot_product_attention(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    attn_mask: TensorLike | None = None,
    dropout_p: Scalar | builtins.float = 0.0,
    is_causal: builtins.bool = False,
    scale: Scalar | builtins.float | None = None,
    enable_gqa: builtins.bool = False,
    *,
    dropout_key: Key = None,
) -> Tensor:
    """`softmax(query @ key.mT * scale + attn_mask) @ value`, on [..., length, features]."""

def selu(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """The scaled `elu` of self-normalising networks."""

def sigmoid(input: TensorLike) -> Tensor:
    """The logistic function, `1 / (1 + exp(-input))`."""

def silu(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`input * sigmoid(input)`, also called swish."""

def smooth_l1_loss(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    beta: Scalar | builtins.float = 1.0,
) -> Tensor:
    """The absolute error less `beta / 2`, rounded into a parabola where it is below `beta`."""

def soft_margin_loss(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`log(1 + exp(-target * input))`, for targets of 1 or -1."""

def softmax(
    input: TensorLike,
    dim: builtins.int | None = None,
    _stacklevel: builtins.int = 3,
    dtype: DType | None = None,
) -> Tensor:
    """`fl.softmax`. With no `dim`, it warns and picks one as PyTorch does."""

def softmin(
    input: TensorLike,
    dim: builtins.int | None = None,
    _stacklevel: builtins.int = 3,
    dtype: DType | None = None,
) -> Tensor:
    """`softmax(-input)`. As in PyTorch, `dtype` converts after the negation."""

def softplus(input: TensorLike, beta: Scalar = 1.0, threshold: Scalar = 20.0) -> Tensor:
    """`log(1 + exp(beta * input)) / beta`, and `input` where `beta * input > threshold`."""

def softshrink(input: TensorLike, lambd: Scalar = 0.5) -> Tensor:
    """Move each element `lambd` closer to 0, but not past it."""

def softsign(input: TensorLike) -> Tensor:
    """`input / (1 + abs(input))`."""

def tanh(input: TensorLike) -> Tensor:
    """The hyperbolic tangent."""

def tanhshrink(input: TensorLike) -> Tensor:
    """`input - tanh(input)`."""

def threshold(
    input: TensorLike, threshold: Scalar, value: Scalar, inplace: builtins.bool = False
) -> Tensor:
    """`input` where it is above `threshold`, and `value` elsewhere."""

def triplet_margin_loss(
    anchor: TensorLike,
    positive: TensorLike,
    negative: TensorLike,
    margin: Scalar | builtins.float = 1.0,
    p: builtins.float = 2,
    eps: Scalar = 1e-06,
    swap: builtins.bool = False,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`max(0, d(anchor, positive) - d(anchor, negative) + margin)`, in the `p`-norm."""

def triplet_margin_with_distance_loss(
    anchor: TensorLike,
    positive: TensorLike,
    negative: TensorLike,
    *,
    distance_function: Callable[..., Any] | None = None,
    margin: Scalar | builtins.float = 1.0,
    swap: builtins.bool = False,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_loss`, with any function of two Tensors for the distance."""

def unfold(
    input: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    dilation: builtins.int | Sequence[builtins.int] = 1,
    padding: builtins.int | Sequence[builtins.int] = 0,
    stride: builtins.int | Sequence[builtins.int] = 1,
) -> Tensor:
    """The sliding patches of `[N, C, H, W]`, as the columns of `[N, C * kernel area, patches]`."""
