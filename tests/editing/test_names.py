"""What a value is called, and what happens to a name or a rule that does not fit."""

import functools

import jax
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import nn
from functorch_lite._naming.patterns import matches
from tests.editing.models import MODEL, X, draw, loss
from tests.oracle import assert_close

NAMES = ["", "a", "a.b", "a.b.c", "ab.c", "a.b:input", ":input"]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*", ["a"]),
        ("a.*", ["a.b"]),
        ("a*.c", ["ab.c"]),
        ("**", ["", "a", "a.b", "a.b.c", "ab.c"]),
        ("a.**", ["a", "a.b", "a.b.c"]),
        ("**.c", ["a.b.c", "ab.c"]),
        ("**:input", ["a.b:input", ":input"]),
        ("a.b:*", ["a.b:input"]),
    ],
)
def test_patterns(pattern, found):
    assert [name for name in NAMES if matches(pattern, name)] == found


def names(f, *args, **kwargs):
    return list(fl.capture(f, "**.fc")(*args, **kwargs)[1])


def test_where_paths_start():
    both, block = ["blocks.0.fc", "blocks.1.fc"], MODEL.blocks[1]
    assert names(MODEL, X) == names(MODEL.forward, X) == names(lambda x: MODEL(x), X) == both
    assert names(functools.partial(lambda m, x: m.blocks[1](x), MODEL), X) == both[1:]
    assert names(lambda x, tree: tree["m"].blocks[1](x), X, {"m": MODEL}) == both[1:]
    assert names(lambda x: block(x), X) == ["fc"]
    assert names(lambda t: t["b"](t["a"](X)), {"b": block, "a": block}) == ["a.fc", "b.fc"]
    assert names(lambda a, b: b(a(X)), block, b=block) == ["0.fc", "b.fc"]


def test_a_model_and_its_copy_are_told_apart_through_transforms():
    def gap(student, teacher):
        return (student(X) - teacher(X)).square().sum()

    teacher = jax.tree.map(lambda w: 2 * w, MODEL)
    grads, found = fl.capture(fl.grad(gap, 1), "*.head")(MODEL, teacher)
    assert_close(found["0.head"], MODEL(X))
    assert_close(found["1.head"], teacher(X))
    assert jax.tree.structure(grads) == jax.tree.structure(teacher)


def test_slices_and_copies_keep_their_paths():
    model = nn.ModuleDict({"features": nn.Sequential(nn.ReLU(), nn.Tanh(), nn.Dropout())})

    def f(model):
        return model["features"].with_mode(False)(X), model["features"][1:2](X)

    found = fl.capture(f, "**")(model)[1]
    assert list(found) == ["features.0", "features.1", "features.2", "features"]
    assert_close(found["features.1"][1], X.tanh())


def test_a_first_argument_given_by_keyword():
    assert fl.equal(fl.capture(MODEL, ":input")(x=X)[1][":input"], X)


@pytest.mark.parametrize(
    "transform",
    [fl.capture, fl.capture_grads, lambda f, name: fl.patch(f, {name: fl.neg})],
)
def test_a_name_that_matches_nothing(transform):
    for name, hint in [("block.1.fc", "'blocks.1.fc'"), ("blocks", "never called"), ("fc", "0.fc")]:
        with pytest.raises(fl.ArgumentError, match=f"(?s)nothing is named '{name}'.*{hint}"):
            transform(loss, name)(MODEL, X)


def unchanged(g, out, x):
    return g


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fl.capture(loss, [MODEL.head]), "must be a string"),
        (lambda: fl.capture_grads(MODEL, "head")(X), "must return a scalar"),
        (lambda: fl.patch(loss, {"head": X}), "lambda _: value"),
        (lambda: fl.patch(MODEL, {"head": lambda y: None})(X), "returned None"),
        (lambda: fl.with_rules(MODEL, {"rleu": unchanged})(X), "calls are .'relu'"),
        (lambda: fl.with_rules(MODEL, {("head", "relu"): unchanged})(X), "not called inside"),
        (lambda: fl.with_rules(MODEL, {"linear": unchanged})(X), "out, input, weight, bias"),
        (lambda: fl.with_rules(MODEL, {fl.relu: unchanged}), "an op's name"),
        (
            lambda: fl.grad(fl.with_rules(loss, {"linear": lambda g, *_: g}))(MODEL, X),
            "each of its 3 inputs",
        ),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(fl.Error, match=message):
        call()


def test_a_rule_gets_the_arguments_of_the_public_call():
    def f(x):
        return fl.cat([F.leaky_relu(x, 0.5), 3 * x.softmax(axis=0)], dim=1).sum()

    rules = {
        "leaky_relu": lambda g, out, x, negative_slope: g * negative_slope,
        "softmax": lambda g, out, x, dim: g * (out + dim),
        "mul": lambda g, out, a, b: (g * a * b, g * a * b),
        "cat": lambda g, out, parts, **static: (2 * g).chunk(len(parts), static["dim"]),
    }
    value, grad = fl.value_and_grad(fl.with_rules(f, rules))(X)
    assert fl.equal(value, f(X))
    assert_close(grad, 1 + 6 * X.softmax(0) ** 2)


def test_rules_for_ops_whose_arguments_have_no_fixed_types():
    def f(x):
        return fl.einsum("i,i->", x[fl.tensor([2]), 1:][0], X[0, 1:])

    def to_every_element(g, out, x, **index):
        return fl.ones_like(x) * g.sum()

    rules = {"einsum": lambda g, out, a, b: (2 * g * b, None), "__getitem__": to_every_element}
    assert_close(fl.grad(fl.with_rules(f, rules))(X), (6 * X[0, 1:].sum()).expand(3, 4))


def test_forward_mode_and_higher_orders_follow_a_linear_rule():
    f = fl.with_rules(fl.round, {"round": lambda g, out, x: g * x * out})
    x = fl.tensor(2.25)
    assert fl.jvp(f, (x,), (fl.tensor(1.0),))[1] == 4.5
    assert fl.grad(fl.grad(f))(x) == 2 + 2.25 * 4.5
    clipped = fl.with_rules(fl.relu, {"relu": lambda g, out, x: g.clamp(min=0)})
    with pytest.raises(fl.TransformError, match="not linear in the cotangent"):
        fl.jvp(clipped, (x,), (x,))


def test_values_stay_readable_and_indices_checked_outside_jit():
    def f(x, i):
        y = fl.tag(x + 1, "y")
        return y[i] if y.sum() > 0 else -y[y < 0].sum()

    x = fl.ones(2)
    assert fl.capture(f, "y")(x, 0)[0] == 2
    assert fl.capture(fl.patch(f, {"y": fl.neg}), "y")(x, 0)[0] == 4
    with pytest.raises(fl.OutOfRangeError):
        fl.capture(f, "y")(x, fl.tensor(5))


def test_draws_and_buffers_are_as_without_capture():
    model = nn.Sequential(nn.Dropout(), nn.BatchNorm1d(4))
    with fl.rng(0):
        (got, updated), found = fl.capture(nn.stateful_call, "0")(model, X)
    with fl.rng(0):
        assert_close(got, nn.stateful_call(model, X)[0])
    assert_close(updated[1].running_mean, found["0"].mean(0) / 10)


def test_tuples_and_integers():
    with fl.rng(0):
        model = nn.Sequential(nn.Embedding(5, 4), nn.GRU(4, 2))
    f = fl.capture_grads(lambda model, i: model(i)[0].sum(), ["0:input", "1"])
    values, grads = fl.jit(f)(model, fl.tensor([1, 2]))
    assert values["0:input"].tolist() == [1, 2]
    assert grads["0:input"].tolist() == [0, 0]
    assert [g.tolist() for g in grads["1"]] == [[[1, 1], [1, 1]], [[0, 0]]]
    with pytest.raises(fl.ArgumentError, match="tuple of 2"):
        jax.eval_shape(fl.patch(model[1], {"": lambda out: out[0]}), draw(2, 4))
