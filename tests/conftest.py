"""Tests run in JAX's default 32-bit mode unless they ask for the `x64` fixture."""

import importlib
import os
import sys
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

import pytest

# Compiling, not running, is what tests spend their time on.
FAST_COMPILES = "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"
if version("jaxlib").startswith("0.10."):
    FAST_COMPILES += " --xla_cpu_use_fusion_emitters=false"
os.environ["XLA_FLAGS"] = f"{FAST_COMPILES} {os.environ.get('XLA_FLAGS', '')}"
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(__file__).parents[1] / ".cache/jax"))
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.1")


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="run every test on every sample")
    parser.addoption("--without-torch", action="store_true", help="skip a test that uses PyTorch")


def pytest_configure(config):
    config.addinivalue_line("markers", "exhaustive: runs only with --exhaustive")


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


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--exhaustive"):
        left_out = [item for item in items if item.get_closest_marker("exhaustive")]
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]
        config.hook.pytest_deselected(items=left_out)


def pytest_runtest_teardown(item, nextitem):
    """Drop compiled programs now and then: each holds memory maps, which the kernel limits."""
    item.session.tests_run = getattr(item.session, "tests_run", 0) + 1
    if item.session.tests_run % 200 == 0:
        import jax

        jax.clear_caches()


@pytest.fixture
def exhaustive(request):
    return request.config.getoption("--exhaustive")


@pytest.fixture
def x64():
    import jax

    with jax.enable_x64():
        yield
