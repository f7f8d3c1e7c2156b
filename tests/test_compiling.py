"""The marker `default_flags` shows what XLA's optimisations do to a number."""

import jax
import numpy as np
import pytest

from tests import compiling


@jax.jit
def multiply_add(a, b, c):
    return a * b + c


def is_fused():
    """A fused multiply-add keeps the digits that rounding the product would drop."""
    x = np.full(8, 1 + 2**-13, "float32")
    return bool(multiply_add(x, x, -(x * x)).any())


@pytest.mark.default_flags
def test_a_marked_test_gets_the_optimisations():
    assert is_fused()


def test_other_tests_compile_quickly(pytestconfig):
    assert is_fused() == pytestconfig.getoption("--default-flags")


def test_neither_mode_runs_a_program_of_the_other():
    setting = "jax_persistent_cache_min_compile_time_secs"
    before = getattr(jax.config, setting)
    jax.config.update(setting, 0)  # so that the cache on disk takes part
    try:
        for wanted in [True, False, True, False]:
            compiling.use_default_flags(wanted)
            assert is_fused() == wanted
    finally:
        jax.config.update(setting, before)
