from numpy import inf

import functorch_lite as fl
from tests.records import Bad, Kink, S, T, record

for name in ("softmax", "log_softmax"):
    record(
        f"fl.{name}",
        S(T(2, 3, 2), 1),
        S(T(), -1),
        S(T(2, 0), 1),
        Kink(T.of([[1e4, 1e4 - 1, -inf]]), -1),
        S(T(3, dtype="int32"), 0, dtype=fl.float32),
        Bad(fl.DimError, "out of range", T(2), 1),
        Bad(fl.DTypeError, "int32", T(2, dtype="int32"), 0),
    )
for name in ("softmax", "log_softmax", "softmin"):
    record(f"F.{name}", S(T(2, 3), dim=0))
record(
    "fl.logsumexp",
    S(T(2, 3, 2), (0, -1)),
    S(T(2, 3), 1, keepdim=True),
    S(T(), 0),
    Kink(T(2, 0), 1),
    Kink(T.of([[1e4, 1e4 - 1, -inf]]), 1),
    Bad(fl.DimError, "more than once", T(2, 3), (1, -1)),
    complex=True,
)
