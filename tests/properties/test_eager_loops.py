"""Eager loops, nested at random: a repeated call compiles nothing, and is never stale."""

import random

import jax
import numpy as np
import pytest

import functorch_lite as fl

XS = np.array([0.5, -1.0, 2.0], np.float32)


def while_loop(f, x):
    return fl.while_loop(lambda i, x: i < 2, lambda i, x: (i + 1, f(x)), (0, x))[1]


def cond(f, x):
    return fl.vmap(lambda p: fl.cond(p > 0, f, fl.neg, (x,)))(XS).sum()


# Each way to apply a function of one number, and the same in plain Python.
LOOPS = {
    "scan": (
        lambda f, x: fl.scan(lambda c, y: (f(c) + y, None), x, XS)[0],
        lambda f, x: f(f(f(x) + 0.5) - 1) + 2,
    ),
    "while_loop": (while_loop, lambda f, x: f(f(x))),
    "cond": (cond, lambda f, x: 2 * f(x) - x),
    "chunks": (
        lambda f, x: fl.vmap(lambda y: f(x + y), chunk_size=2)(XS).sum(),
        lambda f, x: sum(f(x + y) for y in XS.tolist()),
    ),
    "checkpoint": (lambda f, x: fl.checkpoint(f)(x), lambda f, x: f(x)),
}


def nested(names, which, f):
    for name in names:
        f = lambda x, name=name, f=f: LOOPS[name][which](f, x)
    return f


def compilations(caplog, call):
    caplog.clear()
    with jax.log_compiles():
        result = call()
    return result, [message[:60] for message in caplog.messages if message.startswith("Compiling")]


def check(names, differentiates, caplog):
    state = {"weight": 0.0, "shift": 0.25, "op": "sin"}

    def ours():
        weight = fl.tensor(state["weight"])
        f = nested(names, 0, lambda x: getattr(fl, state["op"])(weight * x) + state["shift"])
        return (fl.grad(f) if differentiates else f)(fl.tensor(0.3)).item()

    def plain():
        f = nested(
            names, 1, lambda x: getattr(np, state["op"])(state["weight"] * x) + state["shift"]
        )
        return (f(0.3 + 1e-6) - f(0.3 - 1e-6)) / 2e-6 if differentiates else f(0.3)

    ours()
    for change in [{"weight": 0.7}, {"weight": -0.4}, {"shift": 0.5}, {"op": "cos"}]:
        state |= change
        got, compiled = compilations(caplog, ours)
        assert got == pytest.approx(plain(), rel=1e-4, abs=1e-5), (names, change)
        assert not (compiled and "weight" in change), (names, change)


@pytest.mark.parametrize("name", LOOPS)
def test_each_loop(name, caplog):
    check([name], False, caplog)


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(i, marks=pytest.mark.exhaustive) for i in range(3, 40))]
)
def test_random_nestings(seed, caplog):
    names = random.Random(seed).choices(list(LOOPS), k=2 + seed // 20)
    check(names, "while_loop" not in names, caplog)


def in_half_precision(w):
    inner = lambda c, _: fl.scan(lambda c, x: (c, w * x.bfloat16()), c, XS)
    return fl.scan(inner, 0, XS)[1].sum()


noise = fl.jit(lambda key: fl.rand((), key=key))
CALLS = {
    "jacfwd": lambda x: fl.jacfwd(lambda x: x.sin(), chunk_size=2)(x),
    "jacrev": lambda x: fl.jacrev(lambda x: x.sin(), chunk_size=2)(x),
    "hessian": lambda x: fl.hessian(lambda x: x.sin().sum(), chunk_size=2)(x),
    "clipped_grad": lambda x: fl.clipped_grad(lambda w, x: (w * x).sum(), chunk_size=2)(x, x),
    "save": lambda x: fl.grad(fl.checkpoint(lambda x: x.sin().exp().sum(), save="sin"))(x),
    "half precision": lambda x: fl.grad(in_half_precision)(x.bfloat16()),
    "draws": lambda x: fl.vmap(lambda x: x + noise(KEY), randomness="different", chunk_size=2)(x),
    "a shared mask": lambda x: fl.vmap(lambda y: y * x[x > 0], chunk_size=2)(x),
}
KEY = jax.random.key(0)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_transforms_that_loop_compile_once(call, caplog):
    first, second = fl.tensor(XS), fl.tensor(2 * XS)
    call(first)
    assert not compilations(caplog, lambda: call(second))[1]
