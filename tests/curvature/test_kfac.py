"""KFAC, against cases in which it is exact and against its own whole matrix."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import curvature, nn
from functorch_lite.curvature import _backward, _directions
from functorch_lite.curvature._batch import Batch
from tests.curvature.problems import (
    call,
    diagonal_blocks,
    draw,
    flat,
    labels,
    mlp_problem,
    normal,
    whole,
)
from tests.oracle import assert_close

pytestmark = pytest.mark.usefixtures("x64")
slow = functools.partial(pytest.param, marks=pytest.mark.exhaustive)
exact = functools.partial(curvature.kfac, kind="exact")


def from_factors(operator, params):
    """The matrix that the factors stand for. `params` is a flat dict."""
    matrix, start = np.zeros(operator.shape), 0
    for path in sorted(params):
        for output, input, index in operator.factors[path]:
            factors = (np.diag(x) if x.ndim == 1 else x for x in map(np.asarray, (output, input)))
            places = start + np.asarray(index).ravel()
            matrix[np.ix_(places, places)] = np.kron(*factors)
        start += params[path].numel()
    return matrix


def test_every_method_agrees_with_the_factors():
    problem = mlp_problem((3, 3))
    operator, params = exact(*problem), problem[2]
    matrix = from_factors(operator, params)
    damped = matrix + 0.1 * np.eye(28)
    assert_close(flat(operator @ params), matrix @ flat(params))
    assert_close(operator.dense(), matrix)
    assert_close(flat(operator.diagonal()), matrix.diagonal())
    assert_close(operator.trace(), matrix.trace())
    assert_close(flat(operator.solve(params, damping=0.1)), np.linalg.solve(damped, flat(params)))
    assert_close(operator.logdet(0.1), np.linalg.slogdet(damped)[1])
    values, vectors = operator.eigh(3)
    assert_close(values, np.linalg.eigvalsh(matrix)[-3:])
    assert_close(flat(vectors, (3,)) @ matrix, flat(values)[:, None] * flat(vectors, (3,)))
    draws = flat(operator.sample(0.1, samples=20_000, key=0), (20_000,))
    assert abs(np.cov((draws @ np.linalg.cholesky(damped)).T) - np.eye(28)).max() < 0.05
    with pytest.raises(fl.LinAlgError, match="singular"):  # softmax ignores a shift of the logits
        operator.logdet()


def test_the_factors_are_averaged_over_all_batches():
    f, loss, params, batches = mlp_problem((3, 3))
    x = np.concatenate([x for x, _ in batches])
    operator = exact(f, loss, params, batches)
    assert_close(operator.factors["w"][0].input, x.T @ x / 6)
    assert_close(operator.factors["b"][0].output, whole("ggn", f, loss, params, batches)[:4, :4])
    assert_close(operator.factors["w"][0].output, operator.factors["b"][0].output)


def test_chunks_of_examples_that_do_not_divide_the_batch(monkeypatch):
    f = lambda p, x: F.linear(F.embedding(x, p["e"]).sum(1).tanh() * p["s"], p["w"])
    params = draw(e=(5, 2), s=(2,), w=(3, 2))
    problem = f, F.cross_entropy, params, [(labels(5, 5, 2), labels(3, 5))]
    want = from_factors(exact(*problem), params)
    monkeypatch.setattr(_backward.Backward, "_chunk_size", lambda *_: 2)
    assert_close(from_factors(exact(lambda p, x: f(p, x), *problem[1:]), params), want)


TOKEN = np.array([[3]])
# With one example and one position, each block is the matrix's own. A case has a function, its
# parameters' shapes, an input, and the parameters that have no Kronecker form.
ONE_POSITION = {
    "embedding, norm and head": (
        lambda x, e, s, w, b: F.linear(F.layer_norm(F.embedding(x, e)[:, 0], (4,), s), w, b),
        {"e": (5, 4), "s": (4,), "w": (3, 4), "b": (3,)},
        TOKEN,
        ["s"],
    ),
    "rearranged, in jax.numpy": (
        lambda x, w, b: fl.Tensor(jnp.tanh(b.array + x.array @ -w.array.T.reshape(4, 3))),
        {"w": (2, 6), "b": (3,)},
        normal(1, 4),
        [],
    ),
    "tied and unused": (
        lambda x, e, u: F.linear(F.embedding(x, e)[:, 0], e),
        {"e": (5, 4), "u": (2,)},
        TOKEN,
        ["e", "u"],
    ),
    "a bias before a product": (
        lambda x, b, w: (x + b) @ w,
        {"b": (4,), "w": (4, 3)},
        normal(1, 4),
        [],
    ),
    "a bias before a broadcast": (
        lambda x, b: ((x + b)[:, :, None] * fl.tensor(normal(3, 5))).sin().sum(2),
        {"b": (3,)},
        normal(1, 3),
        [],
    ),
    "convolution": (
        lambda x, w, b: F.conv2d(x, w, b).flatten(1),
        {"w": (3, 2, 2, 3), "b": (3,)},
        normal(1, 2, 2, 3),
        [],
    ),
    "transposed convolution": (
        lambda x, w: F.conv_transpose1d(x, w).flatten(1),
        {"w": (3, 2, 2)},
        normal(1, 3, 1),
        [],
    ),
    "checkpoint": (
        lambda x, w, b: fl.checkpoint(lambda w, b: F.linear(x, w, b).tanh())(w, b),
        {"w": (3, 4), "b": (3,)},
        normal(1, 4),
        [],
    ),
    "scan": (
        lambda x, w: fl.scan(lambda h, _: ((h @ w).tanh(), None), x, fl.arange(2))[0],
        {"w": (3, 3)},
        normal(1, 3),
        ["w"],
    ),
    "many outputs": (lambda x, w: x @ w, {"w": (2, 37)}, normal(1, 2), []),
}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        (name, kind) if (i, kind) in ((0, "exact"), (1, "empirical")) else slow(name, kind)
        for i, name in enumerate(ONE_POSITION)
        for kind in ("exact", "empirical")
    ],
)
def test_it_is_exact_for_one_example_and_one_position(name, kind):
    layer, shapes, x, diagonal = ONE_POSITION[name]
    params = draw(**shapes)
    problem = lambda p, x: layer(x, **p), F.cross_entropy, params, [(x, np.array([1]))]
    operator = curvature.kfac(*problem, kind=kind)
    assert operator.diagonal_paths == diagonal
    want = diagonal_blocks(
        whole("ggn" if kind == "exact" else "empirical_fisher", *problem), params
    )
    is_diagonal = flat({k: np.full(x.shape, k in diagonal) for k, x in params.items()})
    want[is_diagonal] = np.diag(want.diagonal())[is_diagonal]
    assert_close(from_factors(operator, params), want, scale=1e-3)
    assert_close(flat(operator @ params), want @ flat(params), scale=1e-3)


@pytest.mark.exhaustive
def test_shared_positions_are_exact_for_a_linear_model_and_a_squared_error():
    f, params = (
        lambda p, x: fl.einsum("bthi,hio->btho", x, p["w"]) + p["b"],
        draw(w=(2, 3, 2), b=(2,)),
    )
    batches = [(normal(n, 4, 2, 3, seed=n), normal(n, 4, 2, 2)) for n in (2, 3)]
    want = diagonal_blocks(whole("ggn", f, F.mse_loss, params, batches), params)
    operator = exact(f, F.mse_loss, params, batches)
    assert len(operator.factors["w"]) == 2
    assert_close(from_factors(operator, params), want)
    narrow = exact(f, F.mse_loss, params, batches, max_width=2)
    assert_close(narrow.factors["w"][1].input, np.diag(operator.factors["w"][1].input))
    assert_close(flat(narrow.solve(narrow @ params)), flat(params))


@pytest.mark.exhaustive
def test_a_transformer_with_batches_of_different_lengths():
    with fl.rng(0):
        layer = nn.TransformerEncoderLayer(4, 2, 6, batch_first=True)
        model = nn.Sequential(nn.Embedding(7, 4), layer, nn.Linear(4, 7)).with_mode(False)
    loss = lambda logits, y: F.cross_entropy(logits.flatten(0, 1), y.flatten())
    batches = [(labels(7, 2, length), labels(7, 2, length)) for length in (3, 6)]
    operator = curvature.kfac(call, loss, model, batches, key=0)
    assert list(operator.factors) == list(model.state_dict())
    assert operator.diagonal_paths == ["1.norm1.weight", "1.norm2.weight"]
    assert len(operator.factors["1.self_attn.in_proj_weight"]) == 3
    assert_close(operator.factors["0.weight"][0].input.sum(), np.float32(1))
    assert np.isfinite(operator.logdet(0.1).item())


def weighted(out, y):
    weight = fl.tensor(np.arange(1.0, out.shape[1] + 1))
    return F.cross_entropy(out, y, weight, ignore_index=0, label_smoothing=0.1)


LOSSES = {
    "few outputs": (F.cross_entropy, (3,), labels(3, 2)),
    "cross entropy": (weighted, (4, 9), labels(4, 2, 9)),
    "elementwise": (F.binary_cross_entropy_with_logits, (40,), np.ones((2, 40))),
    "neither": (lambda out, y: F.cross_entropy(out / 2, y), (40,), labels(40, 2)),
}


@pytest.mark.parametrize("name", [x if x == "cross entropy" else slow(x) for x in LOSSES])
def test_draws_have_the_hessian_of_the_loss_as_their_covariance(name, monkeypatch):
    (loss, shape, y), count = LOSSES[name], 20_000
    if name in ("cross entropy", "elementwise"):  # these need no whole Hessian
        monkeypatch.setattr(_directions, "MOST_OUTPUTS", 35)

    @fl.jit
    def both(out, y):
        batch = Batch("", lambda out, x: out, loss, out, None, y)
        return _directions.sampled(batch, count, jax.random.key(0)), fl.hessian(loss)(out, y)

    (vectors, _, faults), hessian = both(normal(2, *shape), y)
    assert not any(found for _, found in faults)
    size = vectors.shape[2]
    for i, draws in enumerate(np.asarray(vectors).swapaxes(0, 1)):
        want = 2 * np.asarray(hessian).reshape(2, size, 2, size)[i, :, i]
        assert abs(draws.T @ draws - want).max() < 0.05 * want.max()


@pytest.mark.exhaustive
def test_sampled_is_exact_on_average_and_works_under_jit():
    f, loss, params, batches = mlp_problem((3, 3))
    want = from_factors(exact(f, loss, params, batches), params)
    sampled = lambda params, key: curvature.kfac(f, loss, params, batches, samples=4000, key=key)
    assert abs(from_factors(sampled(params, 0), params) - want).max() < 0.03 * want.max()
    step = lambda params, key: sampled(params, key).solve(params, damping=0.1)
    assert_close(flat(fl.jit(step)(params, fl.tensor(0))), flat(step(params, 0)))


@pytest.mark.exhaustive
def test_logdet_is_differentiable_in_the_damping():
    problem = mlp_problem((3, 3))
    operator = exact(*problem)
    want = (1 / (np.linalg.eigvalsh(from_factors(operator, problem[2])) + 0.5)).sum()
    assert_close(fl.grad(operator.logdet)(fl.tensor(np.float64(0.5))), want)


@pytest.mark.parametrize(
    ("norm", "shape"),
    [
        (lambda: nn.BatchNorm1d(2), (4, 2)),
        (lambda: nn.BatchNorm1d(2, track_running_stats=False), (4, 2)),
        slow(lambda: nn.BatchNorm1d(2, track_running_stats=False), (4, 2, 3)),
    ],
)
def test_batch_norm_in_training_mode_is_refused(norm, shape):
    x = np.float32(normal(*shape))
    with pytest.raises(fl.Error, match=r"(?s)batch norm.*with_mode\(False\)"):
        exact(call, F.mse_loss, norm(), [(x, x)])


@pytest.mark.parametrize(
    ("mention", "outputs", "loss", "options"),
    [
        ("kind must be", 2, F.mse_loss, {"kind": "type-2"}),
        ("draws nothing", 2, F.mse_loss, {"kind": "exact", "samples": 2}),
        ("limit is 1024", 1025, F.mse_loss, {"kind": "exact"}),
        ("batch's mean", 2, lambda out, y: out - y, {"kind": "exact"}),
        slow("not convex", 2, lambda out, y: -out.square().mean(), {"kind": "exact"}),
        slow("cross entropy", 1025, lambda out, y: out.cumsum(1).square().mean(), {"key": 0}),
    ],
)
def test_bad_input(mention, outputs, loss, options):
    batches = [(normal(2, 2), normal(2, outputs))]
    with pytest.raises(fl.Error, match=mention):
        curvature.kfac(lambda w, x: x @ w, loss, normal(2, outputs), batches, **options)
