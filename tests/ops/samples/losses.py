import numpy as np

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, record

PAIR = T(2, 3), T(2, 3)
CHANCES = T(2, 3, low=0.05, high=0.95)
WEIGHT = T(2, 3, low=0.5)
FIXED_WEIGHT = T(3, low=0.5, constant=True)
SIGNS = T(2, 3, make=lambda x: np.where(x > 0, 1, -1), constant=True)
KINKS = T.of([0.0, 1.0, -1.0]), T.of([0.0, 0.0, 0.0])
UNEQUAL = Bad(fl.ShapeError, "target.squeeze(1)", T(2, low=0, high=1), T(2, 1, low=0, high=1))

record(
    "F.mse_loss",
    S(*PAIR, reduction="none"),
    S(*PAIR, weight=WEIGHT),
    Bad(fl.ShapeError, "weight", *PAIR, weight=T(3)),
    Bad(fl.ArgumentError, "reduction", *PAIR, reduction="average"),
)
record("F.l1_loss", S(*PAIR), Kink(*KINKS, reduction="sum"), Bad(fl.ShapeError, "[3]", T(2), T(3)))
record(
    "F.smooth_l1_loss",
    S(*PAIR, beta=1.5),
    Kink(*KINKS, beta=0.0),
    Bad(fl.ArgumentError, "beta", *PAIR, beta=-1.0),
)
record(
    "F.huber_loss",
    S(*PAIR, delta=1.5, weight=WEIGHT),
    Bad(fl.ArgumentError, "delta", *PAIR, delta=0.0),
)
record(
    "F.kl_div",
    S(T(2, 3), CHANCES, reduction="batchmean"),
    S(*PAIR, reduction="none", log_target=True),
)
record(
    "F.binary_cross_entropy",
    S(CHANCES, CHANCES, FIXED_WEIGHT),
    Kink(T.of([0, 0, 1, 1]), T.of([0, 1, 0, 1], constant=True), reduction="none"),
    UNEQUAL,
    Bad(fl.DomainError, "with_logits", T.of([2.0]), T.of([1.0])),
    Bad(fl.DomainError, "target", T.of([0.5]), T.of([-1.0])),
)
record(
    "F.binary_cross_entropy_with_logits",
    S(T(2, 3), CHANCES, FIXED_WEIGHT, pos_weight=FIXED_WEIGHT),
    S(T.of([-300.0, 0.0, 300.0]), T(3, low=0, high=1), reduction="none"),
    UNEQUAL,
)
record(
    "F.soft_margin_loss",
    S(T(2, 3), SIGNS),
    Bad(fl.ShapeError, "expand", T(2, 1), T(2)),
    dtypes_differ=dict.fromkeys(["complex64", "complex128"], "a complex margin is refused"),
)
record("F.multilabel_soft_margin_loss", S(T(2, 3), CHANCES, T(3), reduction="none"))
record(
    "F.poisson_nll_loss",
    S(T(2, 3), T(2, 3, low=0.1, high=4), full=True),
    S(WEIGHT, T(3, low=0.1, high=4), False, True, eps=0.1, reduction="none"),
)
record(
    "F.gaussian_nll_loss",
    S(*PAIR, T(2, low=0.5), full=True),
    S(*PAIR, 2.0),
    Kink(*PAIR, T(2, 3, low=0, high=1), eps=0.5, reduction="none"),
    Bad(fl.DomainError, "negative", T(1), T(1), T.of([-1.0])),
    Bad(fl.ShapeError, "var", *PAIR, T(3, low=0)),
)
