"""Probability distributions, as in `torch.distributions`. Each is a pytree of its parameters."""

from functorch_lite._tensor.absent import importable
from functorch_lite.distributions import _relaxed, constraints, kl, transforms, utils
from functorch_lite.distributions._base import Distribution
from functorch_lite.distributions._composed import (
    Independent,
    LogNormal,
    MixtureSameFamily,
    TransformedDistribution,
)
from functorch_lite.distributions._continuous import (
    Beta,
    Cauchy,
    Exponential,
    Gamma,
    Gumbel,
    Laplace,
    Normal,
    StudentT,
    Uniform,
)
from functorch_lite.distributions._discrete import (
    Bernoulli,
    Binomial,
    Categorical,
    Multinomial,
    OneHotCategorical,
    Poisson,
)
from functorch_lite.distributions._multivariate import Dirichlet, MultivariateNormal
from functorch_lite.distributions._relaxed import RelaxedBernoulli, RelaxedOneHotCategorical
from functorch_lite.distributions.kl import kl_divergence, register_kl
from functorch_lite.distributions.transforms import (
    AffineTransform,
    ComposeTransform,
    ExpTransform,
    SigmoidTransform,
    SoftplusTransform,
    TanhTransform,
    Transform,
)

__all__ = [
    "AffineTransform",
    "Bernoulli",
    "Beta",
    "Binomial",
    "Categorical",
    "Cauchy",
    "ComposeTransform",
    "Dirichlet",
    "Distribution",
    "ExpTransform",
    "Exponential",
    "Gamma",
    "Gumbel",
    "Independent",
    "Laplace",
    "LogNormal",
    "MixtureSameFamily",
    "Multinomial",
    "MultivariateNormal",
    "Normal",
    "OneHotCategorical",
    "Poisson",
    "RelaxedBernoulli",
    "RelaxedOneHotCategorical",
    "SigmoidTransform",
    "SoftplusTransform",
    "StudentT",
    "TanhTransform",
    "Transform",
    "TransformedDistribution",
    "Uniform",
    "constraints",
    "kl",
    "kl_divergence",
    "register_kl",
    "transforms",
    "utils",
]


def _add_module_paths() -> None:
    """PyTorch has a module for each class, as in `distributions.normal.Normal`."""
    simple = [Bernoulli, Beta, Binomial, Categorical, Cauchy, Dirichlet, Distribution, Exponential]
    simple += [Gamma, Gumbel, Independent, Laplace, Multinomial, Normal, Poisson, Uniform]
    homes: dict[str, list[type]] = {cls.__name__.lower(): [cls] for cls in simple}
    homes |= {
        "log_normal": [LogNormal],
        "mixture_same_family": [MixtureSameFamily],
        "multivariate_normal": [MultivariateNormal],
        "one_hot_categorical": [OneHotCategorical],
        "relaxed_bernoulli": [RelaxedBernoulli, _relaxed.LogitRelaxedBernoulli],
        "relaxed_categorical": [RelaxedOneHotCategorical, _relaxed.ExpRelaxedCategorical],
        "studentT": [StudentT],
        "transformed_distribution": [TransformedDistribution],
    }
    for name, classes in homes.items():
        globals()[name] = importable(f"{__name__}.{name}", {cls.__name__: cls for cls in classes})


_add_module_paths()
