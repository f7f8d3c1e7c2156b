"""The promises to users: names and signatures stay, and old files still open."""

from pathlib import Path

import jax
import numpy as np
import optax

import functorch_lite as fl
from functorch_lite import nn
from tools import generate, surface

FIXTURES = Path(__file__).parent / "fixtures"


def test_names_and_signatures_match_the_snapshot():
    promised, offered = set(generate.SNAPSHOT.read_text().splitlines()), set(surface.snapshot())
    assert not promised - offered, "changed or removed, which may break users' code"
    assert not offered - promised, "new: make it private, or run `make generate` to keep it"


def test_every_public_name_has_a_docstring():
    assert not [path for path, value in surface.paths() if callable(value) and not value.__doc__]


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.norm = nn.Embedding(3, 2), nn.BatchNorm1d(2)
        self.head = nn.Linear(2, 3, bias=False)
        self.head.weight = self.table.weight


def checkpoint(n):
    """`checkpoint(1)` was saved as checkpoint_1.safetensors. Never write that file again."""
    with fl.rng(0):
        model = Tied()

    def numbered(tree):
        return jax.tree.map(lambda x: n + jax.lax.iota(x.dtype, x.size).reshape(x.shape), tree)

    return {
        "model": numbered(model),
        "optimizer": numbered(optax.adam(0.1).init(model.head)),
        "key": jax.random.key(n),
        "half": fl.Var(fl.full([2], n / 4, dtype=fl.bfloat16)),
        "others": [n, n / 3, n == 1, n * 1j, "é" * n],
    }


def test_a_checkpoint_of_format_1_opens():
    path, want = FIXTURES / "checkpoint_1.safetensors", checkpoint(1)
    got = fl.load(path, like=checkpoint(2))
    assert got.pop("key") == want.pop("key")
    for mine, saved in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        np.testing.assert_array_equal(mine, saved, strict=True)
    assert got["model"].head.weight is got["model"].table.weight
    assert fl.load(path)["model.table.weight"].tolist() == [[1, 2], [3, 4], [5, 6]]
