import copy
import functools
import inspect
import pickle
import threading
from dataclasses import dataclass
from types import SimpleNamespace

import jax
import numpy as np
import optax
import pytest
import safetensors.torch
import torch

import functorch_lite as fl
from functorch_lite import nn
from tests.oracle import assert_close

X = np.arange(6, dtype="float32").reshape(2, 3) / 5


@pytest.fixture(autouse=True)
def scope():
    with fl.rng(0):
        yield


def define(lib):
    """One model's source, for either library."""
    nn = lib.nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.first = nn.Linear(3, 3)
            self.register_buffer("shift", lib.ones(3))
            self.register_buffer("cache", lib.ones(3), persistent=False)
            self.scale = nn.Parameter(lib.ones(3))
            self.offset = lib.ones(3)
            self.blocks = nn.ModuleList([nn.Sequential(nn.Linear(3, 3), nn.Tanh())] * 2)
            self.heads = nn.ModuleDict({"z": nn.Linear(3, 3), "a": nn.Identity()})
            self.heads["z"].weight = self.first.weight
            self.apply(self.initialise)

        def initialise(self, module):
            if isinstance(module, nn.Linear):
                nn.init.constant_(module.bias, 0.25)

        def forward(self, x):
            x = self.first(x * self.scale + self.shift + self.cache + self.offset)
            for block in self.blocks:
                x = block(x)
            return self.heads["z"](x)

    return Net


Net = define(fl)


class Holder(nn.Module):
    def __init__(self, **attributes):
        super().__init__()
        for name, value in attributes.items():
            setattr(self, name, value)


def loss(model, x=X):
    return model(fl.Tensor(x)).square().mean()


def is_tied(model):
    return model.heads["z"].weight is model.first.weight and model.blocks[0] is model.blocks[1]


def names(pairs):
    return [name for name, _ in pairs]


def test_keys_and_repr_are_pytorchs():
    ours, theirs = Net(), define(torch)()
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert repr(ours) == repr(theirs)
    for method in ["named_parameters", "named_buffers", "named_modules", "named_children"]:
        assert names(getattr(ours, method)()) == names(getattr(theirs, method)())
    for options in [{"recurse": False}, {"remove_duplicate": False}, {"prefix": "p"}]:
        assert names(ours.named_parameters(**options)) == names(theirs.named_parameters(**options))
    assert ours.first.bias.tolist() == [0.25] * 3
    assert list(inspect.signature(nn.Linear).parameters)[:2] == ["in_features", "out_features"]


def test_training_follows_pytorch_and_keeps_ties():
    theirs = define(torch)()
    ours = Net().with_state_dict(theirs.state_dict())
    optimizer = optax.adamw(0.01, weight_decay=0.1)
    their_optimizer = torch.optim.AdamW(theirs.parameters(), 0.01, weight_decay=0.1)

    @fl.jit
    def step(model, state):
        updates, state = optimizer.update(fl.grad(loss)(model), state, model)
        return fl.apply_updates(model, updates), state

    state = optimizer.init(ours)
    for _ in range(3):
        ours, state = step(ours, state)
        their_optimizer.zero_grad()
        theirs(torch.tensor(X)).square().mean().backward()
        their_optimizer.step()
    assert is_tied(ours)
    assert ours.offset.tolist() == ours.cache.tolist() == [1, 1, 1]
    for name, value in theirs.state_dict().items():
        assert_close(ours.state_dict()[name], value, what=name)


def test_any_leaves_keep_the_structure():
    model, one = Net(), fl.ones(1)
    structure = jax.tree.structure(model, is_leaf=fl.is_tensor)
    for leaf in ["label", one, 0]:
        mapped = jax.tree.map(lambda _, leaf=leaf: leaf, model, is_leaf=fl.is_tensor)
        assert jax.tree.structure(mapped, is_leaf=fl.is_tensor) == structure
    ones = jax.tree.map(lambda _: fl.Var(one), model.first, is_leaf=fl.is_tensor)
    ones = jax.tree.map(lambda _: ones.weight, ones, is_leaf=fl.is_tensor)
    assert names(ones.with_mode(False).named_parameters()) == ["weight", "bias"]
    assert jax.tree.structure(Net()) == jax.tree.structure(model)


def test_optax_masks_by_path():
    model = Net()
    mask = jax.tree.map_with_path(lambda path, _: path[0].name.endswith("bias"), model)
    optimizer = optax.masked(optax.set_to_zero(), lambda _: mask)
    updates, _ = optimizer.update(model, optimizer.init(model))
    assert (updates.first.bias.tolist(), updates.scale.tolist()) == ([0] * 3, [1] * 3)


def test_vmap_builds_and_runs_an_ensemble():
    def make(key):
        with fl.rng(key):
            return Net()

    keys = jax.random.split(jax.random.key(0))
    losses = fl.jit(fl.vmap(loss))(fl.vmap(make)(keys))
    assert_close(losses, [loss(make(key)).item() for key in keys])


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        (lambda m: m.train(), "with_mode(True)"),
        (lambda m: m.eval(), "with_mode(False)"),
        (lambda m: m.requires_grad_(False), "with_requires_grad(False)"),
        (lambda m: m.load_state_dict({}), "with_state_dict"),
        (lambda m: m.zero_grad(), "value_and_grad"),
        (lambda m: setattr(m, "training", False), "with_mode"),
        (lambda m: setattr(m, "new", 1), "replace"),
        (lambda m: setattr(m, "shift", fl.zeros(3)), "stateful_call"),
        (lambda m: setattr(m.first, "bias", None), "replace"),
        (lambda m: delattr(m, "first"), "replace"),
        (lambda m: m.register_buffer("shift", fl.zeros(3)), "replace"),
        (lambda m: m.blocks.append(nn.Tanh()), "replace"),
        (lambda m: m.blocks.pop(), "replace"),
        (lambda m: m.heads.update({"a": nn.Tanh()}), "replace"),
        (lambda m: m.apply(m.initialise), "nn.init.constant_like"),
        (lambda m: m.scale.data.normal_(), "randn_like"),
    ],
)
def test_mutation_raises_and_names_the_replacement(change, hint):
    with pytest.raises(fl.MutationError) as caught:
        change(Net())
    assert hint in str(caught.value)


def test_changes_give_new_modules():
    model = Net()
    assert not any(m.training for m in model.with_mode(False).modules())
    frozen = model.with_requires_grad(False)
    assert not any(p.requires_grad for p in frozen.parameters())
    assert not frozen.with_requires_grad(True).shift.requires_grad
    half = model.to(fl.bfloat16)
    assert (half.scale.dtype, half.shift.dtype) == (fl.bfloat16, fl.bfloat16)
    assert nn.BatchNorm1d(2).half().num_batches_tracked.dtype == fl.int32
    assert all(map(is_tied, [frozen, half, model.with_mode(False), model.to("cpu")]))
    assert model.training and model.scale.requires_grad and model.scale.dtype == fl.float32


def test_gradients_flow_through_changes():
    model = nn.Linear(3, 3)
    want = fl.grad(loss)(model).weight
    for change in [
        lambda w: model.replace({"weight": w}),
        lambda w: model.with_state_dict({"weight": w}, False),
    ]:
        assert_close(fl.grad(lambda w, change=change: loss(change(w)))(model.weight.detach()), want)
    got = fl.grad(lambda m: loss(m.bfloat16(), X.astype(fl.bfloat16)))(model).weight
    assert got.dtype == fl.float32
    assert_close(got, want, 2e-2)
    assert fl.grad(lambda w: Holder(w=2 * w).w.sum())(fl.ones(2)).tolist() == [2, 2]


def test_replace():
    model, zeros = Net(), np.zeros((3, 3))
    changed = model.replace({"first.weight": zeros, "shift": zeros[0], "heads.a": nn.Tanh()})
    assert is_tied(changed)
    assert changed.first.weight.requires_grad and not changed.first.weight.any()
    assert names(changed.named_buffers()) == ["shift", "cache"]
    assert (type(changed.heads["a"]), type(model.heads["a"])) == (nn.Tanh, nn.Identity)
    assert not is_tied(model.replace({"first.weight": zeros, "heads.z.weight": zeros + 1}))
    wrapped = model.replace({"first": Holder(base=model.first)})
    assert wrapped.first.base.weight is wrapped.heads["z"].weight
    listed = Holder(layers=[nn.Linear(3, 3)]).replace({"layers.0.bias": None})
    assert list(listed.state_dict()) == ["layers.0.weight"]
    with pytest.raises(fl.ArgumentError, match=r"nn\.Parameter"):
        listed.replace({"layers.0.bias": zeros[0]})
    with pytest.raises(fl.ArgumentError, match="did you mean 'weight'"):
        model.replace({"first.wieght": zeros})


def test_with_state_dict_names_each_misfit():
    model = Net()
    state = model.state_dict() | {"extra": X, "scale": X, "heads.z.weight": fl.zeros(3, 3)}
    del state["shift"]
    with pytest.raises(fl.CheckpointError) as caught:
        model.with_state_dict(state)
    for part in ["'extra'", "'shift'", "'scale' is [2, 3]", "'first.weight' and 'heads.z.weight'"]:
        assert part in str(caught.value)
    partial = model.with_state_dict({"extra": X, "scale": X[0].astype("float64")}, strict=False)
    assert_close(partial.scale, X[0])
    with pytest.raises(fl.CheckpointError, match="scale"):
        model.with_state_dict({"scale": X}, strict=False)


def test_construction_may_change_the_whole_tree_but_no_older_module():
    backbone = nn.Sequential(nn.Linear(3, 3), nn.Dropout())

    class Tuned(nn.Module):
        def __init__(self):
            super().__init__()
            self.backbone = backbone
            self.backbone.append(nn.BatchNorm1d(3))
            self.backbone(fl.Tensor(X))
            self.backbone.requires_grad_(False).eval()
            self.head = copy.deepcopy(backbone[0]).half()
            nn.init.zeros_(self.head.weight)
            self.register_buffer("late", None)
            self.late = fl.ones(1)

    model = Tuned()
    assert [name for name, p in model.named_parameters() if p.requires_grad] == [
        "head.weight",
        "head.bias",
    ]
    assert (model.training, model.backbone[1].training) == (True, False)
    assert (model.head.weight.dtype, model.head.weight.any().item()) == (fl.float16, False)
    assert model.backbone[2].num_batches_tracked == 1 and "late" in model.state_dict()
    assert len(backbone) == 2 and backbone.training
    assert backbone[0].weight.requires_grad and backbone[0].weight.any()


def test_init_fills_only_tensors_of_the_running_construction():
    class Fills(nn.Module):
        def __init__(self, choose):
            super().__init__()
            self.own = fl.Var(fl.ones(3))
            nn.init.zeros_(choose(self))

    older = nn.Linear(3, 3)
    assert not Fills(lambda m: m.own).own.any()
    assert Fills(lambda m: m.own.data[1:]).own.tolist() == [1, 0, 0]
    with pytest.raises(fl.MutationError, match="zeros_like"):
        Fills(lambda m: older.weight)
    with pytest.raises(fl.MutationError, match="deepcopy"):
        Fills(lambda m: older.weight.data[0])
    with pytest.raises(fl.MutationError):  # the failed constructions are closed
        nn.Tanh().eval()


def test_another_thread_freezes_its_own_modules():
    made = []

    class Waits(nn.Module):
        def __init__(self):
            thread = threading.Thread(target=lambda: made.append(nn.Tanh()))
            thread.start()
            thread.join()
            with pytest.raises(fl.MutationError):
                made[0].eval()

    Waits()


@dataclass
class Config:
    sizes: list


class Plain:
    def __init__(self, factor):
        self.factor = factor


@pytest.mark.parametrize(
    "make",
    [
        lambda n: [n, {"a": {n}}],
        lambda n: Config([n]),
        lambda n: Plain(n),
        lambda n: SimpleNamespace(table=np.full(2, n)),
        lambda n: lambda x: x * n,
        lambda n: functools.partial(max, n),
        lambda n: [1, 1.0][n],
    ],
)
def test_static_attributes_are_compared_by_value(make):
    traces = []
    traced = fl.jit(lambda model: traces.append(model.value))
    for n in [0, 0, 1]:
        traced(Holder(value=make(n)).with_mode(False))
    assert len(traces) == 2


def test_static_attributes_are_copied_and_guarded():
    sizes, config = [1], Config([1])
    model = Holder(sizes=sizes, config=config, library=np, lock=threading.Lock(), act=jax.nn.relu)
    sizes.append(2)
    config.sizes.append(2)
    assert model.sizes == model.config.sizes == [1]
    assert jax.tree.structure(model.with_mode(True)) == jax.tree.structure(model)
    with pytest.raises(fl.MutationError, match="replace"):
        model.sizes.append(2)
    model.config.sizes.append(2)
    with pytest.raises(fl.MutationError, match=r"Holder\.config was changed"):
        fl.jit(lambda model: 0)(model)


@pytest.mark.parametrize("kind", ["closure", "own_method", "child_method", "partial"])
def test_functions_follow_the_module_that_holds_them(kind):
    class Indirect(nn.Module):
        def __init__(self):
            super().__init__()
            self.forward = None
            self.layer = nn.Linear(3, 3)
            self.forward = {
                "closure": lambda x: self.layer(x),
                "own_method": self.run,
                "child_method": self.layer.forward,
                "partial": functools.partial(
                    nn.functional.linear, **dict(self.layer.named_parameters())
                ),
            }[kind]

        def run(self, x):
            return self.layer(x)

    model = Indirect().with_mode(False)
    assert list(model.state_dict()) == ["layer.weight", "layer.bias"]
    assert_close(fl.grad(loss)(model).layer.weight, fl.grad(loss)(model.layer).weight)


def test_state_that_would_not_be_trained_is_refused():
    layer = nn.Linear(3, 3)
    with pytest.raises(fl.ArgumentError, match="hides a Linear inside a SimpleNamespace"):
        Holder(parts=SimpleNamespace(layer=layer))
    with pytest.raises(fl.ArgumentError, match="not part of that module"):
        Holder(function=lambda x: layer(x))

    class Faulty(nn.Linear):
        def __init__(self, name, make):
            super().__init__(3, 3)
            setattr(self, name, make(self))

    with pytest.raises(fl.ArgumentError, match="must be a tree"):
        Faulty("child", lambda self: Holder(parent=self))
    with pytest.raises(fl.ArgumentError, match=r"nn\.Parameter"):
        Faulty("weight", lambda self: self.weight * 2)


def test_containers():
    layers = nn.Sequential({"a": nn.Tanh(), "b": nn.ReLU(), "c": nn.Identity()})
    assert names(layers[1:].named_children()) == ["b", "c"]
    assert type(layers[-1]) is nn.Identity and len(layers + layers) == 6
    with pytest.raises(IndexError):
        layers[3]
    with pytest.raises(fl.ArgumentError, match="must be a Module"):
        nn.Sequential(fl.relu)
    lists = Holder(a=nn.ParameterList([X, X]), b=nn.ParameterDict({"y": X, "x": X}))
    assert names(lists.named_parameters()) == ["a.0", "a.1", "b.x", "b.y"]
    assert "x" in lists.b and lists.a[1].requires_grad


def test_copies_and_pickles():
    model = Holder(net=nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3)), sizes=[1], table=X)
    for duplicate in [copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))]:
        assert jax.tree.structure(duplicate) == jax.tree.structure(model)
        assert_close(duplicate.net[0].weight, model.net[0].weight)
    stack = nn.TransformerEncoder(model.net[0], 2)
    assert len({leaf.unsafe_buffer_pointer() for leaf in jax.tree.leaves(stack)}) == 4


def test_files_keep_ties_and_suit_pytorch(tmp_path):
    model, theirs, path = Net(), define(torch)(), tmp_path / "model.safetensors"
    fl.save(model, path)
    assert "heads.z.weight" not in fl.load(path)
    safetensors.torch.load_model(theirs, path)
    assert_close(model(fl.Tensor(X)), theirs(torch.tensor(X)))
    fl.save(model.state_dict(), path)
    theirs.load_state_dict(safetensors.torch.load_file(path))
    loaded = fl.load(path, like=Net())
    assert is_tied(loaded) and loss(loaded) == loss(model)
    optimizer = optax.masked(optax.adam(0.1), lambda m: jax.tree.map(lambda x: x.ndim == 2, m))
    state = optimizer.update(model, optimizer.init(model))[1]
    fl.save({"model": model, "state": state}, path)
    loaded = fl.load(path, like={"model": Net(), "state": optimizer.init(model)})
    assert list(loaded) == ["model", "state"]
    assert jax.tree.all(jax.tree.map(np.array_equal, loaded, {"model": model, "state": state}))


def test_loading_nothing_warns():
    layer = nn.LayerNorm(2)
    with pytest.warns(UserWarning, match=r"loaded nothing.*'module.weight'") as caught:
        layer.with_state_dict(layer.state_dict(prefix="module."), strict=False)
    assert caught[0].filename == __file__


def test_mistakes_in_building_a_container():
    with pytest.raises(fl.ArgumentError, match=r"write ReLU\(\.\.\.\)"):
        nn.Sequential(nn.ReLU)
    for add in nn.Sequential().append, lambda layer: nn.Sequential().add_module("act", layer):
        with pytest.raises(fl.MutationError, match="collect the items first"):
            add(nn.ReLU())


def test_sizes_may_come_from_numpy():
    with fl.rng(0):
        ours = nn.Conv2d(1, 1, np.array([3, 2]), (np.int64(2), 1)), nn.LayerNorm(np.int64(2))
        assert repr(ours) == repr((nn.Conv2d(1, 1, (3, 2), (2, 1)), nn.LayerNorm(2)))
