"""What comparing random samples with PyTorch cannot show: exactness, kinks, tails and poles."""

import math
import operator
from math import inf, nan

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close


def slopes(f, points, order=1):
    """An elementwise function's derivative, which both modes must agree on."""
    x = fl.tensor(points)

    def reverse(f):
        return fl.grad(lambda x: f(x).sum())

    def forward(f):
        return lambda x: fl.jvp(f, (x,), (fl.ones_like(x),))[1]

    by_reverse = by_forward = f
    for _ in range(order):
        by_reverse, by_forward = reverse(by_reverse), forward(by_forward)
    first, second = fl.jit(lambda x: (by_reverse(x), by_forward(x)))(x)
    np.testing.assert_allclose(second, first, rtol=1e-5)
    return first.tolist()


def relatively(want, tolerance=2e-5):
    return pytest.approx(want, rel=tolerance, abs=0)


def test_integer_division():
    x = fl.tensor([7, -7])
    assert (x / 2).dtype == fl.float32
    results = [x / 2, x // 2, x % 2, x.fmod(2), x.div(2, rounding_mode="trunc")]
    assert [y.tolist() for y in results] == [[3.5, -3.5], [3, -4], [1, 1], [1, -1], [3, -3]]


@pytest.mark.parametrize("divide", [operator.floordiv, operator.mod, fl.fmod])
def test_integer_division_by_zero_raises_under_checked(divide):
    with pytest.raises(fl.DomainError, match="divisor is 0"):
        fl.checked(fl.jit(divide))(fl.tensor([6, 6]), fl.tensor([3, 0]))


def test_integer_powers_are_64_bit(x64):
    assert (1000 ** fl.arange(5)).tolist() == [1, 1000, 10**6, 10**9, 10**12]


@pytest.mark.parametrize("divisor", [41.0, 3e38])
def test_division_by_one_number_is_correctly_rounded(divisor):
    x = np.float32(divisor) * np.array([1, 0.5, 0.3], "float32")
    want = (x / np.float32(divisor)).tolist()
    assert (fl.tensor(x) / divisor).tolist() == want
    assert fl.jit(lambda x: x / divisor)(fl.tensor(x)).tolist() == want
    assert fl.div(fl.tensor(x), divisor, rounding_mode="trunc").tolist() == [1, 0, 0]


def test_whole_powers_and_their_logarithms_are_exact():
    exponents = fl.arange(-126, 128).float()
    powers = [2.0**n for n in range(-126, 128)]
    assert exponents.exp2().tolist() == powers
    assert fl.tensor(powers).log2().tolist() == exponents.tolist()
    assert fl.tensor([10.0**n for n in range(11)]).log10().tolist() == list(range(11))


@pytest.mark.parametrize("exponent", [2, 2.0, 3])
def test_a_small_power_compiles_to_multiplications(exponent):
    loss = jax.value_and_grad(lambda x: (fl.Tensor(x) ** exponent).sum().array)
    program = jax.jit(loss).lower(np.ones(3, "float32")).as_text()
    assert "stablehlo.multiply" in program
    assert "stablehlo.power" not in program


@pytest.mark.parametrize(
    "apply", [operator.sub, operator.truediv, operator.floordiv, operator.mod, operator.pow]
)
def test_reflected_operators(apply):
    assert_close(apply(7, fl.tensor([2.0, -3.0])), apply(7, torch.tensor([2.0, -3.0])))


def test_unary_operators():
    x = fl.tensor([2, -3])
    assert [y.tolist() for y in (-x, +x, abs(x), ~x)] == [[-2, 3], [2, -3], [2, 3], [-3, 2]]


def test_where_with_only_a_condition_gives_indices():
    rows, columns = fl.where(fl.tensor([[0, 2], [3, 0]]))
    assert (rows.tolist(), columns.tolist()) == ([0, 1], [1, 0])


def test_a_traced_number_may_stand_where_a_tensor_must():
    assert fl.jit(fl.maximum)(fl.tensor([1.0, 3.0]), 2.0).tolist() == [2, 3]


@pytest.mark.parametrize("compare", [fl.equal, fl.allclose])
def test_a_python_bool_cannot_be_traced(compare):
    with pytest.raises(fl.TransformError, match="stays a tensor"):
        fl.jit(compare)(fl.ones(2), fl.ones(2))


def test_a_bound_beyond_the_dtype_has_no_effect():
    x = fl.tensor([1, 200], dtype=fl.uint8)
    assert x.clamp(-1, 300).tolist() == [1, 200]
    assert fl.jit(lambda x: x.clamp(-1, 300))(x).tolist() == [1, 200]


def test_rounding_to_decimals_does_not_overflow():
    x = fl.tensor([1e38, 0.5])
    assert x.round(decimals=2).tolist() == x.round(decimals=50).tolist() == x.tolist()
    assert x.round(decimals=-50).tolist() == [0, 0]


def test_gcd_of_the_most_negative_integer():
    assert fl.gcd(fl.tensor([-128], dtype=fl.int8), fl.tensor([6], dtype=fl.int8)).tolist() == [2]


def test_trigamma_has_poles():
    assert fl.polygamma(1, fl.tensor([0, -1, -20, inf])).tolist() == [inf, inf, inf, 0]
    near = fl.tensor(-6.993305)
    want = torch.polygamma(1, torch.tensor(near.item(), dtype=torch.float64)).item()
    assert fl.polygamma(1, near).item() == relatively(want)


def test_gradients_at_kinks():
    assert slopes(fl.abs, [-2.0, 0, 2]) == [-1, 0, 1]
    assert slopes(lambda x: x.clamp(0.0, 1.0), [-1, 0, 0.5, 1, 2]) == [0, 1, 1, 1, 0]
    assert slopes(lambda x: fl.zeros(1).clamp(x, x), [1.0]) == [1]
    assert slopes(F.relu, [0.0]) == [0]
    assert slopes(F.leaky_relu, [0.0]) == relatively([0.01])
    assert slopes(lambda x: x.hypot(x), [0.0]) == [0]


def test_powers_of_zero():
    power = lambda x: x ** fl.tensor([0.0, 1, 2, 3])
    assert slopes(power, [0.0] * 4) == [0, 1, 0, 0]
    assert slopes(power, [0.0] * 4, order=2) == [0, 0, 2, 0]
    assert slopes(lambda p: fl.tensor(0.0) ** p, [2.0]) == [0]
    assert slopes(lambda p: fl.tensor(0.0) ** p, [2.0], order=2) == [0]


def test_complex_gradient_points_uphill():
    assert fl.grad(lambda z: z.abs() ** 2)(fl.tensor(1 - 2j)).item() == pytest.approx(2 - 4j)


def test_sums_with_no_mass_have_zero_gradient():
    assert slopes(lambda x: x.logaddexp(x), [-inf, inf]) == [0, 1]
    assert slopes(lambda y: fl.xlogy(0, y), [0.0]) == [0]


def test_the_untaken_branch_adds_nothing():
    root = lambda x: fl.where(x > 1, x.sqrt(), 0.0)
    assert slopes(root, [-1.0, 0, 4]) == [0, 0, 0.25]
    assert slopes(root, [-1.0, 0, 4], order=2) == [0, 0, -1 / 32]


def exhaustively(*functions):
    return [pytest.param(f, marks=pytest.mark.exhaustive) for f in functions]


@pytest.mark.parametrize(
    "f",
    [
        *[fl.log, fl.acos, fl.logit, F.softplus, lambda x: x**x, lambda x: x / x],
        *exhaustively(fl.exp, fl.exp2, fl.expm1, fl.log1p, fl.log2, fl.log10, fl.sigmoid),
        *exhaustively(fl.reciprocal, fl.rsqrt, fl.square, fl.sin, fl.cos, fl.tan, fl.sinc),
        *exhaustively(fl.asin, fl.atan, fl.sinh, fl.cosh, fl.tanh, fl.asinh, fl.acosh, fl.atanh),
        *exhaustively(fl.erf, fl.erfc, fl.erfinv, fl.lgamma, fl.digamma, fl.i0, fl.special.i1),
        *exhaustively(fl.special.i0e, fl.special.i1e, fl.special.erfcx, fl.special.entr),
        *exhaustively(fl.special.log_ndtr, fl.special.ndtri, F.elu, F.celu, F.silu, F.mish),
        *exhaustively(F.logsigmoid, F.softsign, F.hardswish, F.tanhshrink, lambda x: x.atan2(x)),
        *exhaustively(lambda x: x.hypot(x), lambda x: x.xlogy(x), lambda x: x.logaddexp(x)),
        *exhaustively(lambda x: x.fmod(x), lambda x: x % x, lambda x: x.lerp(x, x)),
    ],
)
def test_a_masked_element_cannot_spoil_a_second_derivative(f):
    points = [0, 1, -1, -3, 1e30, inf, -inf, nan]
    masked = lambda x: f(x).masked_fill(fl.ones(len(points), dtype=fl.bool), 0)
    assert slopes(masked, points, order=2) == [0] * len(points)


@pytest.mark.parametrize(
    ("f", "x", "order", "want"),
    [
        (fl.sigmoid, -40, 1, math.exp(-40)),
        (F.elu, -15, 1, math.exp(-15)),
        (F.softplus, -40, 2, math.exp(-40)),
        (F.logsigmoid, 40, 1, math.exp(-40)),
        (F.softsign, 1e10, 1, 1e-20),
        (fl.asinh, 1e30, 1, 1e-30),
        (fl.acosh, 1e30, 1, 1e-30),
        (lambda y: y.atan2(fl.tensor(1e30)), 1e30, 1, 0.5e-30),
        (fl.sinc, 1e-4, 1, -(math.pi**2) / 3 * 1e-4),
        (fl.sinc, 0, 2, -(math.pi**2) / 3),
        (fl.i0, 0, 2, 0.5),
        (fl.special.erfcx, 1e6, 1, -1e-12 / math.sqrt(math.pi)),
        (fl.special.log_ndtr, -1e6, 1, 1e6),
        (fl.special.log_ndtr, -1e6, 2, -1),
        (fl.special.i0e, 1e8, 1, -0.5e-12 / math.sqrt(2 * math.pi)),
    ],
)
def test_slopes_neither_cancel_nor_overflow(f, x, order, want):
    assert slopes(f, [float(x)], order) == relatively([want])


@pytest.mark.parametrize("f", [fl.igamma, *exhaustively(fl.igammac)])
def test_incomplete_gamma_has_a_derivative_in_its_shape(f):
    assert fl.gradcheck(f, (fl.tensor([0.5, 2.0, 9.0]), fl.tensor([1.5, 0.7, 8.0])))


def test_a_missing_derivative_raises():
    with pytest.raises(fl.TransformError, match="no derivative"):
        fl.grad(lambda s: fl.special.zeta(s, 1.0))(fl.tensor(2.0))


def test_inplace_returns_the_result_and_changes_nothing():
    x = fl.tensor([-1.0, 2.0])
    assert F.relu(x, inplace=True).tolist() == [0, 2]
    assert x.tolist() == [-1, 2]


@pytest.mark.parametrize(("mode", "want"), [(None, -2.5), ("trunc", -2), ("floor", -3)])
def test_the_quotient_of_two_numbers_is_a_tensor(mode, want):
    result = fl.div(-5, 2, rounding_mode=mode)
    assert isinstance(result, fl.Tensor) and result.item() == want


EDGES = [-inf, -1.5, 0.0, 2.0, inf, nan]
COMPLEX_EDGES = np.array([complex(a, b) for a in EDGES for b in EDGES], np.complex64)


def assert_parts_match(got, want):
    for part in (np.real, np.imag):
        assert_close(part(got), part(want), nan=True)


@pytest.mark.parametrize("name", ["abs", "exp", "exp2", "log", "log2", "log10", "sqrt"])
def test_complex_infinities_keep_their_limits(name):
    want = getattr(torch, name)(torch.tensor(COMPLEX_EDGES))
    assert_parts_match(getattr(fl, name)(fl.tensor(COMPLEX_EDGES)).numpy(), want.numpy())


def test_complex_powers_keep_their_limits():
    # PyTorch has a NaN part in `inf ** 2` and in `0 ** 0`, where XLA has none.
    base, exponent = np.meshgrid(
        *(COMPLEX_EDGES[left_out != COMPLEX_EDGES] for left_out in (inf, 0))
    )
    want = torch.tensor(base) ** torch.tensor(exponent)
    assert_parts_match((fl.tensor(base) ** fl.tensor(exponent)).numpy(), want.numpy())


@pytest.mark.parametrize(("name", "angle"), [("atan", np.real), ("atanh", np.imag)])
def test_no_angle_is_made_up_for_a_complex_nan(name, angle):
    want = getattr(torch, name)(torch.tensor(COMPLEX_EDGES))
    got = getattr(fl, name)(fl.tensor(COMPLEX_EDGES))
    assert_parts_match(angle(got.numpy()), angle(want.numpy()))
