"""PyTorch's own samples of each op (OpInfo), through `from_torch`."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import functorch_lite as fl

pytestmark = pytest.mark.exhaustive

CORE = (Path(__file__).parents[2] / "tools/conformance/core.txt").read_text().split()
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
def test_samples(name):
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
