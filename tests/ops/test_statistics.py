"""What the records cannot show of reductions, scans and sorts: hard values, and mistakes."""

from math import inf, nan

import jax
import numpy as np
import pytest

import functorch_lite as fl
from tests.oracle import assert_close


def gradient(f, x):
    return fl.jit(fl.grad(f))(fl.tensor(x))


def test_variance_divides_by_n_minus_1():
    x = fl.tensor([1.0, 2.0, 6.0])
    assert (x.var().item(), x.std().item()) == pytest.approx((7.0, 2.6457513))


def test_a_large_mean_does_not_spoil_moments():
    x = (1e7 + np.random.default_rng(0).integers(0, 4, (2, 1000))).astype("float32")
    exact, counts = x.astype("float64"), np.arange(1000) % 3
    assert_close(fl.var(x, 1), exact.var(1, ddof=1), 1e-5)
    assert_close(fl.cov(x, fweights=counts), np.cov(exact, fweights=counts), 1e-5)
    assert_close(fl.corrcoef(x), np.corrcoef(exact), 1e-5)
    assert_close(gradient(fl.var, x) * 1999 / 2, exact - exact.mean(), 1e-5)


def test_equal_elements_have_no_deviation_and_no_gradient():
    value, slope = fl.jit(fl.value_and_grad(fl.std))(fl.full((7,), 0.1))
    assert value.item() == 0 and slope.tolist() == [0] * 7


def test_too_few_elements_warn_at_the_callers_line():
    with pytest.warns(UserWarning, match="degrees of freedom") as caught:
        assert fl.ones(1, 1, 1, 1, 1).var().isnan()
    assert caught[0].filename == __file__


def test_ties_share_the_gradient_unless_an_index_is_returned():
    x = [1.0, 4.0, 4.0]
    assert gradient(lambda x: x.max(dim=0).values, x).tolist() == [0, 1, 0]
    assert gradient(lambda x: x.max(), x).tolist() == [0, 0.5, 0.5]
    assert gradient(lambda x: x.amax(0), x).tolist() == [0, 0.5, 0.5]


def test_max_does_not_read_a_dim_tensor_as_an_operand():
    with pytest.raises(fl.ArgumentError, match="Python int"):
        fl.ones(2).max(dim=fl.tensor(0))


def test_derivatives_of_prod_with_zeros_to_third_order():
    assert gradient(fl.prod, [2.0, 0.0, 5.0]).tolist() == [0, 10, 0]
    hessian = fl.jit(fl.hessian(fl.prod))(fl.tensor([0.0, 0.0, 5.0]))
    assert hessian.tolist() == [[0, 5, 0], [5, 0, 0], [0, 0, 0]]
    third = gradient(lambda x: fl.hessian(fl.prod)(x)[0, 1], [0.0, 0.0, 0.0])
    assert third.tolist() == [0, 0, 1]


def test_nan_that_is_skipped_is_skipped_by_the_gradient():
    y = fl.tensor([1.0, nan, 3.0])
    assert gradient(lambda b: ((b - y) ** 2).nanmean(), 0.0).item() == -4
    assert gradient(lambda b: (b * y).nanmedian(), 1.0).item() == 1
    rows = [[1.0, 3.0], [nan, nan]]
    for reduce in (fl.var, fl.std, fl.prod, fl.amax, fl.nanmean):
        slopes = gradient(lambda x, reduce=reduce: reduce(x, 1).nansum(), rows)
        assert slopes[1].tolist() == [0, 0], reduce


def test_logcumsumexp_of_impossible_and_huge_logits():
    x = fl.tensor([-inf, -inf, 1e7, 1e7, -inf])
    assert x.logcumsumexp(0).tolist()[:3] == [-inf, -inf, 1e7]

    def last(x):
        return x.logcumsumexp(0)[-1]

    weights = np.array([0, 0, 0.5, 0.5, 0])
    assert_close(gradient(last, x), weights)
    assert_close(fl.jit(fl.hessian(last))(x), np.diag(weights) - np.outer(weights, weights))
    assert fl.tensor([0, inf, inf]).logcumsumexp(0).tolist() == [0, inf, inf]


def test_quantile_next_to_infinity():
    got = fl.tensor([-inf, 1, inf, inf]).quantile([0.1, 0.5, 0.9])
    assert got.tolist() == [-inf, inf, inf]


def test_integer_coordinates_are_subtracted_exactly():
    times = fl.tensor([1_700_000_000, 1_700_000_001, 1_700_000_003])
    y = fl.tensor([0.0, 2.0, 6.0])
    assert fl.trapezoid(y, times).item() == 9
    assert fl.gradient(y, spacing=[times])[0].tolist() == [2, 2, 2]


def test_gradients_that_pytorch_lacks():
    bins, values = fl.tensor([0, 2, 2]), fl.tensor([1.0, 10.0, 100.0])
    counted = fl.grad(lambda w: bins.bincount(w) @ values)(fl.ones(3))
    assert counted.tolist() == [1, 100, 100]
    weighed = gradient(lambda w: bins.float().histogram(3, weight=w).hist @ values, [1.0] * 3)
    assert weighed.tolist() == [1, 100, 100]
    assert fl.grad(lambda x: x.unique() @ values)(fl.tensor([5.0, 3, 4])).tolist() == [100, 1, 10]


@pytest.mark.parametrize(("op", "form"), [(fl.unique, "size=n"), (fl.bincount, "index_add")])
def test_a_size_that_depends_on_values_names_the_fixed_form(op, form):
    with pytest.raises(fl.TransformError, match=form):
        fl.jit(op)(fl.tensor([1, 2]))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda x: x.quantile(x[1]),
        lambda x: x.cov(aweights=-x),
        lambda x: (x / 0).histc(2),
        lambda x: x.histogram(-x).hist,
    ],
)
def test_a_bad_value_gives_nan_under_jit(mistake):
    x = fl.tensor([1.0, 2.0, 3.0])
    assert fl.jit(mistake)(x).isnan().all()


@pytest.mark.exhaustive
def test_symbolic_sizes():
    def f(x):
        x = fl.Tensor(x)
        parts = [x.var(0), x.prod(0), x.amax(0), x.sort(0).values.sum(0), x.median(0).values]
        return sum([*parts, x.logcumsumexp(0).sum(0), x.diff(dim=0).sum(0)]).sum().array

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n + 1, 2"), "float32")
    x = np.random.default_rng(0).normal(size=(5, 2)).astype("float32")
    exported = jax.export.export(jax.jit(jax.grad(f)))(spec)
    assert_close(exported.call(x), jax.jit(jax.grad(f))(x))
