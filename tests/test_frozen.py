"""What a release wrote still opens, and computes what it did. `tools/freeze` wrote the fixtures."""

import ast
import importlib
import inspect
import json
import lzma
import pickle
from pathlib import Path

import jax
import numpy as np
import pytest

import functorch_lite as fl
from functorch_lite import nn
from functorch_lite._io.trees import PLAN_PREFIX, read_all
from functorch_lite._recording.operations import Operation
from functorch_lite.graph._format import codec
from functorch_lite.graph._primitives import FUNCTIONS
from tests import frozen

RELEASES = sorted((Path(__file__).parent / "fixtures").glob("release-*"))
PLAN_FILES = [path for release in RELEASES for path in sorted(release.glob("*.plan"))]
# A run that is not exhaustive checks the structure of every module, and computes with these.
COMPUTED = ["everything", "everything, evaluating", "deep LSTM", "TransformerDecoder", "converted"]


def stored(file, part=None):
    """The entries of that file in all releases, each under "release/name"."""
    found = {}
    for release in RELEASES:
        entries = pickle.loads(lzma.decompress((release / file).read_bytes()))
        found |= {f"{release.name}/{k}": v for k, v in (entries[part] if part else entries).items()}
    return found


PLANS = stored("plans.xz")
OBJECTS, ARGUMENTS, NAMES = (stored("pickles.xz", x) for x in ["objects", "arguments", "names"])


def assert_arrays_close(got, want):
    assert len(got) == len(want) > 0
    for ours, released in zip(got, want):
        assert (ours.shape, ours.dtype) == (released.shape, released.dtype)
        if released.dtype.kind in "biu":
            np.testing.assert_array_equal(ours, released)
        else:
            tolerance = {"float16": 2e-3, "float64": 1e-12}.get(released.dtype.name, 2e-5)
            # All inputs and weights are of size 1, and so are the terms of a sum that cancels.
            np.testing.assert_allclose(ours, released, tolerance, tolerance / 10, equal_nan=False)


@pytest.mark.parametrize("path", PLAN_FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_plan_file_computes_what_it_did(path):
    want = PLANS[f"{path.parent.name}/{path.stem}"]["output"]
    assert_arrays_close(frozen.arrays(fl.load_plan(path)()), want)


@pytest.mark.parametrize("name", PLANS)
def test_a_pickled_plan_or_network_computes_what_it_did(name):
    for form, (pickled, want) in PLANS[name]["pickles"].items():
        with jax.enable_x64(name.endswith("/x64")):  # or JAX narrows each array as it loads
            value = pickle.loads(pickled)
            output = value.run().output if form == "network" else value()
        assert_arrays_close(frozen.arrays(output), want)
        assert "%" in value.describe()


def recipes():
    return [json.loads(read_all(path)[f"{PLAN_PREFIX}recipe"]) for path in PLAN_FILES]


def within(data):
    """Every list and dict in some JSON."""
    if isinstance(data, list | dict):
        yield data
        for item in data.values() if isinstance(data, dict) else data:
            yield from within(item)


def kinds_below(cls):
    """The package's leaf classes, but for those that only the debugger makes."""
    homes = {kind: kind.__module__.split(".") for kind in cls.__subclasses__()}
    own = [x for x, home in homes.items() if home[0] == "functorch_lite" and "_debug" not in home]
    return {kind for child in own for kind in kinds_below(child) or {child}}


def operations(graph):
    for node in graph.nodes:
        operation = node._operation
        while operation:
            yield operation
            for inner in getattr(operation, "graphs", ()):
                yield from operations(inner)
            operation = getattr(operation, "inner", None)


def test_every_kind_of_node_has_a_fixture():
    """For a new kind, add a function to `tools/freeze/plans.py`, and freeze a new folder."""
    held = [op for path in PLAN_FILES for op in operations(fl.load_plan(path)._graph)]
    # A file has a `Foreign` equation by its name alone, and that loads as `Exported`.
    assert {kind.__name__ for kind in kinds_below(Operation) - set(map(type, held))} == {"Foreign"}
    parts = [part for part in within(recipes()) if isinstance(part, dict)]
    assert {part["name"] for part in parts if part.get("kind") == "plumbing"} == set(FUNCTIONS)
    assert {part["leaf"] for part in parts if "leaf" in part} == {"constant", "parameter", "input"}


def test_every_spelling_of_a_static_value_has_a_fixture():
    match = next(x for x in ast.walk(ast.parse(inspect.getsource(codec))) if type(x) is ast.Match)
    spellings = {case.pattern.patterns[0].value.value for case in match.cases}
    lists = [part for part in within(recipes()) if type(part) is list and part]
    used = {first for first, *_ in lists if type(first) is str}
    assert len(spellings) > 10
    assert not spellings - used


def test_a_pickled_function_or_class_is_todays():
    """A module may hold any of them, as in `self.activation = F.relu`."""
    lost = {}
    for name, pickled in NAMES.items():
        try:
            if pickle.loads(pickled) != frozen.lookup(name.partition("/")[2]):
                lost[name] = "it is another object"
        except (AttributeError, ImportError) as error:
            lost[name] = str(error)
    assert not lost, f"say in functorch_lite/_moved.py where these went: {lost}"


def built(layer, arguments):
    with fl.rng(0):
        return getattr(nn, layer)(*arguments)


@pytest.mark.filterwarnings("ignore:kl_div")
@pytest.mark.parametrize("name", OBJECTS)
def test_a_pickled_object_is_what_it_was(name, exhaustive):
    entry, short = OBJECTS[name], name.partition("/")[2]
    value = pickle.loads(entry["pickle"])
    for copy in (value, pickle.loads(pickle.dumps(value))):
        assert frozen.facts(copy) == entry["facts"]
    assert repr(value)
    if name in ARGUMENTS:  # so it has every attribute that today's constructor sets
        fresh = jax.eval_shape(lambda: built(short, ARGUMENTS[name]))
        assert jax.tree.structure(value) == jax.tree.structure(fresh)
    if entry["inputs"] and (exhaustive or short in COMPUTED):
        assert_arrays_close(frozen.behaviour(value, entry["inputs"]), entry["behaviour"])


def test_every_layer_has_a_pickle():
    classes = {x for x in vars(nn).values() if inspect.isclass(x) and issubclass(x, nn.Module)}
    released = {pickle.loads(pickled) for name, pickled in NAMES.items() if "/fl.nn." in name}
    pickled = {entry["facts"]["type"] for entry in OBJECTS.values()}
    assert {cls.__name__ for cls in classes & released} - pickled == set()
    assert len(classes & released) > 100


def test_only_old_names_have_stand_ins():
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("functorch_lite._ops.never_there")
    with pytest.raises(AttributeError, match="never_there"):
        pickle.loads(b"cfunctorch_lite.nn._linear\nnever_there\n.")
