"""A pytest plugin: a file that `records.elsewhere` names for an op must call that op.

The calls are recorded while the file's tests run, and travel in their reports, so that several
workers may share a file. A run that takes in the whole file fails if an op was never called.
"""

import functools
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests import records

CALLED = set()  # each (file, path of an op) so far
FILTERS = "keyword markexpr deselect ignore ignore_glob lf collectonly without_torch"


@functools.cache
def claims():
    records.load()
    return {(file, path) for path, file in records.TESTED_ELSEWHERE.items()}


def is_call_of(function, frame):
    """Ops share the code of their wrapper, and differ in what it closes over."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or ())
    return frame.f_code is function.__code__ and all(
        frame.f_locals[name] is cell.cell_contents for name, cell in cells
    )


@contextmanager
def recording(paths):
    """Gives the set of those ops that get called. A public op's use by another does not count."""
    from functorch_lite._registry import PUBLIC

    functions, called = {path: PUBLIC[path].function for path in paths}, set()
    codes = {id(function.__code__) for function in functions.values()}

    def watch(frame, event, _):
        if event == "call" and id(frame.f_code) in codes:
            by_an_op = "_ops" in Path(frame.f_back.f_code.co_filename).parts
            for path, function in functions.items():
                if is_call_of(function, frame) and (path.startswith("internal.") or not by_an_op):
                    called.add(path)
            if len(called) == len(functions):
                sys.setprofile(before)

    before = sys.getprofile()
    sys.setprofile(watch if paths else before)
    try:
        yield called
    finally:
        sys.setprofile(before)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    own = item.nodeid.partition("::")[0]
    with recording([path for file, path in claims() - CALLED if file == own]) as called:
        result = yield
    item.user_properties += [("called", path) for path in called]
    return result


def pytest_runtest_logreport(report):
    file = report.nodeid.partition("::")[0]
    CALLED.update((file, path) for name, path in report.user_properties if name == "called")


def ran_whole(config, file):
    given = [(config.invocation_params.dir / argument).resolve() for argument in config.args]
    is_given = any((config.rootpath / file).is_relative_to(path) for path in given)
    return is_given and not any(config.getoption(name, None) for name in FILTERS.split())


def pytest_sessionfinish(session, exitstatus):
    config = session.config
    if exitstatus != pytest.ExitCode.OK or hasattr(config, "workerinput"):
        return
    for file, path in sorted(claims() - CALLED):
        if ran_whole(config, file):
            message = f"FAILED: {path} is said to be tested in {file}, which never called it"
            config.get_terminal_writer().line(f"\n{message}", red=True)
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
