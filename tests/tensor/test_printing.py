"""The repr is PyTorch's, but for the `torch.` before a dtype."""

import re

import numpy as np
import pytest
import torch

import functorch_lite as fl
from tests.oracle import STANDARD_DTYPES, to_torch

SHAPES = [(), (1,), (5,), (40,), (0,), (2, 0), (3, 4), (2, 15), (2, 2, 3), (2, 1, 2, 2)]
SHAPES += [(1001,), (50, 30), (3, 400), (8, 2, 70)]
FILLS = {
    "normal": lambda x: x,
    "positive": lambda x: abs(x) + 1,
    "whole": lambda x: (x * 20).round(),
    "huge": lambda x: x * 1e9,
    "tiny": lambda x: x * 1e-6,
    "wide": lambda x: x * 10 ** (3 * x),
    "zeros": lambda x: x * 0,
    "not finite": lambda x: np.where(x > 0.5, np.inf, np.where(x < -1, np.nan, x)),
    "whole, not finite": lambda x: np.where(x > 0.5, -np.inf, np.where(x < -1, np.nan, x.round())),
}


def comparable(text):
    """The shorter dtype may fit on the last line, where PyTorch's does not."""
    return re.sub(r",\s+dtype=(torch\.)?", ", dtype=", text)


@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid value")
@pytest.mark.parametrize("dtype", STANDARD_DTYPES)
def test_repr_is_pytorchs(dtype, x64):
    rng, dtype = np.random.default_rng(0), getattr(fl, dtype)
    for fill in FILLS if dtype.kind not in "biu" else ["whole", "huge"]:
        for shape in SHAPES:
            real, imaginary = FILLS[fill](rng.normal(size=(2, *shape)))
            values = np.array(real).astype(dtype)
            if dtype.kind == "c":
                values.imag = imaginary
            want = comparable(repr(to_torch(values)))
            assert comparable(repr(fl.tensor(values))) == want, (fill, shape)


def test_the_default_integer_dtype_is_not_shown():
    assert repr(fl.tensor([1, 2])) == repr(torch.tensor([1, 2]))


def test_vars_and_traced_tensors():
    assert repr(fl.Var([1.0], False)) == "Var([1.], requires_grad=False)"
    seen = []
    fl.jit(lambda x: seen.append(f"{x}"))(fl.ones(2))
    fl.grad(lambda x: seen.append(str(x)) or x.sum())(fl.ones(2))
    assert seen == ["tensor(<traced>, size=(2,), dtype=float32)", "tensor([1., 1.])"]
