from math import inf

import numpy as np

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, record

ORIGIN = T.of(np.zeros(3))
WITH_ZERO = T.of([0.0, -2.0, 2.0])

record(
    "linalg.vector_norm",
    S(T(2, 3), 3, 1),
    S(T(2, 3, 2), -1.5, (0, -1), keepdim=True),
    S(T(2, 3), 0),
    S(T(), 1),
    S(T(0, 2), dim=0),
    Kink(ORIGIN),
    Kink(WITH_ZERO, 0.5),
    Kink(WITH_ZERO, inf),
    Bad(fl.ShapeError, "empty", T(0, 2), inf, 0),
    Bad(fl.DTypeError, "int", index(3, high=3)),
    Bad(fl.DTypeError, "wider", T(3), dtype=fl.float16),
    Bad(fl.ArgumentError, "real number", T(3), "fro"),
    complex=True,
)
record(
    "linalg.matrix_norm",
    S(T(2, 3), 2),
    S(T(2, 3, 2), -1, (2, 0), keepdim=True),
    S(T(2, 3), inf),
    S(T(2, 3)),
    Bad(fl.ArgumentError, "'nuc'", T(2, 3), 3),
    Bad(fl.ShapeError, "matrix", T(3)),
    Bad(fl.DimError, "two dimensions", T(2, 3), "fro", (0,)),
)
record(
    "linalg.norm",
    S(T(2, 1, 3)),
    S(T(2, 3), 1),
    S(T(2, 3), 1, 0),
    Bad(fl.ShapeError, "vector_norm", T(2, 3, 2), 2),
    complex=True,
)
record("fl.norm", S(T(2, 3)), S(T(2, 3), 1), S(T(2, 3, 2), "nuc", (0, 1)), S(T(3), -inf))
record("F.normalize", S(T(2, 3)), S(T(3), 1, 0), Kink(ORIGIN, dim=0, eps=0.5))
record(
    "fl.renorm",
    S(T(3, 2), 2, 0, 1.5),
    Kink(T.of([[0.0, 0.0], [3.0, 4.0]]), 3, 0, 1.0),
    Bad(fl.ArgumentError, "positive", T(2, 3), 0, 0, 1.0),
    Bad(fl.DomainError, "negative", T(2, 3), 2, 0, -1.0),
)
record("fl.dist", S(T(2, 3), T(3)), S(T(3), T(3), 1), Kink(ORIGIN, ORIGIN))
record("F.pairwise_distance", S(T(2, 3), T(3)), S(T(3), T(3), 1, eps=0.1, keepdim=True))
record(
    "F.cosine_similarity",
    S(T(2, 3), T(3)),
    S(T(2, 1), T(2, 3), -1).cancels(1e-6),  # the cosine does not depend on a lone element
    Kink(ORIGIN, T(3), 0, 0.5),
    Bad(fl.ShapeError, "[2, 4]", T(2, 3), T(2, 4)),
)

POINTS = T.of([[0.0, 0.0], [3.0, 3.0], [0.0, 1.0]])
record(
    "fl.cdist",
    S(T(2, 2, 3), T(4, 3)),
    S(T(2, 3), T(4, 3), 2, "use_mm_for_euclid_dist"),
    S(T(2, 3), T(4, 3), 1),
    Kink(POINTS, POINTS, 1.5),
    Kink(POINTS, POINTS, inf),
    Bad(fl.ShapeError, "differ in length", T(2, 3), T(2, 4)),
    Bad(fl.ArgumentError, "negative", T(2, 3), T(2, 3), -1),
)
record("F.pdist", S(T(3, 2)), S(T(1, 2), 3), Bad(fl.ShapeError, "matrix", T(2, 3, 2)))
