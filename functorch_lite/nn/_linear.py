"""Linear, Bilinear and Embedding."""

import math
from typing import Any, Self

from functorch_lite._tensor.tensor import Tensor, Var, new_vars
from functorch_lite.errors import OutOfRangeError, ShapeError
from functorch_lite.nn import functional as F
from functorch_lite.nn import init
from functorch_lite.nn._layer import changed_settings, parameter
from functorch_lite.nn._module import Module


def fill_uniformly(fan_in: int, *parameters: Var | None) -> None:
    """PyTorch's default for most weights and biases: uniform within 1 / sqrt(fan_in)."""
    bound = 1 / math.sqrt(fan_in) if fan_in else 0.0
    for tensor in parameters:
        if tensor is not None:
            init.uniform_(tensor, -bound, bound)


class Linear(Module):
    """`input @ weight.T + bias`, with a weight of shape [out_features, in_features]."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in_features, self.out_features = in_features, out_features
        self.weight = parameter(out_features, in_features, device=device, dtype=dtype)
        self.bias = parameter(out_features, device=device, dtype=dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        fill_uniformly(self.in_features, self.weight, self.bias)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, bias={self.bias is not None}"


class Bilinear(Module):
    """`input1 @ weight[k] @ input2 + bias[k]` for each output feature k."""

    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in1_features, self.in2_features = in1_features, in2_features
        self.out_features = out_features
        self.weight = parameter(
            out_features, in1_features, in2_features, device=device, dtype=dtype
        )
        self.bias = parameter(out_features, device=device, dtype=dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        fill_uniformly(self.in1_features, self.weight, self.bias)

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        return F.bilinear(input1, input2, self.weight, self.bias)

    def extra_repr(self) -> str:
        inputs = f"in1_features={self.in1_features}, in2_features={self.in2_features}"
        return f"{inputs}, out_features={self.out_features}, bias={self.bias is not None}"


class Embedding(Module):
    """A table of vectors, read by index. With `max_norm`, the table itself is never rescaled."""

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
        super().__init__()
        if padding_idx is not None and not -num_embeddings <= padding_idx < num_embeddings:
            reason = f"padding_idx {padding_idx} is out of range for {num_embeddings} rows."
            raise OutOfRangeError(reason, op="Embedding")
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.padding_idx = None if padding_idx is None else padding_idx % num_embeddings
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        shape = num_embeddings, embedding_dim
        table = parameter(*shape, device=device, dtype=dtype) if _weight is None else _weight
        self.weight = Var(table, requires_grad=not _freeze)
        if _weight is None:
            self.reset_parameters()
        elif self.weight.shape != shape:
            raise ShapeError(
                f"the weight is {self.weight.shape}, not {list(shape)}.", op="Embedding"
            )

    @classmethod
    def from_pretrained(
        cls, embeddings: Tensor, freeze: bool = True, *args: Any, **kwargs: Any
    ) -> Self:
        """A layer with this table. Further arguments are the constructor's, from `padding_idx`."""
        if (table := Tensor(embeddings)).ndim != 2:
            raise ShapeError(
                f"the table must be a matrix, not {table.shape}.", op="from_pretrained"
            )
        rows, width = table.shape
        return cls(rows, width, *args, _weight=table, _freeze=freeze, **kwargs)  # type: ignore[misc]

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            new_vars.fill(self.weight, self.weight.array.at[self.padding_idx].set(0))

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
