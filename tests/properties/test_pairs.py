"""The usual pairs of ops, each against its fused or exact form, as XLA optimises them."""

import jax
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F

exhaustive = pytest.mark.exhaustive
DTYPES = [
    "float32",
    "bfloat16",
    pytest.param("float16", marks=exhaustive),
    pytest.param("float64", marks=exhaustive),
]

# Each tends to 1 as z grows. The number bounds the slope of -log(1 - p) until p has rounded to 1.
PROBABILITIES = {
    "sigmoid": (fl.sigmoid, 1),
    "softmax": (lambda z: fl.stack([z, fl.zeros_like(z)], -1).softmax(-1)[:, 0], 1),
    "tanh": (fl.tanh, 2),
    "erf": (fl.erf, 13),
    "erfc": (lambda z: (-z).erfc() / 2, 13),
    "ndtr": (fl.special.ndtr, 9),
    "expm1": (lambda z: -(-z).expm1(), 1),
    "elu": (lambda z: -F.elu(-z), 1),
    "celu": (lambda z: -F.celu(-z, 0.5) * 2, 2),
    "softsign": (lambda z: F.softsign(z * z * z), 3),
}


def as_float64(x):
    return x.numpy().astype("float64")


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_saturated_probability_under_a_logarithm_has_a_bounded_slope(dtype):
    def slopes(z):
        def loss(z, probability):
            p = probability(z).to(fl.promote_types(z.dtype, fl.float32))
            return F.binary_cross_entropy(p, fl.zeros_like(p), reduction="sum")

        return {name: fl.grad(loss)(z, f) for name, (f, _) in PROBABILITIES.items()}

    with jax.enable_x64(dtype == "float64"):
        found = fl.jit(slopes)(fl.arange(1, 40, 1 / 16).to(getattr(fl, dtype)))
    for name, slope in found.items():
        # One rounding below 1, `1 - p` is known only to a small factor.
        assert 0 <= as_float64(slope).min() < as_float64(slope).max(), name
        assert as_float64(slope).max() <= 4 * PROBABILITIES[name][1], name


def test_sigmoid_under_its_loss_matches_the_fused_form():
    z = fl.linspace(-16, 16, 65)
    target = (fl.arange(65) % 2).float()
    pair = fl.grad(lambda z: F.binary_cross_entropy(z.sigmoid(), target, reduction="sum"))
    fused = fl.grad(lambda z: F.binary_cross_entropy_with_logits(z, target, reduction="sum"))
    np.testing.assert_allclose(*fl.jit(lambda z: (pair(z), fused(z)))(z), rtol=1e-5, atol=2e-7)


def test_a_confidently_wrong_softmax_keeps_its_gradient():
    gradient = fl.grad(lambda z: -z.softmax(0).log()[1])(fl.tensor([30.0, 0.0]))
    assert gradient.tolist() == pytest.approx([1, -1])


GUARDS = [
    "1 - p + 1e-8",
    "1e-8 + (1 - p)",
    "p - 1 + 1e-8",
    "(p + 1e8) - 1e8",
    "p / (1 - p + 1e-8)",
    "(1 - p * p + 1e-8).sqrt()",
    "(1 - p).add(1e-8, alpha=2)",
    "fl.rsub(p, 1) + 1e-8",
    "fl.addcmul(1 - p, p, p, value=1e-8)",
    "1 - p + fl.tensor(1e-8)",
    "1 - p + fl.full_like(p, 1e-8)",
    "fl.ones_like(p) - p + 1e-8",
    "(1 - p).mT + 1e-8",
    "p * 1e-30 * 1e-30 * 1e30 * 1e30",
    "p * 1e-30 / 1e30 * 1e30",
    "(p * 1e-9).exp().log()",
    "(p * 100).exp() / (p * 99).exp()",
    "(p * 1e30).square().sqrt()",
    "F.layer_norm(1 - p, (2,), eps=1e-12)",
    "F.batch_norm(p, p[1], 1 - p[0], eps=1e-8)",
    "fl.logit(p - 1e-8, eps=1e-6)",
    "F.hardsigmoid(p - 1e8) + 1e-8",
    "-(p - p) + -(p - p)",
]


@pytest.mark.parametrize(
    "dtype", ["float32", pytest.param("bfloat16", marks=exhaustive), *DTYPES[2:]]
)
def test_jit_keeps_every_constant_in_its_place(dtype):
    run = lambda p: [eval(guard, {"p": p, "fl": fl, "F": F}) for guard in GUARDS]
    with jax.enable_x64(dtype == "float64"):
        p = fl.tensor([[1.0, 0.5], [0.0, 1.0]], dtype=getattr(fl, dtype))
        results = zip(GUARDS, run(p), fl.jit(run)(p), fl.jit(lambda: run(p))())
        for guard, eager, *compiled in results:
            for got in compiled:
                eps = fl.finfo(got.dtype).eps
                np.testing.assert_allclose(as_float64(got), as_float64(eager), eps, err_msg=guard)
                assert np.array_equal(got == 0, eager == 0), guard


def test_hidden_zeros_leave_no_trace():
    """But for `-0.0 + -0.0`, whose sign LLVM drops."""
    a, b = (np.array(x, "float32") for x in ([0.0, -0.0, 0.0, -0.0], [0.0, 0.0, -0.0, -0.0]))
    run = lambda a, b: ((a + b)[:3], a - b, a * b, a.log1p(), a.asin())
    constant = lambda: run(fl.tensor(a), fl.tensor(b))
    for results in constant(), fl.jit(constant)(), fl.jit(run)(fl.tensor(a), fl.tensor(b)):
        for got, want in zip(results, ((a + b)[:3], a - b, a * b, a, a)):
            assert got.numpy().tobytes() == want.tobytes()


# XLA computes a product again in each of its readers, and fuses it into those that add to it.
AFTER_A_PRODUCT = [
    "y - y.min()",
    "y.amax(-1, keepdim=True) - y",
    "y + (-y).amin(-1, keepdim=True)",
    "(y - y.mT.mT).sqrt()",
    "y.lerp(y.amax(), 0.25)",
    "fl.isclose(y, y.amax(), rtol=1e-9)",
    "y.softmax(-1)",
    "y.log_softmax(-1)",
    "y.logsumexp(-1)",
    "fl.logaddexp(y, y)",
    "F.layer_norm(y[:, :1].expand(4, 16), (16,))",
    "F.group_norm(y[:, :1].expand(4, 16), 2)",
    "F.batch_norm(y[:1].expand(4, 16), None, None, training=True)",
]


@pytest.mark.parametrize("expression", AFTER_A_PRODUCT)
def test_jit_rounds_a_product_before_subtracting_it(expression):
    x = fl.tensor(np.random.default_rng(0).normal(size=(4, 16)).astype("float32") * 3e10)
    reader = lambda y: eval(expression, {"y": y, "fl": fl, "F": F})
    got = fl.jit(lambda x: reader(x * 0.37))(x)
    np.testing.assert_allclose(got, fl.jit(reader)(x * 0.37), rtol=1e-6, equal_nan=False)


def test_a_product_that_rounds_to_one_is_at_the_edge_of_a_domain():
    """Normalising and then taking an angle is the usual case."""
    length = np.arange(3, 67, dtype="float32")
    length = length[length * (1 / length) == 1]
    edges = [fl.acos, fl.asin, fl.acosh, fl.atanh, fl.erfinv, fl.logit, fl.log, fl.lgamma, fl.frac]
    edges += [fl.special.ndtri, lambda y: (-y).log1p(), lambda y: fl.special.xlog1py(y, -y)]
    run = fl.jit(lambda a, b: [f(a * b) for f in edges])
    wanted = fl.jit(lambda y: [f(y) for f in edges])(fl.ones(len(length)))
    for f, got, want in zip(edges, run(fl.tensor(length), fl.tensor(1 / length)), wanted):
        np.testing.assert_allclose(got, want, rtol=1e-6, equal_nan=False, err_msg=f.__name__)


@pytest.mark.parametrize("norm", [F.layer_norm, pytest.param(F.rms_norm, marks=exhaustive)])
def test_the_gradient_of_a_normalisation_scales_with_its_input(norm):
    gradient = fl.jit(fl.grad(lambda x: norm(x, (4,), eps=1e-12)[0]))
    x = fl.tensor([1.0, -2.0, 0.5, 4.0])
    np.testing.assert_allclose(gradient(x * 1e15) * 1e15, gradient(x), rtol=1e-5)


def test_a_normalised_point_is_no_distance_from_itself():
    def distances(x):
        unit = F.normalize(x * 0.3, dim=-1)
        return (unit[:, None] - unit).square().sum(-1).diagonal()

    x = fl.tensor(np.random.default_rng(0).normal(size=(8, 16)).astype("float32"))
    assert fl.jit(distances)(x).tolist() == [0] * 8
