"""Ops made with `define_op`: what they read may change, and their rules need not be linear."""

import gc
import weakref

import jax
import jax.numpy as jnp
import pytest

import functorch_lite as fl
from functorch_lite import _jax

X = fl.tensor([1.0, -2.0, 3.0])


def scheduled_op(schedule):
    @fl.define_op
    def reverse(x):
        return x * schedule["forward"]

    reverse.defvjp(lambda g, out, x: -schedule["backward"] * g)
    return reverse


USES = {
    "grad": lambda op: fl.value_and_grad(lambda x: op(x).sum())(X),
    "jvp": lambda op: fl.jvp(op, (X,), (fl.ones(3),)),
    "vmap": lambda op: fl.vmap(fl.value_and_grad(op))(X),
    "grad of vmap": lambda op: fl.value_and_grad(lambda x: fl.vmap(op)(x).sum())(X),
    "checkpoint": lambda op: fl.value_and_grad(lambda x: fl.checkpoint(op)(x).sum())(X),
    "scan": lambda op: fl.value_and_grad(
        lambda x: fl.scan(lambda total, y: (total + op(y), y), fl.zeros(()), x)[0]
    )(X),
    "a new jit": lambda op: fl.jit(fl.value_and_grad(lambda x: op(x).sum()))(X),
}


@pytest.mark.parametrize("use", USES)
def test_an_op_reads_what_has_changed(use):
    schedule = {}
    op = scheduled_op(schedule)
    for forward, backward in [
        (1.0, 0.5),
        (1.0, 0.25),
        (2, 3),
        (fl.tensor(4.0).array, fl.tensor(5.0)),
    ]:
        schedule.update(forward=forward, backward=backward)
        value, slope = USES[use](op)
        assert (value.sum().item(), slope.tolist()) == (2 * forward, [-backward] * 3)


def test_a_new_value_of_a_schedule_compiles_nothing():
    schedule, compiled = {"forward": 1.0, "backward": 0.1}, []
    op = scheduled_op(schedule)
    USES["grad"](op)
    _jax.on_compilation(compiled.append)
    for step in range(2, 5):
        schedule.update(forward=step / 7, backward=step / 9)
        USES["grad"](op)
    assert not compiled


def with_rule(rule):
    @fl.define_op
    def marked(x):
        return x

    marked.defvjp(lambda g, out, x: rule(g, x))
    return marked


CURVED = {
    "clamp": lambda g, x: g.clamp(-1, 1),
    "sign": lambda g, x: g.sign(),
    "guided": lambda g, x: g * (g > 0),
    "normalize": lambda g, x: g / g.norm(),
    "square": lambda g, x: g * g,
    "offset": lambda g, x: g + 0.1 * x,
    "round": lambda g, x: g.round(),
    "jax": lambda g, x: jnp.clip(g.array, -1, 1),
}
STRAIGHT = {
    "masked": lambda g, x: fl.where(x > 0, g, 0),
    "centred": lambda g, x: g - g.mean(),
    "padded": lambda g, x: fl.cat([g[1:], fl.zeros(1)]) / x.abs(),
    "halves": lambda g, x: g.bfloat16().float(),
    "jax": lambda g, x: jnp.where(x.array > 0, g.array, 0) + jnp.cumsum(g.array),
}


@pytest.mark.parametrize("name", CURVED)
def test_a_rule_that_is_not_linear_serves_reverse_mode_alone(name):
    op = with_rule(CURVED[name])
    got = fl.grad(lambda x: (op(x) * X * 1.5).sum())(X)
    fl.testing.assert_close(got, fl.Tensor(CURVED[name](X * 1.5, X)))
    for forward in [
        fl.jacfwd(op),
        fl.jit(fl.jacfwd(op)),
        fl.hessian(lambda x: op(x) @ x),
        lambda x: jax.jvp(op, [x], [x]),
    ]:
        with pytest.raises(fl.TransformError, match="marked: its VJP rule is not linear"):
            forward(X)


@pytest.mark.parametrize("name", STRAIGHT)
def test_a_linear_rule_serves_both_modes(name):
    op = with_rule(STRAIGHT[name])
    fl.testing.assert_close(fl.jacfwd(op)(X), fl.jacrev(op)(X))


def test_the_hints_for_a_rule_that_is_not_linear_work():
    op = with_rule(CURVED["clamp"])
    assert fl.jacrev(fl.jacrev(lambda x: op(x).square().sum() / 5))(
        X
    ).diag().tolist() == pytest.approx([0.4, 0.4, 0])
    op.defjvp(lambda tangent, out, x: tangent)
    assert fl.jvp(op, (X,), (X,))[1].tolist() == X.tolist()


def test_an_op_that_is_dropped_is_freed():
    def forward(x):
        return x

    fl.define_op(forward)
    reference = weakref.ref(forward)
    del forward
    gc.collect()
    assert reference() is None
