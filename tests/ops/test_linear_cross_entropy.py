"""`F.linear_cross_entropy` with more classes than one block holds."""

from functools import partial
from math import inf, nan

import jax
import numpy as np
import pytest
import torch

import functorch_lite as fl
import functorch_lite.nn.functional as F
from functorch_lite import nn
from tests.oracle import assert_close

pytestmark = pytest.mark.default_flags

CLASSES = 2100
LABELS = np.array([0, 1023, 1024, 2099, 7])


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


X, WEIGHT, BIAS = normal(5, 3), normal(CLASSES, 3), normal(CLASSES)


def with_gradients(t, x, weight, bias, labels, /, dtype=None, **options):
    """The loss and its three gradients, by either library. PyTorch builds all the logits."""
    convert = lambda array: t.tensor(array).to(dtype or t.float32)
    given = {k: convert(v) if isinstance(v, np.ndarray) else v for k, v in options.items()}

    def loss(x, weight, bias):
        function = t.nn.functional.linear_cross_entropy
        losses = function(x, weight, t.tensor(labels), linear_bias=bias, **given)
        return (losses.flatten() * (1 + t.arange(losses.numel()))).sum(), losses

    run = t.func.grad(loss, (0, 1, 2), has_aux=True)
    gradients, losses = (fl.jit(run) if t is fl else run)(*map(convert, (x, weight, bias)))
    return losses, *gradients


def assert_matches_pytorch(*operands, **options):
    got = with_gradients(fl, *operands, **options)
    want = with_gradients(torch, *operands, torch.float64, **options)
    for ours, theirs in zip(got, want, strict=True):
        assert_close(ours, theirs.float())


@pytest.mark.parametrize(
    "options",
    [
        {"ignore_index": 1024, "weight": abs(BIAS), "label_smoothing": 0.3},
        {"reduction": "none", "weight": abs(BIAS)},
        {"reduction": "sum", "label_smoothing": 1.0},
    ],
    ids=lambda options: "-".join(options),
)
def test_options_match_pytorch(options):
    assert_matches_pytorch(X, WEIGHT, BIAS, LABELS, **options)


def test_shapes_match_pytorch():
    assert_matches_pytorch(X[0], WEIGHT[:2048], BIAS[:2048], LABELS[2, ...])
    assert_matches_pytorch(X[:0], WEIGHT, BIAS, LABELS[:0], reduction="sum")
    labels = np.arange(30).reshape(5, 2, 3) * 70
    layer = normal(CLASSES, 2, 3, 3), normal(CLASSES, 2, 3)
    assert_matches_pytorch(X, *layer, labels, reduction="none", label_smoothing=0.1)


def test_whole_blocks_may_be_masked():
    bias = np.where((np.arange(CLASSES) < 1024) | (np.arange(CLASSES) > 2040), -inf, BIAS)
    assert_matches_pytorch(X, WEIGHT, bias, LABELS % 1000 + 1024)


def test_huge_and_missing_logits():
    x = np.array([[1e9], [-1e9], [nan], [inf], [nan]], "float32")
    labels = fl.tensor([0, 2099, 0, 0, -100])
    run = partial(F.linear_cross_entropy, reduction="none", label_smoothing=0.1)
    losses = run(fl.tensor(x), fl.ones(CLASSES, 1), labels)
    assert_close(losses, np.float32([np.log(CLASSES)] * 2 + [nan, nan, 0]), nan=True)


def test_a_bad_label_spoils_a_compiled_loss_and_gradient():
    loss, _, weight_grad, _ = with_gradients(fl, X, WEIGHT, BIAS, LABELS + 1)
    assert loss.isnan() and weight_grad.isnan().all()


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_half_precision_is_rounded_once(name):
    dtype = getattr(fl, name)
    operands = [fl.tensor(a).to(dtype).float().numpy() for a in (X, WEIGHT, BIAS)]
    got = with_gradients(fl, *operands, LABELS, dtype, label_smoothing=0.1)
    want = with_gradients(torch, *operands, LABELS, label_smoothing=0.1)
    for ours, exact in zip(got, want, strict=True):
        assert ours.dtype == dtype
        error = np.linalg.norm(ours.float().numpy() - exact.numpy())
        assert error < fl.finfo(dtype).eps * np.linalg.norm(exact)


def test_small_float16_gradients_add_up():
    """Each logit's gradient is 2**-26, which float16 rounds to zero."""
    x, weight = fl.ones(256, 1).half(), fl.zeros(2048, 1).half()
    loss = lambda weight: F.linear_cross_entropy(x, weight, fl.zeros(256).long()) / 128
    assert (fl.grad(loss)(weight)[1:] == 2**-18).all()


def by_logits(x, weight, labels, *, linear_bias=None, weight_=None, **options):
    return F.cross_entropy(F.linear(x, weight, linear_bias), labels, weight_, **options)


def in_blocks(x, weight, labels, *, weight_=None, **options):
    return F.linear_cross_entropy(x, weight, labels, weight=weight_, **options)


def third_order(loss, x, weight, labels):
    along = lambda t: loss(x * t, weight + t * weight.flip(0), labels, linear_bias=t * weight[:, 0])
    return fl.grad(fl.hessian(along))(fl.tensor(0.5))


def of_class_weights(loss, x, weight, labels):
    smoothed = lambda w, share: loss(x, weight, labels, weight_=w, label_smoothing=share)
    return fl.grad(smoothed, (0, 1))(weight[:, 0].abs(), fl.tensor(0.25))


TRANSFORMS = {
    "grad of vmap": lambda f, x, w, y: fl.grad(lambda w: fl.vmap(f, (0, None, 0))(x, w, y).sum())(
        w
    ),
    "vmap of grad": lambda f, x, w, y: fl.vmap(fl.grad(f, 1), (0, None, 0))(x, w, y),
    "mapped labels": lambda f, x, w, y: fl.vmap(f, (None, None, 0))(x, w, fl.stack([y, y // 2])),
    "grad_norms": lambda f, x, w, y: fl.grad_norms(lambda w, x, y: f(x, w, y))(w, x, y),
    "to_jax": lambda f, x, w, y: jax.grad(lambda w: fl.to_jax(f)(x.array, w, y.array))(w.array),
    "hessian": lambda f, x, w, y: fl.hessian(f)(x, w, y),
    "third order": third_order,
    "class weights": of_class_weights,
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_gives_what_it_does_on_the_logits(name, x64):
    operands = fl.tensor(X).double(), fl.tensor(WEIGHT).double(), fl.tensor(LABELS)
    got, want = (fl.jit(partial(TRANSFORMS[name], f))(*operands) for f in (in_blocks, by_logits))
    jax.tree.map(assert_close, got, want)


ROWS, MANY_CLASSES, FEATURES = 512, 50_000, 16
PASSES = {
    "value": lambda f, x, w: f(x, w),
    "gradient": lambda f, x, w: fl.grad(f, (0, 1))(x, w),
    "forward mode": lambda f, x, w: fl.jvp(f, (x, w), (x, w)),
    "second order": lambda f, x, w: fl.grad(lambda w: fl.grad(f)(x, w).square().sum())(w),
}


def temporary_bytes(run, *shapes):
    operands = [fl.zeros(shape) for shape in shapes]
    return jax.jit(run).lower(*operands).compile().memory_analysis().temp_size_in_bytes


@pytest.mark.parametrize("name", PASSES)
def test_no_pass_holds_the_logits(name):
    loss = lambda x, w: F.linear_cross_entropy(x, w, fl.arange(ROWS), label_smoothing=0.1)
    used = temporary_bytes(partial(PASSES[name], loss), (ROWS, FEATURES), (MANY_CLASSES, FEATURES))
    assert used < 4 * ROWS * MANY_CLASSES / 4


@pytest.mark.parametrize("trained", ["input", "shared weight"])
def test_no_needless_gradient_of_the_weight_is_built(trained):
    def loss(x, weight):
        return fl.vmap(F.linear_cross_entropy, (0, None, 0))(x, weight, fl.arange(8)).sum()

    gradient = fl.grad(loss, int(trained != "input"))
    assert temporary_bytes(gradient, (8, 256), (MANY_CLASSES, 256)) < 4 * MANY_CLASSES * 256 / 4


def test_options_bound_the_memory_and_change_no_value():
    def loss(chunk, x, weight):
        options = nn.LinearCrossEntropyOptions(batch_chunk_size=chunk)
        return F.linear_cross_entropy(x, weight, fl.arange(len(x)), options=options)

    small, large = (temporary_bytes(partial(loss, n), (512, 4), (1000, 4)) for n in (32, None))
    assert 4 * small < large
    operands = fl.tensor(X), fl.tensor(WEIGHT[:11])
    assert_close(loss(1, *operands), loss(None, *operands))


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ("auto", "must be an nn.LinearCrossEntropyOptions"),
        (nn.LinearCrossEntropyOptions(batch_chunk_size=0), "positive int"),
        (nn.LinearCrossEntropyOptions(acc_dtype=fl.float64), "cannot sum float32 in float64"),
    ],
)
def test_bad_options(options, mention):
    with pytest.raises(fl.ArgumentError, match=mention):
        F.linear_cross_entropy(fl.tensor(X), fl.tensor(WEIGHT), fl.tensor(LABELS), options=options)


def test_an_exported_loss_takes_any_number_of_rows():
    loss = jax.jit(jax.grad(lambda x, labels: F.linear_cross_entropy(x, weight, labels)))
    weight, (rows,) = jax.numpy.asarray(WEIGHT), jax.export.symbolic_shape("rows")
    types = jax.ShapeDtypeStruct((rows, 3), "float32"), jax.ShapeDtypeStruct((rows,), "int32")
    labels = LABELS.astype("int32")
    assert_close(jax.export.export(loss)(*types).call(X, labels), loss(X, labels))


def test_a_saved_plan_keeps_the_options(tmp_path):
    def loss(weight, x):
        options = nn.LinearCrossEntropyOptions(batch_chunk_size=2, acc_dtype=fl.float32)
        return F.linear_cross_entropy(x, weight, fl.arange(5), options=options)

    weight, x = fl.tensor(WEIGHT[:11]), fl.tensor(X)
    fl.record(loss, weight, {"x": x}).plan().save(tmp_path / "loss.plan")
    assert_close(fl.load_plan(tmp_path / "loss.plan")(weight, x=x), loss(weight, x))


def test_a_second_derivative_in_bfloat16_is_a_difference_of_rounded_terms():
    x, weight = fl.tensor(X).bfloat16(), fl.tensor(WEIGHT).bfloat16()
    loss = lambda t: F.linear_cross_entropy(x, t * weight, fl.tensor(LABELS))
    got = fl.jit(fl.jacrev(fl.jacfwd(loss)))(fl.ones(()).bfloat16())
    logits = F.linear(x.float(), weight.float())
    mean, mean_square = ((logits.softmax(1) * logits**n).sum(1) for n in (1, 2))
    error = got - (mean_square - mean**2).mean()
    assert error.abs() < fl.finfo(fl.bfloat16).eps * mean_square.mean()
