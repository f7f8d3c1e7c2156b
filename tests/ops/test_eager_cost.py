"""Outside `jit`, a new number compiles nothing, and many pieces need only a few small programs."""

import contextlib

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close

DATA = np.arange(120, dtype=np.float32).reshape(12, 10)


@contextlib.contextmanager
def compilations(caplog):
    """The messages of the programs that are compiled inside, which list their inputs."""
    found = []
    caplog.clear()
    with jax.log_compiles():
        yield found
    found += [message for message in caplog.messages if message.startswith("Compiling")]


WITH_A_NUMBER = {
    "select": lambda lib, x, n: x.select(1, n),
    "select from the end": lambda lib, x, n: lib.select(x, dim=0, index=-n),
    "select by a NumPy integer": lambda lib, x, n: x.select(0, np.int64(n)),
    "narrow": lambda lib, x, n: x.narrow(0, n, 3),
    "select_scatter": lambda lib, x, n: x.select_scatter(x[0], 0, n),
    "slice_scatter": lambda lib, x, n: x.slice_scatter(x[:2], 0, n, n + 4, 2),
    "roll": lambda lib, x, n: x.roll(7 * n),
    "roll along a dimension": lambda lib, x, n: x.roll(-n, 1),
    "roll along two": lambda lib, x, n: x.roll((n, -5 * n), (0, 1)),
    "tril": lambda lib, x, n: x.tril(n - 3),
    "triu": lambda lib, x, n: x.triu(diagonal=n - 3),
    "arange": lambda lib, x, n: lib.arange(n, n + 8, 2) * x[0, :4],
    "linspace": lambda lib, x, n: lib.linspace(0, n, 10) * x,
    "logspace": lambda lib, x, n: lib.logspace(0, n, 10) * x,
    "full": lambda lib, x, n: lib.full((10,), n) * x,
    "pad": lambda lib, x, n: lib.nn.functional.pad(x, (1, 1), value=n),
    "index_fill": lambda lib, x, n: x.index_fill(0, lib.tensor([1]), n),
}


@pytest.mark.parametrize("name", WITH_A_NUMBER)
def test_a_new_number_compiles_nothing(name, caplog):
    call, x = WITH_A_NUMBER[name], fl.tensor(DATA)
    call(fl, x, 1)
    with compilations(caplog) as compiled:
        results = {n: call(fl, x, n) for n in range(2, 7)}
    assert not compiled
    for n, result in results.items():
        assert_close(result, call(torch, torch.tensor(DATA), n))
    want = torch.func.grad(lambda x: call(torch, x, 4).square().sum())(torch.tensor(DATA))
    gradient = fl.grad(lambda x: call(fl, x, 4).square().sum())
    assert_close(gradient(x), want)
    assert_close(fl.jit(gradient)(x), want)


DRAWS = {
    "randint": lambda x, n: fl.randint(-n, 10**n, (32,), key=0),
    "randint_like": lambda x, n: fl.randint_like(x, n + 1, key=0),
    "normal": lambda x, n: fl.normal(n, n / 2, (3,), key=0),
    "bernoulli": lambda x, n: x.bernoulli(n / 10, key=0),
    "dropout": lambda x, n: F.dropout(x, n / 10, key=0),
    "dropout1d": lambda x, n: F.dropout1d(x, p=n / 10, key=0),
    "alpha_dropout": lambda x, n: F.alpha_dropout(x, n / 10, True, key=0),
    "gumbel_softmax": lambda x, n: F.gumbel_softmax(x / 99, n / 2, key=0),
}


@pytest.mark.parametrize("name", DRAWS)
def test_a_new_parameter_of_a_draw_compiles_nothing(name, caplog):
    draw, x = DRAWS[name], fl.tensor(DATA)
    draw(x, 1)
    with compilations(caplog) as compiled:
        results = [draw(x, n) for n in range(2, 8)]
    assert not compiled
    assert_close(results[-1], fl.jit(lambda x: draw(x, 7))(x))


SPLITS = {
    "unbind": lambda x: x.unbind(),
    "iteration": lambda x: tuple(x),
    "split": lambda x: x.split(3),
    "split by lengths": lambda x: x.split([1, 2] * 100),
    "chunk": lambda x: x.T.chunk(70, dim=1),
    "tensor_split": lambda x: x.tensor_split(70),
    "tensor_split at indices": lambda x: x.tensor_split(list(range(2, 300, 2))),
    "overlapping pieces": lambda x: x.tensor_split([n + d for n in range(2, 70) for d in (2, 0)]),
    "vsplit": lambda x: x.vsplit(100),
    "hsplit": lambda x: x.T.hsplit(100),
}


@pytest.mark.parametrize("name", SPLITS)
def test_many_pieces_come_from_a_few_small_programs(name, caplog):
    data = np.arange(1200, dtype=np.float32).reshape(300, 4)
    x = fl.tensor(data)
    client = jax.devices()[0].client
    before = client.live_executables()
    with compilations(caplog) as compiled:
        pieces = SPLITS[name](x)
    assert len(compiled) < 8
    new = [program for program in client.live_executables() if program not in before]
    assert all(len(program.get_output_layouts()) <= 32 for program in new)
    for piece, want in zip(pieces, SPLITS[name](torch.tensor(data)), strict=True):
        np.testing.assert_array_equal(piece.numpy(), want.numpy(), strict=True)


@pytest.mark.parametrize("name", ["stack", "cat", "vstack", "hstack", "dstack", "column_stack"])
def test_many_tensors_are_joined_by_a_few_small_programs(name, caplog):
    data = np.arange(1200, dtype=np.float32).reshape(300, 4)
    rows = list(fl.tensor(data))
    with compilations(caplog) as compiled:
        joined = getattr(fl, name)(rows)
    assert len(compiled) < 8
    assert all(message.count("float32[") <= 32 for message in compiled)
    assert_close(joined, getattr(torch, name)(list(torch.tensor(data))))


def test_the_gradient_of_many_pieces_needs_only_small_programs(caplog):
    x = fl.ones(200, 5)
    with compilations(caplog) as compiled:
        gradient = fl.grad(lambda x: fl.stack([2 * row for row in x]).sum())(x)
    assert (gradient == 2).all()
    assert all(message.count("float32[") <= 32 for message in compiled)
    traced = jax.make_jaxpr(lambda x: list(x))(x)
    assert len(traced.eqns) == 1  # a slice for each row would get a gradient as large as `x`


def test_many_pieces_under_transforms():
    def reverse(x):
        return fl.cat(fl.stack(x.unbind()[::-1], 1).split(1, 1), 1).T

    x = fl.randn(40, 3, key=0)
    want = x.flip(0)
    assert_close(fl.vjp(reverse, x)[1](x)[0], want)
    assert_close(fl.jvp(reverse, (x,), (x,))[1], want)
    assert_close(fl.vmap(reverse)(fl.stack([x, -x]))[1], -want)
    assert_close(fl.grad(lambda x: fl.no_grad()(reverse)(x).sum() + x.sum())(x), fl.ones(40, 3))
    mixed = fl.stack([fl.tensor(1)] * 300 + [fl.tensor(0.5)])
    assert (mixed.dtype, mixed.sum().item()) == (fl.float32, 300.5)
