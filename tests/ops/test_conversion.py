"""Casts, and the forms of `to`."""

import numpy as np
import pytest
import torch

import functorch_lite as fl
from tests.oracle import assert_close, dtype_name

CASTS = ["bool", "byte", "char", "short", "int", "long", "bfloat16", "half", "float", "double"]


@pytest.mark.filterwarnings("ignore:Casting complex values")
@pytest.mark.parametrize("name", [*CASTS, "cfloat", "cdouble"])
def test_casts_match_pytorch(name, x64):
    for values in ([0.0, 0.6, 2.9, 200.5], [-3, 0, 300], [0j, 2j, 1.5 + 1j]):
        got, want = getattr(fl.tensor(values), name)(), getattr(torch.tensor(values), name)()
        assert dtype_name(got) == dtype_name(want)
        assert_close(got, want)


def test_a_cast_gives_the_gradient_the_inputs_dtype():
    gradient = fl.grad(lambda x: (x.float() * 3).sum())(fl.ones(2, dtype=fl.bfloat16))
    assert (gradient.dtype, gradient.tolist()) == (fl.bfloat16, [3, 3])


def test_every_form_of_to():
    x, other = fl.tensor([1.5, 2.5]), fl.zeros(1, dtype=fl.int8)
    results = [
        x.to(fl.int8),
        x.to(np.int8),
        x.to(torch.int8),
        x.to(other),
        x.to(other, True, True),
        x.to("cpu", fl.int8),
        x.to(x.device, dtype=fl.int8, non_blocking=True),
        x.to(None, fl.int8),
        x.to(dtype=fl.int8, device="cpu", copy=True),
        x.type(fl.int8),
    ]
    assert all((y.dtype, y.tolist()) == (fl.int8, [1, 2]) for y in results)
    assert x.to("cpu").dtype == x.to().dtype == fl.float32
    with pytest.raises(fl.ArgumentError, match="what to do with 'cpu'"):
        x.to(fl.int8, "cpu")
