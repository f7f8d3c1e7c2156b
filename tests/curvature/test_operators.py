"""The Hessian, the GGN and the empirical Fisher, against the whole matrices."""

import functools
import weakref

import jax
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import _jax, curvature, nn
from functorch_lite.curvature import _problem
from tests.curvature.problems import call, draw, flat, labels, mlp_problem, normal, whole
from tests.oracle import assert_close

pytestmark = pytest.mark.usefixtures("x64")
slow = functools.partial(pytest.param, marks=pytest.mark.exhaustive)


@pytest.mark.parametrize("name", ["hessian", "ggn", "empirical_fisher"])
def test_against_the_whole_matrix(name, exhaustive):
    problem = mlp_problem((4, 2) if exhaustive or name == "hessian" else (3, 3))
    operator, want = getattr(curvature, name)(*problem), whole(name, *problem)
    vector = jax.tree.map(lambda x: np.sin(np.asarray(x)), problem[2])
    product = operator @ vector
    assert list(product) == list(problem[2])
    assert_close(flat(product), want @ flat(vector))
    assert_close(operator.to_scipy() @ flat(vector), want @ flat(vector))
    solution = operator.solve(vector, damping=2.0)
    assert_close(flat(solution), np.linalg.solve(want + 2 * np.eye(28), flat(vector)))
    if name != "hessian":
        assert_close(flat(operator.diagonal()), want.diagonal())
        assert_close(operator.trace(), want.trace())
    if exhaustive:
        assert_close(operator.dense(), want)


def quadratic(values):
    """An operator with these eigenvalues, and its matrix."""
    basis = np.linalg.qr(normal(len(values), len(values)))[0]
    matrix = (basis * values) @ basis.T
    f = lambda w, x: x[0] @ w @ w / 2
    batches = [(matrix[None], None)]
    return curvature.hessian(f, lambda out, y: out, fl.zeros(80, dtype=fl.float64), batches), matrix


SPECTRUM = np.array([-9, *np.linspace(-1, 1, 74), 2, 3, 3, 3, 5])


def test_eigh_gives_the_most_positive_values_as_often_as_they_occur():
    operator, matrix = quadratic(SPECTRUM)
    values, vectors = map(np.asarray, operator.eigh(5))
    assert_close(values, SPECTRUM[-5:])
    assert_close(vectors @ matrix, values[:, None] * vectors)
    assert_close(vectors @ vectors.T, np.eye(5), scale=1)
    assert_close(operator.dense(), matrix)
    assert_close(operator.eigh(80)[0], SPECTRUM)


@pytest.mark.parametrize("rank", [0, 2])
def test_eigh_beyond_the_rank(rank):
    spectrum = np.array([0] * (80 - rank) + [1e-12] * rank)
    assert_close(quadratic(spectrum)[0].eigh(4)[0], spectrum[-4:], scale=1e-12)


def test_estimates_are_unbiased_and_follow_the_key():
    operator, matrix = quadratic(SPECTRUM)
    spread = np.sqrt(((matrix**2).sum(1) - matrix.diagonal() ** 2) / 6400)
    errors = (np.asarray(operator.diagonal(samples=6400, key=0)) - matrix.diagonal()) / spread
    assert 0.7 < errors.std() < 1.3 and abs(errors).max() < 4.5
    assert_close(operator.trace(key=1), flat(operator.diagonal(samples=100, key=1)).sum())
    assert operator.trace(key=1).item() != operator.trace(key=2).item()


def test_the_spectral_density_counts_the_eigenvalues():
    operator, _ = quadratic(SPECTRUM)
    points, density = map(np.asarray, operator.spectral_density(samples=64))
    for low, high in [(-10, 6), (-10, -8), (-1.5, 1.5), (2.5, 4)]:
        inside = (low < points) & (points < high)
        count = 80 * np.trapezoid(density * inside, points)
        assert count == pytest.approx(((low < SPECTRUM) & (high > SPECTRUM)).sum(), abs=0.8)
    figure = pytest.importorskip("matplotlib.figure").Figure()
    assert operator.plot(steps=10, samples=64, ax=figure.subplots()) is figure
    assert len(figure.axes[0].lines) == 1


def test_a_solve_that_does_not_converge_says_so():
    operator, _ = quadratic(np.array([0, *np.geomspace(1e-3, 1, 79)]))
    with pytest.raises(fl.LinAlgError, match="did not converge in 3 steps"):
        operator.solve(np.ones(80), damping=1e-3, max_steps=3)
    with pytest.raises(fl.LinAlgError, match="did not converge"):
        operator.solve(np.ones(80), max_steps=200)
    with pytest.raises(fl.LinAlgError, match="NaN"):
        quadratic(SPECTRUM * np.nan)[0].solve(np.ones(80))
    assert not flat(operator.solve(np.zeros(80))).any()


def test_frozen_leaves_are_left_out():
    f, loss, params, batches = mlp_problem((3, 3))
    want = whole("ggn", f, loss, params, batches)[4:, 4:]
    params = params | {"b": fl.Var(params["b"], requires_grad=False), "step": fl.tensor(3)}
    values, vectors = curvature.ggn(f, loss, params, batches).eigh(2)
    assert_close(values, np.linalg.eigvalsh(want)[-2:])
    assert vectors["b"].shape == (2, 4) and not flat(vectors["b"]).any()
    rows = flat([vectors["v"], vectors["w"]], (2,))
    assert_close(rows @ want, np.asarray(values)[:, None] * rows)


@pytest.mark.parametrize("outputs", [2, slow(37)])  # the many go in chunks
def test_the_diagonal_for_a_loss_that_is_not_convex(outputs):
    f, loss = lambda p, x: (x @ -p["w"]).tanh(), lambda out, y: (3 * out - y).cos().mean()
    problem = f, loss, draw(w=(3, outputs)), [(normal(4, 3), normal(4, outputs, seed=1))]
    want = whole("ggn", *problem).diagonal()
    assert want.min() < 0 < want.max()
    assert_close(flat(curvature.ggn(*problem).diagonal()), want)


SETTINGS = {"scale": 1.0}


def scaled(x):
    return SETTINGS["scale"] * x


def test_a_new_operator_compiles_nothing_unless_its_function_differs(monkeypatch):
    calls, compiled = [], []

    def product(weight, gain=1):
        def f(w, x):
            calls.append(None)
            return scaled(x @ w) * gain

        batches = [(np.eye(2), np.zeros(2))]
        operator = curvature.hessian(f, nn.MSELoss(), np.full(2, weight), batches)
        return (operator @ np.ones(2)).tolist()

    assert product(1.0) == [1, 1]
    _jax.on_compilation(compiled.append)
    traces = len(calls)
    assert product(2.0) == [1, 1] and len(calls) == traces and not compiled
    assert product(1.0, gain=2) == [4, 4]
    monkeypatch.setitem(SETTINGS, "scale", 3.0)
    assert product(1.0) == [9, 9]


def test_one_batch_is_held_at_a_time_and_progress_shows(monkeypatch, capsys):
    f, loss, params, batches = mlp_problem((3, 3))
    given = []

    class Loader:
        def __iter__(self):
            for x, y in batches * 2:
                assert sum(ref() is not None for ref in given) <= 1
                x = x.copy()
                given.append(weakref.ref(x))
                yield x, y

    curvature.ggn(f, loss, params, batches) @ params
    assert not capsys.readouterr().err
    monkeypatch.setattr(_problem, "_SECONDS_BEFORE_PROGRESS", 0)
    curvature.ggn(f, loss, params, Loader(), progress=False) @ params
    assert not capsys.readouterr().err
    curvature.ggn(f, loss, params, Loader()) @ params
    assert "ggn" in capsys.readouterr().err


def centred(p, x):
    return (x - x.mean(0)) @ p["w"]


def test_examples_that_affect_each_other():
    params, batches = draw(w=(3, 2)), [(normal(4, 3), normal(4, 2))]
    with pytest.raises(fl.TransformError, match="must be independent"):
        curvature.empirical_fisher(centred, F.mse_loss, params, batches) @ params
    with pytest.raises(fl.TransformError, match="affect each other"):
        curvature.ggn(lambda p, x: x @ p["w"], lambda out, y: out.var(), params, batches).trace()


class Shrinking(list):
    def __iter__(self):
        self.pop()
        return super().__iter__()


def twice(operator, vector):
    return operator @ (operator @ vector)


@pytest.mark.parametrize(
    ("error", "mention", "use"),
    [
        (fl.ArgumentError, "again and again", lambda ggn, p, data: ggn(p, iter(data))),
        (fl.ArgumentError, "no examples", lambda ggn, p, data: ggn(p, []) @ p),
        (fl.ArgumentError, r"\[\(x, y\)\]", lambda ggn, p, data: ggn(p, data[0]) @ p),
        (fl.ArgumentError, "on the next", lambda ggn, p, d: twice(ggn(p, Shrinking(d * 2)), p)),
        (fl.ArgumentError, "only 28", lambda ggn, p, data: ggn(p, data).eigh(29)),
        (fl.ArgumentError, "samples must", lambda ggn, p, data: ggn(p, data).trace(samples=0)),
        (fl.ArgumentError, "0 or more", lambda ggn, p, data: ggn(p, data).solve(p, damping=-1)),
        (fl.TransformError, "structure", lambda ggn, p, data: ggn(p, data) @ {"w": p["w"]}),
        (fl.TransformError, "outside", lambda ggn, p, data: fl.jit(ggn(p, data).solve)(p)),
        (fl.ShapeError, "10,000", lambda ggn, p, data: ggn(np.zeros(10_001), data).dense()),
        (fl.DTypeError, "must be real", lambda ggn, p, data: ggn(np.zeros(2, complex), data)),
        (fl.DTypeError, "no trainable", lambda ggn, p, data: ggn(np.zeros(2, int), data)),
    ],
)
def test_bad_input(error, mention, use):
    f, loss, params, batches = mlp_problem((3, 3))
    with pytest.raises(error, match=mention):
        use(functools.partial(curvature.ggn, f, loss), params, batches)


def test_a_model_in_training_mode_is_told_to_leave_it():
    with fl.rng(0):
        model = nn.Sequential(nn.Linear(3, 3, dtype=fl.float64), nn.Dropout())
        with pytest.raises(fl.RandomnessError, match=r"with_mode\(False\)"):
            curvature.ggn(call, F.cross_entropy, model, [(normal(4, 3), labels(3, 4))]) @ model
