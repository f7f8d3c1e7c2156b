"""`fl.testing.assert_close` decides as PyTorch's does."""

import numpy as np
import pytest
import torch

import functorch_lite as fl
from tests.oracle import STANDARD_DTYPES, to_torch


def passes(check, *args, **options):
    try:
        check(*args, **options)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize("name", STANDARD_DTYPES)
def test_default_tolerances(name, x64):
    verdicts = set()
    for base in (0, 1, 100):
        for gap in 3.0 ** np.arange(-17, 2):
            a, b = (np.array([x]).astype(getattr(fl, name)) for x in (base + gap, base))
            verdict = passes(fl.testing.assert_close, fl.tensor(a), fl.tensor(b))
            assert verdict == passes(torch.testing.assert_close, to_torch(a), to_torch(b))
            verdicts.add(verdict)
    assert verdicts == {True, False}


def test_options():
    close, x, nan = fl.testing.assert_close, fl.tensor([1.0]), fl.tensor([fl.nan, fl.inf])
    assert [passes(close, nan, nan, equal_nan=flag) for flag in (False, True)] == [False, True]
    assert [passes(close, x, x.half(), check_dtype=flag) for flag in (False, True)] == [True, False]
    assert [passes(close, x, x + 1, rtol=0, atol=atol) for atol in (0.5, 1)] == [False, True]
    assert not passes(close, x, fl.tensor(1.0))
    assert not passes(close, 2**62, 2**62 + 1)
    with pytest.raises(AssertionError, match="mine"):
        close(x, -x, msg="mine")
    with pytest.raises(fl.ArgumentError, match="both"):
        close(x, x, rtol=1)


def test_trees_and_other_libraries():
    ours = {"w": (fl.Var([1.0, 2.0]), None), "b": 1}
    fl.testing.assert_close(ours, {"b": 1, "w": [torch.tensor([1.0, 2.0]), None]})
    with pytest.raises(AssertionError, match=r"at \['w'\]\[0\]: 1 of 2 .* \(1,\): 2.0, .* 5.0"):
        fl.testing.assert_close(ours, {"b": 1, "w": [np.array([1.0, 5.0]), None]})
    with pytest.raises(AssertionError, match="structures differ"):
        fl.testing.assert_close(ours, {"b": 1})
