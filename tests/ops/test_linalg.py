"""What random matrices cannot show: singular points, repeated values and failed factorisations."""

import itertools
from math import inf, nan

import jax
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import linalg
from tests.oracle import assert_close

pytestmark = pytest.mark.usefixtures("x64")

LONG = pytest.mark.exhaustive
SINGULAR = np.array([[1.0, 2.0], [2.0, 4.0]])
INDEFINITE = np.array([[1.0, 3.0], [3.0, 1.0]])
DEFINITE = np.array([[2.0, 1.0], [1.0, 3.0]])


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def with_spectrum(*values):
    """A symmetric matrix with these eigenvalues, up to rounding."""
    q = np.linalg.qr(noise(len(values), len(values)))[0]
    return q * np.array(values) @ q.T


def gradients(f, point):
    """The gradient by reverse mode and by forward mode."""
    both = fl.jit(lambda x: (fl.grad(f)(x), fl.jacfwd(f)(x)))
    return [np.asarray(gradient) for gradient in both(fl.tensor(point))]


def curvatures(f, point, direction):
    """The Hessian times `direction`, by each pair of modes that has a reverse pass."""
    v = fl.tensor(direction)

    def products(x):
        return (
            fl.jvp(fl.grad(f), (x,), (v,))[1],
            fl.grad(lambda x: (fl.grad(f)(x) * v).sum())(x),
            fl.grad(lambda x: fl.jvp(f, (x,), (v,))[1])(x),
        )

    return [np.asarray(product) for product in fl.jit(products)(fl.tensor(point))]


def assert_all_close(results, want, tolerance=1e-8):
    for result in results:
        assert_close(result, want, tolerance)


def assert_derivatives_match_differences(f, point, order):
    step, gradient, value = 1e-5, fl.jit(fl.grad(f)), fl.jit(f)

    def difference(g, direction):
        ahead, behind = (np.asarray(g(fl.tensor(point + h * direction))) for h in (step, -step))
        assert np.isfinite(ahead).all()
        return (ahead - behind) / (2 * step)

    axes = np.eye(point.size).reshape(-1, *point.shape)
    want = np.reshape([difference(value, axis) for axis in axes], point.shape)
    assert_all_close(gradients(f, point), want, 1e-6)
    if order == 2:
        direction = noise(*point.shape, seed=1)
        assert_all_close(curvatures(f, point, direction), difference(gradient, direction), 1e-6)


# Singular matrices


def leibniz(a):
    """The determinant as the polynomial that it is, for JAX to differentiate."""
    rows = np.arange(len(a))
    orders = np.array(list(itertools.permutations(rows)))
    signs = np.linalg.det(np.eye(len(a))[orders])
    entries = a[rows, orders]
    return (signs * entries[:, 0] * entries[:, 1] * entries[:, 2]).sum()


def test_det_has_its_derivatives_at_every_rank():
    exact = [np.diag(d) for d in ([0.0, 0, 0], [0.0, 2, 0], [3.0, 0, 2], [1.0, 1, 1])]
    rounded = [noise(3, rank) @ noise(rank, 3, seed=1) for rank in (1, 2)]
    batch, direction = np.stack(exact + rounded), noise(6, 3, 3)
    gradient = jax.vmap(jax.grad(leibniz))
    want, curvature = jax.jit(lambda: jax.jvp(gradient, (batch,), (direction,)))()
    total = lambda a: linalg.det(a).sum()
    assert_all_close(gradients(total, batch), want)
    assert_all_close(curvatures(total, batch, direction), curvature)


def test_det_has_a_gradient_where_it_underflows():
    gradient = fl.grad(linalg.det)(fl.diag(fl.tensor([1e-30, 1e-30, 1.0])))
    np.testing.assert_allclose(gradient, np.diag([1e-30, 1e-30, 0]), rtol=1e-4)


def test_det_of_a_singular_complex_matrix_has_its_cofactors_as_gradient():
    a = fl.tensor([[1, 2j], [2j, -4]])
    assert_close(fl.grad(lambda a: linalg.det(a).real)(a), np.complex64([[-4, 2j], [2j, 1]]))


def test_slogdet_of_a_singular_matrix_has_no_gradient():
    assert [x.item() for x in linalg.slogdet(fl.tensor(SINGULAR))] == [0, -inf]
    assert np.isnan(gradients(lambda a: linalg.slogdet(a).logabsdet, SINGULAR)).all()


def test_slogdet_forward_over_forward():
    def slope(f):
        return lambda t: fl.jvp(f, (t,), (fl.ones_like(t),))[1]

    f = lambda t: linalg.slogdet(fl.diag(fl.tensor([1.0, 3.0]) + t)).logabsdet
    assert fl.jit(slope(slope(f)))(fl.tensor(1.0)).item() == pytest.approx(-1 / 4 - 1 / 16)


def test_pinv_is_smooth_along_matrices_of_one_rank():
    """The point has a zero singular value, and two equal ones."""
    weights = fl.tensor(noise(3, 3))
    f = lambda factors: (linalg.pinv(factors[0] @ factors[1].mT, rtol=1e-10) * weights).sum()
    assert_derivatives_match_differences(f, np.stack([np.eye(3, 2)] * 2), order=2)


def test_lu_has_a_gradient_when_only_the_last_pivot_is_zero():
    f = lambda a: (linalg.lu_factor_ex(a).LU * fl.tensor(DEFINITE)).sum()
    assert_derivatives_match_differences(f, SINGULAR, order=1)


NORMS = {
    "2": linalg.vector_norm,
    "1": lambda x: linalg.vector_norm(x, 1),
    "0.5": lambda x: linalg.vector_norm(x, 0.5),
    "3": lambda x: linalg.vector_norm(x, 3),
    "inf": lambda x: linalg.vector_norm(x, inf),
    "cdist": lambda x: fl.cdist(x, x).sum(),
}


@pytest.mark.parametrize("norm", NORMS.values(), ids=NORMS)
def test_norms_are_flat_at_zero(norm):
    zero = np.zeros((2, 2))
    assert_all_close(gradients(norm, zero) + curvatures(norm, zero, noise(2, 2)), zero)


def test_a_norm_is_smooth_where_only_some_entries_are_zero():
    f = lambda x: linalg.vector_norm(x) + linalg.vector_norm(x, 4)
    assert_derivatives_match_differences(f, np.array([0.0, 3.0, -1.0]), order=2)


def test_normalize_divides_a_zero_vector_by_eps():
    assert_all_close(gradients(lambda x: F.normalize(x, 2, 0, 0.5).sum(), np.zeros(2)), [2.0, 2.0])


# Repeated eigenvalues and singular values


def eigh(a):
    return linalg.eigh((a + a.mT) / 2)


def top_eigenvector(a):
    v = eigh(a).eigenvectors[:, -1]
    return v[0] * v[2]


def top_singular_vectors(a):
    u, _, vh = linalg.svd(a)
    return u[0, 0] * vh[0, 2]


def top_general_eigenvector(a):
    w, v = linalg.eig(a)
    top = v[:, w.real.argmax()]
    return (top[0] * top[2].conj()).real


def test_symmetric_functions_of_repeated_values_have_their_gradients():
    point = with_spectrum(2, 2, 3)

    def squares(a):
        spectra = eigh(a)[0], linalg.eigvalsh(a), linalg.svd(a).S, linalg.svdvals(a)
        return sum((w**2).sum() for w in (*spectra, linalg.eigvals(a).real))

    assert_all_close(gradients(squares, point), 5 * 2 * point)


@pytest.mark.parametrize("f", [top_eigenvector, top_singular_vectors, top_general_eigenvector])
@pytest.mark.parametrize("point", [np.diag([1.0, 1, 3]), with_spectrum(0, 0, 3)], ids=["1", "0"])
def test_unused_repeated_values_do_no_harm(f, point):
    assert_derivatives_match_differences(f, point, order=1)


def rebuilt_by_eigh(a):
    w, v = eigh(a)
    return v * w @ v.mT


def rebuilt_by_svd(a):
    u, s, vh = linalg.svd(a)
    return u * s @ vh


def rebuilt_by_eig(a):
    w, v = linalg.eig(a)
    return linalg.solve(v, v * w, left=False).real


@pytest.mark.parametrize("rebuild", [rebuilt_by_eigh, rebuilt_by_svd, rebuilt_by_eig])
def test_the_vectors_of_repeated_values_give_nan(rebuild):
    """Whether the values are equal exactly or up to rounding; and for that matrix alone."""
    batch = np.stack([np.diag([2.0, 2, 3]), with_spectrum(2, 2, 3), with_spectrum(1, 2, 3)])
    weights = with_spectrum(-1, 4, 5)[::-1, ::-1].copy()
    loss = lambda a: (rebuild(a) * fl.tensor(weights)).sum()
    for gradient in gradients(loss, batch[0]):
        assert np.isnan(gradient[0, 1])
    gradient = np.asarray(fl.jit(fl.vmap(fl.grad(loss)))(fl.tensor(batch)))
    assert np.isnan(gradient[:2]).all()
    assert_close(gradient[2], weights)


def function_by_eigh(f, a):
    w, v = eigh(a)
    return v * f(w) @ v.mT


def function_by_svd(f, a):
    u, s, vh = linalg.svd((a + a.mT) / 2)
    return u * f(s) @ vh


def function_by_eig(f, a):
    w, v = linalg.eig((a + a.mT) / 2)
    return linalg.solve(v, v * f(w), left=False).real


MATRIX_FUNCTIONS = [function_by_eigh, function_by_svd, function_by_eig]


@pytest.mark.parametrize("function", MATRIX_FUNCTIONS)
def test_a_function_that_is_zero_at_a_repeated_value_gives_nan(function):
    """log(1) is 0, so the vectors get no cotangent, though the loss depends on how they mix."""
    loss = lambda a, weights: (function(fl.log, a) * weights).sum()
    both = fl.jit(lambda *args: (fl.grad(loss)(*args), fl.jacfwd(loss)(*args)))
    one_entry = np.zeros((3, 3))
    one_entry[0, 1] = 1
    for values, weights in itertools.product([[1.0, 1, 1], [1.0, 1, 3]], [noise(3, 3), one_entry]):
        for gradient in both(fl.tensor(np.diag(values)), fl.tensor(weights)):
            assert gradient[0, 1].isnan()


def test_a_top_eigenpair_has_a_gradient_beside_repeated_values():
    def loss(a):
        w, v = eigh(a)
        return w[-1] * v[0, -1] * v[2, -1]

    assert_derivatives_match_differences(loss, np.diag([0.0, 0, 3]), order=1)


def test_a_zero_singular_value_of_a_tall_matrix_gives_nan_if_it_is_used():
    def loss(a):
        u, s, vh = linalg.svd(a, full_matrices=False)
        return (u * s @ vh).sum()

    assert fl.grad(loss)(fl.tensor([[2.0, 0], [0, 0], [0, 0]])).isnan().any()


def unevenly_scaled_covariance():
    """As for measurements in different units: the variances run from 0.01 to 100,000."""
    samples = noise(200, 8) @ (np.eye(8) + 0.2 * noise(8, 8, seed=1))
    return np.cov(samples.T * np.array([300, 15, 3, 1, 0.3, 0.2, 0.15, 0.1])[:, None])


SPREAD_OUT = {
    "diagonal": lambda: np.diag([1.0, 4, 9e6]),
    "units": unevenly_scaled_covariance,
    "crowded": lambda: with_spectrum(*np.linspace(1, 1.2, 49), 1e4),
}


@pytest.mark.default_flags
@pytest.mark.parametrize("function", MATRIX_FUNCTIONS)
@pytest.mark.parametrize(
    "matrix", ["units", *(pytest.param(m, marks=LONG) for m in ("diagonal", "crowded"))]
)
def test_small_values_are_told_apart_beside_a_large_one(function, matrix, exhaustive):
    a = SPREAD_OUT[matrix]().astype("float32")
    weights = noise(*a.shape).astype("float32")
    w, v = np.linalg.eigh(a.astype("float64"))
    root = np.sqrt(w)
    slopes = -1 / (np.outer(root, root) * np.add.outer(root, root))  # of w ** -0.5, between values
    want = v @ (v.T @ (weights + weights.T) / 2 @ v * slopes) @ v.T
    loss = lambda a: (function(fl.rsqrt, a) * fl.tensor(weights)).sum()
    for gradient in gradients(loss, a) if exhaustive else [fl.jit(fl.grad(loss))(a)]:
        assert np.linalg.norm(np.asarray(gradient) - want) < 5e-3 * np.linalg.norm(want)


@pytest.mark.parametrize("function", MATRIX_FUNCTIONS)
def test_small_values_that_only_rounding_has_split_give_nan(function):
    gradient = fl.jit(fl.grad(lambda a: function(fl.exp, a)[0, 1]))
    # Of singular values, exp has a true slope of 1 / small, beside which the rounding is no error.
    for small in (0, 0.1) if function is function_by_svd else (0, 1e-5, 1e-3, 0.1):
        a = with_spectrum(small, small, 3).astype("float32")
        assert gradient(fl.tensor(a)).isnan().all(), small


def test_a_defective_eigenvalue_gives_nan_and_its_neighbour_does_not():
    jordan = np.array([[1.0, 1, 2], [0, 1, 1], [0, 0, 3]])
    for gradient in gradients(lambda a: (linalg.eigvals(a).real ** 2).sum(), jordan):
        assert np.isnan(gradient[1, 0])
    assert_derivatives_match_differences(lambda a: linalg.eigvals(a).real.max(), jordan, order=1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_repeat_is_found_through_the_rounding_of_a_large_matrix(dtype):
    a = fl.tensor(with_spectrum(*np.linspace(0.1, 0.9, 98), 1, 1).astype(dtype))
    assert fl.grad(lambda a: linalg.eigh(a).eigenvectors[0, -1] ** 2)(a).isnan().all()
    assert fl.grad(lambda a: linalg.svd(a).U[0, 0] ** 2)(a).isnan().all()


@pytest.mark.parametrize("basis", [lambda a: linalg.svd(a).U, lambda a: linalg.qr(a, "complete").Q])
def test_one_extra_column_has_a_gradient_and_two_have_none(basis):
    f = lambda a: basis(a)[0, -1] ** 2
    assert_derivatives_match_differences(f, noise(3, 2), order=1)
    assert fl.grad(f)(fl.tensor(noise(4, 2))).isnan().all()


@pytest.mark.parametrize(
    "f", [lambda a: linalg.eigvalsh((a + a.mT) / 2)[-1], lambda a: linalg.svdvals(a)[0]]
)
def test_a_simple_value_has_a_hessian_beside_repeated_ones(f):
    assert_derivatives_match_differences(f, with_spectrum(1, 1, 3), order=2)


def test_the_hessian_of_repeated_values_is_nan():
    f = lambda a: (linalg.eigvalsh(a) ** 2).sum()
    assert np.isnan(curvatures(f, np.eye(2), DEFINITE)).all()


@pytest.mark.parametrize(
    "values_of",
    [
        linalg.eigvalsh,
        pytest.param(lambda a: eigh(a)[0], marks=LONG),
        pytest.param(linalg.svdvals, marks=LONG),
        pytest.param(lambda a: linalg.eigvals(a).real, marks=LONG),
    ],
    ids=["eigvalsh", "eigh", "svdvals", "eigvals"],
)
def test_the_hessian_is_nan_where_the_loss_is_stationary_in_repeated_values(values_of):
    """The direction only mixes the two equal values, so it moves neither to first order."""
    mixing = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, 0]])
    f = lambda a: values_of(a).log().square().sum()
    for values in ([1.0, 1, 1], [1.0, 1, 3]):
        for product in curvatures(f, np.diag(values), mixing):
            assert np.isnan(product[0, 1])


@pytest.mark.default_flags
def test_lstsq_keeps_the_rank_if_told_that_it_is_full():
    years = 2000 + fl.arange(200.0) / 8
    a = fl.stack([fl.ones(200), years], 1)
    line = linalg.lstsq(a, 0.5 * years - 997, driver="gels").solution
    np.testing.assert_allclose(line, [-997, 0.5], rtol=1e-3)


# Failed factorisations

NOT_FINITE = np.array([[1.0, nan], [0.0, 1.0]])
FAILURES = {
    "cholesky": (linalg.cholesky, INDEFINITE),
    "cholesky_inverse": (fl.cholesky_inverse, np.diag([0.0, 1.0])),
    "inv": (linalg.inv, SINGULAR),
    "solve": (lambda a: linalg.solve(a, fl.ones(2, dtype=a.dtype)), SINGULAR),
    "matrix_power": (lambda a: linalg.matrix_power(a, -2), SINGULAR),
    "lu_factor": (lambda a: linalg.lu_factor(a).LU, SINGULAR),
    "svd": (lambda a: linalg.svd(a).U, NOT_FINITE),
    "eig": (lambda a: linalg.eig(a).eigenvectors, NOT_FINITE),
    "pinv": (linalg.pinv, NOT_FINITE),
    "lstsq": (lambda a: linalg.lstsq(a, a).solution, NOT_FINITE),
}


@pytest.mark.parametrize(("f", "bad"), FAILURES.values(), ids=FAILURES)
def test_a_failure_raises_where_values_are_known_and_is_nan_elsewhere(f, bad):
    batch = fl.tensor(np.stack([DEFINITE, bad]))
    for run in (f, fl.checked(fl.jit(f))):
        with pytest.raises(fl.LinAlgError, match="matrix 1 of the batch"):
            run(batch)
    for run in (fl.jit(f), fl.vmap(f)):
        good, failed = run(batch)
        assert good.isfinite().all()
        assert failed.isnan().all()


def test_a_failure_raises_under_grad():
    with pytest.raises(fl.LinAlgError, match="order 2"):
        fl.grad(lambda a: linalg.cholesky(a).sum())(fl.tensor(INDEFINITE))


def test_info_is_the_order_of_the_first_bad_minor():
    batch = fl.diag_embed(1 - 2 * fl.eye(6, 5))
    assert linalg.cholesky_ex(batch).info.tolist() == [1, 2, 3, 4, 5, 0]


def logabsdet_ex(a):
    sign, size = linalg.slogdet(a)
    return size[..., None, None], sign == 0


@pytest.mark.parametrize("attempt", [linalg.cholesky_ex, linalg.inv_ex, logabsdet_ex])
def test_a_failure_that_is_masked_out_spoils_no_derivative(attempt):
    def loss(a):
        result, info = attempt((a + a.mT) / 2)
        return fl.where(info == 0, result.sum((-2, -1)), 0).sum()

    batch, direction = np.stack([DEFINITE, SINGULAR]), noise(2, 2, 2)
    results = gradients(loss, batch) + curvatures(loss, batch, direction)
    for good, failed in results:
        assert np.isfinite(good).all()
        assert good.any()
        assert not failed.any()


@pytest.mark.parametrize("attempt", [linalg.cholesky_ex, linalg.inv_ex])
def test_a_failure_that_is_used_has_a_nan_gradient(attempt):
    assert fl.grad(lambda a: attempt(a)[0].sum())(fl.tensor(SINGULAR)).isnan().all()


def test_the_derivative_of_a_condition_number_by_the_inverse():
    """PyTorch's raises, so finite differences are the reference."""
    assert fl.gradcheck(lambda a: fl.linalg.cond(a, 1), (fl.tensor([[2.0, 1.0], [0.5, -3.0]]),))


@pytest.mark.parametrize("shape", [(2, 4), (4, 2)])
def test_unused_extra_vectors_of_a_full_svd_leave_the_hessian_finite(shape, x64):
    def loss(a, full):
        u, s, vh = linalg.svd(a, full)
        return (u[:, :2] @ vh[:2]).sin().sum() + s.prod()

    a = fl.randn(shape, key=0).double()
    full, thin = fl.jit(lambda a: [fl.hessian(loss)(a, full) for full in (True, False)])(a)
    assert_close(full, thin)
