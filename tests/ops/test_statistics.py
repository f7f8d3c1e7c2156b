"""What the records cannot show of reductions, scans and sorts: hard values, and mistakes."""

from math import inf, nan

import jax
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite._kernels import scans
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


# Sizes at the ends of a dtype's range


def distance_from_zero(x, **options):
    return fl.cdist(x[None], fl.zeros(1, 3), **options).sum()


@pytest.mark.default_flags
@pytest.mark.parametrize(
    ("function", "value", "slope"),
    [
        (fl.std, 2, [0, -0.5, 0.5]),
        (lambda x: fl.vmap(fl.std)(x[None]).sum(), 2, [0, -0.5, 0.5]),
        (fl.norm, 11**0.5, np.array([1, -1, 3]) / 11**0.5),
        (distance_from_zero, 11**0.5, np.array([1, -1, 3]) / 11**0.5),
    ],
    ids=["std", "mapped std", "norm", "cdist"],
)
def test_a_root_fits_where_its_square_does_not(function, value, slope):
    both = fl.jit(fl.value_and_grad(function))
    for size in (1e-30, 1e-20, 1, 1e20, 1e37):
        got = both(fl.tensor([1.0, -1.0, 3.0]) * size)
        np.testing.assert_allclose(got[0].item(), value * size, rtol=1e-6)
        np.testing.assert_allclose(got[1], slope, atol=1e-6)


@pytest.mark.default_flags
def test_correlations_do_not_depend_on_units():
    x = np.random.default_rng(0).normal(size=(3, 20))
    assert_close(fl.corrcoef(fl.tensor(x * [[1e-25], [1], [1e25]])), np.corrcoef(x), 1e-5)


# Running sums and products


def peaked_probabilities():
    return (fl.arange(3000.0).sin() * 20).reshape(3, 1000).softmax(1)


@pytest.mark.default_flags
@pytest.mark.parametrize(
    "rising",
    [
        lambda p: p.cumsum(1),
        lambda p: -(-p).cumsum(1),
        lambda p: -(1 - p).cumprod(1),
        lambda p: p.log().logcumsumexp(1),
        lambda p: fl.cumulative_trapezoid(p),
        lambda p: scans.cumsum(p.array, 1, False),
        lambda p: -scans.cumprod(1 - p.array, 1, False),
    ],
    ids=["cumsum", "negative", "cumprod", "logcumsumexp", "trapezoid", "tree sum", "tree product"],
)
def test_what_rises_on_paper_never_falls(rising):
    assert (np.diff(np.asarray(fl.jit(rising)(peaked_probabilities()))) >= 0).all()


@pytest.mark.default_flags
def test_a_long_running_sum_keeps_its_digits():
    x = np.full(1_000_000, 0.1, "float32")
    np.testing.assert_allclose(fl.cumsum(x, 0), x.cumsum(dtype="float64"), rtol=1e-6)
    assert fl.tensor([1.0, inf, 1.0]).cumsum(0).tolist() == [1, inf, inf]


# A product that the compiler may fuse into the op that reads it

FUSED = {
    "chebyshev": lambda x: fl.cdist(x, x, p=inf),
    "manhattan": lambda x: fl.cdist(x, x, p=1),
    "euclidean": lambda x: fl.cdist(x, x),
    "cross_entropy": lambda x: F.cross_entropy(x, x.argmax(1), reduction="none"),
    "logsumexp": lambda x: x.logsumexp(1),
    "logcumsumexp": lambda x: x.logcumsumexp(1),
    "amax": lambda x: x.amax(1),
    "std": lambda x: x[:, :1].expand(6, 8).std(1),
}


@pytest.mark.default_flags
@pytest.mark.parametrize("name", FUSED)
def test_an_op_sees_a_product_as_it_would_be_stored(name):
    def both(y):
        value, pull_back = fl.vjp(FUSED[name], y)
        return value, *pull_back(fl.ones_like(value))

    x = fl.tensor(np.random.default_rng(0).normal(size=(6, 8)) * 1e10)
    for got, want in zip(fl.jit(lambda x: both(x * 0.37))(x), fl.jit(both)(x * 0.37)):
        assert want.isfinite().all()
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6)


# Half precision, which by itself stops counting at 256


def halves(*shape):
    return fl.ones(shape, dtype=fl.bfloat16)


@pytest.mark.default_flags
@pytest.mark.parametrize(
    ("function", "want"),
    [
        (lambda s: (s * halves(1024)).cumsum(0)[-1], 1024),
        (lambda s: F.linear(halves(1024, 1), s[None], s), 2048),
        (lambda s: fl.einsum("i,j->ij", s, halves(1024)), 1024),
        (lambda s: fl.cat([s, halves(1023)]).amax(), 1 / 1024),
        (lambda s: fl.cat([s, halves(1023)]).median(), 1 / 1024),
        (lambda s: fl.cat([s, -halves(1023)]).cummax(0).values, 1024),
        (lambda s: fl.cdist(s[None], -halves(1024, 1)), 1024),
        (lambda s: F.nll_loss(-halves(1024, 1), fl.zeros(1024).long(), s, reduction="sum"), 1024),
    ],
    ids=["cumsum", "linear", "einsum", "amax", "median", "cummax", "cdist", "class weight"],
)
def test_half_precision_gradients_are_summed_in_float32(function, want):
    assert fl.jit(fl.grad(lambda s: function(s).sum()))(halves(1)).item() == want


# Integers

TOO_LARGE = {
    "sum": fl.sum,
    "nansum": fl.nansum,
    "negative": lambda x: (-x).sum(),
    "cumsum": lambda x: x.cumsum(0),
    "prod": lambda x: x[0, :2].prod(),
    "cumprod": lambda x: x[0, :2].cumprod(0),
    "trace": fl.trace,
    "matmul": lambda x: x @ x,
    "einsum": lambda x: fl.einsum("ij->i", x),
    "converted": lambda x: x.float().sum(dtype=fl.int64),
    "checked": fl.checked(fl.jit(fl.sum)),
    "white images": lambda x: fl.full((3000, 3, 32, 32), 255, dtype=fl.uint8).sum(),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_integers_that_outgrow_int32_name_the_flag(name):
    with jax.enable_x64(False), pytest.raises(fl.DomainError, match="jax_enable_x64"):
        TOO_LARGE[name](fl.full((3, 3), 2**30))
    with jax.enable_x64():
        assert TOO_LARGE[name](fl.full((3, 3), 2**30)).abs().max().item() > 2**31


def test_integers_may_reach_the_ends_of_int32():
    with jax.enable_x64(False):
        assert fl.tensor([2**30, 2**30 - 1]).sum().item() == 2**31 - 1
        assert fl.tensor([-(2**30), -(2**30)]).sum().item() == -(2**31)
        assert fl.tensor([2**30] * 3 + [-(2**30)] * 3).sum().item() == 0
        assert fl.tensor([2**30] * 9 + [0]).prod().item() == 0
        assert fl.full((4,), 2**30).sum(dtype=fl.int32).item() == 0  # asked for, so it wraps
