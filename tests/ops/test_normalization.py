import warnings

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._ops.neural import normalization
from tests.oracle import assert_close, to_torch

LAYERS = {
    "batch": lambda F, x: F.batch_norm(x, None, None, training=True),
    "instance": lambda F, x: F.instance_norm(x),
    "group": lambda F, x: F.group_norm(x, 2),
    "layer": lambda F, x: F.layer_norm(x, x.shape[1:]),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_large_mean_does_not_cancel(name):
    """float32 knows a mean of 4096 to 2e-4. A variance from raw squares would be wrong by 1."""
    rng = np.random.default_rng(0)
    x, cotangent = rng.normal([[[[4096]]], [[[0]]]], 1, (2, 8, 6, 700)).astype("float32")

    @jax.jit
    def ours(x):
        output, pull_back = jax.vjp(lambda x: LAYERS[name](F, x), x)
        return output, *pull_back(cotangent)

    exact = torch.tensor(x).double().requires_grad_()
    want = LAYERS[name](torch.nn.functional, exact)
    output, gradient = ours(x)
    assert_close(output, want, 1e-3)
    assert_close(gradient, *torch.autograd.grad(want, exact, torch.tensor(cotangent)), 1e-3)
    assert not np.any(ours(np.full_like(x, 12345.678))[0])


@pytest.mark.parametrize("dtype", [fl.float32, fl.bfloat16])
@pytest.mark.parametrize("name", ["batch_norm", "instance_norm"])
def test_running_statistics_match_pytorch(name, dtype):
    rng = np.random.default_rng(0)
    x = rng.normal(1, 2, (4, 3, 5)).astype(dtype)
    arrays = [x, *rng.random((4, 3), "float32")]
    tensors = [to_torch(array) for array in arrays]
    want = getattr(torch.nn.functional, name)(*tensors, True, 0.3)
    got = getattr(normalization, f"{name}_with_stats")(*arrays, True, 0.3)
    assert [y.dtype for y in got] == [dtype, fl.float32, fl.float32]
    for ours, theirs in zip(got, (want, *tensors[1:3])):
        assert_close(ours, theirs)


@pytest.mark.parametrize("layer", [F.batch_norm, F.instance_norm])
def test_warns_when_running_statistics_are_not_updated(layer):
    x, stats = fl.tensor([[[1.0, 3.0]]]), fl.ones(1)
    for _ in range(2):  # the second call finds the step compiled
        with pytest.warns(UserWarning, match="were not updated") as caught:
            output = layer(x, stats, stats, None, None, True)
        assert caught[0].filename == __file__
    assert_close(output, np.float32([[[-1, 1]]]))
    with warnings.catch_warnings(action="error"):
        layer(x, None, None, None, None, True)
        layer(x, stats, stats, None, None, False)


@pytest.mark.parametrize("training", [False, True])
def test_one_image_turned_into_tokens_has_the_slope_of_its_values(training):
    """PyTorch 2.13's own backward is wrong here, so the reference is a difference of its values."""
    rng = np.random.default_rng(0)
    x, direction = rng.normal(size=(2, 1, 8, 3, 3))
    weights, statistics = rng.normal(size=(1, 9, 8)), rng.uniform(1, 2, (2, 8))

    def loss(F, make, x):
        mean, variance = (None, None) if training else map(make, statistics)
        tokens = F.batch_norm(x, mean, variance, training=training).flatten(2).transpose(1, 2)
        return (tokens * make(weights)).sum()

    def single(array):
        return fl.tensor(array, dtype=fl.float32)

    gradient = fl.jit(fl.grad(lambda x: loss(F, single, x)))(single(x))
    after, before = (
        loss(torch.nn.functional, torch.tensor, torch.tensor(x + step * direction)).item()
        for step in (1e-6, -1e-6)
    )
    slope = (np.asarray(gradient) * direction).sum()
    np.testing.assert_allclose(slope, (after - before) / 2e-6, rtol=1e-4)
