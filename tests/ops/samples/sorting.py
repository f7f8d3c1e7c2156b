from math import inf, nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, distinct, record

ODD = T.of([1.0, nan, -inf, 0.0, -0.0, 1.0, -nan, inf])

record(
    "fl.sort",
    S(T(4, 3), 0),
    Kink(ODD, descending=True, stable=True),
    S(T()),
    Bad(fl.DTypeError, "complex", T(2, dtype="complex64")),
)
record("fl.argsort", S(T(2, 4), -1, True), S(ODD, stable=True), S(T(0, 2)))
record("fl.msort", S(T(3, 2)))
record(
    "fl.topk",
    S(distinct(5, 2), 2, 0),
    S(T(2, 70), 2, largest=False),
    Bad(fl.OutOfRangeError, "[0, 3]", T(3), 4),
)
