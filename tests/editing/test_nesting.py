"""The four transforms with each other and with the rest, in either order."""

import threading
from concurrent.futures import ThreadPoolExecutor

import jax
import pytest

import functorch_lite as fl
from functorch_lite import _jax, nn
from tests.editing.models import MODEL, X, draw, loss
from tests.oracle import assert_close

V = draw(4, seed=1)


def f(x, middle=lambda y: y):
    return middle(fl.tag(x.sin(), "y")).relu().square().sum()


def of_one(transform):
    return lambda g: lambda x: jax.tree.map(lambda y: y[0], transform(g)(x[None]))


def scanned(g):
    return lambda xs: fl.scan(lambda carry, x: (carry, g(x)), 0.0, xs)[1]


# Each gives a function with the same values.
UNCHANGING = {
    "jit": fl.jit,
    "jax.jit": jax.jit,
    "checkpoint": fl.checkpoint,
    "jax.checkpoint": jax.checkpoint,
    "checked": fl.checked,
    "cond": lambda g: fl.jit(
        lambda x: fl.cond(
            x[0] > 9,
            lambda: jax.tree.map(fl.zeros_like, g(x.detach()), is_leaf=fl.is_tensor),
            lambda: g(x),
        )
    ),
    "vmap": of_one(fl.vmap),
    "scan": of_one(scanned),
}
STACKING = ("vmap", "scan")


@pytest.mark.parametrize("name", UNCHANGING)
def test_through_a_transform_and_under_it(name):
    wrap, y = UNCHANGING[name], V.sin()
    rules = {"relu": lambda g, out, x: g + 1}
    inner = wrap(f)
    inner(V)  # a cached trace must not hide anything

    def last(value):
        return value[-1] if name == "cond" else value[0] if name in STACKING else value

    values, grads = fl.capture_grads(inner, "y")(V)
    assert_close(last(values["y"]), y)
    assert_close(last(grads["y"]), 2 * y.relu())
    assert_close(fl.grad(lambda x: last(fl.capture(inner, "y")(x)[1]["y"]).sum())(V), V.cos())
    gradient, values = fl.capture(fl.grad(inner), "y")(V)
    assert_close(last(values["y"]), y)
    assert_close(gradient, fl.grad(f)(V))
    for change in (fl.neg, fl.exp):
        assert_close(fl.patch(inner, {"y": change})(V), f(V, change))
    if name != "cond":  # whose other branch would add its 1 as well
        assert_close(fl.grad(fl.with_rules(inner, rules))(V), (2 * y.relu() + 1) * V.cos())
    assert_close(inner(V), f(V))

    assert_close(wrap(fl.capture(f, "y"))(V)[1]["y"], y)
    assert_close(wrap(fl.capture_grads(f, "y"))(V)[1]["y"], 2 * y.relu())
    assert_close(wrap(fl.patch(f, {"y": fl.neg}))(V), f(V, fl.neg))
    assert_close(wrap(fl.grad(fl.with_rules(f, rules)))(V), (2 * y.relu() + 1) * V.cos())


@pytest.mark.parametrize(
    "derivative",
    [
        fl.jacrev,
        fl.jacfwd,
        lambda g: fl.jacfwd(g, chunk_size=3),
        fl.hessian,
        lambda g: fl.to_jax(fl.grad(g)),
        lambda g: lambda x: fl.hvp(g, (x,), (x,))[0],
    ],
)
def test_a_derivative_runs_the_function_once(derivative):
    result, values = fl.capture(derivative(f), "y")(V)
    assert_close(values["y"], V.sin())
    assert_close(result, derivative(f)(V))
    want = derivative(lambda x: f(x, fl.exp))(V)
    assert_close(fl.patch(derivative(f), {"y": fl.exp})(V), want)


def test_stacked_axes_are_in_the_order_of_nesting():
    def g(x):
        return (fl.tag(x.sin(), "y") ** 2 + fl.tag(V, "shared") * x).sum()

    x = draw(5, 2, 3, 4)
    nested = fl.vmap(scanned(fl.vmap(g)), chunk_size=2)
    values, grads = fl.jit(fl.capture_grads(lambda x: nested(x).sum(), ["y", "shared"]))(x)
    assert_close(values["y"], x.sin())
    assert_close(grads["y"], 2 * x.sin())
    assert_close(values["shared"], V.expand_as(x))
    assert_close(grads["shared"], x)


def test_jaxs_own_loops_stack_too():
    def backwards(xs):
        return jax.lax.scan(lambda c, x: (c + f(fl.tensor(x)).array, None), 0.0, xs, reverse=True)[
            0
        ]

    values, grads = fl.capture_grads(backwards, "y")(X.array)
    assert_close(values["y"], X.sin())
    assert_close(grads["y"], 2 * X.sin().relu())
    assert_close(fl.capture(jax.vmap(f, 1), "y")(X)[1]["y"], X.sin().T)


def test_a_branch_that_is_not_taken_gives_nan():
    g = fl.capture(lambda x: fl.cond(x[0] > 9, f, fl.sum, (x,)), "y")
    assert fl.jit(g)(V)[1]["y"].isnan().all()


def test_a_while_loop_can_be_patched_but_not_captured():
    def halve(x):
        return fl.while_loop(lambda x: x > 1, lambda x: (fl.tag(x / 2, "y"),), (x,))[0]

    assert fl.patch(halve, {"y": lambda y: y / 5})(fl.tensor(50.0)) == 0.5
    with pytest.raises(fl.TransformError, match="'y' is inside while_loop"):
        fl.capture(halve, "y")(fl.tensor(50.0))


def test_with_each_other():
    y, changes, rules = -V.sin(), {"y": fl.neg}, {"relu": lambda g, out, x: 3 * g}
    assert_close(fl.capture(fl.patch(f, changes), "y")(V)[1]["y"], y)
    assert_close(fl.patch(fl.capture(f, "y"), changes)(V)[1]["y"], y)
    assert_close(fl.patch(fl.patch(f, changes), {"y": fl.exp})(V), f(V, lambda y: (-y).exp()))
    one = fl.capture_grads(fl.with_rules(fl.patch(f, changes), rules), "y")
    other = fl.patch(fl.with_rules(fl.capture_grads(f, "y"), rules), changes)
    for g in (one, other, lambda x: fl.capture(one, "y")(x)[0]):
        assert_close(g(V)[1]["y"], 6 * y.relu())
    (_, inner), outer = fl.capture(fl.capture(scanned(MODEL), "head"), "blocks.0")(X[None])
    assert_close(inner["head"][0], MODEL(X))
    assert_close(outer["blocks.0"][0], MODEL.blocks[0](X))


def test_with_recordings_and_per_example_gradients():
    edited = fl.with_rules(fl.patch(f, {"y": fl.exp}), {"relu": lambda g, out, x: 3 * g})
    want = 3 * fl.grad(lambda x: f(x, fl.exp))(V)
    net = fl.record(lambda x: fl.capture(edited, "y")(x)[0], V)
    assert_close(jax.tree.leaves(net.differentiate().run().output)[0], want)
    norms = fl.grad_norms(lambda w, x: edited(w * x))(V, fl.ones(2, 4))
    assert_close(norms, want.norm().expand(2))
    for chunk_size in (None, 2):
        norms = fl.grad_norms(lambda w, x: f(w * x), chunk_size=chunk_size)
        assert_close(fl.jit(fl.capture(norms, "y"))(V, X)[1]["y"], (V * X).sin())


@pytest.mark.parametrize("wrap", [fl.jit, jax.jit, jax.checkpoint])
def test_equal_modules_do_not_share_a_trace(wrap):
    apply = wrap(lambda block, x: block(x))

    def g(model, x):
        return apply(model.blocks[1], apply(model.blocks[0], x))

    first, second = MODEL.blocks
    values = fl.capture(g, "**.fc")(MODEL, X)[1]
    assert_close(values["blocks.1.fc"], second.fc(first(X)))
    assert_close(fl.patch(g, {"blocks.0.act": fl.zeros_like})(MODEL, X), second(X))
    assert_close(fl.patch(g, {"blocks.1.act": fl.zeros_like})(MODEL, X), first(X))


def test_a_model_that_writes_in_place():
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.fc, self.skip, self.act = MODEL.head, nn.Identity(), nn.ReLU(inplace=True)

        def forward(self, x):
            x = 2 * x
            skipped = self.skip(x)
            out = self.fc(x)
            out += skipped
            self.act(out)
            return out

    block, hidden = Block(), MODEL.head(2 * X)
    want = 2 * (hidden + 2 * X).relu()
    names, rules = ["fc", "skip"], {"relu": lambda g, out, x: 2 * g}
    for g in (
        fl.capture_grads(fl.functionalize(loss), names),
        fl.functionalize(fl.capture_grads(loss, names)),
    ):
        values, grads = g(block, X)
        assert_close(values["fc"], hidden)
        assert_close(grads["fc"], want)
        assert_close(grads["skip"], want)
    edited = fl.with_rules(fl.patch(fl.functionalize(loss), {"fc": fl.zeros_like}), rules)
    assert_close(fl.grad(edited, 1)(block, X), 16 * X.relu())


def test_a_sweep_of_patches_in_one_vmap():
    def ablated(unit):
        return fl.patch(fl.jit(loss), {"head": lambda y: y * (fl.arange(4) != unit)})(MODEL, X)

    squares = MODEL(X).square()
    assert_close(fl.vmap(ablated)(fl.arange(4)), squares.sum() - squares.sum(0))


def test_nothing_leaks_to_other_threads_or_later_calls():
    barrier, shared, want = threading.Barrier(2, timeout=30), jax.jit(f), f(V)

    def meeting(x):
        barrier.wait()
        result = shared(x)
        barrier.wait()
        return result

    with ThreadPoolExecutor(1) as pool:
        plain = pool.submit(meeting, V)
        assert fl.patch(meeting, {"y": fl.zeros_like})(V) == 0
    assert_close(plain.result(), want)
    with pytest.raises(ZeroDivisionError):
        fl.patch(loss, {"blocks.0.fc": lambda y: 1 / 0})(MODEL, X)
    assert_close(shared(V), want)
    assert list(fl.capture(MODEL.blocks[0], "*")(X)[1]) == ["fc", "act"]


def test_the_compiled_program_does_no_more_than_was_asked():
    def cost(g):
        found = fl.jit(g).lower(MODEL, X).compile().cost_analysis()
        return found["flops"], found["transcendentals"], found["bytes accessed"]

    def by_hand(model, x):
        y = model.head(model.squash(model.blocks[1](hidden := model.squash(model.blocks[0](x)))))
        return y.square().sum(), hidden

    assert cost(fl.capture(loss, "blocks.1:input")) == cost(by_hand)
    same = fl.with_rules(fl.patch(loss, {"**": lambda y: y}), {"relu": lambda g, out, x: g})
    assert cost(same) == cost(loss)

    def last_gradient(model, x):
        return (y := model(x)), fl.grad(lambda y: y.square().sum())(y)

    assert cost(fl.capture_grads(loss, "head")) == cost(last_gradient)


def test_eager_calls_compile_only_once():
    compiled, jitted = [], fl.jit(loss)

    def calls(seed):
        shift = draw(4, seed=seed)
        for g in (loss, jitted):
            fl.capture_grads(g, "head")(MODEL, X)
            fl.patch(g, {"head": lambda y: y + shift})(MODEL, X)

    calls(0)
    _jax.on_compilation(compiled.append)
    calls(1)
    assert not compiled
