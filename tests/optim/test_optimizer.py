"""`fl.optimizer` in the places where a program uses it, and what it says about mistakes."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import functorch_lite as fl
from functorch_lite import nn
from tests.optim.models import TRAINABLE, assert_same, loss_and_model, make, train, weights_of

ADAMW = optax.adamw(0.01, weight_decay=0.1)
OPTIMIZER = fl.optimizer(ADAMW)


@pytest.fixture(scope="module")
def model():
    return make()


@pytest.fixture(scope="module")
def grads(model):
    return fl.jit(fl.grad(loss_and_model, has_aux=True))(model)[0]


def stepped(optimizer, grads, model, state=None, **extra):
    @fl.jit
    def step(grads, model, state):
        state = optimizer.init(model) if state is None else state
        return fl.apply_updates(model, optimizer.update(grads, state, model, **extra)[0])

    return step(grads, model, state)


def distance(params):
    return (params["w"] - 3).square().sum()


def test_it_is_an_optax_transformation_with_a_state_of_plain_arrays(model):
    assert isinstance(OPTIMIZER, optax.GradientTransformationExtraArgs)
    assert list(OPTIMIZER.init(model)[0].mu) == TRAINABLE
    assert_same(OPTIMIZER.init(model), ADAMW.init(weights_of(model)), 0)


def test_the_modes_of_the_state_the_gradient_and_the_model_may_differ(model, grads):
    state = OPTIMIZER.init(model)
    want = stepped(OPTIMIZER, grads, model, state)
    for mode in True, False:
        got = stepped(OPTIMIZER, grads.with_mode(mode), model.with_mode(False), state)
        assert_same(got, want.with_mode(False), 0)


def test_adam_inside_scan(model):
    def step(carry, _):
        model, state = carry
        grads, model = fl.grad(loss_and_model, has_aux=True)(model)
        updates, state = OPTIMIZER.update(grads, state, model)
        return (fl.apply_updates(model, updates), state), None

    start = model, OPTIMIZER.init(model)
    got, want = fl.scan(step, start, fl.arange(3))[0], train(OPTIMIZER, *start, 3)
    assert_same(jax.tree.leaves(got), jax.tree.leaves(want))


def test_apply_if_finite_skips_a_bad_step(model, grads):
    optimizer = fl.optimizer(optax.apply_if_finite(ADAMW, 2))
    bad = grads.replace({"last.bias": grads.last.bias * np.nan})
    assert_same(stepped(optimizer, bad, model), model, 0)


@pytest.mark.parametrize(
    "around",
    [fl.optimizer, optax.chain, lambda tx: optax.MultiSteps(tx, 1)],
    ids=["itself", "chain", "MultiSteps"],
)
def test_inside_another_transformation(model, grads, around):
    assert_same(stepped(around(OPTIMIZER), grads, model), stepped(OPTIMIZER, grads, model))


def test_the_parameters_are_optional(model, grads):
    optimizer = fl.optimizer(optax.sgd(0.5, momentum=0.9))
    updates, _ = fl.jit(optimizer.update)(grads, optimizer.init(model))
    assert_same(weights_of(updates), {name: -0.5 * g for name, g in weights_of(grads).items()})
    assert jax.tree.structure(updates) == jax.tree.structure(grads)


def test_a_measurement_comes_back_as_it_is(model, grads):
    optimizer = fl.optimizer(optax.measure_with_ema(optax.tree.norm, 0.5))
    norm, _ = fl.jit(optimizer.update)(grads, optimizer.init(model))
    assert_same(norm, optax.tree.norm(weights_of(grads)))


def test_a_tree_of_many_kinds():
    frozen = fl.Var([1.0], requires_grad=False)
    params = {"w": fl.ones(1), "jax": jnp.ones(1), "float": 1.0, "frozen": frozen, "int": 3}
    grads = fl.grad(lambda p: (p["w"] * p["jax"] * p["float"] * p["frozen"]).sum())(params)
    optimizer = fl.optimizer(optax.chain(optax.add_decayed_weights(1), optax.sgd(0.25, 0.9)))
    updates, state = optimizer.update(grads, optimizer.init(params), params)
    assert [name for name, x in state[1][0].trace.items() if x is None] == ["frozen", "int"]
    got = fl.apply_updates(params, updates)
    assert [fl.as_tensor(x).item() for x in got.values()] == [0.5, 0.5, 0.5, 1, 3]


def test_a_learning_rate_can_be_mapped_and_differentiated():
    def after_a_step(rate):
        optimizer, params = fl.optimizer(optax.sgd(rate, momentum=0.9)), {"w": fl.ones(1)}
        updates, _ = optimizer.update(fl.grad(distance)(params), optimizer.init(params))
        return distance(fl.apply_updates(params, updates))  # (4 rate - 2) ** 2

    assert fl.jit(fl.vmap(fl.grad(after_a_step)))(fl.tensor([0.0, 0.5])).tolist() == [-16, 0]


def test_a_line_search_passes_tensors_on_to_the_loss():
    def loss(params, target):
        return (params["w"] - target.abs()).square().sum()

    optimizer, params, target = fl.optimizer(optax.lbfgs()), {"w": fl.ones(2)}, fl.tensor(-1.25)
    value, grads = fl.value_and_grad(loss)(params, target)
    extra = {"value": value, "grad": grads, "value_fn": loss, "target": target}
    assert stepped(optimizer, grads, params, **extra)["w"].tolist() == pytest.approx([1.25] * 2)


def test_a_saved_run_resumes_exactly_in_either_mode(model, grads, tmp_path):
    state = fl.jit(OPTIMIZER.update)(grads, OPTIMIZER.init(model), model)[1]
    fl.save(state, path := tmp_path / "state.safetensors")
    assert "0.mu.first.weight" in fl.load(path)
    assert_same(fl.load(path, like=OPTIMIZER.init(model.with_mode(False))), state, 0)


@pytest.mark.parametrize("given", [optax.adam, optax.MultiSteps, "adam", None])
def test_only_a_transformation_is_wrapped(given):
    with pytest.raises(fl.ArgumentError, match="call optax's function first"):
        fl.optimizer(given)


def test_an_iterator_of_parameters_is_refused(model):
    with pytest.raises(fl.ArgumentError, match="pass the model itself"):
        OPTIMIZER.init(model.parameters())


def test_nothing_to_train_warns(model):
    for params in model.with_requires_grad(False), type(model):
        with pytest.warns(UserWarning, match="no trainable weights"):
            OPTIMIZER.init(params)


def test_a_mask_in_the_shape_of_the_model_is_refused(model):
    mask = jax.tree.map(lambda w: w.ndim > 1, model)
    with pytest.raises(fl.TransformError, match=r"(?s)'first.weight'.*Give a function"):
        fl.optimizer(optax.masked(ADAMW, mask)).init(model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.with_requires_grad(True), r"It lacks \[0\].mu\['frozen.bias'\]"),
        (lambda m: m.replace({"norm": m.norm.with_requires_grad(False)}), "no use for .*norm"),
        (lambda m: m.replace({"first": nn.Linear(5, 4, bias=False)}), "another shape for .*first"),
    ],
    ids=["unfrozen", "frozen", "resized"],
)
def test_a_state_for_other_weights(model, change, message):
    with fl.rng(0):
        other = change(model)
    with pytest.raises(fl.TransformError, match=rf"(?s){message}.*make a new state"):
        stepped(OPTIMIZER, other, other, OPTIMIZER.init(model))
    jax.eval_shape(OPTIMIZER.update, other, OPTIMIZER.init(other), other)


def test_the_moments_of_a_smaller_weight_do_not_broadcast():
    wide = {"head": fl.ones(10, 4)}
    with pytest.raises(fl.TransformError, match=r"another shape for .*head"):
        stepped(OPTIMIZER, wide, wide, OPTIMIZER.init({"head": fl.ones(1, 4)}))


def test_arguments_in_the_wrong_places(model, grads):
    state = OPTIMIZER.init(model)
    for arguments in (state, grads, model), (grads, model, state), (grads, None, model):
        with pytest.raises(fl.TransformError, match=r"call update\(grads, state, model\)"):
            jax.eval_shape(OPTIMIZER.update, *arguments)
    for pair in (grads, model), (fl.tensor(1.0), grads):
        with pytest.raises(fl.TransformError, match="pass the gradient alone"):
            jax.eval_shape(OPTIMIZER.update, pair, state, model)
    with pytest.raises(ValueError, match="not passing `params`"):  # optax's own, which is clear
        jax.eval_shape(OPTIMIZER.update, grads, state)


def test_a_loss_function_must_return_only_the_loss(model, grads):
    extra = {"value": 1.0, "grad": grads, "value_fn": loss_and_model}
    with pytest.raises(fl.TransformError, match="value_fn must return the loss"):
        stepped(fl.optimizer(optax.lbfgs()), grads, model, **extra)


@pytest.mark.parametrize("make_tx", [optax.lbfgs, optax.polyak_sgd])
def test_a_tensor_loss_without_the_wrapper_points_to_it(make_tx):
    def step(optimizer, params):
        value, grads = fl.value_and_grad(distance)(params)
        extra = {"value": value, "grad": grads, "value_fn": distance}
        return optimizer.update(grads, optimizer.init(params), params, **extra)[0]

    params = {"w": fl.ones(2)}
    with pytest.raises(fl.TransformError, match=r"Hint: .*wrap an optax optimiser in fl.optimizer"):
        jax.eval_shape(lambda: step(make_tx(), params))
    assert jax.eval_shape(lambda: step(fl.optimizer(make_tx()), params))["w"].shape == (2,)
