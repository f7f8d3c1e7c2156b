"""What may cross a transform's boundary: keys, users' objects, and trees from `jax.tree.map`."""

import collections
import dataclasses
import enum

import jax
import pytest

import functorch_lite as fl

X = fl.tensor([1.0, 2.0])


@pytest.mark.parametrize("transform", [lambda f: f, fl.jit])
def test_tree_map_may_return_tensors(transform):
    params = {"plain": X, "var": fl.Var(X), "frozen": fl.Var(X, False)}
    mapped = transform(lambda p: jax.tree.map(lambda x: fl.ones_like(x) + x / X.sum() * 3, p))
    result = mapped(params)
    assert jax.tree.structure(result) == jax.tree.structure(params)
    assert [leaf.tolist() for leaf in result.values()] == [[2, 3]] * 3


def test_the_jacobians_of_jax_are_single_tensors():
    cube = lambda x: (x**3).sum()
    for jacobian in (jax.jacrev, jax.jacfwd):
        assert jacobian(fl.square)(X).array.tolist() == [[2, 0], [0, 4]]
    assert jax.hessian(cube)(X).array.tolist() == [[6, 0], [0, 12]]


def test_a_tree_on_the_host_prints_as_before():
    assert repr(jax.device_get(fl.Var(X))) == "Var([1., 2.], requires_grad=True)"


def test_keys_pass_through_control_flow():
    key = jax.random.key(0)
    advance = lambda key: jax.random.split(key)[0]
    twice = advance(advance(key))

    last, (keys, draws) = fl.scan(lambda k, _: (advance(k), (k, fl.rand((), key=k))), key, X)
    assert (last == twice, keys[1] == advance(key)) == (True, True)
    assert draws[0] == fl.rand((), key=key)
    assert fl.while_loop(lambda i, k: i < 2, lambda i, k: (i + 1, advance(k)), (0, key))[1] == twice
    choose = lambda x: fl.cond(x > 0, advance, lambda k: k, (key,))
    assert choose(X[0]) == advance(key)
    assert fl.jit(choose)(-X[0]) == key


@dataclasses.dataclass
class Box:
    value: object


@dataclasses.dataclass(slots=True)
class SlottedBox:
    value: object


class Holder:
    def __init__(self, value):
        self.itself, self.layers = self, [{"box": Box(value)}]


@pytest.mark.parametrize("kind", [Box, SlottedBox, Holder])
@pytest.mark.parametrize(
    "call",
    [
        lambda kind: fl.grad(lambda p: p[0].sum())((X, kind(X))),
        lambda kind: fl.apply_updates(kind(X), kind(X)),
        lambda kind: fl.jit(kind)(X),
        lambda kind: fl.vmap(kind)(X),
        lambda kind: fl.checkpoint(kind)(X),
        lambda kind: fl.jacrev(kind)(X),
        lambda kind: fl.grad(lambda x: (x.sum(), kind(x)), has_aux=True)(X),
        lambda kind: fl.scan(lambda c, x: (c, kind(x)), 0.0, X),
        lambda kind: fl.while_loop(lambda x, _: x < 0, lambda x, _: (x, kind(x)), (X[0], kind(X))),
        lambda kind: fl.jit(lambda x: fl.cond(x > 0, kind, kind, (x,)))(X[0]),
    ],
)
def test_tensors_hidden_in_an_object_are_refused(call, kind):
    with pytest.raises(fl.TransformError, match=f"a {kind.__name__} is not a pytree"):
        call(kind)


def test_objects_that_hide_nothing_pass():
    @jax.tree_util.register_dataclass
    @dataclasses.dataclass
    class Registered:
        value: object

    assert fl.jit(fl.grad(lambda p: p.value.prod()))(Registered(X)).value.tolist() == [2, 1]
    assert fl.grad(lambda p: p[0].sum() * p[1].value)((X, Box(3)))[0].tolist() == [3, 3]
    assert fl.grad(lambda x, box: x @ box.value)(X, Box(X)).tolist() == [1, 2]


def test_keys_that_cannot_be_sorted():
    tree = dict.fromkeys(enum.Enum("Part", "head body"), X)
    with pytest.raises(fl.TransformError, match=r"(?s)Part\.head.*OrderedDict"):
        fl.jit(lambda tree: tree)({"a": {"b": X}, "tree": tree})
    assert list(fl.jit(lambda tree: tree)(collections.OrderedDict(tree))) == list(tree)


@pytest.mark.parametrize("transform", [fl.grad, fl.value_and_grad, fl.jacrev, fl.jacfwd])
def test_a_python_number_as_the_result_is_refused(transform):
    with pytest.raises(fl.TransformError, match=r"\.item\(\)"):
        transform(lambda x: x.sum().item())(X)


def test_a_tree_of_another_type_is_named_by_its_type():
    model = fl.nn.ParameterList([X])
    with pytest.raises(fl.TransformError, match="of type ParameterList, not dict"):
        fl.apply_updates(model, dict(model.named_parameters()))
