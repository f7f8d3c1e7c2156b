"""Plans, and their files."""

import collections
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
from safetensors.numpy import load_file

import functorch_lite as fl
from functorch_lite import nn
from functorch_lite._io.trees import PLAN_PREFIX, read_all
from functorch_lite.graph._evaluate import call
from functorch_lite.graph._format import recipe as _recipe
from tests import records
from tests.graph import models
from tests.graph.models import assert_trees_close, draw, small
from tests.ops.cases import Case

FIXTURES = Path(__file__).parent / "fixtures"
# Files name these ops, which the API snapshot does not cover; so the fixture must call each.
INTERNAL = {"internal.at_update", "internal.batch_norm", "internal.instance_norm"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.plan"


def rewrite(path, **entries):
    fl.save(read_all(path) | {PLAN_PREFIX + key: value for key, value in entries.items()}, path)


def expire(path):
    """Make the exported program unreadable, as it will be for a much later JAX."""
    rewrite(path, program=np.zeros(64, np.uint8))


def test_a_plan_keeps_what_its_outputs_need():
    net = small()
    hidden = net.nodes()[4].symbol
    plan = net.plan({"hidden": hidden, "given": ["x"]})
    want = {"hidden": net.run(observe=hidden).of(hidden), "given": [draw(4, 3)]}
    assert_trees_close(plan(net.parameters()), want)
    *lines, summary = plan.describe().splitlines()
    assert [line.split()[0] for line in lines] == ["%0", "%1", "%3", "%4"]
    assert int(re.search(r"(\d+) FLOPs", summary)[1]) >= 2 * 4 * 3 * 2
    assert "bytes of memory" in summary
    assert "func private @tanh" in plan.stablehlo()
    assert "func private @sub" not in plan.stablehlo()
    assert "func private @sub" in net.plan().stablehlo()


@pytest.mark.parametrize("f", models.PORTABLE, ids=lambda f: f.__name__)
def test_the_librarys_ops_outlive_the_export(f, path):
    params, x = models.arguments()
    fl.record(f, params, {"x": x}).differentiate().plan().save(path)
    program = jax.export.deserialize(bytearray(read_all(path)[f"{PLAN_PREFIX}program"]))
    assert program.platforms == ("cpu", "cuda", "tpu")
    want = fl.grad(f)(params, -x)
    assert_trees_close(program.call(params["w"].array, -x.array), want)
    expire(path)
    plan = fl.load_plan(path)
    assert_trees_close(plan(plan.parameters(), x=-x), want)


@pytest.mark.parametrize("f", models.FOREIGN, ids=lambda f: f.__name__)
def test_foreign_code_runs_from_the_export(f, path):
    params, x = models.arguments()
    fl.record(f, params, {"x": x}).plan().save(path)
    fl.load_plan(path).save(path, {"w": params["w"] * 2})
    for plan in (fl.load_plan(path), pickle.loads(pickle.dumps(fl.load_plan(path)))):
        assert_trees_close(plan(x=-x), f({"w": params["w"] * 2}, -x))
    expire(path)
    with pytest.raises(fl.CheckpointError, match="export it again"):
        fl.load_plan(path)
    assert_trees_close(fl.load(path), {"w": params["w"] * 2})


def product_plan():
    return fl.record(lambda p, x: p["w"] @ x, {"w": fl.ones(3)}, {"x": fl.ones(3)}).plan()


def test_a_plan_can_be_pickled():
    plan = product_plan()
    assert pickle.loads(pickle.dumps(plan))(plan.parameters(), x=fl.arange(3.0)).item() == 3


def test_a_plan_explains_a_donated_input():
    x = fl.ones(3)
    fl.jit(lambda x: x + 1, donate_argnames="x")(x)
    with pytest.raises(fl.Error, match=r"plan: .*donated"):
        product_plan()(x=x)


def test_a_fresh_process_needs_no_model_code(path):
    model, tokens = models.tied(), fl.tensor([0, 3, 1])
    net = fl.record(models.tied_loss, model, {"tokens": tokens})
    trained = jax.tree.map(lambda x: x * 2, net.parameters())
    net.plan().save(path, trained)
    code = "import sys, functorch_lite as fl; plan = fl.load_plan(sys.argv[1]); "
    code += "print(plan(plan.parameters(), tokens=[4, 4, 2]).item())"
    printed = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert float(printed) == pytest.approx(net.run(trained, {"tokens": [4, 4, 2]}).output.item())
    assert_trees_close(
        fl.load(path, like=model).state_dict()["embed.weight"], trained["head.weight"]
    )
    assert "head.bias" in load_file(path)
    assert str(Path(__file__).parent).encode() not in path.read_bytes()


def test_trees_keys_and_dtypes_survive(path):
    Pair = collections.namedtuple("Pair", "left right")

    def f(model, batch, key, rate, mode):
        noise = fl.rand(2, key=key).bfloat16() * rate
        return {"z": Pair(batch["x"] * noise, None), "m": [mode, 1.5, model], "a": batch["x"].array}

    with fl.rng(0):
        model = nn.Linear(2, 2).bfloat16()
    inputs = {"batch": {"x": draw(2), "n": 2}, "key": jax.random.key(1), "rate": 0.5, "mode": "on"}
    fl.record(f, model, inputs).plan().save(path)
    changed = {"batch": {"x": draw(2, seed=1), "n": 2}, "key": jax.random.key(2), "mode": "on"}
    for given in ({}, changed):
        got, want = fl.load_plan(path)(**given), f(model, **(inputs | given))
        assert list(got) == ["z", "m", "a"]
        assert (got["z"].right, got["m"][:2]) == (None, ["on", 1.5])
        assert isinstance(got["a"], jax.Array)
        assert_trees_close([got["z"].left, got["m"][2]["bias"]], [want["z"].left, model.bias])
    with pytest.raises(fl.ArgumentError, match="fixed at 'on'"):
        fl.load_plan(path)(mode="off")


def test_a_loaded_plan_can_be_differentiated(path):
    small().plan().save(path)
    plan = fl.load_plan(path)
    assert_trees_close(fl.grad(plan)(plan.parameters()), small().differentiate().run().output)
    assert "tanh(%3)" in plan.describe()


def test_a_failed_save_leaves_the_old_file(path):
    small().plan().save(path)
    before = path.read_bytes()
    with pytest.raises(fl.ShapeError):
        small().plan().save(path, {"w": draw(2)})
    with pytest.raises(fl.ArgumentError, match="cannot store"):
        fl.record(lambda w: (w, object()), draw(2)).plan().save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def edit_recipe(path, **changes):
    rewrite(path, recipe=json.dumps(json.loads(read_all(path)[f"{PLAN_PREFIX}recipe"]) | changes))


@pytest.mark.parametrize(
    ("damage", "mention"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "truncated"),
        (lambda path: path.write_bytes(b"\x80\x04 a pickle"), "pickle"),
        (lambda path: fl.save({"w": draw(2)}, path), "holds no plan"),
        (lambda path: rewrite(path, recipe="{"), "damaged"),
        (lambda path: rewrite(path, **{"input/x": draw(2)}), "damaged"),
        (lambda path: edit_recipe(path, version=2), "version 2"),
    ],
)
def test_bad_files_are_refused_by_name(path, damage, mention):
    small().plan().save(path)
    damage(path)
    with pytest.raises(fl.CheckpointError, match=f"model.plan.*{mention}"):
        fl.load_plan(path)


def stored_loss(params, x):
    """What `fixtures/version-1.plan` holds the gradient of."""
    parts = [models.scanned, models.branching, models.barriers, mapped, internal]
    return sum(f(params, x) for f in parts)


def mapped(params, x):
    return models.mapped(params, x) + models.jitted(params, x) + models.inner_gradient(params, x)


def internal(params, x):
    h = (x @ params["w"]).at[0].add(1)
    h = nn.stateful_call(nn.BatchNorm1d(3), h)[0]
    return nn.stateful_call(nn.InstanceNorm1d(4, track_running_stats=True), h)[0].sin().sum()


def test_the_first_format_still_opens():
    params, x = models.arguments()
    plan = fl.load_plan(FIXTURES / "version-1.plan")
    assert_trees_close(plan(plan.parameters()), fl.grad(stored_loss)(params, x))
    recipe = json.loads(read_all(FIXTURES / "version-1.plan")[f"{PLAN_PREFIX}recipe"])
    assert internal_paths(recipe["operations"]) == INTERNAL


def internal_paths(operations):
    return {op["path"] for op in operations if op.get("path", "").startswith("internal.")}


def rebuilt(net):
    """The Network's graph after a trip through JSON."""
    writer = _recipe.Writer()
    graph = writer.graph(net._graph, net._interface.symbols)
    graph, operations = json.loads(json.dumps([graph, writer.operations], allow_nan=False))
    reader = _recipe.Reader(operations, writer.constants)
    assert not reader.foreign
    assert internal_paths(operations) <= INTERNAL
    return reader.graph(graph)


# Its op holds the user's function, so it is saved as an exported program. Its own tests check that.
EXPORTED = "linalg.matrix_function"
RECORDS = [r for r in records.load().values() if not r.dynamic and r.path != EXPORTED]


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.path)
def test_every_op_has_a_recipe(record, exhaustive):
    for sample in record.samples[: None if exhaustive else 1]:
        case = Case(record, sample, record.dtype)
        with case.mode():
            arrays = [fl.Tensor(x) for x in case.arrays]
            net = fl.record(lambda tensors: case.call(fl, tensors), arrays)  # noqa: B023
            graph = rebuilt(net)
            if exhaustive:
                want = [x for x in jax.tree.leaves(case.ours(*arrays)) if hasattr(x, "dtype")]
                for a, b in zip(call(graph, [x.array for x in arrays]), want, strict=True):
                    np.testing.assert_array_equal(a, b, strict=True)


LAYERS = {
    "conv": lambda: (
        nn.Sequential(nn.Conv2d(2, 2, 3), nn.GroupNorm(1, 2), nn.MaxPool2d(2)),
        (1, 2, 6, 6),
    ),
    "encoder": lambda: (nn.TransformerEncoderLayer(4, 2, 8), (3, 2, 4)),
    "lstm": lambda: (nn.LSTM(4, 3, 2, bidirectional=True), (3, 2, 4)),
    "gru": lambda: (nn.GRU(4, 3), (3, 2, 4)),
    "cell": lambda: (nn.LSTMCell(4, 3), (2, 4)),
    "batch_norm": lambda: (nn.BatchNorm1d(4), (3, 4)),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers_in_training_have_a_recipe(name):
    def f(model, x, key):
        with fl.rng(key):
            return fl.Tensor(jax.tree.leaves(nn.stateful_call(model, x))[0]).sum()

    with fl.rng(0):
        model, shape = LAYERS[name]()
    net = fl.record(f, model, {"x": draw(*shape), "key": jax.random.key(0)}).differentiate()
    assert len(rebuilt(net).outputs) == len(net.parameters())
