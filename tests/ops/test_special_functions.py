"""Functions for which XLA's own formulas lose digits, against PyTorch in float64."""

import math

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl

pytestmark = pytest.mark.default_flags
NEAR = 10 ** np.linspace(-7, -0.5, 200)
POINTS = {
    "tanh": np.concatenate([NEAR, np.linspace(-20, 20, 4001)]),
    "sinh": np.linspace(1, 89.4, 2000),
    "cosh": np.linspace(-89.4, 89.4, 2000),
    "erfc": np.concatenate([np.linspace(-5, 0, 99), np.linspace(2, 9.19, 2000)]),
    "erfinv": 1 - NEAR,
    "lgamma": np.concatenate([NEAR, 1 - NEAR, 1 + NEAR, 2 - NEAR, 2 + NEAR, np.linspace(1, 7, 99)]),
}


@pytest.mark.parametrize(
    "dtype", ["float32", pytest.param("float64", marks=pytest.mark.exhaustive)]
)
@pytest.mark.parametrize("name", POINTS)
def test_within_a_few_roundings(name, dtype):
    x = POINTS[name].astype(dtype)
    with jax.enable_x64(dtype == "float64"):
        got = getattr(fl, name)(fl.tensor(x))
    want = getattr(torch, name)(torch.tensor(x).double())
    np.testing.assert_allclose(got, want, rtol=5 * np.finfo(dtype).eps, equal_nan=False)


def test_tanh_rises_to_one_and_no_sooner_than_it_should():
    x = np.linspace(6, 10, 4001, dtype="float32")
    got = fl.tensor(x).tanh().numpy()
    assert (np.diff(got) >= 0).all()
    assert np.array_equal(got == 1, np.tanh(x.astype("float64")).astype("float32") == 1)
    edges = fl.tensor([-math.inf, math.inf, math.nan, -0.0]).tanh()
    assert str(edges.tolist()) == "[-1.0, 1.0, nan, -0.0]"


def test_the_incomplete_gamma_function_of_a_large_shape():
    a = np.array([20, 1e3, 1e5, 1e7, 1e9, 1e20], "float32")
    # The expansions of P(a, a) and of the density at a, in powers of 1 / a.
    root = np.sqrt(2 * np.pi * a.astype("float64"))
    share, density = 0.5 + (1 / 3 + 1 / (540 * a)) / root, np.exp(-1 / (12 * a)) / root
    a = fl.tensor(a)
    got, pull = fl.vjp(lambda x: fl.igamma(a, x), a)
    np.testing.assert_allclose(got, share, rtol=1e-5)
    np.testing.assert_allclose(pull(fl.ones(6))[0], density, rtol=1e-5)


@pytest.mark.parametrize("name", ["igammac", pytest.param("igamma", marks=pytest.mark.exhaustive)])
def test_the_tails_of_the_incomplete_gamma_function(name):
    a, ratio = np.meshgrid([1e-4, 0.3, 5, 12, 19], [0.1, 0.5, 0.9, 1.1, 2, 4])
    a, x = a.astype("float32"), (a * ratio).astype("float32")
    want = getattr(torch, name)(torch.tensor(a).double(), torch.tensor(x).double())
    np.testing.assert_allclose(getattr(fl, name)(fl.tensor(a), fl.tensor(x)), want, rtol=2e-5)


def test_zeta_far_out():
    s, q = np.array([[2, 3, 200], [1e30, 1e15, 1]], "float32")
    np.testing.assert_allclose(fl.special.zeta(fl.tensor(s), fl.tensor(q)), [1e-30, 5e-31, 1], 1e-5)
