from math import nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, record

ZEROS = T(3, 4, make=lambda x: x * [[1, 1, 1, 1], [1, 0, 1, 1], [0, 1, 0, 1]])
BAD_DIM = Bad(fl.DimError, "[-2, 1]", T(2, 3), 2)

record("fl.cumsum", S(T(2, 3), 1), S(T(), 0), BAD_DIM)
record("fl.cumprod", S(ZEROS, 1), S(T(0, 2), 0), BAD_DIM, complex=True)
record("fl.prod", S(ZEROS, 1), S(T(2, 3)), S(T(2, 0), 1, True), BAD_DIM, complex=True)
for name in ("fl.cummax", "fl.cummin"):
    record(name, S(T(4, 2), 0), Kink(T.of([1.0, 1.0, 0.0, 2.0, nan, 3.0, nan]), 0), BAD_DIM)
record("fl.logcumsumexp", S(T(2, 4), 1), S(T(4, 2, low=-500, high=500), 0), BAD_DIM)
