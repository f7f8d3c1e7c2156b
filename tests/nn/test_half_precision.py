"""Gradients in half precision are summed in float32.

Summed in bfloat16, equal terms stop adding up at 256 of them, and in float16 at 2048.
"""

import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import nn
from tests.oracle import assert_close

pytestmark = pytest.mark.default_flags
HALVES = pytest.mark.parametrize(
    "dtype", [fl.bfloat16, pytest.param(fl.float16, marks=pytest.mark.exhaustive)], ids=str
)
MANY = 4096


def ids(*shape):
    return fl.zeros(shape, dtype=fl.int64)


def ones(x, *shape):
    return x.new_ones(shape)


# Each reads its one-element input MANY times, with a weight of 1.
READERS = {
    "embedding": lambda x: F.embedding(ids(MANY), x.view(1, 1)),
    "embedding with options": lambda x: F.embedding(ids(MANY), x.expand(2, 1), 1, max_norm=2.0),
    "embedding_bag": lambda x: F.embedding_bag(ids(2, MANY // 2), x.view(1, 1), mode="sum"),
    "embedding_bag max": lambda x: F.embedding_bag(ids(MANY, 1), x.view(1, 1), mode="max"),
    "max_pool": lambda x: F.max_pool1d(F.pad(x[None], [MANY - 1] * 2), MANY, 1),
    "max_pool2d": lambda x: F.max_pool2d(F.pad(x.view(1, 1, 1), [63] * 4), 64, 1),
    "avg_pool": lambda x: F.avg_pool2d(F.pad(x.view(1, 1, 1), [63] * 4), 64, 1, divisor_override=1),
    "lp_pool": lambda x: F.lp_pool2d(F.pad(x.view(1, 1, 1), [63] * 4), 1, 64, 1),
    "adaptive_avg_pool": lambda x: F.adaptive_avg_pool1d(x.view(1, 1), MANY),
    "adaptive_max_pool": lambda x: F.adaptive_max_pool1d(x.view(1, 1), MANY),
    "nearest": lambda x: F.interpolate(x.view(1, 1, 1), MANY),
    "bilinear": lambda x: F.interpolate(x.view(1, 1, 1, 1), (2, MANY // 2), mode="bilinear"),
    "grid_sample": lambda x: F.grid_sample(x.view(1, 1, 1, 1), x.new_zeros(1, 64, 64, 2)),
    "affine_grid": lambda x: F.affine_grid(x.expand(1, 2, 3), (1, 1, 32, 64)),
    "unfold": lambda x: F.unfold(x.view(1, 1, 1, 1), (1, 64), padding=(0, 63)).repeat(1, 64, 1),
    "replicate": lambda x: F.pad(x.view(1, 1), (0, MANY - 1), "replicate"),
    "conv bias": lambda x: F.conv1d(ones(x, 2, 1, MANY // 2), ones(x, 1, 1, 1), x),
    "conv weight": lambda x: F.conv2d(ones(x, 1, 1, 64, 64), x.view(1, 1, 1, 1)),
    "depthwise weight": lambda x: (
        F.conv2d(ones(x, 1, 2, 33, 65), x.expand(2, 1, 2, 2), groups=2) / 4
    ),
    "conv input": lambda x: F.conv1d(x.view(1, 1, 1), ones(x, MANY, 1, 1)),
    "conv_transpose": lambda x: F.conv_transpose1d(x.view(1, 1, 1), ones(x, 1, 1, MANY)),
    "attention's shared value": lambda x: F.scaled_dot_product_attention(
        ones(x, MANY // 2, 2, 1), ones(x, 1, 1), x.view(1, 1)
    ),
}


@HALVES
@pytest.mark.parametrize("name", READERS)
def test_an_element_that_is_read_many_times(name, dtype):
    gradient = fl.jit(fl.grad(lambda x: READERS[name](x).float().sum()))(fl.ones(1, dtype=dtype))
    assert gradient.dtype == dtype
    assert gradient.item() == pytest.approx(MANY, rel=1e-2)


def test_max_norm_of_rows_whose_squares_overflow_float16():
    rows = F.embedding(ids(1), fl.full((1, 4), 300.0, dtype=fl.float16), max_norm=1.0)
    assert_close(rows, np.full((1, 4), 0.5, "float16"))


@pytest.mark.parametrize(
    "kind, dtype",
    [
        pytest.param(nn.RNN, fl.bfloat16, marks=pytest.mark.exhaustive),
        (nn.GRU, fl.float16),
        (nn.LSTM, fl.bfloat16),
    ],
)
def test_recurrent_gradients_over_a_long_sequence(kind, dtype):
    with fl.rng(0):
        layer = kind(2, 3, dtype=dtype, **({"proj_size": 2} if kind is nn.LSTM else {}))
    x = fl.ones(2 * MANY, 1, 2, dtype=dtype)
    gradient = fl.jit(fl.grad(lambda layer, x: layer(x)[0].float().sum()))
    got, want = gradient(layer, x), gradient(layer.float(), x.float())
    for (name, ours), exact in zip(got.named_parameters(), want.parameters(), strict=True):
        assert ours.dtype == dtype
        atol = 0.03 * abs(exact.numpy()).max()
        np.testing.assert_allclose(np.float32(ours.numpy()), exact, atol=atol, err_msg=name)


def test_the_cell_of_an_lstm_keeps_growing():
    """With open gates, it counts the steps."""
    with fl.rng(0):
        lstm = nn.LSTM(1, 1, dtype=fl.bfloat16)
    x = fl.ones(1024, 1, dtype=fl.bfloat16)
    gates = {name: fl.zeros_like(value) for name, value in lstm.named_parameters()}
    gates["bias_ih_l0"] = fl.full((4,), 30.0, dtype=fl.bfloat16)
    _, (_, cell) = fl.func.functional_call(lstm, gates, (x,))
    assert cell.dtype == fl.bfloat16 and cell.item() == 1024


def test_a_state_of_another_dtype_is_refused():
    with fl.rng(0):
        layer = nn.GRU(1, 1, dtype=fl.bfloat16)
    x, state = fl.ones(2, 1, dtype=fl.bfloat16), fl.zeros(1, 1)
    with pytest.raises(fl.errors.DTypeError, match="hidden state is float32"):
        layer(x, state)
    assert layer(x, state.to(x.dtype))[1].dtype == fl.bfloat16
