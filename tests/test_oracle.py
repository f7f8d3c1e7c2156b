"""The tests' own instruments catch what they are meant to."""

import numpy as np
import pytest

import functorch_lite as fl
from tests.elsewhere import recording
from tests.oracle import assert_close


@pytest.mark.parametrize(
    ("got", "want"),
    [([0, 0], [4e-5, 4e-5]), ([1.001e-20], [1e-20]), ([1e-30], [0]), ([np.nan], [np.nan])],
)
def test_small_errors_and_nan_fail(got, want):
    with pytest.raises(AssertionError):
        assert_close(np.float32(got), np.float32(want))


def test_nan_and_cancellation_pass_when_asked_for():
    assert_close(np.float32([1e-7]), np.float32([0]), scale=1)
    assert_close(np.float32([np.nan, 1]), np.float32([np.nan, 1]), nan=True)
    with pytest.raises(AssertionError):
        assert_close(np.float32([np.nan, 1]), np.float32([1, np.nan]), nan=True)


def test_only_the_ops_that_a_test_calls_are_recorded():
    with recording(["fl.sin", "fl.cos", "fl.tan"]) as called:
        fl.grad(fl.sin)(fl.tensor(1.0))  # whose rule calls `cos`
    assert called == {"fl.sin"}
