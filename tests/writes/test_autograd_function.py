"""`autograd.Function` and the hooks for loading, from one source in PyTorch and here."""

import functools

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
from tests.oracle import assert_close
from tests.writes.sides import names

X = np.float32([[0.5, -2.0, 3.0], [1.5, 0.25, -0.75]])
SOURCE = """
class Clipped(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, limit):
        ctx.limit, ctx.kept = limit, {"mask": x < 0}
        ctx.save_for_backward(x, None)
        return x.round()

    @staticmethod
    def backward(ctx, g):
        x, _ = ctx.saved_tensors
        g = g.clone()
        g[0].mul_(3)
        g[ctx.kept["mask"]] = 0
        return g.masked_fill_(x.abs() > ctx.limit, 0), None

class Exp(torch.autograd.Function):
    @staticmethod
    def forward(x, w):
        return (x * w).exp(), x.argmax(), "text", x + 1

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs, output[0])
        ctx.mark_non_differentiable(output[3])

    @staticmethod
    def backward(ctx, g, *others):
        x, w, y = ctx.saved_tensors
        return g * y * w, g * y * x

class Doubles(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.mark_dirty(x)
        return x.mul_(2)

    @staticmethod
    def backward(ctx, g):
        return 5 * g

class Once(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx, g):
        return 2 * g * ctx.saved_tensors[0]

def clipped(x, limit=2.0):
    return (Clipped.apply(x, limit) * x).sum()

def exp(x):
    y, _, text, constant = Exp.apply(x, x[0] / 4)
    return (y * constant).sum() * len(text)

def doubles(x):
    y = x * x
    Doubles.apply(y[0])
    return y.square().sum()

def once(x):
    return Once.apply(x).sum()

class Renames(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.zeros(3)), nn.Parameter(torch.zeros(3))
        self._register_load_state_dict_pre_hook(self.rename)
        self.register_load_state_dict_pre_hook(scale)

    def rename(self, state, prefix, *rest):
        state[prefix + "weight"] = state.pop(prefix + "gamma")

def scale(module, state, prefix, *rest):
    state[prefix + "weight"] = state[prefix + "weight"].mul(len(module.weight))

def loaded(state):
    model = nn.Sequential(Renames())
    return model, model.load_state_dict(state, strict=False)
"""


@functools.cache
def source(library):
    exec(SOURCE, scope := names(library))
    return scope


def gradient(name):
    x = torch.tensor(X, requires_grad=True)
    (value := source(torch)[name](x)).backward()
    return value, x.grad


@pytest.mark.parametrize("transform", [lambda f: f, fl.jit], ids=["eager", "jit"])
@pytest.mark.parametrize("name", ["clipped", "exp", "doubles", "once"])
def test_values_and_gradients(name, transform):
    f = fl.functionalize(source(fl)[name])
    for got, want in zip(transform(fl.value_and_grad(f))(X), gradient(name)):
        assert_close(got, want, 1e-5)
    assert_close(f(X), gradient(name)[0], 1e-5)


def test_other_transforms_need_no_more_methods():
    f, want = source(fl)["exp"], gradient("exp")[1]
    assert_close(fl.jit(fl.jacfwd(f))(X), want, 1e-5)
    assert_close(fl.jit(fl.vmap(fl.grad(f)))(X[None])[0], want, 1e-5)
    second = torch.autograd.functional.hessian(source(torch)["exp"], torch.tensor(X))
    assert_close(fl.jit(fl.jacrev(fl.grad(f)))(X), second, 1e-5)
    with_a_traced_float = fl.jit(fl.grad(source(fl)["clipped"]))(X, 2.0)
    assert_close(with_a_traced_float, gradient("clipped")[1], 1e-5)


def test_jax_arrays_and_traced_numbers_get_their_gradients():
    def f(x, w):
        return source(fl)["Exp"].apply(x, w)[0].sum().array

    slope, by_w = jax.grad(jax.jit(f), (0, 1))(X, 0.5)
    assert_close(slope, 0.5 * np.exp(X / 2), 1e-5)
    assert_close(by_w, (X * np.exp(X / 2)).sum(), 1e-5)


def test_mistakes_raise():
    with pytest.raises(fl.TransformError, match="once_differentiable"):
        fl.hessian(source(fl)["once"])(X)

    class Short(source(fl)["Clipped"]):
        backward = staticmethod(lambda ctx, g: g)

    with pytest.raises(fl.ArgumentError, match="1 gradients for 2 arguments"):
        fl.grad(lambda x: Short.apply(x, 1.0).sum())(X)


def test_hooks_edit_what_is_loaded():
    state = {"0.gamma": torch.tensor(X[0]), "extra": torch.ones(1)}
    theirs, their_keys = source(torch)["loaded"](state)
    ours, keys = fl.functionalize(source(fl)["loaded"])(state)
    assert tuple(keys) == tuple(their_keys) == (["0.bias"], ["extra"])
    assert ours[0].weight.tolist() == theirs[0].weight.tolist() and "0.gamma" in state
    assert ours.with_state_dict({"0.gamma": X[1], "0.bias": X[1]})[0].weight[0] == 4.5


def test_an_override_for_loading_that_is_not_called_warns():
    class Overrides(fl.nn.LayerNorm):
        def _load_from_state_dict(self, *args):
            raise AssertionError

    with pytest.warns(UserWarning, match="_load_from_state_dict is not called"):
        Overrides(2).with_state_dict(Overrides(2).state_dict())
