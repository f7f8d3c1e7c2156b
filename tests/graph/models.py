"""Functions to record. Each entry gives a loss, its parameters and its inputs."""

import jax
import jax.numpy as jnp
import numpy as np

import functorch_lite as fl
from functorch_lite import nn
from functorch_lite.nn import functional as F


def draw(*shape, seed=0):
    return fl.tensor(np.random.default_rng([seed, *shape]).normal(size=shape).astype("float32"))


def regression(params, x, y):
    return ((x @ params["w"]).tanh() - y).square().mean()


def small():
    return fl.record(regression, {"w": draw(3, 2)}, inputs={"x": draw(4, 3), "y": draw(4, 2)})


def assert_trees_close(got, want):
    got, want = jax.tree.leaves(got), jax.tree.leaves(want)
    assert len(got) == len(want) > 0
    for a, b in zip(got, want):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        np.testing.assert_allclose(np.asarray(a, float), np.asarray(b, float), 1e-4, 1e-5)


def plain(p, x):
    h = fl.tag(F.gelu(x @ p["w"] * 0.1, approximate="tanh"), "hidden")
    return h[1:, ::2].max(dim=1).values.sum() + fl.cat([h, x], 0)[[0, 5], ...].to(fl.float32).std()


def scanned(p, x):
    def step(h, row):
        h = (h @ p["w"] + row * 0.5).tanh()
        return h, h.sum()

    h, sums = fl.scan(step, fl.zeros(3), x)
    return (sums * fl.arange(4)).sum() + h[0]


def branching(p, x):
    return fl.cond(
        x.sum() > 0, lambda w: (x @ w).sin().sum(), lambda w: w.square().sum(), (p["w"],)
    )


def mapped(p, x):
    def one(row):
        return fl.cond(row.sum() > 0, lambda: (p["w"] @ row).tanh(), lambda: p["w"][0])

    return fl.vmap(fl.vmap(fl.mul, (0, None)), out_dims=1)(fl.vmap(one)(x), x).sin().sum()


def jitted(p, x):
    layer = fl.jit(lambda w, h: (h @ w).sigmoid())
    return fl.checkpoint(layer)(p["w"], layer(p["w"], layer(p["w"], x))).sum()


def inner_gradient(p, x):
    slope = fl.grad(lambda x: (x @ p["w"]).tanh().sum() + (x * x).sum())(x)
    pushed = fl.jvp(lambda x: (x @ p["w"]).sin(), (x,), (x,))[1]
    return slope.square().sum() + pushed.sum() + fl.jacrev(fl.tanh)(p["w"][0]).sum()


def barriers(p, x):
    with fl.no_grad():
        scale = p["w"].abs().sum()
        same = fl.vmap(lambda row: row)(p["w"])
    return (x @ p["w"] * scale + x @ p["w"].detach().cos() + x @ same).sum()


def random(p, x):
    with fl.rng(x.abs().sum().int()):
        noise = fl.vmap(lambda row: row + fl.randn(3), randomness="different")(x)
        return F.dropout(noise @ p["w"], 0.5).sum()


def with_jax(p, x):
    h = jnp.where(x.array > 0, jnp.sin(x.array), 0.0) @ p["w"].array
    return fl.Tensor(jax.nn.relu(h) + jax.nn.softplus(h)).tanh().sum()


@fl.define_op
def cube(x):
    return x**3


cube.defvjp(lambda g, out, x: (g * 3 * x * x,))


def with_own_op(p, x):
    return cube(x @ p["w"]).sum()


def per_example(p, x):
    return fl.grad_norms(lambda p, row: (row @ p["w"]).tanh().sum())(p, x).sum()


PORTABLE = [plain, scanned, branching, mapped, jitted, inner_gradient, barriers, random]
FOREIGN = [with_jax, with_own_op, per_example]


def arguments():
    return {"w": draw(3, 3)}, draw(4, 3)


class Tied(nn.Module):
    """Has a tied weight, a frozen one, buffers, and an attribute that is not stored."""

    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Embedding(5, 4), nn.Linear(4, 5)
        self.head.weight = self.embed.weight
        self.norm = nn.BatchNorm1d(4)
        self.gain = nn.Parameter(fl.full((4,), 2.0), requires_grad=False)
        self.shift = fl.ones(4)

    def forward(self, tokens):
        return self.head(self.norm(self.embed(tokens)) * self.gain + self.shift)


def tied():
    with fl.rng(0):
        return Tied().with_mode(False)


def tied_loss(model, tokens):
    return F.cross_entropy(model(tokens), tokens)
