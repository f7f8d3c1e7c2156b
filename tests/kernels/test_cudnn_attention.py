"""Half-precision attention on a GPU: what is lowered, and the values around cuDNN's call."""

import re
import subprocess
import sys
from functools import partial

import jax
import numpy as np
import pytest

import functorch_lite as fl
from functorch_lite import nn
from functorch_lite._kernels.attention.plain import AttentionSettings
from functorch_lite._ops.neural import attention
from tests.kernels import mock_cudnn
from tests.kernels.mock_cudnn import assert_matches_float32, draw, value_and_gradients


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    mock_cudnn.pretend(monkeypatch)


def for_cuda(function, *args):
    return jax.jit(function).trace(*args).lower(lowering_platforms=("cuda",)).as_text()


def cudnn_calls(function, *args):
    """The calls of cuDNN that a function lowers to, and its whole program."""
    text = for_cuda(function, *args)
    return re.findall(r"@(__cudnn\$\w+)", text), text


def sizes(queries=24, keys=40, features=16, dtype="bfloat16"):
    shapes = [(2, 3, length, features) for length in (queries, keys, keys, queries)]
    return [jax.ShapeDtypeStruct(shape, dtype) for shape in shapes]


def has_scores(text):
    return "2x3x24x40xf32" in text


MASKS = {
    "none": None,
    "padding": jax.ShapeDtypeStruct((2, 1, 1, 40), bool),
    "boolean": jax.ShapeDtypeStruct((24, 40), bool),
    "bias": jax.ShapeDtypeStruct((3, 24, 40), "float32"),
}


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
@pytest.mark.parametrize("mask", MASKS)
def test_a_gradient_is_one_forward_and_one_backward_call(mask, dtype):
    calls, text = cudnn_calls(value_and_gradients, *sizes(dtype=dtype), MASKS[mask])
    assert ["Backward" in name for name in calls] == [False, True]
    assert "dot_general" not in text and not has_scores(text)


@pytest.mark.parametrize(
    "unsuited", [{"dtype": "float32"}, {"features": 12}, {"features": 136}, {"queries": 1}]
)
def test_what_cudnn_cannot_take_is_multiplied_out(unsuited):
    calls, text = cudnn_calls(value_and_gradients, *sizes(**unsuited))
    assert not calls and "dot_general" in text


def test_a_padded_transformer_layer_trains_through_cudnn():
    with fl.rng(0):
        layer = nn.TransformerEncoderLayer(32, 2, 4, 0.0, batch_first=True, dtype=fl.bfloat16)

    def loss(layer, x, padding):
        return layer(x, src_key_padding_mask=padding).float().sum()

    args = layer, fl.zeros(3, 7, 32, dtype=fl.bfloat16), fl.zeros(3, 7, dtype=fl.bool)
    calls, text = cudnn_calls(fl.grad(loss), *args)
    assert len(calls) == 2 and not re.search("x(7x7|8x8)xf32", text)


def test_mapped_and_scanned_calls_are_fused():
    def scanned(*args):
        return jax.lax.map(lambda each: value_and_gradients(*each), args)

    for function in jax.vmap(value_and_gradients), scanned:
        assert len(cudnn_calls(function, *sizes())[0]) == 2


@pytest.mark.parametrize("dtype", ["bf16", "f16"])
def test_dropout_multiplies_in_half_precision(dtype):
    function = partial(value_and_gradients, dropout_p=0.1, dropout_key=0)
    text = for_cuda(function, *sizes(dtype={"bf16": "bfloat16", "f16": "float16"}[dtype]))
    products = [line for line in text.splitlines() if "dot_general" in line]
    assert products and "HIGHEST" not in text
    assert all(re.search(rf"x{dtype}>, tensor<\w+x{dtype}>\) -> .*xf32>", x) for x in products)


def test_half_precision_dropout_matches_float32():
    operands = draw((2, 6, 8), (2, 10, 8), (2, 10, 8), (2, 6, 8))
    options = {"dropout_p": 0.3, "dropout_key": 0}
    got = jax.jit(partial(value_and_gradients, **options))(*operands)
    assert_matches_float32(got, *operands, **options)


def scattered(*shape):
    """A boolean mask that hides everything from the first row, or from the first example."""
    mask = np.random.default_rng(0).random(shape) < 0.6
    mask[0] = False
    return mask


# The length, the mask, and whether attention is causal. An odd length has to be made even.
BY_VALUE = {
    "odd": (9, None, False),
    "causal": (9, None, True),
    "padding anywhere": (10, scattered(3, 1, 1, 10), False),
    "padding for each head": (9, scattered(3, 2, 1, 9), False),
    "causal padding": (10, scattered(3, 1, 1, 10), True),
    "boolean": (9, scattered(9, 9)[None, None], False),
    "huge bias": (9, np.where(scattered(9, 9), 0, -1e9).astype("float32")[None, None, 1:2], False),
}
QUICK = "odd", "causal padding", "padding for each head", "huge bias"


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in QUICK else [pytest.mark.exhaustive])
        for name in BY_VALUE
    ],
)
def test_values_with_the_two_kernels_emulated(name):
    length, mask, causal = BY_VALUE[name]
    operands = draw(*[(3, 2, length, 8)] * 4)
    options = AttentionSettings(causal, 8**-0.5, "highest")._asdict()

    @jax.jit
    def run(query, key, value, g, mask):
        saved = attention._attend_on_cuda(query, key, value, mask, **options)
        grads = attention._attend_backward_on_cuda(query, key, value, mask, g, *saved, **options)
        return saved[0], *grads

    mock_cudnn.emulate()
    assert "dot_general" not in for_cuda(run, *operands, mask)
    assert_matches_float32(run(*operands, mask), *operands, mask, is_causal=causal)


def test_each_of_four_devices_keeps_its_share(request):
    command = [sys.executable, "-m", "tests.kernels.mock_cudnn"]
    subprocess.run(command, check=True, cwd=request.config.rootpath)
