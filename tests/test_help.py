"""What `help` shows: every example in a docstring runs, and the most used names have one."""

import doctest
import importlib
import pkgutil

import pytest

import functorch_lite as fl
from functorch_lite import _registry, nn

FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def doctests():
    """Those of every module, and of the ops that a loop declares, which no module holds."""
    finder, found = doctest.DocTestFinder(), {}
    for info in pkgutil.walk_packages(fl.__path__, "functorch_lite."):
        module = importlib.import_module(info.name)
        for test in finder.find(module, info.name.removeprefix("functorch_lite.")):
            found.setdefault(test.docstring, test)
    for op in _registry.DECLARATIONS:
        for test in finder.find(op.function, op.name):
            found.setdefault(test.docstring, test)
    return [test for test in found.values() if test.examples]


@pytest.mark.parametrize("test", doctests(), ids=lambda test: test.name)
def test_example(test):
    test.globs = {"fl": fl, "F": nn.functional, "nn": nn}
    runner = doctest.DocTestRunner(verbose=False, optionflags=FLAGS)
    report = []
    with fl.rng(0):
        failed = runner.run(test, out=report.append).failed
    assert not failed, "".join(report)
