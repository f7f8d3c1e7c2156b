from tests.records import S, T, elsewhere, record

record("F.rrelu", S(T(2, 3), 0.1, 0.3))
DRAWS = "rand randn rand_like randn_like randint randint_like randperm normal bernoulli multinomial"
LAYERS = "dropout dropout1d dropout2d dropout3d alpha_dropout feature_alpha_dropout gumbel_softmax"
elsewhere("tests/ops/test_random.py", "fl.poisson", *(f"fl.{name}" for name in DRAWS.split()))
elsewhere("tests/ops/test_random.py", *(f"F.{name}" for name in LAYERS.split()))
elsewhere("tests/test_pytorch_names.py", "fl.svd_lowrank", "fl.pca_lowrank")
FOR_DISTRIBUTIONS = "constrained gamma_log_density log_gamma_draw binomial_draw"
elsewhere(
    "tests/test_distributions.py", *(f"internal.{name}" for name in FOR_DISTRIBUTIONS.split())
)
