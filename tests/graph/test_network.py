"""Recording, running, differentiating and extending a Network."""

import copy
import inspect
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import optax
import pandas
import pytest

import functorch_lite as fl
from tests.graph import models
from tests.graph.models import assert_trees_close, draw, regression, small

EVERY = pytest.mark.parametrize("f", models.PORTABLE + models.FOREIGN, ids=lambda f: f.__name__)


def test_nodes_are_in_the_users_terms():
    net = small()
    ops = ["parameter", "input", "input", "matmul", "tanh", "sub", "square", "mean"]
    assert [node.op for node in net.nodes()] == ops
    lines = net.describe().splitlines()
    assert len(lines) == len(net) + 1
    assert lines[-1] == "network: 8 nodes, 1 parameter, 2 inputs"
    matmul = net.nodes()[3]
    assert net.node(matmul.symbol) is matmul
    assert matmul.operands == (net["x"], net["w"])
    assert (matmul.shape, matmul.dtype, matmul.grad_fn) == ((4, 2), fl.float32, "matmul.vjp")
    assert matmul.filename == models.__file__
    assert matmul.lineno == inspect.getsourcelines(regression)[1] + 1
    assert [(n.requires_grad, n.grad_fn) for n in net.nodes()[:2]] == [(True, None), (False, None)]
    assert net.outputs == (net.nodes()[-1].symbol,)
    assert net.payload(net["w"]).equal(draw(3, 2))
    assert net.payload(matmul.symbol) is None


def test_what_needs_no_gradient_has_no_rule():
    def f(p, x):
        with fl.no_grad():
            scale = p.exp()
        return x.sin() * scale * p.detach() * (p > 0) * 2.5 * p.argmax() * p

    net = fl.record(f, draw(3), {"x": draw(3)})
    assert [node.grad_fn for node in net if node.grad_fn] == ["mul.vjp"]
    assert [net.payload(n.symbol).item() for n in net if n.op == "constant"] == [0, 2.5]


@EVERY
def test_a_recording_means_what_the_function_does(f):
    params, x = models.arguments()
    net = fl.record(f, params, {"x": x})
    backward = net.differentiate()
    assert backward.nodes()[: len(net)] == net.nodes()
    for given in (x, -x):
        assert_trees_close(net.run(inputs={"x": given}).output, f(params, given))
        assert_trees_close(backward.run(inputs={"x": given}).output, fl.grad(f)(params, given))


@pytest.mark.parametrize("f", [models.plain, models.scanned, models.barriers, models.with_jax])
def test_differentiating_twice(f):
    params, x = models.arguments()
    net = fl.record(f, params, {"x": x}).differentiate()
    twice = net.extend(lambda _, gradient: gradient["w"].square().sum()).differentiate()
    want = fl.grad(lambda p: fl.grad(f)(p, x)["w"].square().sum())(params)
    assert_trees_close(twice.plan()(net.parameters()), want)


def test_backward_nodes_point_at_forward_nodes():
    net = small()
    rules = [node for node in net.differentiate() if node.forward]
    assert [node.op for node in rules] == [node.grad_fn for node in net.nodes()[:2:-1]]
    assert [node.forward for node in rules] == [node.symbol for node in net.nodes()[:2:-1]]
    assert {node.lineno for node in rules} == {net.nodes()[-1].lineno}


def test_a_while_loop_runs_and_refuses_reverse_mode():
    def halve(row):
        return fl.while_loop(lambda h: h.abs().sum() > 0.1, lambda h: (h / 2,), (row,))[0]

    def f(p, x):
        return fl.vmap(halve)(x * p).sum() + halve(p).sum()

    net = fl.record(f, draw(3), {"x": draw(4, 3)})
    assert_trees_close(net.run().output, f(draw(3), draw(4, 3)))
    with pytest.raises(fl.TransformError, match="reverse mode"):
        net.differentiate()


def test_a_module_is_recorded_under_its_state_dict_names():
    model, tokens = models.tied(), fl.tensor([0, 3, 1])
    net = fl.record(models.tied_loss, model, {"tokens": tokens})
    assert net["head.weight"] == net["embed.weight"]
    assert not net.node("gain").requires_grad
    assert_trees_close(net.run(model).output, models.tied_loss(model, tokens))
    gradient, want = net.differentiate().run().output, fl.grad(models.tied_loss)(model, tokens)
    for name, value in want.state_dict().items():
        assert_trees_close(gradient[name], value)
    assert_trees_close(model.with_state_dict(net.parameters()), model)


def test_training_with_optax():
    net, optimiser = small(), optax.adam(0.1)
    step, parameters = net.differentiate().plan(), net.parameters()
    state = optimiser.init(parameters)
    for _ in range(20):
        updates, state = optimiser.update(step(parameters), state)
        parameters = optax.apply_updates(parameters, updates)
    assert net.run(parameters).output < 0.8 * net.run().output
    assert parameters.of(net["w"]) is parameters["w"]
    assert net.parameters()["w"].equal(draw(3, 2))


def test_transforms_of_a_run():
    net, x = small(), draw(5, 4, 3)

    def loss(parameters, x):
        return net.run(parameters, {"x": x}).output

    got = fl.jit(fl.vmap(fl.grad(loss), (None, 0)))(net.parameters(), x)
    assert isinstance(got, fl.graph.Parameters)
    want = fl.vmap(fl.grad(regression), (None, 0, None))({"w": draw(3, 2)}, x, draw(4, 2))
    assert_trees_close(got, want)
    again = fl.record(loss, net.parameters(), {"x": x[0]})
    assert [node.op for node in again if node.grad_fn] == [node.op for node in net if node.grad_fn]


def test_only_what_is_needed_runs():
    def f(table, index):
        fl.tag(table[index], "row")
        return fl.tag(table * 2, "twice").sum()

    net = fl.record(f, draw(3), {"index": fl.tensor([0])})
    run = net.run(inputs={"index": [7]}, observe=[net["twice"]])
    assert run.of("twice").equal(draw(3) * 2)
    assert run.of(net["index"]).tolist() == [7]
    with pytest.raises(fl.ArgumentError, match="observe"):
        run.of("row")
    with pytest.raises(fl.OutOfRangeError, match=r"recorded at .*test_network.py"):
        net.run(inputs={"index": [7]}, observe="row")


def head(params, output, target):
    return (output * params["gain"] - target).square()


def test_extending_keeps_symbols_and_trained_values():
    net = small()
    trained = jax.tree.map(lambda w: w + 1, net.parameters())
    longer = net.extend(head, {"gain": fl.tensor(2.0)}, {"target": 1.0})
    carried = trained.carried(longer)
    assert carried.of(net["w"]).equal(trained["w"])
    run = longer.run(carried, {"target": 3}, observe=net.outputs)
    assert run.of(net.outputs[0]) == net.run(trained).output
    assert_trees_close(run.output, (net.run(trained).output * 2 - 3).square())
    assert list(longer.differentiate().run(carried).output) == ["w", "gain"]
    with pytest.raises(fl.ArgumentError, match="carried"):
        longer.run(trained)
    assert len(net) == 8


def test_a_gradient_has_the_structure_of_the_parameters_given():
    net = small()
    backward, parameters = net.extend(lambda _, loss: loss * 2).differentiate(), net.parameters()
    for gradient in (backward.run(parameters).output, backward.plan()(parameters)):
        assert jax.tree.structure(gradient) == jax.tree.structure(parameters)


def test_values_of_other_networks_are_refused():
    net, other = small(), small()
    first, second = (net.extend(head, {"gain": 2.0}, {"target": 1.0}) for _ in range(2))
    for call, mention in [
        (lambda: net.node(other["w"]), "another network"),
        (lambda: net.run(observe=[other["w"]]), "another network"),
        (lambda: net.run(other.parameters()), "another network"),
        (lambda: net.plan()(other.parameters()), "another network"),
        (lambda: net.parameters().of(other["w"]), "not a parameter"),
        (lambda: net.parameters().carried(other), "another network"),
        (lambda: first.plan(second.outputs), "extension"),
        (lambda: first.run(second.parameters()), "sibling"),
        (lambda: first.parameters().carried(second), "sibling"),
    ]:
        with pytest.raises(fl.ArgumentError, match=mention):
            call()


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    ("parameters", "inputs", "error", "mention"),
    [
        (None, {"z": 1.0}, fl.ArgumentError, "no input named 'z'.*'x', 'y'"),
        (None, {"x": np.ones((5, 3))}, fl.ShapeError, r"'x' has shape \[5, 3\].*\[4, 3\]"),
        (None, {"x": draw(4, 3).half()}, fl.DTypeError, "float16.*float32"),
        (None, {"x": None}, fl.ArgumentError, "must be a tensor"),
        ({"v": draw(3, 2)}, {}, fl.ArgumentError, "Missing keys: 'w'"),
        ({"w": draw(2, 3)}, {}, fl.ShapeError, "parameter 'w'"),
    ],
)
def test_bad_arguments(compiled, parameters, inputs, error, mention):
    with pytest.raises(error, match=mention):
        small().plan()(parameters, **inputs) if compiled else small().run(parameters, inputs)


def test_inputs_in_other_forms():
    net, x = small(), draw(4, 3, seed=1)
    want = regression({"w": draw(3, 2)}, x, draw(4, 2))
    for form in (x.array, x.numpy().astype(float), x.tolist(), pandas.DataFrame(x.numpy())):
        assert_trees_close(net.run(inputs={"x": form}).output, want)
        assert_trees_close(net.plan()(x=form), want)


def test_trees_numbers_and_fixed_values_as_inputs():
    def f(_, batch, rate, dim):
        return {"b": (batch["x"].bfloat16() * rate).sum(dim), "a": batch["label"]}

    batch = {"x": draw(2, 3), "label": "cat"}
    net = fl.record(f, inputs={"batch": batch, "rate": 0.5, "dim": 1})
    assert net.node("batch.x").op == "input"
    for rate in (2.0, 2, fl.tensor(2.0)):
        output = net.plan()(rate=rate, dim=1)
        assert (list(output), output["a"]) == (["b", "a"], "cat")
        assert_trees_close(output["b"], f(None, batch, 2.0, 1)["b"])
    for inputs, mention in [
        ({"dim": 0}, "fixed at 1"),
        ({"batch": {"x": draw(2, 3)}}, "must hold"),
    ]:
        with pytest.raises(fl.ArgumentError, match=mention):
            net.run(inputs=inputs)


def test_a_module_input_in_another_mode_is_refused():
    inputs = {"model": models.tied(), "tokens": [0, 3, 1]}
    net = fl.record(lambda _, model, tokens: model(tokens), inputs=inputs)
    assert net.run(inputs=inputs).output.shape == (3, 5)
    with pytest.raises(fl.ArgumentError, match="another mode"):
        net.run(inputs={"model": models.tied().with_mode(True)})


def test_bad_recordings():
    x = draw(3)
    for call, error, mention in [
        (lambda: fl.record(x), fl.ArgumentError, "expected a function"),
        (lambda: fl.record(fl.add, x, [x]), fl.ArgumentError, "dict"),
        (lambda: fl.record(lambda p: p @ draw(4), x), fl.ShapeError, "matmul"),
        (lambda: fl.record(lambda p: p if p.sum() > 0 else -p, x), fl.TransformError, "cond"),
        (lambda: fl.record(lambda p: fl.tag(p["w"] + 1, "w"), {"w": x}), fl.ArgumentError, "two"),
        (lambda: fl.record(fl.sin, x).differentiate(), fl.TransformError, "one real number"),
        (lambda: fl.jit(lambda p: fl.record(fl.sin, p))(x), fl.TransformError, "outside"),
        (lambda: small().extend(lambda _, o, x: o, inputs={"x": x}), fl.ArgumentError, "'x'"),
        (lambda: small()["W"], KeyError, "'w'"),
        (lambda: fl.tag([x], "x"), fl.ArgumentError, "tensor"),
    ]:
        with pytest.raises(error, match=mention):
            call()


def test_it_is_sealed_and_holds_no_live_state():
    host, weight = np.ones(3, "float32"), draw(3)
    net = fl.record(lambda w, x: (w * x * host).sum(), weight, {"x": host})
    want = net.run().output
    host[:] = 7
    for donated in (weight, net.parameters()):
        fl.jit(lambda p: jax.tree.map(abs, p), donate_argnames="p")(donated)
    assert net.run().output == want
    for value in (net, net.plan(), net.run(), net.parameters()):
        with pytest.raises(fl.MutationError, match="sealed"):
            value.outputs = ()
    with pytest.raises(AttributeError):
        net.nodes()[0].op = "sin"
    assert net.run(copy.deepcopy(net.parameters())).output == want


def test_threads_share_one_network():
    net = small().differentiate()
    plan, xs = net.plan(), [draw(4, 3, seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda x: (net.run(inputs={"x": x}).output, plan(x=x)), xs))
    for x, result in zip(xs, results):
        assert_trees_close(result, [fl.grad(regression)({"w": draw(3, 2)}, x, draw(4, 2))] * 2)


def test_double_precision_outlives_its_flag():
    with jax.enable_x64():
        net = fl.record(lambda w: (w * 0.1).sum(), fl.ones(3, dtype=fl.float64))
    for output in (net.run().output, net.plan()(net.parameters())):
        assert output.item() == 0.1 + 0.1 + 0.1


def test_a_long_chain_needs_no_recursion():
    def chain(x):
        for _ in range(3000):
            x = x.neg()
        return x

    backward = fl.record(chain, fl.tensor(2.0)).differentiate()
    assert len(backward.describe().splitlines()) == 6003
    assert len(backward._repr_html_()) < 200_000 > len(backward.draw().svg)
    assert backward.run(observe=backward.nodes()[3000].symbol).output["tensor"] == 1


@pytest.mark.parametrize("fn", [lambda x: x, lambda params, y: y, fl.nn.Identity()])
def test_a_function_that_does_not_fit_is_told_how_it_is_called(fn):
    with pytest.raises(fl.ArgumentError, match=r"called as fn\(params, x=...\)"):
        fl.record(fn, inputs={"x": fl.ones(2)})


@pytest.mark.parametrize("fn", [lambda w: w * w, lambda w: {"a": w * w}, lambda w: (w * w, w[:0])])
def test_the_hint_to_reduce_an_output_works(fn):
    net = fl.record(fn, fl.ones(2))
    with pytest.raises(fl.TransformError) as caught:
        net.differentiate()
    reduced = eval(caught.value.hint.partition(": ")[2].rstrip("."), {"net": net, "jax": jax})
    assert [g.tolist() for g in reduced.differentiate().run().output.values()] == [[2, 2]]
