"""What the records cannot say about factories and dtype limits."""

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl


def test_empty_gives_zeros():
    like = fl.ones(2, dtype=fl.int8)
    assert (
        fl.empty(2).tolist() == fl.empty_like(like).tolist() == like.new_empty(2).tolist() == [0, 0]
    )
    assert (fl.empty(2).dtype, fl.empty_like(like).dtype) == (fl.float32, fl.int8)


def test_metadata():
    assert fl.numel(fl.ones(2, 3)) == fl.numel(np.ones(6)) == 6
    assert [fl.is_floating_point(fl.tensor(x)) for x in (1, 1.0, 1j)] == [False, True, False]
    assert [fl.is_complex(fl.tensor(x)) for x in (1, 1.0, 1j)] == [False, False, True]
    assert fl.get_default_dtype() == fl.float32
    assert (fl.pi, fl.e, fl.inf) == (torch.pi, torch.e, torch.inf)
    assert fl.nan != fl.nan


@pytest.mark.parametrize("name", ["bfloat16", "float16", "float32", "float64", "complex64"])
def test_finfo_matches_pytorch(name):
    ours, theirs = fl.finfo(getattr(fl, name)), torch.finfo(getattr(torch, name))
    for field in ["eps", "max", "min", "tiny", "smallest_normal", "resolution", "dtype"]:
        assert getattr(ours, field) == getattr(theirs, field), field
        assert type(getattr(ours, field)) is type(getattr(theirs, field)), field


def test_iinfo_matches_pytorch():
    for name in ["uint8", "int8", "int32", "int64"]:
        ours, theirs = fl.iinfo(getattr(fl, name)), torch.iinfo(getattr(torch, name))
        assert (ours.min, ours.max, ours.bits) == (theirs.min, theirs.max, theirs.bits)
    with pytest.raises(fl.DTypeError, match="finfo"):
        fl.iinfo(fl.float32)
    with pytest.raises(fl.DTypeError, match="iinfo"):
        fl.finfo(fl.int32)


def test_requires_grad_makes_a_var():
    assert isinstance(fl.arange(2.0, requires_grad=True), fl.Var)
    with pytest.raises(fl.DTypeError, match="require a gradient"):
        fl.arange(2, requires_grad=True)


def test_fractional_steps_are_rounded_once():
    want = (-1000 + 0.1 * np.arange(20000)).astype("float32")
    np.testing.assert_array_equal(fl.arange(-1000, 1000, 0.1), want)
    np.testing.assert_array_equal(fl.linspace(0, 1, 11), np.linspace(0, 1, 11, dtype="float32"))


def test_traced_arguments():
    assert fl.grad(lambda v: fl.full((3,), v).sum())(fl.tensor(2.0)).item() == 3
    assert fl.grad(lambda b: fl.linspace(0, b, 3).sum())(fl.tensor(2.0)).item() == 1.5
    assert fl.jit(lambda b: fl.linspace(0, b, 3))(2.0).tolist() == [0, 1, 2]
    with pytest.raises(fl.TransformError, match="static_argnames"):
        fl.jit(fl.arange)(fl.tensor(3))


def test_symbolic_sizes():
    def f(x):
        n = x.shape[0]
        return fl.arange(n) + fl.full((n,), 2.0) + fl.eye(n).sum(0)

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), "float32")
    exported = jax.export.export(jax.jit(lambda x: f(x).array))(spec)
    assert exported.call(np.zeros(3, "float32")).tolist() == [3, 4, 5]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "bfloat16", "complex64"])
def test_small_questions_have_pytorchs_answers(dtype):
    def answers(lib):
        x = lib.tensor([[0], [1]], dtype=getattr(lib, dtype), device="cpu")
        sizes = x.itemsize, x.nbytes, x.is_same_size(x), x.is_same_size(x[lib.newaxis])
        kinds = x.is_cpu, x.is_signed(), isinstance(x.dtype, lib.dtype)
        return *sizes, *kinds, x[0].is_nonzero(), lib.is_nonzero(x[1]), reversed(x).tolist()

    assert answers(fl) == answers(torch)
