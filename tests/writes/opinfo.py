"""Compares every in-place method with its variant in PyTorch's database, and prints the failures.

It runs as a script, since importing the database changes settings of PyTorch and Hypothesis.
"""

import random
import sys
import warnings
from contextlib import suppress

import numpy as np
import torch
from torch.utils._pytree import tree_map

import functorch_lite as fl
from tools.conformance.samples import DATABASE


def translated(leaf):
    if isinstance(leaf, torch.dtype):
        return getattr(fl, str(leaf).removeprefix("torch."))
    return fl.tensor(leaf) if isinstance(leaf, torch.Tensor) else leaf


@fl.functionalize
def ours(name, input, args, kwargs):
    """The tensor after the call, and a view of it that was taken before."""
    x = input.clone()
    view = x[None]
    assert getattr(x, name)(*args, **kwargs) is x
    return x, view


def problem(name, sample):
    x = sample.input.clone()
    view = x[None]
    given = tree_map(translated, (sample.input, tuple(sample.args), sample.kwargs))
    grown = sample.broadcasts_input and getattr(x, name[:-1])(*sample.args, **sample.kwargs)
    if grown is not False and grown.shape != x.shape:  # the database counts this as an error
        with suppress(fl.Error):
            ours(name, *given)
            return "should have raised"
        return None
    try:
        getattr(x, name)(*sample.args, **sample.kwargs)
    except (RuntimeError, TypeError):  # such as a float result for integers
        with suppress(fl.Error):
            ours(name, *given)
            return "should have raised, as PyTorch did"
        return None
    try:
        for got, want in zip(ours(name, *given), (x, view)):
            assert got.shape == want.shape and got.dtype == given[0].dtype
            np.testing.assert_allclose(got, want, rtol=2e-4, atol=1e-5)
    except (AssertionError, AttributeError, fl.Error) as error:
        return " ".join(str(error).split())[:300]
    return None


def main(count, every):
    """Try `count` samples of each dtype, for one op in `every`."""
    warnings.simplefilter("ignore")
    tried = 0
    infos = [x for x in DATABASE.values() if x.inplace_variant and hasattr(fl.Tensor, x.name)]
    for info in [x for x in infos if x.name != "bernoulli"][::every]:
        name = f"{info.name}_"
        supported = info.supported_dtypes("cpu")
        for dtype in [x for x in (torch.float32, torch.int32) if x in supported][:count]:
            torch.manual_seed(0)
            samples = list(info.sample_inputs("cpu", dtype))
            for sample in random.Random(0).sample(samples, min(count, len(samples))):
                if hasattr(torch.Tensor, name) and torch.is_tensor(sample.input):
                    tried += 1
                    if found := problem(name, sample):
                        print(f"FAILED {info.full_name} {dtype} {sample.summary()}: {found}")
    print(f"tried {tried}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
