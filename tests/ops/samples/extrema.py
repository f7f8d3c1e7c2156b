from math import nan

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, record

TIES = T.of([[1.0, 4.0, 4.0, 1.0], [0.0, 0.0, 4.0, 0.0]])
HOLES = T.of([[1.0, nan, 3.0, nan], [2.0, 0.0, 5.0, 1.0]])
EMPTY = Bad(fl.DimError, "empty", T(2, 0), dim=1)

for name in ("fl.amax", "fl.amin"):
    record(name, S(T(2, 3, 2), (0, -1)), Kink(TIES, 1, True), EMPTY)
record("fl.aminmax", S(T(2, 3), dim=1), Kink(TIES), EMPTY)
for name in ("fl.max", "fl.min"):
    record(
        name,
        S(T(2, 3), 1),
        S(T(2, 3), T(3)),
        Kink(TIES),
        Kink(TIES, dim=1, keepdim=True),
        Kink(HOLES, 1),
        EMPTY,
        Bad(fl.ArgumentError, "amax", T(2, 3), (0, 1)),
        Bad(fl.ArgumentError, "clamp", T(2), 0.5),
        Bad(fl.ArgumentError, "keepdim", T(2), keepdim=True),
    )
for name in ("fl.argmax", "fl.argmin"):
    record(name, S(T(2, 3), 1), S(TIES, keepdim=True), S(HOLES, -1), EMPTY)
