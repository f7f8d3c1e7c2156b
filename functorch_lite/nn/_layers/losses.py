"""Losses and distances as layers."""

from collections.abc import Callable
from dataclasses import KW_ONLY

from functorch_lite._tensor.tensor import Tensor
from functorch_lite.nn._layers.base import FunctionLayer, wraps


class _Loss(FunctionLayer):
    def __post_init__(self) -> None:
        for name in ("weight", "pos_weight"):
            if name in self._settings:
                self.register_buffer(name, getattr(self, name))


@wraps("F.mse_loss")
class MSELoss(_Loss):
    """The squared difference between an input and a target.

    Args:
        size_average, reduce: PyTorch's deprecated way to choose `reduction`.
        reduction: "mean", "sum", or "none" to keep each loss.

    Examples:
        >>> nn.MSELoss()(fl.tensor([1.0, 2.0]), fl.tensor([1.0, 5.0]))
        tensor(4.5000)
    """

    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.l1_loss")
class L1Loss(_Loss):
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.smooth_l1_loss")
class SmoothL1Loss(_Loss):
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"
    beta: float = 1.0


@wraps("F.huber_loss")
class HuberLoss(_Loss):
    reduction: str = "mean"
    delta: float = 1.0


@wraps("F.cross_entropy")
class CrossEntropyLoss(_Loss):
    """The cross entropy of logits [batch, classes, ...] with class indices or probabilities.

    Args:
        weight: A weight for each class.
        size_average, reduce: PyTorch's deprecated way to choose `reduction`.
        ignore_index: A target that adds no loss and does not count in the mean.
        reduction: "mean", "sum", or "none" to keep each loss.
        label_smoothing: The share of each target that is spread evenly over all classes.

    Examples:
        >>> nn.CrossEntropyLoss()(fl.zeros(2, 4), fl.tensor([3, 0]))
        tensor(1.3863)
    """

    weight: Tensor | None = None
    size_average: bool | None = None
    ignore_index: int = -100
    reduce: bool | None = None
    reduction: str = "mean"
    label_smoothing: float = 0.0


@wraps("F.nll_loss")
class NLLLoss(_Loss):
    weight: Tensor | None = None
    size_average: bool | None = None
    ignore_index: int = -100
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.binary_cross_entropy")
class BCELoss(_Loss):
    weight: Tensor | None = None
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.binary_cross_entropy_with_logits")
class BCEWithLogitsLoss(_Loss):
    """The binary cross entropy of `input.sigmoid()` with a target, computed without saturating.

    Args:
        weight: A factor for each element's loss, which broadcasts.
        size_average, reduce: PyTorch's deprecated way to choose `reduction`.
        reduction: "mean", "sum", or "none" to keep each loss.
        pos_weight: A factor for the positive part of the loss, usually one for each class.

    Examples:
        >>> nn.BCEWithLogitsLoss()(fl.tensor([0.0, 100.0]), fl.tensor([1.0, 1.0]))
        tensor(0.3466)
    """

    weight: Tensor | None = None
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"
    pos_weight: Tensor | None = None


@wraps("F.kl_div")
class KLDivLoss(_Loss):
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"
    log_target: bool = False


@wraps("F.poisson_nll_loss")
class PoissonNLLLoss(_Loss):
    log_input: bool = True
    full: bool = False
    size_average: bool | None = None
    eps: float = 1e-8
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.gaussian_nll_loss")
class GaussianNLLLoss(_Loss):
    _: KW_ONLY
    full: bool = False
    eps: float = 1e-6
    reduction: str = "mean"


@wraps("F.ctc_loss")
class CTCLoss(_Loss):
    blank: int = 0
    reduction: str = "mean"
    zero_infinity: bool = False


@wraps("F.soft_margin_loss")
class SoftMarginLoss(_Loss):
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.multilabel_soft_margin_loss")
class MultiLabelSoftMarginLoss(_Loss):
    weight: Tensor | None = None
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.multi_margin_loss")
class MultiMarginLoss(_Loss):
    p: int = 1
    margin: float = 1.0
    weight: Tensor | None = None
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.hinge_embedding_loss")
class HingeEmbeddingLoss(_Loss):
    margin: float = 1.0
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.margin_ranking_loss")
class MarginRankingLoss(_Loss):
    margin: float = 0.0
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.cosine_embedding_loss")
class CosineEmbeddingLoss(_Loss):
    margin: float = 0.0
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.triplet_margin_loss")
class TripletMarginLoss(_Loss):
    margin: float = 1.0
    p: float = 2.0
    eps: float = 1e-6
    swap: bool = False
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.multilabel_margin_loss")
class MultiLabelMarginLoss(_Loss):
    size_average: bool | None = None
    reduce: bool | None = None
    reduction: str = "mean"


@wraps("F.triplet_margin_with_distance_loss")
class TripletMarginWithDistanceLoss(FunctionLayer):
    _: KW_ONLY
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None
    margin: float = 1.0
    swap: bool = False
    reduction: str = "mean"

    def __post_init__(self) -> None:
        if self.distance_function is None:
            self.distance_function = PairwiseDistance()


@wraps("F.cosine_similarity")
class CosineSimilarity(FunctionLayer):
    dim: int = 1
    eps: float = 1e-8


@wraps("F.pairwise_distance")
class PairwiseDistance(FunctionLayer):
    p: float = 2.0
    eps: float = 1e-6
    keepdim: bool = False
