"""Tables of vectors that are read by index."""

from typing import Any, Self

from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.errors import OutOfRangeError, ShapeError
from functorch_lite.nn import functional as F
from functorch_lite.nn import init
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.base import changed_settings, parameter


class _Table(Module):
    def __init__(
        self, rows: int, width: int, padding_idx: int | None, given: Tensor | None, **where: Any
    ) -> None:
        super().__init__()
        if padding_idx is not None and not -rows <= padding_idx < rows:
            reason = f"padding_idx {padding_idx} is out of range for {rows} rows."
            raise OutOfRangeError(reason, op=type(self).__name__)
        self.num_embeddings, self.embedding_dim = rows, width
        self.padding_idx = None if padding_idx is None else padding_idx % rows
        self.weight = parameter(rows, width, **where) if given is None else Var(given)
        if given is None:
            self.reset_parameters()
        elif self.weight.shape != (rows, width):
            reason = f"the weight is {self.weight.shape}, not {[rows, width]}."
            raise ShapeError(reason, op=type(self).__name__)

    @classmethod
    def from_pretrained(
        cls, embeddings: Tensor, freeze: bool = True, *args: Any, **kwargs: Any
    ) -> Self:
        """A layer with this table. Further arguments are the constructor's, after the sizes."""
        if (table := Tensor(embeddings)).ndim != 2:
            reason = f"the table must be a matrix, not {table.shape}."
            raise ShapeError(reason, op="from_pretrained")
        layer = cls(*table.shape, *args, _weight=table, **kwargs)
        if not freeze:
            return layer
        is_open = layer._frozen_layout is None
        return layer.requires_grad_(False) if is_open else layer.with_requires_grad(False)

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            init.zeros_(self.weight[self.padding_idx])


class Embedding(_Table):
    """A table of vectors, read by index. With `max_norm`, the table itself is never rescaled.

    Args:
        num_embeddings: The number of rows.
        embedding_dim: The size of each row.
        padding_idx: A row that starts as zeros and gets no gradient.
        max_norm: If given, a row that is longer is scaled down to this norm as it is read.
        norm_type: The p of that norm.
        scale_grad_by_freq: Whether to divide a row's gradient by the number of times it was read.
        sparse: Only False, as gradients are dense.
        _weight, _freeze: A table to start from, and whether to freeze it. See `from_pretrained`.
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> table = nn.Embedding(10, 3, padding_idx=0)
        >>> table(fl.tensor([[4, 7, 0]])).shape
        Shape([1, 3, 3])
        >>> table(fl.tensor(0))
        tensor([0., 0., 0.])
    """

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(
            num_embeddings, embedding_dim, padding_idx, _weight, device=device, dtype=dtype
        )
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        if _freeze:
            self.requires_grad_(False)

    def forward(self, input: Tensor) -> Tensor:
        options = self.max_norm, self.norm_type, self.scale_grad_by_freq, self.sparse
        return F.embedding(input, self.weight, self.padding_idx, *options)

    def extra_repr(self) -> str:
        changed = changed_settings(
            self,
            padding_idx=None,
            max_norm=None,
            norm_type=2,
            scale_grad_by_freq=False,
            sparse=False,
        )
        return ", ".join([str(self.num_embeddings), str(self.embedding_dim), *changed])


class EmbeddingBag(_Table):
    """The sum, mean or maximum of each bag of rows."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(
            num_embeddings, embedding_dim, padding_idx, _weight, device=device, dtype=dtype
        )
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        self.mode, self.include_last_offset = mode, include_last_offset

    def forward(
        self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None
    ) -> Tensor:
        options = self.max_norm, self.norm_type, self.scale_grad_by_freq, self.mode, self.sparse
        bags = per_sample_weights, self.include_last_offset, self.padding_idx
        return F.embedding_bag(input, self.weight, offsets, *options, *bags)

    def extra_repr(self) -> str:
        before = changed_settings(self, max_norm=None, norm_type=2, scale_grad_by_freq=False)
        settings = [*before, f"mode={self.mode!r}", *changed_settings(self, padding_idx=None)]
        return ", ".join([str(self.num_embeddings), str(self.embedding_dim), *settings])
