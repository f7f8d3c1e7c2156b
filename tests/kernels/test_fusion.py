"""Hiding operands from XLA's simplifier must not make it store more arrays."""

import re

import jax
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._rules import opaque


def transformer_block(w, x):
    hidden = F.gelu(F.linear(F.layer_norm(x, (64,), w[0], w[1]), w) * 0.1, approximate="tanh")
    return F.cross_entropy(x + F.linear(hidden, w), fl.zeros(128, dtype=fl.int32))


def residual_block(w, x):
    y = F.batch_norm(F.conv2d(x, w, padding=1), None, None, training=True)
    return (F.relu(y) + x).square().mean()


def elementwise_chain(w, x):
    return (((x @ w * 0.1 + 0.5).tanh() - x) * x / 3 - 1).square().mean()


@pytest.mark.parametrize(
    ("loss", "shapes"),
    [
        (transformer_block, [(64, 64), (128, 64)]),
        (residual_block, [(8, 8, 3, 3), (4, 8, 16, 16)]),
        (elementwise_chain, [(64, 64), (128, 64)]),
    ],
)
def test_hidden_operands_cost_no_pass_over_memory(loss, shapes, monkeypatch):
    operands = [fl.ones(shape) for shape in shapes]

    def passes():
        jax.clear_caches()
        text = jax.jit(fl.value_and_grad(loss)).lower(*operands).compile().as_text()
        return len(re.findall(r"= \w+\[\d+,[\d,]+\]\S* (?:fusion|copy)\(", text))

    hidden = passes()
    monkeypatch.setattr(opaque, "_bind", lambda x, side: x)
    plain = passes()
    jax.clear_caches()
    assert 0 < hidden <= plain
