"""Without JAX's x64 flag, int64 means int32, and nothing else narrows silently."""

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl


@pytest.fixture(autouse=True)
def narrow():
    with jax.enable_x64(False):
        yield


def test_int64_means_int32():
    x = fl.tensor([1.5])
    made = [fl.tensor([1]), fl.tensor(np.ones(1, "int64")), fl.arange(1), fl.full((1,), 1)]
    made += [x.long(), x.to(fl.int64), fl.zeros(1, dtype=fl.long), x.argmax(), (x > 0).sum()]
    assert {y.dtype for y in made} == {fl.int32}


def test_double_precision_data_is_read_as_single():
    assert fl.tensor(np.ones(1)).dtype == fl.tensor(torch.ones(1).double()).dtype == fl.float32
    assert fl.tensor(np.ones(1, complex)).dtype == fl.complex64


def test_computed_integers_wrap():
    assert (fl.tensor(2**31 - 1) + 1).item() == -(2**31)


BIG = 5_000_000_000


@pytest.mark.parametrize(
    "call",
    [
        lambda: fl.tensor(BIG),
        lambda: fl.tensor([1, -BIG], dtype=fl.int64),
        lambda: fl.tensor(np.array([BIG])),
        lambda: fl.tensor([np.array([BIG])]),
        lambda: fl.tensor(np.array([BIG], "uint64")),
        lambda: fl.tensor(torch.tensor([BIG])),
        lambda: fl.tensor([1]) + BIG,
        lambda: fl.tensor([1]) + np.int64(BIG),
        lambda: fl.full((1,), BIG),
        lambda: fl.arange(BIG, BIG + 2),
        lambda: fl.linspace(0, BIG, 2, dtype=fl.int64),
        lambda: fl.tensor([1.0], dtype=fl.float64),
        lambda: fl.zeros(1, dtype=fl.complex128),
        lambda: fl.ones(1).double(),
        lambda: fl.ones(1).to(float),
        lambda: fl.ones(1).sum(dtype=fl.float64),
    ],
)
def test_what_does_not_fit_raises_and_names_the_flag(call):
    with pytest.raises(fl.Error, match="jax_enable_x64"):
        call()
    with jax.enable_x64():
        assert call().dtype.itemsize >= 8


def test_a_large_integer_is_fine_as_a_float():
    values = [
        fl.ones(()) * BIG,
        fl.tensor(BIG, dtype=fl.float32),
        fl.full((), BIG, dtype=fl.float32),
    ]
    assert [x.item() for x in values] == [np.float32(BIG)] * 3


def test_with_the_flag_dtypes_are_pytorchs(x64):
    assert (1000 ** fl.arange(5)).tolist() == [1, 1000, 10**6, 10**9, 10**12]
    assert (fl.tensor(1.0, dtype=fl.float64) + 1e-10 - 1.0).item() == pytest.approx(
        1e-10, abs=1e-15
    )
    floats = [fl.tensor([0.5]), fl.full((1,), 0.5), fl.arange(0.5), fl.linspace(0, 1, 2), fl.eye(1)]
    assert {x.dtype for x in [*floats, fl.randn(1, key=0), fl.normal(0, 1, (1,), key=0)]} == {
        fl.float32
    }
