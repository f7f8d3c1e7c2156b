import numpy as np

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, record

SIGNS = T(4, make=lambda x: np.where(x > 0, 1, -1), constant=True)
TRIPLET = T(4, 3), T(4, 3), T(4, 3)


def labels(*values):
    return T.of(values, dtype="int64")


record("F.hinge_embedding_loss", S(T(2, 4), SIGNS, 0.5), Kink(T.of([1.0]), T.of([-1.0])))
record(
    "F.cosine_embedding_loss",
    S(T(4, 3), T(4, 3), SIGNS, -0.5),
    S(T(3), T(3), T.of(1.0, constant=True), reduction="none"),
    Bad(fl.ShapeError, "[batch]", T(4, 3), T(4, 3), T(4, 1)),
)
record(
    "F.margin_ranking_loss",
    S(T(4), T(4), SIGNS, 1.0),
    Bad(fl.ShapeError, "number of dimensions", T(4, 1), T(4, 1), SIGNS),
    wraps=True,
)
record(
    "F.multi_margin_loss",
    S(T(3, 4), index(3, high=4), 2, 0.5, T(4, constant=True)),
    Kink(T.of([1.0, 0.0, 0.5]), T.of(0, dtype="int64"), reduction="none"),
    Bad(fl.OutOfRangeError, "label 4", T(1, 4), labels(4)),
    Bad(fl.ArgumentError, "p must", T(1, 4), labels(0), 3),
)
record(
    "F.multilabel_margin_loss",
    S(T(3, 4), index(3, 4, low=-1, high=4), reduction="none"),
    Kink(T.of([1.0, 0.0, 0.5, 0.7]), labels(0, 0, -1, 1)),
    Bad(fl.OutOfRangeError, "label -2", T(2), labels(0, -2)),
    Bad(fl.ShapeError, "target", T(2, 2), labels(0, 1)),
)
record(
    "F.triplet_margin_loss",
    S(*TRIPLET, swap=True),
    S(*TRIPLET, 2.0, 1, reduction="none"),
    Bad(fl.ArgumentError, "margin", *TRIPLET, margin=0.0),
    wraps=True,
)
record(
    "F.triplet_margin_with_distance_loss",
    S(*TRIPLET, margin=2.0),
    Bad(fl.ShapeError, "number of dimensions", T(3), T(4, 3), T(4, 3)),
    wraps=True,
)
