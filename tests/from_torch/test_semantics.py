"""What a converted module keeps of PyTorch's meaning, and what it refuses."""

import copy
import pickle
import random
import subprocess
import sys
import types

import numpy as np
import pytest
import torch
from torch import nn as tnn

import functorch_lite as fl
from functorch_lite import nn

X = np.linspace(-1, 2, 12, dtype="float32").reshape(4, 3)


class Net(tnn.Module):
    def __init__(self, body):
        super().__init__()
        torch.manual_seed(0)
        self.linear, self.body = tnn.Linear(3, 3), body
        self.relu, self.same = tnn.ReLU(inplace=True), tnn.Identity()
        self.register_buffer("total", torch.zeros(3))
        self.calls, self.state, self.generator = 0, None, np.random.default_rng(0)

    def forward(self, x):
        return self.body(self, self.linear(x))


def close(ours, theirs):
    np.testing.assert_allclose(np.asarray(ours), theirs.detach().numpy(), rtol=1e-4, atol=1e-5)


def agree(theirs, model=None):
    model, x = fl.from_torch(theirs) if model is None else model, fl.tensor(X)
    value, grads = fl.jit(fl.value_and_grad(lambda m: m(x).sin().sum()))(model)
    expected = theirs(torch.tensor(X))
    expected.sin().sum().backward()
    close(model(x), expected)
    close(value, expected.sin().sum())
    for name, weight in theirs.named_parameters():
        close(grads.get_parameter(name).detach(), weight.grad)


class Reverse(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, rate):
        ctx.rate = rate
        return x

    @staticmethod
    def backward(ctx, g):
        return -ctx.rate * g, None


class Exp(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x.exp(), x.argmax()

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output[0])

    @staticmethod
    def backward(ctx, g, _):
        return 2 * g * ctx.saved_tensors[0]


class Clip(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x, x > 0)
        return x.round()

    @staticmethod
    def backward(ctx, g):
        x, positive = ctx.saved_tensors
        g = g.clamp(-0.5, 0.5)
        g[:, 0] = 0
        return g * positive * x


reverse = Reverse.apply


def without_grad(m, x):
    with torch.no_grad():
        scale = m.same(x) * x
    return scale * x


def writes(m, x):
    out = torch.zeros(4, 5)
    out[:, 1:4] = x
    row = out[0]
    out += 1
    m.relu(out)
    count = torch.ones(5, dtype=torch.int32)
    count.long().add_(1)
    return out * row * count


def stashes(m, x):
    m.state = x * 2
    return m.state


KEPT = {
    "function": lambda m, x: reverse(x, 2.0) + x.square(),
    "saved_output": lambda m, x: Exp.apply(x)[0],
    "nonlinear_backward": lambda m, x: Clip.apply(x),
    "no_grad": without_grad,
    "detach": lambda m, x: x * x.detach() + x.data,
    "writes": writes,
    "stash": stashes,
    "operators": lambda m, x: (2 / (x**2 + 1) - 2**x).T.mT * (~(x > 0) | (x < 1)).to(x),
    "constants": lambda m, x: x * torch.from_numpy(np.arange(3.0)).float() + torch.Tensor([1.0]),
    "no_layer_drop": lambda m, x: 0 * x if torch.rand([]) < 0.0 else x,
    "checkpoint": lambda m, x: torch.utils.checkpoint.checkpoint(m.linear, x, use_reentrant=True),
    "new_checkpoint": lambda m, x: torch.utils.checkpoint.checkpoint(
        m.linear, x, use_reentrant=False
    ),
}


@pytest.mark.parametrize("name", KEPT)
def test_outputs_and_gradients_are_pytorchs(name):
    agree(Net(KEPT[name]))


def test_a_function_has_second_derivatives():
    theirs, x = Net(KEPT["saved_output"]), torch.tensor(X)
    model = fl.from_torch(theirs)
    expected = torch.autograd.functional.hessian(lambda x: theirs(x).sum(), x)
    close(fl.jacrev(fl.grad(lambda x: model(x).sum()))(fl.tensor(X)), expected)


def test_other_transforms_go_through_functions_and_writes():
    theirs = Net(lambda m, x: writes(m, reverse(x, 2.0)))
    model, x = fl.from_torch(theirs), fl.tensor(X)
    expected = torch.autograd.functional.jacobian(theirs, torch.tensor(X))
    close(fl.jit(fl.jacfwd(model))(x), expected)
    close(fl.jit(fl.jacrev(fl.checkpoint(model)))(x), expected)
    close(fl.jit(fl.vmap(model))(fl.stack([-x, x]))[1], theirs(torch.tensor(X)))


def test_a_module_written_here_can_hold_one():
    theirs = Net(writes)

    class Outer(nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = fl.from_torch(theirs)
            self.inner.requires_grad_(False)

        def forward(self, x):
            return self.inner(x)

    model = Outer()
    _, seen = fl.capture(lambda m: m(X), ["inner.linear"])(model)
    close(seen["inner.linear"], theirs.linear(torch.tensor(X)))
    close(fl.functionalize(lambda m: copy.deepcopy(m)(X))(model), theirs(torch.tensor(X)))
    assert not model.inner.linear.weight.requires_grad


def test_pytorchs_attention_and_weight_norm():
    torch.manual_seed(0)
    first = tnn.utils.parametrizations.weight_norm(tnn.Linear(3, 4))
    agree(tnn.Sequential(first, tnn.TransformerEncoderLayer(4, 2, 8, dropout=0.0)))


class Recurrent(tnn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = tnn.LSTM(3, 4, 2, bias=False, batch_first=True, bidirectional=True, proj_size=2)
        self.gru, self.cell = tnn.GRU(4, 3), tnn.LSTMCell(3, 2)

    def forward(self, x):
        x, (_, cell) = self.lstm(x.view(2, 2, 3))
        return self.cell(self.gru(x)[1][0])[1] + cell.sum()


def test_recurrent_layers():
    torch.manual_seed(0)
    agree(Recurrent())


def hooks(m, x):
    if x.requires_grad:
        x.register_hook(lambda g: 0 * g)
    return x


def catches(m, x):
    try:
        return x * x.sum().item()
    except Exception:
        return x


def counts(m, x):
    m.calls += 1
    return x if m.calls < 100 else -x


def remembers(m, x):
    m.state = x if m.state is None else m.state + x
    return m.state


REFUSED = {
    "register_hook": hooks,
    "depends on the values": lambda m, x: x if x.sum() > 0 else -x,
    "shape depends": lambda m, x: x[x > 0],
    "Tensor.item": catches,
    "draws from": lambda m, x: x if random.random() < 2 else -x,
    "NumPy's": lambda m, x: x * np.random.rand(),
    "a generator": lambda m, x: x * m.generator.random(),
    "changes 0.calls": counts,
    "changes 0.state": remembers,
    "parameter 0.linear.bias": lambda m, x: x + m.linear.bias.data.mul_(2),
    "special.airy_ai: .* no such op": lambda m, x: torch.special.airy_ai(x),
    "x64": lambda m, x: x.double(),
    "PyTorch raised": lambda m, x: x @ x,
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_kept_raises_with_the_path_and_the_line(message):
    model = fl.from_torch(tnn.Sequential(Net(REFUSED[message])))
    with pytest.raises(fl.Error, match=message) as caught:
        model(fl.tensor(X))
    assert f"At {__file__}:" in str(caught.value)
    assert (caught.value.module, caught.value.module_type) == ("0", "Net")


def test_hooks_and_other_ways_to_the_original_are_refused():
    outside = types.SimpleNamespace()
    theirs = outside.model = Net(lambda m, x: outside.model.linear(x)).requires_grad_(False)
    with pytest.raises(fl.Error, match="closure"):
        fl.from_torch(theirs)(fl.tensor(X))
    theirs.requires_grad_(True).linear.weight.register_hook(lambda g: 0 * g)
    with pytest.raises(fl.Error, match=r"linear\.weight has a backward hook"):
        fl.from_torch(theirs)
    with pytest.raises(fl.Error, match=r"expected a torch\.nn\.Module"):
        fl.from_torch(nn.ReLU())


def test_a_missing_op_can_be_supplied():
    theirs = Net(lambda m, x: torch.special.modified_bessel_i0(x))
    model = fl.from_torch(theirs, ops={torch.special.modified_bessel_i0: fl.i0})
    close(model(fl.tensor(X)), theirs(torch.tensor(X)))


def test_structure_and_round_trip():
    theirs = tnn.Sequential(tnn.Linear(3, 3), tnn.BatchNorm1d(3), tnn.Linear(3, 3), tnn.Dropout())
    theirs[2].weight = theirs[0].weight
    theirs[0].bias.requires_grad_(False)
    model, before = fl.from_torch(theirs), copy.deepcopy(theirs).eval()
    theirs[0].weight.data.zero_()
    theirs[1].eps = 1.0
    assert list(model.state_dict()) == list(theirs.state_dict())
    assert model[2].weight is model[0].weight and not model[0].bias.requires_grad
    assert "Linear(in_features=3" in repr(model)
    model = pickle.loads(pickle.dumps(model.with_mode(False)))
    close(model(X), before(torch.tensor(X)))
    assert model.to(fl.bfloat16)(fl.tensor(X).bfloat16()).dtype == fl.bfloat16
    back = fl.to_torch(model)
    assert back[2].weight is back[0].weight and not back[0].bias.requires_grad
    assert not back.training and back[1].num_batches_tracked.dtype == torch.int64
    assert torch.equal(back(torch.tensor(X)), before(torch.tensor(X)))
    with pytest.raises(fl.Error, match=r"changed at 3, 0\.bias"):
        fl.to_torch(model.replace({"3": nn.ReLU(), "0.bias": fl.ones(1)}))


def accumulates(m, x):
    m.total = m.total + x.detach().sum(0)
    return x + m.total


def test_buffers_need_stateful_call():
    theirs = tnn.Sequential(Net(accumulates), tnn.BatchNorm1d(3))
    model = fl.from_torch(theirs)
    with pytest.raises(fl.MutationError, match="stateful_call"):
        model(X)
    step = fl.jit(nn.stateful_call)
    for _ in range(2):
        output, model = step(model, fl.tensor(X))
        close(output, theirs(torch.tensor(X)))
    for name, value in theirs.state_dict().items():
        close(model.state_dict()[name], value)


def test_dropout_draws_from_the_random_scope():
    model, x = fl.from_torch(tnn.Dropout(0.5)), fl.ones(100)
    with fl.rng(0):
        first, second = model(x), model(x)
    with fl.rng(0):
        assert fl.equal(first, nn.Dropout(0.5)(x)) and not fl.equal(first, second)
    assert fl.equal(model.with_mode(False)(x), x) and fl.equal(model.replace({"p": 0.0})(x), x)


class Doubled(nn.Module):
    def __init__(self, base):
        super().__init__()
        self.base = base

    def forward(self, x):
        return fl.cat([self.base(x), self.base(x)])


def test_replace_runs_the_new_module_whatever_shape_it_gives():
    theirs = Net(lambda m, x: m.relu(x).reshape(len(x), -1))
    model = fl.from_torch(theirs)
    model = model.replace({"linear": Doubled(model.linear)})
    close(fl.jit(lambda m: m(X))(model), theirs(torch.tensor(X)).repeat(2, 1))
    reads = fl.from_torch(Net(lambda m, x: x @ m.linear.weight))
    with pytest.raises(fl.Error, match="has been replaced"):
        reads.replace({"linear": Doubled(reads.linear)})(X)


def test_a_patch_changes_only_what_passes_through_the_module():
    theirs = Net(lambda m, x: m.same(x) + x)
    patched = fl.patch(lambda m: m(X), {"same": lambda x: 0 * x})
    close(patched(fl.from_torch(theirs)), theirs.linear(torch.tensor(X)))


def test_capturing_leaves_writes_in_place():
    theirs = Net(writes)
    output, seen = fl.capture(lambda m: m(X), ["linear", "relu:input"])(fl.from_torch(theirs))
    close(output, theirs(torch.tensor(X)))
    close(seen["linear"], theirs.linear(torch.tensor(X)))


def test_explain_gives_the_models_own_line():
    body = lambda m, x: (x - 100).log()
    model = fl.from_torch(tnn.Sequential(Net(body)))
    found = fl.explain(lambda m, x: m(x).sum(), model, fl.tensor(X))
    assert (found.op, found.module, found.filename) == ("log", "0", __file__)
    assert found.lineno == body.__code__.co_firstlineno


def test_importing_the_library_does_not_import_pytorch():
    code = "import sys, functorch_lite; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
