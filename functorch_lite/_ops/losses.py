"""Losses that compare each element of an input with one of a target."""

from __future__ import annotations

from functorch_lite._rules import FLOATS, Tensor, composite


@composite(promote="common", accepts=FLOATS, elementwise=True, places="F")
def mse_loss(input: Tensor, target: Tensor, *, reduction: str = "mean") -> Tensor:
    """The squared error."""
    error = input - target
    loss = error * error
    return {"none": loss, "mean": loss.mean(), "sum": loss.sum()}[reduction]
