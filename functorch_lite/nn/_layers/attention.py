"""Multi-head attention, and the transformer's layers and stacks."""

import copy
import math
from collections.abc import Callable
from typing import Any, ClassVar

from functorch_lite._ops.creating.factories import zeros
from functorch_lite._tensor.tensor import Tensor, Var
from functorch_lite.errors import ArgumentError
from functorch_lite.nn import functional as F
from functorch_lite.nn import init
from functorch_lite.nn._core.module import Module
from functorch_lite.nn._layers.base import parameter
from functorch_lite.nn._layers.containers import ModuleList
from functorch_lite.nn._layers.dropout import Dropout
from functorch_lite.nn._layers.linear import Linear
from functorch_lite.nn._layers.normalization import LayerNorm

Activation = str | Callable[[Tensor], Tensor]


class NonDynamicallyQuantizableLinear(Linear):
    """The output projection, under the name by which PyTorch prints it."""


class MultiheadAttention(Module):
    """Attention with several heads. A boolean mask is True where attention is *not* allowed.

    A call returns the output and the attention weights. `key_padding_mask` is [batch, keys], and
    `attn_mask` is [queries, keys] or [batch * heads, queries, keys]. With `need_weights=False` the
    weights are None, which saves time and memory. A query that may see no key gets weights of 0.

    Args:
        embed_dim: The number of features of the queries and of the output.
        num_heads: The number of heads, which must divide `embed_dim`.
        dropout: The probability of dropping an attention weight in training mode.
        bias: Whether the projections have biases.
        add_bias_kv: Whether to append a learned key and value to each sequence.
        add_zero_attn: Whether to append a key and a value of zeros.
        kdim, vdim: The numbers of features of the keys and of the values, by default `embed_dim`.
        batch_first: Whether sequences are [batch, length, features] and not [length, batch,
            features].
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> attention, x = nn.MultiheadAttention(8, 2, batch_first=True), fl.ones(1, 3, 8)
        >>> padding = fl.tensor([[False, False, True]])
        >>> output, weights = attention(x, x, x, key_padding_mask=padding)
        >>> output.shape, weights[0, 0]
        (Shape([1, 3, 8]), tensor([0.5000, 0.5000, 0.0000]))
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if embed_dim < 1 or num_heads < 1 or embed_dim % num_heads:
            reason = f"embed_dim={embed_dim} must be a positive multiple of num_heads={num_heads}."
            raise ArgumentError(reason, op="MultiheadAttention")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first

        def optional(wanted: bool, *shape: int) -> Var | None:
            return parameter(*shape, device=device, dtype=dtype) if wanted else None

        packed = self.kdim == self.vdim == embed_dim
        self.in_proj_weight = optional(packed, 3 * embed_dim, embed_dim)
        self.q_proj_weight = optional(not packed, embed_dim, embed_dim)
        self.k_proj_weight = optional(not packed, embed_dim, self.kdim)
        self.v_proj_weight = optional(not packed, embed_dim, self.vdim)
        self.in_proj_bias = optional(bias, 3 * embed_dim)
        self.bias_k = optional(add_bias_kv, 1, 1, embed_dim)
        self.bias_v = optional(add_bias_kv, 1, 1, embed_dim)
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        weights = self.in_proj_weight, self.q_proj_weight, self.k_proj_weight, self.v_proj_weight
        for fill, tensors in [
            (init.xavier_uniform_, weights),
            (init.zeros_, (self.in_proj_bias, self.out_proj.bias)),
            (init.xavier_normal_, (self.bias_k, self.bias_v)),
        ]:
            for tensor in tensors:
                if tensor is not None:
                    fill(tensor)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        swaps = self.batch_first and query.ndim == 3
        if swaps:  # one object stays one, so that self-attention can be recognised
            swapped = {id(x): Tensor(x).transpose(0, 1) for x in (query, key, value)}
            query, key, value = swapped[id(query)], swapped[id(key)], swapped[id(value)]
        output, weights = F.multi_head_attention_forward(
            query,
            key,
            value,
            self.embed_dim,
            self.num_heads,
            self.in_proj_weight,
            self.in_proj_bias,
            self.bias_k,
            self.bias_v,
            self.add_zero_attn,
            self.dropout,
            self.out_proj.weight,
            self.out_proj.bias,
            training=self.training,
            key_padding_mask=key_padding_mask,
            need_weights=need_weights,
            attn_mask=attn_mask,
            use_separate_proj_weight=self.in_proj_weight is None,
            q_proj_weight=self.q_proj_weight,
            k_proj_weight=self.k_proj_weight,
            v_proj_weight=self.v_proj_weight,
            average_attn_weights=average_attn_weights,
            is_causal=is_causal,
        )
        return output.transpose(0, 1) if swaps else output, weights


class _TransformerLayer(Module):
    """Residual branches, each with a norm and a dropout: attention, then a feed-forward network."""

    _attentions: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = F.relu,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if isinstance(activation, str) and activation not in ("relu", "gelu"):
            reason = f'activation must be "relu", "gelu" or a function, not {activation!r}.'
            raise ArgumentError(reason, op=type(self).__name__)
        common = {"bias": bias, "device": device, "dtype": dtype}
        for name in self._attentions:
            setattr(
                self,
                name,
                MultiheadAttention(d_model, nhead, dropout, batch_first=batch_first, **common),
            )
        self.linear1 = Linear(d_model, dim_feedforward, **common)
        self.dropout = Dropout(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, **common)
        branches = range(1, len(self._attentions) + 2)
        for branch in branches:
            setattr(self, f"norm{branch}", LayerNorm(d_model, layer_norm_eps, **common))
        for branch in branches:
            setattr(self, f"dropout{branch}", Dropout(dropout))
        self.norm_first = norm_first
        self.activation = getattr(F, activation) if isinstance(activation, str) else activation

    def _residual(self, branch: int, x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
        norm, dropout = getattr(self, f"norm{branch}"), getattr(self, f"dropout{branch}")
        if self.norm_first:
            return x + dropout(function(norm(x)))
        return norm(x + dropout(function(x)))

    def _feed_forward(self, x: Tensor) -> Tensor:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))


def _attending(
    attention: MultiheadAttention,
    memory: Tensor | None,
    mask: Tensor | None,
    padding_mask: Tensor | None,
    is_causal: bool,
) -> Callable[[Tensor], Tensor]:
    """The branch that attends to `memory`, or without one to its own input."""

    def attend(x: Tensor) -> Tensor:
        source = x if memory is None else memory
        masks = {"attn_mask": mask, "key_padding_mask": padding_mask, "is_causal": is_causal}
        return attention(x, source, source, need_weights=False, **masks)[0]

    return attend


class TransformerEncoderLayer(_TransformerLayer):
    """Self-attention and a feed-forward network.

    Args:
        d_model: The number of features of the input and of the output.
        nhead: The number of attention heads, which must divide `d_model`.
        dim_feedforward: The width of the feed-forward network.
        dropout: The probability of every dropout in the layer, in training mode.
        activation: "relu", "gelu" or a function, for the feed-forward network.
        layer_norm_eps: The `eps` of the layer norms.
        batch_first: Whether sequences are [batch, length, features] and not [length, batch,
            features].
        norm_first: Whether each norm comes before its branch, and not after the residual sum.
        bias: Whether the linear layers and the norms have biases.
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).with_mode(False)
        >>> causal = nn.Transformer.generate_square_subsequent_mask(5)
        >>> layer(fl.ones(2, 5, 8), causal, is_causal=True).shape
        Shape([2, 5, 8])
    """

    self_attn: MultiheadAttention
    _attentions = ("self_attn",)

    def forward(
        self,
        src: Tensor,
        src_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool = False,
    ) -> Tensor:
        attend = _attending(self.self_attn, None, src_mask, src_key_padding_mask, is_causal)
        return self._residual(2, self._residual(1, src, attend), self._feed_forward)


class TransformerDecoderLayer(_TransformerLayer):
    """Self-attention, attention to the encoder's output, and a feed-forward network.

    Args:
        d_model: The number of features of the input and of the output.
        nhead: The number of attention heads, which must divide `d_model`.
        dim_feedforward: The width of the feed-forward network.
        dropout: The probability of every dropout in the layer, in training mode.
        activation: "relu", "gelu" or a function, for the feed-forward network.
        layer_norm_eps: The `eps` of the layer norms.
        batch_first: Whether sequences are [batch, length, features] and not [length, batch,
            features].
        norm_first: Whether each norm comes before its branch, and not after the residual sum.
        bias: Whether the linear layers and the norms have biases.
        device, dtype: Where the parameters live, and their type, by default float32.

    Examples:
        >>> layer = nn.TransformerDecoderLayer(8, 2, 16, batch_first=True).with_mode(False)
        >>> target, memory = fl.ones(2, 5, 8), fl.ones(2, 7, 8)
        >>> layer(target, memory).shape
        Shape([2, 5, 8])
    """

    self_attn: MultiheadAttention
    multihead_attn: MultiheadAttention
    _attentions = ("self_attn", "multihead_attn")

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Tensor:
        to_itself = _attending(self.self_attn, None, tgt_mask, tgt_key_padding_mask, tgt_is_causal)
        to_memory = _attending(
            self.multihead_attn, memory, memory_mask, memory_key_padding_mask, memory_is_causal
        )
        x = self._residual(2, self._residual(1, tgt, to_itself), to_memory)
        return self._residual(3, x, self._feed_forward)


class _Stack(Module):
    def __init__(self, layer: Module, num_layers: int, norm: Module | None) -> None:
        super().__init__()
        self.layers = ModuleList(copy.deepcopy(layer) for _ in range(num_layers))
        self.num_layers, self.norm = num_layers, norm

    def _run(self, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        for layer in self.layers:
            x = layer(x, *args, **kwargs)
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    """Copies of one encoder layer, which start from the same weights, and then an optional norm.

    There are no nested tensors, so padded positions always hold what PyTorch computes for them in
    training mode. `enable_nested_tensor` and `mask_check` only permit that shortcut.
    """

    def __init__(
        self,
        encoder_layer: Module,
        num_layers: int,
        norm: Module | None = None,
        enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(
        self,
        src: Tensor,
        mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool | None = None,
    ) -> Tensor:
        return self._run(
            src, src_mask=mask, src_key_padding_mask=src_key_padding_mask, is_causal=bool(is_causal)
        )


class TransformerDecoder(_Stack):
    """Copies of one decoder layer, which start from the same weights, and then an optional norm."""

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:
        return self._run(
            tgt,
            memory,
            tgt_mask=tgt_mask,
            memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask,
            tgt_is_causal=bool(tgt_is_causal),
            memory_is_causal=memory_is_causal,
        )


class Transformer(Module):
    """An encoder and a decoder."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = F.relu,
        custom_encoder: Module | None = None,
        custom_decoder: Module | None = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first

        def stack(kind: type[_Stack], layer_kind: type[_TransformerLayer], count: int) -> Module:
            options = activation, layer_norm_eps, batch_first, norm_first, bias, device, dtype
            layer = layer_kind(d_model, nhead, dim_feedforward, dropout, *options)
            return kind(layer, count, LayerNorm(d_model, layer_norm_eps, True, bias, device, dtype))

        # Every matrix is drawn anew, so a custom part that is already frozen has to be copied.
        encoder, decoder = copy.deepcopy((custom_encoder, custom_decoder))
        if encoder is None:
            encoder = stack(TransformerEncoder, TransformerEncoderLayer, num_encoder_layers)
        if decoder is None:
            decoder = stack(TransformerDecoder, TransformerDecoderLayer, num_decoder_layers)
        self.encoder, self.decoder = encoder, decoder
        for tensor in self.parameters():
            if tensor.ndim > 1:
                init.xavier_uniform_(tensor)

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        src_is_causal: bool | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:
        memory = self.encoder(
            src, mask=src_mask, src_key_padding_mask=src_key_padding_mask, is_causal=src_is_causal
        )
        return self.decoder(
            tgt,
            memory,
            tgt_mask=tgt_mask,
            memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask,
            tgt_is_causal=tgt_is_causal,
            memory_is_causal=memory_is_causal,
        )

    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Tensor:
        """The causal mask: -inf above the diagonal, and 0 elsewhere."""
        return (zeros(sz, sz, device=device, dtype=dtype) - math.inf).triu(1)
