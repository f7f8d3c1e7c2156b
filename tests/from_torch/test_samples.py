"""PyTorch's own samples of each op (OpInfo), through `from_torch`."""

import itertools
import re
from pathlib import Path
from types import SimpleNamespace

import jax
import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import functorch_lite as fl

pytestmark = pytest.mark.exhaustive

CORE, EXTENDED = (
    (Path(__file__).parents[2] / f"tools/conformance/{tier}.txt").read_text().split()
    for tier in ("core", "extended")
)
# Functions with an adapter, or whose calls the recorder rewrites. None of their samples may raise.
ADAPTED = ["__rdiv__", "__rpow__", "__rsub__", "T", "mT", "long", "int"]
ADAPTED += [f"nn.functional.{name}" for name in ("batch_norm", "instance_norm", "max_pool2d")]
ADAPTED += ["nn.functional.adaptive_max_pool1d"]


class Calls(torch.nn.Module):
    """Its tensors are buffers, so that the op may write to them."""

    def __init__(self, op, sample):
        super().__init__()
        numbers = itertools.count()

        def keep(tensor):
            self.register_buffer(name := f"x{next(numbers)}", tensor.clone())
            return Path(name)

        arguments = (sample.input, *sample.args), sample.kwargs
        self.op, self.arguments = op, tree_map_only(torch.Tensor, keep, arguments)

    def forward(self):
        args, kwargs = tree_map_only(Path, lambda name: getattr(self, name.name), self.arguments)
        return self.op(*args, **kwargs)


@pytest.mark.parametrize("name", dict.fromkeys([*ADAPTED, *CORE]))
def test_values_and_writes_in_32_bits(name):
    from tools.conformance.samples import DATABASE

    info = DATABASE[name]
    op = getattr(info.op, "__wrapped__", info.op)
    dtype = torch.float32 if info.supports_dtype(torch.float32, "cpu") else torch.int64
    samples = list(info.sample_inputs("cpu", dtype))
    chosen = samples[:: -(-len(samples) // 8)] if name in ADAPTED else [samples[len(samples) // 2]]
    for sample in chosen:
        theirs = Calls(op, sample)
        try:
            found, model = fl.jit(fl.nn.stateful_call)(fl.from_torch(theirs))
        except fl.Error as error:
            assert name not in ADAPTED and re.search("depends on the values|x64 flag", str(error))
            continue
        expected = tree_leaves([theirs(), *theirs.buffers()])
        for x, y in zip(tree_leaves([found, *model.buffers()]), expected, strict=True):
            if torch.is_tensor(y) and "empty" not in name:
                np.testing.assert_allclose(
                    np.asarray(x) * np.float32(1),
                    y.to(torch.promote_types(y.dtype, torch.float32)).numpy(),
                    rtol=1e-4,
                    atol=1e-4,
                )


class Forms(torch.nn.Module):
    """A sample through the function, the method and the in-place method, where the op has them."""

    def __init__(self, sample):
        from tools.conformance.results import unique_parts
        from tools.conformance.sides import PyTorch

        super().__init__()
        info, named = sample.info, SimpleNamespace(name=sample.name, has_ties=sample.has_ties)

        def method(function):
            def call(tensors):
                remaining = iter(tensors)
                given = sample.args, sample.kwargs
                args, kwargs = tree_map_only(torch.Tensor, lambda _: next(remaining), given)
                return function(*args, **kwargs)

            return call

        def runs(form):
            try:
                result = form([x.clone() for x in sample.tensors])
                if torch.is_tensor(result) and result.requires_grad:
                    result.backward(torch.ones_like(result))
            except (RuntimeError, TypeError):  # as when the result does not fit in the input
                return False
            return True

        is_plain = info.gradcheck_wrapper is type(info).gradcheck_wrapper
        others = [info.method_variant, info.inplace_variant] if is_plain else []
        self.forms = [lambda tensors: PyTorch().call(sample, tensors, constrained=True)]
        self.forms += filter(runs, map(method, filter(None, others)))
        self.parts = lambda result: unique_parts(named, result)

    def forward(self, *tensors):
        results = (form([x.clone() for x in tensors]) for form in self.forms)
        return [x for result in results for x in self.parts(result) if torch.is_tensor(x)]


def compare_with_gradients(sample):
    from tools.conformance.results import difference
    from tools.conformance.sides import Library

    theirs, ours = Forms(sample), Library().copy
    outputs = theirs(*sample.tensors)
    variables = [i for i, x in enumerate(sample.tensors) if x.requires_grad]
    cotangents = {i: torch.randn_like(y) for i, y in enumerate(outputs) if y.requires_grad}
    grads = cotangents and torch.autograd.grad(
        [outputs[i] for i in cotangents],
        [sample.tensors[i] for i in variables],
        list(cotangents.values()),
        materialize_grads=True,
    )
    model = fl.from_torch(theirs)

    def both(tensors, cotangents):
        def forward(*point):
            found = model(*(dict(enumerate(tensors)) | dict(zip(variables, point))).values())
            return {i: found[i] for i in cotangents}, found

        if not cotangents:
            return model(*tensors)
        _, pull_back, found = fl.vjp(forward, *(tensors[i] for i in variables), has_aux=True)
        return *found, *pull_back(cotangents)

    found = fl.jit(both)(*tree_map_only(torch.Tensor, ours, (sample.tensors, cotangents)))
    assert difference(found, [*outputs, *grads], sample) is None, sample.label


@pytest.mark.parametrize("name", dict.fromkeys([*ADAPTED, *CORE, *EXTENDED]))
def test_each_form_with_gradients(name):
    from tools.conformance import samples, scope

    checks = samples.CHECKS
    check = checks["grad" if samples.DATABASE[name].supports_autograd else "value"]
    drawn = [x for each in samples.draw(name, check, samples.Settings()) for x in each]
    counted = [x for x in drawn if scope.counts(x, check) and scope.counts(x, checks["jit"])]
    counted = [x for x in counted if not any(map(callable, x.leaves))]  # a function is refused
    counted.sort(key=lambda sample: not all(x.numel() > 1 for x in sample.tensors))
    if not counted:
        pytest.skip("it takes a function, or its result has no fixed shape or value")
    with jax.enable_x64():
        for sample in counted[: 4 if name in ADAPTED else 1]:
            compare_with_gradients(sample)
