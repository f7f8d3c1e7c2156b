"""How `hessian` divides its columns under `jit`, and what it skips."""

import jax
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._transforms import jacobians
from tests.oracle import assert_close

RNG = np.random.default_rng(0)
PARAMS = {"w": fl.tensor(RNG.random((13, 7), "float32")), "b": fl.tensor(RNG.random(13, "float32"))}
X = fl.tensor(RNG.normal(size=(2000, 7)).astype("float32"))


def loss(params, x):
    # `detach` makes the second derivatives asymmetric.
    return (F.linear(x, params["w"], params["b"]).tanh().mean(0) * params["b"].detach()).sum() ** 2


def lowered(platform, x):
    return jax.jit(fl.hessian(loss)).trace(PARAMS, x).lower(lowering_platforms=(platform,))


def test_chunks_give_the_same_hessian_in_less_memory():
    chunked = lowered("cpu", X).compile()
    whole = jax.jit(fl.jacfwd(fl.jacrev(loss))).lower(PARAMS, X).compile()
    jax.tree.map(assert_close, chunked(PARAMS, X), whole(PARAMS, X))
    less, more = (program.memory_analysis().temp_size_in_bytes for program in (chunked, whole))
    assert 3 * less < more


def test_only_a_large_problem_on_a_cpu_is_chunked():
    assert "stablehlo.while" in lowered("cpu", X).as_text()
    for platform, x in ("cuda", X), ("tpu", X), ("cpu", fl.ones(10, 7)):
        assert "stablehlo.while" not in lowered(platform, x).as_text()


def random(*shape):
    return fl.tensor(RNG.normal(size=shape).astype("float32"))


ROWS = random(5, 3)
LEAVES = {"a": random(4, 3), "b": random(4), "c": random(2, 4, 3), "s": random(), "e": random(0, 2)}


def shared_and_rearranged(p):
    hidden = F.linear(ROWS, p["a"], p["b"]).tanh()
    rotated = p["c"].permute(2, 0, 1).reshape(6, 4)
    return ((hidden @ rotated.T).sin().sum() * p["s"] + (hidden @ p["a"]).exp().mean()) / 9


def products_of_leaves(p):
    batched = fl.einsum("kij,kj->ik", p["c"], ROWS[:2]).cos()
    return (batched.T @ p["a"] @ p["a"].T * p["b"].detach()).square().mean() + p["e"].sum()


def through_loops_and_maps(p):
    def step(h, x):
        return (F.linear(x, p["a"]) + h * p["b"]).tanh(), None

    last, _ = fl.scan(fl.checkpoint(step), p["b"], ROWS)
    return fl.vmap(lambda c: fl.jvp(lambda a: (last @ a @ c.T).sin(), (p["a"],), (c,))[1])(p["c"])


def with_an_edited_rule(p):
    edited = fl.with_rules(
        F.linear, {"linear": lambda g, out, x, w, b: (2 * g @ w, -g.T @ x, None)}
    )
    return edited(F.linear(ROWS, p["c"][0, :3]).tanh(), p["a"]).sin().sum()


@pytest.mark.parametrize(
    "f", [shared_and_rearranged, products_of_leaves, through_loops_and_maps, with_an_edited_rule]
)
def test_skipping_zeros_changes_no_block(f, monkeypatch):
    monkeypatch.setattr(jacobians, "_MIN_SAVED_ELEMENTS", 1)
    monkeypatch.setattr(jacobians, "_MIN_SAVED_SHARE", 0)
    got, expected = fl.jit(fl.hessian(f, chunk_size=7)), fl.jit(fl.jacfwd(fl.jacrev(f)))
    jax.tree.map(assert_close, got(LEAVES), expected(LEAVES))


def test_the_hessian_can_be_mapped_and_differentiated():
    def third(hessian):
        def f(w, x):
            return (x @ w.T).tanh().sum(1).square().sum()

        norm = fl.grad(lambda w, x: hessian(f)(w, x).square().sum(), (0, 1))
        return fl.jit(fl.vmap(norm, (None, 0)))(LEAVES["a"], LEAVES["c"])

    jax.tree.map(assert_close, third(fl.hessian), third(lambda f: fl.jacfwd(fl.jacrev(f))))


def mlp_program(hessian, layers):
    def f(weights, x):
        for weight in weights:
            x = (x @ weight.T).tanh()
        return x.sum()

    weights, x = [fl.ones(16, 16)] * layers, fl.ones(2**15, 16)
    return jax.jit(hessian(f)).trace(weights, x).lower(lowering_platforms=("tpu",))


def test_zero_tangents_and_units_cost_no_products():
    def flops(hessian):
        return mlp_program(hessian, 2).cost_analysis()["flops"]

    assert flops(fl.hessian) < 0.6 * flops(lambda f: fl.jacfwd(fl.jacrev(f)))


def test_the_products_to_compile_grow_only_as_the_layers_do():
    few, many = (mlp_program(fl.hessian, n).as_text().count("dot_general") for n in (2, 6))
    assert many < 6 * few
