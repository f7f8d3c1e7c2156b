"""Connectionist temporal classification: the likelihood of labels over all their alignments."""

from __future__ import annotations

import math

import jax.numpy as jnp
from jax import lax

from functorch_lite._ops._checks import nan_unless
from functorch_lite._ops.loss._reduction import chosen_reduction, reduced
from functorch_lite._ops.reducing._axes import picked, positions
from functorch_lite._ops.shaping.joining import cat, stack
from functorch_lite._rules import FLOATS, Array, Index, Tensor, composite, require, wrap
from functorch_lite.dtypes._types import int64
from functorch_lite.errors import OutOfRangeError, ShapeError
from functorch_lite.shapes._dims import as_int, known_less


def _lengths(lengths: Tensor, name: str, batch: int, most: int) -> tuple[Array, Array]:
    """One length for each sequence, and whether it is in range."""
    if lengths.numel() != batch:
        raise ShapeError(f"{name} must have {batch} entries, but has shape {lengths.shape}.")
    values = lengths.to(int64).array.reshape(batch)
    ok = (values >= 0) & (values <= most)
    require(ok, OutOfRangeError, f"{name} must be in [0, {most}], but holds {{}}.", values)
    return values, ok


def _padded(targets: Tensor, lengths: Array, frames: int) -> tuple[Array, Array]:
    """The labels as a row for each sequence, and whether the lengths account for them all."""
    labels = targets.to(int64).array
    total = targets.shape[-1]
    if targets.ndim == 2:
        return labels, jnp.asarray(True)
    ok = lengths.sum() == total
    template = f"target_lengths sum to {{}}, but there are {total} labels."
    require(ok, ShapeError, template, lengths.sum())
    width = frames if known_less(frames, total) else total  # more labels cannot be aligned
    places = (lengths.cumsum() - lengths)[:, None] + jnp.arange(width)
    return jnp.take(labels, places, mode="clip"), ok


def _log_likelihood(
    log_probs: Tensor, labels: Array, frame_counts: Array, label_counts: Array, blank: int
) -> Tensor:
    """The forward algorithm. Its states are the labels with a blank before, between and after."""
    frames, batch, _ = log_probs.shape
    symbols = lax.pad(labels, jnp.asarray(blank, labels.dtype), [(0, 0, 0), (1, 1, 1)])
    symbols = symbols if labels.shape[1] != 0 else symbols[:, :1]
    width = symbols.shape[1]
    beyond = positions(symbols.shape, 1) - 2 * label_counts[:, None]  # 0 at the last blank
    may_skip = wrap(symbols != jnp.roll(symbols, 2, 1))  # over the blank between unequal labels
    emitted = picked(log_probs, wrap(symbols).expand(frames, batch, width), dim=2)
    emitted = emitted.masked_fill(wrap(beyond > 0), -math.inf)
    before_start = wrap(jnp.full((batch, 2), -jnp.inf, log_probs.dtype))

    def advance(alpha: Tensor, frame: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        emission, is_live = frame
        shifted = cat([before_start, alpha], 1)
        skipped = shifted.narrow(1, 0, width).where(may_skip, -math.inf)
        arrived = stack([alpha, shifted.narrow(1, 1, width), skipped]).logsumexp(0) + emission
        # Keeping the best state at 0 saves the digits that a long sequence would lose.
        peak = arrived.detach().amax(1, keepdim=True)
        peak = peak.where(is_live & peak.isfinite(), 0)
        return (arrived - peak).where(is_live, alpha), peak

    start = jnp.full_like(log_probs.detach().array, -jnp.inf, shape=symbols.shape).at[:, 0].set(0)
    is_live = wrap(jnp.arange(frames)[:, None, None] < frame_counts[:, None])
    alpha, peaks = lax.scan(advance, wrap(start), (emitted, is_live))
    is_final = wrap((beyond == 0) | (beyond == -1))
    return alpha.where(is_final, -math.inf).logsumexp(1) + peaks.sum((0, 2))


@composite(
    promote="common",
    accepts=FLOATS,
    places="F",
    differs="The gradient is the true one; PyTorch's adds `exp(log_probs)`, which `log_softmax` "
    "cancels. An infinite loss has a zero gradient, not NaN. Labels are checked.",
)
def ctc_loss(
    log_probs: Tensor,
    targets: Index,
    input_lengths: Index,
    target_lengths: Index,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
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

    Examples:
        >>> log_probs = fl.full((2, 1, 2), 0.5).log()  # three of the four paths spell [1]
        >>> loss = F.ctc_loss(log_probs, fl.tensor([[1]]), [2], [1])
        >>> round((-loss).exp().item(), 4)
        0.75
    """
    reduction = chosen_reduction(None, None, reduction)
    if log_probs.ndim not in (2, 3):
        raise ShapeError(
            "log_probs must be [frames, batch, classes] or [frames, classes], "
            f"not {log_probs.shape}."
        )
    batched = log_probs if log_probs.ndim == 3 else log_probs.unsqueeze(1)
    frames, batch, classes = batched.shape
    if targets.ndim == 0 or targets.shape[:-1] not in ((), (batch,)):
        raise ShapeError(f"targets must be [{batch}, longest] or a vector, not {targets.shape}.")
    if not 0 <= as_int(blank, "blank") < classes:
        raise OutOfRangeError(f"blank {blank} is out of range for {classes} classes.")

    frame_counts, frames_ok = _lengths(input_lengths, "input_lengths", batch, frames)
    label_counts, counts_ok = _lengths(target_lengths, "target_lengths", batch, targets.shape[-1])
    labels, total_ok = _padded(targets, label_counts, frames)
    labels = jnp.where(positions(labels.shape, 1) < label_counts[:, None], labels, blank)
    known = (labels >= 0) & (labels < classes)
    require(known, OutOfRangeError, f"label {{}} is out of range for {classes} classes.", labels)

    labels = jnp.where(known, labels, blank)
    losses = -_log_likelihood(batched, labels, frame_counts, label_counts, blank)
    if zero_infinity:
        losses = losses.masked_fill(losses == math.inf, 0)
    losses = nan_unless(frames_ok & counts_ok & total_ok & known.all(1), losses)
    if reduction == "mean":
        losses = losses / wrap(jnp.maximum(label_counts, 1))
    return reduced(losses.reshape(log_probs.shape[1:-1]), reduction)
