"""Tests run in JAX's default 32-bit mode unless they ask for the `x64` fixture."""

import importlib
import os
import sys
import warnings
from pathlib import Path
from types import ModuleType
from unittest import mock

import pytest

pytest_plugins = ["tests.elsewhere"]

TESTS = Path(__file__).parent
# Every test in these has the marker `default_flags`.
AS_USERS_RUN = ["ecosystem", "kernels", "properties", "test_docs.py", "test_pitfalls.py"]

# These come before JAX is imported, which reads them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(TESTS.parent / ".cache/jax"))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="run every test on every sample")
    parser.addoption("--without-torch", action="store_true", help="skip a test that uses PyTorch")
    parser.addoption("--default-flags", action="store_true", help="run every test as XLA optimises")


def pytest_configure(config):
    config.addinivalue_line("markers", "exhaustive: runs only with --exhaustive")
    config.addinivalue_line("markers", "default_flags: compiles with XLA's optimisations on")


class Absent(ModuleType):
    """Can be imported, but skips the test, or the file, that goes on to use it."""

    def __getattr__(self, name):
        if name.startswith("_") and name != "__path__":
            raise AttributeError(name)
        pytest.skip("needs PyTorch", allow_module_level=True)


@pytest.hookimpl(wrapper=True)
def pytest_collection(session):
    """The stand-ins are there only while tests are imported: libraries look for a real `torch`."""
    names = ["torch", "torch.nn", "torch.nn.functional", "safetensors.torch", "transformers"]
    names = names if session.config.getoption("--without-torch") else []
    for name in names:
        sys.modules[name] = Absent(name)
        parent, _, own = name.rpartition(".")
        if parent:
            setattr(importlib.import_module(parent), own, sys.modules[name])
    try:
        return (yield)
    finally:
        for name in names:
            del sys.modules[name]


def pytest_itemcollected(item):
    is_listed = any(item.path.is_relative_to(TESTS / name) for name in AS_USERS_RUN)
    if is_listed or item.config.getoption("--default-flags"):
        item.add_marker("default_flags")


def wants_default_flags(item):
    return item.get_closest_marker("default_flags") is not None


def pytest_collection_modifyitems(config, items):
    items.sort(key=wants_default_flags)  # each change of flags drops the compiled programs
    if not config.getoption("--exhaustive"):
        left_out = [item for item in items if item.get_closest_marker("exhaustive")]
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]
        config.hook.pytest_deselected(items=left_out)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """A hook and not a fixture, so that fixtures of a wider scope compile alike."""
    from tests import compiling

    compiling.use_default_flags(wants_default_flags(item))


def pytest_runtest_teardown(item, nextitem):
    """Drop compiled programs now and then: each holds memory maps, which the kernel limits."""
    item.session.tests_run = getattr(item.session, "tests_run", 0) + 1
    if item.session.tests_run % 200 == 0:
        import jax

        jax.clear_caches()


@pytest.fixture(autouse=True)
def programs_outlast_the_test():
    """Programs past the limit are dropped afterwards, so that a test can count compilations."""
    from functorch_lite._rules.budget import _budget

    targets = []
    with mock.patch.object(_budget, "shrink", targets.append):
        yield
    if targets:
        with warnings.catch_warnings(action="ignore"):  # many tests compiled the op, not this one
            _budget.shrink(targets[0])


@pytest.fixture
def exhaustive(request):
    return request.config.getoption("--exhaustive")


@pytest.fixture
def x64():
    import jax

    with jax.enable_x64():
        yield
