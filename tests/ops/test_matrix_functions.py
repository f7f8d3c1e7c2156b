"""`matrix_function`, `matrix_sqrt`, `matrix_log` and `polar`, as the gaps in a spectrum close.

The oracle needs no eigenvectors: a function of `[[A, E, 0], [0, A, E], [0, 0, A]]` holds the first
derivative along `E`, and half of the second. SciPy computes it in float64.
"""

import jax
import numpy as np
import pytest
import scipy.linalg

import functorch_lite as fl
from functorch_lite.linalg import matrix_function, matrix_log, matrix_sqrt, polar
from tests.oracle import assert_close

GAPS = [*np.geomspace(1, 1e-8, 33), 0]
RNG = np.random.default_rng(0)
Q, P = (np.linalg.qr(RNG.normal(size=(4, 4)))[0] for _ in range(2))
E = RNG.normal(size=(4, 4))
SYMMETRIC = E + E.T


def single(x):
    return fl.tensor(np.asarray(x), dtype=fl.float32)


def along(f, e):
    return lambda a: fl.jvp(f, (a,), (e,))[1]


def by_blocks(f, a, e):
    n = len(a)
    top = f(np.kron(np.eye(3), a) + np.kron(np.eye(3, k=1), e))[:n].real
    return top[:, :n], top[:, n : 2 * n], 2 * top[:, 2 * n :]


def worst(got, want, scale=0):
    """The largest error of any matrix, relative to that matrix or to `scale`."""
    sizes = np.maximum(abs(want).max((-2, -1)), scale)
    return float((abs(np.asarray(got) - want).max((-2, -1)) / sizes).max())


FUNCTIONS = {
    "sqrt": (matrix_sqrt, scipy.linalg.sqrtm, [1e-6, 1, 1e6]),
    "log": (matrix_log, scipy.linalg.logm, [1e-6, 1, 1e6]),
    "exp": (lambda a: matrix_function(a, fl.exp), scipy.linalg.expm, [1e-3, 1, 20]),
    "sin": (lambda a: matrix_function(a, fl.sin), scipy.linalg.sinm, [1e-2, 1, 30]),
}


@pytest.mark.default_flags
@pytest.mark.filterwarnings("ignore:logm result")
@pytest.mark.parametrize(
    "name",
    ["log", "sin", *(pytest.param(x, marks=pytest.mark.exhaustive) for x in ["sqrt", "exp"])],
)
def test_float32_as_a_gap_closes(name):
    ours, theirs, scales = FUNCTIONS[name]
    spectra = [s * np.array([1, 1 + gap, 1 + 1.7 * gap, 1 + gap]) for s in scales for gap in GAPS]
    spectra += [s * np.array([1, 1 + gap, 2, 0.3]) for s in scales for gap in GAPS]
    matrices = single([(Q * w) @ Q.T for w in spectra])
    matrices = (matrices + matrices.mT) / 2
    sizes = np.array(spectra)[:, :1, None]
    e = single(sizes * SYMMETRIC)

    @fl.jit
    def orders(a):
        return ours(a), *fl.jvp(along(ours, e), (a,), (e,))

    pairs = zip(np.asarray(matrices, float), np.asarray(e, float))
    want = np.stack([by_blocks(theirs, a, e) for a, e in pairs], 1)
    scale = name == "log"  # near the identity, the logarithm is a difference of terms of size 1
    errors = [worst(*pair, scale) for pair in zip(orders(matrices), want)]
    assert max(errors) < 1e-3


@pytest.mark.default_flags
def test_polar_in_float32_as_a_gap_closes():
    rotation = np.linalg.qr(P[:3, :3])[0]
    matrices = single([(Q[:, :3] * [1, 1 + gap, 1 + 2 * gap]) @ rotation for gap in GAPS])
    e, h = single(E[:, :3]).expand_as(matrices), 1e-4
    both = lambda a: fl.cat(polar(a), -2)
    got = fl.jit(lambda a: (both(a), *fl.jvp(along(both, e), (a,), (e,))))(matrices)
    low, mid, high = (
        np.array([np.vstack(scipy.linalg.polar(a + t * E[:, :3])) for a in np.asarray(matrices)])
        for t in (-h, 0, h)
    )
    want = mid, (high - low) / (2 * h), (high - 2 * mid + low) / h**2
    errors = [worst(*pair) for pair in zip(got, want)]
    assert max(errors) < 1e-3


def test_the_logarithm_at_the_identity(exhaustive):
    eye = fl.eye(3)
    loss = lambda e: matrix_log(eye + e * (1 - eye)).square().sum()
    modes = [fl.grad, lambda f: along(f, fl.tensor(1.0))]
    each = lambda e: [outer(inner(loss))(e) for outer in modes for inner in modes]
    assert fl.stack(fl.jit(each)(fl.tensor(0.0))).tolist() == pytest.approx([12] * 4)
    if exhaustive:  # the loss is log(1 + 2e)^2 + 2 log(1 - e)^2
        assert fl.jit(fl.grad(fl.grad(fl.grad(loss))))(fl.tensor(0.0)).item() == pytest.approx(-36)


@pytest.mark.exhaustive
def test_a_complex_function_of_what_it_closes_over(x64):
    """The gradients are those of `matrix_exp`, at repeated eigenvalues, and Hermitian."""
    a, t = fl.tensor((Q * [1.0, 1.0, 1.0, 2.0]) @ Q.T), fl.tensor(0.3 + 0.7j, dtype=fl.cdouble)
    count = fl.tensor(2)

    def orders(evolve):
        loss = lambda a, t: (evolve(a, t) * fl.tensor(E + 1j * P)).real.sum()
        gradient = fl.grad(loss, (0, 1))
        return fl.jit(lambda *x: fl.jvp(gradient, x, (fl.tensor(SYMMETRIC), 1j * t)))(a, t)

    got = orders(lambda a, t: matrix_function(a, lambda w: (t * w * count).exp()))
    want = orders(lambda a, t: (t * (a + a.T)).matrix_exp())
    for x, y in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert_close(x, y)


@pytest.mark.parametrize(
    ("fn", "values", "slope"),
    [
        (fl.sign, [-1, 3], 0.5),  # its slope is 0 wherever one looks
        (lambda w: fl.nn.functional.softshrink(w, 0.1), [-1, 3], 0.95),
        (fl.relu, [-1e-9, 3e-9], 0.75),
        (lambda w: w.exp() - 1, [0, 1e-7], 1),  # its values are all rounding
        (lambda w: w**2.0, [-2, -2], -4),
        (fl.sqrt, [0, 4], 0.5),
    ],
)
def test_kinks_steps_and_cancellation(fn, values, slope):
    corner = fl.jit(fl.grad(lambda a: matrix_function(a, fn)[0, 1]))
    assert_close(corner(single(np.diag(values))), single([[0, slope / 2], [slope / 2, 0]]))


@pytest.mark.exhaustive
def test_a_slope_that_cancels_leaves_the_second_derivative_small():
    """In the tail of tanh, the slope 1 - tanh^2 has few digits."""
    fn = lambda w: w.sinh() / w.cosh()
    a = single([np.diag([6, 6 + gap]) for gap in GAPS])
    e = (1 - fl.eye(2)).expand_as(a)
    assert fl.jit(along(along(lambda a: matrix_function(a, fn), e), e))(a).abs().max() < 1e-4


def test_a_new_function_or_number_compiles_nothing(caplog):
    run = lambda a, c: fl.grad(lambda a: matrix_function(a, lambda w: (c * w).exp())[0, 0])(a)
    a = fl.zeros(2, 2)
    assert run(a, 2.0).tolist()[0][0] == 2
    with jax.log_compiles():
        assert run(a, 3.0).tolist()[0][0] == 3
    assert "Compiling" not in caplog.text


def test_the_square_root_of_a_singular_matrix():
    a = single((Q * [0, 0, 1, 4]) @ Q.T)
    assert_close(matrix_sqrt(a) @ matrix_sqrt(a), a)


def test_empty_matrices_and_half_precision():
    for f in (matrix_log, lambda a: matrix_function(a, fl.exp), lambda a: polar(a).U):
        for a in (fl.ones(0, 2, 2), fl.ones(0, 0), fl.eye(2, dtype=fl.bfloat16)):
            for result in jax.eval_shape(lambda a, f=f: fl.jvp(f, (a,), (a,)), a):
                assert (result.shape, result.dtype) == (a.shape, a.dtype)


@pytest.mark.parametrize(
    ("f", "matrix", "error", "message"),
    [
        (matrix_sqrt, [[1, 0], [0, -1]], fl.LinAlgError, "semidefinite: it has the eigenvalue -1"),
        (matrix_log, [[1, 0], [0, 0]], fl.LinAlgError, "not positive definite"),
        (matrix_log, [[1, 1], [0, 1]], fl.LinAlgError, "not Hermitian"),
        (matrix_log, [[1, 0], [0, np.nan]], fl.LinAlgError, "inf or NaN"),
        (
            lambda a: matrix_function(a, lambda w: w / w.sum()),
            [[1, 0], [0, 2]],
            fl.ArgumentError,
            "matrix_function: fn must be elementwise",
        ),
    ],
)
def test_bad_values_raise_or_give_nan(f, matrix, error, message):
    for raising in (f, fl.checked(fl.jit(f))):
        with pytest.raises(error, match=message):
            raising(single(matrix))
    assert fl.jit(f)(single(matrix)).isnan().all()


def test_a_masked_failure_leaves_the_gradient_finite():
    batch = fl.stack([fl.eye(2), -fl.eye(2)])
    gradient = fl.jit(fl.grad(lambda a: matrix_log(a)[0].sum()))(batch)
    assert gradient.tolist() == [[[1, 1], [1, 1]], [[0, 0], [0, 0]]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: matrix_sqrt(fl.ones(2, 3)), fl.ShapeError, "square"),
        (lambda: matrix_log(fl.eye(2).int()), fl.DTypeError, "int32"),
        (lambda: polar(fl.ones(2)), fl.ShapeError, "a matrix"),
        (lambda: matrix_function(fl.eye(2), "exp"), fl.ArgumentError, "must be a function"),
        (lambda: matrix_function(fl.eye(2), fl.sum), fl.ShapeError, "elementwise"),
        (lambda: matrix_function(fl.eye(2), lambda w: w * fl.ones(2)), fl.ShapeError, "vmap"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_plan_is_saved_and_loaded(tmp_path):
    f = lambda a: matrix_function(a, fl.exp)[0, 1] + matrix_log(a)[0, 1] + polar(a).H[0, 1]
    fl.record(fl.grad(f), fl.eye(2)).plan().save(tmp_path / "plan")
    assert_close(fl.load_plan(tmp_path / "plan")(), (1 - fl.eye(2)) * (fl.e + 2) / 2)


def test_explain_points_here():
    def by_eigh(a):
        w, v = fl.linalg.eigh(a)
        return ((v * w.sqrt()) @ v.T)[0, 1]

    def by_svd(a):
        u, _, vh = fl.linalg.svd(a)
        return (u @ vh)[0, 1]

    assert "linalg.matrix_function" in str(fl.explain(by_eigh, fl.eye(2)))
    assert "linalg.polar" in str(fl.explain(by_svd, fl.eye(2)))
