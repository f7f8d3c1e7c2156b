"""`jax.export` serialises functions of Tensors and modules, and reads them back."""

import gc
import subprocess
import sys

import jax
import pytest

import functorch_lite as fl
from functorch_lite import nn

X = fl.tensor([[1.0, -2.0], [0.5, 3.0], [2.0, 0.0]])


def serialized(function, *args, **options):
    return jax.export.export(jax.jit(function))(*args).serialize(**options)


def round_trip(function, *args, **options):
    return jax.export.deserialize(serialized(function, *args, **options)).call


class Net(nn.Module):
    def __init__(self, factor=2):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.GELU(), nn.Linear(2, 2))
        self.layers[3].weight = self.layers[0].weight
        self.scale = lambda x: x * factor

    def forward(self, x):
        return self.scale(self.layers(x))


@pytest.fixture(autouse=True)
def scope():
    with fl.rng(0):
        yield


def test_tensors_keep_their_kinds():
    tree = {"plain": X, "var": fl.Var(X), "frozen": fl.Var(X, False), "buffer": nn.Buffer(X)}
    function = lambda tree: (tree, tree["plain"].softmax(1) @ tree["var"].mT)
    got = round_trip(function, tree)(tree)
    assert jax.tree.structure(got) == jax.tree.structure(function(tree))
    fl.testing.assert_close(got[1], function(tree)[1])


def test_a_training_step_takes_and_returns_a_module():
    @fl.jit
    def step(model, x):
        def loss(model):
            output, updated = nn.stateful_call(model, x)
            return output.square().mean(), updated

        grads, updated = fl.grad(loss, has_aux=True)(model)
        return fl.apply_updates(updated, jax.tree.map(lambda g: -0.1 * g, grads))

    call, other = round_trip(step, Net(), X), Net()
    got = call(call(other, X), X)
    assert type(got) is Net and got.layers[3].weight is got.layers[0].weight
    fl.testing.assert_close(got, step(step(other, X), X))


def test_gradients_and_symbolic_shapes():
    model, function = nn.Linear(2, 3), lambda model, x: model(x).tanh().sum()
    rows = jax.export.symbolic_args_specs(X, "rows, 2")
    call = round_trip(function, model, rows, vjp_order=1)
    fl.testing.assert_close(fl.grad(call)(model, X[:2]), fl.grad(function)(model, X[:2]))


def test_a_module_with_other_settings_is_refused():
    model = Net().with_mode(False)
    call = round_trip(lambda model, x: model(x), model, X)
    fl.testing.assert_close(call(model, X), model(X))
    for other in [model.with_mode(True), Net(factor=3).with_mode(False)]:
        with pytest.raises(ValueError, match="pytree structure"):
            call(other, X)


def test_a_class_may_be_defined_again():
    for _ in range(2):

        class Double(nn.Module):
            def forward(self, x):
                return 2 * x

        assert fl.equal(round_trip(lambda m, x: m(x), Double(), X)(Double(), X), 2 * X)


def test_returning_a_module_needs_one_like_it():
    data = serialized(lambda: nn.LayerNorm(2, eps=0.123))
    jax.clear_caches()
    gc.collect()
    call = jax.export.deserialize(data).call
    with pytest.raises(fl.CheckpointError, match="build such a model first"):
        call()
    like = nn.LayerNorm(2, eps=0.123).to("meta")
    assert (call().eps, call().weight.tolist()) == (like.eps, [1, 1])


MODEL = "nn.Sequential(nn.Linear(2, 2), nn.TransformerEncoderLayer(2, 1, 2)).with_mode(False)"
READER = f"""
import pathlib, sys, jax, functorch_lite as fl
from functorch_lite import nn
exported = jax.export.deserialize(bytearray(pathlib.Path(sys.argv[1]).read_bytes()))
fl.manual_seed(0)
print(exported.call({MODEL}, fl.tensor([[1.0, 2.0]])).sum().item())
"""


def test_another_process_reads_it_before_building_its_model(tmp_path):
    model, x = eval(MODEL), fl.tensor([[1.0, 2.0]])
    function = lambda model, x: model(x) + model[0](x)
    (path := tmp_path / "exported").write_bytes(serialized(function, model, x))
    output = subprocess.check_output([sys.executable, "-c", READER, path])
    assert float(output) == pytest.approx(jax.jit(function)(model, x).sum().item(), abs=1e-5)
