import copy
import cProfile
import dataclasses
import functools
import pstats
import warnings
from random import random

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import functorch_lite as fl


def counting(f, **options):
    traces = []

    def traced(x, option=None):
        traces.append(option)
        return f(x, option)

    return fl.jit(traced, **options), traces


def test_floats_are_traced_and_other_leaves_are_static():
    f, traces = counting(lambda x, k: x * k)
    assert [f(fl.tensor(2), k).item() for k in (1.5, np.float32(2.5), 3, 3, True)] == [
        3,
        5,
        6,
        6,
        2,
    ]
    assert traces[1:] == [3, True]
    assert fl.jit(lambda x, mode: (x, mode))(fl.ones(1), "sum")[1] == "sum"


def test_a_traced_float_promotes_as_a_python_number(x64):
    f = lambda x, beta: x * (1 - beta)
    for x in [fl.tensor(1, dtype=d) for d in (fl.int8, fl.bfloat16, fl.float32, fl.float64)]:
        got, want = fl.jit(f)(x, 0.999), f(x, 0.999)
        assert (got.dtype, got.item()) == (want.dtype, want.item())


def test_static_argnames_by_position_and_keyword():
    f, traces = counting(lambda x, p: x if p > 0.5 else -x, static_argnames="option")
    assert [f(fl.tensor(1), 0.9).item(), f(fl.tensor(1), option=0.1).item()] == [1, -1]
    assert traces == [0.9, 0.1]
    assert fl.jit(static_argnames=["p"])(lambda p: p > 0)(1.0) is True


def test_donation():
    x, y = fl.ones(4) * 2, fl.ones(4)
    assert fl.jit(lambda x, y: x + y, donate_argnames="x")(x, y=y).tolist() == [3] * 4
    assert (x.array.is_deleted(), y.array.is_deleted()) == (True, False)
    assert repr(x) == "tensor(<donated>, size=(4,), dtype=float32)"


@pytest.mark.parametrize(
    "use", [fl.sin, fl.jit(fl.sin), fl.grad(fl.sum), np.asarray, fl.Tensor.tolist]
)
def test_a_donated_tensor_says_so(use):
    x = fl.ones(4) * 2
    fl.jit(lambda x: x + 1, donate_argnames="x")(x)
    with pytest.raises(fl.TransformError, match="donated to an earlier call"):
        use(x)


def test_one_tensor_may_be_donated_twice_or_also_kept():
    step = fl.jit(lambda pair, y: (pair[0] + y, pair[1] * y), donate_argnames="pair")
    x = fl.ones(1) * 3
    assert [y.item() for y in step((x, x), x)] == [6, 9]
    assert [y.item() for y in step((x, x), 2.0)] == [5, 6]
    assert x.array.is_deleted()


def test_a_tensor_that_escaped_says_so():
    history = []
    fl.jit(lambda x: history.append(x.sum()))(fl.ones(2))
    with pytest.raises(fl.TransformError, match="return the tensor"):
        fl.stack(history)


def test_the_hint_for_a_traced_order_works():
    with pytest.raises(fl.TransformError, match="static_argnames"):
        fl.jit(lambda x, p: x.norm(p))(fl.ones(2), 1.0)
    assert fl.jit(lambda x, p: x.norm(p), static_argnames="p")(fl.ones(2), 1.0) == 2


def test_array_kinds_and_dict_order_are_kept():
    tree = {"z": jnp.ones(1), "a": np.ones(1), "m": {"y": fl.Var([1.0], False), "b": None}}
    out, order = fl.jit(lambda tree: (tree, "".join(tree) + "".join(tree["m"])))(tree)
    assert (order, list(out), list(out["m"])) == ("zamyb", ["z", "a", "m"], ["y", "b"])
    assert isinstance(out["z"], jax.Array)
    assert (type(out["a"]), out["m"]["y"].requires_grad) == (fl.Tensor, False)
    first = fl.jit(lambda tree: next(iter(tree)))
    assert [first({"a": 1.0, "b": 1.0}), first({"b": 1.0, "a": 1.0})] == ["a", "b"]


@dataclasses.dataclass
class Config:
    factor: object


def test_changing_a_mutable_argument_compiles_again():
    f, traces = counting(lambda x, config: x * config.factor)
    config = Config(2)
    assert [f(fl.tensor(1), config).item(), f(fl.tensor(1), Config(2)).item()] == [2, 2]
    config.factor = 3
    assert (f(fl.tensor(1), config).item(), len(traces)) == (3, 2)


class Settings:
    def __init__(self, **values):
        vars(self).update(values)


def test_assigning_to_a_plain_object_compiles_again():
    f, traces = counting(lambda x, settings: x * settings.inner.factor + settings.shift)
    settings = Settings(inner=Settings(factor=2.0), shift=fl.zeros(2))
    results = [f(fl.tensor(1), settings)[0].item() for _ in range(2)]
    settings.inner.factor = 3.0
    results.append(f(fl.tensor(1), settings)[0].item())
    settings.shift = fl.ones(2)
    results.append(f(fl.tensor(1), settings)[0].item())
    assert (results, len(traces)) == ([2, 2, 3, 4], 3)
    with pytest.warns(UserWarning, match=r"option\.inner\.factor keeps changing"):
        for factor in range(8):
            settings.inner.factor = factor
            f(fl.tensor(1), settings)


def test_recompiling_warns_once_and_names_the_argument():
    f = fl.jit(lambda x, options: x + options["step"])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for step in range(12):
            f(fl.ones(1), {"step": step})
    (warning,) = caught
    assert "options['step'] keeps changing" in str(warning.message)
    assert warning.filename == __file__


@pytest.mark.parametrize(
    ("call", "mention"),
    [
        (lambda: fl.jit(lambda p: 1 if p > 0 else 0)(0.5), "static_argnames"),
        (lambda: fl.jit(lambda x: 1 if x > 0 else 0)(fl.ones(1)), "control flow.*jit"),
        (lambda: fl.jit(lambda x: x, static_argnames="y"), r"no argument \['y'\]"),
        (lambda: fl.jit(lambda x: x, static_argnames="x")(fl.ones(1)), "holds a tensor"),
        (lambda: fl.jit(lambda x: x)(Config(fl.ones(2))), "register_dataclass"),
    ],
)
def test_mistakes(call, mention):
    with pytest.raises(fl.Error, match=mention):
        call()


class Holder(fl.nn.Module):
    def __init__(self, setting=None):
        super().__init__()
        self.weight, self.setting = fl.nn.Parameter(fl.ones(1)), setting


@pytest.mark.parametrize("kind", ["jit", "network", "plan"])
def test_a_returned_object_is_the_callers_own(kind):
    def function(*_):
        return fl.ones(1), {1, 2}, Config([3])

    network = fl.record(function)
    call = {
        "jit": fl.jit(function),
        "network": lambda: network.run().output,
        "plan": network.plan(),
    }
    for _ in range(3):
        _, labels, config = call[kind]()
        assert (labels, config) == ({1, 2}, Config([3]))
        labels.add(4)
        config.factor.append(4)


def test_a_returned_object_that_the_function_did_not_make_is_not_copied():
    default = Settings()
    f = fl.jit(lambda config: (config, Config(config.factor), default))
    for config in Config([1]), Config([1]):
        same, wrapper, outer = f(config)
        assert same is config and wrapper.factor is config.factor and outer is default
        config.factor.append(2)


def test_a_returned_module_has_the_settings_of_the_one_that_was_given():
    f, first, second = fl.jit(lambda model: model), Holder(Config(1)), Holder(Config(1))
    f(first)
    first.setting.factor = 2
    assert f(f(second)).setting is second.setting


def test_a_bound_method_compiles_again_only_for_what_it_reads():
    class Trainer:
        def __init__(self):
            self.rate, self.history, self.traces = 2.0, [], 0

        def step(self, x):
            self.traces += 1
            return self.scaled(x)

        def scaled(self, x):
            return (x * self.rate).sum()

    trainer = Trainer()
    step = fl.jit(fl.grad(trainer.step))
    for trainer.rate in [2.0, 2.0, 3.0, 3.0]:
        trainer.history.append(step(fl.ones(1)).item())
    assert (trainer.history, trainer.traces) == ([2, 2, 3, 3], 2)


def test_a_setting_on_a_modules_class_is_seen():
    class Scaled(Holder):
        factor = 2

        def forward(self):
            return self.weight * self.factor

    model = Scaled()
    calls = fl.jit(model), functools.partial(fl.jit(lambda model: model()), model)
    for Scaled.factor in [2, 3]:
        assert [call().item() for call in calls] == [Scaled.factor] * 2


def test_a_function_argument_that_reads_a_global_is_not_stale():
    f, scope = fl.jit(lambda x, scale: scale(x)), {"__name__": "script"}
    scale = eval("lambda x: x * rate", scope)
    for scope["rate"] in [2, 3, fl.tensor(4)]:
        assert f(fl.tensor(1), scale) == scope["rate"]


@pytest.mark.parametrize("make", [Holder, lambda: {"w": fl.ones(1)}, lambda: fl.ones(1), random])
@pytest.mark.parametrize("how", ["lambda: model", "lambda: helper()"])
def test_rebinding_a_global_warns_once(make, how):
    scope = {"__name__": "script", "model": make()}
    scope["helper"] = eval("lambda: model", scope)
    f = fl.jit(eval(how, scope))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        f(), f()
        assert not caught
        scope["model"] = make()
        f(), f()
    (warning,) = caught
    assert "'model'" in str(warning.message) and warning.filename == __file__


def test_rebinding_a_closed_over_module_warns():
    model = Holder()
    f = fl.jit(fl.grad(lambda x: (model.weight * x).sum()))
    f(fl.ones(1))
    model = Holder()
    with pytest.warns(UserWarning, match="pass model as an argument"):
        f(fl.ones(1))


@pytest.mark.filterwarnings("error")
def test_rebinding_what_the_function_does_not_read_is_quiet():
    scope = {"__name__": "script", "model": Holder(), "weight": fl.ones(1), "count": 0}
    exec("def f(model):\n global count\n count += 1\n return model.weight", scope)
    f = fl.jit(scope["f"])
    for _ in range(2):
        f(scope["model"])
        scope.update(model=Holder(), weight=fl.ones(1), count=0)


def test_a_static_value_too_large_to_compare_warns():
    f, table = fl.jit(lambda settings: len(settings.table)), np.zeros(2**22)
    with pytest.warns(UserWarning, match=r"settings\.table is too large"):
        f(Settings(table=table))
    table.flags.writeable = False
    with warnings.catch_warnings(action="error"):
        assert f(Settings(table=table)) == 2**22


def test_a_module_passes_with_all_kinds_of_leaf():
    model = Holder([jax.random.key(0), fl.Var([1.0], False), fl.nn.BatchNorm1d(1), fl.ones(1)])
    f = fl.jit(lambda model: model, donate_argnames="model")
    labels = jax.tree.map(lambda _: "text", model, is_leaf=fl.is_tensor)
    for given in [model, model.with_requires_grad(False), labels]:
        structure = jax.tree.structure(given)
        assert jax.tree.structure(f(f(copy.deepcopy(given)))) == structure


def test_calling_does_no_python_work_for_each_tensor():
    def calls(count):
        model = fl.nn.ModuleList(Holder() for _ in range(count))
        f = fl.jit(lambda model: model)
        model = f(f(model))
        with cProfile.Profile() as profile:
            f(model)
        return pstats.Stats(profile).total_calls

    assert calls(100) < calls(10) + 20


class WithDefault(Holder):
    weight = None


class WithFallback(Holder):
    def __getattr__(self, name):
        raise AttributeError(name)


class Mixin:
    pass


class Mixed(Mixin, Holder):
    pass


@pytest.mark.parametrize("kind", [Holder, WithDefault, WithFallback, Mixed])
def test_a_returned_module_is_whole_however_it_is_first_read(kind):
    model, f = kind([fl.nn.LayerNorm(1)]), fl.jit(lambda model: model)
    assert list(vars(f(model))) == list(vars(model))
    assert f(model).weight.tolist() == [1] and repr(f(model)) == repr(model)
    leaves = jax.tree.leaves(returned := f(model), is_leaf=fl.is_tensor)
    assert leaves[0] is returned.weight and leaves[1] is returned.setting[0].weight
    assert not hasattr(f(model), "bias")


def test_a_var_may_hold_an_empty_node():
    masked = optax.masked(optax.adam(0.1), lambda m: jax.tree.map(lambda w: w.ndim > 1, m))
    state = masked.init(Holder(fl.Var(fl.ones(1, 1))))
    assert jax.tree.structure(fl.jit(lambda state: state)(state)) == jax.tree.structure(state)
