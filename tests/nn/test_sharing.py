"""Tensors with several holders: the cost of changing them, and ties that would come undone."""

import copy
import cProfile
import pickle
import pstats

import pytest

import functorch_lite as fl
from functorch_lite import nn

X = fl.tensor([[1.0, 2.0], [3.0, 5.0]])


class Built(nn.Module):
    def __init__(self, build):
        super().__init__()
        build(self)


def python_calls(function):
    with cProfile.Profile() as profile:
        function()
    return pstats.Stats(profile).total_calls


def test_buffer_updates_take_linear_time():
    def cost(count):
        model = nn.Sequential(*(nn.BatchNorm1d(2) for _ in range(count)))
        assert nn.stateful_call(model, X)[1][-1].num_batches_tracked == 1
        return python_calls(lambda: nn.stateful_call(model, X))

    assert cost(80) < 4.2 * cost(20)


@pytest.mark.parametrize("change", [lambda m: m.requires_grad_(False), lambda m: m.to("cpu")])
@pytest.mark.parametrize("is_older", [False, True])
def test_changing_layers_in_a_loop_takes_linear_time(change, is_older):
    def cost(count):
        layers = lambda: nn.ModuleList(nn.LayerNorm(2) for _ in range(count))
        older = layers()

        def build(self):
            self.layers = older if is_older else layers()
            for layer in self.layers:
                change(layer)

        return python_calls(lambda: Built(build))

    assert cost(80) < 4.2 * cost(20)


def test_a_change_in_init_reaches_every_holder():
    def build(self):
        self.first, self.second = nn.LayerNorm(2), nn.LayerNorm(2)
        self.second.weight = weight = self.first.weight
        self.others = Built(lambda other: setattr(other, "listed", []))
        self.others.listed.append(weight)
        self.get = lambda: weight
        self.first.requires_grad_(False)
        assert self.second.weight is self.first.weight
        self.others.half()

    model = Built(build)
    weight = model.first.weight
    assert weight is model.second.weight is model.others.listed[0] is model.get()
    assert (weight.requires_grad, weight.dtype) == (False, fl.float16)


def test_replace_may_swap_two_tensors():
    model = Built(lambda self: setattr(self, "pair", [fl.Var([1.0]), fl.Var([2.0])]))
    swapped = model.replace({"pair.0": model.pair[1], "pair.1": model.pair[0]})
    assert [x.item() for x in swapped.pair] == [2, 1]


class Indirect(nn.LayerNorm):
    def __init__(self):
        super().__init__(2)
        self.run = self.forward


def test_a_module_that_holds_its_own_method_can_be_pickled():
    loaded = pickle.loads(pickle.dumps(Indirect()))
    assert loaded.run.__self__ is loaded


def total(tree):
    modules = tree.values() if isinstance(tree, dict) else tree
    return sum(module(X).square().sum() for module in modules)


@pytest.mark.parametrize("outer", [lambda f: f, fl.jit])
@pytest.mark.parametrize("tree", [tuple, lambda pair: dict(zip("ab", pair))])
def test_a_layer_in_two_modules_of_a_tree_warns(tree, outer):
    layer = nn.LayerNorm(2)
    with pytest.warns(UserWarning, match=r"(?s)input\[.*share a parameter.*ModuleDict") as caught:
        outer(fl.grad(total))(tree([nn.Sequential(layer), nn.Sequential(layer, nn.Tanh())]))
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("outer", [lambda f: f, fl.jit])
def test_the_hints_for_a_shared_layer_work(outer):
    layer, gradient = nn.LayerNorm(2), outer(fl.grad(total))
    alone = gradient((layer, copy.deepcopy(layer)))[0].weight
    tied = gradient(nn.ModuleList([nn.Sequential(layer), nn.Sequential(layer)]))
    fl.testing.assert_close(tied[0][0].weight, 2 * alone)
    frozen = layer.with_requires_grad(False)
    gradient((layer, frozen, frozen))
    outer(fl.grad(lambda a, b: total([a, b])))(layer, layer)
