"""Ops that users write one after the other, against the fused or exact form of the pair.

Such a pair may lose digits by its nature, so PyTorch sets the standard. On each batch of random
rows, our value and gradient must be about as near to the exact form in float64 as PyTorch's are.
"""

import zlib
from typing import Any, NamedTuple

import numpy as np
import pytest
import torch
import torch.nn.functional as exactly

import functorch_lite as fl
import functorch_lite.nn.functional as F
from tests.oracle import to_numpy, to_torch

ROWS, WIDTH = 96, 5
ROUNDINGS = 16  # what we may be off by where PyTorch is exact
TIMES_PYTORCH = 4  # the worst errors of two roundings of one formula differ by chance


# Batches of (x, y). All the rows of a batch are of one kind and size, so their errors compare.


def logits_and_targets(rng):
    for size in (0.01, 1, 3, 6, 9, 13, 17, 22, 40, 95, 1e4, 1e10):
        x = size * rng.uniform(0.7, 1.3, (ROWS, WIDTH)) * rng.choice([-1, 1], (ROWS, WIDTH))
        right, wrong = (np.eye(WIDTH)[pick(x, 1)] for pick in (np.argmax, np.argmin))
        yield from ((x, y) for y in (right, wrong, rng.dirichlet(np.ones(WIDTH), ROWS)))


def probabilities(rng):
    for gap in (0, 1e-30, 1e-12, 1e-7, 1e-4, 0.3):
        near_zero = gap * rng.uniform(0.5, 1.5, (ROWS, WIDTH))
        y = rng.integers(0, 2, (ROWS, WIDTH))
        yield from ((x, y) for x in (near_zero, 1 - near_zero))


def vectors(rng):
    for size in (0, 1e-25, 1e-12, 1e-6, 1e-2, 1, 100, 1e6, 1e15, 1e25):
        x, other = size * rng.normal(size=(2, ROWS, WIDTH))
        yield from ((x, y) for y in (other, x + 0.03 * other, -x + 0.03 * other))
        yield x + 1000 * size, other


def equal_vectors(rng):
    for size in (1e-6, 1, 1e4, 1e15):
        x = size * rng.normal(size=(ROWS, WIDTH))
        yield x, x
        yield x[:, :1].repeat(WIDTH, 1), x


class Pair(NamedTuple):
    """`written(F, x, y)` runs in both libraries. `exact(x, y)`, if given, is the fused form."""

    batches: Any
    written: Any
    exact: Any = None


def logistic(x, y):
    return -y * exactly.logsigmoid(x) - (1 - y) * exactly.logsigmoid(-x)


def softmax_loss(x, y):
    return -y * x.log_softmax(1)


def one_or_rest(x, y):
    others = x[:, None].masked_fill(torch.eye(WIDTH, dtype=torch.bool), -torch.inf)
    return logistic(x - others.logsumexp(2), y)


def guarded(p, q, y, eps):
    return -y * (p + eps).log() - (1 - y) * (q + eps).log()


def direction(x, eps=1e-12):
    return x / x.norm(dim=1, keepdim=True).clamp(min=eps)


def cosine(x, y, eps=1e-12):
    return (direction(x, eps) * direction(y, eps)).sum(1)


def standardised(x, eps):
    return (x - x.mean(1, keepdim=True)) / (x.std(1, keepdim=True) + eps)


def pair(batches, **forms):
    return {name: Pair(batches, *form) for name, form in forms.items()}


EACH = {"reduction": "none"}
ACTIVATION_AND_LOSS = pair(
    logits_and_targets,
    sigmoid_bce=(lambda F, x, y: F.binary_cross_entropy(x.sigmoid(), y, **EACH), logistic),
    tanh_bce=(
        lambda F, x, y: F.binary_cross_entropy((x.tanh() + 1) / 2, y, **EACH),
        lambda x, y: logistic(2 * x, y),
    ),
    softmax_bce=(lambda F, x, y: F.binary_cross_entropy(x.softmax(1), y, **EACH), one_or_rest),
    fused_bce=(lambda F, x, y: F.binary_cross_entropy_with_logits(x, y, **EACH), logistic),
    sigmoid_mse=(lambda F, x, y: F.mse_loss(x.sigmoid(), y, **EACH),),
    log_of_softmax_nll=(
        lambda F, x, y: F.nll_loss(x.softmax(1).log(), y.argmax(1), **EACH),
        lambda x, y: exactly.cross_entropy(x, y.argmax(1), **EACH),
    ),
    log_softmax_kl=(lambda F, x, y: F.kl_div(x.log_softmax(1), y, **EACH),),
    smoothed_labels=(lambda F, x, y: F.cross_entropy(x, y.argmax(1), label_smoothing=0.1, **EACH),),
    logsumexp_loss=(lambda F, x, y: y * (x.logsumexp(1, keepdim=True) - x), softmax_loss),
    focal=(lambda F, x, y: -y * (1 - x.sigmoid()) ** 2 * F.logsigmoid(x),),
    softplus_poisson=(lambda F, x, y: F.poisson_nll_loss(F.softplus(x), y, False, **EACH),),
    softplus_gaussian=(lambda F, x, y: F.gaussian_nll_loss(y, 1 - y, F.softplus(x), **EACH),),
)
GUARDS = (
    pair(
        logits_and_targets,
        sigmoid_log=(
            lambda F, x, y: guarded(x.sigmoid(), 1 - x.sigmoid(), y, 1e-7),
            lambda x, y: guarded(x.sigmoid(), (-x).sigmoid(), y, 1e-7),
        ),
        squashed_action=(
            lambda F, x, y: (1 - x.tanh() ** 2 + 1e-6).log(),
            lambda x, y: (4 * (2 * x).sigmoid() * (-2 * x).sigmoid() + 1e-6).log(),
        ),
        entropy=(lambda F, x, y: -x.softmax(1) * (x.softmax(1) + 1e-8).log(),),
        clamped_logit=(lambda F, x, y: x.sigmoid().logit(1e-2),),
    )
    | pair(
        probabilities,
        log=(lambda F, x, y: guarded(x, 1 - x, y, 1e-8),),
        odds=(lambda F, x, y: x / (1 - x + 1e-8),),
        dice=(lambda F, x, y: (2 * (x * y).sum(1) + 1e-6) / (x.sum(1) + y.sum(1) + 1e-6),),
        transmittance=(lambda F, x, y: (1 - x + 1e-10).cumprod(1) * y,),
    )
    | pair(
        vectors,
        root=(lambda F, x, y: ((x - y).square().sum(1) + 1e-12).sqrt(),),
        standard_score=(lambda F, x, y: standardised(x, 1e-8)[:, 0],),
        min_max=(lambda F, x, y: (x[:, 0] - x.amin(1)) / (x.amax(1) - x.amin(1) + 1e-8),),
    )
)
DIRECTIONS = pair(
    vectors,
    cosine=(lambda F, x, y: F.cosine_similarity(x, y), lambda x, y: cosine(x, y, 1e-8)),
    cosine_loss=(lambda F, x, y: F.cosine_embedding_loss(x, y, y[:, 0] * 0 + 1, **EACH),),
    dot=(lambda F, x, y: (F.normalize(x) * F.normalize(y)).sum(1), cosine),
    angle=(
        lambda F, x, y: F.cosine_similarity(x, y).clamp(-0.99, 0.99).acos(),
        lambda x, y: cosine(x, y, 1e-8).clamp(-0.99, 0.99).acos(),
    ),
    chord=(lambda F, x, y: (F.normalize(x) - F.normalize(y)).norm(dim=1),),
    chord_with_eps=(lambda F, x, y: F.pairwise_distance(F.normalize(x), F.normalize(y)),),
    triplet=(
        lambda F, x, y: F.triplet_margin_loss(*map(F.normalize, (x, y, x.flip(1))), 3.0, **EACH),
    ),
) | pair(
    equal_vectors,
    no_distance=(lambda F, x, y: (F.normalize(x) - F.normalize(x[:, :])).norm(dim=1),),
    no_spread=(lambda F, x, y: standardised(x, 1e-8)[:, 0],),
    no_angle=(lambda F, x, y: 1 - F.cosine_similarity(x, y),),
)
PAIRS = ACTIVATION_AND_LOSS | GUARDS | DIRECTIONS
# The size of the terms that cancel in a gradient, where PyTorch's errors may be small by chance.
CANCELLING = {
    "no_angle": lambda x: 1 / x.abs().max(),
    "entropy": lambda x: x.softmax(1).max(),  # a probability that has rounded to 1 has no slope
    "standard_score": lambda x: (x.mean(1).abs() / (x.std(1) + 1e-8) ** 2).median(),
}


def by_torch(function, x, y):
    x = x.clone().requires_grad_()
    torch.set_flush_denormal(True)  # as XLA does
    try:
        value = function(x, y)
        (gradient,) = torch.autograd.grad(value.sum(), x)
    finally:
        torch.set_flush_denormal(False)
    return [to_numpy(z).astype("float64") for z in (value, gradient)]


def worst_error(got, want):
    errors = abs(got - want)
    return errors[np.isfinite(errors)].max(initial=0)


def complaint(ours, theirs, exact, terms, info):
    """Why `ours` is worse than `theirs`, if it is. `terms` is the size of what cancels in it."""
    size = max(abs(exact).max(), terms, info.tiny / info.eps)
    allowed = TIMES_PYTORCH * worst_error(theirs, exact) + ROUNDINGS * info.eps * size
    if not np.isfinite(theirs).all():  # the formula is at the end of its range
        allowed += size
    elif not np.isfinite(ours).all():
        return "is not finite"
    error = worst_error(ours, exact)
    return f"is off by {error:.3g}, where {allowed:.3g} is allowed" if error > allowed else None


def complaints(name, dtype, transform, seeds):
    batches, written, exact = PAIRS[name]
    exact = exact or (lambda x, y: written(exactly, x, y))
    info = fl.finfo(dtype)
    # The compiler may fuse a product into what reads it. Half precision would round this one.
    factor = 0.37 if dtype == fl.float32 and batches is not probabilities else 1

    @transform
    def ours(unscaled, y):
        value, pull_back = fl.vjp(lambda x: written(F, x, y), unscaled * factor)
        return value, *pull_back(fl.ones_like(value))

    for seed in seeds:
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        for number, (x, y) in enumerate(batches(rng)):
            if max(abs(x).max(), abs(y).max()) > info.max:
                continue
            unscaled, y = (x / factor).astype(dtype), y.astype(dtype)
            x = to_torch(unscaled) * factor
            wanted = by_torch(exact, x.double(), to_torch(y).double())
            theirs = by_torch(lambda x, y: written(exactly, x, y), x, to_torch(y))
            got = [to_numpy(z).astype("float64") for z in ours(fl.tensor(unscaled), fl.tensor(y))]
            batch = f"seed {seed}, batch {number} of size {x.abs().max():.2g}"
            terms = 0, float(CANCELLING[name](x.double())) if name in CANCELLING else 0
            for what, *results in zip(("value", "gradient"), got, theirs, wanted, terms):
                if problem := complaint(*results, info):
                    yield f"{batch}: the {what} {problem}"


SATURATING = ["sigmoid_bce", "tanh_bce", "softmax_bce", "sigmoid_log", "squashed_action"]


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, "float32") for name in PAIRS] + [(name, "bfloat16") for name in SATURATING],
)
def test_a_compiled_pair_is_as_exact_as_in_pytorch(name, dtype):
    found = list(complaints(name, getattr(fl, dtype), fl.jit, [0]))
    assert not found, "\n".join(found)


@pytest.mark.exhaustive
@pytest.mark.parametrize("transform", [fl.jit, lambda f: f], ids=["compiled", "eager"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize("name", PAIRS)
def test_a_pair_is_as_exact_as_in_pytorch_for_many_seeds(name, dtype, transform):
    found = list(complaints(name, getattr(fl, dtype), transform, range(1, 9)))
    assert not found, "\n".join(found)
