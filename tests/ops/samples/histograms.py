from math import nan

import functorch_lite as fl
from tests.records import Bad, S, T, index, record


def data(*shape, **options):
    """PyTorch cannot differentiate histograms."""
    return T(*shape, constant=True, **options)


record(
    "fl.bincount",
    S(index(8, high=5)),
    S(index(8, high=3), data(8), 5),
    Bad(fl.DomainError, "-1", T.of([1, -1], dtype="int64")),
    Bad(fl.ShapeError, "weights", index(3, high=3), T(2)),
    dynamic=True,
)
record(
    "fl.histc",
    S(T(4, 5), 4),
    S(T.of([nan, *range(-1, 43)]), 41, 0, 41),
    S(T.of([1.0, 1.0]), 4),
    Bad(fl.DomainError, "finite", T.of([1.0, nan])),
    Bad(fl.ArgumentError, "bins", T(3), 0),
)
record(
    "fl.histogram",
    S(data(4, 5), 3, weight=data(4, 5, low=0), density=True),
    S(T.of([0, 1, 1, 3, 4], constant=True), T.of([0, 1, 3], constant=True)),
    S(data(9), 4, range=(-1.0, 1.0)),
    Bad(fl.DomainError, "in order", T(3), 2, range=(1.0, 0.0)),
    Bad(fl.ShapeError, "weight", T(3), 2, weight=T(2)),
)
