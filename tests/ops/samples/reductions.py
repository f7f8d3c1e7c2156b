from math import nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, index, mask, record

BAD_DIM = Bad(fl.DimError, "[-2, 1]", T(2, 3), 2)
HOLES = T.of([[1.0, nan, 3.0], [nan, 2.0, nan]])


def with_zeros(a):
    return a * (abs(a) >= 1)


record("fl.sum", S(T(2, 3, 4), (0, -1)), S(T(2, 3), 1, keepdim=True), S(T(), 0), BAD_DIM)
record("fl.mean", S(T(2, 3), 1), S(T(2, 3)), Bad(fl.DTypeError, "int", index(3, high=3)))
record("fl.nansum", S(T(2, 3), 1, True), Kink(HOLES, 0), BAD_DIM)
record("fl.nanmean", S(T(2, 3), 1), Kink(HOLES, 1))
record("fl.count_nonzero", S(T(3, 4, make=with_zeros), 1), S(mask(2, 3)))
for name in ("fl.any", "fl.all"):
    record(
        name,
        S(T(4, 2, make=with_zeros), 1),
        S(T(2, 3, 2, dtype="uint8"), (0, 2), True),
        S(mask(2, 0)),
        S(mask(2), ()),
        BAD_DIM,
    )
