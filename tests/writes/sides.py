"""Running one piece of source under PyTorch and under this library."""

import copy
import math

import numpy as np
import torch

import functorch_lite as fl

VALUES = np.arange(24, dtype=np.float32).reshape(2, 3, 4) / 4 - 2


def names(library):
    nn = library.nn
    return {"torch": library, "nn": nn, "F": nn.functional, "copy": copy, "math": math}


def run(library, source, given):
    """The tensors that the source leaves in variables. It starts with `x`, a copy of `given`."""
    scope = names(library) | {"given": given, "x": given.clone()}
    exec(source, scope)
    return {name: x for name, x in scope.items() if isinstance(x, library.Tensor)}


def total(tensors):
    """A sum with a different weight for each element."""
    floats = [x.flatten() for _, x in sorted(tensors.items()) if x.is_floating_point()]
    library = fl if isinstance(floats[0], fl.Tensor) else torch
    every = library.cat(floats)
    return (every * library.arange(len(every)).remainder(7).add(1)).sum()


def check(source, transform=lambda f: f, gradient=False):
    given = torch.tensor(VALUES, requires_grad=gradient)
    want = run(torch, source, given)

    def ours(given):
        tensors = fl.functionalize(run)(fl, source, given)
        return (total(tensors), tensors) if gradient else tensors

    got = transform(fl.grad(ours, has_aux=True) if gradient else ours)(fl.tensor(VALUES))
    if gradient:
        total(want).backward()
        got, want = got[1] | {"gradient": got[0]}, want | {"gradient": given.grad}
    assert got.keys() == want.keys()
    for name, x in want.items():
        assert got[name].shape == x.shape, f"{name} in\n{source}"
        message = f"{name} in\n{source}"
        np.testing.assert_allclose(got[name], x.numpy(force=True), 1e-5, 1e-6, err_msg=message)
