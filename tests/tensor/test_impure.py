"""What happens to the lines that change a tensor in PyTorch."""

import re

import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._tensor.impure import _PURE_FORMS


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("x[0] = 5", "x.at[i].set(v)"),
        ("x.at[0] = 5", "x.at[i].set(v)"),
        ("x[0] += 5", "x.at[i].set(v)"),
        ("x.data[0] = 5", "x.at[i].set(v)"),
        ("del x[0]", "fl.cat"),
        ("x.add_(1)", "x = x.add(...)"),
        ("x.data.normal_()", "fl.randn_like"),
        ("p.data.zero_()", "fl.zeros_like"),
        ("fl.add(x, 1, out=x)", "without out="),
        ("fl.tensor([1.0]).exp(out=x)", "without out="),
        ("p -= 0.1 * x", "fl.apply_updates"),
        ("p.data -= 0.1 * x", "fl.apply_updates"),
        ("x.sum().backward()", "fl.value_and_grad"),
        ("p.grad", "fl.value_and_grad"),
        ("p.grad = None", "fl.value_and_grad"),
        ("x.requires_grad_()", "fl.Var(x, requires_grad=flag)"),
        ("p.requires_grad = False", "fl.Var(x, requires_grad=flag)"),
        ("fl.autograd.grad(x.sum(), x)", "fl.grad"),
        ("fl.autograd.backward(x)", "fl.value_and_grad"),
        ("fl.make_functional(p)", "fl.grad"),
        ("fl.make_functional_with_buffers(p)", "fl.grad"),
    ],
)
def test_impure_lines_raise_and_show_the_pure_spelling(line, mention):
    x, p = fl.ones(2), fl.Var([1.0, 1.0])
    with pytest.raises(fl.MutationError, match=re.escape(mention)):
        exec(line, {"fl": fl, "x": x, "p": p})
    assert x.tolist() == p.tolist() == [1, 1]


@pytest.mark.parametrize("method", _PURE_FORMS)
def test_following_a_hint_works(method):
    x = fl.ones(2, 2)
    with pytest.raises(fl.MutationError) as caught:
        getattr(x, method)
    numbers = {"value": 2, "mean": 0, "std": 1, "low": 0, "high": 2, "p": 0.5, "rate": 2}
    scope = {"fl": fl, "x": x, "source": fl.ones(2), "other": x, "shape": (2, 2), **numbers}
    with fl.rng(0):
        exec(caught.value.hint.removeprefix("write ").removesuffix("."), scope)
    assert (scope["x"].shape, scope["x"].dtype) == (x.shape, x.dtype)
    assert np.isfinite(scope["x"]).all()


def test_augmented_assignment_rebinds_and_keeps_the_dtype():
    x = alias = fl.ones(2, dtype=fl.float16)
    x += fl.ones(2)
    with pytest.warns(UserWarning, match="overwritten"):
        assert (x.dtype, x.tolist(), alias.tolist()) == (fl.float16, [2, 2], [1, 1])
    with pytest.raises(fl.ShapeError, match=r"\[3, 2\]"):
        x += fl.ones(3, 2)
    counts = fl.tensor([1, 2])
    with pytest.raises(fl.DTypeError, match="float32"):
        counts /= 2


def test_inplace_flags_return_the_result():
    x = fl.tensor([-1.0, 1.0])
    assert F.relu(x, inplace=True).tolist() == [0, 1]
    with pytest.warns(UserWarning, match="overwritten"):
        assert F.dropout(x, 1.0, inplace=True, key=0).tolist() == [0, 0]
        assert x.tolist() == [-1, 1]
