# Written by tools/generate.py from the op declarations. Do not edit.
import builtins
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from functorch_lite._ops.loss.class_blocks import LinearCrossEntropyOptions
from functorch_lite._rules.roles import TensorLike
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
    """The maxima of `[N, C, L]` over windows that give it the length `output_size`.

    Differences from PyTorch:
        Of several NaNs in a window, the index is the first one's.
    """

def adaptive_max_pool2d(
    input: TensorLike,
    output_size: builtins.int | Sequence[builtins.int | None],
    return_indices: builtins.bool = False,
) -> Any:
    """The maxima of `[N, C, H, W]` over windows that give it the size `output_size`.

    Differences from PyTorch:
        Of several NaNs in a window, the index is the first one's.
    """

def adaptive_max_pool3d(
    input: TensorLike,
    output_size: builtins.int | Sequence[builtins.int | None],
    return_indices: builtins.bool = False,
) -> Any:
    """The maxima of `[N, C, D, H, W]` over windows that give it the size `output_size`.

    Differences from PyTorch:
        Of several NaNs in a window, the index is the first one's.
    """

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
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """Dropout for SELU networks, which keeps a mean of 0 and a variance of 1.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator. With `inplace=True`, the
        input stays as it was, except under `fl.functionalize`.
    """

def avg_pool1d(
    input: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    padding: builtins.int | Sequence[builtins.int] = 0,
    ceil_mode: builtins.bool = False,
    count_include_pad: builtins.bool = True,
) -> Tensor:
    """The mean of each window of `[batch, channels, length]`."""

def avg_pool2d(
    input: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    padding: builtins.int | Sequence[builtins.int] = 0,
    ceil_mode: builtins.bool = False,
    count_include_pad: builtins.bool = True,
    divisor_override: builtins.int | None = None,
) -> Tensor:
    """The mean of each window of `[batch, channels, height, width]`.

    Args:
        input: The images. The batch dimension may be left out.
        kernel_size: The window's size. Like the other sizes, it is one number or a (height, width)
            pair.
        stride: The step from one window to the next, by default `kernel_size`.
        padding: How many zeros to add on each side.
        ceil_mode: Whether to keep a last window that reaches past the end.
        count_include_pad: Whether the padding counts in the divisor.
        divisor_override: A divisor to use in place of the window's size.

    Examples:
        >>> F.avg_pool2d(fl.arange(8.0).view(1, 1, 2, 4), 2)
        tensor([[[[2.5000, 4.5000]]]])
    """

def avg_pool3d(
    input: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    padding: builtins.int | Sequence[builtins.int] = 0,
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
    """`-target * log(input) - (1 - target) * log(1 - input)`, with logarithms of at least -100.

    After a sigmoid, use `binary_cross_entropy_with_logits` instead. A probability that has rounded
    to 0 or 1 no longer tells how wrong it is, so its logit stops learning.

    Args:
        input: The predicted probabilities, in [0, 1].
        target: The true probabilities, in [0, 1] and of the input's shape.
        weight: A factor for each element's loss, which broadcasts to the input's shape.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.

    Differences from PyTorch:
        The gradient is exact for probabilities below 1e-12, and finite for the target.

    Examples:
        >>> input, target = fl.tensor([0.5, 1.0]), fl.tensor([1.0, 0.0])
        >>> losses = F.binary_cross_entropy(input, target, reduction="none")
        >>> [round(loss, 4) for loss in losses.tolist()]
        [0.6931, 100.0]
    """

def binary_cross_entropy_with_logits(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = None,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    pos_weight: TensorLike | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(input)`, which stays accurate for logits of any size.

    Args:
        input: The logits.
        target: The true probabilities, of the input's shape.
        weight: A factor for each element's loss, which broadcasts to the input's shape.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.
        pos_weight: A factor for the positive term alone, usually one for each class.

    Differences from PyTorch:
        An infinite logit gives the limit, not NaN. Mixed dtypes promote as in arithmetic.

    Examples:
        >>> input, target = fl.tensor([0.0, 500.0]), fl.tensor([1.0, 0.0])
        >>> losses = F.binary_cross_entropy_with_logits(input, target, reduction="none")
        >>> [round(loss, 4) for loss in losses.tolist()]
        [0.6931, 500.0]
    """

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

def cosine_embedding_loss(
    input1: TensorLike,
    input2: TensorLike,
    target: TensorLike,
    margin: TensorLike | builtins.float = 0,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`1 - cos` for rows whose target is 1, and `max(0, cos - margin)` where it is -1."""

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

def cross_entropy(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None = None,
    size_average: builtins.bool | None = None,
    ignore_index: builtins.int = -100,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    label_smoothing: TensorLike | builtins.float = 0.0,
) -> Tensor:
    """The cross entropy of logits against labels or probabilities.

    With labels it is `nll_loss` of `log_softmax`. A label out of range raises wherever values are
    known, and gives NaN under `jit`.

    Args:
        input: Logits [classes] or [batch, classes, ...]. The classes are in dimension 1, not last.
        target: Integer labels, in the input's shape without its dimension of classes; or
            probabilities, in the input's shape.
        weight: A weight for each class. The mean divides by the sum of the labels' weights.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        ignore_index: A label that adds nothing to the loss, and is not counted in the mean.
        reduction: "mean", "sum", or "none" for the loss of each label.
        label_smoothing: The share of a uniform distribution to mix into the target, in [0, 1].

    Differences from PyTorch:
        A class of target probability 0 adds 0 even if its logit is -inf; PyTorch gives NaN.

    Examples:
        >>> logits, labels = fl.zeros(2, 4), fl.tensor([3, -100])
        >>> round(F.cross_entropy(logits, labels).item(), 4)  # log(4), from the first row alone
        1.3863
    """

def ctc_loss(
    log_probs: TensorLike,
    targets: TensorLike,
    input_lengths: TensorLike,
    target_lengths: TensorLike,
    blank: builtins.int = 0,
    reduction: str = "mean",
    zero_infinity: builtins.bool = False,
) -> Tensor:
    """Minus the log-likelihood of `targets`, summed over all their alignments with the frames.

    Args:
        log_probs: Log-probabilities [frames, batch, classes], or [frames, classes].
        targets: Labels, padded to [batch, longest] or joined into one vector.
        input_lengths: How many frames each sequence has.
        target_lengths: How many labels each sequence has.
        blank: The class that stands for no label.
        reduction: "sum", "none", or "mean", which first divides each loss by its target's length.
        zero_infinity: Whether a target that cannot be aligned gives 0 instead of inf.

    Differences from PyTorch:
        The gradient is the true one; PyTorch's adds `exp(log_probs)`, which `log_softmax` cancels.
        An infinite loss has a zero gradient, not NaN. Labels are checked.

    Examples:
        >>> log_probs = fl.full((2, 1, 2), 0.5).log()  # three of the four paths spell [1]
        >>> loss = F.ctc_loss(log_probs, fl.tensor([[1]]), [2], [1])
        >>> round((-loss).exp().item(), 4)
        0.75
    """

def dropout(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = True,
    inplace: builtins.bool = False,
    *,
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """Zero each element with probability `p`, and scale the others by `1 / (1 - p)`.

    Args:
        input: A floating tensor of any shape.
        p: The chance that an element is dropped, as a number or a 0-d tensor.
        training: If False, the input is returned as it is, and no key is needed.
        inplace: Whether to overwrite the input, which happens only under `fl.functionalize`.
        key: A JAX key or an integer. By default it comes from `fl.rng` or `fl.manual_seed`.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator. With `inplace=True`, the
        input stays as it was, except under `fl.functionalize`.

    Examples:
        >>> sorted(set(F.dropout(fl.ones(100), 0.2, key=0).tolist()))
        [0.0, 1.25]
        >>> F.dropout(fl.ones(3), 0.2, training=False)
        tensor([1., 1., 1.])
    """

def dropout1d(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = True,
    inplace: builtins.bool = False,
    *,
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """Dropout of whole channels of `[N, C, L]` or `[C, L]`.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator. With `inplace=True`, the
        input stays as it was, except under `fl.functionalize`.
    """

def dropout2d(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = True,
    inplace: builtins.bool = False,
    *,
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """Dropout of whole channels of `[N, C, H, W]`. As in PyTorch, 3-D input is `[N, C, L]`.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator. With `inplace=True`, the
        input stays as it was, except under `fl.functionalize`.
    """

def dropout3d(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = True,
    inplace: builtins.bool = False,
    *,
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """Dropout of whole channels of `[N, C, D, H, W]` or `[C, D, H, W]`.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator. With `inplace=True`, the
        input stays as it was, except under `fl.functionalize`.
    """

def elu(
    input: TensorLike, alpha: TensorLike | builtins.float = 1.0, inplace: builtins.bool = False
) -> Tensor:
    """`input` above 0, and `alpha * (exp(input) - 1)` elsewhere.

    Differences from PyTorch:
        The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def embedding(
    input: TensorLike,
    weight: TensorLike,
    padding_idx: builtins.int | None = None,
    max_norm: TensorLike | builtins.float | None = None,
    norm_type: builtins.float = 2.0,
    scale_grad_by_freq: builtins.bool = False,
    sparse: builtins.bool = False,
) -> Tensor:
    """The rows of `weight` at the indices in `input`.

    Args:
        input: Integer indices, of any shape.
        weight: The table, `[rows, features]`.
        padding_idx: A row that gets no gradient.
        max_norm: If given, a row that is longer is scaled down to this norm as it is read.
        norm_type: The p of that norm.
        scale_grad_by_freq: Whether to divide a row's gradient by the number of times it was read.
        sparse: Only False, as gradients are dense.

    Differences from PyTorch:
        `max_norm` shortens the rows that it returns, and leaves `weight` as it is.

    Examples:
        >>> F.embedding(fl.tensor([2, 0]), fl.arange(6.0).view(3, 2))
        tensor([[4., 5.],
                [0., 1.]])
    """

def embedding_bag(
    input: TensorLike,
    weight: TensorLike,
    offsets: TensorLike | None = None,
    max_norm: TensorLike | builtins.float | None = None,
    norm_type: builtins.float = 2,
    scale_grad_by_freq: builtins.bool = False,
    mode: str = "mean",
    sparse: builtins.bool = False,
    per_sample_weights: TensorLike | None = None,
    include_last_offset: builtins.bool = False,
    padding_idx: builtins.int | None = None,
) -> Tensor:
    """The "sum", "mean" or "max" of the rows of `weight` in each bag of indices.

    A bag is a row of 2-D `input`, or the part of 1-D `input` from one offset to the next.

    Differences from PyTorch:
        `max_norm` leaves `weight` as it is; `scale_grad_by_freq` divides by each index's own count,
        where PyTorch can use another's.
    """

def feature_alpha_dropout(
    input: TensorLike,
    p: TensorLike | builtins.float = 0.5,
    training: builtins.bool = False,
    inplace: builtins.bool = False,
    *,
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """Alpha dropout of whole channels of `[N, C, ...]`.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator. With `inplace=True`, the
        input stays as it was, except under `fl.functionalize`.
    """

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
    var: TensorLike | builtins.float,
    full: builtins.bool = False,
    eps: TensorLike | builtins.float = 1e-06,
    reduction: str = "mean",
) -> Tensor:
    """`(log(var) + (input - target) ** 2 / var) / 2`. `full` adds the constant term.

    `var` may lack the last dimension. It is raised to `eps`, which its gradient ignores.
    """

def gelu(input: TensorLike, approximate: str = "none") -> Tensor:
    """`x * Phi(x)`, with Phi the normal distribution function or its "tanh" approximation.

    Args:
        input: a floating-point tensor.
        approximate: "none" for the exact function, or "tanh" for the form that GPT-2 uses.

    Examples:
        >>> F.gelu(fl.tensor([-1.0, 0.0, 1.0]))
        tensor([-0.1587,  0.0000,  0.8413])
    """

def glu(input: TensorLike, dim: builtins.int = -1) -> Tensor:
    """`a * sigmoid(b)`, where `a` and `b` are the two halves of `input` along `dim`."""

def grid_sample(
    input: TensorLike,
    grid: TensorLike,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: builtins.bool | None = None,
) -> Tensor:
    """Sample `[N, C, H, W]` or `[N, C, D, H, W]` at the (x, y[, z]) points of `grid`.

    The coordinates -1 and 1 are the image's edges, or with `align_corners` its outermost pixels.
    With "border" or "reflection" padding, a coordinate of NaN counts as -1.

    Differences from PyTorch:
        Half-precision points are located in float32, and so more exactly. A point at infinity reads
        the padding in an image too, where PyTorch gives NaN on a CPU. A NaN that is padded counts
        as -1 in a volume too, where PyTorch reads +1 on a CPU.
    """

def group_norm(
    input: TensorLike,
    num_groups: builtins.int,
    weight: TensorLike | None = None,
    bias: TensorLike | None = None,
    eps: TensorLike | builtins.float = 1e-05,
) -> Tensor:
    """Normalise each group of channels of each example."""

def gumbel_softmax(
    logits: TensorLike,
    tau: TensorLike | builtins.float = 1.0,
    hard: builtins.bool = False,
    eps: builtins.float = 1e-10,
    dim: builtins.int = -1,
    *,
    key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """A relaxed one-hot draw. With `hard` it is exactly one-hot, and keeps the relaxed gradient.

    Differences from PyTorch:
        It draws from `key=` or the random scope, not from a generator.
    """

def hardshrink(input: TensorLike, lambd: TensorLike | builtins.float = 0.5) -> Tensor:
    """0 within `lambd` of 0, and `input` elsewhere."""

def hardsigmoid(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`relu6(input + 3) / 6`.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def hardswish(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`input * hardsigmoid(input)`.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def hardtanh(
    input: TensorLike,
    min_val: TensorLike | builtins.float = -1.0,
    max_val: TensorLike | builtins.float = 1.0,
    inplace: builtins.bool = False,
) -> Tensor:
    """Clamp to `[min_val, max_val]`. Unlike that of `clamp`, its slope on a bound is 0.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def hinge_embedding_loss(
    input: TensorLike,
    target: TensorLike,
    margin: TensorLike | builtins.float = 1.0,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`input` where the target is 1, and `max(0, margin - input)` where it is -1."""

def huber_loss(
    input: TensorLike,
    target: TensorLike,
    reduction: str = "mean",
    delta: TensorLike | builtins.float = 1.0,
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
    """Resize the dimensions after the batch and channels, to `size` or by `scale_factor`.

    Args:
        input: `[batch, channels, ...]`, with one to three more dimensions.
        size: The new size, as one number or one for each of those dimensions.
        scale_factor: What to multiply the sizes by, in place of `size`.
        mode: "nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear", "bicubic" or
            "lanczos". Floats work in every mode, and uint8 in the nearest and two-dimensional ones.
        align_corners: Whether the centres of the corner pixels stay in place, and not their outer
            edges. It is for the linear and cubic modes.
        recompute_scale_factor: Whether to locate pixels by the ratio of the rounded sizes, and not
            by `scale_factor`.
        antialias: Whether to widen the filter when shrinking, as Pillow does. It is for "bilinear",
            "bicubic" and "lanczos".

    Differences from PyTorch:
        Its filters locate pixels in double precision, and so more exactly.

    Examples:
        >>> x = fl.tensor([[[0.0, 4.0]]])
        >>> F.interpolate(x, scale_factor=2)
        tensor([[[0., 0., 4., 4.]]])
        >>> F.interpolate(x, size=4, mode="linear")
        tensor([[[0., 1., 3., 4.]]])
    """

def kl_div(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    log_target: builtins.bool = False,
) -> Tensor:
    """`target * (log(target) - input)`, for log-probabilities `input`.

    The Kullback-Leibler divergence of each row, averaged, is `reduction="batchmean"`.

    Args:
        input: The model's log-probabilities, as `log_softmax` gives them.
        target: The true probabilities.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "batchmean" divides the sum by the size of dimension 0. "mean" divides it by the
            number of elements, and warns. "sum" and "none" are as in other losses.
        log_target: Whether `target` holds log-probabilities too.

    Differences from PyTorch:
        A class of target probability 0 adds 0 even if its input is -inf; PyTorch gives NaN.

    Examples:
        >>> input, target = fl.tensor([[0.5, 0.5]]).log(), fl.tensor([[1.0, 0.0]])
        >>> round(F.kl_div(input, target, reduction="batchmean").item(), 4)  # log(2)
        0.6931
    """

def l1_loss(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    weight: TensorLike | None = None,
) -> Tensor:
    """The absolute error, `abs(input - target)`.

    Args:
        input: The predictions.
        target: The true values. If its shape is not the input's, they broadcast, with a warning.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.
        weight: A weight for each element. The mean then divides by the sum of the weights.

    Examples:
        >>> input, target = fl.tensor([1.0, 5.0]), fl.tensor([2.0, 2.0])
        >>> F.l1_loss(input, target).item()
        2.0
    """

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

def leaky_relu(
    input: TensorLike,
    negative_slope: TensorLike | builtins.float = 0.01,
    inplace: builtins.bool = False,
) -> Tensor:
    """`input` above 0, and `negative_slope * input` elsewhere.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def linear(input: TensorLike, weight: TensorLike, bias: TensorLike | None = None) -> Tensor:
    """`input @ weight.T + bias`.

    Args:
        input: A tensor [..., in_features].
        weight: A matrix [out_features, in_features], or a vector for one output with no dimension.
        bias: A vector [out_features] to add, if any.

    Examples:
        >>> weight = fl.tensor([[1.0, 1.0], [1.0, -1.0], [0.0, 2.0]])
        >>> F.linear(fl.tensor([[3.0, 1.0]]), weight, fl.ones(3)).tolist()
        [[5.0, 3.0, 3.0]]
    """

def linear_cross_entropy(
    input: TensorLike,
    linear_weight: TensorLike,
    target: TensorLike,
    *,
    linear_bias: TensorLike | None = None,
    weight: TensorLike | None = None,
    reduction: str = "mean",
    ignore_index: builtins.int | None = None,
    label_smoothing: TensorLike | builtins.float = 0.0,
    options: LinearCrossEntropyOptions | None = None,
) -> Tensor:
    """`cross_entropy` of a linear layer, without the memory for all of its logits.

    With labels, it holds the logits of 1,024 classes at a time, and each derivative computes them
    again. A target of probabilities is as large as the logits, so then they are built whole.

    Args:
        input: Features [batch, features], or [features].
        linear_weight: The layer's weight [classes, features]. A weight [classes, ..., features]
            gives logits [batch, classes, ...].
        target: Integer labels [batch, ...], or probabilities in the shape of the logits.
        linear_bias: The layer's bias [classes, ...].
        weight: A weight for each class. The mean divides by the sum of the labels' weights.
        reduction: "mean", "sum", or "none" for the loss of each label.
        ignore_index: A label that adds nothing to the loss, and is not counted in the mean. By
            default it is -100.
        label_smoothing: The share of a uniform distribution to mix into the target, in [0, 1].
        options: An `nn.LinearCrossEntropyOptions`, which can ask for smaller blocks.

    Differences from PyTorch:
        It works in blocks even without `options`, and those keep half precision in float32.

    Examples:
        >>> hidden, table = fl.ones(2, 8), fl.zeros(5000, 8)
        >>> F.linear_cross_entropy(hidden, table, fl.tensor([7, 4999]))  # log(5000)
        tensor(8.5172)
    """

def local_response_norm(
    input: TensorLike,
    size: builtins.int,
    alpha: TensorLike | builtins.float = 0.0001,
    beta: TensorLike | builtins.float = 0.75,
    k: TensorLike | builtins.float = 1.0,
) -> Tensor:
    """Divide by `(k + alpha * mean square) ** beta`, over `size` neighbouring channels."""

def log_softmax(
    input: TensorLike,
    dim: builtins.int | None = None,
    _stacklevel: builtins.int = 3,
    dtype: np.dtype[Any] | None = None,
) -> Tensor:
    """`fl.log_softmax`. With no `dim`, it warns and picks one as PyTorch does.

    Args:
        input: a floating-point tensor. An element of -inf gets no share.
        dim: the dimension along which the shares sum to 1.
        _stacklevel: has no effect. It is there because PyTorch has it.
        dtype: the dtype to compute in and to return. By default, that of `input`.

    Examples:
        >>> F.log_softmax(fl.tensor([0.0, 1.0]), dim=0)
        tensor([-1.3133, -0.3133])
    """

def logsigmoid(input: TensorLike) -> Tensor:
    """`log(sigmoid(input))`, accurate in both tails."""

def lp_pool1d(
    input: TensorLike,
    norm_type: builtins.float,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    ceil_mode: builtins.bool = False,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` over each window of `[batch, channels, length]`.

    Differences from PyTorch:
        Integers are refused; with `norm_type=1`, a sum of zero keeps its gradient.
    """

def lp_pool2d(
    input: TensorLike,
    norm_type: builtins.float,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    ceil_mode: builtins.bool = False,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` over each window of `[batch, channels, height, width]`.

    Differences from PyTorch:
        Integers are refused; with `norm_type=1`, a sum of zero keeps its gradient.
    """

def lp_pool3d(
    input: TensorLike,
    norm_type: builtins.float,
    kernel_size: builtins.int | Sequence[builtins.int],
    stride: builtins.int | Sequence[builtins.int] | None = None,
    ceil_mode: builtins.bool = False,
) -> Tensor:
    """`sum(x ** p) ** (1 / p)` over each window of `[batch, channels, depth, height, width]`.

    Differences from PyTorch:
        Integers are refused; with `norm_type=1`, a sum of zero keeps its gradient.
    """

def margin_ranking_loss(
    input1: TensorLike,
    input2: TensorLike,
    target: TensorLike,
    margin: TensorLike | builtins.float = 0,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`max(0, margin - target * (input1 - input2))`, for targets of 1 or -1.

    Differences from PyTorch:
        Integers are converted first, so they do not wrap around.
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
    """`input * tanh(softplus(input))`.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def mse_loss(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    weight: TensorLike | None = None,
) -> Tensor:
    """The squared error, `(input - target) ** 2`.

    Args:
        input: The predictions.
        target: The true values. If its shape is not the input's, they broadcast, with a warning.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.
        weight: A weight for each element. The mean then divides by the sum of the weights.

    Examples:
        >>> input, target = fl.tensor([1.0, 5.0]), fl.tensor([2.0, 2.0])
        >>> F.mse_loss(input, target).item()
        5.0
        >>> F.mse_loss(input, target, reduction="none").tolist()
        [1.0, 9.0]
    """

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
    dropout_p: TensorLike | builtins.float,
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
    dropout_key: TensorLike | builtins.int | None = None,
) -> tuple[Tensor, Tensor | None]:
    """Project [length, batch, features] into heads, attend, and project back.

    Gives the output and the attention weights; with `need_weights=False` the weights are None, and
    the tuned attention runs. A boolean mask is True where attention is forbidden. `is_causal`
    promises that `attn_mask` is the causal mask. `dropout_key` stands in for a random scope.

    Differences from PyTorch:
        A query that may see nothing gets weights of 0 with `need_weights=True` too, not NaN. It
        draws from `dropout_key=` or the random scope, not from a generator.
    """

def multi_margin_loss(
    input: TensorLike,
    target: TensorLike,
    p: builtins.int = 1,
    margin: TensorLike | builtins.float = 1.0,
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
    """The sum of `max(0, 1 - x[label] + x[other])` over all pairs, over the number of classes.

    Each row of `target` lists its labels, up to the first -1.
    """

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
    """Minus the log-probability of each label. For logits, use `cross_entropy`.

    Args:
        input: Log-probabilities [classes] or [batch, classes, ...].
        target: Integer labels, in the input's shape without its dimension of classes.
        weight: A weight for each class. The mean divides by the sum of the labels' weights.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        ignore_index: A label that adds nothing to the loss, and is not counted in the mean.
        reduction: "mean", "sum", or "none" for the loss of each label.

    Differences from PyTorch:
        Half precision is summed in float32.

    Examples:
        >>> log_probs = fl.tensor([[-0.5, -1.0], [-2.0, -0.25]])
        >>> F.nll_loss(log_probs, fl.tensor([0, 1])).item()
        0.375
    """

def normalize(
    input: TensorLike,
    p: builtins.float = 2.0,
    dim: builtins.int | Sequence[builtins.int] | None = 1,
    eps: TensorLike | builtins.float = 1e-12,
) -> Tensor:
    """`input` divided by its `p`-norm along `dim`, or by `eps` if that is larger.

    Args:
        input: A floating or complex tensor.
        p: The order of the norm.
        dim: The dimension or dimensions that each vector lies along. The default is 1, not -1.
        eps: The least length to divide by, so that a zero vector stays zero.

    Examples:
        >>> F.normalize(fl.tensor([[1.0, 3.0], [0.0, 0.0]]), p=1).tolist()
        [[0.25, 0.75], [0.0, 0.0]]
    """

def one_hot(input: TensorLike, num_classes: builtins.int = -1) -> Tensor:
    """Each label as a row of zeros with one 1. By default the largest label sets the length.

    Args:
        input: Integer labels from 0, of any shape.
        num_classes: The length of the new last dimension. `jit` and `vmap` need it to be given.

    Differences from PyTorch:
        Under `jit`, a bad label gives a row of zeros.

    Examples:
        >>> F.one_hot(fl.tensor([2, 0]), 3).tolist()
        [[0, 0, 1], [1, 0, 0]]
    """

def pad(
    input: TensorLike,
    pad: Sequence[builtins.int],
    mode: str = "constant",
    value: TensorLike | builtins.float | None = None,
) -> Tensor:
    """Add entries at the ends of dimensions. A negative amount removes them.

    Args:
        input: The tensor.
        pad: A pair (before, after) for the last dimension, then a pair for the one before it, and
            so on. For images that is (left, right, top, bottom).
        mode: "constant", "reflect", "replicate" or "circular".
        value: The constant, by default 0.

    Differences from PyTorch:
        Every mode pads any number of dimensions.

    Examples:
        >>> x = fl.tensor([1.0, 2.0, 3.0])
        >>> F.pad(x, (1, 2))
        tensor([0., 1., 2., 3., 0., 0.])
        >>> F.pad(x, (1, 2), mode="reflect")
        tensor([2., 1., 2., 3., 2., 1.])
    """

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
    eps: TensorLike | builtins.float = 1e-08,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`rate - target * log(rate)`, where `input` is the rate or, by default, its logarithm.

    `full` adds Stirling's approximation to `log(target!)` where the target is above 1.

    Differences from PyTorch:
        A target of 0 gives finite values and gradients where PyTorch gives NaN.
    """

def prelu(input: TensorLike, weight: TensorLike) -> Tensor:
    """`leaky_relu` with a learnt slope: one in all, or one for each channel (dimension 1)."""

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

def relu6(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`min(max(input, 0), 6)`.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def rms_norm(
    input: TensorLike,
    normalized_shape: builtins.int | Sequence[builtins.int],
    weight: TensorLike | None = None,
    eps: TensorLike | builtins.float | None = None,
) -> Tensor:
    """Divide by the root mean square over the last dimensions, whose sizes are given."""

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

def scaled_dot_product_attention(
    query: TensorLike,
    key: TensorLike,
    value: TensorLike,
    attn_mask: TensorLike | None = None,
    dropout_p: TensorLike | builtins.float = 0.0,
    is_causal: builtins.bool = False,
    scale: TensorLike | builtins.float | None = None,
    enable_gqa: builtins.bool = False,
    *,
    dropout_key: TensorLike | builtins.int | None = None,
) -> Tensor:
    """`softmax(query @ key.mT * scale + attn_mask) @ value`, on [..., length, features].

    A query that may see nothing gives zeros.

    On one CPU device, the value and gradient of long sequences take memory linear in the length.
    So does half precision on a recent NVIDIA GPU, with no mask or a boolean mask of keys.
    Dropout, the gradient of a floating mask, forward mode and higher orders build all the scores.

    Args:
        query: `[..., heads, queries, features]`. The leading dimensions of all operands broadcast.
        key: `[..., heads, keys, features]`.
        value: `[..., heads, keys, features of the output]`.
        attn_mask: Booleans that are True where a query may attend, or floats to add to the scores.
            It broadcasts to `[..., queries, keys]`.
        dropout_p: The probability of dropping a weight. It applies whenever it is not 0, so pass 0
            for evaluation.
        is_causal: Whether query `i` sees only the keys up to `i`.
        scale: The scores' factor, by default 1 / sqrt(features).
        enable_gqa: Whether groups of the query's heads share a head of the key and value.
        dropout_key: The random key, by default the scope's next.

    Differences from PyTorch:
        It draws from `dropout_key=` or the random scope, not from a generator.

    Examples:
        >>> query, value = fl.zeros(3, 2), fl.tensor([[2.0], [4.0], [9.0]])
        >>> F.scaled_dot_product_attention(query, query, value, is_causal=True)
        tensor([[2.],
                [3.],
                [5.]])
    """

def selu(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """The scaled `elu` of self-normalising networks.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def sigmoid(input: TensorLike) -> Tensor:
    """The logistic function, `1 / (1 + exp(-input))`.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([-2.0, 0.0, 2.0]).sigmoid()
        tensor([0.1192, 0.5000, 0.8808])
    """

def silu(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """`input * sigmoid(input)`, also called swish.

    Differences from PyTorch:
        With `inplace=True`, the input stays as it was, except under `fl.functionalize`.
    """

def smooth_l1_loss(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
    beta: TensorLike | builtins.float = 1.0,
) -> Tensor:
    """The absolute error less `beta / 2`, rounded into a parabola where it is below `beta`.

    Args:
        input: The predictions.
        target: The true values. If its shape is not the input's, they broadcast, with a warning.
        size_average, reduce: PyTorch's older spelling of `reduction`, which they override.
        reduction: "mean", "sum", or "none" for the loss of each element.
        beta: The error at which the parabola meets the line. With 0, this is `l1_loss`.

    Examples:
        >>> input, target = fl.tensor([1.0, 5.0]), fl.tensor([2.0, 2.0])
        >>> F.smooth_l1_loss(input, target, reduction="none", beta=2.0).tolist()
        [0.25, 2.0]
    """

def soft_margin_loss(
    input: TensorLike,
    target: TensorLike,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`log(1 + exp(-target * input))`, for targets of 1 or -1.

    Differences from PyTorch:
        Large logits do not overflow.
    """

def softmax(
    input: TensorLike,
    dim: builtins.int | None = None,
    _stacklevel: builtins.int = 3,
    dtype: np.dtype[Any] | None = None,
) -> Tensor:
    """`fl.softmax`. With no `dim`, it warns and picks one as PyTorch does.

    Args:
        input: a floating-point tensor. An element of -inf gets no share.
        dim: the dimension along which the shares sum to 1.
        _stacklevel: has no effect. It is there because PyTorch has it.
        dtype: the dtype to compute in and to return. By default, that of `input`.

    Differences from PyTorch:
        The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.

    Examples:
        >>> F.softmax(fl.tensor([0.0, 1.0]), dim=0)
        tensor([0.2689, 0.7311])
    """

def softmin(
    input: TensorLike,
    dim: builtins.int | None = None,
    _stacklevel: builtins.int = 3,
    dtype: np.dtype[Any] | None = None,
) -> Tensor:
    """`softmax(-input)`. As in PyTorch, `dtype` converts after the negation.

    Differences from PyTorch:
        The slope is 0 once the result has rounded to its limit, so a logarithm cannot blow it up.
    """

def softplus(
    input: TensorLike,
    beta: TensorLike | builtins.float = 1.0,
    threshold: TensorLike | builtins.float = 20.0,
) -> Tensor:
    """`log(1 + exp(beta * input)) / beta`, and `input` where `beta * input > threshold`."""

def softshrink(input: TensorLike, lambd: TensorLike | builtins.float = 0.5) -> Tensor:
    """Move each element `lambd` closer to 0, but not past it."""

def softsign(input: TensorLike) -> Tensor:
    """`input / (1 + abs(input))`.

    Differences from PyTorch:
        In half precision, the slope is 0 once the result has rounded to its limit, so a logarithm
        cannot blow it up.
    """

def tanh(input: TensorLike) -> Tensor:
    """The hyperbolic tangent.

    Args:
        input: a tensor of any shape. Integers are converted to the default float dtype.

    Examples:
        >>> fl.tensor([-1.0, 0.0, 20.0]).tanh()
        tensor([-0.7616,  0.0000,  1.0000])
    """

def tanhshrink(input: TensorLike) -> Tensor:
    """`input - tanh(input)`."""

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

def triplet_margin_loss(
    anchor: TensorLike,
    positive: TensorLike,
    negative: TensorLike,
    margin: TensorLike | builtins.float = 1.0,
    p: builtins.float = 2,
    eps: TensorLike | builtins.float = 1e-06,
    swap: builtins.bool = False,
    size_average: builtins.bool | None = None,
    reduce: builtins.bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`max(0, d(anchor, positive) - d(anchor, negative) + margin)`, in the `p`-norm.

    With `swap`, the negative's distance is to the nearer of the other two.

    Differences from PyTorch:
        Integers are converted first, so they do not wrap around.
    """

def triplet_margin_with_distance_loss(
    anchor: TensorLike,
    positive: TensorLike,
    negative: TensorLike,
    *,
    distance_function: Callable[..., Any] | None = None,
    margin: TensorLike | builtins.float = 1.0,
    swap: builtins.bool = False,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_loss`, with any function of two Tensors for the distance.

    Differences from PyTorch:
        Integers are converted first, so they do not wrap around.
    """

def unfold(
    input: TensorLike,
    kernel_size: builtins.int | Sequence[builtins.int],
    dilation: builtins.int | Sequence[builtins.int] = 1,
    padding: builtins.int | Sequence[builtins.int] = 0,
    stride: builtins.int | Sequence[builtins.int] = 1,
) -> Tensor:
    """The sliding patches of `[N, C, H, W]`, as the columns of `[N, C * kernel area, patches]`."""

def celu_(
    input: TensorLike, alpha: TensorLike | builtins.float = 1.0, inplace: builtins.bool = False
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def elu_(
    input: TensorLike, alpha: TensorLike | builtins.float = 1.0, inplace: builtins.bool = False
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def hardtanh_(
    input: TensorLike,
    min_val: TensorLike | builtins.float = -1.0,
    max_val: TensorLike | builtins.float = 1.0,
    inplace: builtins.bool = False,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def leaky_relu_(
    input: TensorLike,
    negative_slope: TensorLike | builtins.float = 0.01,
    inplace: builtins.bool = False,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def relu_(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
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

def selu_(input: TensorLike, inplace: builtins.bool = False) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""

def threshold_(
    input: TensorLike,
    threshold: TensorLike | builtins.float,
    value: TensorLike | builtins.float,
    inplace: builtins.bool = False,
) -> Tensor:
    """In place, for a tensor that `fl.functionalize` or `__init__` is making."""
