from numpy import inf

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, record


def labels(*values):
    return T.of(values, dtype="int64")


WEIGHT = T(3, low=0.5, constant=True)
SHARED = [
    S(T(4, 3), index(4, high=3)),
    S(T(2, 3, 4), index(2, 4, high=3), WEIGHT, ignore_index=1),
    S(T(3, 3), labels(2, -100, 0), reduction="none"),
    S(T(3), index(high=3), reduction="sum"),
    Kink(T(2, 3), labels(-100, -100)).with_nan(),
    Bad(fl.OutOfRangeError, "label 3", T(2, 3), labels(0, 3)),
    Bad(fl.OutOfRangeError, "label -1", T(2, 3), labels(-1, 0)),
    Bad(fl.ShapeError, "target.squeeze(1)", T(2, 3), index(2, 1, high=3)),
    Bad(fl.ShapeError, "movedim", T(2, 4, 3), index(2, 4, high=3)),
    Bad(fl.ShapeError, "each of 2 classes", T(2, 2), labels(0, 1), WEIGHT),
    Bad(fl.DTypeError, "integers", T(2, 3), T(2)),
    Bad(fl.ArgumentError, "reduction", T(2, 3), labels(0, 1), reduction="average"),
]

record("F.nll_loss", *SHARED)
record(
    "F.cross_entropy",
    *SHARED,
    S(T(3, 3), labels(2, -100, 0), WEIGHT, label_smoothing=0.2),
    S(T(2, 3, 2), T(2, 3, 2, low=0, high=1), WEIGHT, label_smoothing=0.2),
    Kink(T.of([[1e9, 1e9, -inf]]), labels(0)),
    Bad(fl.ArgumentError, "label_smoothing", T(2, 3), labels(0, 1), label_smoothing=1.5),
    Bad(fl.ArgumentError, "probabilities", T(2, 3), T(2, 3), ignore_index=0),
    Bad(fl.DTypeError, "probabilities", T(2, 3), index(2, 3, high=2)),
)
record(
    "F.linear_cross_entropy",
    # More classes than one block holds. tests/ops/test_linear_cross_entropy.py has more of these.
    S(T(3, 2), T(2100, 2), labels(2099, -100, 1024), linear_bias=T(2100), label_smoothing=0.2),
    S(T(4, 2), T(3, 2), index(4, high=3), linear_bias=T(3)),
    S(T(2, 2), T(3, 4, 2), index(2, 4, high=3), weight=WEIGHT, ignore_index=0, reduction="sum"),
    Bad(fl.ShapeError, "linear_bias", T(4, 2), T(3, 2), index(4, high=3), linear_bias=T(1)),
    Bad(fl.ShapeError, "linear_weight.T", T(4, 2), T(2, 2100), index(4, high=3)),
    Bad(fl.ShapeError, "input.flatten(0, -2)", T(1, 4, 2), T(3, 2), index(1, 4, high=3)),
    Bad(fl.ShapeError, "labels of shape [4]", T(4, 2), T(2100, 2), index(3, high=3)),
    Bad(fl.OutOfRangeError, "label 2100", T(2, 2), T(2100, 2), labels(0, 2100)),
    Bad(fl.ArgumentError, "reduction", T(2, 2), T(2100, 2), labels(0, 1), reduction="average"),
)
