"""Where PyTorch would share memory and we have two tensors, a write that would show it is loud."""

import copy
import pickle

import numpy as np
import pytest

import functorch_lite as fl
from functorch_lite import nn
from tests.writes.sides import names

pytestmark = pytest.mark.filterwarnings("error")
X = fl.tensor([[1.0, 2.0], [3.0, 4.0]])
TRANSFORMS = {
    "jit": fl.jit,
    "checkpoint": fl.checkpoint,
    "checked": fl.checked,
    "to_jax": fl.to_jax,
    "vmap": fl.vmap,
    "functionalize": fl.functionalize,
    "vjp": lambda f: lambda x: fl.vjp(f, x)[0],
    "aux": lambda f: lambda x: fl.grad(lambda x: (x.sum(), f(x)), has_aux=True)(x)[1],
}


@fl.functionalize
def run(source, **given):
    scope = names(fl) | {"np": np, "given": X, "x": X.clone()} | given
    exec(source, scope)
    return scope.get("result")


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transforms_result_that_is_a_view(name):
    def parts(x):
        new = x * 2
        return x[:1], new, new[:1], x.clone()

    f = TRANSFORMS[name](parts)
    for lines in ["a += 1; x + 1", "x += 1; a + 1", "c += 1; b + 1"]:
        with pytest.raises(fl.TransformError, match="clone"):
            run(f"a, b, c, d = f(x); {lines}", f=f)
    with pytest.raises(fl.MutationError, match="argument"):
        run("f(given)[0].zero_()", f=f)
    assert run("a, b, c, d = f(x); b += 1; d += 1; result = x + b + d", f=f)[0].tolist() == [6, 10]
    assert run("a = f(x)[0]; a += 1; result = a", f=f).flatten()[0] == 2


def test_a_transforms_result_that_is_captured():
    with pytest.raises(fl.TransformError, match="checkpoint"):
        run("y = torch.checkpoint(lambda: x.T)(); y.zero_(); x + 1")
    with pytest.raises(fl.MutationError, match="captured"):
        run("torch.jit(lambda: x)(); x.zero_()")


def test_a_jitted_function_that_was_compiled_before_a_constructor_calls_it():
    same = fl.jit(lambda x: x)
    same(X)
    with pytest.raises(fl.TransformError, match="jit"):
        Runs("x = torch.ones(2, 2); same(x).zero_(); self.x = x + 1", same=same)


def test_views_work_inside_a_rule():
    op = fl.define_op(lambda x: x)

    @op.defvjp
    @fl.functionalize
    def rule(g, out, x):
        kept = g.clone()
        changed = kept.clone()
        changed[0].mul_(2)
        return kept + changed

    assert fl.grad(lambda x: op(x).sum())(X).tolist() == [[3, 3], [2, 2]]


class Runs(nn.Module):
    def __init__(self, source, **given):
        super().__init__()
        exec(source, names(fl) | {"self": self, "t": fl.ones(4)} | given)

    def forward(self):
        self.a.zero_()
        return self.b + 1


@pytest.mark.parametrize("make", [Runs, fl.functionalize(Runs)])
@pytest.mark.parametrize(
    "source",
    [
        "self.a, self.b = nn.Parameter(t), nn.Parameter(t)",
        "self.a = nn.Parameter(t); self.b = self.a[:2]",
        "self.a, self.b = nn.Parameter(t[:3]), nn.Parameter(t[2:])",
    ],
)
def test_parameters_that_overlap_warn_when_they_freeze(make, source):
    with pytest.warns(UserWarning, match="Runs.a and Runs.b share memory"):
        make(source)
    run("Runs(text)", Runs=Runs, text=source)  # one that is not returned is never trained


def test_parts_that_do_not_overlap_stay_independent():
    fl.jit(lambda: Runs("self.a, self.b = map(nn.Parameter, t.chunk(2))"))()
    model = Runs("self.a, self.b = map(nn.Buffer, t.chunk(2))")
    assert run("result = copy.deepcopy(model)()", model=model).tolist() == [2, 2]


@pytest.mark.parametrize("call", ["copy.deepcopy(model)()", "nn.stateful_call(model)"])
def test_buffers_that_overlapped_when_they_froze(call):
    model = Runs("self.a, self.b = nn.Buffer(t), nn.Buffer(t[1:])")
    later = pickle.loads(pickle.dumps(fl.jit(lambda m: m)(model.with_mode(False))))
    with pytest.raises(fl.TransformError, match="a and b share memory"):
        run(call, model=later)


def test_a_deep_copy_of_a_tensor_and_its_view():
    with pytest.raises(fl.TransformError, match="deepcopy"):
        run("a, b = copy.deepcopy([x, x[0]]); a.zero_(); b + 1")
    assert run("a, b = copy.deepcopy([x[1], x[0]]); a.zero_(); result = b").tolist() == [1, 2]


CHANGES = [
    "self.net.eval()",
    "self.half()",
    "self.net.requires_grad_(False)",
    "self.net[0].eps = 1.0",
    "del self.net[0]",
    "self.net.load_state_dict({k: v * 2 for k, v in net.state_dict().items()})",
]


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_a_frozen_module_inside_a_new_one(change):
    net = nn.Sequential(nn.LayerNorm(2))
    with pytest.raises(fl.MutationError, match="deepcopy"):
        fl.functionalize(Runs)(f"self.net = net; {change}", net=net)
    fl.functionalize(Runs)(f"self.net = copy.deepcopy(net); {change}", net=net)
    compiled = fl.jit(lambda net: net(X))
    for use in [lambda: net(X), lambda: compiled(net), net.state_dict]:
        use()
        Runs(f"self.net = net; {change}", net=net).net(X.to(fl.half if "half" in change else X))
        with pytest.warns(UserWarning, match="only a copy was changed"):
            use()


@pytest.mark.parametrize("make", [Runs, fl.functionalize(Runs)])
def test_what_leaves_a_frozen_module_as_it_was_is_no_change(make):
    net = nn.LayerNorm(2)
    outer = make("self.net = net; self.train().float().cpu().requires_grad_(True)", net=net)
    assert outer.with_mode(False).replace({"net.eps": 1.0}).net(X).shape == net(X).shape


@pytest.mark.parametrize(
    "source",
    [
        "a = np.ones(2, 'f'); t = torch.from_numpy(a); a[0] = 2; t + 1",
        "a = np.ones(2, 'f'); t = torch.as_tensor(a[1:])[0]; a[1] = 2; del a; t.item()",
        "a = np.ones(2, int); t = torch.from_numpy(a); a += 1; t.tolist()",
        "a = np.ones(2, int); t = torch.from_numpy(a).long(); a += 1; t.tolist()",
        "a = np.ones(2, 'f'); result = torch.from_numpy(a); a[0] = 2",
    ],
)
def test_a_later_write_to_a_numpy_array(source):
    with pytest.raises(fl.TransformError, match="NumPy array, which has been written to"):
        run(source).tolist()


@pytest.mark.parametrize(
    "source",
    [
        "a = np.ones(2, 'f'); result = torch.from_numpy(a) * 2; a[0] = 5",
        "a = np.ones(2, 'f'); result = torch.as_tensor(a, dtype=torch.half); a[0] = 5; result *= 2",
        "a = np.ones(2); result = torch.from_numpy(a).float(); a[0] = 5; result *= 2",
        "result = torch.from_numpy(np.ones(3, 'f')[1:]); result *= 2",
        "a = np.full(2, 2, 'f'); result = torch.from_numpy(a)[:]",
    ],
)
def test_numpy_arrays_that_pytorch_would_not_share(source):
    assert copy.deepcopy(run(source)).tolist() == [2, 2]
