"""Batches of sequences whose lengths differ, as in `torch.nn.utils.rnn`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import jax
import jax.numpy as jnp

from functorch_lite._ops._checks import nan_unless
from functorch_lite._ops.creating.ranges import arange
from functorch_lite._ops.shaping.joining import cat, stack
from functorch_lite._rules import require
from functorch_lite._tensor.convert import to_array
from functorch_lite._tensor.devices import together
from functorch_lite._tensor.tensor import Tensor, host_value
from functorch_lite.errors import ArgumentError, DomainError, ShapeError

__all__ = [
    "PackedSequence",
    "pack_padded_sequence",
    "pack_sequence",
    "pad_packed_sequence",
    "pad_sequence",
]


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, kw_only=True)
class PackedSequence:
    """Sequences and their lengths, for LSTM, GRU and RNN. `pack_padded_sequence` makes one.

    It stays padded inside, so the lengths may be traced, and new ones compile nothing anew.
    """

    _padded: Tensor  # [time, batch, ...]
    _lengths: Tensor

    def _present(self) -> Tensor:
        return arange(len(self._padded))[:, None] < self._lengths

    def _filled(self, value: float) -> Tensor:
        present = self._present()[(..., *[None] * (self._padded.ndim - 2))]
        return self._padded.masked_fill(~present, value)

    def _no_flat_layout(self) -> NoReturn:
        raise AttributeError(
            "a PackedSequence has no flat data or batch_sizes, whose shapes depend on the lengths."
            "\nHint: write padded, lengths = pad_packed_sequence(packed)."
        )

    data = batch_sizes = property(_no_flat_layout)


def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Mark what follows each sequence's length as padding, which recurrent layers skip."""
    input, lengths = Tensor(input), to_array(lengths)
    _, lengths = together([input.array, lengths], lambda _: True, "pack_padded_sequence")
    if input.ndim < 2 or lengths.shape != (input.shape[0 if batch_first else 1],):
        raise ShapeError(
            f"needs one length for each sequence, but the input is {input.shape}, with "
            f"batch_first={batch_first}, and the lengths are {list(lengths.shape)}.",
            op="pack_padded_sequence",
        )
    padded, lengths = input.transpose(0, 1) if batch_first else input, lengths.astype(int)
    fits = (lengths >= 1) & (lengths <= len(padded))
    require(fits, DomainError, f"a length must be from 1 to {len(padded)}, not {{}}.", lengths)
    if enforce_sorted:
        hint = "pass enforce_sorted=False."
        require(jnp.diff(lengths) <= 0, DomainError, "the lengths must not increase.", hint=hint)
    padded = _spoilt_unless(fits, padded)
    # Zeroed, since a NaN in the padding would otherwise reach the weights' gradients.
    zeroed = PackedSequence(_padded=padded, _lengths=Tensor(lengths))._filled(0)
    return PackedSequence(_padded=zeroed, _lengths=Tensor(lengths))


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The padded batch and its lengths. If those are traced, give `total_length`."""
    op, lengths = "pad_packed_sequence", sequence._lengths
    if total_length is None:
        hint = "pass total_length, so that the shape does not depend on the lengths."
        total_length = int(host_value(lengths, op, hint).max())
    fits = lengths.array <= total_length
    require(fits, DomainError, f"total_length={total_length} is less than a length, {{}}.", lengths)
    padded = _extended(sequence._filled(padding_value)[:total_length], total_length, padding_value)
    padded = _spoilt_unless(fits, padded)
    return padded.transpose(0, 1) if batch_first else padded, lengths


def _spoilt_unless(fits: jax.Array, padded: Tensor) -> Tensor:
    """A traced length cannot raise, so a bad one turns its sequence into NaN."""
    if not padded.is_floating_point():
        return padded
    return nan_unless(fits.reshape(-1, *[1] * (padded.ndim - 2)), padded)


def _extended(sequence: Tensor, length: int, value: float, side: str = "right") -> Tensor:
    padding = sequence.new_full((length - len(sequence), *sequence.shape[1:]), value)
    return cat([sequence, padding] if side == "right" else [padding, sequence])


def pad_sequence(
    sequences: Sequence[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """Stack the sequences, each padded to the length of the longest."""
    if padding_side not in ("left", "right"):
        reason = f'padding_side must be "left" or "right", not {padding_side!r}.'
        raise ArgumentError(reason, op="pad_sequence")
    longest = max(map(len, sequences), default=0)
    padded = [_extended(Tensor(x), longest, padding_value, padding_side) for x in sequences]
    return stack(padded, 0 if batch_first else 1)


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pad the sequences, and pack them with their own lengths."""
    lengths = list(map(len, sequences))
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)
