"""Values and gradients against PyTorch, and samples against SciPy."""

# ruff: noqa: E501 (each case is one line)

import contextlib
import importlib
import itertools
import math
import pickle

import jax
import numpy as np
import pytest
import torch
from scipy import special, stats

import functorch_lite as fl
from functorch_lite import distributions as D
from functorch_lite import nn
from tests.oracle import assert_close

# Each case is an expression of `a`, of shape [2, 3], and `b`, of shape [3]. Both are positive.
A, B = np.array([[0.3, 1.0, 2.5], [7.0, 0.9, 150.0]]), np.array([0.6, 1.5, 3.0])
REAL, POSITIVE, UNIT = [-40.0, 0.2, 30.0], [1e-9, 0.7, 400.0], [1e-9, 0.4, 1 - 1e-6]
SIMPLEX = [[1e-9, 0.3, 0.7 - 1e-9], [0.2, 0.5, 0.3]]
COVARIANCE = "a[:, None] * a[..., None] / 1e3 + b.diag()"
CASES = {
    "D.Normal(a, b)": REAL,
    "D.LogNormal(a.log(), b)": POSITIVE,
    "D.Uniform(-a, b)": [-0.2, 0.1, 0.5],
    "D.Laplace(a, b)": REAL,
    "D.Cauchy(a, b)": REAL,
    "D.StudentT(a, b, 2.0)": REAL,
    "D.Exponential(a)": POSITIVE,
    "D.Gumbel(a / 100, b)": [-0.5, 0.2, 3.0],
    "D.Gamma(a, b)": POSITIVE,
    "D.Beta(a, b)": UNIT,
    "D.Dirichlet(a)": SIMPLEX,
    f"D.MultivariateNormal(b, {COVARIANCE})": [REAL],
    "D.MultivariateNormal(a, precision_matrix=b.diag() + 0.2)": [REAL],
    "D.MultivariateNormal(a, scale_tril=(b + b[:, None]).tril())": [REAL],
    "D.Bernoulli(logits=a - b)": [0.0, 1.0],
    "D.Bernoulli(a / 151)": [0.0, 1.0],
    "D.Binomial(5, logits=b - a / 9)": [0.0, 2.0, 5.0],
    "D.Poisson(a)": [0.0, 3.0, 900.0],
    "D.Categorical(logits=a)": [0, 2],
    "D.Categorical(a)": [0.0, 2.0],
    "D.OneHotCategorical(logits=a)": [[0.0, 1.0, 0.0]],
    "D.Multinomial(4, a)": [[0.0, 1.0, 3.0]],
    "D.RelaxedBernoulli(b[0], logits=a.log())": UNIT,
    "D.RelaxedOneHotCategorical(b[0], a)": SIMPLEX,
    "D.Independent(D.Normal(a, b), 1)": [REAL],
    "D.MixtureSameFamily(D.Categorical(b), D.Normal(a, b))": REAL,
    "D.MixtureSameFamily(D.Categorical(b[:2]), D.Independent(D.Normal(a, b), 1))": [REAL],
    "D.TransformedDistribution(D.Normal(a / 99, 1), [D.SigmoidTransform(), D.AffineTransform(1, -b)])": [0.5, 0.999],
    "D.TransformedDistribution(D.Normal(b, 2), [D.AffineTransform(a / 99, 2, 1), D.TanhTransform()])": [[-0.999, 0.0, 0.9]],
    "D.TransformedDistribution(D.Laplace(a, b), D.SoftplusTransform())": [1e-9, 0.7, 15.0],
}  # fmt: skip
QUICK = ("D.Normal", "D.Categorical(logits", "D.TransformedDistribution(D.Normal(a")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


def make(case, t, a, b):
    return eval(case, {"D": t.distributions, "a": a, "b": b})


def measures(case, t, a, b, names=None):
    """Everything that the distribution offers, by name."""
    d = make(case, t, a, b)
    points = np.array(CASES[case])
    x = t.tensor(points.reshape(len(points), *[1] * len(d.batch_shape), *d.event_shape))
    chance = t.tensor(np.reshape([0.001, 0.5, 0.9], (3, *[1] * len(d.batch_shape + d.event_shape))))
    found = {}
    for line in names or [
        *"mean mode variance stddev probs logits covariance_matrix precision_matrix".split(),  # noqa: SIM905
        *["log_prob(x)", "cdf(x)", "icdf(chance)", "entropy()", "enumerate_support()"],
        "expand((1, *d.batch_shape)).log_prob(x[:, None])",
    ]:
        with contextlib.suppress(*[] if names else [NotImplementedError, AttributeError]):
            found[line] = eval(f"d.{line}", {"d": d, "x": x, "chance": chance})
    return found


def compare(function, differentiated):
    """`function(library, a, b)` gives a dict of tensors. One program has them and a gradient."""
    a, b = (torch.tensor(x, requires_grad=True) for x in (A, B))
    want = function(torch, a, b)

    def total(found):
        chosen = [x for name, x in found.items() if differentiated(name)]
        return sum(x.where(x.isfinite(), 0).asinh().sum() for x in chosen)

    def run(a, b):
        return total(found := function(fl, a, b, list(want))), found

    grads, got = fl.jit(fl.grad(run, (0, 1), has_aux=True))(fl.tensor(A), fl.tensor(B))
    for name, value in want.items():
        assert_close(got[name], value, 1e-7, name, nan=True, scale=1e-6)
    for mine, theirs in zip(
        grads, torch.autograd.grad(total(want), (a, b), materialize_grads=True)
    ):
        assert_close(mine, theirs, 1e-6, "gradient")


@pytest.fixture
def doubles(x64):
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("case", [x if x.startswith(QUICK) else slow(x) for x in CASES])
def test_values_and_gradients_are_pytorchs(case, doubles):
    # PyTorch has no derivative for the shape in a gamma's cdf, and NaN for some modes and moments.
    skipped = {"mode", "stddev", "cdf(x)" if "Gamma" in case else "", "enumerate_support()"}
    skipped |= {"mean", "variance"} if "Cauchy" in case else set()
    compare(lambda *args: measures(case, *args), lambda name: name not in skipped)


@pytest.mark.parametrize("case", CASES)
def test_shapes_are_pytorchs_and_follow_vmap(case):
    """Nothing is compiled here."""
    theirs = make(case, torch, torch.tensor(A).float(), torch.tensor(B).float())
    shape = theirs.batch_shape + theirs.event_shape

    def check(a, b):
        d = make(case, fl, a, b)
        assert (d.batch_shape, d.event_shape) == (theirs.batch_shape, theirs.event_shape)
        assert d.has_rsample == theirs.has_rsample
        assert d.has_enumerate_support == theirs.has_enumerate_support
        x = d.sample((4,), key=0)
        assert (x.shape, x.is_floating_point()) == (
            (4, *shape),
            not case.startswith("D.Categorical"),
        )
        stacked = fl.vmap(lambda a: make(case, fl, a, b))(a.expand(5, -1, -1))
        assert stacked.batch_shape == (5, *d.batch_shape)
        assert {leaf.shape[: 1 + len(d.batch_shape)] for leaf in jax.tree.leaves(stacked)} == {
            tuple(stacked.batch_shape)
        }
        assert fl.vmap(lambda d: d.log_prob(x))(stacked).shape == (5, 4, *d.batch_shape)

    jax.eval_shape(check, fl.tensor(A).float(), fl.tensor(B).float())


FAMILIES = {
    "Bernoulli": "logits=x - y",
    "Beta": "x, y",
    "Binomial": "4, logits=x - y",
    "Categorical": "x * y",
    "Cauchy": "x, y",
    "Dirichlet": "x * y",
    "Exponential": "x",
    "Gamma": "x, y",
    "Gumbel": "x, y",
    "Independent": "D.Normal(x, y), 1",
    "Laplace": "x, y",
    "LogNormal": "x, y",
    "MultivariateNormal": "x, y.diag_embed() + 0.1",
    "Normal": "x, y",
    "OneHotCategorical": "logits=x * y",
    "Poisson": "x",
    "Uniform": "x / 99, 0.5 + y / 9",
}


@pytest.mark.parametrize(
    "first",
    [x if x == "Normal" else slow(x) for x in FAMILIES],
)
def test_divergences_are_pytorchs(first, doubles):
    def divergences(t, a, b, names=None):
        def family(name, x, y):
            return eval(f"D.{name}({FAMILIES[name]})", {"D": t.distributions, "x": x, "y": y})

        p, found = family(first, a.clamp(max=3), b), {}
        for name in names or FAMILIES:
            with contextlib.suppress(*[] if names else [NotImplementedError]):
                found[name] = t.distributions.kl_divergence(
                    p, family(name, b.expand(2, 3) / 2, a[0] + 1.1)
                )
        return found

    compare(divergences, lambda name: True)


@pytest.mark.exhaustive
def test_divergences_at_the_ends_of_a_support():
    def run(t):
        D, x = t.distributions, t.tensor
        uniform = D.Uniform(x([-0.5, 0, 0.2, 0.2]), x([0.5, 0.5, 0.9, 2]))
        beta = D.Beta(x([2.0] * 4), 3.0)
        pairs = [
            (uniform, beta),
            (uniform, D.Gamma(x([2.0] * 4), 3.0)),
            (beta, D.Uniform(x([-0.5, 0, 0.2, 0]), x([2, 1, 2, 0.9]))),
            (D.Bernoulli(x([0, 0.5, 1, 1])), D.Bernoulli(x([0.0, 0, 1, 0]))),
            (D.Binomial(x([3.0, 4]), x([0.5, 0.5])), D.Binomial(x([3.0, 3]), x([0.2, 0.2]))),
        ]
        return [D.kl_divergence(p, q) for p, q in pairs]

    for got, want in zip(fl.jit(lambda: run(fl))(), run(torch)):
        assert_close(got, want)


def test_impossible_outcomes():
    @fl.jit
    def run(p, q):
        masked, given = D.Categorical(logits=p.log()), D.Categorical(q)
        slope = fl.grad(lambda x: D.Categorical(logits=x).entropy())(p.log())
        pairs = itertools.product([masked, given], repeat=2)
        certain = D.Bernoulli(logits=fl.tensor(math.inf))
        return slope, fl.stack([D.kl_divergence(*pair) for pair in pairs]), certain.log_prob(1)

    slope, divergences, certain = run(fl.tensor([0.5, 0.5, 0]), fl.tensor([1.0, 0, 0]))
    assert (slope.tolist(), certain.item()) == ([0, 0, 0], 0)
    assert_close(divergences, np.float32([0, np.inf, np.log(2), 0]))


def test_tails_keep_their_digits_in_single_precision():
    lines = {
        "D.Normal(0, 1).cdf(-10)": stats.norm.cdf(-10),
        "D.Normal(0, 1).icdf(1e-20)": stats.norm.ppf(1e-20),
        "D.Laplace(0, 1).cdf(-50)": stats.laplace.cdf(-50),
        "D.Laplace(0, 1).icdf(1e-20)": stats.laplace.ppf(1e-20),
        "D.Cauchy(0, 1).cdf(-1e10)": stats.cauchy.cdf(-1e10),
        "D.Cauchy(0, 1).icdf(1e-10)": stats.cauchy.ppf(1e-10),
        "D.Gumbel(0, 1).log_prob(60)": stats.gumbel_r.logpdf(60),
        "D.Exponential(1).cdf(1e-10)": stats.expon.cdf(1e-10),
        "D.StudentT(1e7).log_prob(1)": stats.t.logpdf(1, 1e7),
        "D.Poisson(1e6).log_prob(1001000)": stats.poisson.logpmf(1001000, 1e6),
        "D.Gamma(0.1, 1e-3).log_prob(2e-38)": stats.gamma.logpdf(2e-38, 0.1, scale=1e3),
        "D.Bernoulli(logits=30).variance": special.expit(-30),
    }
    for got, (line, want) in zip(fl.jit(lambda: [eval(x) for x in lines])(), lines.items()):
        assert_close(got, np.float32(want), what=line)


def mixture_cdf(x):
    return 0.25 * stats.norm.cdf(x, -2) + 0.75 * stats.norm.cdf(x, 3)


@pytest.mark.parametrize(
    ("line", "cdf"),
    [
        ("D.Normal(1, 2).sample(n)", stats.norm(1, 2).cdf),
        ("D.Laplace(1, 2).sample(n)", stats.laplace(1, 2).cdf),
        ("D.MixtureSameFamily(D.Categorical([1, 3]), D.Normal([-2, 3], 1)).sample(n)", mixture_cdf),
        slow("D.LogNormal(0, 2).sample(n)", stats.lognorm(2).cdf),
        slow("D.Uniform(1, 3).sample(n)", stats.uniform(1, 2).cdf),
        slow("D.Cauchy(1, 2).sample(n)", stats.cauchy(1, 2).cdf),
        slow("D.Gumbel(1, 2).sample(n)", stats.gumbel_r(1, 2).cdf),
        slow("D.Exponential(2).sample(n)", stats.expon(0, 0.5).cdf),
        slow("D.StudentT(2.5, 1, 2).sample(n)", stats.t(2.5, 1, 2).cdf),
        slow("D.Gamma(0.2, 2).sample(n)", stats.gamma(0.2, 0, 0.5).cdf),
        slow("D.Beta(0.5, 3).sample(n)", stats.beta(0.5, 3).cdf),
        slow("D.Dirichlet([1, 2, 4]).sample(n)[:, 1]", stats.beta(2, 5).cdf),
        slow(
            "D.MultivariateNormal([1, 2], [[4, 1], [1, 3]]).sample(n).sum(1)", stats.norm(3, 3).cdf
        ),
        slow("D.RelaxedBernoulli(2, logits=1).sample(n).logit()", stats.logistic(0.5, 0.5).cdf),
        slow(
            "D.RelaxedOneHotCategorical(2, logits=[1, 0]).sample(n)[:, 0].logit()",
            stats.logistic(0.5, 0.5).cdf,
        ),
    ],
)
def test_continuous_samples(line, cdf):
    x = fl.jit(lambda key: draw(line, key))(fl.tensor(0))
    assert stats.kstest(x.numpy(), cdf).pvalue > 1e-3


def draw(line, key):
    with fl.rng(key):
        return eval(line, {"D": D, "n": (20000,)})


@pytest.mark.parametrize(
    ("line", "reference"),
    [
        ("D.Binomial(40, 0.7).sample(n)", stats.binom(40, 0.7)),
        slow("D.Bernoulli(logits=1).sample(n)", stats.bernoulli(special.expit(1))),
        slow("D.Poisson(4).sample(n)", stats.poisson(4)),
        slow("D.Categorical([[1, 0, 0], [1, 2, 1]]).sample(n)[:, 1]", stats.binom(2, 0.5)),
        slow("D.OneHotCategorical([1, 2, 1]).sample(n).argmax(1)", stats.binom(2, 0.5)),
        slow("D.Multinomial(6, [1, 2, 1]).sample(n)[:, 2]", stats.binom(6, 0.25)),
    ],
)
def test_discrete_samples(line, reference):
    x = fl.jit(lambda key: draw(line, key))(fl.tensor(0)).numpy()
    edges = np.unique(reference.ppf(np.linspace(0.01, 0.99, 20)))
    edges = edges[reference.sf(edges) > 0]
    counts = np.bincount(np.searchsorted(edges, x), minlength=len(edges) + 1)
    assert stats.chisquare(counts, len(x) * np.diff([0, *reference.cdf(edges), 1])).pvalue > 1e-3


def test_a_gamma_draw_keeps_its_quantile_as_the_shape_changes():
    shapes = np.repeat(np.float32([0.08, 0.5, 3, 40, 1e4]), 20)
    draw = lambda a: D.Gamma(a, 1).rsample(key=0).log()
    x, slope = fl.jit(lambda a: fl.jvp(draw, (a,), (fl.ones(100),)))(fl.tensor(shapes))
    a, step = shapes.astype(float), 1e-5
    quantile = special.gammainc(a, np.exp(x.numpy().astype(float)))
    above, below = (np.log(special.gammaincinv(a * (1 + h), quantile)) for h in (step, -step))
    assert x.min() < -20
    np.testing.assert_allclose(slope, (above - below) / (2 * step * a), rtol=1e-3)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "line", ["D.Beta(a, 2)", "D.Dirichlet(a * fl.tensor([1, 2]) + 1)", "D.StudentT(9 * a)"]
)
def test_implicit_gradients_are_unbiased(line):
    def gaps(a):
        d = eval(line)
        exact = d.variance + d.mean.square()
        return d.rsample((40000,), key=0).square().mean(0).flatten()[0], exact.flatten()[0]

    estimate, exact = fl.jit(fl.jacrev(gaps))(fl.tensor(1.5))
    assert_close(estimate, exact, 0.1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("D.Normal(0, [1, -1])", r"Normal: scale must be greater than 0, but one element is -1"),
        ("D.Normal(None, 1)", "not None"),
        ("D.Uniform(2, 1)", "low must be less"),
        ("D.Bernoulli()", "exactly one of probs and logits"),
        ("D.Bernoulli(0.5).log_prob(0.5)", "whole number"),
        ("D.Categorical([1, -1])", "not negative"),
        ("D.Categorical(0.5)", "at least 1 dim"),
        ("D.Categorical([1, 1]).log_prob(2)", "from 0 to 1"),
        ("D.Normal([0, 0], 1).log_prob([1, 2, 3])", r"shape \[3\]"),
        ("D.Normal(0, 1).sample(3)", r"sample\(\(3,\)\)"),
        ("D.Dirichlet([1, 1]).log_prob([1, 1])", "add up to 1"),
        ("D.MultivariateNormal([0, 0], [[1, 2], [2, 1]])", "positive definite"),
        ("D.Independent(D.Normal(0, 1), 1)", "cannot take 1"),
    ],
)
def test_mistakes_raise(line, message):
    with pytest.raises(ValueError, match=message):
        eval(line)


def test_mistakes_give_nan_under_jit_unless_checked_or_allowed():
    def run(x):
        return fl.stack(
            [
                D.Normal(0, x).sample(key=0),
                D.Exponential(1).log_prob(x),
                D.Uniform(0, 1).log_prob(x),
                D.Categorical([1, 1]).log_prob(x),
                D.Categorical([1, 1]).log_prob(x.long()),
                D.RelaxedBernoulli(1, 0.5).log_prob(x),
            ]
        )

    assert fl.jit(run)(fl.tensor(-1.0)).isnan().all()
    with pytest.raises(fl.DomainError, match="scale"):
        fl.checked(fl.jit(lambda x: D.Normal(0, x).mean))(fl.tensor(-1.0))
    assert D.Uniform(0, 1, validate_args=False).log_prob(-1).item() == -math.inf


def test_a_distribution_goes_through_transforms():
    def step(d, x):
        slopes = fl.grad(lambda d: d.log_prob(x))(d)
        return jax.tree.map(lambda p, g: p + g, d, slopes), d.mean

    start = pickle.loads(pickle.dumps(D.Normal(0, 1)))
    end, means = fl.jit(lambda d: fl.scan(step, d, fl.ones(2)))(start)
    assert (type(end), means.tolist(), end.scale.item()) == (D.Normal, [0, 1], 0)
    curvature = fl.jit(fl.hessian(lambda x: D.kl_divergence(D.Laplace(x, 2), D.Laplace(0, 2))))
    assert curvature(fl.tensor(0.0)).item() == 0.25
    slopes = fl.jit(
        fl.jacrev(lambda x: (D.Normal(x, 1).sample(key=0), D.Normal(x, 1).rsample(key=0)))
    )
    assert [slope.item() for slope in slopes(fl.tensor(0.0))] == [0, 1]


def test_a_cached_transform_survives_saturation():
    @fl.jit
    def run(loc):
        tanh = D.TanhTransform(cache_size=1)
        d = D.Independent(
            D.TransformedDistribution(
                D.Normal(loc, 1), [tanh, D.AffineTransform(0, loc, cache_size=1)]
            ),
            1,
        )
        return [d.log_prob(sampler(key=0)) for sampler in (d.sample, d.rsample)]

    for result in (
        run(fl.full((2,), 30.0)),
        fl.functionalize(run.__wrapped__)(fl.full((2,), 30.0)),
    ):
        assert result[0].isfinite() and result[0] == result[1]


def test_a_subclass_is_a_pytree_too():
    class Spike(D.Distribution):
        arg_constraints = {"at": D.constraints.positive}  # noqa: RUF012

        def __init__(self, at):
            self.at = at
            super().__init__(at.shape)

        def rsample(self, sample_shape=()):
            return self.at.expand(self._extended_shape(sample_shape))

    D.register_kl(Spike, D.Normal)(lambda p, q: p.at)
    assert fl.jit(lambda d: d.sample((2,)))(Spike(fl.tensor(3.0))).tolist() == [3, 3]
    assert D.kl_divergence(Spike(fl.tensor(3.0)), D.Normal(0, 1)).item() == 3
    with pytest.raises(ValueError, match="at must be"):
        Spike(fl.tensor(-3.0))
    with pytest.raises(NotImplementedError, match="register_kl"):
        D.kl_divergence(D.Normal(0, 1), Spike(fl.tensor(3.0)))


def test_a_module_holds_a_distribution_only_if_it_is_constant():
    class Model(nn.Module):
        def __init__(self, trainable):
            super().__init__()
            self.loc = nn.Parameter(fl.zeros(()), trainable)
            self.prior = D.Normal(self.loc, 1)

    assert fl.jit(lambda model: model.prior.cdf(0))(Model(False)).item() == 0.5
    with pytest.raises(fl.ArgumentError, match="inside a Normal"):
        Model(True)


def test_module_paths_are_pytorchs():
    for name in D.__all__:
        if hasattr(theirs := getattr(torch.distributions, name), "__module__"):
            path = theirs.__module__.replace("torch", "functorch_lite")
            assert getattr(importlib.import_module(path), name) is getattr(D, name)
    assert D.normal.Normal is D.Normal


@pytest.mark.exhaustive
@pytest.mark.parametrize("line", ["D.Gamma(a, 2)", "D.Categorical(a)", "D.Normal(a, 2)"])
def test_recording_half_precision_and_to_jax(line, tmp_path):
    def run(a, key):
        d = eval(line)
        return d.log_prob(d.sample(key=key)).sum()

    a, key = fl.tensor([1.0, 2.0]), jax.random.key(0)
    want = fl.jit(fl.value_and_grad(run))(a, key)
    network = fl.record(lambda _, a: run(a, 0), {}, {"a": a})
    network.plan().save(tmp_path / "plan", {})
    plan = fl.load_plan(tmp_path / "plan")
    assert_close(plan(plan.parameters(), a=a), want[0])
    assert_close(fl.jit(fl.grad(fl.to_jax(run)))(a, key), want[1])
    assert jax.eval_shape(run, a.bfloat16(), key).dtype == fl.bfloat16
