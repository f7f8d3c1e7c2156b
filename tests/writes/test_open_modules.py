"""Modules that are open to change: under `functionalize`, and during `__init__`."""

import copy
import re

import pytest

import functorch_lite as fl
from functorch_lite import nn

X = fl.tensor([[1.0, 2.0], [3.0, 6.0]])


@pytest.fixture(autouse=True)
def seeded():
    with fl.rng(0):
        yield


def change(module):
    if isinstance(module, nn.Linear):
        module.weight.data.fill_(2)
        nn.init.constant_(module.bias, 1)


class Caches(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(2, 2)
        self.register_buffer("last", fl.zeros(2))

    def forward(self, x):
        self.mask = fl.ones(2, 2).tril()
        self.last[:] = x[0]
        return self.fc(x) * self.mask + self.last


def test_a_module_stays_open_until_the_function_returns():
    @fl.functionalize
    def make():
        net = nn.Sequential(nn.Linear(2, 2)).apply(change)
        net.append(nn.BatchNorm1d(2, momentum=0.5))
        net(X)
        weight = net[0].weight
        net.eval().half()
        weight.requires_grad = False
        return net

    net = make()
    assert net[1].running_mean.tolist() == [6.5, 6.5] and net[1].num_batches_tracked == 1
    assert (net.training, net[0].weight.dtype) == (False, fl.float16)
    assert (net[0].weight.requires_grad, net[0].bias.requires_grad) == (False, True)
    for write in [net.train, lambda: net[0].weight.data.zero_(), lambda: net.apply(change)]:
        with pytest.raises(fl.MutationError, match="functionalize"):
            write()


def test_the_hint_for_assigning_in_forward_works():
    model = fl.functionalize(lambda: Caches().apply(change))()
    with pytest.raises(fl.MutationError) as caught:
        model(X)
    scope = {"fl": fl, "copy": copy, "model": model, "x": X}
    exec(re.search(r"output = .*\(model, x\)", caught.value.hint)[0], scope)
    assert scope["output"].tolist() == [[8, 2], [20, 21]] and not model.last.any()


@pytest.mark.parametrize(
    "write", ["nn.init.zeros_(m.bias)", "m.bias.data.zero_()", "m.bias.zero_()", "m.bias[0] = 0"]
)
def test_the_hint_for_initialising_later_works(write):
    model = nn.Linear(2, 2)
    with pytest.raises(fl.MutationError) as caught:
        exec(write, {"m": model, "nn": nn})
    scope = {"fl": fl, "copy": copy, "model": model, "change": change}
    exec(re.search(r"model = .*\)\(\)", caught.value.hint)[0], scope)
    assert scope["model"].bias.tolist() == [1, 1] != model.bias.tolist()


def test_gradients_flow_through_a_copy_and_through_its_buffers():
    model = fl.functionalize(lambda: Caches().apply(change))()
    loss = fl.functionalize(lambda model, x: copy.deepcopy(model)(x).sum())
    grads, slope = fl.jit(fl.grad(loss, argnums=(0, 1)))(model, X)
    assert grads.fc.bias.tolist() == [2, 1] and not grads.last.any()
    assert slope.tolist() == [[4, 4], [4, 4]]


def test_a_moving_average_over_a_state_dict():
    @fl.jit
    @fl.functionalize
    def update(average, model):
        average = copy.deepcopy(average)
        for v, new in zip(average.state_dict().values(), model.state_dict().values()):
            v *= 0.75
            v += 0.25 * new
        return average

    norm = nn.LayerNorm(2)
    assert update(norm, norm.replace({"weight": X[0] + 4})).weight.tolist() == [2, 2.25]


def test_stateful_call_returns_what_was_written():
    class Counts(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("count", fl.zeros(2))

        def forward(self):
            self.count += 1

    class Writes(Counts):
        def forward(self):
            self.count[1:].add_(2)

    assert fl.functionalize(nn.stateful_call)(Writes())[1].count.tolist() == [0, 2]
    assert fl.functionalize(nn.stateful_call)(Counts())[1].count.tolist() == [1, 1]
    Counts.forward = fl.functionalize(Counts.forward)
    assert nn.stateful_call(Counts())[1].count.tolist() == [1, 1]


@pytest.mark.parametrize(
    "write",
    [
        lambda norm: norm(X),
        lambda norm: norm.weight.data.zero_(),
        lambda norm: norm.state_dict()["bias"].add_(1),
        lambda norm: nn.Sequential(norm)(X),
        lambda norm: nn.Sequential(norm)[0].bias.zero_(),
        lambda norm: fl.checkpoint(copy.deepcopy(norm))(X),
        lambda norm: fl.functionalize(copy.deepcopy(norm))(X),
    ],
)
def test_a_module_from_outside_cannot_change(write):
    norm = nn.BatchNorm1d(2)
    with pytest.raises(fl.MutationError):
        fl.functionalize(write)(norm)
    assert norm.weight.all() and not norm.running_mean.any()


@pytest.mark.parametrize(
    "change", [nn.Module.eval, nn.Module.half, lambda m: m.bias.zero_(), lambda m: m.to("cpu")]
)
def test_a_module_that_jit_has_captured_cannot_change(change):
    @fl.functionalize
    def f(pass_it):
        net = nn.Linear(2, 2)
        fl.jit(lambda net: net(X))(net) if pass_it else fl.jit(lambda: net(X))()
        change(net)

    f(True)
    with pytest.raises(fl.MutationError, match="captured"):
        f(False)


class Runs(nn.Module):
    def __init__(self, source, given=None):
        super().__init__()
        self.w = nn.Parameter(fl.ones(2))
        exec(source, {"self": self, "fl": fl, "nn": nn, "given": given})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "source",
    [
        "self.w.data[1] = 2",
        "self.w.data[1:] *= 2",
        "self.w.data *= fl.tensor([1, 2])",
        "self.w.data = fl.tensor([1.0, 2.0])",
        "nn.init.constant_(self.w[1:], 2)",
        "for p in self.parameters(): p += fl.arange(2)",
        "t = fl.ones(2); self.w = nn.Parameter(t); t[1] = 2",
        "t = fl.zeros(2); fl.arange(1, 3, out=t); self.w.copy_(t)",
        "self.w = nn.Parameter(given); nn.init.ones_(self.w)[1] += 1",
    ],
)
def test_init_allows_the_same_writes(source):
    given = fl.zeros(2)
    assert Runs(source, given).w.tolist() == [1, 2] and not given.any()


@pytest.mark.parametrize("line", ["b += 2", "nn.functional.relu(b, True)"])
def test_init_keeps_the_meaning_of_augmented_names_and_warns(line):
    source = f"a = b = -fl.ones(2); {line}; self.a = a * 1"
    with pytest.warns(UserWarning, match="overwritten"):
        assert Runs(source).a.tolist() == [-1, -1]
    assert (fl.functionalize(Runs)(source).a >= 0).all()
