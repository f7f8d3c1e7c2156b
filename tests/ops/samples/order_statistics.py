from math import nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, distinct, index, record

HOLES = T.of([[1.0, nan, 3.0, 0.0], [2.0, 0.0, 5.0, 1.0]])
EMPTY = Bad(fl.DimError, "empty", T(2, 0), 1)

record("fl.kthvalue", S(distinct(4, 2), 2, 0, True), Bad(fl.OutOfRangeError, "[1, 3]", T(3), 0))
record("fl.median", S(T(4, 2), 0), Kink(T.of([1.0, 2.0, 2.0, 3.0])), Kink(HOLES, 1), EMPTY)
record("fl.nanmedian", S(T(2, 3)), Kink(HOLES, 1, True))
record("fl.mode", S(T(3, 2), 0), Kink(T.of([[3, 1, 3, 1, 2], [0, 5, 5, 5, 0]])), EMPTY)
record(
    "fl.quantile",
    S(T(4, 2), T(3, low=0, high=1), 0),
    S(T(2, 4), 0.5, keepdim=True, interpolation="nearest"),
    Kink(HOLES, 0.4, 1, interpolation="midpoint"),
    Bad(fl.DomainError, "1.5", T(3), 1.5),
    Bad(fl.DTypeError, "int", index(3, high=3), 0.5),
    Bad(fl.ArgumentError, "interpolation", T(3), 0.5, interpolation="cubic"),
)
record("fl.nanquantile", S(T(2, 4), 0.3, 1, interpolation="higher"), Kink(HOLES, 0.3, 1))
