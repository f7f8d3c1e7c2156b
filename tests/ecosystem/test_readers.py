"""Tools that read jaxprs, through `to_jax`. The manual's recipes are tested with the manual."""

import folx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental.jet import jet

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._rules.jaxprs.interpreter import equations_in

ACTIVATIONS = {
    "tanh": (fl.tanh, jnp.tanh),
    "sin": (fl.sin, jnp.sin),
    "sigmoid": (fl.sigmoid, jax.nn.sigmoid),
    "silu": (F.silu, jax.nn.silu),
    "gelu": (F.gelu, lambda x: jax.nn.gelu(x, approximate=False)),
    "softplus": (F.softplus, jax.nn.softplus),
    "softmax": (lambda x: x.softmax(-1), jax.nn.softmax),
    "layer_norm": (
        lambda x: F.layer_norm(x, [32]),
        lambda x: (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5),
    ),
}
RNG = np.random.default_rng(0)
PARTICLES = RNG.normal(size=(16, 3)).astype("float32")
LAYERS = [
    [(RNG.normal(size=shape) / 4).astype("float32") for shape in [(out, size), (out,)]]
    for size, out in [(3, 32), (32, 32), (32, 1)]
]


def network(name):
    """Features of each particle, then pooled: with our ops, and with `jax.numpy`."""
    ours, theirs = ACTIVATIONS[name]
    (a, p), (b, q), (c, r) = LAYERS

    def with_ops(x):
        features = ours(F.linear(ours(F.linear(fl.Tensor(x), a, p)), b, q))
        return F.linear(features.mean(0).tanh(), c, r).sum().array

    def with_jax(x):
        return (jnp.tanh(theirs(theirs(x @ a.T + p) @ b.T + q).mean(0)) @ c.T + r).sum()

    return with_ops, with_jax


@pytest.mark.parametrize("threshold", [0, 6], ids=["dense", "sparse"])
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_folx_does_the_work_that_it_does_on_jax_numpy(name, threshold):
    def compiled(function):
        forward = folx.forward_laplacian(function, threshold)
        return jax.jit(lambda x: forward(x).laplacian).lower(PARTICLES).compile()

    with_ops, with_jax = network(name)
    ours, theirs = compiled(fl.to_jax(with_ops)), compiled(with_jax)
    assert ours.cost_analysis()["flops"] <= 1.2 * theirs.cost_analysis()["flops"]
    np.testing.assert_allclose(ours(PARTICLES), theirs(PARTICLES), rtol=1e-3)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_jet_gives_a_third_derivative(name, x64):
    def along(t):
        return ACTIVATIONS[name][0](fl.Tensor(t) * fl.arange(-16, 16).double().cos())[3].array

    taylor = jax.jit(lambda t: jet(fl.to_jax(along), [t], [[1.0, 0.0, 0.0]])[1][2])
    nested = jax.jit(jax.jacfwd(jax.jacfwd(jax.jacfwd(along))))
    for t in jnp.array([0.0, 0.7]):
        np.testing.assert_allclose(taylor(t), nested(t), rtol=1e-8, atol=1e-12)


def test_asdex_sees_through_convolution_indexing_and_a_gradient():
    asdex = pytest.importorskip("asdex", exc_type=ImportError)  # 0.5.2 fails on JAX 0.12

    def energy(x):
        smooth = F.conv1d(fl.Tensor(x)[None], fl.tensor([[[1.0, -2.0]]]))[0]
        return (smooth**4).sum().array + fl.Tensor(x)[[0, 11]].sum().square().array

    x = jnp.linspace(1, 2, 12) ** 2
    dense = fl.hessian(energy)(x)
    for pattern in [
        asdex.hessian_sparsity(fl.to_jax(energy), x),
        asdex.jacobian_sparsity(fl.to_jax(fl.grad(energy)), x),
    ]:
        np.testing.assert_array_equal(pattern.todense() != 0, dense != 0)


def own_primitives(function, *args):
    names = {e.primitive.name for e in equations_in(jax.make_jaxpr(function)(*args))}
    return names & {"op", "linear_map", "opaque", "tag", "loop_result"}


def test_opens_modules_loops_branches_and_derivatives():
    with fl.rng(0):
        model, x = fl.nn.GRU(3, 3), fl.randn(4, 3)

    def function(model, x):
        y = fl.checkpoint(fl.jit(lambda x: fl.tag(model(x)[0], "y")))(x)
        y = fl.cond(y.sum() > 0, fl.sin, fl.cos, [y])
        y = fl.jvp(fl.vmap(fl.grad(lambda row: row.exp().sum() ** 2)), (y,), (x,))[1]
        return {"total": y.sum(), "steps": 4}

    opened = fl.to_jax(function)
    assert own_primitives(function, model, x) and not own_primitives(opened, model, x)
    got, want = (
        fl.jit(fl.value_and_grad(lambda m, f=f: f(m, x)["total"]))(model)
        for f in (opened, function)
    )
    fl.testing.assert_close(got, want, rtol=1e-4, atol=1e-4)
    assert opened(model, x)["steps"] == 4


def test_a_users_op_keeps_its_rule():
    reversed_gradient = fl.define_op(lambda x: x)
    reversed_gradient.defvjp(lambda g, out, x: -g)
    opened = fl.to_jax(lambda x: (reversed_gradient(x) * 3).sum())
    assert fl.grad(opened)(fl.ones(1)).tolist() == [-3]


def test_what_stops_a_gradient_still_does():
    def function(x):
        with fl.no_grad():
            frozen = x * 2
        return (x * frozen + x.detach() * x + x.sign() + x.floor()).sum()

    assert fl.grad(fl.to_jax(function))(fl.tensor([1.5])).tolist() == [4.5]


def test_draws_are_the_same():
    def draw(transform):
        with fl.rng(0):
            return transform(lambda x: F.dropout(x) + fl.rand(8))(fl.ones(8)).tolist()

    assert draw(fl.to_jax) == draw(lambda function: function)
