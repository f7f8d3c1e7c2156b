"""A tiny model with all that trips optax up, and the same function of plain arrays."""

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
from functorch_lite import nn

X, Y = np.random.default_rng(0).standard_normal((2, 6, 3), np.float32)
TRAINABLE = ["first.weight", "last.bias", "norm.bias", "norm.weight", "tied.weight"]


def define(nn):
    """The same class on either library."""

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.norm = nn.Linear(3, 4, bias=False), nn.BatchNorm1d(4)
            self.frozen = nn.Linear(4, 3).requires_grad_(False)
            self.tied, self.last = nn.Linear(3, 3, bias=False), nn.Linear(3, 3)
            self.last.weight = self.tied.weight

        def forward(self, x):
            return self.last(self.tied(self.frozen(self.norm(self.first(x)).tanh())).tanh())

    return Net


Net = define(nn)


def make(seed=0):
    with fl.rng(seed):
        return Net()


def loss_and_model(model, x=X):
    out, model = nn.stateful_call(model, x)
    return (out - Y).square().mean(), model


def loss(model):
    return loss_and_model(model)[0]


def weights_of(model):
    return {name: model.get_parameter(name).array for name in TRAINABLE}


def plain_loss(weights, frozen, x=X):
    """`loss` in training mode, in `jax.numpy`."""
    h = x @ weights["first.weight"].T
    h = (h - h.mean(0)) / jnp.sqrt(h.var(0) + 1e-5) * weights["norm.weight"] + weights["norm.bias"]
    h = jnp.tanh(h) @ frozen.weight.array.T + frozen.bias.array
    out = jnp.tanh(h @ weights["tied.weight"].T) @ weights["tied.weight"].T + weights["last.bias"]
    return jnp.square(out - Y).mean()


def assert_same(got, want, tolerance=1e-5):
    """The same structure, and values that agree relative to the largest of each array."""
    assert jax.tree.structure(got) == jax.tree.structure(want)
    for (path, a), b in zip(jax.tree.leaves_with_path(got), jax.tree.leaves(want)):
        if jnp.issubdtype(jnp.result_type(b), jax.dtypes.prng_key):
            a, b = jax.random.key_data(a), jax.random.key_data(b)
        a, b = np.asarray(a, complex), np.asarray(b, complex)
        limit = tolerance * abs(b[np.isfinite(b)]).max(initial=0)
        options = {"equal_nan": False, "strict": True, "err_msg": jax.tree_util.keystr(path)}
        np.testing.assert_allclose(a, b, rtol=0, atol=limit, **options)


def train(optimizer, model, state, steps):
    """The model and the state after some steps. The optimiser may be wrapped or not."""

    @fl.jit
    def step(model, state):
        grads, model = fl.grad(loss_and_model, has_aux=True)(model)
        updates, state = optimizer.update(grads, state, model)
        return fl.apply_updates(model, updates), state

    for _ in range(steps):
        model, state = step(model, state)
    return model, state
