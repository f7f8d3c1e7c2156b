"""What `tools/freeze` shares with the tests of its pickles, which name these classes by path."""

import functools
from collections import namedtuple
from dataclasses import dataclass

import jax
import numpy as np

import functorch_lite as fl
from functorch_lite import nn
from functorch_lite.nn import functional as F

Pair = namedtuple("Pair", "left right")


@dataclass
class Config:
    gain: float
    sizes: list


class Everything(nn.Module):
    """Holds one of each kind of attribute."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)
        self.second.weight = self.first.weight
        self.again = self.first
        self.norm = nn.BatchNorm1d(4)
        self.frozen = nn.Parameter(fl.randn(4), requires_grad=False)
        self.register_buffer("stored", fl.randn(4))
        self.register_buffer("transient", fl.randn(4), persistent=False)
        self.register_parameter("absent", None)
        self.plain = fl.randn(4)
        self.tensors = {"listed": [fl.randn(4), 2.0]}
        self.settings = {"steps": [1, 2]}
        self.config = Config(0.5, [4, 4])
        self.ops = [F.relu, fl.special.erf, functools.partial(F.gelu, approximate="tanh")]
        self.metadata = (self.plain.shape, fl.float32, fl.device("cpu"))

    def shifted(self, x):
        return x + self.stored + self.transient + self.plain + self.tensors["listed"][0]

    def forward(self, x):
        x = self.norm(self.again(self.second(self.shifted(self.first(x)))))
        for op in self.ops:
            x = op(x * self.frozen) + self.config.gain
        return x.to(self.metadata[1]) * self.settings["steps"][1]


def arrays(tree):
    return [np.asarray(x) for x in jax.tree.leaves(tree) if isinstance(x, jax.Array)]


def facts(value):
    """All that a module, or any other pickled value, says about itself."""
    found = {"type": type(value).__name__, "dtypes": [x.dtype.name for x in arrays(value)]}
    found["values"] = [x.tolist() for x in arrays(value)]
    if isinstance(value, nn.Module):
        named = value.named_parameters()
        found["trainable"] = {name: weight.requires_grad for name, weight in named}
        found["buffers"] = [name for name, _ in value.named_buffers()]
        found["stored"] = list(value.state_dict())
        found["modes"] = {name: module.training for name, module in value.named_modules()}
    elif isinstance(value, fl.Var):
        found["trainable"] = value.requires_grad
    return found


def behaviour(module, inputs):
    """The output and the updated module in both modes, and one gradient, as a list of arrays."""

    def run(module, inputs):
        with fl.rng(0):
            return nn.stateful_call(module, *inputs)

    def total(module, inputs):
        return fl.Tensor(jax.tree.leaves(run(module, inputs)[0])[0]).sin().sum()

    def everything(module, inputs):
        gradient = fl.grad(total)(module, inputs) if isinstance(module, Everything) else None
        return run(module, inputs), run(module.with_mode(not module.training), inputs), gradient

    tensors = [fl.tensor(x) if isinstance(x, np.ndarray) else x for x in inputs]
    return arrays(fl.jit(everything)(module, tensors))


def lookup(path):
    """The public object at a path such as "fl.nn.Linear"."""
    return functools.reduce(getattr, path.split(".")[1:], fl)
