"""What the records cannot show of the losses: warnings, extreme values and memory."""

import itertools
import math
from math import inf, nan

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import assert_close


def value_and_gradient(loss, x, *args, **kwargs):
    args = [fl.tensor(arg) for arg in args]
    return fl.jit(fl.value_and_grad(lambda x: loss(x, *args, **kwargs)))(fl.tensor(x))


@pytest.mark.parametrize("loss", [F.mse_loss, F.l1_loss, F.smooth_l1_loss, F.huber_loss])
def test_broadcasting_warns_for_each_shape(loss):
    for size in (11, 13):
        with pytest.warns(UserWarning, match=rf"broadcast to \[{size}, {size}\]") as caught:
            jax.eval_shape(loss, np.ones((size, 1), "float32"), np.ones(size, "float32"))
        assert caught[0].filename == __file__


def test_kl_div_warns_that_mean_is_not_the_divergence():
    with pytest.warns(UserWarning, match="batchmean"):
        F.kl_div(fl.zeros(11), fl.ones(11))


def test_kl_div_skips_impossible_classes():
    half = math.log(0.5)
    value, slope = value_and_gradient(F.kl_div, [half, half, -inf], [1.0, 0, 0], reduction="sum")
    assert value.item() == pytest.approx(-half) and slope.tolist() == [-1, 0, 0]


def test_logits_may_be_huge_or_infinite():
    loss = F.binary_cross_entropy_with_logits
    value, slope = value_and_gradient(loss, [inf, -inf, 30.0], [1.0, 0, 1], reduction="sum")
    np.testing.assert_allclose([value, *slope], np.array([1, 0, 0, -1]) * math.exp(-30), 1e-5)
    value, slope = value_and_gradient(F.soft_margin_loss, [-1e4], [1.0])
    assert (value.item(), slope.item()) == (1e4, -1)


def test_a_tiny_probability_keeps_its_gradient():
    def loss(logit, target):
        return F.binary_cross_entropy(logit.sigmoid(), target)

    assert value_and_gradient(loss, -40.0, 1.0)[1].item() == pytest.approx(-1)


def test_poisson_loss_of_a_large_count_and_of_zero():
    rate, count = 10_001_000.0, 10_000_000.0
    want = rate - count * math.log(rate) + math.lgamma(count + 1)
    assert F.poisson_nll_loss(rate, count, False, True).item() == pytest.approx(want, 1e-4)
    value, slope = value_and_gradient(F.poisson_nll_loss, -inf, 0.0, full=True)
    assert (value.item(), slope.item()) == (0, 0)


def test_a_traced_setting_works():
    loss = fl.jit(lambda x, delta: F.huber_loss(x, fl.zeros(1), delta=delta))
    assert [loss(fl.tensor([3.0]), delta).item() for delta in (1.0, 4.0)] == [2.5, 4.5]


@pytest.mark.parametrize(
    ("loss", "arguments"),
    [
        (F.binary_cross_entropy, ([0.5], [2.0])),
        (F.gaussian_nll_loss, ([0.5], [2.0], [-1.0])),
        (F.multi_margin_loss, ([0.5, 1.0], 2)),
        (F.multilabel_margin_loss, ([0.5, 1.0], [2, 0])),
        (F.ctc_loss, ([[-1.0, -1.0]], [2], 1, 1)),
    ],
)
def test_a_bad_value_gives_nan_under_jit(loss, arguments):
    assert fl.jit(loss)(*map(fl.tensor, arguments)).isnan()


def test_multilabel_margin_loss_needs_memory_linear_in_the_classes():
    scores, labels = np.zeros((2, 4096), "float32"), np.zeros((2, 4096), "int32")
    compiled = jax.jit(jax.grad(F.multilabel_margin_loss)).lower(scores, labels).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 20 * scores.nbytes


def test_a_distance_function_may_close_over_what_is_differentiated():
    def loss(weight):
        points = fl.tensor([[0.0]]), fl.tensor([[3.0]]), fl.tensor([[1.0]])
        distance = lambda a, b: (weight * (a - b)).abs().sum(-1)
        return F.triplet_margin_with_distance_loss(*points, distance_function=distance)

    assert [x.item() for x in value_and_gradient(loss, 2.0)] == [5, 2]


def test_ctc_gradient_is_minus_the_posterior_and_ignores_padding():
    log_probs, target = np.random.default_rng(0).normal(size=(5, 3)).astype("float32"), [1, 2]
    log_probs[0, 0], log_probs[4] = -inf, nan
    total, visits = 0, np.zeros((5, 3))
    for path in itertools.product(range(3), repeat=4):
        if [label for label, _ in itertools.groupby(path) if label] == target:
            chance = math.exp(log_probs[range(4), path].sum())
            total += chance
            visits[range(4), path] += chance
    value, slope = value_and_gradient(F.ctc_loss, log_probs, [[1, 2, -100]], 4, 2, reduction="sum")
    assert_close(value, np.float32(-math.log(total)))
    assert_close(slope, -visits / total, 1e-5)


def test_ctc_gradient_keeps_its_digits_over_a_long_sequence():
    rng = np.random.default_rng(0)
    logits, labels = rng.normal(size=(1000, 30)).astype("float32"), rng.integers(1, 30, 20)
    exact = torch.tensor(logits).double().requires_grad_()
    arguments = [torch.tensor(x) for x in (labels, 1000, 20)]
    torch.nn.functional.ctc_loss(exact.log_softmax(1), *arguments, reduction="sum").backward()

    def loss(x, *arguments):
        return F.ctc_loss(x.log_softmax(1), *arguments, reduction="sum")

    # Each slope is a difference of two probabilities, and those of the likely classes are near 0.1.
    assert_close(value_and_gradient(loss, logits, *arguments)[1], exact.grad, 1e-4, scale=0.1)


SETTINGS = {
    "label_smoothing": lambda x, v: F.cross_entropy(x, x.argmax(1), label_smoothing=v),
    "smoothed probabilities": lambda x, v: F.cross_entropy(x, x, label_smoothing=v),
    "beta": lambda x, v: F.smooth_l1_loss(x, -x, beta=v),
    "delta": lambda x, v: F.huber_loss(x, -x, delta=v),
    "margin": lambda x, v: F.triplet_margin_loss(x, x, x, margin=v),
    "eps": lambda x, v: F.normalize(x, eps=v),
    "q": lambda x, v: x.quantile(v),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_new_setting_compiles_nothing(name, caplog):
    x = fl.tensor([[0.1, 0.2, 0.0], [0.3, 0.1, 0.2]])
    first = SETTINGS[name](x, 0.125)
    with jax.log_compiles():
        second = SETTINGS[name](x, 0.75)
    assert not [record for record in caplog.records if "ompil" in record.getMessage()]
    assert not fl.equal(first, second)
    assert_close(second, fl.jit(lambda x: SETTINGS[name](x, 0.75))(x))


def test_a_bad_setting_raises_with_and_without_jit():
    loss = lambda x: F.cross_entropy(x, x.argmax(1), label_smoothing=1.5)
    for function in (loss, fl.jit(loss), fl.grad(loss), fl.vmap(lambda x: loss(x[None]))):
        with pytest.raises(fl.ArgumentError, match=r"in \[0, 1\], not 1.5"):
            function(fl.ones(2, 3))
