"""Each transformation of optax, wrapped and on a module, against itself on plain arrays."""

import inspect

import jax
import jax.numpy as jnp
import optax
import optax.contrib
import pytest

import functorch_lite as fl
from tests.optim.models import (
    TRAINABLE,
    X,
    assert_same,
    loss,
    loss_and_model,
    make,
    plain_loss,
    weights_of,
)

STEPS = 4
QUICK = {"adamw", "apply_if_finite", "dadapt_adamw", "dpsgd", "lbfgs", "lookahead", "MultiSteps"}
QUICK |= {"novograd", "polyak_sgd", "prodigy", "reduce_on_plateau", "schedule_free"}


def matrices(tree):
    return jax.tree.map(lambda w: w.ndim > 1, tree)


def layouts(tree):
    return jax.tree.map(lambda _: optax.contrib.MuonDimensionNumbers(1, 0), tree)


ADAM, SGD = optax.adam(0.01), optax.sgd(0.1, momentum=0.5)
# A value for each argument that has no default. One that optax adds fails here, by name.
REQUIRED = {
    **dict.fromkeys(["inner", "tx", "opt", "optimizer", "base_optimizer", "fast_optimizer"], ADAM),
    **dict.fromkeys(["learning_rate", "step_size", "max_delta", "clipping", "eta"], 0.01),
    **dict.fromkeys(["threshold", "max_norm", "l2_norm_clip", "noise_multiplier"], 0.1),
    **dict.fromkeys(["decay", "gamma", "slow_step_size"], 0.5),
    **dict.fromkeys(["sync_period", "every_k_schedule", "max_consecutive_errors"], 2),
    **dict.fromkeys(["max_backtracking_steps", "max_linesearch_steps"], 10),
    "adv_optimizer": SGD,
    "mask": matrices,
    "freeze_mask": {name: name.startswith("norm") for name in TRAINABLE},
    "transforms": {True: ADAM, False: SGD},
    "param_labels": matrices,
    "should_transform_fn": lambda step: step % 2 == 0,
    "step_size_fn": lambda step: 0.1 / (1 + step),
    "measure_name": "norm",
    "measure": optax.tree.norm,
    "measures": {"norm": optax.tree.norm},
    "f": lambda updates, params: jax.tree.map(lambda u, p: -u * p, updates, params),
}
BY_HAND = {
    "chain": lambda: optax.chain(optax.clip_by_global_norm(0.1), ADAM),
    "named_chain": lambda: optax.named_chain(("clip", optax.clip(0.1)), ("adam", ADAM)),
    "inject_hyperparams": lambda: optax.inject_hyperparams(optax.adamw)(lambda i: 0.1 / (1 + i)),
    "inject_stateful_hyperparams": lambda: optax.inject_stateful_hyperparams(optax.adamw)(0.01),
    "adafactor": lambda: optax.adafactor(0.01, min_dim_size_to_factor=2),
    "adadelta": lambda: optax.adadelta(1.0),
    "scale_by_muon": lambda: optax.masked(
        optax.contrib.scale_by_muon(weight_dimension_numbers=layouts), matrices
    ),
    "measure_with_ema": lambda: optax.monitor({"n": optax.measure_with_ema(optax.tree.norm, 0.5)}),
    "sam, opaque": lambda: optax.contrib.sam(ADAM, SGD, opaque_mode=True),
}
for search in optax.scale_by_backtracking_linesearch, optax.scale_by_zoom_linesearch:
    BY_HAND[search.__name__] = lambda search=search: optax.chain(optax.sgd(5.0), search(10))


def makes_transformation(value):
    """By its annotation, or by its source where it has none."""
    if inspect.isclass(value):
        methods = [vars(value).get(name) for name in ("init", "update")]
        return all(map(inspect.isfunction, methods)) and not value.__name__.endswith("Schedule")
    function = getattr(value, "func", value)  # nadam is a partial
    if not inspect.isfunction(function):
        return False
    return "GradientTransformation" in str(
        function.__annotations__.get("return") or inspect.getsource(function)
    )


FACTORIES = {
    name: value
    for module in (optax.contrib, optax)
    for name, value in vars(module).items()
    if not name.startswith("_") and makes_transformation(value)
}


def build(name):
    if name in BY_HAND:
        return BY_HAND[name]()
    parameters = inspect.signature(FACTORIES[name]).parameters
    options = {key: REQUIRED[key] for key, p in parameters.items() if p.default is p.empty}
    return FACTORIES[name](**options, **({"key": 0} if "key" in parameters else {}))


def keywords(name, value, grads, function, gradient):
    if name == "lbfgs" or "linesearch" in name:
        return {"value": value, "grad": grads, "value_fn": function}
    if "polyak" in name or "momo" in name or "plateau" in name:
        return {"value": value}
    if "sophia" in name or "hutchinson" in name:
        return {"obj_fn": function}
    return {"grad_fn": lambda params, _: gradient(function)(params)} if "opaque" in name else {}


def test_the_search_finds_them():
    """It would be empty if optax changed its annotations."""
    assert QUICK | {"adam", "nadam", "dog", "muon", "sophia", "galore"} <= set(FACTORIES)
    assert len(FACTORIES) > 100


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in QUICK else pytest.mark.exhaustive)
        for name in sorted({*FACTORIES, *BY_HAND})
    ],
)
def test_as_on_plain_arrays(name):
    """Both sides take each step from the same point, so rounding cannot grow between them."""
    tx, start = build(name), make()
    optimizer = fl.optimizer(tx)
    is_pair, is_private = name == "lookahead", name == "dpsgd" or "private" in name

    def fast(params):
        return params.fast if is_pair else params

    def plain(weights):
        return plain_loss(weights, start.frozen)

    def per_example(grads):
        return jax.tree.map(lambda g: jnp.stack([g, 2 * g]), grads) if is_private else grads

    @fl.jit
    def step(params, state, weights, plain_state):
        (value, model), grads = fl.value_and_grad(loss_and_model, has_aux=True)(fast(params))
        params = params._replace(fast=model) if is_pair else model
        extra = keywords(name, value, grads, loss, fl.grad)
        updates, state = optimizer.update(per_example(grads), state, params, **extra)
        # The same numbers, since an algorithm may divide by a difference of gradients.
        value, grads = value.array, weights_of(grads)
        extra = keywords(name, value, grads, plain, jax.grad)
        wanted = tx.update(per_example(grads), plain_state, weights, **extra)
        return fl.apply_updates(params, updates), updates, state, wanted

    def view(params):
        return type(params)(*map(weights_of, params)) if is_pair else weights_of(params)

    params = optax.LookaheadParams.init_synced(start) if is_pair else start
    state, plain_state = optimizer.init(params), tx.init(view(params))
    assert_same(state, plain_state, 0)
    for _ in range(STEPS):
        weights = view(params)
        params, updates, state, (wanted, plain_state) = step(params, state, weights, plain_state)
        assert_same((view(updates), state), (wanted, plain_state), 1e-4)
        assert_same(view(params), optax.apply_updates(weights, view(updates)))
    model = fast(params)
    assert_same(model.frozen, start.frozen, 0)
    assert model.last.weight is model.tied.weight
    assert model.norm.num_batches_tracked.item() == STEPS
    assert name == "set_to_zero" or not fl.equal(model.last.bias, start.last.bias)
    assert fl.isfinite(model.with_mode(False)(X)).all()
