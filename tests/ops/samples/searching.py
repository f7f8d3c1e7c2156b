from math import nan

import numpy as np

import functorch_lite as fl
from tests.records import Bad, S, T, index, record

EDGES = T.of([1.0, 2.0, 2.0, 3.0])
REPEATS = T(6, 2, low=0, high=2, make=np.floor, constant=True)
EVERYTHING = {"return_inverse": True, "return_counts": True}

record(
    "fl.searchsorted",
    S(T(2, 5, make=np.sort), T(2, 3)),
    S(EDGES, T.of([[2.0, nan]]), side="right", out_int32=True),
    S(T.of([3, 1, 2], dtype="int64"), 2.5, sorter=T.of([1, 2, 0], dtype="int64")),
    Bad(fl.ShapeError, "[2, 5]", T(2, 5), T(3, 3)),
    Bad(fl.ArgumentError, "side", EDGES, T(2), side="left", right=True),
    Bad(fl.OutOfRangeError, "7", T(2), T(2), sorter=T.of([0, 7], dtype="int64")),
)
record(
    "fl.bucketize",
    S(T(2, 3), T(4, make=np.sort)),
    S(2, EDGES, right=True),
    Bad(fl.ShapeError, "vector", T(2), T(2, 2)),
)
record(
    "fl.isin",
    S(T(2, 3, make=np.round), T(2, make=np.round)),
    S(index(3, 4, high=40), index(20, high=30), invert=True),
    S(T.of([nan, 0.0, 99.0]), T.of([nan, -0.0, *range(1, 20)])),
)
record(
    "fl.unique",
    S(REPEATS, **EVERYTHING),
    S(REPEATS, dim=0, **EVERYTHING),
    S(T.of([nan, 1.0, nan], constant=True)),
    Bad(fl.ShapeError, "empty", T(2, 0), dim=0),
    dynamic=True,
)
record(
    "fl.unique_consecutive",
    S(REPEATS, **EVERYTHING),
    S(REPEATS, return_counts=True, dim=0),
    dynamic=True,
)
