"""A row that the loss drops has zero derivatives and spoils no other, whatever it holds."""

from math import inf, log, nan

import jax
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close

# Each acts on the rows of `x` separately. `w` is shared by the rows.
ROW_WISE = {
    "layer_norm": lambda x, w: F.layer_norm(x, (4,), w, w),
    "rms_norm": lambda x, w: F.rms_norm(x, (4,), w),
    "group_norm": lambda x, w: F.group_norm(x, 1, w, w),
    "instance_norm": lambda x, w: F.instance_norm(x[:, None], weight=w[:1], bias=w[1:2]),
    "batch_norm": lambda x, w: F.batch_norm(x, fl.zeros(4), fl.ones(4), w, w),
    "normalize": lambda x, w: F.normalize(x * w),
    "cosine_similarity": lambda x, w: F.cosine_similarity(x, w[None]),
    "cdist": lambda x, w: fl.cdist(x, w[None]),
    "softmax": lambda x, w: (x + w).softmax(1),
    "logsumexp": lambda x, w: (x + w).logsumexp(1),
    "logcumsumexp": lambda x, w: (x + w).logcumsumexp(1),
    "std": lambda x, w: (x * w).std(1),
    "prod": lambda x, w: (x * w).prod(1),
    "quantile": lambda x, w: (x * w).quantile(0.3, 1),
    "cross_entropy": lambda x, w: F.cross_entropy(x * w, fl.tensor([0, 1]), reduction="none"),
}


@pytest.mark.parametrize("name", ROW_WISE)
def test_a_dropped_row_changes_no_derivative(name):
    def loss(x, w):
        return (ROW_WISE[name](fl.Tensor(x), fl.Tensor(w))[0] ** 3).sum().array

    x, w = np.float32([[1, 2, 4, 3.5], [2, 1, 0.5, 3]]), np.float32([0.5, 1.5, 1, 2])
    direction = x[::-1], w[::-1]
    derivatives = jax.jit(lambda x: jax.jvp(jax.grad(loss, (0, 1)), (x, w), direction))
    want = jax.tree.leaves(derivatives(x))
    for filling in (nan, -inf, 0):
        got = jax.tree.leaves(derivatives(np.float32([x[0], [filling] * 4])))
        for ours, clean in zip(got, want, strict=True):
            assert_close(ours, clean, what=f"a row of {filling}")


def test_cross_entropy_skips_impossible_classes():
    target = fl.tensor([0.25, 0.75, 0])
    value, slope = fl.value_and_grad(F.cross_entropy)(fl.tensor([1, 1, -inf]), target)
    assert value.item() == pytest.approx(log(2))
    assert slope.tolist() == pytest.approx([0.25, -0.25, 0])
