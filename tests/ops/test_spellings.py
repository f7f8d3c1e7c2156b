"""The other names that PyTorch accepts for an op or for its arguments."""

import numpy as np
import pytest
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close

CALLS = {
    "axis": lambda lib, x: x.sum(axis=0),
    "keepdims": lambda lib, x: lib.mean(x, axis=1, keepdims=True),
    "concat": lambda lib, x: lib.concat([x, x], axis=1),
    "concatenate": lambda lib, x: lib.concatenate([x, x], axis=1),
    "clip": lambda lib, x: x.clip(1, 3),
    "x1 and x2": lambda lib, x: lib.sub(x1=x, x2=x.T),
    "x": lambda lib, x: lib.linalg.vector_norm(x=x),
    "input of det": lambda lib, x: lib.det(input=x),
    "input of inverse": lambda lib, x: lib.inverse(input=x),
    "A": lambda lib, x: lib.linalg.inv(A=x),
    "tensor": lambda lib, x: lib.split(tensor=x, split_size_or_sections=1)[1],
    "sections": lambda lib, x: lib.hsplit(x, sections=2)[1],
    "indices": lambda lib, x: x.vsplit(indices=[1])[1],
}


@pytest.mark.parametrize("name", CALLS)
def test_matches_pytorch(name):
    x = np.float32([[4, 1], [2, 0]])
    assert_close(CALLS[name](fl, fl.tensor(x)), CALLS[name](torch, torch.tensor(x)))


def test_two_spellings_of_one_argument_are_refused():
    with pytest.raises(fl.ArgumentError, match="axis"):
        fl.ones(2, 2).sum(dim=0, axis=1)


def test_gumbel_softmax_takes_dim_after_eps():
    draw = F.gumbel_softmax(fl.zeros(2, 3), 1.0, False, 1e-10, 0, key=0)
    assert draw.sum(0).tolist() == pytest.approx([1, 1, 1])
    with pytest.raises(fl.ArgumentError, match="eps has no effect"):
        F.gumbel_softmax(fl.zeros(2, 3), eps=0.1, key=0)
