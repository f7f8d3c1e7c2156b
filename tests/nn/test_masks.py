"""Attention's layers, where a query may see nothing."""

import numpy as np
import pytest

import functorch_lite as fl
from functorch_lite import nn
from tests.oracle import assert_close

pytestmark = pytest.mark.default_flags


def as_bias(mask):
    return np.where(mask, -np.inf, 0).astype("float32")


@pytest.mark.parametrize(
    "causal_as, padding_as, dropout",
    [
        (np.asarray, np.asarray, 0.0),
        (as_bias, np.asarray, 0.5),
        pytest.param(as_bias, as_bias, 0.0, marks=pytest.mark.exhaustive),
    ],
)
def test_left_padding_under_a_causal_mask_with_and_without_weights(causal_as, padding_as, dropout):
    with fl.rng(0):
        layer, x = nn.MultiheadAttention(4, 2, dropout, batch_first=True), fl.randn(3, 4, 4)
    padding = np.arange(4) < np.array([[0], [2], [4]])
    masks = {
        "key_padding_mask": padding_as(padding),
        "attn_mask": causal_as(~np.tri(4, dtype=bool)),
    }

    @fl.jit
    def run(layer, x, need_weights):
        def loss(layer, x):
            with fl.rng(1):
                out, weights = layer(x, x, x, need_weights=need_weights, **masks)
            return out.sin().sum(), (out, weights)

        (layer_grad, x_grad), (out, weights) = fl.grad(loss, (0, 1), has_aux=True)(layer, x)
        return [out, x_grad, *layer_grad.parameters()], weights

    (got, weights), (want, _) = run(layer, x, True), run(layer, x, False)
    for ours, theirs in zip(got, want, strict=True):
        assert np.isfinite(ours.numpy()).all()
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)
    assert not weights.numpy()[padding].any()
    if not dropout:
        assert_close(weights.sum(-1), (~padding).astype("float32"))
