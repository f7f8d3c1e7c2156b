import subprocess
import sys
import textwrap

import jax
import numpy as np
import pytest
import scipy.stats
import torch

import functorch_lite as fl
from functorch_lite import nn
from tests.oracle import assert_close

SHAPE = (40, 25, 4)


class Filled(nn.Module):
    def __init__(self, name, shape, *args):
        super().__init__()
        self.weight = nn.Parameter(fl.empty(shape))
        assert getattr(nn.init, name)(self.weight, *args) is self.weight


def both(name, shape, *args):
    """Our values and PyTorch's, once the pure form has been seen to give ours too."""
    torch.manual_seed(0)
    with fl.rng(0):
        ours = Filled(name, shape, *args).weight
    with fl.rng(0):
        assert_close(getattr(nn.init, f"{name}like")(fl.empty(shape), *args), ours)
    return ours.numpy(), getattr(torch.nn.init, name)(torch.empty(shape), *args).numpy()


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("uniform_", (-1, 3)),
        ("normal_", (1, 3)),
        ("trunc_normal_", (0, 0.02)),
        ("trunc_normal_", (1, 2, 0, 2.5)),
        ("xavier_uniform_", (2,)),
        ("xavier_normal_", ()),
        ("kaiming_uniform_", (5**0.5,)),
        ("kaiming_normal_", (0, "fan_out", "relu")),
        ("orthogonal_", (2,)),
    ],
)
def test_distributions(name, args):
    ours, theirs = both(name, SHAPE, *args)
    assert scipy.stats.ks_2samp(ours.ravel(), theirs.ravel()).pvalue > 1e-3
    assert ours.std() == pytest.approx(theirs.std(), rel=0.05)


@pytest.mark.parametrize(
    ("name", "shape", "args"),
    [
        ("constant_", SHAPE, (0.3,)),
        ("zeros_", SHAPE, ()),
        ("ones_", SHAPE, ()),
        ("eye_", (2, 3), ()),
        ("dirac_", (6, 2, 3, 2), (2,)),
    ],
)
def test_fixed_values(name, shape, args):
    np.testing.assert_array_equal(*both(name, shape, *args))


def test_structure():
    rows = both("orthogonal_", SHAPE, 2)[0].reshape(40, -1)
    assert_close(rows @ rows.T, 4 * np.eye(40, dtype="float32"))
    ours, theirs = both("sparse_", (10, 3), 0.25)
    assert (ours == 0).sum(0).tolist() == (theirs == 0).sum(0).tolist()


def test_a_far_tail_is_still_normal():
    values = nn.init.trunc_normal_like(fl.empty(SHAPE), a=6, b=7, key=0).numpy().ravel()
    assert scipy.stats.kstest(values, scipy.stats.truncnorm(6, 7).cdf).pvalue > 1e-3


def test_dtypes():
    assert nn.init.normal_like(fl.empty(SHAPE, dtype=fl.bfloat16), key=0).dtype == fl.bfloat16
    assert nn.init.uniform_like(fl.empty(2, dtype=fl.complex64), key=0).imag.all()
    with pytest.raises(fl.DTypeError):
        nn.init.normal_like(fl.tensor([1]), key=0)


def test_gains():
    for args in [("conv2d",), ("tanh",), ("relu",), ("selu",), ("leaky_relu",), ("leaky_relu", 2)]:
        assert nn.init.calculate_gain(*args) == pytest.approx(torch.nn.init.calculate_gain(*args))
    with pytest.raises(ValueError, match="gelu"):
        nn.init.calculate_gain("gelu")
    with pytest.raises(ValueError, match="2 or more dimensions"):
        nn.init.xavier_normal_like(fl.ones(3))


CNN = """
    import jax
    import functorch_lite as fl
    from functorch_lite import nn

    compiled = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, *_, **__: compiled.append(event.endswith("backend_compile_duration"))
    )
    fl.manual_seed(0)
    for inputs, outputs in (3, 32), (32, 64), (64, 128):
        nn.Sequential(nn.Conv2d(inputs, outputs, 3), nn.BatchNorm2d(outputs), nn.ReLU())
    nn.Linear(2048, 10)
    assert 0 < sum(compiled) <= 5, sum(compiled)
"""


def test_building_a_model_compiles_nothing_for_each_shape(request):
    command = [sys.executable, "-c", textwrap.dedent(CNN)]
    subprocess.run(command, check=True, cwd=request.config.rootpath)


@pytest.mark.default_flags
@pytest.mark.parametrize("shape", [(3, 5, 2), (0, 2), (200, 200)])
@pytest.mark.parametrize("partitionable", [True, False])
def test_seeded_values_are_those_of_a_draw_of_that_shape(shape, partitionable):
    like, key = fl.empty(shape), jax.random.key(7)
    with jax.threefry_partitionable(partitionable):
        uniform, normal = (
            nn.init.uniform_like(like, -1, 3, key=key),
            nn.init.normal_like(like, key=key),
        )
        np.testing.assert_array_equal(uniform, jax.random.uniform(key, shape, "float32", -1, 3))
        np.testing.assert_array_equal(normal, jax.random.normal(key, shape, "float32"))


def test_layers_are_built_alike_eagerly_and_under_jit_and_vmap():
    def build(key):
        with fl.rng(key):
            return nn.Sequential(nn.Linear(3, 2), nn.BatchNorm1d(2), nn.Embedding(3, 2))

    keys = jax.random.split(jax.random.key(0))
    eager, compiled, mapped = build(keys[1]), fl.jit(build)(keys[1]), jax.vmap(build)(keys)
    for name, value in eager.state_dict().items():
        assert value.dtype == compiled.state_dict()[name].dtype
        assert_close(compiled.state_dict()[name], value)
        assert_close(mapped.state_dict()[name][1], value)
