"""Random ops: their distributions, from fixed keys, and their gradients and refusals."""

import itertools
from collections import Counter

import jax
import numpy as np
import pytest
import torch
from scipy import stats

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close

N = 20000
UNLIKELY = 1e-3  # the p-value below which a sample is not from the distribution


@pytest.fixture(autouse=True)
def scope():
    with fl.rng(0):
        yield


def assert_follows(sample, distribution):
    assert stats.kstest(np.asarray(sample, float).ravel(), distribution.cdf).pvalue > UNLIKELY


def assert_frequencies(sample, chances):
    counts = np.bincount(np.asarray(sample, int).ravel(), minlength=len(chances))
    possible = np.array(chances) > 0
    assert not counts[~possible].any()
    expected = np.array(chances)[possible] * counts.sum()
    assert stats.chisquare(counts[possible], expected).pvalue > UNLIKELY


def test_uniform_and_normal():
    like = fl.zeros(N)
    assert_follows(fl.rand(N), stats.uniform())
    assert_follows(fl.rand_like(like), stats.uniform())
    assert_follows(fl.randn((N,)), stats.norm())
    assert_follows(fl.randn_like(like), stats.norm())
    assert_follows(fl.randn(N, dtype=fl.complex64).imag, stats.norm(0, 0.5**0.5))
    assert_follows(fl.normal(2, 3, size=(N,)), stats.norm(2, 3))
    assert_follows(fl.normal(like + 5, 0.5), stats.norm(5, 0.5))
    assert_follows(fl.normal(std=like + 2), stats.norm(0, 2))


def test_half_precision_keeps_the_range_and_the_tails():
    uniform, normal = fl.rand(N, dtype=fl.bfloat16), fl.randn(N, dtype=fl.bfloat16)
    assert uniform.dtype == normal.dtype == fl.bfloat16
    assert uniform.numpy().max() < 1
    assert normal.numpy().max() > 3.3


def test_integers():
    assert_frequencies(fl.randint(3, (N,)), [1 / 3] * 3)
    assert_frequencies(fl.randint(-2, 2, size=(N,)).numpy() + 2, [1 / 4] * 4)
    drawn = fl.randint_like(fl.zeros(N), 1, 3)
    assert drawn.dtype == fl.float32
    assert_frequencies(drawn, [0, 0.5, 0.5])
    assert_follows(fl.randint(-(2**31), 2**31, (N,)), stats.uniform(-(2**31), 2**32))
    assert_frequencies(fl.jit(lambda n: fl.randint(n, (N,), key=1))(fl.tensor(2)), [0.5, 0.5])


def test_poisson():
    chances = [*stats.poisson(1.5).pmf(range(5)), stats.poisson(1.5).sf(4)]
    assert_frequencies(fl.poisson(fl.full((N,), 1.5)).clamp(max=5), chances)
    for rate in (9e3, 2e4, 1e9):
        assert_follows(fl.poisson(fl.full((N,), rate)), stats.poisson(rate))
    assert fl.poisson(fl.zeros(2, dtype=fl.half)).dtype == fl.half
    with pytest.raises(fl.DomainError, match="negative"):
        fl.poisson(fl.tensor([-1.0]))
    assert fl.jit(lambda rate: fl.poisson(rate, key=0))(fl.tensor(-1.0)).isnan()


def test_the_x64_flag_changes_no_draw():
    def draws():
        return [fl.randint(9, (4,), key=1).tolist(), F.dropout(fl.ones(9), key=1).tolist()]

    narrow = draws()
    with jax.enable_x64():
        assert draws() == narrow
        assert_follows(fl.randint(2**62, (N,)), stats.uniform(0, 2**62))


def test_randperm_gives_every_order_alike():
    orders = fl.vmap(lambda _: fl.randperm(3), randomness="different")(fl.zeros(6000))
    counts = Counter(map(tuple, orders.tolist()))
    assert set(counts) == set(itertools.permutations(range(3)))
    assert stats.chisquare(list(counts.values())).pvalue > UNLIKELY


def test_bernoulli():
    never, sometimes, always = fl.bernoulli(np.tile([[0], [0.3], [1]], N)).numpy()
    assert not never.any()
    assert always.all()
    assert_frequencies(sometimes, [0.7, 0.3])
    assert_frequencies(fl.zeros(N, dtype=fl.bool).bernoulli(0.2), [0.8, 0.2])


def test_multinomial():
    weights = fl.tensor([[0.0, 1, 0, 3], [2e38, 2e38, 0, 0]])
    first, second = fl.multinomial(weights, N, replacement=True).numpy()
    assert_frequencies(first, [0, 0.25, 0, 0.75])
    assert_frequencies(second, [0.5, 0.5, 0, 0])
    first, second = fl.multinomial(np.tile([1.0, 0, 1, 2], (N, 1)), 2).numpy().T
    assert (first != second).all()
    assert_frequencies(first, [1 / 4, 0, 1 / 4, 1 / 2])
    assert_frequencies(second, [1 / 3, 0, 1 / 3, 1 / 3])


def test_dropout_scales_what_it_keeps_and_its_gradient():
    x = fl.ones(N)
    y, pullback = fl.vjp(lambda x: F.dropout(x, 0.2), x)
    assert set(y.tolist()) == {0, 1.25}
    assert_frequencies(y > 0, [0.2, 0.8])
    assert_close(pullback(x)[0], y)
    assert_close(fl.jit(lambda p: F.dropout(x, p, key=1))(0.2), F.dropout(x, 0.2, key=1))
    assert not fl.grad(lambda x: F.dropout(x, 1.0).sum())(x).numpy().any()


@pytest.mark.parametrize(
    ("name", "shape", "leading"),
    [
        ("dropout1d", (8, 9, 2), 2),
        ("dropout1d", (70, 2), 1),
        ("dropout2d", (8, 9, 2, 2), 2),
        ("dropout3d", (70, 2, 1, 2), 1),
        ("feature_alpha_dropout", (8, 9, 2), 2),
        ("alpha_dropout", (8, 9), 2),
    ],
)
def test_channels_drop_whole_to_pytorchs_values(name, shape, leading):
    y = getattr(F, name)(fl.ones(shape), 0.3, True).numpy()
    channels = y.reshape(np.prod(shape[:leading]), -1)
    assert (channels == channels[:, :1]).all()
    assert stats.binomtest((channels[:, 0] < 1).sum(), len(channels), 0.3).pvalue > UNLIKELY
    torch.manual_seed(0)
    want = getattr(torch.nn.functional, name)(torch.ones(shape), 0.3, True).unique()
    assert_close(np.unique(y), want)


def test_layers_at_rest_need_no_key():
    def at_rest(x):
        return [F.dropout(x, 0.5, False), F.dropout(x, p=0), F.alpha_dropout(x), F.rrelu(x)]

    assert all(y.tolist() == [1, 1] for y in fl.jit(at_rest)(fl.ones(2)))


def test_gumbel_softmax():
    logits = np.tile(np.log([[0.1], [0.2], [0.7]]), N)
    draw = lambda x, hard: F.gumbel_softmax(x, 0.5, hard, dim=0, key=1)
    hard, pullback = fl.vjp(lambda x: draw(x, True), fl.tensor(logits))
    soft, relaxed = fl.vjp(lambda x: draw(x, False), fl.tensor(logits))
    assert np.unique(hard).tolist() == [0, 1]
    assert_frequencies(hard.numpy().argmax(0), [0.1, 0.2, 0.7])
    assert_follows(np.log(soft.numpy()[0] / soft.numpy()[1]), stats.logistic(2 * np.log(0.5), 2))
    g = fl.randn(3, N)
    assert_close(pullback(g)[0], relaxed(g)[0])


def test_rrelu_slopes():
    slopes = fl.grad(lambda x: F.rrelu(x, 0.1, 0.3, True).sum())(np.tile([[-2.0], [2.0]], N))
    assert_follows(slopes[0], stats.uniform(0.1, 0.2))
    assert (slopes[1] == 1).all()


def test_as_in_pytorch_no_gradient_passes_through_normal():
    assert fl.grad(lambda m: fl.normal(m, m).sum())(fl.ones(2)).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("call", "error", "mention"),
    [
        (lambda: fl.rand(2, dtype=fl.int32), fl.DTypeError, "randint"),
        (lambda: fl.randn(2, generator=None), fl.ArgumentError, "key="),
        (lambda: fl.randint(0, 5), fl.ArgumentError, "needs a size"),
        (lambda: fl.randint(3, 3, (1,)), fl.ArgumentError, "less than high"),
        (lambda: fl.randint(300, (1,), dtype=fl.uint8), fl.DomainError, "uint8"),
        (lambda: fl.randint(2**40, (1,)), fl.DomainError, "jax_enable_x64"),
        (lambda: fl.randperm(3000, dtype=fl.float16), fl.DomainError, "float16"),
        (lambda: fl.normal(0, -1, (1,)), fl.DomainError, "std"),
        (lambda: fl.bernoulli([1.5]), fl.DomainError, "1.5"),
        (lambda: fl.multinomial([1.0, -1.0], 2), fl.DomainError, "-1"),
        (lambda: fl.multinomial([0.0, 0.0], 2), fl.DomainError, "no positive"),
        (lambda: fl.multinomial([1.0, 0.0], 2), fl.DomainError, "1 positive"),
        (lambda: fl.multinomial([1.0, 1.0], 3), fl.ArgumentError, "replacement=True"),
        (lambda: F.dropout([1.0], 1.5), fl.ArgumentError, "probability"),
        (lambda: F.dropout([1]), fl.DTypeError, "int"),
        (lambda: F.dropout3d([[1.0]]), fl.ShapeError, "3 more"),
        (lambda: F.rrelu([1.0], 0.5, 0.1), fl.ArgumentError, "greater than upper"),
    ],
)
def test_bad_inputs(call, error, mention):
    with pytest.raises(error, match=mention):
        call()


@pytest.mark.parametrize(
    ("low", "high"), [(0, 10**9), (0, 3 * 2**29), (-(2**31), 2**30), (0, 2**16 + 1), (5, 10**7)]
)
def test_a_wide_range_of_integers_is_even(low, high):
    for drawn in (
        fl.randint(low, high, (N,)),
        fl.randint_like(fl.zeros(N, dtype=fl.int32), low, high),
        fl.jit(lambda a, b: fl.randint(a, b, (N,), key=1))(fl.tensor(low), fl.tensor(high)),
    ):
        offsets = drawn.numpy().astype(np.int64) - low
        assert_frequencies(offsets * 4 // (high - low), [1 / 4] * 4)
        assert_frequencies(offsets % 3, [1 / 3] * 3)


def test_a_wide_range_of_64_bit_integers_is_even(x64):
    assert_frequencies(fl.randint(3 * 2**61, (N,)).numpy() // 2**61, [1 / 3] * 3)


def test_a_narrow_range_keeps_the_numbers_of_jax():
    want = jax.random.randint(jax.random.key(3), (N,), -4, 1000)
    assert fl.randint(-4, 1000, (N,), key=jax.random.key(3)).tolist() == want.tolist()


@pytest.mark.parametrize("dtype", [fl.bfloat16, fl.float16])
def test_small_chances_hold_in_half_precision(dtype):
    count, chance = 10 * N, fl.tensor(1e-3, dtype=dtype)
    ones = fl.ones(count, dtype=dtype)
    for event in (
        fl.rand(count, dtype=dtype) < chance,
        fl.rand_like(ones) < chance,
        fl.bernoulli(ones * chance) == 1,
        F.dropout(ones, chance.item()) == 0,
    ):
        assert_frequencies(event, [1 - chance.item(), chance.item()])


@pytest.mark.exhaustive
def test_a_chance_below_the_resolution_of_one_draw():
    """One float32 draw is exactly 0 once in 2**23, which is far more often than 1e-12."""
    size = 2**22
    key = next(k for k in range(99) if fl.rand(size, key=k).min() == 0)
    assert not fl.bernoulli(fl.full((size,), 1e-12), key=key).any()


def test_multinomial_among_very_many_entries():
    weights = np.tile(np.float32([1, 0, 3]), 2**18)
    drawn = fl.multinomial(weights, 10 * N, replacement=True).numpy()
    assert_frequencies(drawn % 3, [1 / 4, 0, 3 / 4])
    assert_frequencies(drawn * 4 // weights.size, [1 / 4] * 4)
